"""A compiled rule, as the runtime sees it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from engine.compiler.attributes import TargetSelector
from engine.compiler.codegen import VARIABLE, Expression, Traits
from engine.errors import Origin, Problem
from engine.schema.field_types import FieldType


class Actions(Protocol):
    def run(self, run: Any) -> bool:
        """For one entity. True if it has begun to wait, and must be run again later."""

    def run_batch(self, batch: Any) -> None:
        """For many entities at once, on columns."""


@dataclass(eq=False)
class Rule:
    key: str  # stays the same when lines move
    order: int  # its number in the game; rules run in this order
    origin: Origin
    event: str
    body: Actions = field(init=False)
    traits: Traits = field(default_factory=Traits)
    id: str | None = None  # if it can be switched
    other: TargetSelector | None = None
    control: str | None = None
    after: Expression | None = None
    every: Expression | None = None
    captures: bool = False  # it sees locals from around its entity
    waits: bool = False
    destroys: bool = False
    batch_blocker: Problem | None = None  # why its result may depend on the order of its entities
    component: str | None = None  # without which its event never comes
    state: int = 0  # the number of the only one in which it is at work
    becomes: dict[str, Origin] = field(default_factory=dict)  # the states that it gives `self`
    arguments: list[tuple[FieldType, Any]] = field(default_factory=list)  # its actions' fixed ones

    @property
    def on_columns(self) -> bool:
        return self.batch_blocker is None

    @property
    def loops(self) -> bool:
        """Whether it starts again as soon as it has ended."""
        return self.event == "tick"

    @property
    def first_delay_is_computed(self) -> bool:
        delay = self.after or self.every
        return delay is not None and delay.constant is VARIABLE
