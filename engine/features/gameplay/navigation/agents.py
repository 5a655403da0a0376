"""What is known about each navigator. Points here are complex numbers."""

import heapq
import itertools
import zlib
from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.navigator import ORDERS, Navigator
from engine.features.gameplay.navigation.obstacles import Chart
from engine.features.gameplay.navigation.search import Path, length_of
from engine.features.physics.colliders import ALL, reach
from engine.features.physics.components import Collider
from engine.runtime.scene import SceneInstance
from engine.saving.validation import holders, rows_in
from engine.world.entities import Entity, Record, pose_of
from engine.world.world import Event

IDLE, PLANNING, GOING, ARRIVED, BLOCKED = range(5)
_PATIENCE = 400  # px of distance for which one lets others go first for a second
DRIFT = 0.3  # of the distance to a target, by which it may move before a path is of no use
_MOST_MESHES = 8  # beyond which those that nobody uses are dropped
_MARGIN = 0.125  # px on each side, that a solid one needs in a gap
_RETRY_SECONDS = 1  # at least, after a stop on a patrol that it could not reach
_STATE = np.dtype(
    [
        ("status", int),
        ("told", int),  # the status that its rules last heard of
        ("aim", complex),  # what its path was planned for, or nan
        ("next", complex),  # the first point of that path, or nan
        ("rest", float),  # the length of that path from there on
        ("due", complex),  # where its last step should have brought it
        ("ordered", int),  # the tick of its last order
        ("prey", int),  # the serial of what it chases
        ("girth", float),  # how far that one's collider reaches
        ("is_solid", bool),
        ("is_last", bool),
        ("is_astray", bool),  # it has been pushed off that path
        ("is_fleeing", bool),
        ("radius", float),
        ("is_returning", bool),  # to where it had arrived, after it made way
        ("size", float),  # how far its collider reaches, if that is solid
        ("is_boxy", bool),  # that is not round, and reaches beyond its radius
        ("group", int),  # that collider's bit
        ("ignores", int),  # the groups that it passes through
        ("mesh", object),
    ]
)
_TRAFFIC = np.dtype(  # all zero for one that walks alone
    [
        ("delay", float),  # the share of its speed that it has lately lost
        ("stuck", float),  # seconds; below 0 while it has given up its right of way
        ("passage", float),  # the length of the door or corridor that it is at, or 0
        ("to_exit", float),  # px along its path to the far end of that
        ("queued", float),  # seconds for which it has waited there
        ("survey_in", float),  # seconds until it may look for a passage again
        ("leader", int),  # the serial of the one that it gives way to
        ("wait", float),  # seconds until it goes on
        ("return_in", float),  # seconds until it goes back to where it had arrived
        ("clearance", float),  # px that it can surely go before it meets a wall
        ("aside", complex),  # the step that it should take out of the way, in strides
        ("intent", complex),  # the step that it would take if only walls were near, in strides
        ("swerve", complex),  # px that are added to its step
    ]
)
_SPARSE = ("is_returning", "size", "is_boxy", "group", "ignores")  # saved only if any is not 0
_PLAIN = [name for name in _STATE.names or () if name not in ("mesh", "rest", *_SPARSE)]


class Order(NamedTuple):
    record: Record
    chase: Any
    flee: Any
    has_place: bool


