"""Reads the values of an entity, the game or the scene, each with the line that set it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.app.windowless import WindowlessGame
from engine.compiler import libraries
from engine.compiler.codegen import NOT_CONSTANT
from engine.compiler.inheritance import Definition
from engine.editor.field_rows import attribute_text
from engine.errors import Origin
from engine.schema.field_types import FieldType
from engine.schema.spec import ChildElements
from engine.schema.values import copy_if_mutable, is_same
from engine.world.entities import Record


class FieldValue(NamedTuple):
    section: str
    name: str  # as written in `<set name="...">`
    field_type: FieldType
    stored: Any
    initial: Any  # NOT_CONSTANT if it came from an expression, and so is not known
    origin: Origin | None = None
    source: str = "default"  # shown in place of the origin, if there is none

    @property
    def text(self) -> str:
        stored = self.stored
        return attribute_text(
            self.field_type, round(stored, 3) if isinstance(stored, float) else stored
        )


def _origins(definition: Definition) -> dict[str, Origin]:
    origins = {name: value.origin for name, value in definition.values.items()}
    origins |= {name: (var.value or var).origin for name, var in definition.variables.items()}
    for component, node in definition.components.items():
        origins |= {f"{component}.{name}": value.origin for name, value in node.values.items()}
    return origins


def _of_game_or_scene(game: WindowlessGame, owner: str) -> Iterator[FieldValue]:
    compiled = game.program.game if owner == "game" else game.program.scenes[game.scene]
    definition, stored = compiled.blueprint.definition, game.world.variables_by_owner[owner].stored
    origins = _origins(definition)
    for name, (field_type, initial) in compiled.variables.items():
        section = "variables" if name in definition.variables else "attributes"
        yield FieldValue(
            section, name, field_type, stored[name], initial.constant, origins.get(name)
        )


def _of_entity(record: Record) -> Iterator[FieldValue]:
    archetype: Any = record.archetype
    definition = getattr(archetype, "definition", None)  # none if a plugin made it with esper
    origins = _origins(definition) if definition else {}
    computed = {*archetype.initial, *archetype.final, *archetype.live} if definition else ()

    def describe(section: str, name: str, key: str) -> FieldValue:
        column = record.world.columns[key]
        initial = NOT_CONSTANT if key in computed else archetype.constants.get(key, NOT_CONSTANT)
        found = FieldValue(
            section, name, column.field_type, column.cells[record.row], initial, origins.get(name)
        )
        return found if key in archetype.constants else found._replace(source="added in play")

    for name, key in archetype.variables.items():
        yield describe("variables", name, key)
    for store in record.stores():
        section = "attributes" if store is record.world.transform else f"<{store.spec.name}>"
        for spec, column in zip(store.spec.fields.values(), store.columns, strict=True):
            value = describe(section, column.key, column.key)
            if spec.is_attribute:
                yield value
            elif not isinstance(spec.field_type, ChildElements):
                yield value._replace(source="engine", initial=value.stored)


def _sort_key(field: FieldValue) -> tuple[bool, ...]:
    """Values that the author set come first, then a library's, then defaults."""
    is_library = bool(field.origin and libraries.library_of(field.origin))
    return not field.origin, is_library, field.source == "engine"


class FieldReader:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self._first_seen: tuple[object, dict[str, Any]] = None, {}

    def by_section(self, owner: Record | str) -> dict[str, list[FieldValue]]:
        if self._first_seen[0] != (key := (owner, self.game.world.scene_variables)):
            self._first_seen = key, {}
        sections: dict[str, list[FieldValue]] = {"variables": []}
        for field in (
            _of_game_or_scene(self.game, owner) if isinstance(owner, str) else _of_entity(owner)
        ):
            sections.setdefault(field.section, []).append(field)
            if field.initial is NOT_CONSTANT and field.name not in self._first_seen[1]:
                self._first_seen[1][field.name] = copy_if_mutable(field.stored)
        return {
            section: sorted(fields, key=_sort_key) for section, fields in sections.items() if fields
        }

    def has_changed(self, field: FieldValue) -> bool:
        """A computed value is compared with what it was when the inspector first showed it."""
        is_computed = field.initial is NOT_CONSTANT
        return not is_same(
            field.stored, self._first_seen[1][field.name] if is_computed else field.initial
        )
