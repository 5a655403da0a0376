"""Which rectangle is under the pointer. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.graphics.camera import view_of
from engine.features.graphics.masking import Mask
from engine.features.ui.interface.layout import size_of
from engine.features.ui.interface.rects import Rect, Scroll, own, part_of
from engine.features.ui.interface.widgets import Widget
from engine.render.stacking import Stacking
from engine.runtime.simulation import Simulation
from engine.world.columns import Rows
from engine.world.entities import Record
from engine.world.hierarchy import pose_of, poses


def visible(game: Simulation, rows: Rows) -> Rows:
    return rows[game.resource(Stacking).order(rows)[2]] if len(rows) else rows


def nearest_first(game: Simulation, rows: Rows) -> list[Record]:
    layers, depths, _ = game.resource(Stacking).order(rows)
    order = np.lexsort((game.world.serials.array[rows], depths, layers))
    return [game.world.records[row] for row in rows[order[::-1]].tolist()]


def in_own_terms(game: Simulation, rows: Rows, pixel: complex) -> Any:
    """A pixel of the view, from the middle of each. Nothing is on what has no scale."""
    stacking, view, pose = game.resource(Stacking), view_of(game), poses(game.world, rows)
    on_layers = np.array([view.unproject(layer, game.size, pixel) for layer in stacking.layers])
    away = on_layers[stacking.order(rows)[0]] - pose.x - 1j * pose.y
    away *= np.exp(-1j * np.radians(pose.angle))
    return (away.real * pose.mirror + 1j * away.imag) / np.where(pose.scale, pose.scale, 1e-30)


def pixel_of(game: Simulation, record: Record, point: complex = 0j) -> complex:
    """Where a point in an entity's own terms is in the view."""
    stacking, pose = game.resource(Stacking), pose_of(record)
    layer = stacking.layers[stacking.order(np.array([record.row]))[0][0]]
    place = complex(pose.x, pose.y) + complex(*pose.apply(point.real, point.imag))
    return complex(view_of(game).project(layer, game.size, place, 0))


def _containing(game: Simulation, rows: Rows, pixel: complex) -> Rows:
    rects, points = game.world.store(Rect), in_own_terms(game, rows, pixel)
    across = 2 * abs(points.real) <= rects["actual_width"].array[rows]
    return rows[across & (2 * abs(points.imag) <= rects["actual_height"].array[rows])]  # type: ignore[no-any-return]


def is_clipped(game: Simulation, record: Record, pixel: complex) -> bool:
    masks = [r.row for r in record.lineage() if part_of(r, Mask) and part_of(r, Rect)]
    return bool(masks) and len(_containing(game, np.array(masks), pixel)) < len(masks)


def hit(game: Simulation, pixel: complex) -> Record | None:
    """The nearest widget, scroll or rectangle that blocks."""
    world = game.world
    rects = world.store(Rect)
    rows = rects.group.rows
    if len(rows):
        takers = world.store(Widget).having(rows) | world.store(Scroll).having(rows)
        rows = visible(game, rows[takers | rects["blocks"].array[rows]])
    under = nearest_first(game, _containing(game, rows, pixel)) if len(rows) else []
    return next((record for record in under if not is_clipped(game, record, pixel)), None)


def extent_within(record: Record, around: Record, axis: int) -> tuple[float, float]:
    """Where it starts and ends, in the terms of an ancestor."""
    pose, outer = pose_of(record), pose_of(around)
    middle = outer.undo(pose.x - outer.x, pose.y - outer.y)[axis]
    half = size_of(own(record, Rect))[axis] / 2
    return middle - half, middle + half
