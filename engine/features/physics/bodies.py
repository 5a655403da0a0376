"""Mirrors colliders and terrain in a pymunk space, steps it, and copies the bodies' motion back."""

import math
from functools import partial
from typing import Any

import numpy as np
import pymunk
import pymunk.batch

from engine.errors import Invalid
from engine.features.physics.chains import Chains
from engine.features.physics.colliders import Proxy, placed
from engine.features.physics.components import Body
from engine.features.physics.continuous import Flight, Forecast, Travel
from engine.features.physics.joining import Joints
from engine.features.physics.seams import Seams
from engine.features.physics.shapes import Shapes, balance
from engine.features.physics.solids import Solids
from engine.features.physics.squeezing import Walls
from engine.features.physics.tracks import Leg
from engine.features.physics.warm_start import DOZE, support, warm_start
from engine.geometry.boxes import MOST_OVERLAPS, overlaps
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.saving.validation import holders, numbers, rows_in
from engine.schema.field_types import LARGEST
from engine.world.columns import index_of
from engine.world.entities import Record, pose_of
from engine.world.world import by_age

_UNCHANGED = 1e-7  # what rewinding a tick's motion may be off by
_RESTING_SPEED = 3  # px/s, under ordinary gravity
_CROWD = 200  # bodies
_KEYS = "x", "y", "angle", "vx", "vy", "spin"
_FIELDS = pymunk.batch.BodyFields
_MOTION = _FIELDS.POSITION, _FIELDS.ANGLE, _FIELDS.VELOCITY, _FIELDS.ANGULAR_VELOCITY
_READ = _FIELDS.BODY_ID | _MOTION[0] | _MOTION[1] | _MOTION[2] | _MOTION[3]


