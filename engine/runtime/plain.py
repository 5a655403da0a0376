"""Plain data: numbers, text, entities, and containers and arrays of those."""

import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from engine.world.codec import FACTORIES
from engine.world.entities import Entity, Record

MUTABLE = list, dict, set, deque, bytearray, np.ndarray
Keys = tuple[Hashable, ...]  # the way into nested lists and dicts


def plain(value: Any) -> Any:
    if value is None or type(value) in (int, str, bool):
        return value
    if isinstance(value, Entity):
        value = value._record
    if isinstance(value, Record):
        return ("entity", value.serial) if value.alive else None
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, set | frozenset):  # whose order differs from one process to the next
        return sorted(map(plain, value), key=repr)
    if isinstance(value, float):
        return int(value) if value.is_integer() else value  # -0.0, 0.0 and 0 are one number
    return list(map(plain, value)) if isinstance(value, (list, tuple, deque)) else value


def is_plain(value: Any) -> bool:
    """Whether it comes back from a save as it was. A subclass, such as a named tuple, does not."""
    cls = type(value)
    if cls in (list, tuple, set, deque):
        return all(map(is_plain, value))
    if cls in (dict, Counter, OrderedDict, defaultdict):
        is_known = cls is not defaultdict or value.default_factory in FACTORIES.values()
        return is_known and all(map(is_plain, value.items()))
    if cls is np.ndarray:
        return not value.dtype.hasobject or is_plain(value.tolist())
    scalars = int, float, complex, bool, str, bytes, bytearray, Entity, type(None)
    return cls in scalars or isinstance(value, np.generic)


def fingerprint(value: Any) -> object:
    """Changes when any value does, also one that is changed in place."""
    try:
        return pickle.dumps(value if isinstance(value, np.ndarray) else plain(value))
    except Exception:  # such as a function or an open file
        return id(value)


def find_aliases(root: dict[str, Any]) -> list[tuple[Keys, Keys]]:
    """Each further way to one container, with the shortest way. A save holds copies instead."""
    aliases, shortest = [], dict[int, Keys]()
    queue: list[tuple[Keys, Any]] = [((), root)]
    for keys, value in queue:
        if (first := shortest.setdefault(id(value), keys)) != keys:
            aliases.append((keys, first))
        elif isinstance(value, dict | list | deque):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            queue += [((*keys, key), item) for key, item in items if isinstance(item, MUTABLE)]
    return aliases


def restore_aliases(root: dict[str, Any], aliases: list[tuple[Keys, Keys]]) -> None:
    for (*outer, last), first in aliases:
        with suppress(LookupError, TypeError):  # the plugin has been edited
            reduce(getitem, outer, root)[last] = reduce(getitem, first, root)  # type: ignore[arg-type, index]
