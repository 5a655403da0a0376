"""Translatable text, and the languages that it can be shown in.

A `Message` is a `str` that holds the text as the author wrote it, so rules compare and measure the
same text in every language. It also remembers how it was built, which lets whatever shows it
translate it, however long ago it was stored. A plain `str`, such as typed text, is shown as it is.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

LANGUAGE_VARIABLE = "language"  # of the game
_MAX_DEPTH = 8  # of messages within messages; a rule that wraps a text on every tick has no end


class MessageKey(NamedTuple):
    """What a .po file finds a translation by."""

    id: str  # the source text with its placeholders, and with literal braces doubled
    context: str = ""


class Message(str):
    """Immutable. Make one with `filled`, `literal` or `joined`."""

    __slots__ = ("depth", "format_spec", "key", "number", "parts", "values")
    parts: tuple[str, ...]  # the source text in pieces, which may be messages too
    key: MessageKey | None  # None if it only joins or pads its parts
    values: Mapping[str, str]  # by the text between each placeholder's braces
    number: float | None  # chooses a plural form
    format_spec: str
    depth: int

    def __add__(self, other: str) -> str:
        return joined([self, other])

    def __radd__(self, other: str) -> str:
        return joined([other, self])


def filled(
    parts: Iterable[str],
    key: MessageKey | None = None,
    values: Mapping[str, str] | None = None,
    number: float | None = None,
    format_spec: str = "",
) -> str:
    parts, values = tuple(parts), values or {}
    text = format("".join(parts), format_spec)
    inner = (each.depth for each in (*parts, *values.values()) if type(each) is Message)
    if (depth := 1 + max(inner, default=0)) > _MAX_DEPTH:
        return text
    message = Message(text)
    message.parts, message.key, message.values = parts, key, values
    message.number, message.format_spec, message.depth = number, format_spec, depth
    return message


def literal_key(text: str, context: str = "") -> MessageKey:
    return MessageKey(text.replace("{", "{{").replace("}", "}}"), context)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def literal(text: str, context: str = "") -> str:
    """A message with no placeholders. Text with no letters has nothing to translate."""
    return filled([text], literal_key(text, context)) if has_words(text) else text


def joined(texts: list[str], between: str = "") -> str:
    """Joins texts, so that each can still be translated."""
    if type(between) is not Message and Message not in map(type, texts):
        return between.join(texts)
    parts: list[str] = []
    for text in [piece for each in texts for piece in (between, each)][1:]:
        if type(text) is Message and not (text.key or text.format_spec):
            parts += text.parts
        elif text:
            parts.append(text)
    return filled(parts)


def structure(text: Any) -> Any:
    """A message as plain data. Unlike the messages, two of these are equal only if they are
    translated alike."""
    if type(text) is not Message:
        return text
    values = [[name, structure(value)] for name, value in text.values.items()]
    key = text.key and list(text.key)
    return [list(map(structure, text.parts)), key, values, text.number, text.format_spec]


def is_same_text(first: str, second: str) -> bool:
    """Whether two texts are equal in every language."""
    if Message not in (type(first), type(second)):
        return first == second
    return first is second or structure(first) == structure(second)


def from_structure(data: Any) -> str:
    if type(data) is str:
        return data
    parts, key, values, number, format_spec = data
    if len(format_spec) > 16:
        raise ValueError("no format is so long")
    return filled(
        map(from_structure, parts),
        None if key is None else MessageKey(*map(str, key)),
        {name: from_structure(value) for name, value in values},
        None if number is None else float(number),
        format_spec,
    )


class Slot(str):
    """In a translation: the place for the value of this name."""


@dataclass(eq=False)
class Translations:
    """One language's translations. Each is a list of plural forms, and each form a list of pieces."""

    name: str = ""
    forms: Mapping[MessageKey, list[list[str]]] = field(default_factory=dict)
    plural_form: Callable[[int], int] = lambda number: int(number != 1)

    def translate(self, text: str) -> str:
        """Always plain text. What has no translation stays as the author wrote it."""
        if type(text) is not Message:
            return text
        pieces: Iterable[str] = text.parts
        if text.key and (forms := self.forms.get(text.key)):
            form = forms[min(self._form_for(text.number), len(forms) - 1)]
            pieces = (text.values.get(each, "") if type(each) is Slot else each for each in form)
        return format("".join(map(self.translate, pieces)), text.format_spec)

    def _form_for(self, number: float | None) -> int:
        if number is None:
            return 0
        # gettext's rules take whole numbers. Most languages say "1.5 days" as they say "2 days".
        return self.plural_form(abs(int(number)) if number.is_integer() else 2)


UNTRANSLATED = Translations()
