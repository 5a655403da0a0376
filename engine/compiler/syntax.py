"""Parses expressions, with Python's parser, and text with `{…}` placeholders."""

import ast
import keyword
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from engine.errors import Invalid

# An unclosed string matches to the end. Otherwise each quote in it would restart the search.
_STRING = r"""'(?:[^'\\]|\\.)*+'?+|"(?:[^"\\]|\\.)*+"?+"""
_COMPARISON_WORD = re.compile(rf"{_STRING}|(?<![\w.])(lt|le|gt|ge)(?!\w)")
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_PIECE = re.compile(rf"\{{\{{|\}}\}}|\{{((?:{_STRING}|[^'\"{{}}])*)\}}|\{{")
_TOKEN = re.compile(rf"{_STRING}|\w+|\S")
_KEY = re.compile(r"""['"](\w+)['"]\s*[:\]]""")
_BRACED_TABLE = re.compile(rf"\{{\s*(\}}|({_STRING})\s*:(?!.?[<>^]))")
_TABLE_HINT = "A table goes in square brackets: ['sword': 3, 'shield': 5], or [:] if it is empty."
_FORMAT = re.compile(r"(.?[<>^=])?[-+ ]?z?0?\d{0,3}[,_]?(\.\d{1,2})?[bdefgsxX%]?")
TOO_DEEP = "The expression is too long or too deeply nested. Split it up."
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
class Placeholder:
    """One `{source:format}` in a text."""

    source: str
    format: str = ""

    @property
    def name(self) -> str:
        """What a translation calls it: the text between the braces."""
        return f"{self.source.strip()}:{self.format}" if self.format else self.source.strip()


@lru_cache(maxsize=4096)  # a game is compiled again after every edit
def parse_expression(text: str) -> ast.expr:
    """Callers share the tree, so must not change it."""
    source = _as_python(text)
    if not source:
        raise Invalid("The expression is empty.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.replace("\N{NO-BREAK SPACE}", " "), mode="eval").body
    except (RecursionError, MemoryError):  # Python's parser raises MemoryError on overflow
        raise Invalid(TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        bare = re.sub(_STRING, "''", text.strip())
        hint = next((hint for pattern, hint in _HINTS if re.search(pattern, bare)), "")
        cause = getattr(error, "msg", str(error)).split(". ")[0].split(";")[0]
        # Python's message would mention braces.
        if not hint and "{" in re.sub(_STRING, "''", source):
            cause, hint = "a table is not well formed", _TABLE_HINT
        raise Invalid(f"Cannot read '{text.strip()}': {cause}. {hint}".strip()) from None


def _colons(text: str) -> Iterator[tuple[int, list[int]]]:
    """Yields each colon's offset, and those of the brackets open there. A subscript's is -1."""
    opened: list[int] = []
    before = ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("(", "[", "{"):
            follows_value = re.search(r"[\w)\]'\"]$", before) and not keyword.iskeyword(before)
            opened.append(-1 if token == "[" and follows_value else match.start())
        elif token in (")", "]", "}"):
            del opened[-1:]
        elif token == ":":
            yield match.start(), opened
        before = token


def _as_python(text: str) -> str:
    """Rewrites `lt`, `le`, `gt` and `ge` as operators, and `['a': 1]` as `{'a': 1}`."""
    source = _COMPARISON_WORD.sub(lambda word: _COMPARISONS.get(word[1], word[0]), text.strip())
    tables = {opened[-1] for _, opened in _colons(source) if opened and opened[-1] >= 0}
    if source == "{}" or any(source[at] == "{" for at in tables):
        raise Invalid(_TABLE_HINT)
    characters, opened = list(source), []
    for match in _TOKEN.finditer(source) if tables else ():
        if match[0] == "[":
            opened.append(match.start())
        elif match[0] == "]" and opened and (start := opened.pop()) in tables:
            characters[start], characters[match.start()] = "{", "}"
            if source[start + 1 : match.start()].strip() == ":":
                characters[source.index(":", start)] = " "
    return "".join(characters)


def as_written(node: ast.expr) -> str:
    """A syntax node as text in the game's syntax, for error messages."""
    spellings = {} if isinstance(node, ast.Set) else {"{}": "[:]", "{": "[", "}": "]"}
    pattern = rf"{_STRING}|\{{\}}|[{{}}]"
    return re.sub(pattern, lambda match: spellings.get(match[0], match[0]), ast.unparse(node))


def is_table(literal: str) -> bool:
    """Whether a literal in square brackets is a table, and not a list."""
    return any(opened == [0] for _, opened in _colons(literal))


def keys_in(text: str) -> list[str]:
    """The words that an attribute may be using as keys of tables."""
    return _KEY.findall(text)


def split_placeholders(text: str) -> list[str | Placeholder]:
    """Splits text into its literal parts and placeholders, in order."""
    pieces: list[str | Placeholder] = []
    literal, position = "", 0
    for match in _PIECE.finditer(text):
        literal += text[position : match.start()]
        position = match.end()
        if _BRACED_TABLE.match(text, match.start()):
            raise Invalid(f"Braces hold an expression. {_TABLE_HINT}")
        if match[0] == "{":
            raise Invalid("A '{' is never closed. For the character itself, write '{{'.")
        if match[1] is None:
            literal += match[0][0]
        else:
            pieces += [literal, _placeholder(match[1])]
            literal = ""
    return [piece for piece in [*pieces, literal + text[position:]] if piece]


def is_plain_data(text: str) -> bool:
    """Whether a value holds only names and constants, which may be in lists and tables."""
    if not (text := text.strip()).startswith("["):
        pieces = split_placeholders(text)
        if len(pieces) != 1 or not isinstance(pieces[0], Placeholder):
            return False
        text = pieces[0].source
    plain = ast.Name, ast.Constant, ast.List, ast.Dict, ast.Load, ast.UnaryOp, ast.USub
    return all(isinstance(node, plain) for node in ast.walk(parse_expression(text)))


def plain_value(text: str) -> Any:
    """The value of plain data. Raises KeyError if it names an entity."""

    def value(node: Any) -> Any:
        match node:
            case ast.List(items):
                return list(map(value, items))
            case ast.Dict(keys, items):
                return dict(zip(map(value, keys), map(value, items), strict=True))
            case ast.Name(name):
                return {"true": True, "false": False, "none": None}[name.lower()]
            case ast.UnaryOp(operand=operand):
                return -value(operand)
        return node.value

    return value(parse_expression(text.strip().removeprefix("{").removesuffix("}")))


def _placeholder(content: str) -> Placeholder:
    colon = next((at for at, opened in _colons(content) if not opened), None)
    if colon is None:
        return Placeholder(content)
    format_spec = content[colon + 1 :]
    if not _FORMAT.fullmatch(format_spec):
        hint = f" {_TABLE_HINT}" * bool(re.search("[:']", format_spec))
        raise Invalid(f"'{format_spec}' is not a format. Formats look like .1f, 03d or >8.{hint}")
    return Placeholder(content[:colon], format_spec)
