"""Makes room for movers, characters and bodies when they or solids are placed or change form."""

import math
from typing import Any

import numpy as np

from engine.features.physics import movers
from engine.features.physics.colliders import Pieces, Proxy, interior_point, placed, reach
from engine.features.physics.escaping import escape
from engine.features.physics.movers import Limit, Sweep, Vector
from engine.features.physics.solids import around
from engine.features.physics.tracks import BODY_SLOP, Track, cast, gap
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Bounds
from engine.geometry.boxes import overlaps
from engine.geometry.convex import thickness
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.geometry.sweep import GRAZE, Answer
from engine.world.columns import Rows
from engine.world.hierarchy import poses

_BURIED = 1.0  # px of overlap with terrain, whose edges alone cannot tell the way out
_FURTHEST_EXIT = 20_000
_EXITS = [
    (math.sin(a), -math.cos(a)) for a in np.radians(sorted(np.arange(-157.5, 181, 22.5), key=abs))
]
_MOST_STEPS = 200
_GROWING = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.65, 1)  # shares of the full size


def unbury(solids: PhysicsWorld, changed: Rows, far: Rows) -> list[int]:
    """The rows are those that rules have `changed`, and sent `far`.

    Gives the positions of the colliders that are not as physics left them.
    """
    colliders, grown, outlines = solids.colliders, solids.ground.grown, solids.old_outlines
    if not (len(colliders.driven) and (len(changed) or outlines or grown)):
        return []
    is_changed, is_far = colliders.under(changed), colliders.under(far)
    pushed: list[int] = []
    if len(solid := np.flatnonzero(is_changed & ~is_far & colliders.is_pusher)):
        pushed = _make_way(solids, solid)
    is_changed &= colliders.is_driven
    if not (outlines or grown or is_changed.any()):
        return []
    is_new = np.zeros(len(is_changed), bool)
    for record, old in outlines.items():
        if record.alive and record.row in colliders.by_row:
            (is_changed if old else is_new)[colliders.position_of(record)] = True
    is_placed = is_new | is_far
    is_placed[pushed] = False
    if len(positions := np.flatnonzero(is_changed & ~is_far & colliders.is_driven)):
        is_placed[_refit(solids, positions)] = True
    if grown:
        is_placed[overlaps(solids.boxes(), np.reshape(grown, (-1, 4)).T)[0]] = True
    _dig_out(solids, np.flatnonzero(is_placed & colliders.is_driven))
    return np.flatnonzero(is_changed | is_new).tolist()


def _make_way(solids: PhysicsWorld, positions: Any) -> list[int]:
    """Solids that have been scaled push what is in their way. Gives the positions of that."""
    colliders, start = solids.colliders, np.array(solids.colliders.poses(rewind=1))
    before, now = (
        np.array(solids.teleports.last_poses(colliders.rows[positions])),
        start[:, positions],
    )
    is_scaled = (before[3] != now[3]) & (before[4] == now[4])
    positions, before, now = positions[is_scaled], before[:, is_scaled], now[:, is_scaled]
    before[2] = now[2]
    travel = np.hypot(*(now - before)[:2]) + abs(now[3] - before[3]) * colliders.outer[positions]
    boxes = solids.boxes(rewind=1)
    swept = boxes[:, positions] + np.array([-travel, -travel, travel, travel])
    things, numbers = overlaps(boxes[:, colliders.driven], swept)
    pushed = []
    for thing in np.unique(things).tolist():
        at, near = colliders.driven.item(thing), numbers[things == thing].tolist()
        scaled = {colliders.at(positions.item(n)): (before[:, n], now[:, n]) for n in near}
        if _push(solids, Track.still(colliders.at(at), start[:, at]), scaled, travel[near].max()):
            pushed.append(at)
    return pushed


