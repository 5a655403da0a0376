"""Timers and waits, as plain data filed under the tick at which they are due."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.language.terms import VARIABLE, Expression
from engine.logic.rules import Rule
from engine.logic.runs import Run, captured_by
from engine.world.columns import NO_ROWS
from engine.world.entities import Record
from engine.world.world import by_age

if TYPE_CHECKING:
    from engine.logic.simulation import Simulation


class Agenda:
    def __init__(self, game: "Simulation") -> None:
        self.game = game
        self.timers: dict[int, dict[Rule, list[Record]]] = defaultdict(lambda: defaultdict(list))
        self.waits: dict[int, dict[Rule, list[Run]]] = defaultdict(lambda: defaultdict(list))
        self.waiting: set[tuple[Rule, Record]] = set()
        self.met: dict[str, Any] = {}

    def met_by(self, key: str) -> Any:
        """By row: the serial of the entity for which a rule's `when` was last true, or else -1."""
        met, count = self.met.get(key, NO_ROWS), len(self.game.world.records)
        if len(met) < count:
            met = self.met[key] = np.pad(met, (0, count), constant_values=-1)
        return met

    def set_timers(self, rule: Rule, delay: Expression | None, records: list[Record]) -> None:
        if delay is None or not records:
            return
        same_for_all = delay.constant is not VARIABLE
        for owners in [records] if same_for_all else ([record] for record in records):
            run = Run(self.game, owners[0], local_values=captured_by(owners[0]))
            self.timers[run.world.tick + run.world.ticks_in(run.evaluate(delay))][rule] += owners

    def set_computed_timers(self, records: list[Record]) -> None:
        for record in records:
            for rule in record.archetype.rules.get("timer", ()):
                if record.alive and rule.first_delay_is_computed and not rule.state:
                    self.set_timers(rule, rule.after or rule.every, [record])

    def suspend(self, rule: Rule, run: Run) -> None:
        self.waits[run.wake][rule].append(run)
        self.waiting.add((rule, run.record))

    def cancel(self, records: list[Record], state: int) -> None:
        """Ends the timers and waits of a state that some entities have left."""
        leavers, kinds = set(records), {record.archetype for record in records}
        rules = {rule for kind in kinds for rules in kind.rules.values() for rule in rules}
        for rule in (rule for rule in rules if rule.state == state):
            for timers in self.timers.values() if rule.event == "timer" else ():
                if rule in timers and not leavers.isdisjoint(timers[rule]):
                    timers[rule] = [record for record in timers[rule] if record not in leavers]
            if rule.key in self.met:
                self.met_by(rule.key)[[record.row for record in records]] = -1
            if rule.waits:
                self.waiting.difference_update((rule, record) for record in records)
                for waits in [waits for waits in self.waits.values() if rule in waits]:
                    waits[rule] = [run for run in waits[rule] if run.record not in leavers]

    def run_due(self) -> None:
        now, dispatcher = self.game.world.tick, self.game.dispatcher
        if now not in self.timers and now not in self.waits:
            return
        # They stay filed while they run, so that `cancel` can still reach them.
        timers, waits = self.timers.get(now, {}), self.waits.get(now, {})
        for rule in sorted({*timers, *waits}, key=lambda rule: rule.order):
            for run in sorted(waits.pop(rule, ()), key=lambda run: run.record.serial):
                self.waiting.discard((rule, run.record))
                if run.record.alive and rule.body.run(run):
                    self.suspend(rule, run)
            if owners := [record for record in timers.pop(rule, ()) if record.alive]:
                owners.sort(key=by_age)
                dispatcher.run(rule, owners)
                if rule.every:
                    self.set_timers(rule, rule.every, [record for record in owners if record.alive])
            dispatcher.flush()
        self.timers.pop(now, None)
        self.waits.pop(now, None)

    def forget_the_dead(self) -> None:
        """Frees what a finished scene left waiting."""
        for rules in self.timers.values():
            for records in rules.values():
                records[:] = [record for record in records if record.alive]
        for waits in self.waits.values():
            for runs in waits.values():
                runs[:] = [run for run in runs if run.record.alive]
        self.waiting = {entry for entry in self.waiting if entry[1].alive}
