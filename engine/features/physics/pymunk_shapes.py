"""Makes pymunk's shapes for colliders and terrain, and handles their collision callbacks."""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import pymunk

from engine.features.graphics.materials import Material
from engine.features.physics.colliders import Pieces, Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.contacts import Contact
from engine.features.physics.ghost_collisions import Seam, correct_contact
from engine.features.physics.swept_shapes import BODY_SLOP, ONEWAY_COSINE
from engine.features.physics.terrain_chains import ChainSegment
from engine.geometry.convex import Piece
from engine.world.entities import Record

# Bits of pymunk's `collision_type`. Callbacks are slow, so only shapes with a bit set get them.
_LISTENS, _ONEWAY, _BOUNCY, _MIXED_MATERIALS, _AT_SEAM = 1, 2, 4, 8, 16


def _make_shape(body: pymunk.Body | None, piece: Piece) -> pymunk.Shape:
    match piece.corners:
        case [centre]:
            return pymunk.Circle(body, piece.radius, centre)
        case [a, b]:
            return pymunk.Segment(body, a, b, piece.radius)
    return pymunk.Poly(body, piece.corners, radius=piece.radius)


@lru_cache(maxsize=1024)
def mass_distribution(pieces: Pieces) -> tuple[tuple[float, float], float]:
    """The centre of mass, and the moment about it for a mass of 1."""
    if not (area := sum(piece.area for piece in pieces)):
        return (0, 0), 0
    shapes = [_make_shape(None, piece) for piece in pieces]
    for shape, piece in zip(shapes, pieces, strict=True):
        shape.mass = piece.area / area
    centre = sum((shape.center_of_gravity * shape.mass for shape in shapes), pymunk.Vec2d(0, 0))
    offsets = [shape.mass * (shape.center_of_gravity - centre).length_squared for shape in shapes]
    return (centre.x, centre.y), sum(shape.moment for shape in shapes) + sum(offsets)


def _deepest_contact(body: pymunk.Body) -> float:
    """The depth in px of the body's deepest contact in the last step."""
    depths = [0.0]
    body.each_arbiter(
        lambda arbiter: depths.extend(-p.distance for p in arbiter.contact_point_set.points)
    )
    return max(depths)


