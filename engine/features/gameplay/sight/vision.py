"""The `<vision>` component and its events."""

from typing import Annotated, Any

from engine.render.painters import Drawable
from engine.schema.decorators import event
from engine.schema.field_types import Amount, Color, Fraction, Number, Selector
from engine.schema.spec import INTERNAL
from engine.world.components import component


@component
class Vision(Drawable):
    """A cone of sight along the entity's local +x, its right. It raises `seen` and `lost`."""

    target: Selector | None = None
    """What it looks for."""
    range: Amount = 300
    """How far it sees. It grows with the entity's scale."""
    cone: Annotated[float, Number(0, 360)] = 90
    """The width of the cone, in degrees."""
    light: Amount = 0
    """The lowest `light_at` in which it can see a target."""
    near: Amount = 0
    """Within this distance it sees all round, and in the dark."""
    fill: Color = "none"
    """A colour in which to draw what is in its line of sight."""
    fade: Fraction = 0
    """The outer fraction of its range, over which `fill` fades away."""
    depth: Amount = 0
    """How far `fill` reaches into walls, so that as a mask it reveals their faces."""
    # The targets now in sight, and the [x, y] of each.
    sees: Annotated[list[Any], INTERNAL] = []  # noqa: RUF012
    spots: Annotated[list[Any], INTERNAL] = []  # noqa: RUF012


@event(has_other=True, needs="vision")
class Seen:
    """`other` has come into sight of the entity's `<vision>`."""


@event(has_other=True, needs="vision")
class Lost:
    """`other` has gone out of sight of the entity's `<vision>`, or has been destroyed."""

    x: float
    """The world x at which `other` was last seen."""
    y: float
    """The world y at which `other` was last seen."""
