"""Moves every entity by its `vx`, `vy` and `spin`."""

import esper
import numpy as np

from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system


@system(stage="motion")
class Motion(esper.Processor):
    def __init__(self) -> None:
        # By velocity column: its version and its step column's, when both were all zeros.
        self._at_rest: dict[str, tuple[int, int]] = {}

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        count = len(world.records)  # free rows have zero velocity, so they need no mask
        keys = ("x", "vx"), ("y", "vy"), ("angle", "spin")
        for (position_key, speed_key), step in zip(keys, world.pose_deltas, strict=True):
            position, speed = world.columns[position_key], world.columns[speed_key]
            if self._at_rest.get(speed_key) == (speed.version, step.version):
                continue
            steps = np.multiply(speed.array[:count], scene.dt, out=step.array[:count])
            step.version += 1
            if np.count_nonzero(steps[:256]) or steps.any():  # the short test is a fast path
                position.array[:count] += steps
                position.version += 1
            else:
                self._at_rest[speed_key] = speed.version, step.version
