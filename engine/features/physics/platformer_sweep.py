"""Sweeps a platformer: along slopes, up steps, round corners, and with its moving ground."""

import math

from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import box_at
from engine.features.physics.platformer import Platformer
from engine.features.physics.platformer_control import apply_half_gravity
from engine.features.physics.sweeps import ContactPlane, Report, Sweep, Vector, solve_planes
from engine.features.physics.swept_shapes import SweepHit, SweptShape, shape_cast
from engine.features.physics.world import PhysicsWorld
from engine.geometry.sweep import ValueAndNormal
from engine.world.entities import Record, pose_of
from engine.world.world import Event

_PUSHING_SPEED = 0.5  # the fraction of its top speed at which a character pushes bodies
_UPRIGHT_SPEED = 720  # degrees a second at which a character rights itself in the air
_OVERHEAD_NY = 0.5  # a normal whose y is above this comes from something overhead
_HEAD_BUMP_NY = 0.7  # above this, the hit ends a jump
_CORNER_OFFSETS = (2, -2, 4, -4, 6, -6)  # px sideways to try, to slip a head past a corner
_CEILING_NY = 0.1  # above this, a surface is an overhang and not a wall


class PlatformerSweep(Sweep):
    """Works on a copy of the `Platformer` component's state, which `commit` writes back."""

    def __init__(
        self, physics: PhysicsWorld, shape: SweptShape, vx: float, vy: float, max_speed: float
    ) -> None:
        super().__init__(shape, vx, vy, max_speed)
        self.physics, self.dt = physics, physics.world.dt
        character: Platformer = physics.colliders.platformer_store.views[shape.proxy.record.row]
        self.character = character
        self.grounded, self.normal = character.grounded, character.normal
        self.ground_speed = character.run
        self.ground = character.ground._record if character.grounded and character.ground else None
        self.landing_speed: float | None = None  # set if it lands in this tick
        self.blocked: tuple[float, float] | None = None  # the time and speed at which it hit a wall
        self.ceiling_speed = 0.0  # the upward velocity lost to a ceiling
        self.wall = 0.0
        self.is_wedged = False
        self.floor: SweptShape | None = None  # the floor at the end of the tick
        self.pushed_bodies: list[tuple[Proxy, float]] = []  # each with its target speed
        self.lifted_bodies: list[tuple[Record, float]] = []  # on its head, each with its new vy
        self.moved = True
        if self.ground and any(speed := self._ground_velocity(self.ground)):
            self.carrier_velocity = speed  # replaces the parent's velocity
            shape.legs[0] = (*shape.legs[0][:3], *self.total_velocity())

    @property
    def search_margin(self) -> float:
        """How many px around the character to search for obstacles."""
        speed = math.hypot(self.vx, self.vy) * 1.5 + math.hypot(*self.carrier_velocity)
        return self.character.step + 8 + speed * self.dt

    def _ground_velocity(self, ground: Record) -> Vector:
        """The velocity of the point of `ground` that is under the character's feet."""
        proxy = self.physics.colliders.by_row.get(ground.row)
        if proxy is None:
            return 0.0, 0.0
        _, x, y, _, _ = self.shape.legs[0]
        y = box_at(self.shape, x, y)[3]
        before, now = pose_of(ground, rewind=1), pose_of(ground)
        dx, dy = now.apply(*before.apply_inverse(x - before.x, y - before.y))
        speed = float(now.x + dx - x) / self.dt, float(now.y + dy - y) / self.dt
        return (speed[0], 0.0) if proxy.is_body else speed  # bodies have already moved in y

    def _passes_on_velocity(self, ground: Record | None) -> bool:
        """Whether the character inherits this ground's velocity. A one-tick nudge gives none."""
        return not (ground and self.physics.teleports.is_nudged(ground))

    def is_blocked_by(self, is_oneway: bool) -> bool:
        return not (is_oneway and self.character.climbing)

    def must_move_out_of(self, other: SweptShape, overlap: ValueAndNormal) -> bool:
        is_ground = other.proxy.record is self.ground
        if is_ground if other.up else not other.is_kinematic:
            return self.character.is_floor(overlap[2])
        return super().must_move_out_of(other, overlap)

    @property
    def _is_looping(self) -> bool:
        """Whether it is running fast enough to stick to walls and ceilings."""
        loop_speed = self.character.loop_speed
        fast = loop_speed is not None and abs(self.ground_speed) >= loop_speed
        return self.grounded and fast

    def _can_stand(self, nx: float, ny: float) -> bool:
        bend = nx * self.normal[0] + ny * self.normal[1]
        return self.character.is_floor(ny) or (self._is_looping and self.character.is_floor(-bend))

    def _stand(self, nx: float, ny: float, ground: SweptShape) -> None:
        if not self.grounded:
            self.landing_speed, self.ground_speed = max(self.vy, 0.0), self.vx
        self.grounded, self.normal, self.ground = True, (nx, ny), ground.proxy.record
        self.vx, self.vy = -ny * self.ground_speed, nx * self.ground_speed

    def desired_velocity(self, time: float, new: list[ContactPlane]) -> Vector:
        """Lands on floors, stops at walls and bumps on ceilings. A floor's `ny` is negative."""
        for plane in new:
            nx, ny, _, other = plane
            is_moving_into = self.vx * nx + self.vy * ny < 0
            if self._can_stand(nx, ny):
                if self.grounded or is_moving_into or self.vy >= 0:
                    is_new = other.proxy.record is not self.ground
                    is_landing = not self.grounded and other.is_kinematic
                    if is_landing and self._passes_on_velocity(other.proxy.record):
                        self.vx -= other.motion_at(time)[2]
                    self._stand(nx, ny, other)
                    if is_new and other.is_kinematic:
                        self.carrier_velocity = other.motion_at(time)[2:]
            elif ny > _OVERHEAD_NY and self._try_lift(other):
                self.ignore(other)
            elif self.grounded and is_moving_into:
                self._stop_at_wall(plane, time)
            elif is_moving_into and ny >= _CEILING_NY:  # slide along an overhang
                if ny > _HEAD_BUMP_NY:
                    self.ceiling_speed = min(self.ceiling_speed, self.vy)
                    self.vy = max(self.vy, 0.0)
                elif self.vx * nx < 0:
                    self.vx = 0.0
            elif is_moving_into:
                if self.vx * nx < 0:  # a steep slope acts as a wall, and gives no lift
                    self.vx, self.wall = 0.0, -math.copysign(1, nx)
                allowed = solve_planes(self.vx, self.vy, [plane.without_push()])
                self.vx, self.vy = allowed or (0.0, 0.0)
        support_nxs = [plane.nx for plane in self.planes if plane.ny < 0]
        if not self.grounded and support_nxs and min(support_nxs) < 0 < max(support_nxs):
            self.is_wedged = True
        return self.total_velocity()

    def _try_lift(self, other: SweptShape) -> bool:
        """Lifts a body on the character's head, if it is no heavier than the character."""
        bodies, record = self.physics.bodies, other.proxy.record
        max_mass = self.character.mass
        if not (bodies and other.proxy.is_body) or bodies.mass_data(other.proxy)[0] > max_mass:
            return False
        self.lifted_bodies.append((record, self.vy + self.carrier_velocity[1]))
        return True

    def _stop_at_wall(self, plane: ContactPlane, time: float) -> None:
        self.blocked = self.blocked or (time, self.ground_speed)
        self.wall, self.ground_speed, self.vx, self.vy = -math.copysign(1, plane.nx), 0.0, 0.0, 0.0
        is_pushing = self.character.walk * self.wall > 0
        if is_pushing and plane.other.proxy.is_body and self.physics.bodies:
            push_speed = self.character.speed * _PUSHING_SPEED * self.wall
            self.pushed_bodies.append((plane.other.proxy, push_speed))
            self.ground_speed = min(abs(self.blocked[1]), abs(push_speed)) * self.wall

    def finish(self, end: float, report: Report) -> None:
        """After the hits: climbs a step or slips round a corner, then snaps to the floor."""
        x, y, _, _ = self.shape.motion_at(end)
        if self.grounded and self.blocked:
            x, y = self._step_up(x, y, end)
        elif self.ceiling_speed and not self.character.climbing:
            x, y = self._correct_corner(x, y, end)
        floor = self._snap_to_floor(x, y, end) if self.grounded else None
        if floor:
            x, y, hit = floor
            self._stand(hit.nx, hit.ny, hit.other)
            report(self.shape, hit._replace(time=end, speed=0), False)
        elif self.grounded:
            self.grounded = False
            if self._passes_on_velocity(self.ground):
                self.vx, self.vy = self.total_velocity()
        self.floor = floor[2].other if floor else None
        self.redirect(end, x, y, *self.shape.motion_at(end)[2:])

    def commit(self) -> None:
        bodies, speeds = self.physics.bodies, self.physics.world.columns["vy"]
        for record, speed in self.lifted_bodies:
            speeds.put(record.row, min(speeds.cells[record.row], speed))
        for body, push_speed in self.pushed_bodies:
            assert bodies
            bodies.push_sideways(body, push_speed, self.character.push)
        if self.is_wedged:  # allow a jump when stuck between steep slopes
            self.character.air_time = 0
        self._write_component(self.floor, *self.shape.motion_at(self.dt)[:2])

    def _test_move(
        self, x: float, y: float, dx: float, dy: float, end: float
    ) -> tuple[float, float, list[SweepHit]]:
        """Where a move would stop, and what it would hit. Changes nothing."""
        hits = shape_cast(self.shape, x, y, dx, dy, self.obstacles, end)
        fraction = hits[0].time if hits else 1
        return x + dx * fraction, y + dy * fraction, hits

    def _step_up(self, x: float, y: float, end: float) -> Vector:
        """Tries up, forward and down to climb a step. Returns the new position, or the old."""
        assert self.blocked
        time, run = self.blocked
        radius = max((piece.radius for piece in self.shape.pieces), default=0)
        stride = math.copysign(max(abs(run) * (end - time), 0.5, radius * 0.7), run)
        _, top_y, _ = self._test_move(x, y, 0, -self.character.step - 0.01, end)
        new_x, _, _ = self._test_move(x, top_y, stride, 0, end)
        _, new_y, hits = self._test_move(new_x, top_y, 0, y - top_y, end)
        if abs(new_x - x) < 0.01 or not any(self.character.is_floor(hit.ny) for hit in hits):
            return x, y
        self.ground_speed, self.wall = run, 0.0
        return new_x, new_y

    def _correct_corner(self, x: float, y: float, end: float) -> Vector:
        """Shifts sideways if that lets a jump clear the corner of a ceiling."""
        for offset in _CORNER_OFFSETS:
            new_x, _, blocked = self._test_move(x, y, offset, 0, end)
            if not (blocked or self._test_move(new_x, y, 0, -self.character.step - 1, end)[2]):
                self.vy = self.ceiling_speed
                return new_x, y - 1
        return x, y

    def _snap_to_floor(
        self, x: float, y: float, end: float
    ) -> tuple[float, float, SweepHit] | None:
        """Casts down to keep the character on its floor. Returns the new x and y, and the hit."""
        nx, ny = self.normal if self._is_looping else (0, -1)
        depth = self.character.step + 0.01 + abs(self.ground_speed) * self.dt * 1.2
        others = list(self.obstacles)
        hits = shape_cast(self.shape, x, y, -nx * depth, -ny * depth, others, end)
        while hits and not any(h.other.is_kinematic or self._can_stand(h.nx, h.ny) for h in hits):
            others.remove(hits[0].other)  # a leaning crate must not block the snap
            hits = shape_cast(self.shape, x, y, -nx * depth, -ny * depth, others, end)
        if hits:
            x, y = x - nx * depth * hits[0].time, y - ny * depth * hits[0].time
        floors = [hit for hit in hits if self._can_stand(hit.nx, hit.ny)]
        # Where two floors meet, prefer the current one.
        floors.sort(
            key=lambda hit: (
                hit.other.proxy.record is not self.ground,
                math.dist(hit[1:3], self.normal),
            )
        )
        return (x, y, floors[0]) if floors else None

    def _write_component(self, floor: SweptShape | None, x: float, y: float) -> None:
        character, world, record = self.character, self.physics.world, self.shape.proxy.record
        gravity = character.effective_gravity(world.scene_variables.stored["gravity"])
        character.grounded, character.wall = self.grounded, self.wall
        character.run = self.ground_speed
        character.normal = self.normal if floor else (0, -1)
        is_carried = floor and self._passes_on_velocity(floor.proxy.record)
        character.carried = self.carrier_velocity if is_carried else (0, 0)
        character.ground = floor.proxy.record.handle if floor else None
        character.material = floor.proxy.material.name if floor else ""
        if floor:
            character.air_time, character.jumps_used, character.climbing = 0, 0, False
            if floor.proxy.is_body and self.physics.bodies:
                feet = x, box_at(self.shape, x, y)[3]
                self.physics.bodies.apply_force(floor.proxy, (0, character.mass * gravity), feet)
            if self.landing_speed is not None:
                data = {"speed": self.landing_speed, "material": character.material}
                world.events.append(Event("landed", [record], floor.proxy.record, data))
        elif not character.climbing:
            self.vy = apply_half_gravity(character, self.vy, gravity, self.dt)
        velocity = self.vx, self.vy
        character.last_speed = (
            pose_of(record.parent).apply_inverse(*velocity) if record.parent else velocity
        )
        if character.loop_speed is not None:
            self._rotate_to(math.degrees(math.atan2(character.normal[0], -character.normal[1])))

    def _rotate_to(self, goal: float) -> None:
        world, row = self.physics.world, self.shape.proxy.record.row
        angle = world.columns["angle"]
        turn = (goal - angle.cells[row] + 180) % 360 - 180
        if not self.grounded:
            turn = min(max(turn, -_UPRIGHT_SPEED * self.dt), _UPRIGHT_SPEED * self.dt)
        angle.put(row, (angle.cells[row] + turn + 180) % 360 - 180)
        world.pose_deltas[2].put(row, turn)
