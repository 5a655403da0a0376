"""Level geometry: polygons that fuse into one outline, and can be carved during play."""

from engine.features.terrain.actions import Carve, Fill, material_at
from engine.features.terrain.terrain_map import Terrain, TerrainMap
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

# isort: split
from engine.features.terrain.decals import Decal

__all__ = [
    "Carve",
    "Decal",
    "Fill",
    "Terrain",
    "TerrainMap",
    "load_decal_painter",
    "load_terrain_painter",
    "material_at",
]


@on_demand(Role.DRAWABLE, Terrain)
def load_terrain_painter() -> type:
    from engine.features.terrain.painter import TerrainPainter

    return TerrainPainter


@on_demand(Role.DRAWABLE, Decal)
def load_decal_painter() -> type:
    from engine.features.terrain.decal_painter import DecalPainter

    return DecalPainter
