"""The terrain and occluders that cast shadows, as edges and triangles in the world.

Points are complex numbers. A *cut* is an edge along a terrain cell's border, where the solid goes
on into the next cell.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.lighting.components import Occluder
from engine.features.graphics.silhouettes import silhouette, watch_drawable_outlines
from engine.features.terrain import TerrainMap
from engine.features.terrain.cells import (
    CELL_SIZE,
    Bounds,
    Key,
    TerrainCell,
    bounds_of,
    key_range,
    keys_over,
    outline_in,
    union_of,
)
from engine.geometry.caching import cache_by_geometry
from engine.geometry.outline import Boundary, Outline, boundary_of, triangles
from engine.geometry.pose import Pose
from engine.render.outlines import OUTLINE_FIELDS
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.world.hierarchy import poses

_VAST = 2048**2  # square pixels; a larger tile layer is too slow to turn into terrain all at once
_LONGEST_BEAM = 8192.0  # px, beside such a layer
_UNKNOWN_THICKNESS = 1e9  # the thickness of a wall whose far side was not found
_HASH = np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F, 0x369DEA0F31A53F85])
_TOLERANCE = 0.2  # pixels by which an occluder's edges may stray from its curves


class ShadowGeometry(NamedTuple):
    """Each edge runs so that the solid is on its right, with y down."""

    edges: Any  # (n, 4): the point before, the start, the end, and the point after
    thickness: Any  # (n,): of the wall behind each edge; negative if two occluders share it
    triangles: Any  # (m, 3): they cover the solid's interior

    @staticmethod
    def joined(parts: list["ShadowGeometry"]) -> "ShadowGeometry":
        return ShadowGeometry(*map(np.concatenate, zip(NO_GEOMETRY, *parts, strict=True)))


NO_GEOMETRY = ShadowGeometry(np.zeros((0, 4), complex), np.zeros(0), np.zeros((0, 3), complex))


class Beam(NamedTuple):
    """The strip of a sun's rays that fall on a disc. Anything in it can shade the disc."""

    centre: complex
    radius: float
    angle: float  # radians: the direction in which the rays travel
    length: float  # towards the sun, from the disc's rim
    spread: float = 0  # how much wider it gets on each side, for each pixel towards the sun

    def upstream(self, points: Any) -> Any:
        """How far points are from the centre: towards the sun (real), and sideways (imaginary)."""
        return (self.centre - points) * np.exp(-1j * self.angle)

    def bounds(self, margin: float) -> Bounds:
        """A box round all that `touches` accepts, for circles with a radius of `margin`."""
        near, far = -self.radius - margin, self.length + self.radius + margin
        side = -near + self.spread * (far - near)
        corners = np.add.outer([near, far], [1j * side, -1j * side]) * np.exp(1j * self.angle)
        x, y = (self.centre - corners).real, (self.centre - corners).imag
        return x.min(), y.min(), x.max(), y.max()

    def touches(self, points: Any, radii: Any) -> Any:
        """Whether each circle overlaps the beam. It errs towards yes."""
        offset, margin = self.upstream(points), self.radius + radii
        is_along = (offset.real > -margin) & (offset.real < self.length + margin)
        return is_along & (abs(offset.imag) < margin + self.spread * (abs(offset.real) + margin))

    def is_blocked_by(self, edges: Any) -> bool:
        """Whether the edges that are well sunward of the disc leave no gap across the beam."""
        ends = self.upstream(edges[:, 1:3])
        ends = ends[(ends.real > self.radius + CELL_SIZE).all(axis=1)].imag
        side = self.radius + self.spread * (self.length + self.radius)
        spans = np.vstack([np.sort(ends).clip(-side, side), [(-side, -side), (side, side)]])
        lows, highs = spans[spans[:, 0].argsort()].T
        return bool((lows[1:] <= np.maximum.accumulate(highs)[:-1] + 1e-3).all())


def cross(a: Any, b: Any) -> Any:
    return a.real * b.imag - a.imag * b.real


def crossings(edges: Any, start: Any, direction: Any) -> tuple[Any, Any]:
    """Casts the ray `start + t * direction` at each edge.

    Returns t, or infinity for a miss; and whether the ray enters the solid there.
    """
    starts, ends = edges[:, 1] - start, edges[:, 2] - start
    before, after = cross(direction, starts), cross(direction, ends)
    with np.errstate(all="ignore"):
        t = cross(starts, ends) / (after - before)
    return np.where(((before > 0) != (after > 0)) & (t > 0), t, np.inf), before > 0


