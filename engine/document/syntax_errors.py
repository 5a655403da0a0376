"""Turns libxml2's syntax errors into messages that tell an author what to do."""

import re
from typing import Any

from engine.errors import GameError, Origin, Problem, Report, Source

_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<\w+(?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))+\s*/?>""", re.DOTALL
)
_BARE = re.compile(r"<|&(?!(?:lt|gt|amp|quot|apos|#\d+|#x[\da-fA-F]+);)")
_BARE_ADVICE = {
    "<": "XML forbids a bare '<' in an attribute. Write 'lt' or 'le' in an expression, "
    "and '&lt;' in text.",
    "&": "XML forbids a bare '&' in an attribute. Write 'and' in an expression, "
    "and '&amp;' in text.",
}
_ESCAPES = {"<": "&lt;", "&": "&amp;"}
_QUOTES = "Look for a missing or curly quote, or a missing space between attributes."
_CAUSES = {  # by libxml2's name for the error: what is wrong, and what to do
    "ERR_ATTRIBUTE_REDEFINED": ("duplicate attribute", "An attribute can be written only once."),
    "ERR_ATTRIBUTE_NOT_STARTED": ("a value has no opening quote", _QUOTES),
    "ERR_ATTRIBUTE_WITHOUT_VALUE": ("an attribute has no value", _QUOTES),
    "ERR_SPACE_REQUIRED": ("a tag is not well-formed", _QUOTES),
    "ERR_NAME_REQUIRED": ("a name is missing", "Is a '>' missing, or a '<' or '&' too many?"),
    "ERR_HYPHEN_IN_COMMENT": ("'--' inside a comment", "Put a space between the hyphens."),
    "ERR_DOCUMENT_END": ("junk after the root element", "Everything belongs inside that."),
    "ERR_RESERVED_XML_NAME": ("'<?xml' is not at the start", "Nothing may come before it."),
}
_STILL_OPEN = re.compile(r"(?:mismatch:|in tag) (\S+) line (\d+)")


class MalformedXml(GameError):
    def __init__(self, cause: str, advice: str, origin: Origin) -> None:
        super().__init__(Problem(f"The XML is broken: {cause}. {advice}".strip(), origin))
        self.cause, self.origin = cause, origin


def explained(error: Any, source: Source) -> MalformedXml:
    """Converts an entry of lxml's error log."""
    origin = Origin(source, max(error.line, 1), column=max(error.column - 1, 0))
    message = error.message.strip().partition(", ")[0]
    cause, advice = _CAUSES.get(error.type_name, (message[:1].lower() + message[1:], ""))
    if not "".join(source.lines).strip():
        cause, advice = "no element found", "The file is empty."
    elif still_open := _STILL_OPEN.search(message):
        tag, line = still_open.groups()
        cause = "mismatched tag" if "mismatch" in message else "the file ends too soon"
        advice = f"The <{tag}> on line {line} is still open: end it with '/>' or </{tag}>."
    elif error.type_name in ("ERR_LT_IN_ATTRIBUTE", "ERR_ATTRIBUTE_NOT_FINISHED"):
        *earlier, last = source.lines[: origin.line]
        tag = "\n".join([*earlier, last[: origin.column]]).rpartition("<")[2]
        in_value = re.sub(r'"[^"]*"', "", tag).partition('"')[2]
        cause, advice = "a value does not end", "A closing quote is missing."
        origin = Origin(source, origin.line - in_value.count("\n"))
    return MalformedXml(cause, advice, origin)


def escape_bare_characters(text: str, source: Source, report: Report) -> str:
    """Reports each bare `<` and `&` in an attribute, and escapes it so that checking can go on."""

    def escape_tag(tag: re.Match[str]) -> str:
        def escape(bare: re.Match[str]) -> str:
            line = text.count("\n", 0, tag.start() + 1 + bare.start()) + 1
            report.add(Origin(source, line), _BARE_ADVICE[bare[0]])
            return _ESCAPES[bare[0]]

        return tag[0] if tag[0].startswith("<!--") else "<" + _BARE.sub(escape, tag[0][1:])

    return _TAG.sub(escape_tag, text)
