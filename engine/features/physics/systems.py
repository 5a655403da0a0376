"""The systems of physics. `Motion` moves everything freely; `Physics` then corrects for hits."""

import sys
from itertools import product

import esper

from engine.features.motion import Motion
from engine.features.physics.components import Body, Collider
from engine.features.physics.contacts import Contacts
from engine.features.physics.crowd_members import NO_CROWD, find_members
from engine.features.physics.joints import Joint
from engine.features.physics.mover_step import MoverStep, predicted_poses
from engine.features.physics.placement import resolve_placements
from engine.features.physics.platformer import start_on_ground, update_ground
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain import Terrain, TerrainMap
from engine.language.stages import AdvanceTweens, TickRules
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.runtime.systems import Systems
from engine.runtime.travel import Arrival
from engine.schema.decorators import system
from engine.world.columns import drop_unused


@system(stage="opening")
class BuildTerrain(esper.Processor):
    """Builds the terrain when a scene opens, before any rule can query it."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(TerrainMap).refresh()


@system(stage="opening", needs=Collider)
class PreparePhysics(esper.Processor):
    """Builds colliders and bodies at load, so that the first tick does not stall."""

    def process(self, scene: SceneInstance) -> None:
        if scene.world.is_restored:
            return
        physics = scene.resource(PhysicsWorld).refresh()
        for i in physics.colliders.platformers.tolist():
            start_on_ground(physics, physics.colliders.proxy_at(i))
        if physics.bodies:
            physics.bodies.prepare()


@system(stage="opening", needs=Body)
class NoteRestoredConstraints(esper.Processor):
    priority = sys.maxsize  # before any plugin's

    def process(self, scene: SceneInstance) -> None:
        physics = scene.resource(PhysicsWorld)
        if scene.world.is_restored and physics.bodies and physics.bodies.shared:
            physics.restored_constraints = set(physics.bodies.shared.constraints())


@system(stage="opening", needs=Body)
class DropRepeatedConstraints(esper.Processor):
    """A restore runs `opening` systems again, but has already brought their constraints back."""

    priority = -sys.maxsize  # after every plugin's

    def process(self, scene: SceneInstance) -> None:
        physics = scene.resource(PhysicsWorld)
        restored, physics.restored_constraints = physics.restored_constraints, set()
        if scene.world.is_restored and (bodies := physics.bodies) and bodies.shared:
            bodies.space.remove(*(c for c in bodies.shared.constraints() if c not in restored))


@system(stage="rules", needs=Collider, before=[TickRules])
class TrackCollidersBeforeRules(esper.Processor):
    """Records new colliders' poses before rules run, so a rule's first move of one is detected."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(PhysicsWorld).teleports.track_new_colliders()


@system(stage="settling", needs=Collider)
class TrackCollidersAfterTick(TrackCollidersBeforeRules):
    """Does the same after the tick, so a live game tracks the same colliders as its save."""


@system(stage="motion", needs=Body, before=[AdvanceTweens, Motion])
class TakePymunkChanges(esper.Processor):
    """Gives entities the motion that Python has given their pymunk bodies."""

    def process(self, scene: SceneInstance) -> None:
        bodies = scene.resource(PhysicsWorld).bodies
        if bodies and bodies.shared:
            bodies.shared.take_changes()


@system(stage="settling", needs=Body)
class TakePymunkChangesAfterTick(TakePymunkChanges):
    """Does the same after the tick and between ticks, so that a snapshot has that motion."""


@system(stage="physics", needs=Terrain)
class TerrainUpdate(esper.Processor):
    """Applies this tick's carves, fills and moves to the terrain, before collision."""

    def process(self, scene: SceneInstance) -> None:
        terrain_map = scene.resource(TerrainMap)
        terrain_map.detect_moves()
        terrain_map.refresh()
        if not scene.world.store(Collider).group.count:
            terrain_map.added_boxes.clear()


