"""The bytes of a stored file: gzipped JSON that says what it is. gzip's checksum shows damage."""

import errno
import gzip
import io
import json
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.errors import Invalid
from engine.file_cache import LARGEST_FILE
from engine.world.codec import array_as_json
from engine.world.collector import collector_paused

VERSIONS = {"save": 2, "file of variables": 1, "owner": 1}
_DRAFT = ".foldlight-"  # begins the name of a file that is being written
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
    text = json.dumps(
        {"foldlight": what, "version": VERSIONS[what], **content},
        separators=(",", ":"),
        default=array_as_json,
    )
    return gzip.compress(_bounded(text.encode()), compresslevel=1, mtime=0)


@collector_paused()
def from_bytes(what: str, data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(
            _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_FILE + 1))
        )
        found, is_newer = content["foldlight"], content["version"] > VERSIONS[what]
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError):
        raise Invalid(f"It is damaged, or is not a {what}.") from None
    if found != what:
        raise Invalid(f"It is a {found}, and not a {what}.")
    if is_newer:
        raise Newer("A newer engine wrote it. Upgrade the engine.")
    return dict(content)


def write_atomically(path: Path, data: bytes, drafts: str = f"{_DRAFT}*.part") -> None:
    """Whenever the process or the machine stops, the file is either the old one or the new.

    Afterwards it clears away the `drafts` that a killed process has left in the folder.
    """
    path = path.resolve()
    while not _write_draft(path, data):
        pass
    for draft in path.parent.glob(drafts):
        with suppress(OSError):
            draft.unlink()


def _write_draft(path: Path, data: bytes) -> bool:
    """False if another process that was saving has cleared the draft away."""
    handle, draft = tempfile.mkstemp(".part", _DRAFT, path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    except FileNotFoundError:
        return False
    finally:
        Path(draft).unlink(missing_ok=True)
    return True
