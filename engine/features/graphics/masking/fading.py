"""Finds the translucent drawings. Each is a group with no mask, so that it fades as one picture."""

from typing import Any

import numpy as np

from engine.features.graphics.masking.layout import drawn_boxes
from engine.render.meshes import BLENDS, ShaderFeature
from engine.render.painters import Items
from engine.render.placement import Placement
from engine.render.pool import Pool

MOST_FADED = 16_000_000  # pixels of the frame; the drawings beyond that fade shape by shape


class Fading:
    def __init__(self) -> None:
        self._found: dict[Items, tuple[Any, Any]] = {}  # which of them, and their figures' bounds

    def choose(
        self, layers: list[list[Items]], pool: Pool, placement: Placement, size: tuple[int, int]
    ) -> dict[Items, list[int]]:
        """The places of those that are in view, in the lists that have any."""
        self._found = {
            items: self._found.get(items) or _translucent(items, pool)
            for sources in layers
            for items in sources
        }
        chosen, room = {}, MOST_FADED / placement.pixel_ratio**2
        half = np.divide(size, 2)[:, None]
        for layer, sources in enumerate(layers):
            for items in sources:
                at, bounds = self._found[items]
                if len(at):
                    numbers = np.full(len(at), layer)
                    boxes = drawn_boxes(numbers, items.entries[at], bounds, pool, placement, size)
                    sides = np.minimum(boxes[2:], half) - np.maximum(boxes[:2], -half)
                    areas = np.maximum(sides, 0).prod(axis=0)
                    if len(fitting := at[(areas > 0) & (areas.cumsum() <= room)]):
                        chosen[items] = fitting.tolist()
                    room -= areas.sum()
        return chosen


def _translucent(items: Items, pool: Pool) -> tuple[Any, Any]:
    alphas = items.entries[:, 2] >> 24
    at = np.flatnonzero((alphas > 0) & (alphas < 255) & (items.counts > 0))
    _, blends, needs = pool.states[items.entries[at, 1]].T
    at = at[(needs & ShaderFeature.MORPHS > 0) & (blends == BLENDS.index("normal"))]
    return at, pool.bounds(items.entries[at, 1], items.counts[at]) if len(at) else None
