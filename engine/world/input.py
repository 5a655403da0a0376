"""What the player holds, by named control and axis. Devices write here; the simulation reads."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

DEAD_ZONE = 0.2


@dataclass(frozen=True)
class AxisBinding:
    negative: Collection[Hashable]
    positive: Collection[Hashable]
    sticks: Collection[Hashable]


@dataclass
class Input:
    """A button is a key's name, `("pad", number, name)` or `("control", name)`."""

    controls: dict[str, Collection[Hashable]] = field(default_factory=dict)
    axes: dict[str, AxisBinding] = field(default_factory=dict)
    changes: list[tuple[str, str]] = field(default_factory=list)  # (event, control), for a tick
    pointer: tuple[float, float] = (0.0, 0.0)  # in the view's pixels
    clicks: list[str] = field(default_factory=list)  # the mouse's, since the last tick
    repeats: dict[str, tuple[int, int]] = field(default_factory=dict)  # ticks: delay, interval
    _countdowns: dict[str, int] = field(default_factory=dict)  # ticks, for those that are held
    _down: dict[Hashable, None] = field(default_factory=dict)
    _felt: set[Hashable] = field(default_factory=set)  # down at any time since the last tick
    _sticks: dict[Hashable, float] = field(default_factory=dict)

    def set_button(self, button: Hashable, down: bool) -> None:
        affected = [name for name, buttons in self.controls.items() if button in buttons]
        before = [self._is_down(name) for name in affected]
        if down and button not in self._down and str(button).startswith("mouse_"):
            self.clicks.append(str(button).removeprefix("mouse_"))
        if down:
            self._down[button] = None
            self._felt.add(button)
        else:
            self._down.pop(button, None)
        for name, was_down in zip(affected, before, strict=True):
            if self._is_down(name) != was_down:
                self.changes.append(("press" if down else "release", name))

    def set_stick(self, stick: Hashable, tilt: float) -> None:
        """A pad's stick, from -1 to 1. Small tilts count as none."""
        beyond = max(abs(tilt) - DEAD_ZONE, 0) / (1 - DEAD_ZONE)
        self._sticks[stick] = beyond if tilt > 0 else -beyond

    def set_axis(self, name: str, value: float) -> None:
        self._sticks["axis", name] = value

    def release_all(self) -> None:
        for button in list(self._down):
            self.set_button(button, False)
        self._sticks.clear()

    @property
    def state(self) -> tuple[object, ...]:
        """All that the simulation can tell."""
        held = [name for name in self.controls if self.held(name)]
        return (
            held,
            [self.axis(name) for name in self.axes],
            self.changes,
            self.pointer,
            self.clicks,
            self._countdowns,
        )

    def take_events(self) -> list[tuple[str, dict[str, Any]]]:
        """Those of one tick."""
        changes, self.changes = self.changes, []
        self._countdowns = {name: left - 1 for name, left in self._countdowns.items()}
        events = [(event, {"control": name, "repeated": False}) for event, name in changes]
        for event, name in changes:
            self._countdowns.pop(name, None)
            if event == "press" and name in self.repeats:
                self._countdowns[name] = self.repeats[name][0]
        for name in [name for name, left in self._countdowns.items() if not left]:
            self._countdowns[name] = self.repeats[name][1]
            events.append(("press", {"control": name, "repeated": True}))
        return events

    def end_tick(self) -> None:
        self._felt.clear()

    def _is_down(self, control: str) -> bool:
        return not self._down.keys().isdisjoint(self.controls[control])

    def _any(self, buttons: Collection[Hashable]) -> bool:
        return not (self._down.keys().isdisjoint(buttons) and self._felt.isdisjoint(buttons))

    def held(self, control: str) -> bool:
        """A tap between two ticks counts for the second."""
        return self._any(self.controls[control])

    def axis(self, name: str) -> float:
        binding = self.axes[name]
        total = float(self._any(binding.positive) - self._any(binding.negative))
        total += sum(tilt for stick, tilt in self._sticks.items() if stick in binding.sticks)
        return min(max(total, -1.0), 1.0)
