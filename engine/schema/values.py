"""The values that expressions compute with: numbers, bools, text, lists, tables and entities."""

import math
import numbers
import re
from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.schema.markup import Markup

MAX_LENGTH = 1_000_000  # characters in a text, or items in a list or table
MAX_LIST_DEPTH = 32
CHARACTERS_PER_ITEM = 100  # in a size limit, this much text counts as one more item
NUMBER_PATTERN = r"[+\-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+\-]?[0-9]+)?"
_NUMBER = re.compile(NUMBER_PATTERN)
_SCALARS = {float, bool, type(None)}
_SIZED = (list, dict, str)


class ValueType(StrEnum):
    NUMBER = "number"
    BOOL = "bool"
    TEXT = "text"
    LIST = "list"
    TABLE = "table"
    ENTITY = "entity"
    ANY = "any"

    @property
    def phrase(self) -> str:
        return _PHRASES[self]

    @property
    def default(self) -> Any:
        """What a variable of this type holds when it is given no value."""
        return {"number": 0.0, "bool": False, "text": "", "list": [], "table": {}}.get(self)


_PHRASES = {
    ValueType.NUMBER: "a number",
    ValueType.BOOL: "true or false",
    ValueType.TEXT: "text",
    ValueType.LIST: "a list",
    ValueType.TABLE: "a table",
    ValueType.ENTITY: "an entity",
    ValueType.ANY: "a value",
}


class EntityBase:
    """The base class of `Entity`, for packages that cannot import `world`."""

    __slots__ = ("_record",)
    _record: Any


class SceneBase:
    """The base class of `SceneInstance`, for packages that cannot import `runtime`."""


_CLASSES: dict[ValueType, Any] = {
    ValueType.BOOL: bool,
    ValueType.NUMBER: numbers.Real,
    ValueType.TEXT: str,
    ValueType.LIST: list | tuple,
    ValueType.TABLE: dict,
    ValueType.ENTITY: EntityBase | None,
    ValueType.ANY: object,
}


@lru_cache
def _type_of_class(cls: type) -> ValueType:
    return next(value_type for value_type, base in _CLASSES.items() if issubclass(cls, base))


def type_of(value: object) -> ValueType:
    cls: Any = type(value)
    return _type_of_class(cls)


