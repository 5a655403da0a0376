"""The checked operations that compiled expressions call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from engine.declare.kinds import Kind, Place
from engine.declare.values import LONGEST, Handle, Type, copied, to_text, type_of, wrong_type
from engine.errors import Absent, Invalid, suggest


class Holder(Protocol):
    """An entity, the game, a scene or a rule's locals."""

    def get(self, name: str) -> Any: ...
    def set(self, name: str, value: Any, place: Place) -> None: ...


def number(value: Any) -> float:
    if type(value) is float:
        return value
    if type_of(value) in (Type.NUMBER, Type.BOOL):
        return float(value)
    raise wrong_type("a number", value)


def plus(left: Any, right: Any) -> Any:
    if isinstance(left, str | list):
        if type_of(right) is not type_of(left):
            raise wrong_type(f"{type_of(left).phrase} to join on", right)
        _check_length(len(left) + len(right))
        return left + right
    return number(left) + number(right)


def times(left: Any, right: Any) -> Any:
    if isinstance(left, str | list):
        count = whole(right)
        _check_length(max(len(left), 1) * count)
        return left * count
    return number(left) * number(right)


def _check_length(length: int) -> None:
    if length > LONGEST:
        raise Invalid(f"A text or list holds at most {LONGEST:,} items.")


def whole(value: Any) -> int:
    if not number(value).is_integer():
        raise wrong_type("a whole number", value)
    return int(value)


def sequence(value: Any) -> Any:
    if not isinstance(value, list | str):
        raise wrong_type("a list", value)
    return value


def position(items: Any, index: Any) -> int:
    at = whole(index)
    if not -len(sequence(items)) <= at < len(items):
        raise Invalid(f"Index {at} is outside a list of {len(items)}.")
    return at


def item(items: Any, index: Any) -> Any:
    return sequence(items)[position(items, index)]


def part(items: Any, start: Any, stop: Any) -> Any:
    first, last = (None if end is None else whole(end) for end in (start, stop))
    return sequence(items)[first:last]


def gathered(run: Any, name: str, items: Any, make: Callable[[Any], list[Any]]) -> list[Any]:
    """One `for` of a comprehension."""
    run.game.spend(len(sequence(items)))
    inner = run.about(run.record, **{name: None})
    made: list[Any] = []
    for each in items:
        inner.locals[name] = each
        more = make(inner)
        run.game.spend(sum(len(item) for item in more if type(item) is list))
        made += more
        _check_length(len(made))
    return made


def contains(member: Any, items: Any) -> bool:
    if isinstance(items, str) and not isinstance(member, str):
        raise wrong_type("text to look for", member)
    return member in sequence(items)


def formatted(value: Any, form: str) -> str:
    shown = value if type_of(value) is Type.NUMBER else to_text(value)
    if isinstance(shown, float) and (shown.is_integer() or form[-1] in "bdxX"):
        shown = round(shown)
    try:
        return format(shown, form)
    except ValueError:
        raise Invalid(f"The format '{form}' does not suit {to_text(value)}.") from None


def present(record: Any, source: str) -> Any:
    if record is None or record.removed:
        raise Absent(f"'{source}' is none here, so its fields cannot be used. Test it first.")
    return record


def record_of(value: Any, source: str) -> Any:
    if value is not None and not isinstance(value, Handle):
        raise wrong_type(f"'{source}' to be an entity", value)
    return present(None if value is None else value._record, source)


def handle_of(record: Any) -> Any:
    return None if record is None else record.handle


def returned(function: str, kind: Kind, value: Any, place: Place) -> Any:
    try:
        return kind.to_expression(kind.accept(value, place))
    except Invalid as error:
        raise Invalid(f"The plugin's {function}() gave a wrong result. {error}") from None


def carried(event: Mapping[str, Any], name: str) -> Any:
    if name not in event:
        raise Invalid(f"This event carries no '{name}'.{suggest(name, event)}")
    return event[name]


def keeping_type(name: str, old: Any, new: Any) -> Any:
    if type_of(new) is not type_of(old):
        raise wrong_type(f"{type_of(old).phrase} for '{name}'", new)
    return copied(new)


def store(
    holder: Holder, name: str, indexes: Sequence[Any], value: Any, add: bool, place: Place
) -> None:
    if not indexes:
        holder.set(name, plus(holder.get(name), value) if add else value, place)
        return
    items = whole_list = holder.get(name)
    for index in indexes[:-1]:
        items = item(items, index)
    if not isinstance(items, list):
        raise wrong_type("a list", items)
    at = position(items, indexes[-1])
    items[at] = copied(plus(items[at], value) if add else value)
    if holder.get(name) is not whole_list:  # a field such as a pair hands out copies
        holder.set(name, whole_list, place)
