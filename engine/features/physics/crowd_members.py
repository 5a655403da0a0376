"""Which movers make up the crowd in one tick, and their shapes. Points are complex numbers.

The *crowd* is the sliding or stopping movers that `crowd_step.py` moves together, in place of
sweeping each. A *step* is a member's move in one tick, in px.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.features.physics.arcs import arc_lengths
from engine.features.physics.colliders import Colliders
from engine.geometry.boxes import BoxIndex
from engine.geometry.pose import Pose
from engine.geometry.rounded_boxes import RoundedBoxes
from engine.geometry.vectors import lengths, vectors
from engine.world.columns import NO_ROWS, index_of

FEWEST_MEMBERS = 12  # fewer are cheaper to sweep one by one, unless they are close together
_SMALLEST_HUDDLE = 5  # a smaller crowd needs this many movers, and this many close pairs
# These two are in units of a member's inner radius.
LONGEST_STEP = 4
_LEAST_REACH = 0.1  # so that members that stand still can get out of an overlap


class MovedCrowd(NamedTuple):
    """Indices of colliders. The unfinished must still be swept, but not against the crowd."""

    finished: Any
    unfinished: Any


NO_CROWD = MovedCrowd(NO_ROWS, NO_ROWS)


class Members:
    """Arrays have an item for each member, but those with `all_` have one for each collider.

    `MoverStep` sweeps two kinds of member afterwards. One that is *left out* has not moved. One
    that is *unfinished* has been kept from its neighbours, but not yet from the walls.
    """

    def __init__(self, colliders: Colliders, is_member: Any, start: Pose, moves: Any) -> None:
        """`start` has the angles with which the tick ends."""
        arcs = arc_lengths(colliders)
        self.all_arcs = np.zeros(len(moves)) if arcs is None else arcs  # px off a straight path
        if colliders.carriers is not None:  # a solid child goes wherever its carrier bounces
            carried = ((colliders.carriers >= 0) & colliders.is_kinematic).nonzero()[0]
            self.all_arcs[carried] += 2 * abs(moves[colliders.carriers[carried]])
        self.all_starts, self.all_moves = start, moves
        self.colliders, self.indices = colliders, is_member.nonzero()[0]
        self.outsiders = (~(is_member | colliders.is_sensor)).nonzero()[0]  # the other solids
        index = index_of(self.indices)
        self.rows = colliders.rows[index]
        self.nested = NO_ROWS  # the members that have a parent
        if colliders.ancestor_levels:
            self.nested = (colliders.world.parents.array[self.rows] >= 0).nonzero()[0]
        self.start = Pose(*(part[index] for part in start))
        self.radii = colliders.inner_radius[index] * self.start.scale
        self.outer_radii = colliders.outer_radius[index] * self.start.scale
        if colliders.is_disc[index].all():
            self.shapes = RoundedBoxes.circles(vectors(*self.start[:2]), self.outer_radii)
        else:
            self.shapes = colliders.rounded_boxes(index).placed(self.start)
        self.is_box, self.is_stopping = colliders.is_box[index], colliders.is_stopping[index]
        self.arcs, self.desired = self.all_arcs[index], moves[index]
        self.speeds = lengths(self.desired)  # px a tick
        self.reach = np.maximum(self.speeds, _LEAST_REACH * self.radii)  # its longest step
        self.searched = self.reach  # px by which each member's box in `boxes` is padded
        self.margin = 0.0  # px beyond those boxes in which walls are looked for
        self.boxes = BoxIndex(self.shapes.bounds(self.searched))
        self.is_left_out, self.is_unfinished = np.zeros((2, len(self.indices)), bool)

    def __len__(self) -> int:
        return len(self.indices)

    def extend_reach(self, some: Any, reach: Any) -> None:
        """Lets some members step further. The extra is checked against walls, not neighbours."""
        self.reach = self.reach.copy()
        self.reach[some] = np.maximum(self.reach[some], reach)
        self.margin += reach.max()


def find_members(colliders: Colliders) -> Members | None:
    """The movers that slide or stop and are not too fast, if there are enough for a crowd."""
    if len(colliders.movers) < _SMALLEST_HUDDLE:
        return None
    is_member = (colliders.is_sliding | colliders.is_stopping) & ~colliders.is_oneway
    if np.count_nonzero(is_member) < _SMALLEST_HUDDLE:
        return None
    end, (x, y) = colliders.poses(), colliders.start_positions()
    moves = vectors(end.x - x, end.y - y)
    is_member &= lengths(moves) < LONGEST_STEP * colliders.inner_radius * end.scale
    is_member[_carriers_and_riders(colliders)] = False
    if np.count_nonzero(is_member) < FEWEST_MEMBERS:
        places = vectors(x, y)[is_member]
        ranges = (colliders.outer_radius * end.scale + abs(moves))[is_member]
        are_close = abs(places[:, None] - places) < ranges[:, None] + ranges
        if np.count_nonzero(are_close) < len(places) + 2 * _SMALLEST_HUDDLE:
            return None
    return Members(colliders, is_member, end._replace(x=x, y=y), moves)


def _carriers_and_riders(colliders: Colliders) -> Any:
    """Movers that carry a solid or a platformer, or are carried, must be swept together."""
    found = [NO_ROWS]
    if (carriers := colliders.carriers) is not None:
        carried = ((carriers >= 0) & ~colliders.is_sensor).nonzero()[0]
        found += carried, carriers[carried]
    if len(colliders.platformers):
        grounds = colliders.platformer_store["ground"].array[colliders.rows[colliders.platformers]]
        rows = [ground._record.row for ground in grounds if ground and ground._record.alive]
        found.append(np.isin(colliders.rows, rows).nonzero()[0])
    return np.concatenate(found)