@system(stage="physics", needs=Collider)
class Physics(esper.Processor):
    """Resolves what rules placed, moves the crowd, bodies and other movers, then fires events."""

    def process(self, scene: SceneInstance) -> None:
        physics = scene.resource(PhysicsWorld).refresh()
        colliders = physics.colliders
        if physics.bodies and len(colliders.bodies):
            _sync_shared_space(scene, physics)
        for i in resolve_placements(physics, *physics.teleports.detect()):
            if colliders.is_platformer[i]:
                update_ground(physics, colliders.proxy_at(i))
        physics.terrain_map.added_boxes.clear()
        crowd = NO_CROWD
        if (members := find_members(colliders)) is not None:
            from engine.features.physics.crowd_step import move_crowd

            crowd = move_crowd(physics, members)
        if physics.bodies:
            physics.bodies.paths.clear()
            if len(colliders.bodies):
                physics.bodies.step(predicted_poses(physics, crowd), crowd.finished)
        # Searchers are the colliders that look for contacts. The crowd's finished ones need not.
        has_searchers = len(colliders.searchers) > len(crowd.finished)
        may_meet_sensors = len(crowd.finished) and colliders.is_sensor.any()
        is_searching = has_searchers or may_meet_sensors or physics.terrain_contact_bits()[1]
        if is_searching and not physics.clearance.is_clear():
            MoverStep(physics, crowd).run()
        physics.remember_poses()
        if physics.contacts.touching:
            physics.contacts.dispatch(
                scene.resource(Dispatcher), colliders.by_row, physics.are_touching
            )


def _sync_shared_space(scene: SceneInstance, physics: PhysicsWorld) -> None:
    """Runs the `space` stage for a new space or scene, then applies Python's pymunk changes."""
    assert physics.bodies
    bodies = physics.bodies
    if bodies.set_up_for != scene.world.scene_start:
        bodies.set_up_for, before = scene.world.scene_start, set(bodies.space.constraints)
        scene.resource(Systems).run_stage("space")
        if bodies.shared:
            bodies.shared.unsaved |= set(bodies.shared.constraints()) - before
            physics.refresh()
    if bodies.shared:
        bodies.shared.take_changes()
        bodies.shared.prepare_constraints()


@system(stage="removal")
class ContactEnd(esper.Processor):
    """Fires `separate` for destroyed entities while their fields can still be read."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(Contacts).end_destroyed(scene.resource(Dispatcher))


@system(stage="arrival")
class EnterRoom(esper.Processor):
    """A traveller does not collide with the door that it arrives at, until it has stepped out."""

    def process(self, scene: SceneInstance) -> None:
        drop_unused([scene.resource(TerrainMap).watchers])  # those of the last visit's renderer
        arrival, store = scene.resource(Arrival), scene.world.store(Collider)
        doors = arrival.entrance.subtree() if arrival.entrance else []
        for pair in product(arrival.travellers, doors):
            if all(store.has(record.row) for record in pair) and pair[1] not in arrival.travellers:
                scene.resource(Contacts).silence(*pair)


@system(stage="arrival")
class BreakJointsToTravellers(esper.Processor):
    """A joint in the room that was left breaks now, or it would join again on their return."""

    def process(self, scene: SceneInstance) -> None:
        arrival = scene.resource(Arrival)
        if (origin := arrival.origin) is None or origin is scene:
            return
        store, physics = origin.world.store(Joint), origin.resources.get(PhysicsWorld)
        links = physics.bodies.joints.links if physics and physics.bodies else {}
        gone = {*arrival.travellers, *arrival.old_records}
        for row in store.group.tolist():
            joint, link = store.views[row], links.get(row)
            ends = [end._record for end in (joint.from_, joint.to) if end is not None]
            if not gone.isdisjoint([*ends, link.first, link.second] if link else ends):
                store["broken"].put(row, True)


@system(stage="snapshot")
class RebuildSpace(esper.Processor):
    """After a snapshot, continues from a new pymunk space, as a restored game would."""

    def process(self, scene: SceneInstance) -> None:
        if physics := scene.resources.get(PhysicsWorld):
            physics.rebuild()
