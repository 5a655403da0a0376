"""Turns a layer's solid tiles into terrain, one terrain cell at a time, as each is asked for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.materials import DEFAULT_MATERIAL, Material
from engine.features.terrain.cells import Bounds, Key, TerrainPiece, bounds_of, fused
from engine.features.terrain.terrain_map import placed_area
from engine.features.tiles.grid import TileGrid
from engine.features.tiles.numbering import TileInSet, place_picture
from engine.features.tiles.squares import Squares
from engine.features.tiles.tiles import NUMBER_BITS
from engine.features.tiles.tileset import Tile
from engine.geometry.outline import polygons
from engine.geometry.pose import IDENTITY, Pose
from engine.world.columns import distinct
from engine.world.entities import Record


def placed_box(box: Bounds, pose: Pose) -> Bounds:
    """The box in the world round a box in an entity's coordinates."""
    x, y = zip(*(pose.apply(x, y) for x in box[::2] for y in box[1::2]), strict=True)
    return pose.x + min(x), pose.y + min(y), pose.x + max(x), pose.y + max(y)


def local_box(box: Bounds, pose: Pose, margin: float = 0) -> Bounds:
    """The inverse of `placed_box`, grown by a margin."""
    corners = (pose.apply_inverse(x - pose.x, y - pose.y) for x in box[::2] for y in box[1::2])
    x, y = zip(*corners, strict=True)
    return min(x) - margin, min(y) - margin, max(x) + margin, max(y) + margin


class SolidTile(NamedTuple):
    piece: TerrainPiece  # shared by the tiles with one material and one solid side
    area: Any  # from the top left of its square's bounding box


