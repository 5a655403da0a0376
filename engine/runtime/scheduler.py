"""Timers and waits, as plain data filed under the tick at which they are due."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler.codegen import VARIABLE, Expression
from engine.errors import Invalid
from engine.language.rules import Rule
from engine.runtime.runs import Run, captured_by
from engine.world.columns import NO_ROWS
from engine.world.entities import Record
from engine.world.world import by_age, nearest_tick

if TYPE_CHECKING:
    from engine.runtime.simulation import Simulation


_SHORTEST_PERIOD = 1e-6  # seconds; less is a computed 0 with rounding noise, and fires once a tick


class Scheduler:
    def __init__(self, game: "Simulation") -> None:
        self.game, self.world = game, game.world
        # By tick and rule: each owner, with how far past that tick its exact time lies, in ticks.
        self.timers: dict[int, dict[Rule, dict[Record, float]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self.waits: dict[int, dict[Rule, list[Run]]] = defaultdict(lambda: defaultdict(list))
        self.waiting: set[tuple[Rule, Record]] = set()
        # What the last wait of a `tick` rule left over, for the run that starts later in this tick.
        self.remainders: dict[tuple[Rule, Record], float] = {}
        self.met: dict[str, Any] = {}

    def met_by(self, key: str) -> Any:
        """By row: the serial of the entity for which a rule's `when` was last true, or else -1."""
        met, count = self.met.get(key, NO_ROWS), len(self.world.records)
        if len(met) < count:
            met = self.met[key] = np.pad(met, (0, count), constant_values=-1)
        return met

    def start_timers(self, rule: Rule, records: list[Record]) -> None:
        if delay := rule.after or rule.every:
            self._schedule(rule, delay, records, remainder=0.0, soonest=1)

    def _repeat_timers(self, rule: Rule, every: Expression, fired: dict[Record, float]) -> None:
        """Counts from the exact time of this firing, so the next may fall in the same tick."""
        by_remainder = defaultdict(list)
        for record, remainder in fired.items():
            if record.alive:
                by_remainder[remainder].append(record)
        for remainder, records in by_remainder.items():
            self._schedule(rule, every, records, remainder, soonest=0)

    def _schedule(
        self, rule: Rule, delay: Expression, records: list[Record], remainder: float, soonest: int
    ) -> None:
        world, same_for_all = self.world, delay.constant is not VARIABLE
        for owners in [records] if same_for_all and records else ([each] for each in records):
            run = Run(self.game, owners[0], local_values=captured_by(owners[0]))
            seconds = run.evaluate(delay)
            if seconds < _SHORTEST_PERIOD:
                ticks, left = 1, 0.0
            else:
                ticks, left = nearest_tick(seconds * world.rate + remainder, soonest)
            due = self.timers[world.tick + ticks][rule]
            due |= dict.fromkeys(owners, left if rule.every else 0.0)

    def set_computed_timers(self, records: list[Record]) -> None:
        for record in records:
            for rule in record.archetype.rules.get("timer", ()):
                if record.alive and rule.first_delay_is_computed and not rule.state:
                    self.start_timers(rule, [record])

    def suspend(self, rule: Rule, run: Run) -> None:
        self.waits[run.wake][rule].append(run)
        self.waiting.add((rule, run.record))

    def cancel(self, records: list[Record], state: int) -> None:
        """Ends the timers and waits of a state that some entities have left."""
        leavers, kinds = set(records), {record.archetype for record in records}
        rules = {rule for kind in kinds for rules in kind.rules.values() for rule in rules}
        for rule in (rule for rule in rules if rule.state == state):
            for timers in self.timers.values() if rule.event == "timer" else ():
                for record in leavers & timers.get(rule, {}).keys():
                    del timers[rule][record]
            if rule.key in self.met:
                self.met_by(rule.key)[[record.row for record in records]] = -1
            if rule.waits:
                self.waiting.difference_update((rule, record) for record in records)
                for waits in [waits for waits in self.waits.values() if rule in waits]:
                    waits[rule] = [run for run in waits[rule] if run.record not in leavers]

    def run_due(self) -> None:
        now, dispatcher = self.world.tick, self.game.dispatcher
        self.remainders.clear()
        if now not in self.timers and now not in self.waits:
            return
        # They stay filed while they run, so that `cancel` and `postpone_overdue` can reach them.
        timers, waits = self.timers[now], self.waits[now]
        for rule in sorted({*timers, *waits}, key=lambda rule: rule.order):
            runs = waits[rule] = sorted(waits[rule], key=lambda run: run.record.serial)[::-1]
            while runs:
                run = runs.pop()
                self.waiting.discard((rule, run.record))
                if run.record.alive and rule.body.run(run):
                    self.suspend(rule, run)
                elif run.remainder and rule.loops:
                    self.remainders[rule, run.record] = run.remainder
            while timers[rule]:
                self._fire(rule, timers)
            dispatcher.flush()
        del self.timers[now], self.waits[now]

    def postpone_overdue(self) -> None:
        """After a tick that has failed part of the way through, what it left runs in the next."""
        now = self.world.tick
        for rule, owners in self.timers.pop(now, {}).items():
            self.timers[now + 1][rule] |= owners
        for rule, runs in self.waits.pop(now, {}).items():
            self.waits[now + 1][rule] += runs

    def _fire(self, rule: Rule, due: dict[Rule, dict[Record, float]]) -> None:
        owners = sorted((record for record in due[rule] if record.alive), key=by_age)
        try:
            self.game.spend(len(owners))
        except Invalid as error:
            raise error.at(rule.origin) from None
        self.game.dispatcher.run(rule, owners)
        fired = due.pop(rule)
        if rule.every:
            self._repeat_timers(rule, rule.every, fired)
        self.game.dispatcher.flush()

    def forget_the_dead(self) -> None:
        """Frees what a finished scene left waiting."""
        for rules in self.timers.values():
            for rule, owners in rules.items():
                rules[rule] = {record: left for record, left in owners.items() if record.alive}
        for waits in self.waits.values():
            for runs in waits.values():
                runs[:] = [run for run in runs if run.record.alive]
        self.waiting = {entry for entry in self.waiting if entry[1].alive}
