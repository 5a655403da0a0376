"""What the keyboard and gamepads do to widgets."""

from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.mouse import activate, slide
from engine.features.ui.interface.rects import having, own, part_of
from engine.features.ui.interface.values import Values
from engine.features.ui.interface.widgets import Field, Menu, Slider
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.world import Event

_WAYS = {
    prefix + name: way
    for name, way in {"left": -1 + 0j, "right": 1 + 0j, "up": -1j, "down": 1j}.items()
    for prefix in ("", "pad_dp", "pad_stick")
}
_SLIDER_STEPS = 20
REPEATING = (*_WAYS, "tab", "backspace", "delete")


class Keys:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.focuser = scene, scene.resource(Focuser)

    def take(self, key: str) -> bool:
        """Whether the interface used it."""
        focuser = self.focuser
        focused = focuser.flagged("focused")
        if key in ("escape", "pad_b"):
            return self._cancel(focused)
        if not focused:
            return False
        way, slider = _WAYS.get(key, 0j), part_of(focused, Slider)
        if key == "tab":
            focuser.advance(focused, -1 if self.scene.world.input.is_down("shift") else 1)
        elif part_of(focused, Field) and not way.imag and not key.startswith("pad_"):
            self._edit(focused, key)
        elif slider and way.real:
            step = slider.step or (slider.high - slider.low) / _SLIDER_STEPS
            steps = round((slider.value - slider.low) / step, 6) if slider.step else 0
            astray = (steps * way.real) % 1  # from between two stops, it goes only to the next
            slide(self.scene, focused, slider.value + step * way.real * (1 - astray))
        elif way:
            focuser.move(focused, way)
        elif key in ("enter", "space", "pad_a"):
            activate(self.scene, focused)
        else:
            return False
        return True

    def type(self, text: str) -> None:
        focused = self.focuser.flagged("focused")
        if focused and (field := part_of(focused, Field)):
            at = min(field.caret, len(field.value))
            self._splice(focused, at, at, text[: max(field.most - len(field.value), 0)])

    def _cancel(self, focused: Record | None) -> bool:
        if focused and not having(focused, Menu):
            self.focuser.give(None)
        elif (menu := self.focuser.menu()) and "cancel" in menu.archetype.rules:
            self.scene.world.events.append(Event("cancel", [menu]))
        else:
            return False
        return True

    def _edit(self, record: Record, key: str) -> None:
        field = own(record, Field)
        end = len(field.value)
        at = min(field.caret, end)
        places = {"left": max(at - 1, 0), "right": min(at + 1, end), "home": 0, "end": end}
        if key in places:
            field.caret = places[key]
        elif key == "backspace":
            self._splice(record, places["left"], at)
        elif key == "delete":
            self._splice(record, at, places["right"])
        elif key == "enter":
            if not having(record, Menu):
                self.focuser.give(None)
            self.scene.world.events.append(Event("submit", [record]))

    def _splice(self, record: Record, start: int, end: int, text: str = "") -> None:
        field = own(record, Field)
        field.caret, value = start + len(text), field.value
        self.scene.resource(Values).change(record, Field, value[:start] + text + value[end:])
