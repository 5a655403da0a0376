"""Going after a target, and turning to it. Points here are complex numbers."""

import esper
import numpy as np

from engine.features.gameplay.behaviours.aims import Aim, Aims
from engine.features.gameplay.behaviours.routes import Routes
from engine.features.motion import Motion
from engine.features.physics.topdown import Walking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount
from engine.world.components import component
from engine.world.hierarchy import in_parents_terms


class _Aiming(esper.Processor):
    _aims: Aims | None = None

    def aims(self, scene: SceneInstance, component: type) -> Aims:
        self._aims = self._aims or Aims(scene, scene.world.store(component))
        return self._aims


@component
class Follow:
    """Moves the entity straight at a target, by setting `vx` and `vy`."""

    target: Aim | None = None
    """The nearest of a selector, an entity, or `pointer`. With `none`, speeds are left alone."""
    speed: Amount = 200
    """Pixels a second, at most."""
    smoothing: Amount = 0
    """Seconds by which it trails, and so slows as it arrives."""
    distance: Amount = 0
    """How far short it stops."""


@system(stage="motion", needs=Follow)
class Following(_Aiming):
    def process(self, scene: SceneInstance) -> None:
        aims, world = self.aims(scene, Follow), scene.world
        ways = aims.ways()[aims.is_aimed]
        rows, gaps = aims.store.group.rows[aims.is_aimed], abs(ways)
        speed, smoothing, distance = (
            aims.store[n].array[rows] for n in ("speed", "smoothing", "distance")
        )
        speed = np.clip((gaps - distance) / (smoothing + scene.dt), 0, speed)
        speeds = in_parents_terms(world, rows, ways * speed / np.maximum(gaps, 1e-12))
        world.columns["vx"].write(rows, speeds.real)
        world.columns["vy"].write(rows, speeds.imag)


@component
class Face:
    """Turns the entity's own right towards a target, by setting `spin`."""

    target: Aim | None = None
    """As for `<follow>`. When absent, it faces the way it is going."""
    speed: Amount | None = None
    """Degrees a second, at most. It turns at once when absent."""
    offset: float = 0
    """Degrees to turn further: 90 for art that points up."""
    flip: bool = False
    """Sets `flip_x` in place of turning, for things that are seen from the side."""


@system(stage="motion", needs=Face, after=[Following, Routes, Walking], before=[Motion])
class Facing(_Aiming):
    def process(self, scene: SceneInstance) -> None:
        aims, world = self.aims(scene, Face), scene.world
        store, rows = aims.store, aims.store.group.rows
        vx, vy, angle, flipped = (
            world.columns[n].array[rows] for n in ("vx", "vy", "angle", "flip_x")
        )
        ways = in_parents_terms(world, rows, aims.ways())
        ways, flips = np.where(aims.is_aimed, ways, vx + 1j * vy), store["flip"].array[rows]
        is_isometric = world.scene_variables.stored["view"] == "isometric"
        across = ways.real - ways.imag * is_isometric  # on the screen
        if (turning := flips & (abs(across) > 1e-3) & ((across < 0) != flipped)).any():
            world.columns["flip_x"].write(rows[turning], ~flipped[turning])
        offset = store["offset"].array[rows]
        wanted = np.angle(ways, deg=True) + np.where(flipped, 180 - offset, offset)
        spin = (
            ((wanted - angle + world.swing("angle", rows) + 180) % 360 - 180)
            * (abs(ways) > 1e-9)
            / scene.dt
        )
        most = store["speed"].array[rows].astype(float)
        world.columns["spin"].write(rows[~flips], np.fmin(np.fmax(spin, -most), most)[~flips])