class PymunkShapes:
    def __init__(self, physics: CollisionWorld, space: pymunk.Space) -> None:
        self.physics, self.space = physics, space
        self._owners: dict[pymunk.Shape, Proxy | ChainSegment] = {}
        self._reported: dict[frozenset[pymunk.Shape], tuple[Contact, set[Proxy]]] = {}
        # Pairs of entities in a one-way contact that blocks, keyed by their two shapes.
        self.resting: dict[Hashable, frozenset[Record]] = {}
        self._types_with_callbacks = {0}
        self._seams: dict[pymunk.Body, list[Seam]] = {}
        self._floor_depths: dict[pymunk.Body, float] = {}  # px sunk, for bodies at a one-way seam

    def add_collider(self, body: pymunk.Body, proxy: Proxy, pieces: Pieces) -> None:
        flags = _LISTENS * (proxy.has_contact_rules or proxy.response == "platformer")
        flags |= _ONEWAY * proxy.oneway | _BOUNCY * (proxy.material.restitution > 0)
        material = None if proxy.response == "platformer" else proxy.material
        mask = 0 if proxy.sensor else proxy.mask
        for piece in pieces:
            shape = _make_shape(body, piece)
            shape.filter = pymunk.ShapeFilter(proxy.family, proxy.group, mask)
            self._add(shape, proxy, material, flags)

    def add_terrain(self, segment: ChainSegment) -> None:
        terrain_pieces = [edge.owner for edge in segment.edges]
        flags = _LISTENS * any(
            self.physics.proxy_of(terrain).has_contact_rules for terrain in terrain_pieces
        )
        flags |= _ONEWAY * bool(terrain_pieces[0].up) | _BOUNCY * (
            terrain_pieces[0].material.restitution > 0
        )
        flags |= _MIXED_MATERIALS * any(
            terrain.material is not terrain_pieces[0].material for terrain in terrain_pieces
        )
        segment.shape.filter = pymunk.ShapeFilter(categories=1)
        self._add(segment.shape, segment, terrain_pieces[0].material, flags)

    def _add(
        self,
        shape: pymunk.Shape,
        owner: Proxy | ChainSegment,
        material: Material | None,
        flags: int,
    ) -> None:
        shape.friction = math.sqrt(material.friction) if material else 0  # pymunk multiplies both
        if flags:
            self._set_type(shape, flags)
        self._owners[shape] = owner
        self.space.add(shape)

    def _set_type(self, shape: pymunk.Shape, flags: int) -> None:
        shape.collision_type = flags
        if flags not in self._types_with_callbacks:
            self._types_with_callbacks.add(flags)
            needs_pre_solve = flags & (_BOUNCY | _MIXED_MATERIALS | _AT_SEAM)
            callbacks: dict[str, Any] = {"pre_solve": self._pre_solve} if needs_pre_solve else {}
            if flags & (_LISTENS | _ONEWAY):
                callbacks |= {"begin": self._begin, "separate": self._separate}
            self.space.on_collision(flags, None, **callbacks)

    def set_seams(self, seams: dict[pymunk.Body, list[Seam]]) -> None:
        """Sets the seams near each body for the next step. Only these bodies get the callback."""
        for body in self._seams.keys() - seams.keys():
            for shape in body.shapes:
                self._set_type(shape, shape.collision_type & ~_AT_SEAM)
        for shape in (shape for body in seams for shape in body.shapes):
            if not shape.collision_type & _AT_SEAM:
                self._set_type(shape, shape.collision_type | _AT_SEAM)
        self._seams = seams
        self._floor_depths = {
            b: _deepest_contact(b) for b, near in seams.items() if any(s.is_oneway for s in near)
        }

    def _correct_at_seam(
        self, arbiter: pymunk.Arbiter, shapes: tuple[pymunk.Shape, pymunk.Shape]
    ) -> None:
        for side, shape in enumerate(shapes):
            if shape.body in self._seams:
                other = self._owners[shapes[1 - side]]
                if isinstance(other, ChainSegment) or not (other.is_body or other.response):
                    floor_depth = self._floor_depths.get(shape.body, 0)
                    dt = self.physics.world.dt
                    correct_contact(arbiter, side, self._seams[shape.body], floor_depth, dt)

    def remove(self, shape: pymunk.Shape) -> None:
        self.space.remove(shape)
        shape.body = None
        del self._owners[shape]

    @property
    def count(self) -> int:
        return len(self._owners)

    def record_of(self, shape: pymunk.Shape) -> Record | None:
        """For a segment of terrain that several pieces share, the first of them."""
        owner = self._owners.get(shape)
        if isinstance(owner, ChainSegment):
            return owner.edges[0].owner.record
        return owner.record if owner else None

    def stacked_on(self, floor: pymunk.Body) -> list[Proxy]:
        """The bodies stacked on `floor`, directly or on one another."""
        return self.pushed_by(floor, -self.space.gravity.normalized())

    def pushed_by(self, solid: pymunk.Body, direction: tuple[float, float]) -> list[Proxy]:
        """The bodies that touch `solid` in `direction`, directly or through one another."""
        stack, found = [solid], dict[Proxy, None]()

        def add(arbiter: pymunk.Arbiter) -> None:
            shape = arbiter.shapes[1]
            owner = self._owners[shape]
            is_ahead = arbiter.normal.dot(direction) > ONEWAY_COSINE
            if is_ahead and isinstance(owner, Proxy) and owner.is_body and owner not in found:
                assert shape.body
                found[owner] = None
                stack.append(shape.body)

        for body in stack:
            body.each_arbiter(add)
        return list(found)

    def is_resting(self, a: Proxy, b: Proxy) -> bool:
        return frozenset((a.record, b.record)) in self.resting.values()

    def _owner_at(self, shape: pymunk.Shape, point: Any) -> tuple[Proxy, Any]:
        """The shape's proxy at this point, and its up vector if it is one-way."""
        owner = self._owners[shape]
        if isinstance(owner, ChainSegment):
            terrain = owner.edge_at(point).owner
            return self.physics.proxy_of(terrain), terrain.up
        assert shape.body
        return owner, owner.oneway and -shape.body.rotation_vector.perpendicular()

    def _begin(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        """pymunk calls this twice for a contact if both shapes have the callback."""
        self._correct_at_seam(arbiter, shapes := arbiter.shapes)
        contact = arbiter.contact_point_set
        normal, point = contact.normal, contact.points[0].point_a
        (a, a_up), (b, b_up) = (self._owner_at(shape, point) for shape in shapes)
        if not (a.is_body or b.is_body) or frozenset(shapes) in self._reported:
            return
        first, second = (body.velocity_at_world_point(point) for body in arbiter.bodies)
        speed, dt = max((first - second).dot(normal), 0.0), self.physics.world.dt
        is_underfoot = normal.y > ONEWAY_COSINE if a.response else -normal.y > ONEWAY_COSINE
        if "platformer" in (a.response, b.response) and is_underfoot:
            # A platformer's weight is applied as a force. As a shape it would pin the body down.
            arbiter.process_collision = False
            return
        if a_up or b_up:
            depth = -min(point.distance for point in contact.points)
            floor_depth = sum(self._floor_depths.get(body, 0) for body in arbiter.bodies)
            was_inside = depth > speed * dt + BODY_SLOP + floor_depth and not self.is_resting(a, b)
            is_front = not a_up or normal.dot(a_up) > ONEWAY_COSINE
            is_front &= not b_up or -normal.dot(b_up) > ONEWAY_COSINE
            if was_inside or not is_front:
                arbiter.process_collision = False
                return
            self.resting[frozenset(shapes)] = frozenset((a.record, b.record))
        body = arbiter.bodies[b.is_body]  # against terrain, it is the only one that moves
        hit = dt, b, a, normal.x, normal.y, speed
        if tracked := self.physics.contacts.add_hit(*hit, False, lambda _: tuple(body.position)):
            tracked.shape_pairs += 1
            self._reported[frozenset(shapes)] = tracked, {a, b}

    def _separate(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        self.resting.pop(frozenset(arbiter.shapes), None)
        if reported := self._reported.pop(frozenset(arbiter.shapes), None):
            reported[0].shape_pairs -= 1

    def _pre_solve(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        shapes, point = arbiter.shapes, None
        flags = shapes[0].collision_type | shapes[1].collision_type
        if flags & _AT_SEAM:
            self._correct_at_seam(arbiter, shapes)
        if not flags & (_BOUNCY | _MIXED_MATERIALS):
            return
        if flags & _MIXED_MATERIALS:
            points = [contact.point_a for contact in arbiter.contact_point_set.points]
            point = (points[0] + points[-1]) / 2
        a, b = (self._owner_at(shape, point or shape.bb.center())[0] for shape in shapes)
        arbiter.restitution = max(a.material.restitution, b.material.restitution)
        if point is not None:
            arbiter.friction = math.sqrt(a.material.friction * b.material.friction)
            reported = self._reported.get(frozenset(shapes))
            if reported and reported[1] != {a, b}:  # slid on to another piece of terrain
                self._separate(arbiter, space, data)
                self._begin(arbiter, space, data)
