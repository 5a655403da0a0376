"""Notices that a game's files have been saved.

It asks for each file by its name, so it does not matter how an editor puts the new one there.
"""

import time
from pathlib import Path

from engine.declare import assets

_SHARE = 0.02  # of the time, at most, goes on looking
_SETTLING = 0.02  # seconds for which files must stay the same, since a save is several writes


class Watcher:
    def __init__(self) -> None:
        self._seen: dict[Path, assets.Version] = {}
        self._due = 0.0

    def changed(self) -> set[Path]:
        """Each change is told once."""
        if (began := time.monotonic()) < self._due:
            return set()
        versions = {path: assets.version_of(path) for path in assets.noted}
        differing = {path: now for path, now in versions.items() if now != assets.noted[path]}
        self._due = began + max((time.monotonic() - began) / _SHARE, _SETTLING)
        is_settled, self._seen = differing == self._seen, differing
        if not is_settled:
            return set()
        assets.noted.update(differing)
        return set(differing)
