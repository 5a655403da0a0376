"""A tick of physics. Everything has moved freely; this corrects what should not have."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from engine.declare.marks import system
from engine.features.physics import movers
from engine.features.physics.colliders import Colliders
from engine.features.physics.components import Collider
from engine.features.physics.contacts import Contacts, pair_of
from engine.features.physics.movers import Sweep
from engine.features.physics.tracks import Track, first_overlap, gap
from engine.geometry.boxes import overlaps
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.hierarchy import pose_of

if TYPE_CHECKING:
    from engine.features.physics.bodies import Bodies

_TOUCHING = 0.01  # px; things this close have not separated
_BODY_TOUCHING = 0.5  # a body at rest jitters
_SQUEEZE = 2  # how much faster than its pusher a mover may be squeezed along


@system(stage="physics", needs=Collider)
class Physics(esper.Processor):
    def __init__(self) -> None:
        self.colliders: Colliders | None = None
        self.bodies: Bodies | None = None

    def process(self, game: Simulation) -> None:
        colliders = self.colliders = self.colliders or Colliders(game)
        contacts = game.resource(Contacts)
        gone, come = colliders.refresh()
        if self.bodies and (gone or come):
            self.bodies.change(gone, come)
        if colliders.has_bodies:
            if self.bodies is None:
                from engine.features.physics.bodies import Bodies

                everything = [colliders.by_row[row] for row in colliders.rows.tolist()]
                self.bodies = Bodies(game.world, contacts, everything)
            self.bodies.step(colliders, colliders.poses(rewind=1), colliders.poses())
        if len(colliders.seekers) or contacts.touching:
            tick = _Tick(colliders, contacts)
            tick.run()
            contacts.deliver(game.dispatcher, tick.still_touch)


@system(stage="removal")
class Partings(esper.Processor):
    """Raises `separate` while the destroyed party can still be read."""

    def process(self, game: Simulation) -> None:
        game.resource(Contacts).part_from_the_destroyed(game.dispatcher)


class _Tick:
    """Column arithmetic finds the few pairs that may meet, and only those get tracks."""

    def __init__(self, colliders: Colliders, contacts: Contacts) -> None:
        self.colliders, self.contacts = colliders, contacts
        self.world, self.dt = colliders.world, colliders.world.dt
        self.end = colliders.poses()
        self.stop = np.array(self.end[:2])
        self.start = np.array(colliders.poses(rewind=1)[:2])
        self.tracks: dict[int, Track] = {}
        self.sweeps: dict[Track, Sweep] = {}
        self._positions: dict[Track, int] = {}

    def run(self) -> None:
        passing = self._pair_up()
        for sweep in list(self.sweeps.values()):
            movers.escape(sweep, self._near, self._report)
        movers.solve(self.sweeps, self.dt, self._report)
        for a, b in passing:
            is_new = pair_of(a.proxy, b.proxy) not in self.contacts.touching
            if is_new and (hit := first_overlap(a, b, self.dt)):
                self._report(hit[0], a, b, hit[1], hit[2], hit[3], False)
        for sweep in self.sweeps.values():
            if sweep.moved:
                self._write_back(sweep)

    def _pair_up(self) -> list[tuple[Track, Track]]:
        """Gives each mover its obstacles. Returns the pairs that only report."""
        colliders, seekers = self.colliders, self.colliders.seekers
        travel = np.hypot(*(self.stop - self.start))
        self.reach = travel
        first, second = self._overlaps(seekers)
        if len(colliders.pushers) and np.count_nonzero(travel[colliders.pushers]):
            pushed = colliders.is_mover[first] & colliders.is_pusher[second]
            extra = np.zeros(len(travel))
            np.maximum.at(extra, first[pushed], travel[second[pushed]] * _SQUEEZE)
            if extra.any():
                self.reach = travel + extra
                first, second = self._overlaps(seekers)
        passing: dict[tuple[int, int], None] = {}
        by_row, rows = colliders.by_row, colliders.rows
        pairs = zip(first.tolist(), second.tolist(), rows[first].tolist(), rows[second].tolist())  # noqa: B905
        for i, j, first_row, second_row in pairs:
            a, b = by_row[first_row], by_row[second_row]
            if a.family == b.family:
                continue
            are_solid = not (a.sensor or b.sensor)
            if are_solid and a.response:
                self._sweep(i).obstacles[self._obstacle(j)] = None
            elif are_solid and (b.response or a.is_body or b.is_body):
                continue  # the mover's sweep, or pymunk, reports it
            elif self.contacts.matter(a, b):
                passing[min(i, j), max(i, j)] = None
        return [(self._track(i), self._track(j)) for i, j in passing]

    def _overlaps(self, seekers: Any) -> tuple[Any, Any]:
        """A mover may turn any way, so its box allows for that."""
        is_mover, margin = self.colliders.is_mover, self.reach * self.colliders.is_mover + _TOUCHING
        stop = np.where(is_mover, self.start, self.stop)
        span = [np.minimum(self.start, stop) - margin, np.maximum(self.start, stop) + margin]
        self.boxes = np.concatenate(span) + self.colliders.extents(self.end)
        first, second = overlaps(self.boxes.take(seekers, axis=1), self.boxes)
        return seekers[first], second

    def _near(self, sweep: Sweep, further: float) -> Iterator[Track]:
        at, colliders = self._positions[sweep.track], self.colliders
        self.boxes[:, at] += -further, -further, further, further
        for other in overlaps(self.boxes[:, [at]], self.boxes)[1].tolist():
            proxy = colliders.by_row[colliders.rows[other]]
            if not proxy.sensor and proxy.family != sweep.track.proxy.family:
                yield self._obstacle(other)

    def _track(self, at: int) -> Track:
        if at not in self.tracks:
            self.tracks[at] = self._new_track(at, self.start)
        return self.tracks[at]

    def _new_track(self, at: int, start: Any) -> Track:
        x, y, dt = start.item(0, at), start.item(1, at), self.dt
        leg = (0.0, x, y, (self.stop.item(0, at) - x) / dt, (self.stop.item(1, at) - y) / dt)
        form = (part.item(at) for part in self.end[2:])
        return Track(self.colliders.by_row[self.colliders.rows.item(at)], leg, *form)

    def _obstacle(self, at: int) -> Track:
        """A body has moved already, and stands where it ended."""
        if self.colliders.is_body[at]:
            return self._new_track(at, self.stop)
        return self._sweep(at).track if self.colliders.is_mover[at] else self._track(at)

    def _sweep(self, at: int) -> Sweep:
        track = self._track(at)
        if track not in self.sweeps:
            record, columns = track.proxy.record, self.world.columns
            vx, vy = columns["vx"].cells[record.row], columns["vy"].cells[record.row]
            if record.parent:
                vx, vy = pose_of(record.parent).apply(vx, vy)
            else:
                track.legs[0] = (*track.legs[0][:3], vx, vy)  # exact, with no rounding
            self.sweeps[track] = Sweep(track, vx, vy, self.reach.item(at) / self.dt * 1.001 + 1e-6)
            self._positions[track] = at
        return self.sweeps[track]

    def _report(
        self, time: float, a: Track, b: Track, nx: float, ny: float, speed: float, bounced: bool
    ) -> None:
        self.contacts.hit(time, a.proxy, b.proxy, nx, ny, speed, bounced)

    def _write_back(self, sweep: Sweep) -> None:
        world, record = self.world, sweep.track.proxy.record
        x, y, _, _ = sweep.track.at(self.dt)
        speed = sweep.vx, sweep.vy
        if record.parent:
            holder = pose_of(record.parent)
            (x, y), speed = holder.undo(x - holder.x, y - holder.y), holder.undo(*speed)
        for key, value, along, step in zip("xy", (x, y), speed, world.steps, strict=False):
            position = world.columns[key]
            step.put(record.row, step.cells[record.row] + value - position.cells[record.row])
            position.put(record.row, value)
            world.columns[f"v{key}"].put(record.row, along + 0.0)

    def still_touch(self, first: Record, second: Record) -> bool:
        proxies = [self.colliders.by_row.get(record.row) for record in (first, second)]
        tracks = []
        for proxy in filter(None, proxies):
            x, y, *form = pose_of(proxy.record)
            tracks.append(Track(proxy, (0, x, y, 0, 0), *form))
        if len(tracks) < 2:
            return False
        a, b = tracks
        is_jittery = (a.proxy.is_body or b.proxy.is_body) and not (a.proxy.sensor or b.proxy.sensor)
        return gap(a, b, 0)[0] <= (_BODY_TOUCHING if is_jittery else _TOUCHING)
