"""A character that is seen from above."""

import cmath
import math
from collections.abc import Mapping
from typing import Annotated, Any

import esper
import numpy as np

from engine.features.graphics.camera import view_of
from engine.features.input.controls import AxisName
from engine.features.motion import Motion
from engine.features.physics.components import check_driver
from engine.render.view import LEVEL
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Number
from engine.world.components import component
from engine.world.hierarchy import in_parents_terms

Lean = Annotated[float, Number(-1, 1)]


@component
class Topdown:
    """A character that walks in any direction, and slides along walls. It needs a collider."""

    across: AxisName | None = None
    """The axis that moves it to the right on the screen, whatever the view."""
    down: AxisName | None = None
    """The one that moves it down."""
    speed: Amount = 200
    """Pixels a second, in any direction."""
    start_time: Amount = 0.08
    """Seconds to reach that speed, and to stop from it."""
    move_x: Lean = 0
    """With no axes, rules steer it by setting this, in the world's own directions."""
    move_y: Lean = 0
    """The same, along y."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_driver("topdown", components)


@system(stage="motion", needs=Topdown, before=[Motion])
class Walking(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Topdown)
        rows = store.group.rows
        x, y, speed, time = (
            store[n].array[rows] for n in ("move_x", "move_y", "speed", "start_time")
        )
        wishes, names = x + 1j * y, [store[name].array[rows] for name in ("across", "down")]
        for at in np.flatnonzero(names[0].astype(bool) | names[1].astype(bool)).tolist():
            stick = complex(*(world.input.axis(each[at]) if each[at] else 0 for each in names))
            angle = view_of(scene).of_layer(LEVEL, scene.size)[2]
            wishes[at] = stick * cmath.rect(1, math.radians(angle))
        wanted = in_parents_terms(world, rows, wishes / np.maximum(abs(wishes), 1) * speed)
        now = world.columns["vx"].array[rows] + 1j * world.columns["vy"].array[rows]
        most = np.maximum(speed, abs(now)) * scene.dt / np.maximum(time, 1e-9)
        now = wanted - (wanted - now) * np.maximum(
            1 - most / np.maximum(abs(wanted - now), 1e-12), 0
        )
        world.columns["vx"].write(rows, now.real)
        world.columns["vy"].write(rows, now.imag)
