"""Goes between the engine's outlines and SVG's shapes. Curves stay curves."""

import math
import re
from collections.abc import Iterator

import numpy as np
import svgelements as svg

from engine.assets.svg import coords, shapes
from engine.assets.svg.coords import Matrix, Viewport
from engine.document import Element
from engine.document.spans import attribute_spans, tag_name
from engine.editor.edits import Edit, parent_origin
from engine.editor.sources.svg import transforms
from engine.editor.sources.svg.transforms import Attributes, number, numbers
from engine.editor.sources.xml import with_attributes
from engine.errors import Invalid
from engine.features.importers.levels.placement import Placement
from engine.geometry import curves

GEOMETRY = ("x", "y", "width", "height", "rx", "ry", "cx", "cy", "r", "points", "d")
GEOMETRY_OF_LINE = ("x1", "y1", "x2", "y2")
# Inkscape would make the outline again from these, and so lose a new one.
_RECIPES = ("sodipodi:type", "sodipodi:nodetypes", "inkscape:original-d", "inkscape:path-effect")
Shape = tuple[str, dict[str, str]]  # a tag and its attributes


def path_of(node: Element, view: Viewport) -> str:
    """The path data of any shape, in its own coordinates."""
    if node.tag in ("circle", "ellipse"):
        radii = view.read(node, *("rr" if node.tag == "circle" else ("rx", "ry")), default="-1")
        rx, ry = (each if each >= 0 else max(radii) for each in radii)
        x, y = view.read(node, "cx", "cy")
        return _ellipse(x, y, rx, ry)
    if (data := shapes.path_data(node, view)) is not None:
        return data
    return " ".join(_straight(*line) for line in shapes.lines_of(node, view, curves.TOLERANCE))


def _straight(points: Matrix, is_closed: bool) -> str:
    return "M" + " L".join(f"{x},{y}" for x, y in points) + " Z" * is_closed


def _ellipse(x: float, y: float, rx: float, ry: float) -> str:
    ends = [(x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y)]
    return f"M{x + rx},{y} " + " ".join(f"A{rx},{ry} 0 0 1 {a},{b}" for a, b in ends) + " Z"


def transformed_path(data: str, matrix: Matrix, decimals: int) -> str:
    if np.allclose(matrix, np.eye(3), rtol=0, atol=1e-9):
        return data
    return " ".join(_commands(data, matrix, decimals))


def _commands(data: str, matrix: Matrix, decimals: int) -> Iterator[str]:
    def placed(*points: svg.Point) -> str:
        moved = coords.transform_points([(point.x, point.y) for point in points], matrix)
        return " ".join(numbers(point, decimals, ",") for point in moved)

    curves.path(data)  # says what is wrong with it
    angle, scale, is_flipped = coords.decompose(matrix)
    is_even = math.isclose(coords.max_scale(matrix), scale, rel_tol=1e-6)
    for segment in svg.Path(data):
        if isinstance(segment, svg.Close):
            yield "Z"
        elif isinstance(segment, svg.Move):
            yield f"M{placed(segment.end)}"
        elif isinstance(segment, svg.Arc) and segment.sweep and is_even:
            tilt = angle + segment.get_rotation().as_degrees * (-1 if is_flipped else 1)
            radii = numbers([segment.rx * scale, segment.ry * scale], decimals + 2, ",")
            flags = f"{abs(segment.sweep) > math.pi:d} {(segment.sweep > 0) != is_flipped:d}"
            yield f"A{radii} {number(tilt, 4)} {flags} {placed(segment.end)}"
        elif isinstance(segment, svg.Arc) and segment.sweep:
            yield from (f"C{placed(*list(each)[1:])}" for each in segment.as_cubic_curves())
        elif isinstance(segment, svg.CubicBezier | svg.QuadraticBezier):
            yield "QC"[isinstance(segment, svg.CubicBezier)] + placed(*list(segment)[1:])
        else:
            yield f"L{placed(segment.end)}"


