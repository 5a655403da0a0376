"""Reads image files, and describes regions and frames of an image."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np

from engine.errors import Invalid, unreadable
from engine.file_cache import contents, file_reader
from engine.schema.field_types import FileName, FileType, ItemsType, WholeNumber

if TYPE_CHECKING:
    from PIL.Image import Image

    from engine.assets.aseprite.flattening import Flattener

MAX_IMAGE_SIDE = 8192
Region = tuple[int, int, int, int]  # left, top, width, height
Border = tuple[int, int, int, int]  # the widths at the left, top, right and bottom


@file_reader
def read_image(path: Path) -> "Image":
    """Decodes an image file, or an animation's first frame, to RGBA with premultiplied alpha."""
    if is_aseprite(path):
        with opened_aseprite(path) as flattener:
            return premultiplied_image(flattener.picture(0))
    with opened_image(path) as file:
        decoded = premultiplied_image(file)
        # A camera's JPEG can hold several pictures too.
        decoded.info["is_animated"] = file.format != "MPO" and getattr(file, "is_animated", False)
        return decoded


def is_aseprite(path: Path) -> bool:
    return path.suffix.lower() in (".aseprite", ".ase")


@contextmanager
def opened_image(path: Path) -> Iterator["Image"]:
    """Opens a file with Pillow. Damage that is met within the block raises Invalid."""
    from PIL import Image

    damage = OSError, SyntaxError, ValueError, LookupError, EOFError, struct.error
    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA"]) as file:
            if max(file.size) > MAX_IMAGE_SIDE:
                raise Invalid(f"'{path.name}' is over {MAX_IMAGE_SIDE} pixels on a side.")
            yield file
    except (*damage, Image.DecompressionBombError):
        message = f"'{path.name}' is damaged, or is not a PNG, JPEG, GIF, BMP, WebP or TGA image."
        raise Invalid(message) from None


@contextmanager
def opened_aseprite(path: Path) -> Iterator["Flattener"]:
    """Opens an Aseprite file. Mistakes that are met within the block are given its name."""
    from engine.assets.aseprite.flattening import Flattener
    from engine.assets.aseprite.reader import parse

    try:
        file = parse(contents(path))
        if max(file.size) > MAX_IMAGE_SIDE:
            raise Invalid(f"it is over {MAX_IMAGE_SIDE} pixels on a side")
        yield Flattener(file)
    except OSError as error:
        raise unreadable(path.name, error) from None
    except Invalid as error:
        raise Invalid(f"'{path.name}' cannot be read: {error}.") from None


def premultiplied_image(source: Any) -> "Image":
    """From an open file's current frame, or an array of RGBA bytes."""
    from PIL import Image, ImageOps

    is_array = isinstance(source, np.ndarray)
    image = Image.fromarray(source) if is_array else ImageOps.exif_transpose(source)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        grey = np.asarray(image)
        alpha = 255 * (grey != image.info.get("transparency", -1))
        image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
    decoded = image.convert("RGBA").convert("RGBa")
    decoded.info["has_palette"] = image.mode == "P"
    return decoded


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
    picture: int | None = None  # which of an animated image's pictures the region is on
    window: Region | None = None  # the part of the upright region to show; it may reach outside
    copies: tuple[int, int] = (1, 1)  # how many times it is repeated, across and down
    # From an Aseprite slice:
    pivot: tuple[int, int] | None = None
    border: Border | None = None

    def cropped(self, part: Region) -> "Frame":
        """A part of the frame, measured as it was before trimming."""
        left, top, width, height = part
        x, y = self.window[:2] if self.window else (-self.corner[0], -self.corner[1])
        window = x + left, y + top, width, height
        return self._replace(size=(width, height), corner=(0, 0), window=window)
