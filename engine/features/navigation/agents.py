"""What is known about each navigator. Points here are complex numbers."""

import heapq
import itertools
from typing import Any, NamedTuple

import numpy as np

from engine.features.navigation.chart import Chart
from engine.features.navigation.mesh import Mesh
from engine.features.navigation.navigator import ORDERS, Navigator
from engine.features.navigation.search import Path
from engine.features.physics.colliders import ALL
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.hierarchy import pose_of
from engine.world.world import Event

IDLE, PLANNING, GOING, ARRIVED, BLOCKED = range(5)
_PATIENCE = 400  # px of distance for which one lets others go first for a second
_RETRY_SECONDS = 1  # at least, after a stop on a patrol that it could not reach
_STATE = np.dtype(
    [
        ("status", int),
        ("told", int),  # the status that its rules last heard of
        ("aim", complex),  # what its path was planned for, or nan
        ("next", complex),  # the first point of that path, or nan
        ("is_last", bool),
        ("is_astray", bool),  # it has been pushed off that path
        ("is_fleeing", bool),
        ("radius", float),
        ("mesh", object),
    ]
)


class Order(NamedTuple):
    record: Record
    mesh: Mesh
    distance: float
    chase: Any
    flee: Any
    place: tuple[float, float] | None


class Agents:
    def __init__(self, game: Simulation) -> None:
        self.world, self.store = game.world, game.world.store(Navigator)
        self.chart = game.resource(Chart)
        self.table: Any = np.zeros(0, _STATE)  # by row
        self.orders: dict[int, Order] = {}  # by row
        self.queue: list[tuple[float, int, Record]] = []  # a heap of those that wait for a path
        self.news: list[Event] = []  # raised once they have moved
        self._ordered = self.store.watch(*ORDERS, "patrol", "stop", "radius", "distance")

    def take_orders(self) -> None:
        world, store = self.world, self.store
        if lack := len(store.views) - len(self.table):
            self.table = np.concatenate([self.table, np.zeros(lack, _STATE)])
        for row in world.take_changes(self._ordered) if self._ordered else ():
            if store.has(row) and world.records[row].alive:
                self._take(row)
            else:
                self.orders.pop(row, None)

    def _take(self, row: int) -> None:
        own, record, agent = self.store.views[row], self.world.records[row], self.table[row]
        proxy = self.chart.solids.refresh().colliders.by_row.get(row)
        if (radius := own.radius) is None:
            pieces = proxy.pieces if proxy else ()
            reaches = (abs(complex(*c)) + piece.radius for piece in pieces for c in piece.corners)
            radius = max(reaches, default=1) * pose_of(record).scale
        mesh, place = self.chart.mesh(radius, proxy.mask if proxy else ALL), own.goal
        if _is_patrolling(own):
            place = own.patrol[own.stop % len(own.patrol)]
        else:
            own.waiting = 0
        order, before = (
            Order(record, mesh, own.distance, own.chase, own.flee, place),
            self.orders.get(row),
        )
        if order == before and not (place and agent["status"] == ARRIVED):
            return
        if not (before and before.record is record and agent["status"] == PLANNING):
            agent["status"] = IDLE
        self.orders[row] = order
        agent["radius"], agent["mesh"], agent["is_fleeing"] = radius, mesh, own.flee is not None
        agent["aim"], agent["told"] = complex(*place) if place else np.nan, IDLE
        self.follow(row, [])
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
        if agent["told"] != status:
            event = "arrived" if status == ARRIVED else "unreachable"
            self.news.append(Event(event, [self.world.records[row]]))
        agent["told"] = status
        if status == BLOCKED or agent["status"] != PLANNING:
            agent["status"] = status
        if _is_patrolling(own) and len(own.patrol) > 1:
            own.stop = (own.stop + 1) % len(own.patrol)
            own.waiting = max(own.pause, _RETRY_SECONDS * (status == BLOCKED))


def _is_patrolling(own: Navigator) -> bool:
    return bool(own.patrol) and own.goal is own.chase is own.flee is None
