"""The systems that keep tile layers and the terrain in step."""

import esper

from engine.features.physics.components import Collider
from engine.features.physics.systems import BuildTerrain, TerrainUpdate
from engine.features.tiles.lookup import TileLookup
from engine.features.tiles.tiles import Tiles
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system


@system(stage="opening", before=[BuildTerrain])
class BuildTiles(esper.Processor):
    """Also in a scene with no layer yet, so that every `collide` has an `event.tile`."""

    def process(self, scene: SceneInstance) -> None:
        if scene.uses(Tiles):
            scene.resource(TileLookup).layers.update()


@system(stage="physics", needs=Tiles, before=[TerrainUpdate])
class MoveTiles(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        layers = scene.resource(TileLookup).layers
        layers.follow_moves()
        if not scene.world.rows_with(Collider).count:
            layers.terrain_map.added_boxes.clear()
