"""What a batch has read and written, so that it can be checked, and undone or made final.

A rule's result is defined as that of running it for each entity in turn. A batch runs it for all of
them at once, on columns, which gives the same result unless one entity writes what another reads.
That is known only afterwards, so a batch runs as a transaction. A value is *seen* if it was read
other than through `self`. Entities that conflict, or that reach an action with no version for
columns, *drop out* of the batch, and later run one by one.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from engine.compiler.rules import ANYTHING, Rule
from engine.errors import Problem
from engine.runtime.scene import SceneInstance
from engine.world.columns import NO_ROWS, Column, Index, RowGroup, Rows, rows_of
from engine.world.hierarchy import ancestors

ALIVE = "(alive)"  # stands for a field: whether the entity has been destroyed
ANY_FIELD = "(any field)"  # stands for all that a query such as `within` may read
POSE_FIELDS = ("x", "y", "angle", "scale", "flip_x")
_UNQUERIED = ("vx", "vy", "spin", "stream")  # left out of ANY_FIELD, as variables are

Apply = Callable[[Rows, Any], None]  # takes entities' rows, and a value for each


class Unbatchable(Exception):
    """Makes the entities of a batch drop out. The message says why."""


@dataclass(slots=True)
class _Write:
    column: Column
    index: Index
    positions: Rows | None  # of the written entities; None for every entity
    old: Any


class Transaction:
    """An entity's *position* is its index among the transaction's rows, which go oldest first."""

    def __init__(
        self, scene: SceneInstance, index: Index, count: int, destroys: bool = False
    ) -> None:
        self.world, self.game = scene.world, scene.game
        self.index, self.count = index, count
        self.destroys = destroys  # whether the rule can destroy; if not, ALIVE needs no tracking
        self.dropped: Any = None  # a mask by position; None until an entity drops out
        self.drop_count = 0
        self.blocker: Problem | None = None  # why the first entity dropped out
        self.seen_variables: set[str] = set()  # such as "game.score"
        self._seen: dict[str, Any] = {}  # by field: a mask of the rows read by other entities
        self._seen_groups: dict[RowGroup, int] = {}  # with their versions
        self._writes: list[_Write] = []
        self._deferred: dict[Hashable, tuple[Apply, list[tuple[Rows, Any]]]] = {}
        self._work = self.game.work  # the game's work counter, for `undo` to restore
        if destroys:
            for _, parents in ancestors(self.world, index):  # children go with their parent
                self.see(ALIVE, parents)

    @cached_property
    def rows(self) -> Rows:
        return rows_of(self.index)

    def see(self, name: str, rows: Index | int) -> None:
        """Notes that a field of these rows was read, other than as a field of `self`."""
        if name not in self._seen:
            self._seen[name] = np.zeros(len(self.world.records), bool)
        self._seen[name][rows] = True

    def see_with_ancestors(self, name: str, rows: Index) -> None:
        self.see(name, rows)
        for _, parents in ancestors(self.world, rows):
            self.see(name, parents)

    def see_group(self, group: RowGroup) -> None:
        self._seen_groups[group] = group.version
        if self.destroys:
            self.see_with_ancestors(ALIVE, group.index)

    def write(self, column: Column, index: Index, positions: Rows | None, values: Any) -> None:
        """An undoable write. The column's watchers are told only when it is committed."""
        self.keep(column, index, positions)
        column.array[index] = values

    def keep(self, column: Column, index: Index, positions: Rows | None) -> None:
        """Remembers the values that are about to be overwritten."""
        old = column.array[index]
        self._writes.append(
            _Write(column, index, positions, old.copy() if isinstance(index, slice) else old)
        )

    def defer(self, key: Hashable, apply: Apply, positions: Rows | None, values: Any) -> None:
        """Holds an irreversible change until commit. Changes with one key apply in entity order."""
        positions = np.arange(self.count) if positions is None else positions
        parts = self._deferred.setdefault(key, (apply, []))[1]
        parts.append((positions, np.full(len(positions), values)))

    def drop(self, positions: Rows | None, why: Problem) -> None:
        if self.dropped is None:
            self.dropped, self.blocker = np.zeros(self.count, bool), why
        self.dropped[slice(None) if positions is None else positions] = True
        self.drop_count = int(np.count_nonzero(self.dropped))

    def conflict(self) -> str:
        """A field that one entity has set and another has read. Empty if there is none."""
        for write in self._writes if self._seen else ():
            name, is_variable, _ = write.column.key.partition(":")
            for seen in (name,) if is_variable or name in _UNQUERIED else (name, ANY_FIELD):
                if seen in self._seen and self._seen[seen][write.index].any():
                    return name
        return ""

    def validate(self) -> Rows:
        """Drops the entities that change what was seen. Returns the positions of all dropped."""
        if not (self._seen or self.seen_variables or self.drop_count):
            return NO_ROWS
        if name := self.conflict():
            self.drop(None, Problem(f"one entity sets its '{name}', which another looks at"))
        for key, (_, parts) in self._deferred.items():
            for positions, _ in parts:
                if key in self.seen_variables:
                    self.drop(positions, Problem(f"it both reads '{key}' and adds to it"))
                elif key == ALIVE and ALIVE in self._seen:
                    seen = positions[self._seen[ALIVE][self.rows[positions]]]
                    if len(seen):
                        self.drop(seen, Problem("it destroys an entity that another looks at"))
        return np.flatnonzero(self.dropped) if self.drop_count else NO_ROWS

    def commit(self) -> None:
        for write in self._writes:
            write.column.changed(write.index)
        for apply, positions, values in self._merged_deferred():
            apply(self.rows[positions], values)

    def undo(self) -> list[tuple[Apply, Rows, Any]]:
        """Restores the old values. Returns `(apply, positions, values)` to redo each write."""
        redo: list[tuple[Apply, Rows, Any]] = []
        for write in reversed(self._writes):
            column = write.column
            positions = np.arange(self.count) if write.positions is None else write.positions
            redo.append((partial(_put, column), positions, column.array[write.index].copy()))
            column.array[write.index] = write.old
        self._writes, self.game.work = [], self._work
        return redo[::-1]

    @property
    def size(self) -> int:
        """How many separate changes it has made."""
        return len(self._writes) + len(self._deferred)

    def replay(self, rule: Rule, dropped: Rows) -> Iterator[tuple[int, int, bool]]:
        """Undoes it all, then redoes each stretch between the entities that dropped out.

        Yields each stretch's start and stop, and whether it was redone. The caller then runs the
        entity at `stop`. Once such a run may have changed what the batch saw, no more is redone.
        """
        changes = self.undo() + self._merged_deferred()
        starts, stops = np.append(0, dropped + 1), np.append(dropped, self.count)
        bounds = [np.searchsorted(at, [starts, stops]).T.tolist() for _, at, _ in changes]
        rows = [self.rows[positions] for _, positions, _ in changes]
        is_valid, is_independent = True, self._is_independent(rule, self.rows[dropped])
        for at, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            for (apply, _, values), changed, ends in zip(changes, rows, bounds, strict=True):
                first, last = ends[at]
                if is_valid and first < last:
                    apply(changed[first:last], values[first:last])
            yield start, stop, is_valid
            groups = self._seen_groups.items()
            is_valid &= is_independent and all(group.version == seen for group, seen in groups)

    def _is_independent(self, rule: Rule, dropped_rows: Rows) -> bool:
        """Whether runs for these rows leave alone all that the batch saw, other than groups."""
        if ANYTHING in rule.changes or rule.traits.calls_plugin:
            return False
        if any(mask[dropped_rows].any() for mask in self._seen.values()):
            return False
        if ANY_FIELD in self._seen and any("." not in name for name in rule.changes):
            return False
        own = (*rule.traits.self_names, *POSE_FIELDS * rule.traits.reads_world_pose)
        read = {name.partition(".")[0] for name in (*self._seen, *own)}
        return rule.changes.isdisjoint(read | self.seen_variables)

    def _merged_deferred(self) -> list[tuple[Apply, Rows, Any]]:
        merged = []
        for apply, parts in self._deferred.values():
            positions, values = parts[0]
            if len(parts) > 1:
                positions, values = map(np.concatenate, zip(*parts, strict=True))
                order = np.argsort(positions, kind="stable")
                positions, values = positions[order], values[order]
            merged.append((apply, positions, values))
        return merged


def _put(column: Column, rows: Rows, values: Any) -> None:
    column.array[rows] = values
    column.changed(rows)
