"""The part of the frame that each group can show in, and its room on a sheet."""

import math
from typing import Any

import numpy as np

from engine.features.masking.groups import HIDDEN
from engine.features.masking.sorting import Sorting
from engine.render.placement import Placement

_FRINGE = 2  # pixels by which a smoothed edge or a glyph may lie outside its bounds


def _drawn_boxes(sorting: Sorting, placement: Placement, size: tuple[int, int]) -> Any:
    """Around each measured item, at any moment of the last tick. From the middle of the frame."""
    _, layers, rows = sorting.measured
    left, top, right, bottom = sorting.bounds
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
    # Height, or repeating, can carry a thing anywhere.
    is_loose = np.array([placement.view.is_spatial(e) or any(e.repeat) for e in placement.layers])
    found[:, is_loose[layers]] = np.array([[-1], [-1], [1], [1]]) * max(size)
    return found


def group_boxes(
    sorting: Sorting, inverted: Any, placement: Placement, size: tuple[int, int], pixels: Any
) -> Any:
    """Left, top, right and bottom in the frame's whole pixels, as (4, n)."""
    groups = sorting.groups
    whole = np.tile(pixels, 2)[:, None]
    drawn = (_drawn_boxes(sorting, placement, size) / np.tile(size, 2)[:, None] + 0.5) * whole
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
