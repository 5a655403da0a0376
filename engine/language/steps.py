"""Compiled actions. `run` returns True if it has begun to wait, and is then run again later."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler.attributes import Assignment, TargetSelector
from engine.compiler.codegen import COLUMN_TYPES, VARIABLE, Expression
from engine.errors import Invalid, Origin, Problem, suggest
from engine.runtime.runs import SMALLEST_BATCH, Batch, Context, Run
from engine.runtime.selecting import only_parent, selected, subjects, targets
from engine.runtime.states import STATE
from engine.schema.field_types import NO_CONTEXT, FieldType
from engine.schema.spec import Spec
from engine.schema.values import to_literal
from engine.world.entities import Entity, Record
from engine.world.world import Event

if TYPE_CHECKING:
    from engine.compiler.blueprints import Blueprint

TURNS_A_SPAWN = 20  # of a loop, which take as long


@dataclass(eq=False)
class Step:
    origin: Origin

    def run(self, run: Run) -> bool | None:
        raise NotImplementedError

    @property
    def obstacle(self) -> Problem | None:
        """Why it cannot run on columns. With none it has a `run_all`, and touches only `self`."""
        return Problem(f"<{self.tag}> takes one entity at a time", self.origin)

    @property
    def tag(self) -> str:
        return type(self).__name__.lower()

    def run_all(self, batch: Batch) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class Block(Step):
    steps: list[Step]

    def run(self, run: Run) -> bool:
        steps, at = self.steps, run.resume.pop() if run.resume else 0
        try:
            while at < len(steps):
                if steps[at].run(run):
                    run.resume.append(at)
                    return True
                at += 1
        except Exception as error:
            failure = run.failure(error, steps[at].origin)
            if failure is error:
                raise
            raise failure from error
        return False

    @property
    def obstacle(self) -> Problem | None:
        return next(filter(None, (step.obstacle for step in self.steps)), None)

    def run_all(self, batch: Batch) -> None:
        for step in self.steps:
            step.run_all(batch)


@dataclass(eq=False)
class Branch(Step):
    condition: Expression
    yes: Block
    no: Block | None = None

    def run(self, run: Run) -> bool:
        taken = run.resume.pop() if run.resume else run.evaluate(self.condition)
        block = self.yes if taken else self.no
        if block and block.run(run):
            run.resume.append(taken)
            return True
        return False

    @property
    def obstacle(self) -> Problem | None:
        otherwise = self.no.obstacle if self.no else None
        return self.condition.obstacle or self.yes.obstacle or otherwise

    def run_all(self, batch: Batch) -> None:
        condition = batch.evaluate(self.condition)
        branches = [(self.yes, batch.where(condition))]
        if self.no:
            branches.append((self.no, batch.where(np.logical_not(condition))))
        for block, chosen in branches:
            if len(chosen):
                block.run_all(batch.part(chosen))


@dataclass(eq=False)
class Assign(Step):
    assignment: Assignment
    target: str  # as it was written

    def __post_init__(self) -> None:
        self.run = self.assignment.run  # type: ignore[assignment, method-assign]

    @property
    def obstacle(self) -> Problem | None:
        if self.assignment.column:
            return self.assignment.result.obstacle
        cause = f"it sets '{self.target}', which is not a plain number or bool of self"
        return Problem(cause, self.origin)

    def run_all(self, batch: Batch) -> None:
        batch.store(batch.columns[str(self.assignment.column)], self.assignment.result)


@dataclass(eq=False)
class Let(Step):
    name: str
    kind: FieldType
    value: Expression
    outermost: bool  # within a branch, only some of a batch would gain the local

    def run(self, run: Run) -> None:
        run.locals[self.name] = self.kind.accept(self.value.one(run), NO_CONTEXT)

    @property
    def obstacle(self) -> Problem | None:
        if not self.outermost:
            return Problem(f"the <let> of '{self.name}' is under a condition", self.origin)
        if self.kind.type is not self.value.type or self.kind.type not in COLUMN_TYPES:
            return Problem(f"the local '{self.name}' may not be a number or bool", self.origin)
        return self.value.obstacle

    def run_all(self, batch: Batch) -> None:
        batch.locals[self.name] = np.array(np.broadcast_to(batch.evaluate(self.value), batch.count))


@dataclass(eq=False)
class Loop(Step):
    local: str | None
    body: Block

    def turn(self, run: Run, items: Any, first: int) -> bool:
        """`items` is a list, or a count."""
        counted = isinstance(items, int)
        count = items if counted else len(items)
        run.game.spend(count if first < 0 else 0)
        for at in range(max(first, 0), count):
            if at != first:
                item = float(at) if counted else items[at]
                if isinstance(item, Entity) and not item:
                    continue
                if self.local:
                    run.locals[self.local] = item
            if self.body.run(run):
                run.resume.append((items, at))
                return True
        return False


@dataclass(eq=False)
class Repeat(Loop):
    count: Expression

    def run(self, run: Run) -> bool:
        if run.resume:
            return self.turn(run, *run.resume.pop())
        count = self.count.one(run)
        match self.body.steps:
            case [Spawn() as spawn] if count >= SMALLEST_BATCH and spawn.at_once:
                run.game.spend(count)
                spawn.create(run, count, self.local)
                if self.local:
                    run.locals[self.local] = float(count - 1)
                return False
        return self.turn(run, count, -1)


@dataclass(eq=False)
class Each(Loop):
    items: TargetSelector

    def run(self, run: Run) -> bool:
        if run.resume:
            return self.turn(run, *run.resume.pop())
        items = selected(run, self.items)
        return self.turn(run, [] if items == [None] else items, -1)


@dataclass(eq=False)
class Wait(Step):
    seconds: Expression | None
    until: Expression | None

    def run(self, run: Run) -> bool:
        now = run.now
        if run.resume:
            deadline = run.resume.pop()
        else:
            deadline = now + run.ticks_to_wait(self.seconds.one(run)) if self.seconds else None
        if (deadline is not None and now >= deadline) or (self.until and self.until.one(run)):
            return False
        run.resume.append(deadline)
        run.wake = now + 1 if self.until else deadline
        return True


@dataclass(eq=False)
class Tween(Step):
    spec: Spec
    holder: Callable[[Run], Any]
    assignment: Assignment
    options: dict[str, Expression]

    def run(self, run: Run) -> bool:
        if run.resume:
            run.resume.pop()
            return False
        own = self.spec.build({name: run.evaluate(value) for name, value in self.options.items()})
        waits = own.wait and own.seconds and not own.loop
        if not own.seconds:
            ticks = 0.0
        elif own.loop or own.times > 1:  # laps that were rounded would drift
            ticks = run.world.exact_ticks(own.seconds)
        elif waits and not own.pingpong:
            ticks = run.ticks_to_wait(own.seconds)
        else:
            ticks = run.world.ticks_in(own.seconds)
        last = run.game.tweens.start(
            self.holder(run),
            self.assignment.name,
            self.assignment.result.one(run),
            ticks,
            math.inf if own.loop else own.times,
            own.ease,
            own.pingpong,
        )
        if not waits:
            return False
        run.resume.append(last)
        run.wake = int(last) + 1 + run.now - run.world.tick
        return True


@dataclass(eq=False)
class Become(Step):
    state: Expression
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        state = run.evaluate(self.state)
        for record in subjects(run, self.target):
            if state not in record.archetype.states:
                hint = suggest(state, record.archetype.states)
                raise Invalid(f"'{record.label}' has no state '{state}'.{hint}")
            run.columns[STATE].put(record.row, state)

    @property
    def obstacle(self) -> Problem | None:
        if self.target or self.state.constant is VARIABLE:
            return Problem("<become> has a target, or works out its state", self.origin)
        return None

    def run_all(self, batch: Batch) -> None:
        batch.columns[STATE].fill(batch.index, self.state.constant)


@dataclass(eq=False)
class Spawn(Step):
    blueprint: Callable[[Run], "Blueprint"]
    parent: TargetSelector | None
    local: str | None
    at_once: bool = False  # whether many can be made in one go; known once blueprints are compiled

    def run(self, run: Run) -> None:
        run.game.spend(TURNS_A_SPAWN)
        made = self.create(run, 1, None)
        if self.local:
            run.locals[self.local] = made.handle

    def create(self, run: Run, count: int, turn: str | None) -> Record:
        parent = only_parent(targets(run, self.parent)) if self.parent else None
        own = Run(run.game, run.record, run.other, run.event, run.locals, spawner=run.record)
        return run.game.factory.make(self.blueprint(own), own, parent, count, turn)[-1]


@dataclass(eq=False)
class Destroy(Step):
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        run.world.destroy(subjects(run, self.target))

    @property
    def obstacle(self) -> Problem | None:
        return Problem("<destroy> has a target", self.origin) if self.target else None

    def run_all(self, batch: Batch) -> None:
        batch.world.destroy(batch.records())


@dataclass(eq=False)
class Emit(Step):
    event: str
    target: TargetSelector | None
    payload: dict[str, Expression]
    defaults: dict[str, Any]

    def run(self, run: Run) -> None:
        data = self.defaults | {name: run.evaluate(value) for name, value in self.payload.items()}
        receivers = targets(run, self.target) if self.target else None
        sender = run.record if run.record.id else None
        run.world.events.append(Event(self.event, receivers, sender, data, self.origin))


@dataclass(eq=False)
class Expect(Step):
    source: str
    condition: Expression
    clues: dict[str, Expression] = field(default_factory=dict)

    def run(self, run: Run) -> None:
        if self.condition.one(run):
            return
        seen = []
        for source, clue in self.clues.items():
            try:
                seen.append(f"{source} is {to_literal(clue.one(run))}")
            except (Invalid, ArithmeticError, ValueError):
                continue
        found = f", but {' and '.join(seen)}" if seen else ""
        raise Invalid(f"Expected {self.source}{found}.")


@dataclass(eq=False)
class Declared(Step):
    """An action declared with `@action`."""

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
        entity = run.record.handle if run.record.id else None
        context = Context(entity, run.other.handle if run.other else None, run.event)
        self.spec.build(stored).run(run.game, context)
        run.world.sync()
