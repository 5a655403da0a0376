"""Builds a game's state anew from a snapshot. The running state is replaced only if that works."""

from contextlib import suppress
from typing import Any

import numpy as np

from engine.compiler.program import CompiledScene, Program
from engine.errors import GameError, Invalid
from engine.runtime.runs import Run
from engine.runtime.simulation import Simulation
from engine.runtime.stack import SceneChange, Stack, TransitionName
from engine.saving.codec import Unpacker
from engine.saving.descriptions import GameDescriber, print_of
from engine.saving.matching import Matcher
from engine.saving.scenes import SceneReader
from engine.saving.store import SaveStore
from engine.schema.field_types import NO_CONTEXT, Amount, WholeNumber
from engine.schema.spec import Role, field_type_of, spec_of
from engine.schema.values import copied
from engine.world.collector import collector_paused
from engine.world.variables import Variables


def restore(game: Simulation, saved: dict[str, Any], keeps_player: bool) -> list[str]:
    """Gives a sentence for each thing that was dropped or guessed, since the game has changed.

    `keeps_player` leaves the persistent variables, the settings and the input as they are.
    """
    return _replace(game, game.program, saved, keeps_player, edits_win=False)


def switch_program(game: Simulation, program: Program, saved: dict[str, Any]) -> None:
    """Goes on with edited files. A value that was edited replaces what play had made of it."""
    _replace(game, program, saved, keeps_player=False, edits_win=True)
    game.resource(SaveStore).begin(program, game.variables)


@collector_paused()
def _replace(
    game: Simulation, program: Program, saved: dict[str, Any], keeps_player: bool, edits_win: bool
) -> list[str]:
    before, bindings = dict(vars(game)), game.input.bindings
    try:
        if program is not game.program:
            game.adopt(program)
            game.lasting = {k: v for k, v in game.lasting.items() if _outlasts_program(k)}
        notes = _Reader(game, saved, keeps_player, edits_win).read(before["program"])
    except Exception as error:
        vars(game).update(before)
        game.input.bindings = bindings
        game.enter(game.stack.top)
        game.stack.keep_files()
        if isinstance(error, GameError):
            raise
        raise Invalid("It is damaged.") from error
    for arena in before["stack"].arenas:
        arena.world.close()
    return notes


def _outlasts_program(resource: type) -> bool:
    """A plugin's classes have been made anew."""
    return resource is not GameDescriber and resource.__module__.startswith("engine.")


