"""Reads the values of a JSON object or an XML element, with a located message for a wrong one."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.features.importers.levels.maps.model import Link
from engine.plugin import File, GameError, Invalid, JsonObject, Origin, read_json, suggest

_LARGEST = 1e9


class Record:
    """A getter with no default needs its key. JSON's `null` counts as absent."""

    def __init__(self, values: dict[str, Any], origin: Origin) -> None:
        self.values, self.origin = values, origin
        self.origins: dict[str, Origin] = {}  # of the values that are written somewhere else

    @classmethod
    def from_json(cls, path: Path, what: str, key: str) -> "Record":
        """`key` is one that this kind of file always has."""
        root = read_json(path)
        if not isinstance(root, JsonObject) or key not in root:
            raise Invalid(f"This is not {what}: it has no '{key}'.").at(Origin.in_file(path, 1))
        return cls(root, root.origin)

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def at(self, key: str) -> Origin:
        return self.origins.get(key) or self.origin.at(key)

    def error(self, key: str, message: str) -> GameError:
        return Invalid(message).at(self.at(key))

    def wrong(self, key: str, wanted: str) -> GameError:
        if key not in self:
            return self.error(key, f"'{key}' is missing here. It holds {wanted}.")
        return self.error(key, f"'{key}' must be {wanted}, not {self.values[key]!r:.60}.")

    def get(self, key: str, default: Any = None) -> Any:
        value = self.values.get(key)
        return default if value is None else value

    def text(self, key: str, default: str | None = "") -> str:
        if not isinstance(value := self.get(key, default), str):
            raise self.wrong(key, "text")
        return value.encode(errors="replace").decode()  # JSON can hold half of a character

    def choice(self, key: str, options: Collection[str]) -> str:
        """The first option is the default."""
        if (word := self.text(key) or next(iter(options))) not in options:
            raise self.error(
                key, f"There is no {key} '{word}'.{suggest(word, filter(None, options))}"
            )
        return word

    def number(
        self, key: str, default: float | None = 0, low: float = -_LARGEST, high: float = _LARGEST
    ) -> float:
        with suppress(TypeError, ValueError, OverflowError):
            if low <= (value := float(self.get(key, default))) <= high:
                return value
        raise self.wrong(key, f"a number from {low:,.0f} to {high:,.0f}")

    def whole(
        self, key: str, default: int | None = 0, low: float = 0, high: float = _LARGEST
    ) -> int:
        if not (value := self.number(key, default, low, high)).is_integer():
            raise self.wrong(key, "a whole number")
        return int(value)

    def point(self, x: str, y: str, low: float = -_LARGEST) -> complex:
        return complex(self.number(x, 0, low), self.number(y, 0, low))

    def numbers(self, key: str, count: int | None = None) -> list[float]:
        values = self.get(key)
        is_list = isinstance(values, list) and count in (None, len(values))
        if not (is_list and all(type(v) in (int, float) and abs(v) <= _LARGEST for v in values)):
            raise self.wrong(key, f"a list of {count or 'some'} numbers")
        return list(values)

    def flag(self, key: str, default: bool = False) -> bool:
        if (word := str(self.get(key, default)).lower()) not in ("0", "1", "false", "true"):
            raise self.wrong(key, "true or false")
        return word in ("1", "true")

    def color(self, key: str) -> str | None:
        """As CSS, which has alpha last. The editors put it first."""
        if not (text := self.text(key)):
            return None
        if not (match := re.fullmatch(r"#?([\da-f]{2})?([\da-f]{6})", text.lower(), re.ASCII)):
            raise self.wrong(key, "a colour, #RRGGBB or #AARRGGBB")
        return f"#{match[2]}{(match[1] or '').removeprefix('ff')}"

    def link(self, key: str) -> Link:
        given = self.get(key)
        return Link(given if isinstance(given, File) else self.text(key, None), self.at(key))

    def child(self, key: str) -> "Record":
        if (child := as_record(self.get(key))) is None:
            raise self.wrong(key, "an object")
        return child

    def children(self, key: str) -> list["Record"]:
        values = self.get(key, [])
        children = list(filter(None, map(as_record, values))) if isinstance(values, list) else None
        if children is None or len(children) != len(values):
            raise self.wrong(key, "a list of objects")
        return children


def as_record(value: object) -> Record | None:
    if isinstance(value, JsonObject):
        return Record(value, value.origin)
    return value if isinstance(value, Record) else None
