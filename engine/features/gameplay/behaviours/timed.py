"""What an entity does as time passes."""

from collections.abc import Mapping
from typing import Annotated, Any

import esper
import numpy as np

from engine.errors import Invalid
from engine.features.motion import Motion
from engine.features.physics.components import DRIVERS
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Number
from engine.schema.spec import KEPT
from engine.world.components import component
from engine.world.world import World

_SWUNG = ("x", "y", "angle", "scale", "elevation")


@component
class Lifetime:
    """Destroys the entity when its time is up."""

    seconds: Amount
    """How long it has left. It counts down."""


@system(stage="timers", needs=Lifetime)
class Ageing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Lifetime)
        column, index = store["seconds"], store.group.index
        column.array[index] = left = np.maximum(column.array[index] - scene.dt, 0)
        column.changed(index)
        world.destroy(
            [world.records[row] for row in store.group.rows[left < scene.dt / 2].tolist()]
        )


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
    """For one whole swing."""
    phase: float = 0
    """How far through a swing it is, from 0 to 1. `{random()}` puts a crowd out of step."""
    given_x: Annotated[float, KEPT] = 0
    given_y: Annotated[float, KEPT] = 0
    given_angle: Annotated[float, KEPT] = 0
    given_scale: Annotated[float, KEPT] = 0
    given_elevation: Annotated[float, KEPT] = 0

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.keys() & {"x", "y"} and (moved := components.keys() & DRIVERS):
            raise Invalid(
                f"A <{min(moved)}> moves by its speed alone. Put <oscillate> on a child, "
                "or use a <tween> with 'pingpong'."
            )


def _announce(world: World) -> None:
    """Tells tweens and `<face>` what to allow for."""
    store = world.store(Oscillate)
    world.offsets = world.offsets or {name: (store, store[f"given_{name}"]) for name in _SWUNG}


@system(stage="opening", needs=Oscillate)
class Swinging(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        _announce(scene.world)


@system(stage="motion", needs=Oscillate, after=[Motion])
class Oscillating(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Oscillate)
        _announce(world)
        index = store.group.index
        phase = store["phase"].array[index] + scene.dt / store["seconds"].array[index]
        phase -= np.floor(phase)
        store["phase"].array[index] = phase
        store["phase"].changed(index)
        wave = np.sin(phase * (2 * np.pi))
        for name, step in zip(_SWUNG, (*world.steps, None, None), strict=True):
            size = store[name].array[index]
            given = store[f"given_{name}"].array
            column = world.columns[name]
            if size.any() or given[index].any():
                change = size * wave - given[index]
                if step:
                    step.array[index] += change
                    step.changed(index)
                elif name == "scale":
                    change = np.maximum(change, -column.array[index])
                given[index] += change
                column.array[index] += change
                column.changed(index)
