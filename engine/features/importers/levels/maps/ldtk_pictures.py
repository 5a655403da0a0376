"""Fits an image to an LDtk entity or level, in each of the ways that LDtk can."""

import itertools
import math
from typing import NamedTuple

from engine.features.importers.levels.maps.model import Budget, Frame, Link, Picture
from engine.features.importers.levels.maps.records import Record


class _Span(NamedTuple):
    """Along one axis: some pixels of a frame, and where they are drawn."""

    first: float
    pixels: float
    start: float
    length: float


def of_entity(definition: Record, frame: Frame, size: complex, budget: Budget) -> list[Picture]:
    """Measured from the entity's centre."""
    mode, (width, height) = definition.text("tileRenderMode"), frame.region[2:]
    if not (width and height and size.real and size.imag):
        return []
    ratios = size.real / width, size.imag / height
    scale = {"FitInside": min(ratios), "Cover": max(ratios)}.get(mode, 1)
    is_sliced = mode == "NineSlice" and definition.get("nineSliceBorders")
    top, right, bottom, left = definition.numbers("nineSliceBorders", 4) if is_sliced else [0] * 4

    def spans(pixels: int, room: float, pivot: float, before: float, after: float) -> list[_Span]:
        middle, between = pixels - before - after, room - before - after
        if mode in ("Repeat", "NineSlice") and middle >= 1 and between >= 0:
            budget.add_objects(math.ceil(between / middle), definition.origin)
            ends = _Span(0, before, 0, before), _Span(pixels - after, after, room - after, after)
            return [*ends, *_repeated(before, middle, before, between, 0)]
        if mode in ("FitInside", "FullSizeUncropped"):
            return [_Span(0, pixels, (room - pixels * scale) * pivot, pixels * scale)]
        if mode in ("Cover", "FullSizeCropped", "Crop"):
            count = min(pixels, room / scale)
            first = (pixels - count) * pivot if mode == "Cover" else 0
            return [_Span(first, count, (room - count * scale) * pivot, count * scale)]
        return [_Span(0, pixels, 0, room)]

    across = spans(width, size.real, definition.number("pivotX"), left, right)
    down = spans(height, size.imag, definition.number("pivotY"), top, bottom)
    budget.add_objects(len(across) * len(down), definition.origin)
    return _pictures(frame, across, down, -size / 2)


def of_background(level: Record, image: Link, budget: Budget) -> list[Picture]:
    place, size = level.child("__bgPos"), image.image_size()
    crop, corner = place.numbers("cropRect", 4), place.numbers("topLeftPx", 2)
    scale, axes = place.numbers("scale", 2), []
    for axis, (room_key, pivot_key) in enumerate([("pxWid", "bgPivotX"), ("pxHei", "bgPivotY")]):
        pixels, room, count = size[axis], level.number(room_key), crop[axis + 2]
        if level.text("bgPos") == "Repeat":
            budget.add_objects(math.ceil(room / pixels), place.origin)
            phase = round((pixels - room) * level.number(pivot_key)) % pixels
            axes.append(_repeated(0, pixels, 0, room, phase))
        else:
            axes.append([_Span(crop[axis], count, corner[axis], count * scale[axis])])
    budget.add_objects(len(axes[0]) * len(axes[1]), place.origin)
    return _pictures(Frame(image, (0, 0, *size)), axes[0], axes[1], 0)


def _repeated(first: float, count: float, start: float, room: float, phase: float) -> list[_Span]:
    """Copies of some pixels, which fill `room`. The first lacks `phase` of them."""
    spans = []
    for copy in range(math.ceil((room + phase) / count)):
        at = copy * count - phase
        low, high = max(at, 0), min(at + count, room)
        spans.append(_Span(first + low - at, high - low, start + low, high - low))
    return spans


def _pictures(
    frame: Frame, across: list[_Span], down: list[_Span], corner: complex
) -> list[Picture]:
    pictures = []
    for y, x in itertools.product(down, across):
        left, top = frame.region[0] + int(x.first), frame.region[1] + int(y.first)
        region, size = (left, top, round(x.pixels), round(y.pixels)), complex(x.length, y.length)
        if min(*region[2:], x.length, y.length) > 0:
            centre = corner + complex(x.start, y.start) + size / 2
            pictures.append(Picture((frame._replace(region=region),), size, centre))
    return pictures
