"""Measures along a path, and finds *passages* on it: doors and corridors too narrow to pass in.

Points are complex numbers.
"""

import itertools
from typing import Any

import numpy as np

from engine.features.gameplay.navigation.obstacles import ObstacleMap
from engine.features.gameplay.navigation.search import Path
from engine.features.gameplay.navigation.walls import walls_near
from engine.geometry.vectors import unit

_BATCH = 14  # points, a radius apart, that are tested at once
_MOST_BATCHES = 40
_OPEN_RADII = 13  # radii of open ground that end a passage; a smaller room could fill and jam


def point_along(path: Path, distance: float) -> complex:
    """The point at a distance along a path, or the path's end."""
    for start, end in itertools.pairwise(path):
        if distance < (length := abs(end - start)):
            return start + (end - start) * distance / length
        distance -= length
    return path[-1]


def nearest_on(path: Path, positions: Any) -> tuple[Any, Any, Any]:
    """Projects points onto a path: the distance along it, offset from it and direction of it."""
    points = np.array(path)
    segments = points[1:] - points[:-1] + 1e-9
    relative = (positions[:, None] - points[:-1]) / segments
    fractions = relative.real.clip(0, 1)
    offsets, lengths = (relative - fractions) * segments, abs(segments)
    segment = abs(offsets).argmin(axis=1)
    nearest = np.arange(len(positions)), segment
    travelled = lengths.cumsum()[segment] - (1 - fractions[nearest]) * lengths[segment]
    return travelled, offsets[nearest], (segments / lengths)[segment]


def next_passage(
    obstacles: ObstacleMap, path: Path, radius: float, narrow_width: float, mask: int
) -> tuple[float, float]:
    """The length of a passage that begins near the path's start, and the distance to its exit.

    Both are 0 if there is none, or if the path ends in it.
    """
    points = np.array(path)
    segments = points[1:] - points[:-1]
    lengths = np.append(0, abs(segments).cumsum())
    ranges, masks = np.full(_BATCH, narrow_width - radius), np.full(_BATCH, mask)
    narrow_at: list[float] = []
    for batch in range(_MOST_BATCHES):
        travelled = (np.arange(_BATCH) + batch * _BATCH) * radius
        walls = walls_near(obstacles, np.interp(travelled, lengths, points), ranges, masks)
        directions = segments[lengths[1:-1].searchsorted(travelled, "right")]
        across = (walls.normal * unit(directions)[walls.point].conjugate()).imag
        # Over sin 45°, so that a room's corner does not count as a wall on each side.
        beside = abs(across) > 0.72
        sides = np.full((_BATCH, 2), np.inf)  # distance to the nearest wall on each side
        is_left = (across[beside] > 0).astype(int)
        np.minimum.at(sides, (walls.point[beside], is_left), walls.distance[beside])
        for distance, width in zip(travelled.tolist(), sides.sum(axis=1).tolist(), strict=True):
            if width < narrow_width:
                if distance > lengths[-1]:
                    return 0, 0
                narrow_at.append(distance)
            elif narrow_at and distance > narrow_at[-1] + _OPEN_RADII * radius:
                return narrow_at[-1] - narrow_at[0] + radius, narrow_at[-1]
        if not narrow_at:
            return 0, 0
    return narrow_at[-1] - narrow_at[0] + radius, narrow_at[-1]
