"""Follows a game's includes and loads its plugins."""

import importlib
import importlib.util
import sys
import traceback
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from engine import file_cache
from engine.compiler.elements import FORMAT, MAX_DEPTH
from engine.compiler.libraries import library_file, merge_with_libraries
from engine.document import Element, XmlFile, read_xml
from engine.errors import GameError, Invalid, Origin, Problem, Report, Source
from engine.schema.field_types import NO_CONTEXT, FileType, ValueContext, WholeNumber
from engine.schema.registry import Registry


def read_game(path: Path, registry: Registry, report: Report) -> Element:
    """Reads the `<game>`, inserts each included file's content, and loads the plugins."""
    root = _read(path, "game", report)
    root.children = merge_with_libraries(
        list(_with_includes(root, [path.resolve()], set(), report))
    )
    failures = Report()
    for element in root.children:
        if element.tag == "plugin":
            with failures.catching(element.origin):
                _load_plugin(element, registry)
    failures.raise_any()  # stop here, or all that uses a failed plugin would be reported too
    return root


def read_game_file(path: Path, report: Report) -> Element:
    """Reports the mistakes after which parsing can continue, and raises the others."""
    file_cache.track(path)
    try:
        root = read_xml(path, MAX_DEPTH, report)
    except OSError as error:
        raise GameError(Problem(f"{path}: Cannot read the file: {error.strerror}.")) from None
    file = root.origin.source
    assert isinstance(file, XmlFile)
    if file.entities:
        line, _ = file.position(file.text.index("<!ENTITY"))
        origin = Origin(Source(path, lambda: file.text), line)
        raise GameError(Problem("Game files cannot declare XML entities. Use a <var>.", origin))
    for element in root.walk():
        for name in [name for name in element.attributes if ":" in name]:
            if name.startswith(("xsi:", "xml:")):  # such as the schema location, for text editors
                del element.attributes[name]
        if element.text:
            message = f"<{element.tag}> cannot hold loose text. Values go in attributes."
            report.add(file.origin_of_text(element), message)
    return root


def _read(path: Path, tag: str, report: Report) -> Element:
    root = read_game_file(path, report)
    if root.tag != tag:
        what = "a game file" if tag == "game" else "an included file"
        hint = " Name the game that includes it." * (root.tag == "library")
        message = f"The root of {what} is <{tag}>, not <{root.tag}>.{hint}"
        raise GameError(Problem(message, root.origin))
    written = root.attributes.get("format", "").strip()
    if written.isdecimal() and WholeNumber().parse(written[:9], NO_CONTEXT) > FORMAT:
        message = f"This file is in format {written}, and this engine reads up to {FORMAT}."
        raise GameError(Problem(f"{message} Upgrade the engine.", root.origin.at("format")))
    return root


def _with_includes(
    root: Element, chain: list[Path], done: set[Path], report: Report
) -> Iterator[Element]:
    """Yields the children, each `<include>` followed by its file's. `chain` detects cycles."""
    for element in root.children:
        yield element
        if element.tag != "include":
            continue
        with report.catching(element.origin):
            if ("file" in element.attributes) == ("library" in element.attributes):
                raise Invalid("<include> takes one of 'file' and 'library'.")
            file = _file(element) if "file" in element.attributes else library_file(element)
            path = file.resolve()
            if path in chain:
                cycle = " → ".join(link.name for link in [*chain[chain.index(path) :], path])
                raise Invalid(f"These files include each other: {cycle}.")
            if len(chain) > MAX_DEPTH:
                raise Invalid(f"Includes can be nested at most {MAX_DEPTH} deep.")
            if path not in done:
                done.add(path)
                library = _read(file, "library", report)
                yield from _with_includes(library, [*chain, path], done, report)


def _file(element: Element) -> Path:
    folder = element.origin.source.path.parent
    return FileType().accept(element.attributes["file"], ValueContext(folder)).path


def _load_plugin(element: Element, registry: Registry) -> None:
    if ("file" in element.attributes) == ("module" in element.attributes):
        raise Invalid("<plugin> takes one of 'file' and 'module'.")
    try:
        if "file" in element.attributes:
            module = _run_file(_file(element).resolve(), registry)
        else:
            module = _import(element.attributes["module"].strip(), registry)
    except Exception as error:
        if located := registry.locate_in_plugin(error):
            raise located from error
        if isinstance(error, Invalid):
            raise
        raise Invalid(f"The plugin cannot be loaded: {error}.") from error
    registry.collect(module)


def _run_file(path: Path, registry: Registry) -> ModuleType:
    """Runs a plugin afresh, inside a package made of its folder, so relative imports work."""
    package = f"_plugins_{zlib.crc32(bytes(path.parent)):x}"
    for name in [name for name in sys.modules if name.startswith(f"{package}.")]:
        file = Path(sys.modules[name].__file__ or "")
        # Another game loaded it, and it may have changed since.
        if file not in registry.plugin_paths:
            del sys.modules[name]
        elif file == path:
            return sys.modules[name]
    registry.plugin_paths.append(path)
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(path.parent)]
    module = sys.modules[f"{package}.{path.stem}"] = ModuleType(f"{package}.{path.stem}")
    module.__file__, module.__package__ = str(path), package
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (path.parent / f"{error.name}.py").is_file():
            error.msg += f". Import a file beside the plugin as: from . import {error.name}"
        registry.plugin_paths += _failing_files(error, package)
        raise
    finally:
        siblings = [m for name, m in sys.modules.items() if name.startswith(f"{package}.")]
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
    found = importlib.util.find_spec(name.partition(".")[0])
    if found is None:
        raise Invalid(f"The module '{name}' is not installed. For a file, write file=\"….py\".")
    paths = found.submodule_search_locations or [found.origin or name]
    registry.plugin_paths += map(Path, paths)
    return importlib.import_module(name)
