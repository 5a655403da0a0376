"""Keeps pymunk's constraints in sync with the game's `<joint>` components."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pymunk

from engine.errors import Invalid
from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.joints import Joint
from engine.geometry.curves import Point
from engine.geometry.pose import IDENTITY, Pose
from engine.saving.validation import numbers, rows_in
from engine.world.entities import Record, pose_of
from engine.world.world import Event

_PICK_RADIUS = 0.5  # px within which a body counts as being at a point
_ITERATION_BUDGET = 20_000  # solver iterations times bodies; a crowd gets fewer iterations
_OVERLAPPING_TYPES = ("pivot", "slide", "weld", "motor")  # the joined bodies do not collide


@dataclass(eq=False)
class _Link:
    """A joint as it was first made. Points are in their body's rotated, unscaled local space."""

    record: Record
    definition: tuple[Any, ...]  # the fields that decide its bodies and points
    first: Record
    second: Record | None
    anchor: pymunk.Vec2d  # on the first body
    start: pymunk.Vec2d  # the anchor's position on the second body
    end: pymunk.Vec2d  # the far end, on the second body
    angle: float
    constraints: list[pymunk.Constraint] = field(default_factory=list)
    pair: frozenset[Record] = frozenset()


def _to_local(record: Record | None, point: Any, rewind: float) -> pymunk.Vec2d:
    x, y = point
    pose = pose_of(record, rewind) if record else IDENTITY
    return pymunk.Vec2d(*pose._replace(scale=1.0, mirror=1.0).apply_inverse(x - pose.x, y - pose.y))


