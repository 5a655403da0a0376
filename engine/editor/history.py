"""Undo and redo, across files, that keep what a text editor has changed in between."""

import zlib
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from engine import file_cache
from engine.document import XmlFile
from engine.errors import Invalid, unreadable

Changes = Mapping[Path, tuple[bytes, bytes]]  # each file's data, before and after


class Step:
    def __init__(self, label: str, changes: Changes) -> None:
        self.label = label
        self._packed = {
            path: [zlib.compress(data, 1) for data in versions]
            for path, versions in changes.items()
        }

    def changes(self, is_undo: bool) -> Changes:
        """What doing or undoing this step would do to the files as they are now."""
        changes = {}
        for path, packed in self._packed.items():
            old, new = map(zlib.decompress, packed[::-1] if is_undo else packed)
            try:
                current = file_cache.contents(path)
            except OSError as error:
                raise unreadable(path.name, error) from None
            changes[path] = current, new if current == old else _merged(path, old, new, current)
        return changes


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: list[str]  # what replaces the lines from `start` to `end`


def _hunks(old: list[str], new: list[str]) -> Iterator[_Hunk]:
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield _Hunk(start, end, new[first:last])


def _merged(path: Path, old: bytes, new: bytes, current: bytes) -> bytes:
    """Makes the change from `old` to `new` in a file that has since become `current`."""
    files = [XmlFile.decode(path, data) for data in (old, new, current)]
    lines, *versions = (file.text.splitlines(keepends=True) for file in files)
    hunks = sorted(hunk for version in versions for hunk in _hunks(lines, version))
    merged, done = [], 0
    for start, end, replacement in hunks:
        if start < done:
            raise Invalid(f"Those lines of {path.name} have since been changed outside the editor.")
        merged += lines[done:start] + replacement
        done = end
    return "".join(merged + lines[done:]).encode(files[2].encoding, "xmlcharrefreplace")
