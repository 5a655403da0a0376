"""Column storage. Each field is one array, and an entity keeps the same row in all of them.

An *index* is an array of rows or a slice. A *watcher* is a set to which a column adds each row that
is written. A *serial* numbers an entity in order of creation, and is never reused.
"""

import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.errors import Invalid
from engine.schema.field_types import (
    MAX_NUMBER,
    NO_CONTEXT,
    FieldType,
    Number,
    ValueContext,
    non_optional,
)
from engine.schema.values import copy_if_mutable

Rows: TypeAlias = NDArray[np.intp]
Index: TypeAlias = Rows | slice
T = TypeVar("T")
_watchers_of = attrgetter("watchers")

NO_ROWS: Rows = np.empty(0, np.intp)
LOGGED_SHARE = 12  # a `ChangeLog` gives up when more than one row in this many is written


def is_unbounded(field_type: FieldType) -> bool:
    """Whether a field accepts any number, so that writes can be checked later, in bulk."""
    return (
        type(field_type) is Number
        and field_type.low <= -MAX_NUMBER
        and field_type.high >= MAX_NUMBER
    )


def rows_of(index: Index) -> Rows:
    return np.arange(index.start, index.stop) if isinstance(index, slice) else index


def copy_at(array: NDArray[Any], index: Index) -> Any:
    return array[index].copy() if isinstance(index, slice) else array.take(index, axis=0)


def distinct(values: Any) -> Any:
    """`np.unique`. Asking for the counts too keeps it from spending 7 ms importing `numpy.ma`."""
    return np.unique(values, return_counts=True)[0]


def _is_ascending(values: Any) -> bool:
    return not np.count_nonzero(values[1:] <= values[:-1])


def index_of(rows: Rows) -> Index:
    """A slice if the rows are consecutive, since NumPy is far faster with slices."""
    count = len(rows)
    if count and rows[-1] - rows[0] == count - 1 and (count < 3 or _is_ascending(rows)):
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows


def index_of_list(rows: list[int]) -> Index:
    """`index_of` for a list with no repeats. Checking a list is quicker than converting it."""
    if rows and rows[-1] - rows[0] == len(rows) - 1 and rows == sorted(rows):
        return slice(rows[0], rows[-1] + 1)
    return np.fromiter(rows, np.intp, len(rows))


@cache
def _empty_array(dtype: Any) -> NDArray[Any]:
    return np.zeros(0, dtype)


class IndexCache:
    """Caches a result for each index object, by identity, until the version changes."""

    def __init__(self) -> None:
        self._version: object = None
        # Holding the index keeps its id from being reused.
        self._results: dict[int, tuple[Index, Any]] = {}

    def get(self, index: Index, version: object, compute: Callable[[Index], T]) -> T:
        if version != self._version or len(self._results) > 64:
            self._version, self._results = version, {}
        if id(index) not in self._results:
            self._results[id(index)] = index, compute(index)
        return self._results[id(index)][1]  # type: ignore[no-any-return]


class ObjectList:
    """A Python list that is indexed like a NumPy array, for columns that can hold entities.

    The garbage collector cannot see into NumPy's object arrays, so an entity in one would keep its
    world alive for ever.
    """

    dtype = np.dtype(object)

    def __init__(self) -> None:
        self.items: list[Any] = []

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Index) -> Any:
        rows = rows_of(index).tolist()
        return np.fromiter(map(self.items.__getitem__, rows), object, len(rows))

    def __setitem__(self, index: Index, values: Any) -> None:
        rows = rows_of(index).tolist()
        each = np.broadcast_to(np.asarray(values, object), len(rows)).tolist()
        for row, value in zip(rows, each, strict=True):
            self.items[row] = value


class WrittenRows:
    """Where columns log their writes for a `ChangeLog`: which rows, and how many writes."""

    __slots__ = ("__weakref__", "rows", "write_count")

    def __init__(self) -> None:
        self.rows: set[int] = set()
        self.write_count = 0


