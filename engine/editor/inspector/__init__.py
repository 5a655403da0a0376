"""Looks inside a running game. It is a second game, drawn beside the first and driven from here."""

from engine.editor.inspector.inspector import Inspector

__all__ = ["Inspector"]
