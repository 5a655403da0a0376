"""Axis-aligned boxes in NumPy: broad-phase overlap tests, and rectangle packing."""

import math
from typing import Any

import numpy as np

from engine.errors import Invalid

MOST_OVERLAPS = 5_000_000  # candidate pairs in one query
_MOST_COMPARISONS = 300_000  # beyond this, sorting is cheaper than trying every pair
_BAND_HEIGHT = 4  # times the mean height of a box
_FURTHEST = 1e12
OUTWARDS = np.array([[-1], [-1], [1], [1]])  # `boxes + margin * OUTWARDS` grows each box


def overlaps(some: Any, others: Any) -> tuple[Any, Any]:
    """The indices of each overlapping pair, in a deterministic order.

    Both arguments are (4, n) arrays of left, top, right and bottom.
    """
    if some.shape[1] * others.shape[1] > _MOST_COMPARISONS and min(some.size, others.size) > 4 * 32:
        return _sweep_and_prune(some, others)
    if some.shape[1] > others.shape[1]:  # NumPy is fastest with the longer array innermost
        second, first = overlaps(others, some)
        return first, second
    meet = some[:2, :, None] <= others[2:, None]
    meet &= some[2:, :, None] >= others[:2, None]
    first, second = np.divmod((meet[0] & meet[1]).ravel().nonzero()[0], others.shape[1] or 1)
    return first, second


def overlaps_among(boxes: Any, some: Any, others: Any) -> tuple[Any, Any]:
    """Like `overlaps`, for two arrays of indices into one array of boxes."""
    first, second = overlaps(boxes.take(some, axis=1), boxes.take(others, axis=1))
    return some[first], others[second]


def _sweep_and_prune(some: Any, others: Any) -> tuple[Any, Any]:
    """Cuts space into horizontal bands, and lays them end to end to sort on a single axis."""
    both = np.clip(np.hstack([some, others]), -_FURTHEST, _FURTHEST)
    left, top = both[:2].min(axis=1)
    right, bottom = both[2:].max(axis=1)
    height = max(_BAND_HEIGHT * (both[3] - both[1]).mean(), (bottom - top) / both.shape[1], 1e-9)
    lowest, highest = ((both[1::2] - top) / height).astype(np.intp)
    owners, within = run_indices(np.maximum(highest - lowest + 1, 0))
    shifts = (lowest[owners] + within) * 2 * (right - left + 1)
    starts, ends = both[::2].take(owners, axis=1) + shifts
    order = np.argsort(starts, kind="stable")
    ours, theirs = order[owners[order] < some.shape[1]], order[owners[order] >= some.shape[1]]
    a, b = _starting_within(starts[ours], ends[ours], starts[theirs], "left")
    d, c = _starting_within(starts[theirs], ends[theirs], starts[ours], "right")
    first, second = ours[np.concatenate([a, c])], theirs[np.concatenate([b, d])]
    is_first_band = (within[first] == 0) | (within[second] == 0)  # report each pair only once
    first, second = owners[first[is_first_band]], owners[second[is_first_band]] - some.shape[1]
    one, other = some.take(first, axis=1), others.take(second, axis=1)
    meet = ((one[:2] <= other[2:]) & (one[2:] >= other[:2])).all(axis=0)
    return first[meet], second[meet]


def _starting_within(starts: Any, ends: Any, others: Any, side: Any) -> tuple[Any, Any]:
    """Index pairs of an interval and each of the sorted `others` that lies within it."""
    begins = others.searchsorted(starts, side)
    counts = np.maximum(others.searchsorted(ends, "right") - begins, 0)
    if counts.sum() > MOST_OVERLAPS:
        raise Invalid(f"At most {MOST_OVERLAPS:,} pairs of things can be close. Spread them out.")
    owners, within = run_indices(counts)
    return owners, begins[owners] + within


def run_indices(counts: Any) -> tuple[Any, Any]:
    """Each item's run, and its index in that: counts [2, 1] give [0, 0, 1] and [0, 1, 0]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def pack(widths: Any, heights: Any, least_width: int) -> tuple[Any, tuple[int, int]]:
    """Packs rectangles on shelves. Returns their top left corners as (n, 2), and the total size."""
    shelf_width = max(least_width, widths.max(), int(math.sqrt(widths @ heights)))
    order = np.argsort(-heights, kind="stable")
    corners, x, y, tallest = [], 0, 0, 0
    for width, height in zip(widths[order].tolist(), heights[order].tolist(), strict=True):
        if x + width > shelf_width:
            x, y, tallest = 0, y + tallest, 0
        corners.append((x, y))
        x, tallest = x + width, max(tallest, height)
    result = np.empty((len(order), 2), int)
    result[order] = corners
    return result, (int((result[:, 0] + widths).max()), y + tallest)
