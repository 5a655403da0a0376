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
            for each in Record.from_json(path, "a Tiled project", "folders").children("propertyTypes"):
                self._members[each.text("name")] = each.children("members")

    def fill(self, item: Item) -> None:
        defaults = {
            each.text("name", None): Property(self._value(each), each.at("value"))
            for each in self._members.get(item.class_name, ())
        }
        item.properties = {
            name: Property(self._filled(value, 0), origin)
            for name, (value, origin) in (defaults | item.properties).items()
        }

    def _value(self, member: Record) -> Any:
        self._count += 1
        if self._count > _MAX_MEMBERS:
            raise member.error("name", f"A map's classes have at most {_MAX_MEMBERS:,} members.")
        return property_value(member)

    def _filled(self, value: Any, depth: int) -> Any:
        if isinstance(value, list):
            return [self._filled(each, depth) for each in value]
        if not isinstance(value, ClassValue):
            return value
        members = dict(value)
        for member in self._members.get(value.class_name, ()):
            if depth > _MAX_DEPTH:
                raise member.error("name", f"Classes can be nested at most {_MAX_DEPTH} deep.")
            name, default = member.text("name", None), self._value(member)
            if value.untyped and name in value.untyped:
                written = {"value": value.untyped.get(name)}
                members[name] = self._value(Record(member.values | written, value.untyped.at(name)))
            given = members.setdefault(name, default)
            if given is not default and type(given) is type(default) is ClassValue:
                # The member's own default comes between what is given and its class's defaults.
                members[name] = ClassValue(
                    self._filled(default, depth + 1) | given, given.class_name, given.untyped
                )
        return {name: self._filled(each, depth + 1) for name, each in members.items()}
