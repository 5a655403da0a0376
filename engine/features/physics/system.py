"""A tick of physics. Everything has moved freely; this corrects what should not have."""

import esper

from engine.declare.marks import system
from engine.features.physics.components import Collider
from engine.features.physics.contacts import Contacts
from engine.features.physics.solids import Solids
from engine.features.physics.tick import Tick
from engine.features.physics.turning import carry_along
from engine.features.terrain import Ground, Terrain
from engine.logic.simulation import Simulation


@system(stage="opening")
class Landscaping(esper.Processor):
    def process(self, game: Simulation) -> None:
        game.resource(Ground).refresh()


@system(stage="opening", needs=Collider)
class Preparation(esper.Processor):
    """Builds at load what would otherwise hold up the first tick."""

    def process(self, game: Simulation) -> None:
        if not game.world.is_restored and (bodies := game.resource(Solids).refresh().bodies):
            bodies.prepare()


@system(stage="physics", needs=Terrain)
class Earthworks(esper.Processor):
    def process(self, game: Simulation) -> None:
        ground = game.resource(Ground)
        ground.notice_moves()
        ground.refresh()
        if not game.world.store(Collider).group.count:
            ground.grown.clear()


@system(stage="physics", needs=Collider)
class Physics(esper.Processor):
    def process(self, game: Simulation) -> None:
        solids = game.resource(Solids).refresh()
        solids.unbury()
        carry_along(solids)
        if solids.bodies and len(solids.colliders.bodies):
            solids.bodies.step()
        if len(solids.colliders.seekers) or solids.terrain_interests()[1]:
            Tick(solids).run()
        solids.remember_places()
        if solids.contacts.touching:
            solids.contacts.deliver(game.dispatcher, solids.still_touch)


@system(stage="removal")
class Partings(esper.Processor):
    """Raises `separate` while the destroyed party can still be read."""

    def process(self, game: Simulation) -> None:
        game.resource(Contacts).part_from_the_destroyed(game.dispatcher)
