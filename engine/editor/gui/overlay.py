"""Lines and handles over the scene. Points are complex numbers, in the window's pixels."""

from typing import Any

import numpy as np
from imgui_bundle import imgui

from engine.editor.gui import theme
from engine.editor.gui.widgets import em, mouse

_SHADOW = "#000000a0"  # under each line, so that it shows on any picture


def _point(pixel: complex) -> tuple[float, float]:
    return pixel.real, pixel.imag


def line(pixels: Any, color: str, is_closed: bool = False, width: float = 1.5) -> None:
    pixels = np.asarray(pixels, complex)
    if len(pixels) > 64:  # of a fine curve, keep the points that are a few pixels apart
        steps = np.append(0, np.cumsum(abs(np.diff(pixels)))) // 3
        pixels = pixels[np.append(True, np.diff(steps) > 0)]
    points: Any = list(zip(pixels.real.tolist(), pixels.imag.tolist(), strict=True))
    draw_list, flags = imgui.get_window_draw_list(), imgui.ImDrawFlags_.closed * is_closed
    for each, thickness in ((_SHADOW, width + 1.5), (color, width)):
        draw_list.add_polyline(points, theme.packed(each), thickness * em(1 / 15), flags)


def hairline(start: complex, end: complex, color: str) -> None:
    imgui.get_window_draw_list().add_line(_point(start), _point(end), theme.packed(color))


def box(start: complex, end: complex, color: str) -> None:
    """A translucent rectangle with a border, as for a selection. `color` is `#rrggbb`."""
    low = min(start.real, end.real), min(start.imag, end.imag)
    high = max(start.real, end.real), max(start.imag, end.imag)
    imgui.get_window_draw_list().add_rect_filled(low, high, theme.packed(color + "20"))
    imgui.get_window_draw_list().add_rect(low, high, theme.packed(color))


def dot(pixel: complex, color: str, radius: float = 0.25) -> None:
    """`radius` is in heights of the font."""
    for each, size in ((_SHADOW, radius + 0.1), (color, radius)):
        imgui.get_window_draw_list().add_circle_filled(_point(pixel), em(size), theme.packed(each))


def label(pixel: complex, value: str, color: str = theme.INK) -> None:
    """Text that is centred on a pixel."""
    draw_list, corner = (
        imgui.get_window_draw_list(),
        pixel - complex(*imgui.calc_text_size(value)) / 2,
    )
    draw_list.add_text(_point(corner + 1 + 1j), theme.packed("black"), value)
    draw_list.add_text(_point(corner), theme.packed(color), value)


def handle(pixel: complex, color: str = theme.ACCENT, icon: str = "") -> bool:
    """Draws something to drag. Returns whether the mouse is on it."""
    is_hovered = abs(mouse() - pixel) < em(0.7 if icon else 0.55)
    dot(pixel, "white" if is_hovered else color, 0.62 if icon else 0.3)
    if icon:
        corner = pixel - complex(*imgui.calc_text_size(icon)) / 2
        imgui.get_window_draw_list().add_text(_point(corner), theme.packed(theme.SUNKEN), icon)
    return is_hovered
