"""Reads image files, and describes regions and frames of an image."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.file_cache import file_reader
from engine.schema.field_types import FileName, FileType, ItemsType, WholeNumber

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_IMAGE_SIDE = 8192
Region = tuple[int, int, int, int]  # left, top, width, height


@file_reader
def read_image(path: Path) -> "Image":
    """Decodes an image file to RGBA with premultiplied alpha."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA"]) as file:
            if max(file.size) > MAX_IMAGE_SIDE:
                raise Invalid(f"'{path.name}' is over {MAX_IMAGE_SIDE} pixels on a side.")
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
                grey = np.asarray(image)
                alpha = 255 * (grey != image.info.get("transparency", -1))
                image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
            decoded = image.convert("RGBA").convert("RGBa")
            decoded.info["has_palette"] = image.mode == "P"
            return decoded
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        message = f"'{path.name}' is damaged, or is not a PNG, JPEG, GIF, BMP, WebP or TGA image."
        raise Invalid(message) from None


IMAGE_FILE = FileType("image file", read_image)
ImageFile = Annotated[FileName, IMAGE_FILE]
ImageRegion = Annotated[Region, ItemsType(WholeNumber(0), 4, "left, top, width and height")]


def checked_region(path: Path, region: Region | None) -> Region:
    """The region, or the whole image for None. Raises if the region is not inside the image."""
    width, height = read_image(path).size
    left, top, region_width, region_height = region or (0, 0, width, height)
    if not (
        region_width
        and region_height
        and left + region_width <= width
        and top + region_height <= height
    ):
        raise Invalid(
            f"The region {left} {top} {region_width} {region_height} (left, top, width, height) is "
            f"empty or reaches outside '{path.name}', which is {width} by {height}."
        )
    return left, top, region_width, region_height


class Frame(NamedTuple):
    """One frame of a sprite sheet. Exporters trim transparent borders, and may rotate it."""

    region: Region
    size: tuple[int, int]  # before trimming
    corner: tuple[int, int] = (0, 0)  # of the trimmed region, within `size`
    is_turned: bool = False  # stored a quarter turn clockwise in the image
    is_empty: bool = False
