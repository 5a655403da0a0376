"""Named controls and axes, over the keyboard, the mouse and gamepads."""

import string
from collections.abc import Hashable, Iterable, Mapping
from typing import Annotated, Any

import esper

from engine.errors import Invalid
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, declaration, event, function, system
from engine.schema.field_types import (
    Amount,
    Choice,
    ItemsType,
    Name,
    Number,
    Reference,
    WholeNumber,
)
from engine.world.input import STICK_BUTTONS, AxisBinding

KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *("left", "right", "up", "down", "space", "enter", "escape", "tab", "backspace", "delete"),
    *("insert", "home", "end", "pageup", "pagedown", "shift", "ctrl", "alt"),
    *("lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt"),
    *("minus", "equal", "comma", "period", "slash", "backslash", "semicolon", "apostrophe"),
    *("grave", "bracketleft", "bracketright"),
    *(f"f{number}" for number in range(1, 13)),
    *(f"num_{number}" for number in range(10)),
    *("mouse_left", "mouse_right", "mouse_middle", "wheel_up", "wheel_down"),
)
PAD_BUTTONS = (
    *("a", "b", "x", "y", "start", "back", "guide", "leftstick", "rightstick"),
    *("leftshoulder", "rightshoulder", "lefttrigger", "righttrigger"),
    *("dpup", "dpdown", "dpleft", "dpright"),
)
PAD_AXES = ("leftx", "lefty", "rightx", "righty", "dpadx", "dpady", "lefttrigger", "righttrigger")
MAX_PADS = 8

PAD_KEYS = tuple(f"pad_{name}" for name in PAD_BUTTONS)

KeyName = Annotated[str, Choice(*KEYS, *PAD_KEYS, label="key")]
Keys = Annotated[tuple[str, ...], ItemsType(Choice(*KEYS), label="keys")]
Player = Annotated[int, WholeNumber(0, MAX_PADS)]
ControlName = Annotated[str, Reference("control")]
AxisName = Annotated[str, Reference("axis")]


@declaration
class Control:
    """A named button. It is held while any of its keys or pad buttons is."""

    name: Name
    """Its name in `press` and `release` rules, and in `held()`."""
    keys: Keys = ()
    """Keys and mouse buttons."""
    pad: Annotated[tuple[str, ...], ItemsType(Choice(*PAD_BUTTONS), label="pad buttons")] = ()
    """Gamepad buttons."""
    player: Player = 0
    """Which gamepad, counting from 1 in the order of plugging in. 0 is any."""
    label: str = ""
    """What a menu calls it. Made from its name when absent."""
    repeat: Amount = 0
    """Seconds between further `press` events while it is held. 0 gives none."""
    delay: Amount = 0.25
    """Seconds before the first repeat."""

    @property
    def declared_keys(self) -> list[str]:
        return [*self.keys, *(f"pad_{name}" for name in self.pad)]

    def bind(self, scene: SceneInstance, keys: Iterable[str]) -> None:
        scene.world.input.controls[self.name] = [
            ("control", self.name),
            *_buttons(keys, self.player),
        ]


@declaration
class Axis:
    """A named direction from -1 to 1. Up and left are negative, as on the screen."""

    name: Name
    """Its name in `axis()`."""
    negative: Keys = ()
    """Keys that give -1."""
    positive: Keys = ()
    """Keys that give 1."""
    pad: Annotated[tuple[str, ...], ItemsType(Choice(*PAD_AXES), label="pad axes")] = ()
    """Gamepad sticks, triggers or directions of the d-pad."""
    player: Player = 0
    """Which gamepad, counting from 1 in the order of plugging in. 0 is any."""
    label: str = ""
    """What a menu calls it, before "left" or "up". Made from its name when absent."""

    def bind(self, scene: SceneInstance, negative: Iterable[str], positive: Iterable[str]) -> None:
        sticks = {("axis", self.name), *_buttons((f"pad_{n}" for n in self.pad), self.player)}
        buttons = (_buttons(keys, self.player) for keys in (negative, positive))
        scene.world.input.axes[self.name] = AxisBinding(next(buttons), next(buttons), sticks)


