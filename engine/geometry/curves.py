"""Flattens SVG paths and splines into polylines."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.errors import Invalid
from engine.geometry.boxes import run_indices

Point: TypeAlias = tuple[float, float]
Ring: TypeAlias = tuple[Point, ...]

TOLERANCE = 0.05  # px that a polyline may stray from its curve
ROUNDING_ERROR = 1e-9  # relative to the size of the coordinates
MOST_POINTS = 200_000  # on the curves of one outline
_MOST_STEPS = 256  # for one segment
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_INCOMPLETE = "The SVG path data is incomplete: a command lacks a number."
_CURVE = re.compile("[CcSsQqTtAa]")
_MIXED_SMOOTH = re.compile(r"[CcSs][\d\s.,+Ee-]*(?=[Tt])|[QqTt][\d\s.,+Ee-]*(?=[Ss])")


class Polyline(NamedTuple):
    """A subpath to be stroked."""

    points: Any  # a complex array
    is_corner: Any  # for each point; false inside a curve, where the pen's join does not apply
    closed: bool

    @classmethod
    def straight(cls, points: Any, closed: bool) -> "Polyline":
        return cls(np.asarray(points) @ (1, 1j), np.ones(len(points), bool), closed)


def _step_count(bend: float, tolerance: float) -> int:
    """How many straight steps a curve needs, if its second derivative is at most `bend`."""
    return min(max(math.ceil(math.sqrt(bend / (8 * tolerance))), 1), _MOST_STEPS)


def _sample_parameters(bend: float, tolerance: float, has_fine_ends: bool) -> Any:
    """The values of t in (0, 1] at which to sample a curve.

    `has_fine_ends` adds ever shorter steps at both ends, so that caps follow the true tangents.
    """
    parameters = np.linspace(0, 1, _step_count(bend, tolerance) + 1)[1:]
    if not has_fine_ends:
        return parameters
    ends = parameters[0] / np.array([2, 4, 8, 16, 32])
    return np.unique(np.concatenate([ends, parameters, 1 - ends]))


def _bezier(
    controls: Any, tolerance: float = TOLERANCE, has_fine_ends: bool = False
) -> list[Point]:
    """Flattens a cubic Bezier curve, leaving out its first point."""
    bend = 6 * np.hypot(*np.diff(controls, 2, axis=0).T).max()
    t = _sample_parameters(bend, tolerance, has_fine_ends)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    return [(x, y) for x, y in (weights @ controls).tolist()]


def spline_cubics(through: Any) -> Any:
    """A closed Catmull-Rom curve through the points, as the control points of Bezier curves."""
    points = np.array(through)
    tangents = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) / 6
    ends, end_tangents = np.roll(points, -1, axis=0), np.roll(tangents, -1, axis=0)
    return np.stack([points, points + tangents, ends - end_tangents, ends], axis=1)


def spline(through: Ring) -> Ring:
    """Flattens a closed Catmull-Rom curve through the points."""
    ring: list[Point] = []
    for cubic in spline_cubics(through):
        ring += _bezier(cubic)
        _check_points(len(ring))
    return tuple(ring)


def _check_points(count: int) -> None:
    if count > MOST_POINTS:
        raise Invalid(f"An outline's curves can take at most {MOST_POINTS:,} points. Split it up.")


@lru_cache(maxsize=4096)  # a level is read again after every edit
def path(data: str, tolerance: float = TOLERANCE) -> tuple[tuple[Ring, bool], ...]:
    """Flattens SVG path data. Returns each subpath's points, and whether it is closed."""
    if stray := re.search(r"[^MmZzLlHhVvCcSsQqTtAaEe\d\s.,+-]", data):
        raise Invalid(f"'{stray[0]}' has no meaning in SVG path data.")
    if not data.lstrip().startswith(("M", "m")):
        raise Invalid("SVG path data starts with M, as in 'M 0 0 L 50 0 L 0 50 Z'.")
    subpaths = _parse_curved(data, tolerance) if _CURVE.search(data) else _parse_straight(data)
    for points, _ in subpaths:
        # Snap the end to the start: relative coordinates seldom add up exactly.
        if math.dist(points[0], points[-1]) < ROUNDING_ERROR * math.hypot(*points[0]):
            points[-1] = points[0]
    return tuple((tuple(points), closed) for points, closed in subpaths if len(points) > 1)


@lru_cache(maxsize=4096)
def polylines(data: str, tolerance: float = TOLERANCE) -> list[Polyline]:
    """Flattens valid path data for stroking, marking which points are corners."""
    if not _CURVE.search(data):
        return [Polyline.straight(*subpath) for subpath in path(data, tolerance)]
    found = []
    for start, segments, closed in _subpaths(data):
        runs = [[start], *(_flattened(segment, tolerance, True) for segment in segments)]
        points = np.concatenate(runs) @ (1, 1j)
        is_corner = np.zeros(len(points), bool)
        is_corner[np.cumsum([len(run) for run in runs]) - 1] = True
        found.append(Polyline(points, is_corner, closed))
    return found


