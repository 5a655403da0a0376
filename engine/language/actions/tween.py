"""The `<tween>` action."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from engine.compiler.attributes import (
    Assignment,
    compile_assignment,
)
from engine.compiler.codegen import Expression
from engine.compiler.item_paths import Holder
from engine.compiler.nodes import ActionDef
from engine.errors import Invalid
from engine.language.actions.variables import holder_of
from engine.language.rules import LanguageAction, RuleCompiler
from engine.language.steps import Step
from engine.runtime.clock import Clock
from engine.runtime.runs import Run
from engine.runtime.tweens import Tweens, keeps_real_time
from engine.schema.decorators import language_action
from engine.schema.easing import Easing
from engine.schema.field_types import Amount, WholeNumber
from engine.schema.spec import OneOf, Spec
from engine.schema.values import ValueType
from engine.world.operations import plus


@language_action
class Tween(LanguageAction):
    """Moves a number, colour or list of numbers to a new value, replacing any tween that it has."""

    name: str
    """A variable, attribute or field, as in `<set>`."""
    to: Annotated[str | None, OneOf("end")] = None
    """The value to end at."""
    by: Annotated[str | None, OneOf("end")] = None
    """How much to add, in place of `to`."""
    seconds: Amount
    """How long it takes, one way. 0 sets the value at once."""
    ease: Easing = "linear"
    """`linear`; or `in`, `out` or `in_out`, alone or followed by `_cubic`, `_sine`, `_expo`,
    `_back`, `_elastic` or `_bounce`."""
    pingpong: bool = False
    """Makes it come back again."""
    times: Annotated[int, WholeNumber(1), OneOf("laps")] = 1
    """How many times it plays."""
    loop: Annotated[bool, OneOf("laps")] = False
    """Makes it play for ever."""
    wait: bool = False
    """Suspends the rule for as long as it plays, which makes a sequence."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        values, spec = action.values, action.spec
        if waits := "wait" in values and values["wait"].text.lower() != "false":
            compiler.note_wait(action)
        if not values.keys() & {"to", "by"}:
            raise Invalid("<tween> needs 'to' or 'by'.")
        names = values.keys() - {"name", "to", "by", "if"}
        options: dict[str, Any] = {
            name: compiler.value(spec, values, name) for name in sorted(names)
        }
        if "name" not in values:
            return None
        end = values.get("by") or values["to"]
        assignment = compile_assignment(
            compiler.catalog, values["name"], end, "by" in values, of_entity=True
        )
        compiler.note_assignment(assignment)
        if assignment.holder_code is None:
            raise Invalid(
                "A local or an item of a list or table cannot be tweened. Use a variable."
            )
        if assignment.result.type in (ValueType.BOOL, ValueType.ENTITY, ValueType.TABLE):
            raise Invalid("A tween moves a number, a colour or a list of numbers.")
        if waits and options.get("loop") and options["loop"].constant is True:
            raise Invalid("A tween that loops never ends, so this would wait for ever.")
        holder = compiler.catalog.linker.function(assignment.holder_code)
        return TweenStep(action.origin, spec, holder, assignment, options)

    def perform(self, run: Run) -> None:
        if self.to is None and self.by is None:
            raise Invalid("tween() needs 'to' or 'by'.")
        holder, name = holder_of(run, self.name)
        self.start(
            run, holder, name, plus(holder.get(name), self.by) if self.to is None else self.to
        )

    @property
    def suspends(self) -> bool:
        return self.wait and self.seconds > 0 and not self.loop

    def start(self, run: Run, holder: Holder, name: str, end: Any) -> float:
        """Returns the tick in which the tween ends."""
        if not self.seconds:
            ticks = 0.0
        elif self.loop or self.times > 1:  # rounding each lap would drift
            ticks = run.world.exact_ticks(self.seconds)
        elif self.suspends and not self.pingpong:
            ticks = run.ticks_to_wait(self.seconds)
        else:
            ticks = run.world.ticks_in(self.seconds)
        laps, tweens = math.inf if self.loop else self.times, run.scene.resource(Tweens)
        return tweens.start(holder, name, end, ticks, laps, self.ease, self.pingpong)


@dataclass(eq=False)
class TweenStep(Step):
    spec: Spec
    holder: Callable[[Run], Any]
    assignment: Assignment
    options: dict[str, Expression]

    def run(self, run: Run) -> bool:
        if run.resume_stack:
            run.resume_stack.pop()
            return False
        tween = self.spec.build({name: run.evaluate(value) for name, value in self.options.items()})
        holder, end = self.holder(run), self.assignment.result.scalar(run)
        last_tick = tween.start(run, holder, self.assignment.name, end)
        if not tween.suspends:
            return False
        run.resume_stack.append(last_tick)
        if self.may_scale(run):  # the wait must keep the tween's clock, which may not be its own
            (clock := run.scene.resource(Clock)).find_real_rows()
            run.resume_stack[-1] = keeps_real_time(clock, holder, self.assignment.name)
        # `last_tick` is on the world's clock. In a <test>, `run.now` differs from that.
        run.wake_tick = int(last_tick) + 1 + run.now - run.world.tick
        return True

    @staticmethod
    def may_scale(run: Run) -> bool:
        clock = run.scene.resource(Clock)
        return clock.is_scalable and (
            "time_scale" in run.game.program.catalog.used or clock.scale != 1
        )
