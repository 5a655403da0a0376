"""`<follow>` and `<face>`, which move and turn entities to a target. Points are complex numbers."""

import esper
import numpy as np

from engine.features.gameplay.behaviours.routes import FollowRoutes
from engine.features.gameplay.behaviours.targets import TargetFinder, TargetRef
from engine.features.motion import Motion
from engine.features.physics.topdown import TopdownControl
from engine.geometry.vectors import vectors
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount
from engine.world.columns import index_of
from engine.world.components import component
from engine.world.hierarchy import to_parent_space


class _TargetSystem(esper.Processor):
    _finder: TargetFinder | None = None

    def finder(self, scene: SceneInstance, component: type) -> TargetFinder:
        self._finder = self._finder or TargetFinder(scene, scene.world.store(component))
        return self._finder


@component
class Follow:
    """Moves the entity straight at a target, by setting `vx` and `vy`."""

    target: TargetRef | None = None
    """The nearest of a selector, an entity, or `pointer`. With `none`, speeds are left alone."""
    speed: Amount = 200
    """Pixels a second, at most."""
    smoothing: Amount = 0
    """Seconds by which it lags behind the target, so that it slows as it arrives."""
    distance: Amount = 0
    """How far from the target it stops."""


@system(stage="motion", needs=Follow)
class FollowTargets(_TargetSystem):
    def process(self, scene: SceneInstance) -> None:
        finder, world = self.finder(scene, Follow), scene.world
        offsets, store, rows = finder.offsets(), finder.store, finder.store.group.rows
        if not finder.has_target.all():
            offsets, rows = offsets[finder.has_target], rows[finder.has_target]
        index, distances = index_of(rows), abs(offsets)
        top_speed, smoothing, stop_at = (
            store[name].array[index] for name in ("speed", "smoothing", "distance")
        )
        speed = np.minimum(((distances - stop_at) / (smoothing + scene.dt)).clip(0), top_speed)
        velocity = to_parent_space(world, rows, offsets * speed / np.maximum(distances, 1e-12))
        for key, values in (("vx", velocity.real), ("vy", velocity.imag)):
            world.columns[key].write(index, values)


@component
class Face:
    """Turns the entity so that its right side (local +x) points at a target, by setting `spin`."""

    target: TargetRef | None = None
    """As for `<follow>`. When absent, it faces the way it is going."""
    speed: Amount | None = None
    """Degrees a second, at most. It turns at once when absent."""
    offset: float = 0
    """Degrees to turn further: 90 for art that points up."""
    flip: bool = False
    """Sets `flip_x` in place of turning, for things that are seen from the side."""


@system(
    stage="motion", needs=Face, after=[FollowTargets, FollowRoutes, TopdownControl], before=[Motion]
)
class FaceTargets(_TargetSystem):
    def process(self, scene: SceneInstance) -> None:
        finder, world = self.finder(scene, Face), scene.world
        store, rows = finder.store, finder.store.group.rows
        vx, vy, angle, flipped = (
            world.columns[name].array[rows] for name in ("vx", "vy", "angle", "flip_x")
        )
        offsets = to_parent_space(world, rows, finder.offsets())
        offsets = np.where(finder.has_target, offsets, vectors(vx, vy))
        uses_flip = store["flip"].array[rows]
        is_isometric = world.scene_variables.stored["view"] == "isometric"
        screen_x = offsets.real - offsets.imag * is_isometric
        if (must_flip := uses_flip & (abs(screen_x) > 1e-3) & ((screen_x < 0) != flipped)).any():
            world.columns["flip_x"].write(rows[must_flip], ~flipped[must_flip])
        if uses_flip.all():
            return
        offset = store["offset"].array[rows]
        target_angle = np.angle(offsets, deg=True) + np.where(flipped, 180 - offset, offset)
        error = (target_angle - angle + world.oscillation("angle", rows) + 180) % 360 - 180
        spin = error * (abs(offsets) > 1e-9) / scene.dt
        max_spin = store["speed"].array[rows].astype(float)  # None becomes nan, which fmin ignores
        spin = np.fmin(np.fmax(spin, -max_spin), max_spin)
        world.columns["spin"].write(rows[~uses_flip], spin[~uses_flip])
