"""One tick's movers and sensors. Column arithmetic finds the few pairs that may meet."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.features.physics import movers
from engine.features.physics.contacts import TOUCHING, pair_of
from engine.features.physics.movers import Sweep
from engine.features.physics.solids import Solids
from engine.features.physics.tracks import Hit, Track, first_overlap
from engine.features.physics.walkers import Walker
from engine.geometry.boxes import overlaps
from engine.world.hierarchy import pose_of

_SQUEEZE = 2  # how much faster than its pusher a mover may be squeezed along


class Tick:
    def __init__(self, solids: Solids) -> None:
        self.solids, self.colliders, self.contacts = solids, solids.colliders, solids.contacts
        self.world, self.dt = solids.world, solids.world.dt
        self.end = self.colliders.poses()
        self.stop = np.array(self.end[:2])
        self.start = np.array(self.colliders.poses(rewind=1)[:2])
        self.tracks: dict[int, Track] = {}
        self.sweeps: dict[Track, Sweep] = {}
        self._positions: dict[Track, int] = {}

    def run(self) -> None:
        passing = self._pair_up()
        if self.solids.ground.cells:
            passing += self._meet_terrain()
        for at in self.colliders.walkers.tolist():
            walker = self._sweep(at)
            assert isinstance(walker, Walker)
            walker.obstacles = dict.fromkeys(self._near(walker, walker.probing))
        for sweep in list(self.sweeps.values()):
            movers.escape(sweep, self._near, self._report)
        movers.solve(self.sweeps, self.dt, self._report)
        for sweep in self.sweeps.values():
            sweep.finish(self.dt, self._report)
        for a, b in passing:
            is_new = pair_of(a.proxy, b.proxy) not in self.contacts.touching
            if is_new and (
                hit := first_overlap(a, b, self.dt) if b.pieces else Hit(0, 0, -1, 0, b)
            ):
                self._report(a, hit, False)
        for sweep in self.sweeps.values():
            if sweep.moved:
                self._write_back(sweep)

    def _pair_up(self) -> list[tuple[Track, Track]]:
        """Gives each mover its obstacles. Returns the pairs that only report."""
        colliders = self.colliders
        travel = self.reach = np.hypot(*(self.stop - self.start))
        first, second = self._overlaps()
        if len(colliders.pushers) and np.count_nonzero(travel[colliders.pushers]):
            pushed = colliders.is_mover[first] & colliders.is_pusher[second]
            extra = np.zeros(len(travel))
            np.maximum.at(extra, first[pushed], travel[second[pushed]] * _SQUEEZE)
            if extra.any():
                self.reach = travel + extra
                first, second = self._overlaps()
        passing: dict[tuple[int, int], None] = {}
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
        return [(self._track(i), self._track(j)) for i, j in passing]

    def _overlaps(self) -> tuple[Any, Any]:
        """A mover may turn any way, so its box allows for that."""
        colliders = self.colliders
        margin = self.reach * colliders.is_mover + TOUCHING
        stop = np.where(colliders.is_mover, self.start, self.stop)
        span = [np.minimum(self.start, stop) - margin, np.maximum(self.start, stop) + margin]
        self.boxes = np.concatenate(span) + colliders.extents(self.end)
        seekers, sought = colliders.seekers, colliders.sought
        first, second = overlaps(self.boxes.take(seekers, axis=1), self.boxes.take(sought, axis=1))
        first, second = seekers[first], sought[second]
        return first[first != second], second[first != second]

    def _meet_terrain(self) -> list[tuple[Track, Track]]:
        colliders, solids, passing = self.colliders, self.solids, []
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
            passing += [(self._track(at), t) for t in near if self.contacts.matter(proxy, t.proxy)]
        return passing

    def _near(self, sweep: Sweep, further: float) -> Iterator[Track]:
        at = self._positions[sweep.track]
        self.boxes[:, at] += -further, -further, further, further
        sweep.fastest += further / self.dt
        for other in overlaps(self.boxes[:, [at]], self.boxes)[1].tolist():
            proxy = self.colliders.at(other)
            if not proxy.sensor and proxy.meets(sweep.track.proxy) and sweep.heeds(proxy.oneway):
                yield self._obstacle(other)
        terrain = self.solids.terrain_in(tuple(self.boxes[:, at].tolist()))
        yield from (track for track in terrain if sweep.heeds(bool(track.up)))

    def _track(self, at: int) -> Track:
        if at not in self.tracks:
            self.tracks[at] = self._new_track(at, self.start)
        return self.tracks[at]

    def _new_track(self, at: int, start: Any) -> Track:
        x, y, dt = start.item(0, at), start.item(1, at), self.dt
        leg = (0.0, x, y, (self.stop.item(0, at) - x) / dt, (self.stop.item(1, at) - y) / dt)
        track = Track.of(self.colliders.at(at), leg, *(part.item(at) for part in self.end[2:]))
        if track.up:
            pose = (part[at] for part in self.colliders.poses(rewind=1))
            track.earlier = Track.still(track.proxy, pose)
        return track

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
            state = track, vx, vy, self.reach.item(at) / self.dt * 1.001 + 1e-6
            is_walker = self.colliders.is_walker[at]
            self.sweeps[track] = Walker(self.solids, *state) if is_walker else Sweep(*state)
            self._positions[track] = at
        return self.sweeps[track]

    def _report(self, track: Track, hit: Hit, bounced: bool) -> None:
        self.contacts.hit(
            hit.time, track.proxy, hit.other.proxy, hit.nx, hit.ny, hit.speed, bounced
        )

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
