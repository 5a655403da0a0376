"""A fast-turning solid, such as a flipper, carries before it what lies in its arc.

Sweeps meet a collider at the angle with which it ends the tick, so they would miss those things.
"""

import math

import numpy as np

from engine.features.physics.colliders import Proxy
from engine.features.physics.solids import Solids, around
from engine.features.physics.tracks import BODY_SLOP, PRESS, Track, cast, gap, separation
from engine.geometry.boxes import overlaps
from engine.world.hierarchy import pose_of

_MOST_STEPS = 200


def carry_along(solids: Solids) -> None:
    colliders = solids.colliders
    if not (len(colliders.pushers) and len(colliders.driven)):
        return
    start, end, pushers = colliders.poses(rewind=1), colliders.poses(), colliders.pushers
    turns = end.angle[pushers] - start.angle[pushers]
    if not np.count_nonzero(turns):
        return
    reach = colliders.outer * end.scale
    tips = np.radians(abs(turns)) * reach[pushers]
    boxes = np.array([start.x - reach, start.y - reach, start.x + reach, start.y + reach])
    first, second = overlaps(boxes[:, pushers], boxes[:, colliders.driven])
    things = colliders.driven[second]
    steps = np.ceil(tips[first] / np.maximum(colliders.inner * end.scale, 0.5)[things])
    for at in np.flatnonzero(steps > 1).tolist():
        solid, thing = colliders.at(pushers.item(first[at])), colliders.at(things.item(at))
        is_riding = (
            thing.response == "platformer"
            and thing.record.get("platformer.ground") == solid.record.handle
        )
        if (
            thing.meets(solid)
            and not is_riding
            and not (solids.bodies and solids.bodies.joints.hold(thing, solid))
        ):
            _carry(solids, solid, thing, min(int(steps[at]), _MOST_STEPS))


def _carry(solids: Solids, solid: Proxy, thing: Proxy, steps: int) -> None:
    place = pose_of(thing.record, rewind=1)
    track, sunk = Track.still(thing, place), 0.0
    for step in range(steps + 1):
        pose = pose_of(solid.record, rewind=1 - step / steps)
        bar = Track.still(solid, pose)
        depth, nx, ny = gap(track, bar, 0)
        if step == 0:
            sunk = min(depth, 0)
        elif depth < sunk - PRESS:
            break
    else:
        return
    if bar.up and (sunk < -BODY_SLOP or not bar.blocks_towards(nx, ny)):
        return
    end = pose_of(solid.record)
    dx, dy = end.apply(*pose.undo(place.x - nx * depth - pose.x, place.y - ny * depth - pose.y))
    # The thing has not turned with the solid, so the gap must be closed again.
    away, nx, ny = separation(track, Track.still(solid, end), dx, dy)
    x, y = float(place.x), float(place.y)
    dx, dy = end.x + dx - nx * (away + PRESS) - x, end.y + dy - ny * (away + PRESS) - y
    near = solids.walls_in(around(track, x, y, math.hypot(dx, dy)), thing)
    walls = [
        wall for wall in near if wall.proxy is not solid and gap(track, wall, 0)[0] > -BODY_SLOP
    ]
    hits = cast(track, x, y, dx, dy, walls, 0)
    share = hits[0].time if hits else 1
    solids.shift(thing.record, dx * share, dy * share)
