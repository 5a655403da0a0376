"""Convex pieces, from which every collider is built."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from engine.geometry.curves import Point, Ring


@dataclass(frozen=True, eq=False)
class Piece:
    """A convex shape: all points within `radius` of a point, a segment or a convex polygon."""

    corners: Ring
    radius: float

    def transformed(self, angle: float, scale: float, mirror: float) -> "Piece":
        if (angle, scale, mirror) == (0, 1, 1):
            return self
        cos, sin = math.cos(math.radians(angle)) * scale, math.sin(math.radians(angle)) * scale
        corners = [
            (x * mirror * cos - y * sin, x * mirror * sin + y * cos) for x, y in self.corners
        ]
        return Piece(tuple(dict.fromkeys(corners[:: int(mirror)])), self.radius * scale)

    def translated(self, dx: float, dy: float) -> "Piece":
        return Piece(tuple((x + dx, y + dy) for x, y in self.corners), self.radius)

    def extent(self, nx: float, ny: float) -> float:
        """How far the piece reaches along a unit vector: its support function."""
        return max(x * nx + y * ny for x, y in self.corners) + self.radius

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        (xs, ys), radius = zip(*self.corners, strict=True), self.radius
        return min(xs) - radius, min(ys) - radius, max(xs) + radius, max(ys) + radius

    @property
    def corner_distance(self) -> float:
        """The distance from the origin to the furthest corner."""
        return max(math.hypot(x, y) for x, y in self.corners)

    @property
    def centre(self) -> Point:
        xs, ys = zip(*self.corners, strict=True)
        return sum(xs) / len(xs), sum(ys) / len(ys)

    @property
    def edges(self) -> list[tuple[Point, Point]]:
        corners = self.corners
        return list(zip(corners, corners[1:] + corners[:1], strict=True)) if corners[1:] else []

    @property
    def area(self) -> float:
        core = sum(ax * by - ay * bx for (ax, ay), (bx, by) in self.edges) / 2
        perimeter = sum(math.dist(a, b) for a, b in self.edges)
        return core + perimeter * self.radius + math.pi * self.radius**2


@lru_cache(maxsize=256)
def disc(radius: float) -> Piece:
    """Cached, because pieces compare by identity and are the keys of other caches."""
    return Piece(((0.0, 0.0),), radius)


def nearby_pieces(
    piece: Piece, others: tuple[Piece, ...], x: float, y: float, dx: float, dy: float, margin: float
) -> Sequence[Piece]:
    """The `others` that `piece` may come within `margin` of, moving by (dx, dy) from (x, y)."""
    if len(others) < 3:  # too few to be worth filtering
        return others
    left, top, right, bottom = piece.box
    left, right = left + x + min(dx, 0) - margin, right + x + max(dx, 0) + margin
    top, bottom = top + y + min(dy, 0) - margin, bottom + y + max(dy, 0) + margin
    return [
        other
        for other in others
        if (box := other.box)[0] <= right and box[2] >= left and box[1] <= bottom and box[3] >= top
    ]


def thickness(piece: Piece) -> float:
    """The piece's least width in any direction."""
    widths = [max(_cross(a, b, c) for c in piece.corners) / math.dist(a, b) for a, b in piece.edges]
    return min(widths, default=0) + 2 * piece.radius


def bounds(pieces: Iterable[Piece]) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    lefts, tops, rights, bottoms = zip(*[piece.box for piece in pieces] or [(0,) * 4], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def merge_triangles(triangles: list[Ring]) -> list[Ring]:
    """Joins neighbours wherever the result stays convex (Hertel and Mehlhorn's method)."""
    polygons = dict(enumerate(triangles))
    owners = {edge: index for index, ring in polygons.items() for edge in Piece(ring, 0).edges}
    for a, b in list(owners):
        if (a, b) not in owners or (b, a) not in owners:
            continue
        first = _starting_at(polygons[owners[a, b]], b)
        second = _starting_at(polygons[owners[b, a]], a)
        if _cross(first[-2], a, second[1]) >= 0 and _cross(second[-2], b, first[1]) >= 0:
            kept = owners.pop((a, b))
            del polygons[owners.pop((b, a))]
            polygons[kept] = first + second[1:-1]
            owners.update(dict.fromkeys(pairwise(second), kept))
    return list(polygons.values())


def _starting_at(ring: Ring, start: Point) -> Ring:
    index = ring.index(start)
    return ring[index:] + ring[:index]


def _cross(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])
