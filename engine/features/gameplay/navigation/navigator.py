"""The `<navigator>` component, its events and the `<navigate>` action."""

from typing import Annotated, Any

from engine.errors import Invalid
from engine.features.gameplay.behaviours.targets import TargetRef
from engine.geometry.curves import Ring
from engine.render.outlines import PointsType
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, event
from engine.schema.field_types import Amount, Number, Pair, WholeNumber
from engine.schema.spec import INTERNAL, OneOf
from engine.world.components import component
from engine.world.entities import record

ORDERS = ("goal", "chase", "flee")
_ORDER = OneOf("order")


@component
class Navigator:
    """Sets `vx` and `vy` to follow the shortest path round terrain and solid colliders."""

    speed: Amount = 100
    """Pixels a second."""
    radius: Annotated[float, Number(0, 1000)] | None = None
    """How far it keeps from walls. When absent, enough for its collider, or else 1."""
    goal: Annotated[Pair | None, _ORDER] = None
    """A place in the world to go to."""
    chase: Annotated[TargetRef | None, _ORDER] = None
    """Instead of a goal, something to chase: the nearest of a selector, or an entity."""
    flee: Annotated[TargetRef | None, _ORDER] = None
    """Instead of a goal, something to get away from."""
    patrol: Annotated[Ring, PointsType(fewest=1)] | None = None
    """Places to visit in a loop, while it has no `goal`, `chase` or `flee`."""
    pause: Amount = 0
    """Seconds to wait at each stop of the patrol."""
    stop: Annotated[int, WholeNumber(0)] = 0
    """The index of the patrol stop that it is heading for."""
    distance: Amount = 0
    """How far short of a goal, or of what it chases, it stops."""
    safety: Amount = 300
    """The distance from a threat at which it stops fleeing."""
    spacing: Amount | None = None
    """How far apart navigators keep their centres. Two radii when absent; 0 lets them overlap."""
    # The [x, y] of each waypoint still ahead, and the seconds left of a patrol's pause.
    path: Annotated[list[Any], INTERNAL] = []  # noqa: RUF012
    waiting: Annotated[float, INTERNAL] = 0


@event(needs="navigator")
class Arrived:
    """A `<navigator>` has reached its goal, what it chases, a stop on its patrol, or safety."""


@event(needs="navigator")
class Unreachable:
    """A `<navigator>` has found no path. It tries again when the level or its target changes."""


@action(needs="navigator")
class Navigate:
    """Gives `self`'s `<navigator>` a new order. With none, it patrols again, or stands."""

    x: float | None = None
    """With `y`, a place to go to."""
    y: float | None = None
    """With `x`, a place to go to."""
    chase: Annotated[TargetRef | None, _ORDER] = None
    """Something to go after."""
    flee: Annotated[TargetRef | None, _ORDER] = None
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
        entity, goal = record(context.entity), None if self.x is None else (self.x, self.y)
        for name, value in zip(ORDERS, (goal, self.chase, self.flee), strict=True):
            entity.set(f"navigator.{name}", value, scene.world.value_context)
        if self.speed is not None:
            entity.set("navigator.speed", self.speed, scene.world.value_context)
