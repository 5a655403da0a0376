"""Decides who needs a new path, and plans a few in each tick. Points here are complex numbers.

Planning stops for the tick after so much work, not so much time, so a game always plays alike.
"""

import cmath
import heapq
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.features.gameplay.behaviours.aims import Aims
from engine.features.gameplay.navigation.agents import (
    ARRIVED,
    BLOCKED,
    DRIFT,
    GOING,
    IDLE,
    PLANNING,
    Agents,
    Order,
)
from engine.features.gameplay.navigation.mesh import NavMesh
from engine.features.gameplay.navigation.search import Path, escape, shortest
from engine.geometry.boxes import spread
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.schema.decorators import saved
from engine.world.columns import Rows
from engine.world.entities import Record, pose_of

_WORK = 22_000  # a second, in a mesh's units
_SURVEY_SECONDS = 0.2  # from one change of the meshes to the next, which leaves time for planning
_MOST_PREPARED = 600  # tiles, at load


@dataclass
class _Job:
    """A search that is under way. A save holds its question and its count of steps."""

    record: Record
    order: Order | None
    mesh: NavMesh
    here: complex
    aim: complex
    goal: complex | None  # None for one that flees
    reach: float  # the slack of that goal, or the distance to flee
    versions: tuple[int, int]  # the mesh's version and mendings, when it began
    steps: int = 0

    def __post_init__(self) -> None:
        self.path: Path | None = None
        self._search = (
            escape(self.mesh, self.here, self.aim, self.reach)
            if self.goal is None
            else shortest(self.mesh, self.here, self.goal, self.reach)
        )

    def advance(self) -> bool:
        """False once it has its answer."""
        self.steps += 1
        try:
            next(self._search)
        except StopIteration as end:
            self.path = end.value
            return False
        return True


