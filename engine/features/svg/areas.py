"""Turns SVG's shapes into lines, and lines into the areas that their fills and strokes cover."""

from itertools import cycle, pairwise
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely.ops import substring

from engine.declare.kinds import LARGEST
from engine.errors import Invalid
from engine.features.svg.document import Node
from engine.features.svg.space import Area, Viewport, length, numbers
from engine.features.svg.styles import Style
from engine.geometry import curves
from engine.geometry.outline import check_crossings, polygons

Lines: TypeAlias = list[tuple[Any, bool]]  # (n, 2) arrays, and whether each is closed

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
_MOST_DASHES = 2000  # on one line; finer ones are drawn unbroken


def path_data(node: Node, view: Viewport) -> str | None:
    """None for the shapes that are a list of points."""
    if node.tag in ("line", "polyline", "polygon"):
        return None
    return node.get("d") if node.tag == "path" else _rounded_box(node, view)


def lines_of(node: Node, view: Viewport, tolerance: float) -> Lines:
    if (data := path_data(node, view)) is None:
        flat = numbers(node.get("points"))
        if node.tag == "line":
            flat = view.read(node, "x1", "y1", "x2", "y2")
        points = np.reshape(flat[: len(flat) // 2 * 2], (-1, 2))
        lines = [(points, node.tag == "polygon")] if len(points) > 1 else []
    else:
        subpaths = curves.path(data, tolerance) if data not in ("", "none") else ()
        lines = [(np.array(points), closed) for points, closed in subpaths]
    if not all(np.abs(points).max() < LARGEST for points, _ in lines):
        raise Invalid("This shape is too large to import.")
    check_crossings(lines)
    return lines


def _rounded_box(node: Node, view: Viewport) -> str:
    """Path data for a rectangle or, as one that is all corner, a circle or an ellipse."""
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
    arc, across, down = f"a{rx} {ry} 0 0 1", width - 2 * rx, height - 2 * ry
    return (
        f"M{x + rx} {y}h{across}{arc} {rx} {ry}v{down}{arc} {-rx} {ry}"
        f"h{-across}{arc} {-rx} {-ry}v{-down}{arc} {rx} {-ry}z"
    )


def filled(lines: Lines, rule: str) -> Area:
    loops = [np.vstack([points, points[:1]]) for points, _ in lines if len(points) > 2]
    if not loops:
        return shapely.Polygon()
    if len(loops) == 1 and (simple := shapely.Polygon(loops[0])).is_valid:
        return simple
    crossed = shapely.unary_union([shapely.LineString(loop) for loop in loops])
    faces = shapely.get_parts(shapely.polygonize([crossed]))
    turns = _windings(shapely.get_coordinates(shapely.point_on_surface(faces)), loops)
    return polygons(shapely.unary_union(faces[(turns % 2 if rule == "evenodd" else turns) != 0]))


def _windings(points: Any, loops: list[Any]) -> Any:
    """How often the loops go round each point, by the edges that cross a ray to its right."""
    edges = np.concatenate([np.stack([loop[:-1], loop[1:]], axis=1) for loop in loops])
    x, y = points.T
    rays = shapely.box(x, y, edges[..., 0].max(), y)
    point, edge = shapely.STRtree(shapely.linestrings(edges)).query(rays)
    (ax, ay), (bx, by) = (edges[edge] - points[point, None]).transpose(1, 2, 0)
    side = ax * by - ay * bx
    down, up = (ay <= 0) & (by > 0) & (side > 0), (by <= 0) & (ay > 0) & (side < 0)
    return np.bincount(point, down.astype(int) - up, len(points))


def stroked(lines: Lines, style: Style, view: Viewport, tolerance: float) -> Area:
    radius = length(style["stroke-width"], view.diagonal) / 2
    if radius <= 0:
        return shapely.Polygon()
    strands = [
        dash
        for points, closed in lines
        for dash in _dashes(np.vstack([points, points[:1]]) if closed else points, style, view)
    ]
    cap = {"round": "round", "square": "square"}.get(style["stroke-linecap"], "flat")
    join = {"round": "round", "bevel": "bevel"}.get(style["stroke-linejoin"], "mitre")
    limit = max(length(style["stroke-miterlimit"]), 1)
    steps = int(np.clip(np.sqrt(radius / tolerance), 2, 64))
    bands = []
    for strand in strands:
        runs = _blunt_runs(strand, limit) if join == "mitre" else []
        bands += [
            run.buffer(radius, cap_style="flat", join_style=join, mitre_limit=limit) for run in runs
        ]
        corners = "bevel" if runs else join
        bands.append(
            strand.buffer(radius, steps, cap_style=cap, join_style=corners, mitre_limit=limit)
        )
    return polygons(bands[0] if len(bands) == 1 else shapely.unary_union(bands))


def _blunt_runs(strand: Any, limit: float) -> list[Any]:
    """The stretches between corners too sharp to mitre, if there are any such corners.

    SVG bevels those, where shapely would leave a spike as long as the limit.
    """
    if not strand.length:
        return []
    points = shapely.get_coordinates(shapely.remove_repeated_points(strand))
    if strand.is_closed:
        points = np.vstack([points, points[1]])
    along = np.diff(points, axis=0)
    along /= np.hypot(*along.T)[:, None]
    sharp = np.flatnonzero(1 + (along[:-1] * along[1:]).sum(1) < 2 / limit**2) + 1
    ends = [0, *sharp, len(points) - 1] if len(sharp) else []
    return [shapely.LineString(points[first : last + 1]) for first, last in pairwise(ends)]


def _dashes(points: Any, style: Style, view: Viewport) -> list[Any]:
    line, words = shapely.LineString(points), style["stroke-dasharray"].replace(",", " ").split()
    steps = [length(word, view.diagonal) for word in words if word != "none"] * 2
    if not steps or min(steps) < 0 or sum(steps) * _MOST_DASHES <= line.length * len(steps) / 2:
        return [line]
    dashes, at = [], -(length(style["stroke-dashoffset"], view.diagonal) % sum(steps))
    for dash, gap in cycle(zip(steps[::2], steps[1::2], strict=True)):
        if at >= line.length:
            break
        if at + dash >= 0:
            dashes.append(substring(line, max(at, 0), at + dash))
        at += dash + gap
    return dashes
