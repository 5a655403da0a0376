"""What a game writes to give an entity eyes."""

from typing import Annotated, Any

from engine.render.painters import Drawn
from engine.schema.decorators import event
from engine.schema.field_types import Amount, Color, Fraction, Number, Selector
from engine.schema.spec import KEPT
from engine.world.components import component


@component
class Vision(Drawn):
    """A cone of sight towards the entity's own right. It raises `seen` and `lost`."""

    target: Selector | None = None
    """What it looks for."""
    range: Amount = 300
    """How far it sees. It grows with the entity's scale."""
    cone: Annotated[float, Number(0, 360)] = 90
    """The width of the cone, in degrees."""
    light: Amount = 0
    """The least `light_at` in which it sees something."""
    near: Amount = 0
    """Within this distance it sees all round, and in the dark."""
    fill: Color = "none"
    """A colour in which to draw what is in its line of sight."""
    fade: Fraction = 0
    """The outer part of its range, over which that colour fades away."""
    depth: Amount = 0
    """How far that colour goes into walls, so that a mask made of it shows their faces."""
    sees: Annotated[list[Any], KEPT] = []  # noqa: RUF012
    spots: Annotated[list[Any], KEPT] = []  # noqa: RUF012


@event(has_other=True, needs="vision")
class Seen:
    """`other` has come into sight of the entity's `<vision>`."""


@event(has_other=True, needs="vision")
class Lost:
    """`other` has gone out of its sight, or has been destroyed."""

    x: float
    """Where in the world it was last seen."""
    y: float
    """The same, downwards."""
