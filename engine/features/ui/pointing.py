"""Sends `click`, `hover` and `unhover` to entities that are not widgets."""

import esper
import numpy as np

from engine.features.graphics.picking import nearest_picked
from engine.features.ui.interface import Widget
from engine.features.ui.interface.hits import hit_test
from engine.features.ui.interface.systems import is_hover_check_due
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import event, saved, system
from engine.world.columns import distinct
from engine.world.entities import Record
from engine.world.world import Event

POINTER_EVENTS = ("click", "hover", "unhover")


@event(to_entities=True)
class Click:
    """A mouse button went down on this entity, and on nothing in front of it that has a rule for a
    pointer event. A widget gets it when the left button comes up, and from Enter, Space and a
    gamepad's A."""

    button: str
    """`left`, `right` or `middle`."""


@event(to_entities=True)
class Hover:
    """The pointer has moved onto this entity."""


@event(to_entities=True)
class Unhover:
    """The pointer has left this entity."""


@saved
class Pointer:
    """What the mouse was last over."""

    def __init__(self) -> None:
        self.over: Record | None = None
        self.position: tuple[float, float] | None = None

    @property
    def state(self) -> object:
        return self.position and (self.position, self.over)

    def restore(self, state: tuple[tuple[float, float], Record | None]) -> None:
        self.position, self.over = state


@system(stage="input", clock="real")
class PointerEvents(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, listeners = scene.world, scene.program.listeners
        if listeners.keys().isdisjoint(POINTER_EVENTS):
            return
        clicks = [key[6:] for key in world.input.pressed if key.startswith("mouse_")]
        pointer = scene.resource(Pointer)
        is_due = clicks or is_hover_check_due(world)
        if not is_due and pointer.position == world.input.pointer:
            return
        rules = [rule for name in POINTER_EVENTS for rule in listeners.get(name, ())]
        rows = distinct(np.concatenate([world.groups[rule].rows for rule in rules]))
        # widgets get these events from `InterfaceInput`
        rows = rows[~world.store(Widget).has_each(rows)]
        rows = rows[np.argsort(world.serials.array[rows])]
        is_unblocked = len(rows) and not hit_test(scene, complex(*world.input.pointer))
        before, now = pointer.over, nearest_picked(scene, rows) if is_unblocked else None
        pointer.over, pointer.position = now, world.input.pointer
        if now is not before:
            changes = ("unhover", before), ("hover", now)
            world.events.extend(
                Event(name, [each]) for name, each in changes if each and each.alive
            )
        if now:
            world.events.extend(Event("click", [now], data={"button": each}) for each in clicks)
