"""Splits terrain into square cells, so that a carve only has to rework the cells that it touches.

A *piece* is one entity's terrain. A *fragment* is the part of a piece that lies in one cell. An
*area* is a shapely polygon or multipolygon, in world pixels.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.materials import Material
from engine.geometry.caching import cache_by_geometry
from engine.geometry.convex import Piece
from engine.geometry.curves import Point
from engine.geometry.outline import Boundary, boundary_of, polygons
from engine.schema.field_types import MAX_NUMBER
from engine.world.entities import Record

CELL_SIZE = 128  # px
# Cell borders are shifted off whole pixels, so that a level's edges do not run along them.
_OFFSET = 95 / 256
_PRECISION = 1 / 1024  # px; unions are rounded to this, which closes cracks between pieces
_MOST_CELLS = 650_000
LARGEST_PIECE = 40_000  # pixels; the side of a square with the most area

Key = tuple[int, int]  # a cell's column and row
KeyRange = tuple[int, int, int, int]  # the first column and row, and the last
Bounds = tuple[float, float, float, float]  # left, top, right, bottom


def cell_index(coordinate: Any) -> Any:
    return (coordinate - _OFFSET) // CELL_SIZE


def key_at(x: float, y: float) -> Key:
    return int(cell_index(x)), int(cell_index(y))


def key_range(bounds: Bounds) -> KeyRange:
    return *key_at(*bounds[:2]), *key_at(*bounds[2:])


def keys_over(left: float, top: float, right: float, bottom: float) -> list[Key]:
    columns = range(int(cell_index(left)), int(cell_index(right)) + 1)
    return [
        (i, j) for j in range(int(cell_index(top)), int(cell_index(bottom)) + 1) for i in columns
    ]


def cell_count(left: float, top: float, right: float, bottom: float) -> float:
    """An upper bound on the number of cells that a box touches."""
    return ((right - left) / CELL_SIZE + 2) * ((bottom - top) / CELL_SIZE + 2)


def bounds_of(key: Key, margin: float = 0) -> Bounds:
    left, top = key[0] * CELL_SIZE + _OFFSET, key[1] * CELL_SIZE + _OFFSET
    return left - margin, top - margin, left + CELL_SIZE + margin, top + CELL_SIZE + margin


def on_border(key: Key, starts: Any, ends: Any) -> Any:
    """A mask of the edges that lie along the cell's border, and so are not real surfaces."""
    box = np.array(bounds_of(key)).reshape(2, 1, 2)
    return ((abs(starts - box) < 1e-7) & (abs(ends - box) < 1e-7)).any(axis=(0, 2))


def check_in_range(bounds: Bounds) -> None:
    if np.abs(bounds).max() >= MAX_NUMBER:
        raise Invalid(f"Terrain must lie within {MAX_NUMBER:,.0f} pixels of the origin.")


def check_extent(area: Any) -> None:
    check_in_range(area.bounds)
    if area.area > LARGEST_PIECE**2 or (
        not area.is_empty and cell_count(*area.bounds) > _MOST_CELLS
    ):
        limits = f"100,000 pixels a side, and the area of a square of {LARGEST_PIECE:,}"
        raise Invalid(f"This terrain is too large. Keep each piece within {limits}.")


class Fragments(dict[Key, Any]):
    """An area's fragment in each cell. This is a subclass so that it can be weakly referenced."""


_fragment_cache: WeakValueDictionary[bytes, Fragments] = WeakValueDictionary()
_fragments_in_use: WeakValueDictionary[bytes, Any] = WeakValueDictionary()  # by WKB


def split_into_cells(area: Any) -> Fragments:
    """Cuts an area into its fragment in each cell. Equal fragments in use are one object.

    Meshes and edges are cached by the identity of a fragment. So a level that is rebuilt after an
    edit, a load or a restart reuses the work done for the old one, in each unchanged cell.
    """
    import shapely

    if (fragments := _fragment_cache.get(wkb := area.wkb)) is None:
        cut = dict(_bisect(area))
        areas = list(cut.values())
        shared = map(_fragments_in_use.setdefault, shapely.to_wkb(areas), areas)
        fragments = _fragment_cache[wkb] = Fragments(zip(cut, shared, strict=True))
    return fragments


