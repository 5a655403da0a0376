"""Prevents ghost collisions: bodies snagging on the seam where two solids meet.

A body rests slightly sunk in its floor, so pymunk sees it hit the side of the next block. At a
seam, such a contact's normal is replaced by the normal of the combined surface. Points and vectors
are complex numbers.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pymunk

from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.swept_shapes import BODY_SLOP, SweptShape, separation
from engine.geometry.boxes import OUTWARDS, overlaps
from engine.geometry.pose import Pose

_FLUSH = 0.05  # px by which two surfaces may be misaligned, or apart, and still form a seam
_SAMPLE_OFFSET = 0.5  # px from a corner at which to test whether a face is covered
_NEAR = 1.0  # px from a seam within which a contact belongs to it


class Seam(NamedTuple):
    point: complex
    normals: list[complex]  # of the exposed faces
    is_oneway: bool  # a solid here is one-way, so a body may be passing through


def _dot(a: complex, b: complex) -> float:
    return (a.conjugate() * b).real


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


class Seams:
    """Finds and caches the corners at which kinematic solids meet each other, or terrain."""

    def __init__(self, physics: CollisionWorld) -> None:
        self.physics, self.colliders = physics, physics.colliders
        self._cache: dict[tuple[complex, int], Seam | None] = {}  # by point and collision mask
        # Geometry of the kinematic colliders, recomputed only when they change.
        self._corners: Any = None  # local x and y, and the owner's position in `kinematics`
        self._poses: Any = None
        self._points: Any = None  # the corners in world space, as boxes of no size
        self._boxes: Any = None

    def invalidate(self) -> None:
        """Call this when solids or terrain are added or removed."""
        self._corners = None

    def find(self, poses: Any, sizes: Any) -> dict[Proxy, list[Seam]]:
        """The seams near each body. `poses` has rows x, y and angle; `sizes` scale and mirror."""
        colliders, terrain_map = self.colliders, self.physics.terrain_map
        bodies, kinematics = colliders.bodies, colliders.kinematics
        near: dict[Proxy, list[Seam]] = {}
        if not (len(kinematics) and len(bodies)):
            return near
        self._update_corners(np.concatenate([a.take(kinematics, axis=1) for a in (poses, sizes)]))
        indices = colliders.body_index
        centres = poses[:2, indices]
        radii = colliders.outer_radius[indices] * sizes[0, indices] + _NEAR
        all_centres = np.concatenate([centres.min(axis=1), centres.max(axis=1)])[:, None]
        around_all = all_centres + radii.max() * OUTWARDS
        if not (terrain_map.has_terrain or len(overlaps(around_all, self._points)[0])):
            return near
        boxes = np.concatenate([centres - radii, centres + radii])
        numbers, corners = overlaps(boxes, self._points)
        points = (self._points[0, corners] + 1j * self._points[1, corners]).tolist()
        pairs = list(zip(numbers.tolist(), points, strict=True))
        for number in (
            np.unique(overlaps(boxes, self._boxes)[0]).tolist() if terrain_map.has_terrain else ()
        ):
            edges = terrain_map.edges_over(boxes[:, number].tolist())
            pairs += [(number, complex(*end)) for edge in edges for end in (edge.start, edge.end)]
        cache, self._cache = self._cache, {}
        for number, point in dict.fromkeys(pairs):
            body = colliders.proxy_at(bodies.item(number))
            if (key := (point, body.mask)) not in cache:
                cache[key] = self._seam_at(point, body)
            seam = self._cache[key] = cache[key]
            if seam:
                near.setdefault(body, []).append(seam)
        return near

    def _update_corners(self, poses: Any) -> None:
        colliders, before = self.colliders, self._boxes
        if self._corners is None:
            corners = [
                (*corner, number)
                for number, i in enumerate(colliders.kinematics.tolist())
                for piece in colliders.proxy_at(i).pieces
                if not piece.radius
                for corner in piece.corners
            ]
            self._corners, self._cache = np.reshape(corners, (-1, 3)).T, {}
        elif np.array_equal(poses, self._poses):
            return
        owners = Pose(*poses[:, self._corners[2].astype(np.intp)])
        self._points = np.tile(np.add(owners[:2], owners.apply(*self._corners[:2])), (2, 1))
        extents = colliders.extents_of(Pose(*poses), colliders.kinematics)
        self._boxes = extents + np.tile(poses[:2], (2, 1))
        if self._cache:
            moved = (poses != self._poses).any(axis=0)
            swept = np.hstack([before[:, moved], self._boxes[:, moved]]) + _NEAR * OUTWARDS
            keys = list(self._cache)
            samples = np.transpose([(point.real, point.imag) * 2 for point, _ in keys])
            for number in np.unique(overlaps(samples, swept)[0]).tolist():
                del self._cache[keys[number]]
        self._poses = poses

    def _seam_at(self, point: complex, body: Proxy) -> Seam | None:
        """The seam at a corner. None unless some faces there are covered and others exposed."""
        colliders, x, y = self.colliders, point.real, point.imag
        box = x - _NEAR, y - _NEAR, x + _NEAR, y + _NEAR
        numbers = overlaps(np.reshape(box, (4, 1)), self._boxes)[1].tolist()
        proxies = map(colliders.proxy_at, colliders.kinematics[numbers].tolist())
        near = list(map(SweptShape.still, proxies, self._poses[:, numbers].T))
        near = [t for t in near + self.physics.terrain_in(box) if body.mask & t.proxy.group]
        if sum(len(shape.pieces) for shape in near) < 2:
            return None
        faces = {shape: list(_faces_through(shape, point)) for shape in near}
        for shape in near:  # a one-way collider counts only on its solid side
            if shape.up and not any(shape.blocks_towards(n.real, n.imag) for _, n in faces[shape]):
                del faces[shape]
        is_oneway = any(shape.up for shape in faces)
        all_faces = [face for shape_faces in faces.values() for face in shape_faces]
        normals = [
            normal
            for sample, normal in all_faces
            if not self._is_covered(sample + normal * _FLUSH * 1.2, list(faces), is_oneway)
        ]
        return Seam(point, normals, is_oneway) if 0 < len(normals) < len(all_faces) else None

    def _is_covered(self, sample: complex, solids: list[SweptShape], by_oneway: bool) -> bool:
        probe = self.physics.probe(0, 0)
        for solid in solids:
            x, y, _, _ = solid.motion_at(0)
            dx, dy = sample.real - x, sample.imag - y
            if solid.proxy.pieces and separation(probe, solid, dx, dy)[0] < 0:
                return True
        return self.physics.terrain_map.piece_at(sample.real, sample.imag, by_oneway) is not None


def _faces_through(shape: SweptShape, point: complex) -> Iterator[tuple[complex, complex]]:
    """For each face that leads away from the point: a sample point on it, and its normal."""
    origin, is_terrain = complex(*shape.motion_at(0)[:2]), not shape.proxy.pieces
    for piece in (piece for piece in shape.pieces if not piece.radius):
        for a, b in piece.edges[:1] if is_terrain else piece.edges:
            start, side = origin + complex(*a), complex(*b) - complex(*a)
            length = abs(side)
            local = (point - start) / (side / length)
            if abs(local.imag) <= _FLUSH and -_FLUSH <= local.real <= length + _FLUSH:
                either_side = local.real - _SAMPLE_OFFSET, local.real + _SAMPLE_OFFSET
                samples = [along for along in either_side if 0 < along < length]
                for along in samples or [length / 2]:
                    yield start + side * along / length, side / length * -1j


def correct_contact(
    arbiter: pymunk.Arbiter, side: int, seams: list[Seam], floor_depth: float, dt: float
) -> None:
    """Corrects a body's contact at one of these seams, if no exposed face has its normal.

    `side` is the index of the body's shape in the arbiter. `floor_depth` is how far the body had
    already sunk into its floor.
    """
    contact, shape = arbiter.contact_point_set, arbiter.shapes[side]
    sign = 1 if side else -1  # pymunk's normal points from the first shape to the second
    normal = complex(*contact.normal) * sign
    ends = [(complex(*each.point_a), complex(*each.point_b)) for each in contact.points]
    assert shape.body
    middle = complex(*shape.body.local_to_world(shape.center_of_gravity))
    for point, normals, is_oneway in seams:
        if all(abs(pair[1 - side] - point) > _NEAR for pair in ends):
            continue
        nearest = max(normals, key=lambda each: _dot(each, normal))
        if abs(nearest - normal) < 1e-9 or _is_between(normal, normals):
            return
        if _dot(middle - point, nearest) <= 0:
            continue
        radius: float = getattr(shape, "radius", 0)
        samples = [pair[side] + (normal - nearest) * radius for pair in ends]
        heights = [_dot(sample - point, nearest) for sample in samples]
        if is_oneway:
            relative_velocity = arbiter.bodies[1 - side].velocity - shape.body.velocity
            closing = _dot(complex(*relative_velocity), nearest)
            if -min(heights) > max(closing, 0) * dt + BODY_SLOP + floor_depth:
                return  # the body is passing through a one-way solid
        for each, sample, height in zip(contact.points, samples, heights, strict=True):
            surface = sample - nearest * height
            on_body, on_solid = (pymunk.Vec2d(p.real, p.imag) for p in (sample, surface))
            each.point_a, each.point_b = (on_solid, on_body) if side else (on_body, on_solid)
            each.distance = height
        contact.normal = pymunk.Vec2d(nearest.real, nearest.imag) * sign
        arbiter.contact_point_set = contact
        return


def _is_between(normal: complex, normals: list[complex]) -> bool:
    return any(
        _cross(a, normal) * _cross(normal, b) > 0 and _dot(a + b, normal) > 0
        for a, b in combinations(normals, 2)
    )
