"""The drawing order in a view with height.

Opaque faces come first, and fill the depth buffer. Everything else is tested against that, and
drawn from far to near, so that soft edges blend correctly.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.render.meshes import OPAQUE_BLEND, ShaderFeature
from engine.render.painters import ROW_BITS, UPRIGHT, DrawItems, EntryField
from engine.render.passes import Pass, render_pass
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer


@render_pass
class DepthSorting(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self._sorted: dict[DrawItems, tuple[Any, DrawItems]] = {}  # the last results of `_sort`

    def arrange(self, layers: list[list[DrawItems]]) -> list[list[DrawItems]]:
        placement, results = self.renderer.placement, {}
        for layer, sources in zip(placement.layers, layers, strict=True):
            for items in sources if placement.view.shows_height(layer) else ():
                results[items] = self._sort(items)
        self._sorted = results
        return [
            [results[items][1] if items in results else items for items in sources]
            for sources in layers
        ]

    def _sort(self, items: DrawItems) -> tuple[Any, DrawItems]:
        """The sort keys and the sorted items. If no key has changed, the last result is reused."""
        flagged_rows, states = items.entries[:, EntryField.ROW], self.renderer.pool.states
        if not len(states):
            return items.serials, items
        _, blends, features = states.take(items.entries[:, EntryField.QUAD], axis=0, mode="clip").T
        # Terrain has faces too, but they use the scene's transform and not their entity's.
        is_block = (features & ShaderFeature.FACES > 0) & (flagged_rows & ROW_BITS == items.rows)
        # A translucent block is sorted as an upright sprite is.
        flagged_rows = flagged_rows | is_block * np.uint32(UPRIGHT)
        keys = items.serials + self.renderer.placement.height_sort_keys(
            flagged_rows & ROW_BITS, flagged_rows & UPRIGHT > 0
        )
        is_opaque = blends == OPAQUE_BLEND
        keys = np.where(is_opaque, items.serials, keys)
        if (before := self._sorted.get(items)) and np.array_equal(before[0], keys):
            return before
        depths = np.where(is_opaque, -np.inf, items.depths)
        return keys, replace(items, serials=keys, depths=depths).take(np.lexsort((keys, depths)))
