"""Axis-aligned boxes in NumPy: broad-phase overlap tests, and rectangle packing."""

import math
from typing import Any

import numpy as np

from engine.errors import Invalid

MOST_OVERLAPS = 5_000_000  # candidate pairs in one query
_MOST_COMPARISONS = 300_000  # beyond this, sorting is cheaper than trying every pair
_BAND_HEIGHT = 4  # times the mean height of a box
_FURTHEST = 1e12  # px; coordinates are clamped to this, so that the bands' offsets stay finite
_NONE = np.zeros(0, np.intp)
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
    if not (len(some) and len(others)):
        return _NONE, _NONE
    first, second = overlaps(boxes.take(some, axis=1), boxes.take(others, axis=1))
    return some[first], others[second]


class BoxIndex:
    """Boxes of much the same size, sorted once to find their overlaps with each other or others.

    Space is cut into horizontal bands, which are laid end to end to sort on a single axis.
    """

    def __init__(self, boxes: Any) -> None:
        self.boxes = boxes = boxes.clip(-_FURTHEST, _FURTHEST)
        self.bounds = np.concatenate([boxes[:2].min(axis=1), boxes[2:].max(axis=1)])
        left, top, right, bottom = self.bounds.tolist()
        self._widths = boxes[2] - boxes[0]
        mean_height = (boxes[3] - boxes[1]).mean()
        self._band_height = max(2 * mean_height, (bottom - top) / boxes.shape[1], 1e-9)
        self._band_length = 2 * (right - left + 1)
        owners, is_top, starts, ends = self._in_bands(boxes)
        order = stable_order(starts)
        self._owners, self._is_top = owners[order], is_top[order]
        self._starts, self._ends = starts[order], ends[order]

    def _in_bands(self, boxes: Any) -> tuple[Any, ...]:
        """For each box in each band: its index, whether its top is there, and its interval."""
        first, last = ((boxes[1::2] - self.bounds[1]) / self._band_height).astype(np.intp)
        owners, within = run_indices(last - first + 1)
        shifts = (first[owners] + within) * self._band_length
        return owners, within == 0, boxes[0][owners] + shifts, boxes[2][owners] + shifts

    def pairs(self, most: int = MOST_OVERLAPS) -> tuple[Any, Any]:
        """The indices of each overlapping pair, once.

        Where boxes pile up, one of average width tests only `most` candidates, so pairs are missed.
        """
        owners, following = self._owners, np.arange(1, len(self._owners) + 1)
        counts = self._starts.searchsorted(self._ends, "right") - following
        if counts.max() > most:
            sizes = np.maximum(self._widths[owners] / self._widths.mean(), 1)
            counts = np.minimum(counts, (most * sizes).astype(np.intp))
        a, b = _ranges(following, counts)
        top, bottom = self.boxes[1][owners], self.boxes[3][owners]
        meet = (top[a] <= bottom[b]) & (top[b] <= bottom[a]) & (self._is_top[a] | self._is_top[b])
        found = meet.nonzero()[0]
        return owners[a[found]], owners[b[found]]

    def may_reach(self, others: Any) -> Any:
        """The indices of those of `others` that overlap the bounds of all these boxes."""
        is_near = (others[:2] <= self.bounds[2:, None]) & (others[2:] >= self.bounds[:2, None])
        return is_near.all(axis=0).nonzero()[0]

    def overlaps(self, others: Any) -> tuple[Any, Any]:
        """Each overlapping pair, as an index into these boxes and an index into `others`."""
        low, high, near = self.bounds[:2, None], self.bounds[2:, None], self.may_reach(others)
        others = np.concatenate(
            [np.maximum(others[:2, near], low), np.minimum(others[2:, near], high)]
        )
        owners, is_top, starts, ends = self._in_bands(others)
        begins = self._starts.searchsorted(starts - self._widths.max())
        b, a = _ranges(begins, self._starts.searchsorted(ends, "right") - begins)
        first, second = self._owners[a], owners[b]
        meet = (self._ends[a] >= starts[b]) & (self._is_top[a] | is_top[b])
        meet &= self.boxes[1][first] <= others[3][second]
        meet &= self.boxes[3][first] >= others[1][second]
        return first[meet], near[second[meet]]


def _sweep_and_prune(some: Any, others: Any) -> tuple[Any, Any]:
    """`overlaps` for many boxes. Horizontal bands of space are laid end to end, to sort on x."""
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
    return _ranges(begins, np.maximum(others.searchsorted(ends, "right") - begins, 0))


def _ranges(begins: Any, counts: Any) -> tuple[Any, Any]:
    """Pairs each index with `counts[index]` consecutive numbers, from `begins[index]`."""
    if counts.sum() > MOST_OVERLAPS:
        raise Invalid(f"At most {MOST_OVERLAPS:,} pairs of things can be close. Spread them out.")
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (begins + counts - counts.cumsum())[owners]


def stable_order(values: Any) -> Any:
    """`values.argsort(kind="stable")`, in half the time for thousands of scattered numbers.

    NumPy has a radix sort for 16-bit keys, and that leaves little for its merge sort to do.
    """
    if len(values) < 500 or not 1e-9 < (span := values.max() - (low := values.min())) < math.inf:
        return values.argsort(kind="stable")
    order = ((values - low) * (65535 / span)).astype(np.uint16).argsort(kind="stable")
    return order[values[order].argsort(kind="stable")]


def run_indices(counts: Any) -> tuple[Any, Any]:
    """Each item's run, and its index in that: counts [2, 1] give [0, 0, 1] and [0, 1, 0]."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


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
