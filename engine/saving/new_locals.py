"""Gives values to locals that the author has added since a rule began or an entity was spawned.

Each gets what its `<let>` or `<var>` evaluates to now, or its type's blank value if that fails.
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
from engine.language.actions.flow import CallStep, LoopStep, WhileStep, YieldStep
from engine.language.actions.variables import LetStep
from engine.language.steps import BlockStep, BranchStep, Step, SwitchableStep, WhenStep
from engine.runtime.runs import Run, copy_captured_locals
from engine.saving.descriptions import value_nodes
from engine.schema.values import ValueType, checked_copy, type_of


def _evaluate(expression: Expression, run: Run) -> Any:
    try:
        return checked_copy(run.evaluate(expression))
    except GameError:
        return expression.type.default


def _initial_value(source: ValueType | Value | VariableDef, run: Run) -> Any:
    catalog = run.game.program.catalog
    match source:
        case Value():
            return _evaluate(
                compile_expression(catalog, source.text, source.scope, source.origin), run
            )
        case VariableDef(value=Value()):
            return _evaluate(compile_variable(catalog, source), run)
        case VariableDef():
            source = ExpressionCompiler(catalog, Scope(), None).type_of_variable(source)
    return source.default


def add_captured(run: Run, blueprint: Blueprint) -> None:
    """Adds the locals in scope at a `<spawn>`, which the entity's rules and live text can read."""
    values = value_nodes(blueprint)
    readers: list[Any] = [*blueprint.definition.rules, *(values[key] for key in blueprint.live)]
    for name, source in (each for reader in readers for each in reader.scope.locals.items()):
        if name not in run.locals:
            run.locals[name] = _initial_value(source, run)


def add_to_waiting(run: Run, rule: Rule) -> None:
    """Adds the locals that a waiting rule lacks, and any new fields of its event."""
    run.locals = copy_captured_locals(run.record) | run.locals
    sent = run.game.program.catalog.emitted.get(rule.event, {})
    payload = {name: _initial_value(sent[name][0], run) for name in sent if name not in run.event}
    run.event = payload | dict(run.event)
    _descend_to_wait(rule.body, reversed(run.resume_stack), run)


def _descend_to_wait(
    step: object, resume: Iterator[Any], run: Run, callers: tuple[Run, ...] = ()
) -> None:
    """Walks down to the wait. `resume` gives the saved state of each step on the way."""
    match step:
        case BlockStep():
            at = next(resume)
            _add_from_skipped(step.steps[:at], run)
            _descend_to_wait(step.steps[at], resume, run, callers)
        case BranchStep():
            _descend_to_wait(step.yes if next(resume) else step.no, resume, run, callers)
        case WhenStep() | SwitchableStep():
            _descend_to_wait(step.body, resume, run, callers)
        case WhileStep():
            next(resume)
            _descend_to_wait(step.body, resume, run, callers)
        case LoopStep():
            items, at = next(resume)
            if step.local:
                run.locals.setdefault(step.local, float(at) if type(items) is int else items[at])
            _descend_to_wait(step.body, resume, run, callers)
        case CallStep():
            call_locals, caller = next(resume), run
            call_locals |= {
                each.name: _evaluate(each.value, run)
                for each in step.arguments
                if each.name not in call_locals
            }
            run = Run(run.scene, run.record, run.other, run.event, call_locals)
            _descend_to_wait(step.body, resume, run, (*callers, caller))
        case YieldStep():
            _descend_to_wait(step.body, resume, callers[-1], callers[:-1])


def _add_from_skipped(steps: list[Step], run: Run) -> None:
    """Sets the locals of the steps before the wait, which may be new and so never have run."""
    for step in steps:
        match step:
            case LetStep(name=name, field_type=field_type):
                if name not in run.locals or field_type.type not in (
                    ValueType.ANY,
                    type_of(run.locals[name]),
                ):
                    run.locals[name] = _evaluate(step.value, run)
            case SpawnStep(local=str(name)):
                run.locals.setdefault(name, None)
            case BranchStep():
                taken = step.yes if _evaluate(step.condition, run) else step.no
                _add_from_skipped(taken.steps if taken else [], run)
