"""What a game writes to make things that the player works, and the events that they get."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from engine.errors import Invalid
from engine.features.ui.interface.rects import Dependent
from engine.schema.decorators import event
from engine.schema.field_types import Amount, Binding, ItemsType, Number, WholeNumber
from engine.schema.spec import KEPT
from engine.schema.values import LONGEST, ValueType
from engine.world.components import component

Level = Annotated[float, Number(-1e11, 1e11)]  # a column with a range can be watched


@component
class Widget(Dependent):
    """Makes it a button: the pointer, the keyboard and a gamepad can `click` it."""

    enabled: bool = True
    """False ignores the player."""
    focusable: bool = True
    """False leaves it to the pointer."""
    listening: bool = False
    """While true, the next key or button goes to it alone, as a `key` event, and ends this."""
    focused: Annotated[bool, KEPT] = False
    """Whether keys go to it."""
    hovered: Annotated[bool, KEPT] = False
    """Whether the pointer is over it."""
    pressed: Annotated[bool, KEPT] = False
    """Whether the mouse's button went down on it, and is still down."""


@component
class Menu(Dependent):
    """While it is the nearest visible menu, one of the widgets in it has the focus."""

    place: Annotated[tuple[int, ...], ItemsType(WholeNumber()), KEPT] = ()
    """Where in it the focus last was. It comes back there, or to the next widget."""


@component
class Toggle(Dependent):
    """Makes a widget's click turn something on or off."""

    beside: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.BOOL)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    value: bool = False
    """Whether it is on."""


class _Ranged(Dependent):
    __slots__ = ()
    value: Level = 0
    """Where it stands."""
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
    def part(self) -> float:
        span = self.high - self.low
        return min(max((self.value - self.low) / span, 0), 1) if span else 0


@component
class Slider(_Ranged):
    """Lets dragging, or left and right, choose a number. Its descendant `knob` travels the length
    of its own parent; with none, the widget's whole length counts."""

    beside: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.NUMBER)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    step: Amount = 0
    """It stops only this far apart. With 0 it stops anywhere, and a key moves it a twentieth."""
    grip: Annotated[float, KEPT] = 0
    """How far from the knob's middle it is held."""


@component
class Bar(_Ranged):
    """Follows a number, for its `look` rules to show."""

    bind: Annotated[str, Binding(ValueType.NUMBER, is_writable=False)] = ""
    """The number to follow: any expression."""


@component
class Field(Dependent):
    """Makes a widget take a line of text while it has the focus."""

    beside: ClassVar[str] = "widget"

    bind: Annotated[str, Binding(ValueType.TEXT)] = ""
    """What it shows and sets: anything that `<set>` can name."""
    value: str = ""
    """Its text."""
    most: Annotated[int, WholeNumber(1, LONGEST)] = 200
    """How many characters can be typed."""
    caret: Annotated[int, WholeNumber(0), KEPT] = 0
    """How many characters are before the caret."""


@event(needs="rect")
class Look:
    """A widget, bar or scroll is new, or something has changed that it may want to show."""

    lit: bool
    """Whether it has the focus, or the pointer is about to choose it."""
    part: float
    """From 0 to 1: where a slider or bar stands, whether a toggle is on, or how much of a scroll's
    content shows."""
    first: bool
    """Whether it is new, and so should not be animated."""


@event(needs="widget")
class Changed:
    """The player has changed a toggle, slider or field, and what it is bound to."""

    value: Any
    """The new value."""


@event(needs="field")
class Submit:
    """Enter was pressed in a field."""


@event(needs="menu")
class Cancel:
    """Escape, or a gamepad's B, was pressed in a menu."""


@event(needs="widget")
class Focus:
    """Keys now go to this widget."""


@event(needs="widget")
class Unfocus:
    """Keys no longer go to this widget."""
