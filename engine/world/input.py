"""Input state, mapped to named controls and axes. Devices write it, and the simulation reads it."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

DEAD_ZONE = 0.2
_PRESS_THRESHOLD = 0.5  # the tilt from which a stick also counts as a button
# Python calls these unprintable, but French, Japanese, Persian and Hindi are typed with them.
_TYPED_SPACES = "\u00a0\u202f\u3000\u200c\u200d"
STICK_BUTTONS = {
    "leftx": ("stickleft", "stickright"),
    "lefty": ("stickup", "stickdown"),
    "dpadx": ("dpleft", "dpright"),
    "dpady": ("dpup", "dpdown"),
}


@dataclass(frozen=True)
class AxisBinding:
    negative: Collection[Hashable]
    positive: Collection[Hashable]
    sticks: Collection[Hashable]


class ButtonEvent(NamedTuple):
    """A button press, a release or typed text, with the pointer's position at the time."""

    button: Hashable
    down: bool
    pointer: tuple[float, float]
    text: str = ""


def key_name(button: Hashable) -> str:
    """A button's name in XML, such as `space` or `pad_a`. Empty for a `("control", name)`."""
    match button:
        case ("pad", _, name):
            return f"pad_{name}"
    return button if isinstance(button, str) else ""


def _stick_buttons(stick: Hashable) -> list[Hashable]:
    match stick:
        case ("pad", number, str(name)):
            return [("pad", number, direction) for direction in STICK_BUTTONS.get(name, ())]
    return []


