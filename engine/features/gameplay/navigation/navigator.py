"""What a game writes to have an entity find its way."""

from typing import Annotated, Any

from engine.errors import Invalid
from engine.features.gameplay.behaviours.aims import Aim
from engine.features.graphics.outlines import PointsKind
from engine.geometry.curves import Ring
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, event
from engine.schema.field_types import Amount, Number, Pair, WholeNumber
from engine.schema.spec import KEPT, OneOf
from engine.world.components import component
from engine.world.entities import record

ORDERS = ("goal", "chase", "flee")
_ORDER = OneOf("order")


@component
class Navigator:
    """Finds the shortest way round terrain and solid colliders, and sets `vx` and `vy` to go it."""

    speed: Amount = 100
    """Pixels a second."""
    radius: Annotated[float, Number(0, 1000)] | None = None
    """How far it keeps from walls. When absent, enough for its collider, or else 1."""
    goal: Annotated[Pair | None, _ORDER] = None
    """A place in the world to go to."""
    chase: Annotated[Aim | None, _ORDER] = None
    """In place of that, something to go after: the nearest of a selector, or an entity."""
    flee: Annotated[Aim | None, _ORDER] = None
    """Or something to get away from."""
    patrol: Annotated[Ring, PointsKind(fewest=1)] | None = None
    """Places to visit in turn, round and round, while it has none of those three."""
    pause: Amount = 0
    """Seconds to wait at each of them."""
    stop: Annotated[int, WholeNumber(0)] = 0
    """The number of the one that it is heading for."""
    distance: Amount = 0
    """How far short of a goal, or of what it chases, it stops."""
    safety: Amount = 300
    """How far it flees."""
    spacing: Amount | None = None
    """How far apart navigators keep their middles. Two radii when absent; 0 lets them overlap."""
    path: Annotated[list[Any], KEPT] = []  # noqa: RUF012
    waiting: Annotated[float, KEPT] = 0


@event(needs="navigator")
class Arrived:
    """A `<navigator>` has reached its goal, its prey, a stop on its patrol, or safety."""


@event(needs="navigator")
class Unreachable:
    """It has found that there is no way. It tries again when the level or its target changes."""


@action(needs="navigator")
class Navigate:
    """Gives `self`'s `<navigator>` a new order. With none, it patrols again, or stands."""

    x: float | None = None
    """With `y`, a place to go to."""
    y: float | None = None
    """The same, downwards."""
    chase: Annotated[Aim | None, _ORDER] = None
    """Something to go after."""
    flee: Annotated[Aim | None, _ORDER] = None
    """Something to get away from."""
    speed: Amount | None = None
    """A new speed."""

    @staticmethod
    def check(fields: Any, components: Any) -> None:
        if ("x" in fields) != ("y" in fields) or ("x" in fields and fields.keys() & ORDERS):
            raise Invalid("<navigate> takes 'x' and 'y' together, or 'chase', or 'flee'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        if context.entity is None:
            raise Invalid("There is no 'self' here. Set an entity's 'navigator.goal' or '.chase'.")
        own, goal = record(context.entity), None if self.x is None else (self.x, self.y)
        for name, value in zip(ORDERS, (goal, self.chase, self.flee), strict=True):
            own.set(f"navigator.{name}", value, scene.world.place)
        if self.speed is not None:
            own.set("navigator.speed", self.speed, scene.world.place)
