"""Finds the corners and edges near a point, for it to snap to."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.editor.viewport import world_outlines
from engine.features.graphics.picking import BoundingRadii
from engine.render.outlines import stored_outline
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.hierarchy import poses

_WITH_EDGES = ("terrain", "collider", "block", "sprite")
_MOST_ENTITIES = 40  # that one query looks at: the nearest
_CORNER_TURN = math.radians(25)  # a smaller turn is only part of a curve


class Snap(NamedTuple):
    offset: complex = 0j
    points: tuple[complex, ...] = ()  # those that were caught, after the offset
    edges: tuple[tuple[complex, complex], ...] = ()  # that caught them


def corners_of(ring: Any) -> Any:
    steps = ring - np.roll(ring, 1)
    return ring[abs(np.angle(np.roll(steps, -1) * steps.conjugate())) > _CORNER_TURN]


def nearest_on(starts: Any, ends: Any, points: Any) -> Any:
    """The fraction of the way along each edge at which it is nearest to a point."""
    sides = ends - starts
    return np.clip(((points - starts) * sides.conjugate()).real / (abs(sides) ** 2 + 1e-12), 0, 1)


class SceneEdges:
    """The outlines of a scene's visible entities, in the world. Each is read when first needed."""

    def __init__(self, scene: SceneInstance, left_out: Collection[Record]) -> None:
        self.scene, world, stacking = scene, scene.world, scene.resource(Stacking)
        rows = world.transform.group.rows
        layers, _, is_visible = stacking.order(rows)
        is_left_out = np.isin(rows, [each.row for each in left_out])
        has_edges = np.any([world.stores[tag].has_each(rows) for tag in _WITH_EDGES], axis=0)
        # A curved shape that is not solid is mostly decoration, which would catch at everything.
        shapes = world.stores["shape"]
        for at in np.flatnonzero(shapes.has_each(rows) & ~has_edges).tolist():
            has_edges[at] = not (shapes["path"].cells[rows[at]] or shapes["spline"].cells[rows[at]])
        self._rows = rows = rows[is_visible & has_edges & stacking.is_level[layers] & ~is_left_out]
        pose, radii = poses(world, rows), scene.resource(BoundingRadii).of(rows)
        for store in (world.stores["terrain"], world.stores["collider"]):
            for at in np.flatnonzero(store.has_each(rows)).tolist():
                if outline := stored_outline(store, rows[at]):
                    radii[at] = np.fmax(radii[at], 1.5 * max(map(abs, outline.area.bounds)))
        self._centres = pose.x + 1j * pose.y
        self._radii = np.where(radii > 0, radii * pose.scale, -np.inf)
        self._outlines: dict[int, list[Any]] = {}

    def _outline(self, row: int) -> list[Any]:
        """Its edges' starts, their ends, and its corners."""
        if row not in self._outlines:
            rings = world_outlines(self.scene, self.scene.world.records[row])
            parts = [(ring, np.roll(ring, -1), corners_of(ring)) for ring in rings]
            self._outlines[row] = _joined(parts)
        return self._outlines[row]

    def snap(
        self,
        points: Any,
        reach: float,
        along: complex = 0j,
        lines: Iterable[tuple[complex, complex]] = (),
    ) -> Snap:
        """The least move that puts one of the points on a corner, or else on one or two edges.

        `along` is the only direction allowed, if there is one. `lines` count as further edges.
        """
        middle = points.mean()
        extent = abs(points - middle).max() + reach
        distances = abs(self._centres - middle)
        near = np.flatnonzero(distances <= self._radii + extent)
        rows = self._rows[near[np.argsort(distances[near])[:_MOST_ENTITIES]]].tolist()
        extra: Any = (([start], [end], []) for start, end in lines)
        starts, ends, corners = _joined([*map(self._outline, rows), *extra])
        offsets = corners[abs(corners - middle) <= extent, None] - points
        if not along and offsets.size and abs(offsets).min() < reach:
            corner, point = np.unravel_index(abs(offsets).argmin(), offsets.shape)
            return Snap(offsets[corner, point], (points[point] + offsets[corner, point],))
        is_near = abs(starts - middle) <= abs(ends - starts) + extent
        starts, ends, found = starts[is_near, None], ends[is_near, None], Snap()
        for _ in range(1 if along else 2):  # the second slides along the first edge
            moved, sides = points + found.offset, ends - starts
            with np.errstate(divide="ignore", invalid="ignore"):
                normals = 1j * sides / abs(sides)
                way = along / abs(along) if along else normals
                depth = ((starts - moved) * normals.conjugate()).real
                slope = (way * normals.conjugate()).real
                offsets = way * depth / np.where(abs(slope) > 0.2, slope, np.nan)
                on_edge = starts + sides * nearest_on(starts, ends, moved + offsets)
                is_caught = (abs(offsets) < reach) & (abs(on_edge - moved - offsets) < reach / 100)
            if not is_caught.any():
                break
            best = np.where(is_caught, abs(offsets), np.inf).argmin()
            edge, point = np.unravel_index(best, offsets.shape)
            offset, along = offsets[edge, point], sides[edge, 0]
            caught = (*(each + offset for each in found.points), moved[point] + offset)
            edges = (*found.edges, (starts[edge, 0], ends[edge, 0]))
            found = Snap(found.offset + offset, caught, edges)
        return found


def _joined(parts: list[Any]) -> list[Any]:
    return [np.concatenate([np.zeros(0, complex), *(p[at] for p in parts)]) for at in range(3)]
