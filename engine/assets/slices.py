"""Aseprite's slices: named rectangles on a sprite, which can change from frame to frame."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.assets.images import MAX_IMAGE_SIDE, Border, Frame, Region
from engine.errors import Invalid


class SliceKey(NamedTuple):
    """What a slice is from one frame on."""

    frame: int
    bounds: Region  # with no area, the slice is hidden
    border: Border | None  # round its nine-slice centre
    pivot: tuple[int, int] | None


Slice = Sequence[SliceKey]


def read_slices(slices: Sequence[dict[str, Any]]) -> dict[str, Slice]:
    """From the form that they have in Aseprite's JSON."""
    return {
        str(each["name"]): sorted(map(_key, each["keys"]), key=lambda key: key.frame)
        for each in slices
    }


def _key(key: dict[str, Any]) -> SliceKey:
    left, top, width, height = (int(key["bounds"][name]) for name in "xywh")
    border = pivot = None
    if "center" in key:
        x, y, inner_width, inner_height = (int(key["center"][name]) for name in "xywh")
        if inner_width > 0 and inner_height > 0:
            # A centre keeps its size when its slice is made smaller, and so may stick out.
            x, y = max(min(x, width - 1), 0), max(min(y, height - 1), 0)
            border = x, y, max(width - x - inner_width, 0), max(height - y - inner_height, 0)
    if "pivot" in key:
        pivot = int(key["pivot"]["x"]), int(key["pivot"]["y"])
    return SliceKey(int(key["frame"]), (left, top, width, height), border, pivot)


def sliced(frames: Sequence[Frame], keys: Slice) -> list[Frame]:
    """Each frame cropped to a slice. Raises Invalid with the rest of a sentence about the slice."""
    shown = [key for key in keys if min(key.bounds[2:]) > 0]
    if not shown:
        raise Invalid("is empty in every frame")
    if max(max(map(abs, key.bounds + (key.pivot or ()))) for key in shown) > MAX_IMAGE_SIDE:
        raise Invalid(f"reaches over {MAX_IMAGE_SIDE} pixels")
    starts, cropped = [key.frame for key in keys], []
    for number, frame in enumerate(frames):
        key = keys[max(bisect_right(starts, number) - 1, 0)]
        if key.frame > number or min(key.bounds[2:]) <= 0:
            # It keeps a size, for the sake of colliders and layout.
            key, frame = shown[0], frame._replace(is_empty=True)
        cropped.append(frame.cropped(key.bounds)._replace(pivot=key.pivot, border=key.border))
    if sum(frame.size[0] * frame.size[1] for frame in set(cropped)) > MAX_IMAGE_SIDE**2:
        raise Invalid("adds up to more than the largest image")
    return cropped
