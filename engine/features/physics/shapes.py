"""pymunk's shapes for colliders and terrain, and the callbacks that the few special ones need."""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import pymunk

from engine.features.graphics.materials import Material
from engine.features.physics.chains import Run
from engine.features.physics.colliders import Pieces, Proxy
from engine.features.physics.contacts import Touch
from engine.features.physics.seams import Seam, smooth
from engine.features.physics.solids import Solids
from engine.features.physics.tracks import BODY_SLOP, FRONT
from engine.geometry.convex import Piece
from engine.world.entities import Record

# Bits of a collision type. Callbacks are costly, so only shapes with these get them.
_LISTENS, _ONEWAY, _BOUNCY, _MIXED, _AT_SEAM = 1, 2, 4, 8, 16


def _shape(body: pymunk.Body | None, piece: Piece) -> pymunk.Shape:
    match piece.corners:
        case [centre]:
            return pymunk.Circle(body, piece.radius, centre)
        case [a, b]:
            return pymunk.Segment(body, a, b, piece.radius)
    return pymunk.Poly(body, piece.corners, radius=piece.radius)


@lru_cache(maxsize=1024)
def balance(pieces: Pieces) -> tuple[tuple[float, float], float]:
    """The centre of mass, and the moment about it for a mass of 1."""
    if not (area := sum(piece.area for piece in pieces)):
        return (0, 0), 0
    shapes = [_shape(None, piece) for piece in pieces]
    for shape, piece in zip(shapes, pieces, strict=True):
        shape.mass = piece.area / area
    centre = sum((shape.center_of_gravity * shape.mass for shape in shapes), pymunk.Vec2d(0, 0))
    offsets = [shape.mass * (shape.center_of_gravity - centre).length_squared for shape in shapes]
    return (centre.x, centre.y), sum(shape.moment for shape in shapes) + sum(offsets)


def _depth_of(body: pymunk.Body) -> float:
    """Of its deepest contact in the last step."""
    depths = [0.0]
    body.each_arbiter(
        lambda arbiter: depths.extend(-p.distance for p in arbiter.contact_point_set.points)
    )
    return max(depths)


