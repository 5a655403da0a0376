"""Steps, which are compiled actions.

A step that starts to wait pushes its position on `run.resume_stack` and returns True, as does each
step around it. When the run wakes, each step pops its position and continues from there.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.compiler.attributes import TargetSelector
from engine.compiler.codegen import Expression
from engine.compiler.rules import Rule
from engine.errors import Origin, Problem
from engine.runtime.runs import Batch, Run
from engine.runtime.scheduler import Scheduler
from engine.runtime.selecting import targets
from engine.schema.spec import Spec


@dataclass(eq=False)
class Step:
    origin: Origin

    def run(self, run: Run) -> bool | None:
        raise NotImplementedError

    @property
    def batch_blocker(self) -> Problem | None:
        """Why the step cannot run as a batch. If None, `run_batch` changes only `self`."""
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

    @property
    def batch_blocker(self) -> Problem | None:
        return next(filter(None, (step.batch_blocker for step in self.steps)), None)

    def run_batch(self, batch: Batch) -> None:
        if self.rule and batch.game.observer:
            batch.game.observer.fired(self.rule, batch.record, batch.count)
        for step in self.steps:
            step.run_batch(batch)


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
        otherwise = self.no.batch_blocker if self.no else None
        return self.condition.batch_blocker or self.yes.batch_blocker or otherwise

    def run_batch(self, batch: Batch) -> None:
        condition = batch.evaluate(self.condition)
        branches = [(self.yes, batch.where(condition))]
        if self.no:
            branches.append((self.no, batch.where(np.logical_not(condition))))
        for block, chosen in branches:
            if len(chosen):
                block.run_batch(batch.subset(chosen))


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
class WhenStep(Step):
    """`<on when>`: runs the body for entities whose condition has just become true."""

    rule: Rule
    condition: Expression
    body: BlockStep

    def run(self, run: Run) -> bool:
        if not run.resume_stack:
            states, record = run.scene.resource(Scheduler).when_states(self.rule), run.record
            before = states[record.row]
            states[record.row] = now = record.serial if run.evaluate(self.condition) else -1
            if now in (before, -1):
                return False
        return self.body.run(run)

    @property
    def batch_blocker(self) -> Problem | None:
        return self.condition.batch_blocker or self.body.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        states = batch.scene.resource(Scheduler).when_states(self.rule)
        is_true = batch.evaluate(self.condition)
        now = np.where(is_true, batch.world.serials.array[batch.index], -1)
        became_true = batch.where((now >= 0) & (now != states[batch.index]))
        states[batch.index] = now
        if len(became_true):
            self.body.run_batch(batch.subset(became_true))


@dataclass(eq=False)
class SwitchableStep(Step):
    """Wraps a rule that a `<switch>` can turn off."""

    id: str
    body: BlockStep

    @property
    def batch_blocker(self) -> Problem:
        return Problem("a <switch> can turn it off for each entity", self.origin)

    def run(self, run: Run) -> bool:
        return bool(run.resume_stack or self.id not in run.record.disabled_rules) and self.body.run(
            run
        )
