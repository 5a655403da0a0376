"""Migrates saved timers, waits and tweens to edited rules, or to another tick rate."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from engine.compiler.rules import Rule
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.saving import new_locals, wait_paths
from engine.saving.matching import Match, Matcher
from engine.schema.field_types import NO_CONTEXT, Number
from engine.world.entities import Record
from engine.world.world import nearest_tick


class ScheduleMigrator:
    def __init__(
        self,
        scene: SceneInstance,
        matcher: Matcher,
        matches: dict[Record, Match],
        tick_ratio: float,
    ) -> None:
        """`tick_ratio` is the game's tick rate now, divided by the rate in the save."""
        self.scene, self.world = scene, scene.world
        self.matcher, self.matches, self.tick_ratio = matcher, matches, tick_ratio

    def scheduler_state(self, saved: dict[str, Any], force_edits: bool) -> dict[str, Any]:
        """Returns the state for `Scheduler`. "met" lists the rules whose `when` was true.

        `force_edits`, for a live edit, restarts an edited one-shot timer even if it has fired.
        """
        return {
            "timers": self._timers(saved.get("timers", ()), force_edits),
            "waits": list(self._waits(saved.get("waits", ()))),
            "met": [
                [rule.order, [record]]
                for number, records in saved.get("met", ())
                for record, rule in self._matched_rules(number, records)
            ],
        }

    def tweens_state(self, saved: list[Any]) -> list[Any]:
        for *_, numbers, _ in saved if self.tick_ratio != 1 else ():
            start_tick, progress_per_tick, end_tick = numbers[:3]
            numbers[:3] = (
                self._rescale(start_tick),
                progress_per_tick / self.tick_ratio,
                np.rint(self._rescale(end_tick)).item(),
            )
        return saved

    def _rescale(self, tick: float) -> float:
        """Converts a saved tick so that it stays the same number of seconds from now."""
        return self.world.tick + (tick - self.world.tick) * self.tick_ratio

    def _due_tick(self, tick: int, remainder: float) -> tuple[int, float]:
        """Rescales a due time, which is a whole tick plus a remainder from -1 to 1."""
        remainder = Number(-1, 1).accept(remainder, NO_CONTEXT)
        if self.tick_ratio == 1:
            return int(tick), remainder
        ticks, remainder = nearest_tick(self._rescale(tick + remainder) - self.world.tick)
        return self.world.tick + ticks, remainder

    def _matched_rules(
        self, number: int, records: Iterable[Record | None]
    ) -> list[tuple[Record, Rule]]:
        """The entities that still have saved rule `number`, each with the rule that it is now."""
        return [
            (record, self.matches[record].rules[number])
            for record in records
            if record and record.alive and number in self.matches[record].rules
        ]

    def _timers(self, saved: Iterable[Any], force_edits: bool) -> list[Any]:
        """A timer whose times were edited restarts, unless it is a one-shot that has fired."""
        kept: dict[tuple[int, Rule], dict[Record, float]] = {}
        pending = set()
        for tick, number, records, remainders in saved:
            remainder_of = dict(zip(records, remainders.tolist(), strict=True))
            for record, rule in self._matched_rules(number, records):
                if rule in self.matches[record].retimed:
                    pending.add((record, rule))
                else:
                    due, remainder = self._due_tick(tick, remainder_of[record])
                    kept.setdefault((due, rule), {})[record] = remainder
        for record, match in self.matches.items():
            for rule in match.retimed if record.alive else ():
                has_fired = rule in match.rules.values() and (record, rule) not in pending
                is_in_state = rule.state in (0, self.world.states.cells[record.row])
                if is_in_state and (force_edits or rule.every or not has_fired):
                    self.scene.resource(Scheduler).start_timers(rule, [record])
        return [
            [tick, rule.order, list(owners), np.array(list(owners.values()))]
            for (tick, rule), owners in kept.items()
        ]

    def _waits(self, saved: Iterable[Any]) -> Iterator[Any]:
        for tick, number, record, (other, event, local_values, resume, remainder) in saved:
            if not (record and record.alive):
                continue
            routine = self.matcher.routine(number)
            rule = routine or self.matches[record].rules.get(number)
            if not (rule and (resume := self._migrate_resume(number, rule, resume, remainder))):
                text = f"A rule of '{record.archetype.label}' has ended, since its <wait> has gone."
                self.matcher.warn(text, rule.origin if rule else None)
                continue
            due, remainder = self._due_tick(tick, remainder)
            state = [other, dict(event), dict(local_values), resume, remainder]
            run = Run.restored(self.scene, record, due, state)
            is_edited = routine and self.matcher.describer.rule(rule) != self.matcher.saved_rule(
                number
            )
            if is_edited or rule in self.matches[record].rewritten:
                new_locals.add_to_waiting(run, rule)
            yield due, rule.order, record, run.state

    def _migrate_resume(
        self, number: int, rule: Rule, saved: Any, remainder: float
    ) -> list[Any] | None:
        """A waiting rule's `Run.resume`, for its edited steps. None if the wait has gone."""
        if isinstance(saved, tuple):  # version 1 saved a description, and not a path
            step_types, index, step_states = saved
        else:
            paths = [path for *_, path in self.matcher.saved_rule(number)[3]]
            step_types, index, step_states = wait_paths.to_portable(paths, saved)
        index = self.matcher.match_wait(number, rule, step_types, index)
        resume = wait_paths.from_portable(rule, step_types, index, step_states)
        if resume and step_types[-1] != "tween" and resume[0] is not None:  # the wait's deadline
            resume[0] = self._due_tick(resume[0], remainder)[0]
        return resume
