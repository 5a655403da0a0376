"""The `<line>` component: a line through points, or from one entity to another."""

from typing import Any, Literal

import numpy as np

from engine.plugin import Amount, Canvas, Color, Drawable, Entity, Polyline, component, world_point

_SAG_POINTS = 25  # along a line that sags, between each two of its own


@component
class Line(Drawable):
    """Draws a line: from the entity `from`, through `points`, to the entity `to`."""

    tints = ("color",)

    points: Polyline = ()
    """The points to pass through, relative to the entity."""
    from_: Entity | None = None
    """An entity at which the line starts. With no points, it is this one by default."""
    to: Entity | None = None
    """An entity at which the line ends. Once either end is destroyed, nothing is drawn."""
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
        ends = [end for end in (self.from_, self.to) if end is not None]
        points: Any = self.points
        previous = None
        if not all(ends):
            return
        if ends:
            stops = [(canvas.entity, point) for point in points]
            if not points and len(ends) == 1:
                stops = [(canvas.entity, (0, 0))]
            stops = [(self.from_, (0, 0)), *stops, (self.to, (0, 0))]
            points, previous = (
                self._sagging([world_point(e, at, ago) for e, at in stops if e]) for ago in (0, 1)
            )
        else:
            points = self._sagging(points)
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
