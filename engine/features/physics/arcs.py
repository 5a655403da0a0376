"""Works out the arcs along which colliders move in a tick, as they and their ancestors rotate."""

import math
from typing import Any

import numpy as np

from engine.features.physics.colliders import Colliders, Proxy, transformed
from engine.features.physics.collision_world import CollisionWorld
from engine.geometry.pose import IDENTITY
from engine.geometry.rotating_sweep import Arc, Arm
from engine.world.entities import local_pose, pose_of
from engine.world.hierarchy import ancestors

MIN_ARC_LENGTH = 1e-4  # px; anything shorter counts as no rotation
_MOST_TURN = 2 * math.tau  # radians; rotating further reaches nothing new


def radians_turned(degrees: Any) -> Any:
    return np.minimum(np.radians(abs(degrees)), _MOST_TURN)


def arc_lengths(colliders: Colliders, indices: Any = None) -> Any:
    """An upper bound on how far rotation moves any point of each collider. None if none rotates."""
    world, turns = colliders.world, colliders.world.pose_deltas[2].array
    if indices is None:
        indices, rows, levels = slice(None), colliders.rows, colliders.ancestor_levels
    else:
        rows = colliders.rows[indices]
        levels = ancestors(world, rows) if colliders.ancestor_levels else []
    if not any(map(np.count_nonzero, [turns[rows], *[turns[above] for _, above in levels]])):
        return None
    x, y, _, scales, _ = (column.array for column in world.pose_columns)
    reach = colliders.corner_distance[indices] * scales[rows]
    lengths, below = radians_turned(turns[rows]) * reach, rows.copy()
    for nested, parents in levels:
        children = below[nested]
        travel = np.hypot(*(step.array[children] for step in world.pose_deltas[:2]))
        arm = np.hypot(x[children], y[children]) + travel
        reach[nested] = (reach[nested] + arm) * scales[parents]
        lengths[nested] *= scales[parents]
        lengths[nested] += radians_turned(turns[parents]) * reach[nested]
        below[nested] = parents
    return lengths if lengths.max() > MIN_ARC_LENGTH else None


def arc_of(physics: CollisionWorld, proxy: Proxy) -> Arc:
    """The collider's rotation in this tick, with an `Arm` for each ancestor and for itself."""
    dt, arms, spin = physics.world.dt, [], 0.0
    start, parent = IDENTITY, IDENTITY
    for record in reversed(list(proxy.record.self_and_ancestors())):
        local, start = local_pose(record), pose_of(record, rewind=1)
        dx, dy, turn = (step.cells[record.row] for step in physics.world.pose_deltas)
        offset, move = complex(*parent.apply(local.x, local.y)), complex(*parent.apply(dx, dy))
        arms.append(Arm(offset - move, move / dt, spin))
        spin += math.radians(turn) * parent.mirror / dt
        if record.get("spin"):  # a body spins about its centre of mass
            arms.append(Arm(-physics.centre_of_mass(record, start.angle), 0, spin))
        parent = start
    if proxy.response == "platformer":  # a platformer's collider stays upright
        start, spin = start._replace(angle=0.0), 0.0
    return Arc(transformed(proxy.pieces, *start[2:]), spin, arms, dt)
