"""The entities of one scene: creating, finding and removing them.

An overlay has a world of its own. `<goto>` clears the bottom world and fills it again.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from functools import partial
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.errors import Invalid, Origin
from engine.schema.field_types import FieldType, Number, ValueContext, WholeNumber
from engine.schema.messages import LANGUAGE_VARIABLE, UNTRANSLATED, Translations
from engine.schema.registry import Registry
from engine.schema.spec import Role
from engine.world import random_streams
from engine.world.columns import (
    Column,
    Index,
    IndexCache,
    RowGroup,
    Rows,
    drop_unused,
    index_of_list,
)
from engine.world.components import (
    REMOVED_ROW,
    ComponentStore,
    Transform,
    column_key,
    component_spec,
)
from engine.world.ecs import Ecs
from engine.world.entities import Archetype, Record
from engine.world.initial_values import InitialValues
from engine.world.input import Input
from engine.world.variables import Variables

T = TypeVar("T")

MAX_ENTITIES = 2_000_000
by_age = attrgetter("serial")
DEFAULT_ARCHETYPE = Archetype(  # for entities that a plugin creates through esper
    "entity", constants={name: f.default for name, f in component_spec(Transform).fields.items()}
)


class Event(NamedTuple):
    name: str
    targets: list[Record] | None  # None for every listener
    other: Record | None = None
    data: Mapping[str, Any] = {}
    origin: Origin | None = None
    is_emitted: bool = False  # sent by `<emit>` or `game.emit`, and not by the engine


def _name_priority(record: Record) -> tuple[bool, int, int]:
    """Ranks descendants of the same name: living first, then shallowest, then newest."""
    return record.alive, -record.depth(), record.serial


def nearest_tick(exact: float, min_ticks: int = 1) -> tuple[int, float]:
    """Rounds a duration in ticks. Also returns the remainder, to add to the next duration."""
    ticks = max(min_ticks, math.floor(exact + 0.5 + 1e-9))
    return ticks, exact - ticks if abs(exact - ticks) > 1e-9 else 0.0


class _Bits(FieldType):
    dtype = np.uint64


class WorldLayout:
    """The components and columns that a game's worlds can have."""

    def __init__(
        self, registry: Registry, variables: Mapping[str, FieldType], context: ValueContext
    ) -> None:
        self.components = dict(registry[Role.COMPONENT])
        self.resolve_class = registry.resolve_class
        self.variables, self.value_context = variables, context
        self.name_of = {spec.target: name for name, spec in self.components.items()}
        self.component_order = {name: at for at, name in enumerate(self.components)}
        # For each column key: its component and field, or None for a variable.
        self.fields: dict[str, tuple[str, str] | None] = dict.fromkeys(variables)
        for name, spec in self.components.items():
            self.fields |= {column_key(name, field): (name, field) for field in spec.fields}


class _LazyDict(dict[str, T]):
    """Creates values on first use. Most scenes need few components, and a world must be cheap."""

    def __init__(self, keys: Container[str], make: Callable[[str], T]) -> None:
        self._keys, self._make = keys, make

    def __missing__(self, key: str) -> T:
        value = self[key] = self._make(key)
        return value

    def __contains__(self, key: object) -> bool:
        return key in self._keys