def _with_thickness(geometry: ShadowGeometry, other_edges: Any) -> ShadowGeometry:
    """Sets each edge's thickness: how far it is from its middle, straight in, to another edge."""
    found = []
    # In chunks, to bound the memory for testing every edge against every other.
    chunk_count = len(geometry.edges) * len(other_edges) // 500_000 + 1
    for edges in np.array_split(geometry.edges, chunk_count):
        along = (edges[:, 2] - edges[:, 1])[:, None]
        inwards = 1j * along / abs(along)
        middles = edges[:, 1:2] + along / 2 + inwards * 1e-3
        distances, _ = crossings(other_edges, middles, inwards)
        found.append(distances.min(axis=1, initial=_UNKNOWN_THICKNESS))
    return geometry._replace(thickness=np.concatenate(found))


def _merge_seams(snapshots: list[ShadowGeometry]) -> list[ShadowGeometry]:
    """Joins occluders that share whole edges, as tiles do, into one wall.

    `snapshots` is the same geometry at different times. The shared edges are kept, for a lamp that
    is inside an occluder, and are marked by a negative thickness.
    """
    edges = snapshots[0].edges

    def hashes(starts: Any, ends: Any) -> Any:
        """A key for each edge, from its ends rounded to 1/16 px.

        The offset of 0.37 keeps round coordinates away from a rounding boundary.
        """
        rounded = np.floor(np.array([starts, ends]).view(float) * 16 + 0.37).astype(np.int64)
        return rounded.reshape(2, -1, 2).transpose(1, 0, 2).reshape(-1, 4) @ _HASH

    edge_keys = hashes(edges[:, 1], edges[:, 2])
    order = edge_keys.argsort()

    def twins(starts: Any, ends: Any) -> tuple[Any, Any]:
        """The indices of those edges that have a twin running the other way, and of their twins."""
        reversed_keys = hashes(ends, starts)
        found = order.take(edge_keys.searchsorted(reversed_keys, sorter=order), mode="clip")
        at = np.flatnonzero(edge_keys[found] == reversed_keys)
        return at, found[at]

    if not len(edges) or not len(shared := twins(edges[:, 1], edges[:, 2])[0]):
        return snapshots
    linked = np.array([each.edges for each in snapshots])
    # Each edge's neighbours are re-linked past the shared edges. Twice, since three tiles meet at
    # an inner corner.
    for _ in range(2):
        at, twin = twins(linked[0, :, 2], linked[0, :, 3])
        linked[:, at, 3] = [each.edges[twin, 3] for each in snapshots]
        at, twin = twins(linked[0, :, 0], linked[0, :, 1])
        linked[:, at, 0] = [each.edges[twin, 0] for each in snapshots]
    thickness = snapshots[0].thickness.copy()
    thickness[shared] *= -1
    for relinked, each in zip(linked, snapshots, strict=True):
        relinked[shared] = each.edges[shared]
    return [
        ShadowGeometry(relinked, thickness, each.triangles)
        for relinked, each in zip(linked, snapshots, strict=True)
    ]


def _edges_of(boundary: Boundary, is_cut: Any) -> Any:
    """An edge that leads to a cut, and so into the next cell, is assumed to continue straight."""
    start, end = boundary.starts @ (1, 1j), boundary.ends @ (1, 1j)
    before = np.where(is_cut[boundary.previous], 2 * start - end, start[boundary.previous])
    after = np.where(is_cut[boundary.next], 2 * end - start, end[boundary.next])
    return np.array([before, start, end, after]).T


@cache_by_geometry
def _terrain_geometry(key: Key, *fragments: Any) -> tuple[ShadowGeometry, Any]:
    """The fragments' geometry, with no thickness yet, and the cuts along their cell's border."""
    if not fragments or (area := union_of(*fragments)).is_empty:
        return NO_GEOMETRY, NO_GEOMETRY.edges
    boundary, is_exposed, _ = outline_in(key, *fragments)
    edges = _edges_of(boundary, ~is_exposed)
    exposed, inside = edges[is_exposed], triangles(area) @ (1, 1j)
    return ShadowGeometry(exposed, np.zeros(len(exposed)), inside), edges[~is_exposed]


