"""`<wrap>` and `<confine>`, which keep entities in view or in a box."""

from typing import Any

import esper
import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.animation.playback import AdvanceAnimations
from engine.features.graphics.camera import Bounds
from engine.features.graphics.screen import main_views
from engine.render.stacking import Stacking
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import shared_fields, system
from engine.world.columns import Rows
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


def _layer_box(view: View, layer: Layer, size: tuple[int, int]) -> list[float]:
    """What a view shows of a layer, if it is not turned."""
    if layer.space == "screen":
        return [0, 0, *(view.huds[layer.name].size if layer.name in view.huds else size)]
    (x, y), zoom, _ = view.layer_camera(layer, size)
    across, down = (side / 2 / zoom for side in view.extent(size))
    return [x - across, y - down, x + across, y + down]


def _view_boxes(scene: SceneInstance, rows: Rows, positions: Any) -> Any:
    """For each entity, what is shown of its layer. On a split screen, by the nearest view."""
    stacking = scene.resource(Stacking)
    by_view = [
        np.transpose([_layer_box(view, layer, scene.size) for layer in stacking.layers])[
            :, stacking.order(rows)[0]
        ]
        for view in main_views(scene)
    ]
    if len(by_view) == 1:
        return by_view[0]
    gaps = [np.hypot(*np.maximum(b[:2] - positions, positions - b[2:]).clip(0)) for b in by_view]
    return np.array(by_view)[np.argmin(gaps, axis=0), :, np.arange(len(rows))].T


class _BoundsSystem(esper.Processor):
    _version: object = None

    def limits(
        self, scene: SceneInstance, store: ComponentStore, margin_sign: int
    ) -> tuple[Any, Any, Any]:
        """The entities' positions, and their lowest and highest allowed, each with shape (2, n)."""
        rows = store.group.rows
        if (version := (store.group.version, store["bounds"].version)) != self._version:
            explicit = [bounds or [np.nan] * 4 for bounds in store["bounds"].array[rows].tolist()]
            self._version, self._explicit_bounds = version, np.transpose(explicit)
        points = complex_positions(scene.world, rows)
        positions, given = np.array([points.real, points.imag]), self._explicit_bounds
        boxes, uses_view = given, np.isnan(given)
        if uses_view.any():
            boxes = np.where(uses_view, _view_boxes(scene, rows, positions), given)
        margin = store["margin"].array[rows] * margin_sign
        return positions, boxes[:2] - margin, boxes[2:] + margin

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
