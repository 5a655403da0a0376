"""The drawing order in a view with height.

Opaque faces come first, and fill the depth buffer. Everything else is tested against that, and
drawn from far to near, so that soft edges blend correctly.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.render.meshes import SOLID_BLEND, ShaderFeature
from engine.render.painters import ROW_BITS, UPRIGHT, EntryField, Items
from engine.render.passes import Pass, render_pass
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer


@render_pass
class Ordering(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self._ranked: dict[Items, tuple[Any, Items]] = {}  # the last results of `_sort`

    def arrange(self, layers: list[list[Items]]) -> list[list[Items]]:
        placement, ranked = self.renderer.placement, {}
        for layer, sources in zip(placement.layers, layers, strict=True):
            for items in sources if placement.view.is_spatial(layer) else ():
                ranked[items] = self._rank(items)
        self._ranked = ranked
        return [
            [ranked[items][1] if items in ranked else items for items in sources]
            for sources in layers
        ]

    def _rank(self, items: Items) -> tuple[Any, Items]:
        """The items' sort keys and the sorted items; the same objects as before, if the keys
        are."""
        placing, states = items.entries[:, EntryField.ROW], self.renderer.pool.states
        if not len(states):
            return items.serials, items
        _, blends, needs = states.take(items.entries[:, EntryField.QUAD], axis=0, mode="clip").T
        # Terrain has faces too, but they use the scene's transform and not their entity's.
        is_block = (needs & ShaderFeature.FACES > 0) & (placing & ROW_BITS == items.rows)
        # A translucent block is sorted as an upright sprite is.
        placing = placing | is_block * np.uint32(UPRIGHT)
        ranks = items.serials + self.renderer.placement.ranks(
            placing & ROW_BITS, placing & UPRIGHT > 0
        )
        is_solid = blends == SOLID_BLEND
        ranks = np.where(is_solid, items.serials, ranks)
        if (before := self._ranked.get(items)) and np.array_equal(before[0], ranks):
            return before
        depths = np.where(is_solid, -np.inf, items.depths)
        return ranks, replace(items, serials=ranks, depths=depths).part(np.lexsort((ranks, depths)))
