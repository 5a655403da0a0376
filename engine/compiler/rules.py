"""A compiled rule, as the runtime sees it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from engine.compiler.attributes import TargetSelector
from engine.compiler.codegen import NOT_CONSTANT, Expression, Traits
from engine.errors import Origin, Problem
from engine.schema.field_types import FieldType

ANYTHING = "*"  # in `Rule.changes`


class Actions(Protocol):
    def run(self, run: Any) -> bool:
        """Runs for one entity. Returns True if it is now waiting, and must be resumed later."""

    def run_batch(self, batch: Any) -> None:
        """Runs for many entities at once, on columns."""


@dataclass(eq=False)
class Rule:
    key: str  # an identifier for saves, which survives edits that move lines
    order: int  # its number in the game; rules run in this order
    origin: Origin
    event: str
    body: Actions = field(init=False)
    traits: Traits = field(default_factory=Traits)
    id: str | None = None  # set only if a `<switch>` may name it
    other: TargetSelector | None = None  # the `with` filter
    # `other` must match one of these selectors for it to do anything. None if any might do.
    other_selectors: frozenset[str] | None = None
    control: str | None = None
    consumes: bool = False  # it keeps a press from every other rule
    after: Expression | None = None
    every: Expression | None = None
    captures: bool = False  # it can use locals from around its entity, such as a `<repeat>`'s
    captured: frozenset[str] = frozenset()  # those of them that it uses
    waits: bool = False
    scales_time: bool = False  # it sets `scene.time_scale`, and so keeps real time
    holds_time: bool = False  # it waits after setting that, as a hit-stop does
    destroys: bool = False
    # What it may change besides `self` and what it creates: the names of other entities' fields and
    # components, variables such as "game.score", or ANYTHING.
    changes: set[str] = field(default_factory=set)
    edits: set[str] = field(default_factory=set)  # the lists and tables that it changes in place
    batch_blocker: Problem | None = None  # why it cannot run as a batch
    component: str | None = None  # the component that an entity needs to receive the event
    state: int = 0  # the number of the `<state>` that it is in, or 0
    becomes: dict[str, Origin] = field(default_factory=dict)  # the states that it puts `self` in
    # Each action argument's type and `constant`, to find the files and templates that it uses.
    arguments: list[tuple[FieldType, Any]] = field(default_factory=list)

    def may_run_with(self, selectors: frozenset[str]) -> bool:
        """Whether it may do anything when `other` is an entity that matches these selectors."""
        return self.other_selectors is None or not self.other_selectors.isdisjoint(selectors)

    def may_share(self, names: frozenset[str]) -> bool:
        """Whether a local can hold a stored list or table itself, and not a copy.

        `names` are the local's, and those on the path to the value. None may change during a run.
        """
        is_opaque = self.waits or ANYTHING in self.changes or self.traits.calls_plugin
        return not is_opaque and self.edits.isdisjoint(names)

    @property
    def loops(self) -> bool:
        """Whether the rule starts again as soon as it has ended."""
        return self.event == "tick"

    @property
    def first_delay_is_computed(self) -> bool:
        delay = self.after or self.every
        return delay is not None and delay.constant is NOT_CONSTANT
