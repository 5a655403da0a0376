"""Control flow: conditions, loops, calls and waits."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from engine.compiler.attributes import (
    TargetSelector,
    constant_expression,
    variable_field,
)
from engine.compiler.codegen import Expression
from engine.compiler.elements import GLOBAL_NAMES, MAX_ITERATIONS, Targets, Words
from engine.compiler.nodes import ActionDef, Scope
from engine.compiler.parser import Parser
from engine.compiler.rules import Rule
from engine.document import Element
from engine.errors import Invalid, Problem, suggest, unknown
from engine.language.actions.entities import SpawnStep
from engine.language.actions.variables import LetStep
from engine.language.arguments import to_stored
from engine.language.rules import LanguageAction, RuleCompiler, read_attributes
from engine.language.steps import BlockStep, BranchStep, Step
from engine.runtime.batches import Batch
from engine.runtime.runs import MIN_SPAWN_BATCH_SIZE, Run
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.selecting import items_in, selected
from engine.schema.decorators import element, function, language_action
from engine.schema.field_types import Amount, Name, WholeNumber
from engine.schema.spec import Role
from engine.schema.values import ValueType
from engine.world.entities import Entity, Record

_COUNT = WholeNumber(0, MAX_ITERATIONS)


@language_action
class If(LanguageAction):
    """Runs its actions when a condition is true, and otherwise those of a last child `<else>`."""

    that: str
    """The condition."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        read_attributes(parser, element, action)
        last = element.children[-1] if element.children else element
        body = element.children[:-1] if last.tag == "else" else element.children
        action.body, scope = parser.block(replace(element, children=body), key, action.scope)
        if last.tag == "else":
            parser.values(last, parser.elements["else"], scope)
            action.otherwise, scope = parser.block(last, key, scope)
        return scope

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        body = compiler.optional_block(action.origin, action.body)
        otherwise = compiler.optional_block(action.origin, action.otherwise)
        condition = compiler.expression(action.values.get("that"), as_condition=True)
        if not condition:
            return None
        return BranchStep(action.origin, condition, body, otherwise if action.otherwise else None)


@element
class Else:
    """What its `<if>` runs when the condition is false."""


def _parse_loop(
    parser: Parser, element: Element, action: ActionDef, key: str, item: ValueType
) -> Scope:
    read_attributes(parser, element, action)
    if local := parser.name(action.values, action.spec, "as", GLOBAL_NAMES):
        _check_not_shadowed(parser, element, local)
    action.body, scope = parser.block(element, key, action.scope.with_local(local, item))
    return scope


def _check_not_shadowed(parser: Parser, loop: Element, local: str) -> None:
    for inner in loop.children:
        if inner.get("as") == local:
            message = f"A loop around this already uses '{local}'. Choose another name."
            parser.report.add(inner.origin.at("as"), message)
        elif inner.tag != "spawn":
            _check_not_shadowed(parser, inner, local)


@dataclass(eq=False)
class LoopStep(Step):
    local: str | None
    body: BlockStep

    def iterate(self, run: Run, items: Any, resume_at: int) -> bool:
        """Runs the body for each item, and returns True if it waits.

        `items` is a list or a count. `resume_at` is the iteration that waited, or -1 to start.
        """
        is_count = isinstance(items, int)
        count = items if is_count else len(items)
        run.game.count_work(count if resume_at < 0 else 0)
        for at in range(max(resume_at, 0), count):
            if at != resume_at:
                item = float(at) if is_count else items[at]
                if isinstance(item, Entity) and not item:
                    continue
                if self.local:
                    run.locals[self.local] = item
            if self.body.run(run):
                run.resume_stack.append((items, at))
                return True
        return False

    def iterate_batch(self, batch: Batch, items: Any) -> None:
        """Runs the body on a batch for each item. All its entities share the same items."""
        batch.game.count_work(len(items) * batch.count)
        remaining: Batch | None = batch
        for item in items:
            if remaining and (item or not isinstance(item, Entity)):
                if self.local:
                    remaining.let(self.local, item)
                self.body.run_batch(remaining)
                remaining = remaining.remaining() if batch.transaction.drop_count else remaining


