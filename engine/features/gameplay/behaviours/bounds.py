"""`<wrap>` and `<confine>`, which keep entities in view or in a box."""

from typing import Any

import esper
import numpy as np

from engine.features.graphics.animation.playback import AdvanceAnimations
from engine.features.graphics.camera import Bounds, view_of
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import shared_fields, system
from engine.world.components import ComponentStore, component
from engine.world.hierarchy import complex_positions, to_parent_space


@shared_fields
class _Bounded:
    __slots__ = ()
    bounds: Bounds | None = None
    """A box to use in place of the view."""
    across: bool = True
    """Whether it applies at the left and right."""
    down: bool = True
    """Whether it applies at the top and bottom."""


@component
class Wrap(_Bounded):
    """When the entity leaves the view, it comes back in on the other side."""

    margin: float = 0
    """How far past the edge its centre goes first. Use its radius to wrap when out of sight."""


@component
class Confine(_Bounded):
    """Keeps the entity in view."""

    margin: float = 0
    """How far inside the edge its centre stays. Use its radius to keep all of it in sight."""
    bounce: bool = False
    """Makes it bounce off an edge instead of stopping."""


class _BoundsSystem(esper.Processor):
    _version: object = None

    def limits(
        self, scene: SceneInstance, store: ComponentStore, margin_sign: int
    ) -> tuple[Any, Any, Any]:
        """The entities' positions, and their lowest and highest allowed, each with shape (2, n)."""
        rows, stacking, view = store.group.rows, scene.resource(Stacking), view_of(scene)
        if (version := (store.group.version, store["bounds"].version)) != self._version:
            explicit = [bounds or [np.nan] * 4 for bounds in store["bounds"].array[rows].tolist()]
            self._version, self._explicit_bounds = version, np.transpose(explicit)
        views = (view.layer_camera(layer, scene.size) for layer in stacking.layers)
        half = np.divide(scene.size, 2)
        boxes = np.transpose([[*(xy - half / zoom), *(xy + half / zoom)] for xy, zoom, _ in views])
        view_boxes = boxes[:, stacking.order(rows)[0]]  # each entity's layer has its own view
        boxes = np.where(np.isnan(self._explicit_bounds), view_boxes, self._explicit_bounds)
        positions, margin = (
            complex_positions(scene.world, rows),
            store["margin"].array[rows] * margin_sign,
        )
        return np.array([positions.real, positions.imag]), boxes[:2] - margin, boxes[2:] + margin

    def shift(
        self, scene: SceneInstance, store: ComponentStore, offsets: Any
    ) -> list[tuple[int, Any, Any]]:
        """Moves entities by world offsets. Returns (axis, rows, local offsets) for each axis."""
        rows, world, moved = store.group.rows, scene.world, []
        offsets = offsets * [store[name].array[rows] for name in ("across", "down")]
        indices = np.flatnonzero(offsets.any(axis=0))
        dx, dy = offsets[:, indices]
        local = to_parent_space(world, rows[indices], dx + 1j * dy)
        for axis, (column, shifts) in enumerate(
            zip(world.pose_columns, (local.real, local.imag), strict=False)
        ):
            if len(moved_rows := rows[indices][shifts != 0]):
                column.write(moved_rows, column.array[moved_rows] + shifts[shifts != 0])
                moved.append((axis, moved_rows, shifts[shifts != 0]))
        return moved


@system(stage="late", needs=Wrap, before=[AdvanceAnimations])
class WrapAround(_BoundsSystem):
    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Wrap)
        positions, low, high = self.limits(scene, store, 1)
        if (is_out := (positions < low) | (positions > high)).any():
            sizes = np.maximum(high - low, 1e-9)
            self.shift(scene, store, -np.floor((positions - low) / sizes) * sizes * is_out)


@system(stage="late", needs=Confine, before=[AdvanceAnimations])
class ConfineToBounds(_BoundsSystem):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Confine)
        positions, low, high = self.limits(scene, store, -1)
        if not (offsets := np.clip(positions, low, high) - positions).any():
            return
        for axis, rows, shifts in self.shift(scene, store, offsets):
            step, velocity = world.pose_deltas[axis], world.columns[("vx", "vy")[axis]]
            steps, speeds = step.array[rows], velocity.array[rows]
            # Shorten this tick's recorded movement too, unless the entity began out of bounds.
            step.write(rows, np.where(abs(shifts) <= abs(steps) + 1e-9, steps + shifts, steps))
            rebound = 0.0 - speeds * store["bounce"].array[rows]
            velocity.write(rows, np.where(speeds * shifts < 0, rebound, speeds))
