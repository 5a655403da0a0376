"""The arcs that colliders describe in a tick, as they and their parents turn."""

import math
from typing import Any

import numpy as np

from engine.features.physics.colliders import Colliders, Proxy, placed
from engine.features.physics.solids import Solids
from engine.geometry.pose import IDENTITY
from engine.geometry.turning import Arc, Arm
from engine.world.entities import own_pose, pose_of
from engine.world.hierarchy import ancestors

LEAST_SWING = 1e-4  # px; less than this counts as no turn
_MOST_TURN = 2 * math.tau  # radians; a further turn reaches nothing new


def radians_turned(degrees: Any) -> Any:
    return np.minimum(np.radians(abs(degrees)), _MOST_TURN)


def offsets(colliders: Colliders, chosen: Any = None) -> Any:
    """At most how far turning takes any point of each collider in this tick. None if none turns."""
    world, turns = colliders.world, colliders.world.steps[2].array
    if chosen is None:
        chosen, rows, generations = slice(None), colliders.rows, colliders.generations
    else:
        rows = colliders.rows[chosen]
        generations = ancestors(world, rows) if colliders.generations else []
    if not any(map(np.count_nonzero, [turns[rows], *[turns[above] for _, above in generations]])):
        return None
    x, y, _, scales, _ = (column.array for column in world.pose_columns)
    reach = colliders.corner_reach[chosen] * scales[rows]
    swing, below = radians_turned(turns[rows]) * reach, rows.copy()
    for nested, parents in generations:
        held = below[nested]
        arm = np.hypot(x[held], y[held]) + np.hypot(*(s.array[held] for s in world.steps[:2]))
        reach[nested] = (reach[nested] + arm) * scales[parents]
        swing[nested] *= scales[parents]
        swing[nested] += radians_turned(turns[parents]) * reach[nested]
        below[nested] = parents
    return swing if swing.max() > LEAST_SWING else None


def arc_of(solids: Solids, proxy: Proxy) -> Arc:
    dt, arms, spin = solids.world.dt, [], 0.0
    start, holder = IDENTITY, IDENTITY
    for record in reversed(list(proxy.record.lineage())):
        own, start = own_pose(record), pose_of(record, rewind=1)
        dx, dy, turn = (step.cells[record.row] for step in solids.world.steps)
        place, move = complex(*holder.apply(own.x, own.y)), complex(*holder.apply(dx, dy))
        arms.append(Arm(place - move, move / dt, spin))
        spin += math.radians(turn) * holder.mirror / dt
        if record.get("spin"):  # a body spins about its centre of mass
            arms.append(Arm(-solids.centre_of(record, start.angle), 0, spin))
        holder = start
    if proxy.response == "platformer":  # which stays upright
        start, spin = start._replace(angle=0.0), 0.0
    return Arc(placed(proxy.pieces, *start[2:]), spin, arms, dt)
