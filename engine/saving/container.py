"""The format of stored files: gzipped JSON with a type and a version. gzip's CRC shows damage."""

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
from engine.file_cache import MAX_FILE_SIZE
from engine.world.codec import array_as_json
from engine.world.collector import gc_paused

VERSIONS = {"save": 2, "file of variables": 1, "owner": 1}
_TEMP_PREFIX = ".foldlight-"
MAX_VALUES = 10_000_000  # JSON values, since each becomes a Python object; an array counts once


class NewerVersion(Invalid):
    """The file was written by a later version of the engine."""


def _check_size(data: bytes) -> bytes:
    """Checked on writing too, so that a good file is never replaced by one too large to read."""
    if len(data) > MAX_FILE_SIZE or sum(map(data.count, b",[{")) > MAX_VALUES:
        limits = f"{MAX_FILE_SIZE // 10**6} MB unpacked, and {MAX_VALUES:,} values"
        raise OSError(errno.EFBIG, f"It can hold at most {limits}")
    return data


def to_bytes(file_type: str, content: dict[str, Any]) -> bytes:
    text = json.dumps(
        {"foldlight": file_type, "version": VERSIONS[file_type], **content},
        separators=(",", ":"),
        default=array_as_json,
    )
    return gzip.compress(_check_size(text.encode()), compresslevel=1, mtime=0)


@gc_paused()
def from_bytes(file_type: str, data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(
            _check_size(gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_SIZE + 1))
        )
        actual_type, is_newer = content["foldlight"], content["version"] > VERSIONS[file_type]
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError):
        raise Invalid(f"It is damaged, or is not a {file_type}.") from None
    if actual_type != file_type:
        raise Invalid(f"It is a {actual_type}, and not a {file_type}.")
    if is_newer:
        raise NewerVersion("A newer engine wrote it. Upgrade the engine.")
    return dict(content)


def write_atomically(path: Path, data: bytes, leftovers: str = f"{_TEMP_PREFIX}*.part") -> None:
    """Even after a crash or a power cut, the file holds either the old data or the new.

    `leftovers` is a glob for the temporary files of killed processes, which are deleted.
    """
    path = path.resolve()
    while not _replace_file(path, data):
        pass
    for temp in path.parent.glob(leftovers):
        with suppress(OSError):
            temp.unlink()


def _replace_file(path: Path, data: bytes) -> bool:
    """False if another process deleted the temporary file as a leftover. The caller retries."""
    handle, temp = tempfile.mkstemp(".part", _TEMP_PREFIX, path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        Path(temp).replace(path)
    except FileNotFoundError:
        return False
    finally:
        Path(temp).unlink(missing_ok=True)
    return True
