"""Keeping entities in view, or in a box."""

from typing import Any

import esper
import numpy as np

from engine.features.graphics.animation.playback import AdvanceAnimations
from engine.features.graphics.camera import Bounds, view_of
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.components import Store, component
from engine.world.hierarchy import in_parents_terms, places_of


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
    """How far out its middle goes first: its radius, for it to be wholly out of sight."""


@component
class Confine(_Bounded):
    """Keeps the entity in view."""

    margin: float = 0
    """How far in its middle stays: its radius, for it to be wholly in sight."""
    bounce: bool = False
    """Turns it back at an edge, in place of stopping it."""


class _Boxed(esper.Processor):
    _version: object = None

    def room(self, scene: SceneInstance, store: Store, outwards: int) -> tuple[Any, Any, Any]:
        """Each entity's place, and the least and most that it may be, as (2, n)."""
        rows, stacking, view = store.group.rows, scene.resource(Stacking), view_of(scene)
        if (version := (store.group.version, store["bounds"].version)) != self._version:
            own = [bounds or [np.nan] * 4 for bounds in store["bounds"].array[rows].tolist()]
            self._version, self._own = version, np.transpose(own)
        views = (view.of_layer(layer, scene.size) for layer in stacking.layers)
        halves = np.divide(scene.size, 2)
        boxes = np.transpose(
            [[*(at - halves / zoom), *(at + halves / zoom)] for at, zoom, _ in views]
        )
        boxes = np.where(np.isnan(self._own), boxes[:, stacking.order(rows)[0]], self._own)
        places, margin = places_of(scene.world, rows), store["margin"].array[rows] * outwards
        return np.array([places.real, places.imag]), boxes[:2] - margin, boxes[2:] + margin

    def shift(self, scene: SceneInstance, store: Store, by: Any) -> list[tuple[int, Any, Any]]:
        """Moves those that need it. Gives each axis, with its rows and how far they went."""
        rows, world, moved = store.group.rows, scene.world, []
        by = by * [store[name].array[rows] for name in ("across", "down")]
        at = np.flatnonzero(by.any(axis=0))
        own = in_parents_terms(world, rows[at], by[0, at] + 1j * by[1, at])
        for axis, (column, shifts) in enumerate(
            zip(world.pose_columns, (own.real, own.imag), strict=False)
        ):
            if len(chosen := rows[at][shifts != 0]):
                column.write(chosen, column.array[chosen] + shifts[shifts != 0])
                moved.append((axis, chosen, shifts[shifts != 0]))
        return moved


@system(stage="late", needs=Wrap, before=[AdvanceAnimations])
class Wrapping(_Boxed):
    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Wrap)
        places, low, high = self.room(scene, store, 1)
        if (is_out := (places < low) | (places > high)).any():
            sides = np.maximum(high - low, 1e-9)
            self.shift(scene, store, -np.floor((places - low) / sides) * sides * is_out)


@system(stage="late", needs=Confine, before=[AdvanceAnimations])
class Bounding(_Boxed):
    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Confine)
        places, low, high = self.room(scene, store, -1)
        if not (by := np.clip(places, low, high) - places).any():
            return
        for axis, rows, shifts in self.shift(scene, store, by):
            step, speed = world.steps[axis], world.columns[("vx", "vy")[axis]]
            steps, speeds = step.array[rows], speed.array[rows]
            step.write(rows, np.where(abs(shifts) <= abs(steps) + 1e-9, steps + shifts, steps))
            turned = 0.0 - speeds * store["bounce"].array[rows]
            speed.write(rows, np.where(speeds * shifts < 0, turned, speeds))
