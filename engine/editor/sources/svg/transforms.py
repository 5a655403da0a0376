"""Moves, turns and scales an SVG element by the smallest change to its attributes."""

import math
import re
from collections.abc import Iterable

import numpy as np

from engine.assets.svg import coords
from engine.assets.svg.coords import Matrix, Viewport, pose_matrix
from engine.document import Element
from engine.editor.edits import Edit
from engine.errors import Origin
from engine.schema.values import NUMBER_PATTERN

Attributes = dict[str, str | None]  # None removes one

_POSITIONS = {
    **dict.fromkeys(["rect", "image", "use"], ("x", "y")),
    **dict.fromkeys(["circle", "ellipse"], ("cx", "cy")),
    "line": ("x1", "y1", "x2", "y2"),
}
_FIRST_CALL = re.compile(r"\s*(translate|matrix)\s*\(([^)]*)\)")
_ROTATION = re.compile(r"\s*rotate\s*\(([^)]*)\)\s*")
_FINE = 6  # decimals of a matrix's factors, which multiply large coordinates


def set_attributes(edit: Edit, origin: Origin, attributes: Attributes) -> None:
    for name, text in attributes.items():
        edit.set(origin, name, text)


def decimals_in(space: Matrix) -> int:
    """Enough for a hundredth of a pixel, in the units that a matrix turns into pixels."""
    return max(0, math.ceil(2 + math.log10(coords.max_scale(space)) - 1e-6))


def number(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0:.{decimals + 1}f}".rstrip("0").rstrip(".")


def numbers(values: Iterable[float], decimals: int, separator: str = " ") -> str:
    return separator.join(number(value, decimals) for value in values)


def transform_of(node: Element) -> Matrix:
    return coords.parse_transform(node.get("transform", "none"))


def with_length(
    node: Element, name: str, pixels: float, view: Viewport, decimals: int
) -> Attributes:
    """Sets a length, in the unit that it is written in. Nothing, if it would not change."""
    if not round(pixels - view.read(node, name)[0], decimals):
        return {}
    unit = re.sub(f"^(?:{NUMBER_PATTERN}|auto)", "", node.get(name))
    (size,) = view.read(Element("", {name: f"1{unit}"}, node.origin), name)
    return {name: number(pixels / size, decimals + max(0, round(math.log10(size) - 0.1))) + unit}


def transformed(
    node: Element, change: Matrix, view: Viewport, decimals: int, may_slide: bool
) -> Attributes:
    """Applies `change`, which is in the coordinates of the node's group.

    `may_slide` allows a new `x` and `y`. Those would leave a clip or a gradient behind.
    """
    text, local, shift = node.get("transform"), transform_of(node), change[:2, 2]
    if not np.allclose(change[:2, :2], np.eye(2), rtol=0, atol=1e-9):
        return {"transform": _transform_text(change @ local, text, decimals)}
    if not np.round(shift, decimals).any():
        return {}
    if call := _FIRST_CALL.match(text):
        written = [match[0] for match in re.finditer(NUMBER_PATTERN, call[2])]
        *kept, x, y = written if written[1:] else [*written, "0"]
        place = (
            number(float(old) + by, decimals) if round(by, decimals) else old
            for old, by in zip((x, y), shift, strict=True)
        )
        arguments = [*kept, *place]
        first = f"{call[1]}({(',' if ',' in call[2] else ' ').join(arguments)})"
        first = "" if arguments == ["0", "0"] else first
        return {"transform": (first + text[call.end() :]).strip() or None}
    names = _POSITIONS.get(node.tag, ()) if may_slide else ()
    attributes: Attributes = {}
    if names and (call := _ROTATION.fullmatch(text)) and (turn := coords.numbers(call[1]))[1:]:
        centre = numbers(turn[1:] + shift, decimals)
        attributes["transform"] = f"rotate({number(turn[0], _FINE)} {centre})"
    elif text or not names:
        return {"transform": f"translate({numbers(shift, decimals)}) {text}".strip()}
    for name, old in zip(names, view.read(node, *names), strict=True):
        attributes |= with_length(node, name, old + shift[int("y" in name)], view, decimals)
    return attributes


def _transform_text(matrix: Matrix, old: str, decimals: int) -> str | None:
    """In the plainest form that there is, unless it was written as a `matrix()`."""
    linear, shift = matrix[:2, :2], matrix[:2, 2]
    angle = coords.decompose(matrix)[0]
    (x_scale, _), (skew, y_scale) = pose_matrix((0, 0), -angle)[:2, :2] @ linear
    turn, scales = number(angle, _FINE), [number(x_scale, _FINE), number(y_scale, _FINE)]
    if abs(skew) > 1e-6 * y_scale or "matrix" in old:
        return f"matrix({numbers(linear.T.flat, _FINE + 2, ',')},{numbers(shift, decimals, ',')})"
    if scales == ["1", "1"] and abs(angle) > 0.1 and "translate" not in old:
        centre = np.linalg.solve(np.eye(2) - linear, shift)
        return f"rotate({turn} {numbers(centre, decimals)})".replace(" 0 0)", ")")
    calls = {
        "translate": (numbers(shift, decimals), "0 0"),
        "rotate": (turn, "0"),
        "scale": (" ".join(dict.fromkeys(scales)), "1"),
    }
    return " ".join(f"{name}({new})" for name, (new, none) in calls.items() if new != none) or None
