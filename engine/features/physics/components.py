"""What a game writes to take part in physics."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from engine.declare.kinds import Amount, Fraction, Name, Number, Pair, Reference
from engine.declare.marks import declaration, event, scene_settings
from engine.errors import Invalid
from engine.features.outlines import CHOOSE_ONE, Outlined, has_outline, written_outline
from engine.geometry.outline import Polygon
from engine.world.components import component

NEEDS_OUTLINE = f"<collider> needs {CHOOSE_ONE}, or a <shape> or <sprite> to take its outline from."
NO_AREA = "This outline encloses no area, so nothing could collide with it."


@declaration
class Material:
    """What a collider is made of."""

    name: Name
    """Its name in a collider's `material`."""
    friction: Amount = 0.5
    """How much bodies grip it. Two frictions combine as their geometric mean."""
    restitution: Fraction = 0
    """How much speed bodies keep when they bounce. Of two, the larger counts."""


@scene_settings
class Gravity:
    gravity: Pair = (0, 0)
    """The pull on bodies, in pixels a second squared."""


@component
class Collider(Outlined):
    """Makes the entity solid. With no outline, it takes that of the entity's shape or sprite."""

    sensor: bool = False
    """Reports what it touches, and stops nothing."""
    material: Annotated[str, Reference("material")] | None = None
    """Its friction and restitution."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        source = fields if has_outline(fields) else components.get("shape")
        if source is None and "sprite" not in components:
            raise Invalid(NEEDS_OUTLINE)
        outline = written_outline(source or {})
        if isinstance(outline, Polygon) and not outline.pieces:
            raise Invalid(NO_AREA)


def _check_driver(name: str, components: Mapping[str, Any]) -> None:
    if "collider" not in components:
        raise Invalid(f"<{name}> needs a <collider> beside it.")
    if name == "mover" and "body" in components:
        raise Invalid("An entity cannot have both a <mover> and a <body>. Choose one.")


@component
class Mover:
    """Simple physics: it is swept along its speed, so it passes through nothing solid."""

    response: Literal["bounce", "slide", "stop"] = "slide"
    """What a hit does to its speed: mirrors it, keeps the part along the surface, or ends it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        _check_driver("mover", components)


@component
class Body:
    """Newtonian physics, under the scene's `gravity`."""

    mass: Annotated[float, Number(1e-6, 1e9)] = 1
    """How hard it is to push, compared with other bodies."""
    rotate: bool = True
    """Whether collisions can turn it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        _check_driver("body", components)


@event
class Collide:
    """Touching began, or a new face was hit. It comes after the response."""

    needs: ClassVar = "collider"
    nx: float
    """The x of the unit normal, from `other` towards `self`."""
    ny: float
    """Its y."""
    speed: float
    """How fast the two were closing."""
    material: str
    """The name of the material of `other`, or empty text."""


@event
class Separate:
    """Touching ended, perhaps because `other` was destroyed."""

    needs: ClassVar = "collider"