class World:
    """A scene's entities and their columns.

    An entity is *created* (given a row), *registered* (visible to selectors and systems),
    *destroyed* (out of play, but readable) and, once its events have run, *removed* (row freed).
    """

    def __init__(self, layout: WorldLayout, seed: int, rate: float) -> None:
        self.layout, self.value_context = layout, layout.value_context
        self.seed, self.rate, self.dt = seed, rate, 1 / rate
        self.tick = 0  # steps that this world has taken; none while it is covered or frozen
        # Which time is passing: "both" but for the parts of a scaled tick. See runtime/clock.py.
        self.clock = "both"
        # Under an overlay, or kept for a later visit. Rules cannot use its entities meanwhile.
        self.is_covered = False
        self.scene_start = 0  # the tick at which the current scene was built
        self.is_restored = False  # the scene came from a snapshot, and was not built from XML
        self.arrivals = 0  # goes up when travellers come in; rows cached by `Entity` are then stale
        self.time = 0.0
        self.game_variables, self.scene_variables = Variables("game"), Variables("scene")
        self.all_translations: Mapping[str, Translations] = {}  # by the name of each language
        self.input = Input()
        self.events: deque[Event] = deque()

        self.serials = Column("serial", WholeNumber())
        self.parents = Column("parent", WholeNumber())  # the parent's row, or -1
        self.random_states = Column("stream", _Bits())
        self.states = Column("state", WholeNumber())  # the active `<state>`'s number, or 0
        # Each entity's indices in the `<repeat>`s that declared it. See runtime/factory.py.
        self.repeat_indices = Column("turn", WholeNumber())
        # How far x, y and angle moved in the last tick, not counting teleports. For interpolation.
        self.pose_deltas = [Column(f"step of {key}", Number()) for key in ("x", "y", "angle")]
        self.core_columns = (
            self.serials,
            self.parents,
            self.random_states,
            self.states,
            self.repeat_indices,
            *self.pose_deltas,
        )
        self.used_stores: list[ComponentStore] = []  # the components that any entity has had so far
        self.unchecked_columns: list[Column] = []  # written through views since the last `sync`
        self._initial_values: dict[Hashable, InitialValues] = {}
        self._last_spawned: tuple[Archetype, InitialValues] | None = None
        self._component_rows: dict[str, RowGroup] = defaultdict(partial(RowGroup, self.serials))
        self.stores = _LazyDict(layout.components, self._make_store)
        self.columns = _LazyDict(layout.fields, self._make_column)
        self.transform = self.stores["transform"]
        self.pose_columns = [self.columns[key] for key in ("x", "y", "angle", "scale", "flip_x")]
        self.ecs = Ecs(layout.name_of, self._components_of)

        self.records: list[Any] = []  # by row; None where the row is free
        self.by_id: dict[int, Record] = {}
        self.groups: dict[Hashable, RowGroup] = defaultdict(lambda s=self.serials: RowGroup(s))  # type: ignore[misc]
        self.nested = RowGroup(self.serials)  # the entities that have a parent
        self.queries: dict[tuple[RowGroup, ...], Any] = {}  # the last `Query` of these groups
        self.ancestor_cache = IndexCache()
        self.nested_names: set[str] = set()  # the names that any child has had
        self.destroyed: list[Record] = []  # destroyed, but not yet removed
        # For each column key: the component that oscillates it, and the offset added so far.
        self.oscillations: dict[str, tuple[ComponentStore, Column]] = {}
        # Called just before entities are removed.
        self.removal_listeners: list[Callable[[list[Record]], None]] = []
        # Called when an entity has lost a component.
        self.detach_listeners: list[Callable[[Record, str], None]] = []
        # Keyed by the name, and whether the entity has no parent.
        self._named: dict[tuple[str, bool], dict[Record, None]] = defaultdict(dict)
        self.free_rows: list[int] = []
        self._capacity = 0
        self.next_serial = 0

    def _components_of(self, esper_id: int) -> dict[type, Any]:
        record = self.by_id[esper_id]
        return {store.type: store.views[record.row] for store in record.stores()}

    @property
    def translations(self) -> Translations:
        """Those of the current language."""
        if not self.all_translations:
            return UNTRANSLATED
        name = self.game_variables.stored.get(LANGUAGE_VARIABLE, "")
        return self.all_translations.get(name, UNTRANSLATED)

    @property
    def variables_by_owner(self) -> dict[str, Variables]:
        """The variables that belong to no entity, by their owner's name in expressions."""
        return {"game": self.game_variables, "scene": self.scene_variables}

    def _make_store(self, name: str) -> ComponentStore:
        return ComponentStore(
            self.layout.components[name],
            self._component_rows[name],
            self.value_context,
            self.used_stores,
            self.unchecked_columns,
        )

    def _make_column(self, key: str) -> Column:
        if field := self.layout.fields[key]:
            return self.stores[field[0]][field[1]]
        return Column(key, self.layout.variables[key], self.unchecked_columns)

    def _name_of(self, component: type) -> str:
        if component not in self.layout.name_of:
            name = component_spec(component).name
            if self.layout.resolve_class(component) in self.layout.name_of:
                return name  # the same class, from another import of the plugin
            raise Invalid(f"This game has no <{name}>: none of its plugins declares it.")
        return self.layout.name_of[component]

    def store(self, component: type) -> ComponentStore:
        return self.stores[self.layout.name_of.get(component) or self._name_of(component)]

    def stores_extending(self, base: type) -> list[ComponentStore]:
        return [
            self.stores[name] for cls, name in self.layout.name_of.items() if issubclass(cls, base)
        ]

    def rows_with(self, component: type) -> RowGroup:
        return self._component_rows[self._name_of(component)]

    def allocate(self, archetype: Archetype, count: int, parent: Record | None) -> list[Record]:
        """Makes records, with rows and constant values. Nothing sees them until `register`."""
        return self._allocate(archetype, self._initial_values_of(archetype), count, parent)[0]

    def create(self, archetype: Archetype, count: int, parent: Record | None) -> list[Record]:
        """`allocate`, with an esper entity for each."""
        initial = self._initial_values_of(archetype)
        records, index = self._allocate(archetype, initial, count, parent)
        ids, by_id = self.ecs.take_ids(count), self.by_id
        for record, esper_id in zip(records, ids, strict=True):
            record.id, by_id[esper_id] = esper_id, record
        for store in initial.stores:
            store.present.array[index] = True
        self.ecs.create(ids, initial.types)
        return records

    def _initial_values_of(self, archetype: Archetype) -> InitialValues:
        if self._last_spawned and archetype is self._last_spawned[0]:
            return self._last_spawned[1]
        key = archetype.components, *archetype.variables.values(), *archetype.constants
        initial = self._initial_values.get(key)
        if initial is None:
            initial = self._initial_values[key] = InitialValues(
                [self.stores[name] for name in archetype.components],
                [self.columns[name] for name in archetype.variables.values()],
                [self.columns[name] for name in archetype.constants],
            )
        self._last_spawned = archetype, initial
        return initial

    def _allocate(
        self, archetype: Archetype, initial: InitialValues, count: int, parent: Record | None
    ) -> tuple[list[Record], Index | int]:
        """Returns the new records, and their rows as an index into a column's array."""
        if len(self.records) - len(self.free_rows) + count > MAX_ENTITIES:
            raise Invalid(f"A game can hold at most {MAX_ENTITIES:,} entities.")
        rows = self._take_rows(count)
        initial.reserve(self._capacity)
        first, self.next_serial = self.next_serial, self.next_serial + count
        parent_row, by_row = parent.row if parent else -1, self.records
        if count == 1:
            row = rows[0]
            self.serials.cells[row] = first
            self.random_states.cells[row] = random_streams.stream(self.seed, first)
            self.parents.put(row, parent_row)
            initial.write_one(archetype.constants, row)
            record = by_row[row] = Record(self, archetype, row, first, parent)
            return [record], row
        index, serials = index_of_list(rows), np.arange(first, first + count)
        self.serials.array[index] = serials
        self.random_states.array[index] = random_streams.stream(self.seed, serials.view(np.uint64))
        self.parents.fill(index, parent_row)
        initial.write_many(archetype.constants, index, rows)
        records = [Record(self, archetype, row, n, parent) for n, row in enumerate(rows, first)]
        if isinstance(index, slice):
            by_row[index] = records
        else:
            for record in records:
                by_row[record.row] = record
        return records, index

    def _take_rows(self, count: int) -> list[int]:
        free = self.free_rows
        rows = sorted(free[-count:])
        del free[-count:]
        if new_count := count - len(rows):
            top = len(self.records)
            self.records += [None] * new_count
            self._grow(top + new_count, top // 2)
            rows += range(top, top + new_count)
        return rows

    def _grow(self, size: int, headroom: int) -> None:
        if size > self._capacity:
            self._capacity = max(64, size + headroom)
            for column in self.core_columns:
                column.reserve(self._capacity)
            self.transform.reserve(self._capacity)

    def restore_rows(self, size: int, free_rows: list[int]) -> None:
        """Gives a new world the same number of rows, and the same free rows, as a saved world."""
        self.records, self.free_rows = [None] * size, free_rows
        self._grow(size, 0)

    def register_restored(
        self,
        records: list[Record],
        by_archetype: Mapping[Archetype, list[Record]],
        rows_by_component: Mapping[str, Rows],
    ) -> None:
        """`register` for all the records of a snapshot at once. They must come oldest first."""
        for archetype, same_archetype in by_archetype.items():
            for name in archetype.variables.values():
                self.columns[name].reserve(self._capacity)
            rows = [record.row for record in same_archetype]
            for key in archetype.groups:
                self.groups[key].add(rows)
        for record in records:
            record.registered = True
            if record.id:
                self.by_id[record.id] = record
            else:  # the game or a scene: terrain and particles are drawn relative to its row
                for key, value in DEFAULT_ARCHETYPE.constants.items():
                    self.columns[key].cells[record.row] = value
            if parent := record.parent:
                parent.children = parent.children or {}
                parent.children[record] = None
            if record.archetype.name:
                self._index_names([record])
        self.nested.add([record.row for record in records if record.parent])
        for name, component_rows in rows_by_component.items():
            store, rows = self.stores[name], component_rows.tolist()
            store.reserve(self._capacity)
            store.present.array[component_rows] = True
            store.group.add(rows)
            self.ecs.create([self.records[row].id for row in rows], [store.type])

    def renumber(self, records: list[Record]) -> None:
        """Reassigns the existing serials, so that the records' age follows the given order."""
        for record, serial in zip(records, sorted(map(by_age, records)), strict=True):
            record.serial = self.serials.cells[record.row] = serial
        self.serials.version += 1
        for group in (self.nested, *self.groups.values(), *self._component_rows.values()):
            group.sort()
        for record in (record for record in records if record.children):
            record.children = dict.fromkeys(sorted(record.children or (), key=by_age))
        for key, named in self._named.items():
            self._named[key] = dict.fromkeys(sorted(named, key=by_age))

    def register(self, records: list[Record]) -> None:
        """Makes newly created siblings of one archetype visible to selectors and systems."""
        archetype, parent = records[0].archetype, records[0].parent
        rows = [record.row for record in records]
        for record in records:
            record.registered = True
        for key in archetype.groups:
            self.groups[key].add(rows)
        if records[0].id:
            for component in archetype.components:
                self.stores[component].group.add(rows)
        if parent:
            self.nested.add(rows)
            parent.children = parent.children or {}
            parent.children.update(dict.fromkeys(records))
        self._index_names(records)

    def _index_names(self, siblings: list[Record]) -> None:
        if name := siblings[0].archetype.name:
            parent = siblings[0].parent
            self._named[name, parent is None].update(dict.fromkeys(siblings))
            for ancestor in parent.self_and_ancestors() if parent else ():
                self.nested_names.add(name)
                ancestor.named_descendants = ancestor.named_descendants or {}
                ancestor.named_descendants.setdefault(name, {}).update(dict.fromkeys(siblings))

    def _unindex_name(self, record: Record) -> None:
        if name := record.archetype.name:
            del self._named[name, record.parent is None][record]
            for ancestor in record.self_and_ancestors():
                (ancestor.named_descendants or {}).get(name, {}).pop(record, None)

    def reparent(self, record: Record, parent: Record | None) -> None:
        """Keeps the entity's local values, so its world pose may change."""
        subtree, old_parent = record.subtree(), record.parent
        for member in subtree:
            self._unindex_name(member)
        if old_parent and old_parent.children:
            del old_parent.children[record]
            self.nested.remove([record.row])
        if parent:
            parent.children = dict.fromkeys(sorted([*(parent.children or ()), record], key=by_age))
            self.nested.add([record.row])
        record.parent = parent
        self.parents.put(record.row, parent.row if parent else -1)
        for member in subtree:
            self._index_names([member])
            if key := member.archetype.name and (member.archetype.name, member.parent is None):
                self._named[key] = dict.fromkeys(sorted(self._named[key], key=by_age))
        # Drop empty entries, or `find` would stop at these ancestors.
        for ancestor in old_parent.self_and_ancestors() if old_parent else ():
            ancestor.named_descendants = {
                name: each for name, each in (ancestor.named_descendants or {}).items() if each
            }
        rows = np.array([member.row for member in subtree])
        for column in (self.parents, *self.transform.columns):  # the subtree inherits all of these
            column.changed(rows)

    def abandon(self, records: list[Record]) -> None:
        """Discards, with no event, new entities whose initial values failed."""
        self.register(records)
        self._unregister(records)

    def find(self, name: str, origin: Record | None = None) -> Record | None:
        """Looks for a name under `origin`, then under each ancestor, then in the whole scene."""
        while origin:
            if origin.archetype.name == name:
                return origin
            if origin.named_descendants and name in origin.named_descendants:
                return max(origin.named_descendants[name], key=_name_priority, default=None)
            origin = origin.parent
        destroyed = None
        for is_root in (True, False):
            for record in reversed(self._named.get((name, is_root), ())):
                if record.alive:
                    return record
                destroyed = destroyed or record
        return destroyed

    def is_ambiguous(self, name: str) -> bool:
        """Whether `find` may give different entities for different origins."""
        return name in self.nested_names or len(self._named.get((name, True), ())) > 1

    def select(self, key: Hashable) -> list[Record]:
        """The entities that match a selector or listen with a rule, oldest first."""
        records = self.records
        return [records[row] for row in self.groups[key].tolist()]

    def take_changes(self, changed: set[int]) -> list[int]:
        """Pops the rows from a watcher's set, except those of entities not yet registered."""
        records = self.records
        ready = sorted(row for row in changed if records[row] is None or records[row].registered)
        changed.difference_update(ready)
        return ready

    def oscillation(self, key: str, index: Any) -> Any:
        """The offset that `<oscillate>` has added to a column at these rows."""
        store, column = self.oscillations.get(key, (None, None))
        if not (store and column and store.group.count):
            return 0.0
        store.reserve(self._capacity)
        return column.array[index] * store.has_each(index)

    def random(self, row: int) -> float:
        """The entity's next random number, from 0 up to 1."""
        self.random_states.cells[row], number = random_streams.draw(self.random_states.cells[row])
        return number  # type: ignore[no-any-return]

    def randoms(self, index: Index) -> Any:
        self.random_states.array[index], numbers = random_streams.draw(
            self.random_states.array[index]
        )
        return numbers

    def destroy(self, records: Iterable[Record]) -> None:
        """Takes entities and their descendants out of play. They stay readable until removed."""
        destroyed: list[Record] = []
        queue = list(records)
        for record in queue:
            if record.alive:
                record.alive = False
                destroyed.append(record)
                if record.children:
                    queue += record.children
        if destroyed:
            self._unregister(destroyed)
            self.events.append(Event("destroy", destroyed))

    def discard(self, records: list[Record]) -> None:
        """`destroy`, with no event."""
        self._unregister(
            [member for record in records for member in record.subtree() if member.alive]
        )

    def close(self) -> None:
        """Invalidates every entity handle, because a restore has replaced this world."""
        for record in filter(None, self.records):
            record.alive, record.row = False, REMOVED_ROW

    def _unregister(self, destroyed: list[Record]) -> None:
        rows_by_archetype = defaultdict(list)
        for record in destroyed:
            record.alive = False
            rows_by_archetype[record.archetype].append(record.row)
        for archetype, rows in rows_by_archetype.items():
            for key in archetype.groups:
                self.groups[key].remove(rows)
        rows_by_component = self._rows_by_store([record.row for record in destroyed])
        for store, rows in rows_by_component:
            store.remove_from_group(rows)
        self.ecs.delete(
            [record.id for record in destroyed], [store.type for store, _ in rows_by_component]
        )
        self.destroyed += destroyed

    def _rows_by_store(self, rows: list[int]) -> list[tuple[ComponentStore, list[int]]]:
        """For each component that any of these rows has: its store, and the rows that have it."""
        if len(rows) == 1:
            return [(store, rows) for store in self.used_stores if store.has(rows[0])]
        if len(rows) > 12:
            index, found = index_of_list(rows), []
            for store in self.used_stores:
                has = store.has_each(index).tobytes()
                found.append(list(compress(rows, has)) if 0 in has else rows)
        else:
            found = [list(filter(store.has, rows)) for store in self.used_stores]
        return [
            (store, store_rows)
            for store, store_rows in zip(self.used_stores, found, strict=True)
            if store_rows
        ]

    def remove_destroyed(self) -> None:
        """Removes the destroyed entities for good, and frees their rows."""
        destroyed, self.destroyed = self.destroyed, []
        if not destroyed:
            return
        for listener in self.removal_listeners:
            listener(destroyed)
        rows = [record.row for record in destroyed]
        for store, store_rows in self._rows_by_store(rows):
            store.clear(store_rows)
        index = index_of_list(rows)
        for column in (*self.pose_deltas, *(self.transform[key] for key in ("vx", "vy", "spin"))):
            if np.count_nonzero(column.array[index]):  # a needless write would mark it changed
                column.fill(index, 0.0)
        self.states.array[index] = 0
        by_row, by_id = self.records, self.by_id
        for record in destroyed:
            if parent := record.parent:
                self.nested.remove([record.row])
                if parent.children:
                    del parent.children[record]
            by_row[record.row] = None
            by_id.pop(record.id, None)
            record.row = REMOVED_ROW
            if record.archetype.name:
                self._unindex_name(record)
        self.free_rows += rows

    def clear(self, keeping: Record) -> None:
        """Removes all but one record, with no events."""
        self.destroy([record for record in self.records if record and record is not keeping])
        self.remove_destroyed()
        self.events.clear()
        self.ecs.delete(list(self.ecs.entities))
        self.free_rows.sort(reverse=True)

    def drop_unused_watchers(self) -> None:
        """Stops filling the sets that nothing reads any more."""
        columns = [*self.core_columns, *self.columns.values()]
        columns += [column for store in self.stores.values() for column in store.columns]
        drop_unused([each for c in dict.fromkeys(columns) for each in (c.watchers, c.logs)])

    def ticks_in(self, seconds: float) -> int:
        return nearest_tick(seconds * self.rate)[0]

    def exact_ticks(self, seconds: float) -> float:
        """A duration in ticks, unrounded but at least 1."""
        return sum(nearest_tick(max(seconds * self.rate, 1)))

    def sync(self) -> None:
        """Picks up the changes that Python has made through esper and through component views."""
        ecs = self.ecs
        if ecs.is_untouched() and not self.unchecked_columns:
            return
        ecs.check_misuse()
        if ecs.journal:
            changed = list(ecs.journal)
            ecs.journal.clear()
            self._apply_esper_changes(changed)
        if ecs.pending_deletes:
            destroyed = sorted(ecs.pending_deletes)
            ecs.pending_deletes.clear()
            self.destroy([self.by_id[entity] for entity in destroyed if entity in self.by_id])
            ecs.delete(destroyed)
        while self.unchecked_columns:
            if (column := self.unchecked_columns.pop(0)).unchecked:
                self.check_range(column)

    def _apply_esper_changes(self, changed: list[int]) -> None:
        tables = self.ecs.entities
        known = [self.by_id[entity] for entity in changed if entity in self.by_id]
        for record in known:  # all removals first, since a component may move between entities
            for store in record.stores() if record.id in tables else ():
                if tables[record.id].get(store.type) is not store.views[record.row]:
                    store.detach(record.row)
                    for listener in self.detach_listeners:
                        listener(record, store.spec.name)
        self.destroy([record for record in known if record.id not in tables])
        for entity in filter(tables.__contains__, changed):
            if entity not in self.by_id:
                record = self.by_id[entity] = self.allocate(DEFAULT_ARCHETYPE, 1, None)[0]
                record.id, record.registered = entity, True
            record, table = self.by_id[entity], tables[entity]
            if Transform not in table:
                self.ecs.add_component(entity, Transform())
            for cls, view in table.items():
                if cls in self.layout.name_of:
                    store = self.store(cls)
                    store.reserve(self._capacity)
                    if not store.has(record.row):
                        table[cls] = store.attach(view, record.row)

    def check_range(self, column: Column) -> None:
        """Raises for a number that would break physics or drawing, after replacing it with 0."""
        assert isinstance(column.field_type, Number)
        column.version += 1
        column.unchecked = False
        values, limit = column.array[: len(self.records)], column.field_type.high
        if len(values) and not (values.min() >= -limit and values.max() <= limit):
            bad = np.flatnonzero(~(abs(values) <= limit))
            value, record = values[bad[0]], self.records[bad[0]]
            values[bad] = 0
            name = column.key.partition(":")[0]
            raise Invalid(f"'{name}' of '{record.label if record else 'none'}' was set to {value}.")
