"""Runs tweens. Tweens with equal settings form a group, which advances as one NumPy array."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.item_paths import Holder
from engine.errors import Invalid
from engine.runtime.clock import Clock
from engine.runtime.scene import SceneInstance
from engine.schema.colors import is_color, pack_premultiplied, premultiplied
from engine.schema.decorators import saved
from engine.schema.easing import EASINGS
from engine.schema.field_types import (
    NO_CONTEXT,
    ColorType,
    FieldType,
    ItemsType,
    Number,
    WholeNumber,
    non_optional,
)
from engine.schema.values import ValueType, copy_if_mutable, type_of, wrong_type
from engine.world.columns import Column, Index, index_of
from engine.world.operations import copy_if_same_type
from engine.world.variables import Variables

# The rows of `TweenGroup.table`: the entity's row, the tick before the tween's first, laps per
# tick, and its last tick. Each channel's start value follows, then each channel's total change.
_ROW, _ORIGIN, _RATE, _LAST, _STARTS = range(5)
_VELOCITY_OF = {"x": "vx", "y": "vy", "angle": "spin"}


class TweenSettings(NamedTuple):
    """What the tweens of one group have in common."""

    name: str
    field_type: FieldType
    column: Column | None  # set if the values are numbers or colours, which are written in bulk
    type: ValueType  # TEXT means a colour
    width: int  # channels: 1 for a number, 4 for a colour, or a list's length
    ease: str
    pingpong: bool
    repeats: bool

    def saved(self) -> tuple[Any, ...]:
        return str(self.type), self.width, self.ease, self.pingpong, self.repeats


def _channels(value: Any) -> list[float]:
    if isinstance(value, str):
        return premultiplied(value)
    items = value if isinstance(value, list) else [value]
    if not items or any(type_of(item) is not ValueType.NUMBER for item in items):
        raise wrong_type("a number, a colour or a list of numbers to tween", value)
    return items


class TweenGroup:
    """A *holder* is the entity record or the `Variables` whose value is being tweened."""

    def __init__(self, settings: TweenSettings) -> None:
        self.settings = settings
        self.slots: dict[Any, int] = {}  # by holder: its index in the lists and the table
        self.holders: list[Any] = []
        self.final_values: list[Any] = []
        self.table: Any = np.zeros((_STARTS + 2 * settings.width, 1))
        self.earliest_end = np.inf  # no tween ends before this tick
        self._index: Index | None = None

    def add(self, holder: Any, numbers: list[float], final: Any) -> None:
        at = self.slots[holder] = len(self.holders)
        if at == self.table.shape[1]:
            self.table = np.hstack([self.table, self.table])
        self.table[:, at] = numbers
        self.holders.append(holder)
        self.final_values.append(final)
        self.earliest_end, self._index = min(self.earliest_end, numbers[_LAST]), None

    def remove(self, holder: Any) -> None:
        at, last, final = self.slots.pop(holder), self.holders.pop(), self.final_values.pop()
        if last is not holder:
            self.table[:, at] = self.table[:, len(self.holders)]
            self.slots[last], self.holders[at], self.final_values[at] = at, last, final
        self._index = None

    def progress_of(self, holder: Any) -> tuple[list[float], Any]:
        at = self.slots[holder]
        return self.table[_ORIGIN:, at].tolist(), self.final_values[at]

    def postpone(self, only: Any, ticks: int) -> None:
        table = self.table[:, : len(self.holders)]
        table[_ORIGIN, only] += ticks
        table[_LAST, only] += ticks
        self.earliest_end = table[_LAST].min()

    def ending(self, tick: int) -> list[tuple[Any, Any]]:
        """The holder and final value of each tween that ends by this tick."""
        last_ticks = self.table[_LAST, : len(self.holders)]
        self.earliest_end = last_ticks.min(where=last_ticks > tick, initial=np.inf)
        return [
            (self.holders[at], self.final_values[at]) for at in np.flatnonzero(last_ticks <= tick)
        ]

    def keeps_real_time(self, clock: Clock) -> Any:
        """A mask of the tweens. A variable of the game or the scene keeps the scene's time."""
        if self.settings.column:
            return clock.real_rows[self.table[_ROW, : len(self.holders)].astype(np.intp)]
        return np.array([keeps_real_time(clock, each, self.settings.name) for each in self.holders])

    def advance(self, scene: SceneInstance, only: Any = None, ahead: float = 0) -> None:
        """`only` is a mask of the tweens. `ahead` is a fraction of a step."""
        settings, table = self.settings, self.table[:, : len(self.holders)]
        holders, now = self.holders, scene.world.tick
        if only is not None:
            if not only.any():
                return
            holders, table = list(compress(holders, only)), table[:, only]
            now = np.minimum(now + ahead, table[_LAST])
        starts, changes = table[_STARTS:].reshape(2, settings.width, -1)
        progress = (now - table[_ORIGIN]) * table[_RATE]
        if settings.repeats:  # the last tick may be a little off the end of the last lap
            progress = np.where(table[_LAST] <= now, 1, progress)
        if settings.pingpong:
            progress = 2 * abs(progress - np.rint(progress))
        elif settings.repeats:
            progress -= np.floor(progress - 1e-9)
        values = self._to_stored(starts + changes * EASINGS[settings.ease](progress))
        column = settings.column
        if column is None:
            for holder, value in zip(holders, self._to_values(values), strict=True):
                holder.set(settings.name, value, NO_CONTEXT)
            return
        if self._index is None:
            self._index = index_of(self.table[_ROW, : len(self.holders)].astype(np.intp))
        index = self._index if only is None else table[_ROW].astype(np.intp)
        if column.key in scene.world.oscillations:
            values = self._to_stored(values + scene.world.oscillation(column.key, index))
        # Move by velocity, so that the entity is interpolated, collides and carries riders.
        if column.key in _VELOCITY_OF:
            if settings.repeats and not settings.pingpong:
                is_new_lap = progress < (1 + 1e-6) * table[_RATE]
                column.array[index] = np.where(is_new_lap, starts[0], column.array[index])
            values = (values - column.array[index]) * scene.world.rate
            column = scene.world.columns[_VELOCITY_OF[column.key]]
        column.array[index] = values[0]
        column.changed(index)

    def _to_stored(self, values: Any) -> Any:
        """Converts channels to stored form. An easing that overshoots is clamped to the range."""
        if self.settings.type is ValueType.TEXT:
            return pack_premultiplied(values)[None]
        field_type = non_optional(self.settings.field_type)
        field_type = field_type.item if isinstance(field_type, ItemsType) else field_type
        if isinstance(field_type, Number):
            values = values.clip(field_type.low, field_type.high, out=values)
        return np.rint(values) if isinstance(field_type, WholeNumber) else values

    def _to_values(self, values: Any) -> list[Any]:
        if self.settings.type is ValueType.TEXT:
            return [str(ColorType().to_python(color)) for color in values[0].tolist()]
        return list((values.T if self.settings.type is ValueType.LIST else values[0]).tolist())


