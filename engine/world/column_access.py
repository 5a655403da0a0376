"""`game.columns`: a component's fields as arrays, for systems that process all entities at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from engine.errors import Invalid, UnknownName, suggest
from engine.world.columns import Index, index_of, is_unbounded
from engine.world.components import ComponentStore
from engine.world.world import World


class Columns:
    """One component's number and bool fields as arrays, with an item for each entity."""

    _store: ComponentStore
    _index: Index
    _arrays: dict[str, Any]

    def __init__(self, store: ComponentStore, index: Index) -> None:
        vars(self).update(_store=store, _index=index, _arrays={})

    def __len__(self) -> int:
        return len(self._store.present.array[self._index])

    def __getattr__(self, name: str) -> Any:
        if name not in self._arrays:
            fields, component = self._store.by_name, self._store.spec.name
            if name not in fields:
                raise UnknownName(f"<{component}> has no field '{name}'.{suggest(name, fields)}")
            column = fields[name]
            if column.array.dtype.kind not in "fib":
                raise Invalid(f"Only numbers and bools come as columns, and '{name}' is neither.")
            values = column.array[self._index]
            self._arrays[name] = values if is_unbounded(column.field_type) else values.copy()
        return self._arrays[name]

    def __setattr__(self, name: str, values: Any) -> None:
        array = getattr(self, name)
        if values is not array:
            if array.dtype.kind == "i" and np.any(np.mod(values, 1)):
                raise Invalid(f"'{name}' holds whole numbers, and these are not.")
            array[...] = values

    def _write_back(self, world: World) -> None:
        for name, values in self._arrays.items():
            column = self._store[name]
            if is_unbounded(column.field_type):
                if values.base is not column.array:
                    column.array[self._index] = values
                world.check_range(column)
            elif not np.array_equal(values, column.array[self._index]):
                column.write(self._index, values)


@contextmanager
def open_columns(world: World, components: Sequence[type]) -> Iterator[Any]:
    """Yields `Columns` for the entities that have all the components, then writes changes back."""
    world.sync()
    stores = [world.store(component) for component in components]
    filtering = [store for store in stores if store is not world.transform] or [world.transform]
    smallest, *others = sorted(filtering, key=lambda store: store.group.count)
    index = smallest.group.index
    if others:
        rows = smallest.group.rows
        for store in others:
            rows = rows[np.isin(rows, store.group.rows, kind="table")]
        index = index_of(rows)
    views = [Columns(store, index) for store in stores]
    yield views[0] if len(views) == 1 else views
    for view in views:
        view._write_back(world)
