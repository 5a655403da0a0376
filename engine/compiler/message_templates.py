"""Makes messages from text with placeholders, and lists a game's messages for translators."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from engine.compiler.syntax import Placeholder
from engine.errors import Invalid, Origin
from engine.schema import messages
from engine.schema.markup import SLOT
from engine.schema.messages import Message, MessageKey, Pattern, Recipe
from engine.schema.values import to_text
from engine.world.operations import formatted

Pieces = Sequence[str | Placeholder]
COUNT = "n"  # in a plural, the placeholder for the number


class SourceMessage:
    """What a .po file says about a message, besides its key."""

    def __init__(self) -> None:
        self.plural = ""
        self.origins: dict[Origin, None] = {}  # an ordered set


class SourceMessages(dict[MessageKey, SourceMessage]):
    """All the text in a game that can be translated."""

    def add(self, key: MessageKey | None, origin: Origin | None, plural: str = "") -> None:
        if key and origin:  # with no origin, an expression is compiled only to learn its type
            entry = self.setdefault(key, SourceMessage())
            entry.plural = entry.plural or plural
            entry.origins[origin] = None

    def add_text(self, text: str, origin: Origin | None) -> None:
        """Plain text adds nothing."""
        if isinstance(text, Message):
            self.add(text.recipe.key, origin)


def placeholders_in(pieces: Pieces) -> list[Placeholder]:
    return [piece for piece in pieces if isinstance(piece, Placeholder)]


def pattern_of(pieces: Pieces) -> Pattern:
    source = "".join(piece if isinstance(piece, str) else SLOT for piece in pieces)
    return Pattern(source, tuple(each.name for each in placeholders_in(pieces)))


def in_tags(pieces: Pieces) -> set[Placeholder]:
    """The placeholders that give a tag its value, and so are not shown."""
    with suppress(Invalid):
        tags = messages.slots_in_tags(pattern_of(pieces).source)
        return {each for each, tag in zip(placeholders_in(pieces), tags, strict=True) if tag}
    return set()


def _as_text(value: Any, placeholder: Placeholder) -> str:
    return formatted(value, placeholder.format) if placeholder.format else to_text(value)


class TextTemplate:
    """Text with placeholders. With no words of its own, it only holds the values together."""

    plural_id = ""

    def __init__(self, pieces: Pieces, reads_tags: bool, context: str | None = None) -> None:
        """A `context`, even an empty one, makes it a message in any case."""
        self.pattern, self.reads_tags = pattern_of(pieces), reads_tags
        self.computed, self.hidden = placeholders_in(pieces), in_tags(pieces)
        self.marked_up_sources = [self.pattern.source] * reads_tags
        is_message = messages.has_words(self.pattern.source, reads_tags) or context is not None
        self.key = messages.message_key(self.pattern, context or "") if is_message else None

    def __call__(self, values: list[Any]) -> str:
        """`values` are those of `computed`."""
        (source, names), texts = self.pattern, tuple(map(_as_text, values, self.computed))
        return messages.built(Recipe(source, texts, names, self.key, self.reads_tags))


class PluralTemplate:
    """A text for one thing, and a text for several. A translation may use the values of both."""

    def __init__(self, one: Pieces, other: Pieces, context: str) -> None:
        self.one, self.other = pattern_of(one), pattern_of(other)
        self.key = messages.message_key(self.one, context)
        self.plural_id = messages.message_key(self.other).id
        self.marked_up_sources = [self.one.source, self.other.source]
        self.hidden = in_tags(one) | in_tags(other)
        used = dict.fromkeys(placeholders_in([*one, *other, Placeholder(COUNT)]))
        self.computed = [each for each in used if each.source.strip() != COUNT]
        self._counts = [each for each in used if each not in self.computed]

    def __call__(self, count: float, values: list[Any]) -> str:
        pairs = *zip(values, self.computed, strict=True), *((count, each) for each in self._counts)
        texts = {each.name: _as_text(value, each) for value, each in pairs}
        source, names = self.one if abs(count) == 1 else self.other
        names += tuple(name for name in texts if name not in names)
        in_order = tuple(texts[name] for name in names)
        return messages.built(Recipe(source, in_order, names, self.key, True, count))
