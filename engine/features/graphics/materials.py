"""The `<material>` declaration: the physical properties and the look of colliders and terrain."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.assets.images import ImageFile
from engine.errors import Invalid
from engine.features.graphics.sprites.images import MAPS, LightingMaps, check_maps
from engine.schema.decorators import declaration, element
from engine.schema.field_types import Amount, Color, Fraction, Name, Number, Reference
from engine.schema.spec import ChildElements

MaterialName = Annotated[str, Reference("material")]
Height = Annotated[float, Number(0, 2000)]
Thickness = Annotated[float, Number(0, 128)]


@element
class Strip:
    """A band, such as grass or snow, along the exposed edges of terrain that face one way."""

    side: Literal["top", "bottom", "left", "right"] = "top"
    """The way that the edges face."""
    max_slope: Annotated[float, Number(0, 80)] = 50
    """The most degrees by which an edge may lean away from `side`."""
    depth: Thickness = 10
    """How far it reaches into the terrain."""
    height: Thickness = 0
    """How far it stands out from the terrain."""
    shape: Literal["flat", "grass", "lumps"] = "flat"
    """The shape of its edges, when it has no image."""
    fill: Color = "white"
    """Its colour, or the tint of its image."""
    image: ImageFile | None = None
    """A picture that repeats along it, scaled to its height and depth together."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.get("depth") == 0 == fields.get("height", 0):
            raise Invalid("A strip needs some 'depth' or 'height'.")


@declaration
class Material(LightingMaps):
    """What a collider or a piece of terrain is made of."""

    name: Name
    """The name by which a `material` field refers to it."""
    friction: Amount = 0.5
    """How much bodies and characters grip it. Two frictions combine as their geometric mean."""
    restitution: Fraction = 0
    """How much speed bodies keep when they bounce. When two materials meet, the larger is used."""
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

    stroke: Color | None = None
    """The colour of a line just inside terrain's exposed edges."""
    stroke_width: Thickness = 2
    """That line's width."""
    height: Height = 0
    """How far its terrain rises, in a view with height."""
    side_fill: Color | None = None
    """The colour of the sides of raised terrain and blocks, or the tint of their texture."""
    side_texture: ImageFile | None = None
    """An image that repeats over those sides."""
    roughness: Annotated[float, Number(0, 32)] = 0
    """Pixels by which raised terrain and blocks are drawn uneven, as rock is."""
    strips: Annotated[tuple[Strip, ...], ChildElements(Strip)] = ()

    @property
    def edge_depth(self) -> float:
        """How far the strips and the stroke extend into the terrain, or 0 if there are none."""
        widths = [strip.depth + 1 for strip in self.strips]
        return max([*widths, self.stroke_width if self.stroke else 0])

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.get("texture", ...) is not ...:
            check_maps(fields, fields["texture"].path)
        elif "texture" not in fields and (maps := MAPS.keys() & fields.keys()):
            raise Invalid(f"'{min(maps)}' goes with a 'texture'.")


DEFAULT_MATERIAL = Material(name="")
