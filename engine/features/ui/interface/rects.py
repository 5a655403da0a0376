"""The components of layout, and helpers for reading components."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from engine.errors import Invalid, suggest
from engine.schema.field_types import (
    Amount,
    ItemsType,
    Number,
    Pair,
    Size,
    ValueContext,
    WholeNumber,
)
from engine.schema.spec import INTERNAL, snake_case
from engine.schema.values import ValueType, type_of
from engine.world.components import component
from engine.world.entities import Record

C = TypeVar("C")
_ANCHORS = {
    "_".join(filter(None, [down, across])) or "center": (x / 2, y / 2)
    for y, down in enumerate(["top", "", "bottom"])
    for x, across in enumerate(["left", "", "right"])
}


class AnchorType(ItemsType):
    def accept(self, value: Any, place: ValueContext) -> tuple[Any, ...]:
        if isinstance(value, str) and (word := value.strip())[:1].isalpha():
            if word not in _ANCHORS:
                raise Invalid(f"'{word}' is not an anchor.{suggest(word, _ANCHORS)}")
            return _ANCHORS[word]
        return super().accept(value, place)


class SidesType(ItemsType):
    """A pair, where one number stands for both."""

    def takes(self, given: ValueType) -> bool:
        return given is ValueType.NUMBER or super().takes(given)

    def accept(self, value: Any, place: ValueContext) -> tuple[Any, ...]:
        if isinstance(value, str) and len(value.replace(",", " ").split()) == 1:
            value = f"{value} {value}"
        return super().accept([value] * 2 if type_of(value) is ValueType.NUMBER else value, place)


Anchor = Annotated[
    tuple[float, float], AnchorType(Number(), 2, "a side, a corner or two fractions")
]
Sides = Annotated[tuple[float, float], SidesType(Number(0), 2, "one number, or across and down")]


def try_get(record: Record | None, cls: type[C]) -> C | None:
    """An entity's component, or None if the entity is None, is destroyed or lacks it."""
    if record is None or not record.alive:
        return None
    store = record.world.store(cls)
    return store.views[record.row] if store.has(record.row) else None


def get(record: Record, cls: type[C]) -> C:
    """A component that the entity is known to have."""
    return record.world.store(cls).views[record.row]  # type: ignore[no-any-return]


def closest_with(record: Record | None, cls: type) -> Record | None:
    """The entity itself, or its nearest ancestor, that has a component."""
    return (
        next((r for r in record.self_and_ancestors() if try_get(r, cls)), None) if record else None
    )


def update(component: object, **values: Any) -> bool:
    """Sets only the fields that differ, to avoid needless layout. Returns whether any did."""
    changed = {name: value for name, value in values.items() if getattr(component, name) != value}
    for name, value in changed.items():
        setattr(component, name, value)
    return bool(changed)


class RequiresComponent:
    """The base of a component that needs another, named by `requires`, on the same entity."""

    __slots__ = ()
    requires: ClassVar[str] = "rect"

    @classmethod
    def check(cls, fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if cls.requires not in components:
            raise Invalid(f"<{snake_case(cls.__name__)}> needs a <{cls.requires}> beside it.")


@component
class Rect:
    """A rectangle, centred on the entity. It sizes the entity's shape, mask and sprite, and its
    text is aligned within it."""

    width: Amount | None = None
    """When absent, it fits its text, its image or the children that it lays out."""
    height: Amount | None = None
    """As `width`."""
    min_width: Amount = 0
    """With no `width`: how wide it is at least."""
    padding: Sides = (0, 0)
    """Room inside its edges."""
    anchor: Anchor | None = None
    """Pins it to a point of its parent's rectangle, or of the view: `center`, `top`, `bottom_left`
    and so on, or fractions such as `0.25 1`. It then takes no room in a layout."""
    margin: Sides = (0, 0)
    """With `anchor`: how far it stays from the edges."""
    cover: Size = (0, 0)
    """With `anchor`: its size, as fractions of what it is anchored to. A 0 keeps the usual one."""
    grow: Amount = 0
    """In a layout: its share of the room that is left over."""
    offset: Pair = (0, 0)
    """Moves it from where its anchor or a layout puts it. Tween this, and not `x` or `y`."""
    blocks: bool = False
    """Stops the pointer from reaching what is behind it, as a widget does."""
    actual_width: Annotated[Amount, INTERNAL] = 0
    """Its width as it was laid out."""
    actual_height: Annotated[Amount, INTERNAL] = 0
    """Its height as it was laid out."""
    shown: Annotated[str, INTERNAL] = ""
    """Whether it was hovered, pressed and so on at its last `look` event."""


@component
class Layout(RequiresComponent):
    """Puts the visible children that have a `<rect>` one after another, oldest first."""

    direction: Literal["column", "row"] = "column"
    """In a row, the entity's own text comes first."""
    gap: Amount = 0
    """Pixels between the children."""
    align: Literal["stretch", "start", "center", "end"] = "stretch"
    """How children are placed across the direction. A child with a set size is centred, not
    stretched."""
    justify: Literal["start", "center", "end"] = "start"
    """How children are placed along the direction, if there is room left over."""
    columns: Annotated[int, WholeNumber(1, 10_000)] | None = None
    """Makes a grid, with this many children to a line. Each column is as wide as its widest child.
    A grid runs downwards, whatever the `direction`."""


@component
class Scroll(RequiresComponent):
    """Lets the wheel and the focus scroll a `<layout>`'s children. Add a `<mask/>` to clip them."""

    requires: ClassVar[str] = "layout"

    at: Amount = 0
    """Pixels from the start. It cannot pass the end of the content."""
    step: Amount = 48
    """Pixels for a notch of the wheel."""
    most: Annotated[Amount, INTERNAL] = 0
    """The length that does not fit, and so the furthest that it can scroll."""


@component
class Popup(RequiresComponent):
    """Makes what a `tooltip` or `drag` rule spawns last as long as that tooltip or drag. It stays
    beside the widget, or with what is dragged, inside the view and above everything else."""

    side: Literal["right", "left", "top", "bottom", "center"] = "right"
    """Where it goes. With no room there, it takes another side."""
    gap: Amount = 0
    """Pixels between it and the widget."""
