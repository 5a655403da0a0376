"""A collider's course through one tick, and what two courses do to each other."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from engine.features.physics.colliders import Pieces, Proxy, placed
from engine.geometry.curves import Point
from engine.geometry.sweep import GRAZE, Answer, difference

FRONT = 0.5  # the least cosine between a normal and "up" at which a one-way thing blocks
BODY_SLOP = 0.6  # px that a resting body may have sunk
PRESS = 0.05  # px left overlapping, so that the contact is found
_SUNK = 1e-3  # px; a mover that is deeper in a one-way thing is passing through

Leg = tuple[float, float, float, float, float]  # from this time: x, y, vx, vy


class Track:
    """In world space, with time in seconds from the start of the tick."""

    __slots__ = ("earlier", "legs", "pieces", "proxy", "up")

    def __init__(self, proxy: Proxy, leg: Leg, pieces: Pieces, up: Point | None = None) -> None:
        self.proxy = proxy
        self.legs = [leg]
        self.pieces = pieces
        self.up = up  # if it is one-way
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

    def blocks_towards(self, nx: float, ny: float) -> bool:
        """Whether it is solid on the side with this outward normal."""
        return self.up is None or nx * self.up[0] + ny * self.up[1] > FRONT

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


def separation(a: Track, b: Track, x: float, y: float) -> Answer:
    """With `a` at this offset from `b`. The normal is from `b` towards `a`."""
    least = (math.inf, 0.0, 0.0)
    for first in a.pieces:
        for second in b.pieces:
            least = min(least, difference(first, second).separation(x, y))
    return least


def gap(a: Track, b: Track, time: float) -> Answer:
    (ax, ay, _, _), (bx, by, _, _) = a.at(time), b.at(time)
    return separation(a, b, ax - bx, ay - by)


def _entries(a: Track, b: Track, start: float, leg: tuple[float, ...], limit: float) -> list[Hit]:
    x, y, vx, vy = leg
    found = []
    for first in a.pieces if vx or vy else ():
        for second in b.pieces:
            if hit := difference(first, second).impact(x, y, vx, vy, limit):
                time, nx, ny = hit
                found.append(Hit(start + time, nx, ny, -(vx * nx + vy * ny), b))
    return found


def _blocks(a: Track, b: Track, start: float, leg: tuple[float, ...], limit: float) -> list[Hit]:
    """`_entries`, less those that a one-way thing lets by."""
    hits = _entries(a, b, start, leg, limit)
    if hits and (a.up or b.up):
        # For a body, which turns and sinks a little, that has been settled beforehand.
        if not a.proxy.is_body and separation(a, b, *leg[:2])[0] < -_SUNK:
            return []
        hits = [h for h in hits if b.blocks_towards(h.nx, h.ny) and a.blocks_towards(-h.nx, -h.ny)]
    return hits


def _relative(a: Track, b: Track, time: float) -> tuple[float, ...]:
    (ax, ay, avx, avy), (bx, by, bvx, bvy) = a.at(time), b.at(time)
    return ax - bx, ay - by, avx - bvx, avy - bvy


def impacts(a: Track, b: Track, start: float, end: float) -> list[Hit]:
    """Where `b` stops `a`, for each pair of pieces, if both keep their courses."""
    return _blocks(a, b, start, _relative(a, b, start), end - start)


def cast(
    track: Track, x: float, y: float, dx: float, dy: float, others: Iterable[Track], time: float
) -> list[Hit]:
    """The first hits of a move among things held as they are at `time`. Times are from 0 to 1."""
    hits = []
    for other in others:
        other_x, other_y, _, _ = other.at(time)
        hits += _blocks(track, other, 0, (x - other_x, y - other_y, dx, dy), 1)
    return earliest(hits)


def earliest(hits: list[Hit]) -> list[Hit]:
    """Those at the first instant, hardest first."""
    first = min((hit.time for hit in hits), default=0)
    at_once = [hit for hit in hits if (hit.time - first) * hit.speed <= GRAZE]
    return [hit._replace(time=first) for hit in sorted(at_once, key=lambda hit: -hit.speed)]


def first_overlap(a: Track, b: Track, end: float) -> Hit | None:
    """When two things that do not stop each other first overlap, over all their legs."""
    distance, nx, ny = gap(a, b, 0)
    if distance < -GRAZE:
        _, _, vx, vy = _relative(a, b, 0)
        return Hit(0.0, nx, ny, max(-(vx * nx + vy * ny), 0.0), b)
    turns = sorted({leg[0] for leg in a.legs + b.legs})
    for start, stop in zip(turns, [*turns[1:], end], strict=True):
        if found := _entries(a, b, start, _relative(a, b, start), stop - start):
            return earliest(found)[0]
    return None
