"""The steps that change what an entity has: its components, and which rules are at work."""

from dataclasses import dataclass
from typing import Any

import esper

from engine.declare.spec import REQUIRED, Spec
from engine.declare.values import unshared
from engine.errors import Invalid, suggest
from engine.language.attributes import Selection
from engine.language.terms import Expression
from engine.logic.runs import Run
from engine.logic.steps import Block, Step, subjects
from engine.world.entities import Record


@dataclass(eq=False)
class Change(Step):
    given: list[tuple[Spec, dict[str, Expression]]]
    taken: list[Spec]
    target: Selection | None

    def run(self, run: Run) -> None:
        world = run.world
        for record in (each for each in subjects(run, self.target) if each.alive):
            given = [
                (spec, {k: run.evaluate(v) for k, v in own.items()}) for spec, own in self.given
            ]
            for spec in self.taken:
                if world.stores[spec.name].has(record.row):
                    esper.remove_component(record.id, spec.target)
            world.sync()
            for spec, stored in given:
                _give(record, spec, stored)
            _check(record)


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


def _check(record: Record) -> None:
    """What loading does for an entity. A field that is not at its default counts as written."""
    stores = [store for store in record.stores() if store is not record.world.transform]
    written: dict[str, Any] = {
        store.spec.name: {
            name: field.kind.to_python(value)
            for name, field in store.spec.fields.items()
            if (value := store[name].cells[record.row]) != field.default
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
    target: Selection | None

    def run(self, run: Run) -> None:
        name, is_on = run.evaluate(self.rule), run.evaluate(self.on)
        for record in subjects(run, self.target):
            known = [r.id for rules in record.archetype.rules.values() for r in rules if r.id]
            if name not in known:
                hint = suggest(name, known)
                raise Invalid(f"'{record.label}' has no rule with the id '{name}'.{hint}")
            others = {*record.silenced} - {name}
            record.silenced = tuple(sorted(others if is_on else {*others, name}))


@dataclass(eq=False)
class Switched(Step):
    """The whole of a rule that some `<switch>` names."""

    id: str
    body: Block

    def run(self, run: Run) -> bool:
        return bool(run.resume or self.id not in run.record.silenced) and self.body.run(run)
