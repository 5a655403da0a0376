"""Moves a crowd of sliding movers all at once, in NumPy, where sweeping each would be too slow.

A plane separates each *member* from each wall and neighbour within its reach, and it takes the step
nearest to its desired one that crosses none of them. So nothing tunnels, and a jam comes to rest.
Nothing is kept between ticks. A member that this cannot serve stays where it is, and is left to
`MoverStep`. Points are complex numbers.
"""

from typing import Any

import numpy as np

from engine.features.physics.arcs import MIN_ARC_LENGTH, arc_lengths
from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.crowd_walls import WallContacts, Walls, cells_near
from engine.geometry.boxes import OUTWARDS, BoxIndex
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.pose import Pose
from engine.geometry.sweep import TOUCH_DEPTH
from engine.geometry.vectors import clamp_length, dot, lengths, vectors
from engine.world.columns import NO_ROWS, index_of
from engine.world.hierarchy import to_parent_space

FEWEST_MEMBERS = 12  # fewer are cheaper to sweep
_MOST_NEIGHBOURS = 100  # tried by each member, so that a heap at one point takes linear time
# These are in units of a member's inner radius.
_LONGEST_STEP = 4
_LONGEST_LONE_STEP = 0.5
_PARTING_STEP = 0.2  # overlapping members part at least this fast
import os
RATE=float(os.environ.get("RATE",.5))
_OVERLAP=0.02
_SKIN = float(os.environ.get("SKIN",.4))  # how far one in front may press into one behind
_DEEP = 0.5  # an overlap beyond this is more than a touch


def move_crowd(physics: CollisionWorld) -> Any:
    """Corrects the free motion of the crowd's members for hits. Returns their indices."""
    colliders = physics.colliders
    if len(colliders.movers) < FEWEST_MEMBERS:
        return NO_ROWS
    end = colliders.poses()
    start = end._replace(**dict(zip("xy", colliders.start_positions(), strict=True)))
    moves = vectors(end.x - start.x, end.y - start.y)
    is_member = (colliders.is_sliding | colliders.is_stopping) & ~colliders.is_oneway
    is_member &= lengths(moves) < _LONGEST_STEP * colliders.inner_radius * end.scale
    is_member[_carriers_and_riders(physics)] = False
    if np.count_nonzero(is_member) < FEWEST_MEMBERS:
        return NO_ROWS
    return _CrowdStep(physics, is_member, start, moves).run()


def _carriers_and_riders(physics: CollisionWorld) -> Any:
    """Movers that carry a solid or a platformer, or are carried, must be swept together."""
    colliders, found = physics.colliders, [NO_ROWS]
    if (carriers := colliders.carriers) is not None:
        carried = ((carriers >= 0) & ~colliders.is_sensor).nonzero()[0]
        found += carried, carriers[carried]
    if len(colliders.platformers):
        grounds = colliders.platformer_store["ground"].array[colliders.rows[colliders.platformers]]
        rows = [ground._record.row for ground in grounds if ground]
        found.append(np.isin(colliders.rows, rows).nonzero()[0])
    return np.concatenate(found)


