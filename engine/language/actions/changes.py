"""`<change>`, which adds and removes components, and `<switch>`, which turns rules on and off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import esper

from engine.compiler.attributes import (
    TargetSelector,
)
from engine.compiler.codegen import Expression
from engine.compiler.element_reader import components_of
from engine.compiler.elements import Targets
from engine.compiler.nodes import ActionDef, Scope, Value
from engine.compiler.parser import Parser
from engine.document import Element
from engine.errors import Invalid, suggest, unknown
from engine.language.arguments import check_names, to_stored
from engine.language.rules import LanguageAction, RuleCompiler, read_attributes
from engine.language.steps import Step
from engine.runtime.runs import NO_DATA, Run
from engine.runtime.selecting import subjects, targets
from engine.schema.decorators import language_action
from engine.schema.field_types import FieldType, Reference
from engine.schema.spec import REQUIRED, ChildElements, Spec
from engine.schema.values import copy_if_mutable, is_same, wrong_type
from engine.world.entities import Record

BASE = "_base"  # the local that holds `base` in a `<change>`; not a legal name in a game


@language_action
class Change(LanguageAction):
    """Gives entities the components that it holds, or takes those with `remove="true"` away."""

    target: Targets | None = None
    """The entities. `self` when absent."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        read_attributes(parser, element, action)
        for child in parser.children(element, parser.components):
            action.components.append(component := parser.component(child, action.scope))
            component.child_elements = parser.child_elements(child, component.spec)
        parser.game_def.added_components.update(
            component.spec.name for component in action.components if not component.remove
        )
        return action.scope

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        compiler.require_subject(action)
        added, removed = [], [component.spec for component in action.components if component.remove]
        for component in (component for component in action.components if not component.remove):
            values = {
                k: _with_base(v, component.spec.fields[k].field_type)
                for k, v in component.values.items()
            }
            written = {name: compiler.value(component.spec, values, name) for name in values}
            written |= compiler.program.declarations.child_elements(component)
            fields = {k: v for k, v in written.items() if v}
            compiler.rule.arguments += [
                (component.spec.fields[k].field_type, v.constant) for k, v in fields.items()
            ]
            added.append((component.spec, fields))
        return ChangeStep(action.origin, added, removed, compiler.target(action))

    def perform(self, run: Run, /, **components: Mapping[str, Any] | None) -> None:
        """Each keyword is a component, with a dict of its fields, or with None to take it away."""
        specs, added, removed = components_of(run.scene.program.registry), [], []
        for name, given in components.items():
            if (spec := specs.get(name)) is None:
                raise unknown("component", name, specs)
            if given is None:
                removed.append(spec)
                continue
            if not isinstance(given, Mapping):
                raise wrong_type(f"a dict of fields for '{name}', or None", given)
            fields = spec.attributes
            check_names(spec, fields, given, needs_all=False)
            added.append(
                (spec, {k: to_stored(spec, fields[k], given[k], run.world) for k in given})
            )
        for entity in filter(None, run.context.subjects(self.target)):
            _change(entity._record, added, removed)


def _with_base(value: Value, field_type: FieldType) -> Value:
    """Makes `base` in a value mean the field's current value."""
    scope = value.scope.with_local(BASE, field_type.type)
    return value.overriding(Value(f"{{{BASE}}}", value.origin, scope))


@dataclass(eq=False)
class ChangeStep(Step):
    added: list[tuple[Spec, dict[str, Expression]]]
    removed: list[Spec]
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        for record in (each for each in subjects(run, self.target) if each.alive):
            added = [
                (spec, _evaluate_fields(run, record, spec, fields)) for spec, fields in self.added
            ]
            _change(record, added, self.removed)


def _change(record: Record, added: list[tuple[Spec, dict[str, Any]]], removed: list[Spec]) -> None:
    """Checks the outcome first, so that a change which is refused leaves the entity as it was."""
    world, outcome = record.world, _stored_fields(record)
    for spec in removed:
        outcome.pop(spec, None)
    for spec, stored in added:
        fields = outcome.setdefault(spec, {name: f.default for name, f in spec.fields.items()})
        for name, value in stored.items():
            fields |= dict.fromkeys(() if value is None else spec.exclusive_fields(name))
            fields[name] = value
        for name in (name for name, value in fields.items() if value is REQUIRED):
            raise Invalid(f"<{spec.name}> needs '{name}'.")
    _run_checks(record, outcome)
    for spec in removed:
        if world.stores[spec.name].has(record.row):
            esper.remove_component(record.id, spec.target)
    world.sync()
    for spec, stored in added:
        _add_or_update(record, spec, stored)


