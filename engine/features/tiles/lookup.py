"""Describes tiles to rules, as tables, and finds those that a collider touches or has hit."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.errors import unknown
from engine.features.physics.colliders import Pieces, Proxy
from engine.features.physics.contacts import Contacts
from engine.features.physics.swept_shapes import SweptShape
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.terrain_map import local_area, placed_area
from engine.features.tiles.layers import TileLayer, TileLayers
from engine.features.tiles.numbering import FLIPS
from engine.features.tiles.tileset import NO_TILE, Tileset
from engine.geometry.curves import Point
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.values import copy_if_mutable, type_of
from engine.world.entities import Record, pose_of

_TOUCH = 0.1  # px between a collider and a solid tile that it still touches
_HIT_DEPTHS = 0.1, 1.0  # px behind a surface at which to look for the tile that was hit


def _face(pieces: Pieces, direction: complex) -> tuple[complex, complex]:
    """The ends of the part of a shape that is furthest in a direction."""
    points = [
        complex(*corner) / direction + piece.radius for piece in pieces for corner in piece.corners
    ]
    furthest = max(point.real for point in points)
    across = [point.imag for point in points if point.real > furthest - 0.25]
    return complex(furthest, min(across)) * direction, complex(furthest, max(across)) * direction


class TileLookup:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.layers = scene, scene.resource(TileLayers)
        tiles = [tile for each in scene.declared(Tileset).values() for tile in each.tiles]
        # Every table has every variable, so that a rule can test one on any square.
        self._blank = {
            name: type_of(value).default for tile in tiles for name, value in tile.values.items()
        } | NO_TILE
        sets = scene.declared(Tileset).values()
        self._names = {tile.name for tile in tiles} | {
            f"{each.name}:{tile.name}" for each in sets for tile in each.tiles
        }
        scene.resource(Contacts).find_tile = self.hit

    def describe(self, layer: TileLayer | None, column: int = 0, row: int = 0) -> dict[str, Any]:
        table: dict[str, Any] = copy_if_mutable(self._blank)
        if layer is None:
            return table
        number, pose = layer.number_at(column, row), pose_of(layer.record)
        if found := layer.grid.numbering.find(number):
            table |= copy_if_mutable(found.tile.values)
            table |= {name: bool(number & bit) for name, bit in FLIPS.items()}
            table["name"], table["tileset"] = found.tile.name, found.tileset.name
            table["id"], table["solid"] = float(found.id), layer.solids.is_solid(found.tile)
        dx, dy = pose.apply(*layer.squares.centres(column, row))
        place = {"column": column, "row": row, "x": pose.x + dx, "y": pose.y + dy}
        return table | {k: float(v) for k, v in place.items()} | {"entity": layer.record.handle}

    def front_first(self) -> list[TileLayer]:
        """The layers that move with the world. Visibility is ignored, as it is by collision."""
        if not (by_row := self.layers.update()):
            return []
        group = self.layers.store.group
        numbers, depths, _ = self.scene.resource(Stacking).order(group.index)
        order = group.rows[np.lexsort((depths, numbers))][::-1].tolist()
        return list(filter(self.layers.is_level, (by_row[row] for row in order if row in by_row)))

    def at(self, x: float, y: float) -> dict[str, Any]:
        """The frontmost tile at a point; or else the empty square of the frontmost layer."""
        squares = [(layer, *layer.square_at(x, y)) for layer in self.front_first()]
        filled = (each for each in squares if each[0].number_at(*each[1:]))
        return self.describe(*next(filled, squares[0])) if squares else self.describe(None)

    def touched(self, record: Record, name: str) -> Iterator[tuple[TileLayer, int, int]]:
        """The tiles that a collider overlaps, and the solid ones that it touches."""
        import shapely

        if name and name not in self._names:
            raise unknown("tile", name, self._names - {""})
        pose, colliders = pose_of(record), self.scene.resource(PhysicsWorld).refresh().colliders
        area = shapely.Point(pose.x, pose.y)
        if proxy := colliders.by_row.get(record.row):
            upright = pose._replace(angle=0.0) if proxy.response == "platformer" else pose
            area = placed_area(colliders.outline(record.row).area, upright)
        for layer in self.front_first():
            wanted = layer.grid.numbering.by_name.get(name) if name else ()
            if wanted is not None and not area.is_empty and layer.place.pose.scale > 1e-6:
                found = layer.solids.touching(local_area(area, layer.place.pose), wanted, _TOUCH)
                yield from ((layer, *square) for square in found)

    def hit(self, proxy: Proxy, at: Point | None, other: Proxy, normal: Point) -> dict[str, Any]:
        """The tile that a collider hit when it was `at`. The normal points towards the collider.

        Where a flat side meets several tiles, it is the one nearest to the middle of that side.
        """
        layer = self.layers.update().get(other.record.row)
        shape = SweptShape.still(proxy, pose := pose_of(proxy.record))
        if not (layer and shape.pieces and any(normal)):
            return self.describe(None)
        inwards = -complex(*normal)
        start, end = (complex(*(at or pose[:2])) + each for each in _face(shape.pieces, inwards))
        spacing = min(layer.squares.step) * layer.place.pose.scale / 4
        count = min(math.ceil(abs(end - start) / 2 / spacing), 256)
        fractions = sorted((at / (2 * count or 1) for at in range(-count, count + 1)), key=abs)
        for depth in _HIT_DEPTHS:
            for fraction in fractions:
                # Just short of the ends, which may be level with a wall that was not hit.
                point = (start + end) / 2 + (end - start) * fraction * 0.9999 + inwards * depth
                if square := layer.solids.square_at(point.real, point.imag):
                    return self.describe(layer, *square)
        return self.describe(None)
