"""Terrain is kept in square cells, so that a change costs by its own size and not the level's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.materials import Material
from engine.geometry.caching import remembered
from engine.geometry.convex import Piece
from engine.geometry.curves import Point
from engine.geometry.outline import polygons, rings
from engine.schema.field_types import LARGEST
from engine.world.entities import Record

SIDE = 128
# Borders lie off whole pixels, so that an author's edges do not run along them.
_OFFSET = 95 / 256
_GRID = 1 / 1024  # fused outlines are rounded to this, which closes cracks between pieces
_MOST_CELLS = 650_000
LARGEST_PIECE = 40_000  # pixels; the side of a square with the most area

Key = tuple[int, int]
Bounds = tuple[float, float, float, float]


def cell_number(coordinate: Any) -> Any:
    return (coordinate - _OFFSET) // SIDE


def key_at(x: float, y: float) -> Key:
    return int(cell_number(x)), int(cell_number(y))


def keys_over(left: float, top: float, right: float, bottom: float) -> list[Key]:
    across = range(int(cell_number(left)), int(cell_number(right)) + 1)
    return [
        (i, j) for j in range(int(cell_number(top)), int(cell_number(bottom)) + 1) for i in across
    ]


def cell_count(left: float, top: float, right: float, bottom: float) -> float:
    return ((right - left) / SIDE + 2) * ((bottom - top) / SIDE + 2)


def bounds_of(key: Key) -> Bounds:
    left, top = key[0] * SIDE + _OFFSET, key[1] * SIDE + _OFFSET
    return left, top, left + SIDE, top + SIDE


def on_border(key: Key, starts: Any, ends: Any) -> Any:
    """Which edges are only where the cell was cut out, and no part of the real outline."""
    box = np.reshape(bounds_of(key), (2, 1, 2))
    return ((abs(starts - box) < 1e-7) & (abs(ends - box) < 1e-7)).any(axis=(0, 2))


def check_place(area: Any) -> None:
    if np.abs(area.bounds).max() >= LARGEST:
        raise Invalid(f"Terrain must lie within {LARGEST:,.0f} pixels of the origin.")


def check_extent(area: Any) -> None:
    check_place(area)
    if area.area > LARGEST_PIECE**2 or (
        not area.is_empty and cell_count(*area.bounds) > _MOST_CELLS
    ):
        limits = f"100,000 pixels a side, and the area of a square of {LARGEST_PIECE:,}"
        raise Invalid(f"This terrain is too large. Keep each piece within {limits}.")


class Dice(dict[Key, Any]):
    """An area's part in each cell."""


_in_use: WeakValueDictionary[bytes, Dice] = WeakValueDictionary()


def diced(area: Any) -> Dice:
    """An edit, a save or a new try builds the level again while the old one is still there. It so
    gets the very same fragments, and with them all that is `remembered`."""
    dice = _in_use.get(wkb := area.wkb)
    return _in_use.setdefault(wkb, Dice(_halved(area))) if dice is None else dice


def _halved(area: Any) -> Iterator[tuple[Key, Any]]:
    """Halving keeps a long outline from being cut whole each time."""
    import shapely

    if area.is_empty:
        return
    check_extent(area)
    pending: list[tuple[Any, ...]] = [(area, *(int(cell_number(side)) for side in area.bounds))]
    while pending:
        part, left, top, right, bottom = pending.pop()
        if (left, top) == (right, bottom):
            yield (left, top), part
            continue
        i, j = (left + right) // 2, (top + bottom) // 2
        if right - left >= bottom - top:
            halves = [(left, top, i, bottom), (i + 1, top, right, bottom)]
        else:
            halves = [(left, top, right, j), (left, j + 1, right, bottom)]
        for half in halves:
            box = shapely.box(*bounds_of(half[:2])[:2], *bounds_of(half[2:])[2:])
            if not (inside := polygons(part.intersection(box))).is_empty:
                pending.append((inside, *half))


def fused(areas: list[Any]) -> Any:
    import shapely

    return polygons(shapely.unary_union(shapely.set_precision(areas, _GRID), grid_size=_GRID))


