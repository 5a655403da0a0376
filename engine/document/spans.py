"""Finds the offsets of each tag and attribute in the text of a well-formed file.

lxml's `sourceline` will not do: it is where a start tag ends, and is wrong past line 65,535. So
this scans the text, and finds the elements in the same order as lxml's `iter`.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_DECLARATIONS = rf"""(?:<!--.*?-->|<\?.*?\?>|{_QUOTED}|[^\]])*+"""
MARKUP = re.compile(
    rf"""(?P<start><[^/!?](?:[^>"']++|{_QUOTED})*+>)
    | (?P<end></[^>]*+>)
    | (?P<comment><!--.*?-->)
    | <!\[CDATA\[.*?\]\]>
    | <\?.*?\?>
    | <!DOCTYPE(?:[^>\["']++|{_QUOTED}|\[{_DECLARATIONS}\])*+>
    | &(?P<entity>[^;\#]++);""",
    re.DOTALL | re.VERBOSE,
)
_TAG_NAME = re.compile(r"<([^\s/>]*)")
_ATTRIBUTE = re.compile(rf"(\s+)([^\s=]+)\s*=\s*({_QUOTED})")


class Span(NamedTuple):
    """An element's offsets in the text. For `<a/>` the last three are equal."""

    start: int
    content_start: int  # just after its start tag
    content_end: int  # at its end tag
    end: int


class AttributeSpan(NamedTuple):
    space: int  # where the white space before its name begins
    start: int
    quote: int  # the opening quote
    end: int  # just after the closing quote


def element_spans(text: str, entities: Mapping[str, str]) -> list[Span]:
    """In document order. An element from an XML entity gets an empty span at the reference."""
    spans: list[Span] = []
    unclosed = []
    for match in MARKUP.finditer(text):
        start, end = match.span()
        if match.lastgroup == "start":
            if text[end - 2] != "/":
                unclosed.append(len(spans))
            spans.append(Span(start, end, end, end))
        elif match.lastgroup == "end":
            index = unclosed.pop()
            spans[index] = Span(*spans[index][:2], start, end)
        elif content := entities.get(match["entity"]):
            spans += [Span(start, start, start, start)] * len(element_spans(content, entities))
    return spans


def tag_name(text: str, start: int) -> str:
    """The name of the tag at `start`, with any prefix."""
    match = _TAG_NAME.match(text, start)
    return match[1] if match else ""


def attribute_spans(text: str, start: int) -> Iterator[tuple[str, AttributeSpan]]:
    """The name and span of each attribute of the tag at `start`."""
    at = start + 1 + len(tag_name(text, start))
    while match := _ATTRIBUTE.match(text, at):
        yield match[2], AttributeSpan(at, match.start(2), *match.span(3))
        at = match.end()
