"""Time of impact between rotating convex pieces, by conservative advancement.

Points and vectors are complex numbers, and spins are in radians a second.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

from engine.geometry.convex import Piece, disc, nearby_pieces
from engine.geometry.sweep import SLIDE_SLOP, TOUCH_DEPTH, MinkowskiDifference, minkowski_difference

LOOK_PAST_IMPACT = 0.01  # how long to keep looking after an impact, as a fraction of the search
_MOST_STEPS = 2_000


class Arm(NamedTuple):
    """A rotating vector from a pivot to a child. `velocity` is the child's own, local motion."""

    start: complex
    velocity: complex
    spin: float

    def at(self, time: float) -> complex:
        return (self.start + self.velocity * time) * cmath.rect(1, self.spin * time)


class Arc:
    """The motion that rotation adds to a straight path, from time 0 to `end`.

    The pieces spin about their origin. The arms, added together, swing that origin off the straight
    line, and back on to it at `end`.
    """

    def __init__(
        self, pieces: tuple[Piece, ...], spin: float = 0, arms: Iterable[Arm] = (), end: float = 1
    ) -> None:
        self.pieces, self.spin, self.end = pieces, spin, end  # the pieces as they are at time 0
        self.arms = [arm for arm in arms if arm.spin and (arm.start or arm.velocity)]
        self.chord_velocity = sum(arm.at(end) - arm.start for arm in self.arms) / end
        # Upper bounds: `tip_speed` for corners about the origin, the others for `offset`.
        self.tip_speed = (
            abs(spin) * max(piece.corner_distance for piece in pieces) if spin and pieces else 0
        )
        self.speed, self.acceleration = abs(self.chord_velocity), 0.0
        for start, velocity, turning in self.arms:
            length = abs(start) + abs(velocity) * end
            self.speed += abs(turning) * length + abs(velocity)
            self.acceleration += turning**2 * length + 2 * abs(turning * velocity)

    def offset(self, time: float) -> complex:
        """How far the origin is from the straight path at this time."""
        if not self.arms:
            return 0j
        return sum(arm.at(time) - arm.start for arm in self.arms) - self.chord_velocity * time

    def velocity(self, time: float) -> complex:
        """The rate of change of `offset`."""
        if not self.arms:
            return 0j
        offsets = (
            1j * arm.spin * arm.at(time) + arm.velocity * cmath.rect(1, arm.spin * time)
            for arm in self.arms
        )
        return sum(offsets) - self.chord_velocity

    def bounding_piece(self, piece: Piece, seconds: float) -> Piece:
        """A piece that does not rotate, and contains `piece` for the next `seconds`."""
        if not (self.spin or self.arms):
            return piece
        return disc(math.ceil(piece.corner_distance + piece.radius + self.speed * seconds))

    def rotated(self, piece: Piece, time: float) -> Piece:
        return piece.transformed(math.degrees(self.spin * time), 1, 1)

    def pieces_at(self, time: float) -> tuple[Piece, ...]:
        """The pieces at this time, relative to the point reached on the straight path."""
        if time == 0:
            return self.pieces
        offset = self.offset(time)
        turned = (self.rotated(piece, time) for piece in self.pieces)
        return tuple(piece.translated(offset.real, offset.imag) for piece in turned)


class Impact(NamedTuple):
    time: float
    normal: complex  # from the second piece towards the first
    speed: float  # closing speed along the normal
    depth: float  # px by which the last step overshot


