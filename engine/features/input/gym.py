"""The `<gym>` element, which tells `engine.gym` how an agent plays the game."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.errors import Invalid
from engine.schema.decorators import declaration
from engine.schema.field_types import Amount, Binding, ItemsType, Name, Reference, WholeNumber
from engine.schema.values import ValueType

PIXELS = ItemsType(WholeNumber(1, 4096), 2, "width and height")
_ListExpression = Annotated[str, Binding(ValueType.LIST, False)]
_NumberExpression = Annotated[str, Binding(ValueType.NUMBER, False)]
_Condition = Annotated[str, Binding(ValueType.ANY, False)]


@declaration
class Gym:
    """Makes the game a Gymnasium environment: an agent's actions, observation and reward."""

    name: Name = "main"
    """Tells it from the game's other environments."""
    scene: Annotated[str, Reference("scene")] | None = None
    """Where an episode begins. The game's first scene when absent."""
    controls: Annotated[tuple[str, ...], ItemsType(Reference("control"), label="controls")] = ()
    """The controls that the agent can hold."""
    axes: Annotated[tuple[str, ...], ItemsType(Reference("axis"), label="axes")] = ()
    """The axes that the agent can steer."""
    continuous: bool = False
    """Makes an action an array of numbers from -1 to 1, in place of one choice among several."""
    observation: _ListExpression | None = None
    """A list of numbers that the agent sees, of the same length on every step."""
    pixels: Annotated[tuple[int, int], PIXELS] | None = None
    """Shows the agent the picture at this size, in place of `observation`."""
    score: _NumberExpression | None = None
    """A running total. Each step is rewarded with how much the total rose."""
    reward: _NumberExpression | None = None
    """Added to the reward on every step."""
    end: _Condition | None = None
    """Ends the episode when it is true. So does `<quit>`."""
    seconds: Amount | None = None
    """Cuts an episode short after this much of the game's time."""
    ticks: Annotated[int, WholeNumber(1, 1000)] = 1
    """How many ticks each action is held for."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not fields.keys() & {"controls", "axes"}:
            raise Invalid("<gym> needs 'controls' or 'axes', or the agent could do nothing.")
        if len(fields.keys() & {"observation", "pixels"}) != 1:
            raise Invalid("<gym> takes one of 'observation' and 'pixels'.")
