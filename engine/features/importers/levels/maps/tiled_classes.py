"""Fills in the members of classes. A map leaves out those that have their project's defaults."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.features.importers.levels.maps.model import Item, Property
from engine.features.importers.levels.maps.records import Record
from engine.features.importers.levels.maps.tiled_parts import ClassValue, property_value

_MAX_DEPTH = 20
_MAX_MEMBERS = 2_000_000  # in a map; classes that hold each other multiply


def projects_of(map_path: Path, game_folder: Path) -> tuple[Path, ...]:
    """The nearest `.tiled-project` files, from the map's folder up to one that holds the game."""
    for folder in map_path.resolve().parents:
        found = tuple(sorted(folder.glob("*.tiled-project")))
        if found or game_folder.resolve().is_relative_to(folder):
            return found
    return ()


class Classes:
    def __init__(self, projects: Iterable[Path]) -> None:
        self._members: dict[str, list[Record]] = {}  # by class
        self._count = 0
        for path in projects:
            for each in Record.from_json(path, "a Tiled project", "folders").children(
                "propertyTypes"
            ):
                self._members[each.text("name")] = each.children("members")

    def fill(self, item: Item) -> None:
        defaults = {
            each.text("name", None): Property(self._filled(self._value(each)), each.at("value"))
            for each in self._members.get(item.class_name, ())
        }
        for name, (value, origin) in item.properties.items():
            default = defaults[name].value if name in defaults else None
            defaults[name] = Property(self._filled(value, default), origin)
        item.properties = defaults

    def _value(self, member: Record) -> Any:
        self._count += 1
        if self._count > _MAX_MEMBERS:
            raise member.error("name", f"A map's classes have at most {_MAX_MEMBERS:,} members.")
        return property_value(member)

    def _filled(self, value: Any, under: Any = None, depth: int = 0) -> Any:
        """`under` is the default of the member that holds the value. It overrides the class's."""
        if isinstance(value, list):
            return [self._filled(each, None, depth) for each in value]
        if not isinstance(value, ClassValue):
            return value
        given, defaults = dict(value), dict(under) if isinstance(under, dict) else {}
        for member in self._members.get(value.class_name, ()):
            if depth > _MAX_DEPTH:
                raise member.error("name", f"Classes can be nested at most {_MAX_DEPTH} deep.")
            if (name := member.text("name", None)) not in defaults:
                defaults[name] = self._filled(self._value(member), None, depth + 1)
            if value.untyped and name in value.untyped:
                written = member.values | {"value": value.untyped.get(name)}
                given[name] = self._value(Record(written, value.untyped.at(name)))
        filled = {k: self._filled(each, defaults.get(k), depth + 1) for k, each in given.items()}
        return defaults | filled
