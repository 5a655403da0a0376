"""Field types. Each parses XML text, validates a value and says how the value is stored.

A value has up to three forms: *stored* (in a column), *Python* (as a plugin sees it) and
*expression* (as rules see it). A colour, for example, is stored as an integer and read as text.
"""

import keyword
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from engine import file_cache
from engine.errors import Invalid, suggest, unknown, unreadable
from engine.schema.colors import ColorText, pack_color
from engine.schema.markup import SLOT, Markup, Tag, marked_up, parse, with_slots
from engine.schema.values import (
    MAX_LENGTH,
    ValueType,
    checked_copy,
    comma_hint,
    parse_number,
    to_text,
    type_of,
    wrong_type,
)

MAX_NUMBER = 1e12  # far larger numbers overflow in physics and on the GPU
EXPRESSION_WORDS = ("true", "false", "none", "lt", "le", "gt", "ge")  # besides Python's keywords
SELECTOR = "name, tag or template"  # a selector's field type is `Reference(SELECTOR)`


@dataclass(frozen=True, slots=True)
class ValueContext:
    """What parsing a value needs: the folder for relative paths, and the game's declared names."""

    folder: Path = Path()
    names: Mapping[str, Collection[str]] | None = None


NO_CONTEXT = ValueContext()


class FieldType:
    """Accepts any value. Subclasses narrow that."""

    type = ValueType.ANY
    label = "any value"
    dtype: ClassVar[Any] = object
    also_takes: tuple[ValueType, ...] = ()  # other types of expression that may be assigned

    def parse(self, text: str, context: ValueContext) -> Any:
        """Converts an attribute's literal text to stored form."""
        return self.accept(text, context)

    def accept(self, value: Any, context: ValueContext) -> Any:
        """Validates a computed value, and converts it to stored form."""
        return checked_copy(value)

    def restore(self, value: Any, context: ValueContext) -> Any:
        """Converts a value from a snapshot or a save to stored form."""
        return self.accept(value, context)

    def to_python(self, stored: Any) -> Any:
        return stored

    def to_expression(self, stored: Any) -> Any:
        return self.to_python(stored)

    def templates_in(self, stored: Any) -> list[str]:
        """The templates that an action will spawn when this is its argument."""
        return []

    @cached_property
    def may_hold_entities(self) -> bool:
        types = ValueType.ANY, ValueType.ENTITY, ValueType.TABLE
        return self.dtype is object and self.type in types

    def takes(self, given: ValueType) -> bool:
        """Whether an expression of this type may be assigned. Checked at load."""
        return ValueType.ANY in (given, self.type) or given is self.type or given in self.also_takes


@dataclass(frozen=True)
class Number(FieldType):
    """A number from `low` to `high`."""

    low: float = -MAX_NUMBER
    high: float = MAX_NUMBER
    type = ValueType.NUMBER
    dtype: ClassVar[Any] = np.float64

    @property
    def label(self) -> str:  # type: ignore[override]
        if self.low <= -MAX_NUMBER:
            return "number"
        if self.high >= MAX_NUMBER:
            return f"number, {to_text(self.low)} or more"
        return f"number, {to_text(self.low)} to {to_text(self.high)}"

    def parse(self, text: str, context: ValueContext) -> Any:
        return self.accept(parse_number(text), context)

    def accept(self, value: Any, context: ValueContext) -> Any:
        if type(value) is not float:
            if type_of(value) is not ValueType.NUMBER:
                raise wrong_type("a number", value)
            value = float(value)
        if self.low <= value <= self.high:
            return value
        if value < self.low:
            raise wrong_type(f"a number no less than {to_text(self.low)}", value)
        if value > self.high:
            raise wrong_type(f"a number no more than {to_text(self.high)}", value)
        raise wrong_type("a finite number", value)


class WholeNumber(Number):
    dtype = np.int64

    @property
    def label(self) -> str:  # type: ignore[override]
        return f"whole {super().label}"

    def accept(self, value: Any, context: ValueContext) -> int:
        number = super().accept(value, context)
        if not number.is_integer():
            raise wrong_type("a whole number", value)
        return int(number)

    def to_expression(self, stored: int) -> float:
        return float(stored)


class BoolType(FieldType):
    type = ValueType.BOOL
    label = "true or false"
    dtype = np.bool_

    def parse(self, text: str, context: ValueContext) -> bool:
        word = text.strip().lower()
        if word not in ("true", "false"):
            hint = f" An expression goes in braces: {{{text}}}." * bool(re.search(r"[ .(]", word))
            raise Invalid(f"Expected true or false, not '{text}'.{hint}")
        return word == "true"

    def accept(self, value: Any, context: ValueContext) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise wrong_type("true or false", value)
        return bool(value)