@saved
class Tweens:
    """The tweens that are running in one scene."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.groups: dict[TweenSettings, TweenGroup] = {}
        self._running: dict[Any, dict[str, TweenGroup]] = {}  # by holder and name
        self.is_due = False  # true from the start of a tick until `advance`
        self.world.removal_listeners.append(self.forget)
        self.world.detach_listeners.append(self.stop)

    @property
    def _last_advanced(self) -> int:
        """The last tick in which the tweens advanced."""
        return self.world.tick - self.is_due

    def start(
        self,
        holder: Holder,
        name: str,
        end: Any,
        ticks: float,
        laps: float,
        ease: str,
        pingpong: bool,
    ) -> float:
        """Replaces any other tween of the same value. Returns the tick in which the tween ends."""
        start, (field_type, column) = copy_if_mutable(holder.get(name)), _storage(holder, name)
        if start is None:
            raise Invalid(f"'{name}' has no value to start from. Set one first.")
        if isinstance(start, str) and not is_color(start):
            raise Invalid(
                f"'{name}' holds text. A tween moves a number, a colour or a list of numbers."
            )
        if column and column.key in self.world.oscillations:
            start -= float(self.world.oscillation(name, getattr(holder, "row", 0)))
        end = copy_if_same_type(
            name, start, field_type.to_expression(field_type.accept(end, self.world.value_context))
        )
        first, last = _channels(start), _channels(end)
        if len(first) != len(last):
            raise wrong_type(f"a list of {len(first)} numbers", end)
        self._stop(holder, name)
        if not ticks:
            holder.set(name, end, self.world.value_context)
            return self._last_advanced
        settings = TweenSettings(
            name, field_type, column, type_of(end), len(last), ease, pingpong, laps > 1
        )
        lap = ticks * (1 + pingpong)
        origin = self._last_advanced
        if self.is_due and self.world.clock != "both":
            (clock := self.scene.resource(Clock)).find_real_rows()
            # If its own clock is standing, `advance` will pass it over.
            origin += keeps_real_time(clock, holder, name) != (self.world.clock == "real")
        timing = [origin, 1 / lap, origin + np.floor(lap * laps + 0.5).item()]
        changes = [b - a for a, b in zip(first, last, strict=True)]
        self._add(holder, settings, [*timing, *first, *changes], start if pingpong else end)
        return timing[-1]

    def _add(self, holder: Any, settings: TweenSettings, numbers: list[float], final: Any) -> None:
        group = self.groups[settings] = self.groups.get(settings) or TweenGroup(settings)
        group.add(holder, [getattr(holder, "row", 0), *numbers], final)
        self._running.setdefault(holder, {})[settings.name] = group

    def rescale(self, holder: Any, name: str, old_end: float, new_end: float) -> bool:
        """Stretches a tween of a number, if there is one that ends at `old_end`."""
        group = self._running.get(holder, {}).get(name)
        if group is None or group.final_values[at := group.slots[holder]] != old_end:
            return False
        group.table[_STARTS:, at] *= new_end / old_end
        group.final_values[at] = float(new_end)
        return True

    def stop(self, holder: Any, *names: str) -> None:
        """Stops tweens at their current values. A component's name stands for all its fields."""
        for name in list(self._running.get(holder, ())):
            if name.partition(".")[0] in names:
                self._stop(holder, name)

    def _stop(self, holder: Any, name: str) -> None:
        if group := self._running.get(holder, {}).pop(name, None):
            group.remove(holder)
            if not group.holders:
                del self.groups[group.settings]
            if group.settings.column and name in _VELOCITY_OF:
                self.world.columns[_VELOCITY_OF[name]].put(holder.row, 0.0)

    def forget(self, holders: list[Any]) -> None:
        for holder in self._running.keys() & holders if self._running else ():
            for name in list(self._running[holder]):
                self._stop(holder, name)
            del self._running[holder]

    def hand_over(self, to: "Tweens", moved: Mapping[Any, Any]) -> None:
        """Gives holders' tweens to their copies in another scene."""
        shift = to.world.tick - self.world.tick
        for old, new in moved.items():
            for name, group in self._running.get(old, {}).items():
                (origin, rate, last, *channels), final = group.progress_of(old)
                settings = group.settings._replace(column=_storage(new, name)[1])
                to._add(new, settings, [origin + shift, rate, last + shift, *channels], final)
        self.forget(list(moved))

    def advance(self) -> None:
        self.is_due = False
        if self.world.clock == "both":
            for group in self.groups.values():
                group.advance(self.scene)
            return
        (clock := self.scene.resource(Clock)).find_real_rows()
        for group in self.groups.values():
            group.advance(self.scene, group.keeps_real_time(clock) == (self.world.clock == "real"))

    def run_ahead(self, fraction: float) -> None:
        """In slow motion, shows values part of the way to the next step. Poses are interpolated."""
        (clock := self.scene.resource(Clock)).find_real_rows()
        for group in self.groups.values():
            if not (group.settings.column and group.settings.name in _VELOCITY_OF):
                group.advance(self.scene, ~group.keeps_real_time(clock), fraction)

    def shift_real_time(self, shift: int) -> None:
        """Makes the tweens that keep real time start and end `shift` steps later."""
        for group in self.groups.values():
            group.postpone(group.keeps_real_time(self.scene.resource(Clock)), shift)

    def restore_time_scale(self, ticks: int) -> None:
        """Takes the scale back to the scene's own, mostly at the end of these ticks."""
        variables = self.world.scene_variables
        declared = self.scene.program.scenes[self.scene.name].variables["time_scale"][1].constant
        scale = declared if isinstance(declared, float | int) and declared else 1.0
        self.start(variables, "time_scale", float(scale), ticks, 1, "in_expo", False)

    def finish(self) -> None:
        """Sets ended tweens to their exact final values, unless a wall has stopped the entity."""
        if not self.groups:
            return
        tick = self.world.tick
        for group in [group for group in self.groups.values() if group.earliest_end <= tick]:
            name = group.settings.name
            for holder, final in group.ending(tick):
                self._stop(holder, name)
                if group.settings.column and name in self.world.oscillations:
                    low = getattr(group.settings.field_type, "low", 0)
                    final = max(final + self.world.oscillation(name, holder.row), low)
                moves_by_velocity = group.settings.column and name in _VELOCITY_OF
                if not moves_by_velocity or abs(holder.get(name) - final) < 1e-6:
                    holder.set(name, final, NO_CONTEXT)

    @property
    def state(self) -> list[Any]:
        """The holder of a game or scene variable is saved as "game" or "scene"."""
        tweens = [
            [getattr(holder, "owner", holder), name, *group.settings.saved(), numbers, final]
            for holder, groups in self._running.items()
            for name, group in groups.items()
            for numbers, final in [group.progress_of(holder)]
        ]
        return sorted(
            tweens, key=lambda tween: (str(getattr(tween[0], "serial", tween[0])), tween[1])
        )

    def restore(self, state: list[Any]) -> None:
        """Skips a tween whose value no longer exists, or has changed its type."""
        world = self.world
        for owner, name, value_type, width, ease, pingpong, repeats, numbers, final in state:
            holder = world.variables_by_owner.get(owner, owner)
            if ease not in EASINGS or not np.isfinite(np.delete(numbers, _LAST - _ORIGIN)).all():
                raise ValueError("a tween is not sound")
            with suppress(Invalid):
                exists = holder and getattr(holder, "alive", True)
                if exists and type_of(holder.get(name)) == value_type:
                    field_type, column = _storage(holder, name)
                    field_type.accept(final, world.value_context)
                    motion = ValueType(value_type), width, ease, pingpong, repeats
                    settings = TweenSettings(name, field_type, column, *motion)
                    self._add(holder, settings, numbers, final)


def keeps_real_time(clock: Clock, holder: Any, name: str) -> bool:
    if isinstance(holder, Variables):
        return (holder.owner, name) == ("scene", "time_scale")
    return clock.is_real(holder)


def _storage(holder: Any, name: str) -> tuple[FieldType, Column | None]:
    """A value's field type, and its column if that can be written in bulk."""
    if isinstance(holder, Variables):
        return holder.field_types[name], None
    if (column := holder.column(name)) is None:
        raise Invalid(f"'{name}' cannot be tweened from here. Use <let> for its entity.")
    return column.field_type, None if column.array.dtype == object else column