class JointConstraints:
    def __init__(
        self, physics: CollisionWorld, space: pymunk.Space, pymunk_bodies: dict[Proxy, pymunk.Body]
    ) -> None:
        self.physics, self.space, self.pymunk_bodies = physics, space, pymunk_bodies
        self.world, self.colliders = physics.world, physics.colliders
        self.store = self.world.store(Joint)
        self.links: dict[int, _Link] = {}  # by row
        self._changed = self.store.watch(*self.store.spec.fields.keys() - {"speed"})
        self._overlapping_pairs: Counter[frozenset[Record]] = Counter()
        self._severed: list[Record] = []  # restored with a body missing; they break next step

    def close(self) -> None:
        self.store.unwatch(self._changed)

    @property
    def is_stale(self) -> bool:
        """Whether the next `refresh` has joints to make again."""
        return bool(self._changed)

    def allows_overlap(self, a: Proxy, b: Proxy) -> bool:
        """Whether a joint turns off collision between these two colliders."""
        pairs = self._overlapping_pairs
        return bool(pairs) and pairs[frozenset((a.record, b.record))] > 0

    def detach(self, removed: list[Proxy]) -> None:
        """Removes the constraints on these proxies before their bodies leave the space."""
        records = {proxy.record for proxy in removed}
        for row, link in self.links.items() if records else ():
            if link.first in records or link.second in records:
                self._remove_constraints(link)
                self._changed.add(row)

    def refresh(self, rewind: float) -> None:
        """Remakes the joints whose fields have changed, and updates the motors' speeds."""
        for row in sorted(self._changed):
            link = self.links.pop(row, None)
            if link:
                self._remove_constraints(link)
            record = self.world.records[row] if self.store.has(row) else None
            if record and record.alive and not self.store.views[row].broken:
                try:
                    self._add_constraints(record, link, rewind)
                except Invalid as error:
                    raise record.located_error(error) from None
        if self._changed:
            self._limit_stiffness()
        self._changed.clear()
        # A chain needs many solver iterations, or it bounces like rubber and never rests.
        affordable = _ITERATION_BUDGET // max(len(self.colliders.bodies), 1)
        self.space.iterations = max(min(15 * len(self.links), 150, affordable), 10)
        for row, link in self.links.items():
            motor = link.constraints[-1]
            if isinstance(motor, pymunk.SimpleMotor):
                rate = math.radians(self.store.views[row].speed)
                if rate or motor.rate:
                    motor.rate = rate  # setting the rate also wakes the bodies

    def _limit_stiffness(self) -> None:
        """Caps stiffness, since springs too stiff for the time step gain energy without end."""
        links = self.links.items()
        springs = {r: link.constraints[0] for r, link in links if link.definition[1] == "spring"}
        spring_counts = Counter(body for each in springs.values() for body in (each.a, each.b))
        for row, spring in springs.items():
            assert isinstance(spring, pymunk.DampedSpring)
            inverse_mass = sum(
                spring_counts[body]
                * (1 / body.mass + (anchor - body.center_of_gravity).length_squared / body.moment)
                for body, anchor in ((spring.a, spring.anchor_a), (spring.b, spring.anchor_b))
            )
            stable = 1 / inverse_mass / self.world.dt**2
            spring.stiffness = min(self.store.views[row].stiffness, stable)

    def _remove_constraints(self, link: _Link) -> None:
        if link.constraints:
            self.space.remove(*link.constraints)
            self._overlapping_pairs -= Counter([link.pair])
        link.constraints = []

    def _add_constraints(self, record: Record, link: _Link | None, rewind: float) -> None:
        joint: Joint = self.store.views[record.row]
        named = [None if end is None else end._record for end in (joint.from_, joint.to)]
        if any(end and end.alive and end.world is not self.world for end in named):
            joint.broken = True  # that end is in another room
            return
        definition = record, joint.type, *named, joint.at, joint.end
        if link is None or link.definition != definition:
            link = self._new_link(record, joint, definition, rewind)
        by_row, pymunk_bodies = self.colliders.by_row, self.pymunk_bodies
        bodies = [
            pymunk_bodies.get(by_row.get(entity.row)) if entity else self.space.static_body  # type: ignore[arg-type]
            for entity in (link.first, link.second)
        ]
        if (
            bodies[0] is None
            or bodies[1] is None
            or not (link.first.alive and by_row[link.first.row].is_body)
        ):
            joint.broken = True
            return
        if link.second and bodies[1].body_type == pymunk.Body.STATIC:
            # The solid may move later, and pymunk cannot change a joined body's type.
            bodies[1].body_type = pymunk.Body.KINEMATIC
        link.constraints = _make_constraints(joint, link, bodies[0], bodies[1])
        overlapping = joint.type in _OVERLAPPING_TYPES
        for constraint in link.constraints:
            constraint.collide_bodies = not (overlapping and link.second)
            if not overlapping:
                constraint.error_bias = 0.8**60  # the default lets a fast swing stretch its rod
        link.pair = frozenset(filter(None, (link.first, link.second)) if overlapping else ())
        self._overlapping_pairs[link.pair] += 1
        self.space.add(*link.constraints)
        self.links[record.row] = link

    def _new_link(
        self, record: Record, joint: Joint, definition: tuple[Any, ...], rewind: float
    ) -> _Link:
        """Works out which bodies a joint connects, and where, filling in what it leaves out."""
        pose, by_row = pose_of(record, rewind), self.colliders.by_row
        anchor = _to_world(pose, joint.at)
        bodies = (
            r for r in record.self_and_ancestors() if r.row in by_row and by_row[r.row].is_body
        )
        first = joint.from_._record if joint.from_ else next(bodies, None)
        second = joint.to._record if joint.to else None
        has_two_ends = joint.type not in ("pivot", "weld", "motor")
        if joint.end:
            end = _to_world(pose, joint.end)
        else:
            end = pose_of(second, rewind)[:2] if second and has_two_ends else anchor
        first = first or self._entity_at(anchor, second, bodies_only=True)
        if first is None and has_two_ends and joint.type != "slide" and not second:
            anchor, end = end, anchor  # drawn from the ceiling down to the body
            first = self._entity_at(anchor, None, bodies_only=True)
        if first is None or first.row not in by_row or not by_row[first.row].is_body:
            raise Invalid("This joint has no <body> to hold. Put it on one, or name one in 'from'.")
        second = second or self._entity_at(end, first, bodies_only=False)
        terrain = self.physics.terrain_map
        if second and second.row in by_row:
            second = self.colliders.owning_body(second) or second
        elif second and (second.row in terrain.pieces or second in terrain.sources):
            second = None
        if second and (second is first or by_row.get(second.row) not in self.pymunk_bodies):
            raise Invalid("A joint's 'to' must be another entity, with a solid <collider>.")
        angle = pose_of(second, rewind).angle - pose_of(first, rewind).angle
        ends = (first, anchor), (second, anchor), (second, end)
        on_first, start, far_end = (_to_local(entity, point, rewind) for entity, point in ends)
        return _Link(
            record, definition, first, second, on_first, start, far_end, math.radians(angle)
        )

    def _entity_at(self, point: Point, excluded: Record | None, bodies_only: bool) -> Record | None:
        """The newest body at the point, or else the newest solid collider."""
        physics = self.physics
        shapes = physics.touching(physics.probe(*point), *point, _PICK_RADIUS)
        proxies = (shape.proxy for shape in shapes if shape.proxy in self.pymunk_bodies)
        found = [proxy for proxy in proxies if proxy.record is not excluded and not proxy.response]
        best = max(found, key=lambda proxy: (proxy.is_body, proxy.record.serial), default=None)
        return best.record if best and (best.is_body or not bodies_only) else None

    @property
    def state(self) -> list[dict[str, Any]]:
        return [
            {
                "entity": link.record,
                "written": link.definition[1:],
                "parties": list(filter(None, (link.first, link.second))),
                "points": [tuple(point) for point in (link.anchor, link.start, link.end)],
                "angle": link.angle,
            }
            for _, link in sorted(self.links.items())
            if link.record.alive
        ]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for each in state:
            record, entities = each["entity"], each["parties"]
            for row in rows_in(self.store, [record]):
                if not all(entity and entity.alive for entity in entities):
                    self._changed.discard(row)
                    self._severed.append(record)
                    continue
                anchor, start, end = (pymunk.Vec2d(*p) for p in numbers(each["points"], 2).tolist())
                first, second = entities[0], entities[1] if entities[1:] else None
                if first is second:
                    raise Invalid("A joint is damaged.")
                definition, angle = (record, *each["written"]), numbers(each["angle"], 1).item()
                self.links[row] = _Link(
                    record, definition, first, second, anchor, start, end, angle
                )
        # joints not yet made at the save wait for a step
        pending = self._changed - self.links.keys()
        self._changed -= pending
        self.refresh(rewind=0)
        self._changed |= pending

    def break_overloaded(self) -> None:
        """Breaks each joint whose force in the last step was above its `strength`."""
        while self._severed:
            if (record := self._severed.pop()).alive and self.store.has(record.row):
                self.store["broken"].put(record.row, True)
        for row, link in self.links.items():
            strength, dt = self.store["strength"].cells[row], self.world.dt
            if strength is not None and (force := abs(link.constraints[0].impulse) / dt) > strength:
                self.store["broken"].put(row, True)
                self.world.events.append(Event("snap", [link.record], None, {"force": force}))


