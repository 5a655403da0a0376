"""Prepares images for the GPU: their mipmaps and lighting maps, and their quads in the atlas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.assets.animated import read_picture
from engine.assets.images import Frame, ImageFile, Region, read_image
from engine.errors import Invalid
from engine.features.graphics.sprites.palettes import Swaps, swapped
from engine.geometry.boxes import pack
from engine.render.atlas import Atlas
from engine.render.meshes import ImageHeader, Mesh, QuadMode, image_mesh, image_quads
from engine.render.pool import MeshPool, StateField
from engine.schema.decorators import shared_fields
from engine.schema.field_types import File

if TYPE_CHECKING:
    from PIL.Image import Image

MapPaths = tuple[Path | None, ...]
# For each lighting map's field: its plane in the atlas, and the value for transparent pixels.
MAPS = {
    "normal_map": ("normals", (128, 128)),
    "occlusion_map": ("occlusion", (255,)),
    "shadow_map": ("shadows", (255,)),
}


class ImageTextures:
    """A texture for each image, for shaders that cannot sample it from the atlas."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._textures: dict[tuple[Path, bool], Any] = {}

    def texture(self, path: Path, repeats: bool = False) -> Any:
        if (path, repeats) not in self._textures:
            image = read_image(path)
            texture = self._context.texture(image.size, 4, image.tobytes())
            texture.build_mipmaps()
            texture.repeat_x = texture.repeat_y = repeats
            self._textures[path, repeats] = texture
        return self._textures[path, repeats]


@shared_fields
class LightingMaps:
    """The fields that describe an image's surface to lights. Each map has the image's size."""

    __slots__ = ()
    normal_map: ImageFile | None = None
    """Which way each pixel faces: red to the right, and green up."""
    occlusion_map: ImageFile | None = None
    """How much ambient light reaches each pixel, from black for none to white."""
    shadow_map: ImageFile | None = None
    """How much of a `<sun>`'s light reaches each pixel: shadows that were baked with the image."""


def map_paths(files: Iterable[File | None]) -> MapPaths:
    return tuple(file.path if file else None for file in files)


def check_maps(fields: Mapping[str, Any], image: Path) -> None:
    for name in MAPS.keys() & fields.keys():
        if fields[name] not in (..., None):
            read_map(fields[name].path, image)


def read_map(path: Path, image: Path) -> "Image":
    (width, height), (image_width, image_height) = read_image(path).size, read_image(image).size
    if (width, height) != (image_width, image_height):
        raise Invalid(
            f"'{path.name}' is {width} by {height}, and must have the size of '{image.name}', "
            f"which is {image_width} by {image_height}."
        )
    return read_image(path)


