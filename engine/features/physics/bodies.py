"""Copies colliders and terrain to a pymunk space, steps it, and copies bodies' motion back."""

import math
from functools import partial
from typing import Any

import numpy as np
import pymunk
import pymunk.batch

from engine.errors import Invalid
from engine.features.physics.colliders import Proxy, transformed
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.components import Body
from engine.features.physics.continuous import BodySweep, ContinuousSolver, TickMotion
from engine.features.physics.ghost_collisions import Seams
from engine.features.physics.joint_constraints import JointConstraints
from engine.features.physics.pymunk_shapes import PymunkShapes, mass_distribution
from engine.features.physics.shared_space import SharedSpace
from engine.features.physics.swept_shapes import Leg
from engine.features.physics.terrain_chains import TerrainChains
from engine.features.physics.wall_crossings import WallCrossings
from engine.features.physics.warm_start import TIME_TO_SLEEP, support_fingerprint, warm_start
from engine.features.terrain.cells import cell_index
from engine.geometry.boxes import MOST_OVERLAPS, OUTWARDS, overlaps
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.saving.validation import entities_with, numbers, rows_in
from engine.schema.field_types import MAX_NUMBER
from engine.world.columns import NO_ROWS, index_of
from engine.world.entities import Record, pose_of
from engine.world.world import by_age

_UNCHANGED = 1e-7  # smaller differences are rounding errors
_RESTING_SPEED = 3  # px/s, under ordinary gravity
_MANY_BODIES = 200  # from this many, sleep is enabled only once a quarter of them rest
_SOURCE_MARGIN, _FURTHEST_SOURCE = 32, 1000  # px round a body; the least and the most
_NEAR = 8  # px added to a body's reach in a tick, when `_park` looks for crowd members near it
_COLUMNS = "x", "y", "angle", "vx", "vy", "spin"
_FIELDS = pymunk.batch.BodyFields
_MOTION = _FIELDS.POSITION, _FIELDS.ANGLE, _FIELDS.VELOCITY, _FIELDS.ANGULAR_VELOCITY
_READ = _FIELDS.BODY_ID | _MOTION[0] | _MOTION[1] | _MOTION[2] | _MOTION[3]


class _Body(pymunk.Body):
    # pymunk's `__setattr__` is there only for type checkers, and is slow.
    __setattr__ = object.__setattr__  # type: ignore[assignment]


