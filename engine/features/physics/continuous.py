"""Continuous collision for bodies, which pymunk lacks.

pymunk moves each body by its velocity, and only then looks for contacts. So before each step, the
few bodies that could tunnel are swept here, and set up to arrive just touching what they hit.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.physics.arcs import MIN_ARC_LENGTH, arc_lengths, arc_of, radians_turned
from engine.features.physics.colliders import transformed
from engine.features.physics.debris import FEWEST_DEBRIS, DebrisSweep
from engine.features.physics.depenetration import depenetrate
from engine.features.physics.joint_constraints import JointConstraints
from engine.features.physics.pymunk_shapes import PymunkShapes
from engine.features.physics.sweeps import ContactPlane, Sweep, Vector, solve_planes, solve_sweeps
from engine.features.physics.swept_shapes import BODY_SLOP, CONTACT_DEPTH, SweepHit, SweptShape, gap
from engine.features.physics.terrain_chains import SEGMENT_RADIUS
from engine.geometry.boxes import OUTWARDS, overlaps, overlaps_among
from engine.geometry.pose import Pose
from engine.geometry.rotating_sweep import Arc, Arm
from engine.geometry.sweep import ValueAndNormal
from engine.world.columns import index_of

_SAFETY_FACTOR = 0.9  # times a body's inner radius: the longest move that pymunk can handle
_NEAR = 0.1  # px; a body that ends this near an obstacle is pressed into contact with it
_CROWD = 3  # this many bodies close together count as a heap


class TickMotion(NamedTuple):
    """How every collider would move in this tick if unobstructed, in pixels and degrees."""

    start: Pose
    moves: Any  # of a body's centre of mass, or of another collider's origin
    turns: Any
    is_forced: Any  # a mask of the colliders whose velocity a rule has set
    scripted_turns: Any = None  # the part of each body's turn that comes from rules, not spin
    is_new: Any = None  # a mask of the bodies that have not yet had a step


class BodySweep(Sweep):
    """The sweep of one fast body. It stops at the first hard impact, for pymunk to resolve."""

    def __init__(
        self, shape: SweptShape, vx: float, vy: float, safe_speed: float, inertia: float
    ) -> None:
        super().__init__(shape, vx, vy, math.inf)
        self.safe_speed = safe_speed  # pymunk handles slower impacts unaided
        self.inertia = inertia  # its mass, or infinity if it rotates on a joint
        self.pressed_planes: list[ContactPlane] = []  # touched at the start, and driven into
        self.impact: SweepHit | None = None  # the hit at which it stopped
        # By rotating obstacle that has hit this body: the last plane and the first hit.
        self.swept_by: dict[SweptShape, tuple[ContactPlane, SweepHit]] = {}

    def gives_way_to(self, rival: Sweep, time: float) -> bool:
        """If either body is rotating, the lighter one is pushed."""
        assert isinstance(rival, BodySweep)
        if self.inertia == rival.inertia:
            return super().gives_way_to(rival, time)
        if self.inertia < rival.inertia:
            return bool(self.shape.arc_at(time) or rival.shape.arc_at(time))
        return False

    def must_move_out_of(self, other: SweptShape, overlap: ValueAndNormal) -> bool:
        """A resting body is sunk in its floor, and would otherwise snag on every seam."""
        return other.is_kinematic and other.blocks_towards(*overlap[1:])

    def desired_velocity(self, time: float, new: list[ContactPlane]) -> Vector:
        """Stops at a hard impact, and otherwise slides."""
        plane = new[0]
        _, _, vx, vy = self.shape.motion_at(time)
        closing = plane.min_speed - (vx * plane.nx + vy * plane.ny)
        hit = SweepHit(time, plane.nx, plane.ny, closing, plane.other)
        if plane.other.arc and plane.min_speed > 0 and closing > 0:
            self.swept_by[plane.other] = plane, self.swept_by.get(plane.other, (plane, hit))[1]
        if closing < self.safe_speed:
            return vx, vy
        if self.shape.arc_at(time):  # stop rotating, then find the hit again
            self.shape.stop_turning(time)
            self.planes = []
            if time == 0:
                return vx, vy
        elif time == 0:
            self.pressed_planes.append(plane)
            return vx, vy
        self.impact = self.impact or hit
        return plane.other.motion_at(time)[2:] if plane.other.is_kinematic else (0.0, 0.0)

    def end_position(self, end: float) -> Vector:
        """Where the step should leave the body: just inside what it touches, so pymunk sees it."""
        x, y, _, _ = self.shape.motion_at(end)
        gaps = [gap(self.shape, other, end) for other in self.obstacles]
        distance, nx, ny = min((found for found in gaps if found[0] > -0.02), default=(1, 0, 0))
        inwards = distance + CONTACT_DEPTH
        return (x - nx * inwards, y - ny * inwards) if distance < _NEAR else (x, y)

    def is_clear_of(self, other: SweptShape, end: float) -> bool:
        """Whether the body ends too far from `other` for pymunk to find their contact."""
        return gap(self.shape, other, end)[0] >= _NEAR

    def velocity(self, end: float) -> Vector:
        """The velocity to give pymunk: clipped by the contacts that pymunk will not see."""
        planes = [*self.pressed_planes, *(plane for plane, _ in self.swept_by.values())]
        cleared = [plane for plane in planes if self.is_clear_of(plane.other, end)]
        return solve_planes(self.vx, self.vy, cleared) or (0.0, 0.0)

    def gravity_correction(self, vx: float, vy: float, gravity: complex, end: float) -> complex:
        """The velocity to add after pymunk has bounced this body off a solid.

        pymunk reflects the velocity as if the bounce came at the end of the tick. A ball that
        leaves at the true time of impact would otherwise gain height.
        """
        if not (self.impact and self.impact.other.is_kinematic):
            return 0j
        time, nx, ny, closing, solid, _, _ = self.impact
        _, _, solid_vx, solid_vy = solid.motion_at(end)
        outward_speed = max((vx - solid_vx) * nx + (vy - solid_vy) * ny, 0)
        seconds = min(outward_speed / closing, 1) * (end / 2 - time) + end * 1.5 - time
        gain = (gravity.real * nx + gravity.imag * ny) * seconds
        return complex(nx, ny) * min(max(gain, -outward_speed), outward_speed)

    def remaining_motion(
        self, vx: float, vy: float, spin: float, end: float
    ) -> tuple[Vector, float]:
        """How much further the body moves and turns if it leaves its impact at these speeds."""
        time, _, _, leg_vx, leg_vy = self.shape.legs[-1]
        dx, dy, arc = (vx - leg_vx) * (end - time), (vy - leg_vy) * (end - time), self.shape.arc
        if sum(other.proxy.is_body for other in self.obstacles) >= _CROWD:
            return (0, 0), 0  # in a heap it would hit the next body at once
        if self.impact:
            return (dx, dy), spin * (end - arc.end) if arc and time < end else 0
        for nx, ny, _, _ in self.pressed_planes:  # the slide is done; only a bounce is missing
            if (out := dx * nx + dy * ny) > _NEAR:
                return (nx * out, ny * out), 0
        return (0, 0), 0


class ContinuousSolver:
    """Sweeps the bodies that could tunnel. Without `solids_move`, other colliders stand still."""

    def __init__(
        self,
        shapes: PymunkShapes,
        joints: JointConstraints,
        motion: TickMotion,
        solids_move: bool = True,
    ) -> None:
        self.pymunk_shapes, self.joints, self.physics = shapes, joints, shapes.physics
        self.dt = self.physics.world.dt
        colliders = self.colliders = self.physics.colliders
        self.start, self.moves, self.turns, self.is_forced, self.scripted_turns, self.is_new = (
            motion
        )
        inner_radius = np.maximum(colliders.inner_radius * self.start.scale, 0.25)
        self.safe_distance = inner_radius * _SAFETY_FACTOR
        self.arc_lengths = self._find_arc_lengths(solids_move)
        self.shapes: dict[int, SweptShape] = {}
        self.sweeps: dict[SweptShape, BodySweep] = {}
        self.fractions: Any = None  # how much of its move each collider makes, if there is debris

    def _find_arc_lengths(self, solids_move: bool) -> Any:
        """How far rotation moves each collider. A body's slow turn is left to pymunk, as 0."""
        colliders, result = self.colliders, np.zeros(len(self.safe_distance))
        if len(indices := colliders.turnable_bodies):
            radians = radians_turned(self.turns[indices])
            lengths = radians * colliders.corner_distance[indices] * self.start.scale[indices]
            result[indices] = lengths * (lengths > self.safe_distance[indices])
            indices = indices[lengths > _NEAR]
            if solids_move and np.count_nonzero(result) and len(indices) >= _CROWD:
                # In a tumbling heap, sweeping every pair is costly and makes no visible change.
                origins = np.array(self.start[:2])[:, indices]
                outer = colliders.outer_radius[indices] * self.start.scale[indices]
                boxes = np.concatenate([origins - outer, origins + outer])
                result[indices[np.bincount(overlaps(boxes, boxes)[0]) >= _CROWD]] = 0
        if solids_move and (of_solids := arc_lengths(colliders, colliders.kinematics)) is not None:
            result[colliders.kinematics] = of_solids
        return result if np.count_nonzero(result) else None

    def solve(self) -> dict[int, BodySweep]:
        """Returns the sweeps of the bodies whose paths have changed, by index."""
        risky = self._tunnelling_risks()
        if self.is_new is not None and len(risky) >= FEWEST_DEBRIS:
            risky = self._stop_debris(risky)
        if not len(risky):
            return {}
        colliders, boxes = self.colliders, self.boxes[:, risky]
        pushed_distance = np.zeros(len(risky))
        if len(colliders.kinematics):  # a moving solid may push a body further
            first, second = overlaps(boxes, self.boxes[:, colliders.kinematics])
            kinematics = colliders.kinematics[second]
            arcs = 0 if self.arc_lengths is None else 2 * self.arc_lengths[kinematics]
            np.maximum.at(pushed_distance, first, np.hypot(*self.moves[:, kinematics]) + arcs)
        boxes += pushed_distance * OUTWARDS
        sweeps = {i: self._sweep(i) for i in risky.tolist()}
        self._add_obstacles(risky, boxes, risky)
        if self.arc_lengths is not None:
            self._allow_for_rotation(sweeps, boxes, pushed_distance)
        # A slide can go in any direction, so widen the boxes before looking for walls.
        moves = self.moves[:, risky]
        boxes += (np.hypot(*moves) + BODY_SLOP) * OUTWARDS
        boxes -= np.concatenate([np.minimum(moves, 0), np.maximum(moves, 0)])
        self._add_walls(risky, boxes)
        for number, sweep in enumerate(sweeps.values()):
            depenetrate(sweep, partial(self._widen_search, risky[[number]], boxes[:, [number]]))
        solve_sweeps(self.sweeps, self.dt)
        return {i: sweep for i, sweep in sweeps.items() if sweep.moved}

    def _stop_debris(self, risky: Any) -> Any:
        """Returns the bodies that still need an exact sweep."""
        colliders = self.colliders
        # A body that a rule drives must slide along what it is pressed against.
        is_special = colliders.is_body & self.is_forced & ~self.is_new
        is_special |= ~colliders.is_body & (self.turns != 0)
        if self.scripted_turns is not None:
            is_special |= self.scripted_turns != 0
        if constraints := self.joints.space.constraints:
            joined = {body for each in constraints for body in (each.a, each.b)}
            bodies = self.joints.pymunk_bodies
            is_special[risky] |= [bodies[colliders.proxy_at(i)] in joined for i in risky.tolist()]
        debris = DebrisSweep(self.physics, self.start, self.moves, self.boxes, self.safe_distance)
        self.fractions = debris.fractions
        return debris.solve(risky, is_special)

    def _allow_for_rotation(
        self, sweeps: dict[int, BodySweep], boxes: Any, pushed_distance: Any
    ) -> None:
        """Widens boxes and speed limits, since a body's rotation or a neighbour's may push it."""
        arc_length_of = {sweep.shape: self.arc_lengths.item(i) for i, sweep in sweeps.items()}
        for number, sweep in enumerate(sweeps.values()):
            shapes = sweep.shape, *sweep.obstacles
            arc_length = max(arc_length_of.get(shape, 0) for shape in shapes)
            boxes[:, number] += 2 * arc_length * OUTWARDS[:, 0]
            if distance := arc_length + pushed_distance.item(number):
                sweep.max_speed = 2 * (math.hypot(sweep.vx, sweep.vy) + distance / self.dt)

    def _add_walls(self, bodies: Any, boxes: Any) -> None:
        for i, box in zip(bodies.tolist(), boxes.T.tolist(), strict=True):
            sweep = self._sweep(i)
            for shape in self.physics.terrain_in(box):
                self._add_obstacle(i, sweep, shape)
        self._add_obstacles(bodies, boxes, self._non_bodies)

    def _add_obstacles(self, bodies: Any, boxes: Any, others: Any) -> None:
        first, second = overlaps(boxes, self.boxes[:, others])
        for i, j in zip(bodies[first].tolist(), others[second].tolist(), strict=True):
            a, b = self.colliders.proxy_at(i), self.colliders.proxy_at(j)
            if a.collides_with(b) and not self.joints.allows_overlap(a, b):
                self._add_obstacle(i, self._sweep(i), self.shape_at(j))

    def _add_obstacle(self, index: int, sweep: BodySweep, other: SweptShape) -> None:
        if (
            not (other.up or sweep.shape.up)
            or self.pymunk_shapes.is_resting(sweep.shape.proxy, other.proxy)
            or self._starts_outside(index, other)
        ):
            sweep.obstacles[other] = None

    def _widen_search(self, body: Any, box: Any, _: Sweep, distance: float) -> None:
        """For a body so deep in a solid that moving out may take it beyond the searched box."""
        if distance > BODY_SLOP:
            box += distance * OUTWARDS
            self._add_walls(body, box)

    def _starts_outside(self, index: int, other: SweptShape) -> bool:
        """Whether the body starts clear of a one-way obstacle, and is not part way through it."""
        at_start = SweptShape.still(self.shapes[index].proxy, (part[index] for part in self.start))
        return gap(at_start, other, 0)[0] > -CONTACT_DEPTH / 2

    def _tunnelling_risks(self) -> Any:
        """The indices of the bodies that need a sweep. Also sets `boxes`, the swept bounds."""
        colliders, moves = self.colliders, self.moves
        safe, arcs = self.safe_distance, self.arc_lengths
        is_body = colliders.is_body & ~colliders.is_sensor
        squared_move, is_forced = moves[0] ** 2 + moves[1] ** 2, self.is_forced & is_body
        is_fast = (squared_move > safe**2) | is_forced
        if arcs is not None:
            is_fast |= arcs > 0
        on_terrain = is_fast
        if self.physics.terrain_map.has_terrain:
            # A corner that sinks past a segment's centre line snags on the next segment's end.
            has_corners = colliders.corner_distance > 0
            on_terrain = is_fast | (has_corners & (squared_move > SEGMENT_RADIUS**2))
        if not on_terrain.any():
            return ()
        origins, outer = np.array(self.start[:2]), colliders.outer_radius * self.start.scale + 0.1
        low, high = origins + np.minimum(moves, 0), origins + np.maximum(moves, 0)
        self.boxes = np.concatenate([low - outer, high + outer])
        non_bodies = self._non_bodies = np.flatnonzero(~colliders.is_body & ~colliders.is_sensor)
        if len(non_bodies):  # a bounding circle is too loose for a long wall
            ends = self.physics.boxes_of(non_bodies)
            back = moves[:, non_bodies] * ~colliders.is_mover[non_bodies]
            end_origins = np.array(colliders.poses()[:2])[:, non_bodies]
            ends -= np.tile(end_origins - origins[:, non_bodies] - back, (2, 1))
            stretch = np.concatenate([np.maximum(back, 0), np.minimum(back, 0)])
            self.boxes[:, non_bodies] = ends - stretch
        if arcs is not None:
            margin = np.where(is_body, np.minimum(arcs, 2 * outer), arcs)
            self.boxes += margin * OUTWARDS
        bodies, fast = np.flatnonzero(is_body), np.flatnonzero(is_fast & is_body)
        risky = np.zeros(len(safe), bool)
        moving_solids = non_bodies[is_fast[non_bodies] | moves[:, non_bodies].any(axis=0)]
        for searchers, others in ((fast, non_bodies), (bodies, moving_solids)):
            first, second = overlaps_among(self.boxes, searchers, others)
            is_too_far = self._relative_travel(first, second) > safe[first]
            risky[first[self.is_forced[first] | is_too_far]] = True
        if self.physics.terrain_map.has_terrain:
            edges = self.physics.terrain_map.edges_over
            near = np.flatnonzero(on_terrain & is_body).tolist()
            risky[[i for i in near if any(edges(self.boxes[:, i].tolist()))]] = True
        if len(fast):
            body_moves = moves[:, index_of(bodies)]
            # Bodies that all move alike cannot tunnel through each other, however fast they go.
            low, high = body_moves.min(axis=1)[:, None], body_moves.max(axis=1)[:, None]
            max_relative = np.maximum(body_moves - low, high - body_moves)
            if arcs is not None:
                max_relative += arcs[bodies] + arcs[bodies].max()
            safe_travel = safe[bodies] + safe[bodies].min()
            outliers = bodies[(max_relative**2).sum(axis=0) > safe_travel**2]
            first, second = overlaps_among(self.boxes, outliers[is_fast[outliers]], outliers)
            is_too_far = self._relative_travel(first, second) > safe[first] + safe[second]
            crossing = is_too_far & (first != second)
            risky[first[crossing]] = risky[second[crossing]] = True
        return np.flatnonzero(risky)

    def _relative_travel(self, first: Any, second: Any) -> Any:
        """An upper bound on how far each pair of colliders can close in this tick."""
        closing = np.hypot(*(self.moves[:, first] - self.moves[:, second]))
        arcs = self.arc_lengths
        return closing if arcs is None else closing + arcs[first] + arcs[second]

    def shape_at(self, index: int) -> SweptShape:
        if index not in self.shapes:
            x, y, angle, scale, mirror = (part.item(index) for part in self.start)
            proxy, turn, dt = self.colliders.proxy_at(index), self.turns.item(index), self.dt
            velocity = complex(self.moves.item(0, index), self.moves.item(1, index)) / dt
            arc, lengths = None, self.arc_lengths
            is_rotating = lengths is not None and lengths.item(index) > MIN_ARC_LENGTH
            if proxy.is_body and turn and self.colliders.corner_distance.item(index):
                centre = self.physics.centre_of_mass(proxy.record, angle)
                scripted = 0 if self.scripted_turns is None else self.scripted_turns.item(index)
                spin = math.radians(turn) / dt
                # Spin is about the centre of mass, but a rule's turn is about the origin.
                arms = Arm(centre, 0, math.radians(scripted) / dt), Arm(-centre, 0, spin)
                pieces = transformed(proxy.pieces, angle, scale, mirror) if is_rotating else ()
                arc = Arc(pieces, spin, arms, dt)
                velocity += arc.chord_velocity
            elif is_rotating:
                arc = arc_of(self.physics, proxy)
            if self.colliders.corner_distance.item(index) or proxy.oneway:
                angle += turn
            else:
                angle = 0
            leg = 0.0, x, y, velocity.real, velocity.imag
            shape = self.shapes[index] = SweptShape.of(proxy, leg, angle, scale, mirror)
            shape.arc = arc if is_rotating else None
        return self.shapes[index]

    def _sweep(self, index: int) -> BodySweep:
        shape = self.shape_at(index)
        if shape not in self.sweeps:
            vx, vy = (self.moves[:, index] / self.dt).tolist()
            body = self.joints.pymunk_bodies[shape.proxy]
            shape.skin = self.safe_distance.item(index) / 2
            inertia = math.inf if shape.arc and body.constraints else body.mass
            self.sweeps[shape] = BodySweep(shape, vx, vy, shape.skin / self.dt, inertia)
        return self.sweeps[shape]
