"""Tells widgets when to change how they look, which is left to their rules."""

from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.layout import axis_of, size_of
from engine.features.ui.interface.mouse import focus_follows
from engine.features.ui.interface.rects import Layout, Rect, Scroll, own, part_of, update
from engine.features.ui.interface.values import VALUED
from engine.features.ui.interface.widgets import Bar, Field, Slider, Toggle, Widget
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.world import Event, by_age

_UNSEEN = ("bind", "grip", "at")


def _part(record: Record) -> float:
    if ranged := part_of(record, Slider) or part_of(record, Bar):
        return float(ranged.part)
    if (scroll := part_of(record, Scroll)) and (layout := part_of(record, Layout)):
        length = size_of(own(record, Rect))[axis_of(layout)]
        return length / (length + scroll.most) if scroll.most else 1.0
    toggle = part_of(record, Toggle)
    return float(bool(toggle and toggle.value))


class Looks:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self._focuser = scene.world, scene.resource(Focuser)
        self._stores = [scene.world.store(kind) for kind in (Widget, Scroll, *VALUED)]
        self._columns = [
            [column for name, column in store.by_name.items() if name not in _UNSEEN]
            for store in self._stores
        ]
        self._changed = {row for store in self._stores for row in store.group.tolist()}
        for columns in self._columns:
            for column in columns:
                column.watchers.append(self._changed)

    def tell(self) -> None:
        if not self._changed:
            return
        is_typing = part_of(self._focuser.flagged("focused"), Field) is not None
        records = [self.world.records[row] for row in self._changed]
        self._changed.clear()
        for record in sorted((each for each in records if part_of(each, Rect)), key=by_age):
            state = [
                column.cells[record.row]
                for store, columns in zip(self._stores, self._columns, strict=True)
                if store.has(record.row)
                for column in columns
            ]
            rect, widget = own(record, Rect), part_of(record, Widget)
            is_pointed_at = widget and widget.hovered and (is_typing or not focus_follows(record))
            lit = is_pointed_at or (widget and widget.focused)
            data = {"lit": bool(lit), "part": _part(record), "first": not rect.shown}
            if state and update(rect, shown=repr(state)):
                self.world.events.append(Event("look", [record], data=data))
