"""The steps that change what an entity has: its components, and which rules are at work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import esper

from engine.compiler.attributes import TargetSelector
from engine.compiler.codegen import Expression
from engine.errors import Invalid, Problem, suggest
from engine.language.steps import Block, Step
from engine.runtime.runs import NO_DATA, Run
from engine.runtime.selecting import subjects, targets
from engine.schema.spec import REQUIRED, Listed, Spec
from engine.schema.values import unshared
from engine.world.entities import Record

BASE = "_base"  # the local that stands for `base` in a change; no game can have this name


@dataclass(eq=False)
class Change(Step):
    given: list[tuple[Spec, dict[str, Expression]]]
    taken: list[Spec]
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        world = run.world
        for record in (each for each in subjects(run, self.target) if each.alive):
            given = [(spec, _worked_out(run, record, spec, own)) for spec, own in self.given]
            for spec in self.taken:
                if world.stores[spec.name].has(record.row):
                    esper.remove_component(record.id, spec.target)
            world.sync()
            for spec, stored in given:
                _give(record, spec, stored)
            check_components(record)


def _worked_out(
    run: Run, record: Record, spec: Spec, values: dict[str, Expression]
) -> dict[str, Any]:
    """As for an heir, `base` is what is there now, and child elements join those that are."""
    store, stored = run.world.stores[spec.name], {}
    for name, expression in values.items():
        field = spec.fields[name]
        now = store[name].cells[record.row] if store.has(record.row) else field.default
        own = run
        if BASE in expression.traits.locals:
            if now is REQUIRED:
                raise Invalid(f"'{name}' has no value yet for 'base' to stand for.")
            own = run.about(run.record, **{BASE: field.kind.to_expression(now)})
        stored[name] = own.evaluate(expression)
        if isinstance(field.kind, Listed) and now is not REQUIRED:
            stored[name] = tuple((_by_name(now) | _by_name(stored[name])).values())
    return stored


def _by_name(elements: tuple[Any, ...]) -> dict[Any, Any]:
    return {getattr(element, "name", at): element for at, element in enumerate(elements)}


def _give(record: Record, spec: Spec, stored: dict[str, Any]) -> None:
    world, store = record.world, record.world.stores[spec.name]
    if not store.has(record.row):
        for name, field in spec.fields.items():
            if field.default is REQUIRED and name not in stored:
                raise Invalid(f"<{spec.name}> needs '{name}'.")
        view = object.__new__(store.type)
        view._hold([stored.get(name, field.default) for name, field in spec.fields.items()])
        esper.add_component(record.id, view)
        world.sync()
        return
    for name, value in stored.items():
        store[name].store(record.row, unshared(value))


def check_components(record: Record, instead: Mapping[str, Any] = NO_DATA) -> None:
    """What loading does for an entity. A field that is not at its default counts as written.

    `instead` has values, by column, that it is about to be given.
    """
    stores = [store for store in record.stores() if store is not record.world.transform]
    written: dict[str, Any] = {
        store.spec.name: {
            name: field.kind.to_python(value)
            for name, field in store.spec.fields.items()
            if (value := instead.get(store[name].key, store[name].cells[record.row]))
            != field.default
        }
        for store in stores
    }
    variables = dict.fromkeys(record.archetype.variables, ...)
    for store in stores:
        if check := getattr(store.type, "check", None):
            check(written[store.spec.name], written | {"var": variables})


@dataclass(eq=False)
class Switch(Step):
    rule: Expression
    on: Expression
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        name, is_on = run.evaluate(self.rule), run.evaluate(self.on)
        for record in targets(run, self.target) if self.target else [_nearest_with(name, run)]:
            if name not in (known := _rule_ids(record)):
                who = f"'{record.label}' has no" if record.id else "Here there is no"
                raise Invalid(f"{who} rule with the id '{name}'.{suggest(name, known)}")
            others = {*record.silenced} - {name}
            record.silenced = tuple(sorted(others if is_on else {*others, name}))


def _rule_ids(record: Record) -> list[str]:
    return [rule.id for rules in record.archetype.rules.values() for rule in rules if rule.id]


def _nearest_with(rule: str, run: Run) -> Record:
    """The running rule's owner, or else the scene, or else the game."""
    if rule in _rule_ids(run.record):
        return run.record
    game = run.game.owner
    scene = next(each for each in run.world.records if each and not each.id and each is not game)
    return next((each for each in (scene, game) if rule in _rule_ids(each)), run.record)


@dataclass(eq=False)
class SwitchableStep(Step):
    """The whole of a rule that some `<switch>` names."""

    id: str
    body: Block

    @property
    def obstacle(self) -> Problem:
        return Problem("a <switch> can turn it off for each entity", self.origin)

    def run(self, run: Run) -> bool:
        return bool(run.resume or self.id not in run.record.silenced) and self.body.run(run)
