"""`Batch` runs a rule for many entities at once. Generated column code calls it as `r`.

A value in a batch is either an array, with an item for each entity, or one plain value that holds
for them all. Numbers and bools are in arrays of their own type, and all else in arrays of objects.

An entity's *row* indexes the world's columns, and its *position* indexes the transaction's
entities. To *see* a field is to tell the transaction that it was read, so it can find conflicts.
"""

import operator
from collections.abc import Callable, Hashable, Iterable
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.codegen import Expression
from engine.compiler.item_paths import DotStep
from engine.errors import Problem
from engine.geometry.pose import Pose
from engine.runtime.runs import Run
from engine.runtime.transactions import (
    ALIVE,
    ANY_FIELD,
    POSE_FIELDS,
    Apply,
    Transaction,
    Unbatchable,
)
from engine.schema.field_types import (
    NO_CONTEXT,
    EntityType,
    FieldType,
    Number,
    ValueContext,
    WholeNumber,
)
from engine.world import operations
from engine.world.columns import Column, Index, Rows, rows_of
from engine.world.entities import Entity, Record, pose_of
from engine.world.hierarchy import ancestors, poses, positions_of
from engine.world.operations import Position

_DTYPES: dict[type, Any] = {float: np.dtype(float), bool: np.dtype(bool)}
_OBJECT = np.dtype(object)
_ROW, _WORLD = operator.attrgetter("_record.row"), operator.attrgetter("_record.world")


def is_array(value: Any) -> bool:
    return type(value) is np.ndarray


def as_array(values: list[Any]) -> Any:
    types = set(map(type, values))
    dtype = _DTYPES.get(types.pop(), _OBJECT) if len(types) == 1 else _OBJECT
    return np.fromiter(values, dtype, len(values))


def distinct_types(value: Any) -> set[type]:
    return set(map(type, value.tolist())) if is_array(value) else {type(value)}


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _assignable(value: Any) -> Any:
    """Wraps one value in an array, since NumPy would unpack a list or convert a text."""
    return value if is_array(value) else as_array([_plain(value)])


def _merged(count: int, *parts: tuple[Any, Any]) -> Any:
    """An array made of parts, each of which is some indices and their values."""
    arrays = [(at, _assignable(values)) for at, values in parts]
    dtypes = {values.dtype for _, values in arrays}
    result = np.zeros(count, dtypes.pop() if len(dtypes) == 1 else object)
    for at, values in arrays:
        result[at] = values
    return result


class _PartialLocal(NamedTuple):
    """A local that was set under a condition."""

    is_set: Any  # by position
    value: Any


