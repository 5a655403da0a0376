"""What a game writes to have particles."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.errors import Invalid
from engine.features.graphics.outlines import Outlined
from engine.features.graphics.sprites.images import ImageFile, Region, checked_region
from engine.render.meshes import Blend
from engine.schema.decorators import declaration
from engine.schema.field_types import (
    Color,
    ColorType,
    Fraction,
    ItemsType,
    Name,
    Number,
    Pair,
    Reference,
    SomeItemsType,
    WholeNumber,
)
from engine.world.components import component

MOST_PARTICLES = 500_000  # of one kind, on one layer; further ones replace the oldest


_RANGE = "a number, or the least and the most"
Colors = Annotated[tuple[str, ...], SomeItemsType(ColorType(), label="up to 64 colours")]
ParticlesName = Annotated[str, Reference("particles")]


@declaration
class Particles:
    """A kind of particle, for `<emitter>` and `<burst>`."""

    name: Name
    """Its name in their `particles`."""
    life: Annotated[
        tuple[float, ...], SomeItemsType(Number(0.001, 600), label=_RANGE, max_count=2)
    ] = (1,)
    """Seconds for which each lasts."""
    speed: Annotated[tuple[float, ...], SomeItemsType(Number(), label=_RANGE, max_count=2)] = (
        40,
        100,
    )
    """Pixels a second at which each starts."""
    direction: float = -90
    """The middle of the spray, in degrees from the emitter's own right. -90 is up."""
    spread: Annotated[float, Number(0, 360)] = 360
    """The width of the spray."""
    gravity: Pair = (0, 0)
    """Pixels a second that each gains every second."""
    damping: Annotated[float, Number(0, 100)] = 0
    """How fast they slow down: at 1, they keep about a third of their speed after a second."""
    size: Annotated[tuple[float, ...], SomeItemsType(Number(0), label="up to 64 numbers")] = (6,)
    """Their width over their life, in even stages."""
    size_variety: Fraction = 0
    """The most by which one is smaller than that, as a part of it."""
    color: Colors = ("white", "none")
    """Their colour over their life, in even stages."""
    tints: Colors = ("white",)
    """Each is multiplied by one of these, chosen at random."""
    shape: Literal["circle", "square", "spark", "glow", "ring"] = "circle"
    """What each looks like. A spark points the way it is going."""
    image: ImageFile | None = None
    """A picture in place of the shape."""
    region: (
        Annotated[Region, ItemsType(WholeNumber(0), 4, "left, top, width and height")] | None
    ) = None
    """The part of it to use."""
    smooth: bool = True
    """False keeps its pixels square."""
    spin: Annotated[tuple[float, ...], SomeItemsType(Number(), label=_RANGE, max_count=2)] = (0,)
    """Degrees a second. Those that spin start at any angle."""
    align: bool = False
    """Points each the way it is going."""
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

    particles: ParticlesName
    """Their kind."""
    rate: Annotated[float, Number(0, 1_000_000)] = 20
    """How many a second."""
    tint: Color = "white"
    """A colour to multiply them by."""
    inherit: float = 0
    """The part of the entity's own speed that they start with."""
    warm: bool = False
    """Starts as if it had long been running: for snow, or a fire."""