class Column:
    """One field's values, by row. `set` and `write` validate; `put` and `fill` do not."""

    __slots__ = (
        "array",
        "cells",
        "exclusive_fields",
        "field_type",
        "growth_listeners",
        "key",
        "logs",
        "spawn_count",
        "unchecked",
        "unchecked_columns",
        "version",
        "watchers",
    )

    array: NDArray[Any]
    cells: Any  # the same data as `array`, but indexing it gives plain Python values

    def __init__(
        self, key: str, field_type: FieldType, unchecked_columns: list["Column"] | None = None
    ) -> None:
        """A restore makes hundreds of columns, most of which stay empty, so this must be cheap."""
        self.key = key
        self.field_type = field_type
        dtype = field_type.dtype
        if dtype is object and non_optional(field_type).may_hold_entities:
            objects: Any = ObjectList()
            self.array, self.cells = objects, objects.items
        else:
            self.array = self.cells = _empty_array(dtype)
        # `version` goes up with every write, except `fill_silently` and unchecked writes.
        self.version = 0
        self.spawn_count = 0  # how many of its versions only gave new entities their constants
        self.logs: list[WrittenRows] = []
        self.unchecked = False  # a component view has written to `cells` with no range check
        self.unchecked_columns = unchecked_columns  # the world's list of unchecked columns, if any
        self.watchers: list[set[int]] = []  # every written row is added to each of these sets
        self.exclusive_fields: Sequence[Column] = ()  # set to None when this column is set
        self.growth_listeners: tuple[Callable[[], None], ...] = ()  # called before `array` moves

    @property
    def holds_mutables(self) -> bool:
        """Whether a cell can hold a list, a table, an array or an entity."""
        return type(self.cells) is list

    def reserve(self, capacity: int) -> None:
        if isinstance(self.cells, list):
            self.cells += [None] * (capacity - len(self.cells))
        elif capacity > len(self.array):
            for listener in self.growth_listeners:
                listener()
            holds_objects = self.array.dtype == object
            grown = (np.empty if holds_objects else np.zeros)(capacity, self.array.dtype)
            grown[: len(self.array)] = self.array
            self.array, self.cells = grown, grown if holds_objects else grown.data

    def mark_unchecked(self) -> None:
        self.unchecked = True
        if self.unchecked_columns is not None:
            self.unchecked_columns.append(self)

    def stop_calling(self, listener: Callable[[], None]) -> None:
        self.growth_listeners = tuple(each for each in self.growth_listeners if each != listener)

    def set(self, row: int, value: Any, context: ValueContext = NO_CONTEXT) -> None:
        try:
            stored = self.field_type.accept(value, context)
        except Invalid as error:
            raise Invalid(f"Cannot set '{self.key.partition(':')[0]}'. {error}") from None
        if self.exclusive_fields:
            self.put_exclusive(row, stored)
        elif type(stored) is not bool or stored is not self.cells[row]:  # skip an unchanged bool
            self.put(row, stored)

    def put_exclusive(self, row: int, stored: Any) -> None:
        """`put`, and then clears the mutually exclusive fields."""
        self.put(row, stored)
        if stored is not None:
            for other in self.exclusive_fields:
                if other.cells[row] is not None:
                    other.put(row, None)

    def put(self, row: int, stored: Any) -> None:
        self.cells[row] = stored
        self.version += 1
        for watcher in self.watchers:
            watcher.add(row)
        if self.logs:
            for log in self.logs:
                log.rows.add(row)
                log.write_count += 1

    def fill(self, index: Index, stored: Any) -> None:
        """Puts one value in many rows."""
        self.fill_silently(index, stored)
        self.changed(index)

    def fill_silently(self, index: Index, stored: Any) -> None:
        """`fill`, without changing the version or notifying watchers."""
        if type(stored) is float or type(stored) is bool:  # the usual case, tested first
            self.array[index] = stored
        elif isinstance(stored, (list, dict, np.ndarray)):
            for row in rows_of(index).tolist():
                self.cells[row] = copy_if_mutable(stored)
        elif isinstance(stored, (tuple, str)):  # NumPy would unpack or convert these
            boxed = np.empty((), object)
            boxed[()] = stored
            self.array[index] = boxed
        else:
            self.array[index] = stored

    def write(self, index: Index, values: Any) -> None:
        """Checks and stores a number or bool for each row."""
        if isinstance(self.field_type, Number) and (numbers := np.asarray(values)).size:
            self.field_type.accept(float(numbers.min()), NO_CONTEXT)
            self.field_type.accept(float(numbers.max()), NO_CONTEXT)
        written = index
        if self.watchers and self.array.dtype == bool:  # as in `set`, skip unchanged bools
            written = rows_of(index)[self.array[index] != values]
        self.array[index] = values
        self.changed(written)

    def changed(self, index: Index) -> None:
        self.version += 1
        if self.watchers:
            notify_watchers([self], rows_of(index).tolist())
        if self.logs:
            count = index.stop - index.start if isinstance(index, slice) else len(index)
            for log in self.logs:
                if len(log.rows) + count <= len(self.array) // LOGGED_SHARE:
                    log.rows.update(rows_of(index).tolist())
                    log.write_count += 1


