"""Finds installed packages' folders, and writes paths that still hold when a game is moved."""

import os
from importlib.util import find_spec
from pathlib import Path

from engine.errors import Invalid

_PACKAGE_PREFIX = "package:"
_folders: dict[str, Path] = {}  # by package name: every folder that `package_folder` has found


def package_folder(name: str) -> Path:
    """The folder of an installed package. None of its Python is run."""
    top, *inner = parts = name.split(".")
    if not all(map(str.isidentifier, parts)):
        raise Invalid(f"'{name}' is not a package's name. Write it as you would after 'import'.")
    found = None if top == "__main__" else find_spec(top)
    locations = (found and found.submodule_search_locations) or ()
    for folder in (Path(location, *inner).absolute() for location in locations):
        if folder.is_dir():
            _folders[name] = folder
            return folder
    raise Invalid(f"The package '{name}' is not installed.")


def package_of(path: Path) -> str | None:
    """The package that holds a file, among those that `package_folder` has found so far."""
    return next((name for name, at in _folders.items() if path.is_relative_to(at)), None)


def portable_path(folder: Path, path: Path) -> str:
    """`path` relative to its package, or else to the game's `folder`. Absolute on another drive."""
    if package := package_of(path):
        return f"{_PACKAGE_PREFIX}{package}/{path.relative_to(_folders[package]).as_posix()}"
    same_drive = path.absolute().drive.lower() == folder.absolute().drive.lower()
    return (Path(os.path.relpath(path, folder)) if same_drive else path.absolute()).as_posix()


def from_portable_path(folder: Path, text: str) -> Path:
    if not text.startswith(_PACKAGE_PREFIX):
        return folder / text
    package, _, inner = text.removeprefix(_PACKAGE_PREFIX).partition("/")
    return package_folder(package) / inner
