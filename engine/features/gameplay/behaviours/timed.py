"""`<lifetime>` and `<oscillate>`, the behaviours that depend only on time."""

from collections.abc import Mapping
from typing import Annotated, Any

import esper
import numpy as np

from engine.errors import Invalid
from engine.features.motion import Motion
from engine.features.physics.components import DRIVERS
from engine.runtime.clock import Clock
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Number
from engine.schema.spec import INTERNAL
from engine.world.components import component
from engine.world.world import World

_OSCILLATED = ("x", "y", "angle", "scale", "elevation")


@component
class Lifetime:
    """Destroys the entity when its time is up."""

    seconds: Amount
    """How long it has left. It counts down."""


@system(stage="timers", needs=Lifetime, clock="both")
class ExpireLifetimes(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Lifetime)
        column, index = store["seconds"], store.group.index
        dt = scene.resource(Clock).dt(index)
        column.array[index] = remaining = np.maximum(column.array[index] - dt, 0)
        column.changed(index)
        world.destroy([world.records[row] for row in store.group.rows[remaining < dt / 2].tolist()])


@component
class Oscillate:
    """Swings the entity to and fro, on top of any other motion."""

    x: float = 0
    """Pixels to each side."""
    y: float = 0
    """Pixels down and up."""
    angle: float = 0
    """Degrees each way."""
    scale: float = 0
    """How much larger and smaller."""
    elevation: float = 0
    """Pixels up and down, in a view with height."""
    seconds: Annotated[float, Number(0.001)] = 1
    """The period: the time for one whole swing, there and back."""
    phase: float = 0
    """How far through a swing it is, from 0 to 1. `{random()}` puts a crowd out of step."""
    # The offset now added to each value, so that it can be taken off again.
    given_x: Annotated[float, INTERNAL] = 0
    given_y: Annotated[float, INTERNAL] = 0
    given_angle: Annotated[float, INTERNAL] = 0
    given_scale: Annotated[float, INTERNAL] = 0
    given_elevation: Annotated[float, INTERNAL] = 0

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.keys() & {"x", "y"} and (moved := components.keys() & DRIVERS):
            raise Invalid(
                f"A <{min(moved)}> moves by its speed alone. Put <oscillate> on a child, "
                "or use a <tween> with 'pingpong'."
            )


def _register_offsets(world: World) -> None:
    """Tells tweens and `<face>` how much of each value is oscillation, so that they ignore it."""
    store = world.store(Oscillate)
    world.oscillations = world.oscillations or {
        name: (store, store[f"given_{name}"]) for name in _OSCILLATED
    }


@system(stage="opening", needs=Oscillate)
class RegisterOscillation(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        _register_offsets(scene.world)


@system(stage="motion", needs=Oscillate, after=[Motion], clock="both")
class ApplyOscillation(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Oscillate)
        _register_offsets(world)
        index = store.group.index
        if world.clock != "both":
            index = store.group.rows[scene.resource(Clock).runs_now(index)]
        phase = store["phase"].array[index] + scene.dt / store["seconds"].array[index]
        phase -= np.floor(phase)
        store["phase"].array[index] = phase
        store["phase"].changed(index)
        wave = np.sin(phase * (2 * np.pi))
        for name, step in zip(_OSCILLATED, (*world.pose_deltas, None, None), strict=True):
            amplitude = store[name].array[index]
            applied = store[f"given_{name}"].array
            column = world.columns[name]
            if amplitude.any() or applied[index].any():
                change = amplitude * wave - applied[index]
                if step:  # count it as movement, so that a platform carries its riders
                    step.array[index] += change
                    step.changed(index)
                elif name == "scale":  # which must not go below 0
                    change = np.maximum(change, -column.array[index])
                applied[index] += change
                column.array[index] += change
                column.changed(index)
