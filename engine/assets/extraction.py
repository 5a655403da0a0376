"""Temporary files for images that are held in other files, or are made from them."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory


@cache
def _temp_folder() -> TemporaryDirectory[str]:
    """Sprites and resvg read files, so what they need is written here until the process ends."""
    return TemporaryDirectory(prefix="engine-")


def is_extracted_image(path: Path) -> bool:
    """Whether a file is the temporary copy of an image that is embedded in another file."""
    return path.parent == Path(_temp_folder().name)


@lru_cache(maxsize=256)
def extracted(name: str) -> Path:
    return Path(_temp_folder().name, name)


def extract(data: bytes, suffix: str = "") -> Path:
    """Writes a temporary file, which is named by its content."""
    path = extracted(hashlib.sha256(data).hexdigest()[:24] + suffix)
    if not path.exists():
        path.write_bytes(data)
    return path
