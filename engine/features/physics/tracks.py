"""A collider's course through one tick, and what two courses do to each other."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from engine.features.physics.colliders import Pieces, Proxy, placed
from engine.geometry.convex import near
from engine.geometry.curves import Point
from engine.geometry.sweep import GRAZE, LIP, Answer, difference
from engine.geometry.turning import AFTERWARDS, Arc, turning_impacts

FRONT = 0.5  # the least cosine between a normal and "up" at which a one-way thing blocks
BODY_SLOP = 0.6  # px that a resting body may have sunk
PRESS = 0.05  # px left overlapping, so that the contact is found
_FAR = 1.0  # px; no sweep asks how much larger than this a gap is
_SKIN = 0.1  # px; how finely turning is swept
_SUNK = 2 * LIP  # px; a mover that is deeper in a one-way thing is passing through

Leg = tuple[float, float, float, float, float]  # from this time: x, y, vx, vy


class Track:
    """In world space, with time in seconds from the start of the tick."""

    __slots__ = ("arc", "earlier", "legs", "pieces", "proxy", "skin", "up")

    def __init__(self, proxy: Proxy, leg: Leg, pieces: Pieces, up: Point | None = None) -> None:
        self.proxy = proxy
        self.legs = [leg]
        self.pieces = pieces  # as it ends the tick
        self.up = up  # the same, if it is one-way
        self.arc: Arc | None = None  # if it turns, or a parent swings it
        self.skin = _SKIN
        self.earlier: Track | None = None  # if it is one-way: as it began the tick

    @classmethod
    def of(cls, proxy: Proxy, leg: Leg, angle: float, scale: float, mirror: float) -> "Track":
        radians = math.radians(angle)
        up = (math.sin(radians), -math.cos(radians)) if proxy.oneway else None
        return cls(proxy, leg, placed(proxy.pieces, angle, scale, mirror), up)

    @classmethod
    def still(cls, proxy: Proxy, pose: Iterable[float]) -> "Track":
        """At rest in this pose. A character's collider stays upright."""
        x, y, angle, scale, mirror = map(float, pose)
        angle *= proxy.response != "platformer"
        return cls.of(proxy, (0, x, y, 0, 0), angle, scale, mirror)

    def arc_at(self, time: float) -> Arc | None:
        return self.arc if self.arc and time < self.arc.end else None

    def pieces_at(self, time: float) -> Pieces:
        return self.arc.pieces_at(time) if self.arc and time < self.arc.end else self.pieces

    def up_at(self, time: float) -> Point | None:
        if not (self.up and (arc := self.arc_at(time))):
            return self.up
        up = complex(*self.up) * cmath.rect(1, arc.spin * (time - arc.end))
        return up.real, up.imag

    def blocks_towards(self, nx: float, ny: float, time: float = 0) -> bool:
        """Whether it is solid on the side with this outward normal."""
        up = self.up_at(time)
        return up is None or nx * up[0] + ny * up[1] > FRONT

    def stop_turning(self, time: float) -> None:
        """It goes straight on from where its arc has taken it."""
        if arc := self.arc_at(time):
            (x, y, vx, vy), offset = self.at(time), arc.offset(time)
            self.legs.append((time, x + offset.real, y + offset.imag, vx, vy))
            self.pieces = tuple(arc.turned(piece, time) for piece in arc.pieces)
            self.up, arc.end = self.up_at(time), time

    def at(self, time: float) -> tuple[float, float, float, float]:
        """Position and velocity."""
        start, x, y, vx, vy = self.legs[-1]
        if start > time:
            start, x, y, vx, vy = self.legs[bisect_right(self.legs, (time, math.inf)) - 1]
        return x + vx * (time - start), y + vy * (time - start), vx, vy

    @property
    def pushes(self) -> bool:
        return not (self.proxy.response or self.proxy.is_body)


class Hit(NamedTuple):
    time: float
    nx: float  # from `other`
    ny: float
    speed: float  # of closing
    other: Track
    swing: float = 0  # the part of that speed that comes from turning
    depth: float = 0  # px of overlap; a hit between things that turn is found a little late


def separation(
    a: Track, b: Track, x: float, y: float, time: float = 0, far: float = _FAR
) -> Answer:
    """With `a` at this offset from `b`. The normal is from `b` towards `a`.

    A gap of more than `far` may be given as infinity.
    """
    least, seconds = (math.inf, 0.0, 0.0), b.pieces_at(time)
    for first in a.pieces_at(time):
        for second in near(first, seconds, x, y, 0, 0, far):
            least = min(least, difference(first, second).separation(x, y))
    return least


def gap(a: Track, b: Track, time: float) -> Answer:
    (ax, ay, _, _), (bx, by, _, _) = a.at(time), b.at(time)
    return separation(a, b, ax - bx, ay - by, time)


