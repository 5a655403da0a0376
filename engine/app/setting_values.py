"""Sets one value of a running game from text, written as in XML. The inspector uses this."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from engine.compiler.attributes import compile_value
from engine.compiler.catalog import STATE
from engine.compiler.nodes import Scope, Value
from engine.errors import GameError, Invalid, unknown
from engine.language.actions.changes import check_components
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import FieldType, OptionalType
from engine.schema.spec import REQUIRED, FieldSpec
from engine.schema.values import copy_if_mutable
from engine.world.entities import Record
from engine.world.operations import copy_if_same_type


def prepare_set(scene: SceneInstance, owner: int | str, name: str, text: str) -> Callable[[], None]:
    """Checks a change, and returns a function that makes it.

    `owner` is an entity's serial, "game" or "scene".
    """
    if isinstance(owner, str):
        variables = scene.world.variables_by_owner[owner]
        if (field_type := variables.field_types.get(name)) is None:
            raise unknown("variable", name, variables.field_types)
        stored = _evaluate(scene, scene.owner, name, field_type, text, variables.stored[name])
        return partial(variables.declare, name, field_type, stored)
    record = _by_serial(scene, owner)
    if (column := record.column(name)) is None:
        raise Invalid(f"'{record.label}' has no '{name}' that can be set.")
    component, _, field = name.rpartition(".")
    if component and not scene.world.stores[component].spec.fields[field].is_attribute:
        raise Invalid(f"The engine keeps '{name}', so it cannot be set.")
    stored = _evaluate(scene, record, name, column.field_type, text, column.cells[record.row])
    if column.key == STATE and record.archetype.states and stored not in record.archetype.states:
        raise unknown("state", stored, record.archetype.states)
    if component:
        cleared = {other.key: None for other in column.exclusive_fields if stored is not None}
        check_components(record, cleared | {column.key: stored})
    return partial(column.put_exclusive, record.row, stored)


def _by_serial(scene: SceneInstance, serial: int) -> Record:
    rows = scene.world.transform.group.rows
    for row in rows[np.equal(scene.world.serials.array[rows], serial)]:
        return scene.world.records[row]  # type: ignore[no-any-return]
    raise Invalid(f"There is no entity #{serial} in this scene now.")


def _evaluate(
    scene: SceneInstance, record: Record, name: str, field_type: FieldType, text: str, old: Any
) -> Any:
    """Evaluates text to a value as a column stores it. This must have no side effects, since a
    value that is refused is not recorded, and a replay would go out of sync."""
    if isinstance(field_type, OptionalType) and not text.strip():
        return None
    catalog = scene.program.catalog
    value = Value(text, catalog.game.node.origin, Scope(bool(record.id), scene.name))
    is_untyped = type(field_type) is FieldType  # as a literal, even `5` would be read as text
    is_expression = is_untyped and not isinstance(old, str) and "{" not in text
    try:
        expression = compile_value(
            catalog, value, FieldSpec(name, name, field_type, REQUIRED), is_expression
        )
        if expression.traits.random or expression.traits.queries_world:
            raise Invalid("This cannot use random numbers, or functions that search the world.")
        stored = copy_if_mutable(Run(scene, record).evaluate(expression))
    except GameError as error:
        raise Invalid(error.problems[0].message) from None
    return copy_if_same_type(name, old, stored) if is_untyped else stored
