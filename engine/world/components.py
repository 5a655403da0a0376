"""Components. An instance is a view of its entity's row in the component's columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Annotated, Any, ClassVar, TypeVar, dataclass_transform, overload

import numpy as np

from engine.errors import Invalid, MissingEntity, suggest
from engine.schema.decorators import attach_spec
from engine.schema.field_types import (
    NO_CONTEXT,
    Amount,
    BoolType,
    FieldType,
    Number,
    Reference,
    ValueContext,
    non_optional,
)
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec, class_fields, snake_case, spec_of
from engine.schema.values import copy_if_mutable, to_literal, wrong_type
from engine.world.columns import Column, Index, RowGroup, is_unbounded, notify_watchers

C = TypeVar("C", bound=type)
_BOOL = BoolType()


class _RemovedRow:
    """The row of a removed entity. Indexing with it raises, so accessors need no check."""

    def __index__(self) -> int:
        raise MissingEntity("This entity has been destroyed, and can no longer be used.")


REMOVED_ROW: Any = _RemovedRow()


def column_key(component: str, field: str) -> str:
    return field if component == "transform" else f"{component}.{field}"


def make_columns(spec: Spec, unchecked_columns: list[Column] | None = None) -> list[Column]:
    """A component's columns, in field order."""
    prefix = column_key(spec.name, "")
    columns = [
        Column(prefix + name, field.field_type, unchecked_columns)
        for name, field in spec.fields.items()
    ]
    for at, others in spec.exclusive_positions:
        columns[at].exclusive_fields = [columns[other] for other in others]
    return columns


class ComponentView:
    """The base class of components. An instance with no entity has its own one-row columns."""

    __slots__ = ("_columns", "_context", "_row")
    __engine_spec__: ClassVar[Spec]

    def __init__(self, *arguments: Any, **named: Any) -> None:
        spec = self.__engine_spec__
        fields = {field.python_name: field for field in spec.fields.values()}
        if len(arguments) > len(fields):
            raise Invalid(f"{type(self).__name__} has only {len(fields)} field(s).")
        given = dict(zip(fields, arguments, strict=False)) | named
        for name in given.keys() - fields.keys():
            raise Invalid(f"{type(self).__name__} has no field '{name}'.{suggest(name, fields)}")
        for name, field in fields.items():
            if field.default is REQUIRED and name not in given:
                raise Invalid(f"{type(self).__name__} needs '{name}'.")
        self._make_standalone(
            [None if f.default is REQUIRED else f.default for f in fields.values()]
        )
        for name, value in given.items():
            setattr(self, name, value)

    def _make_standalone(self, stored: list[Any]) -> None:
        self._columns, self._context, self._row = make_columns(self.__engine_spec__), NO_CONTEXT, 0
        for column, value in zip(self._columns, stored, strict=True):
            column.cells = [copy_if_mutable(value)]

    def __repr__(self) -> str:
        if self._row is REMOVED_ROW:
            return f"<destroyed {type(self).__name__}>"
        names = [field.python_name for field in self.__engine_spec__.fields.values()]
        shown = ", ".join(f"{name}={to_literal(getattr(self, name))}" for name in names)
        return f"{type(self).__name__}({shown})"


def _accessor(position: int, field: FieldSpec) -> property:
    """The property for one field. Unbounded numbers skip validation until `World.sync`."""

    def get_plain(self: ComponentView) -> Any:
        return self._columns[position].cells[self._row]

    def set_number(self: ComponentView, value: Any) -> None:
        column = self._columns[position]
        try:
            column.cells[self._row] = value
        except TypeError:
            raise wrong_type(f"a number for '{field.name}'", value) from None
        if not column.unchecked:
            column.mark_unchecked()

    def get_stored(self: ComponentView) -> Any:
        return self._columns[position].cells[self._row.__index__()]

    def get_converted(self: ComponentView) -> Any:
        return field.field_type.to_python(self._columns[position].cells[self._row.__index__()])

    def set_checked(self: ComponentView, value: Any) -> None:
        self._columns[position].set(self._row.__index__(), value, self._context)

    is_plain = isinstance(field.field_type, Number | BoolType)  # stored as Python sees it
    setter = set_number if is_unbounded(field.field_type) else set_checked
    needs_converting = type(non_optional(field.field_type)).to_python is not FieldType.to_python
    getter = get_plain if is_plain else get_converted if needs_converting else get_stored
    return property(getter, setter)


