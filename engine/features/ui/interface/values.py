"""Data binding: keeps toggles, sliders, bars and fields in step with their `bind` targets."""

from functools import cache, partial
from typing import Any

from engine.compiler.attributes import compile_binding
from engine.errors import MissingEntity
from engine.features.ui.interface.rects import get, update
from engine.features.ui.interface.widgets import Bar, Field, Slider, Toggle
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.world import Event

BINDABLE: tuple[type[Any], ...] = (Toggle, Slider, Bar, Field)


class ValueBinder:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._compiled = cache(partial(compile_binding, scene.program.catalog))
        self._stores = [scene.world.store(cls) for cls in BINDABLE]

    def read_bindings(self) -> bool:
        """Copies each bound value into its widget. Returns whether any has changed."""
        has_changed = False
        for store in self._stores:
            for row in store.group.tolist() if store.group.count else ():
                bindings, values = store["bind"], store["value"]
                if path := bindings.cells[row]:
                    record = self.world.records[row]
                    try:
                        value = self._compiled(path, bindings.field_type)[0].scalar(
                            Run(self.scene, record)
                        )
                        if value != values.cells[row]:
                            values.set(row, value)
                            has_changed = True
                    except Exception as error:
                        self._raise_unless_absent(record, error)
        return has_changed

    def set_value(self, record: Record, cls: type[Any], value: Any) -> None:
        """Makes a change by the player: sets the widget and its target, and sends `changed`."""
        component = get(record, cls)
        if not update(component, value=value):
            return
        if component.bind:
            try:
                bind_type = self.world.store(cls)["bind"].field_type
                if assign := self._compiled(component.bind, bind_type)[1]:
                    assign(Run(self.scene, record, local_values={"_": component.value}))
            except Exception as error:
                self._raise_unless_absent(record, error)
        self.world.events.append(Event("changed", [record], data={"value": component.value}))

    def _raise_unless_absent(self, record: Record, error: Exception) -> None:
        """A widget bound to a destroyed entity keeps its last value, as live text does."""
        if not isinstance(error, MissingEntity):
            raise Run(self.scene, record).located_error(error, record.archetype.origin) from error
