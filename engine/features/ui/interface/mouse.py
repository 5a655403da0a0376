"""What the pointer does to widgets."""

import numpy as np

from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.hits import extent_within, hit, in_own_terms
from engine.features.ui.interface.layout import size_of
from engine.features.ui.interface.rects import Rect, Scroll, having, own, part_of
from engine.features.ui.interface.values import Values
from engine.features.ui.interface.widgets import Field, Menu, Slider, Toggle, Widget
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.input import ButtonEvent
from engine.world.world import Event

_WHEEL = {"wheel_up": -1, "wheel_down": 1}


def activate(scene: SceneInstance, record: Record, button: str = "left") -> None:
    if (toggle := part_of(record, Toggle)) and button == "left":
        scene.resource(Values).change(record, Toggle, not toggle.value)
    scene.world.events.append(Event("click", [record], data={"button": button}))


def slide(scene: SceneInstance, record: Record, value: float) -> None:
    slider = own(record, Slider)
    if slider.step:
        value = slider.low + round((value - slider.low) / slider.step) * slider.step
    scene.resource(Values).change(
        record, Slider, min(max(round(value, 9), slider.low), slider.high)
    )


def focus_follows(record: Record) -> bool:
    """Whether pointing at it is enough to focus it."""
    is_plain = own(record, Widget).focusable and not part_of(record, Field)
    return is_plain and having(record, Menu) is not None


class Mouse:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.focuser = scene, scene.resource(Focuser)

    def hover(self, pixel: complex, has_moved: bool) -> Record | None:
        """Gives what is under it."""
        focuser, under = self.focuser, hit(self.scene, pixel)
        widget = part_of(under, Widget)
        over = under if widget and widget.enabled else None
        focuser.flag("hovered", over, "unhover", "hover")
        if held := focuser.flagged("pressed"):
            self._drag(held, pixel)
        elif has_moved and over and focus_follows(over) and focuser.can_have(over):
            is_busy = part_of(focuser.flagged("focused"), Field) or focuser.flagged("listening")
            if not is_busy:
                focuser.give(over, reveal=False)
        return under

    def take(self, stroke: ButtonEvent) -> bool:
        """Whether the interface used it."""
        focuser, pixel = self.focuser, complex(*stroke.pointer)
        under, over = self.hover(pixel, has_moved=False), focuser.flagged("hovered")
        if not stroke.down:
            if stroke.button == "mouse_left" and (held := focuser.flagged("pressed")):
                focuser.flag("pressed", None)
                if held is over:
                    activate(self.scene, held)
            return False
        if stroke.button in _WHEEL:
            if scroll := part_of(having(under, Scroll), Scroll):
                scroll.at = max(scroll.at + scroll.step * _WHEEL[str(stroke.button)], 0)
        elif stroke.button == "mouse_left":
            self._press(over, pixel)
        elif over:
            activate(self.scene, over, str(stroke.button).removeprefix("mouse_"))
        return under is not None

    def _press(self, over: Record | None, pixel: complex) -> None:
        focuser = self.focuser
        if over and (focus_follows(over) or part_of(over, Field)) and focuser.can_have(over):
            focuser.give(over, reveal=False)
        elif part_of(focuser.flagged("focused"), Field):
            focuser.give(None)
        if over and part_of(over, Slider):
            at, length, (start, end) = self._on_track(over, pixel)
            if abs(at) > length / 2 + own(over, Rect).padding[0]:  # on its caption
                return
            own(over, Slider).grip = at - (start + end) / 2 if start <= at <= end else 0
        focuser.flag("pressed", over)
        if over:
            self._drag(over, pixel)

    def _on_track(self, record: Record, pixel: complex) -> tuple[float, float, tuple[float, float]]:
        """From the middle of a slider's track: the pointer; and its length, and the knob's ends."""
        knob = next((r for r in (record.named or {}).get("knob", ()) if part_of(r, Rect)), None)
        track = knob.parent if knob and knob.parent and part_of(knob.parent, Rect) else record
        width, height = size = size_of(own(track, Rect))
        axis, point = int(height > width), in_own_terms(self.scene, np.array([track.row]), pixel)[0]
        ends = extent_within(knob, track, axis) if knob else (0, 0)
        return float(point.imag if axis else point.real), size[axis], ends

    def _drag(self, record: Record, pixel: complex) -> None:
        if (slider := part_of(record, Slider)) and own(record, Widget).enabled:
            at, length, (start, end) = self._on_track(record, pixel)
            part = 0.5 + (at - slider.grip) / max(length - (end - start), 1)
            slide(self.scene, record, slider.low + part * (slider.high - slider.low))
