"""The array forms of `queries.cast_ray` and `within`. Points and vectors are complex numbers."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.features.physics.collision_world import PROBE_RADIUS
from engine.features.physics.queries import INSIDE_DEPTH, MOST_SECTIONS
from engine.features.physics.swept_shapes import ONEWAY_COSINE
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Edge, TerrainCell, cell_count, cell_index
from engine.geometry.boxes import OUTWARDS, overlaps
from engine.geometry.edge_table import EDGE, EdgePairs, EdgeTable, edges_of
from engine.geometry.neighbours import boxes_around
from engine.geometry.sweep import TOUCH_DEPTH
from engine.runtime.scene import SceneInstance

_SECTION = 128  # px; rays advance a section at a time, and those that have hit drop out
_BATCH_SIZE = 4096  # queries, to bound the memory in use


class _CellArrays(NamedTuple):
    """A terrain cell's edges. Each is a shape with two sides."""

    source: list[Edge]  # the cell replaces this list when it changes
    edges: bytes
    attributes: (
        Any  # (7, n): left, top, right, bottom, the owner's row, and the x and y of its `up`
    )


class _Shapes(NamedTuple):
    """Colliders, oldest first, and then edges of terrain."""

    table: EdgeTable
    boxes: Any
    rows: Any
    up: Any  # the solid side of a one-way shape, or 0
    colliders: int  # how many of the shapes are colliders


