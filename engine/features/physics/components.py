"""The components, declarations and events of physics that appear in a game's XML."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.errors import Invalid
from engine.features.graphics.materials import MaterialName
from engine.features.graphics.silhouettes import check_silhouette
from engine.render.outlines import Outlined
from engine.schema.decorators import declaration, event, scene_settings
from engine.schema.field_types import Amount, ItemsType, Name, Number, Pair, Reference
from engine.world.components import component

MOST_GROUPS = 30
GroupName = Annotated[str, Reference("group")]

DRIVERS = ("mover", "body", "platformer", "topdown")  # what can move a collider; at most one each


@declaration
class Group:
    """A kind of collider that passes through some others, with no events."""

    name: Name
    """Its name in a collider's `group`."""
    ignores: Annotated[tuple[str, ...], ItemsType(Reference("group"), label="groups")] = ()
    """The groups that it does not collide with. It may name itself."""


@scene_settings
class Gravity:
    gravity: Pair = (0, 0)
    """The pull on bodies, in pixels a second squared."""


@component
class Collider(Outlined):
    """Makes the entity solid. With no outline, it takes that of the entity's shape or sprite."""

    sensor: bool = False
    """Makes it report overlaps without blocking anything."""
    material: MaterialName | None = None
    """Its friction, restitution and density."""
    oneway: bool = False
    """Makes it solid only from above, as a one-way platform. "Above" turns with the entity."""
    group: GroupName | None = None
    """A `<group>`, which says what it passes through."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_silhouette("collider", fields, components)


def check_driver(name: str, components: Mapping[str, Any]) -> None:
    if "collider" not in components:
        raise Invalid(f"<{name}> needs a <collider> beside it.")
    drivers = [driver for driver in DRIVERS if driver in components]
    if drivers[1:] and name == drivers[0]:
        raise Invalid(f"An entity cannot have both a <{name}> and a <{drivers[1]}>. Choose one.")


@component
class Mover:
    """Simple physics with no mass. Its whole path is tested, so it passes through nothing solid."""

    response: Literal["bounce", "slide", "stop"] = "slide"
    """What a hit does to its velocity: reflects it, slides it along the surface, or zeroes it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_driver("mover", components)


@component
class Body:
    """Newtonian physics, under the scene's `gravity`. Its children's colliders are part of it."""

    mass: Annotated[float, Number(1e-6, 1e9)] | None = None
    """How hard it is to push. When absent, it follows from its material's density, or is 1."""
    rotate: bool = True
    """Whether collisions can turn it."""
    damping: Amount = 0
    """Drag: each second, its speed is divided by e to this power."""
    spin_damping: Amount = 0
    """Drag on its spin, in the same units as `damping`."""
    gravity_scale: Annotated[float, Number(-1000, 1000)] = 1
    """How much of the scene's gravity it feels."""
    sleep: bool = True
    """Whether it may stop being simulated while it rests. A touch wakes it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_driver("body", components)


@event(has_other=True, needs="collider")
class Collide:
    """Two colliders began to touch, or a new face was hit. It fires after the bounce or slide."""

    nx: float
    """The x of the unit normal, from `other` towards `self`."""
    ny: float
    """The y of that normal."""
    speed: float
    """How fast the two were closing."""
    material: str
    """The name of the material of `other`, or empty text."""
    tile: dict[str, Any]
    """In a game with `<tiles>`: the tile that was hit, as a table. Its `id` is -1 if none was."""


@event(has_other=True, needs="collider")
class Separate:
    """Two colliders stopped touching, perhaps because `other` was destroyed."""
