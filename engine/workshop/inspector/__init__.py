"""Looks inside a running game. It is a second game, drawn over the first and driven from here."""

from engine.workshop.inspector.inspector import Inspector

__all__ = ["Inspector"]
