"""Finds which part of an entity is in view. A box is left, top, right and bottom."""

from typing import Any

import numpy as np

from engine.render.placement import Placement
from engine.render.view import View
from engine.world.columns import Rows

EVERYTHING = np.array([-1e12, -1e12, 1e12, 1e12])


def seen_boxes(placement: Placement, view: View, rows: Rows, size: tuple[int, int]) -> Any:
    """For each entity, the box round the view in its own coordinates."""
    numbers = placement.order(rows)[0]
    by_layer = np.tile(EVERYTHING, (len(placement.layers), 1))
    tallest = view.height_field.tallest if view.height_field else 0
    for number in set(numbers.tolist()):
        layer = placement.layers[number]
        is_repeated = np.tile(layer.repeat, 2) > 0
        by_layer[number] = np.where(
            is_repeated, EVERYTHING, view.visible_bounds(layer, size, tallest)
        )
    angles, _, scale_x, scale_y = placement.rotations_scales.array[rows].T.astype(float)
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    scales = np.array([scale_x, scale_y])
    to_local = np.zeros((len(rows), 2, 3))
    to_local[..., :2] = (
        np.array([[cos, sin], [-sin, cos]]) / np.where(scales, scales, 1)[:, None]
    ).transpose(2, 0, 1)
    boxes = by_layer[numbers] - np.tile(placement.positions.array[rows, :2], 2)
    return transform_boxes(boxes, to_local)


def transform_boxes(boxes: Any, matrices: Any) -> Any:
    """The box round each box, after its own affine matrix."""
    linear = matrices[:, :2, :2]
    centres = (
        np.einsum("nij,nj->ni", linear, (boxes[:, :2] + boxes[:, 2:]) / 2) + matrices[:, :2, 2]
    )
    halves = np.einsum("nij,nj->ni", abs(linear), (boxes[:, 2:] - boxes[:, :2]) / 2)
    return np.hstack([centres - halves, centres + halves])


def is_near(views: Any, bounds: Any) -> Any:
    """Whether bounds are within half a view of the view, and so worth drawing ahead."""
    margins = (views[..., 2:] - views[..., :2]) / 2
    is_after, is_before = (
        views[..., :2] - margins < bounds[..., 2:],
        views[..., 2:] + margins > bounds[..., :2],
    )
    return (is_after & is_before).all(axis=-1)
