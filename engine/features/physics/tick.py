"""One tick's movers and sensors. Column arithmetic finds the few pairs that may meet."""

import math
from typing import Any

import numpy as np

from engine.features.physics import movers
from engine.features.physics.contacts import TOUCHING, pair_of
from engine.features.physics.escaping import escape
from engine.features.physics.movers import Report, Sweep
from engine.features.physics.tracks import Hit, Leg, Track, first_overlap
from engine.features.physics.turning import LEAST_SWING, arc_of, offsets
from engine.features.physics.walkers import Walker
from engine.features.physics.world import PhysicsWorld
from engine.geometry.boxes import overlaps
from engine.geometry.pose import Pose
from engine.world.entities import Record, pose_of

_SQUEEZE = 2  # how much faster than its pusher a mover may be squeezed along
_ROUNDING = 1e-9


def predicted_poses(solids: PhysicsWorld) -> Pose:
    """Where the colliders will end the tick, for bodies, which move first.

    A solid that a mover carries stops when the mover does, so the movers are tried beforehand.
    """
    colliders = solids.colliders
    end, carriers = colliders.poses(), colliders.carriers
    if carriers is None:
        return end
    carried = np.flatnonzero(colliders.is_pusher & (carriers >= 0) & colliders.is_mover[carriers])
    if not len(carried):
        return end
    trial, x, y = Tick(solids), end.x.copy(), end.y.copy()
    trial.solve(lambda *_: None)
    for at in carried.tolist():
        x[at], y[at], _, _ = trial.track(at).at(trial.dt)
    return end._replace(x=x, y=y)


