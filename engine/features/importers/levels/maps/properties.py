"""Turns a map's properties into a label's settings, and into variables.

The map may have been made for another game, whose words meant other things. So a property is a
setting only where it plainly is one. All the rest are variables, under names that are free.
"""

import math
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.features.importers.levels import labels
from engine.features.importers.levels.attributes import element
from engine.features.importers.levels.maps.model import Link, ObjectId, Property
from engine.features.importers.levels.maps.names import find, flag_of, plain
from engine.plugin import (
    Element,
    GameError,
    Invalid,
    Label,
    LabelValue,
    Loader,
    Origin,
    Template,
    linked_file,
)

# A door's `x` and `y` would be where it leads. `name` and `tags` are read with the object's own.
_ATTRIBUTES = set(labels.ATTRIBUTES) - {"x", "y", "name", "tags"}
_ADDED_COMPONENTS = {"body", "mover", "collider"}  # which a plain object with an area can be given


def escaped(text: str) -> str:
    """A map's text is never evaluated."""
    return text.replace("{", "{{").replace("}", "}}")


class PropertyReader:
    def __init__(
        self,
        loader: Loader,
        entity_names: Mapping[int | str, str],
        place: Callable[[complex], complex],
    ) -> None:
        """`entity_names` are by object id, and `place` gives a point of the map in the scene."""
        self.loader, self.entity_names, self.place = loader, entity_names, place
        self.start_actions: list[Element] = []  # for the scene's variables that refer to objects

    def split(
        self,
        properties: Mapping[str, Property],
        own: Collection[str],
        template: Template | None,
        components: set[str],
        has_area: bool,
    ) -> tuple[Label, list[Element]]:
        """`own` are those that are not inherited from a layer. `components` are the entity's."""
        label: Label = {}
        variables: dict[str, Element] = {}
        declared = template.variables if template else {}
        settable = components | (_ADDED_COMPONENTS if has_area else set())
        for name, (value, origin) in properties.items():
            with self.loader.report.catching(origin):
                free = self.loader.free_name(name, "variable")
                if known := find(free, declared):
                    if value is not None:
                        variables[known] = self.variable(known, Property(value, origin), False)
                    continue
                members = {name: value}
                if isinstance(value, dict) and name in components:  # a class such as `body`
                    members = {f"{name}.{member}": each for member, each in value.items()}
                keys = [
                    self._key(*each, origin, settable, components, bool(template and name in own))
                    for each in members.items()
                ]
                if members and all(keys):
                    for key, each in zip(keys, members.values(), strict=True):
                        label[key] = LabelValue(self._text(each, True), origin, name not in own)
                elif not (flag_of(name, value) and free in components | {"solid", "oneway"}):
                    if name in own:
                        _check_spelling(free, declared, properties)
                    while free in variables or free in components:
                        free += "_"
                    variables[free] = self.variable(free, Property(value, origin), True)
        return label, list(variables.values())

    def _key(
        self,
        name: str,
        value: Any,
        origin: Origin,
        settable: set[str],
        components: set[str],
        is_strict: bool,
    ) -> str:
        """The label's key for a property, or "". With a template, a wrong field is a mistake."""
        if value is None or isinstance(value, dict):
            return ""
        text = value if isinstance(value, str) else self._text(value, True)

        def accepts(tag: str, field: str) -> bool:
            is_safe = "{" not in text and "}" not in text and not text.lstrip().startswith("[")
            is_shown = (tag, field) == ("text", "value")
            return (is_safe or is_shown) and self.loader.accepts(tag, field, text, origin)

        if name.lower() in _ATTRIBUTES:
            return name.lower() if accepts("entity", name.lower()) else ""
        for tag, fields in labels.SHORT_FIELDS.items():
            if (
                tag in components
                and name.lower() in fields
                and (is_strict or accepts(tag, name.lower()))
            ):
                return f"{tag}.{name.lower()}"
        tag, dot, field = name.partition(".")
        if dot and is_strict and (tag in components or accepts(tag, field)):
            return name
        if not dot:  # LDtk allows no dot in a name
            tag, _, field = name.lower().partition("_")
        is_allowed = tag in (settable if dot else components)
        return f"{tag}.{field}" if is_allowed and accepts(tag, field) else ""

    def scene_variables(self, properties: Mapping[str, Property]) -> Element:
        """A `<scene>` with the properties of the map itself."""
        scene, variables = element("scene", self.loader.origin, {}), {}
        for name, (value, origin) in properties.items():
            with self.loader.report.catching(origin):
                is_setting = name not in ("name", "extends") and isinstance(value, str | bool)
                if is_setting and self.loader.accepts("scene", name, text := self._text(value)):
                    scene.attributes[name] = text
                    continue
                name = self.loader.free_name(name, "scene variable")
                while name in variables:
                    name += "_"
                if not references_in(value):  # the scene's variables are set before it has entities
                    variables[name] = self.variable(name, Property(value, origin), True)
                else:
                    variables[name] = self._set_at_start(name, Property(value, origin))
        scene.children += variables.values()
        return scene

    def _set_at_start(self, name: str, given: Property) -> Element:
        kinds: dict[type, str] = {list: "list", dict: "table"}
        kind = kinds.get(type(given.value), "entity")
        action = element("set", given.origin, {"name": f"scene.{name}"})
        action.attributes["to"] = self._literal(given.value)
        self.start_actions.append(action)
        return element("var", given.origin, {"name": name, "type": kind})

    def variable(self, name: str, given: Property, is_new: bool) -> Element:
        """One that a template declares keeps its type, so that the text "3" can be its number."""
        made = element("var", given.origin, {"name": name, "value": self._text(given.value)})
        if is_new and isinstance(given.value, str | Link):
            made.attributes["type"] = "text"
        return made

    def _text(self, value: Any, is_field: bool = False) -> str:
        """A value as an attribute. A field finds its file and its entity by itself."""
        if isinstance(value, Link):
            value = value.name if is_field else self._path(value)
        if isinstance(value, str):
            return escaped(value)
        if is_field and isinstance(value, complex):
            value = self.place(value)
            return f"{value.real} {value.imag}"
        text = self._literal(value)
        is_entity = isinstance(value, ObjectId) and not is_field
        return f"{{{text}}}" if is_entity or isinstance(value, list | dict | complex) else text

    def constant(self, value: Any) -> Any:
        """A value for a tile, which is the same in every scene."""
        if isinstance(value, list):
            return list(map(self.constant, value))
        if isinstance(value, dict):
            return {key: self.constant(each) for key, each in value.items()}
        if isinstance(value, ObjectId):
            return value.id
        return self._path(value) if isinstance(value, Link) else value

    def _literal(self, value: Any) -> str:
        match value:
            case ObjectId(id):
                return self.entity_names.get(id, "none")
            case Link():
                return repr(self._path(value))
            case complex():
                point = self.place(value)
                return self._literal([point.real, point.imag])
            case list():
                return f"[{', '.join(map(self._literal, value))}]"
            case dict():
                pairs = (f"{key!r}: {self._literal(each)}" for key, each in value.items())
                return f"[{', '.join(pairs) or ':'}]"
            case bool() | None:
                return str(value).lower()
            case int() | float() if not (abs(value) <= 1e300 and math.isfinite(value)):
                raise Invalid("This number is too large.")
        return repr(value).removesuffix(".0")

    def _path(self, link: Link) -> str:
        """From the game's file, which is where a rule that uses it will look. Packs include it."""
        with suppress(GameError, ValueError):  # it may be missing, or on another drive
            path = linked_file(*link).path
            return Path(os.path.relpath(path, self.loader.origin.source.folder)).as_posix()
        return link.name


def references_in(value: Any) -> list[int | str]:
    """The ids of the objects to which a property refers."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [found for item in items for found in references_in(item)]
    return [value.id] if isinstance(value, ObjectId) else []


def _check_spelling(name: str, declared: Collection[str], given: Collection[str]) -> None:
    """Raises if a new variable is one slip away from one that the template has, and is not set."""
    for known in declared:
        is_numbered = name[-1].isdigit() or known[-1].isdigit()
        is_typo = labels.is_typo(plain(name), plain(known), in_phrase=False)
        if is_typo and not is_numbered and not find(known, given):
            raise Invalid(
                f"The template has no variable '{name}'. Did you mean '{known}'? "
                "If not, declare it there too."
            )
