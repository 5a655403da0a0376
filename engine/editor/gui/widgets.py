"""Small pieces that several panels share."""

from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import imgui
from imgui_bundle.immapp import icons_fontawesome_6

from engine.editor.gui import theme


def icon(name: str) -> str:
    """The character for one of Font Awesome's, such as `arrow_pointer`."""
    return str(getattr(icons_fontawesome_6, f"ICON_FA_{name.upper()}"))


def em(count: float = 1) -> float:
    """Pixels in that many heights of the font. Lengths in these suit any density of screen."""
    return count * imgui.get_font_size()


def mouse() -> complex:
    return complex(*imgui.get_mouse_pos())


def text(value: str, color: str = theme.INK, wraps: bool = False) -> None:
    with colored(imgui.Col_.text, color):
        imgui.push_text_wrap_pos(0 if wraps else -1)
        imgui.text_unformatted(value)
        imgui.pop_text_wrap_pos()


@contextmanager
def colored(part: imgui.Col_, color: str) -> Iterator[None]:
    imgui.push_style_color(part, theme.rgba(color))
    yield
    imgui.pop_style_color()


def tooltip(value: str, note: str = "") -> None:
    """For the last item."""
    if (value or note) and imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(em(26))
        for line, color in ((value, theme.INK), (note, theme.DIM)):
            if line:
                with colored(imgui.Col_.text, color):
                    imgui.text_unformatted(line)
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def icon_button(name: str, hint: str, is_on: bool = False, shortcut: str = "") -> bool:
    with (
        colored(imgui.Col_.button, theme.ACCENT if is_on else "#0000"),
        colored(imgui.Col_.button_hovered, theme.ACCENT if is_on else theme.HOVERED),
        colored(imgui.Col_.text, theme.SUNKEN if is_on else theme.INK),
    ):
        is_pressed = imgui.button(f"{icon(name)}##{hint}", imgui.ImVec2(em(1.9), 0))
    tooltip(hint, shortcut)
    return is_pressed


def visible_rows(count: int) -> Iterator[int]:
    """The indices of a long list's rows that are in view. All must be as tall as each other."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def chord(shortcut: str) -> int:
    """From text such as `Ctrl+Shift+Z`."""
    *modifiers, key = shortcut.lower().split("+")
    keys = [*(f"mod_{each}" for each in modifiers), "_" * key.isdigit() + key]
    return sum(imgui.Key[each].value for each in keys)


def begin_bar(name: str, side: imgui.Dir, height: float) -> None:
    """Starts a strip across the top or the bottom of the window. End it with `imgui.end`."""
    imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(em(0.5), em(0.3)))
    flags = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
    with colored(imgui.Col_.window_bg, theme.SUNKEN):
        viewport = imgui.get_main_viewport()
        imgui.internal.begin_viewport_side_bar(name, viewport, side, height + em(0.6), flags)
    imgui.pop_style_var()
