"""Level geometry: polygons that fuse into one outline, and can be carved during play."""

from engine.features.terrain.actions import Carve, Fill, material_at
from engine.features.terrain.painter import TerrainPainter
from engine.features.terrain.terrain_map import Terrain, TerrainMap

# isort: split
from engine.features.terrain.decals import Decal, DecalPainter  # drawn over terrain

__all__ = [
    "Carve",
    "Decal",
    "DecalPainter",
    "Fill",
    "Terrain",
    "TerrainMap",
    "TerrainPainter",
    "material_at",
]