@language_action
class Repeat(LanguageAction):
    """Repeats its content: entities in a scene or entity, actions in a rule."""

    count: Annotated[int, _COUNT]
    """How many times."""
    as_: Name | None = None
    """A local that counts the turns from 0."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        return _parse_loop(parser, element, action, key, ValueType.NUMBER)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        body = compiler.optional_block(action.origin, action.body)
        count = compiler.value(action.spec, action.values, "count")
        return RepeatStep(action.origin, action.local, body, count) if count else None


@dataclass(eq=False)
class RepeatStep(LoopStep):
    count: Expression

    def run(self, run: Run) -> bool:
        if run.resume_stack:
            return self.iterate(run, *run.resume_stack.pop())
        count = self.count.scalar(run)
        match self.body.steps:
            case [SpawnStep() as spawn] if count >= MIN_SPAWN_BATCH_SIZE and spawn.can_batch:
                run.game.count_work(count)
                spawn.create(run, count, self.local)
                if self.local:
                    run.locals[self.local] = float(count - 1)
                return False
        return self.iterate(run, count, -1)

    @property
    def batch_blocker(self) -> Problem | None:
        return self.count.batch_blocker or self.body.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        count = batch.same_for_all(batch.values(self.count), "the count of a <repeat>")
        self.iterate_batch(batch, [float(at) for at in range(batch.accepted(_COUNT, count))])


@language_action
class Each(LanguageAction):
    """Runs its actions for each entity, oldest first, each item of a list or key of a table."""

    of: Targets
    """The entities, or a `{list}` or `{table}`."""
    as_: Name
    """A local that holds each in turn."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        item = ValueType.ANY if "{" in element.get("of") else ValueType.ENTITY
        return _parse_loop(parser, element, action, key, item)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        body = compiler.optional_block(action.origin, action.body)
        items = compiler.selection(action.values.get("of"))
        return EachStep(action.origin, action.local, body, items) if items else None


@dataclass(eq=False)
class EachStep(LoopStep):
    items: TargetSelector

    def run(self, run: Run) -> bool:
        if run.resume_stack:
            return self.iterate(run, *run.resume_stack.pop())
        items = selected(run, self.items)
        return self.iterate(run, [] if items == [None] else items, -1)

    @property
    def batch_blocker(self) -> Problem | None:
        expression = self.items.expression
        return (expression and expression.batch_blocker) or self.body.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        value = (
            batch.values(self.items.expression) if self.items.expression else self.items.selector
        )
        if isinstance(value := batch.same_for_all(value, "the list of an <each>"), str):
            batch.selector(value.strip())
        items = items_in(batch, value)
        self.iterate_batch(batch, [] if items == [None] else items)


@language_action
class While(LanguageAction):
    """Runs its actions for as long as a condition is true."""

    that: str
    """The condition."""
    most: Annotated[int, WholeNumber(1, MAX_ITERATIONS)] = 10_000
    """The game stops with an error if the condition is still true after this many turns."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        return _parse_loop(parser, element, action, key, ValueType.ANY)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        body = compiler.optional_block(action.origin, action.body)
        condition = compiler.expression(action.values.get("that"), as_condition=True)
        limit = compiler.value(action.spec, action.values, "most")
        return WhileStep(action.origin, condition, limit, body) if condition else None


@dataclass(eq=False)
class WhileStep(Step):
    condition: Expression
    limit: Expression | None
    body: BlockStep

    def run(self, run: Run) -> bool:
        is_resumed = bool(run.resume_stack)
        limit = run.evaluate(self.limit) if self.limit and not is_resumed else While.most
        iterations, limit = run.resume_stack.pop() if is_resumed else (0, limit)
        while is_resumed or run.evaluate(self.condition):
            if iterations == limit:
                raise Invalid(
                    f"This is still true after {limit:,} turns. If that is meant, raise 'most'."
                )
            run.game.count_work(1)
            if self.body.run(run):
                run.resume_stack.append((iterations, limit))
                return True
            iterations, is_resumed = iterations + 1, False
        return False


@language_action
class Call(LanguageAction):
    """Runs a `<routine>` as a part of this rule. Further attributes set its parameters, and
    the actions that it holds are for the routine's `<yield>`."""

    routine: Name
    """The routine."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        return parser.routines.inline(action, element, key)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        compile_body = compiler.optional_block if "if" in action.values else compiler.block
        body = compile_body(action.origin, action.body)
        arguments = []
        for name, value in compiler.variables(action).items():
            field_type = variable_field(compiler.catalog, action.variables[name]).field_type
            arguments.append(LetStep(action.origin, compiler.rule, name, field_type, value))
        return CallStep(action.origin, arguments, body)

    def perform(self, run: Run, /, **arguments: Any) -> None:
        program, name = run.scene.program, self.routine
        if (rule := program.routines.get(name)) is None:
            raise unknown("routine", name, program.routines)
        _check_subject(name, rule, run.record)
        parameters = program.catalog.game_def.routines[name].actions[0].variables
        fields = {k: variable_field(program.catalog, each) for k, each in parameters.items()}
        given = {}
        for key, value in arguments.items():
            if key not in fields:
                raise Invalid(f"'{name}' has no parameter '{key}'.{suggest(key, fields)}")
            stored = to_stored(
                program.registry[Role.ELEMENT]["call"], fields[key], value, run.world
            )
            given[key] = constant_expression(stored, fields[key].field_type, rule.origin)
        for key, parameter in parameters.items():
            if parameter.value is None and key not in given:
                raise Invalid(f"The routine '{name}' needs '{key}'.")
        # These steps have the shape of the rule's own, so the rule can resume them after a wait.
        assert isinstance(rule.body, BlockStep)
        [step] = rule.body.steps
        assert isinstance(step, CallStep)
        lets = [replace(each, value=given.get(each.name, each.value)) for each in step.arguments]
        call = CallStep(rule.origin, lets, step.body)
        if BlockStep(rule.origin, [call]).run(run):
            run.scene.resource(Scheduler).suspend(rule, run)


def _check_subject(routine: str, rule: Rule, subject: Record) -> None:
    """Checks that `self` has what a routine uses, as loading does for a `<call>`."""
    used, world = rule.traits.self_names, subject.world
    if (used or rule.traits.uses_self) and not subject.id:
        raise Invalid(f"The routine '{routine}' uses 'self'. Give an entity as the first argument.")
    for name in (path.partition(".")[0] for path in used):
        if name in subject.archetype.variables or name in world.transform.spec.fields:
            continue
        # A component's bare name tests for it, so the routine can do without.
        if not (name in world.stores and (name in used or world.stores[name].has(subject.row))):
            message = f"'{subject.label}' has no variable or component '{name}'"
            raise Invalid(f"{message}, which the routine '{routine}' uses.")


@dataclass(eq=False)
class CallStep(Step):
    """A routine's actions, run with their own locals."""

    arguments: list[LetStep]
    body: BlockStep

    def run(self, run: Run) -> bool:
        outer, callers = run.locals, run.caller_locals
        if run.resume_stack:
            run.locals = run.resume_stack.pop()
        else:
            run.locals = {each.name: each.evaluate(run) for each in self.arguments}
        run.caller_locals = outer, callers
        if waits := self.body.run(run):
            run.resume_stack.append(run.locals)
        run.locals, run.caller_locals = outer, callers
        return waits

    @property
    def batch_blocker(self) -> Problem | None:
        return next(
            filter(None, (each.batch_blocker for each in (*self.arguments, self.body))), None
        )

    def run_batch(self, batch: Batch) -> None:
        inner = batch.with_locals({})
        for each in self.arguments:
            inner.let(each.name, each.evaluate_batch(batch))
        self.body.run_batch(inner)


@language_action
class Yield(LanguageAction):
    """In a `<routine>`: runs the actions that its call holds, with the caller's locals."""

    only: Words = ()
    """The routines that the call can hold, within any `<if>` or loop. They can go nowhere else."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        LanguageAction.parse(parser, element, action, key)
        parser.routines.inline_block(action, element)
        return action.scope

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        return YieldStep(action.origin, compiler.optional_block(action.origin, action.body))


@dataclass(eq=False)
class YieldStep(Step):
    body: BlockStep

    def run(self, run: Run) -> bool:
        inner, callers = run.locals, run.caller_locals
        run.locals, run.caller_locals = callers
        waits = self.body.run(run)
        run.locals, run.caller_locals = inner, callers
        return waits


@function
def in_use(scene: SceneInstance, entity: Entity) -> bool:
    """Whether a waiting rule has an entity in a local. That ends if the rule is cut short."""
    waits = scene.resource(Scheduler).waits
    return any(
        value is entity
        for tick in sorted(waits)
        for runs in waits[tick].values()
        for run in runs
        if run.record.alive
        for local_values in (run.locals, *run.resume_stack)
        if type(local_values) is dict
        for value in local_values.values()
    )


@language_action
class Wait(LanguageAction):
    """Suspends this run of the rule, with its locals."""

    seconds: Amount | None = None
    """How long, rounded to ticks and one at least. With `until`, the longest to wait."""
    until: str | None = None
    """Goes on as soon as this is true, which may be at once."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        values = action.values
        compiler.note_wait(action)
        if not values.keys() & {"seconds", "until"}:
            raise Invalid("<wait> needs 'seconds' or 'until'.")
        until = compiler.expression(values.get("until"), as_condition=True)
        return WaitStep(action.origin, compiler.value(action.spec, values, "seconds"), until)


@dataclass(eq=False)
class WaitStep(Step):
    seconds: Expression | None
    until: Expression | None

    def run(self, run: Run) -> bool:
        now = run.now
        if run.resume_stack:
            deadline = run.resume_stack.pop()
        else:
            deadline = now + run.ticks_to_wait(self.seconds.scalar(run)) if self.seconds else None
        if (deadline is not None and now >= deadline) or (self.until and self.until.scalar(run)):
            return False
        run.resume_stack.append(deadline)
        run.wake_tick = now + 1 if self.until else deadline
        return True
