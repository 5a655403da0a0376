"""Finds the translucent `<drawing>`s.

Each becomes a group with no mask, so that it fades as one picture and its shapes do not show
through each other.
"""

from typing import Any

import numpy as np

from engine.features.graphics.masking.layout import item_boxes
from engine.render.meshes import BLENDS, ShaderFeature
from engine.render.painters import DrawItems, EntryField
from engine.render.placement import Placement
from engine.render.pool import MeshPool

MOST_FADED = 16_000_000  # pixels of the frame in all; further drawings fade shape by shape


class TranslucentDrawings:
    def __init__(self) -> None:
        self._cache: dict[DrawItems, tuple[Any, Any]] = {}  # the results of `_translucent`

    def in_view(
        self,
        layers: list[list[DrawItems]],
        pool: MeshPool,
        placement: Placement,
        size: tuple[int, int],
    ) -> dict[DrawItems, list[int]]:
        """The indices of the drawings to fade as groups, for each `DrawItems` that has any."""
        self._cache = {
            items: self._cache.get(items) or _translucent(items, pool)
            for sources in layers
            for items in sources
        }
        chosen, area_left = {}, MOST_FADED / placement.pixel_ratio**2
        for layer, sources in enumerate(layers):
            for items in sources:
                indices, bounds = self._cache[items]
                if len(indices):
                    on_layer, entries = np.full(len(indices), layer), items.entries[indices]
                    areas = np.zeros(len(indices))
                    for view in placement.views_showing(placement.layers[layer]):
                        boxes = item_boxes(on_layer, entries, bounds, pool, placement, view, size)
                        half = np.divide(view.extent(size), 2)[:, None]
                        sizes = np.minimum(boxes[2:], half) - np.maximum(boxes[:2], -half)
                        areas = np.maximum(areas, np.maximum(sizes, 0).prod(axis=0))
                    if len(fitting := indices[(areas > 0) & (areas.cumsum() <= area_left)]):
                        chosen[items] = fitting.tolist()
                    area_left -= areas.sum()
        return chosen


def _translucent(items: DrawItems, pool: MeshPool) -> tuple[Any, Any]:
    """The indices of the translucent drawings among the items, and the bounds of their meshes."""
    alphas, quads = items.entries[:, EntryField.FILL] >> 24, items.entries[:, EntryField.QUAD]
    indices = np.flatnonzero((alphas > 0) & (alphas < 255) & (items.counts > 0))
    _, blends, features = pool.states[quads[indices]].T
    indices = indices[(features & ShaderFeature.MORPHS > 0) & (blends == BLENDS.index("normal"))]
    return indices, pool.bounds(quads[indices], items.counts[indices]) if len(indices) else None
