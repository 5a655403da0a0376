"""Makes entities from blueprints."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.codegen import COLUMN_TYPES, Expression
from engine.compiler.python_calls import Fields
from engine.errors import Invalid
from engine.runtime.batches import Batch
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import MIN_SPAWN_BATCH_SIZE, NO_DATA, Run
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.transactions import Transaction
from engine.schema.values import checked_copy
from engine.world.columns import index_of_list
from engine.world.entities import Record
from engine.world.world import Event

_INDEX_BITS = 20  # enough for one `<repeat>`'s index; three indices fit in a column's int64


def pack_repeat_indices(indices: Sequence[Any]) -> Any:
    """Packs an entity's indices in its innermost three `<repeat>`s into one integer."""
    packed = 0
    for index in indices[-3:]:
        packed = packed << _INDEX_BITS | index
    return packed


def unpack_repeat_indices(packed: int, count: int) -> tuple[int, ...]:
    return tuple(
        packed >> _INDEX_BITS * at & (1 << _INDEX_BITS) - 1 for at in reversed(range(count))
    )


class Factory:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.world = scene.world
        self._scheduler = scene.resource(Scheduler)
        self._live_text = scene.resource(LiveTextUpdater)
        self.skipped: set[Blueprint] = set()  # children not to make, as a restore supplies them
        self.unlinked: list[tuple[Run, str, Expression]] = []  # for `link`
        # While a scene is built: given each child, and returns true if a traveller takes its place.
        self.substitute: Callable[[Blueprint, Run, Record | None, int], bool] | None = None

    def make(
        self,
        blueprint: Blueprint,
        outer: Run,
        parent: Record | None = None,
        count: int = 1,
        index_local: str | None = None,
        overrides: Mapping[str, Any] = NO_DATA,
        indices: Any = None,
    ) -> list[Record]:
        """Makes `count` entities. Only a blueprint that `can_batch` may have more than one.

        `outer` supplies the locals and the spawner. `index_local` names a local that counts the
        copies. `overrides` are stored values by column key, and `indices` are packed `<repeat>`
        indices.
        """
        world = self.world
        records = world.create(blueprint, count, parent)
        if indices is not None:
            world.repeat_indices.array[
                records[0].row if count == 1 else [r.row for r in records]
            ] = indices
        run = outer.for_entity(records[0])
        try:
            if count > 1:
                self._set_up_many(blueprint, run, records, index_local)
            else:
                self._set_up(blueprint, run, overrides)
        except Exception:
            world.abandon(records)
            raise
        for on_create in blueprint.on_create:
            on_create(records)
        world.register(records)
        self.start_rules(blueprint, records)
        self.make_children(blueprint.children, run, records[0])
        return records

    def spawn(
        self, extends: str, values: dict[str, Any], parent: Record | None, fields: Fields = ()
    ) -> Record:
        """Makes one entity for Python, from templates that are named at run time.

        `values` holds its `name`, `tags`, attributes and variables. `fields` sets component fields,
        adding any component that the templates lack.
        """
        if parent and not parent.alive:
            raise Invalid(f"The parent '{parent.label}' has been destroyed.")
        calls = self.scene.game.python_calls
        blueprint = calls.blueprint_for(
            extends, values.pop("name", ""), values.pop("tags", ""), fields
        )
        overrides = calls.overrides(blueprint, values, self.world.columns)
        run = Run(self.scene, self.scene.owner)
        return self.make(blueprint, run, parent, overrides=overrides)[0]

    def start_rules(self, blueprint: Blueprint, records: list[Record]) -> None:
        """Starts timers and queues `start`. A computed delay is not evaluated until `start`."""
        needs_start = "start" in blueprint.rules
        for rule in blueprint.rules.get("timer", ()):
            if rule.state:  # this timer starts when its state is entered
                continue
            if rule.first_delay_is_computed:
                needs_start = True
            else:
                self._scheduler.start_timers(rule, records)
        if needs_start:
            self.world.events.append(Event("start", records, origin=blueprint.origin))

    def make_children(
        self,
        children: list[Blueprint | RepeatBlueprint],
        run: Run,
        parent: Record | None,
        indices: tuple[int, ...] = (),
    ) -> None:
        for child in children:
            if isinstance(child, Blueprint):
                packed = pack_repeat_indices(indices)
                if self.substitute and self.substitute(child, run, parent, packed):
                    continue
                if child not in self.skipped:
                    self.make(child, run, parent, indices=packed if indices else None)
                continue
            if child.rule:
                child.rule.body.run(run)
            count = run.evaluate(child.count)
            try:
                self.scene.game.count_work(count)
                self._make_repeated(child, count, run, parent, indices)
            except Exception as error:
                raise run.located_error(error, child.count.origin) from error

    def _make_repeated(
        self,
        repeat: RepeatBlueprint,
        count: int,
        run: Run,
        parent: Record | None,
        indices: tuple[int, ...],
    ) -> None:
        may_batch = count >= MIN_SPAWN_BATCH_SIZE and not (self.skipped or self.substitute)
        match repeat.children:
            case [Blueprint() as only] if only.can_batch and may_batch and not only.references:
                packed = pack_repeat_indices((*indices, np.arange(count)))
                self.make(only, run, parent, count, repeat.local, indices=packed)
            case _:
                for at in range(count):
                    loop_locals = {repeat.local: float(at)} if repeat.local else {}
                    inner = run.for_entity(run.record, **loop_locals)
                    self.make_children(repeat.children, inner, parent, (*indices, at))

    def _set_up(self, blueprint: Blueprint, run: Run, overrides: Mapping[str, Any]) -> None:
        columns, row = self.world.columns, run.record.row
        for key, stored in overrides.items():
            columns[key].put(row, stored)

        def evaluate(values: Mapping[str, Expression]) -> None:
            for key, expression in values.items():
                if key not in overrides:
                    columns[key].put(row, run.evaluate(expression))

        if blueprint.captures:
            _capture_locals(run)
        evaluate(blueprint.initial)
        self._live_text.bind(blueprint, [run.record])
        evaluate(blueprint.final)
        for key in blueprint.references:
            self.unlinked.append((run, key, blueprint.initial[key]))

    def link(self) -> None:
        """Sets the variables that name another entity, now that the whole scene has been made."""
        for run, key, expression in self.unlinked:
            if run.record.alive:
                self.world.columns[key].put(run.record.row, run.evaluate(expression))
        self.unlinked.clear()

    def _set_up_many(
        self, blueprint: Blueprint, outer: Run, records: list[Record], index_local: str | None
    ) -> None:
        index = index_of_list([record.row for record in records])
        loop_locals = {index_local: np.arange(len(records), dtype=float)} if index_local else {}
        batch = Batch(
            outer, Transaction(self.scene, index, len(records)), outer.locals | loop_locals
        )
        for key, expression in blueprint.initial.items():
            column = self.world.columns[key]
            is_float_or_bool = expression.type in COLUMN_TYPES and column.array.dtype.kind in "fb"
            if expression.columns and is_float_or_bool:
                batch.initialise(column, expression)
            else:
                for run in batch.runs():
                    column.put(run.record.row, run.evaluate(expression))
        if blueprint.captures:
            for run in batch.runs():
                _capture_locals(run)
        self._live_text.bind(blueprint, records)


def _capture_locals(run: Run) -> None:
    run.record.captured_locals = {name: checked_copy(value) for name, value in run.locals.items()}
