"""Moves things out of solids that they overlap, but never through another."""

import math
from collections.abc import Callable, Iterable

from engine.features.physics.colliders import Pieces, interior_point
from engine.features.physics.movers import Limit, Report, Sweep, Vector, nearest_allowed
from engine.features.physics.tracks import Hit, Track, cast, gap
from engine.geometry.convex import disc, near
from engine.geometry.sweep import GRAZE, difference

_MOST_ESCAPES = 8
_MOST_LIMITS = 8
_LONGEST = 6  # times the depth; a wedge that takes a longer move to leave has no room in it
_DOT = disc(0.01)

Search = Callable[[Sweep, float], None]  # adds the obstacles that are so much further away


def escape(sweep: Sweep, search: Search | None = None, report: Report | None = None) -> bool:
    """At the start of the tick. Tells whether it got out."""
    track = sweep.track
    touched: list[Limit] = []  # what stopped the last move
    for _ in range(_MOST_ESCAPES):
        inside = [
            other
            for other in sweep.obstacles
            if (found := gap(track, other, 0))[0] < -GRAZE and sweep.is_lifted_by(other, found)
        ]
        if not inside:
            return True
        limits = [limit for other in inside for limit in _overlaps(track, other)]
        limits = sorted(limits, key=lambda limit: -limit.least)[:_MOST_LIMITS]
        move, (nx, ny, _, solid) = _way_out(limits, touched)
        if report:
            report(track, Hit(0, nx, ny, 0, solid), False)
        if move is None:
            break
        if search:
            search(sweep, math.hypot(*move))
        hits = _cast_middle(track, move, inside)
        dx, dy = (part * (hits[0].time if hits else 1) for part in move)
        hits = sweep.shift(0, dx, dy, [_clear_part(track, o) for o in sweep.obstacles]) or hits
        touched = [*touched, *(Limit(hit.nx, hit.ny, 0, hit.other) for hit in hits)] if hits else []
    # A wall that it overlaps may not stop it. A dot in its middle is stopped by any.
    track.pieces = _with_dot(track.pieces)
    if track.arc:
        track.arc.pieces = _with_dot(track.arc.pieces)
    return False


def _cast_middle(track: Track, move: Vector, solids: list[Track]) -> list[Hit]:
    """Against those that its middle is outside."""
    (x, y, _, _), (dx, dy) = track.at(0), interior_point(track.pieces_at(0))
    dot = Track(track.proxy, (0, x + dx, y + dy, 0, 0), (_DOT,))
    outside = [solid for solid in solids if gap(dot, solid, 0)[0] > -_DOT.radius]
    return cast(dot, x + dx, y + dy, *move, outside, 0)


def _with_dot(pieces: Pieces) -> Pieces:
    return *pieces, _DOT.moved(*interior_point(pieces))


def _way_out(limits: list[Limit], touched: list[Limit]) -> tuple[Vector | None, Limit]:
    """A move out of the deepest overlap that can be left without making another deeper."""
    others = [limit._replace(least=0) for limit in limits] + touched
    for limit in limits:
        move = nearest_allowed(0, 0, [*others, limit])
        if move and math.hypot(*move) <= _LONGEST * limit.least:
            return move, limit
    return None, limits[0]


def _offset(track: Track, other: Track) -> Vector:
    (x, y, _, _), (other_x, other_y, _, _) = track.at(0), other.at(0)
    return x - other_x, y - other_y


def _overlaps(track: Track, other: Track) -> Iterable[Limit]:
    """For each pair of pieces: the way out, and how far it is."""
    (x, y), walls = _offset(track, other), other.pieces_at(0)
    for piece in track.pieces_at(0):
        middle_x, middle_y = piece.middle
        for wall in near(piece, walls, x, y, 0, 0, 0):
            depth, nx, ny = difference(piece, wall).separation(x, y)
            if depth >= -GRAZE:
                continue
            away, ax, ay = difference(_DOT, wall).separation(x + middle_x, y + middle_y)
            if away > -_DOT.radius and nx * ax + ny * ay < GRAZE:
                # The shortest way leads through the wall, or along it. Leave on the middle's side.
                nx, ny = ax, ay
                depth = x * nx + y * ny - piece.extent(-nx, -ny) - wall.extent(nx, ny)
            yield Limit(nx, ny, -depth, other)


def _clear_part(track: Track, other: Track) -> Track:
    """The pieces of an obstacle that it does not overlap, as they start the tick."""
    (x, y), walls = _offset(track, other), other.pieces_at(0)
    overlapped = {
        wall
        for piece in track.pieces_at(0)
        for wall in near(piece, walls, x, y, 0, 0, 0)
        if difference(piece, wall).separation(x, y)[0] < -GRAZE
    }
    clear = tuple(wall for wall in walls if wall not in overlapped)
    return Track(other.proxy, (0, *other.at(0)), clear, other.up_at(0))
