"""An entity's internal data (`Record`), and the handle that games and plugins hold (`Entity`)."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.errors import GameError, Invalid, MissingEntity, Origin, UnknownName, suggest
from engine.geometry.pose import IDENTITY, Pose
from engine.schema.field_types import FieldType, ValueContext
from engine.schema.values import EntityBase, ValueType, copy_if_mutable, wrong_type
from engine.world.columns import Column, Rows
from engine.world.components import REMOVED_ROW, ComponentStore, Transform, component_spec
from engine.world.operations import copy_if_same_type, record_of

if TYPE_CHECKING:
    from engine.world.entity_attributes import EntityAttributes
    from engine.world.world import World
else:
    EntityAttributes = EntityBase

T = TypeVar("T")

# What an expression can read from an entity, but not set.
READ_ONLY = {
    "name": ValueType.TEXT,
    "id": ValueType.NUMBER,
    "parent": ValueType.ENTITY,
    "children": ValueType.LIST,
}
READ_ONLY |= dict.fromkeys(["world_x", "world_y", "world_angle"], ValueType.NUMBER)
_PLAIN = (float, bool)  # stored as expressions use them


@dataclass(eq=False)
class Archetype:
    """What all the entities made from one definition share."""

    label: str
    origin: Origin | None = None
    name: str | None = None
    selectors: frozenset[str] = frozenset()
    # Its keys in `World.groups`: its selectors, and its rules for broadcast events.
    groups: tuple[Hashable, ...] = ()
    components: tuple[str, ...] = ("transform",)
    variables: Mapping[str, str] = field(default_factory=dict)  # name: column key
    constants: Mapping[str, Any] = field(default_factory=dict)  # column key: initial value
    states: Collection[str] = ()
    rules: Mapping[str, list[Any]] = field(default_factory=dict)  # by event


class Record:
    """An entity's identity and place in the hierarchy. Its values are in the world's columns."""

    __slots__ = (
        *("world", "archetype", "row", "serial", "id", "parent"),
        *(
            "alive",
            "registered",
            "children",
            "named_descendants",
            "captured_locals",
            "disabled_rules",
            "_handle",
        ),
    )

    def __init__(
        self,
        world: "World",
        archetype: Archetype,
        row: int,
        serial: int,
        parent: "Record | None",
    ) -> None:
        self.world = world
        self.archetype = archetype
        self.row = row  # REMOVED_ROW once the entity is removed
        self.serial = serial  # counts up in order of creation, and is never reused
        self.id = 0  # esper's id; 0 for the records that stand for the game and the scene
        self.parent = parent
        self.alive = True  # false once destroyed; the row is freed later
        self.registered = False  # true once it has its initial values and systems can see it
        self.children: dict[Record, None] | None = None
        self.named_descendants: dict[str, dict[Record, None]] | None = None  # by name
        # The locals of the rule or <repeat> that made it, which its own rules and `{…}` text read.
        self.captured_locals: dict[str, Any] | None = None
        self.disabled_rules: tuple[str, ...] = ()  # the ids of its rules that are switched off
        self._handle: Entity | None = None

    @property
    def handle(self) -> "Entity":
        if self._handle is None:
            self._handle = Entity(self)
        return self._handle

    def pass_handle(self, to: "Record") -> None:
        """Makes every reference to this entity refer to another record."""
        to._handle, self._handle = self.handle, None
        object.__setattr__(to._handle, "_record", to)

    @property
    def removed(self) -> bool:
        """Whether it cannot be used: its row has been freed, or its scene is covered."""
        return self.row is REMOVED_ROW or self.world.is_covered

    @property
    def label(self) -> str:
        return self.archetype.name or f"{self.archetype.label} #{self.serial}"

    def self_and_ancestors(self) -> Iterator["Record"]:
        record: Record | None = self
        while record:
            yield record
            record = record.parent

    def depth(self) -> int:
        """1 for an entity with no parent."""
        return sum(1 for _ in self.self_and_ancestors())

    def subtree(self) -> list["Record"]:
        """This entity and its descendants, breadth first."""
        subtree = [self]
        for member in subtree:
            subtree += member.children or ()
        return subtree

    def located_error(self, error: Invalid) -> GameError:
        """The error, located where this entity was declared."""
        return error.at(self.archetype.origin, f"In '{self.label}': ")

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            raise self.located_error(error) from None

    def missing_error(self) -> MissingEntity:
        """The error for using this entity when it is destroyed or in a covered scene."""
        if self.alive:
            return MissingEntity(
                f"'{self.label}' is in a scene that is covered or kept, and cannot be used now."
            )
        return MissingEntity(f"'{self.label}' has been destroyed, and can no longer be used.")

    def get(self, name: str) -> Any:
        """The value of `entity.name` in an expression. The name may be `component.field`."""
        if column := self.column(name):
            value = column.cells[self.row]
            return value if type(value) in _PLAIN else column.field_type.to_expression(value)
        if "." in name:
            head, _, rest = name.partition(".")
            return record_of(self.get(head), head).get(rest)
        match name:
            case "name":
                return self.archetype.name or ""
            case "id":
                return float(self.id)
            case "parent":
                return self.parent.handle if self.parent else None
            case "children":
                return [child.handle for child in self.children or () if child.alive]
            case "world_x" | "world_y" | "world_angle":
                return getattr(pose_of(self), name.removeprefix("world_"))
        if name in self.world.stores:
            return self.world.stores[name].has(self.row)
        raise self._unknown_name(name)

    def set(self, name: str, value: Any, context: ValueContext) -> None:
        if column := self.column(name):
            if type(column.field_type) is FieldType and name in self.archetype.variables:
                value = copy_if_same_type(name, column.cells[self.row], value)
            column.set(self.row, value, context)
        elif "." in name:
            head, _, rest = name.partition(".")
            record_of(self.get(head), head).set(rest, value, context)
        elif name in READ_ONLY or name in self.world.stores:
            hint = " Set its fields, or use the action 'change'." * (name not in READ_ONLY)
            raise Invalid(f"'{name}' can be read but not set.{hint}")
        else:
            raise self._unknown_name(name)

    def mark_changed(self, name: str) -> None:
        """Notifies watchers of a list or table that was changed in place."""
        if column := self.column(name):
            column.put(self.row, column.cells[self.row])

    def column(self, name: str) -> Column | None:
        """The column of a variable, attribute or `component.field`. None for any other name."""
        if self.row is REMOVED_ROW:
            raise self.missing_error()
        variables = self.archetype.variables
        if "." not in name:
            key = variables.get(name, name)
            return self.world.columns[key] if key in self.world.layout.fields else None
        component = name.partition(".")[0]
        if component in variables or component not in self.world.layout.components:
            return None
        if not self.world.stores[component].has(self.row):
            raise Invalid(f"'{self.label}' has no <{component}>.")
        if name not in self.world.layout.fields:
            raise self._unknown_name(name)
        return self.world.columns[name]

    def stores(self) -> list[ComponentStore]:
        stores = (store for store in self.world.used_stores if store.has(self.row))
        return sorted(stores, key=lambda store: self.world.layout.component_order[store.spec.name])

    def _unknown_name(self, name: str) -> UnknownName:
        known = [*self.archetype.variables, *READ_ONLY, *self.world.transform.spec.fields]
        hint = suggest(name, [*known, *(store.spec.name for store in self.stores())])
        return UnknownName(f"'{self.label}' has no variable or component '{name}'.{hint}")


class Entity(EntityAttributes):
    """An entity, with the names that expressions use: `ball.x`, `ball.hp`, `ball.shape.fill`.

    It has no methods, so that every name is free for a game's variables. `id` is its esper id.
    A destroyed entity is false and equals None. After that tick, using its fields raises.
    """

    __slots__ = ()
    _record: Record

    def __init__(self, record: Record) -> None:
        object.__setattr__(self, "_record", record)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _read(name, self)

    def __setattr__(self, name: str, value: Any) -> None:
        self._record.set(name, value, self._record.world.value_context)

    def __getitem__(self, component: type[T]) -> T:
        """A component by its class, so that type checkers know its fields: `ball[Drift].speed`."""
        found = record(self)
        store = found.world.store(component)
        if (view := store.views[found.row]) is None:
            raise Invalid(f"'{found.label}' has no <{store.spec.name}>.")
        return view  # type: ignore[no-any-return]

    def __contains__(self, component: type) -> bool:
        """Whether it has a component: `Drift in ball`."""
        found = record(self)
        return found.world.store(component).has(found.row)

    __iter__ = None  # or Python would iterate with `__getitem__`

    def __bool__(self) -> bool:
        return self._record.alive and not self._record.world.is_covered

    def __eq__(self, other: object) -> bool:
        return self is other or (other is None and not self)

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self._record.label if self else "none"

    def __repr__(self) -> str:
        return f"<{'entity' if self else 'destroyed entity'} {self._record.label}>"


def _read(name: str, entity: Entity) -> Any:
    record = entity._record
    world, variables = record.world, record.archetype.variables
    if record.row is REMOVED_ROW:
        raise record.missing_error()
    key = variables.get(name)
    column = world.columns[key] if key else world.transform.by_name.get(name)
    if column and type(value := column.cells[record.row]) is float:
        return value
    if name in world.layout.components and name not in variables:
        return world.stores[name].views[record.row]
    return record.id if name == "id" else copy_if_mutable(record.get(name))


# Python reaches `__getattr__` only after raising an exception, so the usual names are properties.
for _name in ("transform", *component_spec(Transform).fields, *READ_ONLY):
    setattr(Entity, _name, property(partial(_read, _name)))


def record(entity: object, world: "World | None" = None) -> Record:
    """The record behind a handle. Raises if the entity is removed, or is not in `world`."""
    if entity is None:
        raise MissingEntity("Expected an entity, and this is none. Test it first.")
    if not isinstance(entity, Entity):
        hint = " For esper's number, use game.entity(number)." * isinstance(entity, int)
        raise Invalid(f"{wrong_type('an entity', entity)}{hint}")
    found = entity._record
    if found.removed:
        raise found.missing_error()
    if world and found.world is not world:
        raise Invalid(f"'{found.label}' belongs to another game.")
    return found


def rows_by_variable(records: list[Record]) -> dict[str, Rows]:
    """For each variable's column key, the rows of the records that have the variable."""
    rows_by_key = defaultdict(list)
    for record in records:
        for key in record.archetype.variables.values():
            rows_by_key[key].append(record.row)
    return {key: np.array(rows) for key, rows in rows_by_key.items()}