class Batch(Run):
    """A run for some or all of a transaction's entities. `record` is the transaction's first.

    A local that is an array has an item for every entity of the transaction.
    """

    __slots__ = ("count", "index", "positions", "transaction")

    def __init__(self, outer: Run, transaction: Transaction, local_values: dict[str, Any]) -> None:
        super().__init__(
            outer.scene, outer.record, outer.other, outer.event, local_values, outer.spawner
        )
        self.transaction = transaction
        self.index, self.count = transaction.index, transaction.count
        self.positions: Rows | None = None  # None if it holds the whole transaction

    # Choosing entities

    def with_locals(self, local_values: dict[str, Any]) -> "Batch":
        batch = Batch(self, self.transaction, local_values)
        batch.index, batch.count, batch.positions = self.index, self.count, self.positions
        return batch

    def subset(self, chosen: Rows) -> "Batch":
        """A batch of the entities at these indices within this batch."""
        if len(chosen) == self.count:
            return self
        batch, index = Batch(self, self.transaction, self.locals), self.index
        batch.index = chosen + index.start if isinstance(index, slice) else index[chosen]
        batch.positions = chosen if self.positions is None else self.positions[chosen]
        batch.count = len(chosen)
        return batch

    def where(self, condition: Any) -> "Batch | None":
        """The entities for which a condition is true. None if there are none."""
        if not is_array(condition):
            return self if condition else None
        chosen = condition.nonzero()[0]
        return self.subset(chosen) if len(chosen) else None

    def drop_out(self, why: Problem) -> None:
        self.transaction.drop(self.positions, why)

    def remaining(self) -> "Batch | None":
        """The entities that have not dropped out."""
        dropped = self.transaction.dropped
        return self.where(~(dropped if self.positions is None else dropped[self.positions]))

    def records(self) -> list[Record]:
        return list(map(self.world.records.__getitem__, rows_of(self.index).tolist()))

    def runs(self) -> list[Run]:
        arrays = {k: self.get(k).tolist() for k, v in self.locals.items() if is_array(v)}
        return [
            self.for_entity(record, **{name: values[at] for name, values in arrays.items()})
            for at, record in enumerate(self.records())
        ]

    # Computing

    def values(self, expression: Expression) -> Any:
        assert expression.columns
        return expression.columns(self)

    def map(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a function for each entity, or only once if no argument differs between them."""
        if not any(map(is_array, arguments)):
            if is_array(result := function(*map(_plain, arguments))):
                raise Unbatchable("a function takes a NumPy array")  # it would pass for a column
            return result
        lists = [each.tolist() if is_array(each) else repeat(_plain(each)) for each in arguments]
        return as_array(list(map(function, *lists)))

    def call(self, scalar: Callable[..., Any], columns: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a function's version for arrays, if the arguments suit it."""
        kinds = [each.dtype.kind for each in arguments if type(each) is np.ndarray]
        if kinds and "O" not in kinds:
            return columns(*arguments)
        return self.map(scalar, *arguments)

    def same_for_all(self, value: Any, what: str) -> Any:
        """The one value that all share. An array makes them drop out, with `what` as the cause."""
        if is_array(value):
            raise Unbatchable(f"{what} differs between its entities")
        return _plain(value)

    def metered(self, values: Any) -> Any:
        """Counts lists, tables and texts towards the tick's work limit, and returns `values`."""
        if is_array(values) and values.dtype != object:
            return values
        for value in values.tolist() if is_array(values) else [values]:
            if isinstance(value, (list, dict, str)) and value:
                operations.metered(self, value)
        return values

    def numbers(self, values: Any) -> Any:
        is_float = is_array(values) and values.dtype == float
        return values if is_float else self.map(operations.number, values)

    def whole_numbers(self, field_type: WholeNumber, values: Any) -> Any:
        """Checks a function's argument, and converts it to Python's ints."""
        if is_array(values) and values.dtype == float and not (values % 1).any():
            field_type.accept(float(values.min()), NO_CONTEXT)
            field_type.accept(float(values.max()), NO_CONTEXT)
            return values.astype(np.int64).astype(object)
        return self.map(lambda value: field_type.accept(value, NO_CONTEXT), values)

    def choose(self, condition: Any, yes: Any, no: Any) -> Any:
        """`yes if condition else no`, for each entity.

        Each branch is a value, or a function to evaluate for only the entities that take it.
        """
        true_at = condition.nonzero()[0] if is_array(condition) else None
        if true_at is None or len(true_at) in (0, self.count):
            taken = yes if (condition if true_at is None else len(true_at)) else no
            return taken(self) if callable(taken) else taken
        parts = [
            (at, each(self.subset(at)) if callable(each) else each[at])
            for at, each in ((true_at, yes), (np.logical_not(condition).nonzero()[0], no))
        ]
        return _merged(self.count, *parts)

    def both(self, first: Any, second: Callable[["Batch"], Any]) -> Any:
        """`first and second`, short-circuiting for each entity."""
        return self.choose(self._truth(first), second, first)

    def either(self, first: Any, second: Callable[["Batch"], Any]) -> Any:
        """`first or second`, short-circuiting for each entity."""
        return self.choose(self._truth(first), first, second)

    def _truth(self, values: Any) -> Any:
        return values if is_array(values) and values.dtype != object else self.map(bool, values)

    def comprehend(self, name: str, items: Any, make: Callable[["Batch"], Any]) -> Any:
        """Runs one `for` clause, over items that are the same for every entity."""
        inner, parts = self.with_locals(self.locals.copy()), []
        for item in operations.collection(self.same_for_all(items, "the list after 'in'")):
            inner.locals[name] = item
            parts.append(make(inner))
            self.game.count_work(self.count if is_array(parts[-1]) else 1)
        return self.metered(self.map(lambda *lists: list(chain.from_iterable(lists)), *parts))

    def random(self) -> Any:
        self.transaction.keep(self.world.random_states, self.index, self.positions)
        return self.world.randoms(self.index)

    # Locals

    def get(self, name: str) -> Any:
        value = super().get(name)
        at = slice(None) if self.positions is None else self.positions
        if type(value) is _PartialLocal:
            if not value.is_set[at].all():
                raise Unbatchable(f"'{name}' has no value yet for some of its entities")
            value = value.value
        return value[at] if is_array(value) else value

    def let(self, name: str, value: Any) -> None:
        if self.positions is None:
            self.locals[name] = value.copy() if is_array(value) else value
            return
        total, parts = self.transaction.count, [(self.positions, value)]
        is_set = np.zeros(total, bool)
        is_set[self.positions] = True
        if name in self.locals:
            old = self.locals[name]
            was_set, old = old if type(old) is _PartialLocal else (True, old)
            if len(kept := (was_set & ~is_set).nonzero()[0]):
                parts.append((kept, old[kept] if is_array(old) else old))
                is_set[kept] = True
        if is_array(value) or len(parts) > 1:
            value = _merged(total, *parts)
        self.locals[name] = _PartialLocal(is_set, value)

    # Reading `self`

    def read(self, key: str) -> Any:
        """The stored values of a column that `self` is declared to have."""
        return self._own_column(key).array[self.index]

    def own(self, name: str) -> Any:
        """`self.<name>` as an expression sees it, where `read` gives a column's stored form."""
        if name == "children":
            self.transaction.see(name, self.index)
        return self._gather(rows_of(self.index), name)

    def poses(self) -> Pose:
        self._see_ancestors_poses(self.index)
        return poses(self.world, self.index)

    def _own_column(self, key: str) -> Column:
        component, is_field, _ = key.partition(".")
        if is_field and not self.world.stores[component].all_have(self.index):
            raise Unbatchable(f"some of its entities have no <{component}>")
        return self.columns[key]

    # Reading anything else. Each method tells the transaction what it has seen.

    def variable(self, owner: str, name: str) -> Any:
        self.transaction.seen_variables.add(f"{owner}.{name}")
        world = self.world
        return (world.game_variables if owner == "game" else world.scene_variables).get(name)

    def watched(self, values: Any) -> Any:
        """Notes the entities in a value, since destroying one makes it false."""
        if self.transaction.destroys and not (is_array(values) and values.dtype != object):
            items = values.tolist() if is_array(values) else [values]
            if {list, dict}.isdisjoint(map(type, items)):
                records = [each._record for each in set(items) if type(each) is Entity and each]
                rows = np.array([each.row for each in records], np.intp)
                self.transaction.see_with_ancestors(ALIVE, rows)
            else:
                self.transaction.see(ALIVE, slice(None))
        return values

    def entities(self, rows: Index) -> Any:
        """The entities at these rows, with none for -1."""
        if isinstance(rows, np.ndarray) and (rows == rows[0]).all():
            return self.watched(self.world.records[rows[0]].handle if rows[0] >= 0 else None)
        records, row_list = self.world.records, rows_of(rows).tolist()
        handles = [records[row].handle if row >= 0 else None for row in row_list]
        return self.watched(np.fromiter(handles, object, len(handles)))

    def equals_self(self, values: Any) -> Any:
        if type(values) is Entity and values and values._record.world is self.world:
            return rows_of(self.index) == values._record.row
        equal = self.map(operator.eq, self.entities(self.index), values)
        return np.broadcast_to(equal, self.count)

    def parents(self) -> Any:
        return self.entities(self.world.parents.array[self.index])

    def parent_rows(self) -> Rows:
        if (rows := self.world.parents.array[self.index]).min() < 0:
            raise Unbatchable("some of its entities have no parent")
        return rows

    def find(self, name: str) -> Any:
        world = self.world
        self.transaction.see_group(world.groups[name])
        if world.is_ambiguous(name):
            # Siblings find the same entity, unless the name may be their own or a descendant's.
            origins = [
                each if each.named_descendants or each.archetype.name == name else each.parent
                for each in self.records()
            ]
            found = {each: operations.handle_of(world.find(name, each)) for each in set(origins)}
            if len(found) == 1:
                return self.watched(found[origins[0]])
            return self.watched(as_array(list(map(found.__getitem__, origins))))
        return self.watched(operations.handle_of(world.find(name)))

    def rows_of(self, entities: Any) -> Any:
        """An array of rows, or one row if it is the same entity for all."""
        handles = entities.tolist() if is_array(entities) else [entities]
        if set(map(type, handles)) != {Entity} or set(map(_WORLD, handles)) != {self.world}:
            raise Unbatchable("it uses a field of something that is not in the scene")
        rows = np.fromiter(map(operator.index, map(_ROW, handles)), np.intp, len(handles))
        return rows.item(0) if (rows == rows[0]).all() else rows

    def field(self, rows: Any, name: str) -> Any:
        if name.startswith("world_"):
            self.see_positions(rows)
        self.transaction.see("angle" if name == "world_angle" else name, rows)
        return self._gather(rows, name)

    def dot(self, values: Any, step: DotStep) -> Any:
        """`values.step`, which is a table's key or an entity's field."""
        if isinstance(values[0] if is_array(values) else values, dict):
            return self.map(operations.item, values, step)
        return self.field(self.rows_of(values), str(step))

    def _gather(self, rows: Any, name: str) -> Any:
        records = self.world.records
        if name == "children" and self.transaction.destroys:
            self.transaction.see(ALIVE, slice(None))
        if not is_array(rows):
            return self.watched(records[rows].get(name))
        column = records[rows[0]].column(name)
        is_as_stored = column and (":" in column.key or column.array.dtype in (float, bool))
        if column and is_as_stored and self._all_have(rows, name, column):
            return self.watched(column.array[rows])
        if column and type(column.field_type) is WholeNumber and self._all_have(rows, name, column):
            return column.array[rows].astype(float)
        row_list = rows.tolist()
        by_row = {row: records[row].get(name) for row in set(row_list)}
        return self.watched(as_array(list(map(by_row.__getitem__, row_list))))

    def _all_have(self, rows: Rows, name: str, column: Column) -> bool:
        if "." in name:
            return self.world.stores[name.partition(".")[0]].all_have(rows)
        if column.key == name:  # an attribute
            return True
        records = self.world.records
        archetypes = {records[row].archetype for row in rows.tolist()}
        return all(each.variables.get(name) == column.key for each in archetypes)

    def position(self, places: Any) -> Any:
        """An object with the world `x` and `y` of entities, or of points."""
        if isinstance(places[0] if is_array(places) else places, list | tuple):
            pairs = self.map(lambda place: operations.position_of(None, place), places)
            return Position(*map(np.array, zip(*pairs, strict=True))) if is_array(pairs) else pairs
        return self.position_at(self.rows_of(places))

    def position_at(self, rows: Any) -> Any:
        self.see_positions(rows)
        if type(rows) is int:
            return pose_of(self.world.records[rows])
        return Position(*positions_of(self.world, rows))

    def see_positions(self, rows: Any) -> None:
        self.transaction.see("x", rows)
        self.transaction.see("y", rows)
        self._see_ancestors_poses(slice(rows, rows + 1) if type(rows) is int else rows)

    def _see_ancestors_poses(self, rows: Index) -> None:
        for _, parents in ancestors(self.world, rows):
            for name in POSE_FIELDS:
                self.transaction.see(name, parents)

    def selector(self, selector: Any) -> Any:
        if selector := self.same_for_all(selector, "a selector"):
            self.transaction.see_group(self.world.groups[selector])
        return selector

    def query(self, name: str, reads: Iterable[str], *arguments: Any) -> tuple[Any, ...]:
        """Prepares to call a query once for all, and returns its arguments."""
        plain = tuple(self.same_for_all(each, f"an argument of {name}()") for each in arguments)
        for component in reads:
            group = self.world.stores[component].group
            self.transaction.see_group(group)
            self.transaction.see_with_ancestors(ANY_FIELD, group.index)
        if reads:
            self.require_unwritten(name)
        return plain

    def require_unwritten(self, name: str) -> None:
        """A query may cache what it reads, so it must not see a write that will be undone."""
        if field := self.transaction.conflict():
            raise Unbatchable(f"it sets '{field}', which {name}() looks at")

    # Writing

    def accepted(
        self, field_type: FieldType, values: Any, context: ValueContext = NO_CONTEXT
    ) -> Any:
        """Checks values, and converts them to stored form."""
        if is_array(values) and values.dtype == field_type.dtype != object:
            if isinstance(field_type, Number) and values.dtype == float:
                field_type.accept(float(values.min()), context)
                field_type.accept(float(values.max()), context)
                return values
            if values.dtype == bool:
                return values
        if type(field_type) is EntityType and distinct_types(values) <= {Entity, type(None)}:
            return values
        if is_array(values) and distinct_types(values) == {str}:  # a crowd has few colours or words
            stored = {text: field_type.accept(text, context) for text in set(values.tolist())}
            return self.map(stored.__getitem__, values)
        return self.map(lambda value: field_type.accept(value, context), values)

    def write(self, key: str, values: Any, context: ValueContext = NO_CONTEXT) -> None:
        """Sets a field of `self`, which must not hold lists or tables."""
        column = self._own_column(key)
        if column.exclusive_fields:
            raise Unbatchable(f"setting '{key}' clears other fields")
        stored, batch = self.accepted(column.field_type, values, context), self
        if column.array.dtype == object:
            stored = _assignable(stored)
        elif column.watchers and column.array.dtype == bool:  # like `Column.set`, skip unchanged
            differs = column.array[self.index] != stored
            if not (changed := self.where(differs)):
                return
            stored, batch = stored[differs] if is_array(stored) else stored, changed
        self.transaction.write(column, batch.index, batch.positions, stored)

    def defer(self, key: Hashable, apply: Apply, values: Any = False) -> None:
        self.transaction.defer(key, apply, self.positions, values)

    def initialise(self, column: Column, expression: Expression) -> None:
        """Gives new entities their first values. An invalid one is reported for its entity."""
        if self.transaction.size:  # keep the earlier values' random draws
            self.transaction = Transaction(self.scene, self.index, self.count)
        try:
            with np.errstate(all="raise", under="ignore"):
                column.array[self.index] = self.accepted(column.field_type, self.values(expression))
            column.changed(self.index)
        except Exception:
            self.transaction.undo()
            for run in self.runs():
                column.put(run.record.row, run.evaluate(expression))