@system(stage="setup")
class BindKeys(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        for control in scene.declared(Control).values():
            control.bind(scene, control.declared_keys)
            if control.repeat:
                delay, every = map(scene.world.exact_ticks, (control.delay, control.repeat))
                scene.input.repeats[control.name] = delay, every
        for declared in scene.declared(Axis).values():
            declared.bind(scene, declared.negative, declared.positive)


def _buttons(keys: Iterable[str], player: int) -> list[Hashable]:
    """Turns key names into `Input`'s buttons. A pad's is `("pad", player, name)`."""
    pads = [player] if player else range(1, MAX_PADS + 1)
    buttons: list[Hashable] = []
    for key in keys:
        buttons += [("pad", pad, key[4:]) for pad in pads] if key.startswith("pad_") else [key]
    return buttons


@event
class Key:
    """A key or button went down, and no widget consumed it."""

    key: str
    """Its name. A gamepad's are `pad_a` and so on."""
    captured: bool
    """Whether only this widget got the key, because the widget was `listening`."""


@system(stage="input", clock="real")
class KeyEvents(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        for key in scene.world.input.pressed:
            scene.resource(Dispatcher).broadcast("key", {"key": key, "captured": False})


@event(attributes=["control", "consume"])
class Press:
    """A control went down, or one with a `repeat` is still held."""

    control: str
    """Its name."""
    repeated: bool
    """Whether it was already down."""


@event(attributes=["control"])
class Release:
    """A control came up."""

    control: str
    """Its name."""


@function(steady=True)
def held(scene: SceneInstance, control: ControlName) -> bool:
    """Whether a control is down. A tap between two ticks counts for one tick."""
    return scene.world.input.held(control)


@function(steady=True)
def axis(scene: SceneInstance, name: AxisName) -> float:
    """An axis's value, from -1 to 1."""
    return scene.world.input.axis(name)


class _ButtonAction:
    control: ControlName | None = None
    """A control."""
    key: KeyName | None = None
    """A key, a mouse button or the first gamepad's `pad_a` and so on, in place of `control`."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if len(fields) != 1:
            raise Invalid("Give one of 'control' and 'key'.")

    def hold(self, scene: SceneInstance, down: bool) -> None:
        button = _buttons([self.key], 1)[0] if self.key else ("control", self.control)
        scene.world.input.set_button(button, down)
        for stick, (negative, positive) in STICK_BUTTONS.items():  # a d-pad is also two axes
            if self.key in (f"pad_{negative}", f"pad_{positive}"):
                tilt = down * (1 if self.key == f"pad_{positive}" else -1)
                scene.world.input.set_stick(("pad", 1, stick), tilt)


@action
class Press_(_ButtonAction):
    """Holds a control or key down, as a player would, until `<release>`."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        self.hold(scene, True)


@action
class Release_(_ButtonAction):
    """Lets go of what `<press>` holds."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        self.hold(scene, False)


@action
class Steer:
    """Holds an axis at a value, as a player's stick would."""

    axis: AxisName
    """The axis."""
    to: Annotated[float, Number(-1, 1)]
    """From -1 to 1."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.input.set_axis(self.axis, self.to)


@action
class Point:
    """Moves the mouse pointer that the game sees."""

    x: float
    """Pixels from the left of the view."""
    y: float
    """Pixels from the top of the view."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.input.point(self.x, self.y)


@action
class Fullscreen:
    """Makes the window fill the screen, or stop doing so, as F11 does."""

    on: bool
    """True for full screen, false for a window."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.world.input.set_fullscreen(self.on)


@function(steady=True)
def fullscreen(scene: SceneInstance) -> bool:
    """Whether the window fills the screen."""
    return scene.world.input.is_fullscreen
