"""Finds which upright boxes overlap."""

import math
from typing import Any

import numpy as np

_MOST_COMPARISONS = 300_000  # beyond this, sorting is cheaper than trying every pair


def overlaps(some: Any, others: Any) -> tuple[Any, Any]:
    """Positions in each of two (4, n) arrays of left, top, right and bottom, in a fixed order."""
    if some.shape[1] * others.shape[1] > _MOST_COMPARISONS and min(some.size, others.size) > 4 * 32:
        return _swept(some, others)
    if some.shape[1] > others.shape[1]:  # NumPy is quickest along the longer one
        second, first = overlaps(others, some)
        return first, second
    meet = some[:2, :, None] <= others[2:, None]
    meet &= some[2:, :, None] >= others[:2, None]
    first, second = np.divmod((meet[0] & meet[1]).ravel().nonzero()[0], others.shape[1] or 1)
    return first, second


def _swept(some: Any, others: Any) -> tuple[Any, Any]:
    """Of two boxes that overlap along an axis, one starts within the other."""
    options = [
        (
            axis,
            _starting_within(some, others, axis, True),
            _starting_within(others, some, axis, False),
        )
        for axis in (0, 1)
    ]
    axis, theirs, ours = min(options, key=lambda option: option[1][2].sum() + option[2][2].sum())
    (a, b), (d, c) = _pairs(*theirs), _pairs(*ours)
    first, second, low, high = np.concatenate([a, c]), np.concatenate([b, d]), 1 - axis, 3 - axis
    meet = (some[low][first] <= others[high][second]) & (some[high][first] >= others[low][second])
    return first[meet], second[meet]


def _starting_within(boxes: Any, others: Any, axis: int, with_ties: bool) -> tuple[Any, Any, Any]:
    """The others in order of their starts, and each box's run of them as a start and a length."""
    order = np.argsort(others[axis], kind="stable")
    starts = others[axis][order]
    begins = np.searchsorted(starts, boxes[axis], "left" if with_ties else "right")
    return order, begins, np.searchsorted(starts, boxes[axis + 2], "right") - begins


def _pairs(order: Any, begins: Any, counts: Any) -> tuple[Any, Any]:
    owners, within = spread(counts)
    return owners, order[begins[owners] + within]


def spread(counts: Any) -> tuple[Any, Any]:
    """For runs of these lengths laid end to end: each item's run, and its place in that."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def pack(widths: Any, heights: Any, least_width: int) -> tuple[Any, tuple[int, int]]:
    """Shelves rectangles. Gives their top left corners as (n, 2), and the room that they take."""
    room = max(least_width, widths.max(), int(math.sqrt(widths @ heights)))
    order = np.argsort(-heights, kind="stable")
    corners, x, y, tallest = [], 0, 0, 0
    for width, height in zip(widths[order].tolist(), heights[order].tolist(), strict=True):
        if x + width > room:
            x, y, tallest = 0, y + tallest, 0
        corners.append((x, y))
        x, tallest = x + width, max(tallest, height)
    placed = np.empty((len(order), 2), int)
    placed[order] = corners
    return placed, (int((placed[:, 0] + widths).max()), y + tallest)
