"""Parses an SVG file, and finds its elements by id."""

from functools import cached_property
from pathlib import Path
from typing import Any

from engine.document import Element, MalformedXml, XmlFile
from engine.errors import GameError, Origin, Problem, Source, unreadable
from engine.file_cache import contents, decoded

MAX_DEPTH = 100


class SvgFile:
    def __init__(self, file: XmlFile) -> None:
        self.tree = file.tree(MAX_DEPTH)  # lxml's, against which CSS selectors are matched
        self.root = file.elements(MAX_DEPTH, self.tree)
        self._ids = {node.get("id"): node for node in reversed(list(self.root.walk()))}
        self._ids.pop("", None)

    def find(self, link: str) -> Element | None:
        """The element that `#id` or `url(#id)` refers to. None for a link to another file."""
        address, _, name = link.removeprefix("url(").partition(")")[0].strip("'\" ").partition("#")
        return None if address else self._ids.get(name)

    def ancestors(self, node: Element) -> list[Element]:
        """From the root down to the node's parent."""
        parent = self._parents.get(node)
        return [*self.ancestors(parent), parent] if parent else []

    def source(self, node: Element) -> Any:
        """lxml's element, which has the text between the children in its order."""
        return self._sources[node.origin.index]

    @cached_property
    def _parents(self) -> dict[Element, Element]:
        return {child: node for node in self.root.walk() for child in node.children}

    @cached_property
    def _sources(self) -> list[Any]:
        return list(self.tree.iter("*"))


def read_svg(path: Path) -> SvgFile:
    try:
        data = contents(path)
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        svg = SvgFile(XmlFile.decode(path, data))
    except MalformedXml as error:
        message = f"This is not readable as SVG: {error.cause}. Save it as uncompressed SVG."
        is_text = "\0" not in decoded(data[:200])
        origin = error.origin if is_text else Origin(Source(path, str), 1)
        raise GameError(Problem(message, origin)) from None
    if (root := svg.root).tag != "svg":
        raise GameError(Problem(f"A drawing's root is <svg>, not <{root.tag}>.", root.origin))
    return svg
