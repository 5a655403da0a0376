"""Detects how rules have changed colliders' poses: small changes are motion, others teleports.

A *step* is a move small enough to count as motion. A *jump* is a turn too large to count as motion.
A *driven* collider is a solid mover or body, which physics itself moves.
"""

from typing import Any

import numpy as np

from engine.features.physics.colliders import Colliders
from engine.geometry.pose import Pose
from engine.saving.validation import numbers
from engine.world.columns import NO_ROWS, Index, Rows, copy_at, index_of
from engine.world.entities import Record
from engine.world.hierarchy import ancestors, poses
from engine.world.world import by_age

_SMALL_STEP = 32  # px in a tick; a longer move is a teleport
_SMALL_TURN = 45  # degrees in a tick
_TURN_GROWTH = 3  # a turn continues the last tick's if it is up to this many times as large
_UNCHANGED = 1e-6  # smaller differences are rounding errors


def _shortest_turns(turns: Any) -> Any:
    return (turns + 180) % 360 - 180


def _continues(turns: Any, before: Any) -> Any:
    """Whether each turn goes the same way as the turn `before`, and is not much larger."""
    return (turns * before > 0) & (abs(turns) <= _SMALL_TURN + _TURN_GROWTH * abs(before))


class TeleportDetector:
    """Remembers the local pose in which physics left each collider and each of its ancestors."""

    def __init__(self, colliders: Colliders) -> None:
        self.colliders, self.world = colliders, colliders.world
        self.rows: Rows = NO_ROWS
        self.stepped: Rows = NO_ROWS  # moved a little by a rule, which counts as motion
        self.nudged: Rows = NO_ROWS  # the `stepped` rows that did not step in the last tick
        self._index: Index = NO_ROWS
        self.version: object = None  # changes with `rows`
        self._parents_version = -1
        self._orientation_version: object = None  # of the angle, scale and flip columns
        self._index_by_row: Any = NO_ROWS  # each row's position in `rows`, or -1
        # Parallel to `rows`:
        self._serials, self._parents = np.zeros((2, 0))
        self._poses: Any = np.zeros((5, 0))  # x, y, angle, scale and flip
        self._motion_columns = *self.world.pose_columns[:2], *self.world.pose_deltas[:2]
        self._motion: tuple[object, Any] = None, None
        self._turns: Any = None  # the last tick's angle changes, and 1 for each that was a jump

    def track_new_colliders(self) -> None:
        """Starts to track new colliders. A reparented collider counts as new."""
        if self._parents_version != self.world.parents.version:  # a spawn changes this too
            self._update_rows()

    def _update_rows(self) -> None:
        self._parents_version = self.world.parents.version
        world, group = self.world, self.colliders.store.group
        if self.version == (version := (group.version, world.nested.version)):
            return
        self.version, rows = version, self._with_ancestors(group.rows)
        index = index_of(rows)
        serials, parents = copy_at(world.serials.array, index), copy_at(world.parents.array, index)
        poses = self._current_poses(index)
        if len(self.rows):
            old = self._index_by_row.take(rows, mode="clip")
            is_known = (self._serials[old] == serials) & (self._parents[old] == parents)
            np.copyto(poses, self._poses.take(old, axis=1), where=is_known)
            if self._turns is not None:
                self._turns = self._turns.take(old, axis=1) * is_known
        else:
            self._turns = None
        self.rows, self._index, self._poses = rows, index, poses
        self._serials, self._parents = serials, parents
        self._index_by_row = np.full(len(world.records), -1)
        self._index_by_row[index] = np.arange(len(rows))

    def _with_ancestors(self, rows: Rows) -> Rows:
        if not (levels := ancestors(self.world, rows)):
            return rows
        is_listed = np.zeros(len(self.world.records), bool)
        for each in (rows, *[parents for _, parents in levels]):
            is_listed[each] = True
        return is_listed.nonzero()[0]

    def _current_poses(self, index: Index, count: int = 5) -> Any:
        return np.array([column.array[index] for column in self.world.pose_columns[:count]])

    def _orientation_versions(self) -> object:
        _, _, angle, scale, flip = self.world.pose_columns
        return angle.version, scale.version, flip.version

    def positions_and_steps(self) -> Any:
        """The local x and y of `rows`, and how far each has moved in this tick. Read only."""
        x, y, dx, dy = columns = self._motion_columns
        version = self.version, x.version, y.version, dx.version, dy.version
        if version != self._motion[0]:
            self._motion = version, np.array([column.array[self._index] for column in columns])
        return self._motion[1]

    def remember(self) -> None:
        """Records the current poses, for the next `detect` to compare with."""
        if self._orientation_version == (versions := self._orientation_versions()):
            self._poses[:2] = self.positions_and_steps()[:2]
        else:
            self._poses, self._orientation_version = self._current_poses(self._index), versions

    def detect(self) -> tuple[Rows, Rows]:
        """Adds small changes to the tick's motion, so that they are swept and carry riders.

        Returns the rows with any other change, and the subset that moved far.
        """
        self._update_rows()
        stepped_before, self.stepped, self.nudged = self.stepped, NO_ROWS, NO_ROWS
        motion = self.positions_and_steps()
        moves = motion[:2] - self._poses[:2] - motion[2:]
        has_turned = self._orientation_version != self._orientation_versions()
        if not (
            has_turned or self._turns is not None or len((abs(moves) > _UNCHANGED).nonzero()[0])
        ):
            return NO_ROWS, NO_ROWS
        changes = np.zeros(self._poses.shape)
        if has_turned:
            np.subtract(self._current_poses(self._index), self._poses, out=changes)
            changes[2] -= self.world.pose_deltas[2].array[self._index]
        changes[:2] = moves
        is_changed = abs(changes) > _UNCHANGED
        if has_turned and np.count_nonzero(is_changed[4]):
            is_changed[4, self._index_by_row[self._unchanged_by_flips()]] = False
        if not np.count_nonzero(is_changed) and self._turns is None:
            return NO_ROWS, NO_ROWS
        rows, is_moved = self.rows, is_changed[0] | is_changed[1]
        is_far = is_moved.copy()
        if len(moved := np.flatnonzero(is_moved)):
            is_far[moved] = self._world_lengths(rows[moved], changes[:2, moved]) >= _SMALL_STEP
            if len(moved := moved[~is_far[moved] & self._can_step(rows[moved])]):
                for step, change in zip(self.world.pose_deltas[:2], changes, strict=False):
                    step.array[rows[moved]] += change[moved]
                    step.changed(rows[moved])
                is_moved[moved], self.stepped = False, rows[moved]
                self.nudged = np.array(
                    sorted(set(self.stepped.tolist()).difference(stepped_before.tolist())), np.intp
                )
        if is_changed[2].any() or self._turns is not None:
            may_turn = is_changed[2] & ~(is_changed[4] | is_far)
            is_changed[2] &= ~self._absorb_turns(changes[2] * may_turn)
        return rows[is_moved | is_changed[2:].any(axis=0)], rows[is_far]

    def _unchanged_by_flips(self) -> Rows:
        """The sliding circles that carry no collider. In a horde, some turn round in every tick."""
        colliders, is_plain = self.colliders, np.zeros(len(self.world.records), bool)
        is_plain[colliders.row_index] = colliders.is_disc & colliders.is_sliding
        for _, parents in colliders.ancestor_levels:
            is_plain[parents] = False
        return is_plain.nonzero()[0]

    def is_nudged(self, record: Record) -> bool:
        """Whether a rule has just moved it from rest. Riders must not inherit that velocity."""
        return bool(len(self.nudged)) and any(
            each.row in self.nudged for each in record.self_and_ancestors()
        )

    def _world_lengths(self, rows: Rows, moves: Any) -> Any:
        """The world-space lengths of moves that are given in each parent's space."""
        lengths, parents = np.hypot(*moves), self.world.parents.array[rows]
        if len(nested := np.flatnonzero(parents >= 0)):
            lengths[nested] *= poses(self.world, parents[nested]).scale
        return lengths

    def _can_step(self, rows: Rows) -> Any:
        """A mask of the rows whose small moves count as motion.

        A driven collider teleports instead, as does a parent whose colliders are all driven.
        """
        colliders, can_step = self.colliders, np.zeros(len(self.world.records), bool)
        can_step[colliders.row_index] = True
        for nested, parents in colliders.ancestor_levels:
            can_step[parents[~colliders.is_driven[nested]]] = True
        can_step[colliders.rows[colliders.driven]] = False
        # A collider that a rule resets after each move is a conveyor belt, and keeps its velocity.
        old_xy = self._poses[:2, self._index_by_row[rows]]
        return can_step[rows] & (self._current_poses(rows, 2) != old_xy).any(axis=0)

    def _absorb_turns(self, changes: Any) -> Any:
        """Adds the angle changes that count as rotation to the tick's motion. Returns their mask.

        A large change may be a sword snapping back, so it is a jump, and is not swept. If the next
        tick's change continues it, both are swept then.
        """
        index = self._index
        before, was_jump = np.zeros((2, len(changes))) if self._turns is None else self._turns
        is_unwrapped = _continues(changes, before) & _continues(before, changes)  # no wrap at 360
        turns, before = (np.where(is_unwrapped, a, _shortest_turns(a)) for a in (changes, before))
        is_small = abs(turns) <= _SMALL_TURN + _UNCHANGED
        is_turn = (changes != 0) & (is_small | _continues(turns, before))
        includes_jump = is_turn & (was_jump > 0) & _continues(before, turns)
        self._turns = np.array([changes, (changes != 0) & ~is_turn]) if changes.any() else None
        step = self.world.pose_deltas[2]
        step.array[index] += turns * is_turn + before * includes_jump
        step.changed(index)
        return is_turn

    def last_poses(self, rows: Rows) -> Pose:
        """The world poses in which physics left these rows."""

        def local_pose(rows: Rows) -> Pose:
            x, y, angle, scale, flip = self._poses[:, self._index_by_row[rows]]
            return Pose(x, y, angle, scale, 1 - 2 * flip)

        table = np.array(local_pose(rows))
        for nested, parents in ancestors(self.world, rows):
            table[:, nested] = local_pose(parents).compose(Pose(*table[:, nested]))
        return Pose(*table)

    def displaced(self) -> list[tuple[Record, list[float]]]:
        """For saves: each entity changed since physics ran, with its old x, y, scale and mirror.

        The old angle follows if that has changed too.
        """
        self._update_rows()
        differs = self._current_poses(self._index) != self._poses
        found = []
        for i in np.flatnonzero(differs.any(axis=0)).tolist():
            x, y, angle, scale, flip = self._poses[:, i].tolist()
            pose = [x, y, scale, 1 - 2 * flip] + ([angle] if differs[2, i] else [])
            found.append((self.world.records[self.rows[i]], pose))
        return found

    def turning(self) -> list[tuple[Record, float, float]]:
        """For saves: each entity's last change of angle, and 1 if that was a jump."""
        self._update_rows()
        turned = [] if self._turns is None else np.flatnonzero(self._turns[0]).tolist()
        return [(self.world.records[self.rows[i]], *self._turns[:, i].tolist()) for i in turned]

    def stepping(self) -> list[Record]:
        """For saves: the living entities in `stepped`, oldest first."""
        records = map(self.world.records.__getitem__, self.stepped.tolist())
        return sorted((each for each in records if each and each.alive), key=by_age)

    def restore(self, displaced: list[Any], turning: list[Any], stepping: list[Any]) -> None:
        self._update_rows()
        self.stepped = np.array([record.row for record in stepping if record], np.intp)
        for i, (pose,) in self._still_tracked(displaced):
            x, y, scale, mirror, *angle = numbers(pose, 1).ravel().tolist()
            self._poses[:, i] = (x, y, angle[0] if angle else self._poses[2, i], scale, mirror < 0)
        self._turns = np.zeros((2, len(self.rows))) if turning else None
        for i, turn in self._still_tracked(turning):
            self._turns[:, i] = numbers(turn, 2)[0]

    def _still_tracked(self, entries: list[Any]) -> list[tuple[int, Any]]:
        """Drops the saved entries whose entity or collider an edit has removed."""
        found = [(self._index_by_row.item(r.row), rest) for r, *rest in entries if r and r.alive]
        return [(i, rest) for i, rest in found if i >= 0]