class TextType(FieldType):
    type = ValueType.TEXT
    label = "text"

    def accept(self, value: Any, context: ValueContext) -> Any:
        if not isinstance(value, str):
            raise wrong_type("text" if type(self) is TextType else f"text ({self.label})", value)
        if len(value) > MAX_LENGTH:
            raise Invalid(f"A text holds at most {MAX_LENGTH:,} characters.")
        return value


class TranslatableText(TextType):
    """Text that players see. What an author writes for it can be translated."""

    label = "translatable text"


class MarkupText(TranslatableText):
    """Text in which the tags that an author writes are read. A computed value is taken as it is."""

    label = "markup"

    def parse(self, text: str, context: ValueContext) -> Any:
        return self.accept(marked_up(text), context)

    def accept(self, value: Any, context: ValueContext) -> Any:
        if isinstance(value, Markup):
            check_tags(value.tags, context)
        return super().accept(value, context)


class MarkupSource(TextType):
    """Text whose tags have yet to be read."""

    def accept(self, value: Any, context: ValueContext) -> Any:
        check_tags(parse(with_slots(super().accept(value, context))[0]), context)
        return value


def check_tags(pieces: Iterable[str | Tag], context: ValueContext) -> None:
    """Checks the colours and icons that tags name."""
    for tag in pieces:
        if isinstance(tag, Tag) and tag.value and SLOT not in tag.value:
            (ColorType() if tag.name == "color" else Reference(tag.name)).accept(tag.value, context)


class LiveText(MarkupText):
    """Text whose `{…}` parts are kept up to date in play. Any value is shown as text."""

    label = "live text"
    also_takes = tuple(ValueType)

    def accept(self, value: Any, context: ValueContext) -> Any:
        return super().accept(to_text(value), context)


class Binding(TextType):
    """A data binding such as `bind="game.volume"`: an expression, stored as its source text."""

    def __init__(
        self, value_type: ValueType, is_writable: bool = True, event: str = "", local: str = ""
    ) -> None:
        """The expression can use `other` as a rule for `event` would, and the name `local`."""
        self.value_type, self.is_writable = value_type, is_writable
        self.event, self.local = event or None, local
        self.label = "variable or field" if is_writable else "expression"

    def takes(self, given: ValueType) -> bool:
        if given not in (ValueType.TEXT, ValueType.ANY) and given is self.value_type:
            raise Invalid("A binding names what it follows, so it needs no braces.")
        return super().takes(given)


class Identifier(TextType):
    label = "name"

    def accept(self, value: Any, context: ValueContext) -> str:
        name: str = super().accept(value, context).strip()
        if keyword.iskeyword(name) or name in EXPRESSION_WORDS:
            raise Invalid(f"'{name}' is a word of the expression language. Choose another name.")
        if not name.isidentifier() or name.startswith("_"):
            corrected = re.sub(r"\W+", "_", name).strip("_")
            hint = f" Did you mean '{corrected}'?" if corrected.isidentifier() else ""
            raise Invalid(
                f"'{name}' is not a name: use letters, digits and _, with a letter first.{hint}"
            )
        return name


class Choice(TextType):
    def __init__(self, *options: str, label: str = "") -> None:
        self.options = options
        self.label = label or " | ".join(options)

    def accept(self, value: Any, context: ValueContext) -> str:
        word = super().accept(value, context).strip()
        for option in self.options:
            if option.lower() == word.lower():
                return option
        raise Invalid(f"'{word}' is not a known choice.{suggest(word, self.options)}")


class Reference(TextType):
    """The name of something that the game declares, such as a scene or a sound."""

    def __init__(self, to: str) -> None:
        self.to = to
        self.label = "selector" if to == SELECTOR else f"{to}'s name".replace("es's", "es'")

    def accept(self, value: Any, context: ValueContext) -> str:
        name: str = super().accept(value, context).strip()
        if context.names is not None and name not in context.names[self.to]:
            raise unknown(self.to, name, context.names[self.to])
        return name

    def templates_in(self, stored: str) -> list[str]:
        return [stored] * (self.to == "template")


class ListType(FieldType):
    may_hold_entities = True
    type = ValueType.LIST
    label = "list"

    def parse(self, text: str, context: ValueContext) -> Any:
        raise Invalid(f"Expected a list such as [1, 2], not '{text}'.")

    def accept(self, value: Any, context: ValueContext) -> Any:
        if not isinstance(value, list | tuple | np.ndarray):
            raise wrong_type("a list", value)
        return checked_copy(value)


