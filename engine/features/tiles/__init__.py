"""Tile layers: arrays of tiles that are drawn where they are seen, and fuse into terrain."""

from engine.features.tiles.grid import TileGrid
from engine.features.tiles.layers import TileLayers
from engine.features.tiles.rules import SetTile, tile_at, tile_in, touched_tiles, touches_tile
from engine.features.tiles.systems import BuildTiles, MoveTiles
from engine.features.tiles.tiles import Tiles
from engine.features.tiles.tileset import Tileset
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = [
    "BuildTiles",
    "MoveTiles",
    "SetTile",
    "TileGrid",
    "TileLayers",
    "Tiles",
    "Tileset",
    "load_tile_painter",
    "tile_at",
    "tile_in",
    "touched_tiles",
    "touches_tile",
]


@on_demand(Role.DRAWABLE, Tiles)
def load_tile_painter() -> type:
    from engine.features.tiles.painter import TilePainter

    return TilePainter
