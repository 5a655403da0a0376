"""Steps movers, platformers and sensors: a NumPy broad phase, then a sweep of each near pair."""

import math
from typing import Any

import numpy as np

from engine.features.physics.arcs import MIN_ARC_LENGTH, arc_lengths, arc_of
from engine.features.physics.contacts import CONTACT_MARGIN, pair_of
from engine.features.physics.crowd_members import MovedCrowd
from engine.features.physics.depenetration import depenetrate
from engine.features.physics.platformer_sweep import PlatformerSweep
from engine.features.physics.sweeps import Report, Sweep, solve_sweeps
from engine.features.physics.swept_shapes import Leg, SweepHit, SweptShape, first_overlap
from engine.features.physics.world import PhysicsWorld
from engine.geometry.boxes import overlaps, overlaps_among
from engine.geometry.pose import Pose
from engine.world.entities import Record, pose_of

_SQUEEZE_FACTOR = 2  # a squeezed mover may go this many times as fast as what pushes it
_ROUNDING = 1e-9


def predicted_poses(physics: PhysicsWorld, crowd: MovedCrowd) -> Pose:
    """Where the colliders will end the tick. Bodies step before movers, and need this in advance.

    A solid child of a mover stops when the mover does, so such scenes need a dry run of the movers.
    """
    colliders = physics.colliders
    end, carriers = colliders.poses(), colliders.carriers
    if carriers is None:
        return end
    carried = np.flatnonzero(
        colliders.is_kinematic & (carriers >= 0) & colliders.is_mover[carriers]
    )
    if not len(carried):
        return end
    dry_run, x, y = MoverStep(physics, crowd), end.x.copy(), end.y.copy()
    dry_run.solve(lambda *_: None)
    for i in carried.tolist():
        x[i], y[i], _, _ = dry_run.shape_at(i).motion_at(dry_run.dt)
    return end._replace(x=x, y=y)


