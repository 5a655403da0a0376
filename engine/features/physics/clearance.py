"""Skips the search for contacts while nothing can have come near anything else."""

from typing import Any

import numpy as np

from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.contacts import CONTACT_MARGIN
from engine.geometry.boxes import OUTWARDS
from engine.world.columns import NO_ROWS
from engine.world.hierarchy import poses

_MOST_PAIRS = 4000  # in a larger scene, something is nearly always near something
_LONGEST_PAUSE = 16  # ticks between attempts to measure a scene in which things are close
# Maps (x, y, dx, dy) to the position at the start of the tick, measured left, up, right and down.
_STARTS = np.array([[-1.0, 0, 1, 0], [0, -1, 0, 1], [1, 0, -1, 0], [0, 1, 0, -1]])
_TRAVEL = np.array([[0.0, 0, 1, 1]] * 4)  # adds |dx| + |dy| each way, as a mover may bounce
_OPPOSITE = np.array([2, 3, 0, 1])
_MARGIN = 4 * CONTACT_MARGIN  # px; each box of a pair is grown by that, and sums are rounded


class Clearance:
    """How far each collider can move before its box could meet one that matters to it.

    It only ever skips a search that would find nothing, so it is no part of the game's state.
    """

    def __init__(self, physics: CollisionWorld) -> None:
        self.physics, self.colliders, self.teleports = physics, physics.colliders, physics.teleports
        world = self.world = physics.world
        self._watched: list[Any] = [self.colliders, *world.pose_columns[2:], world.pose_deltas[2]]
        self._version: object = None
        self._pairs: tuple[Any, Any] | None = None
        self._still: Any = NO_ROWS
        self._limits: Any = None  # for each of `teleports.rows`, in each direction of `_STARTS`
        self._next_attempt, self._pause = 0, 1

    def is_clear(self) -> bool:
        """Whether every mover, and every collider with contact rules, stays clear in this tick."""
        colliders, physics = self.colliders, self.physics
        if len(colliders.platformers) or len(colliders.bodies) or physics.terrain_map.has_terrain:
            return False
        version = [each.version for each in self._watched], self.teleports.version
        if version != self._version:  # something has turned, changed shape, come or gone
            self._version, self._limits, self._pairs = version, None, None
            return False
        if self._limits is not None and self._has_room():
            return True
        pairs = len(colliders.searchers) * len(colliders.targets)
        if self.world.tick < self._next_attempt or pairs > _MOST_PAIRS:
            return False
        self._measure()
        if self._has_room():
            self._pause = 1
            return True
        self._limits, self._next_attempt = None, self.world.tick + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        return False

    def _has_room(self) -> bool:
        motion = self.teleports.positions_and_steps()
        reach = _STARTS.dot(motion) + _TRAVEL.dot(abs(motion))
        return not len((reach > self._limits).nonzero()[0])

    def _measure(self) -> None:
        colliders, world = self.colliders, self.world
        if self._pairs is None:
            self._pairs, self._still = self._find_pairs(), self._held_still()
        (first, second), still = self._pairs, self._still
        # A row for each side of the first box, and the side of the second that faces it.
        sides = self.physics.boxes() * OUTWARDS
        gaps = -sides.take(first, axis=1) - sides.take(second, axis=1)[_OPPOSITE] - _MARGIN
        # Each pair splits its gap in proportion to speed, on the side that would close last.
        speeds = abs(
            np.array([step.array[colliders.row_index] for step in world.pose_deltas[:2] * 2])
        )
        speeds += colliders.is_mover / 2 + 1e-9  # a mover that is at rest may soon set off
        ticks = gaps / (speeds.take(first, axis=1) + speeds.take(second, axis=1))
        side, ticks = ticks.argmax(axis=0), ticks.max(axis=0)
        room = np.full(speeds.shape, np.inf)
        np.minimum.at(room, (side, first), ticks)
        np.minimum.at(room, (_OPPOSITE[side], second), ticks)
        by_row = np.zeros((4, len(world.records)))
        by_row[:, colliders.row_index] = room * speeds
        by_row[:, still] = np.minimum(by_row[:, still], 0)
        origins = _STARTS[:, :2].dot(self.teleports.positions_and_steps()[:2])
        self._limits = origins + by_row.take(self.teleports.rows, axis=1)

    def _held_still(self) -> Any:
        """The rows that are allowed no motion, as their local motion is not that of one collider.

        They are colliders' ancestors, and colliders whose parent is turned, scaled or mirrored.
        """
        levels = self.colliders.ancestor_levels
        if not levels:
            return NO_ROWS
        nested, parents = levels[0]
        _, _, angle, scale, mirror = poses(self.world, parents)
        is_askew = (angle != 0) | (scale != 1) | (mirror != 1)
        return np.concatenate([self.colliders.rows[nested[is_askew]], *(up for _, up in levels)])

    def _find_pairs(self) -> tuple[Any, Any]:
        """The indices of the colliders that could block each other, or fire a rule."""
        colliders = self.colliders
        first, second = colliders.searchers[:, None], colliders.targets
        is_wanted = colliders.may_meet(first, second) & (first != second)
        ours, theirs = is_wanted.nonzero()
        return colliders.searchers[ours], colliders.targets[theirs]
