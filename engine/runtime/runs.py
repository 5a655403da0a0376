"""`Run`, the `r` that the scalar form of an expression reads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from engine.compiler.codegen import Expression
from engine.errors import OUT_OF_MEMORY, GameError, Invalid, Origin, Problem
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import ValueContext
from engine.schema.values import copy_if_mutable
from engine.world.entities import Entity, Record, pose_of
from engine.world.operations import copy_if_same_type
from engine.world.world import nearest_tick

MIN_BATCH_SIZE = 24  # with fewer entities, NumPy's overhead makes a batch slower
MIN_SPAWN_BATCH_SIZE = 10  # a spawn costs more than a rule, so a batch pays sooner
NO_DATA: Mapping[str, Any] = {}
_CAUSES = {
    ZeroDivisionError: "Division by zero.",
    MemoryError: OUT_OF_MEMORY,
    OverflowError: "The number is too large.",
    ValueError: "This has no answer among the numbers, like the root of a negative.",
    TypeError: "A value has the wrong type here.",
}


class Context(NamedTuple):
    """Where an action is running."""

    entity: Entity | Any  # typed so, an action that needs `self` need not test for None
    """`self`, or None in a rule of the scene or the game."""
    other: Entity | Any
    event: Mapping[str, Any]

    def subjects(self, targets: list[Entity] | None) -> list[Entity]:
        """An action's `target`, or `self` if it has none."""
        if targets is not None:
            return targets
        if self.entity is None:
            raise Invalid("There is no 'self' here, so this needs a 'target'.")
        return [self.entity]


class Run:
    """One execution of a rule for one entity, with its event and locals. It can be suspended."""

    __slots__ = (
        *("scene", "game", "world", "columns", "record", "spawner", "other", "event", "locals"),
        *("resume_stack", "wake_tick", "remainder", "caller_locals"),
    )

    def __init__(
        self,
        scene: SceneInstance,
        record: Record,
        other: Record | None = None,
        event: Mapping[str, Any] = NO_DATA,
        local_values: dict[str, Any] | None = None,
        spawner: Record | None = None,
    ) -> None:
        self.scene = scene
        self.game = scene.game
        self.world = scene.world
        self.columns = scene.world.columns
        self.record = record
        self.spawner = spawner
        self.other = other
        self.event = event
        self.locals = {} if local_values is None else local_values
        # While it waits: each enclosing step's position, innermost first. Plain data, for saves.
        self.resume_stack: list[Any] = []
        self.wake_tick = 0
        self.remainder = 0.0  # the rounding error of its waits so far, in ticks
        # The locals outside each call that it is running, as a linked list: (locals, rest).
        self.caller_locals: Any = None

    @property
    def state(self) -> list[Any]:
        """What a snapshot needs of a waiting run."""
        return [self.other, self.event, self.locals, self.resume_stack, self.remainder]

    @staticmethod
    def restored(scene: SceneInstance, record: Record, wake_tick: int, state: list[Any]) -> "Run":
        other, event, local_values, resume, remainder = state
        run = Run(scene, record, other, event, local_values)
        run.resume_stack, run.wake_tick, run.remainder = resume, wake_tick, remainder
        return run

    @property
    def context(self) -> Context:
        entity = self.record.handle if self.record.id else None
        return Context(entity, self.other.handle if self.other else None, self.event)

    def for_entity(self, record: Record, /, **more_locals: Any) -> "Run":
        """A run for another entity, with the same event and locals."""
        local_values = self.locals | more_locals if more_locals else self.locals
        return Run(self.scene, record, self.other, self.event, local_values, self.spawner)

    def get(self, name: str) -> Any:
        try:
            return self.locals[name]
        except KeyError:
            raise Invalid(f"'{name}' has no value yet: what sets it has not run.") from None

    def set(self, name: str, value: Any, context: ValueContext) -> None:
        self.locals[name] = copy_if_same_type(name, self.get(name), value)

    @property
    def now(self) -> int:
        """The tick by which waits are timed."""
        return self.world.tick

    def postpone(self, ticks: int) -> None:
        """Moves a waiting run's wake-up, and the deadline that its innermost step holds."""
        self.wake_tick += ticks
        if type(self.resume_stack[0]) in (int, float):
            self.resume_stack[0] += ticks

    def ticks_to_wait(self, seconds: float) -> int:
        """At least 1. The rounding error carries over, so that a series of waits does not drift."""
        ticks, self.remainder = nearest_tick(self.world.exact_ticks(seconds) + self.remainder)
        return ticks

    def mark_changed(self, name: str) -> None:
        """Does nothing, since nothing watches a local."""

    def random(self) -> Any:
        return self.world.random(self.record.row)

    pose_of = staticmethod(pose_of)

    def evaluate(self, expression: Expression) -> Any:
        try:
            return expression.scalar(self)
        except Exception as error:
            raise self.located_error(error, expression.origin) from error

    def located_error(self, error: Exception, origin: Origin | None) -> Exception:
        """Adds the line and entity to an author's mistake. An engine bug is returned unchanged."""
        who = f"In '{self.record.label}': " if self.record.id else ""
        during = f" ({who.replace('In', 'for').replace(':', ',')}from {origin})" if origin else ""
        if located := self.game.program.registry.locate_in_plugin(error, during):
            return located
        cause = str(error) if isinstance(error, Invalid) else _CAUSES.get(type(error))
        return GameError(Problem(who + cause, origin)) if cause else error


def copy_captured_locals(record: Record) -> dict[str, Any]:
    values = dict(record.captured_locals or ())
    for name, value in values.items():
        if type(value) is not float:
            values[name] = copy_if_mutable(value)
    return values
