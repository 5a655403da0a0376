"""What blocks a crowd, other than its own members, as half-planes. Points are complex numbers.

A *wall* is an edge of terrain, a solid box or circle, or an edge of any other solid. Bodies and
other movers count too: they have yet to move, and the crowd blocks them when they do.
"""

from typing import Any

import numpy as np

from engine.features.physics.arcs import MIN_ARC_LENGTH
from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.contacts import CONTACT_MARGIN
from engine.features.physics.crowd_members import LONGEST_STEP, Members
from engine.features.physics.swept_shapes import ONEWAY_COSINE, ONEWAY_DEPTH
from engine.features.terrain.cells import TerrainCell
from engine.geometry.boxes import OUTWARDS
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.pose import Pose
from engine.geometry.rounded_boxes import RoundedBoxes, as_rounded_boxes
from engine.geometry.sweep import SLIDE_SLOP, TOUCH_DEPTH
from engine.geometry.vectors import dot, lengths, unit, vectors
from engine.world.columns import distinct

_SHALLOW = 0.1  # px; a deeper overlap with a wall is undone towards the member's centre
_FEW_SOLIDS = 32
_SEAM_ROUNDS = 2  # how many surfaces `_smooth_seams` handles for a member: a floor and a wall


def find_walls(physics: CollisionWorld, members: Members) -> "WallContacts | None":
    """The contacts of members with nearby walls, or None if there are none.

    Also marks as unfinished the members that planes cannot keep on their side of a wall.
    """
    colliders, solids = physics.colliders, members.outsiders
    if not (len(solids) or physics.terrain_map.has_terrain):
        return None
    # A turn can put a member's corner into a wall, and so can a sweep of its true outline.
    sunk = np.where(members.is_box, members.arcs, np.inf)
    members.margin += np.minimum(sunk, members.outer_radii).max()
    if len(solids):
        travel = lengths(members.all_moves[solids]) + members.all_arcs[solids]
        push = 2 * (travel * colliders.is_kinematic[solids]).max()
        members.margin += min(push, LONGEST_STEP * members.radii.max())
        boxes = physics.boxes_of(solids) + (travel + members.margin) * OUTWARDS
        if len(solids) <= _FEW_SOLIDS and colliders.is_box[solids].all():  # each is one wall
            solids = solids[members.boxes.may_reach(boxes)]
        else:
            solids = solids[distinct(members.boxes.overlaps(boxes)[1])]
    cells = _cells_near(physics, members)
    if not (len(solids) or cells):
        return None
    walls = _Walls(physics, members, solids, cells)
    margins = members.margin + lengths(walls.moves) + walls.arcs
    member, wall = members.boxes.overlaps(walls.shapes.bounds(margins))
    if colliders.has_filters:
        index = walls.collider[wall]
        collide = (index < 0) | colliders.collide(members.indices[member], index)
        member, wall = member[collide], wall[collide]
    if not len(member):
        return None
    # A quick turn can swing the middle of a member that is off centre right across a wall.
    swings = 2 * lengths(members.shapes.centre - vectors(members.start.x, members.start.y))
    is_swinging = np.minimum(swings, members.arcs) > members.radii
    members.is_unfinished[member[walls.needs_sweep[wall] | is_swinging[member]]] = True
    contacts = WallContacts(members, member, walls, wall)
    return contacts if len(contacts.member) else None


def _cells_near(physics: CollisionWorld, members: Members) -> list[TerrainCell]:
    cells_over, margins = physics.terrain_map.cells_over, members.margin * OUTWARDS
    cells = cells_over((members.boxes.bounds + margins[:, 0]).tolist())
    if len(cells) > 4 * len(members):  # a thin crowd in a large level
        boxes = (members.boxes.boxes + margins).T.tolist()
        cells = list({cell: None for box in boxes for cell in cells_over(box)})
    return [cell for cell in cells if cell.edges]


