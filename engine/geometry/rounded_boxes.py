"""Arrays of turned boxes with round corners, and the gaps between them.

That one shape is also a circle, a capsule and a line segment. Points are complex numbers.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.convex import Piece, bounds
from engine.geometry.pose import Pose
from engine.geometry.vectors import dot, lengths, unit, vectors

_GOLDEN_ANGLE = 2.399963  # radians; its multiples spread evenly round the circle
_ROUNDING = 1e-7  # px


class RoundedBoxes(NamedTuple):
    """Each is all the points within `radius` of a rectangle."""

    centre: Any
    axis: Any  # unit vector along the rectangle's width
    half_width: Any
    half_height: Any
    radius: Any

    @classmethod
    def around(cls, boxes: Any, radius: Any) -> "RoundedBoxes":
        """From a (4, n) array of left, top, right and bottom, and the radius of their corners."""
        left, top, right, bottom = boxes
        centre, axis = vectors((left + right) / 2, (top + bottom) / 2), np.ones(len(left), complex)
        return cls(centre, axis, (right - left) / 2 - radius, (bottom - top) / 2 - radius, radius)

    @classmethod
    def circles(cls, centre: Any, radius: Any) -> "RoundedBoxes":
        zeros = np.zeros(len(centre))
        return cls(centre, np.ones(len(centre), complex), zeros, zeros, radius)

    @classmethod
    def segments(cls, starts: Any, ends: Any, radius: Any) -> "RoundedBoxes":
        along, zeros = ends - starts, np.zeros(len(starts))
        return cls((starts + ends) / 2, unit(along), abs(along) / 2, zeros, radius + zeros)

    @classmethod
    def joined(cls, parts: list["RoundedBoxes"]) -> "RoundedBoxes":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, indices: Any) -> "RoundedBoxes":
        return RoundedBoxes(*[part[indices] for part in self])

    def placed(self, pose: Pose) -> "RoundedBoxes":
        """Takes each from its entity's space to the world's."""
        centre, axis = self.centre, self.axis
        if pose.angle.any() or pose.mirror.min(initial=1) < 0:
            turn = np.exp(1j * np.radians(pose.angle))
            centre, axis = (vectors(v.real * pose.mirror, v.imag) * turn for v in (centre, axis))
        sizes = (size * pose.scale for size in self[2:])
        return RoundedBoxes(centre * pose.scale + vectors(pose.x, pose.y), axis, *sizes)

    def extent(self, direction: Any) -> Any:
        """How far each reaches from its centre along a unit vector."""
        local = direction * self.axis.conjugate()
        return abs(local.real) * self.half_width + abs(local.imag) * self.half_height + self.radius

    def bounds(self, margin: Any) -> Any:
        """A (4, n) array of left, top, right and bottom, grown by `margin`."""
        cos, sin, margin = abs(self.axis.real), abs(self.axis.imag), self.radius + margin
        across = cos * self.half_width + sin * self.half_height + margin
        down = sin * self.half_width + cos * self.half_height + margin
        x, y = self.centre.real, self.centre.imag
        return np.array([x - across, y - down, x + across, y + down])

    def gaps_along(self, others: "RoundedBoxes", normal: Any) -> Any:
        """The gap to each of `others`, measured along a unit vector that points away from it."""
        apart = dot(self.centre - others.centre, normal)
        return apart - self.extent(normal) - others.extent(normal)

    def from_points(self, points: Any) -> tuple[Any, Any]:
        """The signed distance of a point from each, and the normal towards that point."""
        local = (points - self.centre) * self.axis.conjugate()
        distance, normal = _from_rectangle(local, self.half_width, self.half_height)
        return distance - self.radius, normal * self.axis

    def separation(self, first: Any, others: "RoundedBoxes", second: Any) -> tuple[Any, Any]:
        """For pairs of indices: the gap, negative for an overlap, and the normal towards `first`.

        Where two turned boxes meet corner to corner, the gap is a little less than the distance.
        """
        away = self.centre[first] - others.centre[second]
        if len(same := (away == 0).nonzero()[0]):  # give them a direction in which to part
            turns = np.exp(1j * _GOLDEN_ANGLE * np.array([first[same], -1 - second[same]]))
            away[same] = _ROUNDING * (turns[0] + turns[1] / 2)
        radius = self.radius[first] + others.radius[second]
        if not any(each.half_width.any() or each.half_height.any() for each in (self, others)):
            distance = lengths(away)
            return distance - radius, away * (1 / distance)
        width, height = self.half_width[first], self.half_height[first]
        other_width, other_height = others.half_width[second], others.half_height[second]
        if not (self.axis.imag.any() or others.axis.imag.any()):
            distance, normal = _from_rectangle(away, width + other_width, height + other_height)
            return distance - radius, normal
        axis, other_axis = self.axis[first], others.axis[second]
        turn = axis * other_axis.conjugate()
        cos, sin = abs(turn.real), abs(turn.imag)
        # In the frame of each in turn, the other counts as its bounding box.
        distance, normal = _from_rectangle(
            away * axis.conjugate(),
            width + cos * other_width + sin * other_height,
            height + sin * other_width + cos * other_height,
        )
        other_distance, other_normal = _from_rectangle(
            away * other_axis.conjugate(),
            other_width + cos * width + sin * height,
            other_height + sin * width + cos * height,
        )
        normal = np.where(distance > other_distance, normal * axis, other_normal * other_axis)
        return np.maximum(distance, other_distance) - radius, normal


def _from_rectangle(point: Any, half_width: Any, half_height: Any) -> tuple[Any, Any]:
    """The signed distance of each point from a rectangle at the origin, and the normal."""
    x, y = abs(point.real) - half_width, abs(point.imag) - half_height
    distance, nx = np.maximum(x, y), (x > y).astype(float)
    ny = 1 - nx
    corners = (np.minimum(x, y) > _ROUNDING).nonzero()[0]
    x, y = x[corners], y[corners]
    distance[corners] = length = np.sqrt(x * x + y * y)
    nx[corners], ny[corners] = x / length, y / length
    return distance, vectors(np.copysign(nx, point.real), np.copysign(ny, point.imag))


def is_rounded_box(pieces: tuple[Piece, ...]) -> bool:
    """Whether the pieces fill their bounding box, but for its rounded corners."""
    if len(pieces) != 1:
        return False
    xs, ys = map(set, zip(*pieces[0].corners, strict=True))
    return len(xs) * len(ys) == len(pieces[0].corners)


@lru_cache(maxsize=4096)
def as_rounded_boxes(pieces: tuple[Piece, ...]) -> RoundedBoxes:
    """One rounded box if the pieces form one, and otherwise a segment for each of their edges."""
    if is_rounded_box(pieces):
        return RoundedBoxes.around(np.reshape(bounds(pieces), (4, 1)), np.array([pieces[0].radius]))
    edges = [(complex(*a), complex(*b), piece.radius) for piece in pieces for a, b in piece.edges]
    starts, ends, radius = np.reshape(np.array(edges, complex), (-1, 3)).T
    return RoundedBoxes.segments(starts, ends, radius.real)
