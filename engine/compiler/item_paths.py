"""Follows a path such as `game.stock['sword'][0].price`, to read what is there or to store."""

from collections.abc import Sequence
from typing import Any, Protocol

from engine.errors import Invalid
from engine.schema.field_types import ValueContext
from engine.schema.values import LONGEST, as_key, copied, size_of, too_large, wrong_type
from engine.world.operations import check_joinable, item, plus, position, record_of

_MOST_REMEMBERED = 256


class Holder(Protocol):
    """An entity, the game, a scene or a rule's locals."""

    def get(self, name: str) -> Any: ...
    def set(self, name: str, value: Any, place: ValueContext) -> None: ...
    def touch(self, name: str) -> None:
        """Learns that a list or table that it holds was changed in place."""


class Dotted(str):
    """A step written as `.name`: a table's key or an entity's field, whichever it meets."""

    source: str  # what comes before the dot


class SizeCache:
    """How many items the large lists and tables hold in all, so that a change need not count."""

    lasts = True  # overlays share the game's variables

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, int]] = {}  # holding each keeps its id from being reused

    def grow(self, whole: Any, by: int) -> None:
        known = self._known.pop(id(whole), None)
        size = (known[1] if known else size_of(whole)) + by
        if size > LONGEST:
            raise too_large()
        if size > 32:
            self._known[id(whole)] = whole, size
        if len(self._known) > _MOST_REMEMBERED:
            del self._known[next(iter(self._known))]


def _last_holder(
    holder: Any, name: str, whole: Any, path: Sequence[Any]
) -> tuple[Any, str, Any, Sequence[Any]]:
    """The same four, from the last entity that the path leads through."""
    value = whole
    for at, step in enumerate(path):
        if isinstance(step, Dotted) and not isinstance(value, dict):
            holder, name, rest = record_of(value, step.source), str(step), path[at + 1 :]
            if rest and isinstance(rest[0], Dotted) and holder.get(name) in (True, False):
                name, rest = f"{name}.{rest[0]}", rest[1:]  # a component's name, and its field
            return _last_holder(holder, name, holder.get(name), rest)
        if at < len(path) - 1:
            value = item(value, step)
    return holder, name, whole, path


def follow(value: Any, path: Sequence[Any]) -> Any:
    *_, value, path = _last_holder(None, "", value, path)
    for step in path:
        value = item(value, step)
    return value


def store(run: Any, holder: Holder, name: str, value: Any, add: bool, place: ValueContext) -> None:
    if not add:
        holder.set(name, value, place)
    elif isinstance(whole := holder.get(name), (list, dict)):
        _store_in(run, holder, name, whole, (), value, add, place)
    else:
        holder.set(name, plus(whole, value), place)


def store_at(
    run: Any,
    start: tuple[Any, str, Any],
    path: Sequence[Any],
    value: Any,
    add: bool,
    place: ValueContext,
) -> None:
    """`start` is a holder, or None if there is none, with the name and what it stands for."""
    holder, name, whole, path = _last_holder(*start, path)
    if holder is None:
        raise Invalid("This is not in a variable, so it cannot be set. Use <let> for a copy.")
    if path:
        _store_in(run, holder, name, whole, path, value, add, place)
    else:
        store(run, holder, name, value, add, place)


def _store_in(
    run: Any,
    holder: Holder,
    name: str,
    whole: Any,
    path: Sequence[Any],
    value: Any,
    add: bool,
    place: ValueContext,
) -> None:
    """Changes a list or table in place, which is safe since all who keep one keep a copy."""
    sizes = run.scene.resource(SizeCache)
    old = follow(whole, path) if add else None
    if isinstance(old, (list, dict)):
        check_joinable(old, value)
        _put(sizes, whole, old, copied(value, len(path)))
    else:
        items, new = follow(whole, path[:-1]), plus(old, value) if add else value
        if not isinstance(items, (list, dict)):
            raise wrong_type("a list or a table", items)
        at = as_key(path[-1]) if isinstance(items, dict) else position(items, path[-1])
        _put(sizes, whole, items, {at: copied(new, len(path))})
    if holder.get(name) is whole:
        holder.touch(name)
    else:  # a field such as a pair hands out copies
        holder.set(name, whole, place)


def _put(sizes: SizeCache, whole: Any, items: Any, more: Any) -> None:
    """`more` is a list to append, or new items by their index or key."""
    if isinstance(more, list):
        sizes.grow(whole, size_of(more))
        items.extend(more)
        return
    replaced = [items[at] for at in more if isinstance(items, list) or at in items]
    sizes.grow(whole, size_of(more) - size_of(replaced))
    for at, new in more.items():
        items[at] = new
