"""Moves a crowd of sliding movers all at once, in NumPy, where sweeping each would be too slow.

A plane separates each member from each wall and neighbour within its reach, and it takes the step
nearest to its desired one that crosses none of them. So nothing tunnels, and a jam comes to rest.
Nothing is kept between ticks. Points are complex numbers.
"""

from typing import Any

import numpy as np

from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.crowd_members import Members, MovedCrowd
from engine.features.physics.crowd_neighbours import Neighbours
from engine.features.physics.crowd_walls import WallContacts, find_walls
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.sweep import TOUCH_DEPTH
from engine.geometry.vectors import clamp_length, dot, lengths, vectors
from engine.world.columns import index_of
from engine.world.hierarchy import poses, to_parent_space

# These four are in units of a member's inner radius.
_LONG = 5  # with a larger outer radius, a member could turn right through a small thing
_LONGEST_LONE_STEP = 0.5  # a faster member is swept when blocked, unless it has many neighbours
_HEAP_STEP = 0.5  # how far a member may go in a tick to get out of a heap
_WALL_RUSH = 1.5  # a member pressed against a wall has its desired step stretched to this
_MOST_STRETCH = 8  # the largest factor by which `_WALL_RUSH` stretches a step


def move_crowd(physics: CollisionWorld, members: Members) -> MovedCrowd:
    """Corrects the free motion of a crowd for hits."""
    pairs = Neighbours(members)
    if len(heaped := pairs.in_heaps()):
        members.extend_reach(heaped, _HEAP_STEP * members.radii[heaped])
    walls = find_walls(physics, members)
    steps, is_diverted = _solve(members, pairs, walls)
    if walls:
        steps = _push_out(members, walls.planes, steps)
    _leave_out_loners(members, pairs, steps)
    steps[members.is_left_out] = 0
    _report(physics, members, *pairs.hits_to_report(steps))
    # One that runs into a neighbour goes on at the speed that it managed.
    own = _own_steps(physics, members)
    is_slowed = pairs.blocked() & ~is_diverted & (lengths(own - members.desired) < TOUCH_DEPTH)
    next_steps = np.where(is_slowed, steps, own)
    if walls:
        hits = walls.hits(steps)
        _report(physics, members, *walls.hits_to_report(hits, steps))
        next_steps = walls.speed_limits(hits).nearest_allowed(next_steps)
    next_steps[members.is_stopping & (next_steps != own)] = 0
    shifts, losses = steps - members.desired, next_steps - own
    np.copyto(losses, shifts, where=members.is_unfinished)  # its sweep goes by its velocity
    _write_back(physics, members, shifts, losses)
    is_swept = members.is_left_out | members.is_unfinished
    return MovedCrowd(members.indices[~is_swept], members.indices[members.is_unfinished])


def _solve(members: Members, pairs: Neighbours, walls: WallContacts | None) -> tuple[Any, Any]:
    """The steps if no wall pushed, and a mask of the members that did not try their desired one."""
    wanted, is_at_wall, limits = members.desired, np.zeros(len(members), bool), []
    if walls:
        limits = [walls.planes._replace(allowance=np.maximum(walls.planes.allowance, 0))]
        is_at_wall[walls.member[limits[0].excess(wanted) > 0]] = True
    is_backing, pushes = pairs.back_off()
    *sides, is_pressed = pairs.planes(is_backing, is_at_wall)
    planes = HalfPlanes.joined([*sides, *limits])
    backing, pressed = is_backing.nonzero()[0], (is_pressed & ~is_backing).nonzero()[0]
    if is_diverted := len(backing) or len(pressed):
        wanted, speeds = wanted.copy(), members.speeds[pressed]
        wanted[backing] = clamp_length(pushes[backing], members.reach[backing])
        # Members pass no pressure on, so those pressed against a wall would only creep along it.
        wanted[pressed] *= (_WALL_RUSH * members.radii[pressed] / speeds).clip(1, _MOST_STRETCH)
    steps = planes.nearest_allowed(wanted)
    if is_diverted:
        steps[pressed] = clamp_length(steps[pressed], speeds)
    if (must_stop := members.is_stopping & ~is_backing).any():
        hit = planes.take(
            ((planes.excess(members.desired) > 0) & must_stop[planes.agent]).nonzero()[0]
        )
        fractions, closing = np.ones(len(steps)), -dot(members.desired[hit.agent], hit.normal)
        np.minimum.at(fractions, hit.agent, hit.allowance / closing)
        steps = np.where(must_stop, members.desired * fractions, steps)
    return steps, is_backing | is_pressed


