"""Saving and loading, as rules do it."""

from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from engine.errors import GameError, Invalid
from engine.language.scenes import WithTransition
from engine.runtime.runs import Context
from engine.runtime.simulation import Simulation
from engine.runtime.stack import TransitionName, begin_transition
from engine.saving import container
from engine.saving.folders import Folder
from engine.saving.migrations import migrate
from engine.saving.restoring import restore
from engine.saving.snapshot import snapshot
from engine.saving.store import SaveStore, cause, set_aside, warn
from engine.schema.decorators import action, event, function
from engine.world.world import Event

_MOST_TOLD = 20  # losses, on the terminal


class _Slotted:
    slot: str = "main"
    """Any text that names the save."""


@action
class Save(_Slotted):
    """Saves the whole game when the tick ends, after any change of scene that came before it."""

    def run(self, game: Simulation, context: Context) -> None:
        game.defer(_SlotCommand("save", self.slot))


@action
class Load(WithTransition, _Slotted):
    """Goes back to a save when the tick ends. Persistent variables and settings stay."""

    def run(self, game: Simulation, context: Context) -> None:
        game.input.use(context.event)
        game.defer(_SlotCommand("load", self.slot, self.transition, self.seconds))


@action
class Erase(_Slotted):
    """Deletes a save, if there is one."""

    def run(self, game: Simulation, context: Context) -> None:
        game.defer(_SlotCommand("erase", self.slot))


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
    """A sentence for each thing that was dropped or guessed, since the game has changed."""


@event
class SlotFailed:
    """A `<save>`, `<load>` or `<erase>` could not be done. The game and the file are unchanged."""

    slot: str
    """Its name."""
    reason: str
    """A sentence for the player."""


@function(steady=True)
def saved(game: Simulation, slot: str = "main") -> bool:
    """Whether there is a save of this name."""
    shelf = game.resource(SaveStore)
    with suppress(Invalid):
        return shelf.slot(slot) in shelf.files
    return False


@function(steady=True)
def slots(game: Simulation) -> list[str]:
    """The names of all the saves, sorted."""
    return game.resource(SaveStore).slots


class _SlotCommand(NamedTuple):
    verb: Literal["save", "load", "erase"]
    slot: str
    transition: TransitionName | None = None
    seconds: float = 0

    def make(self, game: Simulation) -> None:
        shelf, file, data = game.resource(SaveStore), "", {}
        state = snapshot(game) if self.verb == "save" else {}
        try:
            file = shelf.slot(self.slot)  # which the player may have typed
            if self.verb == "save":
                shelf.files[file] = container.to_bytes("save", state)
            elif self.verb == "load":
                data["losses"] = _load(game, shelf, file)
            else:
                shelf.files.pop(file, None)
        except (OSError, GameError) as error:
            where = f" {shelf.describe(file)}" if file else ""
            warn(f"Cannot {self.verb}{where}. {cause(error)}")
            _announce(game, "slot_failed", slot=self.slot, reason=cause(error))
            return
        begin_transition(game, self.transition, self.seconds)
        if self.verb != "erase":
            _announce(game, "saved" if self.verb == "save" else "loaded", slot=self.slot, **data)


def _load(game: Simulation, shelf: SaveStore, file: str) -> list[str]:
    if file not in shelf.files:
        raise Invalid("There is no such save.")
    is_finished = game.finished
    try:
        losses = load_save(game, shelf.files[file], shelf.files, file, keeps_player=True)
    except GameError:
        with suppress(OSError):
            set_aside(shelf.files, file, "refused")
        raise
    game.finished = is_finished
    return losses


def load_save(
    game: Simulation, data: bytes, files: MutableMapping[str, bytes], name: str, keeps_player: bool
) -> list[str]:
    """If the game has changed so that not all of it fits, this says so and keeps a copy."""
    saved = container.from_bytes("save", data)
    losses = restore(game, migrate(saved, saved["version"]), keeps_player)
    if losses:
        lines = [f"The game has changed since {name} was saved.", *losses[:_MOST_TOLD]]
        lines += [f"There are {len(losses) - _MOST_TOLD} more."] * (len(losses) > _MOST_TOLD)
        with suppress(OSError):
            copy = set_aside(files, name, "original")
            where = files.path / copy if isinstance(files, Folder) else copy
            lines.append(f"The save is kept as it was, in {where}.")
        warn("\n    ".join(lines))
    return losses


def _announce(game: Simulation, name: str, **data: Any) -> None:
    game.world.events.append(Event(name, None, data=data))
    game.settle()