class Bodies:
    """The pymunk side of a scene. Every solid collider has a pymunk body, static if need be.

    A `state` array has a column for each collider, in the order of `Colliders`. Its eight rows are
    x, y, angle, vx, vy, spin, scale and mirror, in world space. NaN forces a value to be sent
    again. A `body_number` is a position in `Colliders.bodies`.
    """

    def __init__(self, physics: CollisionWorld) -> None:
        self.physics, self.world, self.colliders = physics, physics.world, physics.colliders
        self.space = pymunk.Space()
        self.space.solver_mode = pymunk.SolverMode.BASELINE  # other modes vary with the CPU
        self.pymunk_bodies: dict[Proxy, pymunk.Body] = {}
        self.pymunk_shapes = PymunkShapes(physics, self.space)
        self.chains = TerrainChains(self.space.static_body)
        self.wall_crossings, self.seams = WallCrossings(physics), Seams(physics)
        self.joints = JointConstraints(physics, self.space, self.pymunk_bodies)
        self.paths: dict[int, list[Leg]] = {}  # by collider index, for bodies swept this tick
        self._forces: list[tuple[Record, Point, Point | None]] = []
        self._never_sleeping: dict[Proxy, pymunk.Body] = {}
        self._buffer = pymunk.batch.Buffer()
        self._layout = pymunk.batch.get_body_layout(_READ)
        self._rows: Any = np.zeros(0, np.intp)
        self._synced: Any = np.zeros((8, 0))  # the `state` that pymunk holds
        self._ids: Any = np.zeros(0, np.uintp)  # by row: pymunk's id for the body
        self._order: tuple[bytes, Any] | None = None  # pymunk's ids, and each body's place in them
        self._restored: dict[str, Any] | None = None  # a save's state, until the next step
        self.shared: SharedSpace | None = None
        self.is_stepping = False  # true in pymunk's callbacks, where nothing may be rebuilt
        self.set_up_for: int | None = None  # the `scene_start` for which the `space` stage has run
        self._records: dict[pymunk.Body, Record] = {}
        physics.terrain_map.start_simulating()
        self.sync_proxies([], [self.colliders.by_row[row] for row in self.colliders.rows.tolist()])

    def close(self) -> None:
        self.joints.close()
        self.physics.terrain_map.edge_changes = None
        if self.shared:
            self.shared.retire(list(self._records))

    def share(self) -> SharedSpace:
        self.shared = self.shared or SharedSpace(self)
        return self.shared

    def record_of(self, part: pymunk.Body | pymunk.Shape) -> Record | None:
        return (
            self.pymunk_shapes.record_of(part)
            if isinstance(part, pymunk.Shape)
            else self._records.get(part)
        )

    def sync_proxies(self, removed: list[Proxy], added: list[Proxy]) -> None:
        if (changes := self.physics.terrain_map.edge_changes) and not self.physics.is_preview:
            self._sync_terrain(changes)
            changes.clear()
        if not (removed or added):
            return
        if not (shared := self.shared):
            self._replace_bodies(removed, added)
            return
        try:
            shared.take_changes()
        finally:  # the colliders have changed already, so the bodies must follow
            old = [self.pymunk_bodies[proxy] for proxy in removed if proxy in self.pymunk_bodies]
            carried = shared.release(old) if old else {}
            self._replace_bodies(removed, added)
            shared.retire(old)
            shared.restore_constraints(carried)
            shared.restore_pushes(carried)
            shared.remember()

    def _replace_bodies(self, removed: list[Proxy], added: list[Proxy]) -> None:
        self.joints.detach(removed)
        for proxy in removed:
            self._never_sleeping.pop(proxy, None)
            if body := self.pymunk_bodies.pop(proxy, None):
                self._remove_shapes(body)
                self.space.remove(body)
                del self._records[body]
        if len(self._ids) < self.colliders.store.capacity:
            self._ids = np.resize(self._ids, self.colliders.store.capacity)
        for proxy in added:
            if proxy.is_body or not proxy.sensor:
                body_type = pymunk.Body.DYNAMIC if proxy.is_body else pymunk.Body.STATIC
                body = self.pymunk_bodies[proxy] = _Body(body_type=body_type)
                self._ids[proxy.record.row] = body.id
                self.space.add(body)
                self._records[body] = proxy.record
        by_row = np.full((8, len(self.world.records)), np.nan)
        by_row[:, self._rows] = self._synced
        by_row[:, [proxy.record.row for proxy in added]] = np.nan
        colliders = self.colliders
        self._rows, self._synced, self._order = colliders.rows, by_row[:, colliders.rows], None
        self._body_index = colliders.body_index
        self._body_rows = index_of(colliders.rows[colliders.bodies])
        # The body numbers of those that have a parent, whose columns are not in world space.
        self._nested = np.flatnonzero(self.world.parents.array[self._body_rows] >= 0).tolist()
        if not all(proxy.is_body or proxy.sensor or proxy.response for proxy in removed + added):
            self.wall_crossings.cached_edges = None
            self.seams.invalidate()

    def _sync_terrain(self, changes: Any) -> None:
        self.seams.invalidate()
        removed, added = self.chains.update(changes)
        for segment in removed:
            self.pymunk_shapes.remove(segment.shape)
        for segment in added:
            self.pymunk_shapes.add_terrain(segment)
        for box in self.physics.terrain_map.added_boxes:  # removing terrain wakes bodies by itself
            self._wake(pymunk.BB(*box))

    def _simulate_nearby_sources(self) -> None:
        """Generated terrain may be vast, so pymunk gets each cell only once a body comes near."""
        physics, bodies = self.physics, self.colliders.bodies
        if not (physics.terrain_map.sources and len(bodies)):
            return
        now, before = physics.boxes()[:, bodies], physics.boxes(rewind=1)[:, bodies]
        margins = 2 * abs(now - before).max(axis=0) + _SOURCE_MARGIN  # a bounce may go anywhere
        boxes = now + np.minimum(margins, _FURTHEST_SOURCE) * OUTWARDS
        for keys in sorted(set(zip(*cell_index(boxes).tolist(), strict=True))):
            physics.terrain_map.simulate(physics.terrain_map.cells_in(*map(int, keys)))
        self.sync_proxies([], [])

    def _body_proxy(self, body_number: int) -> Proxy:
        return self.colliders.proxy_at(self.colliders.bodies.item(body_number))

    def _wake(self, box: pymunk.BB) -> None:
        for shape in self.space.bb_query(box, pymunk.ShapeFilter()):
            if shape.body and shape.body.is_sleeping:
                shape.body.activate()

    def _wake_around(self, body: pymunk.Body) -> None:
        for shape in list(body.shapes):
            left, bottom, right, top = shape.cache_bb()
            self._wake(pymunk.BB(left - 1, bottom - 1, right + 1, top + 1))

    def prepare(self) -> None:
        if self.shared:
            self.shared.take_changes()
        self._simulate_nearby_sources()
        pose = self.colliders.poses()
        self._sync_to_space(pose, pose)
        self.joints.refresh(rewind=0)
        self._synced[3:5, self._body_index] = np.nan  # an initial velocity counts as set by a rule
        if self.shared:
            self.shared.remember()

    def catch_up(self, proxies: list[Proxy] | None = None) -> None:
        """Sends pymunk what rules have done to bodies, and any new collider, ahead of the step.

        A plain collider that has been moved waits for the step, which gives it a velocity.
        """
        colliders, columns = self.colliders, self.world.columns
        self._set_gravity(self.world.scene_variables.stored["gravity"])
        if proxies is None:
            now = [columns[key].array[self._rows] for key in _COLUMNS] + list(colliders.poses()[3:])
            differs = ~(abs(now - self._synced) <= _UNCHANGED).all(axis=0) & colliders.is_body
            is_new = np.isnan(self._synced[6]) & ~colliders.is_sensor
            proxies = list(map(colliders.proxy_at, np.flatnonzero(differs | is_new).tolist()))
        for proxy in proxies:
            record, i = proxy.record, colliders.find_index(proxy.record)
            synced, (x, y, angle, *size) = self._synced[:, i].tolist(), pose_of(record)
            speeds = [0.0, 0.0, 0.0]
            if proxy.is_body:
                parent, (vx, vy, spin) = pose_of(record.parent), map(record.get, _COLUMNS[3:])
                speeds = [*parent.apply(vx, vy), spin * parent.mirror]
            elif not math.isnan(synced[6]):
                continue
            state = [x, y, angle * (proxy.response != "platformer"), *speeds, *size]
            changes = [not abs(a - b) <= _UNCHANGED for a, b in zip(state, synced, strict=True)]
            if any(changes):
                self._sync_body(proxy, state, changes)
                self._synced[:, i] = state
                if changes[3] or changes[4]:  # the step must still see that a rule set it
                    self._synced[3:5, i] = np.nan

    def forget_motion(self, proxy: Proxy) -> None:
        """Makes the next step send this collider's position and velocity to pymunk again."""
        self._synced[:6, np.flatnonzero(self._rows == proxy.record.row)] = np.nan

    def step(self, end: Pose, crowd: Any) -> None:
        """Advances the bodies by a tick. `end` is where the other colliders end that tick."""
        colliders, space, dt = self.colliders, self.space, self.world.dt
        self._simulate_nearby_sources()
        start, scripted = colliders.poses(rewind=1), self._scripted_turns()
        turned_start = start if scripted is None else start._replace(angle=start.angle + scripted)
        nudged = self._nudged_solids(start, end)
        # Bodies stacked on a nudged solid borrow its velocity for this step only.
        lifts = {
            colliders.find_index(rider.record): speed
            for floor, speed in nudged.items()
            for rider in self.pymunk_shapes.stacked_on(floor)
        }
        is_new, parked = np.isnan(self._synced[0]), self._park(crowd)
        state, is_forced = self._sync_to_space(turned_start, end, lifts, parked)
        riders = {i: state[3:5, i] - lift for i, lift in lifts.items()}  # their own velocities
        self.joints.refresh(rewind=1)
        self._restored = None
        self._set_gravity(self.world.scene_variables.stored["gravity"])
        for body in self._never_sleeping.values():
            body.activate()
        self._apply_forces()
        turns = state[5] * dt if scripted is None else state[5] * dt + scripted
        motion = TickMotion(start, state[3:5] * dt, turns, is_forced, scripted, is_new)
        solver = ContinuousSolver(self.pymunk_shapes, self.joints, motion)
        sweeps = solver.solve()
        own_spins = {}  # the real spins of bodies that a rule has turned into something
        for i, sweep in sweeps.items():
            if sweep.impact and scripted is not None and scripted[i]:
                own_spins[i], state[5, i] = state.item(5, i), turns[i] / dt
            self._apply_sweep(sweep, start.angle.item(i), turns.item(i), state.item(5, i))
        speeds = state[3:6].copy() if nudged else None
        before = colliders.interior_points(start)[:, self._body_index]
        is_still = ~state[3:6].any(axis=0)
        state[:3] += state[3:6] * dt
        for i, sweep in sweeps.items():
            state[:2, i] = sweep.shape.motion_at(dt)[:2]
        if solver.fractions is not None:
            self._stop_short(state, solver.fractions)
        self._find_seams(state)
        self.is_stepping = True
        try:
            space.step(dt)
        finally:
            self.is_stepping = False
        for i, spin in own_spins.items():
            self.pymunk_bodies[colliders.proxy_at(i)].angular_velocity = math.radians(spin)
        self._read_space(state)
        if not np.isfinite(state.sum()):
            culprit = colliders.proxy_at(int(np.isfinite(state).all(axis=0).argmin())).record
            cause = "Its joints or forces have thrown it beyond all numbers."
            raise culprit.located_error(Invalid(cause))
        walls = np.flatnonzero(colliders.is_kinematic & ~colliders.is_oneway & is_still)
        self._undo_wall_crossings(state, before, walls)
        if sweeps := {i: sweep for i, sweep in sweeps.items() if i not in riders}:
            self._finish_bounces(state, sweeps)
        for solid, speed in nudged.items():
            self._cancel_nudge_speed(state, speeds, solid, speed)
        for i, velocity in riders.items():
            state[3:5, i] = self.pymunk_bodies[colliders.proxy_at(i)].velocity = tuple(velocity)
        state[6:, parked] = np.nan
        self._synced = state
        result = state[:6, self._body_index]
        self._write_columns(result.copy() if self._nested else result)
        self.joints.break_overloaded()
        if space.sleep_time_threshold == math.inf:
            self._maybe_enable_sleep(state[3:5, self._body_index])
        if self.shared:
            self.shared.remember()

    def _park(self, crowd: Any) -> Any:
        """Removes from pymunk the shapes of crowd members with no body near. Returns their indices.

        The *crowd* is the sliding movers that `crowd_step.py` moves together.
        """
        if not len(crowd) or self.joints.is_stale:  # a new joint may be to any of them
            return NO_ROWS
        colliders, boxes = self.colliders, self.physics.boxes()
        travel = np.hypot(*(colliders.poses()[:2] - colliders.start_positions()))
        margins = 2 * travel + colliders.outer_radius * colliders.poses().scale + _NEAR
        near = (boxes + margins * OUTWARDS)[:, colliders.bodies]
        is_parked = np.ones(len(crowd), bool)
        is_parked[overlaps(boxes[:, crowd] + travel[crowd] * OUTWARDS, near)[0]] = False
        held = {self._records.get(body) for c in self.space.constraints for body in (c.a, c.b)}
        if rows := [record.row for record in held if record]:
            is_parked &= ~np.isin(colliders.rows[crowd], rows)
        parked = crowd[is_parked]
        for i in parked[~np.isnan(self._synced[6, parked])].tolist():
            self._remove_shapes(self.pymunk_bodies[colliders.proxy_at(i)])
        return parked

    def _nudged_solids(self, start: Pose, end: Pose) -> dict[pymunk.Body, Any]:
        """The solids that were at rest until a rule moved them a little, with their velocities.

        Such a nudge moves what is on the solid or in its way, but must not throw it.
        """
        colliders = self.colliders
        if not len(nudged := self.physics.teleports.nudged):
            return {}
        was_still = (self._synced[3:5] == 0).all(axis=0)
        found = np.flatnonzero(colliders.is_under(nudged) & colliders.is_kinematic & was_still)
        speeds = np.subtract(end[:2], start[:2]) / self.world.dt
        return {self.pymunk_bodies[colliders.proxy_at(i)]: speeds[:, i] for i in found.tolist()}

    def _cancel_nudge_speed(self, state: Any, before: Any, solid: pymunk.Body, speed: Any) -> None:
        """Takes away the speed that a nudged solid has given to the bodies that it pushed."""
        direction = speed / (np.hypot(*speed) or 1)
        for proxy in self.pymunk_shapes.pushed_by(solid, tuple(direction)):
            index, body = self.colliders.find_index(proxy.record), self.pymunk_bodies[proxy]
            if (gain := state[3:5, index] @ direction - abs(before[:2, index] @ direction)) > 0:
                state[3:5, index] = state[3:5, index] - gain * direction
                state[5, index] = before[2, index]
                body.velocity = tuple(state[3:5, index])
                body.angular_velocity = math.radians(state[5, index])

    def _find_seams(self, state: Any) -> None:
        near = self.seams.find(state[:3], state[6:])
        self.pymunk_shapes.set_seams({self.pymunk_bodies[proxy]: near[proxy] for proxy in near})

    def _scripted_turns(self) -> Any:
        """How far rules and `<oscillate>` turn each body in this tick. None if they turn none."""
        world, rows = self.world, self._body_rows
        turns = world.pose_deltas[2].array[rows] - world.columns["spin"].array[rows] * world.dt
        if not np.count_nonzero(turns):
            return None
        turns[abs(turns) < _UNCHANGED] = 0
        for body_number in self._nested:
            record = self._body_proxy(body_number).record
            turns[body_number] *= pose_of(record.parent).mirror
        scripted = np.zeros(len(self._rows))
        scripted[self._body_index] = turns
        return scripted

    def _apply_sweep(self, sweep: BodySweep, angle: float, turn: float, spin: float) -> None:
        """Places the pymunk body so that one step brings it to where its sweep ended."""
        shape, dt = sweep.shape, self.world.dt
        body, record = self.pymunk_bodies[shape.proxy], shape.proxy.record
        angle += turn * (shape.arc.end / dt if shape.arc else 1)
        velocity = complex(*sweep.velocity(dt))
        end_centre = complex(*sweep.end_position(dt)) + self.physics.centre_of_mass(record, angle)
        centre = end_centre - velocity * dt
        origin = centre - self.physics.centre_of_mass(record, angle - spin * dt)
        if shape.arc:
            body.angle, body.angular_velocity = math.radians(angle - spin * dt), math.radians(spin)
        body.position, body.velocity = (origin.real, origin.imag), (velocity.real, velocity.imag)
        for solid, (_, hit) in sweep.swept_by.items():
            if sweep.is_clear_of(solid, dt):
                self.physics.contacts.add_hit(
                    hit.time, shape.proxy, solid.proxy, *hit[1:4], False, shape.motion_at
                )

    def _stop_short(self, state: Any, fractions: Any) -> None:
        """Sets bodies back, so that one step takes each only its fraction of its move.

        Gravity is taken off for the time that is lost, or a ball would bounce ever higher.
        """
        dt, indices = self.world.dt, np.flatnonzero(fractions < 1)
        lost, rows = (1 - fractions[indices]) * dt, self._rows[indices]
        state[:2, indices] -= state[3:5, indices] * lost
        fall_time = lost * self.world.store(Body)["gravity_scale"].array[rows]
        velocities = state[3:5, indices] - np.outer(self.space.gravity, fall_time)
        positions = state[:2, indices] - velocities * dt
        for row, x, y, vx, vy in zip(
            rows.tolist(), *positions.tolist(), *velocities.tolist(), strict=True
        ):
            body = self.pymunk_bodies[self.colliders.by_row[row]]
            body.position, body.velocity = (x, y), (vx, vy)

    def _finish_bounces(self, state: Any, sweeps: dict[int, BodySweep]) -> None:
        """Moves the bodies that stopped at an impact through the rest of the tick."""
        dt, count = self.world.dt, state.shape[1]
        moves, turns = np.zeros((2, count)), np.zeros(count)
        for i, sweep in sweeps.items():
            self.paths[i], (vx, vy, spin) = sweep.shape.legs, state[3:6, i].tolist()
            if sweep.impact:
                proxy = sweep.shape.proxy
                gravity = complex(*self.space.gravity) * proxy.record.get("body.gravity_scale")
                correction = sweep.gravity_correction(vx, vy, gravity, dt)
                velocity = vx + correction.real, vy + correction.imag
                state[3:5, i] = self.pymunk_bodies[proxy].velocity = velocity
            moves[:, i], turns[i] = sweep.remaining_motion(vx, vy, spin, dt)
        if not (bouncing := np.flatnonzero(moves.any(axis=0) | (turns != 0)).tolist()):
            return
        is_forced = np.zeros(count, bool)
        is_forced[bouncing] = True
        motion = TickMotion(Pose(*state[:3], *state[6:]), moves, turns, is_forced)
        solver = ContinuousSolver(self.pymunk_shapes, self.joints, motion, solids_move=False)
        resweeps = solver.solve()
        for i in bouncing:
            shape = solver.shape_at(i)
            x, y = resweeps[i].end_position(dt) if i in resweeps else shape.motion_at(dt)[:2]
            state[:2, i] = x, y
            state[2, i] += turns[i] * (shape.arc.end / dt if shape.arc else 1)
            body = self.pymunk_bodies[shape.proxy]
            body.angle, body.position = math.radians(state[2, i]), (x, y)
            time, from_x, from_y, _, _ = self.paths[i][-1]
            time_left = dt - time
            vx, vy = (x - from_x) / time_left, (y - from_y) / time_left
            self.paths[i].append((time, from_x, from_y, vx, vy))

    def rewrite_nested(self) -> None:
        """Keeps child bodies where pymunk left them after their parents' moves were corrected."""
        if self._nested:
            self._write_columns(self._synced[:6, self._body_index].copy())

    def _set_gravity(self, gravity: Point) -> None:
        if gravity != self.space.gravity:  # setting gravity wakes every body
            self.space.gravity = gravity
            speed = math.hypot(*gravity) * self.world.dt
            self.space.idle_speed_threshold = min(_RESTING_SPEED, speed)

    @property
    def state(self) -> dict[str, Any]:
        """Holds no contacts: pymunk cannot be given any, so `warm_start` finds them again."""
        saved = self._restored or self._space_state()
        state = saved | {
            "asleep": [each for each in saved["asleep"] if each[0] and each[0].alive],
            "resting": [pair for pair in saved["resting"] if all(r and r.alive for r in pair)],
            "forces": [force for force in self._forces if force[0].alive],
            "stirred": self._changed_by_rules(),
            "shared": self.shared and self.shared.state,
        }
        return {name: part for name, part in state.items() if part}

    def _space_state(self) -> dict[str, Any]:
        bodies = self.pymunk_bodies.items()
        sleepers = [(p.record, support_fingerprint(b)) for p, b in bodies if b.is_sleeping]
        resting = {tuple(sorted(pair, key=by_age)) for pair in self.pymunk_shapes.resting.values()}
        return {
            "asleep": sorted(sleepers, key=lambda sleeper: sleeper[0].serial),
            "gravity": tuple(self.space.gravity) if sleepers else None,  # a change wakes them
            "resting": sorted(resting, key=lambda pair: list(map(by_age, pair))),
            "joints": self.joints.state,
        }

    def _changed_by_rules(self) -> list[Record]:
        """The bodies that a rule has moved, or given a velocity, since the last step."""
        world, rows = self.world, self.world.store(Body).group.rows
        synced = np.full((6, len(world.records)), np.nan)
        synced[:, self._rows] = self._synced[:6]
        synced[:, list(self.colliders.dirty_rows)] = np.nan
        now = np.array([world.columns[key].array[rows] for key in _COLUMNS])
        is_same = (abs(now - synced[:, rows]) <= _UNCHANGED).all(axis=0)
        is_nested = world.parents.array[rows] >= 0  # their columns are not in world space
        return entities_with(
            self.colliders.store, rows[~(is_same | is_nested)].tolist(), world.records
        )

    def restore(self, state: dict[str, Any]) -> None:
        saved = {name: state.get(name, []) for name in ("asleep", "gravity", "resting", "joints")}
        self._restored, pose = saved, self.colliders.poses()
        self._sync_to_space(pose, pose)
        self.joints.restore(saved["joints"])
        if "shared" in state:
            self.share().restore_constraints(state["shared"])
        gravity = saved["gravity"] or self.world.scene_variables.stored["gravity"]
        self._set_gravity(tuple(numbers(gravity, 2)[0].tolist()))
        bodies = {proxy.record: body for proxy, body in self.pymunk_bodies.items() if proxy.is_body}
        sleepers = {bodies[r]: fingerprint for r, fingerprint in saved["asleep"] if r in bodies}
        self.pymunk_shapes.resting.update(enumerate(map(frozenset, saved["resting"])))
        self._find_seams(self._synced)
        warm_start(self.space, self.world.dt, sleepers)
        for key in range(len(saved["resting"])):
            del self.pymunk_shapes.resting[key]
        changed = rows_in(self.colliders.store, state.get("stirred", ()))
        self._synced[3:5, np.isin(self._rows, changed)] = np.nan
        was_moving = (self.colliders.start_positions() != pose[:2]).any(axis=0)
        self._synced[3:5, was_moving & self.colliders.is_kinematic] = np.nan
        for record, force, point in state.get("forces", ()):
            points = list(map(tuple, numbers([force, point or force], 2).tolist()))
            if record:
                self._forces.append((record, points[0], point and points[1]))
        if self.shared:
            self.shared.restore_pushes(state.get("shared", {}))
            self.shared.remember()

    def _maybe_enable_sleep(self, speeds: Any) -> None:
        """Sleep adds a tenth to the cost of a step, which is wasted on a large, moving crowd."""
        count = speeds.shape[1]
        is_resting = abs(speeds).sum(axis=0) < _RESTING_SPEED
        if count < _MANY_BODIES or np.count_nonzero(is_resting) > count / 4:
            self.space.sleep_time_threshold = TIME_TO_SLEEP

    def _sync_to_space(
        self, start: Pose, end: Pose, lifts: dict[int, Any] | None = None, parked: Any = NO_ROWS
    ) -> tuple[Any, Any]:
        """Sends changes to pymunk. Returns the state, and a mask of velocities set by rules."""
        world, colliders, dt = self.world, self.colliders, self.world.dt
        state = np.empty((8, len(self._rows)))
        state[:3], state[6:] = start[:3], end[3:]
        # To pymunk a mover is at rest: it is swept later, and never pushes bodies.
        state[3:6], kinematics = 0, colliders.kinematics
        for i in range(3):
            state[3 + i, kinematics] = (end[i][kinematics] - state[i, kinematics]) / dt
        for i, key in enumerate(("vx", "vy", "spin"), 3):
            state[i, self._body_index] = world.columns[key].array[self._body_rows]
        for i in colliders.platformers.tolist():  # but a rising character lifts what is on its head
            state[4, i] = min(colliders.proxy_at(i).record.get("platformer.carried")[1], 0)
        for i in colliders.bodies[self._nested]:
            parent = pose_of(colliders.proxy_at(i).record.parent)
            state[3:6, i] = *parent.apply(*state[3:5, i]), state[5, i] * parent.mirror
        for i, speed in lifts.items() if lifts else ():
            state[3:5, i] += speed
        differs = ~(np.abs(state - self._synced) <= _UNCHANGED)
        changed = differs.any(axis=0) & (colliders.is_body | ~colliders.is_sensor)
        changed[parked] = False
        changes = np.flatnonzero(changed).tolist()
        if len(changes) ** 2 > MOST_OVERLAPS:  # raise an error before pymunk runs out of memory
            overlaps(self.physics.boxes()[:, colliders.bodies], self.physics.boxes())
        for i in changes:
            proxy = colliders.proxy_at(i)
            self._sync_body(proxy, state[:, i].tolist(), differs[:, i].tolist())
            if not (proxy.is_body or proxy.response):
                self.wall_crossings.cached_edges = None
        self._synced = state
        return state, changed & (differs[3] | differs[4]) & state[3:5].any(axis=0)

    def _sync_body(self, proxy: Proxy, state: list[float], differs: list[bool]) -> None:
        x, y, angle, vx, vy, spin, scale, mirror = state
        # One-way contacts are judged only when they begin, so a turned platform needs new shapes.
        has_flipped = proxy.oneway and differs[2] and not proxy.is_body
        body, is_reshaped = self.pymunk_bodies[proxy], any(differs[6:]) or has_flipped
        if is_reshaped:
            if not scale <= MAX_NUMBER:
                cause = f"With its parents', its scale is over {MAX_NUMBER:g}."
                raise proxy.record.located_error(Invalid(cause))
            self._remove_shapes(body)
        if body.body_type == pymunk.Body.STATIC and (not is_reshaped or vx or vy or spin):
            self._wake_around(body)  # once only: a kinematic body keeps its contacts awake
            body.body_type = pymunk.Body.KINEMATIC
        if is_reshaped and proxy.is_body:
            self.joints.detach([proxy])
            self._set_mass(proxy, body)
        has_teleported = (is_reshaped or any(differs[:3])) and not (proxy.is_body or proxy.response)
        if has_teleported:
            self._wake_around(body)
        if is_reshaped or any(differs[:3]):
            body.angle, body.position = math.radians(angle), (x, y)
        if is_reshaped:
            pieces = transformed(proxy.pieces, 0, scale, mirror)
            self.pymunk_shapes.add_collider(body, proxy, pieces)
        if has_teleported:
            self._wake_around(body)
        if body.body_type != pymunk.Body.STATIC:
            body.velocity, body.angular_velocity = (vx, vy), math.radians(spin)

    def _remove_shapes(self, body: pymunk.Body) -> None:
        for shape in list(body.shapes):
            self.pymunk_shapes.remove(shape)

    def forget_contacts(self, proxy: Proxy) -> None:
        """Makes the next step rebuild this body's shapes, which drops their contacts."""
        self._synced[6:, np.flatnonzero(self._rows == proxy.record.row)] = np.nan

    def mass_data(self, proxy: Proxy) -> tuple[float, Point, float]:
        """Mass, centre of mass and moment of inertia. The centre is scaled, but not rotated."""
        _, _, _, scale, mirror = pose_of(proxy.record)
        pieces = transformed(proxy.pieces, 0, scale, mirror)
        settings, density = self.world.store(Body).views[proxy.record.row], proxy.material.density
        by_area = density and max(density * sum(piece.area for piece in pieces) / 1000, 1e-6)
        mass, (centre, moment) = settings.mass or by_area or 1.0, mass_distribution(pieces)
        return mass, centre, moment * mass if settings.rotate and moment else math.inf

    def _set_mass(self, proxy: Proxy, body: pymunk.Body) -> None:
        body.mass, body.center_of_gravity, body.moment = self.mass_data(proxy)
        proxy.centre_of_mass = complex(*body.center_of_gravity)
        settings = self.world.store(Body).views[proxy.record.row]
        if settings.damping or settings.spin_damping or settings.gravity_scale != 1:
            tuning = settings.gravity_scale, settings.damping, settings.spin_damping
            body.velocity_func = partial(_update_velocity, tuning)
        if not settings.sleep or settings.gravity_scale != 1:  # a slow drift could pass for rest
            self._never_sleeping[proxy] = body

    def apply_force(self, proxy: Proxy, force: Point, point: Point | None = None) -> None:
        """Queues a force for the next step. `point` is in world space."""
        self._forces.append((proxy.record, force, point))

    def _apply_forces(self) -> None:
        """Forces wait until now, because changing a component replaces the pymunk body."""
        for record, force, point in self._forces:
            proxy = self.colliders.by_row.get(record.row)
            if proxy and proxy.is_body:
                body = self.pymunk_bodies[proxy]
                point = point or body.local_to_world(body.center_of_gravity)
                body.apply_force_at_world_point(force, point)
        self._forces.clear()

    def push_sideways(self, proxy: Proxy, speed: float, max_force: float) -> None:
        """Applies a horizontal force, up to `max_force`, that brings the body to `speed`."""
        body = self.pymunk_bodies[proxy]
        speed_needed = max((speed - body.velocity.x) * math.copysign(1, speed), 0)
        force = min(speed_needed * body.mass / self.world.dt, max_force)
        self.apply_force(proxy, (math.copysign(force, speed), 0))

    def _read_space(self, state: Any) -> None:
        """Fills `state` with every body's motion, in one batch call."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, _READ, self._buffer)
        ids = self._buffer.int_buf()[:]
        if self._order is None or self._order[0] != ids:  # sleep and removal reorder bodies
            space_ids = np.frombuffer(ids, np.uintp)
            sorter = np.argsort(space_ids)
            found = sorter[np.searchsorted(space_ids, self._ids[self._body_rows], sorter=sorter)]
            self._order = ids, index_of(found)
        spans = [self._layout[field] for field in _MOTION]
        table = np.frombuffer(self._buffer.float_buf()).reshape(-1, self._layout.float_stride)
        columns = (first + offset for first, size in spans for offset in range(size))
        for row, column in enumerate(columns):
            values = table[self._order[1], column]
            state[row, self._body_index] = np.degrees(values) if row % 3 == 2 else values

    def _undo_wall_crossings(self, state: Any, before: Any, still: Any) -> None:
        """Moves each body that the solver has squeezed through a wall back to its own side."""
        colliders, done = self.colliders, set()
        after = colliders.interior_points(Pose(*state[:3], *state[6:]))[:, self._body_index]
        for body_number, wall, (dx, dy), (nx, ny) in self.wall_crossings.find(before, after, still):
            index = colliders.bodies.item(body_number)
            proxy = colliders.proxy_at(index)
            may_cross = wall and (
                not proxy.collides_with(wall) or self.joints.allows_overlap(proxy, wall)
            )
            if index in done or proxy.sensor or may_cross:
                continue
            done.add(index)
            x, y, _, vx, vy, _, scale, _ = state[:, index].tolist()
            inside_x, inside_y = after[:, body_number].tolist()
            at_wall = inside_x + dx + nx * 1e-3, inside_y + dy + ny * 1e-3
            thickness = colliders.inner_radius.item(index) * scale * 2
            clearance = self.physics.free_distance(proxy, at_wall, (nx, ny), thickness) / 2
            clearance, inward_speed = clearance + 1e-3, min(vx * nx + vy * ny, 0)
            body = self.pymunk_bodies[proxy]
            state[:2, index] = body.position = x + dx + nx * clearance, y + dy + ny * clearance
            state[3:5, index] = body.velocity = vx - nx * inward_speed, vy - ny * inward_speed

    def _write_columns(self, result: Any) -> None:
        """Stores the bodies' world-space motion in their columns. May modify `result`."""
        world, rows = self.world, self._body_rows
        for body_number in self._nested:
            parent = pose_of(self._body_proxy(body_number).record.parent)
            x, y, angle, vx, vy, spin = result[:, body_number]
            pose = (
                *parent.apply_inverse(x - parent.x, y - parent.y),
                (angle - parent.angle) * parent.mirror,
            )
            result[:, body_number] = *pose, *parent.apply_inverse(vx, vy), spin * parent.mirror
        columns = [world.columns[key] for key in _COLUMNS]
        for column, step, values in zip(columns, world.pose_deltas, result, strict=False):
            step.array[rows] += values - column.array[rows]
            step.changed(rows)
        for column, values in zip(columns, result, strict=True):
            column.array[rows] = values
            column.changed(rows)


def _update_velocity(
    tuning: tuple[float, float, float], body: pymunk.Body, gravity: Any, _: float, dt: float
) -> None:
    """pymunk's `velocity_func` for a body with its own gravity scale or damping."""
    gravity_scale, damping, spin_damping = tuning
    factor = math.exp(-damping * dt)
    spin = body.angular_velocity
    pymunk.Body.update_velocity(body, gravity * gravity_scale, factor, dt)
    body.angular_velocity += spin * (math.exp(-spin_damping * dt) - factor)
