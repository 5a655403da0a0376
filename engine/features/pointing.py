"""Tells entities that the mouse is over them, or has clicked them."""

import esper
import numpy as np

from engine.declare.marks import event, system
from engine.features.picking import nearest_picked
from engine.language.elements import POINTER_EVENTS
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.world import Event

_LOOK_SECONDS = 0.1  # between looks for what has moved under a pointer that is still


@event
class Click:
    """A mouse button went down on it, and on nothing nearer that has a pointer event's rule."""

    button: str
    """`left`, `right` or `middle`."""


@event
class Hover:
    """The pointer has come over it."""


@event
class Unhover:
    """The pointer has left it."""


class Pointer:
    def __init__(self) -> None:
        self.over: Record | None = None
        self.place: tuple[float, float] | None = None

    @property
    def state(self) -> object:
        return self.place and (self.place, self.over and self.over.serial)


@system(stage="input")
class Pointing(esper.Processor):
    def process(self, game: Simulation) -> None:
        world, listeners = game.world, game.program.listeners
        clicks, world.input.clicks = world.input.clicks, []
        if listeners.keys().isdisjoint(POINTER_EVENTS):
            return
        pointer = game.resource(Pointer)
        is_due = clicks or not world.tick % world.ticks_in(_LOOK_SECONDS)
        if not is_due and pointer.place == world.input.pointer:
            return
        rules = [rule for name in POINTER_EVENTS for rule in listeners.get(name, ())]
        rows = np.unique(np.concatenate([world.groups[rule].rows for rule in rules]))
        rows = rows[np.argsort(world.serials.array[rows])]
        before, now = pointer.over, nearest_picked(game, rows) if len(rows) else None
        pointer.over, pointer.place = now, world.input.pointer
        if now is not before:
            changes = ("unhover", before), ("hover", now)
            world.events.extend(
                Event(name, [each]) for name, each in changes if each and each.alive
            )
        if now:
            world.events.extend(Event("click", [now], data={"button": each}) for each in clicks)
