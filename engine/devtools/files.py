"""File names, escaping, and creating folders without overwriting anything."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from engine.errors import Invalid

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_MAX_SLUG_LENGTH = 100  # bytes; file systems take 255


def slug(text: str) -> str:
    """The text's words in lower case, joined by hyphens. Empty if there are none."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text).lower().replace("'", ""))
    return "-".join(words).encode()[:_MAX_SLUG_LENGTH].decode(errors="ignore").strip("-")


def legal_in_xml(text: str) -> str:
    """Replaces the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)


def for_shell(path: Path) -> str:
    """The path, quoted for this platform's shell."""
    text = f"./{path}" if str(path).startswith("-") else str(path)
    if sys.platform == "win32":
        return subprocess.list2cmdline([text])
    return shlex.quote(text)


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror or error}.") from None


def is_empty_or_missing(folder: Path) -> bool:
    """Hidden entries, such as .git, do not count."""
    if not folder.is_dir():
        return not folder.exists()
    return all(entry.name.startswith(".") for entry in folder.iterdir())


def fill_folder(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Writes all the files or none. An existing hidden file, such as .gitignore, is left alone."""
    with reporting_write_errors(folder):
        if not is_empty_or_missing(Path(os.path.normpath(folder))):
            raise Invalid(f"{folder} is there already. Name a new folder, or an empty one.")
        folder.mkdir(parents=True, exist_ok=True)
        before = set(folder.iterdir())
        try:
            for name, data in files.items():
                if folder / name.parts[0] not in before:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(data)
        except OSError:
            for made in {folder / name.parts[0] for name in files} - before:
                shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
            raise
