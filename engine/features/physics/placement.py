"""Moves driven colliders out of walls after a spawn, teleport, resize or change of terrain."""

import math
from typing import Any

import numpy as np

from engine.features.physics.colliders import (
    Pieces,
    Proxy,
    bounding_radius,
    interior_point,
    transformed,
)
from engine.features.physics.collision_world import box_at
from engine.features.physics.depenetration import depenetrate
from engine.features.physics.sweeps import ContactPlane, Sweep, Vector, solve_sweeps
from engine.features.physics.swept_shapes import BODY_SLOP, SweptShape, gap, shape_cast
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Bounds
from engine.geometry.boxes import overlaps
from engine.geometry.convex import thickness
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.geometry.sweep import TOUCH_DEPTH, ValueAndNormal
from engine.world.columns import Rows, distinct
from engine.world.hierarchy import poses

_BURIED_DEPTH = 1.0  # px in terrain, beyond which its edges cannot show the way out
_FURTHEST_EXIT = 20_000  # px
# Sixteen unit vectors, those nearest to straight up first.
_EXIT_DIRECTIONS = [
    (math.sin(a), -math.cos(a)) for a in np.radians(sorted(np.arange(-157.5, 181, 22.5), key=abs))
]
_MOST_STEPS = 200
_GROWTH_STEPS = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.65, 1)  # fractions of the full size


def resolve_placements(physics: PhysicsWorld, changed: Rows, far: Rows) -> list[int]:
    """`changed` are the rows whose pose a rule has set, and `far` those of them teleported.

    Returns the indices of the driven colliders that are new or changed since physics last ran.
    """
    colliders, grown, outlines = (
        physics.colliders,
        physics.terrain_map.added_boxes,
        physics.old_outlines,
    )
    if not (len(colliders.driven) and (len(changed) or outlines or grown)):
        return []
    is_changed, is_far = colliders.is_under(changed), colliders.is_under(far)
    pushed: list[int] = []
    if len(solid := np.flatnonzero(is_changed & ~is_far & colliders.is_kinematic)):
        pushed = _push_by_scaling(physics, solid)
    is_changed &= colliders.is_driven
    if not (outlines or grown or is_changed.any()):
        return []
    is_new = np.zeros(len(is_changed), bool)
    for record, old in outlines.items():
        if record.alive and record.row in colliders.by_row:
            (is_changed if old else is_new)[colliders.find_index(record)] = True
    is_placed = is_new | is_far
    is_placed[pushed] = False
    if len(indices := np.flatnonzero(is_changed & ~is_far & colliders.is_driven)):
        is_placed[_fit_reshaped(physics, indices)] = True
    if grown:
        is_placed[overlaps(physics.boxes(), np.reshape(grown, (-1, 4)).T)[0]] = True
    _free_buried(physics, np.flatnonzero(is_placed & colliders.is_driven))
    return np.flatnonzero(is_changed | is_new).tolist()


def _push_by_scaling(physics: PhysicsWorld, indices: Any) -> list[int]:
    """Lets rescaled solids push driven colliders aside. Returns the indices of those pushed."""
    colliders, start = physics.colliders, np.array(physics.colliders.poses(rewind=1))
    before = np.array(physics.teleports.last_poses(colliders.rows[indices]))
    now = start[:, indices]
    is_scaled = (before[3] != now[3]) & (before[4] == now[4])  # the rows are `Pose`'s fields
    indices, before, now = indices[is_scaled], before[:, is_scaled], now[:, is_scaled]
    before[2] = now[2]
    growth = abs(now[3] - before[3]) * colliders.outer_radius[indices]
    travel = np.hypot(*(now - before)[:2]) + growth
    boxes = physics.boxes(rewind=1)
    swept = boxes[:, indices] + np.array([-travel, -travel, travel, travel])
    driven_numbers, solid_numbers = overlaps(boxes[:, colliders.driven], swept)
    pushed = []
    for driven_number in distinct(driven_numbers).tolist():
        index = colliders.driven.item(driven_number)
        near = solid_numbers[driven_numbers == driven_number].tolist()
        scaled = {colliders.proxy_at(indices.item(n)): (before[:, n], now[:, n]) for n in near}
        shape = SweptShape.still(colliders.proxy_at(index), start[:, index])
        if _push_one(physics, shape, scaled, travel[near].max()):
            pushed.append(index)
    return pushed


