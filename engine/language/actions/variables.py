"""Actions that store values."""

from dataclasses import dataclass

import numpy as np

from engine.compiler.attributes import (
    Assignment,
    check_type,
    compile_assignment,
)
from engine.compiler.catalog import VARIABLE_TYPES
from engine.compiler.codegen import COLUMN_TYPES, Expression
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.item_paths import Holder, store
from engine.compiler.nodes import ActionDef, Scope
from engine.compiler.parser import Parser
from engine.document import Element
from engine.errors import Invalid, Problem
from engine.language.rules import LanguageAction, RuleCompiler
from engine.language.steps import Step
from engine.runtime.runs import Batch, Run
from engine.schema.decorators import language_action
from engine.schema.field_types import NO_CONTEXT, FieldType, Name
from engine.schema.values import ValueType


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
    """What holds a value that Python names, and the value's name there."""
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
            compiler.rule.traits.merge(assignment.traits)
            return AssignStep(action.origin, assignment, name.text.strip())
    compiler.expression(value)  # report any mistake in the value too
    return None


@dataclass(eq=False)
class AssignStep(Step):
    assignment: Assignment
    target: str  # as it was written

    def __post_init__(self) -> None:
        # Calling the compiled function directly saves one Python call per assignment.
        self.run = self.assignment.run  # type: ignore[assignment, method-assign]

    @property
    def batch_blocker(self) -> Problem | None:
        if self.assignment.column:
            return self.assignment.result.batch_blocker
        cause = f"it sets '{self.target}', which is not a plain number or bool of self"
        return Problem(cause, self.origin)

    def run_batch(self, batch: Batch) -> None:
        batch.store(batch.columns[str(self.assignment.column)], self.assignment.result)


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
        return LetStep(action.origin, name, field_type, value, compiler.is_outermost(action))


@dataclass(eq=False)
class LetStep(Step):
    name: str
    field_type: FieldType
    value: Expression
    outermost: bool  # not under a condition, where only part of a batch would get the local

    def run(self, run: Run) -> None:
        run.locals[self.name] = self.field_type.accept(self.value.scalar(run), NO_CONTEXT)

    @property
    def batch_blocker(self) -> Problem | None:
        if not self.outermost:
            return Problem(f"the <let> of '{self.name}' is under a condition", self.origin)
        if self.field_type.type is not self.value.type or self.field_type.type not in COLUMN_TYPES:
            return Problem(f"the local '{self.name}' may not be a number or bool", self.origin)
        return self.value.batch_blocker

    def run_batch(self, batch: Batch) -> None:
        batch.locals[self.name] = np.array(np.broadcast_to(batch.evaluate(self.value), batch.count))
