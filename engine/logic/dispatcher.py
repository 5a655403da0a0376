"""Brings events to the rules that listen for them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import GameError, Problem
from engine.logic.rules import Rule
from engine.logic.runs import NO_DATA, SMALLEST_BATCH, Batch, Run, captured_by
from engine.logic.steps import targets
from engine.world.columns import Index, index_of
from engine.world.entities import Record
from engine.world.world import Event, by_age

if TYPE_CHECKING:
    from engine.logic.simulation import Simulation

LONGEST_CHAIN = 1_000  # of events that each raise the next, within one tick


class Dispatcher:
    def __init__(self, game: "Simulation") -> None:
        self.game = game
        self.world = game.world
        self.listeners = game.program.listeners
        self._flushing = False

    def broadcast(
        self, event: str, other: Record | None = None, data: Mapping[str, Any] = NO_DATA
    ) -> None:
        for rule in self.listeners.get(event, ()):
            group = self.world.groups[rule]
            if not group.count or (rule.control and rule.control != data["control"]):
                continue
            is_large = rule.on_columns and group.count >= SMALLEST_BATCH
            if is_large and self._are_independent(rule, group.index):
                self._run_all(rule, group.index, group.count, other, data)
            else:
                self._run_each(rule, self.world.select(rule), other, data)
            if self.world.events:
                self.flush()

    def run(
        self,
        rule: Rule,
        records: list[Record],
        other: Record | None = None,
        data: Mapping[str, Any] = NO_DATA,
    ) -> None:
        if rule.on_columns and len(records) >= SMALLEST_BATCH:
            rows = [record.row for record in records if record.alive or rule.event == "destroy"]
            index = index_of(np.array(rows, np.intp))
            if rows and self._are_independent(rule, index):
                return self._run_all(rule, index, len(rows), other, data)
        return self._run_each(rule, records, other, data)

    def meet(self, event: str, *parties: tuple[Record, Record, Mapping[str, Any]]) -> None:
        """One event for both sides of a pair, each given as (self, other, data).

        Whose rules run is settled first, so that one party cannot silence the other.
        """
        runs = [
            (rule, run)
            for record, other, data in parties
            if record.alive
            for rule in record.archetype.rules.get(event, ())
            if self._matches(rule, run := self._start(rule, record, other, data))
        ]
        for rule, run in sorted(runs, key=lambda entry: (entry[0].order, entry[1].record.serial)):
            if rule.body.run(run):
                self.game.agenda.suspend(rule, run)
        self.flush()

    def flush(self) -> None:
        """Delivers the queued events, and those that they raise in turn."""
        events = self.world.events
        if self._flushing:
            return
        self._flushing = True
        try:
            for _ in range(LONGEST_CHAIN):
                if not events:
                    return
                generation = _merged(list(events))
                events.clear()
                for event in generation:
                    self._deliver(event)
            last = events[-1]
            events.clear()
            message = f"'{last.name}' events keep causing each other. Add a condition or a <wait>."
            raise GameError(Problem(message, last.origin))
        finally:
            self._flushing = False

    def _deliver(self, event: Event) -> None:
        if event.name not in self.listeners:
            return
        try:
            self.game.spend(len(event.targets or "."))
        except GameError as error:
            self.world.events.clear()
            raise GameError(Problem(str(error), event.origin)) from None
        if event.targets is None:
            self.broadcast(event.name, event.other, event.data)
            return
        hearers: dict[Rule, list[Record]] = defaultdict(list)
        for record in sorted(dict.fromkeys(event.targets), key=by_age):
            for rule in record.archetype.rules.get(event.name, ()):
                hearers[rule].append(record)
        for rule in sorted(hearers, key=lambda rule: rule.order):
            self.run(rule, hearers[rule], event.other, event.data)

    def _start(self, rule: Rule, record: Record, other: Record | None, data: Any) -> Run:
        return Run(self.game, record, other, data, captured_by(record) if rule.captures else None)

    def _matches(self, rule: Rule, run: Run) -> bool:
        if rule.other is None:
            return True
        if run.other is None:
            return False
        if rule.other.expression is None:
            return rule.other.selector in run.other.archetype.selectors
        try:
            return run.other in targets(run, rule.other)
        except GameError as error:
            raise run.failure(error, rule.origin) from None

    def _run_each(self, rule: Rule, records: list[Record], other: Record | None, data: Any) -> None:
        agenda, body = self.game.agenda, rule.body
        even_dead = rule.event == "destroy"
        one_at_a_time = rule.waits and rule.event in ("tick", "timer")
        for record in records:
            if (record.alive or even_dead) and not (
                one_at_a_time and (rule, record) in agenda.waiting
            ):
                run = self._start(rule, record, other, data)
                if (rule.other is None or self._matches(rule, run)) and body.run(run):
                    agenda.suspend(rule, run)

    def _run_all(
        self, rule: Rule, index: Index, count: int, other: Record | None, data: Any
    ) -> None:
        batch = Batch(Run(self.game, self.game.owner, other, data), index, count, {})
        if self._matches(rule, batch):
            rule.body.run_all(batch)

    def _are_independent(self, rule: Rule, index: Index) -> bool:
        """What is left to see at run time: that no entity of the batch can affect another."""
        world = self.world
        for name in rule.traits.names:
            named = world.find(name)
            listens = named and rule in named.archetype.rules.get(rule.event, ())
            if listens or name in world.nested_names or world.groups[name].count > 1:
                return False
        if rule.destroys and world.nested.count and (world.parents.array[index] >= 0).any():
            return False
        used = {path.partition(".")[0] for path in rule.traits.needs if "." in path}
        return not any(world.stores[name].has_been_detached for name in used)


def _merged(events: list[Event]) -> list[Event]:
    """Neighbouring starts, or destroys, become one event, whose rules then run in written order."""
    merged: list[Event] = []
    for event in events:
        if event.name not in ("start", "destroy"):
            merged.append(event)
        elif merged and merged[-1].name == event.name:
            assert merged[-1].targets is not None
            merged[-1].targets.extend(event.targets or ())
        else:
            merged.append(event._replace(targets=list(event.targets or ())))
    return merged
