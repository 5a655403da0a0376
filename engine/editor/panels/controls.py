"""A control for each type of field. Values come and go as the text of an attribute."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from imgui_bundle import imgui

from engine.editor.field_rows import choices_for
from engine.editor.gui import theme
from engine.editor.gui.widgets import colored, em, icon, text
from engine.editor.sources.numbers import number_text
from engine.errors import Invalid
from engine.schema import field_types as types
from engine.schema.colors import pack_color
from engine.schema.field_types import FieldType, ValueContext

NAME_WIDTH = 7  # in heights of the font


def name_button(name: str, color: str) -> None:
    """A field's name, which `Controls.scrub` may follow."""
    with colored(imgui.Col_.text, color), colored(imgui.Col_.button, "#0000"):
        imgui.push_style_var(imgui.StyleVar_.button_text_align, imgui.ImVec2(0, 0.5))
        imgui.button(name, (em(NAME_WIDTH), 0))
        imgui.pop_style_var()


def more_button(count: int, is_unfolded: bool) -> bool:
    """The line under a section that has `count` fields at their defaults, if it has any."""
    label = f"{icon('caret_up')}  Fewer" if is_unfolded else f"{icon('caret_down')}  {count} more"
    with colored(imgui.Col_.text, theme.DIM):
        return bool(count) and imgui.selectable(f"{label}###more", False)[0]


class Change(NamedTuple):
    text: str
    is_final: bool = True  # false while a drag goes on, which is only previewed


class Controls:
    """Holds what has been typed or dragged, from frame to frame, until it is final."""

    def __init__(self) -> None:
        self._typed: dict[int, str] = {}  # by ImGui's id
        self._boxes: dict[int, tuple[str, str]] = {}  # the text when typing began, and now
        self._choices: list[str] = []  # of the list that is open
        self._scrubbed: tuple[float, float] = 0, 0  # where the drag began, and where it is

    def scrub(self, field_type: FieldType, value: str) -> Change | None:
        """Makes the last item, a number's label, change the number when it is dragged."""
        if not isinstance(field_type, types.Number):
            return None
        try:
            number = float(value)
        except ValueError:
            return None
        if imgui.is_item_activated():
            self._scrubbed = number, number
        first, last = self._scrubbed
        if imgui.is_item_active():
            is_whole = isinstance(field_type, types.WholeNumber)
            is_fine = field_type.high - field_type.low <= 10 or 0 < abs(first) < 5
            steps = round(imgui.get_mouse_drag_delta(0).x / em(0.3 if is_whole else 0.1))
            number = first + steps * (0.01 if is_fine and not is_whole else 1)
            self._scrubbed = first, min(max(number, field_type.low), field_type.high)
            if self._scrubbed[1] != last:
                return Change(number_text(self._scrubbed[1]), is_final=False)
        return Change(number_text(last)) if imgui.is_item_deactivated() and last != first else None

    def edit(
        self, field_type: FieldType, value: str, hint: str, context: ValueContext
    ) -> Change | None:
        """Fills the rest of the line. `hint` shows while the value is empty."""
        is_literal = "{" not in value
        if isinstance(field_type, types.BoolType) and is_literal:
            is_changed, is_on = imgui.checkbox("##value", value.strip().lower() == "true")
            return Change(str(is_on).lower()) if is_changed else None
        parts = value.replace(",", " ").split()
        if (
            isinstance(field_type, types.ItemsType)
            and is_literal
            and 1 < len(parts) == field_type.count
        ):
            return self._several(parts)
        change, choices = None, choices_for(field_type, context)
        if isinstance(field_type, types.ColorType):
            change = self._swatch(value)
            imgui.same_line(0, em(0.2))
        list_width = (imgui.get_frame_height() + em(0.2)) * (choices is not None)
        change = self._text_box("##value", value, hint, -1 - list_width) or change
        return change if choices is None else self._list(choices, value) or change

    def _text_box(self, label: str, value: str, hint: str, width: float) -> Change | None:
        """While it has the keyboard it does not follow `value`, which play may be changing."""
        key, flags = imgui.get_id(label), imgui.InputTextFlags_.auto_select_all
        first, typed = self._boxes.pop(key, (value, value))
        imgui.set_next_item_width(width)
        _, typed = imgui.input_text_with_hint(label, hint, typed, flags)
        if imgui.is_item_active():
            self._boxes[key] = first, typed
        return Change(typed) if imgui.is_item_deactivated() and typed != first else None

    def _several(self, parts: list[str]) -> Change | None:
        gap, change = em(0.2), None
        width = (imgui.get_content_region_avail().x - 1 + gap) / len(parts) - gap
        for at, part in enumerate(parts):
            if at:
                imgui.same_line(0, gap)
            if typed := self._text_box(f"##{at}", part, "", width):
                is_whole = len(typed.text.split()) != 1  # all of them were typed in one box
                words = [*parts[:at], typed.text, *parts[at + 1 :]]
                change = typed if is_whole else Change(" ".join(words))
        return change

    def _list(self, choices: Iterable[str], value: str) -> Change | None:
        imgui.same_line(0, em(0.2))
        if imgui.button(f"{icon('caret_down')}##choose", (imgui.get_frame_height(), 0)):
            self._choices = list(choices)
            imgui.open_popup("choices")
        change = None
        imgui.set_next_window_size_constraints((em(8), 0), (em(30), em(24)))
        if imgui.begin_popup("choices"):
            for choice in self._choices:
                if imgui.selectable(choice, choice == value)[0]:
                    change = Change(choice)
            if not self._choices:
                text("There are none to choose from.", theme.DIM)
            imgui.end_popup()
        return change

    def _swatch(self, value: str) -> Change | None:
        """The change is final when the picker closes, so that it is one step of undo."""
        color, key = 0, imgui.get_id("picker")
        with suppress(Invalid):
            color = pack_color(self._typed.get(key, value))
        channels = imgui.color_convert_u32_to_float4(color)
        if imgui.color_button("##swatch", channels, imgui.ColorEditFlags_.no_tooltip):
            imgui.open_popup("picker")
        if not imgui.begin_popup("picker"):
            return Change(self._typed.pop(key)) if key in self._typed else None
        flags = imgui.ColorEditFlags_.alpha_bar | imgui.ColorEditFlags_.no_side_preview
        is_changed, channels = imgui.color_picker4("##color", channels, flags)
        imgui.end_popup()
        if not is_changed:
            return None
        self._typed[key] = types.ColorType().to_python(imgui.color_convert_float4_to_u32(channels))
        return Change(self._typed[key], is_final=False)
