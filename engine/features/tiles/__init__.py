"""Tile layers: arrays of tiles that are drawn where they are seen, and fuse into terrain."""

from engine.features.tiles.tiles import Tiles
from engine.features.tiles.tileset import Tileset

__all__ = ["Tiles", "Tileset"]
