"""Reads an XML file into elements that know where they were written."""

import bisect
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from lxml import etree

from engine import file_cache
from engine.document.spans import Span, attribute_spans, element_spans
from engine.document.syntax_errors import MalformedXml, escape_bare_characters, explained
from engine.errors import LINE_END, GameError, Origin, Problem, Report, Source

MAX_ELEMENTS = 500_000  # in one file
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf-?16)([\w.:-]+)""", re.I)
_PREFIXES = {  # the usual prefix of each namespace, whichever prefix a file has chosen
    "http://www.w3.org/2000/svg": "",
    "http://www.w3.org/1999/xlink": "",  # SVG 2 dropped it from `href`
    "http://www.inkscape.org/namespaces/inkscape": "inkscape:",
    "http://www.w3.org/2001/XMLSchema-instance": "xsi:",
    "http://www.w3.org/XML/1998/namespace": "xml:",
}


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    origin: Origin
    children: list["Element"] = field(default_factory=list)
    text: str = ""  # the text between its children; empty if that is only white space

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, "").strip() or default

    def walk(self) -> Iterator["Element"]:
        """This element and its descendants, in document order."""
        yield self
        for child in self.children:
            yield from child.walk()


class XmlFile(Source):
    """One version of an XML file. An `Origin` in it holds an element's index in document order."""

    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        """`text` keeps any byte-order mark, so that encoding it gives the file's bytes."""
        super().__init__(path, lambda: text.removeprefix("\N{BYTE ORDER MARK}"))
        self.text, self.encoding = text, encoding
        self.entities: dict[str, str] = {}  # the XML entities that it declares; filled by `tree`

    @classmethod
    def decode(cls, path: Path, data: bytes) -> "XmlFile":
        """lxml is given text, since libxml2 knows fewer encodings than Python does."""
        declared = _DECLARED_ENCODING.match(data)
        encoding = declared[1].decode() if declared else json.detect_encoding(data)
        if encoding == "utf-16":
            encoding += "-le" if data[0] == 0xFF else "-be"
        encoding = encoding.removesuffix("-sig")
        source = Source(path, lambda: file_cache.decoded(data))
        try:
            return cls(path, data.decode(encoding), encoding)
        except LookupError:
            raise MalformedXml(f"unknown encoding {encoding}", "", Origin(source, 1)) from None
        except UnicodeError as error:
            line = len(LINE_END.findall(file_cache.decoded(data[: getattr(error, "start", 0)]))) + 1
            advice = f"This line is not {encoding.upper()}. Save the file as UTF-8."
            raise MalformedXml("a character cannot be read", advice, Origin(source, line)) from None

    def tree(self, max_depth: int) -> Any:
        """Parses the text into lxml's root element. External entities are never loaded."""
        parser = etree.XMLParser(
            encoding="utf-8",
            resolve_entities="internal",
            no_network=True,
            huge_tree=True,  # for embedded images
            recover=True,  # tolerates an undeclared prefix; fatal errors are raised below
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
        try:
            root = etree.fromstring(self.text.encode(errors="replace"), parser)
        except etree.XMLSyntaxError:
            root = None
        for error in parser.error_log.filter_from_fatals():
            as_text, innermost = Source(self.path, self._read), root
            for _ in range(max_depth):
                innermost = innermost[-1] if innermost is not None and len(innermost) else None
            if innermost is not None:  # report our depth limit, not libxml2's far higher one
                raise _too_deep(max_depth, Origin(as_text, innermost.sourceline))
            raise explained(error, as_text)
        if dtd := root.getroottree().docinfo.internalDTD:
            self.entities = {entity.name: entity.content or "" for entity in dtd.iterentities()}
        return root

    def elements(self, max_depth: int, tree: Any = None) -> Element:
        """Converts lxml's tree to `Element`s, and returns the root."""
        tree = self.tree(max_depth) if tree is None else tree
        indices, default_namespace = itertools.count(), tree.nsmap.get(None)

        def convert(node: Any, depth: int) -> Element:
            origin = Origin(self, next(indices))
            if depth > max_depth:
                raise _too_deep(max_depth, origin)
            if origin.index >= MAX_ELEMENTS:
                limit = f"at most {MAX_ELEMENTS:,} elements"
                raise GameError(Problem(f"A file holds {limit}.", origin))
            attributes = {
                _prefixed(name, None) if name[0] == "{" else name: value
                for name, value in node.items()
            }
            element = Element(_prefixed(node.tag, default_namespace), attributes, origin)
            text = node.text or ""
            for child in node:
                if isinstance(child.tag, str):
                    element.children.append(convert(child, depth + 1))
                text += (child.tail or "").strip() and child.tail
            element.text = text if text.strip() else ""
            return element

        return convert(tree, 1)

    @cached_property
    def spans(self) -> list[Span]:
        """Each element's span, in document order. Computed only for an error or an edit."""
        return element_spans(self.text, self.entities)

    @cached_property
    def _line_starts(self) -> list[int]:
        first = int(self.text.startswith("\N{BYTE ORDER MARK}"))
        return [first, *(match.end() for match in LINE_END.finditer(self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """An offset's line, counting from 1, and column, counting from 0."""
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def locate(self, origin: Origin) -> tuple[int, int]:
        start = self.spans[origin.index].start
        if origin.attribute:
            attribute = dict(attribute_spans(self.text, start)).get(origin.attribute)
            start = attribute.start if attribute else start
        return self.position(start)

    def origin_of_text(self, element: Element) -> Origin:
        """Where the first text between an element's children starts."""
        spans = [self.spans[child.origin.index] for child in element.children]
        outer = self.spans[element.origin.index]
        starts = [outer.content_start, *(span.end for span in spans)]
        for start, end in zip(starts, [*(s.start for s in spans), outer.content_end], strict=True):
            blank = re.compile(r"(?:\s|<!--.*?-->|<\?.*?\?>)*+", re.S).match(self.text, start, end)
            if blank and blank.end() < end:
                line, column = self.position(blank.end())
                return Origin(Source(self.path, self._read), line, column=column)
        return element.origin


def _too_deep(max_depth: int, origin: Origin) -> GameError:
    return GameError(Problem(f"Elements can be nested at most {max_depth} deep.", origin))


def _prefixed(name: str, default_namespace: str | None) -> str:
    """lxml writes a name that has a namespace as `{namespace}name`."""
    if name[0] != "{":
        return name
    namespace, _, local = name[1:].rpartition("}")
    return local if namespace == default_namespace else _PREFIXES.get(namespace, "other:") + local


def read_xml(
    path: Path, max_depth: int, report: Report | None = None, text: str | None = None
) -> Element:
    """Returns the root element. Raises OSError, or GameError if the XML is not well-formed.

    With a `report`, a bare `<` or `&` in an attribute is added to it, and reading goes on. `text`
    stands in for the file's content.
    """
    file = XmlFile.decode(path, file_cache.contents(path)) if text is None else XmlFile(path, text)
    try:
        return file.elements(max_depth)
    except MalformedXml:
        if report is None:
            raise
        as_written = Source(path, file._read)
        escaped = XmlFile(path, escape_bare_characters(file.text, as_written, report))
        escaped.lines = as_written.lines
    return escaped.elements(max_depth)
