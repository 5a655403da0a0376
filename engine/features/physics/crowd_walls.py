"""What blocks a crowd, other than its own members, as half-planes. Points are complex numbers."""

from typing import Any

import numpy as np

from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.contacts import CONTACT_MARGIN
from engine.features.physics.swept_shapes import ONEWAY_COSINE, ONEWAY_DEPTH
from engine.features.terrain.cells import TerrainCell
from engine.geometry.boxes import OUTWARDS, BoxIndex
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.pose import Pose
from engine.geometry.rounded_boxes import RoundedBoxes, as_rounded_boxes
from engine.geometry.sweep import SLIDE_SLOP, TOUCH_DEPTH
from engine.geometry.vectors import dot, unit

_SHALLOW = 0.1  # px of overlap
_SEAM_ROUNDS = 2  # a floor and a wall


class Walls:
    """The solid colliders, or their edges, and the terrain's edges near a crowd.

    Arrays have an item for each of these *walls*, and `shapes` are as at the start of the tick.
    """

    def __init__(
        self, physics: CollisionWorld, solids: Any, cells: list[TerrainCell], start: Pose
    ) -> None:
        self.physics, colliders = physics, physics.colliders
        parts = [as_rounded_boxes(colliders.proxy_at(i).pieces) for i in solids.tolist()]
        owners = solids.repeat([len(part.centre) for part in parts])
        pose = Pose(*(each[owners] for each in start))
        parts = [RoundedBoxes.joined(parts).placed(pose)] if parts else []
        starts, ends, ups = np.hstack([np.zeros((3, 0), complex), *(c.edge_table for c in cells)])
        self.shapes = RoundedBoxes.joined([*parts, RoundedBoxes.segments(starts, ends, 0)])
        self.collider = np.append(owners, np.full(len(ups), -1))  # an index, or -1 for terrain
        up = -1j * np.exp(1j * np.radians(pose.angle)) * colliders.is_oneway[owners]
        self.up = np.append(up, ups)  # the solid side of a one-way wall, or 0
        self._owners, self._cells = owners, cells

    def each(self, by_collider: Any) -> Any:
        """Each wall's item of an array that is by collider. Terrain's is zero."""
        values = np.zeros(len(self.collider), by_collider.dtype)
        values[: len(self._owners)] = by_collider[self._owners]
        return values

    def proxies(self, walls: Any) -> list[Proxy]:
        physics, edges = self.physics, [edge for cell in self._cells for edge in cell.edges]
        return [
            physics.colliders.proxy_at(index)
            if index >= 0
            else physics.proxy_of(edges[wall - len(self._owners)].owner)
            for wall, index in zip(walls.tolist(), self.collider[walls].tolist(), strict=True)
        ]


def cells_near(physics: CollisionWorld, index: BoxIndex, margin: float) -> list[TerrainCell]:
    cells_over = physics.terrain_map.cells_over
    cells = cells_over((index.bounds + margin * OUTWARDS[:, 0]).tolist())
    if len(cells) <= 4 * index.boxes.shape[1]:
        return cells
    boxes = (index.boxes + margin * OUTWARDS).T.tolist()  # a thin crowd in a large level
    return list({cell: None for box in boxes for cell in cells_over(box)})


class WallContacts:
    """Parallel arrays of the pairs of a member and a wall that it may touch in this tick.

    A plane separates each pair, so a member that keeps to its side cannot pass the wall.
    """

    def __init__(
        self, members: RoundedBoxes, member: Any, walls: Walls, wall: Any, moves: Any, reach: Any
    ) -> None:
        """`moves` are the walls' in this tick, and `reach` the furthest that each member can go."""
        gap, normal = members.separation(member, walls.shapes, wall)
        up = walls.up[wall]
        blocks = (up == 0) | ((dot(normal, up) > ONEWAY_COSINE) & (gap > -ONEWAY_DEPTH))
        kept = (blocks & (gap - dot(moves[wall], normal) <= reach[member])).nonzero()[0]
        self.member, self.wall, self.gap, self.normal = (
            each[kept] for each in (member, wall, gap, normal)
        )
        self.moves = moves[self.wall]
        self._members, self._walls = members.take(self.member), walls.shapes.take(self.wall)
        # The shortest way out of a thin wall may be through it, so leave on the middle's side.
        self._distance, outwards = self._walls.from_points(self._members.centre)
        self.is_buried = self._distance < SLIDE_SLOP
        if len(deep := (self.gap < -_SHALLOW).nonzero()[0]):
            self.gap[deep] = self._members.gaps_along(self._walls, outwards)[deep]
            self.normal[deep] = outwards[deep]
        self._is_hidden = np.zeros(len(kept), bool)

    def planes(self, desired: Any, pushes: Any) -> HalfPlanes:
        """`pushes` is a mask of the walls that move a member out. The rest let it go no deeper."""
        normal, desired = self.normal.copy(), desired[self.member] - self.moves
        gap = np.where(pushes[self.wall], self.gap, np.maximum(self.gap, 0))
        # A member that would just miss a corner takes the plane along its way, and goes on.
        side = 1j * unit(desired)
        side *= np.copysign(1, dot(side, normal))
        clearance = self._members.gaps_along(self._walls, side)
        misses = (clearance > TOUCH_DEPTH) & (gap + dot(desired, normal) < 0)
        normal[misses], gap[misses] = side[misses], clearance[misses]
        planes = HalfPlanes(self.member, normal, gap - dot(self.moves, normal))
        self._smooth_seams(planes, ~misses)
        return planes

    def _smooth_seams(self, planes: HalfPlanes, may_lead: Any) -> None:
        """Gives a member's nearest plane to all the walls behind it, so that none can snag."""
        member, walls, count = self.member, self._walls, self.member.max(initial=0) + 1
        is_open, order = np.ones(len(member), bool), (-self._distance).argsort(kind="stable")
        for _ in range(_SEAM_ROUNDS):
            nearest, candidates = np.full(count, -1), order[(is_open & may_lead)[order]]
            nearest[member[candidates]] = candidates  # the last write wins
            lead = nearest[member]
            is_open[lead[lead >= 0]] = False
            normal, allowance = planes.normal[lead], planes.allowance[lead]
            room = self._members.gaps_along(walls, normal) - dot(self.moves, normal)
            hidden = is_open & (lead >= 0) & (room >= allowance - SLIDE_SLOP)
            planes.normal[hidden] = normal[hidden]
            planes.allowance[hidden] = np.maximum(room, allowance)[hidden]
            self._is_hidden |= hidden
            is_open &= ~hidden

    def touch(self, contacts: Any, steps: Any) -> Any:
        """Which of these contacts, whose planes were reached, are more than a plane's extension."""
        moved = self._members.centre + steps[self.member] - self.moves
        gap, _ = self._members._replace(centre=moved).separation(contacts, self._walls, contacts)
        return ~self._is_hidden[contacts] | (gap < CONTACT_MARGIN)
