"""What casts shadows, as edges and triangles in the world. Points here are complex numbers."""

from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.errors import Invalid
from engine.features.lighting.components import Occluder
from engine.features.outlines import FORMS
from engine.features.silhouettes import silhouette, watch_lenders
from engine.features.terrain import Ground
from engine.features.terrain.cells import Bounds, Cell, Key, fused, on_border
from engine.geometry.outline import Box, Outline, rings, triangles
from engine.logic.simulation import Simulation
from engine.render.stacking import Stacking
from engine.world.hierarchy import Pose, poses

_COARSENESS = 0.2  # px by which an occluder's edges may stray from its curves


class Solids(NamedTuple):
    """Edges run so that the solid is on their right, with y down."""

    edges: Any  # (n, 4): the point before, the start, the end, and the point after
    thickness: Any  # (n,): of the wall that each bounds
    triangles: Any  # (m, 3)

    @staticmethod
    def joined(parts: list["Solids"]) -> "Solids":
        return Solids(*map(np.concatenate, zip(_NOTHING, *parts, strict=True)))


_NOTHING = Solids(np.zeros((0, 4), complex), np.zeros(0), np.zeros((0, 3), complex))


def cross(a: Any, b: Any) -> Any:
    return a.real * b.imag - a.imag * b.real


def _solids_of(area: Any, thickness: float, cell: Key | None = None) -> Solids:
    """It is taken to be as thick as a strip of its area and outline, or `thickness` if more."""
    edges = [_NOTHING.edges]
    for ring in rings(area):
        points = ring @ (1, 1j)
        before, start, end, after = (np.roll(points, shift) for shift in (1, 0, -1, -2))
        real = ~on_border(cell, ring, np.roll(ring, -1, 0)) if cell else np.ones(len(ring), bool)
        # An edge that goes on in the next cell is taken to go straight on.
        before = np.where(np.roll(real, 1), before, 2 * start - end)
        after = np.where(np.roll(real, -1), after, 2 * end - start)
        edges.append(np.stack([before, start, end, after], axis=1)[real])
    joined = np.concatenate(edges)
    thickness = max(thickness, 2 * area.area / (abs(joined[:, 2] - joined[:, 1]).sum() or 1))
    return Solids(joined, np.full(len(joined), thickness), triangles(area) @ (1, 1j))


@lru_cache(maxsize=4096)
def _solids_of_outline(outline: Outline) -> Solids:
    area = outline.area.simplify(_COARSENESS)
    if area.is_empty:
        return _NOTHING
    return _solids_of(
        area,
        min(outline.width, outline.height) if isinstance(outline, Box) else 0,
    )


def _placed(points: Any, pose: Pose, owners: Any) -> Any:
    turn = (pose.scale * np.exp(1j * np.radians(pose.angle)))[owners, None]
    if (pose.mirror < 0).any():  # reversed, so that the solid stays on the right
        points = np.where(pose.mirror[owners, None] < 0, -points[:, ::-1].conj(), points)
    return points * turn + (pose.x + 1j * pose.y)[owners, None]


class Casters:
    """It only reads the game, so a frame can use it as well as a rule."""

    def __init__(self, game: Simulation) -> None:
        world = self.world = game.world
        self.ground, self.stacking = game.resource(Ground), game.resource(Stacking)
        self.store = world.store(Occluder)
        self._changed = [self.store.watch(*FORMS), *watch_lenders(world)]
        self._own: dict[int, Solids] = {}  # by row, around the entity
        self._reaches: Any = np.zeros(0)  # by row
        self._near: tuple[bytes, Solids, Any, Any] | None = None
        self._placed: tuple[object, bytes, list[Solids]] | None = None
        self._cells: WeakKeyDictionary[Cell, tuple[list[Any], Solids]] = WeakKeyDictionary()

    def over(self, bounds: Bounds, rewinds: tuple[float, ...] = (0,)) -> list[Solids]:
        """All that may reach into a box, as it stood at each of some moments of the last tick."""
        self.ground.place_pieces()
        terrain = [self._terrain(cell) for cell in self.ground.cells_over(bounds)]
        return [Solids.joined([*terrain, moving]) for moving in self._occluders(bounds, rewinds)]

    def _terrain(self, cell: Cell) -> Solids:
        visible = self.world.columns["visible"].cells
        pieces = [
            (slab, fragment)
            for slab, fragment in cell.fragments.items()
            if slab.solid
            and slab.material.shadows
            and all(visible[record.row] for record in slab.record.lineage())
        ]
        if cell not in self._cells or self._cells[cell][0] != pieces:
            solids = _NOTHING
            if pieces and not (area := fused([fragment for _, fragment in pieces])).is_empty:
                solids = _solids_of(area, max(slab.thickness for slab, _ in pieces), cell.key)
            self._cells[cell] = pieces, solids
        return self._cells[cell][1]

    def _occluders(self, bounds: Bounds, rewinds: tuple[float, ...]) -> list[Solids]:
        self._refresh()
        rows = self.store.group.rows
        if not len(rows):
            return [_NOTHING] * len(rewinds)
        layers, _, visible = self.stacking.order(rows)
        places = [poses(self.world, rows, rewind) for rewind in rewinds]
        left, top, right, bottom = bounds
        is_near = np.zeros(len(rows), bool)
        for x, y, _, scale, _ in places:
            reach = self._reaches[rows] * scale
            is_near |= (np.maximum(left - x, x - right) < reach) & (
                np.maximum(top - y, y - bottom) < reach
            )
        near = np.flatnonzero(is_near & visible & self.stacking.is_level[layers])
        if self._near is None or self._near[0] != rows[near].tobytes():
            parts = [self._own[row] for row in rows[near].tolist()]
            counts = np.array([(len(part.edges), len(part.triangles)) for part in parts], int)
            owners = (np.repeat(np.arange(len(near)), each) for each in counts.reshape(-1, 2).T)
            self._near = rows[near].tobytes(), Solids.joined(parts), next(owners), next(owners)
        _, own, of_edges, of_triangles = self._near
        of_edges, of_triangles = near[of_edges], near[of_triangles]
        placing = self._near, np.array(places)[..., near].tobytes()
        if (
            self._placed is None
            or self._placed[0] is not placing[0]
            or self._placed[1] != placing[1]
        ):
            solids = [
                Solids(
                    _placed(own.edges, pose, of_edges),
                    own.thickness * pose.scale[of_edges],
                    _placed(own.triangles, pose, of_triangles),
                )
                for pose in places
            ]
            self._placed = *placing, solids
        return self._placed[2]

    def _refresh(self) -> None:
        changed, *lenders = self._changed
        for rows in lenders:
            changed.update(self._own.keys() & rows)
            rows.clear()
        for row in self.world.take_changes(changed) if changed else ():
            self._near = None
            self._own.pop(row, None)
            record = self.world.records[row]
            if self.store.has(row) and record.alive:
                try:
                    own = _solids_of_outline(silhouette(self.world, self.store, row))
                except Invalid as error:
                    raise record.failure(error) from None
                if len(self._reaches) <= row:
                    self._reaches = np.resize(self._reaches, len(self.store.views))
                self._own[row], self._reaches[row] = own, abs(own.edges).max(initial=0)
