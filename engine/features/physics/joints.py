"""The `<joint>` component and its event. joint_constraints.py makes the pymunk constraints."""

from collections.abc import Mapping
from typing import Any, Literal

from engine.errors import Invalid
from engine.schema.decorators import event
from engine.schema.field_types import Amount, Pair
from engine.world.components import component
from engine.world.entities import Entity

_ONLY_FOR = {
    "length": ("pin", "rope", "spring"),
    "stiffness": ("spring",),
    "damping": ("spring",),
    "speed": ("motor",),
    "torque": ("motor",),
}


@component
class Joint:
    """Joins two bodies, or a body and the world. For several joints, give an entity children."""

    type: Literal["pin", "pivot", "rope", "spring", "slide", "weld", "motor"] = "pivot"
    """A rod, a hinge, a slack line, a spring, a rail, a rigid bond, or a driven hinge."""
    from_: Entity | None = None
    """The first body. When absent, this entity, its nearest ancestor body, or the body at `at`."""
    to: Entity | None = None
    """What it is joined to. When absent, the body or solid at `end`, or else the world."""
    at: Pair = (0, 0)
    """The anchor on the first body, in this entity's local space."""
    end: Pair | None = None
    """The other end of a pin, rope, spring or rail, in local space. At `to` when absent."""
    length: Amount | None = None
    """The length of a pin, rope or spring. When absent, the distance between its ends."""
    stiffness: Amount = 100
    """A spring's force for each pixel of stretch."""
    damping: Amount = 2
    """A spring's resisting force for each pixel a second of stretching."""
    speed: float = 0
    """A motor's degrees a second, clockwise."""
    torque: Amount = 1e7
    """A motor's strength."""
    strength: Amount | None = None
    """The force that breaks it. A mass of 1 under a gravity of 900 pulls with 900."""
    broken: bool = False
    """True once it breaks. Rules can set it too; clearing it rejoins the bodies where they are."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        kind = fields.get("type", "pivot")
        for name, kinds in _ONLY_FOR.items():
            if name in fields and kind not in (*kinds, ...):
                raise Invalid(f"'{name}' goes only with a joint of type {' or '.join(kinds)}.")
        if kind in ("pin", "rope", "spring", "slide") and fields.keys().isdisjoint(["end", "to"]):
            raise Invalid(f"A {kind} has two ends, so it needs 'end' or 'to'.")


@event
class Snap:
    """This entity's joint has broken under a force above its `strength`."""

    force: float = 0
    """The force that broke it."""
