"""Navmesh tiles: the area in which an agent's centre can be, as linked triangles.

The mesh is cut into square tiles, so that a change rebuilds only the tiles that it touches. Points
are complex numbers.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.geometry.outline import polygons, rings, triangles

_OFFSET = 0.61803398875  # shifts tile borders off the round numbers at which levels have edges
SQUEEZE = 0.02  # px taken off an agent's radius, so that it fits a gap of exactly its width
_SIMPLIFY_TOLERANCE = 0.25  # px
_INSET = 0.01  # px off a corner from which visibility is tested, so that both walls are seen
_TOLERANCE = 3 * _INSET
_JITTER = complex(1.3e-5, 0.7071e-5)  # so that no line of sight goes exactly through two corners

Key = tuple[int, int]
Box = tuple[float, float, float, float]
Wedge = tuple[complex, complex]  # two directions, clockwise, less than 180° apart
# A portal is the way into a triangle across one side. For speed it is a plain list:
#   0, 1  the x and y of the opposite vertex
#   2     that vertex's Corner, or None if no path bends there
#   3, 4  what lies beyond the sides anticlockwise and clockwise of that vertex:
#         a portal, a Border, or None for a wall
#   5     the triangle, as (tile, index)
Portal = Any


class TileGrid(NamedTuple):
    tile_size: float = 320

    def key_of(self, point: complex) -> Key:
        size = self.tile_size
        return int((point.real - _OFFSET) // size), int((point.imag - _OFFSET) // size)

    def keys_over(self, left: float, top: float, right: float, bottom: float) -> list[Key]:
        (i, j), (last_i, last_j) = map(self.key_of, (complex(left, top), complex(right, bottom)))
        return [(x, y) for y in range(j, last_j + 1) for x in range(i, last_i + 1)]

    def bounds_of(self, key: Key, margin: float = 0) -> Box:
        left, top, right, bottom = (
            n * self.tile_size + _OFFSET for n in (*key, key[0] + 1, key[1] + 1)
        )
        return left - margin, top - margin, right + margin, bottom + margin


class Border(NamedTuple):
    """A side of a triangle that lies on the edge of its tile."""

    neighbour: Key
    midpoint: complex


class MeshPoint(NamedTuple):
    point: complex
    tile: "Tile"
    triangle: int


class Corner:
    """A convex corner of an obstacle. Shortest paths bend only at these."""

    __slots__ = ("links", "point", "tiles_seen", "to_next", "to_previous", "viewpoint")

    def __init__(self, point: complex, before: complex, after: complex) -> None:
        self.point = point
        self.to_previous, self.to_next = (
            (end - point) / abs(end - point) for end in (before, after)
        )
        tangent = self.to_next - self.to_previous
        self.viewpoint = point + tangent * 1j / abs(tangent) * _INSET + _JITTER
        self.links: list[tuple[Corner, float]] | None = None  # visible corners and distances
        self.tiles_seen: list[Key] = []  # the tiles that its links depend on

    def offset_point(self, distance: float) -> complex:
        """Where the corner would be if both its walls were `distance` thicker."""
        outwards = (self.to_next - self.to_previous) * 1j
        return self.point + outwards * 2 * distance / abs(outwards) ** 2

    def is_tangent(self, direction: complex) -> bool:
        """Whether a line through the corner in this direction has both walls on the same side."""
        a, b = (direction / self.to_previous).imag, (direction / self.to_next).imag
        return a * b >= 0 or -_TOLERANCE < a < _TOLERANCE or -_TOLERANCE < b < _TOLERANCE


def inflate(areas: list[Any], radius: float) -> Any:
    """Grows obstacles by an agent's radius. Corners are bevelled, to keep the vertices few."""
    import shapely

    simplified = shapely.simplify(areas, _SIMPLIFY_TOLERANCE)
    return shapely.buffer(simplified, radius - SQUEEZE, join_style="mitre", mitre_limit=1.01)


def free_area(obstacles: Any, bounds: Box) -> Any:
    import shapely

    box = shapely.box(*bounds)
    if not len(obstacles):
        return box
    return polygons((box - shapely.union_all(obstacles)).simplify(1e-5), 1e-4)


