"""Keeps bodies from catching where solids abut.

A body rests a little sunk in its floor, so pymunk finds it hitting the side of the next block.
Where solids meet, such a contact is turned to face as the surface that they make together does.
Points and vectors are complex numbers.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pymunk

from engine.features.physics.colliders import Proxy
from engine.features.physics.solids import Solids
from engine.features.physics.tracks import BODY_SLOP, Track, separation
from engine.geometry.boxes import overlaps
from engine.geometry.pose import Pose

_FLUSH = 0.05  # px that two surfaces may be out of line, or apart
_ALONG = 0.5  # px from a corner at which its faces are tested for being covered
_NEAR = 1.0  # px from a seam within which a contact belongs to it
_OUTWARDS = np.array([[-1], [-1], [1], [1]])


class Seam(NamedTuple):
    point: complex
    normals: list[complex]  # of the faces that are not covered
    is_oneway: bool  # in part, so that a body may be passing through it


def _dot(a: complex, b: complex) -> float:
    return (a.conjugate() * b).real


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


class Seams:
    def __init__(self, solids: Solids) -> None:
        self.solids, self.colliders = solids, solids.colliders
        self._known: dict[tuple[complex, int], Seam | None] = {}  # by point and collision mask
        # Of the solid colliders. They are worked out again only when those change.
        self._corners: Any = None  # x and y in its owner's terms, and the owner's number
        self._poses: Any = None
        self._points: Any = None  # the corners in the world, as boxes
        self._boxes: Any = None

    def forget(self) -> None:
        """Solids or terrain have come or gone."""
        self._corners = None

    def find(self, places: Any, sizes: Any) -> dict[Proxy, list[Seam]]:
        """The seams that each body may touch, given every collider's x, y and angle, and its scale
        and mirror."""
        colliders, ground = self.colliders, self.solids.ground
        bodies, at, pushers = colliders.bodies, colliders.body_index, colliders.pushers
        near: dict[Proxy, list[Seam]] = {}
        if not (len(pushers) and len(bodies)):
            return near
        self._place(np.concatenate([places.take(pushers, axis=1), sizes.take(pushers, axis=1)]))
        centres, radii = places[:2, at], colliders.outer[at] * sizes[0, at] + _NEAR
        crowd = np.concatenate([centres.min(axis=1), centres.max(axis=1)])[:, None]
        if not (ground.cells or len(overlaps(crowd + radii.max() * _OUTWARDS, self._points)[0])):
            return near
        boxes = np.concatenate([centres - radii, centres + radii])
        numbers, corners = overlaps(boxes, self._points)
        points = (self._points[0, corners] + 1j * self._points[1, corners]).tolist()
        pairs = list(zip(numbers.tolist(), points, strict=True))
        for number in np.unique(overlaps(boxes, self._boxes)[0]).tolist() if ground.cells else ():
            edges = ground.edges_over(boxes[:, number].tolist())
            pairs += [(number, complex(*end)) for edge in edges for end in (edge.start, edge.end)]
        known, self._known = self._known, {}
        for number, point in dict.fromkeys(pairs):
            body = colliders.at(bodies.item(number))
            if (key := (point, body.mask)) not in known:
                known[key] = self._seam_at(point, body)
            seam = self._known[key] = known[key]
            if seam:
                near.setdefault(body, []).append(seam)
        return near

    def _place(self, poses: Any) -> None:
        colliders, before = self.colliders, self._boxes
        if self._corners is None:
            corners = [
                (*corner, number)
                for number, at in enumerate(colliders.pushers.tolist())
                for piece in colliders.at(at).pieces
                if not piece.radius
                for corner in piece.corners
            ]
            self._corners, self._known = np.reshape(corners, (-1, 3)).T, {}
        elif np.array_equal(poses, self._poses):
            return
        owners = Pose(*poses[:, self._corners[2].astype(np.intp)])
        self._points = np.tile(np.add(owners[:2], owners.apply(*self._corners[:2])), (2, 1))
        self._boxes = colliders.extents_of(Pose(*poses), colliders.pushers) + np.tile(
            poses[:2], (2, 1)
        )
        if self._known:
            moved = (poses != self._poses).any(axis=0)
            swept = np.hstack([before[:, moved], self._boxes[:, moved]]) + _NEAR * _OUTWARDS
            keys = list(self._known)
            spots = np.transpose([(point.real, point.imag) * 2 for point, _ in keys])
            for number in np.unique(overlaps(spots, swept)[0]).tolist():
                del self._known[keys[number]]
        self._poses = poses

    def _seam_at(self, point: complex, body: Proxy) -> Seam | None:
        """None if no face is covered there, or all are."""
        colliders, x, y = self.colliders, point.real, point.imag
        box = x - _NEAR, y - _NEAR, x + _NEAR, y + _NEAR
        numbers = overlaps(np.reshape(box, (4, 1)), self._boxes)[1].tolist()
        near = [Track.still(colliders.at(colliders.pushers[n]), self._poses[:, n]) for n in numbers]
        near = [t for t in near + self.solids.terrain_in(box) if body.mask & t.proxy.group]
        if sum(len(track.pieces) for track in near) < 2:
            return None
        faces = {track: list(_faces_through(track, point)) for track in near}
        for track in near:  # a one-way thing counts only where its front is
            if track.up and not any(track.blocks_towards(n.real, n.imag) for _, n in faces[track]):
                del faces[track]
        is_oneway = any(track.up for track in faces)
        all_faces = [face for own in faces.values() for face in own]
        normals = [
            normal
            for spot, normal in all_faces
            if not self._is_covered(spot + normal * _FLUSH * 1.2, list(faces), is_oneway)
        ]
        return Seam(point, normals, is_oneway) if 0 < len(normals) < len(all_faces) else None

    def _is_covered(self, spot: complex, solids: list[Track], by_oneway: bool) -> bool:
        probe = self.solids.probe(0, 0)
        for solid in solids:
            x, y, _, _ = solid.at(0)
            if solid.proxy.pieces and separation(probe, solid, spot.real - x, spot.imag - y)[0] < 0:
                return True
        return self.solids.ground.slab_at(spot.real, spot.imag, by_oneway) is not None


def _faces_through(track: Track, point: complex) -> Iterator[tuple[complex, complex]]:
    """For each way that a face leads from the point: a spot on the face, and its normal."""
    origin, is_terrain = complex(*track.at(0)[:2]), not track.proxy.pieces
    for piece in (piece for piece in track.pieces if not piece.radius):
        for a, b in piece.edges[:1] if is_terrain else piece.edges:
            start, side = origin + complex(*a), complex(*b) - complex(*a)
            length = abs(side)
            seen = (point - start) / (side / length)
            if abs(seen.imag) <= _FLUSH and -_FLUSH <= seen.real <= length + _FLUSH:
                spots = [s for s in (seen.real - _ALONG, seen.real + _ALONG) if 0 < s < length]
                for along in spots or [length / 2]:
                    yield start + side * along / length, side / length * -1j


def smooth(arbiter: pymunk.Arbiter, side: int, seams: list[Seam], sunk: float, dt: float) -> None:
    """Corrects a body's contact with a solid, if it is at one of these seams and faces a way that
    the surface does not.

    `side` is the index of the body's shape, and `sunk` how deep it was in its floor before.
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
        spots = [pair[side] + (normal - nearest) * radius for pair in ends]
        heights = [_dot(spot - point, nearest) for spot in spots]
        if is_oneway:
            closing = _dot(
                complex(*(arbiter.bodies[1 - side].velocity - shape.body.velocity)), nearest
            )
            if -min(heights) > max(closing, 0) * dt + BODY_SLOP + sunk:
                return  # it is passing through
        for each, spot, height in zip(contact.points, spots, heights, strict=True):
            own, other = (pymunk.Vec2d(p.real, p.imag) for p in (spot, spot - nearest * height))
            each.point_a, each.point_b = (other, own) if side else (own, other)
            each.distance = height
        contact.normal = pymunk.Vec2d(nearest.real, nearest.imag) * sign
        arbiter.contact_point_set = contact
        return


def _is_between(normal: complex, normals: list[complex]) -> bool:
    return any(
        _cross(a, normal) * _cross(normal, b) > 0 and _dot(a + b, normal) > 0
        for a, b in combinations(normals, 2)
    )
