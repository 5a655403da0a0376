"""Tracks what blocks agents: solid terrain, and solid colliders that physics does not move."""

import math
import weakref
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation import saving
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.navigation.navmesh import NavMesh
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Bounds, Key, bounds_of, on_border
from engine.features.terrain.terrain_map import placed_area
from engine.geometry.boxes import overlaps
from engine.geometry.outline import area_from_wkb, edges_of, polygons, rings
from engine.geometry.pose import Pose
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.schema.field_types import NO_CONTEXT, Number
from engine.world.hierarchy import ancestors

_FASTEST = 500  # px a second; a faster collider is not treated as an obstacle


class Obstacle(NamedTuple):
    area: Any
    group: int
    proxy: Any  # None if the obstacle was loaded from a save
    pose: tuple[float, ...]


class ObstacleMap:
    """The obstacles as of the last `scan`, and the navmeshes built round them."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.solids = scene.world, scene.resource(PhysicsWorld)
        self.terrain_map, self.navigators = self.solids.terrain_map, scene.world.store(Navigator)
        self.meshes: dict[tuple[float, int], NavMesh] = {}  # by radius and collision mask
        self._obstacles: dict[int, Obstacle] = {}  # by serial
        self._obstacle_list: list[Obstacle] = []
        self._boxes: Any = np.zeros((4, 0))
        self._cached_point_count = -1, 0  # terrain cells, and the vertices in them
        self._scanned_version: object = None
        self._carved: set[Key] = set()
        self._edges: dict[tuple[int, int, int], Any] = {}  # by cell and mask
        self._stale_edge_cells: set[Key] = set()
        self.terrain_map.watchers += self._carved, self._stale_edge_cells
        self._regenerated: list[Bounds] = []
        self._stale_edge_boxes: list[Bounds] = []
        self.terrain_map.source_watchers += self._regenerated, self._stale_edge_boxes

    def mesh(self, radius: float, mask: int, margin: float = 0) -> NavMesh:
        """Agents share a mesh if they have the same mask, and the same radius to half a pixel."""
        radius = max(min(math.ceil(radius * 2 - 1e-9) / 2 + margin, 1000), 0.5)
        if (radius, mask) not in self.meshes:
            mesh = self.meshes[radius, mask] = self._new_mesh(radius, mask)
            terrain = [bounds_of(cell.key) for cell in self.terrain_map.placed_cells()]
            terrain += [source.bounds for source in self.terrain_map.sources.values()]
            if (boxes := np.hstack([np.reshape(terrain, (-1, 4)).T, self._boxes])).size:
                bounds = [*boxes[:2].min(axis=1), *boxes[2:].max(axis=1)]
                mesh.invalidate(bounds, self._point_count())
        return self.meshes[radius, mask]

    def _new_mesh(self, radius: float, mask: int) -> NavMesh:
        """Uses a weak reference: a cycle through the agents' NumPy table is never collected."""
        return NavMesh(radius, partial(ObstacleMap._areas, weakref.proxy(self), mask))

    def _point_count(self) -> int:
        import shapely

        if sources := self.terrain_map.sources.values():  # their cells come and go, so count none
            placed = [piece.area for piece in self.terrain_map.pieces.values()]
            count = int(np.sum(shapely.get_num_coordinates(placed or None)))
            return count + sum(each.point_count for each in sources) + 8 * len(self._obstacle_list)
        cells = self.terrain_map.cells.values()
        if self._cached_point_count[0] != len(cells):
            areas = [area for cell in cells for area in cell.fragments.values()]
            count = int(np.sum(shapely.get_num_coordinates(areas or None)))
            self._cached_point_count = len(cells), count
        return self._cached_point_count[1] + 8 * len(self._obstacle_list)

    def _areas(self, mask: int, bounds: Any) -> list[Any]:
        self.terrain_map.place_pieces()
        cells = sorted(self.terrain_map.cells_over(bounds), key=lambda cell: cell.key)
        areas = [
            a
            for cell in cells
            for terrain, a in cell.all_fragments.items()
            if terrain.solid and not terrain.up
        ]
        return areas + self._collider_areas(mask, bounds)

    def _collider_areas(self, mask: int, bounds: Any) -> list[Any]:
        _, indices = overlaps(np.reshape(bounds, (4, 1)), self._boxes)
        nearby = (self._obstacle_list[i] for i in indices)
        return [each.area for each in nearby if each.group & mask]

    def edges(self, keys: Iterable[tuple[int, int, int]]) -> Any:
        """The obstacles' edges in some terrain cells. Each key is (column, row, collision mask).

        The result has shape (9, n): each edge's bounding box, its start and end, and that mask.
        """
        self.terrain_map.refresh()
        if stale := self._stale_edge_cells:
            self._edges = {key: each for key, each in self._edges.items() if key[:2] not in stale}
            stale.clear()
        if self._stale_edge_boxes:
            self._forget_edges([*self._stale_edge_boxes])
            self._stale_edge_boxes.clear()
        return np.concatenate([self._edges_in(*key) for key in keys], axis=1)

    def _edges_in(self, i: int, j: int, mask: int) -> Any:
        if (i, j, mask) not in self._edges:
            cell, ends = self.terrain_map.cell((i, j)), self._collider_edges((i, j), mask)
            ends = np.hstack([cell.walls, ends]) if cell else ends
            boxes = np.minimum(ends[:2], ends[2:]), np.maximum(ends[:2], ends[2:])
            self._edges[i, j, mask] = np.vstack([*boxes, ends, np.full(ends.shape[1], mask)])
        return self._edges[i, j, mask]

    def _collider_edges(self, key: Key, mask: int) -> Any:
        import shapely

        if self._obstacle_list and (areas := self._collider_areas(mask, bounds_of(key))):
            area = polygons(shapely.union_all(areas) & shapely.box(*bounds_of(key)))
            if not area.is_empty:
                starts, ends = edges_of(list(rings(area)))
                return np.hstack([starts, ends])[~on_border(key, starts, ends)].T
        return np.zeros((4, 0))

    def scan(self) -> list[tuple[float, ...]]:
        """Finds changed obstacles and invalidates the meshes there. Returns the changed boxes."""
        colliders = self.solids.refresh().colliders
        changes: list[tuple[float, ...]] = [bounds_of(key) for key in sorted(self._carved)]
        changes += self._regenerated
        self._carved.clear()
        self._regenerated.clear()
        is_agent = self.navigators.has_each(colliders.rows).copy()
        for nested, parents in ancestors(self.world, colliders.rows):
            is_agent[nested] |= self.navigators.has_each(parents)
        dx, dy = (step.array[colliders.rows] for step in self.world.pose_deltas[:2])
        speeds = np.hypot(dx, dy) * self.world.rate
        is_obstacle = colliders.is_kinematic & ~colliders.is_oneway & (speeds < _FASTEST)
        indices = np.flatnonzero(is_obstacle & ~is_agent)
        transient: list[tuple[float, ...]] = []  # boxes of obstacles that are moving or have gone
        poses = np.array(colliders.poses())[:, indices]
        if (version := (colliders.version, poses.tobytes())) != self._scanned_version:
            self._scanned_version, old, self._obstacles = version, self._obstacles, {}
            for index, pose in zip(indices.tolist(), map(tuple, poses.T.tolist()), strict=True):
                proxy = colliders.proxy_at(index)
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
                        (transient if known and speeds[index] else changes).append(area.bounds)
                    known = Obstacle(area, proxy.group, proxy, pose)
                self._obstacles[proxy.record.serial] = known
            transient += [gone.area.bounds for gone in old.values()]
            if changes or transient:
                self._rebuild_list()
        if changes or transient:
            self._forget_edges(changes + transient)
        for mesh in self.meshes.values():
            point_count = self._point_count() if changes else 0
            # A moving obstacle does not expand the mesh, since it might travel for ever.
            for expands, boxes in ((True, changes), (False, transient)):
                for box in boxes:
                    mesh.invalidate(box, point_count, expands=expands)
        return changes + transient

    def _forget_edges(self, boxes: list[tuple[float, ...]]) -> None:
        keys = list(self._edges)
        cells = np.reshape([bounds_of(key[:2]) for key in keys], (-1, 4)).T
        for i in set(overlaps(cells, np.transpose(boxes))[0].tolist()):
            del self._edges[keys[i]]

    def _rebuild_list(self) -> None:
        self._obstacle_list = list(self._obstacles.values())
        self._boxes = np.reshape([each.area.bounds for each in self._obstacle_list], (-1, 4)).T

    @property
    def state(self) -> dict[str, Any]:
        return {
            "obstacles": {n: (each.area.wkb, each.group) for n, each in self._obstacles.items()},
            "carved": sorted(self._carved),
            "detail": self._cached_point_count,
            "meshes": {key: saving.save_mesh(mesh) for key, mesh in self.meshes.items()},
        } | ({"regenerated": list(self._regenerated)} if self._regenerated else {})

    def restore(self, state: dict[str, Any]) -> None:
        for serial, (area, group) in state["obstacles"].items():
            self._obstacles[serial] = Obstacle(area_from_wkb(area), int(group), None, ())
        self._rebuild_list()
        self._carved.update((int(i), int(j)) for i, j in state["carved"])
        self._regenerated[:] = map(tuple, numbers(state.get("regenerated", ()), 4).tolist())
        self._cached_point_count = int(state["detail"][0]), int(state["detail"][1])
        for (radius, mask), mesh_state in state["meshes"].items():
            radius = Number(0.5, 1000).accept(radius, NO_CONTEXT)
            self.meshes[radius, mask] = self._new_mesh(radius, int(mask))
            saving.restore_mesh(self.meshes[radius, mask], mesh_state)
