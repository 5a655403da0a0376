"""A tick of physics. Everything has moved freely; this corrects what should not have."""

import esper

from engine.features.physics.components import Collider
from engine.features.physics.contacts import Contacts
from engine.features.physics.platformer import check_ground, start_on_ground
from engine.features.physics.solids import Solids
from engine.features.physics.tick import Tick, predicted_poses
from engine.features.physics.unburying import unbury
from engine.features.terrain import Ground, Terrain
from engine.runtime.simulation import Simulation
from engine.schema.decorators import system


@system(stage="opening")
class Landscaping(esper.Processor):
    def process(self, game: Simulation) -> None:
        game.resource(Ground).refresh()


@system(stage="opening", needs=Collider)
class Preparation(esper.Processor):
    """Builds at load what would otherwise hold up the first tick."""

    def process(self, game: Simulation) -> None:
        if game.world.is_restored:
            return
        solids = game.resource(Solids).refresh()
        for at in solids.colliders.walkers.tolist():
            start_on_ground(solids, solids.colliders.at(at))
        if solids.bodies:
            solids.bodies.prepare()


@system(stage="rules", needs=Collider)
class WatchBeforeRules(esper.Processor):
    """So that the first step that a rule gives a new collider is seen."""

    priority = 1

    def process(self, game: Simulation) -> None:
        game.resource(Solids).teleports.watch_newcomers()


@system(stage="settling", needs=Collider)
class WatchAfterTick(WatchBeforeRules):
    """So that a game and its save have the same colliders in view."""


@system(stage="physics", needs=Terrain)
class TerrainUpdate(esper.Processor):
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
        colliders = solids.colliders
        for at in unbury(solids, *solids.teleports.notice()):
            if colliders.is_walker[at]:
                check_ground(solids, colliders.at(at))
        solids.ground.grown.clear()
        if solids.bodies:
            solids.bodies.paths.clear()
            if len(colliders.bodies):
                solids.bodies.step(predicted_poses(solids))
        if len(colliders.seekers) or solids.terrain_interests()[1]:
            Tick(solids).run()
        solids.remember_places()
        if solids.contacts.touching:
            solids.contacts.deliver(game.dispatcher, solids.still_touch)


@system(stage="removal")
class ContactEnd(esper.Processor):
    """Raises `separate` while the destroyed party can still be read."""

    def process(self, game: Simulation) -> None:
        game.resource(Contacts).part_from_the_destroyed(game.dispatcher)
