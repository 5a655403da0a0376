"""Actions that store values."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from engine.compiler.attributes import (
    Assignment,
    check_type,
    compile_assignment,
)
from engine.compiler.catalog import VARIABLE_TYPES
from engine.compiler.codegen import COLLECTIONS, Expression
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.item_paths import Holder, store
from engine.compiler.nodes import ActionDef, Scope
from engine.compiler.parser import Parser
from engine.compiler.rules import Rule
from engine.document import Element
from engine.errors import Invalid, Origin, Problem
from engine.language.rules import LanguageAction, RuleCompiler
from engine.language.steps import Step
from engine.runtime.batches import Batch, distinct_types
from engine.runtime.runs import Run
from engine.schema.decorators import language_action
from engine.schema.field_types import NO_CONTEXT, FieldType, Name, ValueContext
from engine.schema.values import ValueType, type_of
from engine.world.columns import Rows
from engine.world.variables import Variables


@language_action
class Set(LanguageAction):
    """Stores a value."""

    name: str
    """A variable, attribute, field, local or item, such as `self.x` or `game.stock['sword']`."""
    to: str
    """The value."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        return _compile_assignment(compiler, action)

    def perform(self, run: Run) -> None:
        store(run, *holder_of(run, self.name), self.to, False, run.world.value_context)


@language_action
class Add(LanguageAction):
    """Adds to a number, or to the end of a text or list, or merges a table into a table."""

    name: str
    """What to change, as in `<set>`."""
    by: str
    """The amount, text, list or table to add."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        return _compile_assignment(compiler, action)

    def perform(self, run: Run) -> None:
        store(run, *holder_of(run, self.name), self.by, True, run.world.value_context)


def holder_of(run: Run, name: str) -> tuple[Holder, str]:
    """Resolves a name from Python, such as `game.score`, to its holder and the name within it."""
    owner, dot, rest = name.partition(".")
    if dot and owner in run.world.variables_by_owner:
        return run.world.variables_by_owner[owner], rest
    if not run.record.id:
        raise Invalid(
            f"For '{name}', give an entity as the first argument, or write 'game.{name}'."
        )
    return run.record, name.removeprefix("self.")


def _compile_assignment(compiler: RuleCompiler, action: ActionDef) -> Step | None:
    add = action.spec.name == "add"
    name, value = action.values.get("name"), action.values.get("by" if add else "to")
    if name and value:
        with compiler.report.catching(name.origin):
            assignment = compile_assignment(compiler.catalog, name, value, add)
            compiler.note_assignment(assignment)
            context = compiler.catalog.value_context(name.origin)
            return AssignStep(action.origin, assignment, name.text.strip(), context)
    compiler.expression(value)  # report any mistake in the value too
    return None


@dataclass(eq=False)
class AssignStep(Step):
    assignment: Assignment
    target: str  # as it was written
    context: ValueContext

    def __post_init__(self) -> None:
        # Calling the compiled function directly saves one Python call per assignment.
        self.run = self.assignment.run  # type: ignore[assignment, method-assign]

    @cached_property
    def sets_local(self) -> bool:
        """Whether it sets a local to something other than a list or table."""
        assignment = self.assignment
        return self.target == assignment.name and assignment.result.type not in COLLECTIONS

    @property
    def batch_blocker(self) -> Problem | None:
        assignment = self.assignment
        if assignment.column or assignment.amount or self.sets_local:
            return assignment.result.batch_blocker
        is_own = assignment.edits or not assignment.changes
        cause = "may hold a list or table" if is_own else "does not belong to self"
        return Problem(f"it sets '{self.target}', which {cause}", self.origin)

    def run_batch(self, batch: Batch) -> None:
        assignment, name = self.assignment, self.assignment.name
        if assignment.amount:
            (key,) = assignment.changes
            variables = batch.world.variables_by_owner[key.partition(".")[0]]
            amounts = batch.numbers(batch.values(assignment.amount))
            batch.defer(key, partial(_add_in_turn, variables, name, self.origin), amounts)
        elif assignment.column:
            batch.write(assignment.column, batch.values(assignment.result), self.context)
        else:
            field_type = VARIABLE_TYPES[assignment.result.type]
            values = batch.accepted(field_type, batch.values(assignment.result))
            batch.accepted(field_type, batch.get(name))  # a local keeps its type
            batch.let(name, values)


def _add_in_turn(variables: Variables, name: str, origin: Origin, _: Rows, amounts: Any) -> None:
    """Adds a batch's amounts to a variable of the game or the scene.

    Unlike `sum`, `cumsum` adds in order, so it rounds as one entity after another would. The
    largest running total is stored first, so that an overflow on the way is still reported.
    """
    try:
        with np.errstate(all="ignore"):
            totals = np.concatenate([[variables.get(name)], amounts]).cumsum()
        for total in (totals[abs(totals).argmax()], totals[-1]):
            variables.set(name, float(total), NO_CONTEXT)
    except Invalid as error:
        raise error.at(origin) from None


@language_action
class Let(LanguageAction):
    """Names a value until the rule ends."""

    name: Name
    """The local's name."""
    to: str
    """The value."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        scope = LanguageAction.parse(parser, element, action, key)
        name = parser.name(action.values, action.spec, "name", GLOBAL_NAMES)
        if name in scope.locals:
            return scope
        return scope.with_local(name, action.values.get("to", ValueType.ANY))

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        value = compiler.expression(action.values.get("to"))
        if not value or "name" not in action.values:
            return None
        name = action.values["name"].text.strip()
        value_type = value.type
        if name in action.scope.locals:
            expressions = ExpressionCompiler(compiler.catalog, action.scope, None)
            value_type = expressions.type_of_local(name)
        field_type = VARIABLE_TYPES[value_type]
        check_type(field_type, value.type, name)
        return LetStep(action.origin, compiler.rule, name, field_type, value)


@dataclass(eq=False)
class LetStep(Step):
    rule: Rule
    name: str
    field_type: FieldType
    value: Expression

    @cached_property
    def borrowed(self) -> Expression | None:
        """A form of `value` that does not copy its list or table. None if sharing is unsafe."""
        is_safe = self.rule.may_share(self.value.stored_in | {self.name})
        return self.value.borrowed if is_safe else None

    @cached_property
    def shared_types(self) -> set[type]:
        """Which of `list` and `dict` the local can hold with no conversion or copy."""
        return {each for each in (list, dict) if self.field_type.takes(type_of(each()))}

    def run(self, run: Run) -> None:
        run.locals[self.name] = self.evaluate(run)

    def evaluate(self, run: Run) -> Any:
        borrowed = self.borrowed
        try:
            value = (borrowed or self.value).scalar(run)
            if borrowed and type(value) in self.shared_types:
                return value
            return self.field_type.accept(value, NO_CONTEXT)
        except Exception as error:
            raise run.located_error(error, self.value.origin) from error

    @property
    def batch_blocker(self) -> Problem | None:
        return self.value.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        batch.let(self.name, self.evaluate_batch(batch))

    def evaluate_batch(self, batch: Batch) -> Any:
        """Nothing changes a list in place during a batch, so it need never be copied."""
        values = batch.values(self.value.borrowed or self.value)
        if self.value.borrowed and distinct_types(values) <= self.shared_types:
            return values
        return batch.accepted(self.field_type, values)
