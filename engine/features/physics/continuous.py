"""Continuous collision for bodies, which pymunk lacks.

A step moves each body by its speed and only then looks for contacts. Before it, the few bodies
that could cross something are swept, and told to arrive just touching what they would hit.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.features.physics import movers
from engine.features.physics.chains import RADIUS
from engine.features.physics.colliders import Proxy
from engine.features.physics.movers import Limit, Sweep, Vector
from engine.features.physics.solids import Solids
from engine.features.physics.tracks import PRESS, Track, gap
from engine.geometry.boxes import overlaps
from engine.geometry.sweep import Answer
from engine.world.columns import index_of
from engine.world.hierarchy import Pose

_SAFE = 0.9  # of the move that would take a body's middle past a surface


Related = Callable[[Proxy, Proxy], bool]


class _Flight(Sweep):
    def __init__(self, track: Track, gentle: float) -> None:
        super().__init__(track, *track.legs[0][3:], math.inf)
        self.gentle = gentle  # a closing speed that pymunk could have met alone
        self.leaning: list[Limit] = []  # what it was touching already, and drove hard into

    def is_lifted_by(self, other: Track, overlap: Answer) -> bool:
        """Sunk in its floor, as a resting body is, it would catch on every joint."""
        return other.pushes and other.blocks_towards(*overlap[1:])

    def react(self, time: float, new: list[Limit]) -> Vector:
        """It gives up the rest of the tick at a real impact. Otherwise it slides."""
        limit = new[0]
        _, _, vx, vy = self.track.at(time)
        if limit.least - (vx * limit.nx + vy * limit.ny) < self.gentle:
            return vx, vy
        if time == 0:
            self.leaning.append(limit)
            return vx, vy
        return limit.other.at(time)[2:] if limit.other.pushes else (0.0, 0.0)

    def outcome(self, end: float) -> tuple[float, float, float, float]:
        """Where it should arrive, and its speed."""
        x, y, _, _ = self.track.at(end)
        gaps = [gap(self.track, other, end) for other in self.obstacles]
        away, nx, ny = min((found for found in gaps if found[0] > -0.02), default=(1, 0, 0))
        if away < 0.1:
            x, y = x - nx * (away + PRESS), y - ny * (away + PRESS)
        left = [limit for limit in self.leaning if gap(self.track, limit.other, end)[0] >= 0.1]
        return x, y, *(movers.nearest_allowed(self.vx, self.vy, left) or (0.0, 0.0))


class Forecast:
    """`moves` is each collider's travel in this tick. A rule set the speed of the `forced`."""

    def __init__(self, solids: Solids, start: Pose, moves: Any, turns: Any, forced: Any) -> None:
        self.solids, self.colliders, self.dt = solids, solids.colliders, solids.world.dt
        self.start, self.moves, self.turns, self.forced = start, moves, turns, forced
        self.inner = np.maximum(self.colliders.inner * start.scale, 0.25) * _SAFE
        self.is_round = self.colliders.outer - self.colliders.inner < 1e-9
        self.tracks: dict[int, Track] = {}
        self.flights: dict[Track, Sweep] = {}

    def arrivals(
        self, are_joined: Related, rests: Related
    ) -> dict[Proxy, tuple[float, float, float, float]]:
        risky = self._at_risk()
        if not len(risky):
            return {}
        colliders, reach = self.colliders, self.boxes[:, risky]
        if len(colliders.pushers):  # what is hit by a moving solid is carried along
            first, second = overlaps(reach, self.boxes[:, colliders.pushers])
            carried = np.zeros(len(risky))
            np.maximum.at(carried, first, np.hypot(*self.moves[:, colliders.pushers[second]]))
            reach = reach + np.array([-carried, -carried, carried, carried])
        for at, box in zip(risky.tolist(), reach.T.tolist(), strict=True):
            self._flight(at).obstacles.update(dict.fromkeys(self.solids.terrain_in(box)))
        is_risky = np.zeros(len(self.inner), bool)
        is_risky[risky] = True
        others = np.flatnonzero((is_risky | ~colliders.is_body) & ~colliders.is_sensor)
        first, second = overlaps(reach, self.boxes[:, others])
        for i, j in zip(risky[first].tolist(), others[second].tolist(), strict=True):
            a, b = colliders.at(i), colliders.at(j)
            if a.meets(b) and not are_joined(a, b):
                self._flight(i).obstacles[self._track(j)] = None
        for at, track in self.tracks.items():
            if flight := self.flights.get(track):
                flight.obstacles = {
                    other: None
                    for other in flight.obstacles
                    if not (other.up or track.up)
                    or rests(track.proxy, other.proxy)
                    or self._is_clear(at, other)
                }
        for flight in self.flights.values():
            movers.escape(flight, lambda *_: (), lambda *_: None)
        movers.solve(self.flights, self.dt, lambda *_: None)
        moved = [flight for flight in self.flights.values() if flight.moved]
        return {f.track.proxy: f.outcome(self.dt) for f in moved if isinstance(f, _Flight)}

    def _is_clear(self, at: int, other: Track) -> bool:
        """Whether it is not already passing through."""
        as_it_is = Track.still(self.tracks[at].proxy, (part[at] for part in self.start))
        return gap(as_it_is, other, 0)[0] > -PRESS / 2

    def _at_risk(self) -> Any:
        colliders, moves, inner = self.colliders, self.moves, self.inner
        is_body = colliders.is_body & ~colliders.is_sensor
        travel, forced = moves[0] ** 2 + moves[1] ** 2, self.forced & is_body
        is_fast = on_terrain = (travel > inner**2) | forced
        if self.solids.ground.cells:
            # A corner that sinks past a segment's core is turned aside by the next one's end.
            on_terrain = is_fast | (~self.is_round & (travel > RADIUS**2))
        if not on_terrain.any():
            return ()
        place, outer = np.array(self.start[:2]), colliders.outer * self.start.scale + 0.1
        low, high = place + np.minimum(moves, 0), place + np.maximum(moves, 0)
        self.boxes = np.concatenate([low - outer, high + outer])
        fixed = np.flatnonzero(~colliders.is_body & ~colliders.is_sensor)
        if len(fixed):  # long walls need their true boxes
            ends = self.solids.boxes_of(fixed)
            back = moves[:, fixed] * ~colliders.is_mover[fixed]
            ends -= np.tile(
                np.array(colliders.poses()[:2])[:, fixed] - place[:, fixed] - back, (2, 1)
            )
            self.boxes[:, fixed] = ends - np.concatenate([np.maximum(back, 0), np.minimum(back, 0)])
        bodies, fast = np.flatnonzero(is_body), np.flatnonzero(is_fast & is_body)
        risky = np.zeros(len(inner), bool)
        for some, others in (
            (fast, fixed),
            (bodies, fixed[is_fast[fixed] | moves[:, fixed].any(axis=0)]),
        ):
            first, second = self._pairs(some, others)
            risky[first[self.forced[first] | (self._closing(first, second) > inner[first])]] = True
        if self.solids.ground.cells:
            edges = self.solids.ground.edges_over
            near = np.flatnonzero(on_terrain & is_body).tolist()
            risky[[at for at in near if any(edges(self.boxes[:, at].tolist()))]] = True
        if len(fast):
            own = moves[:, index_of(bodies)]
            widest = np.maximum(own - own.min(axis=1)[:, None], own.max(axis=1)[:, None] - own)
            unlike = bodies[(widest**2).sum(axis=0) > (inner[bodies] + inner[bodies].min()) ** 2]
            first, second = self._pairs(unlike[is_fast[unlike]], unlike)
            crossing = self._closing(first, second) > inner[first] + inner[second]
            risky[first[crossing]] = risky[second[crossing]] = True
        return np.flatnonzero(risky)

    def _pairs(self, some: Any, others: Any) -> tuple[Any, Any]:
        first, second = overlaps(self.boxes.take(some, axis=1), self.boxes.take(others, axis=1))
        return some[first], others[second]

    def _closing(self, first: Any, second: Any) -> Any:
        return np.hypot(*(self.moves[:, first] - self.moves[:, second]))

    def _track(self, at: int) -> Track:
        if at not in self.tracks:
            x, y, angle, scale, mirror = (part.item(at) for part in self.start)
            leg = (0.0, x, y, self.moves.item(0, at) / self.dt, self.moves.item(1, at) / self.dt)
            proxy = self.colliders.at(at)
            angle = 0 if self.is_round[at] and not proxy.oneway else angle + self.turns.item(at)
            self.tracks[at] = Track.of(proxy, leg, angle, scale, mirror)
        return self.tracks[at]

    def _flight(self, at: int) -> Sweep:
        track = self._track(at)
        if track not in self.flights:
            self.flights[track] = _Flight(track, self.inner.item(at) / 2 / self.dt)
        return self.flights[track]