def _evaluate_fields(
    run: Run, record: Record, spec: Spec, values: dict[str, Expression]
) -> dict[str, Any]:
    """The values that a `<change>` gives one component of an entity.

    As in inheritance, `base` is the current value, and child elements merge by name.
    """
    store, stored = run.world.stores[spec.name], {}
    for name, expression in values.items():
        field = spec.fields[name]
        current = store[name].cells[record.row] if store.has(record.row) else field.default
        inner = run
        if BASE in expression.traits.locals:
            if current is REQUIRED:
                raise Invalid(f"'{name}' has no value yet for 'base' to stand for.")
            inner = run.for_entity(run.record, **{BASE: field.field_type.to_expression(current)})
        stored[name] = inner.evaluate(expression)
        if isinstance(field.field_type, ChildElements) and current is not REQUIRED:
            stored[name] = tuple((_by_name(current) | _by_name(stored[name])).values())
    return stored


def _by_name(elements: tuple[Any, ...]) -> dict[Any, Any]:
    return {getattr(element, "name", at): element for at, element in enumerate(elements)}


def _add_or_update(record: Record, spec: Spec, stored: dict[str, Any]) -> None:
    world, store = record.world, record.world.stores[spec.name]
    if not store.has(record.row):
        view = object.__new__(store.type)
        view._make_standalone(
            [stored.get(name, field.default) for name, field in spec.fields.items()]
        )
        esper.add_component(record.id, view)
        world.sync()
        return
    for name, value in stored.items():
        store[name].put_exclusive(record.row, copy_if_mutable(value))


def check_components(record: Record, overrides: Mapping[str, Any] = NO_DATA) -> None:
    """Runs the components' `check` methods on a live entity, as loading does on a definition.

    A field that differs from its default counts as written. `overrides` holds values, by column
    key, that the entity is about to be given.
    """
    _run_checks(record, _stored_fields(record, overrides))


def _stored_fields(
    record: Record, overrides: Mapping[str, Any] = NO_DATA
) -> dict[Spec, dict[str, Any]]:
    return {
        store.spec: {
            name: overrides.get(column.key, column.cells[record.row])
            for name, column in store.by_name.items()
        }
        for store in record.stores()
        if store is not record.world.transform
    }


def _run_checks(record: Record, components: dict[Spec, dict[str, Any]]) -> None:
    written: dict[str, Any] = {
        spec.name: {
            name: field.field_type.to_python(stored[name])
            for name, field in spec.fields.items()
            if not is_same(stored[name], field.default)
        }
        for spec, stored in components.items()
    }
    variables = dict.fromkeys(record.archetype.variables, ...)
    for spec in components:
        if check := getattr(spec.target, "check", None):
            check(written[spec.name], written | {"var": variables})


@language_action
class Switch(LanguageAction):
    """Turns a rule off, or on again. A run that is waiting goes on."""

    rule: Annotated[str, Reference("rule")]
    """The rule's `id`."""
    on: bool
    """Whether it is to run."""
    target: Targets | None = None
    """The entities. When absent, the owner of this rule, or else the scene or the game."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        parser.game_def.switched_rules.add(element.get("rule"))
        return LanguageAction.parse(parser, element, action, key)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        name, on = (compiler.value(action.spec, action.values, each) for each in ("rule", "on"))
        target = compiler.target(action)
        return SwitchStep(action.origin, name, on, target) if name and on else None

    def perform(self, run: Run) -> None:
        records = None if self.target is None else [each._record for each in self.target]
        _switch(run, records, self.rule, self.on)


@dataclass(eq=False)
class SwitchStep(Step):
    rule: Expression
    on: Expression
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        name, is_on = run.evaluate(self.rule), run.evaluate(self.on)
        _switch(run, targets(run, self.target) if self.target else None, name, is_on)


def _switch(run: Run, records: list[Record] | None, name: str, is_on: bool) -> None:
    for record in [_rule_owner(name, run)] if records is None else records:
        if name not in (known := _rule_ids(record)):
            who = f"'{record.label}' has no" if record.id else "Here there is no"
            raise Invalid(f"{who} rule with the id '{name}'.{suggest(name, known)}")
        others = {*record.disabled_rules} - {name}
        record.disabled_rules = tuple(sorted(others if is_on else {*others, name}))


def _rule_ids(record: Record) -> list[str]:
    return [rule.id for rules in record.archetype.rules.values() for rule in rules if rule.id]


def _rule_owner(rule: str, run: Run) -> Record:
    """Whichever has a rule with this id: the running rule's owner, the scene or the game."""
    if rule in _rule_ids(run.record):
        return run.record
    game = run.scene.owner
    scene = next(each for each in run.world.records if each and not each.id and each is not game)
    return next((each for each in (scene, game) if rule in _rule_ids(each)), run.record)
