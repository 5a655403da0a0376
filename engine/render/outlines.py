"""The fields `box`, `circle`, `points`, `path` and `spline`, by which a component gives a shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from engine.errors import Invalid
from engine.geometry import curves
from engine.geometry.outline import OUTLINE_FIELDS as OUTLINE_FIELDS
from engine.geometry.outline import Box, Outline, Polygon, check_crossings
from engine.schema.decorators import shared_fields
from engine.schema.field_types import (
    Amount,
    FieldType,
    ListType,
    Number,
    Size,
    TextType,
    ValueContext,
)
from engine.schema.spec import OneOf
from engine.schema.values import ValueType, parse_numbers, wrong_type
from engine.world.components import ComponentStore

SHAPE_OUTLINE_FIELDS = (*OUTLINE_FIELDS, "corner")
# These two are for error messages.
CHOOSE_ONE = "one of 'box', 'circle', 'points', 'path' and 'spline'"
NO_AREA = "This outline encloses no area, so nothing could meet it."
_OUTLINE = OneOf("outline")


@dataclass(frozen=True)
class PolylineType(FieldType):
    """The field type of a list of points, written as text, as pairs or as a flat list."""

    type = ValueType.LIST
    label = "x,y x,y …"
    also_takes = (ValueType.TEXT,)

    def accept(self, value: Any, context: ValueContext) -> curves.Ring:
        if isinstance(value, str):
            numbers = parse_numbers(value)
        else:
            items = ListType().accept(value, context)
            if any(isinstance(item, list) and len(item) != 2 for item in items):
                raise wrong_type("points of two numbers each", value)
            numbers = [n for item in items for n in (item if isinstance(item, list) else [item])]
        numbers = [Number().accept(number, context) for number in numbers]
        if len(numbers) % 2:
            raise Invalid(f"Points come as x,y pairs, and these are {len(numbers)} numbers.")
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))

    def to_expression(self, stored: curves.Ring) -> list[list[float]]:
        return [list(point) for point in stored]


@dataclass(frozen=True)
class PointsType(PolylineType):
    """The field type of a polygon's points."""

    fewest: int = 3

    def accept(self, value: Any, context: ValueContext) -> curves.Ring:
        points = super().accept(value, context)
        if not points:
            raise Invalid("There are no points here.")
        if len(set(points)) < self.fewest:
            raise Invalid("An outline needs three different points. For a line, use 'path'.")
        check_crossings([(points, True)] if points[1:] else [])
        return points


class SvgPathType(TextType):
    """The field type of SVG path data. The text is parsed to check it, and stored as text."""

    label = "SVG path data"

    def accept(self, value: Any, context: ValueContext) -> Any:
        outline_of(None, None, None, super().accept(value, context), None)
        return value


Points = Annotated[curves.Ring | Any, PointsType()]  # `Any`: lists are accepted too
Polyline = Annotated[curves.Ring | Any, PolylineType()]


@shared_fields
class Outlined:
    """The base of a component or an action that takes an outline. At most one field is set."""

    __slots__ = ()
    box: Annotated[Size | None, _OUTLINE] = None
    """A centred rectangle."""
    circle: Annotated[Amount | None, _OUTLINE] = None
    """A circle of this radius."""
    points: Annotated[Points | None, _OUTLINE] = None
    """A polygon, which may be concave."""
    path: Annotated[Annotated[str, SvgPathType()] | None, _OUTLINE] = None
    """Curves and lines. A subpath inside another is a hole."""
    spline: Annotated[Points | None, _OUTLINE] = None
    """A smooth closed curve through these points."""


@lru_cache(maxsize=4096)
def outline_of(
    box: tuple[float, float] | None,
    circle: float | None,
    points: curves.Ring | None,
    path: str | None,
    spline: curves.Ring | None,
    corner: float = 0,
) -> Outline | None:
    """The outline from whichever field is set, or None. `corner` rounds a box's corners."""
    if box:
        return Box(*box, min(corner, min(box) / 2))
    if circle is not None:
        return Box(2 * circle, 2 * circle, circle)
    if path is not None:
        lines = tuple(curves.path(path))
        # `accept` raises if a coordinate is out of range.
        for x, y in (point for ring, _ in lines for point in ring):
            Number().accept(max(abs(x), abs(y)), ValueContext())
        check_crossings(lines)
        return Polygon(lines, path)
    ring = curves.spline(spline) if spline else points
    return Polygon(((ring, True),)) if ring else None


def rectangle(size: tuple[float, float] | None) -> Outline | None:
    return outline_of(size, None, None, None, None)


def given_outline(outlined: Outlined) -> Outline | None:
    """The outline of an action or a component."""
    return outline_of(*(getattr(outlined, name) for name in OUTLINE_FIELDS))


def stored_outline(
    store: ComponentStore, row: int, fields: tuple[str, ...] = OUTLINE_FIELDS
) -> Outline | None:
    """The outline of one entity's component, read from the component's columns."""
    return outline_of(*(store[name].cells[row] for name in fields))


def has_outline(fields: Mapping[str, Any]) -> bool:
    return not fields.keys().isdisjoint(OUTLINE_FIELDS)


def written_outline(fields: Mapping[str, Any]) -> Outline | None:
    """The outline in the fields that `check` gets at load. None if computed during play (`...`)."""
    values: Any = [fields.get(name) for name in OUTLINE_FIELDS]
    return None if ... in values else outline_of(*values)
