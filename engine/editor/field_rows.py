"""Lists the fields of an entity, a template, a scene or the game, from their declarations."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.attributes import variable_field
from engine.compiler.catalog import Catalog
from engine.compiler.inheritance import Definition
from engine.editor.sources.source import VARIABLES, Field
from engine.schema.field_types import (
    Choice,
    FieldType,
    FileType,
    MarkupText,
    Reference,
    ValueContext,
)
from engine.schema.frozen_arrays import FrozenArray
from engine.schema.markup import source_of
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import EntityBase, to_text

_MAX_ITEMS = 2000  # a longer list is shown only as its length
_MOST_FILES = 500


class FieldRow(NamedTuple):
    field: Field
    spec: FieldSpec
    owner: Spec | None  # what declares it, and so has its description

    @property
    def doc(self) -> str:
        return self.owner.field_docs.get(self.field.name, "") if self.owner else ""

    @property
    def default(self) -> str:
        is_required = self.spec.default is REQUIRED
        return "" if is_required else attribute_text(self.spec.field_type, self.spec.default)


def attribute_text(field_type: FieldType, stored: Any) -> str:
    """A stored value as it would be written in an attribute."""
    if stored is None:
        return ""
    if isinstance(stored, list | dict) and len(stored) > _MAX_ITEMS:
        return f"{len(stored):,} items"
    if isinstance(stored, FrozenArray):
        stored = stored.array
    if isinstance(stored, np.ndarray):
        return f"array of {' by '.join(map(str, stored.shape))}"
    value = field_type.to_expression(stored)
    if isinstance(value, EntityBase):
        return f"{{{value}}}" if value else "none"
    if isinstance(stored, tuple) and isinstance(value, list):
        items = (item if isinstance(item, list) else [item] for item in value)
        return " ".join(",".join(map(to_text, item)) for item in items)
    if isinstance(field_type, MarkupText):
        value = source_of(value)
    return to_text(value).replace("{", "{{").replace("}", "}}")


def _attributes(catalog: Catalog, definition: Definition) -> Iterator[FieldRow]:
    registry, tag = catalog.registry, definition.node.tag
    element = registry[Role.ELEMENT][tag]
    if tag == "game":
        owners = [element]
    else:
        owners = list(registry[Role.SETTINGS].values())
        if tag != "scene":
            owners = [registry[Role.COMPONENT]["transform"]]
        for name in ("name", "extends", "tags"):
            if name in element.fields:
                yield FieldRow(Field("", name), element.fields[name], element)
    for owner in owners:
        for name, spec in owner.attributes.items():
            yield FieldRow(Field("", name), spec, owner)


def sections_of(catalog: Catalog, definition: Definition) -> dict[str, list[FieldRow]]:
    """By `Field.component`."""
    sections = {"": list(_attributes(catalog, definition)), VARIABLES: []}
    for name, variable in definition.variables.items():
        if not variable.data:
            spec = variable_field(catalog, variable)
            sections[VARIABLES].append(FieldRow(Field(VARIABLES, name), spec, None))
    for tag, component in definition.components.items():
        fields = component.spec.attributes.items()
        sections[tag] = [FieldRow(Field(tag, name), spec, component.spec) for name, spec in fields]
    return sections


def choices_for(field_type: FieldType, context: ValueContext) -> Iterable[str] | None:
    """What a list beside the text box offers. None if there is no list."""
    if isinstance(field_type, Choice):
        return field_type.options
    if isinstance(field_type, Reference) and context.names:
        return context.names.get(field_type.to)
    if isinstance(field_type, FileType):
        return _files(field_type, context)
    return None


def _files(field_type: FileType, context: ValueContext) -> Iterable[str]:
    """The files near the game that the field accepts. It is a generator, as this is slow."""
    nearby = (path for depth in ("*", "*/*", "*/*/*") for path in context.folder.glob(f"{depth}.*"))
    for path, _ in zip(nearby, range(_MOST_FILES), strict=False):
        name = path.relative_to(context.folder).as_posix()
        if not any(part.startswith((".", "__")) for part in name.split("/")):
            with suppress(Exception):  # a plugin's reader may raise anything at a strange file
                yield field_type.accept(name, context)
