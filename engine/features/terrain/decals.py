"""The `<decal>` component: stains, cracks and pictures that show only where there is terrain."""

from collections.abc import Mapping
from typing import Any

from engine.assets.images import ImageFile
from engine.errors import Invalid
from engine.render.outlines import CHOOSE_ONE, Outlined, has_outline
from engine.render.painters import Drawable
from engine.schema.field_types import Color, Size
from engine.world.components import component


@component
class Decal(Drawable, Outlined):
    """Draws an outline or an image, clipped to the terrain of the entity's layer."""

    image: ImageFile | None = None
    """A picture, centred on the entity."""
    size: Size | None = None
    """The size to stretch the image to. The image's own size when absent."""
    fill: Color = "white"
    """Its colour, or the tint of its image."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields) and "image" not in fields:
            raise Invalid(f"<decal> needs an 'image', or {CHOOSE_ONE}.")
