"""Saving and loading, as rules do it."""

from contextlib import suppress
from typing import Literal, NamedTuple

from engine.declare.marks import action, event, function
from engine.errors import GameError, Invalid
from engine.logic.actions import Changing
from engine.logic.runs import Context
from engine.logic.simulation import Simulation
from engine.logic.stack import TransitionName, begin_transition
from engine.saving import container
from engine.saving.restoring import restore
from engine.saving.shelf import Shelf, cause, warn
from engine.saving.snapshot import snapshot
from engine.world.world import Event


class _Slotted:
    slot: str = "main"
    """Any text that names the save."""


@action
class Save(_Slotted):
    """Saves the whole game when the tick ends, after any change of scene that came before it."""

    def run(self, game: Simulation, context: Context) -> None:
        game.defer(_Errand("save", self.slot))


@action
class Load(Changing, _Slotted):
    """Goes back to a save when the tick ends. Persistent variables and settings stay."""

    def run(self, game: Simulation, context: Context) -> None:
        game.defer(_Errand("load", self.slot, self.transition, self.seconds))


@action
class Erase(_Slotted):
    """Deletes a save, if there is one."""

    def run(self, game: Simulation, context: Context) -> None:
        game.defer(_Errand("erase", self.slot))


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
    shelf = game.resource(Shelf)
    with suppress(Invalid):
        return shelf.slot(slot) in shelf.files
    return False


@function(steady=True)
def slots(game: Simulation) -> list[str]:
    """The names of all the saves, sorted."""
    return game.resource(Shelf).slots


class _Errand(NamedTuple):
    verb: Literal["save", "load", "erase"]
    slot: str
    transition: TransitionName | None = None
    seconds: float = 0

    def make(self, game: Simulation) -> None:
        shelf, file = game.resource(Shelf), ""
        state = snapshot(game) if self.verb == "save" else {}
        try:
            file = shelf.slot(self.slot)  # which the player may have typed
            if self.verb == "save":
                shelf.files[file] = container.to_bytes("save", state)
            elif self.verb == "load":
                _load(game, shelf, file)
            else:
                shelf.files.pop(file, None)
        except (OSError, GameError) as error:
            where = f" {shelf.describe(file)}" if file else ""
            warn(f"Cannot {self.verb}{where}. {cause(error)}")
            _announce(game, "slot_failed", slot=self.slot, reason=cause(error))
            return
        begin_transition(game, self.transition, self.seconds)
        if self.verb != "erase":
            _announce(game, "saved" if self.verb == "save" else "loaded", slot=self.slot)


def _load(game: Simulation, shelf: Shelf, file: str) -> None:
    if file not in shelf.files:
        raise Invalid("There is no such save.")
    is_finished = game.finished
    try:
        restore(game, container.from_bytes("save", shelf.files[file]), keeps_player=True)
    except GameError:
        with suppress(OSError):
            shelf.set_aside(file)
        raise
    game.finished = is_finished


def _announce(game: Simulation, name: str, **data: str) -> None:
    game.world.events.append(Event(name, None, data=data))
    game.settle()
