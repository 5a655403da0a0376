"""What has been read from files. Every game in the process shares it, until none needs it."""

import errno
import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from engine.errors import unreadable

F = TypeVar("F", bound=Callable[..., Any])


LARGEST_FILE = 200_000_000  # bytes

Version = tuple[int, ...] | None  # None for a file that is not there


@dataclass
class _Entry:
    version: Version
    results: dict[Any, Any] = field(default_factory=dict)
    dependencies: dict[str, Version] = field(default_factory=dict)  # other files read to make these

    def is_current(self, version: Version) -> bool:
        others = (
            version_of(Path(name)) == recorded for name, recorded in self.dependencies.items()
        )
        return version == self.version and all(others)


_entries: dict[str, _Entry] = {}
_is_pinned = False
_reading: list[_Entry] = []
noted: dict[Path, Version] = {}  # each file that has been read or looked for, as it first was
_retained: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def _key(path: Path) -> str:
    return os.path.normpath(path.absolute())


def full_path(path: Path) -> Path:
    """Absolute and with no `..`, but with its links unresolved."""
    return Path(_key(path))


def _version(status: os.stat_result) -> Version:
    return status.st_mtime_ns, status.st_size, status.st_ino


def version_of(path: Path) -> Version:
    try:
        return _version(path.stat())
    except (OSError, ValueError):
        return None


def contents(path: Path) -> bytes:
    """Raises OSError, as `read_bytes` does, and also for a file that is too large."""
    if path.stat().st_size > LARGEST_FILE:
        raise OSError(errno.EFBIG, f"A file can be at most {LARGEST_FILE // 10**6} MB")
    return path.read_bytes()


def decoded(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), "replace")


def note(path: Path) -> None:
    """Says that a game depends on a file, so that it can be watched and packed."""
    if (path := full_path(path)) not in noted:
        noted[path] = version_of(path)


def pin(is_pinned: bool) -> None:
    """While files are watched, what was read stays as it is until it is forgotten."""
    global _is_pinned
    _is_pinned = is_pinned


def forget(paths: Collection[Path]) -> Callable[[], None]:
    """Drops what was made of these files, or with their help. The result undoes that."""
    names, before = set(map(_key, paths)), dict(_entries)
    while stale := {
        name
        for name, entry in _entries.items()
        if name in names or entry.dependencies.keys() & names
    }:
        names |= stale
        for name in stale:
            del _entries[name]
    return lambda: _entries.update(before)


def asset(read: F) -> F:
    """Keeps what a function makes of a file, which is its first argument, until that changes."""

    @wraps(read)
    def cached(path: Path, *arguments: Any) -> Any:
        name, key = _key(path), (read, *arguments)
        if not (_is_pinned and name in _entries):
            note(path)
            try:
                status = path.stat()
            except OSError as error:
                raise unreadable(path.name, error) from None
            if name not in _entries or not _entries[name].is_current(_version(status)):
                _entries[name] = _Entry(_version(status))
        entry = _entries[name]
        if _reading and _reading[-1] is not entry:
            _reading[-1].dependencies |= {**entry.dependencies, name: entry.version}
        if key not in entry.results:
            _reading.append(entry)
            try:
                entry.results[key] = read(path, *arguments)
            finally:
                _reading.pop()
        return entry.results[key]

    return cast(F, cached)


def hold(user: object, path: Path) -> None:
    """Says that something needs this file too, for as long as it lives."""
    _retained.setdefault(user, set()).add(_key(path))


def retain_only(user: object, paths: Collection[Path]) -> None:
    """Says which files something needs now, and frees those that nothing does."""
    _retained[user] = set(map(_key, paths))
    free_unneeded()


def free_unneeded() -> None:
    needed = set().union(*_retained.values())
    needed.update(*(_entries[name].dependencies for name in needed & _entries.keys()))
    for name in _entries.keys() - needed:
        del _entries[name]


def held_files() -> set[Path]:
    return set(map(Path, _entries))
