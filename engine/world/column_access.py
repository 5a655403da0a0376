"""`game.columns`: fields and variables as arrays, to work on many entities at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from engine.errors import Invalid, UnknownName, suggest
from engine.schema.field_types import SELECTOR, Reference
from engine.world.column_arrays import ColumnArray, NumberArray, ValueArray
from engine.world.components import ComponentStore
from engine.world.entities import READ_ONLY, Entity, Record
from engine.world.hierarchy import poses
from engine.world.queries import query
from engine.world.world import World

if TYPE_CHECKING:
    from engine.world.column_types import ColumnsOf, Component, With

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


class ColumnBlock:
    """One `with` block: the entities that it covers, and the arrays that it has handed out.

    `in_tick` promises that no row is freed before it ends, so that arrays need not be copies.
    """

    def __init__(self, world: World, parts: Sequence[type | str], in_tick: bool) -> None:
        if not parts:
            raise Invalid("columns() needs a selector or a component, as in columns('enemy').")
        self._world, self._parts, self._in_tick = world, parts, in_tick
        self._arrays: dict[tuple[ComponentStore | None, str], ColumnArray] = {}
        self._is_open = False

    def __getattr__(self, name: str) -> NoReturn:
        raise UnknownName(f"To use '{name}', write: with game.columns(…) as columns.")

    def __enter__(self) -> Any:
        world, groups = self._world, []
        world.sync()
        views: list[Columns] = []
        for part in self._parts:
            if isinstance(part, str):
                groups.append(world.groups[Reference(SELECTOR).accept(part, world.value_context)])
            if isinstance(part, str) or part is Entity:
                views.append(EntityColumns(self, None))
            else:
                views.append(Columns(self, store := world.store(part)))
                groups.append(store.group)
        self.query = query(world, tuple(groups) or (world.transform.group,))
        self._arrays, self._is_open = {}, True
        return views[0] if len(views) == 1 else tuple(views)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        """Stores every array that can be stored, and then raises for the first that could not."""
        self._is_open, refusal = False, None
        for array in self._arrays.values():
            try:
                array.store()
            except Invalid as found:
                refusal = refusal or found
        if refusal and not error:
            raise refusal

    def array(self, store: ComponentStore | None, name: str, to_set: bool = False) -> ColumnArray:
        """The array for a component's field or, with no store, for an attribute or a variable."""
        if store is None and name in self._world.transform.by_name:
            store = self._world.transform
        found = self._arrays.get((store, name))
        if not self._is_open and (to_set or not found):
            raise Invalid(f"The 'with' block of these columns has ended. Use '{name}' inside it.")
        if not found:
            found = self._field(store, name) if store else self._attribute_or_variable(name)
            self._arrays[store, name] = found
        return found

    def _field(self, store: ComponentStore, name: str) -> ColumnArray:
        column = store.by_name.get(name)
        if column is None:
            if name.endswith("_") and name[:-1] in store.by_name:  # `from_`
                return self.array(store, name[:-1])
            hint = suggest(name, store.by_name)
            if name == "entities":
                hint = " For the entities, ask for engine.Entity or a selector too."
            raise UnknownName(f"<{store.spec.name}> has no field '{name}'.{hint}")
        if column.array.dtype.kind in "fib":
            return NumberArray(name, self.query, column, self._in_tick)
        return ValueArray(
            name,
            self.query,
            lambda record: column.field_type.to_python(column.cells[record.row]),
            lambda record, value: column.set(record.row, value, self._world.value_context),
            may_be_numbers=False,
        )

    def _attribute_or_variable(self, name: str) -> ColumnArray:
        world, found = self._world, self.query
        if name in ("world_x", "world_y", "world_angle"):
            values = np.array(getattr(poses(world, found.index), name.removeprefix("world_")))
            values.flags.writeable = False
            return ColumnArray(name, values)
        write: Callable[[Record, Any], None] | None = None
        if name not in READ_ONLY:
            key, *other_types = self._variable_keys(name)
            if not found.archetypes:
                dtype = world.layout.variables[key].dtype
                return ColumnArray(name, np.zeros(len(found.rows), dtype))
            if not other_types and world.columns[key].array.dtype != object:
                return NumberArray(name, found, world.columns[key], may_share=False)
            write = lambda record, value: setattr(record.handle, name, value)  # noqa: E731
        return ValueArray(name, found, lambda record: getattr(record.handle, name), write, True)

    def _variable_keys(self, name: str) -> list[str]:
        """The columns in which the entities keep a variable. There is one for each of its types."""
        layout, archetypes = self._world.layout, self.query.archetypes
        keys = [key for key in layout.variables if key.partition(":")[0] == name]
        if not keys:
            known = [key.partition(":")[0] for key in layout.variables]
            hint = suggest(name, [*known, *READ_ONLY, *self._world.transform.by_name])
            if component := layout.components.get(name):
                hint = f" For the component, give columns() its class, {component.target.__name__}."
            raise UnknownName(f"No entity has a variable '{name}'.{hint}")
        if any(name not in archetype.variables for archetype in archetypes):
            records = (record for record in self.query.records() if not record.removed)
            label = next(each.label for each in records if name not in each.archetype.variables)
            raise UnknownName(f"'{label}' has no variable '{name}'. Select only those that do.")
        return list({archetype.variables[name] for archetype in archetypes}) or keys


