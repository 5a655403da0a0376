"""A hash of everything that decides how a game goes on."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.runtime.plain import plain
from engine.world.columns import Column, Rows
from engine.world.entities import variable_holders
from engine.world.world import by_age

if TYPE_CHECKING:
    from engine.runtime.simulation import Simulation
    from engine.runtime.stack import SceneInstance


def state_hash(game: "Simulation") -> str:
    digest = hashlib.blake2b(digest_size=16)
    own = game.tick, game.variables.stored, game.commands, game.finished, game.input.state
    digest.update(repr(plain((*own, _states(game.lasting)))).encode())
    for arena in game.stack.arenas:
        _add_arena(digest, arena)
    return digest.hexdigest()


def _states(resources: dict[type, Any]) -> list[Any]:
    """Without those that are saved only to be seen."""
    deciding = (held for held in resources.values() if not getattr(held, "is_cosmetic", False))
    states = ((type(held).__name__, getattr(held, "state", None)) for held in deciding)
    return sorted((name, held) for name, state in states if (held := plain(state)))


def _add_arena(digest: Any, arena: "SceneInstance") -> None:
    world, scheduler = arena.world, arena.scheduler

    def add(*values: Any) -> None:
        digest.update(repr(plain(values)).encode())

    def add_list(texts: Iterable[str]) -> None:
        """What `add` would for a list of items that read like these, only far quicker."""
        digest.update(f"[[{', '.join(texts)}]]".encode())

    def add_column(column: Column, rows: Rows) -> None:
        values = column.array[rows]
        if values.dtype == object:
            cells = values.tolist()
            distinct = dict(zip(map(id, cells), cells, strict=True))
            texts = {address: repr(plain(value)) for address, value in distinct.items()}
            add_list(map(texts.__getitem__, map(id, cells)))
        else:
            digest.update((values + 0.0 if values.dtype == float else values).tobytes())

    add(world.tick, world.time, arena.scene, world.scene_variables.stored, arena.held)
    add(world.next_serial, arena.tweens.state, arena.systems.state)
    records = sorted(filter(None, world.records), key=by_age)
    kinds = {kind: repr(sorted(kind.selectors)) for kind in {r.archetype for r in records}}
    add_list(
        f"[{r.serial}, {kinds[r.archetype]}, {r.parent and r.parent.serial}, "
        f"{r.captured and plain(r.captured)}]"
        for r in records
    )
    add([(record.serial, record.silenced) for record in records if record.silenced])
    serials = [record.serial for record in records]
    for key, met in sorted(scheduler.met.items()):
        if living := np.intersect1d(met, serials).tolist():
            add(key, living)
    add_column(world.streams, np.array([record.row for record in records]))
    live = [
        (b.column.key, run.record) for b in arena.live.bindings.values() for run in b.runs.values()
    ]
    add(sorted((key, record.serial) for key, record in live if record.alive))
    add(_states(arena.resources))
    for key, rows in variable_holders(records).items():
        add_column(world.columns[key], rows)
    for store in world.stores.values():
        for column in (world.serials, *store.columns) if store.group.count else ():
            add_column(column, store.group.rows)
    add(
        sorted(
            (tick, rule.key, record.serial, remainder)
            for tick, rules in scheduler.timers.items()
            for rule, owners in rules.items()
            for record, remainder in owners.items()
            if record.alive
        )
    )
    for tick, waits in sorted(scheduler.waits.items()):
        for rule, runs in sorted(waits.items(), key=lambda entry: entry[0].order):
            for run in runs:
                if run.record.alive:
                    add(tick, rule.key, run.record.serial, run.resume, run.locals, dict(run.event))
                    add(run.other, run.remainder)