class PythonListType(ListType):
    """A `list` field. Python can put ints and tuples in it, which a restore must not convert."""

    def restore(self, value: Any, context: ValueContext) -> Any:
        return value if type(value) is list else self.accept(value, context)


class ArrayType(ListType):
    """A NumPy array of numbers or bools, which Python can change in place. Rules read a list."""

    label = "array"

    def __init__(self, default: object = None) -> None:
        dtype = default.dtype if isinstance(default, np.ndarray) else np.dtype(float)
        self._whole_dtype = dtype if dtype.kind in "biu" else None

    def accept(self, value: Any, context: ValueContext) -> Any:
        if not isinstance(value, list | tuple | np.ndarray):
            raise wrong_type("an array", value)
        with suppress(ValueError):
            if (array := np.array(value)).dtype.kind in "biuf" and array.ndim:
                if self._whole_dtype is None or isinstance(value, np.ndarray):
                    return array
                with np.errstate(invalid="ignore"):  # XML and rules have only floats
                    whole = array.astype(self._whole_dtype)
                return whole if np.array_equal(whole, array) else array
        raise Invalid("An array holds only numbers or bools, in rows of equal length.")

    def to_expression(self, stored: Any) -> Any:
        return checked_copy(stored)


class TableType(FieldType):
    type = ValueType.TABLE
    label = "table"

    def parse(self, text: str, context: ValueContext) -> Any:
        raise Invalid(f"Expected a table such as ['sword': 3], or [:], not '{text}'.")

    def accept(self, value: Any, context: ValueContext) -> Any:
        if not isinstance(value, dict):
            raise wrong_type("a table", value)
        return checked_copy(value)


class PythonTableType(TableType):
    """A `dict` field. As with `PythonListType`, a restore gives back just what Python put in it."""

    def restore(self, value: Any, context: ValueContext) -> Any:
        return value if type(value) is dict else self.accept(value, context)


@dataclass(frozen=True)
class ItemsType(FieldType):
    """Words or numbers split by spaces or commas, held as a tuple."""

    item: FieldType
    count: int | None = None
    label: str = "words"
    type = ValueType.LIST
    also_takes = (ValueType.TEXT,)

    def accept(self, value: Any, context: ValueContext) -> tuple[Any, ...]:
        if isinstance(value, str):
            items = [self.item.parse(word, context) for word in value.replace(",", " ").split()]
        else:
            items = [self.item.accept(item, context) for item in ListType().accept(value, context)]
        if self.count not in (None, len(items)):
            raise Invalid(f"{wrong_type(self.label, value)}{comma_hint(value)}")
        return tuple(items)

    def to_expression(self, stored: tuple[Any, ...]) -> list[Any]:
        return [self.item.to_expression(item) for item in stored]


def split_outside_brackets(separator: str, text: str) -> list[str]:
    """Splits text at a separator pattern, except inside round brackets."""
    parts, start = [], 0
    for match in re.finditer(rf"\([^()]*\)|({separator})", text):
        if match[1]:
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


@dataclass(frozen=True)
class BoundedItemsType(ItemsType):
    """From one to `max_count` items. A colour such as `rgb(1, 2, 3)` counts as one."""

    max_count: int = 64

    def accept(self, value: Any, context: ValueContext) -> tuple[Any, ...]:
        if isinstance(value, str):
            words = split_outside_brackets(r"[\s,]+", value)
            items = tuple(self.item.parse(word, context) for word in words)
        else:
            is_single = type_of(value) is ValueType.NUMBER
            items = super().accept([value] if is_single else value, context)
        if not 0 < len(items) <= self.max_count:
            raise Invalid(f"{wrong_type(self.label, value)}{comma_hint(value)}")
        return items

    def to_python(self, stored: tuple[Any, ...]) -> Any:
        return tuple(map(self.item.to_python, stored))


class EntityType(FieldType):
    type = ValueType.ENTITY
    label = "entity"

    def parse(self, text: str, context: ValueContext) -> None:
        if text.strip().lower() != "none":
            raise Invalid(f"An entity is written as an expression, such as {{{text}}}, or as none.")

    def accept(self, value: Any, context: ValueContext) -> Any:
        if type_of(value) is not ValueType.ENTITY:
            raise wrong_type("an entity", value)
        return value


