"""The part of the frame that each group can show in, and its room on a sheet."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.masking.groups import HIDDEN
from engine.render.meshes import ShaderFeature
from engine.render.painters import UPRIGHT
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.render.view import NEAREST

if TYPE_CHECKING:
    from engine.features.graphics.masking.sorting import Sorting

_FRINGE = 2  # pixels by which a smoothed edge or a glyph may lie outside its bounds


def drawn_boxes(
    layers: Any, entries: Any, bounds: Any, pool: Pool, placement: Placement, size: tuple[int, int]
) -> Any:
    """Around each item, at any moment of the last tick. From the middle of the frame."""
    rows, (left, top, right, bottom) = entries[:, 0] % UPRIGHT, bounds
    x, y, step_x, step_y = placement.motion.array[rows].T
    angle, turn, scale_x, scale_y = placement.form.array[rows].T
    middle = (left + right) / 2 * scale_x + 1j * (top + bottom) / 2 * scale_y
    across, down = (right - left) / 2 * scale_y, (bottom - top) / 2 * scale_y
    slack = (abs(middle) + np.hypot(across, down)) * np.minimum(abs(np.radians(turn)), 2)
    boxes = []
    for rewind in (0, 1):
        views = [placement.view.of_layer(layer, size, rewind) for layer in placement.layers]
        centre, zoom, tilt = np.array([(complex(*c), z, a) for c, z, a in views])[layers].T
        own = np.exp(1j * np.radians(angle - turn * rewind))
        untilt = np.exp(-1j * np.radians(tilt.real))
        place = (x - step_x * rewind + 1j * (y - step_y * rewind) + middle * own - centre) * untilt
        cos, sin = abs((own * untilt).real), abs((own * untilt).imag)
        swing = slack + abs(place) * min(math.radians(placement.view.turn) ** 2 / 8, 2)
        reach = np.array([across * cos + down * sin, across * sin + down * cos]) + swing
        point = np.array([place.real, place.imag])
        boxes.append(np.vstack([point - reach, point + reach]) * zoom.real)
    found = np.vstack([np.minimum(*boxes)[:2], np.maximum(*boxes)[2:]])
    # Repeating can carry a thing anywhere, and bounds say nothing of how tall a face is.
    is_loose = np.array([any(layer.repeat) for layer in placement.layers])[layers]
    for number, layer in enumerate(placement.layers):
        if placement.view.is_spatial(layer) and len(at := np.flatnonzero(layers == number)):
            radii = (abs(middle) + np.hypot(across, down))[at]
            found[:, at] = _projected_boxes(layer, rows[at], radii, placement, size)
            is_loose[at] |= (
                pool.states[entries[at, 1], 2] & (ShaderFeature.FACES | ShaderFeature.PARTICLES) > 0
            )
    found[:, is_loose] = np.array([[-1], [-1], [1], [1]]) * max(size)
    return found


def _projected_boxes(
    layer: Layer, rows: Any, radii: Any, placement: Placement, size: tuple[int, int]
) -> Any:
    """The same in a view with height, for things within these distances of their entities."""
    view, boxes = placement.view, []
    places, steps = placement.motion.array[rows].astype(float).view(complex).T
    for rewind in (0, 1):
        z = placement.lifts.array[rows, :2] @ (1, -rewind)
        seen = view.project(layer, size, places - steps * rewind, z, rewind) - complex(*size) / 2
        nearness = 1 / np.maximum(1 - z / view.eye, NEAREST) if view.projection == "topdown" else 1
        swing = abs(seen) * min(math.radians(view.turn) ** 2 / 4, 4)
        point, reach = np.array([seen.real, seen.imag]), radii * view.zoom * nearness + swing
        boxes.append(np.vstack([point - reach, point + reach]))
    return np.vstack([np.minimum(*boxes)[:2], np.maximum(*boxes)[2:]])


def group_boxes(
    sorting: "Sorting", inverted: Any, placement: Placement, size: tuple[int, int], pixels: Any
) -> Any:
    """Left, top, right and bottom in the frame's whole pixels, as (4, n)."""
    groups = sorting.groups
    whole = np.tile(pixels, 2)[:, None]
    drawn = drawn_boxes(*sorting.measured[1:], sorting.bounds, sorting.pool, placement, size)
    drawn = (drawn / np.tile(size, 2)[:, None] + 0.5) * whole
    # With right and bottom negated, a union is a minimum and an intersection a maximum.
    signs = np.array([[1], [1], [-1], [-1]])
    drawn, frame = np.floor(drawn * signs) - _FRINGE, np.minimum(whole * signs, 0)
    slots = np.full((2 * len(groups.rows), 4), np.inf)
    np.minimum.at(slots, sorting.measured[0], drawn.T)
    slots[::2][groups.clips_layers], slots[1::2][inverted] = -np.inf, -np.inf
    boxes, levels = np.empty((len(groups.rows), 4)), range(groups.levels.max() + 1)
    for level in reversed(levels):
        at = np.flatnonzero(groups.levels == level)
        boxes[at] = np.maximum(np.maximum(slots[2 * at], slots[2 * at + 1]), frame.T)
        boxes[at[(boxes[at, :2] + boxes[at, 2:] >= 0).any(axis=1)]] = np.inf
        if level:
            np.minimum.at(slots, groups.homes[at], boxes[at])
    boxes[groups.homes == HIDDEN] = np.inf
    for level in levels[1:]:
        at = np.flatnonzero(groups.levels == level)
        boxes[at] = np.maximum(boxes[at], boxes[groups.homes[at] // 2])
    boxes[(boxes[:, :2] + boxes[:, 2:] >= 0).any(axis=1)] = 0
    return (boxes.T * signs).astype(int)
