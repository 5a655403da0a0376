"""The sprite component, and how it is drawn."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from engine.declare.kinds import Color, File, FileKind, Several, Size, Whole
from engine.features.sprites.images import Cutting, Region, checked_region, read_image
from engine.render.figures import Figure
from engine.render.painters import Drawn, EntityPainter, painter
from engine.render.textures import Atlas
from engine.world.columns import Rows
from engine.world.components import component


@component
class Sprite(Drawn):
    """Draws an image, centred on the entity."""

    image: Annotated[File, FileKind("image file", read_image)]
    """A PNG, JPEG, GIF, BMP, WebP or TGA file."""
    region: Annotated[Region, Several(Whole(0), 4, "left, top, width and height")] | None = None
    """The part of the image to show. All of it when absent."""
    size: Size | None = None
    """The size to stretch it to. Its own when absent."""
    tint: Color = "white"
    """A colour to multiply it by."""
    smooth: bool = True
    """False keeps pixels square and exact, for pixel art."""
    flip_y: bool = False
    """Turns it upside down. To mirror it, set the entity's `flip_x`."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... not in (fields["image"], fields.get("region")):
            checked_region(fields["image"].path, fields.get("region"))


def size_of(sprite: Sprite) -> tuple[float, float]:
    return sprite.size or checked_region(sprite.image.path, sprite.region)[2:]


@painter
class SpritePainter(EntityPainter):
    component = Sprite
    figure_fields = ("image", "region", "size", "smooth", "flip_y")
    color_fields = ("tint",)

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        paths = [image.path for image in self.store["image"].array[rows].tolist()]
        others = (self.store[name].array[rows].tolist() for name in self.figure_fields[1:])
        return zip(map(str, paths), *others, strict=True)

    def figure(self, atlas: Atlas, *key: Any) -> Figure:
        name, region, size, smooth, flip_y = key
        cutting = Cutting(Path(name), checked_region(Path(name), region))
        width, height = size or cutting.region[2:]
        return cutting.figure(atlas, width, -height if flip_y else height, smooth)
