"""The actions, events and functions with which rules save and load."""

from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from engine.errors import GameError, Invalid
from engine.language.scenes import WithTransition
from engine.runtime.runs import Context
from engine.runtime.scene import GameState, SceneInstance, TransitionName
from engine.runtime.snapshots import take_snapshot
from engine.runtime.systems import Systems
from engine.saving import container
from engine.saving.folders import Folder
from engine.saving.migrations import migrate
from engine.saving.store import SaveStore, back_up, error_reason, warn
from engine.schema.decorators import action, event, function
from engine.world.world import Event

_MAX_WARNINGS = 20  # printed on the terminal


class _SlotAction:
    slot: str = "main"
    """Any text that names the save."""


@action
class Save(_SlotAction):
    """Saves the whole game when the tick ends, after any change of scene that came before it."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.game.defer(_SlotCommand(scene.game, "save", self.slot).run)


@action
class Load(WithTransition, _SlotAction):
    """Goes back to a save when the tick ends. Persistent variables and settings stay."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.input.mark_used(context.event)
        scene.game.defer(
            _SlotCommand(scene.game, "load", self.slot, self.transition, self.seconds).run
        )


@action
class Erase(_SlotAction):
    """Deletes a save, if there is one."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.game.defer(_SlotCommand(scene.game, "erase", self.slot).run)


@event
class Saved:
    """A `<save>` has been written."""

    slot: str
    """Its name."""


@event
class Loaded:
    """The game has just come back from a save."""

    slot: str
    """Its name."""
    losses: list[str]
    """A sentence for each thing that was dropped or guessed because the game has changed."""


@event
class SlotFailed:
    """A `<save>`, `<load>` or `<erase>` could not be done. The game and the file are unchanged."""

    slot: str
    """Its name."""
    reason: str
    """A sentence for the player."""


@function(steady=True)
def saved(scene: SceneInstance, slot: str = "main") -> bool:
    """Whether there is a save of this name."""
    store = scene.resource(SaveStore)
    with suppress(Invalid):
        return store.slot_file(slot) in store.files
    return False


@function(steady=True)
def slots(scene: SceneInstance) -> list[str]:
    """The names of all the saves, sorted."""
    return scene.resource(SaveStore).slots


class _SlotCommand(NamedTuple):
    """A `<save>`, `<load>` or `<erase>` that is waiting for the end of the tick."""

    game: GameState
    verb: Literal["save", "load", "erase"]
    slot: str
    transition: TransitionName | None = None
    seconds: float = 0

    def run(self) -> None:
        from engine.saving.writing import to_save

        game, file, data = self.game, "", {}
        store = game.top.resource(SaveStore)
        state = to_save(game, take_snapshot(game)) if self.verb == "save" else {}
        try:
            file = store.slot_file(self.slot)  # the player may have typed the slot's name
            if self.verb == "save":
                store.files[file] = container.to_bytes("save", state)
            elif self.verb == "load":
                data["losses"] = _load(game, store, file)
            else:
                store.files.pop(file, None)
        except (OSError, GameError) as error:
            where = f" {store.describe(file)}" if file else ""
            warn(f"Cannot {self.verb}{where}. {error_reason(error)}")
            _emit(game, "slot_failed", slot=self.slot, reason=error_reason(error))
            return
        game.begin_transition(self.transition, self.seconds)
        if self.verb != "erase":
            _emit(game, "saved" if self.verb == "save" else "loaded", slot=self.slot, **data)


def _load(game: GameState, store: SaveStore, file: str) -> list[str]:
    if file not in store.files:
        raise Invalid("There is no such save.")
    is_finished = game.finished
    try:
        losses = load_save(game, store.files[file], store.files, file, keeps_persistent=True)
    except GameError:
        with suppress(OSError):
            back_up(store.files, file, "refused")
        raise
    game.finished = is_finished
    return losses


def load_save(
    game: GameState,
    data: bytes,
    files: MutableMapping[str, bytes],
    name: str,
    keeps_persistent: bool,
) -> list[str]:
    """If the game has changed so that part of the save is lost, warns and backs the file up."""
    from engine.saving.restoring import restore_save

    saved = container.from_bytes("save", data)
    losses = restore_save(game, migrate(saved, saved["version"]), keeps_persistent)
    if losses:
        lines = [f"The game has changed since {name} was saved.", *losses[:_MAX_WARNINGS]]
        if len(losses) > _MAX_WARNINGS:
            lines.append(f"There are {len(losses) - _MAX_WARNINGS} more.")
        with suppress(OSError):
            copy = back_up(files, name, "original")
            where = files.path / copy if isinstance(files, Folder) else copy
            lines.append(f"The save is kept as it was, in {where}.")
        warn("\n    ".join(lines))
    return losses


def _emit(game: GameState, name: str, **data: Any) -> None:
    game.top.world.events.append(Event(name, None, data=data))
    game.top.resource(Systems).settle()
