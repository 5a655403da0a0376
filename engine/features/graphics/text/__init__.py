"""Text, rasterised at its size on screen so that it stays sharp."""

from engine.features.graphics.text.icons import Icon
from engine.features.graphics.text.measuring import (
    index_at,
    text_box,
    text_character,
    text_height,
    text_length,
    text_page_end,
    text_point,
    text_size,
    text_width,
)
from engine.features.graphics.text.painter import TextPainter
from engine.features.graphics.text.text import Text
from engine.features.graphics.text.typewriter import RecountTypewriters

__all__ = [
    "Icon",
    "RecountTypewriters",
    "Text",
    "TextPainter",
    "index_at",
    "text_box",
    "text_character",
    "text_height",
    "text_length",
    "text_page_end",
    "text_point",
    "text_size",
    "text_width",
]
