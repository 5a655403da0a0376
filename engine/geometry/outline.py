"""The one description of a form that drawing and collision share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.geometry.convex import Piece, merged
from engine.geometry.curves import TOLERANCE, Ring

MOST_CROSSINGS = 20_000


@dataclass(frozen=True)
class Box:
    """Centred, with rounded corners. A circle is one that is all corner."""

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
    """Runs of points, each closed or open. One that lies inside another is a hole."""

    lines: tuple[tuple[Ring, bool], ...]

    @cached_property
    def area(self) -> Any:
        """A valid shapely geometry: repeated points go, and a bow tie becomes two triangles."""
        import shapely

        shells = [shapely.Polygon(points) for points, _ in self.lines if len(set(points)) > 2]
        areas = list(shapely.make_valid(shells, method="structure", keep_collapsed=False))
        while areas[1:]:  # in pairs, or each of many holes would be cut from the whole
            odd = [areas.pop()] if len(areas) % 2 else []
            areas = [*shapely.symmetric_difference(areas[::2], areas[1::2]), *odd]
        return areas[0].simplify(0) if areas else shapely.Polygon()

    def stroke(self, width: float) -> Any:
        import shapely

        lines = [
            shapely.LinearRing(points)
            if closed and len(set(points)) > 2
            else shapely.LineString(points)
            for points, closed in self.lines
        ]
        bands = shapely.buffer(
            lines, width / 2, cap_style="flat", join_style="mitre", mitre_limit=4
        )
        return shapely.unary_union(bands).simplify(0)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        rings = [tuple(map(tuple, triangle)) for triangle in triangles(self.area).tolist()]
        return tuple(Piece(ring, 0.0) for ring in merged(rings))


Outline = Box | Polygon


def check_crossings(lines: Iterable[tuple[Any, bool]]) -> None:
    """Untangling takes time and memory for each crossing, and a scribble has millions."""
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


def polygons(geometry: Any, smallest: float = 0) -> Any:
    """Without the stray lines and points that booleans leave, or parts too small to matter."""
    import shapely

    if geometry.geom_type == "Polygon":
        return geometry if geometry.area > smallest else shapely.Polygon()
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > smallest]))


def area_from(wkb: bytes) -> Any:
    """One that was saved, and so may have been damaged."""
    import shapely

    area = shapely.from_wkb(wkb)
    if "Polygon" not in area.geom_type or not (abs(shapely.get_coordinates(area)) < 1e12).all():
        raise Invalid("An outline is damaged.")
    return area if area.is_valid else polygons(shapely.make_valid(area))


def triangles(area: Any) -> Any:
    """An (n, 3, 2) array that covers the area, each with a positive signed area."""
    import shapely

    try:
        parts = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    except shapely.errors.GEOSException:
        if area.area > TOLERANCE**2:
            raise Invalid("An outline is too thin or too tangled to be filled.") from None
        return np.zeros((0, 3, 2))
    corners = shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3]
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return np.where((ax * by < ay * bx)[:, None, None], corners[:, ::-1], corners)


def rings(area: Any) -> Iterable[Any]:
    """Each boundary as an (n, 2) array, running so that (dy, -dx) points out of the area."""
    import shapely

    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area))):
        yield shapely.get_coordinates(ring)[:-1]


def edges_of(loops: list[Any]) -> tuple[Any, Any]:
    """The starts and the ends of all the edges of these rings."""
    return np.concatenate(loops), np.concatenate([np.roll(loop, -1, axis=0) for loop in loops])
