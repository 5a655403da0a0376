"""The components and scene settings that light a scene."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.assets.images import ImageFile
from engine.features.graphics.silhouettes import check_silhouette
from engine.render.outlines import Outlined
from engine.schema.decorators import scene_settings, shared_fields
from engine.schema.field_types import Amount, Color, Number
from engine.world.components import component

WHITE = 0xFFFFFFFF  # packed; the ambient light of a scene that is not lit
COLOR_PLANES = {"colors", "indexes"}  # an atlas page's others are normals, occlusion and shadows


@scene_settings
class Ambience:
    ambient: Color = "white"
    """The light on everything but the background, to which lights add."""
    ambient_sky: Color | None = None
    """The ambient light where a normal map faces up."""
    ambient_ground: Color | None = None
    """The ambient light where a normal map faces down."""


@shared_fields
class _LampFields:
    """The fields that `<light>` and `<sun>` share."""

    __slots__ = ()
    color: Color = "white"
    """Its colour."""
    intensity: Annotated[float, Number(0, 1000)] = 1
    """Its strength. At 1, a white light shows things in their full colours."""
    shadows: bool = True
    """Whether terrain and occluders block it."""
    depth: Amount = 24
    """How many pixels it shines into whatever blocks it, which lights the faces of walls."""


@component
class Light(_LampFields):
    """Shines from the entity, turning and growing with it, while the entity is visible."""

    radius: Amount = 200
    """The distance at which it has faded to nothing."""
    cone: Annotated[float, Number(0, 360)] = 360
    """The width of its beam in degrees, centred on the entity's own +x direction."""
    image: ImageFile | None = None
    """A picture of its light, in place of the round fade. Its sides are at `radius`."""
    softness: Amount = 5
    """The radius of the lamp itself, which blurs its shadows. 0 makes them hard."""
    height: Annotated[float, Number(1)] = 80
    """Pixels above the plane of the scene. A lower light brings out more of a normal map."""


@component
class Sun(_LampFields):
    """Lights the whole scene with parallel rays, which travel in the entity's own +x direction."""

    tilt: Annotated[float, Number(1, 90)] = 45
    """Degrees above the plane of the scene. A lower sun brings out a normal map."""
    softness: Annotated[float, Number(0, 45)] = 2
    """Degrees by which the edges of its shadows spread. 0 makes them hard."""
    range: Annotated[float, Number(0, 100_000)] | None = None
    """How far outside the view a thing can be and still cast a shadow in. Unlimited when absent."""


@component
class Occluder(Outlined):
    """Casts shadows while visible. With no outline, it takes that of the shape or sprite."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_silhouette("occluder", fields, components)