def _push(solids: PhysicsWorld, track: Track, scaled: dict[Proxy, Any], travel: float) -> bool:
    """Takes the solids from their old poses to their new, in steps too short to pass it."""
    start = x, y = track.at(0)[:2]
    walls = _walls_near(solids, track, around(track, x, y, travel))
    walls = [wall for wall in walls if wall.proxy not in scaled]
    scaled = {
        p: ends for p, ends in scaled.items() if _stops(solids, Track.still(p, ends[0]), track)
    }
    stride = max(min(map(thickness, track.pieces), default=0) / 4, 0.25)
    slop = BODY_SLOP if track.proxy.is_body else GRAZE
    for share in np.linspace(0, 1, min(math.ceil(travel / stride), _MOST_STEPS) + 1)[1:]:
        moving = [Track.still(proxy, a + (b - a) * share) for proxy, (a, b) in scaled.items()]
        slide = _Slide(track.proxy, track.pieces, x, y, walls + moving)
        if any(gap(slide.track, wall, 0)[0] < -slop for wall in moving):
            escape(slide)
            x, y, _, _ = slide.track.at(0)
    if (x, y) != start:
        solids.shift(track.proxy.record, x - start[0], y - start[1])
    return (x, y) != start


def _refit(solids: PhysicsWorld, positions: Any) -> Any:
    """Keeps those that have flipped, grown or changed outline on their side of each wall.

    Gives those that have only been teleported, or were in terrain already.
    """
    colliders, outlines = solids.colliders, solids.old_outlines
    rows = colliders.rows[positions]
    before = np.array(solids.teleports.last_poses(rows))
    now = np.array(poses(solids.world, rows, rewind=1))
    differs = abs(now - before) > GRAZE
    differs[2] &= (colliders.corner_reach[positions] > 0) | differs[0] | differs[1]
    before[2] *= ~colliders.is_walker[positions]
    is_reformed, is_lost = differs[2:].any(axis=0), np.zeros(len(rows), bool)
    radii = colliders.outer[positions] * np.maximum(now[3], before[3])
    for number, row in enumerate(rows.tolist() if outlines else ()):
        if old := outlines.get(solids.world.records[row]):
            is_reformed[number] |= old != colliders.by_row[row].pieces
            radii[number] = max(radii[number], reach(old) * before[3, number])
    low, high = np.minimum(before[:2], now[:2]), np.maximum(before[:2], now[:2])
    boxes = np.concatenate([low - radii, high + radii])
    is_near = np.full(len(rows), bool(solids.ground.cells))
    is_near[overlaps(boxes, solids.boxes(rewind=1)[:, colliders.pushers])[0]] = True
    for number in np.flatnonzero(is_reformed & is_near).tolist():
        proxy, was = colliders.at(positions.item(number)), Pose(*before[:, number].tolist())
        pieces = placed(outlines.get(proxy.record) or proxy.pieces, *was[2:])
        old_track = Track(proxy, (0, was.x, was.y, 0, 0), pieces)
        is_lost[number] = not _reform(solids, old_track, Track.still(proxy, now[:, number]))
    return positions[is_lost | ((differs[0] | differs[1]) & ~is_reformed)]


class _Slide(Sweep):
    def __init__(
        self, proxy: Proxy, pieces: Pieces, x: float, y: float, walls: list[Track]
    ) -> None:
        super().__init__(Track(proxy, (0, x, y, 0, 0), pieces), 0, 0, math.inf)
        self.obstacles = dict.fromkeys(walls)

    def is_lifted_by(self, other: Track, overlap: Answer) -> bool:
        return other.blocks_towards(*overlap[1:])

    def react(self, time: float, new: list[Limit]) -> Vector:
        return self.vx, self.vy


