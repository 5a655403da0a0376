"""Finds the points that are near other points, for many at once. Points are complex numbers."""

from contextlib import suppress
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.geometry.boxes import overlaps

_MOST_DISTANCES = 100_000  # in one matrix
_FEW = 4


def boxes_around(points: Any, radii: Any) -> Any:
    x, y = points.real, points.imag
    return np.array([x - radii, y - radii, x + radii, y + radii])


def _squared(vectors: Any) -> Any:
    return np.square(vectors.real) + np.square(vectors.imag)


def _squared_distances(points: Any, others: Any) -> Any:
    across, down = others.real - points.real[:, None], others.imag - points.imag[:, None]
    across *= across
    across += np.square(down, out=down)
    return across


def pairs_within(points: Any, radii: Any, others: Any) -> tuple[Any, Any]:
    """Sorted index pairs: a point, and each of `others` within that point's radius."""
    radii = np.broadcast_to(radii, len(points))
    if len(points) * len(others) <= 3 * _MOST_DISTANCES:  # quicker than sorting
        is_near = _squared_distances(points, others) <= np.square(radii)[:, None]
        return np.divmod(np.flatnonzero(is_near), len(others) or 1)
    point, other = overlaps(boxes_around(points, radii + 1e-6), boxes_around(others, 0))
    is_near = _squared(others[other] - points[point]) <= np.square(radii[point])
    return np.divmod(np.sort((point * len(others) + other)[is_near]), len(others) or 1)


def nearest_indices(points: Any, others: Any, skipped: Any) -> Any:
    """For each point, the index of the nearest of `others`, or -1. The first wins a tie.

    `skipped` has an index for each point that it must not pick, or -1.
    """
    if not len(others):
        return np.full(len(points), -1)
    size = max(_MOST_DISTANCES // len(others), 1)
    if len(points) <= size:
        return _nearest_of_all(points, others, skipped)
    found = np.full(len(points), -1)
    if len(others) > 200 and len(points) > 4 * size:
        # In a crowd, most have a neighbour within about the average spacing.
        radius = 1.2 * np.sqrt(np.ptp(others.real) * np.ptp(others.imag) / len(others))
        with suppress(Invalid):  # too many are heaped in one place
            point, other = pairs_within(points, radius, others)
            point, other = point[other != skipped[point]], other[other != skipped[point]]
            order = np.lexsort((_squared(others[other] - points[point]), point))
            point, first = np.unique(point[order], return_index=True)
            found[point] = other[order[first]]
    pending = np.flatnonzero(found < 0)
    for batch in (pending[start : start + size] for start in range(0, len(pending), size)):
        found[batch] = _nearest_of_all(points[batch], others, skipped[batch])
    return found


def _nearest_of_all(points: Any, others: Any, skipped: Any) -> Any:
    if len(others) <= _FEW and len(points) > 100:  # NumPy's argmin is slow along a short axis
        return _nearest_of_few(points, others, skipped)
    distances, [skipping] = _squared_distances(points, others), (skipped >= 0).nonzero()
    distances[skipping, skipped[skipping]] = np.inf
    nearest = distances.argmin(axis=1)
    nearest[nearest == skipped] = -1
    return nearest


def _nearest_of_few(points: Any, others: Any, skipped: Any) -> Any:
    nearest, least = np.full(len(points), -1), np.full(len(points), np.inf)
    for index, other in enumerate(others.tolist()):
        distances = _squared(other - points)
        is_nearer = (distances < least) & (skipped != index)
        nearest[is_nearer] = index
        np.copyto(least, distances, where=is_nearer)
    return nearest
