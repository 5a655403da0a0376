"""Makes entities from blueprints."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.codegen import COLUMN_TYPES, Expression
from engine.compiler.python_calls import Fields
from engine.errors import Invalid
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import NO_DATA, SMALLEST_BATCH, Batch, Run
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.schema.values import copied
from engine.world.columns import index_of
from engine.world.entities import Record
from engine.world.world import Event

_INDEX_BITS = 20  # enough for one `<repeat>`; a column holds those of the innermost three


def pack_turns(indices: Sequence[Any]) -> Any:
    packed = 0
    for index_local in indices[-3:]:
        packed = packed << _INDEX_BITS | index_local
    return packed


def unpack_turns(packed: int, count: int) -> tuple[int, ...]:
    return tuple(
        packed >> _INDEX_BITS * at & (1 << _INDEX_BITS) - 1 for at in reversed(range(count))
    )


class Factory:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.world = scene.world
        self._scheduler, self._live_text = (
            scene.resource(Scheduler),
            scene.resource(LiveTextUpdater),
        )
        self.skipped: set[Blueprint] = set()  # children that a restore supplies itself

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
        """`around` supplies locals and the spawner, and the local `turn` counts the copies."""
        world = self.world
        records = world.create(blueprint, count, parent)
        if indices is not None:
            world.turns.array[records[0].row if count == 1 else [r.row for r in records]] = indices
        run = outer.about(records[0])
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
        """One entity, from templates that are named only now.

        `values` are its `name`, `tags`, attributes and variables. `fields` are those of components
        that its templates need not have.
        """
        if parent and not parent.alive:
            raise Invalid(f"The parent '{parent.label}' has been destroyed.")
        calls = self.scene.game.python_calls
        blueprint = calls.blueprint_for(
            extends, values.pop("name", ""), values.pop("tags", ""), fields
        )
        overrides = calls.overrides(blueprint, values, self.world.columns)
        return self.make(blueprint, Run(self.scene, self.scene.owner), parent, overrides=overrides)[
            0
        ]

    def start_rules(self, blueprint: Blueprint, records: list[Record]) -> None:
        """A computed timer is set as `start` is delivered, when all that it may read exists."""
        needs_start = "start" in blueprint.rules
        for rule in blueprint.rules.get("timer", ()):
            if rule.state:  # its time counts from entering that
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
                if child not in self.skipped:
                    self.make(child, run, parent, indices=pack_turns(indices) if indices else None)
                continue
            if child.rule:
                child.rule.body.run(run)
            count = run.evaluate(child.count)
            try:
                self.scene.game.spend(count)
                self._make_repeated(child, count, run, parent, indices)
            except Exception as error:
                raise run.failure(error, child.count.origin) from error

    def _make_repeated(
        self,
        repeat: RepeatBlueprint,
        count: int,
        run: Run,
        parent: Record | None,
        indices: tuple[int, ...],
    ) -> None:
        match repeat.children:
            case [Blueprint() as only] if (
                only.can_batch and count >= SMALLEST_BATCH and not self.skipped
            ):
                packed = pack_turns((*indices, np.arange(count)))
                self.make(only, run, parent, count, repeat.local, indices=packed)
            case _:
                for at in range(count):
                    index_local = {repeat.local: float(at)} if repeat.local else {}
                    self.make_children(
                        repeat.children,
                        run.about(run.record, **index_local),
                        parent,
                        (*indices, at),
                    )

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

    def _set_up_many(
        self, blueprint: Blueprint, outer: Run, records: list[Record], index_local: str | None
    ) -> None:
        index = index_of(np.array([record.row for record in records]))
        indices = {index_local: np.arange(len(records), dtype=float)} if index_local else {}
        batch = Batch(outer, index, len(records), outer.locals | indices)
        for key, expression in blueprint.initial.items():
            column = self.world.columns[key]
            plain = expression.type in COLUMN_TYPES and column.array.dtype.kind in "fb"
            if expression.columns and plain:
                batch.store(column, expression)
            else:
                for run in batch.runs():
                    column.put(run.record.row, run.evaluate(expression))
        if blueprint.captures:
            for run in batch.runs():
                _capture_locals(run)
        self._live_text.bind(blueprint, records)


def _capture_locals(run: Run) -> None:
    run.record.captured = {name: copied(value) for name, value in run.locals.items()}