def _local_pose_tuple(world: "World", row: int, rewind: float) -> tuple[Any, ...]:
    xs, ys, angles, scales, flips = world.pose_columns
    x, y, angle = xs.cells[row], ys.cells[row], angles.cells[row]
    if rewind:
        dx, dy, dangle = world.pose_deltas
        x, y = x - dx.cells[row] * rewind, y - dy.cells[row] * rewind
        angle -= dangle.cells[row] * rewind
    return x, y, angle, scales.cells[row], -1.0 if flips.cells[row] else 1.0


def local_pose(record: Record) -> Pose:
    return Pose(*_local_pose_tuple(record.world, record.row, 0))


def pose_of(record: Record | None, rewind: float = 0) -> Pose:
    """The world pose. `rewind`, from 0 to 1, interpolates back to the previous tick."""
    return Pose(*pose_tuple(record, rewind))


def world_point(
    entity: Entity, point: tuple[float, float] = (0, 0), ago: float = 0
) -> tuple[float, float, float]:
    """Where a point of an entity is in the world: x, y and elevation.

    With `ago` 1, it is where the point was before the last tick's motion. Teleports are not undone.
    """
    found = record(entity)
    pose, elevations = pose_of(found, ago), found.world.columns["elevation"].cells
    x, y = pose.apply(*point) if point[0] or point[1] else (0, 0)
    return pose.x + x, pose.y + y, sum(elevations[r.row] for r in found.self_and_ancestors())


def pose_tuple(record: Record | None, rewind: float) -> tuple[Any, ...]:
    """`pose_of` as a plain tuple, which is faster."""
    if record is None:
        return tuple(IDENTITY)
    world, row = record.world, record.row.__index__()
    pose = _local_pose_tuple(world, row, rewind)
    while record := record.parent:
        x, y, angle, scale, mirror = outer = _local_pose_tuple(world, record.row, rewind)
        if angle == 0 and scale == mirror == 1:  # the usual case: the parent only translates
            pose = x + pose[0], y + pose[1], *pose[2:]
        else:
            pose = tuple(Pose(*outer).compose(Pose(*pose)))
    return pose
