"""Reads SVG's `<image>` elements: the file of each, the region that shows, and where it is."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit
from urllib.request import url2pathname

import numpy as np
import shapely

from engine.assets.extraction import extract, is_extracted_image
from engine.assets.images import Region, read_image
from engine.assets.svg.coords import Area, Matrix, Viewport, fit_matrix, pose_matrix, transform_area
from engine.document import Element
from engine.errors import Invalid
from engine.file_cache import contents, file_reader
from engine.schema.field_types import FileType, ValueContext

_DAMAGED = "This embedded image is damaged, too large, or not a PNG or the like. Import it again."


@dataclass(frozen=True)
class Picture:
    """A region of an image file, placed on the page."""

    path: Path
    region: Region
    matrix: Matrix  # to the page, from pixels measured from the region's centre
    smooth: bool

    @property
    def area(self) -> Area:
        x, y = self.region[2] / 2, self.region[3] / 2
        return transform_area(shapely.box(-x, -y, x, y), self.matrix)


def picture_of(
    node: Element, matrix: Matrix, view: Viewport, clip: Area | None, smooth: bool
) -> Picture | None:
    """None if no part of the image is visible. Raises Invalid if a sprite cannot show it."""
    path = image_file(node)
    image_width, image_height = read_image(path).size
    x, y = view.read(node, "x", "y")
    width, height = view.read(node, "width", "height", default="-1")
    scale = width / image_width if width >= 0 else height / image_height if height >= 0 else 1
    width = width if width >= 0 else image_width * scale
    height = height if height >= 0 else image_height * scale
    if not (width and height):
        return None
    frame = transform_area(shapely.box(x, y, x + width, y + height), matrix)
    fit = fit_matrix(node, [0, 0, image_width, image_height], width, height)
    matrix = matrix @ pose_matrix((x, y)) @ fit
    x_axis, y_axis = matrix[:2, 0], matrix[:2, 1]
    if abs(x_axis @ y_axis) > 0.002 * np.hypot(*x_axis) * np.hypot(*y_axis):
        raise Invalid("A skewed image is no sprite.")
    visible = transform_area(frame if clip is None else frame & clip, np.linalg.inv(matrix))
    visible &= shapely.box(0, 0, image_width, image_height)
    if visible.area < 1:
        return None
    if visible.area < 0.99 * visible.envelope.area:
        raise Invalid("A sprite can be clipped only to a rectangle.")
    left, top, right, bottom = map(round, visible.bounds)
    centred = matrix @ pose_matrix(((left + right) / 2, (top + bottom) / 2))
    return Picture(path, (left, top, right - left, bottom - top), centred, smooth)


def image_file(node: Element) -> Path:
    link = node.get("href")
    if link.startswith("data:"):
        kind, _, text = link.partition(",")
        try:
            data = unquote_to_bytes(text)
            return extract(base64.b64decode(data + b"==") if "base64" in kind else data)
        except ValueError:
            raise Invalid(_DAMAGED) from None
    if link.startswith(("http:", "https:")):
        raise Invalid("An image cannot come from the web. Link a file beside the drawing.")
    name = url2pathname(urlsplit(link).path) if link.startswith("file:") else unquote(link)
    return FileType("image file").accept(name, ValueContext(node.origin.source.folder)).path


def image_for_resvg(node: Element) -> str:
    """Checks an image, and gives the name of an extracted copy that resvg can read."""
    path = image_file(node)
    try:
        return _readable_copy(path)
    except Invalid as error:
        raise Invalid(_DAMAGED) if is_extracted_image(path) else error from None


@file_reader
def _readable_copy(path: Path) -> str:
    data = contents(path)
    if data.startswith(b"\x1f\x8b") or (
        b"<svg" in data and data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<"
    ):
        return extract(data, ".svg").name  # resvg follows no links in an SVG that is an image
    image = read_image(path)
    if not data.startswith((b"\x89PNG", b"\xff\xd8")) or b"Exif" in data[:64]:
        image.convert("RGBA").save(file := io.BytesIO(), "PNG", compress_level=1)
        data = file.getvalue()
    return extract(data, ".png" if data.startswith(b"\x89PNG") else ".jpg").name