def to_text(value: object) -> str:
    """A value as players see it: whole numbers have no point, and rounding noise is hidden."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.12g}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(to_literal, value))}]"
    if isinstance(value, dict):
        pairs = (f"{to_literal(key)}: {to_literal(item)}" for key, item in value.items())
        return f"[{', '.join(pairs) or ':'}]"
    return "none" if value is None else value if isinstance(value, Markup) else str(value)


def to_literal(value: object) -> str:
    return repr(str(value)) if isinstance(value, str) else to_text(value)


def comma_hint(text: object) -> str:
    has_comma = isinstance(text, str) and re.search(r"\d,\d", text)
    return " Write decimals with a point, and thousands with no separator." * bool(has_comma)


def with_plain_minus(text: str) -> str:
    return text.replace("\N{MINUS SIGN}", "-")


def parse_number(text: str) -> float:
    text = with_plain_minus(text.strip())
    if _NUMBER.fullmatch(text):
        return float(text)
    hint = comma_hint(text)
    if unit := re.fullmatch(r"(-?[\d.]+) ?(px|s|deg|°)", text):
        hint = f" Leave the unit out: {unit[1]}."
    elif re.search(r"[a-z]\.[a-z]|[*/+(]| - ", text) and "{" not in text:
        hint = f" An expression goes in braces: {{{text}}}."
    raise Invalid(f"Expected a number, not '{text}'.{hint}")


def parse_numbers(text: str) -> list[float]:
    return [parse_number(word) for word in text.replace(",", " ").split()]


def wrong_type(wanted: str, value: object) -> Invalid:
    found = to_literal(value)[:60]
    return Invalid(f"Expected {wanted}, not {'the text ' * isinstance(value, str)}{found}.")


def too_large() -> Invalid:
    return Invalid(f"A list or table holds at most {MAX_LENGTH:,} items, {MAX_LIST_DEPTH} deep.")


def as_key(value: Any) -> str | float:
    """Validates and normalises a table key."""
    if isinstance(value, str):
        return str(value)
    if type_of(value) is not ValueType.NUMBER or not math.isfinite(value):
        raise wrong_type("text or a number as a table's key", value)
    return float(value) + 0.0  # -0 and 0 are one key


def size_of(value: Any) -> int:
    """The items in a list or table, with nested ones. Counting stops past MAX_LENGTH."""
    if type(value) is list:
        size, types = len(value), set(map(type, value))
        is_flat = types <= _SCALARS or not any(issubclass(each, _SIZED) for each in types)
        if is_flat or (types == {str} and max(map(len, value)) < CHARACTERS_PER_ITEM):
            return size
        for item in value:
            if (size := size + size_of(item)) > MAX_LENGTH:
                break  # the same list may be nested many times, so a full count could take hours
        return size
    if type(value) is dict:
        return size_of([*value.values()]) + sum(map(size_of, value))
    return len(value) // CHARACTERS_PER_ITEM if isinstance(value, str) else 0


def copy_if_mutable(stored: Any) -> Any:
    """Copies a list, table or array. Other values are immutable, and are returned as they are."""
    if type(stored) is np.ndarray:
        return stored.copy()
    if isinstance(stored, list):
        return [item if type(item) is float else copy_if_mutable(item) for item in stored]
    if isinstance(stored, dict):
        return {key: copy_if_mutable(item) for key, item in stored.items()}
    return stored


def _is_flat_and_valid(items: list[Any]) -> bool:
    """Whether a list is all finite numbers, or all entities. It avoids a slow Python loop."""
    types = set(map(type, items))
    if types <= {float, bool}:
        return math.isfinite(sum(items))
    return all(_type_of_class(each) is ValueType.ENTITY for each in types)


def is_same(first: Any, second: Any) -> bool:
    """`==` for two stored values, either of which may be an array."""
    if type(first) is np.ndarray or type(second) is np.ndarray:
        return type(first) is type(second) and np.array_equal(first, second)
    return bool(first == second)


def checked_copy(value: Any, nesting: int = 0) -> Any:
    """A validated deep copy in which every number is a float.

    `nesting` is how many lists or tables will enclose the copy.
    """
    if type(value) in (str, bool) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, EntityBase):
        return value
    fits = type(value) is list and len(value) <= MAX_LENGTH and nesting < MAX_LIST_DEPTH
    if fits and _is_flat_and_valid(value):
        return value.copy()
    budget = MAX_LENGTH

    def copy(item: Any, depth: int) -> Any:
        nonlocal budget
        if type(item) is bool or (type(item) is float and math.isfinite(item)):
            return item
        if type(item) is str:
            if (budget := budget - size_of(item)) < 0:
                raise too_large()
            return item
        if type(item) is list and depth <= MAX_LIST_DEPTH and _is_flat_and_valid(item):
            if (budget := budget - len(item)) < 0:
                raise too_large()
            return item.copy()
        if hasattr(type(item), "tolist"):  # NumPy's arrays and scalars
            item = item.tolist()
        match type_of(item):
            case ValueType.LIST | ValueType.TABLE:
                budget -= len(item)
                if budget < 0 or depth > MAX_LIST_DEPTH:
                    raise too_large()
                if isinstance(item, dict):
                    budget -= sum(map(size_of, item))
                    return {as_key(key): copy(inner, depth + 1) for key, inner in item.items()}
                return [copy(inner, depth + 1) for inner in item]
            case ValueType.NUMBER if not math.isfinite(item):
                raise wrong_type("a finite number", item)
            case ValueType.NUMBER:
                return float(item)
            case ValueType.ANY:
                raise wrong_type("a number, true, false, text, a list, a table or an entity", item)
        return item

    return copy(value, nesting + 1)