def _push_one(
    physics: PhysicsWorld, shape: SweptShape, scaled: dict[Proxy, Any], travel: float
) -> bool:
    """Scales the solids in steps too small to skip over `shape`. Returns whether it moved."""
    start = x, y = shape.motion_at(0)[:2]
    walls = _walls_near(physics, shape, box_at(shape, x, y, travel))
    walls = [wall for wall in walls if wall.proxy not in scaled]
    old_shapes = {proxy: SweptShape.still(proxy, ends[0]) for proxy, ends in scaled.items()}
    scaled = {p: ends for p, ends in scaled.items() if _blocks(physics, old_shapes[p], shape)}
    stride = max(min(map(thickness, shape.pieces), default=0) / 4, 0.25)
    slop = BODY_SLOP if shape.proxy.is_body else TOUCH_DEPTH
    for fraction in np.linspace(0, 1, min(math.ceil(travel / stride), _MOST_STEPS) + 1)[1:]:
        moving = [SweptShape.still(p, a + (b - a) * fraction) for p, (a, b) in scaled.items()]
        sweep = _PlacementSweep(shape.proxy, shape.pieces, x, y, walls + moving)
        if any(gap(sweep.shape, wall, 0)[0] < -slop for wall in moving):
            depenetrate(sweep)
            x, y, _, _ = sweep.shape.motion_at(0)
    if (x, y) != start:
        physics.translate(shape.proxy.record, x - start[0], y - start[1])
    return (x, y) != start


def _fit_reshaped(physics: PhysicsWorld, indices: Any) -> Any:
    """Keeps colliders that were flipped, scaled or reshaped on their own side of each wall.

    Returns the indices still to be checked: those only teleported, and those already in terrain.
    """
    colliders, outlines = physics.colliders, physics.old_outlines
    rows = colliders.rows[indices]
    before = np.array(physics.teleports.last_poses(rows))
    now = np.array(poses(physics.world, rows, rewind=1))
    differs = abs(now - before) > TOUCH_DEPTH  # rows: x, y, angle, scale and mirror
    differs[2] &= (colliders.corner_distance[indices] > 0) | differs[0] | differs[1]
    before[2] *= ~colliders.is_platformer[indices]
    is_reshaped, is_buried = differs[2:].any(axis=0), np.zeros(len(rows), bool)
    radii = colliders.outer_radius[indices] * np.maximum(now[3], before[3])
    for number, row in enumerate(rows.tolist() if outlines else ()):
        if old := outlines.get(physics.world.records[row]):
            is_reshaped[number] |= old != colliders.by_row[row].pieces
            radii[number] = max(radii[number], bounding_radius(old) * before[3, number])
    low, high = np.minimum(before[:2], now[:2]), np.maximum(before[:2], now[:2])
    boxes = np.concatenate([low - radii, high + radii])
    is_near = np.full(len(rows), bool(physics.terrain_map.has_terrain))
    if is_reshaped.any():
        is_near[overlaps(boxes, physics.boxes(rewind=1)[:, colliders.kinematics])[0]] = True
    for number in np.flatnonzero(is_reshaped & is_near).tolist():
        proxy, was = colliders.proxy_at(indices.item(number)), Pose(*before[:, number].tolist())
        pieces = transformed(outlines.get(proxy.record) or proxy.pieces, *was[2:])
        old_shape = SweptShape(proxy, (0, was.x, was.y, 0, 0), pieces)
        new_shape = SweptShape.still(proxy, now[:, number])
        is_buried[number] = not _grow_into_place(physics, old_shape, new_shape)
    return indices[is_buried | ((differs[0] | differs[1]) & ~is_reshaped)]


class _PlacementSweep(Sweep):
    """A sweep that slides along fixed walls, outside the tick's own motion."""

    def __init__(
        self, proxy: Proxy, pieces: Pieces, x: float, y: float, walls: list[SweptShape]
    ) -> None:
        super().__init__(SweptShape(proxy, (0, x, y, 0, 0), pieces), 0, 0, math.inf)
        self.obstacles = dict.fromkeys(walls)

    def must_move_out_of(self, other: SweptShape, overlap: ValueAndNormal) -> bool:
        return other.blocks_towards(*overlap[1:])

    def desired_velocity(self, time: float, new: list[ContactPlane]) -> Vector:
        return self.vx, self.vy


