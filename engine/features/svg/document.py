"""Reads an SVG file into nodes that know their lines."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from engine.declare.assets import contents, decoded
from engine.errors import GameError, Origin, Problem, Source, unreadable
from engine.language.markup import MOST_ELEMENTS

DEEPEST = 100
_PREFIXES = {
    "": "",
    "http://www.w3.org/2000/svg": "",
    "http://www.w3.org/1999/xlink": "",
    "http://www.inkscape.org/namespaces/inkscape": "inkscape:",
}


@dataclass(slots=True, eq=False)
class Node:
    tag: str
    attributes: dict[str, str]
    origin: Origin
    parent: "Node | None"
    children: list["Node"] = field(default_factory=list)
    text: str = ""

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, "").strip() or default

    def family(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.family()


class Document:
    def __init__(self, root: Node) -> None:
        self.root = root
        self._ids = {node.get("id"): node for node in reversed(list(root.family()))}
        self._ids.pop("", None)

    def find(self, link: str) -> Node | None:
        """What `#id` or `url(#id)` names."""
        address, _, name = link.removeprefix("url(").partition(")")[0].strip("'\" ").partition("#")
        return None if address else self._ids.get(name)


def read_svg(path: Path) -> Document:
    """Unlike a game file, it has namespaces and text, and Illustrator's declare entities."""
    try:
        data = contents(path)
    except OSError as error:
        raise unreadable(path, error) from None
    source = Source(path, lambda: decoded(data))
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    open_nodes = [Node("", {}, Origin(source, 1), None)]
    numbers = itertools.count(1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        origin = Origin(source, parser.CurrentLineNumber, parser.CurrentColumnNumber)
        if len(open_nodes) > DEEPEST:
            raise GameError(Problem(f"Groups can be nested at most {DEEPEST} deep.", origin))
        if next(numbers) > MOST_ELEMENTS:
            raise GameError(Problem(f"A file holds at most {MOST_ELEMENTS:,} elements.", origin))
        named = {_short(name): value for name, value in attributes.items()}
        node = Node(_short(tag), named, origin, open_nodes[-1])
        open_nodes[-1].children.append(node)
        open_nodes.append(node)

    def text(content: str) -> None:
        open_nodes[-1].text += content.strip(" \t")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_nodes.pop()
    parser.CharacterDataHandler = text
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = str(error).partition(": line")[0]
        message = f"This is not readable as SVG: {cause}. Save it as uncompressed SVG."
        is_text = "\0" not in decoded(data[:200])
        origin = Origin(source if is_text else Source(path, str), getattr(error, "lineno", 1))
        raise GameError(Problem(message, origin)) from None
    root = open_nodes[0].children[0]
    if root.tag != "svg":
        raise GameError(Problem(f"A drawing's root is <svg>, not <{root.tag}>.", root.origin))
    return Document(root)


def _short(name: str) -> str:
    space, _, local = name.rpartition(" ")
    return _PREFIXES.get(space, "other:") + local
