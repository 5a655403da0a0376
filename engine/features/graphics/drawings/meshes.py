"""Fills and strokes whose points move, as faces that hold for a while. Points are complex."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.drawings.matching import area_of
from engine.geometry.boxes import spread
from engine.geometry.outline import triangles
from engine.render.meshes import LONGEST_MITRE

Lines = list[tuple[Any, bool]]  # each (moments, n) points, and whether it is closed
_FAN = math.radians(25)  # between the spokes of a round join


class MorphMesh(NamedTuple):
    points: Any  # (moments, n): those of the rings in turn, then any that are inside
    rings: list[tuple[int, int]]  # each one's length, and 1 if it runs clockwise round its area
    faces: list[Any]  # for each step between moments, (m, 4) numbers of points
    strain: float = 0  # how far it is from its true shape within a step, as a part of its area


def _ways(rings: Any) -> Any:
    """The direction from each point to the next. One of no length takes that before it."""
    steps = np.roll(rings, -1, axis=-1) - rings
    is_real = abs(steps) > 1e-7
    if not is_real.all():
        last = np.maximum.accumulate(np.where(is_real, np.arange(steps.shape[-1]), -1), axis=-1)
        steps = np.take_along_axis(steps, np.where(last < 0, last[..., -1:], last), axis=-1)
    return steps / np.maximum(abs(steps), 1e-300)


def mitres(rings: Any, longest: Any = LONGEST_MITRE) -> Any:
    """Outwards from a ring that runs clockwise, so that both edges move by 1."""
    after = _ways(rings) * -1j
    before = np.roll(after, 1, axis=-1)
    found = (before + after) / np.maximum(1 + (before.conj() * after).real, 1e-9)
    return found / np.maximum(abs(found) / longest, 1)


def stroke_mesh(lines: Lines, radii: Any, join: str, cap: str, limit: float) -> MorphMesh:
    """A line is two strips, one on each side. An open one's go there and back, round its ends."""
    edges, middles, strain = [], [], 0.0
    for points, closed in lines:
        if not closed and cap == "square":
            points = points.copy()
            points[:, [0, -1]] += _ways(points)[:, [0, -2]] * (-1, 1) * radii[:, None]
        for loop in (
            [points, points[:, ::-1]] if closed else [np.hstack([points, points[:, -2:0:-1]])]
        ):
            after = _ways(loop) * -1j
            lengths = abs(np.roll(loop, -1, axis=1) - loop) / np.maximum(radii[:, None], 1e-9)
            room = np.minimum(lengths, np.roll(lengths, 1, axis=1))  # for an inner corner
            # A line that swings in one step gets thinner on the way.
            narrowing = 1 - abs(after[1:] + after[:-1]) / 2
            strain = max(strain, narrowing[lengths[1:] > 1].max(initial=0) / 20)
            before = np.roll(after, 1, axis=1)
            turns = np.angle(after * before.conj())
            turns[turns < 1e-6 - math.pi] = math.pi  # it doubles back, so both sides are outer ones
            is_folded = turns < -math.pi / 2  # an inner mitre would pinch the line
            is_round = np.full(loop.shape[1], join == "round")
            is_cut = (turns.max(0) > _FAN) & (
                (join != "miter") | (np.cos(turns / 2).min(0) * limit < 1)
            )
            is_cut |= is_folded.any(axis=0)
            if not closed:
                ends = [0, points.shape[1] - 1]
                turns[:, ends], is_round[ends], is_cut[ends] = math.pi, cap == "round", True
            fans = np.ceil(turns.max(0) / _FAN).clip(1)
            spokes = 1 + is_cut * np.where(is_round, fans, 1).astype(int)
            at, within = spread(spokes)
            fanned = before[:, at] * np.exp(
                1j * turns[:, at] * within / np.maximum(spokes[at] - 1, 1)
            )
            mitred = np.where(turns > 0, mitres(loop, limit), mitres(loop, np.maximum(room, 2)))[
                :, at
            ]
            is_sharp = (join != "miter") | (np.cos(turns / 2) * limit < 1)
            outwards = np.where(
                (is_cut & is_sharp & (turns > 0) | is_folded)[:, at], fanned, mitred
            )
            edges.append(loop[:, at] + outwards * radii[:, None])
            middles.append(loop[:, at])
    counts = [edge.shape[1] for edge in edges]
    own, following = np.arange(sum(counts)), successors(counts)
    faces = np.transpose([own, following, following + len(own), own + len(own)])
    return MorphMesh(
        np.hstack(edges + middles), [(n, 1) for n in counts], [faces] * (len(radii) - 1), strain
    )


