"""Keeps a landscape's unseen terrain in step with its sea and cliffs."""

import esper

from engine.features.graphics.height.landscape import Landscape
from engine.features.terrain.fences import fence
from engine.runtime.simulation import Simulation
from engine.schema.decorators import system


@system(stage="update", needs=Landscape)
class Fencing(esper.Processor):
    def process(self, game: Simulation) -> None:
        fence(game.world)


@system(stage="removal")
class Unfencing(esper.Processor):
    def process(self, game: Simulation) -> None:
        store = game.world.store(Landscape)
        for record in list(game.world.dying) if store.capacity else ():
            if store.has(record.row):
                game.destroy(store["barrier"].cells[record.row])
