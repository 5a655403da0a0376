"""Pairs the points of two shapes, and moves from one transform to another. Points are complex."""

import cmath
from typing import Any

import numpy as np

from engine.features.graphics.drawings.art import Runs
from engine.geometry.curves import sampled

_NEARLY_RIGID = 0.02  # of a shape's size, by which a turned copy may differ
_BENT = 0.4  # the same, for one that has turned so far that it would shrink badly


def _divided(run: Any, count: int) -> Any:
    """With its longest segments halved, until there are this many."""
    while len(run) < count:
        order = np.argsort(-abs(np.diff(run)).sum(axis=1), kind="stable")
        halved = np.isin(range(len(run)), order[: min(count - len(run), len(run) // 4 + 1)])
        a, b, c, d = run.T
        middle = (a + 3 * b + 3 * c + d) / 8
        first = np.transpose([a, (a + b) / 2, (a + 2 * b + c) / 4, middle])
        second = np.transpose([middle, (b + 2 * c + d) / 4, (c + d) / 2, d])
        both = np.stack([np.where(halved[:, None], first, run), second], axis=1)
        run = both[np.transpose([np.ones(len(run), bool), halved])]
    return run


def _aligned(run: Any, like: Any, closed: bool) -> Any:
    """Started from the node, and run in the direction, that keep its nodes nearest the other's."""
    wanted, choices = like[:, 0] - like[:, 0].mean(), []
    for way in (run, run[::-1, ::-1]):
        fits = np.fft.ifft(np.fft.fft(way[:, 0]) * np.fft.fft(wanted).conj()).real
        shift = int(fits.argmax()) if closed else 0
        choices.append((fits[shift], np.roll(way, -shift, axis=0)))
    return max(choices, key=lambda choice: choice[0])[1]


def area_of(ring: Any) -> Any:
    """Signed, along the last axis."""
    return (ring.conj() * np.roll(ring, -1, axis=-1)).imag.sum(axis=-1) / 2


def _in_order_of(starts: Runs, ends: Runs) -> Runs:
    """Editors reorder subpaths, so each takes the one that is nearest in place and size."""
    if len(starts) != len(ends) or not 1 < len(ends) <= 200:
        return ends
    marks = [np.array([(run.mean(), run.std()) for run, _ in runs]) for runs in (starts, ends)]
    gaps, chosen = abs(marks[0][:, None] - marks[1]).sum(axis=2), {}
    for _ in ends:
        first, last = np.unravel_index(gaps.argmin(), gaps.shape)
        chosen[first], gaps[first], gaps[:, last] = last, np.inf, np.inf
    return [ends[chosen[at]] for at in sorted(chosen)]


def paired(
    starts: Runs, ends: Runs, tolerance: float, longest: float, is_filled: bool
) -> list[tuple[Any, bool]]:
    """Each subpath as (2, n) points. One with no partner shrinks to nothing."""
    lines, ends = [], _in_order_of(starts, ends)
    for at in range(max(len(starts), len(ends))):
        there = [runs[at] for runs in (starts, ends) if at < len(runs)]
        closed = there[0][1] and there[-1][1]
        first, last = (
            runs[at][0] if at < len(runs) else np.full_like(there[0][0], there[0][0].mean())
            for runs in (starts, ends)
        )
        is_redrawn = len(first) != len(last)
        if is_redrawn or (closed and area_of(first.ravel()) * area_of(last.ravel()) < 0):
            count = 2 * max(len(first), len(last), 12) if is_redrawn else len(first)
            first = _divided(first, count)
            last = _aligned(_divided(last, count), first, closed)
        points = sampled(np.array([first, last]), tolerance, longest)
        is_shut = abs(points[:, 0] - points[:, -1]).max() < 1e-6
        closed |= is_filled
        points = points[:, :-1] if closed and is_shut else points
        if points.shape[1] > 1 + is_filled:
            lines.append((points, closed))
    return lines


def rigid_turn(points: Any) -> Any:
    """The transform from (2, n) points' first row to their second, if that is a turned copy.

    Inkscape turns a lone path by moving its nodes, and would otherwise have it shrink on the way.
    """
    first, last = points - points.mean(axis=1, keepdims=True)
    factor = np.vdot(first, last) / (np.vdot(first, first) or 1)
    slack = _BENT if abs(cmath.phase(factor)) > 0.5 else _NEARLY_RIGID
    if abs(factor) < 1e-3 or abs(first * factor - last).max() > slack * abs(last).max():
        return np.eye(3)
    shift = points[1].mean() - points[0].mean() * factor
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]]
    )


def turn_between(start: Any, end: Any) -> float:
    """In radians. A mirroring is no turn: it goes through flatness."""
    (a, b), (c, d) = end[:2, :2] @ np.linalg.inv(start[:2, :2])
    return cmath.phase(complex(a + d, c - b)) if a * d > b * c else 0.0


def between(start: Any, end: Any, times: Any) -> Any:
    """Transforms that turn about the point which both leave in one place, as a limb does."""
    if np.array_equal(start, end):
        return np.broadcast_to(start, (len(times), 3, 3))

    def turns(angles: Any) -> Any:
        cos, sin = np.cos(angles), np.sin(angles)
        return np.moveaxis(np.array([[cos, -sin], [sin, cos]]), (0, 1), (-2, -1))

    change, angle, same = end @ np.linalg.inv(start), turn_between(start, end), np.eye(2)
    stretch = turns(-angle) @ change[:2, :2]
    pivot = (
        np.linalg.pinv(same - change[:2, :2], 1e-6) @ change[:2, 2]
        if abs(angle) > 1e-4
        else 0 * same[0]
    )
    slide = change[:2, 2] - (same - change[:2, :2]) @ pivot
    moves = np.tile(np.eye(3), (len(times), 1, 1))
    moves[:, :2, :2] = turns(angle * times) @ (same + (stretch - same) * times[:, None, None])
    moves[:, :2, 2] = (same - moves[:, :2, :2]) @ pivot + slide * times[:, None]
    return moves @ start
