"""A tick of physics. Everything has moved freely; this corrects what should not have."""

import esper

from engine.features.physics.components import Collider
from engine.features.physics.contacts import Contacts
from engine.features.physics.platformer import check_ground, start_on_ground
from engine.features.physics.tick import Tick, predicted_poses
from engine.features.physics.unburying import unbury
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain import Ground, Terrain
from engine.language.stages import TickRules
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system


@system(stage="opening")
class Landscaping(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Ground).refresh()


@system(stage="opening", needs=Collider)
class Preparation(esper.Processor):
    """Builds at load what would otherwise hold up the first tick."""

    def process(self, scene: SceneInstance) -> None:
        if scene.world.is_restored:
            return
        solids = scene.resource(PhysicsWorld).refresh()
        for at in solids.colliders.walkers.tolist():
            start_on_ground(solids, solids.colliders.at(at))
        if solids.bodies:
            solids.bodies.prepare()


@system(stage="rules", needs=Collider, before=[TickRules])
class WatchBeforeRules(esper.Processor):
    """So that the first step that a rule gives a new collider is seen."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(PhysicsWorld).teleports.watch_newcomers()


@system(stage="settling", needs=Collider)
class WatchAfterTick(WatchBeforeRules):
    """So that a game and its save have the same colliders in view."""


@system(stage="physics", needs=Terrain)
class TerrainUpdate(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        ground = scene.resource(Ground)
        ground.notice_moves()
        ground.refresh()
        if not scene.world.store(Collider).group.count:
            ground.grown.clear()


@system(stage="physics", needs=Collider)
class Physics(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        solids = scene.resource(PhysicsWorld).refresh()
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
            solids.contacts.deliver(scene.resource(Dispatcher), solids.still_touch)


@system(stage="removal")
class ContactEnd(esper.Processor):
    """Raises `separate` while the destroyed party can still be read."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(Contacts).part_from_the_destroyed(scene.resource(Dispatcher))


@system(stage="snapshot")
class RebuildSpace(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if physics := scene.resources.get(PhysicsWorld):
            physics.rebuild()
