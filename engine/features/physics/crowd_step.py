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
from engine.features.physics.crowd_neighbours import Neighbours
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
_PARTING_STEP = 0.1  # overlapping members part at least this fast
_HEAP_STEP = 0.5  # and those in a heap this fast
_WALL_RUSH = 1.5  # the length to which a desired step is stretched, when pressed against a wall
_MOST_STRETCH = 8  # times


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
        self.margin = 0.0  # px beyond its box to which a member may be pushed
        self.is_stopping = self.colliders.is_stopping[index]
        self.is_left_out = np.zeros(len(self.indices), bool)

    def run(self) -> Any:
        pairs = self._find_neighbours()
        if len(heaped := pairs.in_heaps()):
            self.reach[heaped] = np.maximum(self.reach, _HEAP_STEP * self.radii)[heaped]
            self.margin = _HEAP_STEP * self.radii[heaped].max()
        walls = self._wall_planes()
        steps, is_diverted = self._solve(pairs, walls)
        steps = self._push_out(walls, steps)
        self._leave_out_loners(pairs, steps)
        steps[self.is_left_out] = 0
        self._report_neighbours(pairs, steps)
        # One that has run into a neighbour goes on at the speed that it managed.
        slid = np.where(pairs.blocked() & ~is_diverted, steps, self.desired)
        if len(walls.agent):
            slid = self._wall_hits(walls, steps).nearest_allowed(slid)
        slid[self.is_stopping & (slid != self.desired)] = 0
        self._write_back(steps, slid)
        return self.indices[~self.is_left_out]

    def _find_neighbours(self) -> Neighbours:
        colliders, indices = self.colliders, self.indices
        a, b = self.boxes.pairs(_MOST_NEIGHBOURS)
        gap, normal = self.shapes.separation(a, self.shapes, b)
        is_near = gap < self.reach[a] + self.reach[b]
        if colliders.has_groups or colliders.ancestor_levels:
            is_near &= colliders.collide(indices[a], indices[b])
        near = is_near.nonzero()[0]
        a, b = a[near], b[near]
        return Neighbours(a, b, gap[near], normal[near], self.desired, self.radii)

    def _leave_out_loners(self, pairs: Neighbours, steps: Any) -> None:
        """Planes are too coarse for a lone hit by a member that is fast, stops dead or is no box."""
        needs_care = self.is_stopping | ~self.colliders.is_box[self.indices]
        needs_care |= self.speeds > _LONGEST_LONE_STEP * self.radii
        if needs_care.any():
            counts = np.bincount(np.append(pairs.a, pairs.b), minlength=len(steps))
            in_throng = (counts[pairs.a] + counts[pairs.b] > 2).nonzero()[0]
            needs_care[pairs.a[in_throng]] = needs_care[pairs.b[in_throng]] = False
            self.is_left_out |= needs_care & (steps != self.desired)

    def _solve(self, pairs: Neighbours, walls: HalfPlanes) -> tuple[Any, Any]:
        """The steps if no wall pushed, and a mask of the members that did not try their own."""
        wanted, is_at_wall = self.desired, np.zeros(len(self.indices), bool)
        walls = walls._replace(allowance=np.maximum(walls.allowance, 0))
        is_at_wall[walls.agent[walls.excess(wanted) > 0]] = True
        is_backing, pushes = pairs.back_off()
        *sides, is_pressed = pairs.planes(is_backing, is_at_wall)
        planes = HalfPlanes.joined([*sides, walls])
        if not (is_diverted := is_backing | is_pressed).any():
            return self._stop_short(planes, planes.nearest_allowed(wanted), is_diverted), is_diverted
        # Members pass no pressure on, so those pressed against a wall would only creep along it.
        stretch = (_WALL_RUSH * self.radii / np.maximum(self.speeds, 1e-9)).clip(1, _MOST_STRETCH)
        wanted = np.where(is_pressed, wanted * stretch, wanted)
        wanted = np.where(is_backing, clamp_length(pushes, self.reach), wanted)
        steps = planes.nearest_allowed(wanted)
        rushing = (is_pressed & ~is_backing).nonzero()[0]
        steps[rushing] = clamp_length(steps[rushing], self.speeds[rushing])
        return self._stop_short(planes, steps, is_backing), is_diverted

    def _wall_planes(self) -> HalfPlanes:
        """Also leaves out the members that are inside a wall, or beside one that turns."""
        physics, colliders, indices = self.physics, self.colliders, self.indices
        solids = (~(self.is_member | colliders.is_sensor)).nonzero()[0]
        if not (len(solids) or physics.terrain_map.cells):
            return _NO_PLANES
        # Other movers and bodies have yet to move, and are blocked by the crowd when they do.
        moves = self.moves * colliders.is_kinematic
        arcs = arc_lengths(colliders)
        arcs = np.zeros(len(moves)) if arcs is None else arcs
        travel = lengths(self.moves) + arcs
        if len(solids):
            push = 2 * (travel * colliders.is_kinematic).max()
            self.margin += min(push, _LONGEST_STEP * self.radii.max())
        turned = np.minimum(arcs, colliders.outer_radius * self.start.scale)[indices]
        self.margin += turned.max()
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
        self.range = np.maximum(self.speeds, _PARTING_STEP * self.radii) + self.margin
        self.is_left_out[member[(walls.each(is_irregular) & pushes)[wall]]] = True
        # A turn must not swing a member's middle across a wall.
        swing = lengths(self.shapes.centre - vectors(self.start.x, self.start.y)[indices])
        self.is_left_out[member[(np.minimum(2 * swing, arcs[indices]) > self.radii)[member]]] = True
        contacts = WallContacts(self.shapes, member, walls, wall, walls.each(moves), self.range)
        self.is_left_out[contacts.member[contacts.is_buried & pushes[contacts.wall]]] = True
        self.wall_contacts = contacts
        return contacts.planes(self.desired, pushes)

    def _stop_short(self, planes: HalfPlanes, steps: Any, is_backing: Any) -> Any:
        """Members whose response is `stop` do not slide."""
        if not (is_stopping := self.is_stopping & ~is_backing).any():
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
        self.is_left_out |= lengths(steps) > self.range + TOUCH_DEPTH
        return steps

    def _report_neighbours(self, pairs: Neighbours, steps: Any) -> None:
        colliders, indices = self.colliders, self.indices
        if not (has_rules := colliders.rule_bits[indices] != 0).any():
            return
        found = (has_rules[pairs.a] | has_rules[pairs.b]).nonzero()[0]
        found = found[colliders.may_report(indices[pairs.a[found]], indices[pairs.b[found]])]
        if len(hit := pairs.hit(found, steps)):
            others = list(map(colliders.proxy_at, indices[pairs.b[hit]].tolist()))
            closing = pairs.closing_a[hit] + pairs.closing_b[hit]
            self._report(pairs.a[hit], others, pairs.normal[hit], pairs.gap[hit], closing)

    def _wall_hits(self, planes: HalfPlanes, steps: Any) -> HalfPlanes:
        """Reports the hits on walls, and returns the limits that they set on velocities."""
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
                self._report(planes.agent[heard], proxies, planes.normal[heard], contacts.gap[heard], closing[heard])
        receding = -dot(contacts.moves[hit], planes.normal[hit])
        return planes.take(hit)._replace(allowance=np.maximum(receding, 0))

    def _report(self, members: Any, others: list[Proxy], normals: Any, gaps: Any, closing: Any) -> None:
        dt, add_hit = self.physics.world.dt, self.physics.contacts.add_hit
        times = (gaps / np.maximum(closing, TOUCH_DEPTH)).clip(0, 1) * dt
        columns = self.indices[members], times, normals, np.maximum(closing, 0) / dt
        for other, index, time, normal, speed in zip(others, *(c.tolist() for c in columns), strict=True):
            add_hit(time, self.colliders.proxy_at(index), other, normal.real, normal.imag, speed, False)

    def _write_back(self, steps: Any, slid: Any) -> None:
        """`slid` are the steps that the members' new velocities would give."""
        world, is_moved = self.physics.world, ~self.is_left_out
        rows = self.colliders.rows[self.indices]
        shifts = to_parent_space(world, rows, (steps - self.desired) * is_moved)
        losses = to_parent_space(world, rows, (slid - self.desired) * (is_moved / world.dt))
        index, columns = index_of(rows), world.columns
        for key, delta, part in zip("xy", world.pose_deltas, (np.real, np.imag), strict=False):
            velocity = columns[f"v{key}"].array[index] + part(losses)
            velocity[abs(velocity) < TOUCH_DEPTH] = 0  # what rounding leaves of a dead stop
            columns[f"v{key}"].fill(index, velocity)
            for column in (columns[key], delta):
                column.fill(index, column.array[index] + part(shifts))


_NO_PLANES = HalfPlanes(NO_ROWS, np.zeros(0, complex), np.zeros(0))