class Agents:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.store = scene.world, scene.world.store(Navigator)
        self.chart = scene.resource(Chart)
        self.table: Any = np.zeros(0, _STATE)  # by row
        self.traffic: Any = np.zeros(0, _TRAFFIC)  # by row
        self.orders: dict[int, Order] = {}  # by row
        self.queue: list[tuple[float, int, Record]] = []  # a heap of those that wait for a path
        self.news: list[Event] = []  # raised once they have moved
        self._ordered = self.store.watch(*ORDERS, "patrol", "stop", "distance")
        self._scaled = self.store.watch("radius")
        self._growing: set[int] = set()
        for column in (scene.world.columns["scale"], *scene.world.store(Collider).columns):
            column.watchers.append(self._scaled)

    def take_orders(self) -> None:
        world, store = self.world, self.store
        if lack := store.capacity - len(self.table):
            self.table = np.concatenate([self.table, np.zeros(lack, _STATE)])
            self.traffic = np.concatenate([self.traffic, np.zeros(lack, _TRAFFIC)])
        # A radius follows the scale once that has settled, since each needs a mesh.
        for row in filter(self._is_known, self._growing - self._scaled):
            self._fit(row)
        self._growing = set(filter(self._is_known, self._scaled))
        self._scaled.clear()
        for row in world.take_changes(self._ordered) if self._ordered else ():
            if store.has(row) and world.records[row].alive:
                self._take(row)
            else:
                self.orders.pop(row, None)

    def _is_known(self, row: int) -> bool:
        return row in self.orders and self.orders[row].record.alive

    def _fit(self, row: int) -> None:
        if not (self.store.has(row) and self.world.records[row].alive):
            return
        agent, proxy = self.table[row], self.chart.solids.refresh().colliders.by_row.get(row)
        if (radius := self.store["radius"].cells[row]) is None:
            radius = self.reach_of(row) or 1
        agent["radius"], agent["is_solid"] = min(radius, 1000), bool(proxy and proxy.response)
        self._measure_collider(row)
        snags = agent["size"] > radius - _MARGIN
        mesh = self.chart.mesh(radius, proxy.mask if proxy else ALL, _MARGIN if snags else 0)
        before, agent["mesh"] = agent["mesh"], mesh
        if mesh is not before and agent["status"] != IDLE:
            self.ask(row)
        if len(self.chart.meshes) > _MOST_MESHES:
            used = set(self.table["mesh"][self.store.group.rows])
            self.chart.meshes = {k: each for k, each in self.chart.meshes.items() if each in used}

    def _measure_collider(self, row: int) -> None:
        agent, proxy = self.table[row], self.chart.solids.refresh().colliders.by_row.get(row)
        is_solid = proxy and not proxy.sensor and (proxy.response or proxy.is_body)
        agent["size"] = self.reach_of(row) if is_solid else 0
        has_corners = bool(proxy and any(piece.corners[1:] for piece in proxy.pieces))
        agent["is_boxy"] = has_corners and agent["size"] > agent["radius"] + 0.01
        agent["group"], agent["ignores"] = (proxy.group, ALL ^ proxy.mask) if proxy else (0, 0)

    def reach_of(self, row: int) -> float:
        """Of any entity's collider."""
        proxy = self.chart.solids.colliders.by_row.get(row)
        return float(reach(proxy.pieces) * pose_of(self.world.records[row]).scale) if proxy else 0.0

    def _take(self, row: int) -> None:
        own, record, agent = self.store.views[row], self.world.records[row], self.table[row]
        place, before, here = own.goal, self.orders.get(row), complex(*pose_of(record)[:2])
        if _is_patrolling(own):
            place = own.patrol[own.stop % len(own.patrol)]
        else:
            own.waiting = 0
        if not (before and before.record is record):
            self.table[row], before = np.zeros(1, _STATE), None
            self.traffic[row] = np.zeros(1, _TRAFFIC)
            agent["due"] = here
            self._fit(row)
        order, aim = Order(record, own.chase, own.flee, bool(place)), complex(*place or (np.nan, 0))
        is_repeated, agent["ordered"] = self.world.tick - agent["ordered"] <= 1, self.world.tick
        drift = abs(aim - agent["aim"]) if place else 0
        if (
            order == before
            and not drift
            and (is_repeated or not place or agent["status"] != ARRIVED)
        ):
            return
        if order != before or drift > abs(aim - here) * DRIFT:
            self.orders[row] = order  # which ends any search for the last
            self.follow(row, [])
            self.traffic[["passage", "to_exit", "survey_in"]][row] = 0
        agent["is_returning"] = False
        if agent["status"] != PLANNING:
            agent["status"] = IDLE
        agent["aim"], agent["told"], agent["is_fleeing"] = aim, IDLE, own.flee is not None
        agent["prey"], agent["girth"] = -1, 0
        if place:
            self.ask(row)

    def ask(self, row: int) -> None:
        if self.table["status"][row] != PLANNING:
            self.table["status"][row] = PLANNING
            self.enqueue(row)

    def enqueue(self, row: int) -> None:
        record, aim = self.world.records[row], self.table["aim"][row]
        gap = 0 if np.isnan(aim) else abs(aim - complex(*pose_of(record)[:2]))
        heapq.heappush(
            self.queue, (self.world.tick * self.world.dt + gap / _PATIENCE, record.serial, record)
        )

    def path(self, row: int) -> Path:
        return list(itertools.starmap(complex, self.store["path"].cells[row]))

    def follow(self, row: int, path: Path) -> None:
        self.store["path"].put(row, [[point.real, point.imag] for point in path])
        self.table["next"][row] = path[0] if path else np.nan
        self.table["is_last"][row], self.table["rest"][row] = len(path) == 1, length_of(path)

    def sees(self, row: int, here: complex, there: complex, leeway: float = 2) -> bool:
        """Whether it could walk straight between two points, each within `leeway` of room."""
        mesh = self.table["mesh"][row]
        if mesh.span is None:
            return True
        start, end = (mesh.nearest(mesh.within(point), leeway) for point in (here, there))
        return bool(start and end and mesh.is_clear(start, end))

    def end(self, row: int, status: int) -> None:
        """One that arrives while it waits for a newer path goes on waiting."""
        agent, own = self.table[row], self.store.views[row]
        self.follow(row, [])
        if status == ARRIVED and agent["status"] == PLANNING and self.orders[row].has_place:
            return
        agent["is_returning"] = False
        if agent["told"] != status:
            event = "arrived" if status == ARRIVED else "unreachable"
            self.news.append(Event(event, [self.world.records[row]]))
        agent["told"] = status
        if status == BLOCKED or agent["status"] != PLANNING:
            agent["status"] = status
        if _is_patrolling(own) and len(own.patrol) > 1:
            own.stop = (own.stop + 1) % len(own.patrol)
            own.waiting = max(own.pause, _RETRY_SECONDS * (status == BLOCKED))

    @property
    def settings(self) -> int:
        """A checksum of what their maps and paths were made for, which tells of an edit."""
        colliders, told = self.chart.solids.colliders, []
        for row in self.store.group.tolist():
            told.append([self.store[name].cells[row] for name in ("goal", "patrol", "radius")])
            aims = (self.store[name].cells[row] for name in ("chase", "flee"))
            told.append([aim for aim in aims if isinstance(aim, str)])
            if colliders.store.has(row):
                told.append([colliders.outline(row), colliders.mask_of(row)])
        return zlib.crc32(repr(told).encode())

    @property
    def saved(self) -> dict[str, Any]:
        records, store = self.world.records, self.store
        known = holders(store, filter(self._is_known, self.orders), records)
        rows = [record.row for record in known]
        table, traffic = self.table[rows], self.traffic[rows]
        meshes = {mesh: n for n, mesh in enumerate(self.chart.meshes.values())}
        orders = (self.orders[row] for row in rows)
        return {
            "entities": known,
            "fields": {name: table[name] for name in _PLAIN}
            | {name: table[name] for name in _SPARSE if table[name].any()}
            | {name: traffic[name] for name in traffic.dtype.names if traffic[name].any()},
            "meshes": [meshes.get(mesh) for mesh in table["mesh"]],
            "orders": [(_plain(o.chase), _plain(o.flee), o.has_place) for o in orders],
            "queue": sorted((due, n, record) for due, n, record in self.queue if record.alive),
            "ordered": holders(store, self._ordered, records),
            "scaled": holders(store, self._scaled.intersection(rows), records),
            "growing": holders(store, self._growing.intersection(rows), records),
        }

    def restore(self, state: dict[str, Any], is_edited: bool) -> None:
        """After an edit they keep their paths until new ones are ready."""
        store, meshes = self.store, list(self.chart.meshes.values())
        self.table = np.zeros(store.capacity, _STATE)
        self.traffic = np.zeros(store.capacity, _TRAFFIC)
        for at, record in enumerate(state["entities"]):
            for row in rows_in(store, [record]):
                agent = self.table[row]
                mesh = state["meshes"][at]
                *aims, has_place = state["orders"][at]
                for name, values in state["fields"].items():
                    (agent if name in (*_PLAIN, *_SPARSE) else self.traffic[row])[name] = values[at]
                agent["rest"] = length_of(self.path(row))
                chase, flee = (aim.handle if isinstance(aim, Record) else aim for aim in aims)
                self.orders[row] = Order(record, chase, flee, has_place)
                # Older saves lack the size of a solid one.
                if is_edited or mesh is None or (agent["is_solid"] and not agent["size"]):
                    self._fit(row)
                else:
                    agent["mesh"] = meshes[mesh]
        for due, _, record in state["queue"]:
            if record and record.row in self.orders:
                heapq.heappush(self.queue, (float(due), record.serial, record))
        if not is_edited:
            self._ordered.intersection_update(rows_in(store, state["ordered"]))
            self._scaled.intersection_update(rows_in(store, state["scaled"]))
            self._growing = set(rows_in(store, state["growing"]))


def _plain(aim: Any) -> Any:
    if isinstance(aim, Entity):
        return aim._record if aim._record.alive else None
    return aim


def _is_patrolling(own: Navigator) -> bool:
    return bool(own.patrol) and own.goal is own.chase is own.flee is None
