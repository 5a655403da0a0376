"""Each agent's state: its order, path, size and navmesh. Points are complex numbers."""

import heapq
import itertools
import zlib
from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.navigator import ORDERS, Navigator
from engine.features.gameplay.navigation.obstacles import ObstacleMap
from engine.features.gameplay.navigation.search import Path, length_of
from engine.features.physics.colliders import ALL_GROUPS, bounding_radius
from engine.features.physics.components import Collider
from engine.runtime.scene import SceneInstance
from engine.saving.validation import entities_with, rows_in
from engine.world.entities import Entity, Record, pose_of
from engine.world.world import Event

IDLE, PLANNING, MOVING, ARRIVED, BLOCKED = range(5)
_QUEUE_DISTANCE = 400  # px of distance to its target that delay an agent's search by a second
REPLAN_DRIFT = 0.3  # a path is stale once its target moves by this share of the distance
_MOST_MESHES = 8  # beyond this, unused meshes are dropped
_MARGIN = 0.125  # px of extra room on each side that a solid agent needs in a gap
_RETRY_SECONDS = 1  # the shortest pause after an unreachable patrol stop
_AGENT_FIELDS = np.dtype(
    [
        ("status", int),
        ("reported_status", int),  # the status for which an event was last raised
        ("target", complex),  # the point that the path was planned to, or nan
        ("waypoint", complex),  # the next point of the path, or nan
        ("path_length", float),  # of the path after that waypoint
        ("expected_position", complex),  # where the last step should have ended
        ("order_tick", int),
        ("target_serial", int),  # of the entity that it chases, or -1
        ("target_radius", float),  # of that entity's collider
        ("is_solid", bool),
        ("is_last_leg", bool),
        ("is_off_path", bool),
        ("is_fleeing", bool),
        ("radius", float),
        ("is_returning", bool),  # going back to its goal after giving way
        ("collider_radius", float),  # 0 unless the collider is solid
        ("is_box", bool),  # the collider has corners that stick out beyond `radius`
        ("group", int),  # the collider's group bit
        ("ignores", int),  # the groups that it passes through
        ("mesh", object),
    ]
)
_TRAFFIC_FIELDS = np.dtype(  # all zero for an agent with no others near
    [
        ("slowdown", float),  # the recent fraction of its speed lost to others, 0 to 1
        ("stuck", float),  # seconds; below 0 while it has given up its right of way
        ("passage_length", float),  # of the door or corridor that it is at, or 0
        ("to_exit", float),  # px along its path to the far end of that passage
        ("queued", float),  # seconds spent waiting at that passage
        ("scan_in", float),  # seconds until it may look for a passage again
        ("leader", int),  # the serial of the agent that it gives way to
        ("wait", float),  # seconds until it follows its path again
        ("return_in", float),  # seconds until it goes back to its goal after giving way
        ("clearance", float),  # px that it can move before walls need checking again
        ("sidestep", complex),  # its move out of another's way, in units of its longest step
        ("intent", complex),  # its step if only walls were near, in the same units
        ("swerve", complex),  # px added to each step to go round others; smoothed
    ]
)
# The keys under which saves store some of those fields.
_SAVE_KEYS = {
    "reported_status": "told",
    "target": "aim",
    "waypoint": "next",
    "expected_position": "due",
    "order_tick": "ordered",
    "target_serial": "prey",
    "target_radius": "girth",
    "is_last_leg": "is_last",
    "is_off_path": "is_astray",
    "collider_radius": "size",
    "is_box": "is_boxy",
    "slowdown": "delay",
    "passage_length": "passage",
    "scan_in": "survey_in",
    "sidestep": "aside",
}
_FIELD_OF_KEY = {key: name for name, key in _SAVE_KEYS.items()}
_SAVED_IF_SET = ("is_returning", "collider_radius", "is_box", "group", "ignores")
_ALWAYS_SAVED = [
    name
    for name in _AGENT_FIELDS.names or ()
    if name not in ("mesh", "path_length", *_SAVED_IF_SET)
]


