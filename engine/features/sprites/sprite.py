"""The sprite component, and how it is drawn."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from engine.declare.kinds import Color, File, FileKind, Several, Size, Whole
from engine.features.sprites.images import Cutting, Region, checked_region, read_image
from engine.render.figures import Figure, Mode, image_quad
from engine.render.painters import Drawn, Painter, painter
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
class SpritePainter(Painter):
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
        spot, levels = atlas.get(cutting, cutting.levels)
        across, down = cutting.region[2:]
        width, height = size or (across, down)
        density = min(across / (width or 1), down / (height or 1))
        header = (Mode.SMOOTH if smooth else Mode.PIXELS, density, len(levels) - 1, 0)
        height *= -1 if flip_y else 1
        area = (-width / 2, -height / 2, width, height)
        quads = [image_quad(header, area, (spot.x + x, spot.y + y, w, h)) for x, y, w, h in levels]
        return Figure(np.array(quads), spot.page, shown=1)