@overload
def component(cls: C, /) -> C: ...
@overload
def component(
    *,
    holds: str = "",
    parent_has: Sequence[str] = (),
    on_create: Callable[[Any], None] | None = None,
) -> Callable[[C], C]: ...
@dataclass_transform()
def component(
    cls: Any = None,
    /,
    *,
    holds: str = "",
    parent_has: Sequence[str] = (),
    on_create: Callable[[Any], None] | None = None,
) -> Any:
    """A component: its typed, documented fields become an XML element and a set of columns.

    An optional static method `check(fields, components)` raises `Invalid` for a combination that
    cannot work. It receives the values written in XML, with `...` for each computed value.

    - `holds`: lets the element contain entities, which become children. It names a component
      that each of them gains.
    - `parent_has`: the entity's parent must have one of these components.
    - `on_create`: called with the records of new entities, once they have their initial values.
    """
    options = {"holds": holds, "parent_has": parent_has, "on_create": on_create}
    return _as_component(cls, options) if cls else lambda cls: _as_component(cls, options)


def _as_component(cls: C, options: dict[str, Any]) -> C:
    """Rebuilds the class with a property for each field and no `__dict__`."""
    fields = class_fields(cls)
    draw_takes = str(getattr(getattr(cls, "draw", None), "__annotations__", ""))
    if re.search(r"engine[\w.]*\.Canvas", draw_takes) and "opacity" not in fields:
        raise Invalid(f"To be drawn, {cls.__name__} must extend engine.Drawable.")
    dropped = {"__dict__", "__weakref__", "__dataclass_fields__"}
    members = {name: member for name, member in vars(cls).items() if name not in dropped}
    if is_dataclass(cls):  # it or a base class is a dataclass, as esper's usually are
        generated = "__init__", "__eq__", "__hash__", "__repr__"
        members |= {name: getattr(ComponentView, name) for name in generated}
    members |= {f.python_name: _accessor(i, f) for i, f in enumerate(fields.values())}
    members |= {"__slots__": (), "__qualname__": cls.__qualname__}
    bases = tuple(base for base in cls.__bases__ if base is not object)
    rebuilt: Any = type(
        cls.__name__, bases if issubclass(cls, ComponentView) else (*bases, ComponentView), members
    )
    for member in members.values():  # point `super()` at the rebuilt class
        for cell in getattr(member, "__closure__", None) or ():
            if "__class__" in member.__code__.co_freevars and cell.cell_contents is cls:
                cell.cell_contents = rebuilt
    attach_spec(rebuilt, Spec(Role.COMPONENT, snake_case(cls.__name__), rebuilt, fields, options))
    return rebuilt  # type: ignore[no-any-return]


class ComponentViews(dict[int, Any]):
    """Component instances by row, created on first use. None for a row without the component."""

    def __init__(self, store: "ComponentStore") -> None:
        self._store = store

    def __missing__(self, row: int) -> Any:
        store, row = self._store, row.__index__()
        if not store.has(row):
            return None
        view = self[row] = object.__new__(store.type)
        view._columns, view._context, view._row = store.columns, store.context, row
        return view


