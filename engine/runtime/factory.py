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

_TURN_BITS = 20  # enough for one `<repeat>`; a column holds those of the innermost three


def pack_turns(turns: Sequence[Any]) -> Any:
    packed = 0
    for turn in turns[-3:]:
        packed = packed << _TURN_BITS | turn
    return packed


def unpack_turns(packed: int, count: int) -> tuple[int, ...]:
    return tuple(packed >> _TURN_BITS * at & (1 << _TURN_BITS) - 1 for at in reversed(range(count)))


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
        around: Run,
        parent: Record | None = None,
        count: int = 1,
        turn: str | None = None,
        overrides: Mapping[str, Any] = NO_DATA,
        turns: Any = None,
    ) -> list[Record]:
        """`around` supplies locals and the spawner, and the local `turn` counts the copies."""
        world = self.world
        records = world.create(blueprint, count, parent)
        if turns is not None:
            world.turns.array[records[0].row if count == 1 else [r.row for r in records]] = turns
        run = around.about(records[0])
        try:
            if count > 1:
                self._set_up_many(blueprint, run, records, turn)
            else:
                self._set_up(blueprint, run, overrides)
        except Exception:
            world.abandon(records)
            raise
        for on_create in blueprint.on_create:
            on_create(records)
        world.join(records)
        self.begin(blueprint, records)
        self.populate(blueprint.children, run, records[0])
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

    def begin(self, blueprint: Blueprint, records: list[Record]) -> None:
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

    def populate(
        self,
        children: list[Blueprint | RepeatBlueprint],
        run: Run,
        parent: Record | None,
        turns: tuple[int, ...] = (),
    ) -> None:
        for child in children:
            if isinstance(child, Blueprint):
                if child not in self.skipped:
                    self.make(child, run, parent, turns=pack_turns(turns) if turns else None)
                continue
            if child.rule:
                child.rule.body.run(run)
            count = run.evaluate(child.count)
            try:
                self.scene.game.spend(count)
                self._copy(child, count, run, parent, turns)
            except Exception as error:
                raise run.failure(error, child.count.origin) from error

    def _copy(
        self,
        copies: RepeatBlueprint,
        count: int,
        run: Run,
        parent: Record | None,
        turns: tuple[int, ...],
    ) -> None:
        match copies.children:
            case [Blueprint() as only] if (
                only.at_once and count >= SMALLEST_BATCH and not self.skipped
            ):
                every = pack_turns((*turns, np.arange(count)))
                self.make(only, run, parent, count, copies.local, turns=every)
            case _:
                for at in range(count):
                    turn = {copies.local: float(at)} if copies.local else {}
                    self.populate(
                        copies.children, run.about(run.record, **turn), parent, (*turns, at)
                    )

    def _set_up(self, blueprint: Blueprint, run: Run, overrides: Mapping[str, Any]) -> None:
        columns, row = self.world.columns, run.record.row
        for key, stored in overrides.items():
            columns[key].put(row, stored)

        def work_out(values: Mapping[str, Expression]) -> None:
            for key, expression in values.items():
                if key not in overrides:
                    columns[key].put(row, run.evaluate(expression))

        if blueprint.captures:
            _capture(run)
        work_out(blueprint.initial)
        self._live_text.bind(blueprint, [run.record])
        work_out(blueprint.final)

    def _set_up_many(
        self, blueprint: Blueprint, like: Run, records: list[Record], turn: str | None
    ) -> None:
        index = index_of(np.array([record.row for record in records]))
        turns = {turn: np.arange(len(records), dtype=float)} if turn else {}
        batch = Batch(like, index, len(records), like.locals | turns)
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
                _capture(run)
        self._live_text.bind(blueprint, records)


def _capture(run: Run) -> None:
    run.record.captured = {name: copied(value) for name, value in run.locals.items()}
