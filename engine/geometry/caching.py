"""Keeps what has been worked out about areas for as long as those areas live."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import ref

F = TypeVar("F", bound=Callable[..., Any])

_MOST_RESULTS = 16  # for the same areas


def _without_areas(item: Any, areas: list[Any]) -> Any:
    if isinstance(item, tuple):
        return tuple([_without_areas(inner, areas) for inner in item])
    if hasattr(type(item), "geom_type"):
        areas.append(item)
        return ...
    return item


def remembered(function: F) -> F:
    """For a pure function of shapely areas, perhaps in tuples, whose result holds none of them."""
    known: dict[tuple[int, ...], tuple[dict[Any, Any], list[Any]]] = {}

    @wraps(function)
    def recall(*arguments: Any) -> Any:
        areas: list[Any] = []
        rest = _without_areas(arguments, areas)
        if (key := tuple(map(id, areas))) not in known:
            known[key] = {}, [ref(area, lambda _: known.pop(key, None)) for area in areas]
        results = known[key][0]
        if rest not in results:
            if len(results) == _MOST_RESULTS:
                results.clear()
            results[rest] = function(*arguments)
        return results[rest]

    return cast(F, recall)
