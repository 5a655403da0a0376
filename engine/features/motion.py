"""Moves every entity by its `vx`, `vy` and `spin`."""

from typing import Any

import esper
import numpy as np

from engine.runtime.clock import Clock
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.columns import Column

_SPEEDS = "vx", "vy", "spin"


@system(stage="motion", clock="both")
class Motion(esper.Processor):
    def __init__(self) -> None:
        # By velocity column: its version and its step column's, when both were all zeros.
        self._at_rest: dict[Column, tuple[int, int]] = {}
        self._row_count = -1
        # For x, y and angle: the position, velocity and step columns, then their rows in use.
        self._axes: list[tuple[Any, ...]] = []

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        if world.clock != "both":
            self._move_some(scene)
            return
        count = len(world.records)  # free rows have zero velocity, so they need no mask
        if count != self._row_count:  # only then can a column have a new array
            velocities = (world.columns[key] for key in _SPEEDS)
            axes = zip(world.pose_columns, velocities, world.pose_deltas, strict=False)
            self._axes = [(*axis, *(column.array[:count] for column in axis)) for axis in axes]
            self._row_count = count
        for position, speed, step, positions, speeds, steps in self._axes:
            speed_version, step_version = self._at_rest.get(speed, (-1, -1))
            if speed_version == speed.version and step_version == step.version:
                continue
            np.multiply(speeds, scene.dt, steps)
            if len(steps[:256].nonzero()[0]) or (steps != 0).any():  # the first is a fast path
                positions += steps
                position.version += 1
                step.version += 1
            else:
                step.version += step_version != step.version  # not if it was all zeros already
                self._at_rest[speed] = speed.version, step.version

    def _move_some(self, scene: SceneInstance) -> None:
        """Moves those whose clock is running. The rest keep their last step, to be drawn by."""
        world = scene.world
        rows = np.flatnonzero(scene.resource(Clock).runs_now(slice(None)))
        for key, position, step in zip(
            _SPEEDS, world.pose_columns, world.pose_deltas, strict=False
        ):
            steps = world.columns[key].array[rows] * scene.dt
            if steps.any() or step.array[rows].any():
                step.write(rows, steps)
                position.write(rows, position.array[rows] + steps)
