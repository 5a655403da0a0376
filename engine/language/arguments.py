"""Checks the values that Python gives to a function, an action or a component."""

from collections.abc import Iterable, Mapping
from typing import Any

from engine.errors import Invalid, suggest
from engine.schema.field_types import SELECTOR, Reference, TargetsType
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import wrong_type
from engine.world.entities import Entity, record
from engine.world.world import World

_SELECTOR = Reference(SELECTOR)


def _label(spec: Spec) -> str:
    return f"<{spec.name}>" if spec.role is Role.COMPONENT else f"{spec.name}()"


def check_names(
    spec: Spec, fields: Mapping[str, FieldSpec], given: Mapping[str, Any], needs_all: bool
) -> None:
    """Refuses unknown and conflicting names. With `needs_all`, also missing ones."""
    for name in given:
        if name not in fields:
            raise Invalid(f"{_label(spec)} has no field '{name}'.{suggest(str(name), fields)}")
        for other in spec.exclusive_fields(fields[name].name) if fields[name].group else ():
            if other in given:
                raise Invalid(f"Give {_label(spec)} one of '{name}' and '{other}', not both.")
    for name, field in fields.items() if needs_all else ():
        if field.default is REQUIRED and name not in given:
            raise Invalid(f"{_label(spec)} needs '{name}'.")


def to_stored(spec: Spec, field: FieldSpec, value: Any, world: World) -> Any:
    """Validates one value. Text is never evaluated."""
    try:
        if type(value) is Entity and value:
            record(value, world)
        if type(field.field_type) is TargetsType:
            return entities_in(value, world)
        return field.field_type.accept(value, world.value_context)
    except Invalid as error:
        raise type(error)(f"In '{field.python_name}' of {_label(spec)}: {error}") from None


def entities_in(targets: Any, world: World) -> list[Entity]:
    """The living entities that a selector, one entity or several entities stand for."""
    if isinstance(targets, str):
        return [
            each.handle for each in world.select(_SELECTOR.accept(targets, world.value_context))
        ]
    items = list(targets) if isinstance(targets, Iterable) else [targets]
    for item in items:
        if not isinstance(item, Entity | None):
            raise wrong_type("a selector, an entity or several entities", item)
    return [record(item, world).handle for item in items if item]