def _bisect(area: Any) -> Iterator[tuple[Key, Any]]:
    """Cuts the area in half repeatedly, which is quicker than clipping all of it to each cell."""
    import shapely

    if area.is_empty:
        return
    check_extent(area)
    pending: list[tuple[Any, ...]] = [(area, *(int(cell_index(side)) for side in area.bounds))]
    while pending:
        remainder, left, top, right, bottom = pending.pop()
        if (left, top) == (right, bottom):
            yield (left, top), remainder
            continue
        i, j = (left + right) // 2, (top + bottom) // 2
        if right - left >= bottom - top:
            halves = [(left, top, i, bottom), (i + 1, top, right, bottom)]
        else:
            halves = [(left, top, right, j), (left, j + 1, right, bottom)]
        for half in halves:
            box = shapely.box(*bounds_of(half[:2])[:2], *bounds_of(half[2:])[2:])
            if not (inside := polygons(remainder.intersection(box))).is_empty:
                pending.append((inside, *half))


def fused(areas: list[Any]) -> Any:
    """The union of the areas, with hairline cracks between them closed."""
    import shapely

    return polygons(
        shapely.unary_union(shapely.set_precision(areas, _PRECISION), grid_size=_PRECISION)
    )


@cache_by_geometry
def union_of(*fragments: Any) -> Any:
    """`fused`, cached: physics, shadows, fills, strips and decals all need the same unions.

    The result's precision grid is removed, or a thin buffer of it would round away to nothing.
    """
    import shapely

    return shapely.set_precision(fused(list(fragments)), 0)


class CellOutline(NamedTuple):
    boundary: Boundary
    is_exposed: Any  # for each edge: false if it only follows the cell's border
    owners: Any  # for each edge: the index of the newest fragment just inside its midpoint


@cache_by_geometry
def outline_in(key: Key, *fragments: Any) -> CellOutline:
    """The outline of the union of some of a cell's fragments, which are given oldest first."""
    return _trace(key, union_of(*fragments), fragments)


def _trace(key: Key, union: Any, fragments: tuple[Any, ...]) -> CellOutline:
    import shapely

    starts, ends, *_ = boundary = boundary_of(union)
    owners = np.zeros(len(starts), int)
    if fragments[1:]:
        directions = ends - starts
        inwards = directions[:, ::-1] * (-1, 1) / np.hypot(*directions.T)[:, None]
        x, y = ((starts + ends) / 2 + inwards * 4 * _PRECISION).T
        for index, fragment in enumerate(fragments):
            owners[shapely.intersects_xy(fragment, x, y)] = index
    return CellOutline(boundary, ~on_border(key, starts, ends), owners)


@dataclass(eq=False)
class TerrainPiece:
    """One entity's terrain, in world space."""

    record: Record
    material: Material
    layer: str
    solid: bool
    up: Point | None  # the side from which one-way terrain is solid; None if it is solid all round
    batch: int  # shared by pieces created consecutively, which may be drawn as one mesh
    thickness: float  # average, in px; a piece thinner than a pixel is drawn fainter
    bounds: Bounds = (0, 0, 0, 0)
    is_carvable: bool = True
    height: float = 0
    base: float = 0  # the elevation that it rises from
    area: Any = None  # before any carving
    pose: Any = None  # of its entity, when it was placed
    art: Any = None  # the `PaintedArt` of its entity's <artwork>, if any
    fragments: Fragments = field(default_factory=Fragments)  # before any carving
    before_carving: dict[Key, Any] = field(default_factory=dict)  # the carved fragments only

    @property
    def is_overlay(self) -> bool:
        """Whether it is only a sheet that carries the picture of other terrain."""
        return bool(self.art and self.art.is_overlay)

    @property
    def is_visible(self) -> bool:
        visible = self.record.world.transform["visible"].cells
        return all(visible[record.row] for record in self.record.self_and_ancestors())


class TerrainSource(Protocol):
    """Solid terrain that is made only for the cells that are asked for, such as a layer of tiles.

    No result may depend on which cells have been made so far, since drawing asks for them too.
    """

    point_count: int  # an estimate of its vertices

    @property
    def bounds(self) -> Bounds: ...
    def fragments_in(self, key: Key) -> Iterator[tuple[TerrainPiece, Any]]: ...


class TerrainGenerator(ABC):
    """A saved resource that gives a `TerrainMap` its sources, once an entity has its component."""

    component: ClassVar[type]

    @property
    @abstractmethod
    def checksum(self) -> int: ...
    @abstractmethod
    def update(self) -> object: ...
    @abstractmethod
    def has_ladder_at(self, x: float, y: float) -> bool: ...
    @abstractmethod
    def carve(self, area: Any, drawing_layer: str | None) -> None: ...