def _parse_straight(data: str) -> list[tuple[list[Point], bool]]:
    """Parses a path with no curves, many times faster than svgelements. Levels have long ones."""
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
            steps = [(x := x + dx, y := y + dy) for dx, dy in steps]
        x, y = steps[-1]
        subpaths[-1][0].extend(steps)
    return subpaths


def _subpaths(data: str) -> Iterator[tuple[Point, list[Any], bool]]:
    """Each subpath's start, its svgelements segments, and whether it is closed."""
    import svgelements as svg

    # svgelements would reflect a cubic's control point for T, and a quadratic's for S.
    # A line of no length between them makes it start afresh, as SVG asks.
    segments: list[Any] = []
    for segment in [*svg.Path(_MIXED_SMOOTH.sub(r"\g<0>l0 0", data)), svg.Move()]:
        if isinstance(segment, svg.Move | svg.Close):
            if segments:
                start = float(segments[0].start.x), float(segments[0].start.y)
                yield start, segments, isinstance(segment, svg.Close)
            segments = []
        elif isinstance(segment, svg.Arc) and not segment.sweep:  # as when a radius is 0
            segments.append(svg.Line(segment.start, segment.end))
        else:
            segments.append(segment)


def _parse_curved(data: str, tolerance: float) -> list[tuple[list[Point], bool]]:
    subpaths, count = [], 0
    try:
        for start, segments, closed in _subpaths(data):
            points = [start]
            for segment in segments:
                points += _flattened(segment, tolerance)
                _check_points(count + len(points))
            subpaths.append((points, closed))
            count += len(points)
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise Invalid(_INCOMPLETE) from None
    return subpaths


def _flattened(segment: Any, tolerance: float, has_fine_ends: bool = False) -> list[Point]:
    import svgelements as svg

    if isinstance(segment, svg.Arc):
        bend = max(segment.rx, segment.ry) * segment.sweep**2
        parameters = _sample_parameters(bend, tolerance, has_fine_ends)
        return [(x, y) for x, y in segment.npoint(parameters).tolist()]
    controls = np.array([(point.x, point.y) for point in segment], float)
    if isinstance(segment, svg.QuadraticBezier):
        start, middle, end = controls
        controls = np.array([start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end])
    if len(controls) == 4:
        return _bezier(controls, tolerance, has_fine_ends)
    return [tuple(controls[-1].tolist())]


def straight_cubics(points: Any, closed: bool) -> Any:
    """The edges between complex points, each as the four control points of a cubic."""
    ends = np.append(points, points[:1]) if closed else points
    return ends[:-1, None] + np.diff(ends)[:, None] * (np.arange(4) / 3)


@lru_cache(maxsize=1024)  # key frames repeat most of their shapes
def cubics(data: str) -> list[tuple[Any, bool]]:
    """Each subpath of valid path data as an (n, 4) complex array of cubics, and if it is closed."""
    import svgelements as svg

    def complex_points(segment: Any) -> Any:
        return np.array([complex(point.x, point.y) for point in segment])

    subpaths = []
    for start, segments, closed in _subpaths(data):
        run: list[Any] = []
        for segment in [*segments, *[svg.Line(segments[-1].end, start)] * closed]:
            if isinstance(segment, svg.Arc):
                quarters = math.ceil(abs(segment.sweep) / (math.pi / 2) - 1e-3) or 1
                run += map(complex_points, segment.as_cubic_curves(quarters))
            elif isinstance(segment, svg.CubicBezier):
                run.append(complex_points(segment))
            elif isinstance(segment, svg.QuadraticBezier):
                first, middle, last = complex_points(segment)
                run.append([first, (first + 2 * middle) / 3, (last + 2 * middle) / 3, last])
            elif abs(np.diff(ends := complex_points(segment))) > 1e-9:
                run.extend(straight_cubics(ends, False))
        if run:
            subpaths.append((np.array(run), closed))
    return subpaths


def sample_cubics(runs: Any, tolerance: float, longest: float) -> Any:
    """Flattens a (paths, cubics, 4) array at the same t in every path, for morphing."""
    bends = 6 * abs(np.diff(runs, 2)).max(axis=(0, 2))
    counts = np.array([_step_count(bend, tolerance) for bend in bends.tolist()])
    lengths = abs(np.diff(runs)).sum(axis=2).max(axis=0)
    counts = np.maximum(counts, np.minimum(lengths / longest + 1, _MOST_STEPS).astype(int))
    cubic_indices, within = run_indices(counts)
    t = within / counts[cubic_indices]
    weights = np.transpose([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    return np.hstack([(runs[:, cubic_indices] * weights).sum(axis=2), runs[:, -1, -1:]])
