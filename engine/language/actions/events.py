"""`<emit>`, which sends an event, and `<expect>`, which asserts a condition."""

import ast
from dataclasses import dataclass, field
from typing import Any

from engine.compiler.attributes import (
    TargetSelector,
    check_type,
    compile_expression,
    compile_literal,
)
from engine.compiler.codegen import Expression
from engine.compiler.elements import Targets
from engine.compiler.nodes import ActionDef, Scope
from engine.compiler.parser import Parser
from engine.compiler.syntax import as_written, parse_expression
from engine.document import Element
from engine.errors import Invalid, unknown
from engine.language.rules import LanguageAction, RuleCompiler, read_attributes
from engine.language.steps import Step
from engine.runtime.runs import Run
from engine.runtime.selecting import targets
from engine.schema.decorators import language_action
from engine.schema.field_types import NO_CONTEXT, BoolType, Name
from engine.schema.spec import Role
from engine.schema.values import to_literal
from engine.world.entities import record
from engine.world.world import Event


@language_action
class Emit(LanguageAction):
    """Sends an event, with the sender as `other` and its `<var>` children as `event.name`."""

    event: Name
    """Any name."""
    target: Targets | None = None
    """Who receives it. Every listener when absent."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        read_attributes(parser, element, action)
        for child in parser.children(element, ["var"]):
            parser.variable(child, action.variables, action.scope)
        parser.game_def.emits.append(action)
        return action.scope

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        payload = compiler.variables(action)
        target = compiler.selection(action.values.get("target"))
        if "event" not in action.values:
            return None
        event = compile_literal(
            compiler.catalog, action.values["event"], action.spec.fields["event"]
        )
        if declared := compiler.catalog.registry[Role.EVENT].get(event):
            for name, value in payload.items():
                with compiler.report.catching(action.variables[name].origin):
                    if name not in declared.fields:
                        raise unknown(f"field of '{event}' called", name, declared.fields)
                    check_type(declared.fields[name].field_type, value.type, name)
        defaults = compiler.program.event_defaults(event)
        return EmitStep(action.origin, event, target, payload, defaults)

    def perform(self, run: Run, /, **data: Any) -> None:
        payload = run.game.python_calls.payload(self.event, data)
        receivers = None if self.target is None else list(map(record, self.target))
        sender = run.record if run.record.id else None
        run.world.events.append(Event(self.event, receivers, sender, payload))


@dataclass(eq=False)
class EmitStep(Step):
    event: str
    target: TargetSelector | None
    payload: dict[str, Expression]
    defaults: dict[str, Any]

    def run(self, run: Run) -> None:
        data = self.defaults | {name: run.evaluate(value) for name, value in self.payload.items()}
        receivers = targets(run, self.target) if self.target else None
        sender = run.record if run.record.id else None
        run.world.events.append(Event(self.event, receivers, sender, data, self.origin, True))


@language_action
class Expect(LanguageAction):
    """Fails the test, or stops the game, unless a condition is true."""

    that: str
    """The condition."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        that = action.values.get("that")
        condition = compiler.expression(that, as_condition=True)
        if not that or not condition:
            return None
        operands_by_source = {}  # a failure's message shows their values
        for node in _outside_comprehensions(parse_expression(that.text)):
            match node:
                case ast.Compare(left, _, others):
                    sides = [left, *others]
                case ast.BoolOp(_, operands):
                    sides = [
                        side for side in operands if isinstance(side, ast.Call | ast.Attribute)
                    ]
                case ast.UnaryOp(ast.Not(), ast.Call() | ast.Attribute() as operand):
                    sides = [operand]
                case _:
                    continue
            for side in sides:
                if any(isinstance(inner, ast.Call | ast.Attribute) for inner in ast.walk(side)):
                    source = as_written(side)
                    operands_by_source[source] = compile_expression(
                        compiler.catalog, source, that.scope, None
                    )
        return ExpectStep(action.origin, that.text.strip(), condition, operands_by_source)

    def perform(self, run: Run) -> None:
        if not BoolType().accept(self.that, NO_CONTEXT):
            raise Invalid("Expected this to be true.")


def _outside_comprehensions(tree: ast.AST) -> list[ast.AST]:
    """Nodes inside a comprehension may use its variable, so they cannot be evaluated alone."""
    found = [tree]
    for node in found:
        if not isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp):
            found += ast.iter_child_nodes(node)
    return found


@dataclass(eq=False)
class ExpectStep(Step):
    source: str
    condition: Expression
    operands: dict[str, Expression] = field(default_factory=dict)

    def run(self, run: Run) -> None:
        if self.condition.scalar(run):
            return
        seen = []
        for source, operand in self.operands.items():
            try:
                seen.append(f"{source} is {to_literal(operand.scalar(run))}")
            except (Invalid, ArithmeticError, ValueError):
                continue
        found = f", but {' and '.join(seen)}" if seen else ""
        raise Invalid(f"Expected {self.source}{found}.")
