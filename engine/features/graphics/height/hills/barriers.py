"""Keeps a landscape's unseen terrain in step with its sea and cliffs."""

import esper

from engine.features.graphics.height.landscape import Landscape
from engine.features.terrain.fences import fence
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.entities import record


@system(stage="update", needs=Landscape)
class Fencing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        fence(scene.world)


@system(stage="removal")
class Unfencing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Landscape)
        for dying in list(scene.world.dying) if store.capacity else ():
            if store.has(dying.row) and (barrier := store["barrier"].cells[dying.row]):
                scene.world.destroy([record(barrier)])
