"""Caches what is loaded from files. Games share the cache, and unused entries are evicted."""

import errno
import json
import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from engine.errors import GameError, unreadable

P = ParamSpec("P")
T = TypeVar("T")

MAX_FILE_SIZE = 200_000_000  # bytes

Version = tuple[int, ...] | None  # modification time, size and inode; None if missing


@dataclass(eq=False)
class _Entry:
    """One version of a file. Each reader keeps its results for as long as the entry lives."""

    version: Version
    dependencies: dict[str, Version] = field(default_factory=dict)  # other files that were read
    parts: dict[Hashable, Any] = field(default_factory=dict)  # see `reuse`
    old_parts: dict[Hashable, Any] = field(default_factory=dict)  # the previous version's `parts`

    def is_current(self, version: Version) -> bool:
        unchanged = (
            version_of(Path(name)) == recorded for name, recorded in self.dependencies.items()
        )
        return version == self.version and all(unchanged)


_entries: dict[str, _Entry] = {}
_latest: WeakValueDictionary[str, _Entry] = WeakValueDictionary()  # finds invalidated ones too
_is_pinned = False
_substitutes: dict[str, bytes] = {}  # see `substituting`
_reading: list[_Entry] = []  # the loads in progress, outermost first
tracked: dict[Path, Version] = {}  # every file read or looked for, with its first version seen
_retained: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # what each owner keeps cached


def _key(path: Path) -> str:
    return os.path.normpath(path.absolute())


def full_path(path: Path) -> Path:
    """An absolute path with no `..`. Symbolic links are not resolved."""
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
    if _substitutes and (data := _substitutes.get(_key(path))) is not None:
        return data
    if path.stat().st_size > MAX_FILE_SIZE:
        raise OSError(errno.EFBIG, f"A file can be at most {MAX_FILE_SIZE // 10**6} MB")
    return path.read_bytes()


def decoded(data: bytes) -> str:
    """Decodes UTF-8 or UTF-16, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), "replace")


def track(path: Path) -> None:
    """Records that a game depends on a file, so that live editing and packing include it.

    A load in progress depends on it too, even if it is missing: it may turn up.
    """
    if (path := full_path(path)) not in tracked:
        tracked[path] = version_of(path)
    if _reading:
        _reading[-1].dependencies[str(path)] = version_of(path)


def pin(is_pinned: bool) -> None:
    """While pinned, entries are not checked against the disk. The file watcher invalidates them."""
    global _is_pinned
    _is_pinned = is_pinned


def invalidate(paths: Collection[Path]) -> Callable[[], None]:
    """Drops the entries of these files and of their dependents. Returns an undo function."""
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


@contextmanager
def substituting(files: Mapping[Path, bytes]) -> Iterator[None]:
    """Within the block these files read as if they held this data, so an edit can be tried.

    What was read stays cached, unless the block raises.
    """
    restore = invalidate(files)
    _substitutes.update({_key(path): data for path, data in files.items()})
    try:
        yield
    except BaseException:
        invalidate(files)
        restore()
        raise
    finally:
        _substitutes.clear()


def file_reader(
    read: Callable[Concatenate[Path, P], T],
) -> Callable[Concatenate[str | os.PathLike[str], P], T]:
    """Caches a function whose first argument is a path, until that file changes.

    The file is watched for live edits and goes into packs. Callers share the result.
    """
    # Held here and not in the entries, so that reloading a plugin frees its old reader's results.
    results: WeakKeyDictionary[_Entry, dict[Any, T]] = WeakKeyDictionary()

    @wraps(read)
    def cached(file: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        path = file if isinstance(file, Path) else Path(getattr(file, "path", file))
        name, key = _key(path), (*arguments, *options.items())
        if not (_is_pinned and name in _entries):
            track(path)
            try:
                status = path.stat()
            except OSError as error:
                raise unreadable(path.name, error) from None
            if name not in _entries or not _entries[name].is_current(_version(status)):
                old_parts = old.parts if (old := _latest.get(name)) else {}
                _entries[name] = _latest[name] = _Entry(_version(status), old_parts=old_parts)
        entry = _entries[name]
        known = results.setdefault(entry, {})
        if key not in known:
            _reading.append(entry)
            try:
                known[key] = read(path, *arguments, **options)
            except Exception as error:
                if not isinstance(error, GameError):
                    error.add_note(f"while reading '{path.name}'")
                raise
            finally:
                _reading.pop()
        if _reading and _reading[-1] is not entry:
            _reading[-1].dependencies |= {**entry.dependencies, name: entry.version}
        return known[key]

    return cached


def reuse(key: Hashable, make: Callable[[], T]) -> T:
    """Within a `file_reader`, keeps a costly part of its work for the next version of the file.

    So a live edit redoes only what it changed. `key` holds all that the result depends on.
    """
    if not _reading:
        return make()
    entry = _reading[-1]
    if key not in entry.parts:
        entry.parts[key] = entry.old_parts[key] if key in entry.old_parts else make()
    return cast(T, entry.parts[key])


def retain(owner: object, path: Path) -> None:
    """Keeps a file's entry in the cache for as long as `owner` lives."""
    _retained.setdefault(owner, set()).add(_key(path))


def retain_only(owner: object, paths: Collection[Path]) -> None:
    """Replaces the set of files that `owner` needs, and evicts those that nobody needs."""
    _retained[owner] = set(map(_key, paths))
    evict_unused()


def evict_unused() -> None:
    needed = set().union(*_retained.values())
    needed.update(*(_entries[name].dependencies for name in needed & _entries.keys()))
    for name in _entries.keys() - needed:
        del _entries[name]


def cached_files() -> set[Path]:
    return set(map(Path, _entries))