class Bodies:
    """A collider's state is x, y, angle, their three speeds, its scale and its mirror."""

    def __init__(self, solids: Solids) -> None:
        self.solids, self.world, self.colliders = solids, solids.world, solids.colliders
        self.space = pymunk.Space()
        self.space.solver_mode = pymunk.SolverMode.BASELINE  # the others depend on the processor
        self.mirrors: dict[Proxy, pymunk.Body] = {}
        self.shapes = Shapes(solids, self.space)
        self.chains = Chains(self.space.static_body)
        self.walls, self.seams = Walls(solids), Seams(solids)
        self.joints = Joints(solids, self.space, self.mirrors)
        self.paths: dict[int, list[Leg]] = {}  # by position, of those that hit something this tick
        self._forces: list[tuple[Record, Point, Point | None]] = []
        self._wakeful: dict[Proxy, pymunk.Body] = {}
        self._buffer = pymunk.batch.Buffer()
        self._layout = pymunk.batch.get_body_layout(_READ)
        self._rows: Any = np.zeros(0, np.intp)
        self._known: Any = np.zeros((8, 0))  # the state that pymunk has, in step with `_rows`
        self._order: tuple[bytes, Any] | None = None
        self._restored: dict[str, Any] | None = None  # what a save said, until the next step
        ground = solids.ground
        ground.edge_changes = [([], ground.cells[key].edges) for key in sorted(ground.cells)]
        self.change([], [self.colliders.by_row[row] for row in self.colliders.rows.tolist()])

    def close(self) -> None:
        self.joints.close()
        self.solids.ground.edge_changes = None

    def change(self, gone: list[Proxy], come: list[Proxy]) -> None:
        if changes := self.solids.ground.edge_changes:
            self._change_terrain(changes)
            changes.clear()
        if not (gone or come):
            return
        self.joints.loosen(gone)
        for proxy in gone:
            self._wakeful.pop(proxy, None)
            if body := self.mirrors.pop(proxy, None):
                self._strip(body)
                self.space.remove(body)
        for proxy in come:
            if proxy.is_body or not proxy.sensor:
                kind = pymunk.Body.DYNAMIC if proxy.is_body else pymunk.Body.STATIC
                self.mirrors[proxy] = pymunk.Body(body_type=kind)
                self.space.add(self.mirrors[proxy])
        by_row = np.full((8, len(self.world.records)), np.nan)
        by_row[:, self._rows] = self._known
        by_row[:, [proxy.record.row for proxy in come]] = np.nan
        colliders = self.colliders
        self._rows, self._known, self._order = colliders.rows, by_row[:, colliders.rows], None
        self._at = colliders.body_index
        self._body_rows = index_of(colliders.rows[colliders.bodies])
        self._nested = np.flatnonzero(self.world.parents.array[self._body_rows] >= 0).tolist()
        if not all(proxy.is_body or proxy.sensor or proxy.response for proxy in gone + come):
            self.walls.fixed = None
            self.seams.forget()

    def _change_terrain(self, changes: Any) -> None:
        self.seams.forget()
        gone, come = self.chains.change(changes)
        for run in gone:
            self.shapes.remove(run.shape)
        for run in come:
            self.shapes.lay(run)
        for box in self.solids.ground.grown:  # taking a shape away wakes what touched it
            self._wake(pymunk.BB(*box))

    def _wake(self, box: pymunk.BB) -> None:
        for shape in self.space.bb_query(box, pymunk.ShapeFilter()):
            if shape.body and shape.body.is_sleeping:
                shape.body.activate()

    def _wake_around(self, body: pymunk.Body) -> None:
        for shape in list(body.shapes):
            left, bottom, right, top = shape.cache_bb()
            self._wake(pymunk.BB(left - 1, bottom - 1, right + 1, top + 1))

    def prepare(self) -> None:
        pose = self.colliders.poses()
        self._send(pose, pose)
        self.joints.refresh(rewind=0)
        self._known[3:5, self._at] = np.nan  # so that a first speed counts as set by a rule

    def step(self, end: Pose) -> None:
        """`end` is where the other colliders end the tick."""
        colliders, space, dt = self.colliders, self.space, self.world.dt
        start, steered = colliders.poses(rewind=1), self._steered()
        turned = start if steered is None else start._replace(angle=start.angle + steered)
        jerks = self._jerks(start, end)
        lifts = {
            colliders.position_of(rider.record): speed
            for floor, speed in jerks.items()
            for rider in self.shapes.stacked_on(floor)
        }
        state, forced = self._send(turned, end, lifts)
        riders = {at: state[3:5, at] - lift for at, lift in lifts.items()}  # their own speeds
        self.joints.refresh(rewind=1)
        self._restored = None
        self._set_gravity(self.world.scene_variables.stored["gravity"])
        for body in self._wakeful.values():
            body.activate()
        self._exert_forces()
        turns = state[5] * dt if steered is None else state[5] * dt + steered
        flights = Forecast(
            self.shapes, self.joints, Travel(start, state[3:5] * dt, turns, forced, steered)
        ).fly()
        swung = {}  # the spins of those whose blow comes from a rule's turn
        for at, flight in flights.items():
            if flight.impact and steered is not None and steered[at]:
                swung[at], state[5, at] = state.item(5, at), turns[at] / dt
            self._aim(flight, start.angle.item(at), turns.item(at), state.item(5, at))
        speeds = state[3:6].copy() if jerks else None
        before = colliders.interior_points(start)[:, self._at]
        is_still = ~state[3:6].any(axis=0)
        state[:3] += state[3:6] * dt
        for at, flight in flights.items():
            state[:2, at] = flight.track.at(dt)[:2]
        self._find_seams(state)
        space.step(dt)
        for at, spin in swung.items():
            self.mirrors[colliders.at(at)].angular_velocity = math.radians(spin)
        self._read(state)
        if not np.isfinite(state.sum()):
            lost = colliders.at(int(np.isfinite(state).all(axis=0).argmin())).record
            raise lost.failure(Invalid("Its joints or forces have thrown it beyond all numbers."))
        self._put_back(
            state, before, np.flatnonzero(colliders.is_pusher & ~colliders.is_oneway & is_still)
        )
        if flights := {at: flight for at, flight in flights.items() if at not in riders}:
            self._rebound(state, flights)
        for solid, speed in jerks.items():
            self._take_back_speed(state, speeds, solid, speed)
        for at, own in riders.items():
            state[3:5, at] = self.mirrors[colliders.at(at)].velocity = tuple(own)
        self._known = state
        self._write(state[:6, self._at].copy() if self._nested else state[:6, self._at])
        self.joints.break_the_strained()
        if space.sleep_time_threshold == math.inf:
            self._consider_sleep(state[3:5, self._at])

    def _jerks(self, start: Pose, end: Pose) -> dict[pymunk.Body, Any]:
        """The solids that were still until a rule moved them, with their speeds in this tick.

        Such a step moves what is on it or in its way, but must not throw it.
        """
        colliders = self.colliders
        if not len(jerked := self.solids.teleports.jerked):
            return {}
        was_still = (self._known[3:5] == 0).all(axis=0)
        found = np.flatnonzero(colliders.under(jerked) & colliders.is_pusher & was_still)
        speeds = np.subtract(end[:2], start[:2]) / self.world.dt
        return {self.mirrors[colliders.at(at)]: speeds[:, at] for at in found.tolist()}

    def _take_back_speed(self, state: Any, before: Any, solid: pymunk.Body, speed: Any) -> None:
        """What a jerk has pushed goes that way no faster than it came."""
        way = speed / (np.hypot(*speed) or 1)
        for proxy in self.shapes.pushed_by(solid, tuple(way)):
            at, body = self.colliders.position_of(proxy.record), self.mirrors[proxy]
            if (gain := state[3:5, at] @ way - abs(before[:2, at] @ way)) > 0:
                state[3:5, at], state[5, at] = state[3:5, at] - gain * way, before[2, at]
                body.velocity = tuple(state[3:5, at])
                body.angular_velocity = math.radians(state[5, at])

    def _find_seams(self, state: Any) -> None:
        near = self.seams.find(state[:3], state[6:])
        self.shapes.watch_seams({self.mirrors[proxy]: seams for proxy, seams in near.items()})

    def _steered(self) -> Any:
        """How far rules and `<oscillate>` turn each body in this tick. None if they turn none."""
        world, rows = self.world, self._body_rows
        own = world.steps[2].array[rows] - world.columns["spin"].array[rows] * world.dt
        if not np.count_nonzero(own):
            return None
        own[abs(own) < _UNCHANGED] = 0
        for number in self._nested:
            record = self.colliders.at(self.colliders.bodies.item(number)).record
            own[number] *= pose_of(record.parent).mirror
        steered = np.zeros(len(self._rows))
        steered[self._at] = own
        return steered

    def _aim(self, flight: Flight, angle: float, turn: float, spin: float) -> None:
        """Puts it where the step will take it from to the end of its flight."""
        track, dt = flight.track, self.world.dt
        body, record = self.mirrors[track.proxy], track.proxy.record
        angle += turn * (track.arc.end / dt if track.arc else 1)
        velocity = complex(*flight.velocity(dt))
        centre = complex(*flight.place(dt)) + self.solids.centre_of(record, angle) - velocity * dt
        place = centre - self.solids.centre_of(record, angle - spin * dt)
        if track.arc:
            body.angle, body.angular_velocity = math.radians(angle - spin * dt), math.radians(spin)
        body.position, body.velocity = (place.real, place.imag), (velocity.real, velocity.imag)
        for solid, (_, hit) in flight.swept_by.items():
            if flight.has_left(solid, dt):
                self.solids.contacts.hit(hit.time, track.proxy, solid.proxy, *hit[1:4], False)

    def _rebound(self, state: Any, flights: dict[int, Flight]) -> None:
        """Bodies that stopped at an impact spend the rest of the tick at their new speeds."""
        dt, count = self.world.dt, state.shape[1]
        moves, turns = np.zeros((2, count)), np.zeros(count)
        for at, flight in flights.items():
            self.paths[at], (vx, vy, spin) = flight.track.legs, state[3:6, at].tolist()
            if flight.impact:
                proxy = flight.track.proxy
                gravity = complex(*self.space.gravity) * proxy.record.get("body.gravity_scale")
                pull = flight.missed_pull(vx, vy, gravity, dt)
                state[3:5, at] = self.mirrors[proxy].velocity = vx + pull.real, vy + pull.imag
            moves[:, at], turns[at] = flight.remainder(vx, vy, spin, dt)
        if not (going := np.flatnonzero(moves.any(axis=0) | (turns != 0)).tolist()):
            return
        forced = np.zeros(count, bool)
        forced[going] = True
        travel = Travel(Pose(*state[:3], *state[6:]), moves, turns, forced)
        forecast = Forecast(self.shapes, self.joints, travel, solids_move=False)
        again = forecast.fly()
        for at in going:
            track = forecast.track(at)
            x, y = again[at].place(dt) if at in again else track.at(dt)[:2]
            state[:2, at] = x, y
            state[2, at] += turns[at] * (track.arc.end / dt if track.arc else 1)
            body = self.mirrors[track.proxy]
            body.angle, body.position = math.radians(state[2, at]), (x, y)
            time, from_x, from_y, _, _ = self.paths[at][-1]
            left = dt - time
            self.paths[at].append((time, from_x, from_y, (x - from_x) / left, (y - from_y) / left))

    def leave_behind(self) -> None:
        """Their parents' moves have been corrected, which must not carry them."""
        if self._nested:
            self._write(self._known[:6, self._at].copy())

    def _set_gravity(self, gravity: Point) -> None:
        if gravity != self.space.gravity:  # setting it wakes everything
            self.space.gravity = gravity
            speed = math.hypot(*gravity) * self.world.dt
            self.space.idle_speed_threshold = min(_RESTING_SPEED, speed)

    @property
    def state(self) -> dict[str, Any]:
        """pymunk's own memory of contacts cannot be set, so `warm_start` finds them again."""
        held = self._restored or self._as_stepped()
        state = held | {
            "asleep": [each for each in held["asleep"] if each[0] and each[0].alive],
            "resting": [pair for pair in held["resting"] if all(r and r.alive for r in pair)],
            "forces": [force for force in self._forces if force[0].alive],
            "stirred": self._stirred(),
        }
        return {name: part for name, part in state.items() if part}

    def _as_stepped(self) -> dict[str, Any]:
        sleepers = [(p.record, support(b)) for p, b in self.mirrors.items() if b.is_sleeping]
        resting = {tuple(sorted(pair, key=by_age)) for pair in self.shapes.resting.values()}
        return {
            "asleep": sorted(sleepers, key=lambda sleeper: sleeper[0].serial),
            "gravity": tuple(self.space.gravity) if sleepers else None,  # that they rest under
            "resting": sorted(resting, key=lambda pair: list(map(by_age, pair))),
            "joints": self.joints.state,
        }

    def _stirred(self) -> list[Record]:
        """Those that a rule has moved, or given a speed, since the last step."""
        world, rows = self.world, self.world.store(Body).group.rows
        known = np.full((6, len(world.records)), np.nan)
        known[:, self._rows] = self._known[:6]
        known[:, list(self.colliders.changing)] = np.nan
        now = np.array([world.columns[key].array[rows] for key in _KEYS])
        is_same = (abs(now - known[:, rows]) <= _UNCHANGED).all(axis=0)
        is_nested = world.parents.array[rows] >= 0  # and so in other terms
        return holders(self.colliders.store, rows[~(is_same | is_nested)].tolist(), world.records)

    def restore(self, state: dict[str, Any]) -> None:
        held = {name: state.get(name, []) for name in ("asleep", "gravity", "resting", "joints")}
        self._restored, pose = held, self.colliders.poses()
        self._send(pose, pose)
        self.joints.restore(held["joints"])
        gravity = held["gravity"] or self.world.scene_variables.stored["gravity"]
        self._set_gravity(tuple(numbers(gravity, 2)[0].tolist()))
        bodies = {proxy.record: body for proxy, body in self.mirrors.items() if proxy.is_body}
        sleepers = {bodies[own]: was for own, was in held["asleep"] if own in bodies}
        self.shapes.resting.update(enumerate(map(frozenset, held["resting"])))
        self._find_seams(self._known)
        warm_start(self.space, self.world.dt, sleepers)
        for number in range(len(held["resting"])):
            del self.shapes.resting[number]
        stirred = rows_in(self.colliders.store, state.get("stirred", ()))
        self._known[3:5, np.isin(self._rows, stirred)] = np.nan
        was_moving = (self.colliders.starts() != pose[:2]).any(axis=0)
        self._known[3:5, was_moving & self.colliders.is_pusher] = np.nan
        for record, force, at in state.get("forces", ()):
            points = list(map(tuple, numbers([force, at or force], 2).tolist()))
            if record:
                self._forces.append((record, points[0], at and points[1]))

    def _consider_sleep(self, speeds: Any) -> None:
        """Looking for sleepers adds a tenth to a step, which a restless crowd would not repay."""
        count = speeds.shape[1]
        if count < _CROWD or np.count_nonzero(abs(speeds).sum(axis=0) < _RESTING_SPEED) > count / 4:
            self.space.sleep_time_threshold = DOZE

    def _send(self, start: Pose, end: Pose, lifts: dict[int, Any] | None = None) -> tuple[Any, Any]:
        """Gives pymunk what has changed. Returns the state, and whose speed a rule has set."""
        world, colliders, dt = self.world, self.colliders, self.world.dt
        state = np.empty((8, len(self._rows)))
        state[:3], state[6:] = start[:3], end[3:]
        # A mover is an obstacle at rest: it is swept later, and never pushes.
        state[3:6] = 0
        for at in range(3):
            state[3 + at, colliders.pushers] = (
                end[at][colliders.pushers] - state[at, colliders.pushers]
            ) / dt
        for at, key in enumerate(("vx", "vy", "spin"), 3):
            state[at, self._at] = world.columns[key].array[self._body_rows]
        for at in colliders.walkers.tolist():  # but a character lifts what is on its head
            state[4, at] = min(colliders.at(at).record.get("platformer.carried")[1], 0)
        for at in colliders.bodies[self._nested]:
            holder = pose_of(colliders.at(at).record.parent)
            state[3:6, at] = *holder.apply(*state[3:5, at]), state[5, at] * holder.mirror
        for at, speed in lifts.items() if lifts else ():
            state[3:5, at] += speed
        differs = ~(np.abs(state - self._known) <= _UNCHANGED)
        changed = differs.any(axis=0) & (colliders.is_body | ~colliders.is_sensor)
        changes = np.flatnonzero(changed).tolist()
        if len(changes) ** 2 > MOST_OVERLAPS:  # pymunk would abort when their contacts fill memory
            overlaps(self.solids.boxes()[:, colliders.bodies], self.solids.boxes())
        for at in changes:
            proxy = colliders.at(at)
            self._set(proxy, state[:, at].tolist(), differs[:, at].tolist())
            if not (proxy.is_body or proxy.response):
                self.walls.fixed = None
        self._known = state
        return state, changed & (differs[3] | differs[4]) & state[3:5].any(axis=0)

    def _set(self, proxy: Proxy, state: list[float], differs: list[bool]) -> None:
        x, y, angle, vx, vy, spin, scale, mirror = state
        # What rests on a one-way platform is judged only when it first touches.
        has_flipped = proxy.oneway and differs[2] and not proxy.is_body
        body, is_reshaped = self.mirrors[proxy], any(differs[6:]) or has_flipped
        if is_reshaped:
            if not scale <= LARGEST:
                raise proxy.record.failure(
                    Invalid(f"With its parents', its scale is over {LARGEST:g}.")
                )
            self._strip(body)
        if body.body_type == pymunk.Body.STATIC and (not is_reshaped or vx or vy or spin):
            self._wake_around(body)  # from now on, pymunk keeps awake whatever touches it
            body.body_type = pymunk.Body.KINEMATIC
        if is_reshaped and proxy.is_body:
            self.joints.loosen([proxy])
            self._weigh(proxy, body)
        has_jumped = (is_reshaped or any(differs[:3])) and not (proxy.is_body or proxy.response)
        if has_jumped:
            self._wake_around(body)
        if is_reshaped or any(differs[:3]):
            body.angle, body.position = math.radians(angle), (x, y)
        if is_reshaped:
            self.shapes.dress(body, proxy, placed(proxy.pieces, 0, scale, mirror))
        if has_jumped:
            self._wake_around(body)
        if body.body_type != pymunk.Body.STATIC:
            body.velocity, body.angular_velocity = (vx, vy), math.radians(spin)

    def _strip(self, body: pymunk.Body) -> None:
        for shape in list(body.shapes):
            self.shapes.remove(shape)

    def forget_contacts(self, proxy: Proxy) -> None:
        self._known[6:, np.flatnonzero(self._rows == proxy.record.row)] = np.nan

    def mass_of(self, proxy: Proxy) -> tuple[float, Point, float]:
        """Its mass, the centre of that from its origin, and its moment, in its own turned terms."""
        _, _, _, scale, mirror = pose_of(proxy.record)
        pieces = placed(proxy.pieces, 0, scale, mirror)
        settings, density = self.world.store(Body).views[proxy.record.row], proxy.material.density
        by_area = density and max(density * sum(piece.area for piece in pieces) / 1000, 1e-6)
        mass, (centre, moment) = settings.mass or by_area or 1.0, balance(pieces)
        return mass, centre, moment * mass if settings.rotate and moment else math.inf

    def _weigh(self, proxy: Proxy, body: pymunk.Body) -> None:
        body.mass, body.center_of_gravity, body.moment = self.mass_of(proxy)
        proxy.centre = complex(*body.center_of_gravity)
        own = self.world.store(Body).views[proxy.record.row]
        if own.damping or own.spin_damping or own.gravity_scale != 1:
            body.velocity_func = partial(
                _accelerate, own.gravity_scale, own.damping, own.spin_damping
            )
        if not own.sleep or own.gravity_scale != 1:  # what floats may drift slower than rest
            self._wakeful[proxy] = body

    def apply_force(self, proxy: Proxy, force: Point, at: Point | None = None) -> None:
        """For the next step."""
        self._forces.append((proxy.record, force, at))

    def _exert_forces(self) -> None:
        """Only now, since a change to a body replaces its mirror."""
        for record, force, at in self._forces:
            proxy = self.colliders.by_row.get(record.row)
            if proxy and proxy.is_body:
                body = self.mirrors[proxy]
                body.apply_force_at_world_point(
                    force, at or body.local_to_world(body.center_of_gravity)
                )
        self._forces.clear()

    def shove(self, proxy: Proxy, speed: float, strongest: float) -> None:
        """Pushes it sideways towards a speed."""
        body = self.mirrors[proxy]
        lacking = max((speed - body.velocity.x) * math.copysign(1, speed), 0)
        self.apply_force(
            proxy, (math.copysign(min(lacking * body.mass / self.world.dt, strongest), speed), 0)
        )

    def _read(self, state: Any) -> None:
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, _READ, self._buffer)
        ids = self._buffer.int_buf()[:]
        if self._order is None:
            proxies = map(self.colliders.at, self.colliders.bodies.tolist())
            self._ids = np.array([self.mirrors[proxy].id for proxy in proxies], np.uintp)
        if self._order is None or self._order[0] != ids:  # sleep and removal reorder them
            listed = np.frombuffer(ids, np.uintp)
            sorter = np.argsort(listed)
            self._order = ids, index_of(sorter[np.searchsorted(listed, self._ids, sorter=sorter)])
        spans = [self._layout[field] for field in _MOTION]
        table = np.frombuffer(self._buffer.float_buf()).reshape(-1, self._layout.float_stride)
        for number, at in enumerate(at + part for at, size in spans for part in range(size)):
            values = table[self._order[1], at]
            state[number, self._at] = np.degrees(values) if number % 3 == 2 else values

    def _put_back(self, state: Any, before: Any, still: Any) -> None:
        colliders, done = self.colliders, set()
        after = colliders.interior_points(Pose(*state[:3], *state[6:]))[:, self._at]
        for number, wall, (dx, dy), (nx, ny) in self.walls.crossings(before, after, still):
            at = colliders.bodies.item(number)
            proxy = colliders.at(at)
            if (
                at in done
                or proxy.sensor
                or (wall and (not proxy.meets(wall) or self.joints.hold(proxy, wall)))
            ):
                continue
            done.add(at)
            x, y, _, vx, vy, _, scale, _ = state[:, at].tolist()
            interior_point = (
                after.item(0, number) + dx + nx * 1e-3,
                after.item(1, number) + dy + ny * 1e-3,
            )
            out = (
                self.solids.room(
                    proxy, interior_point, (nx, ny), colliders.inner.item(at) * scale * 2
                )
                / 2
            )
            out, into = out + 1e-3, min(vx * nx + vy * ny, 0)
            state[:2, at] = self.mirrors[proxy].position = x + dx + nx * out, y + dy + ny * out
            state[3:5, at] = self.mirrors[proxy].velocity = vx - nx * into, vy - ny * into

    def _write(self, result: Any) -> None:
        world, rows = self.world, self._body_rows
        for number in self._nested:
            holder = pose_of(self.colliders.at(self.colliders.bodies.item(number)).record.parent)
            x, y, angle, vx, vy, spin = result[:, number]
            place = *holder.undo(x - holder.x, y - holder.y), (angle - holder.angle) * holder.mirror
            result[:, number] = *place, *holder.undo(vx, vy), spin * holder.mirror
        columns = [world.columns[key] for key in _KEYS]
        for column, step, values in zip(columns, world.steps, result, strict=False):
            step.array[rows] += values - column.array[rows]
            step.changed(rows)
        for column, values in zip(columns, result, strict=True):
            column.array[rows] = values
            column.changed(rows)


def _accelerate(
    weight: float,
    drag: float,
    spin_drag: float,
    body: pymunk.Body,
    gravity: Any,
    _: float,
    dt: float,
) -> None:
    kept = math.exp(-drag * dt)
    spin = body.angular_velocity
    pymunk.Body.update_velocity(body, gravity * weight, kept, dt)
    body.angular_velocity += spin * (math.exp(-spin_drag * dt) - kept)
