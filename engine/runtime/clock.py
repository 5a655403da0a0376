"""A scene's time scale: how many steps the scene takes in each tick, and what keeps real time.

A step is always `dt` long, so play is the same at any scale. Slow motion leaves out steps, and the
renderer interpolates across the gap. Timers and tweens are all filed by the scene's steps, so those
that keep real time are shifted by one for each step that is left out or added.
"""

from functools import cached_property
from typing import Any

import numpy as np

from engine.runtime.scene import SceneInstance
from engine.schema.decorators import saved
from engine.schema.field_types import NO_CONTEXT, Number
from engine.world.columns import Index, RowGroup
from engine.world.entities import Record
from engine.world.hierarchy import ancestors

_CATCH_UP = 0.1  # steps a tick, by which the picture regains its lead at full speed
_MAX_REWIND = 2  # steps; frames further back than one step are extrapolated


@saved
class Clock:
    """One scene's time scale at work."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.is_scalable = "time_scale" in scene.program.catalog.core_settings
        self.lead = 0.0  # how far the scene is ahead of its scaled time, from 0 up to 1 step
        self.pace = 1.0  # the steps of scaled time that the last tick covered
        self.skipped = 0  # the scene's ticks so far, less its steps
        self.real_rows: Any = None  # by row, whether it keeps real time; see `find_real_rows`
        self._on_screen: Any = None
        self._version: object = None

    @property
    def scale(self) -> float:
        return self.world.scene_variables.stored["time_scale"] if self.is_scalable else 1.0

    @property
    def real_time(self) -> float:
        """The scene's `time` as it would be with no scale."""
        return self.world.time + self.skipped * self.world.dt

    def advance(self) -> int:
        """Moves on by a tick. Returns how many steps the scene must take in it."""
        scale = self.scale
        self.pace = 1 + min(self.lead, _CATCH_UP) if scale == 1 else scale
        steps, lead = divmod(round(self.lead - self.pace, 9), 1)
        self.lead = round(lead, 9)
        return -int(steps)

    def rewind(self, progress: float) -> float:
        """How many steps a frame is behind the scene, with `progress` of the last tick shown."""
        return min(self.lead + (1 - progress) * self.pace, _MAX_REWIND)

    def find_real_rows(self) -> Any:
        """Updates `real_rows`: those on a screen layer, but for any that the scene's steps move."""
        world, program = self.world, self.scene.program
        layers, count = world.columns["layer"], len(world.records)
        if self._version != (version := (layers.version, world.parents.version, count)):
            names = layers.array[:count].copy()
            for nested, parents in ancestors(world, world.transform.group.rows):
                rows = world.transform.group.rows[nested]
                names[rows] = np.where(np.equal(names[rows], None), names[parents], names[rows])  # type: ignore[call-overload]
            screens = [layer.name for layer in program.layers if layer.space == "screen"]
            self._version, self._on_screen = version, np.any([names == n for n in screens], axis=0)
        self.real_rows = self._on_screen & world.transform.has_each(slice(0, count))
        for group in self._moved_in_steps:
            if group.count:
                self.real_rows[group.index] = False
        return self.real_rows

    @cached_property
    def _moved_in_steps(self) -> set[RowGroup]:
        """The rows of each component whose system moves things, such as a collider or a route."""
        systems = (spec.options for spec in self.scene.program.registry.systems_in_order)
        return {
            self.world.rows_with(each["needs"])
            for each in systems
            if each["needs"] and each["stage"] in ("motion", "physics") and each["clock"] == "scene"
        }

    def is_real(self, record: Record) -> bool:
        """Whether an entity keeps real time. Call `find_real_rows` first."""
        return (
            record.alive and record.row < len(self.real_rows) and bool(self.real_rows[record.row])
        )

    def runs_now(self, rows: Index) -> Any:
        """For each row, whether its clock is running. For ticks in which only one clock does."""
        return self.find_real_rows()[rows] == (self.world.clock == "real")

    def dt(self, index: Index) -> Any:
        """The seconds that pass now for these rows: one number, or one for each."""
        dt = self.world.dt
        return dt if self.world.clock == "both" else self.runs_now(index) * dt

    @property
    def state(self) -> list[float] | None:
        state = [self.lead, self.pace, self.skipped]
        return None if state == [0, 1, 0] else state

    def restore(self, state: list[float]) -> None:
        lead, pace, skipped = state
        self.skipped = int(Number().accept(skipped, NO_CONTEXT))
        if self.is_scalable:
            self.lead = Number(0, 1).accept(lead, NO_CONTEXT) % 1
            self.pace = Number(0).accept(pace, NO_CONTEXT)