class _Walls:
    """Parallel arrays of the walls of some colliders, and then of some cells of terrain."""

    def __init__(
        self, physics: CollisionWorld, members: Members, solids: Any, cells: list[TerrainCell]
    ) -> None:
        self.physics, self._cells, colliders = physics, cells, physics.colliders
        if len(solids) and colliders.is_box[solids].all():
            owners, parts = solids, [colliders.rounded_boxes(solids)]
        else:
            parts = [as_rounded_boxes(colliders.proxy_at(i).pieces) for i in solids.tolist()]
            owners = solids.repeat([len(part.centre) for part in parts])
        pose = Pose(*(part[owners] for part in members.all_starts))
        parts = [RoundedBoxes.joined(parts).placed(pose)] if parts else []
        starts, ends, ups = np.concatenate([_NO_EDGES, *(c.edge_table for c in cells)], axis=1)
        if cells:
            parts = [RoundedBoxes.joined([*parts, RoundedBoxes.segments(starts, ends, 0)])]
        [self.shapes] = parts

        def and_terrain(values: Any, for_terrain: Any = 0) -> Any:
            if not cells:
                return values
            return np.concatenate([values, np.full(len(ups), for_terrain, values.dtype)])

        pushes, is_oneway = colliders.is_kinematic[owners], colliders.is_oneway[owners]
        self.collider, self.pushes = and_terrain(owners, -1), and_terrain(pushes, True)
        self.moves = and_terrain(members.all_moves[owners] * pushes)
        self.arcs = and_terrain(members.all_arcs[owners] * pushes)
        # The solid side of a one-way wall, or 0.
        self.up = np.concatenate([-1j * np.exp(1j * np.radians(pose.angle)) * is_oneway, ups])
        is_irregular = is_oneway & ~colliders.is_box[owners] & pushes
        self.needs_sweep = and_terrain(is_irregular) | (self.arcs > MIN_ARC_LENGTH)

    def proxies(self, walls: Any) -> list[Proxy]:
        physics, edges = self.physics, [edge for cell in self._cells for edge in cell.edges]
        return [
            physics.colliders.proxy_at(index)
            if index >= 0
            else physics.proxy_of(edges[wall - len(self.collider)].owner)  # counted from the end
            for wall, index in zip(walls.tolist(), self.collider[walls].tolist(), strict=True)
        ]


