"""Keyboard focus: which widget has it, and moving it with Tab and the arrow keys."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from engine.features.ui.interface.hits import extent_within, front_to_back, visible
from engine.features.ui.interface.layout import axis_of, size_of
from engine.features.ui.interface.rects import Layout, Rect, Scroll, closest_with, get, try_get
from engine.features.ui.interface.widgets import Field, Menu, Widget
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.hierarchy import complex_positions
from engine.world.world import Event

_OFF_AXIS_PENALTY = 4  # px of distance added for each px that a widget is out of line


def reading_order(record: Record) -> tuple[int, ...]:
    """A sort key that orders entities as they are written: depth first, oldest first."""
    return tuple(each.serial for each in record.self_and_ancestors())[::-1]


def _scroll_to_reveal(record: Record) -> tuple[Scroll | None, float]:
    """The `<scroll>` that an entity is in, and how far to scroll it to show the whole entity."""
    if not (scroller := closest_with(record.parent, Scroll)):
        return None, 0
    axis, rect = axis_of(get(scroller, Layout)), get(scroller, Rect)
    start, end = extent_within(record, scroller, axis)
    half_view = size_of(rect)[axis] / 2 - rect.padding[axis]
    return get(scroller, Scroll), round(min(max(end - half_view, 0), start + half_view), 3)


class FocusManager:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.widgets, self.menus = scene.world.store(Widget), scene.world.store(Menu)
        self._watched: list[Any] = [
            *(scene.world.columns[key] for key in ("layer", "z", "visible")),
            *(self.widgets[name] for name in ("enabled", "focusable", "focused")),
            self.widgets.group,
            self.menus.group,
        ]
        self._validated: object = None
        self._flag_cache: dict[str, tuple[Hashable, Record | None]] = {}

    def widget_with(self, flag: str) -> Record | None:
        """The widget that is `focused`, `hovered`, `pressed` or `listening`."""
        column, group = self.widgets[flag], self.widgets.group
        if self._flag_cache.get(flag, (None,))[0] != (version := (column.version, group.version)):
            rows = group.rows[column.array[group.rows]]
            self._flag_cache[flag] = version, self.world.records[rows[0]] if len(rows) else None
        return self._flag_cache[flag][1]

    def move_flag(self, flag: str, record: Record | None, lost: str = "", gained: str = "") -> None:
        """Moves a flag to one widget or none. `lost` and `gained` name the events to send."""
        if (before := self.widget_with(flag)) is not record:
            for each, event in ((before, lost), (record, gained)):
                if each:
                    self.widgets[flag].put(each.row, each is record)
                    self.world.events.extend([Event(event, [each])] if event else [])

    def set_focus(self, record: Record | None, reveal: bool = True) -> None:
        if (field := try_get(record, Field)) and record is not self.widget_with("focused"):
            field.caret, field.selected = len(field.value), 0
        self.move_flag("focused", record, "unfocus", "focus")
        if record and (menu := closest_with(record, Menu)):
            get(menu, Menu).place = reading_order(record)
        if record and reveal:
            scroll, distance = _scroll_to_reveal(record)
            if scroll and distance:
                scroll.at = max(scroll.at + distance, 0)

    def active_menu(self) -> Record | None:
        """The frontmost visible menu."""
        rows = visible(self.scene, self.menus.group.rows)
        return front_to_back(self.scene, rows)[0] if len(rows) else None

    def modal_menu(self) -> Menu | None:
        """The frontmost of the visible menus that are `modal`."""
        rows = self.menus.group.rows
        rows = visible(self.scene, rows[self.menus["modal"].array[rows]]) if len(rows) else rows
        return get(front_to_back(self.scene, rows)[0], Menu) if len(rows) else None

    def focusable_in(self, menu: Record | None) -> list[Record]:
        """The focusable widgets in a menu. With None, those that are in no menu."""
        rows = self.widgets.group.rows
        rows = rows[self.widgets["enabled"].array[rows] & self.widgets["focusable"].array[rows]]
        records = [self.world.records[row] for row in visible(self.scene, rows).tolist()]
        return [record for record in records if closest_with(record, Menu) is menu]

    def can_focus(self, record: Record) -> bool:
        widget = try_get(record, Widget)
        if not (widget and widget.enabled and widget.focusable):
            return False
        is_reachable = (
            closest_with(record, Menu) is self.active_menu() or try_get(record, Field) is not None
        )
        return bool(is_reachable and len(visible(self.scene, np.array([record.row]))))

    def validate(self) -> None:
        """If the focused widget is gone, hidden or disabled, refocuses within the active menu."""
        version = [each.version for each in self._watched]
        if version != self._validated:
            self._validated, focused = version, self.widget_with("focused")
            if not (focused and self.can_focus(focused)):
                self.set_focus(self._resume_target(menu) if (menu := self.active_menu()) else None)

    def _resume_target(self, menu: Record) -> Record | None:
        """The widget that last had the focus in a menu, or else the next, or else the last."""
        candidates, last_order = (
            sorted(self.focusable_in(menu), key=reading_order),
            get(menu, Menu).place,
        )
        later = (each for each in candidates if reading_order(each) >= last_order)
        return next(later, candidates[-1] if candidates else None)

    def cycle(self, focused: Record, step: int) -> None:
        """Moves the focus as Tab does, or with a `step` of -1, as Shift+Tab does."""
        order = sorted(
            {focused, *self.focusable_in(closest_with(focused, Menu))}, key=reading_order
        )
        self.set_focus(order[(order.index(focused) + step) % len(order)])

    def move(self, focused: Record, direction: complex) -> None:
        """Moves the focus as an arrow key does. `direction` is 1, -1, 1j (down) or -1j.

        The nearest widget ahead wins, and one in the same `<scroll>` is preferred. With none ahead,
        the focus wraps round to the furthest widget that is in line behind.
        """
        scroller = closest_with(focused, Scroll)
        others = [
            each for each in self.focusable_in(closest_with(focused, Menu)) if each is not focused
        ]
        rows = np.array([each.row for each in (focused, *others)])
        positions = complex_positions(self.world, rows)
        offsets = (positions[1:] - positions[0]) / direction  # real is ahead, and imag is sideways
        breadth_field = "actual_height" if direction.real else "actual_width"
        breadths = self.world.store(Rect)[breadth_field].array[rows]
        off_axis = np.maximum(abs(offsets.imag) - (breadths[1:] + breadths[0]) / 2 + 1, 0)
        # Up and down reach within a 45° cone. Left and right reach only what is in line.
        is_ahead = (offsets.real > 1) & (off_axis <= offsets.real * (not direction.real))
        is_outside = np.array([closest_with(each, Scroll) is not scroller for each in others], bool)
        distances = offsets.real + off_axis * _OFF_AXIS_PENALTY + abs(offsets.imag) / 1000
        is_second_choice = (is_outside == is_ahead) & (scroller is not None)
        for at in np.lexsort((distances, is_second_choice, ~is_ahead)).tolist():
            is_in_line = is_ahead[at] or (offsets[at].real < -1 and not off_axis[at])
            if is_in_line and not (is_outside[at] and _scroll_to_reveal(others[at])[1]):
                self.set_focus(others[at])
                break
