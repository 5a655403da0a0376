"""Time of impact between convex pieces that turn, by conservative advancement.

Points and vectors are complex numbers, and spins are in radians a second.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

from engine.geometry.convex import Piece, disc, nearby_pieces
from engine.geometry.sweep import SLIDE_SLOP, TOUCH_DEPTH, MinkowskiDifference, minkowski_difference

LOOK_PAST_IMPACT = 0.01  # of the time that is searched: how far past one impact to look for others
_MOST_STEPS = 2_000


class Arm(NamedTuple):
    """The way from a pivot to what it swings, which may also slide along the pivot's owner."""

    start: complex
    velocity: complex
    spin: float

    def at(self, time: float) -> complex:
        return (self.start + self.velocity * time) * cmath.rect(1, self.spin * time)


class Arc:
    """What turning adds to a straight course that lasts until `end`.

    The pieces spin about their origin. The arms, laid end to end, swing that origin off the
    straight line, and back on to it by `end`.
    """

    def __init__(
        self, pieces: tuple[Piece, ...], spin: float = 0, arms: Iterable[Arm] = (), end: float = 1
    ) -> None:
        self.pieces, self.spin, self.end = pieces, spin, end  # the pieces as they are at time 0
        self.arms = [arm for arm in arms if arm.spin and (arm.start or arm.velocity)]
        self.chord_velocity = sum(arm.at(end) - arm.start for arm in self.arms) / end
        # Upper bounds: for corners about the origin, and for the origin's departure from the line.
        self.tip_speed = (
            abs(spin) * max(piece.corner_distance for piece in pieces) if spin and pieces else 0
        )
        self.speed, self.acceleration = abs(self.chord_velocity), 0.0
        for start, velocity, turning in self.arms:
            length = abs(start) + abs(velocity) * end
            self.speed += abs(turning) * length + abs(velocity)
            self.acceleration += turning**2 * length + 2 * abs(turning * velocity)

    def offset(self, time: float) -> complex:
        if not self.arms:
            return 0j
        return sum(arm.at(time) - arm.start for arm in self.arms) - self.chord_velocity * time

    def velocity(self, time: float) -> complex:
        """Of the offset."""
        if not self.arms:
            return 0j
        offsets = (
            1j * arm.spin * arm.at(time) + arm.velocity * cmath.rect(1, arm.spin * time)
            for arm in self.arms
        )
        return sum(offsets) - self.chord_velocity

    def bounding_piece(self, piece: Piece, seconds: float) -> Piece:
        """One that does not turn, and holds this piece for so long."""
        if not (self.spin or self.arms):
            return piece
        return disc(math.ceil(piece.corner_distance + piece.radius + self.speed * seconds))

    def rotated(self, piece: Piece, time: float) -> Piece:
        return piece.transformed(math.degrees(self.spin * time), 1, 1)

    def pieces_at(self, time: float) -> tuple[Piece, ...]:
        """From the point that the straight course has reached."""
        if time == 0:
            return self.pieces
        offset = self.offset(time)
        turned = (self.rotated(piece, time) for piece in self.pieces)
        return tuple(piece.translated(offset.real, offset.imag) for piece in turned)


class Impact(NamedTuple):
    time: float
    normal: complex  # from the second towards the first
    speed: float  # of closing
    depth: float  # by which the last step went too far


def turning_impacts(
    a: Arc, b: Arc, position: complex, velocity: complex, start: float, end: float, skin: float
) -> list[Impact]:
    """When pairs of pieces first overlap, or overlap more than they did at `start`.

    `place` and `velocity` are those of `a`'s straight course at `start`, seen from `b`'s. A step
    overlaps them by at most `skin` px, so a graze that is shallower may be missed. Impacts that
    are well after the first are left out.
    """
    origin, seconds = position - velocity * start, end - start
    position += a.offset(start) - b.offset(start)
    pairs = []
    for first in a.pieces:
        bounding, move = a.bounding_piece(first, seconds), velocity * seconds
        max_drift = (b.speed + b.tip_speed) * end  # from where its pieces were at time 0
        for second in nearby_pieces(
            bounding,
            b.pieces,
            position.real,
            position.imag,
            move.real,
            move.imag,
            max_drift + SLIDE_SLOP,
        ):
            outer = minkowski_difference(bounding, b.bounding_piece(second, seconds))
            if outer.separation(position.real, position.imag)[0] <= TOUCH_DEPTH:
                pairs.append((start, first, second))
            elif hit := outer.impact(
                position.real, position.imag, velocity.real, velocity.imag, seconds
            ):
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
    """Steps as far as the line between the two is sure to keep them apart."""
    max_speed, allowed = abs(linear_velocity) + a.speed + b.speed, 0.0
    max_drift = a.speed + a.tip_speed + b.speed + b.tip_speed
    for step in range(_MOST_STEPS):
        position = origin + linear_velocity * time + a.offset(time) - b.offset(time)
        velocity = linear_velocity + a.velocity(time) - b.velocity(time)
        one, other = a.rotated(first, time), b.rotated(second, time)
        shape = (
            MinkowskiDifference(one, other) if time else minkowski_difference(one, other)
        )  # which may be known
        gap, nx, ny = shape.separation(position.real, position.imag)
        normal = complex(nx, ny)
        if step == 0:
            allowed = min(gap, 0)
        room, time_left = max(gap - allowed, 0) + skin, end - time
        if gap > (max_drift + max(-(linear_velocity / normal).real, 0)) * time_left + TOUCH_DEPTH:
            return None
        # The line may turn with either piece. Both answers are safe, so the better one counts.
        speeds, waits = zip(
            _approach(one, a, b, position, velocity, normal, max_speed, room, time_left),
            _approach(other, b, a, -position, -velocity, -normal, max_speed, room, time_left),
            strict=True,
        )
        if gap < allowed - TOUCH_DEPTH or (
            step == 0 and gap <= TOUCH_DEPTH and min(speeds) > TOUCH_DEPTH
        ):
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
    """How fast a piece closes on a line that turns with `other`, and how long it is sure to take
    to get `room` nearer, up to the time that is `left`."""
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
