"""The written form of expressions, and of text with `{…}` parts."""

import ast
import re
import warnings
from dataclasses import dataclass

from engine.errors import Invalid

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_COMPARISON_WORD = re.compile(rf"{_STRING}|(?<![\w.])(lt|le|gt|ge)(?!\w)")
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_PIECE = re.compile(rf"\{{\{{|\}}\}}|\{{((?:{_STRING}|[^'\"{{}}])*)\}}|\{{")
_WITH_FORMAT = re.compile(rf"((?:{_STRING}|[^'\":])*):(.*)", re.DOTALL)
_FORMAT = re.compile(r"(.?[<>^=])?[-+ ]?z?0?\d{0,3}[,_]?(\.\d{1,2})?[bdefgsxX%]?")
_HINTS = (
    (r"&&|\|\|", "Write 'and' and 'or'."),
    (r"!(?!=)", "Write 'not'."),
    (r"(?<![=!<>])=(?!=)", "Compare with '=='."),
    (r"\?", "Write a choice as 'a if condition else b'."),
    (r"^#", "A colour goes in quotes, as '#ff8800'."),
    ("[\u2018\u2019\u201c\u201d]", "Use straight quotes."),
    (r"\b(eq|ne|neq)\b", "Compare with '==' or '!='."),
    (r"\{", "This is an expression, so it takes no braces. Join text as 'Score: ' + text(n)."),
)


@dataclass(frozen=True)
class Hole:
    """One `{source:format}`."""

    source: str
    format: str = ""


def parse_expression(text: str) -> ast.expr:
    source = _COMPARISON_WORD.sub(lambda word: _COMPARISONS.get(word[1], word[0]), text.strip())
    if not source:
        raise Invalid("The expression is empty.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.replace("\N{NO-BREAK SPACE}", " "), mode="eval").body
    except (SyntaxError, ValueError) as error:
        bare = re.sub(_STRING, "''", source)
        hint = next((hint for pattern, hint in _HINTS if re.search(pattern, bare)), "")
        cause = getattr(error, "msg", str(error)).split(". ")[0].split(";")[0]
        raise Invalid(f"Cannot read '{text.strip()}': {cause}. {hint}".strip()) from None


def split_holes(text: str) -> list[str | Hole]:
    """The literal stretches and the holes, in order."""
    pieces: list[str | Hole] = []
    literal, position = "", 0
    for match in _PIECE.finditer(text):
        literal += text[position : match.start()]
        position = match.end()
        if match[0] == "{":
            raise Invalid("A '{' is never closed. For the character itself, write '{{'.")
        if match[1] is None:
            literal += match[0][0]
        else:
            pieces += [literal, _hole(match[1])]
            literal = ""
    return [piece for piece in [*pieces, literal + text[position:]] if piece]


def _hole(content: str) -> Hole:
    formatted = _WITH_FORMAT.fullmatch(content)
    if formatted is None or "]" in formatted[2][1:] or formatted[2] == "]":
        return Hole(content)
    if not _FORMAT.fullmatch(formatted[2]):
        raise Invalid(f"'{formatted[2]}' is not a format. Formats look like .1f, 03d or >8.")
    return Hole(formatted[1], formatted[2])
