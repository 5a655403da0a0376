"""What the pointer does to widgets."""

import numpy as np

from engine.features.ui.interface.dragging import Dragging
from engine.features.ui.interface.editing import FieldEditor
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.hits import extent_within, hit_test, to_local
from engine.features.ui.interface.layout import size_of
from engine.features.ui.interface.popups import Popups
from engine.features.ui.interface.rects import Rect, Scroll, closest_with, get, try_get
from engine.features.ui.interface.values import ValueBinder
from engine.features.ui.interface.widgets import Field, Menu, Slider, Toggle, Widget
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.input import ButtonEvent
from engine.world.world import Event

_WHEEL = {"wheel_up": -1, "wheel_down": 1}


def activate(scene: SceneInstance, record: Record, button: str = "left") -> None:
    """Clicks a widget: flips its toggle, if it has one, and sends `click`."""
    if (toggle := try_get(record, Toggle)) and button == "left":
        scene.resource(ValueBinder).set_value(record, Toggle, not toggle.value)
    scene.world.events.append(Event("click", [record], data={"button": button}))


def set_slider(scene: SceneInstance, record: Record, value: float) -> None:
    slider = get(record, Slider)
    if slider.step:
        value = slider.low + round((value - slider.low) / slider.step) * slider.step
    scene.resource(ValueBinder).set_value(
        record, Slider, min(max(round(value, 9), slider.low), slider.high)
    )


def focuses_on_hover(record: Record) -> bool:
    """Whether hovering gives a widget the focus. It does in a menu, except for a text field."""
    is_focusable = get(record, Widget).focusable and not try_get(record, Field)
    return is_focusable and closest_with(record, Menu) is not None


class MouseHandler:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.focus = scene, scene.resource(FocusManager)
        self.dragging = scene.resource(Dragging)

    def hover(self, pixel: complex, has_moved: bool) -> Record | None:
        """Updates hovering and dragging, and returns the rectangle under the pointer."""
        focus, under = self.focus, hit_test(self.scene, pixel)
        widget = try_get(under, Widget)
        hovered = under if widget and widget.enabled else None
        focus.move_flag("hovered", hovered, "unhover", "hover")
        self.scene.resource(Popups).point_at(under, has_moved)
        if pressed := focus.widget_with("pressed"):
            self.dragging.move(pressed, pixel)
            self._drag(pressed, pixel)
            if has_moved and try_get(pressed, Field) is not None:
                FieldEditor(self.scene, pressed).point(pixel, extends=True)
        elif has_moved and hovered and focuses_on_hover(hovered) and focus.can_focus(hovered):
            is_busy = try_get(focus.widget_with("focused"), Field) or focus.widget_with("listening")
            if not is_busy:
                focus.set_focus(hovered, reveal=False)
        return under

    def handle(self, event: ButtonEvent) -> bool:
        """Returns whether the interface consumed the event."""
        focus, pixel = self.focus, complex(*event.pointer)
        under, hovered = self.hover(pixel, has_moved=False), focus.widget_with("hovered")
        if event.button == "mouse_left" and self.dragging.handle_button(event.down, under, pixel):
            return event.down
        if event.button == "mouse_right" and event.down and self.dragging.cancel():
            return True
        if not event.down:
            if event.button == "mouse_left" and (pressed := focus.widget_with("pressed")):
                focus.move_flag("pressed", None)
                if pressed is hovered:
                    activate(self.scene, pressed)
            return False
        if event.button in _WHEEL:
            if scroll := try_get(closest_with(under, Scroll), Scroll):
                scroll.at = max(scroll.at + scroll.step * _WHEEL[str(event.button)], 0)
        elif event.button == "mouse_left":
            self._press(hovered, pixel)
        elif hovered:
            activate(self.scene, hovered, str(event.button).removeprefix("mouse_"))
        return under is not None

    def _press(self, hovered: Record | None, pixel: complex) -> None:
        focus = self.focus
        if (
            hovered
            and (focuses_on_hover(hovered) or try_get(hovered, Field))
            and focus.can_focus(hovered)
        ):
            focus.set_focus(hovered, reveal=False)
        elif try_get(focus.widget_with("focused"), Field):
            focus.set_focus(None)
        if hovered and try_get(hovered, Slider):
            offset, length, (start, end) = self._measure_track(hovered, pixel)
            if abs(offset) > length / 2 + get(hovered, Rect).padding[0]:
                return  # the click was on the slider's caption
            get(hovered, Slider).grip = offset - (start + end) / 2 if start <= offset <= end else 0
        focus.move_flag("pressed", hovered)
        if hovered and try_get(hovered, Field):
            FieldEditor(self.scene, hovered).point(pixel, self.scene.world.input.is_down("shift"))
        if hovered:
            self._drag(hovered, pixel)

    def _measure_track(
        self, record: Record, pixel: complex
    ) -> tuple[float, float, tuple[float, float]]:
        """The pointer's offset from a track's middle, the track's length, and the knob's ends."""
        knob = next(
            (r for r in (record.named_descendants or {}).get("knob", ()) if try_get(r, Rect)), None
        )
        track = knob.parent if knob and knob.parent and try_get(knob.parent, Rect) else record
        width, height = size = size_of(get(track, Rect))
        axis, point = int(height > width), to_local(self.scene, np.array([track.row]), pixel)[0]
        ends = extent_within(knob, track, axis) if knob else (0, 0)
        return float(point.imag if axis else point.real), size[axis], ends

    def _drag(self, record: Record, pixel: complex) -> None:
        if (slider := try_get(record, Slider)) and get(record, Widget).enabled:
            offset, length, (start, end) = self._measure_track(record, pixel)
            fraction = 0.5 + (offset - slider.grip) / max(length - (end - start), 1)
            set_slider(self.scene, record, slider.low + fraction * (slider.high - slider.low))