def _to_world(pose: Pose, point: Point) -> Point:
    dx, dy = pose.apply(*point)
    return pose.x + dx, pose.y + dy


def _make_constraints(
    joint: Joint, link: _Link, a: pymunk.Body, b: pymunk.Body
) -> list[pymunk.Constraint]:
    """The first constraint bears the load that is compared with the joint's `strength`."""
    length = (link.end - link.start).length if joint.length is None else joint.length
    match joint.type:
        case "pin":
            return [pymunk.SlideJoint(a, b, link.anchor, link.end, length, length)]
        case "rope":
            return [pymunk.SlideJoint(a, b, link.anchor, link.end, 0, length)]
        case "spring":
            return [pymunk.DampedSpring(a, b, link.anchor, link.end, length, 0, joint.damping)]
        case "slide" if link.start == link.end:
            raise Invalid("A slide's rail has no length. Move its 'end'.")
        case "slide":
            constraints: list[pymunk.Constraint] = [
                pymunk.GrooveJoint(b, a, link.start, link.end, link.anchor)
            ]
        case _:
            constraints = [pymunk.PivotJoint(a, b, link.anchor, link.start)]
    if joint.type == "pivot" or min(a.moment, b.moment) == math.inf:
        return constraints
    if joint.type != "motor":
        return [*constraints, pymunk.GearJoint(a, b, link.angle, 1)]
    motor = pymunk.SimpleMotor(a, b, 0)
    motor.max_force = joint.torque
    return [*constraints, motor]
