"""Guesses, as glob patterns, the files that XML and Python may open after loading."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape

from engine.compiler.syntax import Placeholder, parse_expression, split_placeholders
from engine.document import Element
from engine.errors import Invalid

_ENDS_IN_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
_STARTS_WITH_FOLDER = re.compile(r"^(\.\./)*\w[^*/]*/")


def file_patterns(mentioned: Iterable[str]) -> set[str]:
    """The strings that look like files. `*.png` and `art/red` together also give `art/red*.png`."""
    patterns = {text.replace("\\", "/") for text in mentioned if _looks_like_path(text)}
    starts = list(filter(_STARTS_WITH_FOLDER.match, patterns))
    patterns |= {start + end for end in patterns if end.startswith("*") for start in starts}
    return {re.sub(r"\*+", "*", pattern) for pattern in patterns if not pattern.startswith("/")}


def _looks_like_path(pattern: str) -> bool:
    """True of `tile*.png` and `art/*`. False of `*` and `*/*`, which would match everything."""
    is_specific = _ENDS_IN_SUFFIX.search(pattern) or _STARTS_WITH_FOLDER.match(pattern)
    return bool(is_specific) and pattern.isprintable()


def in_element(element: Element) -> Iterator[str]:
    """A glob pattern for each attribute under an element, with `*` for each `{expression}`."""
    for text in element.attributes.values():
        sources = [text]
        with suppress(Invalid):
            pieces = split_placeholders(text.strip())
            sources += [piece.source for piece in pieces if isinstance(piece, Placeholder)]
            yield "".join(
                "*" if isinstance(piece, Placeholder) else escape(piece) for piece in pieces
            )
        for source in sources:
            if "'" in source or '"' in source:
                with suppress(Invalid):
                    yield from in_code(parse_expression(source))
    for child in element.children:
        yield from in_element(child)


def in_code(node: ast.AST) -> Iterator[str]:
    """`'tile' + n + '.png'` gives `tile*.png`, and not its pieces as well."""
    pattern = _pattern(node)
    if _looks_like_path(pattern):
        yield pattern
    for child in ast.iter_child_nodes(node):
        if not (_looks_like_path(pattern) and _pattern(child) != "*"):
            yield from in_code(child)


def _pattern(node: ast.AST) -> str:
    """The string that an expression builds, with `*` for each piece that is not a constant."""
    match node:
        case ast.Constant(str(text)):
            return escape(text)
        case ast.JoinedStr(pieces):
            return "".join(map(_pattern, pieces))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left) + _pattern(right)
        case ast.BinOp(left, ast.Div(), right):  # a leading unknown is the plugin's folder
            return f"{_pattern(left)}/{_pattern(right)}".removeprefix("*/")
    return "*"