def successors(counts: list[int]) -> Any:
    """For the points of rings that are listed in turn: the number of the next one round."""
    following, ends = np.arange(1, sum(counts) + 1), np.cumsum(counts)
    following[ends - 1] -= counts
    return following


def _triangulated(rings: list[Any], holders: list[int]) -> Any:
    """None if it crosses itself. Each ring's holder is the ring that it is a hole in, or itself."""
    import shapely

    points = np.concatenate(rings)
    # Points in one place, or in one line, may part later, so each must be a corner.
    points = points + np.exp(2.4j * np.arange(len(points)) ** 2) * 1e-6 * np.ptp(points.real)
    loops = np.split(
        np.transpose([points.real, points.imag]), np.cumsum(list(map(len, rings)))[:-1]
    )
    found = []
    for shell in dict.fromkeys(holders):
        holes = [loops[at] for at, holder in enumerate(holders) if holder == shell != at]
        if not (polygon := shapely.Polygon(loops[shell], holes)).is_valid:
            return None
        found.append(triangles(polygon) @ (1, 1j))
    order, corners = np.argsort(points), np.concatenate(found)
    if not np.isin(corners, points).all():  # it had to be repaired
        return None
    return order[np.searchsorted(points, corners, sorter=order)][:, [0, 1, 2, 2]]


def _holders(rings: list[Any], is_even_odd: bool) -> list[int]:
    import shapely

    holders, areas = list(range(len(rings))), [area_of(ring) for ring in rings]
    shapes = [shapely.Polygon(np.transpose([r.real, r.imag])) for r in rings] if rings[1:] else []
    for at, ring in enumerate(rings if shapes else ()):
        inside = shapely.contains_xy(np.array(shapes)[:, None], ring.real, ring.imag).all(axis=1)
        around = np.flatnonzero(inside).tolist()
        if len(around) % 2:
            holder = min(around, key=lambda other: abs(areas[other]))
            holders[at] = holder if is_even_odd or areas[at] * areas[holder] < 0 else at
    return holders


def fill_mesh(lines: Lines, is_even_odd: bool) -> MorphMesh | None:
    """Its faces are found again only for a step in which some would flip."""
    rings = [points for points, _ in lines]
    middle = [ring.mean(axis=0) for ring in rings]
    holders, points = _holders(middle, is_even_odd), np.hstack(rings)
    whole = max(sum(abs(area_of(ring)) for ring in middle), 1e-12)

    def strain(faces: Any, step: int) -> float:
        areas = area_of(points[step : step + 2, faces[:, :3]])
        return float(np.maximum(-areas, 0).sum(axis=1).max() / whole)

    steps: list[Any] = []
    for step in range(len(points) - 1):
        faces = steps[-1] if steps else None
        if faces is None or strain(faces, step) > 1e-5:
            fresh = _triangulated([ring[step : step + 2].mean(axis=0) for ring in rings], holders)
            if fresh is None and faces is None:
                fresh = _triangulated([ring[step] for ring in rings], holders)
            faces = faces if fresh is None else fresh
        steps.append(faces)
    if (last := steps[-1]) is None:
        return None
    first = next((faces for faces in steps if faces is not None), last)
    steps = [first if faces is None else faces for faces in steps]
    senses = [
        (len(ring), 1 if (area_of(ring) > 0) == (holder == at) else -1)
        for at, (ring, holder) in enumerate(zip(middle, holders, strict=True))
    ]
    return MorphMesh(points, senses, steps, max(map(strain, steps, range(len(steps)))))