class Tile:
    def __init__(
        self, key: Key, bounds: Box, area: Any, old_corners: dict[complex, Corner]
    ) -> None:
        import shapely

        self.key, self.bounds, self.area = key, bounds, area
        regions = [region for region in shapely.get_parts(self.area) if not region.is_empty]
        triangulated = [triangles(region) @ (1, 1j) for region in regions]
        self.points = np.concatenate([np.empty((0, 3), complex), *triangulated])  # by triangle
        # A region is a connected part of the tile. This gives each triangle's region.
        self.regions = [region for region, each in enumerate(triangulated) for _ in each]
        sides = np.roll(self.points, -1, axis=1) - self.points
        # Indexed by side and then by triangle, which NumPy reduces more quickly.
        self._starts = self.points.T.copy()
        self._inverse_sides = (sides.conj() / (abs(sides) + 1e-300)).T.copy()
        self.watchers: dict[Corner, list[Wedge]] = {}  # the corners that can see into this tile
        self.corners: dict[complex, Corner] = {}
        for ring in (ring @ (1, 1j) for ring in (rings(self.area) if regions else ())):
            befores, afters = np.roll(ring, 1), np.roll(ring, -1)
            is_convex = ((ring - befores).conj() * (afters - ring)).imag < 0
            for points in zip(
                *(each[is_convex].tolist() for each in (ring, befores, afters)), strict=True
            ):
                corner, old = Corner(*points), old_corners.get(points[0])
                self.corners[points[0]] = (
                    old if old and abs(old.viewpoint - corner.viewpoint) < 1e-8 else corner
                )
        self._link_triangles()

    def _link_triangles(self) -> None:
        vertices = self.points.tolist()
        self.entrances: dict[Key, list[tuple[complex, Portal]]] = {}  # by neighbouring tile
        self.borders: list[list[Border]] = [[] for _ in set(self.regions)]  # by region
        self.openings: set[tuple[complex, complex]] = set()  # the end points of those borders
        portals: dict[tuple[complex, complex], Portal] = {}
        walls = []
        for index, (a, b, c) in enumerate(vertices):
            for start, end, far in ((a, b, c), (b, c, a), (c, a, b)):
                corner = self.corners.get(far)
                portals[start, end] = [far.real, far.imag, corner, None, None, (self, index)]
        across: dict[tuple[complex, complex], Any] = {}
        for (start, end), portal in portals.items():
            across[start, end] = portals.get((end, start))
            if across[start, end] is None:
                middle = (start + end) / 2
                if (other := self._neighbour(start, end)) is None:
                    walls.append((start, end))
                    continue
                across[start, end] = border = Border(other, middle)
                self.borders[self.regions[portal[5][1]]].append(border)
                self.openings.add((start, end))
                self.entrances.setdefault(other, []).append((middle, portal))
        for (start, end), portal in portals.items():
            far = complex(portal[0], portal[1])
            portal[3:5] = across[end, far], across[far, start]
        self.exits = [  # by triangle: the ends of each side, and what lies beyond it
            [(p, q, across[p, q]) for p, q in ((a, b), (b, c), (c, a))] for a, b, c in vertices
        ]
        self.walls = np.array(walls, complex).reshape(-1, 2)

    def _neighbour(self, start: complex, end: complex) -> Key | None:
        (i, j), (left, top, right, bottom) = self.key, self.bounds
        if abs(start.real - end.real) < 1e-7 and min(start.real - left, right - start.real) < 1e-7:
            return i + (1 if right - start.real < 1 else -1), j
        if abs(start.imag - end.imag) < 1e-7 and min(start.imag - top, bottom - start.imag) < 1e-7:
            return i, j + (1 if bottom - start.imag < 1 else -1)
        return None

    def changes_from(self, old: "Tile") -> list[tuple[complex, float]]:
        """Circles, as (centre, radius), that cover every difference from an older tile."""
        import shapely

        moved = np.setxor1d(self.points, old.points)
        if len(moved):
            changed = shapely.get_coordinates(polygons(self.area ^ old.area, 1e-6)) @ (1, 1j)
            x, y = np.concatenate([moved, changed]).view(float).reshape(-1, 2).T
            boxes = [(complex(x.min(), y.min()), complex(x.max(), y.max()))]
            # A changed border counts too: sight crosses only where both tiles' borders match.
            boxes += self.openings ^ old.openings
            return [((start + end) / 2, abs(end - start) / 2 + _TOLERANCE) for start, end in boxes]
        return []

    def locate(self, point: complex) -> MeshPoint | None:
        if not len(self.points):
            return None
        depths = np.minimum.reduce(((point - self._starts) * self._inverse_sides).imag)
        triangle = int(depths.argmax())
        return MeshPoint(point, self, triangle) if depths[triangle] > 0 else None

    def nearest(self, point: complex) -> list[complex]:
        """Points just off the three walls that are nearest to a point, nearest first."""
        starts, along = self.walls[:, 0], self.walls[:, 1] - self.walls[:, 0]
        ends = np.minimum(_INSET / abs(along), 0.5)
        fractions = np.clip(((point - starts) / along).real, ends, 1 - ends)
        positions = starts + along * (fractions + 0.2j * _INSET / abs(along)) + _JITTER
        return list(positions[np.argsort(abs(positions - point))[:3]].tolist())


def jitter(point: complex) -> complex:
    return point + _JITTER
