"""Finds the entities that an action's `target`, `of` or `parent` means."""

from typing import Any

from engine.compiler.attributes import TargetSelector
from engine.errors import Invalid, MissingEntity
from engine.runtime.runs import Run
from engine.schema.field_types import SELECTOR, Reference
from engine.schema.values import ValueType, checked_copy, type_of, wrong_type
from engine.world.entities import Record

MAX_HIERARCHY_DEPTH = 1000  # limited, since every tick walks up the hierarchy


def selected(run: Run, selection: TargetSelector) -> list[Any]:
    """A selector's entities, a list's items or a table's keys."""
    value = run.evaluate(selection.expression) if selection.expression else selection.selector
    return items_in(run, value)


def items_in(run: Run, value: Any) -> list[Any]:
    if isinstance(value, str):
        selector = Reference(SELECTOR).accept(value, run.world.value_context)
        return [record.handle for record in run.world.select(selector)]
    if isinstance(value, list | dict):
        return checked_copy(list(value))  # type: ignore[no-any-return]
    if type_of(value) is not ValueType.ENTITY:
        raise wrong_type("an entity or a list", value)
    return [value]


def targets(run: Run, selection: TargetSelector) -> list[Record]:
    """The records of the living entities that a selection gives."""
    items = selected(run, selection)
    for item in items:
        if type_of(item) is not ValueType.ENTITY:
            raise wrong_type("an entity", item)
    return [item._record for item in items if item]


def subjects(run: Run, target: TargetSelector | None) -> list[Record]:
    """An action's `target`, or the rule's own entity if it has none."""
    return targets(run, target) if target else [run.record]


def check_depth(depth: int) -> None:
    if depth > MAX_HIERARCHY_DEPTH:
        raise Invalid(f"Entities can be nested at most {MAX_HIERARCHY_DEPTH:,} deep.")


def only_parent(parents: list[Record]) -> Record:
    if len(parents) != 1:
        raise MissingEntity(f"'parent' must be one living entity, and this is {len(parents)}.")
    if parents[0].parent:
        check_depth(parents[0].depth() + 1)
    return parents[0]
