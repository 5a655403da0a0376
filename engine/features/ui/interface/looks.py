"""Sends the `look` event when a widget's state changes. The widget's rules then restyle it."""

from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.layout import axis_of, size_of
from engine.features.ui.interface.mouse import focuses_on_hover
from engine.features.ui.interface.rects import Layout, Rect, Scroll, get, try_get, update
from engine.features.ui.interface.values import BINDABLE
from engine.features.ui.interface.widgets import Bar, Field, Slider, Toggle, Widget
from engine.runtime.scene import SceneInstance
from engine.schema.spec import Role
from engine.world.entities import Record
from engine.world.world import Event, by_age

_IGNORED_FIELDS = (
    "bind",
    "grip",
    "at",
    "accepts",
    "level",
    "seconds",
    "eased_from",
    "eased_to",
    "eased_part",
)


def _fraction(record: Record) -> float:
    """The `part` of a `look` event."""
    if ranged := try_get(record, Slider) or try_get(record, Bar):
        return float(ranged.fraction)
    if (scroll := try_get(record, Scroll)) and (layout := try_get(record, Layout)):
        length = size_of(get(record, Rect))[axis_of(layout)]
        return length / (length + scroll.most) if scroll.most else 1.0
    toggle = try_get(record, Toggle)
    return float(bool(toggle and toggle.value))


class LookNotifier:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self._focus = scene.world, scene.resource(FocusManager)
        self._event = scene.program.registry.renamed[Role.EVENT].get("look", "look")
        self._stores = [scene.world.store(cls) for cls in (Widget, Scroll, *BINDABLE)]
        self._columns = [
            [column for name, column in store.by_name.items() if name not in _IGNORED_FIELDS]
            for store in self._stores
        ]
        self._changed = {row for store in self._stores for row in store.group.tolist()}
        for columns in self._columns:
            for column in columns:
                column.watchers.append(self._changed)

    def notify(self) -> None:
        if not self._changed:
            return
        is_typing = try_get(self._focus.widget_with("focused"), Field) is not None
        records = [
            record
            for record in filter(None, map(self.world.records.__getitem__, self._changed))
            for rule in record.archetype.rules.get(self._event, ())
            if rule.id not in record.disabled_rules
        ]
        self._changed.clear()
        for record in sorted({each for each in records if try_get(each, Rect)}, key=by_age):
            state = [
                column.cells[record.row]
                for store, columns in zip(self._stores, self._columns, strict=True)
                if store.has(record.row)
                for column in columns
            ]
            rect, widget = get(record, Rect), try_get(record, Widget)
            is_pointed_at = (
                widget and widget.hovered and (is_typing or not focuses_on_hover(record))
            )
            lit = is_pointed_at or (widget and widget.focused)
            data = {"lit": bool(lit), "part": _fraction(record), "first": not rect.shown}
            if state and update(rect, shown=repr(state)):
                self.world.events.append(Event("look", [record], data=data))