class EntityRefType(Reference):
    """An entity, or a selector that is looked up on use, and so may name an entity made later."""

    type = ValueType.ANY

    def __init__(self) -> None:
        super().__init__(SELECTOR)
        self.label = "selector or {entity}"

    def parse(self, text: str, context: ValueContext) -> Any:
        return None if text.strip() == "none" else self.accept(text, context)

    def accept(self, value: Any, context: ValueContext) -> Any:
        return value if type_of(value) is ValueType.ENTITY else super().accept(value, context)


class SelfByDefault(EntityType):
    """A function's last argument, which defaults to `self`."""


class TargetsType(FieldType):
    """The entities that an action works on. The action receives them as a list."""

    label = "selector, self, other, parent or {entities}"


class OptionalType(FieldType):
    """A value of the inner type, or None."""

    def __init__(self, inner: FieldType) -> None:
        self.inner = inner
        self.label = inner.label

    def parse(self, text: str, context: ValueContext) -> Any:
        return self.inner.parse(text, context)

    def accept(self, value: Any, context: ValueContext) -> Any:
        return None if value is None else self.inner.accept(value, context)

    def restore(self, value: Any, context: ValueContext) -> Any:
        return None if value is None else self.inner.restore(value, context)

    def to_python(self, stored: Any) -> Any:
        return None if stored is None else self.inner.to_python(stored)

    def to_expression(self, stored: Any) -> Any:
        return None if stored is None else self.inner.to_expression(stored)

    def takes(self, given: ValueType) -> bool:
        return given is ValueType.ENTITY or self.inner.takes(given)  # `none` is typed as an entity


def non_optional(field_type: FieldType) -> FieldType:
    return field_type.inner if isinstance(field_type, OptionalType) else field_type


class ColorType(TextType):
    label = "colour"
    dtype = np.uint32

    def accept(self, value: Any, context: ValueContext) -> int:
        if not isinstance(value, str):
            raise wrong_type("a colour as CSS text, such as 'gold' or 'rgb(255, 215, 0)'", value)
        return pack_color(str(super().accept(value, context)))

    def to_python(self, stored: int) -> str:
        digits = int(stored).to_bytes(4, "little").hex()
        return ColorText("#" + digits.removesuffix("ff"))


class File(str):
    """A file name as the author wrote it, with its resolved `path`."""

    path: Path

    @cached_property
    def path_text(self) -> str:
        """The path as text, which is quicker to hash."""
        return str(self.path)


@dataclass(frozen=True)
class FileType(TextType):
    """A path relative to the file that names it. `inspect` raises Invalid for unusable content."""

    label: str = "file"
    inspect: Callable[[Path], object] | None = None

    def accept(self, value: Any, context: ValueContext) -> File:
        if isinstance(value, File):
            return value
        text = str(value) if isinstance(value, Path) else value
        file = File(super().accept(text, context).strip())
        file.path = context.folder / file.replace("\\", "/")
        # Unicode can spell an accent in two ways, and file systems differ.
        if not (file.isascii() or os.path.lexists(file.path)):
            spellings = (unicodedata.normalize(form, file) for form in ("NFC", "NFD"))
            paths = (context.folder / spelling.replace("\\", "/") for spelling in spellings)
            file.path = next(filter(os.path.lexists, paths), file.path)
        file_cache.track(file.path)
        try:
            if not file.path.is_file():
                raise _missing(file)
            if self.inspect:
                self.inspect(file.path)
        except OSError as error:
            raise unreadable(file, error) from None
        return file


def _missing(file: File) -> Invalid:
    absent = file.path
    while not absent.parent.is_dir():
        absent = absent.parent
    hint = suggest(absent.name, [entry.name for entry in absent.parent.iterdir()])
    return Invalid(f"There is no file '{file}'.{hint if 'Did you' in hint else ''}")


FileName: TypeAlias = File | Any  # a field that is set to text or a `Path`, and read as a `File`
Color = Annotated[str, ColorType()]
Pair = Annotated[tuple[float, float], ItemsType(Number(), 2, "two numbers")]
Size = Annotated[tuple[float, float], ItemsType(Number(0), 2, "width and height")]
Whole = Annotated[float, WholeNumber()]  # a result that Python gets as an int
Amount = Annotated[float, Number(0)]
Fraction = Annotated[float, Number(0, 1)]
Name = Annotated[str, Identifier()]
Translatable = Annotated[str, TranslatableText()]
Selector = Annotated[str, Reference(SELECTOR)]
EntityRef = Annotated[Any, EntityRefType()]