@saved
class Planner:
    """A save holds all of navigation through it: the chart, the agents and the search."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.agents = scene.world, scene.resource(Agents)
        self.store, self.chart = self.agents.store, self.agents.chart
        self._aims = {name: Aims(scene, self.store, name) for name in ("chase", "flee")}
        self._job: _Job | None = None
        self._changes: list[tuple[float, ...]] = []  # boxes
        self._next_survey, self._debt = 0, 0.0

    def prepare(self) -> None:
        """Builds at load what would otherwise slow the first plans."""
        self.chart.meshes.clear()
        self.chart.survey()
        self.agents.take_orders()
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

    def plan(self, rows: Rows, here: Any) -> None:
        is_mending = any(mesh.stale for mesh in self.chart.meshes.values())
        if not is_mending and self.world.tick >= self._next_survey:
            self.survey()
        if is_mending or self._changes:
            self._next_survey = self.world.tick + round(_SURVEY_SECONDS * self.world.rate)
        self.agents.take_orders()
        if self._changes:
            self._reconsider(rows, here, np.transpose(self._changes))
            self._changes = []
        for name, aims in self._aims.items():
            ways = aims.ways()
            if aims.is_aimed.any():
                self._track(rows, here + ways, abs(ways), aims, flees=name == "flee")
        self._work()

    def _reconsider(self, rows: Rows, here: Any, boxes: Any) -> None:
        """Those for whom a change lies on their way, or could give a clearly shorter one."""
        table = self.agents.table[rows]
        is_wanted, going = table["status"] == BLOCKED, np.flatnonzero(table["status"] == GOING)
        paths = self.store["path"].array[rows[going]].tolist()
        if len(ends := np.reshape([point for path in paths for point in path], (-1, 2)) @ (1, 1j)):
            owners, within = spread(np.array(list(map(len, paths))))
            owners, lasts = going[owners], np.append(within[1:] == 0, True)
            starts = np.where(within == 0, here[owners], np.roll(ends, 1))
            middles = ((boxes[:2] + boxes[2:]).T @ (0.5, 0.5j))[:, None]
            reaches = np.hypot(*(boxes[2:] - boxes[:2]))[:, None] / 2 + table["radius"][owners]
            along = np.clip(((middles - starts) / (ends - starts + 1e-12)).real, 0, 1)
            is_on_the_way = abs(starts + (ends - starts) * along - middles) < reaches
            is_wanted[owners[is_on_the_way.any(axis=0)]] = True
            lengths = np.bincount(owners, abs(ends - starts))[owners[lasts]]
            through = abs(middles - here[owners[lasts]]) + abs(middles - ends[lasts])
            is_short_cut = through - reaches[:, lasts] / 2 < lengths * 0.95
            is_wanted[owners[lasts][is_short_cut.any(axis=0)]] = True
        for row in rows[is_wanted].tolist():
            self.agents.ask(row)

    def _track(self, rows: Rows, there: Any, gaps: Any, aims: Aims, flees: bool) -> None:
        """Asks again for those whose prey, or whose hunter, has moved."""
        agents, table = self.agents, self.agents.table
        status, drifts = table["status"][rows], abs(table["aim"][rows] - there)
        wanted, has_left = aims.is_found & ~(drifts <= np.maximum(gaps * DRIFT, 2)), drifts > 2
        if flees:
            is_safe = aims.is_found & (gaps >= self.store["safety"].array[rows])
            is_waiting = aims.is_found & np.isnan(table["next"][rows]) & (status != BLOCKED)
            wanted = ~is_safe & (wanted | is_waiting)
            for row in rows[is_safe & (status == GOING)].tolist():
                agents.end(row, ARRIVED)
        else:  # nor may one stop where its prey no longer is
            serials = np.where(aims.rows >= 0, self.world.serials.array[aims.rows], -1)
            is_new = aims.is_found & (serials != table["prey"][rows])
            for row, prey in zip(rows[is_new].tolist(), aims.rows[is_new].tolist(), strict=True):
                proxy = self.chart.solids.colliders.by_row.get(prey)
                table["girth"][row] = agents.reach_of(prey) if proxy and not proxy.sensor else 0
            table["prey"][rows[is_new]], table["told"][rows[is_new]] = serials[is_new], IDLE
            wanted |= is_new
            has_met = self._meet(rows, gaps, aims) & ~is_new
            has_left, wanted = has_left & ~has_met, wanted & ~has_met
            wanted |= aims.is_found & has_left & (status == ARRIVED)
        wanted |= aims.is_found & (status == PLANNING)
        table["is_returning"][rows[wanted & has_left]] = False
        table["aim"][rows[wanted]] = there[wanted]
        for row in rows[wanted & (status != PLANNING)].tolist():
            agents.ask(row)
        is_lost = aims.is_aimed & ~aims.is_found & (status != IDLE) & (status != PLANNING)
        for row in rows[is_lost].tolist():
            table["status"][row], table["aim"][row] = IDLE, np.nan
            agents.follow(row, [])

    def _meet(self, rows: Rows, gaps: Any, aims: Aims) -> Any:
        """Two that chase each other arrive as they meet, before either is where the other was."""
        table = self.agents.table
        has_met = (aims.rows >= 0) & (table["prey"][aims.rows] == self.world.serials.array[rows])
        if has_met.any():
            has_met &= self.store.having(aims.rows)
            contacts = (table["girth"][rows] + table["size"][rows]) * table["is_solid"][rows]
            has_met &= gaps <= contacts + 2 * self.store["speed"].array[rows] * self.world.dt + 2
            has_met &= table["is_last"][rows] | (contacts > 0) | (table["status"][rows] == ARRIVED)
            for row in rows[has_met & (table["status"][rows] == GOING)].tolist():
                self.agents.end(row, ARRIVED)
        return has_met

    def _work(self) -> None:
        """What one step takes beyond a tick's share comes out of the next."""
        meshes, share = self.chart.meshes.values(), _WORK * self.world.dt
        self._debt = max(self._debt - share, 0)
        for mesh in meshes:
            mesh.work = 0
        while self._debt + (spent := sum(mesh.work for mesh in meshes)) < share:
            if self._job:
                self._go_on(self._job, share - self._debt - spent)
            elif stale := next((mesh for mesh in meshes if mesh.stale), None):
                stale.mend_one()
            elif self.agents.queue:
                self._job = self._begin(heapq.heappop(self.agents.queue)[2])
            else:
                break
        self._debt += spent

    def _is_agent(self, record: Record) -> bool:
        return record.alive and self.store.has(record.row)

    def _is_overtaken(self, job: _Job) -> bool:
        """Whether the map that it was reading is no more."""
        return job.mesh.mendings != job.versions[1] or job.mesh not in self.chart.meshes.values()

    def _begin(self, record: Record) -> _Job | None:
        agents, row = self.agents, record.row
        if not self._is_agent(record):
            return None
        order, aim = agents.orders[row], complex(agents.table["aim"][row])
        mesh, here = agents.table["mesh"][row], complex(*pose_of(record)[:2])
        mesh.work += 8
        if cmath.isnan(aim):
            agents.table["status"][row] = IDLE
            return None
        goal, reach = None, self.store["safety"].cells[row]
        if order.flee is None:
            girth, goal = float(agents.table["girth"][row]), aim
            reach = self.store["distance"].cells[row] + girth + 1
            reach = min(reach + mesh.radius * (1.5 if order.chase is None else 3), 1000)
            if girth and mesh.span and not mesh.nearest(mesh.within(aim), 0):
                goal += cmath.rect(girth / 2, cmath.phase(here - aim))  # an obstacle's near side
        return _Job(record, order, mesh, here, aim, goal, reach, (mesh.version, mesh.mendings))

    def _go_on(self, job: _Job, work: float) -> None:
        if not self._is_agent(job.record):
            self._job = None
        elif self._is_overtaken(job):
            self._job = None
            if again := self._begin(job.record):
                while again.advance():  # all at once, or it might be overtaken for ever
                    pass
                self._finish(again)
        else:
            work += job.mesh.work
            while job.advance():
                if job.mesh.work >= work:
                    return
            self._job = None
            self._finish(job)

    def _finish(self, job: _Job) -> None:
        agents, row, mesh, path = self.agents, job.record.row, job.mesh, job.path
        agent = agents.table[row]
        order = agents.orders[row]
        has_changed = mesh.version != job.versions[0]
        if order is not job.order or (path is None and has_changed):
            agents.enqueue(row)
        elif path is None:
            agents.end(row, BLOCKED)
        else:
            is_outdated = agent["mesh"] is not mesh or (order.has_place and agent["aim"] != job.aim)
            agent["status"], agent["aim"] = GOING, agent["aim"] if order.has_place else job.aim
            agent["is_astray"] = complex(*pose_of(job.record)[:2]) != job.here or has_changed
            agents.follow(row, path)
            if is_outdated:
                agents.ask(row)

    @property
    def _checksum(self) -> tuple[int, int]:
        return self.chart.ground.checksum, self.agents.settings

    @property
    def state(self) -> dict[str, Any]:
        job, search = self._job, dict[str, Any]()
        if job and self._is_agent(job.record):
            search = {"entity": job.record}
            if not self._is_overtaken(job):
                search |= {
                    "is_wanted": self.agents.orders[job.record.row] is job.order,
                    "mesh": list(self.chart.meshes.values()).index(job.mesh),
                    "question": (job.here, job.aim, job.goal, job.reach, job.versions),
                    "steps": job.steps,
                }
        return {
            "checksum": self._checksum,
            "chart": self.chart.saved,
            "agents": self.agents.saved,
            "search": search,
            "changes": list(self._changes),
            "next_survey": self._next_survey,
            "debt": float(self._debt),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """If the level or the navigators have been edited, maps and paths are made afresh."""
        is_edited, search = self._checksum != state["checksum"], state["search"]
        if is_edited:
            self.chart.survey()
        else:
            self.chart.restore(state["chart"])
            self._changes = list(map(tuple, numbers(state["changes"], 4).tolist()))
            self._next_survey, self._debt = int(state["next_survey"]), float(state["debt"])
        self.agents.restore(state["agents"], is_edited)
        if (record := search.get("entity")) and record.row in self.agents.orders:
            if is_edited:
                self.agents.enqueue(record.row)
            else:
                self._resume(record, search)
        for key, known in () if is_edited else state["chart"]["meshes"].items():
            self.chart.meshes[key].last_goal = known["goal"]

    def _resume(self, record: Record, search: dict[str, Any]) -> None:
        if "mesh" not in search:  # it had been overtaken, and begins again
            mesh = self.agents.table["mesh"][record.row]
            self._job = _Job(record, None, mesh, 0, 0, None, 0, (-1, -1))
            return
        order = self.agents.orders[record.row] if search["is_wanted"] else None
        mesh = list(self.chart.meshes.values())[search["mesh"]]
        job = _Job(record, order, mesh, *search["question"])
        if all(job.advance() for _ in range(search["steps"])):
            self._job = job
        else:
            self.agents.enqueue(record.row)
