"""Translatable text, and the translations that it can be shown in.

A `Message` is a `str` that holds the text as the author wrote it, so rules compare and count the
same text in every language. It also remembers how it was built, which lets whatever shows it
translate it, however long ago it was stored. Any other text, such as a player's, is shown as it is.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from engine.schema import markup
from engine.schema.markup import SLOT, Markup, Tag

LANGUAGE_VARIABLE = "language"  # of the game
_MAX_DEPTH = 8  # of messages within messages; a rule that wraps a text on every tick has no end


class MessageKey(NamedTuple):
    """What a .po file finds a translation by."""

    id: str  # the source text with its placeholders, and with literal braces doubled
    context: str = ""


class Pattern(NamedTuple):
    """A text with a SLOT for each placeholder, and the placeholders' names."""

    source: str
    names: tuple[str, ...] = ()


class Recipe(NamedTuple):
    """How a message is built."""

    source: str  # with SLOTs
    values: tuple[str, ...] = ()  # for the SLOTs. Any further ones are for translations
    names: tuple[str, ...] = ()  # of the values
    key: MessageKey | None = None  # None if it has no words of its own
    reads_tags: bool = False
    count: float | None = None  # type: ignore[assignment]  # chooses a plural form
    format_spec: str = ""

    def text(self, source: str, values: Sequence[str]) -> str:
        if self.reads_tags:
            text = markup.marked_up(source, values)
        else:
            first, *rest = source.split(SLOT)
            pairs = zip(values, rest, strict=False)
            text = markup.joined([first, *(piece for pair in pairs for piece in pair)])
        return format(str(text), self.format_spec) if self.format_spec else text


class Message(Markup):
    """Immutable. Make one with `built`, `literal` or `joined`."""

    recipe: Recipe
    depth: int

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and self.tags == getattr(other, "tags", ())

    def __hash__(self) -> int:
        return super().__hash__() if self.tags else str.__hash__(self)

    def __add__(self, other: str) -> str:
        return joined([self, other])

    def __radd__(self, other: str) -> str:
        return joined([other, self])

    def __repr__(self) -> str:
        return super().__repr__() if self.tags else str.__repr__(self)


def built(recipe: Recipe) -> str:
    values = tuple(map(_without_recipe, recipe.values))
    text = recipe.text(recipe.source, values)
    depth = 1 + max((each.depth for each in recipe.values if type(each) is Message), default=0)
    if depth > _MAX_DEPTH or (depth == 1 and not recipe.key):
        return text
    message = Message(text, getattr(text, "tags", ()))
    assert isinstance(message, Message)
    message.recipe, message.depth = recipe, depth
    return message


def _without_recipe(text: str) -> str:
    if type(text) is not Message:
        return text
    return Markup(text, text.tags) if text.tags else str(text)


def has_words(source: str, reads_tags: bool) -> bool:
    """Text with no letters, besides those in its tags, has nothing to translate."""
    pieces = markup.parse(source) if reads_tags else [source]
    return any(any(map(str.isalpha, piece)) for piece in pieces if isinstance(piece, str))


def message_key(pattern: Pattern, context: str = "") -> MessageKey:
    names, escaped = iter(pattern.names), pattern.source.replace("{", "{{").replace("}", "}}")
    return MessageKey(re.sub(SLOT, lambda _: f"{{{next(names)}}}", escaped), context)


def literal(text: str, context: str = "", reads_tags: bool = False) -> str:
    """A fixed text as a message. A `{name}` in it stays, since `markup()` may fill it in."""
    source, found = markup.with_slots(text)
    names = tuple(found)
    key = message_key(Pattern(source, names), context) if has_words(source, reads_tags) else None
    return built(Recipe(source, tuple(f"{{{name}}}" for name in names), names, key, reads_tags))


def joined(texts: Sequence[str]) -> str:
    """Concatenates texts, and keeps each one's styles and translation."""
    if Message not in map(type, texts):
        return markup.joined(texts)
    values: list[str] = []
    for text in texts:
        if type(text) is Message and text.recipe == _joining(text.recipe.values):
            values += text.recipe.values
        elif values and Message not in (type(text), type(values[-1])):
            values[-1] = markup.joined([values[-1], text])  # so that a growing text stays simple
        else:
            values.append(text)
    return built(_joining(tuple(values)))


def _joining(values: tuple[str, ...]) -> Recipe:
    return Recipe(SLOT * len(values), values)


def formatted(text: str, format_spec: str) -> str:
    """Pads or cuts a text, as `format` does, and drops its styles."""
    return built(Recipe(SLOT, (text,), format_spec=format_spec))


def is_same_text(first: str, second: str) -> bool:
    """Whether two equal texts are also equal in every other language."""
    if type(first) is not Message or type(second) is not Message:
        return Message not in (type(first), type(second))
    pairs = zip(first.recipe.values, second.recipe.values, strict=False)
    return first.recipe == second.recipe and all(is_same_text(*pair) for pair in pairs)


@lru_cache(maxsize=4096)
def slots_in_tags(source: str) -> tuple[Tag | None, ...]:
    """For each SLOT, the tag that it is in, as in `[color={c}]`. Such a value is not translated."""
    found: list[Tag | None] = []
    for piece in markup.parse(source):
        if isinstance(piece, Tag):
            found += [piece] * piece.value.count(SLOT)
        elif piece == SLOT:
            found.append(None)
    return tuple(found)


def restored(fields: Iterable[Any]) -> str:
    """A message from the fields of its recipe, as a save holds them."""
    source, values, names, key, reads_tags, count, format_spec = fields
    if not all(isinstance(each, str) for each in (source, format_spec, *values, *names)):
        raise TypeError("a message holds only text")
    if source.count(SLOT) > len(values) or re.search(r"\d{4}", format_spec):
        raise ValueError("no text is built in this way")
    key = None if key is None else MessageKey(*map(str, key))
    count = None if count is None else float(count)
    return built(Recipe(source, (*values,), (*names,), key, bool(reads_tags), count, format_spec))


class Translations:
    """One language's translations, each as a list of its plural forms."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.forms: dict[MessageKey, list[Pattern]] = {}
        self.plural_form: Callable[[int], int] = lambda count: int(count != 1)

    def translate(self, text: str) -> str:
        """The result is no message. What has no translation stays as the author wrote it."""
        if type(text) is not Message:
            return text
        recipe = text.recipe
        source, values = recipe.source, recipe.values
        if recipe.key and (forms := self.forms.get(recipe.key)):
            source, names = forms[min(self._form_for(recipe.count), len(forms) - 1)]
            by_name = dict(zip(recipe.names, values, strict=False))
            if not by_name.keys() >= set(names):  # an old save, from before the text was edited
                return _without_recipe(text)
            values = tuple(by_name[name] for name in names)
        tags = slots_in_tags(source) if recipe.reads_tags else [None] * len(values)
        pairs = zip(values, tags, strict=False)
        return recipe.text(source, [each if tag else self.translate(each) for each, tag in pairs])

    def _form_for(self, count: float | None) -> int:
        if count is None:
            return 0
        # gettext's rules take whole numbers. Most languages say "1.5 days" as they say "2 days".
        return self.plural_form(abs(int(count)) if count.is_integer() else 2)


UNTRANSLATED = Translations()
