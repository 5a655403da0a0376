"""SVG's lengths, transforms and viewports. A matrix is a 3 by 3 affine transform."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import shapely
import svgelements

from engine.document import Element
from engine.errors import Invalid
from engine.schema.field_types import MAX_NUMBER
from engine.schema.values import NUMBER_PATTERN, comma_hint

Matrix: TypeAlias = Any
Area: TypeAlias = Any  # a shapely geometry

_PIXELS_PER_UNIT = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6}
_PIXELS_PER_UNIT |= {"pt": 96 / 72, "pc": 16}
_RELATIVE_UNIT = re.compile(r"(?<=\d)(r?em|ex|ch|vw|vh|vmin|vmax)$")
_NUMBER = re.compile(NUMBER_PATTERN)
_TRANSFORMS = re.compile(r"((matrix|rotate|(translate|scale|skew)[XY]?)\s*\([^()]+\)[\s,]*)+")
_ARGUMENTS = {
    "matrix": (6,),
    "rotate": (1, 3),
    "translate": (1, 2),
    "scale": (1, 2),
    "skew": (1, 2),
}


def numbers(text: str) -> list[float]:
    return [float(match[0]) for match in _NUMBER.finditer(text)]


def length(text: str, reference: float = 1) -> float:
    """Parses a length into pixels. A percentage is of `reference`."""
    number = _NUMBER.match(text)
    unit = text[number.end() :].strip().lower() if number else ""
    if not number or unit not in (*_PIXELS_PER_UNIT, "%") or abs(float(number[0])) > MAX_NUMBER:
        raise Invalid(f"'{text}' is not a usable number or length.{comma_hint(text)}")
    return float(number[0]) * (reference / 100 if unit == "%" else _PIXELS_PER_UNIT[unit])


@lru_cache(maxsize=1024)
def fraction(text: str) -> float:
    if text[-1:].isalpha():
        raise Invalid(f"'{text}' is not a number or a percentage.")
    return min(max(length(text), 0), 1)


class Viewport(NamedTuple):
    """The sizes that percentages and other relative units refer to."""

    width: float
    height: float
    font_size: float = 16
    root_font_size: float = 16
    page: tuple[float, float] = (300, 150)

    @property
    def diagonal(self) -> float:
        return math.hypot(self.width, self.height) / math.sqrt(2)

    def length(self, text: str, reference: float = 1) -> float:
        """`length`, with the units that depend on the font or the page too."""
        if not (text[-1:].isalpha() and (unit := _RELATIVE_UNIT.search(text.lower()))):
            return length(text, reference)
        font, (width, height) = self.font_size, self.page
        sizes = {"em": font, "ex": font / 2, "ch": font / 2, "rem": self.root_font_size}
        sides = {"vw": width, "vh": height, "vmin": min(self.page), "vmax": max(self.page)}
        return length(text[: unit.start()]) * sizes.get(unit[0], sides.get(unit[0], 0) / 100)

    def read(self, node: Element, *names: str, default: str = "0") -> list[float]:
        """A node's attributes as lengths, with each percentage taken of the matching side."""
        references = {"r": self.diagonal, "width": self.width}
        return [
            self.length(
                node.get(name, default).replace("auto", default),
                references.get(name, self.width if "x" in name else self.height),
            )
            for name in names
        ]


def view_box(node: Element) -> list[float] | None:
    box = numbers(node.get("viewBox"))
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def page_size(root: Element) -> tuple[float, float]:
    """In pixels. A side that is absent or a percentage is taken from the `viewBox`."""
    *_, box_width, box_height = view_box(root) or (300, 150)
    sides = [root.get(name, "auto") for name in ("width", "height")]
    view = Viewport(box_width, box_height, page=(box_width, box_height))
    width, height = (0 if side.endswith(("%", "auto")) else view.length(side) for side in sides)
    scale = width / box_width or height / box_height or 1
    return width or box_width * scale, height or box_height * scale


def fit_matrix(node: Element, box: list[float], width: float, height: float) -> Matrix:
    """The matrix that fits a `viewBox` into a size, by the node's `preserveAspectRatio`."""
    rule = node.get("preserveAspectRatio", "xMidYMid")
    x, y, box_width, box_height = box
    sx, sy = width / box_width, height / box_height
    if "none" not in rule:
        sx = sy = max(sx, sy) if "slice" in rule else min(sx, sy)
    left = (width - box_width * sx) * (0 if "xMin" in rule else 1 if "xMax" in rule else 0.5)
    top = (height - box_height * sy) * (0 if "YMin" in rule else 1 if "YMax" in rule else 0.5)
    return np.array([[sx, 0, left - x * sx], [0, sy, top - y * sy], [0, 0, 1]])


@lru_cache(maxsize=4096)
def parse_transform(text: str) -> Matrix:
    """Parses a `transform` attribute. Callers share the result."""
    if text == "none":
        return np.eye(3)
    try:
        calls = re.findall(r"(\w+)\s*\(([^)]*)", text)
        fit = all(len(numbers(given)) in _ARGUMENTS.get(name, (1,)) for name, given in calls)
        if fit and _TRANSFORMS.fullmatch(text):  # svgelements skips what it does not know
            m = svgelements.Matrix(text)
            return np.array([[m.a, m.c, m.e], [m.b, m.d, m.f], [0, 0, 1]], float)
    except (ValueError, TypeError, LookupError, ArithmeticError):
        pass
    raise Invalid(f"'{text}' is not an SVG transform.")


def pose_matrix(position: Any, angle: float = 0, scale: float = 1, flip: bool = False) -> Matrix:
    """The matrix of an entity's pose. The angle is in degrees."""
    cos, sin = scale * math.cos(math.radians(angle)), scale * math.sin(math.radians(angle))
    (x, y), mirror = position, -1 if flip else 1
    return np.array([[cos * mirror, -sin, x], [sin * mirror, cos, y], [0, 0, 1]])


def decompose(matrix: Matrix) -> tuple[float, float, bool]:
    """The angle, scale and flip of the nearest entity pose that has the same up direction."""
    (a, c), (b, d) = matrix[:2, :2].tolist()
    return math.degrees(math.atan2(-c, d)), math.sqrt(abs(a * d - b * c)), a * d < b * c


def max_scale(matrix: Matrix) -> float:
    """The largest factor by which the matrix lengthens any vector."""
    (a, c), (b, d) = matrix[:2, :2].tolist()
    return (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2


def transform_points(points: Any, matrix: Matrix) -> Any:
    return np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2]


def transform_complex(points: Any, matrices: Any) -> Any:
    """Transforms complex points by one matrix, or each row of points by its own matrix."""
    columns = matrices[..., 0, :] + 1j * matrices[..., 1, :]
    x_axis, y_axis, shift = np.moveaxis(columns, -1, 0)[..., None]
    return points.real * x_axis + points.imag * y_axis + shift


def transform_area(area: Area, matrix: Matrix) -> Area:
    return shapely.transform(area, lambda points: transform_points(points, matrix))
