"""Decides which agents need a new path, and plans a few in each tick.

Each tick's budget is counted in work done, not in time, so that a game plays the same on every
machine. Points are complex numbers.
"""

import cmath
import heapq
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.features.gameplay.behaviours.targets import TargetFinder
from engine.features.gameplay.navigation.agents import (
    ARRIVED,
    BLOCKED,
    IDLE,
    MOVING,
    PLANNING,
    REPLAN_DRIFT,
    Agents,
    Order,
)
from engine.features.gameplay.navigation.navmesh import MOST_PREBUILT, NavMesh
from engine.features.gameplay.navigation.search import Path, find_escape, find_path
from engine.geometry.boxes import run_indices
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.world.columns import Rows
from engine.world.entities import Record, pose_of

_WORK_RATE = 22_000  # the budget for each second, in the units of `NavMesh.work`
_SCAN_SECONDS = 0.2  # between changes to the meshes, which leaves time for planning


@dataclass
class _PathRequest:
    """A search in progress. A save holds its inputs and its step count, and a load replays it."""

    record: Record
    order: Order | None
    mesh: NavMesh
    position: complex
    target: complex
    goal: complex | None  # None for an agent that flees from `target`
    distance: float  # how far from the goal the path may end, or how far to flee
    versions: tuple[int, int]  # the mesh's `version` and `rebuilds` when the search began
    steps: int = 0

    def __post_init__(self) -> None:
        self.path: Path | None = None
        self._search = (
            find_escape(self.mesh, self.position, self.target, self.distance)
            if self.goal is None
            else find_path(self.mesh, self.position, self.goal, self.distance)
        )

    def advance(self) -> bool:
        """Runs one step of the search. Returns False once it is over, and `path` is set."""
        try:
            self.steps += not next(self._search)  # a replay finds the tiles built already
        except StopIteration as end:
            self.path = end.value
            return False
        return True


