"""Timers and waiting rules, indexed by the tick at which they are due."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from engine.compiler.codegen import NOT_CONSTANT, Expression
from engine.compiler.rules import Rule
from engine.runtime.batches import Batch, is_array
from engine.runtime.clock import Clock
from engine.runtime.runs import MIN_BATCH_SIZE, Run, copy_captured_locals
from engine.runtime.scene import SceneInstance
from engine.runtime.transactions import Transaction
from engine.runtime.tweens import Tweens
from engine.schema.decorators import saved
from engine.world.codec import Records
from engine.world.columns import NO_ROWS, index_of_list
from engine.world.entities import Record
from engine.world.world import by_age, nearest_tick

_MIN_PERIOD = 1e-6  # seconds; less is taken as 0 plus rounding noise, and fires once a tick
_MAX_BATCHED_DELAY = 1e6  # seconds; a longer one may be out of range


@saved
class Scheduler:
    """One scene's timers and waits, and the last value of each `when` condition.

    Times are rounded to ticks. A *remainder* is the exact time minus the rounded time, in ticks. It
    is added to the next delay, so that repeated delays do not drift.
    """

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        # By due tick and rule: each entity that has the timer, with its remainder.
        self.timers: dict[int, dict[Rule, dict[Record, float]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self.waits: dict[int, dict[Rule, list[Run]]] = defaultdict(lambda: defaultdict(list))
        self.waiting: set[tuple[Rule, Record]] = set()
        # The remainder of a `tick` rule's last wait, for its next run, later in the same tick.
        self.wait_remainders: dict[tuple[Rule, Record], float] = {}
        # The remainders of the timer now firing. The timers of any `<state>` that it enters
        # inherit them, so that a chain of states does not drift.
        self.timer_remainders: dict[Record, float] = {}
        self._when_states: dict[Rule, Any] = {}
        self._holding_time = {rule for rule in scene.program.rules.values() if rule.holds_time}
        if self._holding_time:
            self.world.removal_listeners.append(
                lambda records: self._release_time(self._holding_time, set(records))
            )

    def when_states(self, rule: Rule) -> Any:
        """By row: the entity's serial if the rule's `when` was last true, or else -1.

        Storing the serial, not a bool, keeps a reused row from inheriting an old entity's value.
        """
        serials, count = self._when_states.get(rule, NO_ROWS), len(self.world.records)
        if len(serials) < count:
            serials = self._when_states[rule] = np.append(serials, np.full(count, -1))
        return serials

    def start_timers(self, rule: Rule, records: list[Record], remainder: float = 0.0) -> None:
        if delay := rule.after or rule.every:
            self._schedule(rule, delay, records, remainder, min_ticks=1)

    def start_computed_timers(self, records: list[Record]) -> None:
        """Starts new entities' timers whose first delay is computed, except in a `<state>`."""
        for archetype, alike in groupby(records, attrgetter("archetype")):
            timers = archetype.rules.get("timer", ())
            rules = [rule for rule in timers if rule.first_delay_is_computed and not rule.state]
            alive = [record for record in alike if record.alive] if rules else []
            # With several such rules, one entity's delays are all computed before the next's.
            for owners in [alive] if len(rules) == 1 else ([record] for record in alive):
                for rule in rules:
                    self.start_timers(rule, owners)

    def repeat_timers(self, rule: Rule, every: Expression, fired: dict[Record, float]) -> None:
        """Schedules the next firing from the exact time of this one. It may be in the same tick."""
        by_remainder = defaultdict(list)
        for record, remainder in fired.items():
            if record.alive:
                by_remainder[remainder].append(record)
        for remainder, records in by_remainder.items():
            self._schedule(rule, every, records, remainder, min_ticks=0)

    def _schedule(
        self, rule: Rule, delay: Expression, records: list[Record], remainder: float, min_ticks: int
    ) -> None:
        world = self.world
        for owners, seconds in self._delays(delay, records):
            if seconds < _MIN_PERIOD:
                ticks, next_remainder = 1, 0.0
            elif seconds * world.rate < 1 and rule.every:  # under a tick: round up, never early
                exact = seconds * world.rate + remainder
                ticks = max(math.ceil(exact - 1e-9), min_ticks)
                next_remainder = exact - ticks
            else:
                ticks, next_remainder = nearest_tick(seconds * world.rate + remainder, min_ticks)
            due = self.timers[world.tick + ticks][rule]
            is_carried = rule.every or (rule.state and next_remainder > -0.5)
            due |= dict.fromkeys(owners, next_remainder if is_carried else 0.0)

    def _delays(
        self, delay: Expression, records: list[Record]
    ) -> Iterable[tuple[list[Record], float]]:
        """Splits the records into groups that share a delay, each with that delay in seconds."""
        if delay.constant is not NOT_CONSTANT:
            return [(records, self._delay(delay, records[0]))] if records else []
        if len(records) >= MIN_BATCH_SIZE and (delays := self._batched_delays(delay, records)):
            return zip([[record] for record in records], delays, strict=True)
        return (([record], self._delay(delay, record)) for record in records)

    def _delay(self, delay: Expression, record: Record) -> Any:
        return Run(self.scene, record, local_values=copy_captured_locals(record)).evaluate(delay)

    def _batched_delays(self, delay: Expression, records: list[Record]) -> Any:
        """Each record's delay in seconds, or None if they must be computed one at a time."""
        rows = [record.row for record in records if not record.captured_locals]
        if not delay.columns or len(set(rows)) < len(records):
            return None
        transaction = Transaction(self.scene, index_of_list(rows), len(rows))
        with suppress(Exception), np.errstate(all="raise", under="ignore"):
            seconds = Batch(Run(self.scene, self.scene.owner), transaction, {}).values(delay)
            is_valid = is_array(seconds) and seconds.dtype == float
            is_valid = is_valid and 0 <= seconds.min() <= seconds.max() <= _MAX_BATCHED_DELAY
            if is_valid and not len(transaction.validate()):
                transaction.commit()
                return seconds.tolist()
        transaction.undo()
        return None

    def suspend(self, rule: Rule, run: Run) -> None:
        self.waits[run.wake_tick][rule].append(run)
        self.waiting.add((rule, run.record))

    def cancel(self, records: list[Record], state: int) -> None:
        """Ends the timers and waits of a state that some entities have left."""
        leaving, archetypes = set(records), {record.archetype for record in records}
        rules = {
            rule for archetype in archetypes for rules in archetype.rules.values() for rule in rules
        }
        for rule in (rule for rule in rules if rule.state == state):
            if rule.holds_time:
                self._release_time({rule}, leaving)
            for timers in self.timers.values() if rule.event == "timer" else ():
                for record in leaving & timers.get(rule, {}).keys():
                    del timers[rule][record]
            if rule in self._when_states:
                self.when_states(rule)[[record.row for record in records]] = -1
            if rule.waits:
                self.waiting.difference_update((rule, record) for record in records)
                for waits in [waits for waits in self.waits.values() if rule in waits]:
                    waits[rule] = [run for run in waits[rule] if run.record not in leaving]

    def _release_time(self, rules: set[Rule], records: set[Record]) -> None:
        """Ends a hit-stop or slow motion whose rule is cut short, and so can never end it."""
        for tick, waits in self.waits.items():
            for rule in rules & waits.keys():
                if any(run.record in records for run in waits[rule]):
                    self.scene.resource(Tweens).restore_time_scale(max(tick - self.world.tick, 1))

    def shift_real_time(self, shift: int) -> None:
        """Makes the timers and waits that keep real time fall due `shift` steps later."""
        clock = self.scene.resource(Clock)
        real = {self.world.records[row] for row in np.flatnonzero(clock.real_rows).tolist()}
        timers = [
            (tick, rule, record, owners.pop(record))
            for tick, rules in self.timers.items()
            for rule, owners in rules.items()
            for record in (list(owners) if rule.scales_time else owners.keys() & real)
        ]
        for tick, rule, record, remainder in timers:
            self.timers[tick + shift][rule][record] = remainder
        moved = []
        for waits in self.waits.values():
            for rule, runs in waits.items():
                waits[rule] = []
                for run in runs:
                    place = run.resume_stack[0]  # a bool is the clock of an awaited tween
                    if rule.scales_time or (place if type(place) is bool else run.record in real):
                        moved.append((rule, run))
                    else:
                        waits[rule].append(run)
        for rule, run in moved:
            run.postpone(shift)
            self.waits[run.wake_tick][rule].append(run)
        schedules: tuple[Any, ...] = self.timers, self.waits
        for schedule in schedules:
            for tick in [tick for tick, rules in schedule.items() if not any(rules.values())]:
                del schedule[tick]

    def hand_over(self, to: "Scheduler", moved: dict[Record, Record]) -> None:
        """Gives entities' timers, waits and `when`s to their copies in another scene."""
        shift = to.world.tick - self.world.tick
        for tick, rules in self.timers.items():
            for rule, owners in rules.items():
                for record in owners.keys() & moved.keys():
                    to.timers[tick + shift][rule][moved[record]] = owners.pop(record)
        for waits in self.waits.values():
            for rule, runs in waits.items():
                for run in [run for run in runs if run.record in moved]:
                    runs.remove(run)
                    self.waiting.discard((rule, run.record))
                    run.postpone(shift)
                    run.other = moved.get(run.other, run.other) if run.other else None
                    to.suspend(
                        rule, Run.restored(to.scene, moved[run.record], run.wake_tick, run.state)
                    )
        for rule in self._when_states:
            for old, new in moved.items():
                was_true = self.when_states(rule)[old.row] == old.serial
                to.when_states(rule)[new.row] = new.serial if was_true else -1

    def drop(self, record: Record) -> None:
        """Ends all of one entity's timers and waits."""
        for rules in self.timers.values():
            for owners in rules.values():
                owners.pop(record, None)
        for waits in self.waits.values():
            for runs in waits.values():
                runs[:] = [run for run in runs if run.record is not record]
        self.waiting = {entry for entry in self.waiting if entry[1] is not record}

    def postpone_overdue(self) -> None:
        """Moves to the next tick whatever a tick that failed midway has left undone."""
        now = self.world.tick
        for rule, owners in self.timers.pop(now, {}).items():
            self.timers[now + 1][rule] |= owners
        for rule, runs in self.waits.pop(now, {}).items():
            self.waits[now + 1][rule] += runs

    def forget_destroyed(self) -> None:
        """Drops the timers and waits of destroyed entities, after a change of scene."""
        for rules in self.timers.values():
            for rule, owners in rules.items():
                rules[rule] = {
                    record: remainder for record, remainder in owners.items() if record.alive
                }
        for waits in self.waits.values():
            for runs in waits.values():
                runs[:] = [run for run in runs if run.record.alive]
        self.waiting = {entry for entry in self.waiting if entry[1].alive}

    @property
    def state(self) -> dict[str, list[Any]]:
        """Rules are saved by number. Lists are sorted, so that equal games give equal states."""
        timers = [
            [tick, rule.order, alive, np.array([owners[record] for record in alive])]
            for tick, rules in self.timers.items()
            for rule, owners in rules.items()
            if (alive := Records(sorted((each for each in owners if each.alive), key=by_age)))
        ]
        waits = [
            [tick, rule.order, run.record, run.state]
            for tick, rules in self.waits.items()
            for rule, runs in rules.items()
            for run in sorted(runs, key=lambda run: run.record.serial)
            if run.record.alive
        ]
        true_whens = [
            [rule.order, records]
            for rule in self._when_states
            if (records := Records(sorted(self._true_records(rule), key=by_age)))
        ]
        sections = {"timers": (timers, 2), "waits": (waits, 2), "met": (true_whens, 1)}
        return {k: sorted(v, key=lambda entry: entry[:n]) for k, (v, n) in sections.items() if v}

    def _true_records(self, rule: Rule) -> list[Record]:
        records = self.world.records
        serials = self.when_states(rule)[: len(records)]
        rows = np.flatnonzero(serials == self.world.serials.array[: len(records)])
        return [records[row] for row in rows.tolist() if records[row]]

    def restore(self, state: dict[str, list[Any]]) -> None:
        rules = list(self.scene.program.rules.values())
        for tick, number, owners, remainders in state.get("timers", ()):
            self.timers[tick][rules[number]] |= zip(owners, remainders.tolist(), strict=True)
        for tick, number, record, run_state in state.get("waits", ()):
            self.suspend(rules[number], Run.restored(self.scene, record, tick, run_state))
        for number, records in state.get("met", ()):
            serials = self.when_states(rules[number])
            serials[[record.row for record in records]] = list(map(by_age, records))
