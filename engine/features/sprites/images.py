"""Reads image files, and lays them out for the atlas."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import Invalid
from engine.render.figures import Figure, Mode, image_quad
from engine.render.textures import Atlas

if TYPE_CHECKING:
    from PIL.Image import Image

LARGEST_SIDE = 8192
Region = tuple[int, int, int, int]  # left, top, width, height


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
            return image.convert("RGBA").convert("RGBa")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        message = f"'{path.name}' is damaged, or is not a PNG, JPEG, GIF, BMP, WebP or TGA image."
        raise Invalid(message) from None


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
    repeats: bool = False

    def figure(self, atlas: Atlas, width: float, height: float, smooth: bool = True) -> Figure:
        """Centred. A negative height turns it upside down."""
        spot, levels = atlas.get(self, self.levels)
        density = min(self.region[2] / (width or 1), self.region[3] / abs(height or 1))
        header = (Mode.SMOOTH if smooth else Mode.PIXELS, density, len(levels) - 1, 0)
        area = (-width / 2, -height / 2, width, height)
        quads = [image_quad(header, area, (spot.x + x, spot.y + y, w, h)) for x, y, w, h in levels]
        return Figure(np.array(quads), spot.page, shown=1)

    def levels(self) -> tuple[Any, list[Region]]:
        """The region at full size, half size and so on, in one block, and where each lies.

        Each has its own edge repeated around it, so no filtering can bring in a neighbour.
        """
        from PIL import Image

        left, top, width, height = self.region
        images = [read_image(self.path).crop((left, top, left + width, top + height))]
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
