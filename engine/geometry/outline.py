"""Outlines, which drawing and collision share, and helpers for shapely areas."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.geometry import curves
from engine.geometry.convex import Piece, merge_triangles
from engine.geometry.curves import ROUNDING_ERROR, TOLERANCE, Polyline, Ring
from engine.geometry.strokes import Pen, stroke_loops

OUTLINE_FIELDS = ("box", "circle", "points", "path", "spline")  # a component has one of them
# A larger area is snapped to the grid untested: the test for slivers takes five times as long.
_MOST_POINTS_TO_TEST = 4000
MOST_CROSSINGS = 20_000


@dataclass(frozen=True)
class Box:
    """A centred rectangle with rounded corners. A circle is a box whose radius is half its size."""

    width: float
    height: float
    radius: float = 0

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        if not (self.width and self.height):
            return ()
        x, y = self.width / 2 - self.radius, self.height / 2 - self.radius
        corners = dict.fromkeys([(-x, -y), (x, -y), (x, y), (-x, y)])
        return (Piece(tuple(corners), self.radius),)

    @cached_property
    def area(self) -> Any:
        import shapely

        if not self.pieces:
            return shapely.Polygon()
        core = shapely.MultiPoint(self.pieces[0].corners).convex_hull
        steps = math.ceil(math.pi / 2 * math.sqrt(self.radius / (8 * TOLERANCE)))
        return core.buffer(self.radius, min(max(steps, 2), 256)) if self.radius else core

    def stroke(self, width: float) -> Any:
        return (
            self.area.boundary.buffer(width / 2, join_style="mitre") if self.pieces else self.area
        )


@dataclass(frozen=True)
class Polygon:
    """Polylines, each closed or open. A ring that lies inside another is a hole."""

    lines: tuple[tuple[Ring, bool], ...]
    path: str | None = field(default=None, compare=False)  # the SVG path data of `lines`, if any

    @cached_property
    def area(self) -> Any:
        """A valid shapely geometry: repeated points go, and a bow tie becomes two triangles."""
        import shapely

        shells = [filled([points]) for points, _ in self.lines if len(set(points)) > 2]
        # Saves hold checksums of terrain, which rely on the point order that this call gives.
        areas = list(shapely.make_valid(shells, method="structure", keep_collapsed=False))
        while areas[1:]:  # combine in pairs, which is faster with many holes
            odd = [areas.pop()] if len(areas) % 2 else []
            areas = [*map(polygons, shapely.symmetric_difference(areas[::2], areas[1::2])), *odd]
        return cleaned(areas[0]).simplify(0) if areas else shapely.Polygon()

    def stroke(self, width: float) -> Any:
        lines = (
            curves.polylines(self.path)
            if self.path
            else [Polyline.straight(*e) for e in self.lines]
        )
        return stroked(lines, Pen(width, join="miter-clip"))

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        rings = [tuple(map(tuple, triangle)) for triangle in triangles(self.area).tolist()]
        return tuple(Piece(ring, 0.0) for ring in merge_triangles(rings))


Outline = Box | Polygon


def check_crossings(lines: Iterable[tuple[Any, bool]]) -> None:
    """Refuses an outline that crosses itself too often: each crossing costs time and memory."""
    runs = [points for points, _ in lines]
    if sum(map(len, runs)) ** 2 <= 2 * MOST_CROSSINGS:
        return
    import shapely

    if shapely.multilinestrings(list(map(shapely.linestrings, runs))).is_simple:
        return
    edges = shapely.linestrings(np.concatenate([np.stack([r[:-1], r[1:]], 1) for r in runs]))
    tree, found = shapely.STRtree(edges), 0
    for some in np.array_split(edges, len(edges) // 32 + 1):
        found += tree.query(some, "crosses").shape[1]
        if found > 2 * MOST_CROSSINGS:  # each is found from both sides
            raise Invalid(f"An outline can cross itself at most {MOST_CROSSINGS:,} times.")


def filled(runs: Iterable[Any], rule: str = "nonzero") -> Any:
    """The area inside loops of points, by one of SVG's fill rules."""
    import shapely

    loops = [np.vstack([points, points[:1]]) for points in runs if len(points) > 2]
    if not loops:
        return shapely.Polygon()
    if len(loops) <= 2:  # fast path for a simple shape, or one with a single hole
        shell, *holes = sorted(loops, key=lambda loop: -np.ptp(loop))
        orientations = {shapely.linearrings(loop).is_ccw for loop in loops}
        has_hole = rule == "evenodd" or len(orientations) == len(loops)
        if has_hole and (simple := shapely.Polygon(shell, holes)).is_valid:
            return cleaned(simple)
    lines = shapely.multilinestrings(list(map(shapely.linestrings, loops)))
    crossed = shapely.unary_union(lines, grid_size=_grid_for(lines))
    faces = shapely.get_parts(shapely.polygonize([crossed]))
    windings = _winding_numbers(shapely.get_coordinates(shapely.point_on_surface(faces)), loops)
    inside = faces[(windings % 2 if rule == "evenodd" else windings) != 0]
    return cleaned(polygons(shapely.unary_union(inside)))