class _Reader:
    def __init__(
        self, game: Simulation, saved: dict[str, Any], keeps_player: bool, edits_win: bool
    ) -> None:
        self.game, self.program, self.saved = game, game.program, saved
        self.keeps_player, self.edits_win = keeps_player, edits_win
        self.unpacker = Unpacker(self.program.catalog.place(None))
        self.edited: set[str] = set()  # variables, as `game.name` or `scene.name`
        forms = (np.unique(self.unpacker.value(data["forms"])) for data in saved["stack"])
        self.matcher = Matcher(game, saved, {n for each in forms for n in each.tolist()})

    def read(self, previous: Program) -> list[str]:
        game, saved, matcher = self.game, self.saved, self.matcher
        own = self.players_variables(previous)
        for scene in (data["scene"] for data in saved["stack"]):
            if scene not in self.program.scenes:
                raise Invalid(f"Its scene '{scene}' is not in this game.")
        game.variables, game.stack, game.commands = Variables("game"), Stack(game), []
        game.tick = WholeNumber(0).accept(saved["tick"], NO_CONTEXT)
        game.finished, game.transition = False, None
        game.lasting = {cls: each for cls, each in game.lasting.items() if self.stays(cls)}
        readers = [SceneReader(game, data, self.unpacker, matcher) for data in saved["stack"]]
        if not self.keeps_player:
            game.input.bindings = {}, {}, {}
            game.install_declarations()
        matcher.match_all()
        for level, reader in enumerate(readers):
            reader.make_records(level)

        with game.stack.visiting(readers[0].arena):
            if self.edits_win:
                sides = zip(("game.width", "game.height"), saved["size"], game.size, strict=True)
                self.edited = {name for name, was, now in sides if was != now}
            self.variables(game.variables, self.program.game, saved["variables"], own)
        for reader in readers:
            with game.stack.visiting(reader.arena):
                self.edited = {name for name in self.edited if name.startswith("game.")}
                scene = self.program.scenes[reader.arena.scene]
                self.variables(game.world.scene_variables, scene, reader.data["variables"], {})
                for name, value in game.stack.defaults(reader.arena).items():
                    if f"scene.{name}" in self.edited:
                        game.world.scene_variables.set(name, value, NO_CONTEXT)
                reader.fill(self.edits_win, self.edited)
                self.resources(reader.data["resources"])
                game.systems.restore(self.unpacker.value(reader.data["systems"]))
                # A covered scene keeps the text and bars that it had, unless it may look different.
                game.settle(reader is readers[-1] or self.edits_win or matcher.finds_edits)
                game.systems.run_stage("opening")
        game.commands += [self.move(*move) for move in saved["moves"] if self.can_move(*move)]
        self.resources(saved["resources"])
        if self.keeps_player:
            game.input.consume_used(or_fresh=False)
            game.input.let_go(self.unpacker.value(saved["input"]))
        else:
            game.input.restore(self.unpacker.value(saved["input"]))
        return list(matcher.notes)

    def players_variables(self, previous: Program) -> dict[str, Any]:
        """The persistent variables that stay as they are, whatever the save or an edit says."""
        running, shelf = self.game.variables, self.game.resource(SaveStore)
        if not self.edits_win:
            return {
                name: running.stored[name] for name in self.program.persistent if self.keeps_player
            }
        kept = shelf.recall(self.program)
        for name in kept.keys() & previous.persistent & self.saved["variables"].keys():
            with suppress(Invalid):  # the running game's value is the newer, unless it was retyped
                kind = self.program.game.variables[name][0]
                kept[name] = self.unpacker.stored(kind, self.saved["variables"][name][0])
        return kept

    def stays(self, resource: type) -> bool:
        """One that goes into saves starts afresh, since a save omits an empty state."""
        spec = spec_of(resource)
        is_saved = spec is not None and spec.role is Role.SAVED
        return not is_saved or (self.keeps_player and getattr(resource, "is_setting", False))

    def variables(
        self,
        variables: Variables,
        setting: CompiledScene,
        saved: dict[str, Any],
        own: dict[str, Any],
    ) -> None:
        """One that play has not changed follows its declaration."""
        describer, run = self.game.resource(GameDescriber), Run(self.game, self.game.owner)
        prints = describer.variables(setting.blueprint.definition, setting.variables)
        unread = {name: entry for name, entry in saved.items() if name not in own}
        for name, (kind, first) in setting.variables.items():
            with suppress(Invalid):
                if name in unread:
                    packed, was = unread[name]
                    stored = self.unpacker.stored(kind, packed)
                    del unread[name]
                    if self.edits_win:
                        stands = was == prints[name] and not first.traits.shared & self.edited
                    else:
                        stands = was == prints[name] or was != describer.value(kind, stored)
                    own = own | {name: stored} if stands else own
            if name not in own:
                self.edited.add(f"{variables.owner}.{name}")
            stored = own[name] if name in own else run.evaluate(first)
            is_mutable = isinstance(stored, list | dict)
            variables.declare(name, kind, copied(stored) if is_mutable else stored)
        for name, (packed, was) in unread.items():
            if print_of(packed) != was:
                self.matcher.note(f"Dropped the variable '{variables.owner}.{name}'.")

    def resources(self, saved: dict[str, Any]) -> None:
        registry = self.program.registry
        for name in sorted(saved.keys() - registry[Role.SAVED].keys()):
            self.matcher.note(f"Dropped the state of '{name}', which no plugin has now.")
        for name, spec in registry[Role.SAVED].items():
            if name in saved and not self.stays(spec.target):
                with registry.blaming():
                    self.game.resource(spec.target).restore(self.unpacker.value(saved[name]))

    def can_move(self, kind: str, scene: str, *_: Any) -> bool:
        return kind == "pop" or (kind in ("goto", "push") and scene in self.program.scenes)

    def move(self, kind: Any, scene: str, transition: str | None, seconds: float) -> SceneChange:
        name = field_type_of(TransitionName | None).accept(transition, NO_CONTEXT)
        return SceneChange(kind, scene, name, field_type_of(Amount).accept(seconds, NO_CONTEXT))