@dataclass(frozen=True)
class AtlasImage:
    """Frames of one image, with their mipmaps and lighting maps, packed on one atlas page."""

    path: Path
    frames: tuple[Frame, ...]
    maps: MapPaths = ()
    repeats: bool = False
    swaps: Swaps = ()

    @classmethod
    def whole(cls, path: Path, maps: MapPaths = (), repeats: bool = False) -> "AtlasImage":
        """The whole image as one frame: centred, or with its corner at the origin if it repeats."""
        size = read_image(path).size
        return cls(path, (Frame((0, 0, *size), (0, 0) if repeats else size),), maps, repeats)

    def figure(self, atlas: Atlas, scale_x: float, scale_y: float, smooth: bool = True) -> Mesh:
        """A quad for each frame and mip level. A negative `scale_y` turns the image upside down."""
        quads, page = self.quads(atlas, scale_x, scale_y, smooth)
        return image_mesh(quads[None], page)

    def quads(self, atlas: Atlas, scale_x: float, scale_y: float, smooth: bool) -> tuple[Any, int]:
        """An array of quads by frame and mip level, and their atlas page."""
        placed, (mip_regions, palette) = atlas.get(self, self._planes)
        first_color = 0 if palette is None else atlas.palette(palette)
        mode = QuadMode.SMOOTH if smooth else QuadMode.PIXELS
        density = 1 / (max(scale_x, abs(scale_y)) or 1)  # texels per unit
        stride, quads = max(map(len, mip_regions)), []
        for frame, levels in zip(self.frames, mip_regions, strict=True):
            corner = np.subtract(frame.corner, np.divide(frame.size, 2))
            size = levels[0, 2:] * (not frame.is_empty)
            area = np.append(corner, size) * ([scale_x, scale_y] * 2)
            header = ImageHeader(mode, density, len(levels) - 1, first_color)
            levels = np.resize(levels, (stride, 4)) + np.array([placed.x, placed.y, 0, 0])
            quads.append(image_quads(header, area, levels))
        return np.array(quads), placed.page

    def texture(
        self, pool: MeshPool, atlas: Atlas, scale_x: float, scale_y: float
    ) -> tuple[int, int]:
        """For use as a polygon's texture: the index of its first quad in the pool, and its page."""
        make_mesh = partial(self.figure, atlas, scale_x, scale_y)
        first, _ = pool.add_mesh((self, scale_x, scale_y), "normal", make_mesh)
        return first, int(pool.states[first, StateField.PAGE])

    def _planes(self) -> tuple[dict[str, Any], tuple[list[Any], Any]]:
        """The pixels for each plane of the atlas; and the frames' regions, and any palette."""
        image = read_image(self.path)
        colors, mip_regions = self._pack_frames(self.path, self.swaps)
        planes, palette = {"colors": colors}, None
        # Storing palette indices instead of colours wins back some of the memory that maps cost.
        if any(self.maps) and image.info["has_palette"] and self.frames[0].picture is None:
            palette = np.array([color for _, color in image.getcolors() or ()], np.uint8)
            palette = swapped(palette, self.swaps)
            planes = {"indexes": _palette_indices(colors, palette)}
        for path, (plane, neutral) in zip(self.maps, MAPS.values(), strict=False):
            if path:
                read_map(path, self.path)
                pixels = self._pack_frames(path)[0]
                transparency = 1 - pixels[..., 3:] / 255
                values = pixels[..., : len(neutral)] + transparency * neutral
                planes[plane] = np.minimum(values + 0.5, 255).astype(np.uint8)
        return planes, (mip_regions, palette)

    def _pack_frames(self, source: Path, swaps: Swaps = ()) -> tuple[Any, list[Any]]:
        """One array with the mipmaps of all frames, and each frame's regions within it."""
        blocks = {
            frame: self._mipmap_block(_frame_pixels(source, frame, swaps))
            for frame in dict.fromkeys(self.frames)
        }
        heights, widths = np.transpose([block.shape[:2] for block, _ in blocks.values()])
        corners, (width, height) = pack(widths, heights, 0)
        sheet, mip_regions = np.zeros((height, width, 4), np.uint8), {}
        for (frame, (block, levels)), (x, y) in zip(blocks.items(), corners, strict=True):
            sheet[y : y + block.shape[0], x : x + block.shape[1]] = block
            mip_regions[frame] = np.add(levels, (x, y, 0, 0))
        return sheet, [mip_regions[frame] for frame in self.frames]

    def _mipmap_block(self, source: "Image") -> tuple[Any, list[Region]]:
        """The frame at full size, half size and so on, in one array, and each level's region.

        Each level has a border of one pixel, so that filtering never samples a neighbour.
        """
        from PIL import Image

        images, (width, height) = [source], source.size
        while max(images[-1].size) > 1:
            half = ((images[-1].width + 1) // 2, (images[-1].height + 1) // 2)
            images.append(images[-1].resize(half, Image.Resampling.BOX))
        mip_regions, y = [(1, 1, width, height)], 1
        for image in images[1:]:
            mip_regions.append((width + 3, y, *image.size))
            y += image.height + 2
        block = np.zeros((max(height + 2, y), width + (width + 1) // 2 + 4, 4), np.uint8)
        for image, (x, y, level_width, level_height) in zip(images, mip_regions, strict=True):
            border: Any = "wrap" if self.repeats else "edge"
            padded = np.pad(np.asarray(image), ((1, 1), (1, 1), (0, 0)), border)
            block[y - 1 : y + level_height + 1, x - 1 : x + level_width + 1] = padded
        return block, mip_regions


def _frame_pixels(path: Path, frame: Frame, swaps: Swaps) -> "Image":
    from PIL import Image

    def crop(image: Image.Image, left: int, top: int, width: int, height: int) -> Image.Image:
        return image.crop((left, top, left + width, top + height))

    image = crop(read_picture(path, frame.picture), *frame.region)
    if frame.is_turned:
        image = image.transpose(Image.Transpose.ROTATE_90)
    if frame.window:
        image = crop(image, *frame.window)
    if swaps or frame.copies != (1, 1):
        pixels = np.tile(swapped(np.asarray(image), swaps), (*frame.copies[::-1], 1))
        image = Image.frombytes(image.mode, pixels.shape[1::-1], pixels.tobytes())
    return image


def _palette_indices(pixels: Any, palette: Any) -> Any:
    """Each pixel's nearest palette entry. Only smaller mip levels have colours not in it."""
    packed, inverse = np.unique(pixels.view(np.uint32), return_inverse=True)
    colors = packed.view(np.uint8).reshape(-1, 4).astype(np.float32)
    known = palette.astype(np.float32)
    chunks = np.array_split(colors, len(colors) // 20_000 + 1)
    indices = [((known**2).sum(1) - 2 * chunk @ known.T).argmin(1) for chunk in chunks]
    return np.concatenate(indices).astype(np.uint8)[inverse].reshape(*pixels.shape[:2], 1)
