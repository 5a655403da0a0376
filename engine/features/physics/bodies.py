"""Mirrors colliders in a pymunk space, steps it, and copies the bodies' motion back."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pymunk
import pymunk.batch

from engine.features.physics.colliders import Colliders, Proxy, placed
from engine.features.physics.components import Body
from engine.features.physics.contacts import Contacts, pair_of
from engine.geometry.convex import Piece
from engine.world.hierarchy import Pose, pose_of
from engine.world.world import World

_LISTENS, _BOUNCY = 1, 2  # bits of a collision type: callbacks are costly, so few shapes get them
_BODY, _FIXTURE = 1, 2  # filter categories
_UNCHANGED = 1e-7  # what rewinding a tick's motion may be off by
_FIELDS = pymunk.batch.BodyFields
_READ = _FIELDS.BODY_ID | _FIELDS.ANGLE | _FIELDS.POSITION | _FIELDS.VELOCITY
_READ |= _FIELDS.ANGULAR_VELOCITY


class Bodies:
    def __init__(self, world: World, contacts: Contacts, proxies: list[Proxy]) -> None:
        self.world = world
        self.contacts = contacts
        self.space = pymunk.Space()
        self.space.solver_mode = pymunk.SolverMode.BASELINE  # the others depend on the processor
        self.space.collision_bias = 0.8**60  # the default leaves piles sunk into each other
        self.mirrors: dict[Proxy, pymunk.Body] = {}
        self._owners: dict[pymunk.Shape, Proxy] = {}
        self._buffer = pymunk.batch.Buffer()
        self._layout = pymunk.batch.get_body_layout(_READ)
        self._ids: Any = np.zeros(0, np.uintp)  # by row
        self._known: Any = np.zeros((8, 0))  # by row: the state that pymunk has
        self._order: tuple[bytes, Any, Any] | None = None
        self.change([], proxies)
        for kind in (_LISTENS, _BOUNCY, _LISTENS | _BOUNCY):
            listeners = (
                {"begin": self._begin, "separate": self._separate} if kind & _LISTENS else {}
            )
            bounce = {"pre_solve": self._bounce} if kind & _BOUNCY else {}
            self.space.on_collision(kind, None, **listeners, **bounce)

    def change(self, gone: list[Proxy], come: list[Proxy]) -> None:
        for proxy in gone:
            if body := self.mirrors.pop(proxy, None):
                self._strip(body)
                self.space.remove(body)
        capacity = len(self.world.serials.array)
        if len(self._ids) < capacity:
            self._ids = np.pad(self._ids, (0, capacity - len(self._ids)))
            self._known = np.pad(self._known, ((0, 0), (0, capacity - self._known.shape[1])))
        for proxy in come:
            if proxy.is_body or not proxy.sensor:
                kind = pymunk.Body.DYNAMIC if proxy.is_body else pymunk.Body.STATIC
                body = self.mirrors[proxy] = pymunk.Body(body_type=kind)
                self.space.add(body)
                self._ids[proxy.record.row] = body.id
                self._known[:, proxy.record.row] = np.nan
        self._order = None

    def step(self, colliders: Colliders, start: Pose, end: Pose) -> None:
        world, rows, dt = self.world, colliders.rows, self.world.dt
        own = [world.columns[key].array[rows] for key in ("vx", "vy", "spin")]
        for at in np.flatnonzero(colliders.is_body & (world.parents.array[rows] >= 0)):
            holder = pose_of(world.records[rows[at]].parent)
            own[0][at], own[1][at] = holder.apply(own[0][at], own[1][at])
            own[2][at] *= holder.mirror
        # A mover is an obstacle at rest: it is swept later, and never pushes.
        moves = [
            (b - a) / dt * ~colliders.is_mover for a, b in zip(start[:3], end[:3], strict=True)
        ]
        state = np.array([*start[:3], *np.where(colliders.is_body, own, moves), *end[3:]])
        known = self._known[:, rows]
        differs = ~(np.abs(state - known) <= _UNCHANGED)
        for at in np.flatnonzero(differs.any(axis=0) & (colliders.is_body | ~colliders.is_sensor)):
            proxy = colliders.by_row[rows[at]]
            self._set(proxy, state[:, at].tolist(), differs[:, at].tolist())
        self.space.gravity = world.scene_variables.stored["gravity"]
        self.space.step(dt)
        state[:3] += state[3:6] * dt
        bodies = np.flatnonzero(colliders.is_body)
        state[:6, bodies] = result = self._read(rows[bodies])
        self._known[:, rows] = state
        self._write(rows[bodies], result)

    def _set(self, proxy: Proxy, state: list[float], differs: list[bool]) -> None:
        x, y, angle, vx, vy, spin, scale, mirror = state
        body, is_reshaped = self.mirrors[proxy], any(differs[6:])
        if is_reshaped:
            self._strip(body)
        if body.body_type == pymunk.Body.STATIC and (not is_reshaped or vx or vy or spin):
            body.body_type = pymunk.Body.KINEMATIC
            self._order = None
        if is_reshaped:
            body.angle, body.position = math.radians(angle), (x, y)
            self._dress(proxy, body, placed(proxy.outline, 0, scale, mirror))
        if is_reshaped or any(differs[:3]):  # gaining shapes shifts a body's centre of mass
            body.angle, body.position = math.radians(angle), (x, y)
        if body.body_type != pymunk.Body.STATIC:
            body.velocity, body.angular_velocity = (vx, vy), math.radians(spin)

    def _strip(self, body: pymunk.Body) -> None:
        for shape in list(body.shapes):
            self.space.remove(shape)
            shape.body = None
            del self._owners[shape]

    def _dress(self, proxy: Proxy, body: pymunk.Body, pieces: tuple[Piece, ...]) -> None:
        settings = self.world.store(Body).views[proxy.record.row] if proxy.is_body else None
        mask = 0 if proxy.sensor else _BODY | _FIXTURE if settings else _BODY
        for piece in pieces:
            shape = _shape(body, piece)
            shape.friction = math.sqrt(proxy.material.friction)  # pymunk multiplies the two
            shape.collision_type = _LISTENS * proxy.listens | _BOUNCY * (
                proxy.material.restitution > 0
            )
            shape.filter = pymunk.ShapeFilter(proxy.family, _BODY if settings else _FIXTURE, mask)
            self._owners[shape] = proxy
            self.space.add(shape)
        if settings:
            body.center_of_gravity, moment = _balance(pieces)
            body.mass = settings.mass
            body.moment = moment * settings.mass if settings.rotate and moment else math.inf

    def _read(self, rows: Any) -> Any:
        """x, y, angle and their speeds, in degrees and not radians."""
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, _READ, self._buffer)
        ids = self._buffer.int_buf()[:]
        if self._order is None or self._order[0] != ids:
            listed = np.frombuffer(ids, np.uintp)
            sorter = np.argsort(listed)
            fields = _FIELDS.POSITION, _FIELDS.ANGLE, _FIELDS.VELOCITY, _FIELDS.ANGULAR_VELOCITY
            spans = [self._layout[field] for field in fields]
            columns = [offset + part for offset, size in spans for part in range(size)]
            self._order = (
                ids,
                sorter[np.searchsorted(listed, self._ids[rows], sorter=sorter)],
                columns,
            )
        table = np.frombuffer(self._buffer.float_buf()).reshape(-1, self._layout.float_stride)
        result = table.take(self._order[1], axis=0).T[self._order[2]]
        result[2::3] = np.degrees(result[2::3])
        return result

    def _write(self, rows: Any, result: Any) -> None:
        world = self.world
        for at in np.flatnonzero(world.parents.array[rows] >= 0):
            holder = pose_of(world.records[rows[at]].parent)
            x, y, angle, vx, vy, spin = result[:, at]
            place = *holder.undo(x - holder.x, y - holder.y), (angle - holder.angle) * holder.mirror
            result[:, at] = *place, *holder.undo(vx, vy), spin * holder.mirror
        columns = [world.columns[key] for key in ("x", "y", "angle", "vx", "vy", "spin")]
        for column, step, values in zip(columns, world.steps, result, strict=False):
            step.array[rows] += values - column.array[rows]
            step.changed(rows)
        for column, values in zip(columns, result, strict=True):
            column.array[rows] = values
            column.changed(rows)

    def _begin(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        a, b = (self._owners[shape] for shape in arbiter.shapes)
        contact = arbiter.contact_point_set
        normal, point = contact.normal, contact.points[0].point_a
        first, second = (body.velocity_at_world_point(point) for body in arbiter.bodies)
        speed = max((first - second).dot(normal), 0.0)
        if touch := self.contacts.hit(self.world.dt, b, a, normal.x, normal.y, speed, False):
            touch.held += 1

    def _separate(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        owners = [self._owners.get(shape) for shape in arbiter.shapes]
        if owners[0] and owners[1] and (touch := self.contacts.touching.get(pair_of(*owners))):  # type: ignore[arg-type]
            touch.held = max(touch.held - 1, 0)

    def _bounce(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        arbiter.restitution = max(self._owners[s].material.restitution for s in arbiter.shapes)


def _shape(body: pymunk.Body | None, piece: Piece) -> pymunk.Shape:
    match piece.corners:
        case [centre]:
            return pymunk.Circle(body, piece.radius, centre)
        case [a, b]:
            return pymunk.Segment(body, a, b, piece.radius)
    return pymunk.Poly(body, piece.corners, radius=piece.radius)


@lru_cache(maxsize=1024)
def _balance(pieces: tuple[Piece, ...]) -> tuple[tuple[float, float], float]:
    """The centre of mass, and the moment about it for a mass of 1."""
    if not (area := sum(piece.area for piece in pieces)):
        return (0, 0), 0
    shapes = [_shape(None, piece) for piece in pieces]
    for shape, piece in zip(shapes, pieces, strict=True):
        shape.mass = piece.area / area
    centre = sum((shape.center_of_gravity * shape.mass for shape in shapes), pymunk.Vec2d(0, 0))
    offsets = [shape.mass * (shape.center_of_gravity - centre).length_squared for shape in shapes]
    return (centre.x, centre.y), sum(shape.moment for shape in shapes) + sum(offsets)
