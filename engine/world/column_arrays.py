"""The arrays that `game.columns` hands out. Each knows how to check and store its own changes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import Invalid
from engine.schema.field_types import MAX_NUMBER, NO_CONTEXT
from engine.schema.values import copy_if_mutable, is_same, wrong_type
from engine.world.columns import Column, copy_at, is_unbounded
from engine.world.entities import Record
from engine.world.queries import Query

# Sharing memory always marks the column as changed, so shorter arrays are copied and compared.
_MIN_SHARED = 2048


class ColumnArray:
    """One field or variable of a query's entities. Subclasses store changes back."""

    def __init__(self, name: str, values: NDArray[Any], is_strict: bool = True) -> None:
        self.name, self.values = name, values
        # If false, bools and 0 or 1 stand for each other. Variables are strict; fields are not.
        self._is_strict = is_strict

    def assign(self, values: Any) -> None:
        """Sets one value for all, or one each. It checks types, which NumPy would silently cast."""
        array = self.values
        if values is array:  # after `+=`
            return
        try:
            if not array.flags.writeable:
                raise Invalid("It can only be read.")
            given = _as_objects(values) if array.dtype == object else np.asarray(values)
            if given.shape not in ((), (1,), array.shape):
                count = " by ".join(map(str, given.shape))
                raise Invalid(
                    f"Give one value, or one each for {len(array)} entities, not {count}."
                )
            if given.dtype != array.dtype and given.size:
                self._check_type(given)
            array[...] = given
        except (Invalid, ValueError) as error:
            raise Invalid(f"Cannot set '{self.name}'. {error}") from None

    def _check_type(self, given: NDArray[Any]) -> None:
        if given.dtype == object:
            given = np.array(given.tolist())
        wanted, kind = self.values.dtype.kind, given.dtype.kind
        if kind not in (("b" if wanted == "b" else "fiu") if self._is_strict else "bfiu"):
            wrong = given.ravel()
        elif wanted == "b":
            wrong = given[(given != 0) & (given != 1)]
        elif wanted == "i":
            wrong = given[~np.isfinite(given) | (given != np.trunc(given))]
        else:
            return
        if len(wrong):
            expected = {"b": "true or false", "i": "a whole number", "f": "a number"}[wanted]
            raise wrong_type(expected, wrong[:1].tolist()[0])

    def store(self) -> None:
        """Writes changed items back, except where other code has set that cell meanwhile."""


class NumberArray(ColumnArray):
    """A column of numbers or bools. With `may_share`, it may be the column's own memory."""

    def __init__(self, name: str, query: Query, column: Column, may_share: bool) -> None:
        self._query, self._column, self._version = query, column, column.version
        self._original: bytes | None = None  # None while the memory is shared
        is_variable = query.world.layout.fields[column.key] is None
        may_share = may_share and len(query.rows) >= _MIN_SHARED and isinstance(query.index, slice)
        if may_share and is_unbounded(column.field_type):
            super().__init__(name, column.array[query.index], is_variable)
            column.growth_listeners += (self._stop_sharing,)
        else:
            super().__init__(name, copy_at(column.array, query.index), is_variable)
            self._original = self.values.tobytes()

    def _stop_sharing(self) -> None:
        """Called before the column grows into a new array. `values` is a copy from then on."""
        self._column.stop_calling(self._stop_sharing)
        self._column.mark_unchecked()
        self._original = self.values.tobytes()

    def store(self) -> None:
        query, column, values = self._query, self._column, self.values
        if self._original is None:
            column.stop_calling(self._stop_sharing)
            values.flags.writeable = False  # a later write would go unchecked
            column.version += 1
            if not (values.min() >= -MAX_NUMBER and values.max() <= MAX_NUMBER):
                query.world.check_range(column)
            return
        if column.unchecked:
            query.world.check_range(column)
        if values.tobytes() == self._original:
            return
        bits = f"u{values.itemsize}"  # as numbers, -0.0 would equal 0.0
        original = np.frombuffer(self._original, bits)
        changed = values.view(bits) != original
        if column.version != self._version:
            changed &= column.array[query.index].view(bits) == original
        if not query.is_current:
            changed &= query.still_exist(query.rows)
        try:
            if np.count_nonzero(changed) == len(values):
                column.write(query.index, values)
            else:
                column.write(query.rows[changed], values[changed])
        except Invalid:
            for row, value in zip(query.rows[changed], values[changed].tolist(), strict=True):
                try:
                    column.field_type.accept(value, NO_CONTEXT)
                except Invalid as error:
                    label = query.record(row).label
                    raise Invalid(f"Cannot set '{self.name}' of '{label}'. {error}") from None
            raise


class ValueArray(ColumnArray):
    """Values of any type, which are read and written one entity at a time."""

    def __init__(
        self,
        name: str,
        query: Query,
        read: Callable[[Record], Any],
        write: Callable[[Record, Any], None] | None,
        may_be_numbers: bool,
    ) -> None:
        self._records, self._read, self._write = query.records(), read, write
        self._original = [
            None if each.removed else copy_if_mutable(read(each)) for each in self._records
        ]
        types = set(map(type, self._original)) if may_be_numbers else ()
        dtype = next((each for each in (float, int, bool) if types == {each}), object)
        copies = map(copy_if_mutable, self._original)
        super().__init__(name, np.fromiter(copies, dtype, len(self._original)))
        self.values.flags.writeable = write is not None

    def store(self) -> None:
        for record, old, new in zip(
            self._records, self._original, self.values.tolist(), strict=True
        ):
            if _is_same(new, old) or record.removed:
                continue
            if self._write and _is_same(self._read(record), old):
                try:
                    self._write(record, new)
                except Invalid as error:
                    raise Invalid(f"In '{record.label}': {error}") from None


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and is_same(a, b))


def _as_objects(values: Any) -> NDArray[Any]:
    """A list or array has an item for each entity. Anything else, a tuple too, is one value."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    items = items if isinstance(items, list) else [items]
    return np.fromiter(items, object, len(items))
