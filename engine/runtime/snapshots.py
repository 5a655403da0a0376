"""Captures a game's whole state between two ticks, and restores it.

Saves and the state hash are both made from a snapshot. So state is listed only here, in
`world/capture.py`, and in the `state` of each class that is decorated with `@saved`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from engine import file_cache
from engine.compiler.program import CompiledScene, Program
from engine.errors import Invalid
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.stack import add_scene, is_state, name_top_scene
from engine.runtime.systems import Systems
from engine.schema.spec import Role, spec_of
from engine.schema.values import copy_if_mutable
from engine.world.capture import capture_world, restore_entities, restore_values
from engine.world.codec import Packer, Unpacker
from engine.world.collector import gc_paused
from engine.world.variables import Variables

# A snapshot's values are packed, so it shares nothing mutable with the game.
Data: TypeAlias = dict[str, Any]


@gc_paused()
def capture(game: GameState) -> Data:
    """Has no side effects. For a snapshot that will be restored, use `take_snapshot`."""
    packer = Packer([scene.world for scene in game.instances], game.program.path.parent)
    return {
        "tick": game.tick,
        "variables": packer.variables(game.variables),
        "input": packer.value(game.input.state),
        "scene_changes": [
            packer.value([*each[:4], list(each.travellers), each.entrance])[
                : 6 if each.travellers else 4
            ]
            for each in game.commands
            if isinstance(each, SceneChange)
        ],
        "resources": _capture_resources(game.program, game.resources, packer),
        "stack": [_capture_scene(scene, packer) for scene in game.scenes],
        "rooms": [_capture_scene(scene, packer) for scene in game.rooms.values()],
    }


def scenes_in(data: Data) -> list[Data]:
    """The stack, and then the kept rooms. An entity's level is an index into this."""
    return [*data["stack"], *data.get("rooms", ())]


def take_snapshot(game: GameState) -> Data:
    """Captures the game so that a restored copy will run exactly as the original does.

    State that cannot be copied exactly, such as pymunk's solver, is rebuilt in the original too, by
    the systems of the `snapshot` stage. That affects play, so recordings note each snapshot.
    """
    data = capture(game)
    for scene in game.instances:
        with scene.uncovered():
            scene.resource(Systems).warn_if_unsaveable()
            scene.resource(Systems).run_stage("snapshot")
    for listener in game.snapshot_listeners:
        listener()
    return data


def _capture_scene(scene: SceneInstance, packer: Packer) -> Data:
    with scene.uncovered():
        return {
            "scene": scene.name,
            "held": list(scene.held_when_covered),
            "variables": packer.variables(scene.world.scene_variables),
            "world": capture_world(scene.world, packer),
            "resources": _capture_resources(scene.program, scene.resources, packer),
        }


def _capture_resources(program: Program, resources: dict[type, Any], packer: Packer) -> Data:
    """A built-in resource with an empty state is left out, since each starts empty."""
    packed = {}
    with program.registry.locating_plugin_errors():
        for cls, resource in list(resources.items()):
            if (spec := spec_of(cls)) and spec.role is Role.SAVED:
                if not (hasattr(cls, "state") or hasattr(resource, "state")):
                    raise Invalid(f"{cls.__name__} needs an attribute 'state': what to save.")
                state = resource.state
                try:
                    if not spec.is_built_in or state:
                        packed[spec.name] = packer.value(state)
                except Invalid as error:
                    raise Invalid(f"In the state of {cls.__name__}: {error}") from None
    return packed


