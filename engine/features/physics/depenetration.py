"""Pushes a mover or body out of the solids that it overlaps, but never through another solid."""

import math
from collections.abc import Callable, Iterable

from engine.features.physics.colliders import Pieces, interior_point
from engine.features.physics.sweeps import ContactPlane, Report, Sweep, Vector, solve_planes
from engine.features.physics.swept_shapes import SweepHit, SweptShape, gap, shape_cast
from engine.geometry.convex import disc, nearby_pieces
from engine.geometry.sweep import TOUCH_DEPTH, minkowski_difference

_MOST_ATTEMPTS = 8
_MOST_PLANES = 8
_LONGEST_MOVE = 6  # times the overlap's depth; needing more means the collider is wedged
_DOT = disc(0.01)

WidenSearch = Callable[[Sweep, float], None]  # adds the obstacles within this many more px


def depenetrate(
    sweep: Sweep, widen_search: WidenSearch | None = None, report: Report | None = None
) -> bool:
    """Runs at time 0, before the sweep. Returns whether the shape got clear."""
    shape = sweep.shape
    blockers: list[ContactPlane] = []  # what stopped the last move
    for _ in range(_MOST_ATTEMPTS):
        inside = [
            other
            for other in sweep.obstacles
            if (found := gap(shape, other, 0))[0] < -TOUCH_DEPTH
            and sweep.must_move_out_of(other, found)
        ]
        if not inside:
            return True
        planes = [plane for other in inside for plane in _overlap_planes(shape, other)]
        planes = sorted(planes, key=lambda plane: -plane.min_speed)[:_MOST_PLANES]
        move, (nx, ny, _, solid) = _way_out(planes, blockers)
        if report:
            report(shape, SweepHit(0, nx, ny, 0, solid), False)
        if move is None:
            break
        if widen_search:
            widen_search(sweep, math.hypot(*move))
        hits = _cast_interior_point(shape, move, inside)
        dx, dy = (part * (hits[0].time if hits else 1) for part in move)
        hits = sweep.translate(0, dx, dy, [_clear_part(shape, o) for o in sweep.obstacles]) or hits
        new_blockers = [ContactPlane(hit.nx, hit.ny, 0, hit.other) for hit in hits]
        blockers = blockers + new_blockers if hits else []
    # Still stuck. Walls that the shape overlaps cannot block it, so add a dot that they can block.
    shape.pieces = _with_dot(shape.pieces)
    if shape.arc:
        shape.arc.pieces = _with_dot(shape.arc.pieces)
    return False


def _cast_interior_point(
    shape: SweptShape, move: Vector, solids: list[SweptShape]
) -> list[SweepHit]:
    """Casts the shape's interior point against the solids that do not already contain it."""
    (x, y, _, _), (dx, dy) = shape.motion_at(0), interior_point(shape.pieces_at(0))
    dot = SweptShape(shape.proxy, (0, x + dx, y + dy, 0, 0), (_DOT,))
    outside = [solid for solid in solids if gap(dot, solid, 0)[0] > -_DOT.radius]
    return shape_cast(dot, x + dx, y + dy, *move, outside, 0)


def _with_dot(pieces: Pieces) -> Pieces:
    return *pieces, _DOT.translated(*interior_point(pieces))


def _way_out(
    planes: list[ContactPlane], blockers: list[ContactPlane]
) -> tuple[Vector | None, ContactPlane]:
    """A move that ends the deepest overlap possible without deepening another, and its plane."""
    others = [plane._replace(min_speed=0) for plane in planes] + blockers
    for plane in planes:
        move = solve_planes(0, 0, [*others, plane])
        if move and math.hypot(*move) <= _LONGEST_MOVE * plane.min_speed:
            return move, plane
    return None, planes[0]


def _offset(shape: SweptShape, other: SweptShape) -> Vector:
    (x, y, _, _), (other_x, other_y, _, _) = shape.motion_at(0), other.motion_at(0)
    return x - other_x, y - other_y


def _overlap_planes(shape: SweptShape, other: SweptShape) -> Iterable[ContactPlane]:
    """A plane for each overlapping pair of pieces. Here `min_speed` holds the depth, in px."""
    (x, y), walls = _offset(shape, other), other.pieces_at(0)
    for piece in shape.pieces_at(0):
        cx, cy = piece.centre
        for wall in nearby_pieces(piece, walls, x, y, 0, 0, 0):
            depth, nx, ny = minkowski_difference(piece, wall).separation(x, y)
            if depth >= -TOUCH_DEPTH:
                continue
            centre_gap, ax, ay = minkowski_difference(_DOT, wall).separation(x + cx, y + cy)
            if centre_gap > -_DOT.radius and nx * ax + ny * ay < TOUCH_DEPTH:
                # The shortest way out is through or along the wall. Exit on the centre's side.
                nx, ny = ax, ay
                depth = x * nx + y * ny - piece.extent(-nx, -ny) - wall.extent(nx, ny)
            yield ContactPlane(nx, ny, -depth, other)


def _clear_part(shape: SweptShape, other: SweptShape) -> SweptShape:
    """`other` at the start of the tick, without the pieces that `shape` overlaps."""
    (x, y), walls = _offset(shape, other), other.pieces_at(0)
    overlapped = {
        wall
        for piece in shape.pieces_at(0)
        for wall in nearby_pieces(piece, walls, x, y, 0, 0, 0)
        if minkowski_difference(piece, wall).separation(x, y)[0] < -TOUCH_DEPTH
    }
    clear = tuple(wall for wall in walls if wall not in overlapped)
    return SweptShape(other.proxy, (0, *other.motion_at(0)), clear, other.up_at(0))
