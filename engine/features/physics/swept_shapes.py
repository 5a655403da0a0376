"""A collider's shape along its path through one tick, and time of impact between two of them."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from engine.features.physics.colliders import Pieces, Proxy, transformed
from engine.geometry.convex import nearby_pieces
from engine.geometry.curves import Point
from engine.geometry.rotating_sweep import LOOK_PAST_IMPACT, Arc, turning_impacts
from engine.geometry.sweep import SLIDE_SLOP, TOUCH_DEPTH, ValueAndNormal, minkowski_difference

ONEWAY_COSINE = 0.5  # a one-way collider blocks where `normal . up` is above this
BODY_SLOP = 0.6  # px that a resting body may have sunk
CONTACT_DEPTH = 0.05  # px of overlap left on purpose, so that pymunk finds the contact
_MAX_GAP = 1.0  # px; larger gaps need not be measured
_SKIN = 0.1  # px of overlap that a rotating sweep may miss
ONEWAY_DEPTH = 2 * SLIDE_SLOP  # px; a mover any deeper in a one-way collider is passing through

# a straight part of a path: start time, x, y, vx, vy
Leg = tuple[float, float, float, float, float]
_Motion = tuple[float, float, float, float]  # x, y, vx, vy


class SweptShape:
    """A collider's pieces and path, in world space. Times are seconds from the tick's start.

    Each hit adds a leg to the path. Queries use a shape with one leg and no velocity.
    """

    __slots__ = ("arc", "at_start", "legs", "pieces", "proxy", "skin", "up")

    def __init__(self, proxy: Proxy, leg: Leg, pieces: Pieces, up: Point | None = None) -> None:
        self.proxy = proxy
        self.legs = [leg]
        self.pieces = pieces  # rotated and scaled as at the end of the tick
        self.up = up  # the solid side of a one-way collider, at the end of the tick
        self.arc: Arc | None = None  # if it or an ancestor rotates
        self.skin = _SKIN
        self.at_start: SweptShape | None = None  # for a one-way collider: its shape a tick ago

    @classmethod
    def of(cls, proxy: Proxy, leg: Leg, angle: float, scale: float, mirror: float) -> "SweptShape":
        radians = math.radians(angle)
        up = (math.sin(radians), -math.cos(radians)) if proxy.oneway else None
        return cls(proxy, leg, transformed(proxy.pieces, angle, scale, mirror), up)

    @classmethod
    def still(cls, proxy: Proxy, pose: Iterable[float]) -> "SweptShape":
        """A shape at rest in this pose. A platformer's collider stays upright."""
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
        return up is None or nx * up[0] + ny * up[1] > ONEWAY_COSINE

    def stop_turning(self, time: float) -> None:
        """Ends the rotation at `time`. The shape goes straight on from that point of its arc."""
        if arc := self.arc_at(time):
            (x, y, vx, vy), offset = self.motion_at(time), arc.offset(time)
            self.legs.append((time, x + offset.real, y + offset.imag, vx, vy))
            self.pieces = tuple(arc.rotated(piece, time) for piece in arc.pieces)
            self.up, arc.end = self.up_at(time), time

    def motion_at(self, time: float) -> _Motion:
        """The x, y, vx and vy at this time."""
        start, x, y, vx, vy = self.legs[-1]
        if start > time:
            start, x, y, vx, vy = self.legs[bisect_right(self.legs, (time, math.inf)) - 1]
        return x + vx * (time - start), y + vy * (time - start), vx, vy

    @property
    def is_kinematic(self) -> bool:
        """Whether it is terrain or a plain collider, which nothing can push."""
        return not (self.proxy.response or self.proxy.is_body)


class SweepHit(NamedTuple):
    time: float
    nx: float  # the normal points away from `other`
    ny: float
    speed: float  # closing speed along the normal
    other: SweptShape
    rotation_speed: float = 0  # the part of `speed` that comes from rotation
    depth: float = 0  # px of overlap; rotating sweeps find a hit slightly late


def separation(
    a: SweptShape, b: SweptShape, x: float, y: float, time: float = 0, max_gap: float = _MAX_GAP
) -> ValueAndNormal:
    """The gap and normal with `a` at (x, y) from `b`. The normal points from `b` towards `a`.

    An overlap is a negative gap. A gap over `max_gap` may be returned as infinity.
    """
    least, b_pieces = (math.inf, 0.0, 0.0), b.pieces_at(time)
    for first in a.pieces_at(time):
        for second in nearby_pieces(first, b_pieces, x, y, 0, 0, max_gap):
            least = min(least, minkowski_difference(first, second).separation(x, y))
    return least


def gap(a: SweptShape, b: SweptShape, time: float) -> ValueAndNormal:
    """The `separation` of two shapes where their paths put them at `time`."""
    (ax, ay, _, _), (bx, by, _, _) = a.motion_at(time), b.motion_at(time)
    return separation(a, b, ax - bx, ay - by, time)


