"""Triangulates fills and strokes whose points move. Points are complex numbers, x + yj.

A morph is sampled at several *times*, and a *step* is the interval between two of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.drawings.matching import signed_area
from engine.geometry.boxes import run_indices
from engine.geometry.outline import triangles
from engine.render.meshes import LONGEST_MITRE

MovingLines = list[tuple[Any, bool]]  # each is (times, n) points, and whether it is closed
_FAN_ANGLE = math.radians(25)  # between the spokes of a round join


class MorphMesh(NamedTuple):
    points: Any  # (times, n): the points of each boundary ring, then any interior points
    # Each ring's point count and winding: 1 if it runs clockwise round the filled area, else -1.
    rings: list[tuple[int, int]]
    faces: list[Any]  # for each step, (m, 4) indices of points; a triangle repeats its last
    error: float = 0  # the worst deviation from the true shape, as a fraction of its area


def _directions(rings: Any) -> Any:
    """The unit vector from each point to the next. A zero-length edge copies the previous one."""
    edges = np.roll(rings, -1, axis=-1) - rings
    has_length = abs(edges) > 1e-7
    if not has_length.all():
        last = np.maximum.accumulate(np.where(has_length, np.arange(edges.shape[-1]), -1), axis=-1)
        edges = np.take_along_axis(edges, np.where(last < 0, last[..., -1:], last), axis=-1)
    return edges / np.maximum(abs(edges), 1e-300)


def mitres(rings: Any, longest: Any = LONGEST_MITRE) -> Any:
    """The offset of each corner that moves both its edges outwards by 1, on a clockwise ring."""
    after = _directions(rings) * -1j
    before = np.roll(after, 1, axis=-1)
    offsets = (before + after) / np.maximum(1 + (before.conj() * after).real, 1e-9)
    return offsets / np.maximum(abs(offsets) / longest, 1)


def stroke_mesh(lines: MovingLines, radii: Any, join: str, cap: str, limit: float) -> MorphMesh:
    """Builds each stroke from strips between its centre line and its edge.

    A closed line has a strip on each side. An open line has one that goes out and back, so that its
    caps are joins of 180 degrees. `radii` is half the width at each time.
    """
    edges, centres, error = [], [], 0.0
    for points, closed in lines:
        if not closed and cap == "square":
            points = points.copy()
            points[:, [0, -1]] += _directions(points)[:, [0, -2]] * (-1, 1) * radii[:, None]
        for loop in (
            [points, points[:, ::-1]] if closed else [np.hstack([points, points[:, -2:0:-1]])]
        ):
            # `after` and `before` are the normals of the edges after and before each point.
            after = _directions(loop) * -1j
            lengths = abs(np.roll(loop, -1, axis=1) - loop) / np.maximum(radii[:, None], 1e-9)
            room = np.minimum(lengths, np.roll(lengths, 1, axis=1))  # limits inner mitres
            # A segment that rotates within one step gets thinner on the way. That is brief and
            # local, so it counts for a twentieth of the same error in area.
            narrowing = 1 - abs(after[1:] + after[:-1]) / 2
            error = max(error, narrowing[lengths[1:] > 1].max(initial=0) / 20)
            before = np.roll(after, 1, axis=1)
            turns = np.angle(after * before.conj())
            turns[turns < 1e-6 - math.pi] = math.pi  # At a U-turn, both sides are outer corners.
            is_folded = turns < -math.pi / 2  # an inner mitre would pinch the line
            is_round = np.full(loop.shape[1], join == "round")
            is_ever_unmitred = (join != "miter") | (np.cos(turns / 2).min(0) * limit < 1)
            is_fanned = (turns.max(0) > _FAN_ANGLE) & is_ever_unmitred
            is_fanned |= is_folded.any(axis=0)
            if not closed:
                ends = [0, points.shape[1] - 1]
                turns[:, ends], is_round[ends], is_fanned[ends] = math.pi, cap == "round", True
            # A fanned corner has several edge points, or spokes: two for a bevel, more if round.
            fans = np.ceil(turns.max(0) / _FAN_ANGLE).clip(1)
            spokes = 1 + is_fanned * np.where(is_round, fans, 1).astype(int)
            index, spoke = run_indices(spokes)
            rotations = np.exp(1j * turns[:, index] * spoke / np.maximum(spokes[index] - 1, 1))
            mitred = np.where(turns > 0, mitres(loop, limit), mitres(loop, np.maximum(room, 2)))
            is_unmitred = (join != "miter") | (np.cos(turns / 2) * limit < 1)
            uses_fan = is_fanned & is_unmitred & (turns > 0) | is_folded
            outwards = np.where(uses_fan[:, index], before[:, index] * rotations, mitred[:, index])
            edges.append(loop[:, index] + outwards * radii[:, None])
            centres.append(loop[:, index])
    counts = [edge.shape[1] for edge in edges]
    indices, following = np.arange(sum(counts)), next_indices(counts)
    faces = np.transpose([indices, following, following + len(indices), indices + len(indices)])
    rings = [(count, 1) for count in counts]
    return MorphMesh(np.hstack(edges + centres), rings, [faces] * (len(radii) - 1), error)


def next_indices(counts: list[int]) -> Any:
    """For rings of these lengths, stored end to end: the index of each point's successor."""
    following, ends = np.arange(1, sum(counts) + 1), np.cumsum(counts)
    following[ends - 1] -= counts
    return following


