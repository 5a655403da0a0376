"""Writes an archetype's constants into the rows of new entities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.schema.values import copy_if_mutable
from engine.world.columns import Column, Index, notify_watchers
from engine.world.components import ComponentStore

_MUTABLE_TYPES = frozenset([list, dict, np.ndarray])


class InitialValues:
    """The stores and columns that a spawn fills, looked up once.

    Archetypes that have the same components and the same keys in `constants` share one, so that a
    level of thousands of different entities needs only a few.
    """

    def __init__(
        self, stores: list[ComponentStore], variables: list[Column], columns: list[Column]
    ) -> None:
        self.stores, self.types = stores, [store.type for store in stores]
        self._variables = variables
        self._columns = columns  # in the order of `constants`
        self._object_columns = [column for column in columns if column.array.dtype == object]
        self._capacity = 0

    def reserve(self, capacity: int) -> None:
        if capacity > self._capacity:
            self._capacity = capacity
            for store in self.stores:
                store.reserve(capacity)
            for column in self._variables:
                column.reserve(capacity)

    def write_one(self, constants: Mapping[str, Any], row: int) -> None:
        for column, value in zip(self._columns, constants.values(), strict=True):
            column.cells[row] = value  # `Column.put`, without the cost of a call
            column.version += 1
            column.spawn_count += 1
            if column.watchers:
                for watcher in column.watchers:
                    watcher.add(row)
        if not _MUTABLE_TYPES.isdisjoint(map(type, constants.values())):
            for column in self._object_columns:
                if type(value := column.cells[row]) in _MUTABLE_TYPES:
                    column.cells[row] = copy_if_mutable(value)

    def write_many(self, constants: Mapping[str, Any], index: Index, rows: list[int]) -> None:
        for column, value in zip(self._columns, constants.values(), strict=True):
            column.fill_silently(index, value)
            column.version += 1
            column.spawn_count += 1
        notify_watchers(self._columns, rows)