class WallContacts:
    """Parallel arrays of the pairs of a member and a wall that it may touch in this tick.

    Of `planes`, those with a negative allowance push the member.
    """

    def __init__(self, members: Members, member: Any, walls: _Walls, wall: Any) -> None:
        self._all_members, self._all_walls = members, walls
        gap, normal = members.shapes.separation(member, walls.shapes, wall)
        up, moves = walls.up[wall], walls.moves[wall]
        blocks = (up == 0) | ((dot(normal, up) > ONEWAY_COSINE) & (gap > -ONEWAY_DEPTH))
        blocks &= gap - dot(moves, normal) <= members.searched[member] + members.margin
        kept = (blocks & ~members.is_unfinished[member]).nonzero()[0]
        self.member, self._wall, self._moves = member[kept], wall[kept], moves[kept]
        self._members, self._walls = members.shapes.take(self.member), walls.shapes.take(self._wall)
        gap, normal, pushes = gap[kept], normal[kept], walls.pushes[self._wall]
        distance, outwards = self._walls.from_points(self._members.centre)
        members.is_unfinished[self.member[pushes & (distance < SLIDE_SLOP)]] = True  # it is buried
        # The shortest way out of a thin wall may be through it, so leave on the centre's side.
        if (is_deep := gap < -_SHALLOW).any():
            gap = np.where(is_deep, self._members.gaps_along(self._walls, outwards), gap)
            normal = np.where(is_deep, outwards, normal)
        self._gap = gap = np.where(pushes, gap, np.maximum(gap, 0))
        # A member that would just miss a corner gets a plane parallel to its step, so it passes.
        self._approach = members.desired[self.member] - self._moves
        side = 1j * unit(self._approach)
        side *= np.copysign(1, dot(side, normal))
        clearance = self._members.gaps_along(self._walls, side)
        misses = (clearance > TOUCH_DEPTH) & (gap + dot(self._approach, normal) < 0)
        gap, normal = np.where(misses, clearance, gap), np.where(misses, side, normal)
        self.planes = HalfPlanes(self.member, normal, gap - dot(self._moves, normal))
        self._is_hidden = np.zeros(len(gap), bool)
        self._smooth_seams((-distance).argsort(kind="stable"), ~misses)

    def _smooth_seams(self, nearest_last: Any, may_lead: Any) -> None:
        """Reuses a member's nearest plane for the walls behind it, so that it snags on no seam."""
        (member, normals, allowances), count = self.planes, len(self._all_members)
        is_open = np.ones(len(member), bool)
        for _ in range(_SEAM_ROUNDS):
            nearest, candidates = (
                np.full(count, -1),
                nearest_last[(is_open & may_lead)[nearest_last]],
            )
            nearest[member[candidates]] = candidates  # the last write wins
            lead = nearest[member]
            is_open[lead[lead >= 0]] = False
            if not is_open.any():
                return
            normal, allowance = normals[lead], allowances[lead]
            gap = self._members.gaps_along(self._walls, normal)
            room = gap - dot(self._moves, normal)
            is_behind = (room >= allowance - SLIDE_SLOP) & (gap > -_SHALLOW)
            hidden = is_open & (lead >= 0) & is_behind
            normals[hidden], allowances[hidden] = (
                normal[hidden],
                np.maximum(room, allowance)[hidden],
            )
            self._is_hidden |= hidden
            is_open &= ~hidden

    def hits(self, steps: Any) -> Any:
        """The indices of the planes that have stopped a member."""
        is_reached = self.planes.excess(steps) > -TOUCH_DEPTH
        is_pressing = dot(self._approach, self.planes.normal) < -TOUCH_DEPTH
        is_swept = self._all_members.is_left_out | self._all_members.is_unfinished
        return (is_reached & is_pressing & ~is_swept[self.member]).nonzero()[0]

    def speed_limits(self, hits: Any) -> HalfPlanes:
        """A member may follow a wall that moves away, but gains no speed from one that pushes."""
        member, normal, _ = self.planes.take(hits)
        return HalfPlanes(member, normal, np.maximum(-dot(self._moves[hits], normal), 0))

    def hits_to_report(self, hits: Any, steps: Any) -> tuple[Any, ...]:
        """The hits that a rule may want: proxies, members, normals, gaps and closing distances."""
        physics = self._all_walls.physics
        colliders, (selector_bits, rule_bits) = physics.colliders, physics.terrain_contact_bits()
        if not (rule_bits or colliders.rule_bits.any()):
            return ([],)
        ours = self._all_members.indices[self.member[hits]]
        theirs = self._all_walls.collider[self._wall[hits]]
        bits = colliders.rule_bits[ours] & selector_bits | colliders.selector_bits[ours] & rule_bits
        hits = hits[np.where(theirs < 0, bits != 0, colliders.may_report(ours, theirs))]
        if self._is_hidden[hits].any():  # it has another's plane, and may itself be out of reach
            ends = self._members.centre + steps[self.member] - self._moves
            gaps, _ = self._members._replace(centre=ends).separation(hits, self._walls, hits)
            hits = hits[~self._is_hidden[hits] | (gaps < CONTACT_MARGIN)]
        member, normal, _ = self.planes.take(hits)
        proxies = self._all_walls.proxies(self._wall[hits]) if len(hits) else []
        return proxies, member, normal, self._gap[hits], -dot(self._approach[hits], normal)


_NO_EDGES = np.zeros((3, 0), complex)
