"""Reads an XML file into elements that know their lines.

This uses expat, which reports where a tag starts. Other parsers give the line on which it ends.
"""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from engine.declare import assets
from engine.errors import GameError, Origin, Problem, Report, Source

DEEPEST = 64
MOST_ELEMENTS = 500_000  # in one file
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<\w+(?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))+\s*/?>""", re.DOTALL
)
_UNCLOSED = re.compile(r'"[^"]*\Z')
_BARE = re.compile(r"<|&(?!(?:lt|gt|amp|quot|apos|#\d+|#x[\da-fA-F]+);)")
_BARE_ADVICE = {
    "<": "XML forbids a bare '<' in an attribute. Write 'lt' or 'le' in an expression, "
    "and '&lt;' in text.",
    "&": "XML forbids a bare '&' in an attribute. Write 'and' in an expression, "
    "and '&amp;' in text.",
}
_ESCAPES = {"<": "&lt;", "&": "&amp;"}
_ADVICE = {
    "not well-formed (invalid token)": "Look for a missing or curly quote, a missing space "
    "between attributes, or '--' inside a comment.",
    "no element found": "The file is empty.",
    "duplicate attribute": "An attribute can be written only once in a tag.",
    "junk after document element": "Everything belongs inside the one root element.",
    "XML or text declaration not at start of entity": "Nothing may come before '<?xml'.",
}


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    origin: Origin
    children: list["Element"] = field(default_factory=list)


def read_xml(path: Path, report: Report) -> Element:
    """The root element. Mistakes that leave the structure clear are reported, and others raised."""
    assets.note(path)
    try:
        data = assets.contents(path)
    except OSError as error:
        raise GameError(Problem(f"{path}: Cannot read the file: {error.strerror}.")) from None
    try:
        return _parse(data, Source(path, lambda: _decoded(data)), report)
    except _Malformed as malformed:
        text = assets.decoded(data)
        source = Source(path, lambda: text)
        mended = _escape_bare_characters(text, source, report)
        if mended == text:
            raise malformed.explained(source) from None
    try:
        return _parse(mended, source, report)
    except _Malformed as malformed:
        raise malformed.explained(source) from None


class _Malformed(Exception):
    def __init__(self, cause: str, line: int, column: int, innermost: Element | None) -> None:
        self.cause, self.line, self.column, self.innermost = cause, line, column, innermost

    def explained(self, source: Source) -> GameError:
        origin = Origin(source, self.line, self.column)
        advice = _ADVICE.get(self.cause, "")
        if self.innermost and self.cause in ("mismatched tag", "no element found"):
            tag, line = self.innermost.tag, self.innermost.origin.tag_line
            advice = f"The <{tag}> on line {line} is still open: end it with '/>' or </{tag}>."
        elif unclosed := _UNCLOSED.search(self._tag_before(source)):
            origin = Origin(source, self.line - unclosed[0].count("\n"))
            advice = "A closing quote is missing."
        elif "\N{REPLACEMENT CHARACTER}" in origin.quote():
            advice = "This line is not UTF-8. Save the file as UTF-8."
        return GameError(Problem(f"The XML is broken: {self.cause}. {advice}".strip(), origin))

    def _tag_before(self, source: Source) -> str:
        """The text from the last `<`, if the trouble is at another; less its closed quotes."""
        *earlier, line = source.lines[: self.line] or [""]
        if line[self.column : self.column + 1] != "<":
            return ""
        tag = "\n".join([*earlier, line[: self.column]]).rpartition("<")[2]
        return re.sub(r'"[^"]*"', "", tag)


def _parse(data: bytes | str, source: Source, report: Report) -> Element:
    parser = expat.ParserCreate()
    document = Element("", {}, Origin(source, 1))
    open_elements = [document]
    stray_text: dict[int, Problem] = {}
    numbers = itertools.count(1)

    def here() -> Origin:
        return Origin(source, parser.CurrentLineNumber, parser.CurrentColumnNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > DEEPEST:
            raise GameError(Problem(f"Elements can be nested at most {DEEPEST} deep.", here()))
        if next(numbers) > MOST_ELEMENTS:
            raise GameError(Problem(f"A file holds at most {MOST_ELEMENTS:,} elements.", here()))
        own = {k: v for k, v in attributes.items() if not k.startswith(("xmlns", "xsi:", "xml:"))}
        element = Element(tag, own, here())
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def text(content: str) -> None:
        if content.strip():
            holder = open_elements[-1]
            message = f"<{holder.tag}> cannot hold loose text. Values go in attributes."
            stray_text.setdefault(id(holder), Problem(message, here()))

    def refuse_entity(*_: Any) -> None:
        raise GameError(Problem("Game files cannot declare XML entities. Use a <var>.", here()))

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = text
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        innermost = open_elements[-1] if len(open_elements) > 1 else None
        cause = expat.ErrorString(error.code) or "unknown error"
        raise _Malformed(cause, error.lineno, error.offset, innermost) from None
    except (LookupError, ValueError) as error:  # a declared encoding that expat cannot read
        raise _Malformed(str(error), 1, 0, None) from None
    for problem in stray_text.values():
        report.add(problem.origin, problem.message)
    return document.children[0]


def _decoded(data: bytes) -> str:
    pieces: list[str] = []
    parser = expat.ParserCreate()
    parser.DefaultHandler = pieces.append
    parser.EntityDeclHandler = lambda *_: None
    try:
        parser.Parse(data, True)
    except expat.ExpatError:
        return assets.decoded(data)
    return "".join(pieces)


def _escape_bare_characters(text: str, source: Source, report: Report) -> str:
    """Reports each bare `<` and `&` in an attribute, and escapes it so that checking can go on."""

    def mend_tag(tag: re.Match[str]) -> str:
        def escape(bare: re.Match[str]) -> str:
            line = text.count("\n", 0, tag.start() + 1 + bare.start()) + 1
            report.add(Origin(source, line), _BARE_ADVICE[bare[0]])
            return _ESCAPES[bare[0]]

        return tag[0] if tag[0].startswith("<!--") else "<" + _BARE.sub(escape, tag[0][1:])

    return _TAG.sub(mend_tag, text)