class Restorer:
    """Rebuilds a game's state from a snapshot of the same program.

    `engine.saving` subclasses this to load a save into a game that has been edited since.
    """

    def __init__(self, game: GameState, data: Data, keeps_persistent: bool) -> None:
        """`keeps_persistent` leaves persistent variables, settings and input as they are."""
        self.game, self.data, self.keeps_persistent = game, data, keeps_persistent
        self.unpacker = Unpacker()

    @gc_paused()
    def restore(self, program: Program) -> None:
        """If this raises, the game is unchanged."""
        game, data = self.game, self.data
        players_variables = self.players_variables(program)
        with self._replacing_state(program):
            self.unpacker.value_context = program.catalog.value_context(None)
            levels = {
                level: saved
                for level, saved in enumerate(scenes_in(data))
                if saved["scene"] in program.scenes
            }
            scenes = [self.open_scene(saved, level) for level, saved in levels.items()]
            game.top.world.ecs.activate()
            if not self.keeps_persistent:
                game.input.bindings = {}, {}, {}
                game.top.resource(Systems).run_stage("setup")
            worlds = [self.world_state(*pair) for pair in zip(scenes, levels.values(), strict=True)]
            for level, scene, state in zip(levels, scenes, worlds, strict=True):
                records = restore_entities(scene.world, state)
                scene.owner, self.unpacker.records[level] = next(iter(records.values())), records
            with scenes[0].uncovered():
                saved, game.variables.data = data["variables"], program.game.data
                self.variables(scenes[0], game.variables, program.game, saved, players_variables)
            for scene, saved, state in zip(scenes, levels.values(), worlds, strict=True):
                with scene.uncovered():
                    self._fill_scene(scene, saved, state)
            self._restore_resources(game.top, self.resource_states(data["resources"]))
            game.commands += self.scene_changes()
            self._restore_input(self.unpacker.value(data["input"]))

    @contextmanager
    def _replacing_state(self, program: Program) -> Iterator[None]:
        """Empties the game for a restore, and puts the old state back if the block raises."""
        game = self.game
        before, bindings, replaced = dict(vars(game)), game.input.bindings, game.instances
        game.resources = {
            cls: each for cls, each in game.resources.items() if self._survives_restore(cls)
        }
        # Reloaded plugins have new classes, so drop their resources.
        if program is not game.program:
            game.use_program(program)
            for cls in [cls for cls in game.resources if not cls.__module__.startswith("engine.")]:
                del game.resources[cls]
        game.variables, game.scenes, game.commands = Variables("game"), [], []
        game.rooms = {}
        game.tick, game.finished, game.transition = self.data["tick"], False, None
        try:
            yield
        except Exception:
            vars(game).update(before)
            game.input.bindings = bindings
            game.top.world.ecs.activate()
            file_cache.retain_only(game, game.top.files)
            raise
        for scene in replaced:
            scene.world.close()

    def _survives_restore(self, resource: type) -> bool:
        """A `@saved` resource is recreated, because a snapshot leaves an empty state out."""
        return not is_state(resource, settings_too=not self.keeps_persistent)

    def _fill_scene(self, scene: SceneInstance, saved: Data, world_state: Data) -> None:
        world, compiled = scene.world, scene.program.scenes[scene.name]
        world.scene_variables.data = compiled.data
        self.variables(scene, world.scene_variables, compiled, saved["variables"], {})
        restore_values(world, world_state, self.unpacker)
        self.apply_edits(scene, states := self.resource_states(saved["resources"]))
        self._restore_resources(scene, states)
        scene.resource(Systems).settle(with_text=self.refreshes_text(scene))
        scene.resource(Systems).run_stage("opening")

    def _restore_resources(self, scene: SceneInstance, states: Data) -> None:
        registry = scene.program.registry
        with registry.locating_plugin_errors():
            for name, spec in registry[Role.SAVED].items():
                if name in states and not self._survives_restore(spec.target):
                    scene.resource(spec.target).restore(states[name])

    def _restore_input(self, state: Data) -> None:
        if self.keeps_persistent:
            self.game.input.consume_used(or_polled=False)
            self.game.input.release_stale_controls(state)
        else:
            self.game.input.restore(state)

    def players_variables(self, program: Program) -> dict[str, Any]:
        """The current values of the game variables that the snapshot must not overwrite."""
        kept = program.persistent if self.keeps_persistent else ()
        return {name: self.game.variables.stored[name] for name in kept}

    def open_scene(self, saved: Data, level: int) -> SceneInstance:
        seed, name = int(saved["world"]["seed"]), saved["scene"]
        if level < len(self.data["stack"]):
            scene = add_scene(self.game, seed)
            name_top_scene(self.game, name)
        else:
            scene = self.game.rooms[name] = SceneInstance(self.game, seed)
            scene.name = name
            scene.resource(Systems)
            scene.world.is_covered = True
        scene.held_when_covered = [
            name for name in saved["held"] if name in scene.program.catalog.names["control"]
        ]
        return scene

    def world_state(self, scene: SceneInstance, saved: Data) -> Data:
        return saved["world"]  # type: ignore[no-any-return]

    def variables(
        self,
        scene: SceneInstance,
        variables: Variables,
        compiled: CompiledScene,
        saved: Data,
        kept: dict[str, Any],
    ) -> None:
        for name, (field_type, _) in compiled.variables.items():
            if name in kept:
                stored = copy_if_mutable(kept[name])
            else:
                stored = self.unpacker.stored(field_type, saved[name])
            variables.declare(name, field_type, stored)

    def resource_states(self, saved: Data) -> Data:
        return {name: self.unpacker.value(packed) for name, packed in saved.items()}

    def apply_edits(self, scene: SceneInstance, states: Data) -> None:
        """A hook, called once a scene's entities have their values. It may change `states`."""

    def refreshes_text(self, scene: SceneInstance) -> bool:
        """A covered scene keeps the text and bar values that it had."""
        return scene is self.game.top

    def scene_changes(self) -> list[SceneChange]:
        changes = []
        for kind, scene, transition, seconds, *travel in self.data["scene_changes"]:
            records, entrance = self.unpacker.value(travel) or ((), None)
            travellers = tuple(filter(None, records))
            changes.append(SceneChange(kind, scene, transition, seconds, travellers, entrance))
        return changes
