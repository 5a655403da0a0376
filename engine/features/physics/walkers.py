"""Sweeps a character: along slopes, up steps, and with the ground that it stands on."""

import math

from engine.features.physics.colliders import Proxy
from engine.features.physics.movers import Limit, Report, Sweep, Vector, nearest_allowed
from engine.features.physics.platformer import Platformer
from engine.features.physics.solids import around
from engine.features.physics.steering import falling
from engine.features.physics.tracks import Hit, Track, cast
from engine.features.physics.world import PhysicsWorld
from engine.geometry.sweep import Answer
from engine.world.entities import Record, pose_of
from engine.world.world import Event

_PUSHING_SPEED = 0.5  # of its top speed
_RIGHTING = 720  # degrees a second at which it turns upright in the air
_OVERHEAD = 0.5
_BUMP = 0.7  # a normal that points down more than this ends a jump
_NUDGES = (2, -2, 4, -4, 6, -6)  # px sideways that would take its head past a corner
_CEILING = 0.1  # a normal that points down more than this


class Walker(Sweep):
    def __init__(
        self, solids: PhysicsWorld, track: Track, vx: float, vy: float, fastest: float
    ) -> None:
        super().__init__(track, vx, vy, fastest)
        self.solids, self.dt = solids, solids.world.dt
        own: Platformer = solids.colliders.platformers.views[track.proxy.record.row]
        self.own = own
        self.grounded, self.normal, self.run = own.grounded, own.normal, own.run
        self.ground = own.ground._record if own.grounded and own.ground else None
        self.landing: float | None = None  # how fast it came down
        self.blocked: tuple[float, float] | None = None  # when a wall stopped it, and its speed
        self.bumped = 0.0  # the upward speed that a ceiling took
        self.wall = 0.0
        self.is_wedged = False
        self.floor: Track | None = None  # what it ends the tick on
        self.shoved: list[tuple[Proxy, float]] = []  # bodies, and the speed that it pushes them to
        self.knocked: list[tuple[Record, float]] = []  # bodies on its head, and its upward speed
        self.moved = True
        if self.ground and any(speed := self._speed_of(self.ground)):
            self.carried = speed  # in place of its parent's
            track.legs[0] = (*track.legs[0][:3], vx + self.carried[0], vy + self.carried[1])

    @property
    def probing(self) -> float:
        """How far around it to look for obstacles."""
        speed = math.hypot(self.vx, self.vy) * 1.5 + math.hypot(*self.carried)
        return self.own.step + 8 + speed * self.dt

    def _speed_of(self, ground: Record) -> Vector:
        """Of the ground's point under its feet."""
        proxy = self.solids.colliders.by_row.get(ground.row)
        if proxy is None:
            return 0.0, 0.0
        _, x, y, _, _ = self.track.legs[0]
        y = around(self.track, x, y)[3]
        before, now = pose_of(ground, rewind=1), pose_of(ground)
        dx, dy = now.apply(*before.undo(x - before.x, y - before.y))
        speed = float(now.x + dx - x) / self.dt, float(now.y + dy - y) / self.dt
        return (speed[0], 0.0) if proxy.is_body else speed  # a body has risen or sunk already

    def _is_steady(self, ground: Record | None) -> bool:
        return not (ground and self.solids.teleports.is_jerked(ground))

    def heeds(self, is_oneway: bool) -> bool:
        return not (is_oneway and self.own.climbing)

    def is_lifted_by(self, other: Track, overlap: Answer) -> bool:
        is_ground = other.proxy.record is self.ground
        if is_ground if other.up else not other.pushes:
            return self.own.is_floor(overlap[2])
        return super().is_lifted_by(other, overlap)

    @property
    def _is_looping(self) -> bool:
        fast = self.own.loop_speed is not None and abs(self.run) >= self.own.loop_speed
        return self.grounded and fast

    def _can_stand(self, nx: float, ny: float) -> bool:
        bend = nx * self.normal[0] + ny * self.normal[1]
        return self.own.is_floor(ny) or (self._is_looping and self.own.is_floor(-bend))

    def _stand(self, nx: float, ny: float, ground: Track) -> None:
        if not self.grounded:
            self.landing, self.run = max(self.vy, 0.0), self.vx
        self.grounded, self.normal, self.ground = True, (nx, ny), ground.proxy.record
        self.vx, self.vy = -ny * self.run, nx * self.run

    def react(self, time: float, new: list[Limit]) -> Vector:
        for limit in new:
            nx, ny, _, other = limit
            pressing = self.vx * nx + self.vy * ny < 0
            if self._can_stand(nx, ny):
                if self.grounded or pressing or self.vy >= 0:
                    is_new = other.proxy.record is not self.ground
                    if not self.grounded and other.pushes and self._is_steady(other.proxy.record):
                        self.vx -= other.at(time)[2]
                    self._stand(nx, ny, other)
                    if is_new and other.pushes:
                        self.carried = other.at(time)[2:]
            elif ny > _OVERHEAD and self._knocks_aside(other):
                self.give_up_on(other)
            elif self.grounded and pressing:
                self._stop_at(limit, time)
            elif pressing and ny >= _CEILING:  # it slips round an overhang, and is not thrown back
                if ny > _BUMP:
                    self.bumped, self.vy = min(self.bumped, self.vy), max(self.vy, 0.0)
                elif self.vx * nx < 0:
                    self.vx = 0.0
            elif pressing:
                if self.vx * nx < 0:  # a steep slope is a wall, and gives no lift
                    self.vx, self.wall = 0.0, -math.copysign(1, nx)
                allowed = nearest_allowed(self.vx, self.vy, [limit.passive()])
                self.vx, self.vy = allowed or (0.0, 0.0)
        props = [limit.nx for limit in self.limits if limit.ny < 0]
        if not self.grounded and props and min(props) < 0 < max(props):
            self.is_wedged = True
        return self.vx + self.carried[0], self.vy + self.carried[1]

    def _knocks_aside(self, other: Track) -> bool:
        """A light body on its head goes up with it."""
        bodies, record = self.solids.bodies, other.proxy.record
        if not (bodies and other.proxy.is_body) or bodies.mass_of(other.proxy)[0] > self.own.mass:
            return False
        self.knocked.append((record, self.vy + self.carried[1]))
        return True

    def _stop_at(self, limit: Limit, time: float) -> None:
        self.blocked = self.blocked or (time, self.run)
        self.wall, self.run, self.vx, self.vy = -math.copysign(1, limit.nx), 0.0, 0.0, 0.0
        if limit.other.proxy.is_body and self.solids.bodies and self.own.walk * self.wall > 0:
            pace = self.own.speed * _PUSHING_SPEED * self.wall
            self.shoved.append((limit.other.proxy, pace))
            self.run = min(abs(self.blocked[1]), abs(pace)) * self.wall

    def finish(self, end: float, report: Report) -> None:
        x, y, _, _ = self.track.at(end)
        if self.grounded and self.blocked:
            x, y = self._step_up(x, y, end)
        elif self.bumped and not self.own.climbing:
            x, y = self._round_corner(x, y, end)
        floor = self._snap(x, y, end) if self.grounded else None
        if floor:
            x, y, hit = floor
            self._stand(hit.nx, hit.ny, hit.other)
            report(self.track, hit._replace(time=end, speed=0), False)
        elif self.grounded:
            self.grounded = False
            if self._is_steady(self.ground):
                self.vx, self.vy = self.vx + self.carried[0], self.vy + self.carried[1]
        self.floor = floor[2].other if floor else None
        self.redirect(end, x, y, *self.track.at(end)[2:])

    def commit(self) -> None:
        bodies, speeds = self.solids.bodies, self.solids.world.columns["vy"]
        for record, speed in self.knocked:
            speeds.put(record.row, min(speeds.cells[record.row], speed))
        for body, pace in self.shoved:
            assert bodies
            bodies.shove(body, pace, self.own.push)
        if self.is_wedged:  # between steep slopes, it can at least jump
            self.own.air_time = 0
        self._record(self.floor, *self.track.at(self.dt)[:2])

    def _moved(
        self, x: float, y: float, dx: float, dy: float, end: float
    ) -> tuple[float, float, list[Hit]]:
        hits = cast(self.track, x, y, dx, dy, self.obstacles, end)
        share = hits[0].time if hits else 1
        return x + dx * share, y + dy * share, hits

    def _step_up(self, x: float, y: float, end: float) -> Vector:
        assert self.blocked
        time, run = self.blocked
        roundness = max((piece.radius for piece in self.track.pieces), default=0)
        stride = math.copysign(max(abs(run) * (end - time), 0.5, roundness * 0.7), run)
        _, high, _ = self._moved(x, y, 0, -self.own.step - 0.01, end)
        far, _, _ = self._moved(x, high, stride, 0, end)
        _, low, hits = self._moved(far, high, 0, y - high, end)
        if abs(far - x) < 0.01 or not any(self.own.is_floor(hit.ny) for hit in hits):
            return x, y
        self.run, self.wall = run, 0.0
        return far, low

    def _round_corner(self, x: float, y: float, end: float) -> Vector:
        for nudge in _NUDGES:
            aside, _, blocked = self._moved(x, y, nudge, 0, end)
            if not (blocked or self._moved(aside, y, 0, -self.own.step - 1, end)[2]):
                self.vy = self.bumped
                return aside, y - 1
        return x, y

    def _snap(self, x: float, y: float, end: float) -> tuple[float, float, Hit] | None:
        nx, ny = self.normal if self._is_looping else (0, -1)
        depth = self.own.step + 0.01 + abs(self.run) * self.dt * 1.2
        others = list(self.obstacles)
        hits = cast(self.track, x, y, -nx * depth, -ny * depth, others, end)
        while hits and not any(hit.other.pushes or self._can_stand(hit.nx, hit.ny) for hit in hits):
            others.remove(hits[0].other)  # a leaning crate must not hold it off the ground
            hits = cast(self.track, x, y, -nx * depth, -ny * depth, others, end)
        if hits:
            x, y = x - nx * depth * hits[0].time, y - ny * depth * hits[0].time
        floors = [hit for hit in hits if self._can_stand(hit.nx, hit.ny)]
        # Where two floors meet, it keeps the one that it has.
        floors.sort(
            key=lambda hit: (
                hit.other.proxy.record is not self.ground,
                math.dist(hit[1:3], self.normal),
            )
        )
        return (x, y, floors[0]) if floors else None

    def _record(self, floor: Track | None, x: float, y: float) -> None:
        own, world, record = self.own, self.solids.world, self.track.proxy.record
        pull = own.pull(world.scene_variables.stored["gravity"])
        own.grounded, own.run, own.wall = self.grounded, self.run, self.wall
        own.normal = self.normal if floor else (0, -1)
        own.carried = self.carried if floor and self._is_steady(floor.proxy.record) else (0, 0)
        own.ground = floor.proxy.record.handle if floor else None
        own.material = floor.proxy.material.name if floor else ""
        if floor:
            own.air_time, own.jumps_used, own.climbing = 0, 0, False
            if floor.proxy.is_body and self.solids.bodies:
                feet = x, around(self.track, x, y)[3]
                self.solids.bodies.apply_force(floor.proxy, (0, own.mass * pull), feet)
            if self.landing is not None:
                data = {"speed": self.landing, "material": own.material}
                world.events.append(Event("landed", [record], floor.proxy.record, data))
        elif not own.climbing:
            self.vy = falling(own, self.vy, pull, self.dt)
        own.last_speed = (
            pose_of(record.parent).undo(self.vx, self.vy) if record.parent else (self.vx, self.vy)
        )
        if own.loop_speed is not None:
            self._turn(math.degrees(math.atan2(own.normal[0], -own.normal[1])))

    def _turn(self, goal: float) -> None:
        world, row = self.solids.world, self.track.proxy.record.row
        angle = world.columns["angle"]
        turn = (goal - angle.cells[row] + 180) % 360 - 180
        if not self.grounded:
            turn = min(max(turn, -_RIGHTING * self.dt), _RIGHTING * self.dt)
        angle.put(row, (angle.cells[row] + turn + 180) % 360 - 180)
        world.steps[2].put(row, turn)