@dataclass(eq=False)
class Slab:
    """One piece of terrain, as it was placed."""

    record: Record
    material: Material
    layer: str
    solid: bool
    up: Point | None  # for one-way terrain
    batch: int  # shared by pieces that were made one straight after another
    thickness: float  # typical; it is drawn faint when this is under a pixel
    bounds: Bounds = (0, 0, 0, 0)
    is_carvable: bool = True
    height: float = 0
    base: float = 0  # the elevation that it rises from
    area: Any = None  # whole, in the world
    dice: Dice = field(default_factory=Dice)
    uncut: dict[Key, Any] = field(default_factory=dict)  # each fragment that has lost some, whole

    @property
    def is_visible(self) -> bool:
        visible = self.record.world.transform["visible"].cells
        return all(visible[record.row] for record in self.record.lineage())


@dataclass(eq=False, slots=True)
class Edge:
    """A stretch of the fused outline."""

    start: Point
    end: Point
    normal: Point
    slab: Slab
    piece: Piece
    bounds: Bounds

    @classmethod
    def between(cls, start: Point, end: Point, slab: Slab) -> "Edge":
        (ax, ay), (bx, by), length = start, end, math.dist(start, end)
        bounds = min(ax, bx), min(ay, by), max(ax, bx), max(ay, by)
        normal = (by - ay) / length, (ax - bx) / length
        return cls(start, end, normal, slab, Piece((start, end), 0.0), bounds)


class Cell:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.fragments: dict[Slab, Any] = {}  # oldest first
        self.edges: list[Edge] = []
        self.walls: Any = np.zeros((4, 0))  # the two-way edges' ends

    def put(self, slab: Slab, fragment: Any) -> None:
        """A piece that has been moved keeps its place under newer ones."""
        newest = next(reversed(self.fragments), slab)
        self.fragments[slab] = fragment
        if slab.record.serial < newest.record.serial:
            self.fragments = dict(sorted(self.fragments.items(), key=lambda f: f[0].record.serial))

    def slab_at(self, x: float, y: float, oneway: bool) -> Slab | None:
        """The newest solid piece there."""
        import shapely

        for slab, fragment in reversed(self.fragments.items()):
            if slab.solid and (oneway or not slab.up) and shapely.intersects_xy(fragment, x, y):
                return slab
        return None

    def trace(self) -> tuple[list[Edge], list[Edge]]:
        """Finds the edges again. Gives those that have gone and those that have come."""
        solid = [slab for slab in self.fragments if slab.solid]
        sheets = [
            [slab for slab in solid if slab.up == up] for up in dict.fromkeys(s.up for s in solid)
        ]
        old = {(edge.start, edge.end, edge.slab): edge for edge in self.edges}
        self.edges, come = [], []
        for identity in (found for sheet in sheets for found in self._outline(sheet)):
            edge = old.pop(identity, None)
            if edge is None:
                come.append(edge := Edge.between(*identity))
            self.edges.append(edge)
        walls = [(*edge.start, *edge.end) for edge in self.edges if not edge.slab.up]
        self.walls = np.reshape(walls, (-1, 4)).T
        return list(old.values()), come

    def _outline(self, sheet: list[Slab]) -> Iterator[tuple[Point, Point, Slab]]:
        found = _open_edges(self.key, sheet[0].up, *(self.fragments[slab] for slab in sheet))
        return ((start, end, sheet[owner]) for start, end, owner in found)


@remembered
def _open_edges(key: Key, up: Point | None, *fragments: Any) -> list[tuple[Point, Point, int]]:
    """Each with the number of the fragment that it bounds."""
    import shapely

    edges: list[Any] = []
    for starts in rings(fused(list(fragments))):
        ends = np.roll(starts, -1, axis=0)
        kept = ~on_border(key, starts, ends)
        if up:
            along = ends - starts
            kept &= along[:, 1] * up[0] - along[:, 0] * up[1] > 0.4 * np.hypot(*along.T)
        starts, ends = starts[kept], ends[kept]
        owners = np.zeros(len(starts), int)
        if fragments[1:]:
            along = ends - starts
            inwards = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]
            x, y = ((starts + ends) / 2 + inwards * 4 * _GRID).T
            for number, fragment in enumerate(fragments):
                owners[shapely.intersects_xy(fragment, x, y)] = number
        edges += zip(
            map(tuple, starts.tolist()), map(tuple, ends.tolist()), owners.tolist(), strict=True
        )
    return edges
