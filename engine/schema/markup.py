"""Markup: text with tags such as `[b]…[/b]`.

Tags are read once, from what an author wrote. The result is a `Markup`, which keeps them apart from
its characters. So no text that is later joined to it, or put into it, can become a tag.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from engine.errors import Invalid, suggest

ICON = "\N{OBJECT REPLACEMENT CHARACTER}"  # the character that an `[icon=…]` counts as
SLOT = "\0"  # in a source, where a value goes. XML cannot hold this character
_PLAIN_TAGS = ("b", "i", "wave", "shake")
_VALUE_TAGS = {"color": "gold", "icon": "coin"}  # each with an example
_TAGS = (*_PLAIN_TAGS, *_VALUE_TAGS)
_TAG = re.compile(r"(\\?)\[(/?)([A-Za-z]+)(?:=([^][]*))?\]")
_NAMED_SLOT = re.compile(r"\{(\w+)\}")


class Tag(NamedTuple):
    at: int  # how many characters are before it
    name: str  # a closing tag's starts with "/"
    value: str = ""


class Markup(str):
    """Text with styles. As a `str` it is the characters alone, and equals no plain text."""

    tags: tuple[Tag, ...]

    def __new__(cls, characters: str, tags: Iterable[Tag] = ()) -> "Markup":
        markup = super().__new__(cls, characters)
        markup.tags = tuple(tags)
        return markup

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Markup) and self.tags == other.tags and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((str(self), self.tags))

    def __add__(self, other: str) -> str:
        return joined([self, other])

    def __radd__(self, other: str) -> str:
        return joined([other, self])

    def __repr__(self) -> str:
        return f"markup({source_of(self)!r})"


def source_of(text: str) -> str:
    """What an author would write for a text."""

    def escaped(plain: str) -> str:
        return _TAG.sub(lambda m: "\\" * bool(m[2] or m[3] in _TAGS) + m[0], plain)

    parts: list[str] = []
    start = 0
    for at, name, value in getattr(text, "tags", ()):
        parts += escaped(text[start:at]), f"[{name}={value}]" if value else f"[{name}]"
        start = at + (name == "icon")
    return "".join([*parts, escaped(text[start:])])


def joined(texts: Sequence[str]) -> str:
    """Concatenates texts, and keeps the styles of those that have any."""
    if Markup not in map(type, texts):
        return "".join(texts)
    tags, length = [], 0
    for text in texts:
        tags += [Tag(at + length, name, value) for at, name, value in getattr(text, "tags", ())]
        length += len(text)
    return Markup("".join(texts), tags)


def checked_tag(at: int, name: str, value: str) -> Tag:
    if name.removeprefix("/") not in _TAGS:
        raise Invalid(f"There is no tag [{name}].{suggest(name, _TAGS)}")
    if name in _VALUE_TAGS and not value:
        raise Invalid(f"[{name}] needs a value, as in [{name}={_VALUE_TAGS[name]}].")
    if value and name not in _VALUE_TAGS:
        raise Invalid(f"[{name}] takes no value.")
    return Tag(at, name, value)


def _real_tags(source: str) -> set[int]:
    """Where the tags start. Other brackets are text, such as `[Space]` or a lone `[b]`."""
    starts, unclosed = set(), []
    for match in _TAG.finditer(source):
        is_escaped, is_closing, name, value = match.groups()
        if is_escaped:
            continue
        if name == "icon" and value is not None and not is_closing:
            starts.add(match.start())
        elif not is_closing:
            unclosed.append(match)
        elif openers := [each for each in unclosed if each[3] == name]:
            unclosed.remove(openers[-1])
            starts |= {openers[-1].start(), match.start()}
        elif name in _TAGS:
            raise Invalid(f"[/{name}] closes nothing. To show it as it is, write \\[/{name}].")
    for match in unclosed:
        if match[3] in _TAGS and match[4] is not None:
            raise Invalid(f"{match[0].replace(SLOT, '{…}')} is never closed. Add [/{match[3]}].")
    return starts


@lru_cache(maxsize=4096)
def parse(source: str) -> tuple[str | Tag, ...]:
    """Splits a source into texts, SLOTs and tags. Raises Invalid for a mistake."""
    starts, end = _real_tags(source), 0
    pieces: list[str | Tag] = []
    for match in _TAG.finditer(source):
        is_escaped, closing, name, value = match.groups()
        if match.start() in starts:
            tag = checked_tag(0, closing + name, (value or "").strip())
            pieces += *re.split(f"({SLOT})", source[end : match.start()]), tag
            end = match.end()
        elif is_escaped and (closing or name in _TAGS):
            pieces += re.split(f"({SLOT})", source[end : match.start()])
            end = match.start() + 1
    return tuple(filter(None, [*pieces, *re.split(f"({SLOT})", source[end:])]))


def has_markup(source: str) -> bool:
    """Whether `marked_up` would do more than fill the slots."""
    return "[" in source and parse(source) != tuple(filter(None, re.split(f"({SLOT})", source)))


def marked_up(source: str, values: Iterable[str] = ()) -> str:
    """Reads a source's tags, and puts a value in each SLOT. With no tags, the result is a `str`."""
    remaining, parts = iter(values), []
    for piece in parse(source):
        if isinstance(piece, str):
            parts.append(next(remaining) if piece == SLOT else piece)
            continue
        if SLOT in piece.value:
            piece = checked_tag(0, piece.name, re.sub(SLOT, lambda _: next(remaining), piece.value))
        parts.append(Markup(ICON * (piece.name == "icon"), [piece]))
    return joined(parts)


def with_slots(source: str) -> tuple[str, list[str]]:
    """Turns each `{name}` into a SLOT. Returns the new source, and the names."""
    source = source.replace(SLOT, "\N{REPLACEMENT CHARACTER}")
    return _NAMED_SLOT.sub(SLOT, source), _NAMED_SLOT.findall(source)