def shape_for(field: str, text: str, matrix: Matrix, decimals: int, old_tag: str = "") -> Shape:
    """The SVG for one of the engine's outlines, through a matrix. It keeps `old_tag` if it can."""
    values, (x, y) = coords.numbers(text), matrix[:2, 2]
    is_pairs = len(values) >= 6 and len(values) % 2 == 0
    is_right = {"box": len(values) in (1, 2), "circle": len(values) == 1, "path": True}
    if "{" in text or not is_right.get(field, is_pairs):
        raise Invalid(f"'{text}' is no {field} that a drawing can hold.")
    scale = coords.decompose(matrix)[1]
    if field == "circle" and math.isclose(coords.max_scale(matrix), scale, rel_tol=1e-6):
        return "circle", _written(decimals, cx=x, cy=y, r=values[0] * scale)
    if field == "path":
        data = transformed_path(text, matrix, decimals)
    else:
        data = " ".join(_commands(_path_for(field, values), matrix, decimals))
    lines = curves.path(data)
    if len(lines) != 1 or old_tag == "path" or set(data) & set("CcSsQqTtAa"):
        return "path", {"d": data}
    (ring, is_closed), *_ = lines
    points = np.array(ring[:-1] if is_closed and ring[0] == ring[-1] else ring)
    is_upright = (points == np.roll(points, 1, axis=0)).any(axis=1).all()
    if (
        is_closed
        and len(points) == 4
        and is_upright
        and field != "points"
        and old_tag in ("rect", "")
    ):
        (x, y), (width, height) = points.min(0), np.ptp(points, axis=0)
        return "rect", _written(decimals, x=x, y=y, width=width, height=height)
    if old_tag == "line" and len(points) == 2:
        return "line", _written(decimals, **dict(zip(GEOMETRY_OF_LINE, points.flat, strict=True)))
    pairs = " ".join(numbers(point, decimals, ",") for point in points)
    return "polygon" if is_closed else "polyline", {"points": pairs}


def _written(decimals: int, /, **values: float) -> dict[str, str]:
    return {name: number(value, decimals) for name, value in values.items()}


def _path_for(field: str, values: list[float]) -> str:
    if field == "circle":
        return _ellipse(0, 0, values[0], values[0])
    if field == "box":
        x, y = values[0] / 2, values[-1] / 2
        return _straight([(-x, -y), (x, -y), (x, y), (-x, y)], True)
    points = np.reshape(values, (-1, 2))
    if field == "points":
        return _straight(points, True)
    cubics = (" ".join(f"{x},{y}" for x, y in each[1:]) for each in curves.spline_cubics(points))
    return f"M{values[0]},{values[1]} C{' C'.join(cubics)} Z"


def reshape(edit: Edit, placement: Placement, field: str, text: str, matrix: Matrix) -> None:
    """Gives a shape one of the engine's outlines. `matrix` takes that to its own coordinates."""
    node, decimals = placement.node, transforms.decimals_in(placement.matrix)
    if node.tag not in shapes.SHAPES:
        kind = "a clone" if node.tag == "use" else f"a <{node.tag}>"
        raise Invalid(f"This is {kind}, so it has no points of its own. Use Inkscape.")
    old_tag = "path" if field == "path" and node.get("rx", node.get("ry")) else node.tag
    tag, geometry = shape_for(field, text, matrix, decimals, old_tag)
    edit.find(parent_origin(node.origin))
    try:
        document, element = edit.find(node.origin)
    except Invalid:  # it has just been replaced, for another component with this outline
        return None
    written = dict(attribute_spans(document.text, document.span(element).start))
    attributes: Attributes = dict.fromkeys(written.keys() & _RECIPES)
    if tag == node.tag:
        for name, new in geometry.items():
            is_length, view = name not in ("d", "points"), placement.view
            attributes |= (
                transforms.with_length(node, name, float(new), view, decimals)
                if is_length
                else {name: new}
            )
        return transforms.set_attributes(edit, node.origin, attributes)
    attributes |= dict.fromkeys([*GEOMETRY, *GEOMETRY_OF_LINE]) | geometry
    xml = with_attributes(edit.xml_of(node.origin), attributes)
    old = re.escape(tag_name(xml, 0))
    new = tag_name(xml, 0).removesuffix(node.tag) + tag
    edit.insert_after(node.origin, re.sub(rf"^(<){old}|(</){old}(?=\s*>$)", rf"\1\2{new}", xml))
    return edit.remove(node.origin)
