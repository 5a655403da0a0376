"""What is in agents' way: solid terrain, and solid colliders that physics does not move."""

import math
import weakref
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation import saving
from engine.features.gameplay.navigation.mesh import NavMesh
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Key, bounds_of, on_border
from engine.features.terrain.ground import placed_area
from engine.geometry.boxes import overlaps
from engine.geometry.outline import area_from, edges_of, polygons, rings
from engine.geometry.pose import Pose
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import NO_CONTEXT, Number
from engine.world.hierarchy import ancestors

_FASTEST = 500  # px a second, of a collider that is worth going round


class Obstacle(NamedTuple):
    area: Any
    group: int
    proxy: Any  # None for one that was restored
    pose: tuple[float, ...]


class Chart:
    """It holds the colliders as they stood at the last `survey`."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.solids = scene.world, scene.resource(PhysicsWorld)
        self.ground, self.navigators = self.solids.ground, scene.world.store(Navigator)
        self.meshes: dict[tuple[float, int], NavMesh] = {}
        self._obstacles: dict[int, Obstacle] = {}  # by serial
        self._listed: list[Obstacle] = []
        self._boxes: Any = np.zeros((4, 0))
        self._known_detail = -1, 0  # the count of cells, and of their points
        self._surveyed: object = None
        self._carved: set[Key] = set()
        self._edges: dict[tuple[int, int, int], Any] = {}  # by cell and mask
        self._recut: set[Key] = set()  # cells whose edges have changed
        self.ground.watchers += self._carved, self._recut

    def mesh(self, radius: float, mask: int, margin: float = 0) -> NavMesh:
        """Agents whose radii round up alike, and that meet the same groups, share one."""
        radius = max(min(math.ceil(radius * 2 - 1e-9) / 2 + margin, 1000), 0.5)
        if (radius, mask) not in self.meshes:
            mesh = self.meshes[radius, mask] = self._new_mesh(radius, mask)
            cells = np.reshape([bounds_of(key) for key in self.ground.cells], (-1, 4)).T
            if (boxes := np.hstack([cells, self._boxes])).size:
                mesh.touch([*boxes[:2].min(axis=1), *boxes[2:].max(axis=1)], self._detail())
        return self.meshes[radius, mask]

    def _new_mesh(self, radius: float, mask: int) -> NavMesh:
        """Agents keep it in an array, unseen by the collector, so it must not hold the chart."""
        return NavMesh(radius, partial(Chart._areas, weakref.proxy(self), mask))

    def _detail(self) -> int:
        import shapely

        cells = self.ground.cells.values()
        if self._known_detail[0] != len(cells):
            areas = [area for cell in cells for area in cell.fragments.values()]
            self._known_detail = len(cells), int(np.sum(shapely.get_num_coordinates(areas or None)))
        return self._known_detail[1] + 8 * len(self._listed)

    def _areas(self, mask: int, bounds: Any) -> list[Any]:
        self.ground.place_pieces()
        cells = sorted(self.ground.cells_over(bounds), key=lambda cell: cell.key)
        areas = [
            a for cell in cells for slab, a in cell.fragments.items() if slab.solid and not slab.up
        ]
        return areas + self._collider_areas(mask, bounds)

    def _collider_areas(self, mask: int, bounds: Any) -> list[Any]:
        near = (self._listed[at] for at in overlaps(np.reshape(bounds, (4, 1)), self._boxes)[1])
        return [each.area for each in near if each.group & mask]

    def edges(self, keys: Iterable[tuple[int, int, int]]) -> Any:
        """The obstacles' edges in some terrain cells, each given with a mask, as columns.

        The rows are an edge's box, its start and end, and that mask.
        """
        self.ground.refresh()
        if self._recut:
            self._edges = {k: each for k, each in self._edges.items() if k[:2] not in self._recut}
            self._recut.clear()
        return np.concatenate([self._edges_in(*key) for key in keys], axis=1)

    def _edges_in(self, i: int, j: int, mask: int) -> Any:
        if (i, j, mask) not in self._edges:
            cell, ends = self.ground.cells.get((i, j)), self._collider_edges((i, j), mask)
            ends = np.hstack([cell.walls, ends]) if cell else ends
            boxes = np.minimum(ends[:2], ends[2:]), np.maximum(ends[:2], ends[2:])
            self._edges[i, j, mask] = np.vstack([*boxes, ends, np.full(ends.shape[1], mask)])
        return self._edges[i, j, mask]

    def _collider_edges(self, key: Key, mask: int) -> Any:
        import shapely

        if self._listed and (areas := self._collider_areas(mask, bounds_of(key))):
            area = polygons(shapely.union_all(areas) & shapely.box(*bounds_of(key)))
            if not area.is_empty:
                starts, ends = edges_of(list(rings(area)))
                return np.hstack([starts, ends])[~on_border(key, starts, ends)].T
        return np.zeros((4, 0))

    def survey(self) -> list[tuple[float, ...]]:
        """Takes in what has changed, and gives the boxes in which that was."""
        colliders = self.solids.refresh().colliders
        changes: list[tuple[float, ...]] = [bounds_of(key) for key in sorted(self._carved)]
        self._carved.clear()
        is_agent = self.navigators.having(colliders.rows).copy()
        for nested, parents in ancestors(self.world, colliders.rows):
            is_agent[nested] |= self.navigators.having(parents)
        speeds = (
            np.hypot(*(step.array[colliders.rows] for step in self.world.steps[:2]))
            * self.world.rate
        )
        is_fixture = colliders.is_pusher & ~colliders.is_oneway & (speeds < _FASTEST)
        at, strays = np.flatnonzero(is_fixture & ~is_agent), list[tuple[float, ...]]()
        poses = np.array(colliders.poses())[:, at]
        if (surveyed := (colliders.version, poses.tobytes())) != self._surveyed:
            self._surveyed, old, self._obstacles = surveyed, self._obstacles, {}
            for position, pose in zip(at.tolist(), map(tuple, poses.T.tolist()), strict=True):
                proxy = colliders.at(position)
                known = old.get(proxy.record.serial)
                if known and known.proxy is proxy and known.pose == pose:
                    del old[proxy.record.serial]
                else:
                    area = placed_area(colliders.outline(proxy.record.row).area, Pose(*pose))
                    if area.is_empty:
                        continue
                    if known and known.group == proxy.group and known.area.wkb == area.wkb:
                        del old[proxy.record.serial]
                    else:
                        (strays if known and speeds[position] else changes).append(area.bounds)
                    known = Obstacle(area, proxy.group, proxy, pose)
                self._obstacles[proxy.record.serial] = known
            strays += [gone.area.bounds for gone in old.values()]
            if changes or strays:
                self._list()
        if changes or strays:
            self._forget_edges(changes + strays)
        for mesh in self.meshes.values():
            detail = self._detail() if changes else 0
            for at_rest, boxes in ((True, changes), (False, strays)):  # which may go on for ever
                for box in boxes:
                    mesh.touch(box, detail, widens=at_rest)
        return changes + strays

    def _forget_edges(self, boxes: list[tuple[float, ...]]) -> None:
        keys = list(self._edges)
        cells = np.reshape([bounds_of(key[:2]) for key in keys], (-1, 4)).T
        for at in set(overlaps(cells, np.transpose(boxes))[0].tolist()):
            del self._edges[keys[at]]

    def _list(self) -> None:
        self._listed = list(self._obstacles.values())
        self._boxes = np.reshape([each.area.bounds for each in self._listed], (-1, 4)).T

    @property
    def saved(self) -> dict[str, Any]:
        return {
            "obstacles": {n: (each.area.wkb, each.group) for n, each in self._obstacles.items()},
            "carved": sorted(self._carved),
            "detail": self._known_detail,
            "meshes": {key: saving.remember(mesh) for key, mesh in self.meshes.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        for serial, (area, group) in state["obstacles"].items():
            self._obstacles[serial] = Obstacle(area_from(area), int(group), None, ())
        self._list()
        self._carved.update((int(i), int(j)) for i, j in state["carved"])
        self._known_detail = int(state["detail"][0]), int(state["detail"][1])
        for (radius, mask), known in state["meshes"].items():
            radius = Number(0.5, 1000).accept(radius, NO_CONTEXT)
            self.meshes[radius, mask] = self._new_mesh(radius, int(mask))
            saving.recall(self.meshes[radius, mask], known)
