"""Plans navigators' paths, a few in each tick, and moves them along those. Points are complex.

Planning stops for the tick after so much work, not so much time, so a game always plays alike.
"""

import itertools
from collections import deque
from typing import Any

import esper
import numpy as np

from engine.declare.kinds import Amount
from engine.declare.marks import function, system
from engine.features.behaviours.pursuit import Aims
from engine.features.navigation import tiles
from engine.features.navigation.chart import Chart
from engine.features.navigation.navigator import ORDERS, Navigator
from engine.features.navigation.search import Path, Search, escape, shortest
from engine.features.physics.colliders import ALL
from engine.geometry.boxes import overlaps
from engine.logic.simulation import Simulation
from engine.world.columns import Rows
from engine.world.entities import Record
from engine.world.hierarchy import in_parents_terms, places_of, pose_of
from engine.world.world import Event

_WORK = 24_000  # a second, in a mesh's units
_SURVEY_SECONDS = 0.2  # at least, from one change of the meshes to the next
_MOST_PREPARED = 600  # tiles, at load
_VEER = np.exp(0.5j)  # so that two who meet head on pass each other

IDLE, PLANNING, GOING, ARRIVED, BLOCKED = range(5)
_STATE = np.dtype(
    [
        ("status", int),
        ("aim", complex),  # what its path was planned for
        ("next", complex),  # the first point of that path, or nan
        ("is_last", bool),
        ("radius", float),
        ("mesh", object),
        ("told", int),  # the status that its rules last heard of
    ]
)


