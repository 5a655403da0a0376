"""Works out which mask clips each entity.

A *group* is a mask and the content that it clips. The two are drawn in separate *slots* of an
offscreen texture, the mask atlas: group n has slot 2n for its content, and 2n + 1 for its mask.
A translucent drawing is a group too, with an opacity and no mask.
"""

from typing import Any

import numpy as np

from engine.features.graphics.masking.components import Mask, Matte
from engine.render.stacking import Stacking
from engine.world.hierarchy import ancestors
from engine.world.world import World

# In place of a slot:
UNMASKED = -1  # drawn straight on its layer
HIDDEN = -2  # a `<matte>` whose parent has no visible mask


class Groups:
    """The scene's visible masks, as arrays with an element for each group."""

    def __init__(self, world: World, stacking: Stacking) -> None:
        self.world = world
        masks = world.store(Mask)
        layers, depths, visible = stacking.order(masks.group.rows)
        self.rows = masks.group.rows[visible]
        self.layers = layers[visible]
        self.depths = depths[visible]
        layer_names = masks["layers"].array[self.rows].tolist()
        self.clips_layers = np.array(list(map(bool, layer_names)), bool)
        # The extra last element is for row -1, which means "no parent".
        self.group_of_row = np.full(len(world.records) + 1, -1)
        self.group_of_row[self.rows] = np.arange(len(self.rows))

        # Set only for masks and mattes. Any other entity inherits its nearest ancestor's slot.
        self._slot_of_row = np.full(len(world.records), UNMASKED)
        mattes = world.store(Matte).group.rows
        matte_groups = self.group_of_row[world.parents.array[mattes]]
        self._slot_of_row[mattes] = np.where(matte_groups >= 0, 2 * matte_groups + 1, HIDDEN)
        matte_slots = self._slot_of_row[self.rows]  # a mask's entity can itself be a matte
        self._slot_of_row[self.rows[~self.clips_layers]] = 2 * np.flatnonzero(~self.clips_layers)

        self._slot_of_layer = np.full(len(stacking.layers), UNMASKED)
        clipped_layers = [[stacking.numbers[name] for name in names] for names in layer_names]
        outer_slots = self._nest_layer_masks(clipped_layers)
        # The slot into which each group's finished picture is drawn.
        self.parent_slots = np.where(
            self.clips_layers, outer_slots, self._inherit(matte_slots, self.rows, self.layers)
        )
        self.mask_count = len(self.rows)  # `add_translucent` appends groups with no mask
        self.opacities = np.ones(len(self.rows))
        self.levels = np.zeros(len(self.rows), int)  # how many other groups each is nested in
        slots = self.parent_slots
        while (is_nested := slots >= 0).any():
            self.levels += is_nested
            slots = np.where(is_nested, self.parent_slots[np.maximum(slots, 0) // 2], UNMASKED)

    def add_translucent(self, rows: Any, parent_slots: Any, opacities: Any) -> Any:
        """Adds groups that have an opacity and no mask. Returns their indices."""
        indices = len(self.rows) + np.arange(len(rows))
        levels = np.append(self.levels + 1, 0)[np.where(parent_slots >= 0, parent_slots // 2, -1)]
        self.rows = np.append(self.rows, rows)
        self.parent_slots = np.append(self.parent_slots, parent_slots)
        self.levels = np.append(self.levels, levels)
        self.opacities = np.append(self.opacities, opacities)
        self.clips_layers = np.pad(self.clips_layers, (0, len(rows)))
        return indices

    def _nest_layer_masks(self, clipped_layers: list[list[int]]) -> Any:
        """The parent slot of each layer mask. One with more layers goes around one with fewer."""
        parent_slots = np.full(len(clipped_layers), UNMASKED)
        outermost = np.full(len(self._slot_of_layer), -1)  # for each layer, its outermost group
        layer_masks = np.flatnonzero(self.clips_layers)
        for group in sorted(layer_masks, key=lambda group: len(clipped_layers[group])):
            for layer in clipped_layers[group]:
                if (inner := outermost[layer]) < 0:
                    self._slot_of_layer[layer], outermost[layer] = 2 * group, group
                elif inner != group:
                    parent_slots[inner], outermost[outermost == inner] = 2 * group, group
            self.layers[group] = np.argmax(outermost == group)  # drawn on its lowest layer
        return parent_slots

    def slots(self, rows: Any, layer: int) -> Any:
        """The slot in which each of these entities' drawables on a layer is drawn."""
        return self._inherit(self._slot_of_row[rows], rows, layer)

    def _inherit(self, slots: Any, rows: Any, layers: Any) -> Any:
        """Replaces each UNMASKED with the nearest ancestor's slot, or else with the layer's."""
        for nested, parents in ancestors(self.world, rows):
            own = slots[nested]
            slots[nested] = np.where(own == UNMASKED, self._slot_of_row[parents], own)
        return np.where(slots == UNMASKED, self._slot_of_layer[layers], slots)
