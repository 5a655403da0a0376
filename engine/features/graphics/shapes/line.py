"""The `<line>` component: a line through points, or from one entity to another."""

from typing import Any, Literal

import numpy as np

from engine.plugin import (
    Amount,
    Canvas,
    Color,
    Drawable,
    EntityRef,
    Polyline,
    component,
    world_point,
)

_SAG_POINTS = 25  # points on the curve that replaces each segment of a sagging line


@component
class Line(Drawable):
    """Draws a line: from the entity `from`, through `points`, to the entity `to`."""

    tints = ("color",)

    points: Polyline = ()
    """The points to pass through, relative to the entity."""
    from_: EntityRef = None
    """An entity at which it starts. With only one end and no points, this entity is the other."""
    to: EntityRef = None
    """An entity at which it ends. While either end is missing, nothing is drawn."""
    width: Amount = 2
    """Its width in pixels."""
    color: Color = "white"
    """Its colour."""
    cap: Literal["round", "butt", "square"] = "round"
    """The shape of its ends. `butt` stops at the point, and the others go half the width on."""
    join: Literal["round", "miter", "bevel"] = "round"
    """The shape of its corners. Very sharp ones are always round."""
    closed: bool = False
    """Joins the last point to the first."""
    sag: float = 0
    """Pixels by which it hangs down half way between each two points, as a rope does."""
    upright: bool = False
    """In an isometric view, makes a line of `points` face the viewer instead of lying flat."""

    def draw(self, canvas: Canvas) -> None:
        first, last = ([] if end is None else [canvas.find(end)] for end in (self.from_, self.to))
        ends, origin = [*first, *last], (0.0, 0.0)
        if not all(ends):
            return
        if ends:
            own = self.points or (origin,) * (len(ends) == 1)
            stops: list[Any] = [(end, origin) for end in ends]
            stops[len(first) : len(first)] = [(canvas.entity, point) for point in own]
            points, previous = (
                self._sagging([world_point(e, at, ago) for e, at in stops]) for ago in (0, 1)
            )
        else:
            points, previous = self._sagging(self.points), None
        canvas.line(
            points,
            width=self.width,
            cap=self.cap,
            join=self.join,
            closed=self.closed,
            previous=previous,
            world=bool(ends),
        )

    def _sagging(self, points: Any) -> Any:
        """Puts a parabola between each two points."""
        if not self.sag or len(points) < 2:
            return points
        stops = np.arange(len(points))
        along = np.linspace(0, stops[-1], stops[-1] * (_SAG_POINTS - 1) + 1)
        curve = np.transpose([np.interp(along, stops, axis) for axis in np.transpose(points)])
        curve[:, 1] += self.sag * 4 * (along % 1) * (1 - along % 1)
        return curve
