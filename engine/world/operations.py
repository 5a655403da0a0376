"""The helpers that compiled expressions call. Each checks the types of its arguments.

Generated code calls them by name, so a search for a use must look in the compiler's strings.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from engine.errors import Invalid, MissingEntity, suggest
from engine.schema import messages
from engine.schema.field_types import FieldType, ValueContext
from engine.schema.values import (
    MAX_LENGTH,
    EntityBase,
    ValueType,
    as_key,
    checked_copy,
    size_of,
    to_literal,
    to_text,
    too_large,
    type_of,
    wrong_type,
)

_ITEMS_PER_WORK_UNIT = 4  # list or table items that cost as much as one loop iteration
_SEARCHED_PER_WORK_UNIT = 100  # items that `in` can search for the same cost
_MAX_KEYS_COMPARED = 10_000  # when looking for a "Did you mean" hint


def metered(run: Any, value: Any) -> Any:
    """Counts the size of a list, table or text towards the tick's work limit, and returns it."""
    if type(value) is not float and (size := size_of(value)) >= _ITEMS_PER_WORK_UNIT:
        if size > MAX_LENGTH:
            raise too_large()
        run.game.count_work(size // _ITEMS_PER_WORK_UNIT)
    return value


def number(value: Any) -> float:
    if type(value) is float:
        return value
    if type_of(value) in (ValueType.NUMBER, ValueType.BOOL):
        return float(value)
    raise wrong_type("a number", value)


def text_of(value: Any) -> str:
    if not isinstance(value, str):
        raise wrong_type("text", value)
    return value


def plus(left: Any, right: Any) -> Any:
    if type(left) is type(right) is float:
        return left + right
    if isinstance(left, (str, list, dict)):
        check_joinable(left, right)
        return left | right if isinstance(left, dict) else left + right
    return number(left) + number(right)


def check_joinable(left: Any, right: Any) -> None:
    if type_of(right) is not type_of(left):
        raise wrong_type(f"{type_of(left).phrase} to join on", right)
    shared = sum(key in left for key in right) if isinstance(left, dict) else 0
    _check_length(len(left) + len(right) - shared)


def times(left: Any, right: Any) -> Any:
    if isinstance(left, (str, list)):
        count = whole_number(right)
        _check_length(max(len(left), size_of(left), 1) * count)
        return left * count
    return number(left) * number(right)


def _check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise Invalid(f"A text, list or table holds at most {MAX_LENGTH:,} items.")


def whole_number(value: Any) -> int:
    if not number(value).is_integer():
        raise wrong_type("a whole number", value)
    return int(value)


def sequence(value: Any) -> Any:
    if not isinstance(value, (list, str, tuple)):  # a plugin can put tuples in its lists
        hint = " Use keys() or values()." * isinstance(value, dict)
        raise Invalid(f"{wrong_type('a list', value)}{hint}")
    return value


def collection(value: Any) -> Any:
    return value if isinstance(value, dict) else sequence(value)


def table_of(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise wrong_type("a table", value)
    return value


def make_table(pairs: list[list[Any]]) -> dict[Any, Any]:
    return {as_key(key): value for key, value in pairs}


def list_index(items: Any, index: Any) -> int:
    at = whole_number(index)
    if not -len(sequence(items)) <= at < len(items):
        raise Invalid(f"Index {at} is outside a list of {len(items)}.")
    return at


def item(items: Any, index: Any) -> Any:
    if type(items) is list and type(index) is float and 0 <= index < len(items) and not index % 1:
        return items[int(index)]
    if not isinstance(items, dict):
        return sequence(items)[list_index(items, index)]
    if (key := as_key(index)) not in items:
        raise Invalid(f"The table has no key {to_literal(key)}.{_nearest_key(key, items)}")
    return items[key]


def _nearest_key(key: str | float, table: dict[Any, Any]) -> str:
    if not table:
        return " It is empty."
    by_text = {to_text(each): each for each in table}
    numbers = [each for each in table if isinstance(each, float)]
    if to_text(key) in by_text:
        return f" Did you mean {to_literal(by_text[to_text(key)])}?"
    if isinstance(key, float) and numbers:
        return f" The nearest is {to_text(min(numbers, key=lambda each: abs(each - key)))}."
    return suggest(to_text(key), list(by_text)[:_MAX_KEYS_COMPARED])


def slice_of(items: Any, start: Any, stop: Any) -> Any:
    first, last = (None if end is None else whole_number(end) for end in (start, stop))
    return sequence(items)[first:last]


def comprehend(run: Any, name: str, items: Any, make: Callable[[Any], list[Any]]) -> list[Any]:
    """Runs one `for` clause of a comprehension. `make` returns the results for one item."""
    run.game.count_work(len(collection(items)))
    inner = run.for_entity(run.record, **{name: None})
    results: list[Any] = []
    size = 0
    for each in items:
        inner.locals[name] = each
        if more := make(inner):
            size += len(more) + sum(map(size_of, more))
            _check_length(size)
            results += more
    run.game.count_work(size // _ITEMS_PER_WORK_UNIT)
    return results


def contains(member: Any, items: Any) -> bool:
    if isinstance(items, str) and not isinstance(member, str):
        raise wrong_type("text to look for", member)
    return as_key(member) in items if isinstance(items, dict) else member in sequence(items)


def metered_contains(run: Any, member: Any, items: Any) -> bool:
    if type(member) in (list, dict):
        metered(run, items)
    elif type(items) in (list, str) and len(items) > _SEARCHED_PER_WORK_UNIT:
        run.game.count_work(len(items) // _SEARCHED_PER_WORK_UNIT)
    return contains(member, items)


def formatted(value: Any, format_spec: str) -> str:
    shown = value if type_of(value) is ValueType.NUMBER else to_text(value)
    if isinstance(shown, float) and (shown.is_integer() or format_spec[-1] in "bdxX"):
        shown = round(shown)
    try:
        if type(shown) is messages.Message:
            return messages.formatted(shown, format_spec)
        return format(shown, format_spec)
    except ValueError:
        raise Invalid(f"The format '{format_spec}' does not suit {to_text(value)}.") from None


def require_record(record: Any, source: str) -> Any:
    if record is None or record.removed:
        raise MissingEntity(
            f"'{source}' is none here, so its fields cannot be used. Test it first."
        )
    return record


def record_of(value: Any, source: str) -> Any:
    if isinstance(value, EntityBase) and not (found := value._record).removed:
        return found
    if value is not None and not isinstance(value, EntityBase):
        hint = " Read this table's key in square brackets." * isinstance(value, dict)
        raise Invalid(f"{wrong_type(f'{source!r} to be an entity', value)}{hint}")
    return require_record(None, source)


class Position(NamedTuple):
    x: Any  # a number, or an array in a batch
    y: Any


def position_of(run: Any, value: Any) -> Any:
    """An object with the world `x` and `y` of an entity, or of a pair of numbers."""
    if isinstance(value, (list, tuple)) and len(value) == 2:
        return Position(*map(number, value))
    if type_of(value) is not ValueType.ENTITY:
        raise wrong_type("an entity or a point [x, y]", value)
    return run.pose_of(record_of(value, "an argument"))


def handle_of(record: Any) -> Any:
    return None if record is None else record.handle


def checked_result(function: str, field_type: FieldType, value: Any, context: ValueContext) -> Any:
    """Validates what a plugin's function returned against its annotation."""
    try:
        return field_type.to_expression(field_type.accept(value, context))
    except Invalid as error:
        raise Invalid(f"The plugin's {function}() gave a wrong result. {error}") from None


def event_field(event: Mapping[str, Any], name: str) -> Any:
    if name not in event:
        raise Invalid(f"This event carries no '{name}'.{suggest(name, event)}")
    return event[name]


def copy_if_same_type(name: str, old: Any, new: Any) -> Any:
    """A copy of `new`. Raises if its type differs from that of `old`."""
    if type_of(new) is not type_of(old):
        raise wrong_type(f"{type_of(old).phrase} for '{name}'", new)
    return checked_copy(new)