class BatchQueries:
    """`ignored` has a row for each query, or -1. That entity and its descendants are left out."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.physics = scene.world, scene.resource(PhysicsWorld)
        self._cells: WeakKeyDictionary[TerrainCell, _CellArrays] = WeakKeyDictionary()

    def cast_rays(
        self, origins: Any, angles: Any, lengths: Any, selector: str | None, ignored: Any
    ) -> tuple[Any, Any, Any]:
        """For each ray: the row that it hits or -1, the distance, and the normal."""
        self.physics.refresh()
        directions, sections = (
            np.exp(1j * np.radians(angles)),
            np.maximum(_SECTION, lengths / MOST_SECTIONS),
        )
        rows, distances = np.full(len(origins), -1), lengths.copy()
        normals, wanted = np.zeros(len(origins), complex), self._wanted(selector, sensors=False)
        for rays in _batches(len(origins)):
            section_number = 0
            while len(
                rays := rays[(rows[rays] < 0) & (section_number * sections[rays] < lengths[rays])]
            ):
                near, far = (
                    np.minimum(n * sections[rays], lengths[rays])
                    for n in (section_number, section_number + 1)
                )
                hit, *found = self._cast_section(
                    origins[rays],
                    directions[rays],
                    near,
                    far,
                    wanted,
                    ignored[rays],
                    selector is None,
                )
                rows[rays[hit]], distances[rays[hit]], normals[rays[hit]] = found
                section_number += 1
        return rows, np.where(rows < 0, distances, distances.round(3)), normals

    def _cast_section(
        self,
        origins: Any,
        directions: Any,
        near: Any,
        far: Any,
        wanted: Any,
        ignored: Any,
        has_one_way: bool,
    ) -> tuple[Any, Any, Any, Any]:
        """The rays that hit something between two distances, each with row, distance and normal."""
        first, last = (boxes_around(origins + directions * each, 0.01) for each in (near, far))
        boxes = np.concatenate([np.minimum(first, last)[:2], np.maximum(first, last)[2:]])
        shapes = self._shapes_over(boxes, wanted)
        ray, shape = overlaps(boxes, shapes.boxes)
        # Most of the shapes in a slanted ray's box are well clear of the ray itself.
        low, high = (shapes.boxes[i] + 1j * shapes.boxes[i + 1] for i in (0, 2))
        centre, half, heading = (
            ((low + high) / 2)[shape],
            ((high - low) / 2)[shape],
            directions[ray],
        )
        reach = half.real * abs(heading.imag) + half.imag * abs(heading.real) + 0.01
        is_kept = abs(((centre - origins[ray]) * heading.conj()).imag) <= reach
        is_kept &= ~self._is_ignored(shapes.rows[shape], ignored[ray])
        ray, shape = ray[is_kept], shape[is_kept]

        pairs = EdgePairs(shapes.table, origins[ray], shape, PROBE_RADIUS)
        starts_inside = (shape < shapes.colliders) & (pairs.gaps() < -INSIDE_DEPTH)
        pair, distance, normal = pairs.ray_hits(directions[ray], shape >= shapes.colliders)
        is_kept = ~starts_inside[pair] & (distance <= far[ray[pair]])
        if has_one_way:
            up = shapes.up[shape[pair]]
            is_kept &= (up == 0) | ((normal * up.conj()).real > ONEWAY_COSINE)
        ray, shape = ray[pair[is_kept]], shape[pair[is_kept]]
        distance, normal = distance[is_kept], normal[is_kept]

        # Hits at the same distance are ranked as `cast_ray` ranks them.
        least = np.full(len(origins), np.inf)
        np.minimum.at(least, ray, distance)
        closing = -(normal * directions[ray].conj()).real
        is_later = (distance - least[ray]) * np.maximum(closing, 0.01) > TOUCH_DEPTH
        serials, is_terrain = (
            self.world.serials.array[shapes.rows[shape]],
            shape >= shapes.colliders,
        )
        order = np.lexsort((normal.imag, serials, is_terrain, -closing.round(6), is_later, ray))
        best = order[np.unique(ray[order], return_index=True)[1]]
        return ray[best], shapes.rows[shape[best]], distance[best], normal[best]

    def within(
        self, centres: Any, radii: Any, selector: str | None, ignored: Any
    ) -> tuple[Any, Any]:
        """Each circle's index, with the row of each thing that reaches into it, oldest first."""
        self.physics.refresh()
        radii, wanted = np.maximum(radii, PROBE_RADIUS), self._wanted(selector, sensors=True)
        found = [(np.zeros(0, np.intp),) * 2, *self._terrain_at(centres)]
        for circles in _batches(len(centres)):
            boxes = boxes_around(centres[circles], radii[circles])
            shapes = self._shapes_over(boxes, wanted)
            circle, shape = overlaps(boxes, shapes.boxes)
            circle = circles[circle]
            is_near = EdgePairs(shapes.table, centres[circle], shape, 0).gaps() < radii[circle]
            found.append((circle[is_near], shapes.rows[shape[is_near]]))
        circle, rows = map(np.concatenate, zip(*found, strict=True))
        is_kept = wanted[rows] & ~self._is_ignored(rows, ignored[circle])
        circle, rows = circle[is_kept], rows[is_kept]
        order = np.lexsort((self.world.serials.array[rows], circle))
        circle, rows = circle[order], rows[order]
        is_new = np.diff(circle, prepend=-1).astype(bool) | np.diff(rows, prepend=-1).astype(bool)
        return circle[is_new], rows[is_new]

    def _terrain_at(self, points: Any) -> Iterator[tuple[Any, Any]]:
        """The indices of the points that are inside terrain, with its rows, a cell at a time."""
        if not self.physics.terrain_map.has_terrain:
            return
        import shapely

        keys = cell_index(points.real) + 1j * cell_index(points.imag)
        order = np.argsort(keys, kind="stable")
        distinct, firsts = np.unique(keys[order], return_index=True)
        for key, pending in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
            cell = self.physics.terrain_map.cell((int(key.real), int(key.imag)))
            for piece, area in reversed(cell.all_fragments.items()) if cell else ():
                if piece.solid:
                    inside = shapely.intersects_xy(area, points.real[pending], points.imag[pending])
                    yield pending[inside], np.full(inside.sum(), piece.record.row)
                    pending = pending[~inside]

    def _wanted(self, selector: str | None, sensors: bool) -> Any:
        """By row, whether the query can find that entity. `sensors` applies with no selector."""
        wanted, colliders = (
            np.full(len(self.world.records), selector is None),
            self.physics.colliders,
        )
        if selector is not None:
            wanted[self.world.groups[selector].rows] = True
        elif not sensors:
            wanted[colliders.rows[colliders.is_sensor]] = False
        return wanted

    def _is_ignored(self, rows: Any, ignored: Any) -> Any:
        found = np.zeros(len(rows), bool)
        at = np.flatnonzero(ignored >= 0)
        rows = rows[at]
        while len(at):
            found[at[rows == ignored[at]]] = True
            rows = self.world.parents.array[rows]
            at, rows = at[rows >= 0], rows[rows >= 0]
        return found

    def _shapes_over(self, boxes: Any, wanted: Any) -> _Shapes:
        """The wanted shapes that may reach into some boxes."""
        colliders, all_boxes = self.physics.colliders, self.physics.boxes()
        bounds = np.concatenate([boxes[:2].min(axis=1), boxes[2:].max(axis=1)])[:, None]
        index, pose = overlaps(bounds, all_boxes)[1], colliders.poses()
        index = np.sort(index[wanted[colliders.rows[index]] & (pose.scale[index] > 0)])
        if len(index) > 4 * boxes.shape[1]:  # a few queries, far apart, in a large level
            index = index[np.unique(overlaps(boxes, all_boxes[:, index])[1])]
        parts = [edges_of(colliders.by_row[row].pieces) for row in colliders.rows[index].tolist()]
        counts = np.fromiter(map(len, parts), np.intp, len(parts)) // EDGE.itemsize
        index, counts = index[counts > 0], counts[counts > 0]
        cells = self._cells_over(boxes, bounds)
        attributes = np.hstack([np.zeros((7, 0)), *(cell.attributes for cell in cells)])
        table = EdgeTable(
            [*parts, *(cell.edges for cell in cells)],
            np.concatenate([counts, np.full(attributes.shape[1], 2)]),
        )
        table.place(*(part[index] for part in pose))
        up = -1j * np.exp(1j * np.radians(pose.angle[index])) * colliders.is_oneway[index]
        rows = np.concatenate([colliders.rows[index], attributes[4].astype(np.intp)])
        is_kept = np.flatnonzero(wanted[rows])
        table.counts, table.firsts = table.counts[is_kept], table.firsts[is_kept]
        return _Shapes(
            table,
            np.hstack([all_boxes[:, index], attributes[:4]])[:, is_kept] + 1e-6 * OUTWARDS,
            rows[is_kept],
            np.concatenate([up, attributes[5] + 1j * attributes[6]])[is_kept],
            len(index),
        )

    def _cells_over(self, boxes: Any, bounds: Any) -> list[_CellArrays]:
        terrain_map = self.physics.terrain_map
        if not terrain_map.has_terrain:
            return []
        distinct = [bounds.ravel().tolist()]
        if cell_count(*distinct[0]) > boxes.shape[1]:  # far apart, so most cells between are idle
            spans = cell_index(boxes)
            order = np.lexsort(spans)
            is_new = np.diff(spans[:, order], prepend=np.nan).any(axis=0)
            distinct = boxes[:, order[is_new]].T.tolist()
        cells = {cell for box in distinct for cell in terrain_map.cells_over(box) if cell.edges}
        return [self._arrays_of(cell) for cell in sorted(cells, key=lambda cell: cell.key[::-1])]

    def _arrays_of(self, cell: TerrainCell) -> _CellArrays:
        arrays = self._cells.get(cell)
        if arrays is None or arrays.source is not cell.edges:
            edges = edges_of.__wrapped__(tuple(edge.piece for edge in cell.edges))
            attributes = [
                (*e.bounds, e.owner.record.row, *(e.owner.up or (0, 0))) for e in cell.edges
            ]
            arrays = self._cells[cell] = _CellArrays(cell.edges, edges, np.array(attributes).T)
        return arrays


def _batches(count: int) -> Iterator[Any]:
    return (np.arange(at, min(at + _BATCH_SIZE, count)) for at in range(0, count, _BATCH_SIZE))
