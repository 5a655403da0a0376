"""Fills and strokes whose points move, as faces that hold for a while. Points are complex."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.drawings.matching import signed_area
from engine.geometry.boxes import spread
from engine.geometry.outline import triangles
from engine.render.meshes import LONGEST_MITRE

MovingLines = list[tuple[Any, bool]]  # each (moments, n) points, and whether it is closed
_FAN_ANGLE = math.radians(25)  # between the spokes of a round join


class MorphMesh(NamedTuple):
    points: Any  # (moments, n): those of the rings in turn, then any that are inside
    rings: list[tuple[int, int]]  # each one's length, and 1 if it runs clockwise round its area
    faces: list[Any]  # for each step between moments, (m, 4) numbers of points
    error: float = 0  # how far it is from its true shape within a step, as a part of its area


def _directions(rings: Any) -> Any:
    """The direction from each point to the next. One of no length takes that before it."""
    steps = np.roll(rings, -1, axis=-1) - rings
    has_length = abs(steps) > 1e-7
    if not has_length.all():
        last = np.maximum.accumulate(np.where(has_length, np.arange(steps.shape[-1]), -1), axis=-1)
        steps = np.take_along_axis(steps, np.where(last < 0, last[..., -1:], last), axis=-1)
    return steps / np.maximum(abs(steps), 1e-300)


def mitres(rings: Any, longest: Any = LONGEST_MITRE) -> Any:
    """Outwards from a ring that runs clockwise, so that both edges move by 1."""
    after = _directions(rings) * -1j
    before = np.roll(after, 1, axis=-1)
    offsets = (before + after) / np.maximum(1 + (before.conj() * after).real, 1e-9)
    return offsets / np.maximum(abs(offsets) / longest, 1)


def stroke_mesh(lines: MovingLines, radii: Any, join: str, cap: str, limit: float) -> MorphMesh:
    """A line is two strips, one on each side. An open one's go there and back, round its ends."""
    edges, centres, error = [], [], 0.0
    for points, closed in lines:
        if not closed and cap == "square":
            points = points.copy()
            points[:, [0, -1]] += _directions(points)[:, [0, -2]] * (-1, 1) * radii[:, None]
        for loop in (
            [points, points[:, ::-1]] if closed else [np.hstack([points, points[:, -2:0:-1]])]
        ):
            after = _directions(loop) * -1j
            lengths = abs(np.roll(loop, -1, axis=1) - loop) / np.maximum(radii[:, None], 1e-9)
            room = np.minimum(lengths, np.roll(lengths, 1, axis=1))  # for an inner corner
            # A line that swings in one step gets thinner on the way.
            narrowing = 1 - abs(after[1:] + after[:-1]) / 2
            error = max(error, narrowing[lengths[1:] > 1].max(initial=0) / 20)
            before = np.roll(after, 1, axis=1)
            turns = np.angle(after * before.conj())
            turns[turns < 1e-6 - math.pi] = math.pi  # it doubles back, so both sides are outer ones
            is_folded = turns < -math.pi / 2  # an inner mitre would pinch the line
            is_round = np.full(loop.shape[1], join == "round")
            is_fanned = (turns.max(0) > _FAN_ANGLE) & (
                (join != "miter") | (np.cos(turns / 2).min(0) * limit < 1)
            )
            is_fanned |= is_folded.any(axis=0)
            if not closed:
                ends = [0, points.shape[1] - 1]
                turns[:, ends], is_round[ends], is_fanned[ends] = math.pi, cap == "round", True
            fans = np.ceil(turns.max(0) / _FAN_ANGLE).clip(1)
            spokes = 1 + is_fanned * np.where(is_round, fans, 1).astype(int)
            index, spoke = spread(spokes)
            fanned = before[:, index] * np.exp(
                1j * turns[:, index] * spoke / np.maximum(spokes[index] - 1, 1)
            )
            mitred = np.where(turns > 0, mitres(loop, limit), mitres(loop, np.maximum(room, 2)))[
                :, index
            ]
            is_sharp = (join != "miter") | (np.cos(turns / 2) * limit < 1)
            outwards = np.where(
                (is_fanned & is_sharp & (turns > 0) | is_folded)[:, index], fanned, mitred
            )
            edges.append(loop[:, index] + outwards * radii[:, None])
            centres.append(loop[:, index])
    counts = [edge.shape[1] for edge in edges]
    indices, following = np.arange(sum(counts)), next_indices(counts)
    faces = np.transpose([indices, following, following + len(indices), indices + len(indices)])
    return MorphMesh(
        np.hstack(edges + centres), [(n, 1) for n in counts], [faces] * (len(radii) - 1), error
    )


