"""Small pieces that several panels share."""

from bisect import bisect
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


def detail(value: str) -> None:
    """Grey text at the right end of the last item's line."""
    imgui.same_line(0, 0)
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(value).x
    imgui.same_line(0, max(spare, em(0.5)))
    text(value, theme.DIM)


def heading(title: str, note: str = "") -> None:
    imgui.spacing()
    text(title, theme.OVERRIDE)
    detail(note)
    imgui.separator()


def bar_row(key: str, label: str, note: str, share: float, color: str = theme.INK) -> bool:
    """A line of a list, over a bar that fills a share of it. Returns whether it was clicked.

    `key` tells it from the others, however the list moves between a press and its release.
    """
    (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    if share > 0:
        corners = (left, top - em(0.1)), (left + width * min(share, 1), top + em(1.1))
        imgui.get_window_draw_list().add_rect_filled(*corners, theme.packed(theme.HOVERED), em(0.2))
    room = width - imgui.calc_text_size(note).x - em(0.6)
    with colored(imgui.Col_.text, color):
        is_clicked = imgui.selectable(f"{shortened(label, room)}###{key}", False)[0]
    imgui.same_line(imgui.get_cursor_pos_x() + room + em(0.6))
    text(note, theme.DIM)
    return is_clicked


def shortened(value: str, width: float) -> str:
    """The text, cut short with an ellipsis if it is wider than that many pixels."""
    if imgui.calc_text_size(value).x <= width:
        return value
    fitting = bisect(
        range(len(value)), width, key=lambda n: imgui.calc_text_size(value[:n] + "…").x
    )
    return value[: max(fitting - 1, 0)] + "…"


@contextmanager
def above_note(note: str, color: str = theme.DIM) -> Iterator[None]:
    """What the block shows scrolls, and the note stays under it."""
    height = imgui.calc_text_size(note, wrap_width=imgui.get_content_region_avail().x).y
    imgui.begin_child("list", (0, -min(height, em(8)) - em(0.8) if note else 0))
    yield
    imgui.end_child()
    if note:
        imgui.separator()
        text(note, color, wraps=True)
