"""Text, drawn sharp at whatever size it reaches the screen."""

from engine.features.graphics.text.text import Text, TextPainter, text_height, text_width

__all__ = ["Text", "TextPainter", "text_height", "text_width"]
