"""Data binding: keeps widgets and bars in step with their `bind` targets."""

import ast
from collections import defaultdict
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from engine.compiler.attributes import compile_binding
from engine.compiler.syntax import as_written, parse_expression
from engine.errors import Invalid, MissingEntity
from engine.features.ui.interface.rects import get, update
from engine.features.ui.interface.widgets import Bar, Field, Slider, Slot, Toggle
from engine.runtime.batches import Batch
from engine.runtime.runs import MIN_BATCH_SIZE, Run
from engine.runtime.scene import SceneInstance
from engine.runtime.transactions import Transaction
from engine.schema.field_types import Binding
from engine.schema.values import MAX_LENGTH, ValueType
from engine.world.columns import Rows
from engine.world.components import ComponentStore
from engine.world.entities import Record
from engine.world.world import Event

BINDABLE: tuple[type[Any], ...] = (Toggle, Slider, Bar, Field, Slot)
_ANY_VALUE = Binding(ValueType.ANY, is_writable=False)


@lru_cache(4096)
def _split_item(path: str) -> tuple[str, str] | None:
    """`game.bag[2]` gives `game.bag` and `2`."""
    node = parse_expression(path)
    if not isinstance(node, ast.Subscript):
        return None
    return as_written(node.value), as_written(node.slice)


class ValueBinder:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._compiled = cache(partial(compile_binding, scene.program.catalog))
        self._stores = [scene.world.store(cls) for cls in BINDABLE]
        self._bars, self._slots = scene.world.store(Bar), scene.world.store(Slot)
        self._rows_by_path: dict[str, Rows] = {}
        self._batched_version: object = None

    def read_bindings(self) -> bool:
        """Copies each bound value into its widget. Returns whether any has changed."""
        has_changed = False
        self._write_set_slots()
        for store in self._stores:
            rows = store.group.tolist() if store.group.count else []
            if store is self._bars and len(rows) >= MIN_BATCH_SIZE:
                version, rows = store["value"].version, self._read_batches(store)
                has_changed |= version != store["value"].version
            for row in rows:
                bindings, values = store["bind"], store["value"]
                if path := bindings.cells[row]:
                    record = self.world.records[row]
                    try:
                        run = Run(self.scene, record)
                        try:
                            value = self._compiled(path, bindings.field_type)[0].scalar(run)
                        except (Invalid, LookupError):
                            if store is not self._slots or self._shortfall(run, path) is None:
                                raise
                            value = ""
                        if value != values.cells[row]:
                            values.set(row, value)
                            has_changed = True
                        if store is self._slots and store["last_read"].cells[row] != [value]:
                            store["last_read"].set(row, [value])
                    except Exception as error:
                        self._raise_unless_absent(record, error)
        return has_changed

    def _write_set_slots(self) -> None:
        """A value that a rule has put in a bound slot goes to its target."""
        slots = self._slots
        for row in slots.group.tolist() if slots.group.count else ():
            if (read := slots["last_read"].cells[row]) and read != [slots["value"].cells[row]]:
                self._write(self.world.records[row], Slot)

    def _shortfall(self, run: Run, path: str) -> tuple[str, list[Any]] | None:
        """For a slot whose item does not exist yet: its list's path, and what that must become
        to have the item. For a table, which gains a key by itself, the path is empty."""
        if not (parts := _split_item(path)):
            return None
        items, key = (self._compiled(part, _ANY_VALUE)[0].scalar(run) for part in parts)
        if isinstance(items, list) and type(key) is float and key.is_integer():
            missing = int(key) + 1 - len(items)
            return (parts[0], items + [""] * missing) if 0 < missing <= MAX_LENGTH else None
        return ("", []) if isinstance(items, dict) and key not in items else None

    def _read_batches(self, store: ComponentStore) -> list[int]:
        """Reads on columns the numbers that many bind alike. Returns the rows that are left."""
        bindings, values = store["bind"], store["value"]
        if self._batched_version != (version := (bindings.version, store.group.version)):
            by_path = defaultdict(list)
            for row in store.group.tolist():
                by_path[bindings.cells[row]].append(row)
            self._rows_by_path = {path: np.array(rows) for path, rows in by_path.items() if path}
            self._batched_version = version
        left: list[int] = []
        for path, rows in self._rows_by_path.items():
            try:
                if (read := self._on_columns(path, bindings.field_type, rows)) is not None:
                    if (is_new := read != values.array[rows]).any():
                        values.write(rows[is_new], read[is_new])
                    continue
            except Exception:  # going one by one either works, or reports the mistake exactly
                pass
            left += rows.tolist()
        return left

    def _on_columns(self, path: str, bind_type: Any, rows: Rows) -> Any:
        """A number for each row, or None if they must be read one by one."""
        if len(rows) < MIN_BATCH_SIZE or not (read := self._compiled(path, bind_type)[0].columns):
            return None
        transaction = Transaction(self.scene, rows, len(rows))
        with np.errstate(all="raise", under="ignore"):
            numbers = np.asarray(read(Batch(Run(self.scene, self.scene.owner), transaction, {})))
        is_sound = numbers.dtype == float and transaction.dropped is None
        return np.broadcast_to(numbers, len(rows)) if is_sound else None

    def accepts(self, slot: Record, source: Record) -> bool:
        """Whether a slot would take the value of another."""
        store = self.world.store(Slot)
        if not (condition := store["accepts"].cells[slot.row]):
            return True
        run = Run(self.scene, slot, source, local_values={"item": get(source, Slot).value})
        try:
            return bool(self._compiled(condition, store["accepts"].field_type)[0].scalar(run))
        except Exception as error:
            self._raise_unless_absent(slot, error)
            return False

    def set_value(self, record: Record, cls: type[Any], value: Any) -> None:
        """Makes a change by the player: sets the widget and its target, and sends `changed`."""
        if update(component := get(record, cls), value=value):
            self._write(record, cls)
            self.world.events.append(Event("changed", [record], data={"value": component.value}))

    def _write(self, record: Record, cls: type[Any]) -> None:
        component = get(record, cls)
        if cls is Slot:
            component.last_read = None
        if component.bind:
            try:
                bind_type = self.world.store(cls)["bind"].field_type
                shortfall = cls is Slot and self._shortfall(Run(self.scene, record), component.bind)
                for path, stored in (shortfall or ("", None), (component.bind, component.value)):
                    if path and (assign := self._compiled(path, bind_type)[1]):
                        assign(Run(self.scene, record, local_values={"_": stored}))
            except Exception as error:
                self._raise_unless_absent(record, error)

    def _raise_unless_absent(self, record: Record, error: Exception) -> None:
        """A widget bound to a destroyed entity keeps its last value, as live text does."""
        if not isinstance(error, MissingEntity):
            raise Run(self.scene, record).located_error(error, record.archetype.origin) from error
