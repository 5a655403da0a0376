"""Writes numbers as a person would, and changes the constant in an expression."""

import ast
import math
from collections.abc import Iterator

from engine.errors import Invalid


def number_text(value: float) -> str:
    return f"{round(value, 4) + 0:.4f}".rstrip("0").rstrip(".")


def rounded(value: float, precision: float) -> float:
    """To the fewest decimals that keep it within `precision`, such as a pixel at this zoom."""
    return round(value, max(0, math.ceil(-math.log10(precision) - 0.7)))


def _terms(node: ast.expr, sign: int = 1) -> Iterator[tuple[ast.expr, int]]:
    """What a sum adds up, each with its sign."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield from _terms(node.left, sign)
        yield from _terms(node.right, -sign if isinstance(node.op, ast.Sub) else sign)
    else:
        yield node, sign


def _constant(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(value) | float(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return -value
    return None


def shifted(text: str, by: float) -> str:
    """An expression such as `{100 + i * 40}`, with its one plain term changed to add `by`."""
    before, _, rest = text.partition("{")
    source, _, after = rest.rpartition("}")
    padding = source[: len(source) - len(source.lstrip())]
    try:
        tree = ast.parse(source.strip().replace("\n", " "), mode="eval").body
    except (SyntaxError, ValueError):
        tree = ast.Name("")
    plain = [(n, sign, value) for n, sign in _terms(tree) if (value := _constant(n)) is not None]
    if len(plain) != 1 or (before + after).strip():
        cause = "more than one number that" if plain[1:] else "no number that"
        raise Invalid(f"It is worked out by {text}, which has {cause} is simply added.")
    ((node, sign, value),) = plain
    data, value = source.lstrip().encode(), value + sign * by  # offsets count bytes
    head, tail = data[: node.col_offset].decode(), data[node.end_col_offset :].decode()
    if value < 0 and (operator := head.rstrip()[-1:]) and operator in "+-":
        at = head.rindex(operator)
        head, value = head[:at] + "+-"[operator == "+"] + head[at + 1 :], -value
    return f"{before}{{{padding}{head}{number_text(value)}{tail}}}{after}"