def _straight_hits(
    firsts: Pieces, seconds: Pieces, b: Track, start: float, leg: tuple[float, ...], limit: float
) -> list[Hit]:
    x, y, vx, vy = leg
    found = []
    for first in firsts if vx or vy else ():
        for second in near(first, seconds, x, y, vx * limit, vy * limit, LIP):
            if hit := difference(first, second).impact(x, y, vx, vy, limit):
                time, nx, ny = hit
                found.append(Hit(start + time, nx, ny, -(vx * nx + vy * ny), b))
    return found


def _entries(a: Track, b: Track, start: float, end: float) -> list[Hit]:
    """Where each pair of pieces first meets, if both tracks keep their courses."""
    x, y, vx, vy = leg = _relative(a, b, start)
    if not ((a.arc or b.arc) and (a.arc_at(start) or b.arc_at(start))):
        return _straight_hits(a.pieces, b.pieces, b, start, leg, end - start)
    first, second = (track.arc_at(start) or Arc(track.pieces) for track in (a, b))
    found = turning_impacts(first, second, complex(x, y), complex(vx, vy), start, end, a.skin)
    return [
        Hit(time, n.real, n.imag, max(speed, 0), b, speed + vx * n.real + vy * n.imag, depth)
        for time, n, speed, depth in found
    ]


def _is_passing(a: Track, b: Track, x: float, y: float, time: float) -> bool:
    """Whether one is on its way through the other, which is one-way."""
    # For a body, which turns and sinks a little, that has been settled beforehand.
    return not a.proxy.is_body and separation(a, b, x, y, time)[0] < -_SUNK


def _faces(a: Track, hit: Hit, time: float) -> bool:
    nx, ny = hit.nx, hit.ny
    return hit.other.blocks_towards(nx, ny, time) and a.blocks_towards(-nx, -ny, time)


def _relative(a: Track, b: Track, time: float) -> tuple[float, ...]:
    (ax, ay, avx, avy), (bx, by, bvx, bvy) = a.at(time), b.at(time)
    return ax - bx, ay - by, avx - bvx, avy - bvy


def impacts(a: Track, others: Iterable[Track], start: float, end: float) -> list[Hit]:
    """Where the others stop `a`, if all keep their courses. Later hits may be left out."""
    hits, turning = [], []
    for b in others:
        if a.arc or b.arc:
            turning.append(b)
        else:
            hits += _stops(a, b, start, end)
    for b in turning:  # which cost by the time that is searched
        soonest = min((hit.time for hit in hits), default=end)
        hits += _stops(a, b, start, min(soonest + (end - start) * AFTERWARDS, end))
    return hits


def _stops(a: Track, b: Track, start: float, end: float) -> list[Hit]:
    hits = _entries(a, b, start, end)
    if hits and (a.up or b.up):
        x, y, _, _ = _relative(a, b, start)
        return [] if _is_passing(a, b, x, y, start) else [h for h in hits if _faces(a, h, h.time)]
    return hits


def cast(
    track: Track, x: float, y: float, dx: float, dy: float, others: Iterable[Track], time: float
) -> list[Hit]:
    """The first hits of a move among things held as they are at `time`. Times are from 0 to 1."""
    hits, pieces = [], track.pieces_at(time)
    for other in others:
        other_x, other_y, _, _ = other.at(time)
        leg = x - other_x, y - other_y, dx, dy
        found = _straight_hits(pieces, other.pieces_at(time), other, 0, leg, 1)
        if found and (track.up or other.up):
            is_passing = _is_passing(track, other, leg[0], leg[1], time)
            found = [] if is_passing else [hit for hit in found if _faces(track, hit, time)]
        hits += found
    return earliest(hits)


def earliest(hits: list[Hit]) -> list[Hit]:
    """Those at the first instant, hardest first."""
    first = min((hit.time for hit in hits), default=0)
    at_once = [hit for hit in hits if (hit.time - first) * max(hit.speed, 1) <= GRAZE]
    return [hit._replace(time=first) for hit in sorted(at_once, key=lambda hit: -hit.speed)]


def first_overlap(a: Track, b: Track, end: float) -> Hit | None:
    """When two things that do not stop each other first overlap, over all their legs."""
    distance, nx, ny = gap(a, b, 0)
    if distance < -GRAZE:
        _, _, vx, vy = _relative(a, b, 0)
        return Hit(0.0, nx, ny, max(-(vx * nx + vy * ny), 0.0), b)
    turns = sorted({leg[0] for leg in a.legs + b.legs if leg[0] < end})
    for start, stop in zip(turns, [*turns[1:], end], strict=True):
        if found := _entries(a, b, start, stop):
            return earliest(found)[0]
    return None
