"""SVG files as drawables, and their layers as key frames."""

from engine.features.graphics.drawings.drawing import Drawing, page_of
from engine.features.graphics.drawings.painter import DrawingPainter

__all__ = ["Drawing", "DrawingPainter", "page_of"]
