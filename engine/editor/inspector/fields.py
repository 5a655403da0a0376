"""The values of an entity, the game or the scene, each with what set it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.app.windowless import WindowlessGame
from engine.compiler import libraries
from engine.compiler.codegen import VARIABLE
from engine.compiler.inheritance import Definition
from engine.errors import Origin
from engine.schema.field_types import FieldType
from engine.schema.spec import Listed
from engine.schema.values import Handle, to_text, unshared
from engine.world.entities import Record

_MOST_ITEMS = 2000  # of a list that is spelled out


class Slot(NamedTuple):
    section: str
    name: str  # as `<set>` has it
    kind: FieldType
    stored: Any
    first: Any  # VARIABLE if it was worked out, and so is not known
    origin: Origin | None = None
    source: str = "default"  # where there is no origin

    def spelled(self, stored: Any) -> str:
        """As XML would have it."""
        if stored is None:
            return "none" if self.kind.label == "entity" else ""
        if isinstance(stored, list | dict) and len(stored) > _MOST_ITEMS:
            return f"{len(stored):,} items"
        value = self.kind.to_expression(stored)
        if isinstance(value, Handle):
            return f"{{{value}}}" if value else "none"
        if isinstance(stored, tuple) and isinstance(value, list):
            items = (item if isinstance(item, list) else [item] for item in value)
            return " ".join(",".join(map(to_text, item)) for item in items)
        return to_text(value).replace("{", "{{").replace("}", "}}")

    @property
    def color(self) -> str | None:
        text = self.brief
        return text if re.fullmatch(r"#([0-9a-f]{2}){3,4}", text, re.IGNORECASE) else None

    @property
    def brief(self) -> str:
        if isinstance(self.stored, float):
            return to_text(round(self.stored, 3))
        return self.spelled(self.stored) or "–"  # noqa: RUF001


def _origins(definition: Definition) -> dict[str, Origin]:
    origins = {name: value.origin for name, value in definition.values.items()}
    origins |= {name: (own.value or own).origin for name, own in definition.variables.items()}
    for component, part in definition.parts.items():
        origins |= {f"{component}.{name}": value.origin for name, value in part.values.items()}
    return origins


def _of_setting(game: WindowlessGame, owner: str) -> Iterator[Slot]:
    setting = game.program.game if owner == "game" else game.program.scenes[game.scene]
    definition, stored = setting.blueprint.definition, game.world.shared[owner].stored
    origins = _origins(definition)
    for name, (kind, first) in setting.variables.items():
        section = "variables" if name in definition.variables else "attributes"
        yield Slot(section, name, kind, stored[name], first.constant, origins.get(name))


def _of_entity(record: Record) -> Iterator[Slot]:
    archetype: Any = record.archetype
    definition = getattr(archetype, "definition", None)  # a plugin's own entity has none
    origins = _origins(definition) if definition else {}
    computed = {*archetype.initial, *archetype.final, *archetype.live} if definition else ()

    def slot(section: str, name: str, key: str) -> Slot:
        column = record.world.columns[key]
        first = VARIABLE if key in computed else archetype.constants.get(key, VARIABLE)
        found = Slot(section, name, column.kind, column.cells[record.row], first, origins.get(name))
        return found if key in archetype.constants else found._replace(source="added in play")

    for name, key in archetype.variables.items():
        yield slot("variables", name, key)
    for store in record.stores():
        section = "attributes" if store is record.world.transform else f"<{store.spec.name}>"
        for field, column in zip(store.spec.fields.values(), store.columns, strict=True):
            own = slot(section, column.key, column.key)
            if field.is_attribute:
                yield own
            elif not isinstance(field.kind, Listed):
                yield own._replace(source="engine", first=own.stored)


def _rank(slot: Slot) -> tuple[bool, ...]:
    """What the author wrote comes first, and then what a library did."""
    is_library = bool(slot.origin and libraries.library_of(slot.origin))
    return not slot.origin, is_library, slot.source == "engine"


class Fields:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self._seen: tuple[object, dict[str, Any]] = None, {}

    def of(self, owner: Record | str) -> dict[str, list[Slot]]:
        """By section."""
        if self._seen[0] != (key := (owner, self.game.world.scene_variables)):
            self._seen = key, {}
        sections: dict[str, list[Slot]] = {"variables": []}
        for slot in _of_setting(self.game, owner) if isinstance(owner, str) else _of_entity(owner):
            sections.setdefault(slot.section, []).append(slot)
            if slot.first is VARIABLE and slot.name not in self._seen[1]:
                self._seen[1][slot.name] = unshared(slot.stored)
        return {section: sorted(slots, key=_rank) for section, slots in sections.items() if slots}

    def has_changed(self, slot: Slot) -> bool:
        """What was worked out can be compared only with what it held when it was first shown."""
        return bool(
            slot.stored != (self._seen[1][slot.name] if slot.first is VARIABLE else slot.first)
        )
