"""The variables of the game or of a scene."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from engine.errors import Invalid, suggest
from engine.schema.field_types import FieldType, ValueContext
from engine.world.operations import copy_if_same_type


def read_only(name: str) -> Invalid:
    advice = "Change a copy in another variable."
    return Invalid(f"'{name}' is read from a file, so it cannot be changed. {advice}")


class Variables:
    def __init__(self, owner: str) -> None:
        self.owner = owner  # "game" or "scene"
        self.stored: dict[str, Any] = {}
        self.data: Mapping[str, Any] = {}  # those from files: read-only, shared and never saved
        self.field_types: dict[str, FieldType] = {}
        self.versions: Counter[str] = Counter()  # counts the changes to each list, table or text

    def declare(self, name: str, field_type: FieldType, stored: Any) -> None:
        self.field_types[name], self.stored[name] = field_type, stored

    def get(self, name: str) -> Any:
        value = self.stored.get(name)
        if type(value) in (float, bool, list, dict):  # stored as expressions use them
            return value
        if name in self.data:
            return self.data[name]
        return self._field_type(name).to_expression(value)

    def set(self, name: str, value: Any, context: ValueContext) -> None:
        field_type = self._field_type(name)
        if type(field_type) is FieldType:
            value = copy_if_same_type(name, self.stored[name], value)
        self.stored[name] = field_type.accept(value, context)
        # Comparing would miss some changes: `[1] == [true]`, and a message equals its plain text.
        if isinstance(value, (list, dict, str)):
            self.mark_changed(name)

    def mark_changed(self, name: str) -> None:
        if name in self.data:
            raise read_only(name)
        self.versions[name] += 1

    def _field_type(self, name: str) -> FieldType:
        try:
            return self.field_types[name]
        except KeyError:
            if name in self.data:
                raise read_only(name) from None
            hint = suggest(name, self.field_types)
            raise Invalid(f"The {self.owner} has no variable '{name}' yet.{hint}") from None