def _straight_hits(
    a_pieces: Pieces, b_pieces: Pieces, b: SweptShape, start: float, leg: _Motion, limit: float
) -> list[SweepHit]:
    x, y, vx, vy = leg
    found = []
    for first in a_pieces if vx or vy else ():
        for second in nearby_pieces(first, b_pieces, x, y, vx * limit, vy * limit, SLIDE_SLOP):
            if hit := minkowski_difference(first, second).impact(x, y, vx, vy, limit):
                time, nx, ny = hit
                found.append(SweepHit(start + time, nx, ny, -(vx * nx + vy * ny), b))
    return found


def _first_hits(a: SweptShape, b: SweptShape, start: float, end: float) -> list[SweepHit]:
    """The first hit of each pair of pieces, if both shapes keep their velocities."""
    x, y, vx, vy = leg = _relative_motion(a, b, start)
    if not ((a.arc or b.arc) and (a.arc_at(start) or b.arc_at(start))):
        return _straight_hits(a.pieces, b.pieces, b, start, leg, end - start)
    first, second = (shape.arc_at(start) or Arc(shape.pieces) for shape in (a, b))
    found = turning_impacts(first, second, complex(x, y), complex(vx, vy), start, end, a.skin)
    return [
        SweepHit(time, n.real, n.imag, max(speed, 0), b, speed + vx * n.real + vy * n.imag, depth)
        for time, n, speed, depth in found
    ]


def _is_passing_through(a: SweptShape, b: SweptShape, x: float, y: float, time: float) -> bool:
    """Whether `a` is already inside `b`, where one of them is one-way."""
    # Bodies rotate and sink a little, so `ContinuousSolver` decides this for them beforehand.
    return not a.proxy.is_body and separation(a, b, x, y, time)[0] < -ONEWAY_DEPTH


def _is_solid_side(a: SweptShape, hit: SweepHit, time: float) -> bool:
    nx, ny = hit.nx, hit.ny
    return hit.other.blocks_towards(nx, ny, time) and a.blocks_towards(-nx, -ny, time)


def _relative_motion(a: SweptShape, b: SweptShape, time: float) -> _Motion:
    (ax, ay, avx, avy), (bx, by, bvx, bvy) = a.motion_at(time), b.motion_at(time)
    return ax - bx, ay - by, avx - bvx, avy - bvy


def impacts(
    a: SweptShape, others: Iterable[SweptShape], start: float, end: float
) -> list[SweepHit]:
    """The hits that block `a`, if all keep their velocities. Later hits may be left out."""
    hits, rotating = [], []
    for b in others:
        if a.arc or b.arc:
            rotating.append(b)
        else:
            hits += _blocking_hits(a, b, start, end)
    for b in rotating:  # costly, so search only until just after the soonest hit
        soonest = min((hit.time for hit in hits), default=end)
        hits += _blocking_hits(a, b, start, min(soonest + (end - start) * LOOK_PAST_IMPACT, end))
    return hits


def _blocking_hits(a: SweptShape, b: SweptShape, start: float, end: float) -> list[SweepHit]:
    hits = _first_hits(a, b, start, end)
    if hits and (a.up or b.up):
        x, y, _, _ = _relative_motion(a, b, start)
        if _is_passing_through(a, b, x, y, start):
            return []
        return [hit for hit in hits if _is_solid_side(a, hit, hit.time)]
    return hits


def shape_cast(
    shape: SweptShape,
    x: float,
    y: float,
    dx: float,
    dy: float,
    others: Iterable[SweptShape],
    time: float,
) -> list[SweepHit]:
    """The first hits of a move by (dx, dy) from (x, y), with `others` frozen at `time`.

    Each hit's `time` is a fraction of the move, from 0 to 1.
    """
    hits, pieces = [], shape.pieces_at(time)
    for other in others:
        other_x, other_y, _, _ = other.motion_at(time)
        leg = x - other_x, y - other_y, dx, dy
        found = _straight_hits(pieces, other.pieces_at(time), other, 0, leg, 1)
        if found and (shape.up or other.up):
            is_passing = _is_passing_through(shape, other, leg[0], leg[1], time)
            found = [] if is_passing else [hit for hit in found if _is_solid_side(shape, hit, time)]
        hits += found
    return earliest(hits)


def earliest(hits: list[SweepHit]) -> list[SweepHit]:
    """The hits at the first instant, hardest first."""
    first = min((hit.time for hit in hits), default=0)
    at_once = [hit for hit in hits if (hit.time - first) * max(hit.speed, 1) <= TOUCH_DEPTH]
    return [hit._replace(time=first) for hit in sorted(at_once, key=lambda hit: -hit.speed)]


def first_overlap(a: SweptShape, b: SweptShape, end: float) -> SweepHit | None:
    """When two shapes that do not block each other first overlap, along their whole paths."""
    distance, nx, ny = gap(a, b, 0)
    if distance < -TOUCH_DEPTH:
        _, _, vx, vy = _relative_motion(a, b, 0)
        return SweepHit(0.0, nx, ny, max(-(vx * nx + vy * ny), 0.0), b)
    leg_starts = sorted({leg[0] for leg in a.legs + b.legs if leg[0] < end})
    for start, stop in zip(leg_starts, [*leg_starts[1:], end], strict=True):
        if found := _first_hits(a, b, start, stop):
            return earliest(found)[0]
    return None
