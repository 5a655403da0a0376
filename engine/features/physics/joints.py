"""What a game writes to join bodies. joining.py makes it so."""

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
    """The first body. When absent, this entity, its nearest such ancestor, or the body at `at`."""
    to: Entity | None = None
    """What it is joined to. When absent, the body or solid at `end`, or else the world."""
    at: Pair = (0, 0)
    """Where it holds the first body, in this entity's terms."""
    end: Pair | None = None
    """The other end of a pin, rope, spring or rail, in this entity's terms. At `to` when absent."""
    length: Amount | None = None
    """Of a pin, rope or spring. The distance between its ends when absent."""
    stiffness: Amount = 100
    """A spring's force for each pixel of stretch."""
    damping: Amount = 2
    """A spring's force for each pixel a second."""
    speed: float = 0
    """A motor's degrees a second, clockwise."""
    torque: Amount = 1e7
    """A motor's strength."""
    strength: Amount | None = None
    """The force that breaks it. A mass of 1 under a gravity of 900 pulls with 900."""
    broken: bool = False
    """Set by breaking. Rules can set it too, and clearing it joins things as they then stand."""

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
    """That force."""
