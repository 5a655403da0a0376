"""Finds which rows of some columns have been written, when they are few."""

from collections.abc import Iterable

from engine.world.columns import LOGGED_SHARE, Column, WrittenRows


class ChangeLog:
    """The rows written in some columns since the last `take`.

    Unlike a set in `Column.watchers`, it costs nothing when a whole column is written, and misses
    no write: if the columns' versions count more writes than were logged, `take` returns None.
    The constants that new entities start with do not count as writes.
    """

    def __init__(self, columns: Iterable[Column]) -> None:
        self._columns, self._written = list(columns), WrittenRows()
        self._edit_count = -1
        for column in self._columns:
            column.logs.append(self._written)

    def take(self) -> set[int] | None:
        """The rows written since the last call, or None if any row may have been."""
        written, before = self._written, self._edit_count
        self._edit_count = sum([each.version - each.spawn_count for each in self._columns])
        rows, is_complete = written.rows, self._edit_count == before + written.write_count
        written.rows, written.write_count = set(), 0
        is_few = len(rows) <= len(self._columns[0].array) // LOGGED_SHARE
        return rows if is_complete and is_few and before >= 0 else None
