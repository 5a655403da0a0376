"""The functions of the expression language that make and search lists and tables."""

import math
from random import Random
from typing import Any

from engine.errors import Invalid
from engine.schema.decorators import function
from engine.schema.field_types import Whole
from engine.schema.messages import joined
from engine.schema.values import MAX_LENGTH, as_key, to_text
from engine.world.operations import contains, sequence, table_of


@function(steady=True)
def range_(start: float, stop: float | None = None) -> list[float]:
    """The numbers from `start` up to, but without, `stop`. `range(3)` is `[0, 1, 2]`."""
    start, stop = (0.0, start) if stop is None else (start, stop)
    if stop - start > MAX_LENGTH:
        raise Invalid(f"A list holds at most {MAX_LENGTH:,} items.")
    return [start + at for at in range(math.ceil(stop - start))]


@function(steady=True)
def shuffle(roll: float, items: Any) -> list[Any]:
    """The items of a list, or the characters of a text, in a random order."""
    draw = Random(int(roll * 2**53)).random  # Python keeps only `random` stable across versions
    return sorted(sequence(items), key=lambda _: draw())


@function(steady=True)
def sorted_(items: Any, keys: Any = None) -> list[Any]:
    """Numbers, texts or lists from least to greatest; or any items, by a key for each."""
    keys = items if keys is None else keys
    if len(sequence(items)) != len(sequence(keys)):
        raise Invalid(f"sorted() has {len(items)} items, but {len(keys)} keys.")
    try:
        return [items[at] for at in sorted(range(len(items)), key=keys.__getitem__)]
    except TypeError:
        raise Invalid("sorted() can order only numbers, texts or lists, all of one kind.") from None


@function(steady=True)
def reversed_(items: Any) -> Any:
    """A list or text, backwards."""
    return sequence(items)[::-1]


@function(steady=True)
def index(items: Any, item: Any) -> Whole:
    """Where an item first is in a list, or a text in a text, counting from 0; or -1."""
    return float(items.index(item)) if contains(item, sequence(items)) else -1.0


@function(steady=True)
def join(items: Any, between: str = " ") -> str:
    """The items of a list as one text."""
    texts = list(map(to_text, sequence(items)))
    if sum(map(len, texts)) + len(between) * len(texts) > MAX_LENGTH:
        raise Invalid(f"A text holds at most {MAX_LENGTH:,} characters.")
    return joined([part for text in texts for part in (between, text)][1:])


@function(steady=True)
def split(text: str, between: str = "") -> list[str]:
    """The parts of a text. Without `between`, its words."""
    return text.split(between or None)


@function(steady=True)
def keys_(table: Any) -> list[Any]:
    """A table's keys, in the order in which they were added."""
    return list(table_of(table))


@function(steady=True)
def values(table: Any) -> list[Any]:
    """A table's values, in the order of its keys."""
    return list(table_of(table).values())


@function(steady=True)
def get(table: Any, key: Any, fallback: Any = None) -> Any:
    """A table's value for a key. If it has none, `fallback`, or else none."""
    return table_of(table).get(as_key(key), fallback)


@function(steady=True)
def without(items: Any, item: Any) -> Any:
    """A table less one key, or a list or text less the first such item, if it is there."""
    if isinstance(items, dict):
        key = as_key(item)
        return {each: value for each, value in items.items() if each != key}
    if (at := int(index(items, item))) < 0:
        return items
    return items[:at] + items[at + (len(item) if isinstance(items, str) else 1) :]