class MoverStep:
    """The work of one tick. An `index` is a collider's position in the arrays of `Colliders`.

    An *overlap pair* is two colliders that do not block each other but may fire `collide`. Its
    second item is an index, or a `SweptShape` for terrain. A *carrier* is the mover or body that a
    collider goes along with, as its child or by standing on it. A *leg* is a straight part of a
    path: (time, x, y, vx, vy).
    """

    def __init__(self, physics: PhysicsWorld, crowd: MovedCrowd) -> None:
        self.physics, self.colliders, self.contacts = physics, physics.colliders, physics.contacts
        self.world, self.dt = physics.world, physics.world.dt
        self.crowd, self.is_swept = crowd.finished, self.colliders.is_mover
        self._in_crowd: Any = None  # a mask, if any member of the crowd is to be swept
        if len(crowd.finished):
            self.is_swept = self.is_swept.copy()
            self.is_swept[crowd.finished] = False
        if len(crowd.unfinished):
            self._in_crowd = np.isin(np.arange(len(self.is_swept)), np.concatenate(crowd))
        self.end_poses = self.colliders.poses()
        self.end_xy = np.array(self.end_poses[:2])
        self.start_xy = self.colliders.start_positions()
        self.arc_lengths, self.carriers = arc_lengths(self.colliders), self.colliders.carriers
        self.body_paths = physics.bodies.paths if physics.bodies else {}
        self.shapes: dict[int, SweptShape] = {}
        self.sweeps: dict[SweptShape, Sweep] = {}
        self._indices: dict[SweptShape, int] = {}
        self._carrier_of: dict[Sweep, Sweep] = {}

    def run(self) -> None:
        overlap_pairs = self.solve(self._report)
        moved = [sweep for sweep in self.sweeps.values() if sweep.moved]
        if self.carriers is not None:  # positions are local, so write parents first
            moved.sort(key=lambda sweep: sweep.shape.proxy.record.depth())
        for sweep in moved:
            sweep.commit()
            self._write_back(sweep)
        if moved and self.carriers is not None and self.physics.bodies:
            self.physics.bodies.rewrite_nested()
        for i, other in overlap_pairs:
            self._report_overlap(i, other)

    def solve(self, report: Report) -> list[tuple[int, int | SweptShape]]:
        """Sweeps the movers without changing the world. Returns the overlap pairs."""
        overlap_pairs = self._find_pairs()
        if self.physics.terrain_map.has_terrain:
            overlap_pairs += self._find_terrain_pairs()
        for i in self.colliders.platformers.tolist():
            platformer = self._sweep(i)
            assert isinstance(platformer, PlatformerSweep)
            platformer.obstacles = {}
            self._widen_search(platformer, platformer.search_margin)
        if not self.sweeps:
            return overlap_pairs
        for sweep in list(self.sweeps.values()):
            depenetrate(sweep, self._widen_search, report)
        solve_sweeps(self.sweeps, self.dt, report)
        for sweep in self.sweeps.values():
            if sweep not in self._carrier_of:
                for each in sweep.with_riders() if sweep.riders else (sweep,):
                    each.finish(self.dt, report)
        return overlap_pairs

    def _report_overlap(self, index: int, other: int | SweptShape) -> None:
        proxy = other.proxy if isinstance(other, SweptShape) else self.colliders.proxy_at(other)
        if pair_of(self.colliders.proxy_at(index), proxy) in self.contacts.touching:
            return
        a = self.shape_at(index)
        b = other if isinstance(other, SweptShape) else self.shape_at(other)
        hit = first_overlap(a, b, self.dt) if b.pieces else SweepHit(0, 0, -1, 0, b)
        if hit:
            self._report(a, hit, False)

    def _find_pairs(self) -> list[tuple[int, int | SweptShape]]:
        """Fills in each mover's obstacles among the colliders. Returns the overlap pairs."""
        colliders = self.colliders
        travel = np.hypot(*(self.end_xy - self.start_xy))
        if self.arc_lengths is not None:
            travel += self.arc_lengths * np.where(self.is_swept, _SQUEEZE_FACTOR, 1)
        first, second = self._broad_phase(travel)
        if len(colliders.kinematics) and np.count_nonzero(self.reach[colliders.kinematics]):
            pushed = self.is_swept[first] & colliders.is_kinematic[second]
            extra = np.zeros(len(travel))
            np.maximum.at(extra, first[pushed], self.reach[second[pushed]] * _SQUEEZE_FACTOR)
            if extra.any():
                first, second = self._broad_phase(travel + extra)
        if len(first) > 8:  # such as bricks in a wall, which touch but listen only for a ball
            is_wanted = colliders.may_meet(first, second)
            first, second = first[is_wanted], second[is_wanted]
        overlap_pairs: dict[tuple[int, int | SweptShape], None] = {}
        for i, j in zip(first.tolist(), second.tolist(), strict=True):
            a, b = colliders.proxy_at(i), colliders.proxy_at(j)
            if not a.collides_with(b):
                continue
            are_solid = not (a.sensor or b.sensor)
            if are_solid and self.is_swept[i]:
                self._sweep(i).obstacles[self._obstacle(j)] = None
            elif are_solid and (a.is_driven or b.is_driven):
                continue  # the mover's sweep, or pymunk, reports it
            elif self.contacts.has_listener(a, b):
                overlap_pairs[min(i, j), max(i, j)] = None
        return list(overlap_pairs)

    def _broad_phase(self, reach: Any) -> tuple[Any, Any]:
        """Pairs whose boxes overlap. A mover's box grows by `reach`, as it may bounce any way."""
        colliders = self.colliders
        self.reach, margin = reach, reach * self.is_swept + CONTACT_MARGIN
        if self.arc_lengths is not None:
            margin += self.arc_lengths
        if self.carriers is not None or self.body_paths:
            detours = self._max_detours(reach)
            self.reach, margin = reach + detours, margin + detours
        end = np.where(self.is_swept, self.start_xy, self.end_xy)
        corners = [np.minimum(self.start_xy, end) - margin, np.maximum(self.start_xy, end) + margin]
        self.boxes = np.concatenate(corners) + colliders.extents(self.end_poses)
        if len(self.crowd) or self._in_crowd is not None:
            return self._pairs_beside_crowd()
        first, second = overlaps_among(self.boxes, colliders.searchers, colliders.targets)
        differ = first != second
        return first[differ], second[differ]

    def _pairs_beside_crowd(self) -> tuple[Any, Any]:
        """The broad phase, without the pairs that `crowd_step.py` has already resolved."""
        colliders, crowd = self.colliders, self.crowd
        is_outside = ~colliders.is_mover | self.is_swept
        searchers = colliders.searchers[is_outside[colliders.searchers]]
        targets = colliders.targets[is_outside[colliders.targets]]
        sensors = colliders.is_sensor.nonzero()[0]
        swept = self.is_swept.nonzero()[0]
        queries = (searchers, targets), (swept, crowd), colliders.reporting(sensors, crowd)
        found = [overlaps_among(self.boxes, *query) for query in queries]
        first, second = map(np.concatenate, zip(*found, strict=True))
        is_wanted = first != second
        if self._in_crowd is not None:
            is_wanted &= ~(self._in_crowd[first] & self._in_crowd[second])
        return first[is_wanted], second[is_wanted]

    def _max_detours(self, reach: Any) -> Any:
        """How far each collider's own hits, or its carriers', may take it off its straight path."""
        detours = np.zeros(len(reach))
        for i, legs in self.body_paths.items():
            detours[i] = max(math.dist(leg[1:3], self.start_xy[:, i]) for leg in legs)
        if self.carriers is not None:
            inherited = detours + 2 * reach * self.is_swept
            below = np.flatnonzero(self.carriers >= 0)
            above = self.carriers[below]
            while len(below):
                detours[below] += inherited[above]
                above = self.carriers[above]
                below, above = below[above >= 0], above[above >= 0]
        return detours

    def _find_terrain_pairs(self) -> list[tuple[int, int | SweptShape]]:
        """Adds nearby terrain to each mover's obstacles. Returns the overlap pairs with terrain."""
        colliders, physics = self.colliders, self.physics
        overlap_pairs: list[tuple[int, int | SweptShape]] = []
        selector_bits, rule_bits = physics.terrain_contact_bits()
        is_reported = colliders.rule_bits & selector_bits | colliders.selector_bits & rule_bits != 0
        is_reported &= ~colliders.is_driven
        is_plain_mover = self.is_swept & ~colliders.is_platformer
        for i in np.flatnonzero(is_plain_mover | is_reported).tolist():
            near = physics.terrain_in(tuple(self.boxes[:, i].tolist()))
            if self.is_swept[i]:
                if near:
                    self._sweep(i).obstacles.update(dict.fromkeys(near))
                continue
            if not near and (
                terrain := physics.terrain_map.piece_at(*self.start_xy[:, i].tolist())
            ):
                near = [SweptShape(physics.proxy_of(terrain), (0, 0, 0, 0, 0), ())]
            proxy = colliders.proxy_at(i)
            overlap_pairs += [(i, t) for t in near if self.contacts.has_listener(proxy, t.proxy)]
        return overlap_pairs

    def _widen_search(self, sweep: Sweep, distance: float) -> None:
        """Grows a mover's box by `distance` px, and adds the obstacles that are then in it."""
        index = self._indices[sweep.shape]
        self.boxes[:, index] += -distance, -distance, distance, distance
        sweep.max_speed += distance / self.dt
        near = overlaps(self.boxes[:, [index]], self.boxes)[1]
        if self._in_crowd is not None and self._in_crowd[index]:
            near = near[~self._in_crowd[near]]
        for other in near.tolist():
            proxy = self.colliders.proxy_at(other)
            is_solid = not proxy.sensor and sweep.is_blocked_by(proxy.oneway)
            if is_solid and proxy.collides_with(sweep.shape.proxy):
                sweep.obstacles[self._obstacle(other)] = None
        terrain = self.physics.terrain_in(tuple(self.boxes[:, index].tolist()))
        sweep.obstacles.update({t: None for t in terrain if sweep.is_blocked_by(bool(t.up))})

    def _carrier(self, index: int) -> int:
        """The index of the nearest mover or body ancestor, or -1. Nothing carries a body."""
        if self.carriers is None or self.colliders.is_body[index]:
            return -1
        return int(self.carriers.item(index))

    def shape_at(self, index: int) -> SweptShape:
        if index not in self.shapes:
            carrier = self._carrier(index)
            shape = self._new_shape(index) if carrier < 0 else self._carried_shape(index, carrier)
            shape.legs = self.body_paths.get(index, shape.legs)
            self.shapes[index] = shape
        return self.shapes[index]

    def _new_shape(self, index: int, is_at_end: bool = False) -> SweptShape:
        """The collider moving unobstructed or, with `is_at_end`, resting at its end position."""
        start, dt = self.end_xy if is_at_end else self.start_xy, self.dt
        x, y = start.item(0, index), start.item(1, index)
        vx, vy = (self.end_xy.item(0, index) - x) / dt, (self.end_xy.item(1, index) - y) / dt
        _, _, angle, scale, mirror = self.end_poses
        orientation = angle.item(index), scale.item(index), mirror.item(index)
        shape = SweptShape.of(self.colliders.proxy_at(index), (0.0, x, y, vx, vy), *orientation)
        if shape.up:
            shape.at_start = self.physics.shape_of(shape.proxy, rewind=1)
        lengths = self.arc_lengths
        if lengths is not None and not is_at_end and lengths.item(index) > MIN_ARC_LENGTH:
            shape.arc = arc_of(self.physics, shape.proxy)
        return shape

    def _carried_shape(self, index: int, carrier: int) -> SweptShape:
        """A child's shape: its straight path in the columns, plus its carrier's detours."""
        shape = self._new_shape(index)
        _, x, y, vx, vy = self._straight_leg(shape.proxy.record)
        ended = self.physics.shape_of(shape.proxy)
        shape.pieces, shape.up = ended.pieces, ended.up
        shape.legs = [
            (time, x + vx * time + dx, y + vy * time + dy, vx + dvx, vy + dvy)
            for time, dx, dy, dvx, dvy in self._detour_legs(self.shape_at(carrier))
        ]
        return shape

    def _straight_leg(self, record: Record) -> Leg:
        """The entity's path through this tick according to its columns, ignoring hits."""
        start, end = pose_of(record, rewind=1), pose_of(record)
        return 0.0, start.x, start.y, (end.x - start.x) / self.dt, (end.y - start.y) / self.dt

    def _detour_legs(self, shape: SweptShape) -> list[Leg]:
        """The shape's real path minus its straight path."""
        _, x0, y0, vx0, vy0 = self._straight_leg(shape.proxy.record)
        return [
            (time, x - x0 - vx0 * time, y - y0 - vy0 * time, vx - vx0, vy - vy0)
            for time, x, y, vx, vy in shape.legs
        ]

    def _obstacle(self, index: int) -> SweptShape:
        """The shape that movers hit. Bodies and the crowd have moved, and rest where they ended."""
        if self.is_swept[index]:
            return self._sweep(index).shape
        if self.colliders.is_driven[index]:
            return self._new_shape(index, is_at_end=True)
        if index not in self.shapes and (carrier := self._mover_above(index)):
            carrier.children.append(self.shape_at(index))
        return self.shape_at(index)

    def _mover_above(self, index: int) -> Sweep | None:
        carrier = self._carrier(index)
        return self._sweep(carrier) if carrier >= 0 and self.is_swept[carrier] else None

    def _sweep(self, index: int) -> Sweep:
        if index not in self.shapes:
            shape = self.shapes[index] = self._new_shape(index)
            record, columns = shape.proxy.record, self.world.columns
            vx, vy = columns["vx"].cells[record.row], columns["vy"].cells[record.row]
            if record.parent:
                vx, vy = pose_of(record.parent).apply(vx, vy)
            else:
                shape.legs[0] = (*shape.legs[0][:3], vx, vy)  # avoids a rounding error
            max_speed = self.reach.item(index) / self.dt * 1.001 + 1e-6
            state, is_platformer = (shape, vx, vy, max_speed), self.colliders.is_platformer[index]
            sweep = PlatformerSweep(self.physics, *state) if is_platformer else Sweep(*state)
            self.sweeps[shape] = sweep
            self._indices[shape] = index
            carrier = self._mover_above(index) if record.parent else None
            if isinstance(sweep, PlatformerSweep) and sweep.ground:
                carrier = self._mover_of(sweep.ground) or carrier
            if carrier:
                self._attach_rider(sweep, carrier)
        return self.sweeps[self.shapes[index]]

    def _mover_of(self, ground: Record) -> Sweep | None:
        """The sweep of the mover that a platformer stands on, directly or through a child."""
        proxy = self.colliders.by_row.get(ground.row)
        if proxy is None or not (proxy.response or ground.parent):
            return None
        index = self.colliders.find_index(ground)
        return self._sweep(index) if self.is_swept[index] else self._mover_above(index)

    def _attach_rider(self, sweep: Sweep, carrier: Sweep) -> None:
        if carrier in sweep.with_riders():  # a cycle: each stands on the other
            return
        carrier.riders.append(sweep)
        self._carrier_of[sweep] = carrier
        _, *change = self._detour_legs(carrier.shape)[-1]
        sweep.carry(0, *(part if abs(part) > _ROUNDING else 0 for part in change))

    def _report(self, shape: SweptShape, hit: SweepHit, bounced: bool) -> None:
        time, nx, ny, speed, other, _, _ = hit
        self.contacts.add_hit(
            time, shape.proxy, other.proxy, nx, ny, speed, bounced, shape.motion_at
        )

    def _write_back(self, sweep: Sweep) -> None:
        """Stores a sweep's result in the entity's columns, in its parent's space."""
        world, record, arc = self.world, sweep.shape.proxy.record, sweep.shape.arc
        x, y, _, _ = sweep.shape.motion_at(self.dt)
        speed, mirror = (sweep.vx, sweep.vy), 1.0
        if record.parent:
            parent = pose_of(record.parent)
            (x, y), speed = (
                parent.apply_inverse(x - parent.x, y - parent.y),
                parent.apply_inverse(*speed),
            )
            mirror = parent.mirror
        for key, value, axis_speed, step in zip(
            "xy", (x, y), speed, world.pose_deltas, strict=False
        ):
            position = world.columns[key]
            step.put(record.row, step.cells[record.row] + value - position.cells[record.row])
            position.put(record.row, value)
            world.columns[f"v{key}"].put(record.row, axis_speed + 0.0)
        if arc and arc.end < self.dt:  # the rotation was blocked part way
            unturned = math.degrees(arc.spin * (self.dt - arc.end)) * mirror
            for column in (world.columns["angle"], world.pose_deltas[2]):
                column.put(record.row, column.cells[record.row] - unturned)
