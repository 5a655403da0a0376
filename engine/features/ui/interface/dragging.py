"""Drag and drop between slots, by the pointer or by keys.

A value stays in its slot until the drop, so nothing is lost however a drag is cut short.
"""

import numpy as np

from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.hits import to_local, visible
from engine.features.ui.interface.layout import axis_of, size_of
from engine.features.ui.interface.popups import Popups
from engine.features.ui.interface.rects import (
    Layout,
    Rect,
    Scroll,
    closest_with,
    get,
    try_get,
    update,
)
from engine.features.ui.interface.values import ValueBinder
from engine.features.ui.interface.widgets import Menu, Slot, Widget
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import saved
from engine.schema.values import checked_copy
from engine.world.entities import Record
from engine.world.world import Event

_THRESHOLD = 0.15  # of a slot's smaller side: how far a press must move to become a drag
_SCROLL_EDGE = 0.1  # of a list's length: a drag this near to an end scrolls it
_SCROLL_SPEED = 1.5  # lengths of the list a second


def _can_drag(record: Record | None) -> bool:
    slot, widget = try_get(record, Slot), try_get(record, Widget)
    return bool(slot and widget and slot.value and slot.draggable and widget.enabled)


@saved
class Dragging:
    """The drag that is under way, if any."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._focus, self._popups = scene.resource(FocusManager), scene.resource(Popups)
        self._binder, self._slots = scene.resource(ValueBinder), scene.world.store(Slot)
        self._source: Record | None = None
        self._value: object = None  # what the source held when the drag began
        # Where the mouse's button went down, on a slot or in a drag. None while it is up.
        self._press: tuple[float, float] | None = None
        self._is_restored = False

    def handle_key(self, key: str, focused: Record | None) -> bool:
        """Returns whether the key picked something up, put it down or cancelled."""
        if key in ("escape", "pad_b"):
            return self.cancel()
        if self._source and key in ("enter", "space", "pad_a") and try_get(focused, Slot):
            self._drop(focused)
        elif not self._source and key in ("enter", "pad_a") and focused and _can_drag(focused):
            self._begin(focused)
        else:
            return False
        return True

    def handle_button(self, is_down: bool, under: Record | None, pixel: complex) -> bool:
        """Returns whether the left button belongs to a drag."""
        was_pressed = self._press is not None
        self._press = (
            (pixel.real, pixel.imag) if is_down and (self._source or _can_drag(under)) else None
        )
        if not self._source:
            return False
        self._popups.point_at(under, has_moved=True)
        if was_pressed and not is_down:
            self._drop(under)
        return True

    def move(self, pressed: Record, pixel: complex) -> None:
        if self._press and not self._source and _can_drag(pressed):
            threshold = min(size_of(get(pressed, Rect))) * _THRESHOLD
            if abs(pixel - complex(*self._press)) > threshold:
                self._popups.point_at(self._popups.under_pointer, has_moved=True)
                self._begin(pressed)

    def cancel(self) -> bool:
        """Returns whether there was a drag."""
        if not self._source:
            return False
        self._end("cancelled")
        return True

    def advance(self) -> None:
        """Runs once a tick, before the input."""
        if self._press and not self.world.input.is_down("mouse_left"):
            self._press = None  # the release went to another scene, or this is a loaded game
            self.cancel()
        under = self._popups.under_pointer
        if self._source and self._press and (scroller := closest_with(under, Scroll)):
            axis, scroll = axis_of(get(scroller, Layout)), get(scroller, Scroll)
            length = size_of(get(scroller, Rect))[axis]
            point = to_local(
                self.scene, np.array([scroller.row]), complex(*self.world.input.pointer)
            )[0]
            along = float(point.imag if axis else point.real)
            if abs(along) > length * (0.5 - _SCROLL_EDGE):
                step = np.sign(along) * length * _SCROLL_SPEED / self.world.rate
                update(scroll, at=min(max(scroll.at + float(step), 0), scroll.most))

    def validate(self) -> None:
        """Cancels a drag whose slot has gone or changed, and marks the slots that refuse it."""
        if source := self._source:
            is_held = _can_drag(source) and get(source, Slot).value == self._value
            if not (is_held and len(visible(self.scene, np.array([source.row])))):
                self._end("cancelled")
        if self._source or self._is_restored:
            self._mark_slots()

    def _mark_slots(self) -> None:
        source, self._is_restored = self._source, False
        for record in [self.world.records[row] for row in self._slots.group.tolist()]:
            refuses = bool(source and record is not source and not self._takes(record, source))
            update(get(record, Slot), held=record is source, refusing=refuses)

    def _takes(self, target: Record, source: Record) -> bool:
        """In a swap, the source must also take what it would get in return."""
        widget, slot = try_get(target, Widget), get(target, Slot)
        if not (widget and widget.enabled and self._binder.accepts(target, source)):
            return False
        if slot.value and slot.swap and get(source, Slot).swap:
            return slot.draggable and self._binder.accepts(source, target)
        return True

    def _begin(self, source: Record) -> None:
        self._source, self._value = source, checked_copy(get(source, Slot).value)
        self._focus.move_flag("pressed", None)
        self._popups.close()
        self._popups.is_dragging = True
        self.world.events.append(Event("drag", [source]))
        self.scene.resource(Dispatcher).flush()  # the drop may come in this same tick
        self._binder.read_bindings()
        self.validate()

    def _drop(self, target: Record | None) -> None:
        source, value = self._source, self._value
        assert source
        if not target or not try_get(target, Slot) or target is source:
            self._end("cancelled" if target else "outside")
        elif not self._takes(target, source):
            self._end("refused")
        else:
            if get(target, Slot).swap and get(source, Slot).swap:
                self._binder.set_value(source, Slot, get(target, Slot).value)
                self._binder.set_value(target, Slot, value)
            self.world.events.append(Event("drop", [target], source, {"value": value}))
            if closest_with(target, Menu) and self._focus.can_focus(target):
                self._focus.set_focus(target, reveal=False)
            self._end("dropped")

    def _end(self, result: str) -> None:
        data = {"result": result, "value": self._value}
        if self._source and self._source.alive:
            self.world.events.append(Event("drag_end", [self._source], data=data))
        self._source = self._value = self._press = None
        self._popups.close()
        self._popups.is_dragging = False
        self._mark_slots()

    @property
    def state(self) -> object:
        source = self._source if self._source and self._source.alive else None
        return (source, self._value, self._press) if self._source or self._press else None

    def restore(self, state: tuple[Record | None, object, tuple[float, float] | None]) -> None:
        """The source is None if an edit has removed it."""
        self._source, self._value, press = state
        self._press = press and (float(press[0]), float(press[1]))
        self._popups.is_dragging, self._is_restored = self._source is not None, True
