"""Reads image files, and lays them out for the atlas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from engine.declare.kinds import File, FileKind
from engine.errors import Invalid
from engine.render.atlas import Atlas
from engine.render.figures import Figure, Mode, image_quad

if TYPE_CHECKING:
    from PIL.Image import Image

LARGEST_SIDE = 8192
Region = tuple[int, int, int, int]  # left, top, width, height
Maps = tuple[Path | None, ...]
# Each map's field, with its plane in the atlas and what it holds where it says nothing.
MAPS = {
    "normal_map": ("normals", (128, 128)),
    "occlusion_map": ("occlusion", (255,)),
    "shadow_map": ("shadows", (255,)),
}


def read_image(path: Path) -> "Image":
    """With premultiplied alpha."""
    status = path.stat()
    return _decode(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=32)
def _decode(path: Path, *version: int) -> "Image":
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA"]) as file:
            if max(file.size) > LARGEST_SIDE:
                raise Invalid(f"'{path.name}' is over {LARGEST_SIDE} pixels on a side.")
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            decoded = image.convert("RGBA").convert("RGBa")
            decoded.info["has_palette"] = image.mode == "P"
            return decoded
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        message = f"'{path.name}' is damaged, or is not a PNG, JPEG, GIF, BMP, WebP or TGA image."
        raise Invalid(message) from None


ImageFile = Annotated[File, FileKind("image file", read_image)]


class Pictures:
    """Images in textures of their own, for shaders that read them whole."""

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


class Mapped:
    """The maps that tell light about an image's surface. Each has the image's size."""

    __slots__ = ()
    normal_map: ImageFile | None = None
    """Which way each pixel faces: red to the right, and green up."""
    occlusion_map: ImageFile | None = None
    """How much ambient light reaches each pixel, from black for none to white."""
    shadow_map: ImageFile | None = None
    """The same for the light of a `<sun>`: shadows that were baked with the image."""


def paths_of(files: Iterable[File | None]) -> Maps:
    return tuple(file.path if file else None for file in files)


def check_maps(fields: Mapping[str, Any], image_field: str) -> None:
    for name in MAPS.keys() & fields.keys():
        if image_field not in fields:
            raise Invalid(f"'{name}' goes with a '{image_field}'.")
        if ... not in (fields[image_field], fields[name]) and fields[name]:
            _read_map(fields[name].path, fields[image_field].path)


def _read_map(path: Path, of: Path) -> "Image":
    (width, height), (across, down) = read_image(path).size, read_image(of).size
    if (width, height) != (across, down):
        raise Invalid(
            f"'{path.name}' is {width} by {height}, and must have the size of '{of.name}', "
            f"which is {across} by {down}."
        )
    return read_image(path)


def checked_region(path: Path, region: Region | None) -> Region:
    width, height = read_image(path).size
    left, top, across, down = region or (0, 0, width, height)
    if not (across and down and left + across <= width and top + down <= height):
        raise Invalid(
            f"The region {left} {top} {across} {down} (left, top, width, height) is empty or "
            f"reaches outside '{path.name}', which is {width} by {height}."
        )
    return left, top, across, down


@dataclass(frozen=True)
class Cutting:
    path: Path
    region: Region
    maps: Maps = ()
    repeats: bool = False

    def figure(self, atlas: Atlas, width: float, height: float, smooth: bool = True) -> Figure:
        """Centred. A negative height turns it upside down."""
        spot, (levels, palette) = atlas.get(self, self._planes)
        density = min(self.region[2] / (width or 1), self.region[3] / abs(height or 1))
        first_color = 0 if palette is None else atlas.palette(palette)
        header = (Mode.SMOOTH if smooth else Mode.PIXELS, density, len(levels) - 1, first_color)
        area = (-width / 2, -height / 2, width, height)
        quads = [image_quad(header, area, (spot.x + x, spot.y + y, w, h)) for x, y, w, h in levels]
        return Figure(np.array(quads), spot.page, shown=1)

    def _planes(self) -> tuple[dict[str, Any], tuple[list[Region], Any]]:
        image = read_image(self.path)
        colors, places = self._levels(image)
        planes, palette = {"colors": colors}, None
        if any(self.maps) and image.info["has_palette"]:  # maps cost memory, so this wins some back
            palette = np.array([color for _, color in image.getcolors() or ()], np.uint8)
            planes = {"indexes": _nearest(colors, palette)}
        for path, (plane, neutral) in zip(self.maps, MAPS.values(), strict=False):
            if path:
                levels = self._levels(_read_map(path, self.path))[0]
                clear = 1 - levels[..., 3:] / 255
                values = levels[..., : len(neutral)] + clear * neutral
                planes[plane] = np.minimum(values + 0.5, 255).astype(np.uint8)
        return planes, (places, palette)

    def _levels(self, whole: "Image") -> tuple[Any, list[Region]]:
        """The region at full size, half size and so on, in one block, and where each lies.

        Each has its own edge repeated around it, so no filtering can bring in a neighbour.
        """
        from PIL import Image

        left, top, width, height = self.region
        images = [whole.crop((left, top, left + width, top + height))]
        while max(images[-1].size) > 1:
            half = ((images[-1].width + 1) // 2, (images[-1].height + 1) // 2)
            images.append(images[-1].resize(half, Image.Resampling.BOX))
        places, y = [(1, 1, width, height)], 1
        for image in images[1:]:
            places.append((width + 3, y, *image.size))
            y += image.height + 2
        block = np.zeros((max(height + 2, y), width + (width + 1) // 2 + 4, 4), np.uint8)
        for image, (x, y, across, down) in zip(images, places, strict=True):
            padded = np.pad(
                np.asarray(image), ((1, 1), (1, 1), (0, 0)), "wrap" if self.repeats else "edge"
            )
            block[y - 1 : y + down + 1, x - 1 : x + across + 1] = padded
        return block, places


def _nearest(pixels: Any, palette: Any) -> Any:
    """Each pixel's index in the palette. Only the smaller levels have colours that it lacks."""
    packed, back = np.unique(pixels.view(np.uint32), return_inverse=True)
    colors, known = (
        packed.view(np.uint8).reshape(-1, 4).astype(np.float32),
        palette.astype(np.float32),
    )
    chunks = np.array_split(colors, len(colors) // 20_000 + 1)
    found = [((known**2).sum(1) - 2 * chunk @ known.T).argmin(1) for chunk in chunks]
    return np.concatenate(found).astype(np.uint8)[back].reshape(*pixels.shape[:2], 1)
