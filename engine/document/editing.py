"""Edits an XML file as text, keeping its formatting. Every edit can be undone."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from engine import file_cache
from engine.document.formatting import Style, indentation, line_start, quoted
from engine.document.reading import Element, XmlFile
from engine.document.spans import Span, attribute_spans, tag_name
from engine.document.syntax_errors import MalformedXml
from engine.errors import Invalid

_MAX_DEPTH = 256
_NAME = re.compile(r"[^\W\d][\w.-]*(:[^\W\d][\w.-]*)?")
_REST_OF_LINE = re.compile(r"[ \t]*(?:<!--(?:(?!-->)[^\r\n])*-->[ \t]*)*(?=[\r\n])")
_BLANK_TO_NEXT_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)")


class Splice(NamedTuple):
    """One text edit: at the offset `start`, `old` is replaced by `new`."""

    start: int
    old: str
    new: str

    def inverse(self) -> "Splice":
        return Splice(self.start, self.new, self.old)


class Document:
    """An XML file that is being edited.

    An `Element` belongs to one version of the text. Setting or removing attributes leaves elements
    valid. After any other edit, look them up from `root` again.
    """

    def __init__(self, path: Path, data: bytes | None = None) -> None:
        self.path = path
        self._file = XmlFile.decode(path, file_cache.contents(path) if data is None else data)
        self._root: Element | None = self._file.elements(_MAX_DEPTH)
        self._style, self._entities = Style(self.text), self._file.entities
        self._compatible_versions = WeakSet([self._file])  # versions that differ only in attributes
        self._elements: list[Element] = []  # in document order; made by `element_at`
        self._undo: list[list[Splice]] = []
        self._redo: list[list[Splice]] = []
        self._open_step: list[Splice] | None = None

    @property
    def text(self) -> str:
        return self._file.text

    @property
    def data(self) -> bytes:
        """The file's bytes, in its own encoding."""
        return self.text.encode(self._file.encoding)

    @property
    def root(self) -> Element:
        if self._root is None:
            self._root = self._file.elements(_MAX_DEPTH)
        return self._root

    @property
    def splices(self) -> list[Splice]:
        """All the edits that have been made and not undone, in order."""
        return [splice for step in self._undo for splice in step]

    def span(self, element: Element) -> Span:
        if element.origin.source not in self._compatible_versions:
            raise Invalid(f"This <{element.tag}> is from another version of the file.")
        span = self._file.spans[element.origin.index]
        if span.start == span.end:
            raise Invalid(f"This <{element.tag}> comes from an XML entity, so it cannot be edited.")
        return span

    def xml_of(self, element: Element) -> str:
        """An element's source text, with its indentation removed."""
        span = self.span(element)
        margin = self._margin(span.start)
        return self._style.reformat(self.text[span.start : span.end], self._style, margin, "")

    def set_attribute(self, element: Element, name: str, value: str) -> None:
        """`name` includes any namespace prefix. A new attribute goes last."""
        text, start = self.text, self.span(element).start
        attributes = dict(attribute_spans(text, start))
        if attribute := attributes.get(name):
            if _value_of(text[attribute.quote : attribute.end]) != value:
                self._edit_tag(
                    element, attribute.quote, attribute.end, quoted(value, text[attribute.quote])
                )
            return
        if not _NAME.fullmatch(name) or not self._can_encode(name):
            raise Invalid(f"'{name}' cannot be the name of an attribute.")
        spaces = [text[each.space : each.start] for each in attributes.values()]
        is_one_per_line = spaces[1:] and all(space.strip(" \t") for space in spaces[1:])
        end = max((each.end for each in attributes.values()), default=0)
        end = end or start + 1 + len(tag_name(text, start))
        space = spaces[-1] if is_one_per_line else " "
        self._edit_tag(element, end, end, f"{space}{name}={quoted(value, self._style.quote)}")

    def remove_attribute(self, element: Element, name: str) -> None:
        text = self.text
        attributes = dict(attribute_spans(text, self.span(element).start))
        if attribute := attributes.get(name):
            following = next(
                (each for each in attributes.values() if each.space == attribute.end), None
            )
            if following and not text[following.space : following.start].strip(" \t"):
                # The next attribute is on the same line, and moves up into the gap.
                self._edit_tag(element, attribute.start, following.start, "")
            else:
                self._edit_tag(element, attribute.space, attribute.end, "")

    def insert(self, parent: Element, xml: str, index: int | None = None) -> Element:
        """Inserts one element among a parent's children, last by default, and returns it."""
        XmlFile(self.path, xml := xml.strip()).elements(_MAX_DEPTH)
        with self.one_step():
            return self.element_at(self._insert(parent, xml, Style(xml), index))

    def remove(self, element: Element) -> None:
        """Removes an element. Comments next to it stay."""
        self._apply(self._removal(element))

    def collapse(self, element: Element) -> None:
        """Turns `<a> </a>` into `<a/>`. An element that holds anything else stays as it is."""
        _, content_start, content_end, end = self.span(element)
        if content_start < end and not self.text[content_start:content_end].strip():
            self._apply(Splice(content_start - 1, self.text[content_start - 1 : end], "/>"))

    def move(self, element: Element, parent: Element, index: int | None = None) -> Element:
        """`index` is the element's position among the parent's children after the move."""
        span, parent_span = self.span(element), self.span(parent)
        if span.start <= parent_span.start < span.end:
            raise Invalid(f"<{element.tag}> cannot be put inside itself.")
        siblings = [self.span(child) for child in parent.children]
        if span in siblings and siblings.index(span) == _clamped(index, len(siblings) - 1):
            return self.element_at(span.start)
        xml, removal = self.xml_of(element), self._removal(element)
        with self.one_step():
            self._apply(removal)
            shift = len(removal.old) if parent_span.start > span.start else 0
            parent = self.element_at(parent_span.start - shift)
            return self.element_at(self._insert(parent, xml, self._style, index))

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """Groups the edits in the block into one undo step. An exception rolls them back."""
        if self._open_step is not None:
            yield
            return
        step = self._open_step = []
        try:
            yield
        except BaseException:
            self._replay([splice.inverse() for splice in reversed(step)])
            raise
        finally:
            self._open_step = None
        if step:
            self._undo.append(step)
            self._redo.clear()

    def undo(self) -> bool:
        """False if there is nothing to undo."""
        return self._revert(self._undo, self._redo)

    def redo(self) -> bool:
        return self._revert(self._redo, self._undo)

    def _revert(self, source: list[list[Splice]], target: list[list[Splice]]) -> bool:
        if not source:
            return False
        target.append([splice.inverse() for splice in reversed(source.pop())])
        self._replay(target[-1])
        return True

    def _replay(self, splices: list[Splice]) -> None:
        for splice in splices:
            self._splice(splice)

    def _splice(self, splice: Splice) -> None:
        start, old, new = splice
        text = self.text[:start] + new + self.text[start + len(old) :]
        self._file, self._root = XmlFile(self.path, text, self._file.encoding), None
        self._file.entities, self._compatible_versions = self._entities, WeakSet([self._file])

    def _apply(self, splice: Splice) -> None:
        with self.one_step():
            assert self._open_step is not None
            self._splice(splice)
            self._open_step.append(splice)

    def _edit_tag(self, element: Element, start: int, end: int, new: str) -> None:
        """Edits inside a start tag. The spans are shifted, which is quicker than a new scan."""
        spans, versions, new = self._file.spans, self._compatible_versions, self._encodable(new)
        self._apply(Splice(start, self.text[start:end], new))
        shift, index = len(new) - (end - start), element.origin.index
        self._file.spans = [
            Span(*(at + shift if at > start else at for at in span)) if span.end > start else span
            for span in spans[: index + 1]
        ] + [Span(a + shift, b + shift, c + shift, d + shift) for a, b, c, d in spans[index + 1 :]]
        self._compatible_versions |= versions

    def _can_encode(self, text: str) -> bool:
        return self._encodable(text) == text

    def _encodable(self, text: str) -> str:
        """A character that the file's encoding lacks becomes a reference, such as `&#9829;`."""
        return text.encode(self._file.encoding, "xmlcharrefreplace").decode(self._file.encoding)

    def element_at(self, offset: int) -> Element:
        """The first element that starts at or after the offset."""
        root = self.root
        if not self._elements or self._elements[0] is not root:
            self._elements = list(root.walk())
        return self._elements[bisect_left(self._file.spans, (offset,))]

    def _margin(self, offset: int) -> str:
        """The indentation of the line that an offset is on."""
        line = self.text[line_start(self.text, offset) : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _removal(self, element: Element) -> Splice:
        start, *_, end = self.span(element)
        if element.origin.index == 0:
            raise Invalid("The root element cannot be removed.")
        text, margin = self.text, indentation(self.text, start)
        if margin is not None and (rest := _BLANK_TO_NEXT_LINE.match(text, end)):
            start, end = start - len(margin), rest.end()
        elif margin is not None:  # the rest of the line moves up into the gap
            end = len(text) - len(text[end:].lstrip(" \t"))
        elif text[end] in " \t\r\n":
            start = len(text[:start].rstrip(" \t"))
        return Splice(start, text[start:end], "")

    def _insert(self, parent: Element, xml: str, style: Style, index: int | None) -> int:
        """Returns the offset at which the text was inserted."""
        text, parent_span, line_end = self.text, self.span(parent), self._style.line_end
        siblings = [self._file.spans[child.origin.index] for child in parent.children]
        index = _clamped(index, len(siblings))
        at = siblings[index - 1].end if index else parent_span.content_start
        parent_margin = self._margin(parent_span.start)
        if siblings:
            neighbour = siblings[max(index - 1, 0)].start
            margin, rest = self._margin(neighbour), _REST_OF_LINE.match(text, at)
            is_on_own_line = rest and line_start(text, neighbour) > parent_span.start
        else:
            margin, rest = parent_margin + self._style.indent, _REST_OF_LINE.match(text, at)
            is_on_own_line = indentation(text, parent_span.start) is not None and not parent.text
        new = self._encodable(self._style.reformat(xml, style, "", margin))
        if is_on_own_line:
            new = line_end + margin + new
        if parent_span.content_start == parent_span.end:  # `<a/>` becomes `<a>…</a>`
            at = len(text[: parent_span.end - 2].rstrip())
            space = line_end + parent_margin if is_on_own_line else ""
            closing = f"{space}</{tag_name(text, parent_span.start)}>"
            self._apply(Splice(at, text[at : parent_span.end], f">{new}{closing}"))
            return at
        if is_on_own_line and rest:
            at = rest.end()  # a comment at the end of a line stays with that line
        elif is_on_own_line:
            new += line_end + parent_margin
        self._apply(Splice(at, "", new))
        return at


def _clamped(index: int | None, last: int) -> int:
    return last if index is None else min(max(index, 0), last)


def _value_of(written: str) -> str | None:
    """Decodes a quoted attribute value. None if it uses an XML entity that the file declares."""
    try:
        return str(XmlFile(Path(), f"<a b={written}/>").tree(1).get("b"))
    except MalformedXml:
        return None
