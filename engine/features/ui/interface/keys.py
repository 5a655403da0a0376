"""What the keyboard and gamepads do to widgets."""

from collections.abc import Hashable

from engine.features.ui.interface.dragging import Dragging
from engine.features.ui.interface.editing import FieldEditor
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.mouse import activate, set_slider
from engine.features.ui.interface.rects import closest_with, try_get
from engine.features.ui.interface.widgets import Field, Menu, Slider
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.input import key_name
from engine.world.world import Event

_DIRECTIONS = {
    prefix + name: direction
    for name, direction in {"left": -1 + 0j, "right": 1 + 0j, "up": -1j, "down": 1j}.items()
    for prefix in ("", "pad_dp", "pad_stick")
}
_SLIDER_STEPS = 20
REPEATING_KEYS = (*_DIRECTIONS, "tab", "backspace", "delete")


class KeyHandler:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.focus = scene, scene.resource(FocusManager)

    def handle(self, key: str) -> bool:
        """Returns whether the interface consumed the key."""
        focus = self.focus
        focused = focus.widget_with("focused")
        if self.scene.resource(Dragging).handle_key(key, focused):
            return True
        if key in ("escape", "pad_b"):
            return self._cancel(focused)
        if not focused:
            return False
        direction, slider = _DIRECTIONS.get(key, 0j), try_get(focused, Slider)
        if key == "tab":
            focus.cycle(focused, -1 if self.scene.world.input.is_down("shift") else 1)
        elif try_get(focused, Field) and not direction.imag and not key.startswith("pad_"):
            self._edit(focused, key)
        elif slider and direction.real:
            step = slider.step or (slider.high - slider.low) / _SLIDER_STEPS
            steps = round((slider.value - slider.low) / step, 6) if slider.step else 0
            # A value that is between two steps moves only as far as the next step.
            past_step = steps * direction.real % 1
            set_slider(self.scene, focused, slider.value + step * direction.real * (1 - past_step))
        elif direction:
            focus.move(focused, direction)
        elif key in ("enter", "space", "pad_a"):
            activate(self.scene, focused)
        else:
            return False
        return True

    def meaning_of(self, button: Hashable) -> str:
        """The key that a button stands for. Under a modal menu, W is Up if they share an axis."""
        game_input, key = self.scene.world.input, key_name(button)
        if key in _DIRECTIONS or self.editor() or not (menu := self.focus.modal_menu()):
            return key
        if menu.confirm and button in game_input.controls[menu.confirm]:
            return "pad_a" if key.startswith("pad_") else "enter"
        sides = (
            side for axis in game_input.axes.values() for side in (axis.negative, axis.positive)
        )
        arrows = (
            arrow for side in sides if button in side for arrow in _DIRECTIONS if arrow in side
        )
        return next(arrows, key)

    def editor(self) -> FieldEditor | None:
        """For the field that has the focus, if one has."""
        focused = self.focus.widget_with("focused")
        return FieldEditor(self.scene, focused) if focused and try_get(focused, Field) else None

    def _cancel(self, focused: Record | None) -> bool:
        if focused and not closest_with(focused, Menu):
            self.focus.set_focus(None)
        elif (menu := self.focus.active_menu()) and "cancel" in menu.archetype.rules:
            self.scene.world.events.append(Event("cancel", [menu]))
        else:
            return False
        return True

    def _edit(self, record: Record, key: str) -> None:
        if key != "enter":
            FieldEditor(self.scene, record).press(key)
            return
        if not closest_with(record, Menu):
            self.focus.set_focus(None)
        self.scene.world.events.append(Event("submit", [record]))
