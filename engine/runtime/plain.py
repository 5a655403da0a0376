"""Compares and checks plain data: numbers, text, entities, and containers and arrays of those."""

import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from engine.schema.markup import Markup
from engine.world.codec import FACTORIES, is_generator, is_vector
from engine.world.entities import Entity, Record

MUTABLE = list, dict, set, deque, bytearray, np.ndarray
Keys = tuple[Hashable, ...]  # a path of keys into nested lists and dicts


def canonical(value: Any) -> Any:
    """A form of a value whose `repr` is the same for equal values, in every process."""
    if value is None or type(value) in (int, str, bool):
        return value
    if isinstance(value, Entity):
        value = value._record
    if isinstance(value, Record):
        return ("entity", value.serial) if value.alive else None
    if isinstance(value, (np.ndarray, np.generic)):
        return canonical(value.tolist())
    if isinstance(value, dict):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, set | frozenset):  # a set's order differs between processes
        return sorted(map(canonical, value), key=repr)
    if isinstance(value, float):
        return int(value) if value.is_integer() else value  # -0.0, 0.0 and 0 are one number
    return list(map(canonical, value)) if isinstance(value, (list, tuple, deque)) else value


def is_plain(value: Any) -> bool:
    """Whether a value survives a save unchanged. A subclass, such as a named tuple, does not."""
    cls = type(value)
    if cls in (list, tuple, set, deque):
        return all(map(is_plain, value))
    if cls in (dict, Counter, OrderedDict, defaultdict):
        is_known = cls is not defaultdict or value.default_factory in FACTORIES.values()
        return is_known and all(map(is_plain, value.items()))
    if cls is np.ndarray:
        return not value.dtype.hasobject or is_plain(value.tolist())
    scalars = int, float, complex, bool, str, bytes, bytearray, Entity, type(None)
    is_scalar = cls in scalars or isinstance(value, np.generic | Markup)
    return is_scalar or is_vector(value) or is_generator(value)


def fingerprint(value: Any) -> object:
    """A value to compare later, to see whether the original has changed, even in place."""
    try:
        return pickle.dumps(value if isinstance(value, np.ndarray) else canonical(value))
    except Exception:  # such as a function or an open file
        return id(value)


def find_aliases(root: dict[str, Any]) -> list[tuple[Keys, Keys]]:
    """Finds containers that are reachable by several paths, which a save would duplicate.

    Returns each extra path, paired with the shortest path to the same container.
    """
    aliases, shortest = [], dict[int, Keys]()
    queue: list[tuple[Keys, Any]] = [((), root)]
    for keys, value in queue:
        if (first := shortest.setdefault(id(value), keys)) != keys:
            aliases.append((keys, first))
        elif isinstance(value, dict | list | deque):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            queue += [
                ((*keys, key), item)
                for key, item in items
                if isinstance(item, MUTABLE) or is_generator(item)
            ]
    return aliases


def restore_aliases(root: dict[str, Any], aliases: list[tuple[Keys, Keys]]) -> None:
    for (*outer, last), first in aliases:
        with suppress(LookupError, TypeError):  # the path is gone if the plugin has been edited
            reduce(getitem, outer, root)[last] = reduce(getitem, first, root)  # type: ignore[arg-type, index]
