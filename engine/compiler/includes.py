"""Follows a game's includes and loads its plugins."""

from collections.abc import Iterator
from pathlib import Path

from engine import file_cache
from engine.compiler.elements import FORMAT, MAX_DEPTH
from engine.compiler.libraries import library_file, merge_with_libraries, without_unusable
from engine.compiler.plugins import load_plugin
from engine.document import Element, XmlFile, read_xml
from engine.errors import GameError, Invalid, Origin, Problem, Report, Source
from engine.schema.field_types import NO_CONTEXT, FileType, ValueContext, WholeNumber
from engine.schema.packages import package_folder
from engine.schema.registry import Registry
from engine.schema.spec import Role


def read_game(path: Path, registry: Registry, report: Report, text: str | None = None) -> Element:
    """Reads the `<game>`, inserts each included file's content, and loads the plugins.

    `text` stands in for the file's content.
    """
    root = _read(path, "game", report, text)
    root.children = merge_with_libraries(
        list(_with_includes(root, [path.resolve()], set(), report)),
        is_pixel_art=root.attributes.get("pixel_art", "").strip().lower() == "true",
    )
    failures = Report()
    for element in root.children:
        if element.tag == "plugin":
            with failures.catching(element.origin):
                load_plugin(element, registry)
    failures.raise_any()  # stop here, or all that uses a failed plugin would be reported too
    root.children = without_unusable(root.children, registry.renamed[Role.COMPONENT])
    return root


def read_game_file(path: Path, report: Report, text: str | None = None) -> Element:
    """Reports the mistakes after which parsing can continue, and raises the others."""
    if text is None:
        file_cache.track(path)
    try:
        root = read_xml(path, MAX_DEPTH, report, text)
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


def _read(path: Path, tag: str, report: Report, text: str | None = None) -> Element:
    root = read_game_file(path, report, text)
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
            file = _included_file(element)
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


def _included_file(element: Element) -> Path:
    given = element.attributes.keys() & {"file", "library", "package"}
    if given == {"library"}:
        return library_file(element)
    if not given or "library" in given:
        raise Invalid("<include> takes one of 'file', 'library' and 'package'.")
    folder = element.origin.source.path.parent
    if "package" in given:
        folder = package_folder(element.get("package"))
    name = element.attributes.get("file", "library.xml")
    return FileType().accept(name, ValueContext(folder)).path
