"""Steps, which are compiled actions.

A step that starts to wait pushes its position on `run.resume_stack` and returns True, as does each
step around it. When the run wakes, each step pops its position and continues from there.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.attributes import TargetSelector
from engine.compiler.codegen import Expression
from engine.compiler.rules import Rule
from engine.errors import Origin, Problem
from engine.runtime.batches import Batch
from engine.runtime.runs import Run
from engine.runtime.scheduler import Scheduler
from engine.runtime.selecting import targets
from engine.runtime.transactions import Unbatchable
from engine.schema.spec import Spec
from engine.world.columns import Rows


@dataclass(eq=False)
class Step:
    origin: Origin

    def run(self, run: Run) -> bool | None:
        """Runs the step for one entity. Returns True if it has started to wait."""
        raise NotImplementedError

    @property
    def batch_blocker(self) -> Problem | None:
        """Why this step cannot run on columns, so that entities run it singly. None if it can."""
        return Problem(f"<{self.tag}> takes one entity at a time", self.origin)

    @property
    def tag(self) -> str:
        return type(self).__name__.removesuffix("Step").lower()

    def run_batch(self, batch: Batch) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class BlockStep(Step):
    steps: list[Step]
    rule: Rule | None = None  # the rule, if these are its outermost actions; for the profiler

    def run(self, run: Run) -> bool:
        if self.rule and run.game.observer and not run.resume_stack:
            run.game.observer.fired(self.rule, run.record, 1)
        steps, at = self.steps, run.resume_stack.pop() if run.resume_stack else 0
        try:
            while at < len(steps):
                if steps[at].run(run):
                    run.resume_stack.append(at)
                    return True
                at += 1
        except Exception as error:
            failure = run.located_error(error, steps[at].origin)
            if failure is error:
                raise
            raise failure from error
        return False

    @cached_property
    def batch_blocker(self) -> Problem | None:
        return next(filter(None, (step.batch_blocker for step in self.steps)), None)

    def run_batch(self, batch: Batch | None) -> None:
        """An error makes the entities drop out. Running them one by one then reports it exactly."""
        if batch and self.batch_blocker:
            batch.drop_out(self.batch_blocker)
            return
        if batch and (rule := self.rule) and (observer := batch.game.observer):
            records = batch.world.records
            batch.defer(self, lambda rows, _: observer.fired(rule, records[rows[0]], len(rows)))
        for step in self.steps:
            if not batch:
                return
            drop_count = batch.transaction.drop_count
            try:
                step.run_batch(batch)
            except Exception as error:
                cause = str(error) if isinstance(error, Unbatchable) else "it fails on columns"
                batch.drop_out(Problem(cause, step.origin))
                return
            if batch.transaction.drop_count > drop_count:
                batch = batch.remaining()


@dataclass(eq=False)
class BranchStep(Step):
    condition: Expression
    yes: BlockStep
    no: BlockStep | None = None

    def run(self, run: Run) -> bool:
        taken = run.resume_stack.pop() if run.resume_stack else run.evaluate(self.condition)
        block = self.yes if taken else self.no
        if block and block.run(run):
            run.resume_stack.append(taken)
            return True
        return False

    @property
    def batch_blocker(self) -> Problem | None:
        both = self.yes.batch_blocker if self.no and self.no.batch_blocker else None
        return self.condition.batch_blocker or both

    def run_batch(self, batch: Batch) -> None:
        condition = batch.values(self.condition)
        # The condition may be a view of a column, which the first branch can change.
        otherwise = batch.where(np.logical_not(condition)) if self.no else None
        self.yes.run_batch(batch.where(condition))
        if self.no:
            self.no.run_batch(otherwise)


@dataclass(eq=False)
class DeclaredStep(Step):
    """Runs an action that was declared with `@action`."""

    spec: Spec
    arguments: dict[str, Expression]
    selections: dict[str, TargetSelector]

    @property
    def tag(self) -> str:
        return self.spec.name

    def run(self, run: Run) -> None:
        stored = {name: run.evaluate(value) for name, value in self.arguments.items()}
        for name, selection in self.selections.items():
            stored[name] = [record.handle for record in targets(run, selection)]
        run_declared(self.spec, stored, run)


def run_declared(spec: Spec, stored: dict[str, Any], run: Run) -> None:
    spec.build(stored).run(run.scene.argument_for(spec.target.run), run.context)
    run.world.sync()


@dataclass(eq=False)
class ConsumeStep(Step):
    """The first step of an `<on consume>`."""

    def run(self, run: Run) -> None:
        run.world.input.consume_press(run.event["control"])


@dataclass(eq=False)
class WhenStep(Step):
    """`<on when>`: runs the body for entities whose condition has just become true."""

    rule: Rule
    condition: Expression
    body: BlockStep

    def run(self, run: Run) -> bool:
        if not run.resume_stack:
            states, record = run.scene.resource(Scheduler).when_states(self.rule), run.record
            # By row: the entity's serial while the condition holds, or -1. Rows are reused, so a
            # bool would pass a dead entity's state on to a new one.
            before = states[record.row]
            states[record.row] = now = record.serial if run.evaluate(self.condition) else -1
            if now in (before, -1):
                return False
        return self.body.run(run)

    @property
    def batch_blocker(self) -> Problem | None:
        return self.condition.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        scheduler = batch.scene.resource(Scheduler)

        def remember(rows: Rows, states: Any) -> None:
            scheduler.when_states(self.rule)[rows] = states

        now = np.where(batch.values(self.condition), batch.world.serials.array[batch.index], -1)
        differs = now != scheduler.when_states(self.rule)[batch.index]
        if changed := batch.where(differs):
            changed.defer(self, remember, now[differs])
            self.body.run_batch(changed.where(now[differs] >= 0))


@dataclass(eq=False)
class SwitchableStep(Step):
    """Wraps a rule that a `<switch>` can turn off."""

    id: str
    body: BlockStep

    @property
    def batch_blocker(self) -> Problem | None:
        return self.body.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        is_on = [self.id not in record.disabled_rules for record in batch.records()]
        self.body.run_batch(batch.where(np.array(is_on)))

    def run(self, run: Run) -> bool:
        return bool(run.resume_stack or self.id not in run.record.disabled_rules) and self.body.run(
            run
        )
