"""Keeps live text current."""

from contextlib import suppress
from typing import TYPE_CHECKING

from engine.errors import Absent, GameError
from engine.language.terms import Expression
from engine.logic.blueprints import Blueprint
from engine.logic.runs import Run
from engine.world.columns import Column
from engine.world.entities import Record

if TYPE_CHECKING:
    from engine.logic.simulation import Simulation


class _Bindings:
    """The live rows of one column. Anything else that sets a row, or removes it, ends that."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.by_row: dict[int, tuple[Expression, Run]] = {}
        self.written: set[int] = set()
        column.watchers.append(self.written)

    def refresh(self, row: int) -> None:
        expression, run = self.by_row[row]
        try:
            text = expression.one(run)
        except Absent:
            text = self.column.cells[row]
        except Exception as error:
            raise run.failure(error, expression.origin) from error
        if text != self.column.cells[row]:
            self.column.put(row, text)
        self.written.discard(row)


class LiveText:
    def __init__(self, game: "Simulation") -> None:
        self.game = game
        self.bindings: dict[str, _Bindings] = {}

    def bind(self, blueprint: Blueprint, records: list[Record]) -> None:
        for key, expression in blueprint.live.items():
            if key not in self.bindings:
                self.bindings[key] = _Bindings(self.game.world.columns[key])
            bindings = self.bindings[key]
            for record in records:
                run = Run(self.game, record, local_values=record.captured)
                bindings.by_row[record.row] = expression, run
                with suppress(GameError):  # what it reads may not be made yet; if so, it is retried
                    bindings.refresh(record.row)
                bindings.written.discard(record.row)

    def refresh(self) -> None:
        for bindings in self.bindings.values():
            for row in bindings.written:
                bindings.by_row.pop(row, None)
            bindings.written.clear()
            for row in bindings.by_row:
                bindings.refresh(row)
