"""Filled and stroked outlines, with smooth edges."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.declare.kinds import Amount, Color
from engine.errors import Invalid
from engine.features.outlines import CHOOSE_ONE, FORMS, Outlined, has_outline, outline_of
from engine.geometry.outline import Box, Outline
from engine.render.atlas import Atlas
from engine.render.figures import Figure, area_quads, box_quads
from engine.render.painters import Drawn, EntityPainter, painter
from engine.world.columns import Rows
from engine.world.components import component

OUTLINE_FIELDS = (*FORMS, "corner")


@component
class Shape(Drawn, Outlined):
    """Draws an outline, centred on the entity."""

    corner: Amount = 0
    """The radius of a box's corners."""
    fill: Color = "white"
    """The colour inside, or `none`."""
    stroke: Color = "none"
    """The colour of a line along the edge."""
    stroke_width: Amount = 1
    """That line's width, half of it on each side of the edge."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"<shape> needs {CHOOSE_ONE}.")


def outline_figure(outline: Outline, stroke: float) -> Figure:
    if isinstance(outline, Box):
        return Figure(box_quads(outline.width, outline.height, outline.radius, stroke))
    quads = area_quads(outline.area, is_stroke=False)
    if stroke:
        quads = np.concatenate([quads, area_quads(outline.stroke(stroke), is_stroke=True)])
    return Figure(quads)


@painter
class ShapePainter(EntityPainter):
    component = Shape
    figure_fields = (*OUTLINE_FIELDS, "stroke_width", "stroke")
    color_fields = ("fill", "stroke")

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        return [
            (*outline, width if stroke else 0) for *outline, width, stroke in super().keys(rows)
        ]

    def figure(self, atlas: Atlas, *key: Any) -> Figure:
        outline, stroke = outline_of(*key[:-1]), key[-1]
        if outline is None:
            raise Invalid(f"<shape> needs {CHOOSE_ONE}.")
        return outline_figure(outline, stroke)
