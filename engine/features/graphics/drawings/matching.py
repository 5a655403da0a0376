"""Pairs up the points of a shape in two key frames, and interpolates between transforms.

Points are complex numbers, x + yj. `cubics` is (n, 4): the control points of n Bézier segments.
"""

import cmath
from functools import lru_cache
from typing import Any

import numpy as np

from engine.features.graphics.drawings.parts import Subpaths
from engine.geometry.curves import sample_cubics

_FIT_TOLERANCE = 0.02  # how far a rotated copy may differ, as a fraction of the shape's size
_LOOSE_FIT_TOLERANCE = 0.4  # the same for a large rotation, which would shrink badly if missed


def _subdivide(cubics: Any, count: int) -> Any:
    """Splits the longest segments in half, until there are `count`."""
    while len(cubics) < count:
        order = np.argsort(-abs(np.diff(cubics)).sum(axis=1), kind="stable")
        splits = min(count - len(cubics), len(cubics) // 4 + 1)
        halved = np.isin(range(len(cubics)), order[:splits])
        a, b, c, d = cubics.T
        middle = (a + 3 * b + 3 * c + d) / 8
        first = np.transpose([a, (a + b) / 2, (a + 2 * b + c) / 4, middle])
        second = np.transpose([middle, (b + 2 * c + d) / 4, (c + d) / 2, d])
        both = np.stack([np.where(halved[:, None], first, cubics), second], axis=1)
        cubics = both[np.transpose([np.ones(len(cubics), bool), halved])]
    return cubics


def _align(cubics: Any, reference: Any, closed: bool) -> Any:
    """Picks the start node and the direction that put the nodes nearest to those of `reference`."""
    wanted, choices = reference[:, 0] - reference[:, 0].mean(), []
    for candidate in (cubics, cubics[::-1, ::-1]):
        # A circular cross-correlation scores every start node at once.
        correlation = np.fft.ifft(np.fft.fft(candidate[:, 0]) * np.fft.fft(wanted).conj()).real
        shift = int(correlation.argmax()) if closed else 0
        choices.append((correlation[shift], np.roll(candidate, -shift, axis=0)))
    return max(choices, key=lambda choice: choice[0])[1]


def signed_area(ring: Any) -> Any:
    """The area of each ring of points along the last axis. Positive if clockwise on screen."""
    return (ring.conj() * np.roll(ring, -1, axis=-1)).imag.sum(axis=-1) / 2


def _match_order(starts: Subpaths, ends: Subpaths) -> Subpaths:
    """Reorders `ends` to match `starts` by position and size, since editors shuffle subpaths."""
    if len(starts) != len(ends) or not 1 < len(ends) <= 200:
        return ends
    signatures = [np.array([(c.mean(), c.std()) for c, _ in paths]) for paths in (starts, ends)]
    distances, chosen = abs(signatures[0][:, None] - signatures[1]).sum(axis=2), {}
    for _ in ends:
        first, last = np.unravel_index(distances.argmin(), distances.shape)
        chosen[first], distances[first], distances[:, last] = last, np.inf, np.inf
    return [ends[chosen[index]] for index in sorted(chosen)]


def pair_subpaths(
    starts: Subpaths, ends: Subpaths, tolerance: float, longest: float, is_filled: bool
) -> list[tuple[Any, bool]]:
    """Each subpath as (2, n) points, at the start and the end, and whether it is closed.

    A subpath with no partner shrinks to a point. `longest` limits the length of an edge.
    """
    lines, ends = [], _match_order(starts, ends)
    for index in range(max(len(starts), len(ends))):
        present = [subpaths[index] for subpaths in (starts, ends) if index < len(subpaths)]
        closed = present[0][1] and present[-1][1]
        point = np.full_like(present[0][0], present[0][0].mean())
        first, last = (paths[index][0] if index < len(paths) else point for paths in (starts, ends))
        counts_differ = len(first) != len(last)
        if counts_differ or (closed and signed_area(first.ravel()) * signed_area(last.ravel()) < 0):
            count = 2 * max(len(first), len(last), 12) if counts_differ else len(first)
            first = _subdivide(first, count)
            last = _align(_subdivide(last, count), first, closed)
        points = sample_cubics(np.array([first, last]), tolerance, longest)
        ends_meet = abs(points[:, 0] - points[:, -1]).max() < 1e-6
        closed |= is_filled
        points = points[:, :-1] if closed and ends_meet else points
        if points.shape[1] > 1 + is_filled:
            lines.append((points, closed))
    return lines


def fit_rotation(points: Any) -> Any:
    """The matrix from `points[0]` to `points[1]` if that is a rotated copy, or else the identity.

    Inkscape rotates a lone path by rewriting its nodes. Moving those in straight lines would make
    the shape shrink on the way.
    """
    first, last = points - points.mean(axis=1, keepdims=True)
    factor = np.vdot(first, last) / (np.vdot(first, first) or 1)
    tolerance = _LOOSE_FIT_TOLERANCE if abs(cmath.phase(factor)) > 0.5 else _FIT_TOLERANCE
    if abs(factor) < 1e-3 or abs(first * factor - last).max() > tolerance * abs(last).max():
        return np.eye(3)
    shift = points[1].mean() - points[0].mean() * factor
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]]
    )


def angle_between(start: Any, end: Any) -> float:
    """The rotation between two matrices, in radians. 0 for a flip, which squashes instead."""
    (a, b), (c, d) = end[:2, :2] @ np.linalg.inv(start[:2, :2])
    return cmath.phase(complex(a + d, c - b)) if a * d > b * c else 0.0


def interpolate_transforms(start: Any, end: Any, times: Any) -> Any:
    """A matrix for each time from 0 to 1. They rotate about the fixed point, as a limb does."""
    return _interpolated(start.tobytes(), end.tobytes(), times.tobytes())


@lru_cache(maxsize=256)  # all the parts of a group ask for the same
def _interpolated(*arguments: bytes) -> Any:
    first, last, times = map(np.frombuffer, arguments)
    start, end = first.reshape(3, 3), last.reshape(3, 3)
    if np.array_equal(start, end):
        return np.broadcast_to(start, (len(times), 3, 3))

    def rotations(angles: Any) -> Any:
        cos, sin = np.cos(angles), np.sin(angles)
        return np.moveaxis(np.array([[cos, -sin], [sin, cos]]), (0, 1), (-2, -1))

    change, angle, identity = end @ np.linalg.inv(start), angle_between(start, end), np.eye(2)
    stretch = rotations(-angle) @ change[:2, :2]
    pivot = np.zeros(2)
    if abs(angle) > 1e-4:
        pivot = np.linalg.pinv(identity - change[:2, :2], 1e-6) @ change[:2, 2]
    translation = change[:2, 2] - (identity - change[:2, :2]) @ pivot
    matrices = np.tile(np.eye(3), (len(times), 1, 1))
    stretches = identity + (stretch - identity) * times[:, None, None]
    matrices[:, :2, :2] = rotations(angle * times) @ stretches
    matrices[:, :2, 2] = (identity - matrices[:, :2, :2]) @ pivot + translation * times[:, None]
    return matrices @ start