def next_indices(counts: list[int]) -> Any:
    """For the points of rings that are listed in turn: the number of the next one round."""
    following, ends = np.arange(1, sum(counts) + 1), np.cumsum(counts)
    following[ends - 1] -= counts
    return following


def _triangulate(rings: list[Any], shells: list[int]) -> Any:
    """None if it crosses itself. Each ring's holder is the ring that it is a hole in, or itself."""
    import shapely

    points = np.concatenate(rings)
    # Points in one place, or in one line, may part later, so each must be a corner.
    points = points + np.exp(2.4j * np.arange(len(points)) ** 2) * 1e-6 * np.ptp(points.real)
    loops = np.split(
        np.transpose([points.real, points.imag]), np.cumsum(list(map(len, rings)))[:-1]
    )
    faces = []
    for shell in dict.fromkeys(shells):
        holes = [
            loops[index]
            for index, shell_index in enumerate(shells)
            if shell_index == shell != index
        ]
        if not (polygon := shapely.Polygon(loops[shell], holes)).is_valid:
            return None
        faces.append(triangles(polygon) @ (1, 1j))
    order, corners = np.argsort(points), np.concatenate(faces)
    if not np.isin(corners, points).all():  # it had to be repaired
        return None
    return order[np.searchsorted(points, corners, sorter=order)][:, [0, 1, 2, 2]]


def _shell_indices(rings: list[Any], is_even_odd: bool) -> list[int]:
    import shapely

    shells, areas = list(range(len(rings))), [signed_area(ring) for ring in rings]
    shapes = [shapely.Polygon(np.transpose([r.real, r.imag])) for r in rings] if rings[1:] else []
    for index, ring in enumerate(rings if shapes else ()):
        inside = shapely.contains_xy(np.array(shapes)[:, None], ring.real, ring.imag).all(axis=1)
        containing = np.flatnonzero(inside).tolist()
        if len(containing) % 2:
            shell_index = min(containing, key=lambda other: abs(areas[other]))
            shells[index] = (
                shell_index if is_even_odd or areas[index] * areas[shell_index] < 0 else index
            )
    return shells


def fill_mesh(lines: MovingLines, is_even_odd: bool) -> MorphMesh | None:
    """Its faces are found again only for a step in which some would flip."""
    rings = [points for points, _ in lines]
    mean_rings = [ring.mean(axis=0) for ring in rings]
    shells, points = _shell_indices(mean_rings, is_even_odd), np.hstack(rings)
    total_area = max(sum(abs(signed_area(ring)) for ring in mean_rings), 1e-12)

    def error(faces: Any, step: int) -> float:
        areas = signed_area(points[step : step + 2, faces[:, :3]])
        return float(np.maximum(-areas, 0).sum(axis=1).max() / total_area)

    steps: list[Any] = []
    for step in range(len(points) - 1):
        faces = steps[-1] if steps else None
        if faces is None or error(faces, step) > 1e-5:
            retriangulated = _triangulate(
                [ring[step : step + 2].mean(axis=0) for ring in rings], shells
            )
            if retriangulated is None and faces is None:
                retriangulated = _triangulate([ring[step] for ring in rings], shells)
            faces = faces if retriangulated is None else retriangulated
        steps.append(faces)
    if (last := steps[-1]) is None:
        return None
    first = next((faces for faces in steps if faces is not None), last)
    steps = [first if faces is None else faces for faces in steps]
    windings = [
        (len(ring), 1 if (signed_area(ring) > 0) == (shell_index == index) else -1)
        for index, (ring, shell_index) in enumerate(zip(mean_rings, shells, strict=True))
    ]
    return MorphMesh(points, windings, steps, max(map(error, steps, range(len(steps)))))
