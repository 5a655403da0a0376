"""A cache keyed by shapely geometries, whose entries last as long as those geometries do."""

from collections.abc import Callable, Hashable
from functools import cache, wraps
from typing import Any, TypeVar, cast
from weakref import ref

F = TypeVar("F", bound=Callable[..., Any])

_MOST_RESULTS = 16  # for one set of geometries, with different other arguments


def _extract_geometries(items: tuple[Any, ...], geometries: list[Any]) -> tuple[Any, ...]:
    """Moves the geometries in nested tuples to the list, and leaves `...` in their places."""
    rest = []
    for item in items:
        if isinstance(item, tuple):
            item = _extract_geometries(item, geometries)
        elif _is_geometry(cast(Hashable, type(item))):
            geometries.append(item)
            item = ...
        rest.append(item)
    return tuple(rest)


@cache
def _is_geometry(cls: Hashable) -> bool:
    return hasattr(cls, "geom_type")


def cache_by_geometry(function: F) -> F:
    """Caches a pure function. Its result must not refer to the geometries, or they never die."""
    entries: dict[tuple[int, ...], tuple[dict[Any, Any], list[Any]]] = {}

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        geometries: list[Any] = []
        rest = _extract_geometries(arguments, geometries)
        if (key := tuple(map(id, geometries))) not in entries:
            entries[key] = {}, [ref(each, lambda _: entries.pop(key, None)) for each in geometries]
        results = entries[key][0]
        if rest not in results:
            if len(results) == _MOST_RESULTS:
                results.clear()
            results[rest] = function(*arguments)
        return results[rest]

    return cast(F, wrapper)
