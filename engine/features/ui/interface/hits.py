"""Hit testing: which rectangle is under the pointer. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.graphics.masking import Mask
from engine.features.graphics.screen import layers_at, view_at, view_for
from engine.features.graphics.sorting import YOrder
from engine.features.ui.interface.layout import size_of
from engine.features.ui.interface.rects import Popup, Rect, Scroll, closest_with, get, try_get
from engine.features.ui.interface.widgets import Widget
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows
from engine.world.entities import Record, pose_of
from engine.world.hierarchy import poses


def visible(scene: SceneInstance, rows: Rows) -> Rows:
    """The rows whose entities are visible, as are all their ancestors."""
    return rows[scene.resource(Stacking).order(rows)[2]] if len(rows) else rows


def front_to_back(scene: SceneInstance, rows: Rows) -> list[Record]:
    depths, ranks = scene.resource(YOrder).keys(rows)
    order = np.lexsort((ranks, depths, scene.resource(Stacking).order(rows)[0]))
    return [scene.world.records[row] for row in rows[order[::-1]].tolist()]


def to_local(scene: SceneInstance, rows: Rows, pixel: complex) -> Any:
    """A pixel of the view in each entity's local space. With a scale of 0, it is infinitely far."""
    stacking, view, pose = scene.resource(Stacking), view_at(scene, pixel), poses(scene.world, rows)
    on_layers = np.array([view.unproject(layer, scene.size, pixel) for layer in stacking.layers])
    offset = on_layers[stacking.order(rows)[0]] - pose.x - 1j * pose.y
    offset *= np.exp(-1j * np.radians(pose.angle))
    return (offset.real * pose.mirror + 1j * offset.imag) / np.where(pose.scale, pose.scale, 1e-30)


def to_screen(scene: SceneInstance, record: Record, point: complex = 0j) -> complex:
    """The pixel of the view for a point in an entity's local space."""
    stacking, pose = scene.resource(Stacking), pose_of(record)
    layer = stacking.layers[stacking.order(np.array([record.row]))[0][0]]
    position = complex(pose.x, pose.y) + complex(*pose.apply(point.real, point.imag))
    return complex(view_for(scene, record).project(layer, scene.size, position, 0))


def _containing(scene: SceneInstance, rows: Rows, pixel: complex) -> Rows:
    """The rows whose rectangles contain a pixel."""
    rects, points = scene.world.store(Rect), to_local(scene, rows, pixel)
    is_within_width = 2 * abs(points.real) <= rects["actual_width"].array[rows]
    return rows[is_within_width & (2 * abs(points.imag) <= rects["actual_height"].array[rows])]  # type: ignore[no-any-return]


def is_clipped(scene: SceneInstance, record: Record, pixel: complex) -> bool:
    """Whether a `<mask>` on the entity or an ancestor cuts this pixel off."""
    masks = [r.row for r in record.self_and_ancestors() if try_get(r, Mask) and try_get(r, Rect)]
    return bool(masks) and len(_containing(scene, np.array(masks), pixel)) < len(masks)


def hit_test(scene: SceneInstance, pixel: complex) -> Record | None:
    """The frontmost widget, scroll or blocking rectangle at a pixel. Popups do not count."""
    world = scene.world
    rects = world.store(Rect)
    rows = rects.group.rows
    if len(rows):
        is_interactive = world.store(Widget).has_each(rows) | world.store(Scroll).has_each(rows)
        rows = visible(scene, rows[is_interactive | rects["blocks"].array[rows]])
    if len(rows):
        rows = rows[layers_at(scene, pixel)[scene.resource(Stacking).order(rows)[0]]]
    under = front_to_back(scene, _containing(scene, rows, pixel)) if len(rows) else []
    unclipped = (record for record in under if not is_clipped(scene, record, pixel))
    return next((record for record in unclipped if not closest_with(record, Popup)), None)


def extent_within(record: Record, ancestor: Record, axis: int) -> tuple[float, float]:
    """Where an entity's rectangle starts and ends along an axis, in an ancestor's local space."""
    pose, outer = pose_of(record), pose_of(ancestor)
    middle = outer.apply_inverse(pose.x - outer.x, pose.y - outer.y)[axis]
    half = size_of(get(record, Rect))[axis] / 2
    return middle - half, middle + half
