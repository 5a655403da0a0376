"""The systems for a landscape's barrier: the invisible terrain that makes sea and cliffs solid."""

import esper

from engine.features.graphics.height.landscape import Landscape
from engine.features.terrain.barriers import update_barrier
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.entities import record


@system(stage="update", needs=Landscape)
class BarrierUpdate(esper.Processor):
    """Builds the barrier, and builds it again whenever the hills change."""

    def process(self, scene: SceneInstance) -> None:
        update_barrier(scene.world)


@system(stage="removal")
class BarrierRemoval(esper.Processor):
    """Destroys the barrier along with its landscape."""

    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Landscape)
        for dying in list(scene.world.destroyed) if store.capacity else ():
            if store.has(dying.row) and (barrier := store["barrier"].cells[dying.row]):
                scene.world.destroy([record(barrier)])
