"""Imports the Python files beside a plugin or a bot, as modules of a package made for their folder.

The folder is never put on `sys.path`, so two games can each have a `helpers.py`, and a live edit
can run the files afresh.
"""

import builtins
import importlib.util
import sys
import zlib
from collections.abc import Collection, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE_PREFIX = "_plugins_"


def open_package(folder: Path, loaded: Collection[Path]) -> ModuleType:
    """Makes the folder's package afresh, and unloads its modules except the `loaded` files'."""
    name = f"{PACKAGE_PREFIX}{zlib.crc32(bytes(folder)):x}"
    for inner, module in modules_in(name).items():
        if Path(module.__file__ or "") not in loaded:  # another game's, which may be out of date
            del sys.modules[inner]
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    package = sys.modules[name] = ModuleType(name)
    package.__path__ = [str(folder)]
    vars(package)["__builtins__"] = _builtins_for(name, folder)
    return package


def modules_in(package: str) -> dict[str, ModuleType]:
    modules = list(sys.modules.items())
    return {name: module for name, module in modules if name.startswith(f"{package}.")}


def run_module(module: ModuleType) -> None:
    """Runs the source, since cached bytecode misses an edit that is made within the second."""
    package, path = sys.modules[module.__name__.partition(".")[0]], Path(module.__file__ or "")
    vars(module)["__builtins__"] = package.__builtins__
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


def _builtins_for(package: str, folder: Path) -> dict[str, Any]:
    """Built-ins in which `import helpers` means `from . import helpers`, for the folder's files."""

    @cache
    def is_in_folder(name: str) -> bool:
        """Whether to import from the folder. An installed or already imported module wins."""
        own = name not in sys.modules and PathFinder.find_spec(name, [str(folder)])
        if not own or not (usual := importlib.util.find_spec(name)):
            return bool(own)
        return bool(
            own.origin and usual.origin and Path(usual.origin).resolve() == Path(own.origin)
        )

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        # A list as `fromlist` means that C code, such as pickle's, is importing. It then looks the
        # name up in `sys.modules`, so that import must not be redirected.
        if not level and type(fromlist) is not list and is_in_folder(name.partition(".")[0]):
            globals, level = {"__package__": package}, 1
        return builtins.__import__(name, globals, locals, fromlist, level)

    return vars(builtins) | {"__import__": import_}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run_module(module)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(PACKAGE_PREFIX) else None
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin)
        return spec