class Shapes:
    def __init__(self, solids: Solids, space: pymunk.Space) -> None:
        self.solids, self.space = solids, space
        self._owners: dict[pymunk.Shape, Proxy | Run] = {}
        self._held: dict[frozenset[pymunk.Shape], tuple[Touch, set[Proxy]]] = {}
        self.resting: dict[Hashable, frozenset[Record]] = {}  # on one-way things, by the two shapes
        self._handled = {0}
        self._seams: dict[pymunk.Body, list[Seam]] = {}
        self._sunk: dict[pymunk.Body, float] = {}  # how deep in its floor, if at a one-way seam

    def dress(self, body: pymunk.Body, proxy: Proxy, pieces: Pieces) -> None:
        kind = (
            _LISTENS * (proxy.listens or proxy.response == "platformer")
            | _ONEWAY * proxy.oneway
            | _BOUNCY * (proxy.material.restitution > 0)
        )
        for piece in pieces:
            shape = _shape(body, piece)
            shape.filter = pymunk.ShapeFilter(
                proxy.family, proxy.group, 0 if proxy.sensor else proxy.mask
            )
            self._add(
                shape, proxy, None if proxy.response == "platformer" else proxy.material, kind
            )

    def lay(self, run: Run) -> None:
        slabs = [edge.slab for edge in run.edges]
        kind = _LISTENS * any(self.solids.proxy_of(slab).listens for slab in slabs)
        kind |= _ONEWAY * bool(slabs[0].up) | _BOUNCY * (slabs[0].material.restitution > 0)
        kind |= _MIXED * any(slab.material is not slabs[0].material for slab in slabs)
        run.shape.filter = pymunk.ShapeFilter(categories=1)
        self._add(run.shape, run, slabs[0].material, kind)

    def _add(
        self, shape: pymunk.Shape, owner: Proxy | Run, material: Material | None, kind: int
    ) -> None:
        shape.friction = math.sqrt(material.friction) if material else 0  # pymunk multiplies two
        if kind:
            self._set_kind(shape, kind)
        self._owners[shape] = owner
        self.space.add(shape)

    def _set_kind(self, shape: pymunk.Shape, kind: int) -> None:
        shape.collision_type = kind
        if kind not in self._handled:
            self._handled.add(kind)
            phases: dict[str, Any] = (
                {"pre_solve": self._pre_solve} if kind & (_BOUNCY | _MIXED | _AT_SEAM) else {}
            )
            if kind & (_LISTENS | _ONEWAY):
                phases |= {"begin": self._begin, "separate": self._separate}
            self.space.on_collision(kind, None, **phases)

    def watch_seams(self, seams: dict[pymunk.Body, list[Seam]]) -> None:
        """For the next step. Only these bodies pay for the callback."""
        for body in self._seams.keys() - seams.keys():
            for shape in body.shapes:
                self._set_kind(shape, shape.collision_type & ~_AT_SEAM)
        for shape in (shape for body in seams for shape in body.shapes):
            if not shape.collision_type & _AT_SEAM:
                self._set_kind(shape, shape.collision_type | _AT_SEAM)
        self._seams = seams
        self._sunk = {
            b: _depth_of(b) for b, near in seams.items() if any(s.is_oneway for s in near)
        }

    def _smooth(self, arbiter: pymunk.Arbiter, shapes: tuple[pymunk.Shape, pymunk.Shape]) -> None:
        for side, shape in enumerate(shapes):
            if shape.body in self._seams:
                other = self._owners[shapes[1 - side]]
                if isinstance(other, Run) or not (other.is_body or other.response):
                    sunk = self._sunk.get(shape.body, 0)
                    smooth(arbiter, side, self._seams[shape.body], sunk, self.solids.world.dt)

    def remove(self, shape: pymunk.Shape) -> None:
        self.space.remove(shape)
        shape.body = None
        del self._owners[shape]

    def stacked_on(self, floor: pymunk.Body) -> list[Proxy]:
        """The bodies that gravity holds on it, or on one another."""
        return self.pushed_by(floor, -self.space.gravity.normalized())

    def pushed_by(self, solid: pymunk.Body, way: tuple[float, float]) -> list[Proxy]:
        """The bodies that touch it on that side, and those that touch them likewise."""
        stack, found = [solid], dict[Proxy, None]()

        def add(arbiter: pymunk.Arbiter) -> None:
            shape = arbiter.shapes[1]
            owner = self._owners[shape]
            is_ahead = arbiter.normal.dot(way) > FRONT
            if is_ahead and isinstance(owner, Proxy) and owner.is_body and owner not in found:
                assert shape.body
                found[owner] = None
                stack.append(shape.body)

        for body in stack:
            body.each_arbiter(add)
        return list(found)

    def rests(self, a: Proxy, b: Proxy) -> bool:
        return frozenset((a.record, b.record)) in self.resting.values()

    def _party(self, shape: pymunk.Shape, point: Any) -> tuple[Proxy, Any]:
        """Its owner at this point, and its up if it is one-way."""
        owner = self._owners[shape]
        if isinstance(owner, Run):
            slab = owner.edge_at(point).slab
            return self.solids.proxy_of(slab), slab.up
        assert shape.body
        return owner, owner.oneway and -shape.body.rotation_vector.perpendicular()

    def _begin(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        """It runs twice when both shapes ask for it."""
        self._smooth(arbiter, shapes := arbiter.shapes)
        contact = arbiter.contact_point_set
        normal, point = contact.normal, contact.points[0].point_a
        (a, a_up), (b, b_up) = (self._party(shape, point) for shape in shapes)
        if not (a.is_body or b.is_body) or frozenset(shapes) in self._held:
            return
        first, second = (body.velocity_at_world_point(point) for body in arbiter.bodies)
        speed, dt = max((first - second).dot(normal), 0.0), self.solids.world.dt
        is_underfoot = normal.y > FRONT if a.response else -normal.y > FRONT
        if "platformer" in (a.response, b.response) and is_underfoot:
            arbiter.process_collision = False  # its weight is a force; as a shape it would be a lid
            return
        if a_up or b_up:
            depth = -min(point.distance for point in contact.points)
            sunk = sum(self._sunk.get(body, 0) for body in arbiter.bodies)
            was_inside = depth > speed * dt + BODY_SLOP + sunk and not self.rests(a, b)
            is_front = (not a_up or normal.dot(a_up) > FRONT) and (
                not b_up or -normal.dot(b_up) > FRONT
            )
            if was_inside or not is_front:
                arbiter.process_collision = False
                return
            self.resting[frozenset(shapes)] = frozenset((a.record, b.record))
        if touch := self.solids.contacts.hit(dt, b, a, normal.x, normal.y, speed, False):
            touch.held += 1
            self._held[frozenset(shapes)] = touch, {a, b}

    def _separate(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        self.resting.pop(frozenset(arbiter.shapes), None)
        if held := self._held.pop(frozenset(arbiter.shapes), None):
            held[0].held -= 1

    def _pre_solve(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        shapes, point = arbiter.shapes, None
        kinds = shapes[0].collision_type | shapes[1].collision_type
        if kinds & _AT_SEAM:
            self._smooth(arbiter, shapes)
        if not kinds & (_BOUNCY | _MIXED):
            return
        if kinds & _MIXED:
            points = [contact.point_a for contact in arbiter.contact_point_set.points]
            point = (points[0] + points[-1]) / 2
        a, b = (self._party(shape, point or shape.bb.center())[0] for shape in shapes)
        arbiter.restitution = max(a.material.restitution, b.material.restitution)
        if point is not None:
            arbiter.friction = math.sqrt(a.material.friction * b.material.friction)
            held = self._held.get(frozenset(shapes))
            if held and held[1] != {a, b}:  # it has slid on to another piece
                self._separate(arbiter, space, data)
                self._begin(arbiter, space, data)
