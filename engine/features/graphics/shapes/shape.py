"""The `<shape>` component: an outline that is filled and stroked, with antialiased edges."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.plugin import (
    OUTLINE_FIELDS,
    Amount,
    Canvas,
    Color,
    ColorPoints,
    CssGradient,
    Drawable,
    Invalid,
    OneOf,
    Outlined,
    component,
)

_NO_OUTLINE = "<shape> needs one of 'box', 'circle', 'points', 'path' and 'spline'."


@component
class Shape(Drawable, Outlined):
    """Draws an outline, centred on the entity."""

    tints = ("fill", "stroke")

    corner: Amount = 0
    """The radius of a box's corners."""
    fill: Color = "white"
    """The colour inside, or `none`."""
    gradient: Annotated[CssGradient | None, OneOf("paint")] = None
    """Multiplies the fill by a `linear-gradient(…)` or a `radial-gradient(…)`."""
    colors: Annotated[ColorPoints | None, OneOf("paint")] = None
    """Multiplies the fill by colours that blend: one for each point, or `x,y colour; …`."""
    stroke: Color = "none"
    """The colour of a line along the edge."""
    stroke_width: Amount = 1
    """That line's width, half of it on each side of the edge."""
    upright: bool = False
    """In an isometric view, makes it face the viewer instead of lying on the ground."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        outline = {name: fields[name] for name in OUTLINE_FIELDS if name in fields}
        if not (outline or "rect" in components):
            raise Invalid(_NO_OUTLINE)
        # A field is `...` if its value is computed, and so unknown at load.
        if fields.get("colors") and ... not in (fields["colors"], *outline.values()):
            Canvas().shape(Shape(**outline), colors=fields["colors"])  # raises if they do not fit

    def draw(self, canvas: Canvas) -> None:
        if all(getattr(self, name) is None for name in OUTLINE_FIELDS):
            raise Invalid(_NO_OUTLINE)
        canvas.shape(
            self,
            stroke="white",
            stroke_width=self.stroke_width,
            corner=self.corner,
            gradient=self.gradient,
            colors=self.colors,
        )
