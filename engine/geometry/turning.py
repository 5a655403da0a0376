"""Time of impact between convex pieces that turn, by conservative advancement.

Points and vectors are complex numbers, and spins are in radians a second.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

from engine.geometry.convex import Piece, disc, near
from engine.geometry.sweep import GRAZE, LIP, Difference, difference

AFTERWARDS = 0.01  # of the time that is searched: how far past one impact to look for others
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
            abs(spin) * max(piece.corner_reach for piece in pieces) if spin and pieces else 0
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

    def cover(self, piece: Piece, seconds: float) -> Piece:
        """One that does not turn, and holds this piece for so long."""
        if not (self.spin or self.arms):
            return piece
        return disc(math.ceil(piece.corner_reach + piece.radius + self.speed * seconds))

    def turned(self, piece: Piece, time: float) -> Piece:
        return piece.placed(math.degrees(self.spin * time), 1, 1)

    def pieces_at(self, time: float) -> tuple[Piece, ...]:
        """From the point that the straight course has reached."""
        if time == 0:
            return self.pieces
        offset = self.offset(time)
        turned = (self.turned(piece, time) for piece in self.pieces)
        return tuple(piece.moved(offset.real, offset.imag) for piece in turned)


class Impact(NamedTuple):
    time: float
    normal: complex  # from the second towards the first
    speed: float  # of closing
    depth: float  # by which the last step went too far


def turning_impacts(
    a: Arc, b: Arc, place: complex, velocity: complex, start: float, end: float, skin: float
) -> list[Impact]:
    """When pairs of pieces first overlap, or overlap more than they did at `start`.

    `place` and `velocity` are those of `a`'s straight course at `start`, seen from `b`'s. A step
    overlaps them by at most `skin` px, so a graze that is shallower may be missed. Impacts that
    are well after the first are left out.
    """
    origin, seconds = place - velocity * start, end - start
    place += a.offset(start) - b.offset(start)
    pairs = []
    for first in a.pieces:
        cover, move = a.cover(first, seconds), velocity * seconds
        straying = (b.speed + b.tip_speed) * end  # from where its pieces were at time 0
        for second in near(
            cover, b.pieces, place.real, place.imag, move.real, move.imag, straying + LIP
        ):
            outer = difference(cover, b.cover(second, seconds))
            if outer.separation(place.real, place.imag)[0] <= GRAZE:
                pairs.append((start, first, second))
            elif hit := outer.impact(place.real, place.imag, velocity.real, velocity.imag, seconds):
                pairs.append((start + hit[0], first, second))
    found = []
    for soonest, first, second in sorted(pairs, key=lambda pair: pair[0]):
        if soonest <= end and (
            impact := _advance(a, b, first, second, origin, velocity, soonest, end, skin)
        ):
            found.append(impact)
            end = min(impact.time + seconds * AFTERWARDS, end)
    return found


def _advance(
    a: Arc,
    b: Arc,
    first: Piece,
    second: Piece,
    origin: complex,
    course: complex,
    time: float,
    end: float,
    skin: float,
) -> Impact | None:
    """Steps as far as the line between the two is sure to keep them apart."""
    fastest, allowed = abs(course) + a.speed + b.speed, 0.0
    straying = a.speed + a.tip_speed + b.speed + b.tip_speed
    for step in range(_MOST_STEPS):
        place = origin + course * time + a.offset(time) - b.offset(time)
        velocity = course + a.velocity(time) - b.velocity(time)
        one, other = a.turned(first, time), b.turned(second, time)
        shape = Difference(one, other) if time else difference(one, other)  # which may be known
        gap, nx, ny = shape.separation(place.real, place.imag)
        normal = complex(nx, ny)
        if step == 0:
            allowed = min(gap, 0)
        room, left = max(gap - allowed, 0) + skin, end - time
        if gap > (straying + max(-(course / normal).real, 0)) * left + GRAZE:
            return None
        # The line may turn with either piece. Both answers are safe, so the better one counts.
        speeds, waits = zip(
            _approach(one, a, b, place, velocity, normal, fastest, room, left),
            _approach(other, b, a, -place, -velocity, -normal, fastest, room, left),
            strict=True,
        )
        if gap < allowed - GRAZE or (step == 0 and gap <= GRAZE and min(speeds) > GRAZE):
            return Impact(time, normal, min(speeds), max(allowed - gap, 0))
        if left <= 0:
            return None
        time = min(time + max(waits), end)
    return None


def _approach(
    piece: Piece,
    own: Arc,
    other: Arc,
    place: complex,
    velocity: complex,
    normal: complex,
    fastest: float,
    room: float,
    left: float,
) -> tuple[float, float]:
    """How fast a piece closes on a line that turns with `other`, and how long it is sure to take
    to get `room` nearer, up to the time that is `left`."""
    across, turning = normal.conjugate(), abs(other.spin)
    corners = [complex(*corner) for corner in piece.corners]
    lowest = min((corner * across).real for corner in corners)
    closing, wait = -math.inf, min(left, 1 / turning) if turning else left
    for corner in corners:
        height = (corner * across).real - lowest
        seen = velocity + 1j * (own.spin * corner - other.spin * (place + corner))
        rising = (seen * across).real
        if height < GRAZE:
            closing = max(closing, -rising)
        speed = fastest + abs(own.spin * corner)
        acceleration = (
            own.acceleration
            + other.acceleration
            + own.spin**2 * abs(corner)
            + turning * (2 * speed + turning * (abs(place + corner) + speed * wait))
        )
        drop = room + height
        if drop + rising * wait - acceleration * wait**2 / 2 < 0:
            wait = 2 * drop / (math.sqrt(rising**2 + 2 * acceleration * drop) - rising)
    return closing, wait
