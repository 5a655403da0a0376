"""Helpers for a feature's `restore`, whose data may be damaged or from an edited game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.world.components import ComponentStore
from engine.world.entities import Record
from engine.world.world import by_age


def numbers(values: Any, width: int) -> Any:
    """An array of `width` columns, checked to be finite and so safe for pymunk and shapely."""
    table = np.array(values, float).reshape(-1, width)
    if not np.isfinite(table).all():
        raise Invalid("A number is damaged.")
    return table


def entities_with(store: ComponentStore, rows: Iterable[int], records: list[Any]) -> list[Record]:
    """The live entities among `rows` that have the component, oldest first."""
    found = (records[row] for row in rows if store.has(row))
    return sorted((record for record in found if record.alive), key=by_age)


def rows_in(store: ComponentStore, records: Iterable[Record | None]) -> list[int]:
    """The rows of the entities that are still alive and still have the component."""
    return [record.row for record in records if record and record.alive and store.has(record.row)]
