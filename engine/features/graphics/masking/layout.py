"""Bounding boxes in the frame, so that each group takes no more of the mask atlas than it must.

Boxes are arrays of shape (4, n): left, top, right and bottom. Points are complex numbers.
"""

import math
from typing import Any

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.masking.groups import HIDDEN
from engine.features.graphics.masking.partition import Partition
from engine.render.meshes import ShaderFeature
from engine.render.painters import ROW_BITS, EntryField
from engine.render.placement import Placement
from engine.render.pool import MeshPool, StateField
from engine.render.view import MIN_PERSPECTIVE_W, View

_MARGIN = 2  # pixels by which an antialiased edge or a glyph may lie outside its bounds


def _union(first: Any, second: Any) -> Any:
    return np.vstack([np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])])


def item_boxes(
    layers: Any,
    entries: Any,
    bounds: Any,
    pool: MeshPool,
    placement: Placement,
    view: View,
    size: tuple[int, int],
) -> Any:
    """Boxes around items throughout the last tick, in game pixels from the middle of the view.

    `layers` has each item's layer number, and `bounds` the box of its mesh around its entity.
    """
    rows, (left, top, right, bottom) = entries[:, EntryField.ROW] & ROW_BITS, bounds
    x, y, step_x, step_y = placement.positions.array[rows].T
    angle, turn, scale_x, scale_y = placement.rotations_scales.array[rows].T
    offset = (left + right) / 2 * scale_x + 1j * (top + bottom) / 2 * scale_y  # to the box's centre
    half_x, half_y = (right - left) / 2 * scale_y, (bottom - top) / 2 * scale_y
    radii = abs(offset) + np.hypot(half_x, half_y)
    # Between the tick's two ends, a turning entity or camera moves each point along an arc.
    entity_arc = radii * np.minimum(abs(np.radians(turn)), 2)
    camera_arc = min(math.radians(view.last_turn) ** 2 / 8, 2)
    ends = []
    for rewind in (0, 1):
        views = [view.layer_camera(layer, size, rewind) for layer in placement.layers]
        centre, zoom, view_angle = np.array([(complex(*c), z, a) for c, z, a in views])[layers].T
        rotation = np.exp(1j * np.radians(angle - turn * rewind))
        to_view = np.exp(-1j * np.radians(view_angle.real))
        position = x - step_x * rewind + 1j * (y - step_y * rewind)
        middle = (position + offset * rotation - centre) * to_view
        cos, sin = abs((rotation * to_view).real), abs((rotation * to_view).imag)
        margin = entity_arc + abs(middle) * camera_arc + view.rounding_slack
        extent = np.array([half_x * cos + half_y * sin, half_x * sin + half_y * cos]) + margin
        point = np.array([middle.real, middle.imag])
        ends.append(np.vstack([point - extent, point + extent]) * zoom.real)
    boxes = _union(*ends)
    # A repeating layer can show an item anywhere, and a mesh's bounds leave out its height.
    is_unbounded = np.array([any(layer.repeat) for layer in placement.layers])[layers]
    for number, layer in enumerate(placement.layers):
        if view.shows_height(layer) and len(at := np.flatnonzero(layers == number)):
            boxes[:, at] = _projected_boxes(layer, rows[at], radii[at], placement, view, size)
            features = pool.states[entries[at, EntryField.QUAD], StateField.FEATURES]
            is_unbounded[at] |= features & (ShaderFeature.FACES | ShaderFeature.PARTICLES) > 0
    boxes[:, is_unbounded] = np.array([[-1], [-1], [1], [1]]) * max(view.extent(size))
    if view.hidden:  # an inside-out box, which adds nothing to a union
        is_hidden = np.take([not view.shows(layer) for layer in placement.layers], layers)
        boxes[:, is_hidden] = np.array([[1], [1], [-1], [-1]]) * 1e9
    return boxes


def _projected_boxes(
    layer: Layer, rows: Any, radii: Any, placement: Placement, view: View, size: tuple[int, int]
) -> Any:
    """`item_boxes` for a view with height. Each item lies within its radius of its entity."""
    ends = []
    positions, steps = placement.positions.array[rows].astype(float).view(complex).T
    for rewind in (0, 1):
        z = placement.heights.array[rows, :2] @ (1, -rewind)
        middle = view.project(layer, size, positions - steps * rewind, z, rewind)
        middle = middle - view.middle(size)
        w = np.maximum(1 - z / view.camera_height, MIN_PERSPECTIVE_W)
        scale = 1 / w if view.projection == "topdown" else 1
        margin = abs(middle) * min(math.radians(view.last_turn) ** 2 / 4, 4)  # for a turning camera
        margin += view.rounding_slack * view.zoom
        point, extent = np.array([middle.real, middle.imag]), radii * view.zoom * scale + margin
        ends.append(np.vstack([point - extent, point + extent]))
    return _union(*ends)


def group_boxes(
    partition: Partition, inverted: Any, placement: Placement, size: tuple[int, int], pixels: Any
) -> Any:
    """Where each group can show: the overlap of its content, its mask and the groups around it.

    The boxes are in whole pixels of a frame whose size is `pixels`.
    """
    groups = partition.groups
    slots, layers, entries, bounds = partition.measured
    frame_size = np.tile(pixels, 2)[:, None]
    items = item_boxes(layers, entries, bounds, partition.pool, placement, placement.view, size)
    items = (items / np.tile(placement.view.extent(size), 2)[:, None] + 0.5) * frame_size
    # With right and bottom negated, a union is a minimum and an intersection a maximum. A box of
    # inf is then empty, and one of -inf is everything.
    signs = np.array([[1], [1], [-1], [-1]])
    items, frame = np.floor(items * signs) - _MARGIN, np.minimum(frame_size * signs, 0)
    slot_boxes = np.full((2 * len(groups.rows), 4), np.inf)
    np.minimum.at(slot_boxes, slots, items.T)
    slot_boxes[::2][groups.clips_layers], slot_boxes[1::2][inverted] = -np.inf, -np.inf
    boxes, levels = np.empty((len(groups.rows), 4)), range(groups.levels.max() + 1)
    for level in reversed(levels):  # from the inside out: a group enlarges its parent slot
        at = np.flatnonzero(groups.levels == level)
        boxes[at] = np.maximum(np.maximum(slot_boxes[2 * at], slot_boxes[2 * at + 1]), frame.T)
        boxes[at[_is_empty(boxes[at])]] = np.inf
        if level:
            np.minimum.at(slot_boxes, groups.parent_slots[at], boxes[at])
    boxes[groups.parent_slots == HIDDEN] = np.inf
    for level in levels[1:]:  # from the outside in: a group is cut to its parent's box
        at = np.flatnonzero(groups.levels == level)
        boxes[at] = np.maximum(boxes[at], boxes[groups.parent_slots[at] // 2])
    boxes[_is_empty(boxes)] = 0
    return (boxes.T * signs).astype(int)


def _is_empty(negated_boxes: Any) -> Any:
    return (negated_boxes[:, :2] + negated_boxes[:, 2:] >= 0).any(axis=1)