@lru_cache(maxsize=4096)
def _outline_geometry(outline: Outline) -> ShadowGeometry:
    area = outline.area.simplify(_TOLERANCE)
    if area.is_empty:
        return NO_GEOMETRY
    boundary = boundary_of(area)
    edges = np.ascontiguousarray(_edges_of(boundary, np.zeros(len(boundary.starts), bool)))
    return _with_thickness(ShadowGeometry(edges, None, triangles(area) @ (1, 1j)), edges)


@dataclass(eq=False)
class _CellGeometry:
    """One terrain cell's geometry. Thickness is measured later, since it needs the neighbours."""

    geometry: ShadowGeometry
    cuts: Any
    is_measured: bool = False


def _to_world(points: Any, pose: Pose, owners: Any) -> Any:
    """From entities' coordinates to the world's. `owners` indexes `pose` for each row of points."""
    turn = (pose.scale * np.exp(1j * np.radians(pose.angle))).take(owners)[:, None]
    if pose.mirror.min() < 0:  # reversed, so that the solid stays on the right
        points = np.where(pose.mirror[owners, None] < 0, -points[:, ::-1].conj(), points)
    return points * turn + (pose.x + 1j * pose.y).take(owners)[:, None]


class ShadowCasters:
    """Gathers and caches shadow geometry. It only reads the game, so frames and rules share it."""

    def __init__(self, scene: SceneInstance) -> None:
        world = self.world = scene.world
        self.terrain_map, self.stacking = scene.resource(TerrainMap), scene.resource(Stacking)
        self.store = world.store(Occluder)
        self._outline_changes = [self.store.watch(*OUTLINE_FIELDS), *watch_drawable_outlines(world)]
        self._local: dict[int, ShadowGeometry] = {}  # by row, in the entity's own coordinates
        self._outline_version = 0
        self._radii: Any = np.zeros(0)  # by row: the occluder's bounding radius
        self._cells: dict[Key, _CellGeometry] = {}
        self._terrain_version = 0
        # Each of these caches one step's last result. Its first element is what that was made from.
        self._nearby: tuple[bytes, ShadowGeometry, list[Any]] | None = None
        self._posed: tuple[object, tuple[list[ShadowGeometry], Any]] | None = None
        self._merged: tuple[list[ShadowGeometry], list[ShadowGeometry]] = [], []
        self._joined_terrain: tuple[object, ShadowGeometry] | None = None
        self._cell_centres: tuple[list[TerrainCell], Any] = [], np.zeros(0, complex)
        self._changed_cells: set[Key] = set()
        self.terrain_map.watchers.append(self._changed_cells)
        self._regenerated: list[Bounds] = []
        self.terrain_map.source_watchers.append(self._regenerated)
        self._visibility_changes = world.transform.watch("visible")

    @property
    def version(self) -> Hashable:
        self._refresh_occluders()
        columns = (column.version for column in self.world.pose_columns)
        return self.terrain_version, self.stacking.version, self._outline_version, *columns

    def geometry_in(
        self, bounds: Bounds, rewinds: tuple[float, ...] = (0,), beams: Sequence[Beam] = ()
    ) -> list[ShadowGeometry]:
        """The geometry that may overlap a box or a beam, once for each of `rewinds`.

        A rewind is a time within the last tick: 0 for now, and 1 for a tick ago.
        """
        self._refresh_terrain()
        cells, (in_beams, sunward) = self.terrain_map.cells_over(bounds), self._cells_in(beams)
        key = self._terrain_version, cells, in_beams, sunward
        if self._joined_terrain is None or self._joined_terrain[0] != key:
            # A cell outside the box gives only its edges: its inside and thickness are not seen.
            near = set(cells)
            edges = [
                self._cell_geometry(cell).geometry.edges for cell in in_beams if cell not in near
            ]
            # Where a beam starts inside terrain, the cells' own borders stop its rays.
            edges += [self._cell_geometry(cell).cuts for cell in sunward]
            far_edges = np.concatenate([NO_GEOMETRY.edges, *edges])
            parts = [
                *map(self._measured_cell, cells),
                ShadowGeometry(far_edges, np.zeros(len(far_edges)), NO_GEOMETRY.triangles),
            ]
            self._joined_terrain = key, ShadowGeometry.joined(parts)
        occluders = self.occluders(bounds, rewinds, beams)[0]
        if self._merged[0] is not occluders:
            self._merged = occluders, _merge_seams(occluders)
        return [
            ShadowGeometry.joined([self._joined_terrain[1], moving]) for moving in self._merged[1]
        ]

    def _cells_in(self, beams: Sequence[Beam]) -> tuple[list[TerrainCell], list[TerrainCell]]:
        """The terrain cells that the beams pass through, and the cells at their sunward ends."""
        if not beams:
            return [], []
        boxes = (source.bounds for source in self.terrain_map.sources.values())
        if any((right - left) * (bottom - top) > _VAST for left, top, right, bottom in boxes):
            beams = [self._until_blocked(beam) for beam in beams]
            cells = list(dict.fromkeys(cell for beam in beams for cell in self._cells_under(beam)))
        else:
            sides = np.array([beam.bounds(2 * CELL_SIZE) for beam in beams])
            cells = self.terrain_map.cells_over(
                (*sides[:, :2].min(axis=0), *sides[:, 2:].max(axis=0))
            )
        if cells is not self._cell_centres[0]:
            keys = np.reshape([cell.key for cell in cells], (-1, 2)) @ (1, 1j)
            self._cell_centres = cells, (keys + 0.5 + 0.5j) * CELL_SIZE
        centres = self._cell_centres[1]
        is_inside, is_sunward = np.zeros((2, len(cells)), bool)
        for beam in beams:
            is_inside |= (touched := beam.touches(centres, CELL_SIZE))
            is_sunward |= touched & (
                beam.upstream(centres).real > beam.radius + beam.length - CELL_SIZE
            )
        inside, sunward = (
            [cells[at] for at in np.flatnonzero(each)] for each in (is_inside, is_sunward)
        )
        return inside, sunward

    def _until_blocked(self, beam: Beam) -> Beam:
        """Shortens a beam to where terrain stops all of it, to spare the tiles beyond."""
        length, longest = 4.0 * CELL_SIZE, min(beam.length, _LONGEST_BEAM)
        while length < longest:
            part = beam._replace(length=length)
            found = map(self._cell_geometry, self._cells_under(part))
            edges = [each for cell in found for each in (cell.geometry.edges, cell.cuts)]
            if part.is_blocked_by(np.concatenate([NO_GEOMETRY.edges, *edges])):
                return part
            length *= 2
        return beam._replace(length=longest)

    def _cells_under(self, beam: Beam) -> list[TerrainCell]:
        left, top, right, bottom = key_range(beam.bounds(2 * CELL_SIZE))
        keys = np.add.outer(np.arange(left, right + 1), 1j * np.arange(top, bottom + 1))
        keys = keys[beam.touches((keys + 0.5 + 0.5j) * CELL_SIZE, CELL_SIZE)]
        columns, rows = keys.real.astype(int).tolist(), keys.imag.astype(int).tolist()
        return list(filter(None, map(self.terrain_map.cell, zip(columns, rows, strict=True))))

    def terrain_edges(self, bounds: Any) -> Any:
        """The start and end of each edge of terrain in the cells that a box touches."""
        self._refresh_terrain()
        edges = (self._cell_geometry(c).geometry.edges for c in self.terrain_map.cells_over(bounds))
        return np.concatenate([NO_GEOMETRY.edges, *edges])[:, 1:3]

    @property
    def terrain_version(self) -> int:
        self._refresh_terrain()
        return self._terrain_version

    def _refresh_terrain(self) -> None:
        """Drops the geometry of changed terrain cells, and marks their neighbours to remeasure."""
        self.terrain_map.place_pieces()
        if changed_rows := self._visibility_changes:
            for terrain in self.terrain_map.pieces_under(changed_rows):
                self._changed_cells.update(terrain.fragments)
            for record, source in self.terrain_map.sources.items():
                if any(each.row in changed_rows for each in record.self_and_ancestors()):
                    self._regenerated.append(source.bounds)
            changed_rows.clear()
        for left, top, right, bottom in map(key_range, self._regenerated):
            self._changed_cells.add((left, top))  # even if none is cached, for the version
            self._changed_cells.update(
                (i, j) for i, j in self._cells if left <= i <= right and top <= j <= bottom
            )
        self._regenerated.clear()
        for key in self._changed_cells if self._cells else ():
            self._cells.pop(key, None)
            for near in keys_over(*bounds_of(key, margin=1)):
                if near in self._cells:
                    self._cells[near].is_measured = False
        self._terrain_version += bool(self._changed_cells)
        self._changed_cells.clear()

    def _measured_cell(self, cell: TerrainCell) -> ShadowGeometry:
        """A cell's geometry, with its thickness measured."""
        cached = self._cell_geometry(cell)
        if not cached.is_measured and len(cached.geometry.edges):
            near = self.terrain_map.cells_over(bounds_of(cell.key, margin=1))
            edges = np.concatenate([self._cell_geometry(each).geometry.edges for each in near])
            cached.geometry, cached.is_measured = _with_thickness(cached.geometry, edges), True
        return cached.geometry

    def _cell_geometry(self, cell: TerrainCell) -> _CellGeometry:
        if cell.key not in self._cells:
            pieces = [
                fragment
                for terrain, fragment in cell.all_fragments.items()
                if terrain.solid and terrain.material.shadows and terrain.is_visible
            ]
            self._cells[cell.key] = _CellGeometry(*_terrain_geometry(cell.key, *pieces))
        return self._cells[cell.key]

    def occluders(
        self, bounds: Any, rewinds: tuple[float, ...], beams: Sequence[Beam] = ()
    ) -> tuple[list[ShadowGeometry], Any]:
        """The occluders' geometry for each of `rewinds`, and the entity row of each edge."""
        self._refresh_occluders()
        rows = self.store.group.rows
        if not len(rows):
            return [NO_GEOMETRY] * len(rewinds), rows
        layers, _, visible = self.stacking.order(rows)
        all_poses = [poses(self.world, rows, rewind) for rewind in rewinds]
        left, top, right, bottom = bounds
        is_near = np.zeros(len(rows), bool)
        for x, y, _, scale, _ in all_poses:
            radii = self._radii[rows] * scale
            gap_x, gap_y = np.maximum(left - x, x - right), np.maximum(top - y, y - bottom)
            is_near |= (gap_x < radii) & (gap_y < radii)
            for beam in beams:
                is_near |= beam.touches(x + 1j * y, radii)
        near = np.flatnonzero(is_near & visible & self.stacking.is_level[layers])
        rows_key = rows[near].tobytes()
        if self._nearby is None or self._nearby[0] != rows_key:
            parts = [self._local[row] for row in rows[near].tolist()]
            counts = np.array([(len(part.edges), len(part.triangles)) for part in parts], int)
            owners = [np.repeat(np.arange(len(near)), each) for each in counts.reshape(-1, 2).T]
            self._nearby = rows_key, ShadowGeometry.joined(parts), owners
        # The owners say which of the nearby occluders each edge and each triangle belongs to.
        _, local, (edge_owners, triangle_owners) = self._nearby
        key = self._outline_version, rewinds, rows_key, np.array(all_poses)[..., near].tobytes()
        if self._posed is None or self._posed[0] != key:
            edge_owners, triangle_owners = near[edge_owners], near[triangle_owners]
            snapshots = [
                ShadowGeometry(
                    _to_world(local.edges, pose, edge_owners),
                    local.thickness * pose.scale[edge_owners],
                    _to_world(local.triangles, pose, triangle_owners),
                )
                for pose in all_poses
            ]
            self._posed = key, (snapshots, rows[edge_owners])
        return self._posed[1]

    def _refresh_occluders(self) -> None:
        """Rebuilds the geometry of each occluder whose outline has changed."""
        changed, *outline_sources = self._outline_changes
        for rows in outline_sources:
            changed.update(self._local.keys() & rows)
            rows.clear()
        for row in self.world.take_changes(changed) if changed else ():
            self._nearby, self._outline_version = None, self._outline_version + 1
            self._local.pop(row, None)
            record = self.world.records[row]
            if self.store.has(row) and record.alive:
                try:
                    local = _outline_geometry(silhouette(self.world, self.store, row))
                except Invalid as error:
                    raise record.located_error(error) from None
                if len(self._radii) <= row:
                    self._radii = np.resize(self._radii, self.store.capacity)
                self._local[row], self._radii[row] = local, abs(local.edges).max(initial=0)
