"""Run-time helpers that read and write through a path such as `game.stock['sword'][0].price`."""

from collections.abc import Sequence
from typing import Any, Protocol

from engine.errors import Invalid
from engine.schema.field_types import ValueContext
from engine.schema.values import MAX_LENGTH, as_key, checked_copy, size_of, too_large, wrong_type
from engine.world.operations import check_joinable, item, list_index, plus, record_of

_MAX_CACHED_SIZES = 256


class Holder(Protocol):
    """Anything with named values: an entity, the game, a scene or a rule's locals."""

    def get(self, name: str) -> Any: ...
    def set(self, name: str, value: Any, context: ValueContext) -> None: ...
    def mark_changed(self, name: str) -> None:
        """Called as the named list or table is changed in place. It may refuse that."""


class DotStep(str):
    """A path step written as `.name`: a key if it follows a table, or a field after an entity."""

    source: str  # the text before the dot, for error messages


class SizeCache:
    """The total sizes of large lists and tables, so that a change need not recount them."""

    lasts = True  # one for the whole game, since overlays share the game's variables

    def __init__(self) -> None:
        # By id; holding the value prevents reuse of its id.
        self._sizes: dict[int, tuple[Any, int]] = {}

    def grow(self, root: Any, by: int) -> None:
        known = self._sizes.pop(id(root), None)
        size = (known[1] if known else size_of(root)) + by
        if size > MAX_LENGTH:
            raise too_large()
        if size > 32:
            self._sizes[id(root)] = root, size
        if len(self._sizes) > _MAX_CACHED_SIZES:
            del self._sizes[next(iter(self._sizes))]


def _last_holder(
    holder: Any, name: str, root: Any, path: Sequence[Any]
) -> tuple[Any, str, Any, Sequence[Any]]:
    """Rebases the four arguments on the last entity that the path passes through."""
    value = root
    for at, step in enumerate(path):
        if isinstance(step, DotStep) and not isinstance(value, dict):
            holder, name, rest = record_of(value, step.source), str(step), path[at + 1 :]
            if rest and isinstance(rest[0], DotStep) and holder.get(name) in (True, False):
                name, rest = f"{name}.{rest[0]}", rest[1:]  # `component.field`
            return _last_holder(holder, name, holder.get(name), rest)
        if at < len(path) - 1:
            value = item(value, step)
    return holder, name, root, path


def follow(value: Any, path: Sequence[Any]) -> Any:
    *_, value, path = _last_holder(None, "", value, path)
    for step in path:
        value = item(value, step)
    return value


def store(
    run: Any, holder: Holder, name: str, value: Any, add: bool, context: ValueContext
) -> None:
    if not add:
        holder.set(name, value, context)
    elif isinstance(root := holder.get(name), (list, dict)):
        _store_in(run, holder, name, root, (), value, add, context)
    else:
        holder.set(name, plus(root, value), context)


def store_at(
    run: Any,
    start: tuple[Any, str, Any],
    path: Sequence[Any],
    value: Any,
    add: bool,
    context: ValueContext,
) -> None:
    """`start` is (holder, name, value) for the path's first part. The holder may be None."""
    holder, name, root, path = _last_holder(*start, path)
    if holder is None:
        raise Invalid("This is not in a variable, so it cannot be set. Use <let> for a copy.")
    if path:
        _store_in(run, holder, name, root, path, value, add, context)
    else:
        store(run, holder, name, value, add, context)


def _store_in(
    run: Any,
    holder: Holder,
    name: str,
    root: Any,
    path: Sequence[Any],
    value: Any,
    add: bool,
    context: ValueContext,
) -> None:
    """Changes a list or table in place. That is safe, since every assignment stores a copy."""
    if is_stored := holder.get(name) is root:
        holder.mark_changed(name)
    sizes = run.scene.resource(SizeCache)
    old = follow(root, path) if add else None
    if isinstance(old, (list, dict)):
        check_joinable(old, value)
        _put(sizes, root, old, checked_copy(value, len(path)))
    else:
        items, new = follow(root, path[:-1]), plus(old, value) if add else value
        if not isinstance(items, (list, dict)):
            raise wrong_type("a list or a table", items)
        at = as_key(path[-1]) if isinstance(items, dict) else list_index(items, path[-1])
        _put(sizes, root, items, {at: checked_copy(new, len(path))})
    if not is_stored:  # a field such as a pair returns a copy, so write it back
        holder.set(name, root, context)


def _put(sizes: SizeCache, root: Any, items: Any, more: Any) -> None:
    """`more` is a list to append, or new items by their index or key."""
    if isinstance(more, list):
        sizes.grow(root, size_of(more))
        items.extend(more)
        return
    replaced = [items[at] for at in more if isinstance(items, list) or at in items]
    sizes.grow(root, size_of(more) - size_of(replaced))
    for at, new in more.items():
        items[at] = new