class ComponentStore:
    """One component's columns in one world, and the rows that have it."""

    def __init__(
        self,
        spec: Spec,
        group: RowGroup,
        context: ValueContext,
        used_stores: list["ComponentStore"],
        unchecked_columns: list[Column],
    ) -> None:
        self.spec = spec
        self.type: type[ComponentView] = spec.target
        self.columns, self.context = make_columns(spec, unchecked_columns), context
        self.by_name: Mapping[str, Column] = dict(zip(spec.fields, self.columns, strict=True))
        self.group, self._serials = group, group.serials
        self._used_stores = used_stores  # the world's list; the first `reserve` adds this store
        self.capacity = 0
        self.views = ComponentViews(self)
        self.present = Column("present", _BOOL)

    def __getitem__(self, name: str) -> Column:
        return self.by_name[name]

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            if not self.capacity:
                self._used_stores.append(self)
            self.capacity = capacity
            for column in (self.present, *self.columns):
                column.reserve(capacity)

    def has(self, row: int) -> bool:
        return row < self.capacity and self.present.cells[row]

    def clear(self, rows: list[int]) -> None:
        """Clears the rows of removed entities, and invalidates their views."""
        present = self.present.cells
        for row in rows:
            present[row] = False
        for row in self.views.keys() & rows if self.views else ():
            self.views.pop(row)._row = REMOVED_ROW

    def has_each(self, index: Index) -> Any:
        """For each row, whether it has the component."""
        self.present.reserve(len(self._serials.array))
        return self.present.array[index]

    def all_have(self, index: Index) -> bool:
        self.reserve(len(self._serials.array))
        return bool(self.present.array[index].all())

    def watch(self, *names: str) -> set[int]:
        """Returns a set that collects changed rows. The caller clears it.

        A row is added when a named field is set, or the component is added or removed. The set
        starts with every row that has the component.
        """
        changed = set(np.flatnonzero(self.present.array).tolist())
        for name in names:
            assert not is_unbounded(self[name].field_type), f"views tell no watcher of '{name}'"
            self[name].watchers.append(changed)
        return changed

    def unwatch(self, changed: set[int]) -> None:
        for column in self.columns:
            column.watchers[:] = [each for each in column.watchers if each is not changed]

    def attach(self, view: ComponentView, row: int) -> ComponentView:
        """Gives a row the component, with a view's values. Another entity's view is copied."""
        for column, source in zip(self.columns, view._columns, strict=True):
            value = copy_if_mutable(source.cells[view._row])
            needs_check = is_unbounded(column.field_type) or isinstance(
                non_optional(column.field_type), Reference
            )
            column.put(
                row,
                column.field_type.accept(value, self.context) if needs_check else value,
            )
        if view._context.names is not None:  # it is already attached to an entity
            view = object.__new__(self.type)
        view._columns, view._context, view._row = self.columns, self.context, row
        self.views[row], self.present.cells[row] = view, True
        self.group.add([row])
        return view

    def detach(self, row: int) -> None:
        """Removes a row's component. The view keeps its values, and can go to another entity."""
        view = self.views[row]
        del self.views[row]
        view._make_standalone([column.cells[row] for column in self.columns])
        self.present.cells[row] = False
        self.remove_from_group([row])

    def remove_from_group(self, rows: list[int]) -> None:
        self.group.remove(rows)
        notify_watchers(self.columns, rows)


def component_spec(cls: type) -> Spec:
    spec = spec_of(cls)
    if spec is None or spec.role is not Role.COMPONENT:
        raise Invalid(f"{cls!r} is not marked with @engine.component.")
    return spec


@component
class Transform:
    """The attributes of every entity. Position, angle and speed are relative to its parent."""

    x: float = 0
    """Pixels from the left. Setting it teleports, but a collider's small step can hit things."""
    y: float = 0
    """Pixels from the top. Setting it teleports in the same way."""
    angle: float = 0
    """Degrees clockwise."""
    scale: Amount = 1
    """How large it and its children are drawn and collide."""
    flip_x: bool = False
    """Mirrors it and its children, left to right."""
    vx: float = 0
    """Pixels a second to the right."""
    vy: float = 0
    """Pixels a second down."""
    spin: float = 0
    """Degrees a second clockwise."""
    elevation: float = 0
    """How high it is drawn above the ground or its parent, in a view with height."""
    layer: Annotated[str, Reference("layer")] | None = None
    """The layer it is drawn on. When absent, its parent's, or `main`."""
    z: float = 0
    """Higher is drawn later within a layer. It adds to the parent's."""
    visible: bool = True
    """Whether it and its children are drawn."""
