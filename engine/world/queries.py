"""Finds the entities that are in several groups at once, such as a selector's and a component's."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from engine.world.columns import RowGroup, Rows, index_of
from engine.world.components import REMOVED_ROW
from engine.world.entities import Archetype, Record
from engine.world.world import DEFAULT_ARCHETYPE, World


class Query:
    """The entities that were in all of some groups when it was made, oldest first."""

    def __init__(self, world: World, groups: Sequence[RowGroup]) -> None:
        self.world, self._groups = world, groups
        self._versions = [group.version for group in groups]
        self._next_serial = world.next_serial
        smallest, *others = sorted(groups, key=lambda group: group.count)
        self.rows, self.index = smallest.rows, smallest.index
        for group in others:
            if group.count < world.transform.group.count:  # a group of every entity filters nothing
                self.rows = group.filter(self.rows)
                self.index = index_of(self.rows)

    @property
    def is_current(self) -> bool:
        return self._versions == [group.version for group in self._groups]

    def still_exist(self, rows: Rows) -> Any:
        """For each of these rows, whether it has been neither freed nor given to a newer entity."""
        is_same = self.world.serials.array[rows] < self._next_serial
        return is_same & self.world.transform.has_each(rows)

    def record(self, row: int) -> Record:
        """The record in one of the rows, or a destroyed stand-in if it has been removed since."""
        found: Record | None = self.world.records[row]
        if found is None or found.serial >= self._next_serial:
            found = Record(self.world, DEFAULT_ARCHETYPE, REMOVED_ROW, -1, None)
            found.alive = False
        return found

    def records(self) -> list[Record]:
        find = self.world.records.__getitem__ if self.is_current else self.record
        return list(map(find, self.rows.tolist()))

    @cached_property
    def archetypes(self) -> set[Archetype]:
        return {record.archetype for record in self.records() if record.row is not REMOVED_ROW}


def query(world: World, groups: tuple[RowGroup, ...]) -> Query:
    """A current `Query`. It is reused until one of the groups changes."""
    found: Query | None = world.queries.get(groups)
    if found is None or not found.is_current:
        found = world.queries[groups] = Query(world, groups)
    return found
