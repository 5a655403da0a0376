"""Gives values to locals that the author has added since a run began or an entity was spawned.

Each is what its `<let>` or `<var>` gives now. If that cannot be worked out, it is blank.
"""

from collections.abc import Iterator
from typing import Any

from engine.compiler.attributes import compile_expression, compile_variable
from engine.compiler.blueprints import Blueprint
from engine.compiler.codegen import Expression
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.nodes import Scope, Value, VariableDef
from engine.compiler.rules import Rule
from engine.errors import GameError
from engine.language.actions.entities import SpawnStep
from engine.language.actions.flow import (
    CallStep,
    LoopStep,
    WhileStep,
)
from engine.language.actions.variables import LetStep
from engine.language.steps import Block, Branch, OnceStep, Step, SwitchableStep
from engine.runtime.runs import Run, captured_by
from engine.saving.descriptions import sources_of
from engine.schema.values import ValueType, copied, type_of


def _now(expression: Expression, run: Run) -> Any:
    try:
        return copied(run.evaluate(expression))
    except GameError:
        return expression.type.blank


def _of_source(source: ValueType | Value | VariableDef, run: Run) -> Any:
    catalog = run.game.program.catalog
    match source:
        case Value():
            return _now(compile_expression(catalog, source.text, source.scope, source.origin), run)
        case VariableDef(value=Value()):
            return _now(compile_variable(catalog, source), run)
        case VariableDef():
            source = ExpressionCompiler(catalog, Scope(), None).type_of_variable(source)
    return source.blank


def add_captured(run: Run, blueprint: Blueprint) -> None:
    """Those around a `<spawn>`, for the rules and live text in it."""
    values = sources_of(blueprint)
    users: list[Any] = [*blueprint.definition.rules, *(values[key] for key in blueprint.live)]
    for name, source in (each for user in users for each in user.scope.locals.items()):
        if name not in run.locals:
            run.locals[name] = _of_source(source, run)


def add_to_waiting(run: Run, rule: Rule) -> None:
    """Its event may carry more now, too."""
    run.locals = captured_by(run.record) | run.locals
    sent = run.game.program.catalog.sent.get(rule.event, {})
    carried = {name: _of_source(sent[name][0], run) for name in sent if name not in run.event}
    run.event = carried | dict(run.event)
    _follow(rule.body, reversed(run.resume), run)


def _follow(step: object, held: Iterator[Any], run: Run) -> None:
    """Goes down to the wait, by what each step on the way holds."""
    match step:
        case Block():
            at = next(held)
            _pass(step.steps[:at], run)
            _follow(step.steps[at], held, run)
        case Branch():
            _follow(step.yes if next(held) else step.no, held, run)
        case OnceStep() | SwitchableStep():
            _follow(step.body, held, run)
        case WhileStep():
            next(held)
            _follow(step.body, held, run)
        case LoopStep():
            items, at = next(held)
            if step.local:
                run.locals.setdefault(step.local, float(at) if type(items) is int else items[at])
            _follow(step.body, held, run)
        case CallStep():
            own = next(held)
            own |= {
                name: _now(given, run) for name, given in step.arguments.items() if name not in own
            }
            _follow(step.body, held, Run(run.scene, run.record, run.other, run.event, own))


def _pass(earlier: list[Step], run: Run) -> None:
    """Steps that are behind the wait, which may never have run."""
    for step in earlier:
        match step:
            case LetStep(name=name, kind=kind):
                if name not in run.locals or kind.type not in (
                    ValueType.ANY,
                    type_of(run.locals[name]),
                ):
                    run.locals[name] = _now(step.value, run)
            case SpawnStep(local=str(name)):
                run.locals.setdefault(name, None)
            case Branch():
                taken = step.yes if _now(step.condition, run) else step.no
                _pass(taken.steps if taken else [], run)