@dataclass
class Input:
    """A button is a key's name, `("pad", number, name)` or `("control", name)`. The last is a
    virtual button, with which a test or a bot presses a control directly. `("edit", command)` is
    one for a text field's shortcuts, whose keys differ between systems.

    Devices call only `set_button`, `set_stick`, `set_axis`, `point`, `type`, `set_fullscreen`
    and `release_all`.
    """

    controls: dict[str, Collection[Hashable]] = field(default_factory=dict)
    axes: dict[str, AxisBinding] = field(default_factory=dict)
    # For each control that auto-repeats: its delay and interval, in ticks.
    repeats: dict[str, tuple[float, float]] = field(default_factory=dict)
    button_events: list[ButtonEvent] = field(default_factory=list)  # queued for the next tick
    # ("press" or "release", control), queued for the next tick.
    control_events: list[tuple[str, str]] = field(default_factory=list)
    # The names of keys that went down in this tick.
    pressed: list[str] = field(default_factory=list)
    # Buttons that are down but hidden from controls and axes, and for how many ticks so far.
    consumed: dict[Hashable, int] = field(default_factory=dict)
    # Buttons that are down, and that a rule of the top scene has acted on.
    used: set[Hashable] = field(default_factory=set)
    # Buttons that went down in a tick in which the scene took no step.
    missed: set[Hashable] = field(default_factory=set)
    # These two last only for a tick, so they are not state.
    consumed_controls: set[str] = field(default_factory=set)  # whose events no more rules get
    allowed: Collection[str] | None = None  # under a modal menu: the only controls that work
    pointer: tuple[float, float] = (0.0, 0.0)  # in the view's pixels
    has_moved: bool = False  # whether the pointer has moved since the last tick
    is_fullscreen: bool = False
    copied: str | None = None  # text for the window to put on the clipboard; it is not state
    _repeat_timers: dict[str, float] = field(default_factory=dict)  # ticks until the next repeat
    _down_by_control: dict[str, list[Hashable]] = field(default_factory=dict)
    _down: dict[Hashable, None] = field(default_factory=dict)
    # Includes buttons that are up again, so that a tap between two ticks is not lost.
    _down_since_tick: set[Hashable] = field(default_factory=set)
    _sticks: dict[Hashable, float] = field(default_factory=dict)
    _just_pressed: list[Hashable] = field(default_factory=list)  # went down in this tick
    # Buttons whose press the top scene saw by polling, so that they can be hidden from the next
    # scene. True, from `held`, lasts until release; False, from `axis`, lasts for one tick.
    _polled: dict[Hashable, bool] = field(default_factory=dict)

    def set_button(self, button: Hashable, down: bool) -> None:
        if down == (button in self._down or button in self.consumed):
            return
        self.button_events.append(ButtonEvent(button, down, self.pointer))
        if down:
            self._down[button] = None
            self._down_since_tick.add(button)
        else:
            self._down.pop(button, None)
            self.consumed.pop(button, None)
            self.used.discard(button)
            self._polled.pop(button, None)

    def set_stick(self, stick: Hashable, tilt: float) -> None:
        """Sets a gamepad stick's tilt, from -1 to 1. Tilts within the dead zone count as 0."""
        magnitude = max(abs(tilt) - DEAD_ZONE, 0) / (1 - DEAD_ZONE)
        self._sticks[stick] = magnitude if tilt > 0 else -magnitude
        for button, direction in zip(_stick_buttons(stick), (-1, 1), strict=False):
            # Hysteresis: between the two thresholds the button keeps its state.
            if not DEAD_ZONE < tilt * direction < _PRESS_THRESHOLD:
                self.set_button(button, tilt * direction > DEAD_ZONE)

    def set_axis(self, name: str, value: float) -> None:
        self._sticks["axis", name] = value

    def point(self, x: float, y: float) -> None:
        self.has_moved |= (x, y) != self.pointer
        self.pointer = x, y

    def type(self, text: str) -> None:
        if printable := "".join(c for c in text if c.isprintable() or c in _TYPED_SPACES):
            self.button_events.append(ButtonEvent(None, True, self.pointer, printable))

    def set_fullscreen(self, is_on: bool) -> None:
        self.is_fullscreen = is_on

    def release_all(self) -> None:
        for button in [*self._down, *self.consumed]:
            self.set_button(button, False)
        self._sticks.clear()

    def consume(self, button_event: ButtonEvent) -> None:
        """Hides a press from the controls and axes, until its button is released."""
        self.button_events.remove(button_event)
        self._down_since_tick.discard(button_event.button)
        if button_event.button in self._down:
            del self._down[button_event.button]
            self.consumed[button_event.button] = 0

    def consume_press(self, control: str) -> None:
        """Hides the buttons that have just pressed a control, from every control and axis."""
        buttons = [each for each in self._just_pressed if each in self.controls[control]]
        self.consumed_controls.add(control)
        for button in buttons:
            self._down_since_tick.discard(button)
            self.pressed = [key for key in self.pressed if key != key_name(button)]
            if button in self._down:
                del self._down[button]
                self.consumed[button] = 0
            for name in (name for name, bound in self.controls.items() if button in bound):
                self._down_by_control[name] = [
                    each for each in self._down_by_control.get(name, ()) if each != button
                ]
                if not self._down_by_control[name]:
                    self.consumed_controls.add(name)
                    self._repeat_timers.pop(name, None)

    def _is_blocked(self, control: object) -> bool:
        return self.allowed is not None and control not in self.allowed

    def mark_used(self, event: Mapping[str, Any]) -> None:
        """Marks the buttons behind a `press`, `key` or `click` event that a rule has acted on."""
        buttons_down = self._down_by_control.get(str(event.get("control")), ())
        names = event.get("key"), f"mouse_{event.get('button')}"
        self.used.update(
            each for each in self._down if each in buttons_down or key_name(each) in names
        )

    def forget_used(self) -> None:
        self.used, self._polled, self.missed = set(), {}, set()

    def consume_used(self, or_polled: bool) -> list[str]:
        """Hides the buttons that ended a scene from the next scene, until they are released.

        If no button is marked as used, `or_polled` hides those that `held()` or `axis()` saw go
        down. Returns the controls that now count as up. They get no `release` event.
        """
        used = self.used or (self._polled.keys() & self._down if or_polled else ())
        for button in [button for button in self._down if button in used]:
            del self._down[button]
            self.consumed[button] = 0
        were_held = [name for name, buttons_down in self._down_by_control.items() if buttons_down]
        for name in were_held:
            self._down_by_control[name] = [
                each for each in self._down_by_control[name] if each not in used
            ]
        released = [name for name in were_held if not self._down_by_control[name]]
        for name in released:
            self._repeat_timers.pop(name, None)
        self.forget_used()
        return released

    def is_down(self, button: Hashable) -> bool:
        """Whether a button was down at any time since the last tick, even if it was consumed."""
        is_held = button in self._down or button in self.consumed
        if is_held or not self.button_events:
            return is_held
        return any(button_event.button == button for button_event in self.button_events)

    @property
    def bindings(self) -> Any:
        return self.controls, self.axes, self.repeats

    @bindings.setter
    def bindings(self, bindings: Any) -> None:
        self.controls, self.axes, self.repeats = bindings

    @property
    def state(self) -> dict[str, Any]:
        """Plain data for snapshots. The bindings are left out: they come from the game's files.

        The keys are fixed by the format of saves.
        """
        return {
            "strokes": list(map(tuple, self.button_events)),
            "changes": self.control_events,
            "consumed": self.consumed,
            "used": self.used,
            "polled": self._polled,
            "pointer": self.pointer,
            "has_moved": self.has_moved,
            "countdowns": self._repeat_timers,
            "holders": {
                name: buttons for name, buttons in sorted(self._down_by_control.items()) if buttons
            },
            "down": list(self._down),
            "felt": self._down_since_tick,
            "sticks": self._sticks,
        } | ({"missed": self.missed} if self.missed else {})

    def restore(self, saved: dict[str, Any]) -> None:
        """Changes nothing if it raises."""
        x, y = map(float, saved["pointer"])
        self.__dict__ |= {
            "button_events": [
                ButtonEvent(button, bool(down), (float(x), float(y)), str(text))
                for button, down, (x, y), text in saved["strokes"]
            ],
            "control_events": [
                (event, name)
                for event, name in saved["changes"]
                if name in self.controls and event in ("press", "release")
            ],
            "consumed": {button: int(ticks) for button, ticks in saved["consumed"].items()},
            "used": set(saved["used"]),
            "missed": set(saved.get("missed", ())),
            "_polled": dict(saved["polled"]),
            "pointer": (x, y),
            "has_moved": bool(saved["has_moved"]),
            "_repeat_timers": {
                k: float(n) for k, n in saved["countdowns"].items() if k in self.repeats
            },
            "_down_by_control": {name: list(buttons) for name, buttons in saved["holders"].items()},
            "_down": dict.fromkeys(saved["down"]),
            "_down_since_tick": set(saved["felt"]),
            "_sticks": {stick: float(tilt) for stick, tilt in saved["sticks"].items()},
        }

    def release_stale_controls(self, saved: dict[str, Any]) -> None:
        """Queues a `release` for each control that was held in the save and is not held now."""
        were_held = {name for name, buttons in saved["holders"].items() if buttons}
        were_held |= {name for event, name in saved["changes"] if event == "release"}
        self.control_events = [
            ("release", name)
            for name in self.controls
            if name in were_held and not self._down_by_control.get(name)
        ]

    def take_events(self) -> list[tuple[str, dict[str, Any]]]:
        """Turns the queued button events into this tick's `press` and `release` events."""
        if not (self.button_events or self.control_events or self._polled or self._repeat_timers):
            self._just_pressed, self.pressed = [], []
            return []
        button_events, self.button_events = self.button_events, []
        self._just_pressed = [event.button for event in button_events if event.down]
        # A steering key stays down for long, so `axis` polls count only in the tick of the press.
        self._polled = {button: True for button, by_held in self._polled.items() if by_held}
        keys = map(key_name, self._just_pressed if self.allowed is None else ())
        self.pressed = list(filter(None, keys))
        changes, self.control_events = list(self.control_events), []
        for button_event in button_events:
            changes += self._update_controls(button_event)
        self._repeat_timers = {name: left - 1 for name, left in self._repeat_timers.items()}
        events = [(event, {"control": name, "repeated": False}) for event, name in changes]
        for event, name in changes:
            self._repeat_timers.pop(name, None)
            if event == "press" and name in self.repeats:
                self._repeat_timers[name] = self.repeats[name][0]
        for name in [name for name, left in self._repeat_timers.items() if left < 0.5]:
            self._repeat_timers[name] += self.repeats[name][1]
            events.append(("press", {"control": name, "repeated": True}))
        return [e for e in events if not (e[0] == "press" and self._is_blocked(e[1]["control"]))]

    def _update_controls(self, button_event: ButtonEvent) -> list[tuple[str, str]]:
        """Applies a button event. Returns (event, control) for each control that it changed."""
        changes = []
        for name, buttons in self.controls.items():
            buttons_down = self._down_by_control.setdefault(name, [])
            was_down = bool(buttons_down)
            if button_event.button in buttons_down:
                buttons_down.remove(button_event.button)
            if button_event.down and button_event.button in buttons and not self._is_blocked(name):
                buttons_down.append(button_event.button)
            if bool(buttons_down) != was_down:
                changes.append(("press" if buttons_down else "release", name))
        return changes

    def replay_missed(self) -> None:
        """Makes a tap since the scene's last step count as held in this one."""
        self._down_since_tick |= self.missed - self.consumed.keys()
        self.missed = set()

    def end_tick(self, is_step: bool = True, is_tick: bool = True) -> None:
        """With a time scale, a tick may have no step of the scene, or more than one."""
        if not is_step:
            self.missed |= self._down_since_tick
        self._down_since_tick.clear()
        self._just_pressed = []
        self.has_moved = False
        for button in self.consumed if is_tick else ():
            self.consumed[button] += 1

    def _any_down(self, buttons: Collection[Hashable]) -> bool:
        return not (
            self._down.keys().isdisjoint(buttons) and self._down_since_tick.isdisjoint(buttons)
        )

    def held(self, control: str) -> bool:
        """A tap between two ticks counts as held in the later tick."""
        if self._is_blocked(control):
            return False
        for button in self._just_pressed:
            if button in self.controls[control] and button in self._down:
                self._polled[button] = True
        return self._any_down(self.controls[control])

    def axis(self, name: str) -> float:
        binding = self.axes[name]
        if self.allowed is not None:
            return 0.0
        for button in self._just_pressed:
            if (button in binding.positive or button in binding.negative) and button in self._down:
                self._polled.setdefault(button, False)
        total = float(self._any_down(binding.positive) - self._any_down(binding.negative))
        total += sum(
            tilt
            for stick, tilt in self._sticks.items()
            if stick in binding.sticks and self.consumed.keys().isdisjoint(_stick_buttons(stick))
        )
        return min(max(total, -1.0), 1.0)