class Columns:
    """One component's fields as arrays, with an item for each entity."""

    __slots__ = ("_block", "_store")
    _block: ColumnBlock
    _store: ComponentStore | None

    def __init__(self, block: ColumnBlock, store: ComponentStore | None) -> None:
        object.__setattr__(self, "_block", block)
        object.__setattr__(self, "_store", store)

    def __len__(self) -> int:
        return len(self._block.query.rows)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._block.array(self._store, name).values

    def __setattr__(self, name: str, values: object) -> None:
        self._block.array(self._store, name, to_set=True).assign(values)


class EntityColumns(Columns):
    """Entities, oldest first, with their attributes and variables as arrays: `enemies.hp -= 1`.

    An index gives one entity. A mask, a slice or several indices give a list of them.
    """

    __slots__ = ()

    def __iter__(self) -> Iterator[Entity]:
        return (record.handle for record in self._block.query.records())

    @overload
    def __getitem__(self, which: NDArray[Any] | Sequence[int] | slice) -> list[Entity]: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, which: SupportsIndex) -> Entity: ...
    def __getitem__(self, which: Any) -> Any:
        found = self._block.query
        rows = found.rows[which].tolist()
        if isinstance(rows, int):
            return found.record(rows).handle
        return [found.record(row).handle for row in rows]

    def __repr__(self) -> str:
        return f"<columns of {len(self)} entities>"


class ColumnAccess:
    """A mixin that gives a game or a scene `columns`. The overloads are for type checkers."""

    def _open_columns(self, parts: Sequence[type | str]) -> ColumnBlock:
        raise NotImplementedError

    @overload
    def columns(self, entities: str | type[Entity], /) -> With[EntityColumns]: ...
    @overload
    def columns(
        self, entities: str | type[Entity], a: Component[A], /
    ) -> With[tuple[EntityColumns, ColumnsOf[A]]]: ...
    @overload
    def columns(
        self, entities: str | type[Entity], a: Component[A], b: Component[B], /
    ) -> With[tuple[EntityColumns, ColumnsOf[A], ColumnsOf[B]]]: ...
    @overload
    def columns(
        self, entities: str | type[Entity], a: Component[A], b: Component[B], c: Component[C], /
    ) -> With[tuple[EntityColumns, ColumnsOf[A], ColumnsOf[B], ColumnsOf[C]]]: ...
    @overload
    def columns(
        self,
        entities: str | type[Entity],
        a: Component[A],
        b: Component[B],
        c: Component[C],
        d: Component[D],
        /,
    ) -> With[tuple[EntityColumns, ColumnsOf[A], ColumnsOf[B], ColumnsOf[C], ColumnsOf[D]]]: ...
    @overload
    def columns(self, a: Component[A], /) -> With[ColumnsOf[A]]: ...
    @overload
    def columns(
        self, a: Component[A], b: Component[B], /
    ) -> With[tuple[ColumnsOf[A], ColumnsOf[B]]]: ...
    @overload
    def columns(
        self, a: Component[A], b: Component[B], c: Component[C], /
    ) -> With[tuple[ColumnsOf[A], ColumnsOf[B], ColumnsOf[C]]]: ...
    @overload
    def columns(
        self, a: Component[A], b: Component[B], c: Component[C], d: Component[D], /
    ) -> With[tuple[ColumnsOf[A], ColumnsOf[B], ColumnsOf[C], ColumnsOf[D]]]: ...
    @overload
    def columns(self, *parts: type | str) -> With[Any]: ...
    def columns(self, *parts: Any) -> With[Any]:
        """Arrays over the entities that match a selector and have some components, for `with`.

        It gives one object for each argument: a component's fields or, for a selector or
        `engine.Entity`, the entities themselves with their attributes and variables.
        """
        return self._open_columns(parts)
