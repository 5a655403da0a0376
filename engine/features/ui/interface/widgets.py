"""The widgets' components, and the events that widgets get."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from engine.errors import Invalid
from engine.features.ui.interface.rects import RequiresComponent
from engine.schema.decorators import event, shared_fields
from engine.schema.field_types import (
    Amount,
    Binding,
    EntityType,
    Fraction,
    ItemsType,
    Number,
    Reference,
    TextType,
    WholeNumber,
)
from engine.schema.spec import INTERNAL
from engine.schema.values import MAX_LENGTH, ValueType
from engine.world.components import component

# Bounded, since changes can be watched only in a column that has a range.
Level = Annotated[float, Number(-1e11, 1e11)]


@component
class Widget(RequiresComponent):
    """Makes an entity a button: the pointer, the keyboard and a gamepad can `click` it."""

    enabled: bool = True
    """False ignores the player."""
    focusable: bool = True
    """If false, only the pointer can use it."""
    listening: bool = False
    """While true, the next key or button goes only to this widget, as a `key` event. That sets this
    back to false."""
    focused: Annotated[bool, INTERNAL] = False
    """Whether it has the keyboard focus."""
    hovered: Annotated[bool, INTERNAL] = False
    """Whether the pointer is over it."""
    pressed: Annotated[bool, INTERNAL] = False
    """Whether the mouse's button went down on it, and is still down."""


@component
class Menu(RequiresComponent):
    """While this is the frontmost visible menu, one of the widgets in it has the focus."""

    modal: bool = False
    """While it is visible, the game's controls and axes are at rest, and `key` rules do not run."""
    allow: Annotated[tuple[str, ...], ItemsType(TextType(), label="controls")] = ()
    """With `modal`: controls that still work, such as `pause`."""
    confirm: Annotated[str, Reference("control")] | None = None
    """With `modal`: a control that clicks, as Enter does."""
    place: Annotated[tuple[int, ...], ItemsType(WholeNumber()), INTERNAL] = ()
    """Which of its widgets last had the focus. The focus returns there, or to the next widget."""


@component
class Toggle(RequiresComponent):
    """Makes a widget's click turn something on or off."""

    requires: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.BOOL)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    value: bool = False
    """Whether it is on."""


@shared_fields
class _Ranged(RequiresComponent):
    __slots__ = ()
    value: Level = 0
    """The current value."""
    low: Level = 0
    """The value at its start."""
    high: Level = 1
    """The value at its end."""

    @classmethod
    def check(cls, fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        super().check(fields, components)
        low, high = fields.get("low", 0), fields.get("high", 1)
        if ... not in (low, high) and low > high:
            raise Invalid(f"'low' is {low:g}, which is more than 'high', {high:g}.")

    @property
    def fraction(self) -> float:
        span = self.high - self.low
        return min(max((self.value - self.low) / span, 0), 1) if span else 0


@component
class Slider(_Ranged):
    """Lets dragging, or left and right, choose a number. The track is the parent of the descendant
    named `knob`, or the whole widget if there is no knob."""

    requires: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.NUMBER)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    step: Amount = 0
    """The spacing of the values that it snaps to. With 0 it does not snap, and a key moves it a
    twentieth of its range."""
    grip: Annotated[float, INTERNAL] = 0
    """During a drag, the pointer's distance from the middle of the knob."""


@component
class Bar(_Ranged):
    """Follows a number, for its `look` rules to show."""

    bind: Annotated[str, Binding(ValueType.NUMBER, is_writable=False)] = ""
    """The number to follow: any expression."""
    level: Annotated[Any, EntityType()] = None
    """An entity with an anchored `<rect>`, whose `cover` then follows the bar. This is far quicker
    than a `look` rule."""
    seconds: Amount = 0.15
    """How long the `level` takes to catch up."""
    eased_from: Annotated[Fraction, INTERNAL] = 0
    """Where the `level` stood when the value last changed."""
    eased_to: Annotated[Annotated[float, Number(-1, 1)], INTERNAL] = -1
    """Where the `level` is going, or -1 before it is first shown."""
    eased_part: Annotated[Fraction, INTERNAL] = 1
    """How much of `seconds` has passed."""


@component
class Field(RequiresComponent):
    """Makes a widget take a line of text while it has the focus. The pointer places the caret in
    the descendant named `line`, which should show that text."""

    requires: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.TEXT)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    value: str = ""
    """Its text."""
    most: Annotated[int, WholeNumber(1, MAX_LENGTH)] = 200
    """How many characters can be typed."""
    caret: Annotated[int, WholeNumber(0), INTERNAL] = 0
    """How many characters are before the caret."""
    selected: Annotated[int, WholeNumber(), INTERNAL] = 0
    """How many characters are selected after the caret, or if negative, before it."""


@component
class Slot(RequiresComponent):
    """Makes a widget hold a value, which the player can drag to another slot."""

    requires: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.ANY)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    value: Any = ""
    """What it holds. It is empty if that is `''`, `none`, 0, false, `[]` or `[:]`."""
    accepts: Annotated[str, Binding(ValueType.ANY, False, event="drop", local="item")] = ""
    """A condition for taking the value `item` from the slot `other`. When absent, it takes any."""
    swap: bool = True
    """A drop exchanges the values of two slots, if this is true of both. Otherwise only `drop`
    rules act."""
    draggable: bool = True
    """If false, nothing can be taken from it, and Enter clicks it."""
    held: Annotated[bool, INTERNAL] = False
    """Whether its value is being dragged."""
    refusing: Annotated[bool, INTERNAL] = False
    """Whether it would refuse what is being dragged."""
    last_read: Annotated[Any, INTERNAL] = None
    """What `bind` last gave, in a list of one, to tell when a rule has set `value`."""


@event(needs="rect")
class Look:
    """A widget, bar or scroll is new or has changed state. Rules for this event restyle it."""

    lit: bool
    """Whether to highlight it: it has the focus, or the pointer is over it and could choose it."""
    part: float
    """From 0 to 1: where a slider or bar stands, whether a toggle is on, or how much of a scroll's
    content shows."""
    first: bool
    """Whether it is new, and so should not be animated."""


@event(needs="widget")
class Changed:
    """The player has changed a toggle, slider, field or slot, and what it is bound to."""

    value: Any
    """The new value."""


@event(needs="field")
class Submit:
    """Enter was pressed in a field."""


@event(needs="slot")
class Drag:
    """The player has picked up this slot's value. Spawn a `<popup>` to show it being carried."""

    gives_way = True


@event(needs="slot", has_other=True)
class Drop:
    """This slot has accepted a value from the slot `other`. Any swap has been made."""

    gives_way = True

    value: Any
    """What was dropped."""


@event(needs="slot")
class DragEnd:
    """The drag that began at this slot is over."""

    gives_way = True

    result: str
    """`dropped`; `refused` by a slot; `outside` every panel and widget; or `cancelled`."""
    value: Any
    """What was dragged."""


@event(needs="widget")
class Tooltip:
    """The pointer or the focus has come to this widget, or to a slot with something in it. Spawn a
    `<popup>` to explain it."""

    gives_way = True


@event(needs="menu")
class Cancel:
    """Escape, or a gamepad's B, was pressed in a menu."""


@event(needs="widget")
class Focus:
    """Keys now go to this widget."""


@event(needs="widget")
class Unfocus:
    """Keys no longer go to this widget."""