def _grow_into_place(physics: PhysicsWorld, old: SweptShape, new: SweptShape) -> bool:
    """Grows the new shape from the old one's interior point, then slides it towards its position.

    That point is known to be on the right side of every wall. Returns False if it is in terrain.
    """
    if not new.pieces:
        return True
    proxy, (x, y, _, _), (old_x, old_y, _, _) = new.proxy, new.motion_at(0), old.motion_at(0)
    new_ix, new_iy = interior_point(new.pieces)
    old_ix, old_iy = interior_point(old.pieces) if old.pieces else (0, 0)
    middle_x, middle_y = old_x + old_ix, old_y + old_iy
    if physics.terrain_map.piece_at(middle_x, middle_y):
        return False
    offset = x + new_ix - middle_x, y + new_iy - middle_y
    walls = _walls_near(physics, old, box_at(new, x, y, math.hypot(*offset)))
    slop = BODY_SLOP if proxy.is_body else TOUCH_DEPTH
    is_reachable = not shape_cast(physics.probe(0, 0), middle_x, middle_y, *offset, walls, 0)
    if is_reachable and all(gap(new, wall, 0)[0] >= -slop for wall in walls):
        return True
    margin = math.hypot(*offset) + 2 * bounding_radius(new.pieces)
    walls = _walls_near(physics, old, box_at(new, x, y, margin))
    centred = tuple(piece.translated(-new_ix, -new_iy) for piece in new.pieces)
    for fraction in _GROWTH_STEPS:
        pieces = tuple(piece.transformed(0, fraction, 1) for piece in centred)
        sweep = _PlacementSweep(proxy, pieces, middle_x, middle_y, walls)
        depenetrate(sweep)
        middle_x, middle_y, _, _ = sweep.shape.motion_at(0)
    sweep.vx, sweep.vy = x + new_ix - middle_x, y + new_iy - middle_y
    sweep.redirect(0, middle_x, middle_y, sweep.vx, sweep.vy)
    solve_sweeps({sweep.shape: sweep}, 1)
    middle_x, middle_y, _, _ = sweep.shape.motion_at(1)
    physics.translate(proxy.record, middle_x - new_ix - x, middle_y - new_iy - y)
    return True


def _walls_near(physics: PhysicsWorld, shape: SweptShape, box: Bounds) -> list[SweptShape]:
    """The solids in the box that block `shape`, as they are at the start of the tick."""
    return [w for w in physics.walls_in(box, shape.proxy, rewind=1) if _blocks(physics, w, shape)]


def _blocks(physics: PhysicsWorld, wall: SweptShape, shape: SweptShape) -> bool:
    is_passing = wall.up and gap(shape, wall, 0)[0] < -BODY_SLOP
    is_joined = physics.bodies and physics.bodies.joints.allows_overlap(shape.proxy, wall.proxy)
    return shape.proxy.collides_with(wall.proxy) and not (is_passing or is_joined)


def _free_buried(physics: PhysicsWorld, indices: Any) -> None:
    """Moves out each collider whose interior point is in a solid, or that is deep in terrain."""
    colliders = physics.colliders
    if not len(indices):
        return
    start = colliders.poses(rewind=1)
    interior_points = colliders.interior_points(start)
    if not physics.terrain_map.has_terrain:
        points = np.tile(interior_points[:, indices], (2, 1))
        walls = physics.boxes_of(colliders.kinematics)
        indices = distinct(indices[overlaps(points, walls)[0]])
    for i in indices.tolist():
        proxy, middle = (
            colliders.proxy_at(i),
            (interior_points.item(0, i), interior_points.item(1, i)),
        )
        shape, probe = physics.shape_of(proxy), physics.probe(*middle)
        x, y, probe.proxy = start.x.item(i), start.y.item(i), proxy
        if _walls_at(physics, probe, *middle):
            _move_out(physics, shape, x, y, _FURTHEST_EXIT)
        elif any(not w.proxy.pieces for w in _walls_at(physics, shape, x, y, -_BURIED_DEPTH)):
            furthest = 4 * colliders.outer_radius.item(i) * start.scale.item(i)
            _move_out(physics, shape, x, y, furthest, middle)


def _walls_at(
    physics: PhysicsWorld, shape: SweptShape, x: float, y: float, margin: float = -TOUCH_DEPTH
) -> list[SweptShape]:
    found = physics.touching(shape, x, y, margin, physics.colliders.is_kinematic)
    return [other for other in found if not other.up]


def _move_out(
    physics: PhysicsWorld,
    shape: SweptShape,
    x: float,
    y: float,
    furthest: float,
    middle: Point | None = None,
) -> None:
    """Teleports the collider to the nearest place where it fits, preferring upwards.

    `middle` is its interior point, if that is still in the open. Then it goes through no wall.
    """
    distance = 1.0
    rooms = [
        physics.free_distance(shape.proxy, middle, direction, furthest) if middle else furthest
        for direction in _EXIT_DIRECTIONS
    ]
    while distance < furthest:
        for (ux, uy), room in zip(_EXIT_DIRECTIONS, rooms, strict=True):
            dx, dy = distance * ux, distance * uy
            there = shape, x + dx, y + dy
            if distance >= room or physics.slab_containing(*there) or _walls_at(physics, *there):
                continue
            walls = physics.walls_in(box_at(shape, x + dx, y + dy, distance), shape.proxy)
            back = shape_cast(shape, x + dx, y + dy, -dx, -dy, walls, 0)
            fraction = 1 - back[0].time if back else 1
            physics.translate(shape.proxy.record, dx * fraction, dy * fraction)
            return
        distance += max(1.0, distance / 8)
