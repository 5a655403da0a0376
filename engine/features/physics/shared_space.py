"""Lets Python work on pymunk's bodies directly, and keeps the entities in step with them.

*Python* here means the user's plugins and scripts. A *push* is a force and torque that they apply.
"""

import math
from typing import Any, NoReturn, Protocol

import numpy as np
import pymunk
import pymunk.batch

from engine.errors import Invalid
from engine.features.physics.colliders import Colliders, Proxy
from engine.features.physics.joint_constraints import JointConstraints
from engine.features.physics.pymunk_shapes import PymunkShapes
from engine.features.physics.user_constraints import describe, remake
from engine.saving.validation import numbers
from engine.world.entities import Record, pose_of

_FIELDS = pymunk.batch.BodyFields
_MOTION = _FIELDS.POSITION, _FIELDS.ANGLE, _FIELDS.VELOCITY, _FIELDS.ANGULAR_VELOCITY
_READ = _FIELDS.BODY_ID | _MOTION[0] | _MOTION[1] | _MOTION[2] | _MOTION[3]
_LAYOUT = pymunk.batch.get_body_layout(_READ)
_COLUMNS = [_LAYOUT[field][0] + at for field in _MOTION for at in range(_LAYOUT[field][1])]


class _Owner(Protocol):
    """What this needs of `Bodies`."""

    space: pymunk.Space
    is_stepping: bool
    colliders: Colliders
    joints: JointConstraints
    pymunk_bodies: dict[Proxy, pymunk.Body]
    pymunk_shapes: PymunkShapes

    def catch_up(self, proxies: list[Proxy] | None = None) -> None: ...
    def forget_motion(self, proxy: Proxy) -> None: ...
    def record_of(self, part: pymunk.Body | pymunk.Shape) -> Record | None: ...


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise Invalid("This pymunk body has been replaced. Ask game.body(entity) each time.")


class _RetiredBody(pymunk.Body):
    """The class given to a replaced body, so that using it raises instead of doing nothing."""

    position = angle = velocity = angular_velocity = force = torque = property(_refuse, _refuse)
    apply_force_at_local_point = apply_force_at_world_point = _refuse
    apply_impulse_at_local_point = apply_impulse_at_world_point = _refuse


