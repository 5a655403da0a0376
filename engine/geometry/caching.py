"""A cache keyed by shapely geometries, whose entries last as long as those geometries do."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import ref

F = TypeVar("F", bound=Callable[..., Any])

_MOST_RESULTS = 16  # for one set of geometries, with different other arguments


def _extract_geometries(item: Any, geometries: list[Any]) -> Any:
    """Moves the geometries in nested tuples to the list, and leaves `...` in their places."""
    if isinstance(item, tuple):
        return tuple([_extract_geometries(inner, geometries) for inner in item])
    if hasattr(type(item), "geom_type"):
        geometries.append(item)
        return ...
    return item


def cache_by_geometry(function: F) -> F:
    """Caches a pure function. Its result must not refer to the geometries, or they never die."""
    cache: dict[tuple[int, ...], tuple[dict[Any, Any], list[Any]]] = {}

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        geometries: list[Any] = []
        rest = _extract_geometries(arguments, geometries)
        if (key := tuple(map(id, geometries))) not in cache:
            cache[key] = {}, [ref(each, lambda _: cache.pop(key, None)) for each in geometries]
        results = cache[key][0]
        if rest not in results:
            if len(results) == _MOST_RESULTS:
                results.clear()
            results[rest] = function(*arguments)
        return results[rest]

    return cast(F, wrapper)
