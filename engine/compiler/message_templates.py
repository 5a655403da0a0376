"""Makes messages from text with placeholders, and lists a game's messages for translators."""

from dataclasses import dataclass, field
from typing import Any

from engine.compiler.syntax import Placeholder
from engine.errors import Origin
from engine.schema import messages
from engine.schema.messages import Message, MessageKey
from engine.schema.values import to_text
from engine.world.operations import formatted

Pieces = list[str | Placeholder]
COUNT = "n"  # in a plural, the placeholder for the number


@dataclass
class SourceMessage:
    """What a .po file says about a message, besides its key."""

    plural: str = ""
    origins: dict[Origin, None] = field(default_factory=dict)  # an ordered set


class SourceMessages(dict[MessageKey, SourceMessage]):
    """All the text in a game that can be translated."""

    def add(self, key: MessageKey | None, origin: Origin | None, plural: str = "") -> None:
        if key and origin:  # with no origin, an expression is compiled only to learn its type
            entry = self.setdefault(key, SourceMessage())
            entry.plural = entry.plural or plural
            entry.origins[origin] = None

    def add_text(self, text: str, origin: Origin | None) -> None:
        """Adds a message and those that it is made of. Plain text adds nothing."""
        if isinstance(text, Message):
            self.add(text.key, origin)
            for part in text.parts:
                self.add_text(part, origin)


def message_id(pieces: Pieces) -> str:
    return "".join(
        messages.literal_key(piece).id if isinstance(piece, str) else f"{{{piece.name}}}"
        for piece in pieces
    )


def _shown(value: Any, placeholder: Placeholder) -> str:
    return formatted(value, placeholder.format) if placeholder.format else to_text(value)


class TextTemplate:
    """Text with placeholders. With no words of its own, it only holds the values together."""

    plural_id = ""

    def __init__(self, pieces: Pieces, context: str = "", is_marked: bool = False) -> None:
        self.pieces = pieces
        self.computed = [piece for piece in pieces if isinstance(piece, Placeholder)]
        has_words = any(isinstance(piece, str) and messages.has_words(piece) for piece in pieces)
        is_message = pieces and (has_words or is_marked)
        self.key = MessageKey(message_id(pieces), context) if is_message else None
        self._names = [placeholder.name for placeholder in self.computed]

    def __call__(self, values: list[Any]) -> str:
        """`values` are those of `computed`."""
        shown = list(map(_shown, values, self.computed))
        remaining = iter(shown)
        parts = [piece if isinstance(piece, str) else next(remaining) for piece in self.pieces]
        if not self.key:
            return messages.joined(parts)
        return messages.filled(parts, self.key, dict(zip(self._names, shown, strict=True)))


class PluralTemplate:
    """A text for one thing and a text for several, each of which a translation may use values of."""

    def __init__(self, one: Pieces, other: Pieces, context: str) -> None:
        self.one, self.other = one, other
        self.key, self.plural_id = MessageKey(message_id(one), context), message_id(other)
        used = {each.name: each for each in (*one, *other) if isinstance(each, Placeholder)}
        self.computed = [each for each in used.values() if each.source.strip() != COUNT]
        self._counts = [Placeholder(COUNT), *(p for p in used.values() if p not in self.computed)]

    def __call__(self, count: float, values: list[Any]) -> str:
        pairs = *zip(values, self.computed, strict=True), *((count, p) for p in self._counts)
        shown = {each.name: _shown(value, each) for value, each in pairs}
        pieces = self.one if abs(count) == 1 else self.other
        parts = (piece if isinstance(piece, str) else shown[piece.name] for piece in pieces)
        return messages.filled(parts, self.key, shown, count)
