"""Linear and radial gradients, and a parser for their CSS syntax."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from engine.errors import Invalid
from engine.render.meshes import NOT_RADIAL, Paint
from engine.schema.colors import pack_color
from engine.schema.field_types import TextType, ValueContext, split_outside_brackets
from engine.schema.values import parse_number

_SIDES = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1), "center": (0, 0)}
_UNITS_PER_TURN = {"deg": 360, "grad": 400, "rad": math.tau, "turn": 1}
_EXTENTS = ("closest-side", "closest-corner", "farthest-side", "farthest-corner")


def premultiplied(color: str) -> Any:
    """A colour's RGBA from 0 to 1, with RGB multiplied by alpha."""
    channels = np.frombuffer(pack_color(color).to_bytes(4, "little"), np.uint8) / 255
    return channels * [*[channels[3]] * 3, 1]


@dataclass(frozen=True, eq=False)
class Gradient:
    """Colour stops, and a matrix from a shape's coordinates to gradient space.

    In gradient space, offsets run from 0 to 1 along x, or if radial, outwards from the origin.
    """

    offsets: Any
    colors: Any  # premultiplied
    matrix: Any
    focus: float = NOT_RADIAL  # if radial, the x of the outermost circle's centre

    def at(self, offsets: Any) -> Any:
        """The colours at these offsets."""
        return np.transpose([np.interp(offsets, self.offsets, values) for values in self.colors.T])

    def paint(self) -> Paint:
        """Samples the stops into a row of texels, more finely if some stops are close together."""
        low = self.offsets[0] if self.focus == NOT_RADIAL else 0
        span = max(self.offsets[-1] - low, 1e-6)
        is_two_stops = len(self.offsets) == 2 and low == self.offsets[0]
        count = 2 if is_two_stops else 1025 if np.diff(self.offsets).min() < span / 50 else 257
        ramp = self.at(low + span * np.linspace(0, 1, count))
        ramp[0] = self.colors[0]  # if the first two stops coincide, keep the first one's colour
        matrix = (self.matrix[:2] - [[0, 0, low], [0, 0, 0]]) / span
        return Paint(ramp[None], matrix, self.focus)


def css_gradient(text: str, bounds: tuple[float, ...]) -> Gradient:
    """Parses a gradient for a shape whose bounds are left, top, right and bottom."""
    call = re.fullmatch(r"(linear|radial)(?:-gradient)?\((.*)\);?", text.strip().lower(), re.S)
    if not call:
        raise Invalid("A gradient is written as in CSS: 'linear-gradient(to right, red, blue)'.")
    corner, size = np.array(bounds[:2]), np.maximum(np.subtract(bounds[2:], bounds[:2]), 1e-6)
    first, *stops = split_outside_brackets(",", call[2]) or [""]
    if not re.match(r"[+\-.\d]|(to|at|circle|ellipse|closest|farthest)\b", first):
        first, stops = "", [first, *stops]
    matrix, length = (_linear_matrix if call[1] == "linear" else _radial_matrix)(first, size)
    matrix[:2, 2] -= matrix[:2, :2] @ corner
    return Gradient(*_stops(stops, length), matrix, NOT_RADIAL if call[1] == "linear" else 0)


def _length(text: str, reference: float) -> float:
    """In pixels. A percentage is of `reference`."""
    if text.endswith("%"):
        return parse_number(text[:-1]) * reference / 100
    return parse_number(text.removesuffix("px"))


def _linear_matrix(direction: str, size: Any) -> tuple[Any, float]:
    """The matrix to gradient space for `to top` or `90deg`, and the gradient's length."""
    words = direction.split() or ["to", "bottom"]
    if angle := re.fullmatch(r"([+\-.\d]+)(deg|grad|rad|turn)", direction):
        radians = parse_number(angle[1]) / _UNITS_PER_TURN[angle[2]] * math.tau
        axis = np.array([math.sin(radians), -math.cos(radians)])
    elif words[0] == "to" and _SIDES.keys() >= set(words[1:]):
        axis = sum((np.array(_SIDES[word]) for word in words[1:]), np.zeros(2)) / size
    else:
        axis = np.zeros(2)
    if not axis.any():
        raise Invalid(f"'{direction}' is not a direction. Write one such as 'to top' or '90deg'.")
    axis /= np.hypot(*axis)
    length = float(abs(axis) @ size)
    matrix = np.array([[*axis / length, 0.5 - axis @ size / 2 / length], [0, 0, 0], [0, 0, 1]])
    return matrix, length


def _radial_matrix(shape_text: str, size: Any) -> tuple[Any, float]:
    """The matrix to gradient space for text such as `circle at top`, and the x radius."""
    before, *after = (words.split() for words in re.split(r"\bat\b", shape_text))
    position = [*(after[0] if after else []), "center", "center"][:2]
    if position[0] in ("top", "bottom") or position[1] in ("left", "right"):
        position.reverse()
    centre = np.array(
        [
            (1 + sum(_SIDES[word])) * side / 2 if word in _SIDES else _length(word, side)
            for word, side in zip(position, size, strict=True)
        ]
    )
    sizes = [word for word in before if word not in ("circle", "ellipse", *_EXTENTS)]
    extent = next((word for word in before if word in _EXTENTS), "farthest-corner")
    pick: Any = np.min if "closest" in extent else np.max
    radii = pick(abs(np.array([centre, size - centre])), axis=0)
    if sizes:
        radii = np.resize([_length(*pair) for pair in zip(sizes, size, strict=False)], 2)
    elif "circle" in before:
        radii[:] = np.hypot(*radii) if "corner" in extent else pick(radii)
    elif "corner" in extent:
        radii *= math.sqrt(2)
    radii = np.maximum(radii, 1e-6)
    return np.vstack([np.column_stack([np.eye(2), -centre]) / radii[:, None], [0, 0, 1]]), radii[0]


def _stops(texts: list[str], length: float) -> tuple[Any, Any]:
    """Offsets and colours. As in CSS, missing offsets are evenly spaced, and none decreases."""
    stops = []
    for text in texts:
        color, *positions = split_outside_brackets(r"\s+", text) or [""]
        for position in positions or [""]:
            offset = _length(position, length) / length if position else np.nan
            stops.append((offset, premultiplied(color)))
    if len(stops) < 2:
        raise Invalid("A gradient needs two colours or more.")
    offsets = np.array([offset for offset, _ in stops])
    offsets[[0, -1]] = np.where(np.isnan(offsets[[0, -1]]), (0, 1), offsets[[0, -1]])
    known = np.flatnonzero(~np.isnan(offsets))
    offsets = np.interp(range(len(stops)), known, np.maximum.accumulate(offsets[known]))
    return offsets, np.array([color for _, color in stops])


class GradientType(TextType):
    label = "CSS gradient"

    def accept(self, value: Any, context: ValueContext) -> Any:
        css_gradient(super().accept(value, context), (0, 0, 1, 1))
        return value


CssGradient = Annotated[str, GradientType()]
