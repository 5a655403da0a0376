"""Runs a game's plugins, and registers what they declare."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from weakref import WeakKeyDictionary

from engine import file_cache
from engine.compiler.folder_imports import PACKAGE_PREFIX, modules_in, open_package, run_module
from engine.document import Element
from engine.errors import Invalid
from engine.schema.field_types import FileType, ValueContext
from engine.schema.registry import Registry
from engine.schema.spec import spec_of

# The version that each imported module's file had when a game first used the module.
_versions: WeakKeyDictionary[ModuleType, file_cache.Version] = WeakKeyDictionary()
_running: set[Path] = set()  # the plugin files whose top level is being run


def load_plugin(element: Element, registry: Registry) -> None:
    """Does what `<plugin>` says."""
    if ("file" in element.attributes) == ("module" in element.attributes):
        raise Invalid("<plugin> takes one of 'file' and 'module'.")
    try:
        if "file" in element.attributes:
            context = ValueContext(element.origin.source.path.parent)
            path = FileType().accept(element.attributes["file"], context).path.resolve()
            module = _already_imported(path) or _run_file(path, registry)
        else:
            module = _import(element.attributes["module"].strip(), registry)
    except Exception as error:
        if located := registry.locate_in_plugin(error):
            raise located from error
        if isinstance(error, Invalid):
            raise
        raise Invalid(f"The plugin cannot be loaded: {error}.") from error
    add_plugins([module], registry)


def add_plugins(plugins: Iterable[object], registry: Registry) -> None:
    """Registers modules, or modules by name, and single marked classes and functions."""
    for plugin in plugins:
        if isinstance(plugin, str):
            plugin = _import(plugin, registry)
        if not (isinstance(plugin, ModuleType) or spec_of(plugin)):
            raise Invalid(
                "A plugin is a module, or a class or function with a decorator such as "
                f"@engine.component, not {plugin!r}."
            )
        members = list(vars(plugin).values()) if isinstance(plugin, ModuleType) else [plugin]
        specs = [spec for spec in map(spec_of, members) if spec and not spec.is_built_in]
        modules = [plugin, *(sys.modules.get(spec.target.__module__) for spec in specs)]
        files = filter(None, (getattr(module, "__file__", None) for module in modules))
        registry.plugin_paths += {*map(Path, files)} - {*registry.plugin_paths}
        registry.has_plugins = True
        registry.collect(members)


def _already_imported(path: Path) -> ModuleType | None:
    """The module that a test or script has imported from this file, so both see one set of classes.

    None once the file has changed, since the module is then out of date.
    """
    stems = (path.stem, "__main__")
    for name, module in list(sys.modules.items()):
        if name.rpartition(".")[2] in stems and not name.startswith(PACKAGE_PREFIX):
            file, version = getattr(module, "__file__", None), file_cache.version_of(path)
            if file and Path(file).resolve() == path:
                return module if _versions.setdefault(module, version) == version else None
    return None


def _run_file(path: Path, registry: Registry) -> ModuleType:
    """Runs a plugin afresh, in the package of its folder."""
    if path in _running:
        raise Invalid(
            "This plugin loads its own game as it is imported. "
            'Put that under: if __name__ == "__main__":'
        )
    package = open_package(path.parent, registry.plugin_paths).__name__
    for module in modules_in(package).values():
        if Path(module.__file__ or "") == path:  # an earlier plugin imported it
            return module
    registry.plugin_paths.append(path)
    module = sys.modules[f"{package}.{path.stem}"] = ModuleType(f"{package}.{path.stem}")
    module.__file__, module.__package__ = str(path), package
    _running.add(path)
    try:
        run_module(module)
    except Exception as error:
        registry.plugin_paths += _failing_files(error, package)
        raise
    finally:
        _running.remove(path)
        siblings = modules_in(package).values()
        registry.plugin_paths += [Path(m.__file__) for m in siblings if m.__file__]
        registry.plugin_modules += siblings
    return module


def _failing_files(error: Exception, package: str) -> Iterator[Path]:
    """The plugin files in a traceback. A module that fails to import is not in `sys.modules`."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").startswith(package):
            yield Path(frame.f_code.co_filename)
    if isinstance(error, SyntaxError) and error.filename and error.filename.endswith(".py"):
        yield Path(error.filename)


def _import(name: str, registry: Registry) -> ModuleType:
    top = name.partition(".")[0]
    if top in sys.modules:  # a running script has no spec to find
        paths = getattr(sys.modules[top], "__path__", ())
    elif found := importlib.util.find_spec(top):
        paths = found.submodule_search_locations or [found.origin or name]
    else:
        raise Invalid(f"The module '{name}' is not installed. For a file, write file=\"….py\".")
    registry.plugin_paths += map(Path, paths)
    return importlib.import_module(name)