def _winding_numbers(points: Any, loops: list[Any]) -> Any:
    """Each point's winding number, from the edges that cross a ray to its right."""
    import shapely

    edges = np.concatenate([np.stack([loop[:-1], loop[1:]], axis=1) for loop in loops])
    x, y = points.T
    rays = shapely.box(x, y, edges[..., 0].max(), y)
    point, edge = shapely.STRtree(shapely.linestrings(edges)).query(rays)
    (ax, ay), (bx, by) = (edges[edge] - points[point, None]).transpose(1, 2, 0)
    side = ax * by - ay * bx
    down, up = (ay <= 0) & (by > 0) & (side > 0), (by <= 0) & (ay > 0) & (side < 0)
    return np.bincount(point, down.astype(int) - up, len(points))


def stroked(lines: Iterable[Polyline], pen: Pen, tolerance: float = TOLERANCE) -> Any:
    """The area that a stroke covers."""
    loops = stroke_loops(lines, pen, tolerance) if pen.width > 0 else ()
    return filled(loop[:, None].view(float) for loop in loops).simplify(tolerance / 10)


def _grid_for(geometry: Any) -> float:
    """A snapping grid above rounding error. It is a power of two, so round numbers stay exact."""
    return math.ldexp(1, math.frexp(ROUNDING_ERROR * max(map(abs, geometry.bounds)))[1])


def cleaned(area: Any) -> Any:
    """A valid area, without the slivers, cracks and near-duplicate points that rounding leaves."""
    import shapely

    area = polygons(area if area.is_valid else shapely.make_valid(area, method="structure"))
    if area.is_empty:
        return area
    grid, is_large = _grid_for(area), shapely.get_num_coordinates(area) > _MOST_POINTS_TO_TEST
    if is_large or shapely.minimum_clearance(area) < grid / 4:
        return polygons(shapely.set_precision(shapely.set_precision(area, grid), 0))
    return area


def polygons(geometry: Any, smallest: float = 0) -> Any:
    """Only the polygons larger than `smallest`: boolean operations leave stray lines and points."""
    import shapely

    if isinstance(geometry, shapely.Polygon):
        return geometry if geometry.area > smallest else shapely.Polygon()
    parts = shapely.get_parts(shapely.get_parts(geometry))
    parts = parts[shapely.area(parts) > smallest]
    return shapely.multipolygons(parts) if len(parts) else shapely.MultiPolygon()


def area_from_wkb(wkb: bytes) -> Any:
    """Reads an area from a save, and checks that it is not damaged."""
    import shapely

    area = shapely.from_wkb(wkb)
    if "Polygon" not in area.geom_type or not (abs(shapely.get_coordinates(area)) < 1e12).all():
        raise Invalid("An outline is damaged.")
    return area if area.is_valid else polygons(shapely.make_valid(area))


def triangles(area: Any) -> Any:
    """Triangulates the area into an (n, 3, 2) array. Every triangle has a positive signed area."""
    import shapely

    try:
        found = shapely.constrained_delaunay_triangles(area)
    except shapely.errors.GEOSException:
        if (clean := cleaned(area)).equals_exact(area, 0):
            raise Invalid("An outline is too thin or too tangled to be filled.") from None
        return triangles(clean)
    corners = shapely.get_coordinates(found).reshape(-1, 4, 2)[:, :3]
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return np.where((ax * by < ay * bx)[:, None, None], corners[:, ::-1], corners)


def _oriented_rings(area: Any) -> Any:
    import shapely

    area = shapely.orient_polygons(area)
    return shapely.get_rings(area if isinstance(area, shapely.Polygon) else shapely.get_parts(area))


def rings(area: Any) -> Iterable[Any]:
    """Each boundary as an (n, 2) array, running so that (dy, -dx) points out of the area."""
    import shapely

    for ring in _oriented_rings(area):
        yield shapely.get_coordinates(ring)[:-1]


def edges_of(loops: list[Any]) -> tuple[Any, Any]:
    """The starts and the ends of all the edges of these rings."""
    return np.concatenate(loops), np.concatenate([np.roll(loop, -1, axis=0) for loop in loops])


class Boundary(NamedTuple):
    """The edges of all an area's `rings`, less any of no length."""

    starts: Any  # (n, 2)
    ends: Any
    previous: Any  # the index of the edge before each, in its ring
    next: Any


def boundary_of(area: Any) -> Boundary:
    import shapely

    points, ring = shapely.get_coordinates(_oriented_rings(area), return_index=True)
    at = ((ring[1:] == ring[:-1]) & (points[1:] != points[:-1]).any(axis=1)).nonzero()[0]
    ring, indices = ring[at], np.arange(len(at))
    first, last = ring.searchsorted(ring), ring.searchsorted(ring, "right") - 1
    previous = np.where(indices == first, last, indices - 1)
    following = np.where(indices == last, first, indices + 1)
    return Boundary(points[at], points[at + 1], previous, following)
