"""`<shape>`, `<line>` and `<trail>`, written with only the names that a plugin has."""

from engine.features.graphics.shapes.line import Line
from engine.features.graphics.shapes.shape import Shape
from engine.features.graphics.shapes.trail import Trail

__all__ = ["Line", "Shape", "Trail"]
