"""What is known about each navigator. Points here are complex numbers."""

import heapq
import itertools
import zlib
from typing import Any, NamedTuple

import numpy as np

from engine.features.navigation.chart import Chart
from engine.features.navigation.navigator import ORDERS, Navigator
from engine.features.navigation.search import Path
from engine.features.physics.colliders import ALL, reach
from engine.features.physics.components import Collider
from engine.features.restoring import holders, rows_in
from engine.logic.simulation import Simulation
from engine.world.entities import Entity, Record
from engine.world.hierarchy import pose_of
from engine.world.world import Event

IDLE, PLANNING, GOING, ARRIVED, BLOCKED = range(5)
_PATIENCE = 400  # px of distance for which one lets others go first for a second
DRIFT = 0.3  # of the distance to a target, by which it may move before a path is of no use
_MOST_MESHES = 8  # beyond which those that nobody uses are dropped
_RETRY_SECONDS = 1  # at least, after a stop on a patrol that it could not reach
_STATE = np.dtype(
    [
        ("status", int),
        ("told", int),  # the status that its rules last heard of
        ("aim", complex),  # what its path was planned for, or nan
        ("next", complex),  # the first point of that path, or nan
        ("due", complex),  # where its last step should have brought it
        ("ordered", int),  # the tick of its last order
        ("prey", int),  # the serial of what it chases
        ("girth", float),  # how far that one's collider reaches
        ("is_solid", bool),
        ("is_last", bool),
        ("is_astray", bool),  # it has been pushed off that path
        ("is_fleeing", bool),
        ("radius", float),
        ("mesh", object),
    ]
)
_PLAIN = [name for name in _STATE.names or () if name != "mesh"]


class Order(NamedTuple):
    record: Record
    chase: Any
    flee: Any
    has_place: bool


class Agents:
    def __init__(self, game: Simulation) -> None:
        self.world, self.store = game.world, game.world.store(Navigator)
        self.chart = game.resource(Chart)
        self.table: Any = np.zeros(0, _STATE)  # by row
        self.orders: dict[int, Order] = {}  # by row
        self.queue: list[tuple[float, int, Record]] = []  # a heap of those that wait for a path
        self.news: list[Event] = []  # raised once they have moved
        self._ordered = self.store.watch(*ORDERS, "patrol", "stop", "distance")
        self._scaled = self.store.watch("radius")
        self._growing: set[int] = set()
        for column in (game.world.columns["scale"], *game.world.store(Collider).columns):
            column.watchers.append(self._scaled)

    def take_orders(self) -> None:
        world, store = self.world, self.store
        if lack := store.capacity - len(self.table):
            self.table = np.concatenate([self.table, np.zeros(lack, _STATE)])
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
        mesh, before = self.chart.mesh(radius, proxy.mask if proxy else ALL), agent["mesh"]
        agent["radius"], agent["mesh"] = min(radius, mesh.radius), mesh
        agent["is_solid"] = bool(proxy and proxy.response)
        if mesh is not before and agent["status"] != IDLE:
            self.ask(row)
        if len(self.chart.meshes) > _MOST_MESHES:
            used = set(self.table["mesh"][self.store.group.rows])
            self.chart.meshes = {k: each for k, each in self.chart.meshes.items() if each in used}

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
        self.table["is_last"][row] = len(path) == 1

    def end(self, row: int, status: int) -> None:
        """One that arrives while it waits for a newer path goes on waiting."""
        agent, own = self.table[row], self.store.views[row]
        self.follow(row, [])
        if status == ARRIVED and agent["status"] == PLANNING and self.orders[row].has_place:
            return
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
        table = self.table[rows]
        meshes = {mesh: n for n, mesh in enumerate(self.chart.meshes.values())}
        orders = (self.orders[row] for row in rows)
        return {
            "entities": known,
            "fields": {name: table[name] for name in _PLAIN},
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
        for at, record in enumerate(state["entities"]):
            for row in rows_in(store, [record]):
                agent = self.table[row]
                mesh = state["meshes"][at]
                *aims, has_place = state["orders"][at]
                for name in _PLAIN:
                    agent[name] = state["fields"][name][at]
                chase, flee = (aim.handle if isinstance(aim, Record) else aim for aim in aims)
                self.orders[row] = Order(record, chase, flee, has_place)
                if is_edited or mesh is None:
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