def _triangulate(rings: list[Any], shells: list[int]) -> Any:
    """Faces as point indices, or None if the polygon is invalid. See `_shell_indices`."""
    import shapely

    points = np.concatenate(rings)
    # Jitter the points, so that coincident or collinear ones stay vertices: they may part later.
    points = points + np.exp(2.4j * np.arange(len(points)) ** 2) * 1e-6 * np.ptp(points.real)
    ring_ends = np.cumsum(list(map(len, rings)))
    loops = np.split(np.transpose([points.real, points.imag]), ring_ends[:-1])
    faces = []
    for shell in dict.fromkeys(shells):
        holes = [loops[index] for index, outer in enumerate(shells) if outer == shell != index]
        if not (polygon := shapely.Polygon(loops[shell], holes)).is_valid:
            return None
        faces.append(triangles(polygon) @ (1, 1j))
    order, corners = np.argsort(points), np.concatenate(faces)
    if not np.isin(corners, points).all():  # `triangles` had to repair the polygon
        return None
    return order[np.searchsorted(points, corners, sorter=order)][:, [0, 1, 2, 2]]


def _shell_indices(rings: list[Any], is_even_odd: bool) -> list[int]:
    """For each ring, the index of the ring that it is a hole in, or else its own index."""
    import shapely

    shells, areas = list(range(len(rings))), [signed_area(ring) for ring in rings]
    shapes = [shapely.Polygon(np.transpose([r.real, r.imag])) for r in rings] if rings[1:] else []
    for index, ring in enumerate(rings if shapes else ()):
        inside = shapely.contains_xy(np.array(shapes)[:, None], ring.real, ring.imag).all(axis=1)
        containing = np.flatnonzero(inside).tolist()
        if len(containing) % 2:
            shell = min(containing, key=lambda other: abs(areas[other]))
            shells[index] = shell if is_even_odd or areas[index] * areas[shell] < 0 else index
    return shells


def fill_mesh(lines: MovingLines, is_even_odd: bool) -> MorphMesh | None:
    """Each step reuses the last one's triangles unless some would flip. None if none are valid."""
    rings = [points for points, _ in lines]
    mean_rings = [ring.mean(axis=0) for ring in rings]
    shells, points = _shell_indices(mean_rings, is_even_odd), np.hstack(rings)
    total_area = max(sum(abs(signed_area(ring)) for ring in mean_rings), 1e-12)

    def error(faces: Any, step: int) -> float:
        """The area of the flipped triangles, as a fraction of the whole."""
        areas = signed_area(points[step : step + 2, faces[:, :3]])
        return float(np.maximum(-areas, 0).sum(axis=1).max() / total_area)

    steps: list[Any] = []
    for step in range(len(points) - 1):
        faces = steps[-1] if steps else None
        if faces is None or error(faces, step) > 1e-5:
            rebuilt = _triangulate([ring[step : step + 2].mean(axis=0) for ring in rings], shells)
            if rebuilt is None and faces is None:
                rebuilt = _triangulate([ring[step] for ring in rings], shells)
            faces = faces if rebuilt is None else rebuilt
        steps.append(faces)
    if (last := steps[-1]) is None:
        return None
    first = next((faces for faces in steps if faces is not None), last)
    steps = [first if faces is None else faces for faces in steps]
    windings = [
        (len(ring), 1 if (signed_area(ring) > 0) == (shell == index) else -1)
        for index, (ring, shell) in enumerate(zip(mean_rings, shells, strict=True))
    ]
    return MorphMesh(points, windings, steps, max(map(error, steps, range(len(steps)))))
