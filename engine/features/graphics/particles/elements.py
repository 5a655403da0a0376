"""The `<particles>` declaration and the `<emitter>` component."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.assets.images import ImageFile, ImageRegion, checked_region
from engine.errors import Invalid
from engine.render.meshes import Blend
from engine.render.outlines import Outlined
from engine.schema.decorators import declaration
from engine.schema.field_types import (
    BoundedItemsType,
    Color,
    ColorType,
    Fraction,
    Name,
    Number,
    Pair,
    Reference,
)
from engine.world.components import component

MAX_PARTICLES = 500_000  # of one kind on one layer; beyond this, new ones replace the oldest


_RANGE = "a number, or the least and the most"
NumberRange = Annotated[tuple[float, ...], BoundedItemsType(Number(), label=_RANGE, max_count=2)]
Lifetimes = Annotated[
    tuple[float, ...], BoundedItemsType(Number(0.001, 600), label=_RANGE, max_count=2)
]
Colors = Annotated[tuple[str, ...], BoundedItemsType(ColorType(), label="up to 64 colours")]
ParticlesName = Annotated[str, Reference("particles")]


@declaration
class Particles:
    """A kind of particle, for `<emitter>` and `<burst>`."""

    name: Name
    """The name by which an `<emitter>` or a `<burst>` refers to this kind."""
    life: Lifetimes = (1,)
    """Seconds for which each particle lasts."""
    speed: NumberRange = (40, 100)
    """Pixels a second at which each particle starts."""
    direction: float = -90
    """The middle of the spray, in degrees from the emitter's own right. -90 is up."""
    spread: Annotated[float, Number(0, 360)] = 360
    """The width of the spray, in degrees."""
    gravity: Pair = (0, 0)
    """Their acceleration, in pixels a second, each second."""
    damping: Annotated[float, Number(0, 100)] = 0
    """How fast they slow down: at 1, they keep about a third of their speed after a second."""
    size: Annotated[tuple[float, ...], BoundedItemsType(Number(0), label="up to 64 numbers")] = (6,)
    """Their width over their life, in even stages."""
    size_variety: Fraction = 0
    """The most by which a particle is randomly smaller than `size`, as a fraction of it."""
    color: Colors = ("white", "none")
    """Their colour over their life, in even stages."""
    tints: Colors = ("white",)
    """Each particle's colour is multiplied by one of these, chosen at random."""
    shape: Literal["circle", "square", "spark", "glow", "ring"] = "circle"
    """What each particle looks like. A spark points the way it is going."""
    image: ImageFile | None = None
    """A picture in place of the shape."""
    region: ImageRegion | None = None
    """The part of the image to use."""
    smooth: bool = True
    """False keeps the image's pixels square."""
    spin: NumberRange = (0,)
    """Degrees a second. Particles that spin start at a random angle."""
    align: bool = False
    """Points each particle the way it is going."""
    blend: Blend = "normal"
    """How they mix with what is behind them."""
    emissive: bool = False
    """Keeps their own colours, whatever the light."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "image" not in fields and "region" in fields:
            raise Invalid("'region' goes with an 'image'.")
        if ... not in (fields.get("image", ...), fields.get("region")):
            checked_region(fields["image"].path, fields.get("region"))


@component
class Emitter(Outlined):
    """Gives off particles while visible: from anywhere in its outline, or else from one point."""

    particles: ParticlesName  # type: ignore[misc]
    """The name of the `<particles>` to give off."""
    rate: Annotated[float, Number(0, 1_000_000)] = 20
    """How many a second."""
    tint: Color = "white"
    """A colour to multiply them by."""
    inherit: float = 0
    """The fraction of the entity's velocity that they start with."""
    warm: bool = False
    """Starts as if it had long been running: for snow, or a fire."""
