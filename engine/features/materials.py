"""What colliders and terrain are made of."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.declare.kinds import Amount, Color, Fraction, Name, Number, Reference
from engine.declare.marks import declaration
from engine.features.sprites.images import ImageFile, Mapped, check_maps

MaterialName = Annotated[str, Reference("material")]


@declaration
class Material(Mapped):
    """What a collider or a piece of terrain is made of."""

    name: Name
    """Its name in a `material` field."""
    friction: Amount = 0.5
    """How much bodies and characters grip it. Two frictions combine as their geometric mean."""
    restitution: Fraction = 0
    """How much speed bodies keep when they bounce. Of two, the larger counts."""
    density: Annotated[float, Number(1e-6, 1e6)] | None = None
    """Mass for each 1,000 square pixels, for a body that states no `mass`."""
    fill: Color | None = None
    """The colour of terrain, or the tint of its texture."""
    texture: ImageFile | None = None
    """An image that repeats over terrain."""
    texture_scale: Annotated[float, Number(0.001, 1000)] = 1
    """How much the texture is enlarged."""
    carvable: bool = True
    """False makes terrain that `<carve>` leaves alone."""
    shadows: bool = True
    """False makes terrain that light passes through."""
    emissive: bool = False
    """Makes terrain that keeps its own colours, whatever the light."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_maps(fields, "texture")


PLAIN = Material(name="")