class Planner:
    """Runs path searches. Its `state` also saves the obstacle map and the agents."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.agents = scene.world, scene.resource(Agents)
        self.store, self.obstacles = self.agents.store, self.agents.obstacles
        self._finders = {name: TargetFinder(scene, self.store, name) for name in ("chase", "flee")}
        self._request: _PathRequest | None = None
        self._changes: list[tuple[float, ...]] = []  # boxes in which obstacles have changed
        self._next_scan = 0  # a tick
        self._debt = 0.0  # work done beyond the budget

    def prebuild(self) -> None:
        """Builds tiles and links at load, so that the first searches are quick."""
        self.obstacles.meshes.clear()
        self.obstacles.scan()
        self.agents.apply_orders()
        budget = MOST_PREBUILT
        for mesh in self.obstacles.meshes.values():
            first, last = mesh.tile_range or ((0, 0), (-1, -1))
            spans = [range(low, high + 1) for low, high in zip(first, last, strict=True)]
            if (budget := budget - len(spans[0]) * len(spans[1])) >= 0:
                for tile in [mesh.tile((i, j)) for i, j in itertools.product(*spans)]:
                    for corner in tile.corners.values():
                        mesh.links(corner)

    def scan_obstacles(self) -> None:
        self._changes += self.obstacles.scan()

    def plan(self, rows: Rows, positions: Any) -> None:
        is_rebuilding = any(mesh.stale for mesh in self.obstacles.meshes.values())
        if not is_rebuilding and self.world.tick >= self._next_scan:
            self.scan_obstacles()
        if is_rebuilding or self._changes:
            self._next_scan = self.world.tick + round(_SCAN_SECONDS * self.world.rate)
        self.agents.apply_orders()
        if self._changes:
            self._replan_near(rows, positions, np.transpose(self._changes))
            self._changes = []
        for name, finder in self._finders.items():
            offsets = finder.offsets()
            if finder.has_target.any():
                self._track_targets(
                    rows, positions + offsets, abs(offsets), finder, flees=name == "flee"
                )
        self._spend_budget()

    def _replan_near(self, rows: Rows, positions: Any, boxes: Any) -> None:
        """Replans agents that were blocked, or whose path a changed box could block or shorten."""
        table = self.agents.table[rows]
        needs_path, moving = table["status"] == BLOCKED, np.flatnonzero(table["status"] == MOVING)
        paths = self.store["path"].array[rows[moving]].tolist()
        if len(ends := np.reshape([point for path in paths for point in path], (-1, 2)) @ (1, 1j)):
            # One item for each segment of each path. A changed box is treated as a circle.
            owners, within = run_indices(np.array(list(map(len, paths))))
            owners, lasts = moving[owners], np.append(within[1:] == 0, True)
            starts = np.where(within == 0, positions[owners], np.roll(ends, 1))
            centres = ((boxes[:2] + boxes[2:]).T @ (0.5, 0.5j))[:, None]
            ranges = np.hypot(*(boxes[2:] - boxes[:2]))[:, None] / 2 + table["radius"][owners]
            along = np.clip(((centres - starts) / (ends - starts + 1e-12)).real, 0, 1)
            is_on_the_way = abs(starts + (ends - starts) * along - centres) < ranges
            needs_path[owners[is_on_the_way.any(axis=0)]] = True
            lengths = np.bincount(owners, abs(ends - starts))[owners[lasts]]
            detours = abs(centres - positions[owners[lasts]]) + abs(centres - ends[lasts])
            is_short_cut = detours - ranges[:, lasts] / 2 < lengths * 0.95
            needs_path[owners[lasts][is_short_cut.any(axis=0)]] = True
        for row in rows[needs_path].tolist():
            self.agents.request_path(row)

    def _track_targets(
        self, rows: Rows, target_positions: Any, distances: Any, finder: TargetFinder, flees: bool
    ) -> None:
        """Replans agents whose `chase` or `flee` target has moved far enough to matter."""
        agents, table = self.agents, self.agents.table
        status, drifts = table["status"][rows], abs(table["target"][rows] - target_positions)
        needs_path = finder.is_found & ~(drifts <= np.maximum(distances * REPLAN_DRIFT, 2))
        has_moved = drifts > 2
        if flees:
            is_safe = finder.is_found & (distances >= self.store["safety"].array[rows])
            is_waiting = finder.is_found & np.isnan(table["waypoint"][rows]) & (status != BLOCKED)
            needs_path = ~is_safe & (needs_path | is_waiting)
            for row in rows[is_safe & (status == MOVING)].tolist():
                agents.finish(row, ARRIVED)
        else:
            serials = np.where(finder.rows >= 0, self.world.serials.array[finder.rows], -1)
            is_new = finder.is_found & (serials != table["target_serial"][rows])
            changed, target_rows = rows[is_new].tolist(), finder.rows[is_new].tolist()
            for row, target_row in zip(changed, target_rows, strict=True):
                proxy = self.obstacles.solids.colliders.by_row.get(target_row)
                is_solid = proxy and not proxy.sensor
                table["target_radius"][row] = agents.collider_radius(target_row) if is_solid else 0
            table["target_serial"][rows[is_new]] = serials[is_new]
            table["reported_status"][rows[is_new]] = IDLE
            needs_path |= is_new
            has_met = self._finish_mutual_chases(rows, distances, finder) & ~is_new
            has_moved, needs_path = has_moved & ~has_met, needs_path & ~has_met
            needs_path |= finder.is_found & has_moved & (status == ARRIVED)
        needs_path |= finder.is_found & (status == PLANNING)
        table["is_returning"][rows[needs_path & has_moved]] = False
        table["target"][rows[needs_path]] = target_positions[needs_path]
        for row in rows[needs_path & (status != PLANNING)].tolist():
            agents.request_path(row)
        is_lost = finder.has_target & ~finder.is_found & (status != IDLE) & (status != PLANNING)
        for row in rows[is_lost].tolist():
            table["status"][row], table["target"][row] = IDLE, np.nan
            agents.set_path(row, [])

    def _finish_mutual_chases(self, rows: Rows, distances: Any, finder: TargetFinder) -> Any:
        """Two agents that chase each other arrive when they meet, before their paths end."""
        table = self.agents.table
        is_mutual = table["target_serial"][finder.rows] == self.world.serials.array[rows]
        has_met = (finder.rows >= 0) & is_mutual
        if has_met.any():
            has_met &= self.store.has_each(finder.rows)
            contacts = table["target_radius"][rows] + table["collider_radius"][rows]
            contacts *= table["is_solid"][rows]
            speeds, status = self.store["speed"].array[rows], table["status"][rows]
            has_met &= distances <= contacts + 2 * speeds * self.world.dt + 2
            has_met &= table["is_last_leg"][rows] | (contacts > 0) | (status == ARRIVED)
            for row in rows[has_met & (status == MOVING)].tolist():
                self.agents.finish(row, ARRIVED)
        return has_met

    def _spend_budget(self) -> None:
        """Continues searches and rebuilds tiles. Overspending is taken from the next tick."""
        meshes, budget = self.obstacles.meshes.values(), _WORK_RATE * self.world.dt
        self._debt = max(self._debt - budget, 0)
        for mesh in meshes:
            mesh.work = 0
        while self._debt + (spent := sum(mesh.work for mesh in meshes)) < budget:
            if self._request:
                self._continue(self._request, budget - self._debt - spent)
            elif stale := next((mesh for mesh in meshes if mesh.stale), None):
                stale.rebuild_stale_tile()
            elif self.agents.queue:
                self._request = self._begin(heapq.heappop(self.agents.queue)[2])
            else:
                break
        self._debt += spent

    def _is_agent(self, record: Record) -> bool:
        return record.alive and self.store.has(record.row)

    def _is_invalidated(self, request: _PathRequest) -> bool:
        """Whether the search's mesh has been rebuilt or dropped since it began."""
        mesh = request.mesh
        return mesh.rebuilds != request.versions[1] or mesh not in self.obstacles.meshes.values()

    def _begin(self, record: Record) -> _PathRequest | None:
        agents, row = self.agents, record.row
        if not self._is_agent(record):
            return None
        order, target = agents.orders[row], complex(agents.table["target"][row])
        mesh, position = agents.table["mesh"][row], complex(*pose_of(record)[:2])
        mesh.work += 8
        if cmath.isnan(target):
            agents.table["status"][row] = IDLE
            return None
        goal, distance = None, self.store["safety"].cells[row]
        if order.flee is None:
            target_radius, goal = float(agents.table["target_radius"][row]), target
            distance = self.store["distance"].cells[row] + target_radius + 1
            distance = min(distance + mesh.radius * (1.5 if order.chase is None else 3), 1000)
            if target_radius and mesh.tile_range and not mesh.nearest(mesh.clamp(target), 0):
                # The target is itself an obstacle, so aim for its near side.
                goal += cmath.rect(target_radius / 2, cmath.phase(position - target))
        versions = mesh.version, mesh.rebuilds
        return _PathRequest(record, order, mesh, position, target, goal, distance, versions)

    def _continue(self, request: _PathRequest, work: float) -> None:
        if not self._is_agent(request.record):
            self._request = None
        elif self._is_invalidated(request):
            self._request = None
            if restarted := self._begin(request.record):
                while restarted.advance():  # in one go, or it might be invalidated for ever
                    pass
                self._finish(restarted)
        else:
            work += request.mesh.work
            while request.advance():
                if request.mesh.work >= work:
                    return
            self._request = None
            self._finish(request)

    def _finish(self, request: _PathRequest) -> None:
        agents, row, mesh, path = self.agents, request.record.row, request.mesh, request.path
        agent = agents.table[row]
        order = agents.orders[row]
        has_changed = mesh.version != request.versions[0]
        if order is not request.order or (path is None and has_changed):
            agents.enqueue(row)
        elif path is None:
            agents.finish(row, BLOCKED)
        else:
            has_new_goal = order.has_goal and agent["target"] != request.target
            is_outdated = agent["mesh"] is not mesh or has_new_goal
            agent["status"] = MOVING
            agent["target"] = agent["target"] if order.has_goal else request.target
            has_moved = complex(*pose_of(request.record)[:2]) != request.position
            agent["is_off_path"] = has_moved or has_changed
            agents.set_path(row, path)
            if is_outdated:
                agents.request_path(row)

    @property
    def _checksum(self) -> tuple[int, int]:
        terrain_map = self.obstacles.terrain_map
        generated = terrain_map.generator.checksum if terrain_map.generator else 0
        return terrain_map.checksum + generated, self.agents.checksum

    @property
    def state(self) -> dict[str, Any]:
        request, search = self._request, dict[str, Any]()
        if request and self._is_agent(request.record):
            search = {"entity": request.record}
            if not self._is_invalidated(request):
                inputs = request.position, request.target, request.goal, request.distance
                search |= {
                    "is_wanted": self.agents.orders[request.record.row] is request.order,
                    "mesh": list(self.obstacles.meshes.values()).index(request.mesh),
                    "question": (*inputs, request.versions),
                    "steps": request.steps,
                }
        return {
            "checksum": self._checksum,
            "chart": self.obstacles.state,
            "agents": self.agents.state,
            "search": search,
            "changes": list(self._changes),
            "next_survey": self._next_scan,
            "debt": float(self._debt),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """If the level or the navigators have been edited, meshes and paths are rebuilt."""
        is_edited, search = self._checksum != state["checksum"], state["search"]
        if is_edited:
            self.obstacles.scan()
        else:
            self.obstacles.restore(state["chart"])
            self._changes = list(map(tuple, numbers(state["changes"], 4).tolist()))
            self._next_scan, self._debt = int(state["next_survey"]), float(state["debt"])
        self.agents.restore(state["agents"], is_edited)
        if (record := search.get("entity")) and record.row in self.agents.orders:
            if is_edited:
                self.agents.enqueue(record.row)
            else:
                self._resume(record, search)
        for key, mesh_state in () if is_edited else state["chart"]["meshes"].items():
            self.obstacles.meshes[key].last_goal = mesh_state["goal"]

    def _resume(self, record: Record, search: dict[str, Any]) -> None:
        if "mesh" not in search:  # the search had been invalidated, so make it start again
            mesh = self.agents.table["mesh"][record.row]
            self._request = _PathRequest(record, None, mesh, 0, 0, None, 0, (-1, -1))
            return
        order = self.agents.orders[record.row] if search["is_wanted"] else None
        mesh = list(self.obstacles.meshes.values())[search["mesh"]]
        request = _PathRequest(record, order, mesh, *search["question"])
        if all(request.advance() for _ in range(search["steps"])):
            self._request = request
        else:
            self.agents.enqueue(record.row)
