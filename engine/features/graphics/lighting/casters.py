"""The terrain and occluders that cast shadows, as edges and triangles in the world.

Points are complex numbers.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.lighting.components import Occluder
from engine.features.graphics.outlines import FORMS
from engine.features.graphics.silhouettes import silhouette, watch_lenders
from engine.features.terrain import Ground
from engine.features.terrain.cells import (
    SIDE,
    Bounds,
    Cell,
    Key,
    bounds_of,
    fused,
    keys_over,
    on_border,
)
from engine.geometry.outline import Outline, rings, triangles
from engine.geometry.pose import Pose
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import LARGEST
from engine.world.hierarchy import poses

_THICK = 1e9  # the thickness of a wall whose far side was not found
_HASH = np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F, 0x369DEA0F31A53F85])
_COARSENESS = 0.2  # pixels by which an occluder's edges may stray from its curves


class Solids(NamedTuple):
    """Each edge runs so that the solid is on its right, with y down."""

    edges: Any  # (n, 4): the point before, the start, the end, and the point after
    thickness: Any  # (n,): of the wall behind each edge; negative if two occluders share it
    triangles: Any  # (m, 3): the insides

    @staticmethod
    def joined(parts: list["Solids"]) -> "Solids":
        return Solids(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))


NOTHING = Solids(np.zeros((0, 4), complex), np.zeros(0), np.zeros((0, 3), complex))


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

    def touches(self, points: Any, reach: Any) -> Any:
        """Whether each circle overlaps the beam. It errs towards yes."""
        away, room = self.upstream(points), self.radius + reach
        is_along = (away.real > -room) & (away.real < self.length + room)
        return is_along & (abs(away.imag) < room + self.spread * (abs(away.real) + room))


def cross(a: Any, b: Any) -> Any:
    return a.real * b.imag - a.imag * b.real


def crossings(edges: Any, start: Any, way: Any) -> tuple[Any, Any]:
    """Casts the ray `start + t * direction` at each edge.

    Returns t, or infinity for a miss; and whether the ray enters the solid there.
    """
    starts, ends = edges[:, 1] - start, edges[:, 2] - start
    before, after = cross(way, starts), cross(way, ends)
    with np.errstate(all="ignore"):
        shares = cross(starts, ends) / (after - before)
    return np.where(((before > 0) != (after > 0)) & (shares > 0), shares, np.inf), before > 0


def _measured(solids: Solids, around: Any) -> Solids:
    """Sets each edge's thickness: how far it is from its middle, straight in, to another edge."""
    found = []
    # In chunks, to bound the memory for testing every edge against every other.
    for edges in np.array_split(solids.edges, len(solids.edges) * len(around) // 500_000 + 1):
        along = (edges[:, 2] - edges[:, 1])[:, None]
        inwards = 1j * along / abs(along)
        middles = edges[:, 1:2] + along / 2 + inwards * 1e-3
        found.append(crossings(around, middles, inwards)[0].min(axis=1, initial=_THICK))
    return solids._replace(thickness=np.concatenate(found))


def _seamless(moments: list[Solids]) -> list[Solids]:
    """Joins occluders that share whole edges, as tiles do, into one wall.

    `snapshots` is the same geometry at different times. The shared edges are kept, for a lamp that
    is inside an occluder, and are marked by a negative thickness.
    """
    edges = moments[0].edges

    def keys(starts: Any, ends: Any) -> Any:
        """Rounds to sixteenths of a pixel, offset so that round numbers are not on a boundary."""
        places = np.floor(np.array([starts, ends]).view(float) * 16 + 0.37).astype(np.int64)
        return places.reshape(2, -1, 2).transpose(1, 0, 2).reshape(-1, 4) @ _HASH

    known = keys(edges[:, 1], edges[:, 2])
    order = known.argsort()

    def twins(starts: Any, ends: Any) -> tuple[Any, Any]:
        """The indices of those edges that have a twin running the other way, and of their twins."""
        wanted = keys(ends, starts)
        found = order.take(known.searchsorted(wanted, sorter=order), mode="clip")
        at = np.flatnonzero(known[found] == wanted)
        return at, found[at]

    if not len(edges) or not len(shared := twins(edges[:, 1], edges[:, 2])[0]):
        return moments
    linked = np.array([each.edges for each in moments])
    # Each edge's neighbours are re-linked past the shared edges. Twice, since three tiles meet at
    # an inner corner.
    for _ in range(2):
        at, twin = twins(linked[0, :, 2], linked[0, :, 3])
        linked[:, at, 3] = [each.edges[twin, 3] for each in moments]
        at, twin = twins(linked[0, :, 0], linked[0, :, 1])
        linked[:, at, 0] = [each.edges[twin, 0] for each in moments]
    thickness = moments[0].thickness.copy()
    thickness[shared] *= -1
    for own, each in zip(linked, moments, strict=True):
        own[shared] = each.edges[shared]
    return [
        Solids(own, thickness, each.triangles) for own, each in zip(linked, moments, strict=True)
    ]


def _edges_of(area: Any, cell: Key | None = None) -> tuple[Any, Any]:
    """An area's true edges, and the cuts along the border of its terrain cell."""
    edges, cuts = [NOTHING.edges], [NOTHING.edges]
    for ring in rings(area):
        points = ring @ (1, 1j)
        before, start, end, after = (np.roll(points, shift) for shift in (1, 0, -1, -2))
        real = ~on_border(cell, ring, np.roll(ring, -1, 0)) if cell else np.ones(len(ring), bool)
        # An edge that continues in the next cell is assumed to continue straight.
        before = np.where(np.roll(real, 1), before, 2 * start - end)
        after = np.where(np.roll(real, -1), after, 2 * end - start)
        every = np.stack([before, start, end, after], axis=1)
        edges.append(every[real])
        cuts.append(every[~real])
    return np.concatenate(edges), np.concatenate(cuts)


@lru_cache(maxsize=4096)
def _solids_of_outline(outline: Outline) -> Solids:
    area = outline.area.simplify(_COARSENESS)
    if area.is_empty:
        return NOTHING
    edges, _ = _edges_of(area)
    return _measured(Solids(edges, None, triangles(area) @ (1, 1j)), edges)


@dataclass(eq=False)
class _Rock:
    """One terrain cell's geometry. Thickness is measured later, since it needs the neighbours."""

    solids: Solids = NOTHING
    cuts: Any = field(default_factory=lambda: NOTHING.edges)
    is_measured: bool = False


def _placed(points: Any, pose: Pose, owners: Any) -> Any:
    """From entities' coordinates to the world's. `owners` indexes `pose` for each row of points."""
    turn = (pose.scale * np.exp(1j * np.radians(pose.angle))).take(owners)[:, None]
    if pose.mirror.min() < 0:  # reversed, so that the solid stays on the right
        points = np.where(pose.mirror[owners, None] < 0, -points[:, ::-1].conj(), points)
    return points * turn + (pose.x + 1j * pose.y).take(owners)[:, None]


class Casters:
    """Gathers and caches shadow geometry. It only reads the game, so frames and rules share it."""

    def __init__(self, scene: SceneInstance) -> None:
        world = self.world = scene.world
        self.ground, self.stacking = scene.resource(Ground), scene.resource(Stacking)
        self.store = world.store(Occluder)
        self._changed = [self.store.watch(*FORMS), *watch_lenders(world)]
        self._own: dict[int, Solids] = {}  # by row, in the entity's own coordinates
        self._reshapings = 0
        self._reaches: Any = np.zeros(0)  # by row: the occluder's bounding radius
        self._rocks: dict[Key, _Rock] = {}
        self._rebuilds = 0
        # Each of these caches one step's last result. Its first element is what that was made from.
        self._near: tuple[bytes, Solids, Any, Any] | None = None
        self._posed: tuple[object, tuple[list[Solids], Any]] | None = None
        self._linked: tuple[list[Solids], list[Solids]] = [], []
        self._joined: tuple[object, Solids] | None = None
        self._middles: tuple[list[Cell], Any] = [], np.zeros(0, complex)
        self._changed_cells: set[Key] = set()
        self.ground.watchers.append(self._changed_cells)
        self._shown = world.transform.watch("visible")

    @property
    def version(self) -> Hashable:
        self._refresh()
        columns = (column.version for column in self.world.pose_columns)
        return self.terrain_version, self.stacking.version, self._reshapings, *columns

    def over(
        self, bounds: Bounds, rewinds: tuple[float, ...] = (0,), beams: Sequence[Beam] = ()
    ) -> list[Solids]:
        """The geometry that may overlap a box or a beam, once for each of `rewinds`.

        A rewind is a time within the last tick: 0 for now, and 1 for a tick ago.
        """
        self._note_changes()
        cells, (far, last) = self.ground.cells_over(bounds), self._cells_in(beams)
        wanted = self._rebuilds, cells, far, last
        if self._joined is None or self._joined[0] != wanted:
            near = set(cells)
            edges = [self._rock(cell).solids.edges for cell in far if cell not in near]
            # Where a beam starts inside terrain, the cells' own borders stop its rays.
            edges += [self._rock(cell).cuts for cell in last]
            outer = np.concatenate([NOTHING.edges, *edges])
            parts = [
                *map(self._terrain, cells),
                Solids(outer, np.zeros(len(outer)), NOTHING.triangles),
            ]
            self._joined = wanted, Solids.joined(parts)
        occluders = self.occluders(bounds, rewinds, beams)[0]
        if self._linked[0] is not occluders:
            self._linked = occluders, _seamless(occluders)
        return [Solids.joined([self._joined[1], moving]) for moving in self._linked[1]]

    def _cells_in(self, beams: Sequence[Beam]) -> tuple[list[Cell], list[Cell]]:
        """The terrain cells that the beams pass through, and the cells at their sunward ends."""
        if not beams:
            return [], []
        cells = self.ground.cells_over((-LARGEST, -LARGEST, LARGEST, LARGEST))
        if cells is not self._middles[0]:
            keys = np.reshape([cell.key for cell in cells], (-1, 2)) @ (1, 1j)
            self._middles = cells, (keys + 0.5 + 0.5j) * SIDE
        middles = self._middles[1]
        is_inside, is_last = np.zeros((2, len(cells)), bool)
        for beam in beams:
            is_inside |= (touched := beam.touches(middles, SIDE))
            is_last |= touched & (beam.upstream(middles).real > beam.radius + beam.length - SIDE)
        inside, last = ([cells[at] for at in np.flatnonzero(each)] for each in (is_inside, is_last))
        return inside, last

    def terrain_edges(self, bounds: Any) -> Any:
        """The start and end of each edge of terrain in the cells that a box touches."""
        self._note_changes()
        rocks = map(self._rock, self.ground.cells_over(bounds))
        return np.concatenate([NOTHING.edges, *(rock.solids.edges for rock in rocks)])[:, 1:3]

    @property
    def terrain_version(self) -> int:
        self._note_changes()
        return self._rebuilds

    def _note_changes(self) -> None:
        """Drops the geometry of terrain cells that have changed. Their neighbours are
        remeasured."""
        self.ground.place_pieces()
        for slab in self.ground.slabs_under(self._shown) if self._shown else ():
            self._changed_cells.update(slab.dice)
        self._shown.clear()
        for key in self._changed_cells if self._rocks else ():
            self._rocks.pop(key, None)
            for near in keys_over(*np.add(bounds_of(key), (-1, -1, 1, 1))):
                if near in self._rocks:
                    self._rocks[near].is_measured = False
        self._rebuilds += bool(self._changed_cells)
        self._changed_cells.clear()

    def _terrain(self, cell: Cell) -> Solids:
        """A cell's geometry, with its thickness measured."""
        rock = self._rock(cell)
        if not rock.is_measured and len(rock.solids.edges):
            near = self.ground.cells_over(tuple(np.add(bounds_of(cell.key), (-1, -1, 1, 1))))
            around = np.concatenate([self._rock(each).solids.edges for each in near])
            rock.solids, rock.is_measured = _measured(rock.solids, around), True
        return rock.solids

    def _rock(self, cell: Cell) -> _Rock:
        if cell.key not in self._rocks:
            rock = _Rock()
            pieces = [
                fragment
                for slab, fragment in cell.fragments.items()
                if slab.solid and slab.material.shadows and slab.is_visible
            ]
            if pieces and not (area := fused(pieces)).is_empty:
                edges, rock.cuts = _edges_of(area, cell.key)
                rock.solids = Solids(edges, np.zeros(len(edges)), triangles(area) @ (1, 1j))
            self._rocks[cell.key] = rock
        return self._rocks[cell.key]

    def occluders(
        self, bounds: Any, rewinds: tuple[float, ...], beams: Sequence[Beam] = ()
    ) -> tuple[list[Solids], Any]:
        """The occluders' geometry for each of `rewinds`, and the entity row of each edge."""
        self._refresh()
        rows = self.store.group.rows
        if not len(rows):
            return [NOTHING] * len(rewinds), rows
        layers, _, visible = self.stacking.order(rows)
        places = [poses(self.world, rows, rewind) for rewind in rewinds]
        left, top, right, bottom = bounds
        is_near = np.zeros(len(rows), bool)
        for x, y, _, scale, _ in places:
            reach = self._reaches[rows] * scale
            is_near |= (np.maximum(left - x, x - right) < reach) & (
                np.maximum(top - y, y - bottom) < reach
            )
            for beam in beams:
                is_near |= beam.touches(x + 1j * y, reach)
        near = np.flatnonzero(is_near & visible & self.stacking.is_level[layers])
        if self._near is None or self._near[0] != rows[near].tobytes():
            parts = [self._own[row] for row in rows[near].tolist()]
            counts = np.array([(len(part.edges), len(part.triangles)) for part in parts], int)
            owners = (np.repeat(np.arange(len(near)), each) for each in counts.reshape(-1, 2).T)
            self._near = rows[near].tobytes(), Solids.joined(parts), next(owners), next(owners)
        _, own, of_edges, of_triangles = self._near
        stance = self._reshapings, rewinds, self._near[0], np.array(places)[..., near].tobytes()
        if self._posed is None or self._posed[0] != stance:
            of_edges, of_triangles = near[of_edges], near[of_triangles]
            moments = [
                Solids(
                    _placed(own.edges, pose, of_edges),
                    own.thickness * pose.scale[of_edges],
                    _placed(own.triangles, pose, of_triangles),
                )
                for pose in places
            ]
            self._posed = stance, (moments, rows[of_edges])
        return self._posed[1]

    def _refresh(self) -> None:
        """Rebuilds the geometry of each occluder whose outline has changed."""
        changed, *lenders = self._changed
        for rows in lenders:
            changed.update(self._own.keys() & rows)
            rows.clear()
        for row in self.world.take_changes(changed) if changed else ():
            self._near, self._reshapings = None, self._reshapings + 1
            self._own.pop(row, None)
            record = self.world.records[row]
            if self.store.has(row) and record.alive:
                try:
                    own = _solids_of_outline(silhouette(self.world, self.store, row))
                except Invalid as error:
                    raise record.failure(error) from None
                if len(self._reaches) <= row:
                    self._reaches = np.resize(self._reaches, self.store.capacity)
                self._own[row], self._reaches[row] = own, abs(own.edges).max(initial=0)
