"""Reads SVG's `<image>` elements: the file of each, the region that shows, and where it is."""

import base64
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import numpy as np
import shapely

from engine.assets.documents import embedded_image, temp_folder
from engine.assets.images import IMAGE_FILE, Region, read_image
from engine.assets.svg.coords import Area, Matrix, Viewport, fit_matrix, pose_matrix, transform_area
from engine.document import Element
from engine.errors import Invalid
from engine.schema.field_types import ValueContext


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
    """None if no part of the image is visible."""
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
        raise Invalid("A skewed image cannot be imported. Remove the skew.")
    visible = transform_area(frame if clip is None else frame & clip, np.linalg.inv(matrix))
    visible &= shapely.box(0, 0, image_width, image_height)
    if visible.area < 1:
        return None
    if visible.area < 0.99 * visible.envelope.area:
        raise Invalid("An image can be clipped only to a rectangle. Release the clip.")
    left, top, right, bottom = map(round, visible.bounds)
    centred = matrix @ pose_matrix(((left + right) / 2, (top + bottom) / 2))
    return Picture(path, (left, top, right - left, bottom - top), centred, smooth)


def image_file(node: Element) -> Path:
    link = node.get("href")
    if link.startswith("data:"):
        return _extract(link)
    if link.startswith(("http:", "https:")):
        raise Invalid("An image cannot come from the web. Link a file beside the drawing.")
    name = url2pathname(urlsplit(link).path) if link.startswith("file:") else unquote(link)
    return IMAGE_FILE.accept(name, ValueContext(node.origin.source.folder)).path


def is_extracted_image(path: Path) -> bool:
    """Whether a file is the temporary copy of an image that is embedded in an SVG file."""
    return path.parent == Path(temp_folder().name)


def _extract(link: str) -> Path:
    """Writes the image in a `data:` URL to a temporary file."""
    try:
        return embedded_image(base64.b64decode(unquote(link.partition(",")[2]) + "==")).path
    except (ValueError, OSError, Invalid):
        message = "This embedded image is damaged, too large, or not a bitmap such as a PNG."
        raise Invalid(f"{message} Import it again.") from None