def _push_out(members: Members, walls: HalfPlanes, steps: Any) -> Any:
    """Lets walls push members, even into each other. Those that are crushed are unfinished."""
    if walls.excess(steps).max() <= TOUCH_DEPTH / 10:
        return steps
    pushed = walls.nearest_allowed(steps)
    members.is_unfinished[walls.agent[walls.excess(pushed) > TOUCH_DEPTH / 10]] = True
    members.is_unfinished |= lengths(pushed) > members.searched + members.margin + TOUCH_DEPTH
    return np.where(members.is_unfinished, steps, pushed)


def _leave_out_loners(members: Members, pairs: Neighbours, steps: Any) -> None:
    """Leaves to the exact sweep the members whose hits half-planes would get wrong.

    Those among several neighbours stay in the crowd, since sweeping them would cost too much.
    """
    is_turning = members.arcs > members.radii
    is_swinging = is_turning & (members.outer_radii > _LONG * members.radii)
    is_fast = members.speeds > _LONGEST_LONE_STEP * members.radii
    needs_care = (is_fast | members.is_stopping | ~members.is_box) & (steps != members.desired)
    if (needs_care := needs_care | is_swinging).any():
        counts = np.bincount(np.append(pairs.a, pairs.b), minlength=len(members))
        counts += is_turning  # too costly to sweep beside another
        in_throng = (counts[pairs.a] + counts[pairs.b] > 2).nonzero()[0]
        needs_care[pairs.a[in_throng]] = needs_care[pairs.b[in_throng]] = False
        members.is_left_out = needs_care
        members.is_unfinished &= ~needs_care


def _report(physics: CollisionWorld, members: Members, others: list[Proxy], *hits: Any) -> None:
    """Queues contacts. `hits` are arrays of members, normals, gaps and closing distances in px."""
    if not others:
        return
    member, normals, gaps, closing = hits
    dt, add_hit, proxy_at = physics.world.dt, physics.contacts.add_hit, physics.colliders.proxy_at
    times = (gaps / np.maximum(closing, TOUCH_DEPTH)).clip(0, 1) * dt
    columns = members.indices[member], times, normals.real, normals.imag, closing.clip(0) / dt
    for other, index, time, nx, ny, speed in zip(
        others, *(c.tolist() for c in columns), strict=True
    ):
        add_hit(time, proxy_at(index), other, nx, ny, speed, False)


def _own_steps(physics: CollisionWorld, members: Members) -> Any:
    """The part of the desired steps that comes from velocity, and not from a parent or a swing."""
    world, rows = physics.world, members.rows
    vx, vy = (world.columns[key].array[rows] * world.dt for key in ("vx", "vy"))
    if len(nested := members.nested):
        parents = poses(world, world.parents.array[rows[nested]])
        vx[nested], vy[nested] = parents.apply(vx[nested], vy[nested])
    return vectors(vx, vy)


def _write_back(physics: CollisionWorld, members: Members, shifts: Any, losses: Any) -> None:
    """Adds `shifts` to positions, and `losses` (px a tick) to velocities. Both are world-space."""
    world, rows = physics.world, members.rows
    shifts[members.is_left_out] = losses[members.is_left_out] = 0
    if len(members.nested):
        shifts, losses = (to_parent_space(world, rows, each) for each in (shifts, losses))
    index = index_of(rows)
    for key, delta, part in zip("xy", world.pose_deltas, (np.real, np.imag), strict=False):
        position, velocity = world.columns[key], world.columns[f"v{key}"]
        speeds = velocity.array[index] + part(losses) / world.dt
        velocity.array[index] = speeds * (abs(speeds) > TOUCH_DEPTH) + 0.0  # a dead stop is 0
        position.array[index] += part(shifts)
        delta.array[index] += part(shifts)
        for column in (position, velocity, delta):
            column.changed(index)