def distinct_rows(columns: Iterable[Column], rows: Rows) -> tuple[Rows, Any]:
    """Groups rows by their values in the columns, like `np.unique` with `return_inverse`.

    Returns the first row of each group, and each given row's group number. Objects are compared by
    identity, which is enough for values that come from one template.
    """
    index, count, varying = index_of(rows), len(rows), []
    for column in columns:
        raw = column.array[index].tobytes()  # for objects, their addresses
        size = len(raw) // count
        if raw != raw[:size] * count:
            varying.append(np.frombuffer(raw, f"V{size}").tolist())
    if not varying:
        return rows[:1], np.zeros(count, np.intp)
    firsts: dict[object, int] = {}
    first_alike = np.array(list(map(firsts.setdefault, zip(*varying, strict=True), range(count))))
    chosen = np.array(list(firsts.values()))
    return rows[chosen], chosen.searchsorted(first_alike)


def drop_unused(watcher_lists: list[list[Any]]) -> None:
    """Removes the watchers that only these lists refer to."""
    references = [list(map(weakref.ref, watchers)) for watchers in watcher_lists]
    for watchers in watcher_lists:
        watchers.clear()
    for watchers, weak in zip(watcher_lists, references, strict=True):
        watchers += [watcher for each in weak if (watcher := each()) is not None]


def notify_watchers(columns: Iterable[Column], rows: list[int]) -> None:
    """Adds the rows to each watcher once, however many of the columns it watches."""
    watched = filter(None, map(_watchers_of, columns))
    for watcher in {id(each): each for watchers in watched for each in watchers}.values():
        watcher.update(rows)


class RowGroup:
    """A set of rows, oldest entity first. Changes are buffered until the next read."""

    __slots__ = ("_added", "_index", "_list", "_removed", "_rows", "count", "serials", "version")

    def __init__(self, serials: Column) -> None:
        self.serials = serials
        self._rows = NO_ROWS
        self._added: list[int] = []
        self._removed: list[int] = []
        self._index: Index | None = None
        self._list: list[int] | None = None
        self.count = 0
        self.version = 0

    def add(self, rows: list[int]) -> None:
        self._added += rows
        self._changed(len(rows))
        if len(self._added) > 4096:  # an array is far smaller than the list
            self._apply()

    def remove(self, rows: list[int]) -> None:
        self._removed += rows
        self._changed(-len(rows))

    def _changed(self, by: int) -> None:
        self.count += by
        self.version += 1
        self._index = self._list = None

    def _apply(self) -> None:
        rows, serials = self._rows, self.serials.array
        added = np.fromiter(self._added, np.intp, len(self._added)) if self._added else NO_ROWS
        if self._removed == rows[: len(self._removed)].tolist():  # none, or only the oldest
            rows = rows[len(self._removed) :]
        else:
            removed = np.fromiter(self._removed, np.intp, len(self._removed))
            is_kept = np.ones(len(serials), bool)
            is_kept[removed] = False
            rows = rows[is_kept.take(rows)]
            if len(rows) + len(added) != self.count:  # some added rows were removed again
                added = self._still_here(added, removed)
        self._added, self._removed = [], []
        if len(added):
            last = max(len(rows) - 1, 0)
            rows = np.concatenate([rows, added])
            if not _is_ascending(serials[rows[last:]]):
                rows = rows[np.argsort(serials[rows], kind="stable")]
        self._rows = rows

    def _still_here(self, added: Rows, removed: Rows) -> Rows:
        """The added rows that remain. A row may have come and gone several times."""
        size = len(self.serials.array)
        balance = np.bincount(added, minlength=size) - np.bincount(removed, minlength=size)
        balance[self._rows] += 1
        return np.array(list(dict.fromkeys(added[balance[added] > 0].tolist())), np.intp)

    def sort(self) -> None:
        """Restores the order after the serials have changed."""
        self._rows = self.rows[np.argsort(self.serials.array[self.rows])]
        self._changed(0)

    @property
    def rows(self) -> Rows:
        if self._added or self._removed:
            self._apply()
        return self._rows

    @property
    def index(self) -> Index:
        if self._index is None:
            self._index = index_of(self.rows)
        return self._index

    def filter(self, rows: Rows) -> Rows:
        """Those of the given rows that are in this group."""
        is_member = np.zeros(len(self.serials.array), bool)
        is_member[self.index] = True
        return rows[is_member.take(rows)]

    def tolist(self) -> list[int]:
        if self._list is None:
            self._list = self.rows.tolist()
        return self._list
