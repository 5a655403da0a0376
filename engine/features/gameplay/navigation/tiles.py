"""The room in which an agent's middle can be, as triangles. Points here are complex numbers.

It is cut into square tiles, so that a change costs by its own size.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.geometry.outline import polygons, rings, triangles

_OFFSET = 0.61803398875  # keeps borders off the edges that authors draw
SQUEEZE = 0.02  # px less than the radius, so that a gap of exactly its width is open
_COARSENESS = 0.25  # px by which curves are straightened
_INSIDE = 0.01  # px from a corner, from where it looks along both its walls
_SLACK = 3 * _INSIDE
_HAIR = complex(1.3e-5, 0.7071e-5)  # so that no line of sight goes exactly through two corners

Key = tuple[int, int]
Box = tuple[float, float, float, float]
Wedge = tuple[complex, complex]  # its first and last directions, clockwise; under half a turn
# A gate is the way into a triangle over one of its sides, as a list: the x and y of the far corner;
# that corner if a path can bend there; the gates beyond the sides that are anticlockwise and
# clockwise of it, each None for a wall or a Border; and the triangle.
Gate = Any


class Grid(NamedTuple):
    side: float = 320

    def key_of(self, point: complex) -> Key:
        return int((point.real - _OFFSET) // self.side), int((point.imag - _OFFSET) // self.side)

    def keys_over(self, left: float, top: float, right: float, bottom: float) -> list[Key]:
        (i, j), (last_i, last_j) = map(self.key_of, (complex(left, top), complex(right, bottom)))
        return [(x, y) for y in range(j, last_j + 1) for x in range(i, last_i + 1)]

    def bounds_of(self, key: Key, margin: float = 0) -> Box:
        left, top, right, bottom = (n * self.side + _OFFSET for n in (*key, key[0] + 1, key[1] + 1))
        return left - margin, top - margin, right + margin, bottom + margin


class Border(NamedTuple):
    beyond: Key
    middle: complex


class Spot(NamedTuple):
    point: complex
    tile: "Tile"
    triangle: int


class Corner:
    """Where a shortest path can bend: a point of an obstacle that sticks out."""

    __slots__ = ("back", "crossed", "eye", "links", "on", "point")

    def __init__(self, point: complex, before: complex, after: complex) -> None:
        self.point = point
        self.back, self.on = ((end - point) / abs(end - point) for end in (before, after))
        self.eye = point + (self.on - self.back) * 1j / abs(self.on - self.back) * _INSIDE + _HAIR
        self.links: list[tuple[Corner, float]] | None = None  # found when first needed
        self.crossed: list[Key] = []  # by its lines of sight

    def moved_out(self, distance: float) -> complex:
        """Where it would be if both its walls were so much thicker."""
        outwards = (self.on - self.back) * 1j
        return self.point + outwards * 2 * distance / abs(outwards) ** 2

    def is_grazed_by(self, way: complex) -> bool:
        """Whether a line through it has both its walls on one side."""
        back, on = (way / self.back).imag, (way / self.on).imag
        return back * on >= 0 or -_SLACK < back < _SLACK or -_SLACK < on < _SLACK


def grown(areas: list[Any], radius: float) -> Any:
    """Corners are cut off by a line that touches the circle, which takes few points."""
    import shapely

    plain = shapely.simplify(areas, _COARSENESS)
    return shapely.buffer(plain, radius - SQUEEZE, join_style="mitre", mitre_limit=1.01)


def room_among(obstacles: Any, bounds: Box) -> Any:
    import shapely

    box = shapely.box(*bounds)
    if not len(obstacles):
        return box
    return polygons((box - shapely.union_all(obstacles)).simplify(1e-5), 1e-4)


class Tile:
    def __init__(self, key: Key, bounds: Box, area: Any, known: dict[complex, Corner]) -> None:
        import shapely

        self.key, self.bounds, self.area = key, bounds, area
        parts = [part for part in shapely.get_parts(self.area) if not part.is_empty]
        found = [triangles(part) @ (1, 1j) for part in parts]
        self.points = np.concatenate([np.empty((0, 3), complex), *found])
        self.parts = [part for part, each in enumerate(found) for _ in each]  # by triangle
        sides = np.roll(self.points, -1, axis=1) - self.points
        # By side and then by triangle, which NumPy reduces quicker.
        self._starts = self.points.T.copy()
        self._backwards = (sides.conj() / (abs(sides) + 1e-300)).T.copy()
        self.watchers: dict[Corner, list[Wedge]] = {}  # those whose lines of sight cross it
        self.corners: dict[complex, Corner] = {}
        for ring in (ring @ (1, 1j) for ring in (rings(self.area) if parts else ())):
            befores, afters = np.roll(ring, 1), np.roll(ring, -1)
            bends = ((ring - befores).conj() * (afters - ring)).imag < 0
            for points in zip(
                *(each[bends].tolist() for each in (ring, befores, afters)), strict=True
            ):
                corner, same = Corner(*points), known.get(points[0])
                self.corners[points[0]] = (
                    same if same and abs(same.eye - corner.eye) < 1e-8 else corner
                )
        self._join()

    def _join(self) -> None:
        corners = self.points.tolist()
        self.entrances: dict[Key, list[tuple[complex, Gate]]] = {}  # from each neighbour
        self.borders: list[list[Border]] = [[] for _ in set(self.parts)]  # by part
        self.openings: set[tuple[complex, complex]] = set()  # the ends of those borders
        gates: dict[tuple[complex, complex], Gate] = {}
        walls = []
        for number, (a, b, c) in enumerate(corners):
            for start, end, far in ((a, b, c), (b, c, a), (c, a, b)):
                gates[start, end] = [
                    far.real,
                    far.imag,
                    self.corners.get(far),
                    None,
                    None,
                    (self, number),
                ]
        beyond: dict[tuple[complex, complex], Any] = {}
        for (start, end), gate in gates.items():
            beyond[start, end] = gates.get((end, start))
            if beyond[start, end] is None:
                middle = (start + end) / 2
                if (other := self._neighbour(start, end)) is None:
                    walls.append((start, end))
                    continue
                beyond[start, end] = border = Border(other, middle)
                self.borders[self.parts[gate[5][1]]].append(border)
                self.openings.add((start, end))
                self.entrances.setdefault(other, []).append((middle, gate))
        for (start, end), gate in gates.items():
            far = complex(gate[0], gate[1])
            gate[3:5] = beyond[end, far], beyond[far, start]
        self.exits = [
            [(p, q, beyond[p, q]) for p, q in ((a, b), (b, c), (c, a))] for a, b, c in corners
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
        """Circles around all that differs, each as a middle and a radius."""
        import shapely

        moved = np.setxor1d(self.points, old.points)
        if len(moved):
            between = shapely.get_coordinates(polygons(self.area ^ old.area, 1e-6)) @ (1, 1j)
            x, y = np.concatenate([moved, between]).view(float).reshape(-1, 2).T
            spans = [(complex(x.min(), y.min()), complex(x.max(), y.max()))]
            # Nothing sees through a border unless the tiles on both sides agree about its ends.
            spans += self.openings ^ old.openings
            return [((start + end) / 2, abs(end - start) / 2 + _SLACK) for start, end in spans]
        return []

    def locate(self, point: complex) -> Spot | None:
        if not len(self.points):
            return None
        depths = np.minimum.reduce(((point - self._starts) * self._backwards).imag)
        triangle = int(depths.argmax())
        return Spot(point, self, triangle) if depths[triangle] > 0 else None

    def nearest(self, point: complex) -> list[complex]:
        """Places just off its walls, nearest first."""
        starts, along = self.walls[:, 0], self.walls[:, 1] - self.walls[:, 0]
        ends = np.minimum(_INSIDE / abs(along), 0.5)
        parts = np.clip(((point - starts) / along).real, ends, 1 - ends)
        places = starts + along * (parts + 0.2j * _INSIDE / abs(along)) + _HAIR
        return list(places[np.argsort(abs(places - point))[:3]].tolist())


def off_lines(point: complex) -> complex:
    return point + _HAIR
