"""Moves every entity by its `vx`, `vy` and `spin`."""

from typing import Any

import esper
import numpy as np

from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.columns import Column


@system(stage="motion")
class Motion(esper.Processor):
    def __init__(self) -> None:
        # By velocity column: its version and its step column's, when both were all zeros.
        self._at_rest: dict[Column, tuple[int, int]] = {}
        self._row_count = -1
        # For x, y and angle: the position, velocity and step columns, then their rows in use.
        self._axes: list[tuple[Any, ...]] = []

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        count = len(world.records)  # free rows have zero velocity, so they need no mask
        if count != self._row_count:  # only then can a column have a new array
            velocities = (world.columns[key] for key in ("vx", "vy", "spin"))
            axes = zip(world.pose_columns, velocities, world.pose_deltas, strict=False)
            self._axes = [(*axis, *(column.array[:count] for column in axis)) for axis in axes]
            self._row_count = count
        for position, speed, step, positions, speeds, steps in self._axes:
            if self._at_rest.get(speed) == (speed.version, step.version):
                continue
            np.multiply(speeds, scene.dt, steps)
            step.version += 1
            if len(steps[:256].nonzero()[0]) or steps.any():  # the short test is a fast path
                positions += steps
                position.version += 1
            else:
                self._at_rest[speed] = speed.version, step.version
