"""The edges of a stroke, with SVG's caps, joins and dashes. Points are complex numbers.

shapely's `buffer` will not do: it drops parts of a line that doubles back, takes a line that
ends where it began for a ring, and has other rules for sharp corners.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.boxes import run_indices
from engine.geometry.curves import ROUNDING_ERROR, Polyline

MOST_DASHES = 2000  # on one line; with more, it is drawn solid
_FINEST_ARC = math.pi / 128  # the smallest step of a round cap or join, in radians


class Pen(NamedTuple):
    """A stroke's style. The fields are SVG's `stroke-...` properties."""

    width: float
    cap: str = "butt"
    join: str = "miter"
    miter_limit: float = 4
    dashes: tuple[float, ...] = ()
    dash_offset: float = 0


def stroke_loops(lines: Iterable[Polyline], pen: Pen, tolerance: float) -> Iterator[Any]:
    """Closed loops whose nonzero fill is the stroke. They may cross themselves and each other."""
    for line in map(_without_repeats, lines):
        for dash, heading in _dashes(line, pen):
            points, is_corner, closed = _without_repeats(dash)
            if len(points) == 1:
                if pen.cap != "butt":
                    caps = (_cap(direction, pen, tolerance) for direction in (heading, -heading))
                    yield points + np.concatenate(list(caps))
                continue
            left = _left_edge(points, is_corner, closed, pen, tolerance)
            right = _left_edge(points[::-1], is_corner[::-1], closed, pen, tolerance)
            yield from (left, right) if closed else [np.concatenate([left, right])]


def _without_repeats(line: Polyline) -> Polyline:
    points, is_corner, closed = line
    noise = ROUNDING_ERROR * abs(points).max()
    kept = np.flatnonzero(np.append(True, abs(np.diff(points)) > noise))
    points, is_corner = points[kept], np.logical_or.reduceat(is_corner, kept)
    if closed and len(points) > 1 and abs(points[-1] - points[0]) <= noise:
        points, is_corner = points[:-1], is_corner[:-1]
    return Polyline(points, is_corner, closed)


def _dashes(line: Polyline, pen: Pen) -> list[tuple[Polyline, complex]]:
    """Splits a line into dashes. Each has a direction, for the caps of a zero-length dash."""
    steps, (points, is_corner, closed) = pen.dashes * 2, line
    if not steps or min(steps) < 0 or len(points) == 1:
        return [(line, 1)]
    if closed:
        points, is_corner = np.append(points, points[0]), np.append(is_corner, True)
    directions = np.diff(points)
    along = np.append(0, np.cumsum(abs(directions)))
    if sum(steps) * MOST_DASHES <= along[-1] * len(steps) / 2:
        return [(line, 1)]
    spans, distance = [], -(pen.dash_offset % sum(steps))
    for dash, gap in cycle(zip(steps[::2], steps[1::2], strict=True)):
        if distance >= along[-1]:
            break
        if distance + dash > 0 or distance == 0:
            spans.append((max(distance, 0), min(distance + dash, along[-1])))
        distance += dash + gap
    if spans == [(0, along[-1])]:
        return [(line, 1)]
    dashes = []
    for span in spans:
        first, stop = along.searchsorted(span, "right")
        start, end = np.interp(span, along, points)
        dash_points = np.r_[start, points[first:stop], end]
        dash_corners = np.r_[True, is_corner[first:stop], True]
        heading = directions[first - 1] / abs(directions[first - 1])
        dashes.append((Polyline(dash_points, dash_corners, False), heading))
    if closed and spans and (spans[0][0], spans[-1][1]) == (0, along[-1]):  # a dash spans the start
        (tail, heading), (head, _) = dashes.pop(), dashes[0]
        joined = np.r_[tail.points, head.points], np.r_[tail.is_corner, head.is_corner]
        dashes[0] = Polyline(*joined, False), heading
    return dashes


def _arc_step(pen: Pen, tolerance: float) -> float:
    """The widest angle at which a chord of a round join is within the tolerance."""
    return min(max(math.sqrt(8 * tolerance / pen.width), _FINEST_ARC), math.pi / 4)


def _cap(direction: complex, pen: Pen, tolerance: float) -> Any:
    """A cap's points relative to the end of a line, from the left edge round to the right."""
    if pen.cap == "round":
        count = 2 * math.ceil(math.pi / 2 / _arc_step(pen, tolerance))
        around = np.exp(1j * np.pi * np.linspace(-0.5, 0.5, count + 1))
    else:
        around = np.array([-1j, 1j]) + (pen.cap == "square")
    return around * direction * pen.width / 2


def _left_edge(points: Any, is_corner: Any, closed: bool, pen: Pen, tolerance: float) -> Any:
    """The stroke's left edge, followed by the end cap if the line is open."""
    radius, step = pen.width / 2, _arc_step(pen, tolerance)
    edges = np.diff(np.concatenate([points[-1:], points, points[:1]]) if closed else points)
    lengths = abs(edges)
    directions = edges / lengths
    vertices, is_corner = (points, is_corner) if closed else (points[1:-1], is_corner[1:-1])
    before, after = directions[:-1] * -1j, directions[1:] * -1j  # the normals
    turns = np.angle(after / before)
    turns[turns < ROUNDING_ERROR - np.pi] = np.pi  # a U-turn is an outer join on both sides
    is_outer, cosine = turns >= 0, np.cos(turns / 2)

    # A join is one point where the two offset edges meet, or else several from one to the other.
    has_room = radius * np.tan(abs(turns) / 2) * 2 <= np.minimum(lengths[:-1], lengths[1:])
    is_round = ~is_corner | (pen.join == "round")
    is_mitred = ~is_round & (pen.join != "bevel") & (cosine * pen.miter_limit >= 1)
    meets = np.where(is_outer, is_mitred | (turns < step / 2), has_room)
    counts = np.where(is_outer, np.where(is_round, np.ceil(turns / step), 1) + 1, 3)
    counts = np.where(meets, 1, counts).astype(int)
    vertex, within = run_indices(counts)
    last_steps = np.maximum(counts[vertex] - 1, 1)
    offsets = before[vertex] * np.exp(1j * turns[vertex] * within / last_steps)
    offsets[meets[vertex]] = (before * np.exp(0.5j * turns) / cosine)[meets]
    # Inner joins go through the vertex, so that no loop cancels the fill.
    offsets[~is_outer[vertex] & (within == 1)] = 0
    if pen.join == "miter-clip":
        cut = np.flatnonzero((is_outer & ~is_round & ~meets)[vertex])
        reach = (pen.miter_limit - cosine[vertex[cut]]) / np.sin(turns[vertex[cut]] / 2)
        offsets[cut] *= 1 + reach * np.where(within[cut], -1j, 1j)
    edge = vertices[vertex] + offsets * radius
    if closed:
        return edge
    return np.concatenate([edge, points[-1] + _cap(directions[-1], pen, tolerance)])
