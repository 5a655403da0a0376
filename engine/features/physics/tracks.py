"""A collider's course through one tick, and what two courses do to each other."""

import math
from bisect import bisect_right

from engine.features.physics.colliders import Proxy, placed
from engine.geometry.sweep import GRAZE, Answer, difference

Leg = tuple[float, float, float, float, float]  # from this time: x, y, vx, vy


class Track:
    """In world space, with time in seconds from the start of the tick."""

    __slots__ = ("legs", "pieces", "proxy")

    def __init__(self, proxy: Proxy, leg: Leg, angle: float, scale: float, mirror: float) -> None:
        self.proxy = proxy
        self.legs = [leg]
        self.pieces = placed(proxy.outline, angle, scale, mirror)

    def at(self, time: float) -> tuple[float, float, float, float]:
        """Position and velocity."""
        start, x, y, vx, vy = self.legs[-1]
        if start > time:
            start, x, y, vx, vy = self.legs[bisect_right(self.legs, (time, math.inf)) - 1]
        return x + vx * (time - start), y + vy * (time - start), vx, vy


def gap(a: Track, b: Track, time: float) -> Answer:
    """The least separation, with the normal from `b` towards `a`."""
    (ax, ay, _, _), (bx, by, _, _) = a.at(time), b.at(time)
    least = (math.inf, 0.0, 0.0)
    for first in a.pieces:
        for second in b.pieces:
            least = min(least, difference(first, second).separation(ax - bx, ay - by))
    return least


def impacts(a: Track, b: Track, start: float, end: float) -> list[tuple[float, ...]]:
    """Time, normal and closing speed for each pair of pieces, if both keep their courses."""
    (ax, ay, avx, avy), (bx, by, bvx, bvy) = a.at(start), b.at(start)
    vx, vy = avx - bvx, avy - bvy
    found: list[tuple[float, ...]] = []
    if vx or vy:
        for first in a.pieces:
            for second in b.pieces:
                if hit := difference(first, second).impact(ax - bx, ay - by, vx, vy, end - start):
                    time, nx, ny = hit
                    found.append((start + time, nx, ny, -(vx * nx + vy * ny)))
    return found


def first_overlap(a: Track, b: Track, end: float) -> tuple[float, ...] | None:
    """When two things that do not stop each other first overlap, over all their legs."""
    distance, nx, ny = gap(a, b, 0)
    if distance < -GRAZE:
        (_, _, avx, avy), (_, _, bvx, bvy) = a.at(0), b.at(0)
        return 0.0, nx, ny, max((bvx - avx) * nx + (bvy - avy) * ny, 0.0)
    turns = sorted({leg[0] for leg in a.legs + b.legs})
    for start, stop in zip(turns, [*turns[1:], end], strict=True):
        if found := impacts(a, b, start, stop):
            return min(found)
    return None
