"""Turns curves into runs of points."""

import math
import re
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from engine.errors import Invalid
from engine.geometry.boxes import spread

Point: TypeAlias = tuple[float, float]
Ring: TypeAlias = tuple[Point, ...]

TOLERANCE = 0.05  # px that a run of points may stray from its curve
MOST_POINTS = 200_000  # on the curves of one outline
_MOST_STEPS = 256  # for one segment
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_INCOMPLETE = "The SVG path data is incomplete: a command lacks a number."


def _steps(bend: float, tolerance: float) -> int:
    """For a curve whose second derivative, over the whole segment, is at most `bend`."""
    return min(max(math.ceil(math.sqrt(bend / (8 * tolerance))), 1), _MOST_STEPS)


def _bezier(controls: Any, tolerance: float = TOLERANCE) -> list[Point]:
    """All but the first point of a cubic."""
    bend = 6 * np.hypot(*np.diff(controls, 2, axis=0).T).max()
    t = np.linspace(0, 1, _steps(bend, tolerance) + 1)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    return [(x, y) for x, y in (weights @ controls).tolist()]


def spline(through: Ring) -> Ring:
    """A closed Catmull-Rom curve."""
    points = np.array(through)
    tangents = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) / 6
    ends, end_tangents = np.roll(points, -1, axis=0), np.roll(tangents, -1, axis=0)
    cubics = np.stack([points, points + tangents, ends - end_tangents, ends], axis=1)
    ring: list[Point] = []
    for cubic in cubics:
        ring += _bezier(cubic)
        _check_points(len(ring))
    return tuple(ring)


def _check_points(count: int) -> None:
    if count > MOST_POINTS:
        raise Invalid(f"An outline's curves can take at most {MOST_POINTS:,} points. Split it up.")


@lru_cache(maxsize=4096)  # a level is read again after every edit
def path(data: str, tolerance: float = TOLERANCE) -> tuple[tuple[Ring, bool], ...]:
    """The subpaths of SVG path data, and whether each is closed."""
    if stray := re.search(r"[^MmZzLlHhVvCcSsQqTtAaEe\d\s.,+-]", data):
        raise Invalid(f"'{stray[0]}' has no meaning in SVG path data.")
    if not data.lstrip().startswith(("M", "m")):
        raise Invalid("SVG path data starts with M, as in 'M 0 0 L 50 0 L 0 50 Z'.")
    subpaths = _curved(data, tolerance) if re.search("[CcSsQqTtAa]", data) else _straight(data)
    return tuple((tuple(points), closed) for points, closed in subpaths if len(points) > 1)


def _straight(data: str) -> list[tuple[list[Point], bool]]:
    """Many times faster than svgelements, for the long polygons of levels."""
    subpaths: list[tuple[list[Point], bool]] = []
    x = y = 0.0
    for command, text in re.findall(r"([MmLlHhVvZz])([^MmLlHhVvZz]*)", data):
        numbers = list(map(float, _NUMBER.findall(text)))
        kind, is_relative = command.upper(), command.islower()
        if (kind == "Z") == bool(numbers) or (kind in "ML" and len(numbers) % 2):
            raise Invalid(_INCOMPLETE)
        if kind == "Z":
            subpaths[-1] = (subpaths[-1][0], True)
            x, y = subpaths[-1][0][0]
            subpaths.append(([(x, y)], False))
            continue
        if kind == "M":
            subpaths.append(([], False))
        if kind == "H":
            steps = [(n, 0 if is_relative else y) for n in numbers]
        elif kind == "V":
            steps = [(0 if is_relative else x, n) for n in numbers]
        else:
            steps = list(zip(numbers[::2], numbers[1::2], strict=True))
        if is_relative:
            steps = [(x := x + across, y := y + down) for across, down in steps]
        x, y = steps[-1]
        subpaths[-1][0].extend(steps)
    return subpaths


def _curved(data: str, tolerance: float) -> list[tuple[list[Point], bool]]:
    import svgelements as svg

    subpaths: list[tuple[list[Point], bool]] = []
    count = 0
    try:
        for segment in svg.Path(data):
            end = (float(segment.end.x), float(segment.end.y))
            if isinstance(segment, svg.Move):
                subpaths.append(([end], False))
            elif isinstance(segment, svg.Close):
                subpaths[-1] = (subpaths[-1][0], True)
                subpaths.append(([end], False))
            else:
                subpaths[-1][0].extend(points := _flattened(segment, svg, tolerance))
                _check_points(count := count + len(points))
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise Invalid(_INCOMPLETE) from None
    return subpaths


def _flattened(segment: Any, svg: Any, tolerance: float) -> list[Point]:
    if isinstance(segment, svg.Arc):
        count = _steps(max(segment.rx, segment.ry) * segment.sweep**2, tolerance)
        return [(x, y) for x, y in segment.npoint(np.arange(1, count + 1) / count).tolist()]
    controls = np.array([(point.x, point.y) for point in segment], float)
    if isinstance(segment, svg.QuadraticBezier):
        start, middle, end = controls
        controls = np.array([start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end])
    return _bezier(controls, tolerance) if len(controls) == 4 else [tuple(controls[-1].tolist())]


def straight_cubics(points: Any, closed: bool) -> Any:
    """From complex points."""
    ends = np.append(points, points[:1]) if closed else points
    return ends[:-1, None] + np.diff(ends)[:, None] * (np.arange(4) / 3)


def cubics(data: str) -> list[tuple[Any, bool]]:
    """Valid path data's subpaths, as four complex controls from each node to the next."""
    import svgelements as svg

    def complex_points(segment: Any) -> Any:
        return np.array([complex(point.x, point.y) for point in segment])

    subpaths: list[tuple[list[Any], bool]] = []
    for segment in svg.Path(data):
        if isinstance(segment, svg.Move):
            subpaths.append(([], False))
        elif isinstance(segment, svg.Arc) and segment.sweep:
            quarters = math.ceil(abs(segment.sweep) / (math.pi / 2) - 1e-3) or 1
            subpaths[-1][0].extend(map(complex_points, segment.as_cubic_curves(quarters)))
        elif isinstance(segment, svg.CubicBezier):
            subpaths[-1][0].append(complex_points(segment))
        elif isinstance(segment, svg.QuadraticBezier):
            start, middle, end = complex_points(segment)
            subpaths[-1][0].append([start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end])
        else:
            ends = complex_points([segment.start, segment.end])
            if abs(ends[1] - ends[0]) > 1e-9:
                subpaths[-1][0].extend(straight_cubics(ends, False))
            if isinstance(segment, svg.Close):
                subpaths[-1:] = (subpaths[-1][0], True), ([], False)
    return [(np.array(segments), closed) for segments, closed in subpaths if segments]


def sampled(runs: Any, tolerance: float, longest: float) -> Any:
    """Runs of cubics of one length, with points at the same places along each, and at both ends."""
    bends = 6 * abs(np.diff(runs, 2)).max(axis=(0, 2))
    counts = np.array([_steps(bend, tolerance) for bend in bends.tolist()])
    lengths = abs(np.diff(runs)).sum(axis=2).max(axis=0)
    counts = np.maximum(counts, np.minimum(lengths / longest + 1, _MOST_STEPS).astype(int))
    owners, within = spread(counts)
    t = within / counts[owners]
    weights = np.transpose([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    return np.hstack([(runs[:, owners] * weights).sum(axis=2), runs[:, -1, -1:]])