class SolidTiles:
    """A `TerrainSource`. A layer gets a new one whenever it moves, or one of its fields changes."""

    def __init__(
        self,
        record: Record,
        tiles: Any,
        grid: TileGrid,
        squares: Squares,
        pose: Pose,
        layer: str,
        materials: Mapping[str, Material],
    ) -> None:
        self.record, self.grid, self.squares, self.pose = record, grid, squares, pose
        self.layer, self._materials = layer, materials
        self._all_solid, self._material = tiles.solid, tiles.material
        self.point_count = grid.array.size // 2
        self._pieces: dict[tuple[str | None, bool], TerrainPiece] = {}
        self._by_number: dict[int, SolidTile | None] = {}

    def is_solid(self, tile: Tile) -> bool:
        if self._all_solid is False or tile.solid is not None:
            return self._all_solid is not False and bool(tile.solid)
        return bool(self._all_solid or tile.oneway or tile.has_outline)

    @cached_property
    def can_be_solid(self) -> bool:
        tiles = (tile for _, tileset in self.grid.numbering.sets for tile in tileset.tiles)
        has_squares = self.pose.scale > 1e-6 and self.grid.array.size > 0
        return bool(has_squares and (self._all_solid or any(map(self.is_solid, tiles))))

    @cached_property
    def overhang(self) -> float:
        """How far a tile's outline may reach out of its square."""
        sets = (each for _, each in self.grid.numbering.sets if each.outline_reach is not None)
        return max((each.overhang(self.squares, each.outline_reach) for each in sets), default=0)

    @cached_property
    def bounds(self) -> Bounds:
        return placed_box(self.squares.bounds(self.overhang), self.pose)

    def material_of(self, tile: Tile) -> Material:
        return self._materials.get(tile.material or self._material, DEFAULT_MATERIAL)

    def solid(self, number: int) -> SolidTile | None:
        if number not in self._by_number:
            found = self.grid.numbering.find(number)
            self._by_number[number] = None
            if found and self.is_solid(found.tile):
                self._by_number[number] = SolidTile(
                    self._piece(found.tile), self._area(found, number)
                )
        return self._by_number[number]

    def _piece(self, tile: Tile) -> TerrainPiece:
        material = self.material_of(tile)
        if (key := (material.name, tile.oneway)) not in self._pieces:
            up = self.pose._replace(scale=1.0).apply(0, -1) if tile.oneway else None
            self._pieces[key] = TerrainPiece(self.record, material, self.layer, True, up, 0, 0)
        return self._pieces[key]

    def _area(self, found: TileInSet, number: int) -> Any:
        import shapely

        if not found.tile.has_outline:
            return self.squares.outline
        size = np.array(found.tileset.picture(found.id)[1][2:])
        scale, matrix, centre = place_picture(found.tileset, size, number, self.squares)
        area = shapely.transform(
            found.tile.area, lambda points: (points - size / 2) * scale @ matrix.T + centre
        )
        # Map editors make a tile solid by a box round it. Whole squares are fused far more quickly.
        return self.squares.outline if area.equals(self.squares.outline) else area

    def tiles_over(self, box: Bounds) -> tuple[Any, Any, Any]:
        """The columns, rows and numbers of the tiles that may reach into a local box."""
        window, first = self.squares.window(box), self.squares.first
        rows, columns = at = self.grid.array[window].nonzero()
        found = self.grid.array[window][at]
        return columns + (window[1].start + first[0]), rows + (window[0].start + first[1]), found

    def fragments_in(self, key: Key) -> Iterator[tuple[TerrainPiece, Any]]:
        import shapely

        box = local_box(bounds_of(key), self.pose, self.overhang)
        columns, rows, numbers = self.tiles_over(box)
        # For each piece: which of those tiles fill their squares, and the areas of the others.
        parts: dict[TerrainPiece, tuple[Any, list[Any]]] = {}
        for number in distinct(numbers).tolist():
            if solid := self.solid(number):
                is_full, areas = parts.setdefault(solid.piece, (np.zeros(len(rows), bool), []))
                at = numbers == number
                if solid.area is self.squares.outline and self.squares.orientation == "orthogonal":
                    is_full |= at
                else:
                    areas += self._copies(solid.area, columns[at], rows[at])
        for piece, (is_full, areas) in parts.items():
            areas += self._runs(columns[is_full], rows[is_full])
            area = placed_area(shapely.simplify(fused(areas), 0), self.pose)
            if not (fragment := polygons(area & shapely.box(*bounds_of(key)))).is_empty:
                yield piece, fragment

    def _copies(self, area: Any, columns: Any, rows: Any) -> list[Any]:
        """A copy of a tile's area in each of these squares."""
        import shapely

        shifts = np.transpose(self.squares.corners(columns, rows))
        shifts = shifts.repeat(shapely.get_num_coordinates(area), axis=0)
        return list(shapely.transform(np.full(len(rows), area), lambda points: points + shifts))

    def _runs(self, columns: Any, rows: Any) -> list[Any]:
        """A box for each run of squares along a row, which is quicker to fuse than its squares."""
        import shapely

        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1] + 1)
        is_last, corners = np.roll(is_first, -1), self.squares.corners
        ends = corners(columns[is_last] + 1, rows[is_last] + 1)
        return list(shapely.box(*corners(columns[is_first], rows[is_first]), *ends))

    def square_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The column and row of the tile whose solid part is at a point in the world."""
        import shapely

        x, y = self.pose.apply_inverse(x - self.pose.x, y - self.pose.y)
        near = self.tiles_over(local_box((x, y, x, y), IDENTITY, self.overhang))
        for column, row, number in zip(*(each.tolist() for each in near), strict=True):
            left, top = self.squares.corners(column, row)
            if (solid := self.solid(number)) and shapely.intersects_xy(
                solid.area, x - left, y - top
            ):
                return column, row
        return None

    def touching(self, area: Any, wanted: Any, margin: float) -> list[tuple[int, int]]:
        """The squares of the tiles that a local area overlaps, or if solid comes near.

        `wanted` are the numbers to look for, or empty for all. A tile counts with its outline.
        """
        import shapely

        margin /= self.pose.scale
        box = local_box(area.bounds, IDENTITY, self.overhang + margin)
        columns, rows, numbers = self.tiles_over(box)
        is_touched = np.zeros(len(numbers), bool)
        for number in distinct(numbers).tolist():
            if (found := self.grid.numbering.find(number)) and (
                not wanted or number & NUMBER_BITS in wanted
            ):
                solid, at = self.solid(number), numbers == number
                outline = solid.area if solid else self._area(found, number)
                areas = self._copies(outline, columns[at], rows[at])
                if solid or not area.area:
                    is_touched[at] = shapely.dwithin(areas, area, margin * bool(solid))
                else:  # merely standing beside a ladder is not being on it
                    is_touched[at] = shapely.intersects(areas, area.buffer(-margin))
        return list(zip(columns[is_touched].tolist(), rows[is_touched].tolist(), strict=True))