class SharedSpace:
    """Exists only once Python has asked for the space or a body, or has left something in it.

    It remembers the bodies' motion as the engine left it. Whatever differs later is Python's doing.
    """

    def __init__(self, bodies: _Owner) -> None:
        self._bodies, self._space = bodies, bodies.space
        self._buffer = pymunk.batch.Buffer()
        self._ids, self._indices = b"", dict[int, int]()
        self.unsaved: set[pymunk.Constraint] = set()  # not saved: `space` systems remake them
        self.remember()

    def _read(self) -> tuple[bytes, Any]:
        """The bodies' ids, and for each body a row of x, y, angle, vx, vy and spin, in radians."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self._space, _READ, self._buffer)
        table = np.frombuffer(self._buffer.float_buf()).reshape(-1, _LAYOUT.float_stride)
        return self._buffer.int_buf()[:], table[:, _COLUMNS]

    def remember(self) -> None:
        """Call this after the engine has changed the space."""
        ids, self._motion = self._read()
        if ids != self._ids:  # sleep and removal reorder bodies
            self._ids, self._indices = ids, {}

    def _index_of(self, body_id: int) -> int:
        if not self._indices:
            ids = np.frombuffer(self._ids, np.uintp).tolist()
            self._indices = {each: at for at, each in enumerate(ids)}
        return self._indices[body_id]

    def space(self) -> pymunk.Space:
        if not self._bodies.is_stepping:
            self.take_changes()
            self._bodies.catch_up()
            self.remember()
        return self._space

    def body(self, record: Record) -> pymunk.Body:
        proxy = self._bodies.colliders.by_row.get(record.row)
        if proxy is None or (body := self._bodies.pymunk_bodies.get(proxy)) is None:
            owner = proxy and self._bodies.colliders.owning_body(record)
            cause = f"it is a part of '{owner.label}'" if owner else "it needs a solid <collider>"
            raise Invalid(f"'{record.label}' has no pymunk body: {cause}.")
        if not self._bodies.is_stepping:
            at = self._index_of(body.id)
            self._take_change(proxy, self._motion[at].tolist(), _motion_of(body))
            self._bodies.catch_up([proxy])
            self._motion[at] = _motion_of(body)
        return body

    def take_changes(self) -> None:
        """Gives the entities whatever motion Python has given their bodies."""
        bodies = self._bodies
        shape_count = bodies.pymunk_shapes.count
        if (len(self._space.bodies), len(self._space.shapes)) != (
            len(bodies.pymunk_bodies),
            shape_count,
        ):
            message = "Bodies and shapes cannot be added to the pymunk space, or removed from it."
            raise Invalid(f"{message} Spawn or destroy an entity.")
        ids, now = self._read()
        body_ids, before = np.frombuffer(ids, np.uintp), self._motion
        if ids != self._ids:
            before = before[[self._index_of(each) for each in body_ids.tolist()]]
        if len(changed := np.flatnonzero((now != before).any(axis=1))):
            proxies = {body.id: proxy for proxy, body in bodies.pymunk_bodies.items()}
            for at in changed.tolist():
                if proxy := proxies.get(body_ids.item(at)):
                    self._take_change(proxy, before[at].tolist(), now[at].tolist())
        if ids != self._ids or len(changed):
            self.remember()

    def _take_change(self, proxy: Proxy, before: list[float], now: list[float]) -> None:
        record = proxy.record
        if before == now or not record.alive:
            return
        self._motion[self._index_of(self._bodies.pymunk_bodies[proxy].id)] = now
        self._bodies.forget_motion(proxy)
        if not proxy.is_body:
            raise Invalid(f"'{record.label}' has no <body>. Move the entity, not its pymunk body.")
        parent, values = pose_of(record.parent), {}
        if before[:2] != now[:2]:
            values["x"], values["y"] = parent.apply_inverse(now[0] - parent.x, now[1] - parent.y)
        if before[2] != now[2]:
            values["angle"] = (math.degrees(now[2]) - parent.angle) * parent.mirror
        # A change of speed is added, so that it and a rule's change in the same tick both count.
        gains = parent.apply_inverse(now[3] - before[3], now[4] - before[4])
        spin = math.degrees(now[5] - before[5]) * parent.mirror
        for key, gain in zip(("vx", "vy", "spin"), (*gains, spin), strict=True):
            if gain:
                values[key] = record.get(key) + gain
        with record.locating_errors():
            for key, value in values.items():
                record.set(key, value, record.world.value_context)

    def constraints(self) -> list[pymunk.Constraint]:
        """Those that Python has added."""
        joints = {each for link in self._bodies.joints.links.values() for each in link.constraints}
        return [each for each in self._space.constraints if each not in joints]

    def prepare_constraints(self) -> None:
        """A solid may move later, and pymunk cannot change the type of a body that is joined."""
        for constraint in self.constraints():
            for body in {constraint.a, constraint.b} - {self._space.static_body}:
                if body.body_type == pymunk.Body.STATIC:
                    joined = [each for each in self._space.constraints if body in (each.a, each.b)]
                    self._space.remove(*joined)
                    body.body_type = pymunk.Body.KINEMATIC
                    self._space.add(*joined)

    def release(self, old: list[pymunk.Body]) -> dict[str, Any]:
        """Removes Python's constraints from bodies that are about to be replaced.

        Returns those and the bodies' forces, for `restore_constraints` and `restore_pushes`.
        """
        leaving = set(old)
        constraints = [each for each in self.constraints() if {each.a, each.b} & leaving]
        state = self._describe(old, constraints)
        state["unsaved"] = [each in self.unsaved for each in constraints]
        self._space.remove(*constraints)
        self.unsaved.difference_update(constraints)
        return state

    @staticmethod
    def retire(old: list[pymunk.Body]) -> None:
        for body in old:
            body.__class__ = _RetiredBody

    @property
    def state(self) -> dict[str, Any]:
        """Python's constraints, and the forces that it has applied for the next step."""
        bodies, saved = self._bodies.pymunk_bodies, self.constraints()
        oldest_first = [bodies[p] for p in sorted(bodies, key=lambda p: p.record.serial)]
        state = self._describe(oldest_first, [each for each in saved if each not in self.unsaved])
        state["constraints"] = [
            each for each in state["constraints"] if all(end.alive for end in each[0])
        ]
        return {name: part for name, part in state.items() if part}

    def _describe(
        self, bodies: list[pymunk.Body], constraints: list[pymunk.Constraint]
    ) -> dict[str, Any]:
        record_of = self._bodies.record_of
        pushes = [(record_of(b), (*b.force, b.torque)) for b in bodies if b.torque or any(b.force)]
        described = []
        for each in constraints:  # the entities that it joins, and whether each end is one
            ends = record_of(each.a), record_of(each.b)
            described.append([list(filter(None, ends)), list(map(bool, ends)), *describe(each)])
        return {"pushes": [p for p in pushes if p[0] and p[0].alive], "constraints": described}

    def _body_of(self, record: Record | None) -> pymunk.Body | None:
        proxy = self._bodies.colliders.by_row.get(record.row) if record and record.alive else None
        return self._bodies.pymunk_bodies.get(proxy) if proxy else None

    def restore_constraints(self, state: dict[str, Any]) -> None:
        """Drops a constraint whose entity or body has gone."""
        for at, (records, is_entity, kind, values) in enumerate(state.get("constraints", ())):
            joined = map(self._body_of, records)
            a, b = (next(joined) if each else self._space.static_body for each in is_entity)
            if a and b and a is not b and pymunk.Body.DYNAMIC in (a.body_type, b.body_type):
                self._space.add(constraint := remake(kind, a, b, values))
                if "unsaved" in state and state["unsaved"][at]:
                    self.unsaved.add(constraint)
        self.prepare_constraints()

    def restore_pushes(self, state: dict[str, Any]) -> None:
        for record, push in state.get("pushes", ()):
            if (body := self._body_of(record)) and body.body_type == pymunk.Body.DYNAMIC:
                x, y, body.torque = numbers(push, 3)[0].tolist()
                body.force = x, y


def _motion_of(body: pymunk.Body) -> list[float]:
    return [*body.position, body.angle, *body.velocity, body.angular_velocity]
