"""Tooltips and dragged things: which widget they belong to, where they go, and when they end."""

import numpy as np

from engine.features.graphics.screen import view_at
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.hits import to_screen, visible
from engine.features.ui.interface.layout import size_of
from engine.features.ui.interface.rects import Popup, Rect, get, try_get
from engine.features.ui.interface.widgets import Slot, Widget
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import saved
from engine.schema.values import to_literal
from engine.world.entities import Record
from engine.world.world import Event

_TOP_Z = 1e6
_SIDES = {"right": 1 + 0j, "left": -1 + 0j, "bottom": 1j, "top": -1j}
_LIFT = 0.2  # of a slot's size: how far from its middle a thing is carried by keys


def _box_on_screen(scene: SceneInstance, record: Record) -> tuple[complex, complex]:
    """The middle and the size of an entity's rectangle, in the view's pixels."""
    middle = to_screen(scene, record)
    corner = to_screen(scene, record, complex(*size_of(get(record, Rect))) / 2) - middle
    return middle, 2 * complex(abs(corner.real), abs(corner.imag))


def _place(popup: Popup, size: complex, middle: complex, room: complex, view: complex) -> complex:
    """The middle of a popup beside a box: on the first side at which it fits, and in the view."""

    def inside(point: complex) -> complex:
        # Of one that is larger than the view, the top left shows.
        x = max(min(point.real, view.real - size.real / 2), size.real / 2)
        return complex(x, max(min(point.imag, view.imag - size.imag / 2), size.imag / 2))

    if not (first := _SIDES.get(popup.side)):
        return inside(middle)
    reach = (size + room) / 2 + popup.gap * (1 + 1j)

    def beside(side: complex) -> complex:
        return middle + complex(side.real * reach.real, side.imag * reach.imag)

    def overflow(side: complex) -> float:
        return abs(((inside(beside(side)) - beside(side)) / side).real)

    return inside(beside(min((first, -first, *_SIDES.values()), key=overflow)))


@saved
class Popups:
    """Popups go by the pointer or by the focus, whichever the player used last."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._popups, self._slots = scene.world.store(Popup), scene.world.store(Slot)
        self._has_tooltips = "tooltip" in scene.program.listeners
        self.is_dragging = False  # kept up to date by `Dragging`
        self.uses_pointer = False
        self.under_pointer: Record | None = None
        self._explained: Record | None = None  # the widget that last had a `tooltip` event
        self._explained_value = ""  # what it held then, if it is a slot

    @property
    def _is_needed(self) -> bool:
        return self._has_tooltips or self._slots.group.count > 0

    def point_at(self, under: Record | None, has_moved: bool) -> None:
        if self._is_needed:
            self.under_pointer = under
            self.uses_pointer |= has_moved

    def follow_focus(self) -> None:
        self.uses_pointer = False

    def close(self) -> None:
        self._explained, self._explained_value = None, ""
        self.world.destroy([self.world.records[row] for row in self._popups.group.tolist()])

    def update(self) -> None:
        if not (self._is_needed or self._popups.group.count):
            return
        widget = self._chosen_widget()
        if not self.is_dragging:
            self._explain(widget)
        for row in self._popups.group.tolist():
            self._arrange(self.world.records[row], widget)

    def _chosen_widget(self) -> Record | None:
        focused = self.scene.resource(FocusManager).widget_with("focused")
        widget = self.under_pointer if self.uses_pointer else focused
        if widget and try_get(widget, Widget) and len(visible(self.scene, np.array([widget.row]))):
            return widget
        return None

    def _explain(self, widget: Record | None) -> None:
        slot = try_get(widget, Slot)
        if not (widget and "tooltip" in widget.archetype.rules) or (slot and not slot.value):
            self.close()
            return
        value = to_literal(slot.value) if slot else ""
        if (widget, value) != (self._explained, self._explained_value):
            self.close()
            self._explained, self._explained_value = widget, value
            self.world.events.append(Event("tooltip", [widget]))

    def _arrange(self, record: Record, widget: Record | None) -> None:
        scene, world, row = self.scene, self.world, record.row
        if record.parent:  # or a mask around the parent would clip it
            world.reparent(record, None)
        if widget and not (self.is_dragging and self.uses_pointer):
            middle, room = _box_on_screen(scene, widget)
            middle += room.conjugate() * _LIFT * self.is_dragging
        else:
            middle, room = complex(*world.input.pointer), 0j
        # Pixel art keeps its pixels: only a popup from a sharp layer goes on one.
        stacking = scene.resource(Stacking)
        numbers = stacking.order(np.array([row, (widget or record).row]))[0].tolist()
        is_sharp = any(stacking.layers[number].sharp for number in numbers)
        shared = [each for each in stacking.layers if not each.camera]
        layer = ([each for each in shared if each.sharp == is_sharp] or shared)[-1]
        rect = get(record, Rect)
        size = complex(*size_of(rect))
        pixel = _place(
            get(record, Popup), size, middle + complex(*rect.offset), room, complex(*scene.size)
        )
        corner = pixel - size / 2
        pixel = complex(round(corner.real), round(corner.imag)) + size / 2
        point = complex(view_at(scene, pixel).unproject(layer, scene.size, pixel))
        for key, value in {
            "x": point.real,
            "y": point.imag,
            "layer": layer.name,
            "z": _TOP_Z,
        }.items():
            if world.columns[key].cells[row] != value:
                world.columns[key].put(row, value)

    @property
    def state(self) -> object:
        under, explained = (
            r if r and r.alive else None for r in (self.under_pointer, self._explained)
        )
        state = self.uses_pointer, under, explained, self._explained_value
        return state if any(state) else None

    def restore(self, state: tuple[bool, Record | None, Record | None, str]) -> None:
        self.uses_pointer, self.under_pointer, self._explained, self._explained_value = state
