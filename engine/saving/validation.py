"""Reading back what a feature has saved. The file may be damaged, and the game edited."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.world.components import Store
from engine.world.entities import Record
from engine.world.world import by_age


def numbers(values: Any, width: int) -> Any:
    """As rows of that width, and safe to hand to pymunk or shapely."""
    table = np.array(values, float).reshape(-1, width)
    if not np.isfinite(table).all():
        raise Invalid("A number is damaged.")
    return table


def holders(store: Store, rows: Iterable[int], records: list[Any]) -> list[Record]:
    """Those of some rows that have a component, oldest first."""
    found = (records[row] for row in rows if store.has(row))
    return sorted((record for record in found if record.alive), key=by_age)


def rows_in(store: Store, records: Iterable[Record | None]) -> list[int]:
    """The rows of those that are still there, and still have a component."""
    return [record.row for record in records if record and record.alive and store.has(record.row)]
