"""Notices that a game's files have been saved.

Each file is polled by name, so it does not matter whether an editor overwrites or replaces it.
"""

import time
from pathlib import Path

from engine import file_cache

_POLLING_SHARE = 0.02  # the largest fraction of time to spend on polling
_DEBOUNCE = 0.02  # seconds for which files must stay the same, as saving may take several writes


class FileWatcher:
    def __init__(self) -> None:
        self._last_differing: dict[Path, file_cache.Version] = {}
        self._next_poll = 0.0

    def changed(self) -> set[Path]:
        """The files that have changed. Each change is returned once."""
        if (began := time.monotonic()) < self._next_poll:
            return set()
        versions = {path: file_cache.version_of(path) for path in file_cache.tracked}
        differing = {path: now for path, now in versions.items() if now != file_cache.tracked[path]}
        self._next_poll = began + max((time.monotonic() - began) / _POLLING_SHARE, _DEBOUNCE)
        is_settled, self._last_differing = differing == self._last_differing, differing
        if not is_settled:
            return set()
        file_cache.tracked.update(differing)
        return set(differing)
