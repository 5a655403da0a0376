"""The `r` that compiled expressions read: a `Run` for one entity, or a `Batch` for many."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.codegen import Expression
from engine.errors import OUT_OF_MEMORY, GameError, Invalid, Origin, Problem
from engine.geometry.pose import Pose
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import ValueContext
from engine.schema.values import copy_if_mutable
from engine.world.columns import Column, Index, rows_of
from engine.world.entities import Entity, Record, pose_of
from engine.world.hierarchy import poses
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
        *("resume_stack", "wake_tick", "remainder"),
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


class Batch(Run):
    """A run for many entities at once. `record` is the first, and a local may be an array."""

    __slots__ = ("count", "index")

    def __init__(self, outer: Run, index: Index, count: int, local_values: dict[str, Any]) -> None:
        first = outer.world.records[index.start if isinstance(index, slice) else index[0]]
        super().__init__(outer.scene, first, outer.other, outer.event, local_values, outer.spawner)
        self.index = index
        self.count = count

    def read(self, key: str) -> Any:
        return self.columns[key].array[self.index]

    def random(self) -> Any:
        return self.world.randoms(self.index)

    def poses(self) -> Pose:
        return poses(self.world, rows_of(self.index))

    def subset(self, chosen: Any) -> "Batch":
        """A batch of the entities at these indices within this batch."""
        if len(chosen) == self.count:
            return self
        index = self.index
        rows = chosen + index.start if isinstance(index, slice) else index[chosen]
        local_values = {
            name: value[chosen] if isinstance(value, np.ndarray) else value
            for name, value in self.locals.items()
        }
        return Batch(self, rows, len(chosen), local_values)

    def where(self, condition: Any) -> Any:
        return np.flatnonzero(np.broadcast_to(condition, self.count))

    def choose(self, condition: Any, yes: Callable[..., Any], no: Callable[..., Any]) -> Any:
        """Evaluates each branch for only the entities that take it."""
        true_at = self.where(condition)
        if len(true_at) in (0, self.count):
            return yes(self) if len(true_at) else no(self)
        false_at = self.where(np.logical_not(condition))
        if_true = yes(self.subset(true_at))
        result = np.empty(self.count, np.result_type(if_true))
        result[true_at], result[false_at] = if_true, no(self.subset(false_at))
        return result

    def records(self) -> list[Record]:
        records = self.world.records
        return [records[row] for row in rows_of(self.index).tolist()]

    def runs(self) -> list[Run]:
        arrays = {k: v.tolist() for k, v in self.locals.items() if isinstance(v, np.ndarray)}
        return [
            self.for_entity(record, **{name: values[at] for name, values in arrays.items()})
            for at, record in enumerate(self.records())
        ]

    def evaluate(self, expression: Expression) -> Any:
        """If NumPy raises, evaluates each entity singly, to get the exact result or error."""
        assert expression.columns
        random_states = self.world.random_states.array
        before = random_states[self.index].copy() if expression.traits.random else None
        try:
            with np.errstate(all="raise", under="ignore"):
                return expression.columns(self)
        except Exception:
            if before is not None:
                random_states[self.index] = before
        return np.array([run.evaluate(expression) for run in self.runs()])

    def store(self, column: Column, expression: Expression) -> None:
        """Evaluates an expression into a column. An invalid value is reported for its entity."""
        values = self.evaluate(expression)
        try:
            column.write(self.index, values)
        except Invalid:
            each = np.broadcast_to(values, self.count).tolist()
            for run, value in zip(self.runs(), each, strict=True):
                try:
                    column.set(run.record.row, value)
                except Invalid as error:
                    raise run.located_error(error, expression.origin) from None
