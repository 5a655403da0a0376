"""Finds the points that are near other points, for many at once. Points are complex numbers."""

from contextlib import suppress
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.geometry.boxes import overlaps

_MOST_DISTANCES = 100_000  # in one matrix


def boxes_around(points: Any, radii: Any) -> Any:
    x, y = points.real, points.imag
    return np.array([x - radii, y - radii, x + radii, y + radii])


def _squared(vectors: Any) -> Any:
    return np.square(vectors.real) + np.square(vectors.imag)


def pairs_within(points: Any, radii: Any, others: Any) -> tuple[Any, Any]:
    """The indices of each point and each of `others` within its radius, sorted."""
    radii = np.broadcast_to(radii, len(points))
    point, other = overlaps(boxes_around(points, radii + 1e-6), boxes_around(others, 0))
    is_near = _squared(others[other] - points[point]) <= np.square(radii[point])
    return np.divmod(np.sort((point * len(others) + other)[is_near]), len(others) or 1)


def nearest_indices(points: Any, others: Any, skipped: Any) -> Any:
    """For each point, the index of the nearest of `others`, or -1. The first wins a tie.

    `skipped` has an index for each point that it must not pick, or -1.
    """
    found, pending = np.full(len(points), -1), np.arange(len(points) if len(others) else 0)
    if len(others) > 200 and len(pending) * len(others) > 4 * _MOST_DISTANCES:
        # In a crowd, most have a neighbour within a few times the average spacing.
        radius = 1.2 * np.sqrt(np.ptp(others.real) * np.ptp(others.imag) / len(others))
        with suppress(Invalid):  # too many are heaped in one place
            point, other = pairs_within(points, radius, others)
            point, other = point[other != skipped[point]], other[other != skipped[point]]
            order = np.lexsort((_squared(others[other] - points[point]), point))
            point, first = np.unique(point[order], return_index=True)
            found[point] = other[order[first]]
            pending = np.flatnonzero(found < 0)
    size = max(_MOST_DISTANCES // max(len(others), 1), 1)
    for batch in (pending[start : start + size] for start in range(0, len(pending), size)):
        distances, skips = _squared(others - points[batch, None]), skipped[batch]
        distances[np.flatnonzero(skips >= 0), skips[skips >= 0]] = np.inf
        nearest = distances.argmin(axis=1)
        found[batch] = np.where(nearest == skips, -1, nearest)
    return found
