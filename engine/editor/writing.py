"""Saves the author's files, so that neither a crash nor a full disk can damage one."""

import os
import shutil
import tempfile
from pathlib import Path

from engine import file_cache
from engine.devtools.files import reporting_write_errors
from engine.editor.history import Changes
from engine.errors import Invalid


class NotSaved(Invalid):
    """A file could not be written, as on a full disk."""


def save(changes: Changes) -> None:
    """Every file is written in full beside its original, before any original is replaced."""
    copies: dict[Path, Path] = {}
    try:
        for path, (_, new) in changes.items():
            with reporting_write_errors(path):
                target = path.resolve()  # so that a symbolic link stays one
                if not os.access(target, os.W_OK):
                    raise Invalid(f"Cannot write {path}: it is read-only.")
                handle, name = tempfile.mkstemp(".part", f".{target.name}-", target.parent)
                copies[path] = Path(name)
                with os.fdopen(handle, "wb") as file:
                    file.write(new)
                    file.flush()
                    os.fsync(handle)
                shutil.copymode(target, name)
        for path, (old, _) in changes.items():
            with reporting_write_errors(path):
                if path.read_bytes() != old:
                    raise Invalid(f"{path.name} has just been changed outside the editor.")
        for path, copy in copies.items():
            with reporting_write_errors(path):
                copy.replace(path.resolve())
            file_cache.tracked[path] = file_cache.version_of(path)  # it is no outside edit
    except Invalid as error:
        raise NotSaved(str(error)) from None
    finally:
        for copy in copies.values():
            copy.unlink(missing_ok=True)
