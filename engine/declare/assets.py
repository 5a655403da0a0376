"""What has been read from files. Every game in the process shares it, until none needs it."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from engine.errors import Invalid

F = TypeVar("F", bound=Callable[..., Any])


@dataclass
class _Held:
    version: tuple[int, int]
    results: dict[Any, Any] = field(default_factory=dict)
    uses: set[str] = field(default_factory=set)  # other files that were read to make these


_held: dict[str, _Held] = {}
_reading: list[_Held] = []
_needs: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def asset(read: F) -> F:
    """Keeps what a function makes of a file, which is its first argument, until that changes."""

    @wraps(read)
    def shared(path: Path, *arguments: Any) -> Any:
        try:
            name, status = os.path.normpath(path.absolute()), path.stat()
        except OSError as error:
            raise Invalid(f"Cannot read '{path.name}': {error.strerror}.") from None
        version, key = (status.st_mtime_ns, status.st_size), (read, *arguments)
        if name not in _held or _held[name].version != version:
            _held[name] = _Held(version)
        held = _held[name]
        if _reading:
            _reading[-1].uses.add(name)
        if key not in held.results:
            _reading.append(held)
            try:
                held.results[key] = read(path, *arguments)
            finally:
                _reading.pop()
        return held.results[key]

    return cast(F, shared)


def keep(user: object, paths: Collection[Path]) -> None:
    """Says which files something needs now, and frees those that nothing does."""
    _needs[user] = {os.path.normpath(path.absolute()) for path in paths}
    needed = set().union(*_needs.values())
    needed.update(*(_held[name].uses for name in needed & _held.keys()))
    for name in _held.keys() - needed:
        del _held[name]


def held_files() -> set[Path]:
    return set(map(Path, _held))
