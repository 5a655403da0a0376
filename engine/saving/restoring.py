"""Restores a save into a game that the author may have edited since."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.program import CompiledScene, Program
from engine.errors import GameError, Invalid
from engine.runtime.runs import Run
from engine.runtime.scene import GameState, SceneChange, SceneInstance, TransitionName
from engine.runtime.snapshots import Data, Restorer, scenes_in
from engine.runtime.stack import overlay_defaults
from engine.saving.descriptions import describer_of, fingerprint
from engine.saving.matching import Matcher
from engine.saving.scenes import SceneMigrator
from engine.saving.store import SaveStore
from engine.schema.field_types import NO_CONTEXT, Amount, WholeNumber
from engine.schema.spec import Role, field_type_of
from engine.schema.values import copy_if_mutable
from engine.world.entities import Record
from engine.world.variables import Variables


def restore_save(game: GameState, saved: Data, keeps_persistent: bool) -> list[str]:
    """Returns a warning for each thing that was dropped or guessed because the game has changed.

    `keeps_persistent` leaves the persistent variables, the settings and the input as they are.
    """
    return _SaveRestorer(game, saved, keeps_persistent, force_edits=False).run(game.program)


def switch_program(game: GameState, program: Program, saved: Data) -> None:
    """Continues a game with edited files. An edited value wins even over one that play changed."""
    _SaveRestorer(game, saved, keeps_persistent=False, force_edits=True).run(program)
    game.top.resource(SaveStore).begin(program, game.variables)


class _SaveRestorer(Restorer):
    """With `force_edits`, an edited declaration replaces a value even if play has changed it."""

    def __init__(
        self, game: GameState, saved: Data, keeps_persistent: bool, force_edits: bool
    ) -> None:
        super().__init__(game, saved, keeps_persistent)
        self.force_edits = force_edits
        self.old_program = game.program
        self.edited: set[str] = set()  # variables, as `game.name` or `scene.name`
        self._migrators: dict[SceneInstance, SceneMigrator] = {}

    def run(self, program: Program) -> list[str]:
        try:
            for name in (scene["scene"] for scene in self.data["stack"]):
                if name not in program.scenes:
                    raise Invalid(f"Its scene '{name}' is not in this game.")
            WholeNumber(0).accept(self.data["tick"], NO_CONTEXT)
            if self.force_edits:
                sizes = self.data["size"], program.settings.size
                sides = zip(("game.width", "game.height"), *sizes, strict=True)
                self.edited = {name for name, old, new in sides if old != new}
            self.restore(program)
        except GameError:
            raise
        except Exception as error:
            raise Invalid("It is damaged.") from error
        return list(self.matcher.warnings)

    @cached_property
    def matcher(self) -> Matcher:
        schemas = (self.unpacker.value(scene["world"]["forms"]) for scene in scenes_in(self.data))
        matcher = Matcher(self.game, self.data, {n for f in schemas for n in np.unique(f).tolist()})
        matcher.match_all()
        for name in (room["scene"] for room in self.data.get("rooms", ())):
            if name not in self.game.program.scenes:
                matcher.warn(f"Dropped the kept scene '{name}', which the game no longer has.")
        return matcher

    def players_variables(self, program: Program) -> dict[str, Any]:
        """The persistent variables that keep the player's values, and not those in the save."""
        store = self.game.top.resource(SaveStore)
        if not self.force_edits:
            kept = super().players_variables(program)
            # A variable that was made persistent after the save has its only value in the save.
            for name in kept.keys() - set(self.data.get("persistent", ())):
                if store.is_unset(name, program, self.game.variables):
                    del kept[name]
            return kept
        kept, running = store.read_variables(program), self.data["variables"]
        for name in kept.keys() & self.game.program.persistent & running.keys():
            # The running game's value is newer than the file's, so it wins if its type still fits.
            with suppress(Invalid):
                kept[name] = self.unpacker.stored(program.game.variables[name][0], running[name][0])
        return kept

    def open_scene(self, saved: Data, level: int) -> SceneInstance:
        scene = super().open_scene(saved, level)
        # A placeholder until the real owner is restored, so that constants can be evaluated.
        scene.owner = Record(scene.world, scene.program.game.blueprint, 0, 0, None)
        return scene

    def world_state(self, scene: SceneInstance, saved: Data) -> Data:
        migrator = self._migrators[scene] = SceneMigrator(
            scene, saved["world"], self.unpacker, self.matcher
        )
        return migrator.entities()

    def variables(
        self,
        scene: SceneInstance,
        variables: Variables,
        compiled: CompiledScene,
        saved: Data,
        kept: dict[str, Any],
    ) -> None:
        """A variable that play has not changed takes its new declared value."""
        describer, run, values = describer_of(self.game), Run(scene, scene.owner), dict(kept)
        declared = describer.variables(compiled.blueprint.definition, compiled.variables)
        unrestored = {name: entry for name, entry in saved.items() if name not in kept}
        self.edited = {name for name in self.edited if name.startswith("game.")}
        self.edited |= self._edited_data(scene, variables)
        for name, (field_type, initial) in compiled.variables.items():
            with suppress(Invalid):
                if name in unrestored:
                    packed, old = unrestored[name]
                    stored = self.unpacker.stored(field_type, packed)
                    del unrestored[name]
                    if self.force_edits:
                        keeps_saved = (
                            old == declared[name]
                            and not initial.traits.global_variables & self.edited
                        )
                    else:
                        keeps_saved = old == declared[name] or old != describer.value_fingerprint(
                            field_type, stored
                        )
                    values |= {name: stored} if keeps_saved else {}
            if name not in values:
                self.edited.add(f"{variables.owner}.{name}")
                values[name] = run.evaluate(initial)
            variables.declare(name, field_type, copy_if_mutable(values[name]))
        for name, (packed, old) in unrestored.items():
            if fingerprint(packed) != old:
                self.matcher.warn(f"Dropped the variable '{variables.owner}.{name}'.")

    def _edited_data(self, scene: SceneInstance, variables: Variables) -> set[str]:
        """The variables whose files a live edit has changed."""
        program, owner = self.old_program, variables.owner
        compiled = program.game if owner == "game" else program.scenes.get(scene.name)
        old = compiled.data if compiled else {}
        return {
            f"{owner}.{name}"
            for name, value in variables.data.items()
            if not (value is old.get(name) or value == old.get(name))
        }

    def apply_edits(self, scene: SceneInstance, states: Data) -> None:
        for name, value in overlay_defaults(scene).items():
            if f"scene.{name}" in self.edited:
                scene.world.scene_variables.set(name, value, NO_CONTEXT)
        self._migrators[scene].fill(states, self.force_edits, self.edited)

    def resource_states(self, saved: Data) -> Data:
        registry = self.game.program.registry
        known = registry[Role.SAVED]
        for name in sorted(saved.keys() - known.keys()):
            self.matcher.warn(f"Dropped the state of '{name}', which no plugin has now.")
        states = super().resource_states({name: saved[name] for name in saved if name in known})
        systems = {spec.target.__qualname__ for spec in registry.systems_in_order}
        for name in sorted(states.get("engine.systems", {}).get("changed", {}).keys() - systems):
            self.matcher.warn(f"Dropped the state of the system {name}, which no plugin has now.")
        return states

    def refreshes_text(self, scene: SceneInstance) -> bool:
        return super().refreshes_text(scene) or self.force_edits or self.matcher.has_edits

    def scene_changes(self) -> list[SceneChange]:
        scenes, transitions = self.game.program.scenes, field_type_of(TransitionName | None)
        return [
            change._replace(
                transition=transitions.accept(change.transition, NO_CONTEXT),
                seconds=field_type_of(Amount).accept(change.seconds, NO_CONTEXT),
            )
            for change in super().scene_changes()
            if change.kind in ("pop", "forget", "restart")
            or (change.kind in ("goto", "push", "new_game") and change.scene in scenes)
        ]
