"""The bytes of a stored file: gzipped JSON that says what it is. gzip's checksum shows damage."""

import errno
import gzip
import io
import json
import os
import tempfile
import zlib
from pathlib import Path
from typing import Any

from engine.declare.assets import LARGEST_FILE
from engine.errors import Invalid
from engine.world.collector import collector_paused

VERSION = 1
MOST_VALUES = 10_000_000  # in its JSON, where an array of numbers is one; each becomes an object


class Newer(Invalid):
    """A later engine wrote the file."""


def _bounded(data: bytes) -> bytes:
    """Writing checks too, so that a good file is never replaced by one that would be refused."""
    if len(data) > LARGEST_FILE or sum(map(data.count, b",[{")) > MOST_VALUES:
        limits = f"{LARGEST_FILE // 10**6} MB unpacked, and {MOST_VALUES:,} values"
        raise OSError(errno.EFBIG, f"It can hold at most {limits}")
    return data


def to_bytes(what: str, content: dict[str, Any]) -> bytes:
    text = json.dumps({"foldlight": what, "version": VERSION, **content}, separators=(",", ":"))
    return gzip.compress(_bounded(text.encode()), compresslevel=1, mtime=0)


@collector_paused()
def from_bytes(what: str, data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(
            _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_FILE + 1))
        )
        found, is_newer = content["foldlight"], content["version"] > VERSION
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError):
        raise Invalid(f"It is damaged, or is not a {what}.") from None
    if found != what:
        raise Invalid(f"It is a {found}, and not a {what}.")
    if is_newer:
        raise Newer("A newer engine wrote it. Upgrade the engine.")
    return dict(content)


def write_atomically(path: Path, data: bytes) -> None:
    """Whenever the process or the machine stops, the file is either the old one or the new."""
    path = path.resolve()
    handle, draft = tempfile.mkstemp(".part", ".", path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