class Tick:
    """Colliders are known by their positions in `Colliders`."""

    def __init__(self, solids: PhysicsWorld) -> None:
        self.solids, self.colliders, self.contacts = solids, solids.colliders, solids.contacts
        self.world, self.dt = solids.world, solids.world.dt
        self.end = self.colliders.poses()
        self.stop = np.array(self.end[:2])
        self.start = self.colliders.starts()
        self.offsets, self.carriers = offsets(self.colliders), self.colliders.carriers
        self.paths = solids.bodies.paths if solids.bodies else {}
        self.tracks: dict[int, Track] = {}
        self.sweeps: dict[Track, Sweep] = {}
        self._positions: dict[Track, int] = {}
        self._carrier_of: dict[Sweep, Sweep] = {}

    def run(self) -> None:
        passing = self.solve(self._report)
        moved = [sweep for sweep in self.sweeps.values() if sweep.moved]
        if self.carriers is not None:  # each is written in its parent's terms
            moved.sort(key=lambda sweep: sweep.track.proxy.record.depth())
        for sweep in moved:
            sweep.commit()
            self._write_back(sweep)
        if moved and self.carriers is not None and self.solids.bodies:
            self.solids.bodies.leave_behind()
        for at, other in passing:
            self._pass(at, other)

    def solve(self, report: Report) -> list[tuple[int, int | Track]]:
        """Finds the movers' courses. Returns the pairs that only report."""
        passing = self._pair_up()
        if self.solids.ground.cells:
            passing += self._meet_terrain()
        for at in self.colliders.walkers.tolist():
            walker = self._sweep(at)
            assert isinstance(walker, Walker)
            walker.obstacles = {}
            self._look_further(walker, walker.probing)
        if not self.sweeps:
            return passing
        for sweep in list(self.sweeps.values()):
            escape(sweep, self._look_further, report)
        movers.solve(self.sweeps, self.dt, report)
        for sweep in self.sweeps.values():
            if sweep not in self._carrier_of:
                for each in sweep.with_riders() if sweep.riders else (sweep,):
                    each.finish(self.dt, report)
        return passing

    def _pass(self, at: int, other: int | Track) -> None:
        proxy = other.proxy if isinstance(other, Track) else self.colliders.at(other)
        if pair_of(self.colliders.at(at), proxy) in self.contacts.touching:
            return
        a, b = self.track(at), other if isinstance(other, Track) else self.track(other)
        hit = first_overlap(a, b, self.dt) if b.pieces else Hit(0, 0, -1, 0, b)
        if hit:
            self._report(a, hit, False)

    def _pair_up(self) -> list[tuple[int, int | Track]]:
        """Gives each mover its obstacles. Returns the pairs that only report."""
        colliders = self.colliders
        travel = np.hypot(*(self.stop - self.start))
        if self.offsets is not None:
            travel += self.offsets * np.where(colliders.is_mover, _SQUEEZE, 1)
        first, second = self._overlaps(travel)
        if len(colliders.pushers) and np.count_nonzero(self.reach[colliders.pushers]):
            pushed = colliders.is_mover[first] & colliders.is_pusher[second]
            extra = np.zeros(len(travel))
            np.maximum.at(extra, first[pushed], self.reach[second[pushed]] * _SQUEEZE)
            if extra.any():
                first, second = self._overlaps(travel + extra)
        passing: dict[tuple[int, int | Track], None] = {}
        for i, j in zip(first.tolist(), second.tolist(), strict=True):
            a, b = colliders.at(i), colliders.at(j)
            if not a.meets(b):
                continue
            are_solid = not (a.sensor or b.sensor)
            if are_solid and a.response:
                self._sweep(i).obstacles[self._obstacle(j)] = None
            elif are_solid and (b.response or a.is_body or b.is_body):
                continue  # the mover's sweep, or pymunk, reports it
            elif self.contacts.matter(a, b):
                passing[min(i, j), max(i, j)] = None
        return list(passing)

    def _overlaps(self, reach: Any) -> tuple[Any, Any]:
        """A mover may go any way, as far as its `reach`, so its box allows for that."""
        colliders = self.colliders
        self.reach, margin = reach, reach * colliders.is_mover + TOUCHING
        if self.offsets is not None:
            margin += self.offsets
        if self.carriers is not None or self.paths:
            detours = self._detours(reach)
            self.reach, margin = reach + detours, margin + detours
        stop = np.where(colliders.is_mover, self.start, self.stop)
        span = [np.minimum(self.start, stop) - margin, np.maximum(self.start, stop) + margin]
        self.boxes = np.concatenate(span) + colliders.extents(self.end)
        seekers, sought = colliders.seekers, colliders.sought
        first, second = overlaps(self.boxes.take(seekers, axis=1), self.boxes.take(sought, axis=1))
        first, second = seekers[first], sought[second]
        differ = first != second
        return first[differ], second[differ]

    def _detours(self, reach: Any) -> Any:
        """How far each may be taken off its straight course: a body by its hits, and anything by
        those of what carries it."""
        detours = np.zeros(len(reach))
        for at, legs in self.paths.items():
            detours[at] = max(math.dist(leg[1:3], self.start[:, at]) for leg in legs)
        if self.carriers is not None:
            given = detours + 2 * reach * self.colliders.is_mover
            below = np.flatnonzero(self.carriers >= 0)
            above = self.carriers[below]
            while len(below):
                detours[below] += given[above]
                above = self.carriers[above]
                below, above = below[above >= 0], above[above >= 0]
        return detours

    def _meet_terrain(self) -> list[tuple[int, int | Track]]:
        colliders, solids = self.colliders, self.solids
        passing: list[tuple[int, int | Track]] = []
        selectors, heard = solids.terrain_interests()
        passes = (
            colliders.heard & selectors | colliders.selectors & heard != 0
        ) & ~colliders.is_driven
        for at in np.flatnonzero((colliders.is_mover & ~colliders.is_walker) | passes).tolist():
            near = solids.terrain_in(tuple(self.boxes[:, at].tolist()))
            if colliders.is_mover[at]:
                if near:
                    self._sweep(at).obstacles.update(dict.fromkeys(near))
                continue
            if not near and (slab := solids.ground.slab_at(*self.start[:, at].tolist())):
                near = [Track(solids.proxy_of(slab), (0, 0, 0, 0, 0), ())]
            proxy = colliders.at(at)
            passing += [(at, t) for t in near if self.contacts.matter(proxy, t.proxy)]
        return passing

    def _look_further(self, sweep: Sweep, further: float) -> None:
        at = self._positions[sweep.track]
        self.boxes[:, at] += -further, -further, further, further
        sweep.fastest += further / self.dt
        for other in overlaps(self.boxes[:, [at]], self.boxes)[1].tolist():
            proxy = self.colliders.at(other)
            if not proxy.sensor and proxy.meets(sweep.track.proxy) and sweep.heeds(proxy.oneway):
                sweep.obstacles[self._obstacle(other)] = None
        terrain = self.solids.terrain_in(tuple(self.boxes[:, at].tolist()))
        sweep.obstacles.update({track: None for track in terrain if sweep.heeds(bool(track.up))})

    def _carrier(self, at: int) -> int:
        """The mover or body that it goes with, or -1. Nothing carries a body."""
        return -1 if self.carriers is None or self.colliders.is_body[at] else self.carriers.item(at)

    def track(self, at: int) -> Track:
        if at not in self.tracks:
            carrier = self._carrier(at)
            track = self._new_track(at) if carrier < 0 else self._carried_track(at, carrier)
            track.legs = self.paths.get(at, track.legs)
            self.tracks[at] = track
        return self.tracks[at]

    def _new_track(self, at: int, is_held: bool = False) -> Track:
        """As it moves freely, or held where it ends."""
        start, dt = self.stop if is_held else self.start, self.dt
        x, y = start.item(0, at), start.item(1, at)
        leg = (0.0, x, y, (self.stop.item(0, at) - x) / dt, (self.stop.item(1, at) - y) / dt)
        _, _, angle, scale, mirror = self.end
        track = Track.of(
            self.colliders.at(at), leg, angle.item(at), scale.item(at), mirror.item(at)
        )
        if track.up:
            track.earlier = self.solids.standing(track.proxy, rewind=1)
        if self.offsets is not None and not is_held and self.offsets.item(at) > LEAST_SWING:
            track.arc = arc_of(self.solids, track.proxy)
        return track

    def _carried_track(self, at: int, carrier: int) -> Track:
        """From the columns as they are now, in which the carrier's move may have been corrected."""
        track = self._new_track(at)
        _, x, y, vx, vy = self._straight(track.proxy.record)
        ended = self.solids.standing(track.proxy)
        track.pieces, track.up = ended.pieces, ended.up
        track.legs = [
            (time, x + vx * time + dx, y + vy * time + dy, vx + dvx, vy + dvy)
            for time, dx, dy, dvx, dvy in self._detour(self.track(carrier))
        ]
        return track

    def _straight(self, record: Record) -> Leg:
        start, end = pose_of(record, rewind=1), pose_of(record)
        return 0.0, start.x, start.y, (end.x - start.x) / self.dt, (end.y - start.y) / self.dt

    def _detour(self, track: Track) -> list[Leg]:
        """Its legs, less the straight course that its columns give."""
        _, x0, y0, vx0, vy0 = self._straight(track.proxy.record)
        return [
            (time, x - x0 - vx0 * time, y - y0 - vy0 * time, vx - vx0, vy - vy0)
            for time, x, y, vx, vy in track.legs
        ]

    def _obstacle(self, at: int) -> Track:
        """A body has moved already, and stands where it ended."""
        if self.colliders.is_body[at]:
            return self._new_track(at, is_held=True)
        if self.colliders.is_mover[at]:
            return self._sweep(at).track
        if at not in self.tracks and (carrier := self._mover_above(at)):
            carrier.children.append(self.track(at))
        return self.track(at)

    def _mover_above(self, at: int) -> Sweep | None:
        carrier = self._carrier(at)
        return self._sweep(carrier) if carrier >= 0 and self.colliders.is_mover[carrier] else None

    def _sweep(self, at: int) -> Sweep:
        if at not in self.tracks:
            track = self.tracks[at] = self._new_track(at)
            record, columns = track.proxy.record, self.world.columns
            vx, vy = columns["vx"].cells[record.row], columns["vy"].cells[record.row]
            if record.parent:
                vx, vy = pose_of(record.parent).apply(vx, vy)
            else:
                track.legs[0] = (*track.legs[0][:3], vx, vy)  # exact, with no rounding
            state = track, vx, vy, self.reach.item(at) / self.dt * 1.001 + 1e-6
            is_walker = self.colliders.is_walker[at]
            sweep = self.sweeps[track] = Walker(self.solids, *state) if is_walker else Sweep(*state)
            self._positions[track] = at
            carrier = self._mover_above(at) if record.parent else None
            if isinstance(sweep, Walker) and sweep.ground:
                carrier = self._mover_of(sweep.ground) or carrier
            if carrier:
                self._ride(sweep, carrier)
        return self.sweeps[self.tracks[at]]

    def _mover_of(self, ground: Record) -> Sweep | None:
        """The mover that a character's ground is, or belongs to."""
        proxy = self.colliders.by_row.get(ground.row)
        if proxy is None or not (proxy.response or ground.parent):
            return None
        at = self.colliders.position_of(ground)
        return self._sweep(at) if proxy.response else self._mover_above(at)

    def _ride(self, sweep: Sweep, carrier: Sweep) -> None:
        if carrier in sweep.with_riders():  # each stands on the other
            return
        carrier.riders.append(sweep)
        self._carrier_of[sweep] = carrier
        _, *change = self._detour(carrier.track)[-1]
        sweep.carry(0, *(part if abs(part) > _ROUNDING else 0 for part in change))

    def _report(self, track: Track, hit: Hit, bounced: bool) -> None:
        self.contacts.hit(
            hit.time, track.proxy, hit.other.proxy, hit.nx, hit.ny, hit.speed, bounced
        )

    def _write_back(self, sweep: Sweep) -> None:
        world, record, arc = self.world, sweep.track.proxy.record, sweep.track.arc
        x, y, _, _ = sweep.track.at(self.dt)
        speed, mirror = (sweep.vx, sweep.vy), 1.0
        if record.parent:
            holder = pose_of(record.parent)
            (x, y), speed = holder.undo(x - holder.x, y - holder.y), holder.undo(*speed)
            mirror = holder.mirror
        for key, value, along, step in zip("xy", (x, y), speed, world.steps, strict=False):
            position = world.columns[key]
            step.put(record.row, step.cells[record.row] + value - position.cells[record.row])
            position.put(record.row, value)
            world.columns[f"v{key}"].put(record.row, along + 0.0)
        if arc and arc.end < self.dt:  # it had no room to turn further
            lost = math.degrees(arc.spin * (self.dt - arc.end)) * mirror
            for column in (world.columns["angle"], world.steps[2]):
                column.put(record.row, column.cells[record.row] - lost)
