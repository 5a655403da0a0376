"""The sprite component, and how it is drawn."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from engine.declare.kinds import Color, Several, Size, Whole
from engine.features.sprites.images import (
    MAPS,
    Cutting,
    ImageFile,
    Mapped,
    Region,
    check_maps,
    checked_region,
    paths_of,
)
from engine.render.atlas import Atlas
from engine.render.figures import Figure
from engine.render.painters import Drawn, EntityPainter, painter
from engine.world.columns import Rows
from engine.world.components import component


@component
class Sprite(Mapped, Drawn):
    """Draws an image, centred on the entity."""

    image: ImageFile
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
        check_maps(fields, "image")


def size_of(sprite: Sprite) -> tuple[float, float]:
    return sprite.size or checked_region(sprite.image.path, sprite.region)[2:]


@painter
class SpritePainter(EntityPainter):
    component = Sprite
    figure_fields = ("image", "region", "size", "smooth", "flip_y", *MAPS)
    color_fields = ("tint",)

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        paths = [image.path for image in self.store["image"].array[rows].tolist()]
        others = [self.store[name].array[rows].tolist() for name in self.figure_fields[1:]]
        for at in range(-len(MAPS), 0):  # files of one name may be in two folders
            others[at] = list(paths_of(others[at])) if any(others[at]) else others[at]
        return zip(map(str, paths), *others, strict=True)

    def figure(self, atlas: Atlas, *key: Any) -> Figure:
        name, region, size, smooth, flip_y, *maps = key
        cutting = Cutting(Path(name), checked_region(Path(name), region), tuple(maps))
        width, height = size or cutting.region[2:]
        return cutting.figure(atlas, width, -height if flip_y else height, smooth)
