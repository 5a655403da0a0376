"""Flattens SVG's shape elements into polylines, and reads their stroke styles."""

import re
from typing import Any, TypeAlias

import numpy as np

from engine.assets.svg.coords import Viewport, length, numbers
from engine.assets.svg.styles import Style
from engine.document import Element
from engine.errors import Invalid
from engine.geometry import curves
from engine.geometry.outline import check_crossings
from engine.geometry.strokes import Pen
from engine.schema.field_types import MAX_NUMBER

Polylines: TypeAlias = list[tuple[Any, bool]]  # each is an (n, 2) array, and whether it is closed

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")


def path_data(node: Element, view: Viewport, for_dashes: bool = False) -> str | None:
    """The shape as SVG path data, or None for a line, polyline or polygon.

    An ellipse's path starts at its top, so that it morphs cleanly into a rounded rectangle. With
    `for_dashes` it starts at its right, where SVG starts the dash pattern.
    """
    if node.tag in ("line", "polyline", "polygon"):
        return None
    return node.get("d") if node.tag == "path" else _rounded_box(node, view, for_dashes)


def lines_of(node: Element, view: Viewport, tolerance: float) -> Polylines:
    if (data := path_data(node, view)) is None:
        flat = numbers(re.split(r"[^\d\s,.eE+-]", node.get("points"))[0])  # up to any mistake
        if node.tag == "line":
            flat = view.read(node, "x1", "y1", "x2", "y2")
        points = np.reshape(flat[: len(flat) // 2 * 2], (-1, 2))
        lines = [(points, node.tag == "polygon")] if len(points) > 1 else []
    else:
        subpaths = curves.path(data, tolerance) if data not in ("", "none") else ()
        lines = [(np.array(points), closed) for points, closed in subpaths]
    if not all(np.abs(points).max() < MAX_NUMBER for points, _ in lines):
        raise Invalid("This shape is too large to import.")
    check_crossings(lines)
    return lines


def _rounded_box(node: Element, view: Viewport, for_dashes: bool) -> str:
    """Path data for a rectangle. A circle or an ellipse is a rectangle that is fully rounded."""
    rx, ry = view.read(node, *(("r", "r") if node.tag == "circle" else ("rx", "ry")), default="-1")
    rx, ry = rx if rx >= 0 else max(ry, 0), ry if ry >= 0 else max(rx, 0)
    if node.tag == "rect":
        x, y, width, height = view.read(node, "x", "y", "width", "height")
    else:
        cx, cy = view.read(node, "cx", "cy")
        x, y, width, height = cx - rx, cy - ry, 2 * rx, 2 * ry
    if width <= 0 or height <= 0:
        return ""
    if not (rx and ry):
        return f"M{x} {y}h{width}v{height}H{x}z"
    rx, ry = min(rx, width / 2), min(ry, height / 2)
    arc, flat_width, flat_height = f"a{rx} {ry} 0 0 1", width - 2 * rx, height - 2 * ry
    if for_dashes and node.tag != "rect":
        quarters = f"{arc} {-rx} {ry}{arc} {-rx} {-ry}{arc} {rx} {-ry}{arc} {rx} {ry}"
        return f"M{x + width} {y + ry}{quarters}z"
    return (
        f"M{x + rx} {y}h{flat_width}{arc} {rx} {ry}v{flat_height}{arc} {-rx} {ry}"
        f"h{-flat_width}{arc} {-rx} {-ry}v{-flat_height}{arc} {rx} {-ry}z"
    )


def centre_lines(node: Element, view: Viewport, tolerance: float) -> list[curves.Polyline]:
    """The lines that a shape's stroke follows. `lines_of` must already have accepted the shape."""
    if (data := path_data(node, view, for_dashes=True)) is None or data in ("", "none"):
        return [curves.Polyline.straight(*line) for line in lines_of(node, view, tolerance)]
    return curves.polylines(data, tolerance)


def pen_of(style: Style, view: Viewport) -> Pen:
    words = style["stroke-dasharray"].replace(",", " ").split()
    dashes = tuple(view.length(word, view.diagonal) for word in words if word != "none")
    return Pen(
        view.length(style["stroke-width"], view.diagonal),
        style["stroke-linecap"],
        style["stroke-linejoin"],
        max(length(style["stroke-miterlimit"]), 1),
        dashes,
        view.length(style["stroke-dashoffset"], view.diagonal) if dashes else 0,
    )
