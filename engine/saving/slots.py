"""Saving and loading, as rules do it."""

from contextlib import suppress
from typing import NamedTuple

from engine.declare.marks import action, event, function
from engine.errors import GameError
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
        game.errands.append(_Saving(self.slot, game.resource(Shelf).slot(self.slot)))


@action
class Load(Changing, _Slotted):
    """Goes back to a save when the tick ends. Persistent variables and settings stay."""

    def run(self, game: Simulation, context: Context) -> None:
        file = game.resource(Shelf).slot(self.slot)
        game.errands.append(_Loading(self.slot, file, self.transition, self.seconds))


@action
class Erase(_Slotted):
    """Deletes a save, if there is one."""

    def run(self, game: Simulation, context: Context) -> None:
        game.errands.append(_Erasing(self.slot, game.resource(Shelf).slot(self.slot)))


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
    return bool(slot.strip()) and shelf.slot(slot) in shelf.files


@function(steady=True)
def slots(game: Simulation) -> list[str]:
    """The names of all the saves, sorted."""
    return game.resource(Shelf).slots


class _Saving(NamedTuple):
    slot: str
    file: str

    def make(self, game: Simulation) -> None:
        try:
            game.resource(Shelf).files[self.file] = container.to_bytes("save", snapshot(game))
        except OSError as error:
            _fail(game, "save", self.slot, self.file, cause(error))
        else:
            _announce(game, "saved", slot=self.slot)


class _Loading(NamedTuple):
    slot: str
    file: str
    transition: TransitionName | None
    seconds: float

    def make(self, game: Simulation) -> None:
        shelf = game.resource(Shelf)
        if self.file not in shelf.files:
            return _fail(game, "load", self.slot, self.file, "There is no such save.")
        try:
            restore(game, container.from_bytes("save", shelf.files[self.file]), keeps_player=True)
        except (OSError, GameError) as error:
            with suppress(OSError):
                shelf.set_aside(self.file)
            return _fail(game, "load", self.slot, self.file, cause(error))
        begin_transition(game, self.transition, self.seconds)
        return _announce(game, "loaded", slot=self.slot)


class _Erasing(NamedTuple):
    slot: str
    file: str

    def make(self, game: Simulation) -> None:
        try:
            game.resource(Shelf).files.pop(self.file, None)
        except OSError as error:
            _fail(game, "erase", self.slot, self.file, cause(error))


def _fail(game: Simulation, verb: str, slot: str, file: str, reason: str) -> None:
    warn(f"Cannot {verb} {game.resource(Shelf).describe(file)}. {reason}")
    _announce(game, "slot_failed", slot=slot, reason=reason)


def _announce(game: Simulation, name: str, **data: str) -> None:
    game.world.events.append(Event(name, None, data=data))
    game.settle()
