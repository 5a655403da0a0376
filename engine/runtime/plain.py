"""Plain data: numbers, text, entities, and containers and arrays of those."""

import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np

from engine.world.codec import FACTORIES
from engine.world.entities import Entity, Record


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
    kind = type(value)
    if kind in (list, tuple, set, deque):
        return all(map(is_plain, value))
    if kind in (dict, Counter, OrderedDict, defaultdict):
        is_known = kind is not defaultdict or value.default_factory in FACTORIES.values()
        return is_known and all(map(is_plain, value.items()))
    if kind is np.ndarray:
        return not value.dtype.hasobject or is_plain(value.tolist())
    scalars = int, float, complex, bool, str, bytes, bytearray, Entity, type(None)
    return kind in scalars or isinstance(value, np.generic)


def fingerprint(value: Any) -> object:
    """Changes when any value does, also one that is changed in place."""
    try:
        return pickle.dumps(value if isinstance(value, np.ndarray) else plain(value))
    except Exception:  # such as a function or an open file
        return id(value)
