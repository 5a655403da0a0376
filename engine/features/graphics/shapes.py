"""The `<shape>` component: an outline that is filled and stroked, with antialiased edges."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.outlines import (
    CHOOSE_ONE,
    OUTLINE_FIELDS,
    Outlined,
    has_outline,
    outline_of,
)
from engine.features.graphics.paints.color_points import (
    ColorPointsType,
    blend_color_points,
    parse_color_points,
)
from engine.features.graphics.paints.gradients import GradientType, css_gradient
from engine.geometry.curves import Ring
from engine.geometry.outline import Box, Outline
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, HeaderField, Mesh, area_quads, box_quads
from engine.render.painters import Drawable, EntityPainter, painter
from engine.schema.field_types import Amount, Color
from engine.schema.spec import OneOf
from engine.world.columns import Rows
from engine.world.components import component

SHAPE_OUTLINE_FIELDS = (*OUTLINE_FIELDS, "corner")
_PAINT = OneOf("paint")


@component
class Shape(Drawable, Outlined):
    """Draws an outline, centred on the entity."""

    corner: Amount = 0
    """The radius of a box's corners."""
    fill: Color = "white"
    """The colour inside, or `none`."""
    gradient: Annotated[Annotated[str, GradientType()] | None, _PAINT] = None
    """Multiplies the fill by a `linear-gradient(…)` or a `radial-gradient(…)`."""
    colors: Annotated[Annotated[str, ColorPointsType()] | None, _PAINT] = None
    """Multiplies the fill by colours that blend: one for each point, or `x,y colour; …`."""
    stroke: Color = "none"
    """The colour of a line along the edge."""
    stroke_width: Amount = 1
    """That line's width, half of it on each side of the edge."""
    upright: bool = False
    """In an isometric view, makes it face the viewer instead of lying on the ground."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not (has_outline(fields) or "rect" in components):
            raise Invalid(f"<shape> needs {CHOOSE_ONE}.")
        if fields.get("colors") and ... not in map(fields.get, ("colors", *OUTLINE_FIELDS)):
            parse_color_points(fields["colors"], _corners(*map(fields.get, OUTLINE_FIELDS)))


def _corners(box: Any, circle: Any, points: Any, path: Any, spline: Any) -> Ring:
    """The points that take `colors` in order. A box's run clockwise from the top left."""
    if box:
        return tuple(map(tuple, (CORNERS - 0.5) * box))
    return points or spline or ()


def outline_mesh(outline: Outline, stroke: float, paint: int = -1) -> Mesh:
    """`stroke` is a width. `paint` is the fill's index in the pool, or -1 for a flat colour."""
    if isinstance(outline, Box) and paint == -1:
        return Mesh(box_quads(outline.width, outline.height, outline.radius, stroke))
    quads = area_quads(outline.area, is_stroke=False)
    quads[:, 0, HeaderField.TEXTURE] = paint
    if stroke:
        quads = np.concatenate([quads, area_quads(outline.stroke(stroke), is_stroke=True)])
    return Mesh(quads)


@painter
class ShapePainter(EntityPainter):
    component = Shape
    mesh_fields = (*SHAPE_OUTLINE_FIELDS, "gradient", "colors", "stroke_width", "stroke")
    color_fields = ("fill", "stroke")

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        """Replaces the stroke's width and colour with just the width, which is 0 with no colour."""
        return [
            (*outline, width if stroke else 0)
            for *outline, width, stroke in super().mesh_keys(rows)
        ]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        *outline_values, gradient, colors, stroke = key
        outline = outline_of(*outline_values)
        if outline is None:
            raise Invalid(f"<shape> needs {CHOOSE_ONE}.")
        if not (gradient or colors) or outline.area.is_empty:
            return outline_mesh(outline, stroke)
        if gradient:
            paint = css_gradient(gradient, outline.area.bounds).paint()
        else:
            corners = _corners(*outline_values[:-1])
            paint = blend_color_points(outline.area, *parse_color_points(colors, corners))
        return outline_mesh(outline, stroke, self.pool.add_paint(paint))._replace(
            features=paint.features
        )
