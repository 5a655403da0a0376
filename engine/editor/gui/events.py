"""Passes a pyglet window's events on to Dear ImGui."""

import sys
from collections.abc import Callable
from string import ascii_lowercase, digits
from typing import Any

from imgui_bundle import imgui

# ImGui's name for each key, and pyglet's.
_KEYS = {
    **{name: name.upper() for name in ("tab", "home", "end", "insert", "delete", "backspace")},
    **{name: name.upper() for name in ("space", "enter", "escape", "minus", "equal", "period")},
    **{name: name.upper() for name in (*ascii_lowercase, *(f"f{n}" for n in range(1, 13)))},
    **{f"_{digit}": f"_{digit}" for digit in digits},
    **{f"{side}_arrow": side.upper() for side in ("left", "right", "up", "down")},
    "page_up": "PAGEUP",
    "page_down": "PAGEDOWN",
    "keypad_enter": "NUM_ENTER",
}
_MODIFIERS = {
    "mod_ctrl": ("LCTRL", "RCTRL"),
    "mod_shift": ("LSHIFT", "RSHIFT"),
    "mod_alt": ("LALT", "RALT", "LOPTION", "ROPTION"),
    "mod_super": ("LCOMMAND", "RCOMMAND"),  # on macOS, ImGui takes this for Ctrl
}


class GuiEvents:
    """Handlers for a window. `wake` is called at each event, since an idle editor draws nothing."""

    def __init__(self, window: Any, wake: Callable[[], None]) -> None:
        from pyglet.window import key, mouse

        self.window, self.wake, self.io = window, wake, imgui.get_io()
        pairs = [*_KEYS.items(), *((k, name) for k, names in _MODIFIERS.items() for name in names)]
        self._keys = {getattr(key, theirs): imgui.Key[ours] for ours, theirs in pairs}
        self._buttons = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: window.set_clipboard_text(text)

    def on_key_press(self, symbol: int, modifiers: int, down: bool = True) -> None:
        if symbol in self._keys:
            self.io.add_key_event(self._keys[symbol], down)
        self.wake()

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self.on_key_press(symbol, modifiers, down=False)

    def on_text(self, text: str) -> None:
        self.io.add_input_characters_utf8(text.replace("\r", ""))
        self.wake()

    def on_mouse_motion(self, x: float, y: float, *_: Any) -> None:
        self.io.add_mouse_pos_event(x, self.window.get_framebuffer_size()[1] - 1 - y)
        self.wake()

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, _: int, down: bool = True) -> None:
        self.on_mouse_motion(x, y)
        if button in self._buttons:
            self.io.add_mouse_button_event(self._buttons[button], down)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self.on_mouse_press(x, y, button, modifiers, down=False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        """On macOS pyglet reverses the direction."""
        self.io.add_mouse_wheel_event(scroll_x, -scroll_y if sys.platform == "darwin" else scroll_y)
        self.wake()

    def on_activate(self, has_focus: bool = True) -> None:
        self.io.add_focus_event(has_focus)
        self.wake()

    def on_deactivate(self) -> None:
        self.on_activate(has_focus=False)

    def on_expose(self) -> None:
        self.wake()