class Order(NamedTuple):
    record: Record
    chase: Any
    flee: Any
    has_goal: bool


class Agents:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.store = scene.world, scene.world.store(Navigator)
        self.obstacles = scene.resource(ObstacleMap)
        self.table: Any = np.zeros(0, _AGENT_FIELDS)  # by row
        self.traffic: Any = np.zeros(0, _TRAFFIC_FIELDS)  # by row
        self.orders: dict[int, Order] = {}  # by row
        self.queue: list[tuple[float, int, Record]] = []  # a heap of agents waiting for a path
        self.pending_events: list[Event] = []  # raised after the agents have moved
        self._new_orders = self.store.watch(*ORDERS, "patrol", "stop", "distance")
        self._resized = self.store.watch("radius")
        self._resized_last_tick: set[int] = set()
        for column in (scene.world.columns["scale"], *scene.world.store(Collider).columns):
            column.watchers.append(self._resized)

    def apply_orders(self) -> None:
        world, store = self.world, self.store
        if missing := store.capacity - len(self.table):
            self.table = np.concatenate([self.table, np.zeros(missing, _AGENT_FIELDS)])
            self.traffic = np.concatenate([self.traffic, np.zeros(missing, _TRAFFIC_FIELDS)])
        # Each radius needs its own mesh, so wait until an agent has stopped changing size.
        for row in filter(self._is_known, self._resized_last_tick - self._resized):
            self._assign_mesh(row)
        self._resized_last_tick = set(filter(self._is_known, self._resized))
        self._resized.clear()
        for row in world.take_changes(self._new_orders) if self._new_orders else ():
            if store.has(row) and world.records[row].alive:
                self._apply_order(row)
            else:
                self.orders.pop(row, None)

    def _is_known(self, row: int) -> bool:
        return row in self.orders and self.orders[row].record.alive

    def _assign_mesh(self, row: int) -> None:
        if not (self.store.has(row) and self.world.records[row].alive):
            return
        agent, proxy = self.table[row], self.obstacles.solids.refresh().colliders.by_row.get(row)
        if (radius := self.store["radius"].cells[row]) is None:
            radius = self.collider_radius(row) or 1
        agent["radius"], agent["is_solid"] = min(radius, 1000), bool(proxy and proxy.response)
        self._measure_collider(row)
        needs_margin = agent["collider_radius"] > radius - _MARGIN
        mask = proxy.mask if proxy else ALL_GROUPS
        mesh = self.obstacles.mesh(radius, mask, _MARGIN if needs_margin else 0)
        old_mesh, agent["mesh"] = agent["mesh"], mesh
        if mesh is not old_mesh and agent["status"] != IDLE:
            self.request_path(row)
        if len(self.obstacles.meshes) > _MOST_MESHES:
            used = set(self.table["mesh"][self.store.group.rows])
            self.obstacles.meshes = {
                k: each for k, each in self.obstacles.meshes.items() if each in used
            }

    def _measure_collider(self, row: int) -> None:
        agent, proxy = self.table[row], self.obstacles.solids.refresh().colliders.by_row.get(row)
        is_solid = proxy and not proxy.sensor and (proxy.response or proxy.is_body)
        agent["collider_radius"] = self.collider_radius(row) if is_solid else 0
        has_corners = bool(proxy and any(piece.corners[1:] for piece in proxy.pieces))
        agent["is_box"] = has_corners and agent["collider_radius"] > agent["radius"] + 0.01
        agent["group"], agent["ignores"] = (
            (proxy.group, ALL_GROUPS ^ proxy.mask) if proxy else (0, 0)
        )

    def collider_radius(self, row: int) -> float:
        """The bounding radius of any entity's collider, or 0."""
        proxy = self.obstacles.solids.colliders.by_row.get(row)
        return (
            float(bounding_radius(proxy.pieces) * pose_of(self.world.records[row]).scale)
            if proxy
            else 0.0
        )

    def _apply_order(self, row: int) -> None:
        navigator, record, agent = self.store.views[row], self.world.records[row], self.table[row]
        goal = navigator.goal
        previous = self.orders.get(row)
        position = complex(*pose_of(record)[:2])
        if _is_patrolling(navigator):
            goal = navigator.patrol[navigator.stop % len(navigator.patrol)]
        else:
            navigator.waiting = 0
        if not (previous and previous.record is record):
            self.table[row], previous = np.zeros(1, _AGENT_FIELDS), None
            self.traffic[row] = np.zeros(1, _TRAFFIC_FIELDS)
            agent["expected_position"] = position
            self._assign_mesh(row)
        order = Order(record, navigator.chase, navigator.flee, bool(goal))
        target = complex(*goal or (np.nan, 0))
        is_repeated = self.world.tick - agent["order_tick"] <= 1
        agent["order_tick"] = self.world.tick
        drift = abs(target - agent["target"]) if goal else 0
        # Repeating an order changes nothing, unless it sends an agent back to a reached goal.
        if (
            order == previous
            and not drift
            and (is_repeated or not goal or agent["status"] != ARRIVED)
        ):
            return
        if order != previous or drift > abs(target - position) * REPLAN_DRIFT:
            self.orders[row] = order  # a new Order object cancels any search for the old one
            self.set_path(row, [])
            self.traffic[["passage_length", "to_exit", "scan_in"]][row] = 0
        agent["is_returning"] = False
        if agent["status"] != PLANNING:
            agent["status"] = IDLE
        agent["target"] = target
        agent["reported_status"] = IDLE
        agent["is_fleeing"] = navigator.flee is not None
        agent["target_serial"], agent["target_radius"] = -1, 0
        if goal:
            self.request_path(row)

    def request_path(self, row: int) -> None:
        if self.table["status"][row] != PLANNING:
            self.table["status"][row] = PLANNING
            self.enqueue(row)

    def enqueue(self, row: int) -> None:
        record, target = self.world.records[row], self.table["target"][row]
        distance = 0 if np.isnan(target) else abs(target - complex(*pose_of(record)[:2]))
        priority = self.world.tick * self.world.dt + distance / _QUEUE_DISTANCE
        heapq.heappush(self.queue, (priority, record.serial, record))

    def path(self, row: int) -> Path:
        return list(itertools.starmap(complex, self.store["path"].cells[row]))

    def set_path(self, row: int, path: Path) -> None:
        self.store["path"].put(row, [[point.real, point.imag] for point in path])
        self.table["waypoint"][row] = path[0] if path else np.nan
        self.table["is_last_leg"][row] = len(path) == 1
        self.table["path_length"][row] = length_of(path)

    def can_walk_straight(self, row: int, a: complex, b: complex, tolerance: float = 2) -> bool:
        """Whether the line is clear. Each end may be up to `tolerance` px outside the navmesh."""
        mesh = self.table["mesh"][row]
        if mesh.tile_range is None:
            return True
        start, end = (mesh.nearest(mesh.clamp(point), tolerance) for point in (a, b))
        return bool(start and end and mesh.raycast_clear(start, end))

    def finish(self, row: int, status: int) -> None:
        """Ends a path as ARRIVED or BLOCKED. Arrival is ignored if a newer goal is pending."""
        agent, navigator = self.table[row], self.store.views[row]
        self.set_path(row, [])
        if status == ARRIVED and agent["status"] == PLANNING and self.orders[row].has_goal:
            return
        agent["is_returning"] = False
        if agent["reported_status"] != status:
            event = "arrived" if status == ARRIVED else "unreachable"
            self.pending_events.append(Event(event, [self.world.records[row]]))
        agent["reported_status"] = status
        if status == BLOCKED or agent["status"] != PLANNING:
            agent["status"] = status
        if _is_patrolling(navigator) and len(navigator.patrol) > 1:
            navigator.stop = (navigator.stop + 1) % len(navigator.patrol)
            navigator.waiting = max(navigator.pause, _RETRY_SECONDS * (status == BLOCKED))

    @property
    def checksum(self) -> int:
        """Covers the settings that meshes and paths depend on, to detect an edit since a save."""
        colliders, values = self.obstacles.solids.colliders, []
        for row in self.store.group.tolist():
            values.append([self.store[name].cells[row] for name in ("goal", "patrol", "radius")])
            targets = (self.store[name].cells[row] for name in ("chase", "flee"))
            values.append([target for target in targets if isinstance(target, str)])
            if colliders.store.has(row):
                values.append([colliders.outline(row), colliders.mask_of(row)])
        return zlib.crc32(repr(values).encode())

    @property
    def state(self) -> dict[str, Any]:
        records, store = self.world.records, self.store
        known = entities_with(store, filter(self._is_known, self.orders), records)
        rows = [record.row for record in known]
        table, traffic = self.table[rows], self.traffic[rows]
        meshes = {mesh: n for n, mesh in enumerate(self.obstacles.meshes.values())}
        orders = (self.orders[row] for row in rows)
        fields = {name: table[name] for name in _ALWAYS_SAVED}
        fields |= {name: table[name] for name in _SAVED_IF_SET if table[name].any()}
        fields |= {name: traffic[name] for name in traffic.dtype.names if traffic[name].any()}
        return {
            "entities": known,
            "fields": {_SAVE_KEYS.get(name, name): values for name, values in fields.items()},
            "meshes": [meshes.get(mesh) for mesh in table["mesh"]],
            "orders": [(_saved_target(o.chase), _saved_target(o.flee), o.has_goal) for o in orders],
            "queue": sorted(entry for entry in self.queue if entry[2].alive),
            "ordered": entities_with(store, self._new_orders, records),
            "scaled": entities_with(store, self._resized.intersection(rows), records),
            "growing": entities_with(store, self._resized_last_tick.intersection(rows), records),
        }

    def restore(self, state: dict[str, Any], is_edited: bool) -> None:
        """After an edit, agents keep their old paths until new ones are ready."""
        store, meshes = self.store, list(self.obstacles.meshes.values())
        self.table = np.zeros(store.capacity, _AGENT_FIELDS)
        self.traffic = np.zeros(store.capacity, _TRAFFIC_FIELDS)
        for index, record in enumerate(state["entities"]):
            for row in rows_in(store, [record]):
                agent = self.table[row]
                mesh = state["meshes"][index]
                *targets, has_goal = state["orders"][index]
                for key, values in state["fields"].items():
                    name = _FIELD_OF_KEY.get(key, key)
                    fields = agent if name in agent.dtype.names else self.traffic[row]
                    fields[name] = values[index]
                agent["path_length"] = length_of(self.path(row))
                chase, flee = (t.handle if isinstance(t, Record) else t for t in targets)
                self.orders[row] = Order(record, chase, flee, has_goal)
                # Older saves lack a solid agent's collider radius.
                is_old = agent["is_solid"] and not agent["collider_radius"]
                if is_edited or mesh is None or is_old:
                    self._assign_mesh(row)
                else:
                    agent["mesh"] = meshes[mesh]
        for priority, _, record in state["queue"]:
            if record and record.row in self.orders:
                heapq.heappush(self.queue, (float(priority), record.serial, record))
        if not is_edited:
            self._new_orders.intersection_update(rows_in(store, state["ordered"]))
            self._resized.intersection_update(rows_in(store, state["scaled"]))
            self._resized_last_tick = set(rows_in(store, state["growing"]))


def _saved_target(target: Any) -> Any:
    if isinstance(target, Entity):
        return target._record if target._record.alive else None
    return target


def _is_patrolling(navigator: Navigator) -> bool:
    return bool(navigator.patrol) and navigator.goal is navigator.chase is navigator.flee is None