@dataclass(eq=False, slots=True)
class Edge:
    """One line segment of the outline of all solid terrain."""

    start: Point
    end: Point
    normal: Point
    owner: TerrainPiece
    piece: Piece  # the segment as a convex shape, for collision tests
    bounds: Bounds

    @classmethod
    def between(cls, start: Point, end: Point, owner: TerrainPiece) -> "Edge":
        (ax, ay), (bx, by), length = start, end, math.dist(start, end)
        bounds = min(ax, bx), min(ay, by), max(ax, bx), max(ay, by)
        normal = (by - ay) / length, (ax - bx) / length
        return cls(start, end, normal, owner, Piece((start, end), 0.0), bounds)


class TerrainCell:
    """One square of the terrain: each piece's fragment in it, and the solid outline there."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.fragments: dict[TerrainPiece, Any] = {}  # oldest first
        # The fragments of `TerrainSource`s, which collide and cast shadows but are drawn elsewhere.
        self.generated: dict[TerrainPiece, Any] = {}
        # How often a piece has been put here or taken away, other than by carving.
        self.placings = 0
        self.edges: list[Edge] = []
        self.walls: Any = np.zeros((4, 0))  # x1, y1, x2, y2 of the edges that are not one-way
        self._edge_table: Any = None

    @property
    def all_fragments(self) -> dict[TerrainPiece, Any]:
        """With the generated ones, oldest first."""
        if not (self.generated and self.fragments):
            return self.generated or self.fragments
        both = self.generated | self.fragments
        return dict(sorted(both.items(), key=lambda each: each[0].record.serial))

    @property
    def edge_table(self) -> Any:
        """Three rows of complex numbers: the edges' starts, ends, and up vectors or 0."""
        if self._edge_table is None:
            points = [(edge.start, edge.end, edge.owner.up or (0, 0)) for edge in self.edges]
            self._edge_table = (np.reshape(points, (-1, 3, 2)) @ (1, 1j)).T
        return self._edge_table

    def put(self, piece: TerrainPiece, fragment: Any) -> None:
        """Keeps the fragments sorted by age, so that a moved piece stays under newer ones."""
        newest = next(reversed(self.fragments), piece)
        self.fragments[piece] = fragment
        if piece.record.serial < newest.record.serial:
            self.fragments = dict(sorted(self.fragments.items(), key=lambda f: f[0].record.serial))

    def piece_at(self, x: float, y: float, oneway: bool) -> TerrainPiece | None:
        """The newest solid piece at a point. One-way pieces count only if `oneway` is true."""
        import shapely

        for piece, fragment in reversed(self.all_fragments.items()):
            if piece.solid and (oneway or not piece.up) and shapely.intersects_xy(fragment, x, y):
                return piece
        return None

    def update_edges(self) -> tuple[list[Edge], list[Edge]]:
        """Recomputes the edges. Returns those that were removed and those that were added."""
        solid = [piece for piece in self.all_fragments if piece.solid]
        # Pieces merge only if they are solid from the same side.
        sides = dict.fromkeys(piece.up for piece in solid)
        groups = [[piece for piece in solid if piece.up == up] for up in sides]
        old = {(edge.start, edge.end, edge.owner): edge for edge in self.edges}
        self.edges, self._edge_table, added = [], None, []
        for key in (edge_key for group in groups for edge_key in self._outline_of(group)):
            edge = old.pop(key, None)
            if edge is None:
                added.append(edge := Edge.between(*key))
            self.edges.append(edge)
        walls = [(*edge.start, *edge.end) for edge in self.edges if not edge.owner.up]
        self.walls = np.reshape(walls, (-1, 4)).T
        return list(old.values()), added

    def _outline_of(self, group: list[TerrainPiece]) -> Iterator[tuple[Point, Point, TerrainPiece]]:
        is_carved = any(self.key in piece.before_carving for piece in group)
        fragments = map(self.all_fragments.__getitem__, group)
        found = _outline_edges(self.key, group[0].up, is_carved, *fragments)
        return ((start, end, group[owner]) for start, end, owner in found)


@cache_by_geometry
def _outline_edges(
    key: Key, up: Point | None, is_carved: bool, *fragments: Any
) -> list[tuple[Point, Point, int]]:
    """The edges of the fragments' union, each with the index of the fragment that it belongs to."""
    # Only a carved cell's outline is cached, as drawing will soon need it too. Most other cells
    # are far out of view, and not worth the memory.
    outline = (
        outline_in(key, *fragments) if is_carved else _trace(key, fused([*fragments]), fragments)
    )
    (starts, ends, *_), keep, owners = outline
    if up:  # one-way terrain has only the edges that face roughly up
        dx, dy = (ends - starts).T
        keep = keep & (dy * up[0] - dx * up[1] > 0.4 * np.hypot(dx, dy))
    points = (map(tuple, each[keep].tolist()) for each in (starts, ends))
    return list(zip(*points, owners[keep].tolist(), strict=True))
