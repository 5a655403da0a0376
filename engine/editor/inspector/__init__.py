"""The inspector. Its panel is a second game, which is drawn beside the one being inspected."""

from engine.editor.inspector.inspector import Inspector

__all__ = ["Inspector"]
