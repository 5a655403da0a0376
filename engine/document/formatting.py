"""Formats new XML to match the file that it goes into."""

import re
from collections import Counter
from functools import cached_property

from engine.document.spans import MARKUP
from engine.errors import LINE_END, Invalid

_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = {"&": "&amp;", "<": "&lt;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_QUOTE_ESCAPES = {'"': "&quot;", "'": "&apos;"}
_VALUE_OR_BREAK = re.compile(r""""[^"]*"|'[^']*'|(?:\r\n?|\n)[ \t]*""")
_INDENTED_TAG = re.compile(r"(?:\A|[\r\n])([ \t]+)<")


def quoted(value: str, quote: str) -> str:
    """Quotes and escapes a value. Switches to the other quote mark if that avoids escapes."""
    if illegal := _ILLEGAL.search(value):
        raise Invalid(f"XML cannot hold the character U+{ord(illegal[0]):04X}.")
    other = "'" if quote == '"' else '"'
    if quote in value and other not in value:
        quote = other
    escapes = _ESCAPES | {quote: _QUOTE_ESCAPES[quote]}
    return quote + value.translate(str.maketrans(escapes)) + quote


def line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    return text.rfind("\r", start, offset) + 1 or start


def indentation(text: str, offset: int) -> str | None:
    """The white space before an offset on its line. None if anything else is there."""
    before = text[line_start(text, offset) : offset].lstrip("\N{BYTE ORDER MARK}")
    return None if before.strip() else before


class Style:
    """The line ends, indentation and quotes that a text mostly uses."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def line_end(self) -> str:
        ends = Counter(LINE_END.findall(self._text))
        return max(ends, key=ends.__getitem__, default="\n")

    @cached_property
    def indent(self) -> str:
        """One level of indentation."""
        first = _INDENTED_TAG.search(self._text)
        return first[1] if first else "  "

    @cached_property
    def quote(self) -> str:
        return "'" if self._text.count("='") > self._text.count('="') else '"'

    def reformat(self, xml: str, old_style: "Style", old_margin: str, margin: str) -> str:
        """Converts XML from another style and indentation to this one. No value changes."""

        def indented(match: re.Match[str]) -> str:
            if match[0][0] in "\"'":
                if old_style is self or self.quote in match[0]:
                    return match[0]
                return self.quote + LINE_END.sub(self.line_end, match[0][1:-1]) + self.quote
            extra = match[0].lstrip("\r\n").removeprefix(old_margin)
            return self.line_end + margin + extra.replace(old_style.indent, self.indent)

        def breaks_only(text: str) -> str:
            return re.sub(r"(?:\r\n?|\n)[ \t]*", indented, text)

        pieces, at = [], 0
        for match in MARKUP.finditer(xml):
            between, at = xml[at : match.start()], match.end()
            if not between.strip():  # an element's own text is left alone
                between = re.sub(r"[ \t]+(?=[\r\n])", "", breaks_only(between))
            markup = match[0]
            if match.lastgroup == "start":
                markup = _VALUE_OR_BREAK.sub(indented, markup)
            elif match.lastgroup == "comment":
                markup = breaks_only(markup)
            pieces += [between, markup]
        return "".join(pieces)
