"""Checks what a plugin gives to a `Canvas`, and converts it to the arrays that are drawn."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import MAX_IMAGE_SIDE, read_image
from engine.errors import Invalid
from engine.schema.colors import pack_color
from engine.schema.field_types import MAX_NUMBER, File

_least, _most = np.minimum.reduce, np.maximum.reduce  # quicker than `min` and `max` on few items


class Pixels(NamedTuple):
    """An image, and how it is sampled. An equal `Pixels` needs no new upload."""

    source: bytes | Path  # rows from the top, not premultiplied; or a file
    size: tuple[int, int] | None  # None for a file
    channels: int
    smooth: bool
    repeats: bool

    @property
    def full_size(self) -> tuple[int, int]:
        return self.size or read_image(self.source).size  # type: ignore[arg-type]


def as_array(name: str, values: Any, kinds: str = "iuf") -> Any:
    try:
        array = np.asarray(values)
    except ValueError:
        raise Invalid(f"The rows of '{name}' differ in length.") from None
    if array.dtype.kind not in kinds and array.size:
        found = array.dtype if array.dtype.kind in "bfc" else type(array.item(0)).__name__
        raise Invalid(f"'{name}' must hold {'whole ' * ('f' not in kinds)}numbers, not {found}.")
    return array


def wrong_shape(name: str, array: Any, expected: str) -> Invalid:
    return Invalid(f"'{name}' has the shape {array.shape}, and needs {expected}.")


def check_range(name: str, array: Any, low: float = -MAX_NUMBER, high: float = MAX_NUMBER) -> None:
    if array.size and not (low <= _least(array, None) and _most(array, None) <= high):
        index = np.argwhere(~((array >= low) & (array <= high)))[0].tolist()
        value = array[tuple(index)]
        wanted = f"from {low:g} to {high:g}" if np.isfinite(value) else "a finite number"
        raise Invalid(f"{name}{index or ''} is {value}, and must be {wanted}.")


def as_points(name: str, values: Any) -> Any:
    """An array with at least two axes, whose last is x, y and perhaps height."""
    array = as_array(name, values)
    if not array.size:
        return np.zeros((0, 2))
    if array.ndim not in (2, 3) or array.shape[-1] not in (2, 3):
        raise wrong_shape(name, array, "(n, 2): an x and a y for each point")
    check_range(name, array)
    return array


def for_each_point(name: str, array: Any, target: Any) -> None:
    """Fills `target`, which has an item for each point, from one value or from one for each."""
    is_flat = array.ndim == target.ndim - 1 and array.shape[1:] == target.shape[2:]
    try:  # the items for a grid of points may come as one list
        target[...] = (
            array.reshape(target.shape) if is_flat and array.size == target.size else array
        )
    except ValueError:
        raise wrong_shape(name, array, f"{target.shape}, with an item for each point") from None


def for_each_line(name: str, array: Any, points: Any, item_axes: int) -> Any:
    """For (m, n, 2) points, adds an axis to m values so that each covers one line's n points.

    Otherwise NumPy would broadcast them by point, or fail unless m equals n. `item_axes` is the
    number of axes in one value: 0 for a width, 1 for a colour.
    """
    lines, length = len(points), points.shape[1]
    if points.ndim < 3 or array.ndim != item_axes + 1 or len(array) in (1, lines * length):
        return array
    if len(array) != lines:
        raise wrong_shape(name, array, f"an item for each of the {lines} lines, or for each point")
    return array[:, None]


def _check_channels(name: str, array: Any) -> None:
    if array.dtype.kind == "f":
        try:
            check_range(name, array, -0.001, 1.001)  # lets rounding errors pass
        except Invalid as error:
            cause = str(error).replace("-0.001 to 1.001", "0 to 1")
            raise Invalid(f"{cause} For 0 to 255, use whole numbers: astype(np.uint8).") from None
    elif array.dtype != np.uint8:
        check_range(name, array, 0, 255)


def as_colors(name: str, values: Any) -> Any:
    """RGB or RGBA from 0 to 1, along the last axis."""
    if isinstance(values, str):
        return np.array([byte / 255 for byte in pack_color(values).to_bytes(4, "little")])
    if isinstance(values, list | tuple) and values and isinstance(values[0], str):
        return np.array([as_colors(name, str(text)) for text in values])
    array = as_array(name, values)
    if not array.ndim or array.shape[-1] not in (3, 4):
        raise wrong_shape(name, array, "red, green, blue and perhaps alpha along its last axis")
    _check_channels(name, array)
    return array if array.dtype.kind == "f" else array / 255


def as_pixels(image: Any, smooth: bool, repeats: bool) -> Pixels:
    if isinstance(image, File):
        return Pixels(image.path, None, 4, smooth, repeats)
    if isinstance(image, str | Path):
        raise Invalid("To draw an image file, name it in a field of the type engine.ImageFile.")
    if hasattr(image, "getbands") and image.mode not in ("RGB", "RGBA"):  # a Pillow image
        image = image.convert("RGBA")
    array = as_array("image", image, "biuf")
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (3, 4)):
        raise wrong_shape("image", array, "(height, width), with a third axis of 3 or 4 for colour")
    height, width = array.shape[:2]
    if not (array.size and max(width, height) <= MAX_IMAGE_SIDE):
        raise wrong_shape("image", array, f"from 1 to {MAX_IMAGE_SIDE} pixels on each side")
    _check_channels("image", array)
    if array.dtype.kind in "bf":
        array = array * np.float32(255) + np.float32(0.5)
    data = array.astype(np.uint8, copy=False).tobytes()
    return Pixels(data, (width, height), array.size // (width * height), smooth, repeats)
