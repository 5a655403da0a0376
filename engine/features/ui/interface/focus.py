"""Which widget the keys go to."""

from collections.abc import Hashable

import numpy as np

from engine.features.ui.interface.hits import (
    extent_within,
    nearest_first,
    visible,
)
from engine.features.ui.interface.layout import axis_of, size_of
from engine.features.ui.interface.rects import Layout, Rect, Scroll, having, own, part_of
from engine.features.ui.interface.widgets import Field, Menu, Widget
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.hierarchy import places_of
from engine.world.world import Event

_SIDEWAYS = 4  # how much further a widget seems for each pixel that it is out of line


def reading_order(record: Record) -> tuple[int, ...]:
    return tuple(each.serial for each in record.lineage())[::-1]


def _overhang(record: Record) -> tuple[Scroll | None, float]:
    """The scroll that it is in, and how far that must go to show all of it."""
    if not (scroller := having(record.parent, Scroll)):
        return None, 0
    axis, rect = axis_of(own(scroller, Layout)), own(scroller, Rect)
    start, end = extent_within(record, scroller, axis)
    reach = size_of(rect)[axis] / 2 - rect.padding[axis]
    return own(scroller, Scroll), round(min(max(end - reach, 0), start + reach), 3)


class Focuser:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.widgets, self.menus = scene.world.store(Widget), scene.world.store(Menu)
        self._seen: Hashable = None
        self._flagged: dict[str, tuple[Hashable, Record | None]] = {}

    def flagged(self, flag: str) -> Record | None:
        """The widget that is `focused`, `hovered`, `pressed` or `listening`."""
        column, group = self.widgets[flag], self.widgets.group
        if self._flagged.get(flag, (None,))[0] != (version := (column.version, group.version)):
            rows = group.rows[column.array[group.rows]]
            self._flagged[flag] = version, self.world.records[rows[0]] if len(rows) else None
        return self._flagged[flag][1]

    def flag(self, flag: str, record: Record | None, lost: str = "", gained: str = "") -> None:
        """Gives it to one widget at most, and raises those events."""
        if (before := self.flagged(flag)) is not record:
            for each, event in ((before, lost), (record, gained)):
                if each:
                    self.widgets[flag].put(each.row, each is record)
                    self.world.events.extend([Event(event, [each])] if event else [])

    def give(self, record: Record | None, reveal: bool = True) -> None:
        if (field := part_of(record, Field)) and record is not self.flagged("focused"):
            field.caret = len(field.value)
        self.flag("focused", record, "unfocus", "focus")
        if record and (menu := having(record, Menu)):
            own(menu, Menu).place = reading_order(record)
        if record and reveal:
            scroll, beyond = _overhang(record)
            if scroll and beyond:
                scroll.at = max(scroll.at + beyond, 0)

    def menu(self) -> Record | None:
        rows = visible(self.scene, self.menus.group.rows)
        return nearest_first(self.scene, rows)[0] if len(rows) else None

    def choices(self, menu: Record | None) -> list[Record]:
        """The widgets of a menu, or of none, that can have the focus."""
        rows = self.widgets.group.rows
        rows = rows[self.widgets["enabled"].array[rows] & self.widgets["focusable"].array[rows]]
        records = [self.world.records[row] for row in visible(self.scene, rows).tolist()]
        return [record for record in records if having(record, Menu) is menu]

    def can_have(self, record: Record) -> bool:
        widget = part_of(record, Widget)
        if not (widget and widget.enabled and widget.focusable):
            return False
        is_in_reach = having(record, Menu) is self.menu() or part_of(record, Field) is not None
        return bool(is_in_reach and len(visible(self.scene, np.array([record.row]))))

    def mend(self) -> None:
        """Takes the focus from what can no longer have it, and gives it to a menu that lacks it."""
        flags = (self.widgets[name].version for name in ("enabled", "focusable", "focused"))
        groups = self.widgets.group.version, self.menus.group.version
        seen = self.scene.resource(Stacking).version, groups, *flags
        if seen != self._seen:
            self._seen, focused = seen, self.flagged("focused")
            if not (focused and self.can_have(focused)):
                self.give(self._resumed(menu) if (menu := self.menu()) else None)

    def _resumed(self, menu: Record) -> Record | None:
        choices, place = sorted(self.choices(menu), key=reading_order), own(menu, Menu).place
        later = (each for each in choices if reading_order(each) >= place)
        return next(later, choices[-1] if choices else None)

    def advance(self, focused: Record, by: int) -> None:
        order = sorted({focused, *self.choices(having(focused, Menu))}, key=reading_order)
        self.give(order[(order.index(focused) + by) % len(order)])

    def move(self, focused: Record, way: complex) -> None:
        """To the nearest that way, within a scroll if it can be; or round to the far end."""
        scroller = having(focused, Scroll)
        others = [each for each in self.choices(having(focused, Menu)) if each is not focused]
        rows = np.array([each.row for each in (focused, *others)])
        places = places_of(self.world, rows)
        away = (places[1:] - places[0]) / way
        sides = self.world.store(Rect)["actual_height" if way.real else "actual_width"].array[rows]
        astray = np.maximum(abs(away.imag) - (sides[1:] + sides[0]) / 2 + 1, 0)
        is_ahead = (away.real > 1) & (astray <= away.real * (not way.real))
        is_outside = np.array([having(each, Scroll) is not scroller for each in others], bool)
        distances = away.real + astray * _SIDEWAYS + abs(away.imag) / 1000
        is_later = (is_outside == is_ahead) & (scroller is not None)
        for at in np.lexsort((distances, is_later, ~is_ahead)).tolist():
            is_in_line = is_ahead[at] or (away[at].real < -1 and not astray[at])
            if is_in_line and not (is_outside[at] and _overhang(others[at])[1]):
                self.give(others[at])
                break
