"""Runs a comprehension over many entities on columns, as in `[c for c in all('creep') if c.hp]`."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from engine.runtime.batches import Batch, is_array
from engine.runtime.runs import Run
from engine.runtime.transactions import Transaction
from engine.world.entities import Entity
from engine.world.operations import comprehend, metered

MIN_ITEMS = 64  # with fewer, NumPy's overhead makes it slower


def comprehend_entities(
    run: Run, name: str, items: Any, make: Callable[[Run], Any], on_columns: Callable[[Batch], Any]
) -> Any:
    """`comprehend`, but as one batch if `items` is a long list of entities.

    `on_columns` is the batch version of `make`. It must draw no random number, since a batch that
    fails is run again item by item.
    """
    if type(items) is list and len(items) >= MIN_ITEMS and type(items[0]) is Entity:
        work = run.game.work
        try:
            return _on_columns(run, name, items, on_columns)
        except Exception:  # going one by one either works, or reports the mistake exactly
            run.game.work = work
    return comprehend(run, name, items, make)


def _on_columns(run: Run, name: str, items: list[Any], make: Callable[[Batch], Any]) -> Any:
    """Runs `make` as a batch that repeats `self`'s row once per item, with `name` as the items.

    It writes nothing, so the transaction needs no commit or undo.
    """
    count = len(items)
    run.game.count_work(count)
    transaction = Transaction(run.scene, np.full(count, run.record.row.__index__()), count)
    batch = Batch(run, transaction, run.locals | {name: np.fromiter(items, object, count)})
    with np.errstate(all="raise", under="ignore"):
        parts = make(batch)
    return metered(
        run, list(chain.from_iterable(parts.tolist() if is_array(parts) else [parts] * count))
    )