def _reform(solids: PhysicsWorld, old: Track, new: Track) -> bool:
    """The new form grows from the middle of the old one, which is on the right side of all walls,
    and then slides towards its place. False if that middle is in terrain."""
    if not new.pieces:
        return True
    proxy, (x, y, _, _), (old_x, old_y, _, _) = new.proxy, new.at(0), old.at(0)
    (hx, hy), (ox, oy) = (
        interior_point(new.pieces),
        interior_point(old.pieces) if old.pieces else (0, 0),
    )
    middle_x, middle_y = old_x + ox, old_y + oy
    if solids.ground.slab_at(middle_x, middle_y):
        return False
    way = x + hx - middle_x, y + hy - middle_y
    walls = _walls_near(solids, old, around(new, x, y, math.hypot(*way)))
    slop = BODY_SLOP if proxy.is_body else GRAZE
    if not cast(solids.probe(0, 0), middle_x, middle_y, *way, walls, 0) and all(
        gap(new, wall, 0)[0] >= -slop for wall in walls
    ):
        return True
    walls = _walls_near(solids, old, around(new, x, y, math.hypot(*way) + 2 * reach(new.pieces)))
    centred = tuple(piece.moved(-hx, -hy) for piece in new.pieces)
    for share in _GROWING:
        pieces = tuple(piece.placed(0, share, 1) for piece in centred)
        slide = _Slide(proxy, pieces, middle_x, middle_y, walls)
        escape(slide)
        middle_x, middle_y, _, _ = slide.track.at(0)
    slide.vx, slide.vy = x + hx - middle_x, y + hy - middle_y
    slide.redirect(0, middle_x, middle_y, slide.vx, slide.vy)
    movers.solve({slide.track: slide}, 1)
    middle_x, middle_y, _, _ = slide.track.at(1)
    solids.shift(proxy.record, middle_x - hx - x, middle_y - hy - y)
    return True


def _walls_near(solids: PhysicsWorld, track: Track, box: Bounds) -> list[Track]:
    """As they start the tick."""
    return [w for w in solids.walls_in(box, track.proxy, rewind=1) if _stops(solids, w, track)]


def _stops(solids: PhysicsWorld, wall: Track, track: Track) -> bool:
    is_passing = wall.up and gap(track, wall, 0)[0] < -BODY_SLOP
    is_joined = solids.bodies and solids.bodies.joints.hold(track.proxy, wall.proxy)
    return track.proxy.meets(wall.proxy) and not (is_passing or is_joined)


def _dig_out(solids: PhysicsWorld, positions: Any) -> None:
    colliders = solids.colliders
    if not len(positions):
        return
    start = colliders.poses(rewind=1)
    interior_points = colliders.interior_points(start)
    if not solids.ground.cells:
        spots, walls = (
            np.tile(interior_points[:, positions], (2, 1)),
            solids.boxes()[:, colliders.pushers],
        )
        positions = np.unique(positions[overlaps(spots, walls)[0]])
    for at in positions.tolist():
        proxy, middle = colliders.at(at), (interior_points.item(0, at), interior_points.item(1, at))
        track, probe = solids.standing(proxy), solids.probe(*middle)
        x, y, probe.proxy = start.x.item(at), start.y.item(at), proxy
        if _walls(solids, probe, *middle):
            _move_out(solids, track, x, y, _FURTHEST_EXIT)
        elif any(not wall.proxy.pieces for wall in _walls(solids, track, x, y, -_BURIED)):
            furthest = 4 * colliders.outer.item(at) * start.scale.item(at)
            _move_out(solids, track, x, y, furthest, middle)


def _walls(
    solids: PhysicsWorld, track: Track, x: float, y: float, margin: float = -GRAZE
) -> list[Track]:
    found = solids.touching(track, x, y, margin)
    return [other for other in found if other.pushes and not (other.proxy.sensor or other.up)]


def _move_out(
    solids: PhysicsWorld,
    track: Track,
    x: float,
    y: float,
    furthest: float,
    middle: Point | None = None,
) -> None:
    """To the nearest place where it fits, upwards if that is as near as any.

    If its `middle` is still outside, it does not go through a wall to get there.
    """
    distance = 1.0
    ways = {
        way: solids.room(track.proxy, middle, way, furthest) if middle else furthest
        for way in _EXITS
    }
    while distance < furthest:
        for dx, dy in (
            (distance * ex, distance * ey) for (ex, ey), room in ways.items() if distance < room
        ):
            if solids.slab_around(track, x + dx, y + dy) or _walls(solids, track, x + dx, y + dy):
                continue
            walls = solids.walls_in(around(track, x + dx, y + dy, distance), track.proxy)
            back = cast(track, x + dx, y + dy, -dx, -dy, walls, 0)
            share = 1 - back[0].time if back else 1
            solids.shift(track.proxy.record, dx * share, dy * share)
            return
        distance += max(1.0, distance / 8)
