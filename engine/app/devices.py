"""Passes pyglet's keyboard, mouse and gamepad events on to a game's input."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

from engine.features.input.controls import KEYS, PAD_AXES, PAD_BUTTONS
from engine.schema.values import MAX_LENGTH
from engine.world.input import Input

_MODIFIERS = ("shift", "ctrl", "alt")
_TRIGGER_PRESSED = 0.5
_NOTCH_TOLERANCE = 1.001  # so that ten steps of 0.1 make a notch despite rounding


class KeyboardAndMouse:
    """Handlers for a window's events. `locate` converts window coordinates to the view's."""

    def __init__(
        self, game_input: Input, locate: Callable[[float, float], tuple[float, float]]
    ) -> None:
        from pyglet.window import key, mouse

        self.input, self.locate = game_input, locate
        symbols = {name: getattr(key, "_" * name.isdigit() + name.upper(), None) for name in KEYS}
        self.names = {symbol: name for name, symbol in symbols.items() if symbol}
        self.names |= {key.NUM_ENTER: "enter", key.LOPTION: "lalt", key.ROPTION: "ralt"}
        self.buttons = {mouse.LEFT: "left", mouse.RIGHT: "right", mouse.MIDDLE: "middle"}
        self.down: set[str] = set()
        self._wheel_remainder = 0.0  # in notches

    def _key(self, symbol: int, down: bool) -> bool:
        if name := self.names.get(symbol):
            (self.down.add if down else self.down.discard)(name)
            # `shift` before `lshift`, so that rebinding captures `shift`
            if (modifier := name[1:]) in _MODIFIERS:
                self.input.set_button(modifier, bool(self.down & {f"l{modifier}", f"r{modifier}"}))
            self.input.set_button(name, down)
        return True  # handled; otherwise pyglet closes the window on Escape

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        return self._key(symbol, True)

    def on_key_release(self, symbol: int, modifiers: int) -> bool:
        return self._key(symbol, False)

    def on_text(self, text: str) -> None:
        self.input.type(text)

    def on_deactivate(self) -> None:
        """Releases everything, since the real releases will go to another window."""
        self.down.clear()
        self.input.release_all()

    def on_mouse_motion(self, x: float, y: float, *_: Any) -> None:
        self.input.point(*self.locate(x, y))

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, _: int, down: bool = True) -> None:
        self.on_mouse_motion(x, y)
        if button in self.buttons:
            self.input.set_button(f"mouse_{self.buttons[button]}", down)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self.on_mouse_press(x, y, button, modifiers, down=False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        """A touchpad sends fractions of a notch. On macOS pyglet reverses the direction."""
        scroll_y = -scroll_y if sys.platform == "darwin" else scroll_y
        if self._wheel_remainder * scroll_y < 0:  # the wheel has changed direction
            self._wheel_remainder = 0
        self._wheel_remainder += scroll_y
        notches = int(self._wheel_remainder * _NOTCH_TOLERANCE)
        self._wheel_remainder -= notches
        for down in (True, False) * abs(notches):
            self.input.set_button("wheel_up" if scroll_y > 0 else "wheel_down", down)


class Clipboard:
    """Handles a text field's shortcuts. A paste is sent as typed text, and so is recorded."""

    def __init__(self, game_input: Input, window: Any, is_typing: Callable[[], bool]) -> None:
        self.input, self.window, self.is_typing = game_input, window, is_typing
        self._expects_copy = False  # a replay's copies must not reach the player's clipboard

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        from pyglet.window import key

        is_shortcut = modifiers & key.MOD_ACCEL and not modifiers & key.MOD_ALT  # AltGr has both
        if not (is_shortcut and self.is_typing()):
            return
        if symbol == key.V:
            pasted = self.window.get_clipboard_text()[:MAX_LENGTH]
            self.input.type(" ".join(pasted.replace("\t", " ").splitlines()))
        elif command := {key.A: "select_all", key.C: "copy", key.X: "cut"}.get(symbol):
            self._expects_copy |= symbol != key.A
            for down in (True, False):
                self.input.set_button(("edit", command), down)

    def update(self, game_input: Input) -> None:
        """Call after a tick."""
        if self._expects_copy and game_input.copied:
            self.window.set_clipboard_text(game_input.copied)
        self._expects_copy, game_input.copied = False, None


class Gamepads:
    """Handlers for pyglet's controllers. Each takes the lowest player number that is free."""

    def __init__(self, game_input: Input) -> None:
        self.input = game_input
        self.players: dict[Any, int] = {}

    def watch(self) -> None:
        """Opens the gamepads that are plugged in, and listens for more."""
        import pyglet.input

        try:
            self._manager = pyglet.input.ControllerManager()
        except OSError:  # no /dev/input
            return
        self._manager.push_handlers(self)
        for controller in self._manager.get_controllers():
            self.on_connect(controller)

    def on_connect(self, controller: Any) -> None:
        from pyglet.input.base import DeviceException

        try:
            controller.open()
        except (DeviceException, OSError):
            return
        free = (n for n in itertools.count(1) if n not in self.players.values())
        if controller not in self.players:
            self.players[controller] = next(free)
            controller.push_handlers(self)

    def on_disconnect(self, controller: Any) -> None:
        if controller in self.players:
            for name in PAD_BUTTONS:
                self.on_button_release(controller, name)
            self._set_axes(controller, **dict.fromkeys(PAD_AXES, 0.0))
            controller.remove_handlers(self)
            del self.players[controller]

    def on_button_press(self, controller: Any, button: str, down: bool = True) -> None:
        self.input.set_button(("pad", self.players[controller], button), down)

    def on_button_release(self, controller: Any, button: str) -> None:
        self.on_button_press(controller, button, down=False)

    def on_stick_motion(self, controller: Any, stick: str, vector: Any) -> None:
        side = stick.removesuffix("stick")
        # pyglet's y is up
        self._set_axes(controller, **{f"{side}x": vector.x, f"{side}y": -vector.y})

    def on_dpad_motion(self, controller: Any, vector: Any) -> None:
        self._set_axes(controller, dpadx=vector.x, dpady=-vector.y)
        directions = {
            "dpup": vector.y,
            "dpdown": -vector.y,
            "dpleft": -vector.x,
            "dpright": vector.x,
        }
        for name, amount in directions.items():
            self.on_button_press(controller, name, amount > 0)

    def on_trigger_motion(self, controller: Any, trigger: str, value: float) -> None:
        self._set_axes(controller, **{trigger: value})
        self.on_button_press(controller, trigger, value > _TRIGGER_PRESSED)

    def _set_axes(self, controller: Any, **axes: float) -> None:
        for name, value in axes.items():
            self.input.set_stick(("pad", self.players[controller], name), value)
