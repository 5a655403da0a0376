"""Text, rasterised at its size on screen so that it stays sharp."""

from engine.features.graphics.text.text import Text, TextPainter, text_height, text_size, text_width

__all__ = ["Text", "TextPainter", "text_height", "text_size", "text_width"]
