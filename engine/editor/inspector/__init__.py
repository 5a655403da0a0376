"""The inspector: the editor's panels beside a game in `engine run`. It writes no file."""

from engine.editor.inspector.inspector import Inspector

__all__ = ["Inspector"]