class Pilot:
    def __init__(self, game: Simulation) -> None:
        self.game, self.world, self.store = game, game.world, game.world.store(Navigator)
        self.chart = game.resource(Chart)
        self.aims = {name: Aims(game, self.store, name) for name in ("chase", "flee")}
        self.agents: Any = np.zeros(0, _STATE)  # by row
        self._ordered = self.store.watch(*ORDERS, "patrol", "stop", "radius", "distance")
        self._orders: dict[int, Any] = {}  # by row
        self._queue: deque[Record] = deque()
        self._search: Search[None] | None = None
        self._changes: list[tuple[float, ...]] = []  # boxes
        self._next_survey, self._debt = 0, 0.0

    def prepare(self) -> None:
        """Builds at load what would otherwise slow the first plans."""
        self.chart.meshes.clear()
        self._ordered.update(self.store.group.tolist())
        self.chart.survey()
        self._take_orders()
        budget = _MOST_PREPARED
        for mesh in self.chart.meshes.values():
            first, last = mesh.span or ((0, 0), (-1, -1))
            spans = [range(low, high + 1) for low, high in zip(first, last, strict=True)]
            if (budget := budget - len(spans[0]) * len(spans[1])) >= 0:
                for tile in [mesh.tile((i, j)) for i, j in itertools.product(*spans)]:
                    for corner in tile.corners.values():
                        mesh.links(corner)

    def survey(self) -> None:
        self._changes += self.chart.survey()

    def tick(self) -> None:
        rows = self.store.group.rows
        here = places_of(self.world, rows)
        is_mending = any(mesh.stale for mesh in self.chart.meshes.values())
        if not is_mending and self.world.tick >= self._next_survey:
            self.survey()
        if is_mending or self._changes:  # so that doors which never rest leave time for planning
            self._next_survey = self.world.tick + round(_SURVEY_SECONDS * self.world.rate)
        self._take_orders()
        if self._changes:
            self._reconsider(rows, here, np.transpose(self._changes))
            self._changes = []
        self._track(rows, here)
        self._work()
        self._move(rows, here)

    def _take_orders(self) -> None:
        world, store, colliders = self.world, self.store, self.chart.solids.refresh().colliders
        if len(self.agents) < len(store.views):
            self.agents = np.concatenate(
                [self.agents, np.zeros(len(store.views) - len(self.agents), _STATE)]
            )
        for row in world.take_changes(self._ordered) if self._ordered else ():
            if not (store.has(row) and world.records[row].alive):
                self._orders.pop(row, None)
                continue
            own, record, agent = store.views[row], world.records[row], self.agents[row]
            proxy = colliders.by_row.get(row)
            radius = own.radius
            if radius is None:
                reaches = (
                    abs(complex(*c)) + p.radius
                    for p in (proxy.pieces if proxy else ())
                    for c in p.corners
                )
                radius = max(reaches, default=1) * pose_of(record).scale
            mesh = self.chart.mesh(radius, proxy.mask if proxy else ALL)
            stop = own.patrol[own.stop % len(own.patrol)] if own.patrol else None
            order = (
                record,
                mesh,
                own.distance,
                own.chase,
                own.flee,
                own.goal or (own.chase is own.flee is None and stop),
            )
            if order == self._orders.get(row) and agent["status"] != ARRIVED:
                continue
            if order[0] is not self._orders.get(row, (None,))[0]:
                agent["status"], agent["next"] = IDLE, np.nan
            self._orders[row] = order
            agent["radius"], agent["mesh"], agent["told"] = radius, mesh, IDLE
            agent["aim"] = complex(*order[5]) if order[5] else np.nan
            if own.goal or own.chase is not None or own.flee is not None:
                own.waiting = 0
            self._follow(row, [])
            if order[5]:
                self._ask(row)
            elif agent["status"] != PLANNING:
                agent["status"] = IDLE

    def _ask(self, row: int) -> None:
        if self.agents["status"][row] != PLANNING:
            self.agents["status"][row] = PLANNING
            self._queue.append(self.world.records[row])

    def _follow(self, row: int, path: Path) -> None:
        self.store["path"].put(row, [[point.real, point.imag] for point in path])
        self.agents["next"][row], self.agents["is_last"][row] = (
            path[0] if path else np.nan,
            len(path) == 1,
        )

    def _reconsider(self, rows: Rows, here: Any, boxes: Any) -> None:
        """Those for whom a change lies on their way, or could give a shorter one."""
        middles, reaches = (
            (boxes[:2] + boxes[2:]).T @ (0.5, 0.5j),
            np.hypot(*(boxes[2:] - boxes[:2])),
        )
        status = self.agents["status"][rows]
        for at in np.flatnonzero((status == GOING) | (status == BLOCKED)).tolist():
            row = int(rows[at])
            points = [here[at], *itertools.starmap(complex, self.store["path"].cells[row])]
            length = (
                sum(abs(b - a) for a, b in itertools.pairwise(points))
                + 3 * self.agents["radius"][row]
            )
            if (
                status[at] == BLOCKED
                or (abs(middles - points[0]) + abs(middles - points[-1]) - reaches < length).any()
            ):
                self._ask(row)

    def _track(self, rows: Rows, here: Any) -> None:
        """Asks again for those whose prey, or whose hunter, has moved."""
        agents, self._fleeing = self.agents, np.zeros(len(rows), bool)
        for name, aims in self.aims.items():
            ways = aims.ways()
            if not aims.is_aimed.any():
                continue
            gaps, status = abs(ways), agents["status"][rows]
            limit = self.store["distance" if name == "chase" else "safety"].array[rows]
            has_moved = ~(abs(agents["aim"][rows] - here - ways) <= np.maximum(gaps * 0.15, 2))
            wanted = aims.is_found & has_moved
            if name == "flee":
                self._fleeing, is_safe = aims.is_aimed, aims.is_found & (gaps >= limit)
                wanted = ~is_safe & (
                    wanted | (aims.is_found & (status != GOING) & (status != BLOCKED))
                )
                for row in rows[is_safe & (status == GOING)].tolist():
                    self._end(row, ARRIVED)
            agents["aim"][rows[wanted]] = (here + ways)[wanted]
            for row in rows[wanted & (status != PLANNING)].tolist():
                self._ask(row)
            for row in rows[
                aims.is_aimed & ~aims.is_found & (status != IDLE) & (status != PLANNING)
            ].tolist():
                agents["status"][row], agents["aim"][row] = IDLE, np.nan
                self._follow(row, [])

    def _work(self) -> None:
        """What one step takes beyond a tick's share comes out of the next."""
        meshes, self._debt = self.chart.meshes.values(), max(self._debt - _WORK * self.game.dt, 0)
        for mesh in meshes:
            mesh.work = 0
        while self._debt + (spent := sum(mesh.work for mesh in meshes)) < _WORK * self.game.dt:
            if stale := next((mesh for mesh in meshes if mesh.stale), None):
                stale.mend_one()
            elif self._search:
                self._search = self._search if next(self._search, True) is None else None
            elif self._queue:
                self._search = self._plan(self._queue.popleft())
            else:
                break
        self._debt += spent

    def _plan(self, record: Record) -> Search[None]:
        agents, row = self.agents, record.row
        if not (record.alive and self.store.has(row)):
            return
        order, own, (_, aim, _, _, radius, mesh, _) = (
            self._orders[row],
            self.store.views[row],
            agents[row].item(),
        )
        here, version, path = complex(*pose_of(record)[:2]), mesh.version, None
        mesh.work += 8
        if aim != aim:
            agents["status"][row] = IDLE
            return
        if own.flee is None:
            slack = own.distance + radius * (1.5 if own.chase is None else 3) + 1
            path = yield from shortest(mesh, here, aim, min(slack, 1000))
        else:
            path = yield from escape(mesh, here, aim, own.safety)
        if not (record.alive and self.store.has(row)):
            return
        if self._orders[row] is not order or (path is None and mesh.version != version):
            self._queue.append(record)
        elif path is None:
            self._end(row, BLOCKED)
        else:
            self.agents["status"][row] = GOING
            self._follow(row, path)

    def _end(self, row: int, status: int) -> None:
        agent, own = self.agents[row], self.store.views[row]
        self._follow(row, [])
        if agent["told"] != status:
            self.world.events.append(
                Event("arrived" if status == ARRIVED else "unreachable", [self.world.records[row]])
            )
        agent["told"] = status
        agent["status"] = status if agent["status"] != PLANNING or status == BLOCKED else PLANNING
        if own.patrol and own.goal is own.chase is own.flee is None and len(own.patrol) > 1:
            own.stop, own.waiting = (
                (own.stop + 1) % len(own.patrol),
                own.pause if status == ARRIVED else max(own.pause, 1),
            )

    def _move(self, rows: Rows, here: Any) -> None:
        store, agents, dt = self.store, self.agents, self.game.dt
        waiting = store["waiting"].array[rows]
        store["waiting"].array[rows] = np.maximum(waiting - dt, 0)
        strides = store["speed"].array[rows] * dt
        pushes, slacks = self._pushes(rows, here, strides)
        ways = np.nan_to_num(agents["next"][rows] - here)
        is_going = ~np.isnan(agents["next"][rows]) & (waiting < dt / 2)
        short = store["distance"].array[rows] * (agents["is_last"][rows] & ~self._fleeing)
        steps = ways / np.maximum(abs(ways), 1e-12) * strides * is_going
        for at in np.flatnonzero(
            is_going & (abs(ways) <= strides + short + slacks + 1e-9)
        ).tolist():
            steps[at] = self._turn(
                int(rows[at]), complex(here[at]), strides[at], short[at], slacks[at]
            )
        agents["told"][rows[is_going & (abs(ways) > 2 * (strides + short + slacks) + 2)]] = GOING
        pushed = steps + pushes
        pushed *= np.minimum(strides / np.maximum(abs(pushed), 1e-12), 1)
        if pushes.any():
            steps = np.where(self._fit(rows, here + pushed, pushes != 0), pushed, steps)
        if len(stopped := np.flatnonzero(~self._fit(rows, here + steps, steps != 0))):
            stopped = stopped[self._fit(rows[stopped], here[stopped], np.ones(len(stopped), bool))]
            steps[stopped] = 0
            for row in rows[stopped].tolist():
                self._ask(row)
        speeds = in_parents_terms(self.world, rows, steps / dt)
        self.world.columns["vx"].write(rows, speeds.real)
        self.world.columns["vy"].write(rows, speeds.imag)

    def _turn(self, row: int, start: complex, stride: float, short: float, slack: float) -> complex:
        """The step of one that reaches a point of its path in this tick."""
        path, here = list(itertools.starmap(complex, self.store["path"].cells[row])), start
        while path[1:] and abs(path[0] - here) <= stride + slack:
            gap = abs(path[0] - here)
            here, stride = (path[0], stride - gap) if gap <= stride else (here, stride)
            del path[0]
        gap = abs(path[0] - here)
        left = max(gap - short, 0) if len(path) == 1 else gap
        here += (path[0] - here) / (gap or 1) * min(stride, left)
        if len(path) == 1 and left <= stride + slack + 1e-9:
            self._end(row, ARRIVED)
        else:
            self._follow(row, path)
        return here - start

    def _pushes(self, rows: Rows, here: Any, strides: Any) -> tuple[Any, Any]:
        """How far each is pushed by those too near it; and how near a point will then do for it."""
        spacing = self.store["spacing"].array[rows].astype(float)
        halves = np.where(np.isnan(spacing), self.agents["radius"][rows], spacing / 2)
        at = np.flatnonzero(halves)
        x, y, reach = here.real[at], here.imag[at], halves[at] * 1.2
        boxes = np.array([x - reach, y - reach, x + reach, y + reach], np.float32)
        first, second = (at[each] for each in overlaps(boxes, boxes))
        first, second = first[first != second], second[first != second]
        away = here[first] - here[second] + 1e-6 * (np.exp(1j * first) - np.exp(1j * second))
        overlap = np.maximum((halves[first] + halves[second]) * 1.2 - abs(away), 0)
        is_going = self.agents["status"][rows[first]] == GOING
        each = away / abs(away) * overlap * np.where(is_going, _VEER, 1) * 0.5
        pushes, slacks = np.zeros(len(rows), complex), np.zeros(len(rows))
        np.add.at(pushes, first, each)
        np.add.at(slacks, first, halves[first] * (overlap > 0))
        return pushes * np.minimum(1.5 * strides / np.maximum(abs(pushes), 1e-12), 1), slacks

    def _fit(self, rows: Rows, places: Any, asked: Any) -> Any:
        """Whether those `asked` about would be clear of walls."""
        import shapely

        fits, at = np.ones(len(rows), bool), np.flatnonzero(asked)
        keys, meshes = tiles.numbers_of(places[at]).tolist(), self.agents["mesh"][rows[at]].tolist()
        found = [
            mesh.tiles.get((key.real, key.imag)) for mesh, key in zip(meshes, keys, strict=True)
        ]
        at = at[[tile is not None for tile in found]] if found else at
        rooms = np.array([tile.room for tile in found if tile], object)
        fits[at] = shapely.contains_xy(rooms, places[at].real, places[at].imag)
        return fits


@system(stage="opening", needs=Navigator)
class Charting(esper.Processor):
    def process(self, game: Simulation) -> None:
        game.resource(Pilot).prepare()


@system(stage="motion", needs=Navigator)
class Navigating(esper.Processor):
    priority = 2  # before anything reads the speeds

    def process(self, game: Simulation) -> None:
        game.resource(Pilot).tick()


@function
def path_length(
    game: Simulation, x: float, y: float, to_x: float, to_y: float, radius: Amount = 1
) -> float:
    """How far a `<navigator>` of this radius would go between two points, or -1 if it could not."""
    pilot = game.resource(Pilot)
    pilot.survey()
    mesh, start = pilot.chart.mesh(min(radius, 1000), ALL), complex(x, y)
    while mesh.stale:
        mesh.mend_one()
    search = shortest(mesh, start, complex(to_x, to_y), mesh.radius * 1.5 + 1)
    try:
        while True:
            next(search)
    except StopIteration as end:
        path: Path | None = end.value
    return -1 if path is None else sum(abs(b - a) for a, b in itertools.pairwise([start, *path]))