def turning_impacts(
    a: Arc, b: Arc, position: complex, velocity: complex, start: float, end: float, skin: float
) -> list[Impact]:
    """When pairs of pieces first overlap, or overlap more than they did at `start`.

    `position` and `velocity` give `a`'s straight path at `start`, relative to `b`'s. A step
    overshoots by at most `skin` px, so a shallower graze may be missed. Impacts well after the
    first are left out.
    """
    origin, seconds = position - velocity * start, end - start
    position += a.offset(start) - b.offset(start)
    pairs = []
    for first in a.pieces:
        bounding, move = a.bounding_piece(first, seconds), velocity * seconds
        max_drift = (b.speed + b.tip_speed) * end  # of `b`'s pieces since time 0
        motion = position.real, position.imag, move.real, move.imag
        for second in nearby_pieces(bounding, b.pieces, *motion, max_drift + SLIDE_SLOP):
            outer = minkowski_difference(bounding, b.bounding_piece(second, seconds))
            if outer.separation(position.real, position.imag)[0] <= TOUCH_DEPTH:
                pairs.append((start, first, second))
            elif hit := outer.impact(*motion[:2], velocity.real, velocity.imag, seconds):
                pairs.append((start + hit[0], first, second))
    found = []
    for soonest, first, second in sorted(pairs, key=lambda pair: pair[0]):
        if soonest <= end and (
            impact := _advance(a, b, first, second, origin, velocity, soonest, end, skin)
        ):
            found.append(impact)
            end = min(impact.time + seconds * LOOK_PAST_IMPACT, end)
    return found


def _advance(
    a: Arc,
    b: Arc,
    first: Piece,
    second: Piece,
    origin: complex,
    linear_velocity: complex,
    time: float,
    end: float,
    skin: float,
) -> Impact | None:
    """Finds one pair's impact, in steps for which a separating line is sure to hold."""
    max_speed, allowed = abs(linear_velocity) + a.speed + b.speed, 0.0
    max_drift = a.speed + a.tip_speed + b.speed + b.tip_speed
    for step in range(_MOST_STEPS):
        position = origin + linear_velocity * time + a.offset(time) - b.offset(time)
        velocity = linear_velocity + a.velocity(time) - b.velocity(time)
        one, other = a.rotated(first, time), b.rotated(second, time)
        # Only the unrotated pair is worth caching.
        shape = MinkowskiDifference(one, other) if time else minkowski_difference(one, other)
        gap, nx, ny = shape.separation(position.real, position.imag)
        normal = complex(nx, ny)
        if step == 0:
            allowed = min(gap, 0)
        room, time_left = max(gap - allowed, 0) + skin, end - time
        if gap > (max_drift + max(-(linear_velocity / normal).real, 0)) * time_left + TOUCH_DEPTH:
            return None
        # The separating line may rotate with either piece. Both bounds are safe, so use the better.
        speeds, waits = zip(
            _approach(one, a, b, position, velocity, normal, max_speed, room, time_left),
            _approach(other, b, a, -position, -velocity, -normal, max_speed, room, time_left),
            strict=True,
        )
        starts_closing = step == 0 and gap <= TOUCH_DEPTH and min(speeds) > TOUCH_DEPTH
        if gap < allowed - TOUCH_DEPTH or starts_closing:
            return Impact(time, normal, min(speeds), max(allowed - gap, 0))
        if time_left <= 0:
            return None
        time = min(time + max(waits), end)
    return None


def _approach(
    piece: Piece,
    arc: Arc,
    other: Arc,
    position: complex,
    velocity: complex,
    normal: complex,
    max_speed: float,
    room: float,
    time_left: float,
) -> tuple[float, float]:
    """A piece's closing speed on a separating line that rotates with `other`, and a safe step.

    The step is the least time in which the piece could get `room` px nearer, up to `time_left`.
    """
    to_normal_axis, turning = normal.conjugate(), abs(other.spin)
    corners = [complex(*corner) for corner in piece.corners]
    lowest = min((corner * to_normal_axis).real for corner in corners)
    closing, wait = -math.inf, min(time_left, 1 / turning) if turning else time_left
    for corner in corners:
        height = (corner * to_normal_axis).real - lowest
        relative = velocity + 1j * (arc.spin * corner - other.spin * (position + corner))
        rising = (relative * to_normal_axis).real
        if height < TOUCH_DEPTH:
            closing = max(closing, -rising)
        speed = max_speed + abs(arc.spin * corner)
        acceleration = (
            arc.acceleration
            + other.acceleration
            + arc.spin**2 * abs(corner)
            + turning * (2 * speed + turning * (abs(position + corner) + speed * wait))
        )
        drop = room + height
        if drop + rising * wait - acceleration * wait**2 / 2 < 0:
            wait = 2 * drop / (math.sqrt(rising**2 + 2 * acceleration * drop) - rising)
    return closing, wait
