"""The steps that decide how often, and with which locals, other steps run."""

from dataclasses import dataclass

import numpy as np

from engine.compiler import elements
from engine.compiler.codegen import Expression
from engine.errors import Invalid, Problem
from engine.language.steps import Block, Step
from engine.runtime.runs import Batch, Run
from engine.schema.values import copied


@dataclass(eq=False)
class While(Step):
    condition: Expression
    most: Expression | None
    body: Block

    def run(self, run: Run) -> bool:
        is_resumed = bool(run.resume)
        most = run.evaluate(self.most) if self.most and not is_resumed else elements.While.most
        turns, most = run.resume.pop() if is_resumed else (0, most)
        while is_resumed or run.evaluate(self.condition):
            if turns == most:
                raise Invalid(
                    f"This is still true after {most:,} turns. If that is meant, raise 'most'."
                )
            run.game.spend(1)
            if self.body.run(run):
                run.resume.append((turns, most))
                return True
            turns, is_resumed = turns + 1, False
        return False


@dataclass(eq=False)
class Call(Step):
    """A routine's actions, which have locals of their own."""

    arguments: dict[str, Expression]
    body: Block

    def run(self, run: Run) -> bool:
        outer = run.locals
        if run.resume:
            run.locals = run.resume.pop()
        else:
            run.locals = {
                name: copied(run.evaluate(given)) for name, given in self.arguments.items()
            }
        if waits := self.body.run(run):
            run.resume.append(run.locals)
        run.locals = outer
        return waits


@dataclass(eq=False)
class Once(Step):
    """Runs for those whose condition is true, and was not when they last looked."""

    key: str
    condition: Expression
    body: Block

    def run(self, run: Run) -> bool:
        if not run.resume:
            met, record = run.game.scheduler.met_by(self.key), run.record
            before = met[record.row]
            met[record.row] = now = record.serial if run.evaluate(self.condition) else -1
            if now in (before, -1):
                return False
        return self.body.run(run)

    @property
    def obstacle(self) -> Problem | None:
        return self.condition.obstacle or self.body.obstacle

    def run_all(self, batch: Batch) -> None:
        met, is_true = batch.game.scheduler.met_by(self.key), batch.evaluate(self.condition)
        now = np.where(is_true, batch.world.serials.array[batch.index], -1)
        turned = batch.where((now >= 0) & (now != met[batch.index]))
        met[batch.index] = now
        if len(turned):
            self.body.run_all(batch.part(turned))
