"""Delivers events to the rules that listen for them, as a batch where that is safe.

A *batch* runs a rule for many entities at once, on columns. transactions.py explains how entities
*drop out* of one. A *blocker* is the reason, for the profiler, why a rule ran entity by entity.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from engine.compiler.rules import Rule
from engine.errors import GameError, Invalid, Problem
from engine.runtime.batches import Batch, as_array
from engine.runtime.runs import MIN_BATCH_SIZE, NO_DATA, Run, copy_captured_locals
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.selecting import selected
from engine.runtime.states import States
from engine.runtime.transactions import Transaction
from engine.schema.spec import Role
from engine.world.columns import Index, Rows, index_of
from engine.world.entities import Record
from engine.world.world import Event, by_age

MAX_EVENT_CHAIN = 50_000  # events that each raise the next, within one tick
_MAX_REDOS = 1  # writes replayed per entity; above this, a whole batch is run one by one
_MAX_BACKOFF = 5  # a rule whose batches keep failing waits at most 2 ** this ticks to retry
_SKIPPED_WHILE_WAITING = ("tick", "timer")  # these do not restart a rule that is still waiting
_PAIR_BLOCKER = Problem("contacts come one pair at a time")
_order = attrgetter("order")


@dataclass(slots=True)
class _Backoff:
    """Exponential backoff for a rule whose batches keep being undone. It affects only speed."""

    blocker: Problem | None
    failures: int = 0
    retry_tick: int = 0


class Dispatcher:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.world = scene.world
        self.listeners = scene.program.listeners
        # The new name of each built-in event whose own name a plugin's event has taken.
        self._renamed_events = scene.program.registry.renamed[Role.EVENT]
        self.scheduler = scene.resource(Scheduler)
        self.states = States(scene)
        self._backoffs: dict[Rule, _Backoff] = {}

    def broadcast(self, event: str, data: Mapping[str, Any] = NO_DATA) -> None:
        if event in self.listeners:
            self.world.events.append(Event(event, None, None, data))
            self.flush()

    def offer_press(self, data: Mapping[str, Any]) -> None:
        """Tries the rules that `consume` a press, an entity at a time, until one runs."""
        world, control = self.world, data["control"]
        for rule in self.listeners.get("press", ()):
            if rule.consumes and rule.control in (None, control):
                records = [world.records[row] for row in world.groups[rule].tolist()]
                for record in self._in_state(rule, records, data):
                    if control not in world.input.consumed_controls:
                        self.run(rule, [record], None, data)
        self.flush()

    def has_rule_for(self, event: str, control: str) -> bool:
        """Whether any entity, or the scene or game, has a rule for this control's event."""
        rules = self.listeners.get(event, ())
        return any(self.world.groups[r].count for r in rules if r.control in (None, control))

    def run(
        self,
        rule: Rule,
        records: list[Record],
        other: Record | None = None,
        data: Mapping[str, Any] = NO_DATA,
    ) -> None:
        """Runs one rule for these entities."""
        if records and (observer := self.scene.game.observer):
            with observer.rule(rule, len(records)):
                return self._run_records(rule, records, other, data)
        return self._run_records(rule, records, other, data)

    def deliver_pair(self, event: str, *sides: tuple[Record, Record, Mapping[str, Any]]) -> None:
        """Delivers one event to both sides of a pair. Each side is (self, other, data).

        The rules are chosen before any runs, so destroying one side cannot cancel its rules.
        """
        event = self._renamed_events.get(event, event)
        runs = [
            (rule, run)
            for record, other, data in sides
            if record.alive
            for rule in record.archetype.rules.get(event, ())
            if rule.state in (0, self.world.states.cells[record.row])
            and rule.may_run_with(other.archetype.selectors)
            and self._other_matches(rule, run := self._new_run(rule, record, other, data))
        ]
        for rule, run in sorted(runs, key=lambda entry: (entry[0].order, entry[1].record.serial)):
            self.run_one(rule, run, _PAIR_BLOCKER)
        self.flush()

    def run_one(self, rule: Rule, run: Run, batch_blocker: Problem | None = None) -> None:
        """Starts or resumes a rule for one entity. `batch_blocker` is only for the profiler."""
        if observer := self.scene.game.observer:
            observer.unbatched(rule, 1, batch_blocker)
            with observer.rule(rule, 1):
                waits = rule.body.run(run)
        else:
            waits = rule.body.run(run)
        if waits:
            self.scheduler.suspend(rule, run)
        elif run.remainder and rule.loops:
            self.scheduler.wait_remainders[rule, run.record] = run.remainder

    def flush(self) -> None:
        """Delivers the queued events. Those a rule raises are delivered before the next rule."""
        events, states, state_entries = self.world.events, self.states, 0
        deliveries: list[Iterator[bool]] = []  # a stack, so delivery is depth first
        while events or deliveries or states.changed or states.entering:
            if states.changed:
                states.leave()
            if not (events or deliveries):
                states.enter()
                state_entries += 1
                if not events:
                    return
            if events:
                raised = _merged(events)
                events.clear()
                deliveries.append(self._deliver(raised))
                if len(deliveries) + state_entries > MAX_EVENT_CHAIN:
                    message = f"'{raised[0].name}' events keep causing each other."
                    raise Invalid(f"{message} Add a condition or a <wait>.").at(raised[0].origin)
            if not next(deliveries[-1], False):
                deliveries.pop()

    def _deliver(self, events: list[Event]) -> Iterator[bool]:
        """Runs the rules for some events. Yields after each rule that has raised more events."""
        world = self.world
        for name, receivers, other, data, origin, is_emitted in events:
            name = name if is_emitted else self._renamed_events.get(name, name)
            if name == "start":
                self.scheduler.start_computed_timers(receivers or [])
            if name not in self.listeners:
                continue
            try:
                self.scene.game.count_work(len(receivers) if receivers else 1)
            except Invalid as error:
                raise error.at(origin) from None
            by_rule: dict[Rule, list[Record]] = defaultdict(list)
            for record in sorted(dict.fromkeys(receivers or ()), key=by_age):
                for rule in record.archetype.rules.get(name, ()):
                    by_rule[rule].append(record)
            for rule in self.listeners[name] if receivers is None else sorted(by_rule, key=_order):
                if receivers is not None:
                    self.run(rule, self._in_state(rule, by_rule[rule], data), other, data)
                elif world.groups[rule].count and rule.control in (None, data.get("control")):
                    if rule.consumes:  # `offer_press` has tried it
                        continue
                    self._run_group(rule, other, data)
                if world.events or self.states.changed:
                    yield True

    def _in_state(self, rule: Rule, records: list[Record], data: Any) -> list[Record]:
        """The records that are in the rule's `<state>` or, for an `exit` rule, just left it."""
        if not rule.state:
            return records
        if rule.event == "exit":
            return records if self.states.state_ids[data["state"]] == rule.state else []
        return [record for record in records if self.world.states.cells[record.row] == rule.state]

    def _run_group(self, rule: Rule, other: Record | None, data: Mapping[str, Any]) -> None:
        """Runs a broadcast rule for every entity that has it."""
        world, group = self.world, self.world.groups[rule]
        rows = group.rows[world.states.array[group.index] == rule.state] if rule.state else None
        count = group.count if rows is None else len(rows)
        if count < MIN_BATCH_SIZE or rule.batch_blocker or rule.waits:
            row_list = group.tolist() if rows is None else rows.tolist()
            records = [world.records[row] for row in row_list]
            if count < MIN_BATCH_SIZE and not self.scene.game.observer:  # the usual case
                return self._run_each(rule, records, other, data, None)
            return self.run(rule, records, other, data)
        index = group.index if rows is None else rows
        if observer := self.scene.game.observer:
            with observer.rule(rule, count):
                return self._run_batch(rule, index, count, other, data)
        return self._run_batch(rule, index, count, other, data)

    def _new_run(self, rule: Rule, record: Record, other: Record | None, data: Any) -> Run:
        if not rule.captures:
            return Run(self.scene, record, other, data)
        may_share = rule.may_share(rule.captured)
        captured = dict(record.captured_locals or ()) if may_share else copy_captured_locals(record)
        return Run(self.scene, record, other, data, captured)

    def _other_matches(self, rule: Rule, run: Run) -> bool:
        """Whether the event's `other` passes the rule's `with` filter."""
        if rule.other is None:
            return True
        if run.other is None:
            return False
        if rule.other.expression is None:
            return rule.other.selector in run.other.archetype.selectors
        try:
            return any(run.other.handle is item for item in selected(run, rule.other))
        except GameError as error:
            raise run.located_error(error, rule.origin) from None

    def _run_records(
        self,
        rule: Rule,
        records: list[Record],
        other: Record | None,
        data: Any,
        blocker: Problem | None = None,
    ) -> None:
        """Runs a rule for these entities, as a batch if possible.

        `blocker` is given only on a retry: it is why their first batch was undone.
        """
        if len(records) < MIN_BATCH_SIZE:
            return self._run_each(rule, records, other, data, blocker)
        if rule.batch_blocker:
            return self._run_each(rule, records, other, data, rule.batch_blocker)
        if rule.waits and rule.event in _SKIPPED_WHILE_WAITING:
            records = [each for each in records if (rule, each) not in self.scheduler.waiting]
        rows = [each.row for each in records if each.alive or rule.event == "destroy"]
        index = index_of(np.array(rows, np.intp))
        return self._run_batch(rule, index, len(rows), other, data, is_retry=bool(blocker))

    def _run_each(
        self,
        rule: Rule,
        records: list[Record],
        other: Record | None,
        data: Any,
        blocker: Problem | None,
    ) -> None:
        if records and (observer := self.scene.game.observer):
            observer.unbatched(rule, len(records), blocker)
        scheduler, body = self.scheduler, rule.body
        includes_destroyed = rule.event == "destroy"
        skips_if_waiting = rule.waits and rule.event in _SKIPPED_WHILE_WAITING
        for record in records:
            if (record.alive or includes_destroyed) and not (
                skips_if_waiting and (rule, record) in scheduler.waiting
            ):
                run = self._new_run(rule, record, other, data)
                if skips_if_waiting:  # carry over the rounding of its last wait
                    run.remainder = scheduler.wait_remainders.get((rule, record), 0.0)
                if (rule.other is None or self._other_matches(rule, run)) and body.run(run):
                    scheduler.suspend(rule, run)

    def _run_batch(
        self,
        rule: Rule,
        index: Index,
        count: int,
        other: Record | None,
        data: Any,
        is_retry: bool = False,
    ) -> None:
        """Runs a rule on columns. Entities that drop out then run one by one, each in its turn."""
        run = Run(self.scene, self.scene.owner, other, data)
        if not (count and self._other_matches(rule, run)):
            return
        transaction = Transaction(self.scene, index, count, rule.destroys)
        batch, backoff = Batch(run, transaction, {}), self._backoffs.get(rule)
        if backoff and self.world.tick < backoff.retry_tick:
            self._run_each(rule, batch.records(), other, data, backoff.blocker)
            return
        for name in rule.captured:
            values = [(each.captured_locals or {}).get(name, ...) for each in batch.records()]
            if all(value is not ... for value in values):
                batch.let(name, batch.watched(as_array(values)))
        with np.errstate(all="raise", under="ignore"):
            rule.body.run_batch(batch)
        if len(dropped := transaction.validate()):
            self._run_dropped(rule, batch, dropped, is_retry)
        else:
            transaction.commit()
            self._backoffs.pop(rule, None)

    def _run_dropped(self, rule: Rule, batch: Batch, dropped: Rows, is_retry: bool) -> None:
        """Keeps what it can of a batch, and runs the rest again."""
        transaction, other, data = batch.transaction, batch.other, batch.event
        blocker, count = transaction.blocker, batch.count
        # A replay redoes each write once per dropped entity, at about the cost of one run of the
        # rule each time. With too many, it is cheaper to run every entity one by one.
        if len(dropped) == count or len(dropped) * (transaction.size + 1) > count * _MAX_REDOS:
            transaction.undo()
            backoff = self._backoffs.setdefault(rule, _Backoff(blocker))
            backoff.retry_tick = self.world.tick + 2 ** min(backoff.failures, _MAX_BACKOFF)
            backoff.blocker, backoff.failures = blocker, backoff.failures + 1
            self._run_each(rule, batch.records(), other, data, blocker)
            return
        self._backoffs.pop(rule, None)
        rows, records = transaction.rows, self.world.records
        run_again = self._run_each if is_retry else self._run_records
        for start, stop, is_done in transaction.replay(rule, dropped):
            if not is_done:
                run_again(
                    rule, [records[r] for r in rows[start:stop].tolist()], other, data, blocker
                )
            if stop < count:
                self._run_each(rule, [records[rows[stop]]], other, data, blocker)


def _merged(events: Iterable[Event]) -> list[Event]:
    """Merges consecutive `start` events, or `destroy` events, so that rules run in file order."""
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
