"""Measures along a path, and finds doors and corridors on it. Points here are complex numbers."""

import itertools
from typing import Any

import numpy as np

from engine.features.gameplay.navigation.obstacles import Chart
from engine.features.gameplay.navigation.search import Path
from engine.features.gameplay.navigation.vectors import unit
from engine.features.gameplay.navigation.walls import walls_near

_BATCH = 14  # points, a radius apart, that are tested at once
_MOST_BATCHES = 40
_ROOMY = 13  # radii of open ground that end a passage; a smaller room could fill up, and jam


def point_along(path: Path, distance: float) -> complex:
    """From its first point. It stops at the last."""
    for start, end in itertools.pairwise(path):
        if distance < (length := abs(end - start)):
            return start + (end - start) * distance / length
        distance -= length
    return path[-1]


def nearest_on(path: Path, places: Any) -> tuple[Any, Any, Any]:
    """For each place: how far along the nearest point is, the way from there, and the direction."""
    points = np.array(path)
    legs = points[1:] - points[:-1] + 1e-9
    relative = (places[:, None] - points[:-1]) / legs
    shares = relative.real.clip(0, 1)
    offsets, lengths = (relative - shares) * legs, abs(legs)
    leg = abs(offsets).argmin(axis=1)
    nearest = np.arange(len(places)), leg
    gone = lengths.cumsum()[leg] - (1 - shares[nearest]) * lengths[leg]
    return gone, offsets[nearest], (legs / lengths)[leg]


def next_passage(
    chart: Chart, path: Path, radius: float, narrow_width: float, mask: int
) -> tuple[float, float]:
    """The length of a passage that begins near the path's start, and the distance to its exit.

    Both are 0 if there is none, or if the path ends in it.
    """
    points = np.array(path)
    legs = points[1:] - points[:-1]
    lengths = np.append(0, abs(legs).cumsum())
    reaches, masks = np.full(_BATCH, narrow_width - radius), np.full(_BATCH, mask)
    narrow: list[float] = []
    for batch in range(_MOST_BATCHES):
        gone = (np.arange(_BATCH) + batch * _BATCH) * radius
        walls = walls_near(chart, np.interp(gone, lengths, points), reaches, masks)
        ahead = legs[lengths[1:-1].searchsorted(gone, "right")]
        across = (walls.normal * unit(ahead)[walls.point].conjugate()).imag
        beside = abs(across) > 0.72  # which the two walls of a room's corner cannot both be
        sides = np.full((_BATCH, 2), np.inf)  # how far it is to a wall on each
        is_left = (across[beside] > 0).astype(int)
        np.minimum.at(sides, (walls.point[beside], is_left), walls.distance[beside])
        for far, width in zip(gone.tolist(), sides.sum(axis=1).tolist(), strict=True):
            if width < narrow_width:
                if far > lengths[-1]:
                    return 0, 0
                narrow.append(far)
            elif narrow and far > narrow[-1] + _ROOMY * radius:
                return narrow[-1] - narrow[0] + radius, narrow[-1]
        if not narrow:
            return 0, 0
    return narrow[-1] - narrow[0] + radius, narrow[-1]