class _CrowdStep:
    """The work of one tick. Arrays have an item for each member, unless they say otherwise."""

    def __init__(self, physics: CollisionWorld, is_member: Any, start: Pose, moves: Any) -> None:
        """The arguments are by collider. `start` has the angles with which the tick ends."""
        self.physics, self.colliders = physics, physics.colliders
        self.is_member, self.start, self.moves = is_member, start, moves
        self.indices = is_member.nonzero()[0]
        index = index_of(self.indices)
        pose = Pose(*(part[index] for part in start))
        self.shapes = self.colliders.rounded_boxes(self.indices).placed(pose)
        self.radii = self.colliders.inner_radius[index] * pose.scale
        self.desired, self.speeds = moves[index], lengths(moves[index])
        self.reach = np.maximum(self.speeds, _PARTING_STEP * self.radii)  # the longest step
        self.boxes = BoxIndex(self.shapes.bounds(self.reach))
        self.is_left_out = np.zeros(len(self.indices), bool)

    def run(self) -> Any:
        planes, others, gaps = self._neighbour_planes()
        walls = self._wall_planes()
        wanted = self._give_way(planes, others, gaps, walls)
        both = planes.concatenate(walls._replace(allowance=np.maximum(walls.allowance, 0)))
        steps = self._stop_short(both, both.nearest_allowed(wanted))
        steps = self._push_out(walls, steps)
        steps[self.is_left_out] = 0
        hits = self._neighbour_hits(planes, others, gaps, steps)
        if len(walls.agent):
            hits = hits.concatenate(self._wall_hits(walls, steps))
        self._write_back(steps, hits)
        return self.indices[~self.is_left_out]

    def _neighbour_planes(self) -> tuple[HalfPlanes, Any, Any]:
        """Two planes for each pair of neighbours, with each plane's other member and its gap."""
        colliders, indices, desired = self.colliders, self.indices, self.desired
        a, b = self.boxes.pairs(_MOST_NEIGHBOURS)
        gap, normal = self.shapes.separation(a, self.shapes, b)
        is_near = gap < self.reach[a] + self.reach[b]
        if colliders.has_groups:
            is_near &= colliders.collide(indices[a], indices[b])
        near = is_near.nonzero()[0]
        a, b, gap, normal = a[near], b[near], gap[near], normal[near]
        agent, other = np.concatenate([a, b]), np.concatenate([b, a])
        # Planes are too coarse for a lone member that is fast, or must stop dead, or is no box.
        needs_care = (colliders.is_stopping | ~colliders.is_box)[indices]
        needs_care |= self.speeds > _LONGEST_LONE_STEP * self.radii
        if needs_care.any():
            self.is_left_out |= needs_care & (np.bincount(agent, minlength=len(indices)) < 2)
        # They share the gap, and more goes to the one that is closing it faster: the one behind.
        lag, room = -dot(desired[a] + desired[b], normal), np.maximum(gap, 0)
        share = np.minimum(np.maximum((room + lag) / 2, 0), room)
        self._lag = np.concatenate([lag, -lag])
        planes = HalfPlanes(agent, np.concatenate([normal, -normal]), np.concatenate([share, room - share]))
        return planes, other, np.concatenate([gap, gap])

    def _give_way(self, planes: HalfPlanes, other: Any, gaps: Any, walls: HalfPlanes) -> Any:
        desired, count, lag, agent = self.desired, len(self.indices), self._lag, planes.agent
        wanted = desired
        is_backing = np.zeros(count, bool)
        found = ((gaps < -_OVERLAP) & (lag >= 0)).nonzero()[0]
        if len(found):
            a, b = agent[found], other[found]
            depth = -gaps[found] - 2 * _OVERLAP * (dot(desired[a], desired[b]) > 0)
            pushes = planes.normal[found] * np.maximum(depth, 0) * RATE
            total = vectors(*(np.bincount(a, part, count) for part in (pushes.real, pushes.imag)))
            is_backing[a] = True
            wanted = np.where(is_backing, clamp_length(total, self.reach), desired)
            deep = (gaps < -_DEEP * self.radii[agent]).nonzero()[0]
            planes.allowance[deep] = 1e9
        is_at_wall = np.zeros(count, bool)
        is_at_wall[walls.agent[walls.excess(desired) > 0]] = True
        found = ((is_backing | is_at_wall)[agent] & (lag <= 0)).nonzero()[0]
        a, b = agent[found], other[found]
        skin = _SKIN * np.minimum(self.radii[a], self.radii[b]) + np.minimum(gaps[found], 0)
        planes.allowance[found] += np.maximum(skin, 0) * (is_backing[a] | (dot(desired[a], desired[b]) > 0))
        return wanted

    def _wall_planes(self) -> HalfPlanes:
        """Also leaves out the members that are deep in a wall, or beside one that turns."""
        physics, colliders, indices = self.physics, self.colliders, self.indices
        solids = (~(self.is_member | colliders.is_sensor)).nonzero()[0]
        self.margin = 0.0  # px beyond its reach to which a wall may push a member
        if not (len(solids) or physics.terrain_map.cells):
            return _NO_PLANES
        # Other movers and bodies have yet to move, and are blocked by the crowd when they do.
        moves = self.moves * colliders.is_kinematic
        arcs = arc_lengths(colliders)
        arcs = np.zeros(len(moves)) if arcs is None else arcs
        travel = lengths(self.moves) + arcs
        if len(solids):
            push = 2 * (travel * colliders.is_kinematic).max()
            self.margin = min(push, _LONGEST_STEP * self.radii.max())
        self.margin += min(arcs[indices].max(), self.radii.max())
        if len(solids):
            boxes = physics.boxes_of(solids) + (travel[solids] + self.margin) * OUTWARDS
            solids = solids[np.unique(self.boxes.overlaps(boxes)[1])]
        cells = cells_near(physics, self.boxes, self.margin)
        if not (len(solids) or cells):
            return _NO_PLANES
        walls = self.walls = Walls(physics, solids, cells, self.start)
        pushes = ~walls.each(colliders.is_driven)
        member, wall = self.boxes.overlaps(walls.shapes.bounds(self.margin + walls.each(travel) * pushes))
        if colliders.has_groups or colliders.ancestor_levels:
            index = walls.collider[wall]
            collide = (index < 0) | colliders.collide(indices[member], index)
            member, wall = member[collide], wall[collide]
        is_irregular = (arcs > MIN_ARC_LENGTH) | (colliders.is_oneway & ~colliders.is_box)
        if colliders.carriers is not None:
            is_irregular |= colliders.carriers >= 0
        reach = self.reach + self.margin
        self.is_left_out[member[(walls.each(is_irregular) & pushes)[wall]]] = True
        self.is_left_out[member[(arcs[indices] > self.radii)[member]]] = True
        contacts = WallContacts(self.shapes, member, walls, wall, walls.each(moves), reach)
        is_deep = pushes[contacts.wall] & (contacts.gap < -_DEEP * self.radii[contacts.member])
        self.is_left_out[contacts.member[is_deep]] = True
        self.wall_contacts = contacts
        return contacts.planes(self.desired, pushes)

    def _stop_short(self, planes: HalfPlanes, steps: Any) -> Any:
        """Members whose response is `stop` do not slide."""
        if not (is_stopping := self.colliders.is_stopping[self.indices]).any():
            return steps
        hit = planes.take(((planes.excess(self.desired) > 0) & is_stopping[planes.agent]).nonzero()[0])
        fractions = np.ones(len(steps))
        np.minimum.at(fractions, hit.agent, hit.allowance / -dot(self.desired[hit.agent], hit.normal))
        return np.where(fractions < 1, self.desired * fractions, steps)

    def _push_out(self, walls: HalfPlanes, steps: Any) -> Any:
        """Lets walls push members, even into each other. Those that are crushed are left out."""
        if not len(walls.agent) or walls.excess(steps).max() <= TOUCH_DEPTH / 10:
            return steps
        steps = walls.nearest_allowed(steps)
        self.is_left_out[walls.agent[walls.excess(steps) > TOUCH_DEPTH / 10]] = True
        self.is_left_out |= lengths(steps) > self.reach + self.margin + TOUCH_DEPTH
        return steps

    def _neighbour_hits(self, planes: HalfPlanes, others: Any, gaps: Any, steps: Any) -> HalfPlanes:
        """Reports the members' hits on each other. Returns the limits on their velocities."""
        found = (planes.excess(steps) > -TOUCH_DEPTH).nonzero()[0]
        agent, other, normal = planes.agent[found], others[found], planes.normal[found]
        receding = -dot(steps[other], normal)
        closing = -dot(self.desired[agent], normal) - receding
        hit = ((closing > np.maximum(gaps[found], TOUCH_DEPTH)) & ~self.is_left_out[agent]).nonzero()[0]
        hits = HalfPlanes(agent[hit], normal[hit], np.maximum(receding[hit], 0))
        if self.colliders.rule_bits.any():
            other = self.indices[other[hit]]
            heard = self.colliders.may_report(self.indices[hits.agent], other).nonzero()[0]
            proxies = list(map(self.colliders.proxy_at, other[heard].tolist()))
            self._report(hits.take(heard), proxies, gaps[found[hit[heard]]], closing[hit[heard]])
        return hits

    def _wall_hits(self, planes: HalfPlanes, steps: Any) -> HalfPlanes:
        """Does the same for walls."""
        colliders, contacts = self.colliders, self.wall_contacts
        closing = dot(contacts.moves - self.desired[planes.agent], planes.normal)
        is_hit = (planes.excess(steps) > -TOUCH_DEPTH) & ~self.is_left_out[planes.agent]
        hit = (is_hit & (closing > TOUCH_DEPTH)).nonzero()[0]
        selector_bits, rule_bits = self.physics.terrain_contact_bits()
        if rule_bits or colliders.rule_bits.any():
            ours, theirs = self.indices[planes.agent[hit]], self.walls.collider[contacts.wall[hit]]
            by_terrain = colliders.rule_bits[ours] & selector_bits | colliders.selector_bits[ours] & rule_bits
            heard = hit[np.where(theirs < 0, by_terrain != 0, colliders.may_report(ours, theirs))]
            if len(heard):
                heard = heard[contacts.touch(heard, steps)]
                proxies = self.walls.proxies(contacts.wall[heard])
                self._report(planes.take(heard), proxies, contacts.gap[heard], closing[heard])
        receding = -dot(contacts.moves[hit], planes.normal[hit])
        return planes.take(hit)._replace(allowance=np.maximum(receding, 0))

    def _report(self, hits: HalfPlanes, others: list[Proxy], gaps: Any, closing: Any) -> None:
        dt, add_hit = self.physics.world.dt, self.physics.contacts.add_hit
        columns = self.indices[hits.agent], (gaps / closing).clip(0, 1) * dt, hits.normal, closing / dt
        for other, index, time, normal, speed in zip(others, *(c.tolist() for c in columns), strict=True):
            add_hit(time, self.colliders.proxy_at(index), other, normal.real, normal.imag, speed, False)

    def _write_back(self, steps: Any, hits: HalfPlanes) -> None:
        """Corrects the members' positions and velocities, in their parents' spaces."""
        world, desired = self.physics.world, self.desired
        slid = hits.nearest_allowed(desired)
        slid[(slid != desired) & self.colliders.is_stopping[self.indices]] = 0
        changed = (((steps != desired) | (slid != desired)) & ~self.is_left_out).nonzero()[0]
        if not len(changed):
            return
        rows = self.colliders.rows[self.indices[changed]]
        shifts = to_parent_space(world, rows, (steps - desired)[changed])
        losses = to_parent_space(world, rows, (slid - desired)[changed] / world.dt)
        columns = world.columns
        for key, delta, shift, loss in zip(
            "xy", world.pose_deltas, (shifts.real, shifts.imag), (losses.real, losses.imag), strict=False
        ):
            velocity = columns[f"v{key}"].array[rows] + loss
            velocity[abs(velocity) < TOUCH_DEPTH] = 0  # what rounding leaves of a dead stop
            columns[f"v{key}"].fill(rows, velocity)
            for column in (columns[key], delta):
                column.fill(rows, column.array[rows] + shift)


_NO_PLANES = HalfPlanes(NO_ROWS, np.zeros(0, complex), np.zeros(0))
