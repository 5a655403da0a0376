"""Continuous collision for bodies, which pymunk lacks.

A step moves each body by its speed and only then looks for contacts. Before it, the few bodies
that could cross something are swept, and told to arrive just touching what they would hit.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.physics import movers
from engine.features.physics.chains import RADIUS
from engine.features.physics.colliders import placed
from engine.features.physics.escaping import escape
from engine.features.physics.joining import Joints
from engine.features.physics.movers import Limit, Sweep, Vector
from engine.features.physics.shapes import Shapes
from engine.features.physics.tracks import BODY_SLOP, PRESS, Hit, Track, gap
from engine.features.physics.turning import LEAST_SWING, arc_of, offsets, radians_turned
from engine.geometry.boxes import overlaps
from engine.geometry.pose import Pose
from engine.geometry.sweep import Answer
from engine.geometry.turning import Arc, Arm
from engine.world.columns import index_of

_SAFE = 0.9  # of the move that would take a body's middle past a surface
_NEAR = 0.1  # px; a body that ends as near as this to something is pressed against it
_CROWD = 3  # bodies that are close together
_OUTWARDS = np.array([[-1], [-1], [1], [1]])


class Travel(NamedTuple):
    """Of all the colliders through one tick, in pixels and degrees."""

    start: Pose
    moves: Any  # of a body's centre of mass, and of any other's origin
    turns: Any
    forced: Any  # whose speed a rule has set
    steered: Any = None  # the part of a body's turn that is not from its spin


class Flight(Sweep):
    def __init__(self, track: Track, vx: float, vy: float, gentle: float, inertia: float) -> None:
        super().__init__(track, vx, vy, math.inf)
        self.gentle = gentle  # a closing speed that pymunk could have met alone
        self.inertia = inertia  # its mass, or infinity if it turns on a joint
        self.leaning: list[Limit] = []  # what it was touching already, and drove hard into
        self.impact: Hit | None = None  # at which it stopped, for pymunk to work out
        self.swept_by: dict[Track, tuple[Limit, Hit]] = {}  # what turned into it: last and first

    def gives_way_to(self, rival: Sweep, time: float) -> bool:
        """A heavier body that turns carries a lighter one before it."""
        assert isinstance(rival, Flight)
        if self.inertia == rival.inertia:
            return super().gives_way_to(rival, time)
        if self.inertia < rival.inertia:
            return bool(self.track.arc_at(time) or rival.track.arc_at(time))
        return False

    def is_lifted_by(self, other: Track, overlap: Answer) -> bool:
        """Sunk in its floor, as a resting body is, it would catch on every joint."""
        return other.pushes and other.blocks_towards(*overlap[1:])

    def react(self, time: float, new: list[Limit]) -> Vector:
        """It stops at a real impact. Otherwise it slides."""
        limit = new[0]
        _, _, vx, vy = self.track.at(time)
        closing = limit.least - (vx * limit.nx + vy * limit.ny)
        hit = Hit(time, limit.nx, limit.ny, closing, limit.other)
        if limit.other.arc and limit.least > 0 and closing > 0:
            self.swept_by[limit.other] = limit, self.swept_by.get(limit.other, (limit, hit))[1]
        if closing < self.gentle:
            return vx, vy
        if self.track.arc_at(time):  # the hit is found again, without the turn's speed
            self.track.stop_turning(time)
            self.limits = []
            if time == 0:
                return vx, vy
        elif time == 0:
            self.leaning.append(limit)
            return vx, vy
        self.impact = self.impact or hit
        return limit.other.at(time)[2:] if limit.other.pushes else (0.0, 0.0)

    def place(self, end: float) -> Vector:
        """Where it should arrive."""
        x, y, _, _ = self.track.at(end)
        gaps = [gap(self.track, other, end) for other in self.obstacles]
        away, nx, ny = min((found for found in gaps if found[0] > -0.02), default=(1, 0, 0))
        return (x - nx * (away + PRESS), y - ny * (away + PRESS)) if away < _NEAR else (x, y)

    def has_left(self, other: Track, end: float) -> bool:
        """If so, pymunk will not know that they met."""
        return gap(self.track, other, end)[0] >= _NEAR

    def velocity(self, end: float) -> Vector:
        limits = [*self.leaning, *(limit for limit, _ in self.swept_by.values())]
        left = [limit for limit in limits if self.has_left(limit.other, end)]
        return movers.nearest_allowed(self.vx, self.vy, left) or (0.0, 0.0)

    def missed_pull(self, vx: float, vy: float, gravity: complex, end: float) -> complex:
        """What gravity adds to the speed at which pymunk has bounced it off a solid.

        pymunk mirrors the speed as if the bounce were at the end of the tick, so that a ball which
        goes on at once would gain height.
        """
        if not (self.impact and self.impact.other.pushes):
            return 0j
        time, nx, ny, closing, solid, _, _ = self.impact
        _, _, solid_vx, solid_vy = solid.at(end)
        out = max((vx - solid_vx) * nx + (vy - solid_vy) * ny, 0)
        seconds = min(out / closing, 1) * (end / 2 - time) + end * 1.5 - time
        gain = (gravity.real * nx + gravity.imag * ny) * seconds
        return complex(nx, ny) * min(max(gain, -out), out)

    def remainder(self, vx: float, vy: float, spin: float, end: float) -> tuple[Vector, float]:
        """How much further it moves and turns, if it leaves its impact at these speeds."""
        time, _, _, course_x, course_y = self.track.legs[-1]
        dx, dy, arc = (vx - course_x) * (end - time), (vy - course_y) * (end - time), self.track.arc
        if sum(other.proxy.is_body for other in self.obstacles) >= _CROWD:
            return (0, 0), 0  # it would only get as far as the next
        if self.impact:
            return (dx, dy), spin * (end - arc.end) if arc and time < end else 0
        for nx, ny, _, _ in self.leaning:  # it has slid all along, so only a bounce is missing
            if (out := dx * nx + dy * ny) > _NEAR:
                return (nx * out, ny * out), 0
        return (0, 0), 0


class Forecast:
    """With `solids_move` false, only bodies move, and all else stands where it ends the tick."""

    def __init__(
        self, shapes: Shapes, joints: Joints, travel: Travel, solids_move: bool = True
    ) -> None:
        self.shapes, self.joints, self.solids = shapes, joints, shapes.solids
        self.dt = self.solids.world.dt
        colliders = self.colliders = self.solids.colliders
        self.start, self.moves, self.turns, self.forced, self.steered = travel
        self.inner = np.maximum(colliders.inner * self.start.scale, 0.25) * _SAFE
        self.offsets = self._swings(solids_move)
        self.tracks: dict[int, Track] = {}
        self.flights: dict[Track, Flight] = {}

    def _swings(self, solids_move: bool) -> Any:
        """How far turning takes each. A body's slow turn is left to pymunk, and counts as 0."""
        colliders, found = self.colliders, np.zeros(len(self.inner))
        if len(at := colliders.turnable_bodies):
            own = radians_turned(self.turns[at]) * colliders.corner_reach[at] * self.start.scale[at]
            found[at] = own * (own > self.inner[at])
            if solids_move and np.count_nonzero(found) and len(at := at[own > _NEAR]) >= _CROWD:
                # In a tumbling heap, sweeping each against each would cost much and show nothing.
                place = np.array(self.start[:2])[:, at]
                outer = colliders.outer[at] * self.start.scale[at]
                boxes = np.concatenate([place - outer, place + outer])
                found[at[np.bincount(overlaps(boxes, boxes)[0]) >= _CROWD]] = 0
        if solids_move and (of_solids := offsets(colliders, colliders.pushers)) is not None:
            found[colliders.pushers] = of_solids
        return found if np.count_nonzero(found) else None

    def fly(self) -> dict[int, Flight]:
        """The bodies whose courses have changed, by position."""
        risky = self._at_risk()
        if not len(risky):
            return {}
        colliders, boxes = self.colliders, self.boxes[:, risky]
        carried = np.zeros(len(risky))
        if len(colliders.pushers):  # what is hit by a moving solid is carried along
            first, second = overlaps(boxes, self.boxes[:, colliders.pushers])
            pushers = colliders.pushers[second]
            swung = 0 if self.offsets is None else 2 * self.offsets[pushers]
            np.maximum.at(carried, first, np.hypot(*self.moves[:, pushers]) + swung)
        boxes += carried * _OUTWARDS
        flights = {at: self._flight(at) for at in risky.tolist()}
        self._add_obstacles(risky, boxes, risky)
        if self.offsets is not None:
            self._allow_for_turning(flights, boxes, carried)
        # A slide may take it any way, and must still meet every wall.
        moves = self.moves[:, risky]
        boxes += (np.hypot(*moves) + BODY_SLOP) * _OUTWARDS
        boxes -= np.concatenate([np.minimum(moves, 0), np.maximum(moves, 0)])
        self._add_walls(risky, boxes)
        for number, flight in enumerate(flights.values()):
            escape(flight, partial(self._look_further, risky[[number]], boxes[:, [number]]))
        movers.solve(self.flights, self.dt)
        return {at: flight for at, flight in flights.items() if flight.moved}

    def _allow_for_turning(self, flights: dict[int, Flight], boxes: Any, carried: Any) -> None:
        """Its own turn may push it, and so may another body's. Any faster, and it is crushed."""
        swing_of = {flight.track: self.offsets.item(at) for at, flight in flights.items()}
        for number, flight in enumerate(flights.values()):
            pushed = max(swing_of.get(track, 0) for track in (flight.track, *flight.obstacles))
            boxes[:, number] += 2 * pushed * _OUTWARDS[:, 0]
            if further := pushed + carried.item(number):
                flight.fastest = 2 * (math.hypot(flight.vx, flight.vy) + further / self.dt)

    def _add_walls(self, bodies: Any, boxes: Any) -> None:
        for at, box in zip(bodies.tolist(), boxes.T.tolist(), strict=True):
            flight = self._flight(at)
            for track in self.solids.terrain_in(box):
                self._add(at, flight, track)
        self._add_obstacles(bodies, boxes, self._fixed)

    def _add_obstacles(self, bodies: Any, boxes: Any, others: Any) -> None:
        first, second = overlaps(boxes, self.boxes[:, others])
        for i, j in zip(bodies[first].tolist(), others[second].tolist(), strict=True):
            a, b = self.colliders.at(i), self.colliders.at(j)
            if a.meets(b) and not self.joints.hold(a, b):
                self._add(i, self._flight(i), self.track(j))

    def _add(self, at: int, flight: Flight, other: Track) -> None:
        if (
            not (other.up or flight.track.up)
            or self.shapes.rests(flight.track.proxy, other.proxy)
            or self._is_clear(at, other)
        ):
            flight.obstacles[other] = None

    def _look_further(self, body: Any, box: Any, _: Sweep, further: float) -> None:
        """For one that starts so deep in a solid that it may leave the area that was searched."""
        if further > BODY_SLOP:
            box += further * _OUTWARDS
            self._add_walls(body, box)

    def _is_clear(self, at: int, other: Track) -> bool:
        """Whether it is not already passing through."""
        as_it_is = Track.still(self.tracks[at].proxy, (part[at] for part in self.start))
        return gap(as_it_is, other, 0)[0] > -PRESS / 2

    def _at_risk(self) -> Any:
        colliders, moves, inner, swung = self.colliders, self.moves, self.inner, self.offsets
        is_body = colliders.is_body & ~colliders.is_sensor
        travel, forced = moves[0] ** 2 + moves[1] ** 2, self.forced & is_body
        is_fast = (travel > inner**2) | forced
        if swung is not None:
            is_fast |= swung > 0
        on_terrain = is_fast
        if self.solids.ground.cells:
            # A corner that sinks past a segment's core is turned aside by the next one's end.
            on_terrain = is_fast | ((colliders.corner_reach > 0) & (travel > RADIUS**2))
        if not on_terrain.any():
            return ()
        place, outer = np.array(self.start[:2]), colliders.outer * self.start.scale + 0.1
        low, high = place + np.minimum(moves, 0), place + np.maximum(moves, 0)
        self.boxes = np.concatenate([low - outer, high + outer])
        fixed = self._fixed = np.flatnonzero(~colliders.is_body & ~colliders.is_sensor)
        if len(fixed):  # long walls need their true boxes
            ends = self.solids.boxes_of(fixed)
            back = moves[:, fixed] * ~colliders.is_mover[fixed]
            ends -= np.tile(
                np.array(colliders.poses()[:2])[:, fixed] - place[:, fixed] - back, (2, 1)
            )
            self.boxes[:, fixed] = ends - np.concatenate([np.maximum(back, 0), np.minimum(back, 0)])
        if swung is not None:
            margin = np.where(is_body, np.minimum(swung, 2 * outer), swung)
            self.boxes += margin * _OUTWARDS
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
            if swung is not None:
                widest += swung[bodies] + swung[bodies].max()
            unlike = bodies[(widest**2).sum(axis=0) > (inner[bodies] + inner[bodies].min()) ** 2]
            first, second = self._pairs(unlike[is_fast[unlike]], unlike)
            crossing = (self._closing(first, second) > inner[first] + inner[second]) & (
                first != second
            )
            risky[first[crossing]] = risky[second[crossing]] = True
        return np.flatnonzero(risky)

    def _pairs(self, some: Any, others: Any) -> tuple[Any, Any]:
        first, second = overlaps(self.boxes.take(some, axis=1), self.boxes.take(others, axis=1))
        return some[first], others[second]

    def _closing(self, first: Any, second: Any) -> Any:
        closing = np.hypot(*(self.moves[:, first] - self.moves[:, second]))
        return (
            closing
            if self.offsets is None
            else closing + self.offsets[first] + self.offsets[second]
        )

    def track(self, at: int) -> Track:
        if at not in self.tracks:
            x, y, angle, scale, mirror = (part.item(at) for part in self.start)
            proxy, turn, dt = self.colliders.at(at), self.turns.item(at), self.dt
            velocity = complex(self.moves.item(0, at), self.moves.item(1, at)) / dt
            is_swung, arc = self.offsets is not None and self.offsets.item(at) > LEAST_SWING, None
            if proxy.is_body and turn and self.colliders.corner_reach.item(at):
                centre = self.solids.centre_of(proxy.record, angle)
                steered = 0 if self.steered is None else self.steered.item(at)
                spin = math.radians(turn) / dt
                # Its spin is about its centre of mass, and a rule turns it about its origin.
                arms = Arm(centre, 0, math.radians(steered) / dt), Arm(-centre, 0, spin)
                arc = Arc(
                    placed(proxy.pieces, angle, scale, mirror) if is_swung else (), spin, arms, dt
                )
                velocity += arc.chord_velocity
            elif is_swung:
                arc = arc_of(self.solids, proxy)
            if self.colliders.corner_reach.item(at) or proxy.oneway:
                angle += turn
            else:
                angle = 0
            leg = 0.0, x, y, velocity.real, velocity.imag
            track = self.tracks[at] = Track.of(proxy, leg, angle, scale, mirror)
            track.arc = arc if is_swung else None
        return self.tracks[at]

    def _flight(self, at: int) -> Flight:
        track = self.track(at)
        if track not in self.flights:
            vx, vy = (self.moves[:, at] / self.dt).tolist()
            body, track.skin = self.joints.mirrors[track.proxy], self.inner.item(at) / 2
            inertia = math.inf if track.arc and body.constraints else body.mass
            self.flights[track] = Flight(track, vx, vy, track.skin / self.dt, inertia)
        return self.flights[track]
