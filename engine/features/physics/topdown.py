"""The `<topdown>` character, and the system that turns its input into velocity."""

import cmath
import math
from collections.abc import Mapping
from typing import Annotated, Any

import esper
import numpy as np

from engine.features.graphics.screen import view_for
from engine.features.input.controls import AxisName
from engine.features.motion import Motion
from engine.features.physics.components import check_driver
from engine.render.view import LEVEL_LAYER
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Number
from engine.world.components import component
from engine.world.hierarchy import to_parent_space

AxisValue = Annotated[float, Number(-1, 1)]


@component
class Topdown:
    """A character that walks in any direction, and slides along walls. It needs a collider."""

    across: AxisName | None = None
    """The axis that moves it to the right on the screen, whatever the view."""
    down: AxisName | None = None
    """The axis that moves it down the screen."""
    speed: Amount = 200
    """Pixels a second, in any direction."""
    start_time: Amount = 0.08
    """Seconds to reach that speed, and to stop from it."""
    move_x: AxisValue = 0
    """With no axes, rules steer it by setting this: its input along the world's x, from -1 to 1."""
    move_y: AxisValue = 0
    """Its input along the world's y."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_driver("topdown", components)


@system(stage="motion", needs=Topdown, before=[Motion])
class TopdownControl(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Topdown)
        rows = store.group.rows
        fields = "move_x", "move_y", "speed", "start_time"
        x, y, speed, start_time = (store[name].array[rows] for name in fields)
        # Vectors are complex numbers.
        directions, axes = x + 1j * y, [store[name].array[rows] for name in ("across", "down")]
        for i in np.flatnonzero(axes[0].astype(bool) | axes[1].astype(bool)).tolist():
            stick = complex(*(world.input.axis(each[i]) if each[i] else 0 for each in axes))
            view = view_for(scene, world.records[rows[i]])
            angle = view.layer_camera(LEVEL_LAYER, scene.size)[2]
            directions[i] = stick * cmath.rect(1, math.radians(angle))
        target = to_parent_space(world, rows, directions / np.maximum(abs(directions), 1) * speed)
        velocity = world.columns["vx"].array[rows] + 1j * world.columns["vy"].array[rows]
        max_change = np.maximum(speed, abs(velocity)) * scene.dt / np.maximum(start_time, 1e-9)
        remaining = np.maximum(1 - max_change / np.maximum(abs(target - velocity), 1e-12), 0)
        velocity = target - (target - velocity) * remaining
        world.columns["vx"].write(rows, velocity.real)
        world.columns["vy"].write(rows, velocity.imag)
