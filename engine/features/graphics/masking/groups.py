"""Which mask each thing is under. A mask and what it clips are a group.

A group has two slots on a sheet: twice its number for what it clips, and the next for the mask.
"""

from typing import Any

import numpy as np

from engine.features.graphics.masking.components import Mask, Matte
from engine.render.stacking import Stacking
from engine.world.hierarchy import ancestors
from engine.world.world import World

LOOSE = -1  # under no mask
HIDDEN = -2  # part of a mask that is not there


class Groups:
    def __init__(self, world: World, stacking: Stacking) -> None:
        self.world = world
        masks = world.store(Mask)
        layers, depths, visible = stacking.order(masks.group.rows)
        self.rows = masks.group.rows[visible]
        self.layers = layers[visible]
        self.depths = depths[visible]
        clipped = masks["layers"].array[self.rows].tolist()
        self.clips_layers = np.array(list(map(bool, clipped)), bool)
        self.numbers = np.full(len(world.records) + 1, -1)  # by row; the last is for no parent
        self.numbers[self.rows] = np.arange(len(self.rows))

        self._claims = np.full(len(world.records), LOOSE)  # by row, and for its descendants
        mattes = world.store(Matte).group.rows
        owners = self.numbers[world.parents.array[mattes]]
        self._claims[mattes] = np.where(owners >= 0, 2 * owners + 1, HIDDEN)
        as_matte = self._claims[self.rows]
        self._claims[self.rows[~self.clips_layers]] = 2 * np.flatnonzero(~self.clips_layers)

        self._of_layer = np.full(len(stacking.layers), LOOSE)
        outer = self._nest_layer_masks([[stacking.numbers[n] for n in names] for names in clipped])
        # The slot in which each group is itself drawn.
        self.homes = np.where(
            self.clips_layers, outer, self._inherit(as_matte, self.rows, self.layers)
        )
        self.mask_count = len(self.rows)  # the groups after these are translucent drawings
        self.opacities = np.ones(len(self.rows))
        self.levels = np.zeros(len(self.rows), int)  # how many groups are around each
        around = self.homes
        while (nested := around >= 0).any():
            self.levels += nested
            around = np.where(nested, self.homes[np.maximum(around, 0) // 2], LOOSE)

    def add_faded(self, rows: Any, homes: Any, opacities: Any) -> Any:
        """Groups with no mask, to be drawn in these slots. Gives their numbers."""
        numbers = len(self.rows) + np.arange(len(rows))
        levels = np.append(self.levels + 1, 0)[np.where(homes >= 0, homes // 2, -1)]
        self.rows, self.homes = np.append(self.rows, rows), np.append(self.homes, homes)
        self.levels = np.append(self.levels, levels)
        self.opacities = np.append(self.opacities, opacities)
        self.clips_layers = np.pad(self.clips_layers, (0, len(rows)))
        return numbers

    def _nest_layer_masks(self, clipped: list[list[int]]) -> Any:
        """One that clips more layers goes around one that clips fewer."""
        homes, outermost = np.full(len(clipped), LOOSE), np.full(len(self._of_layer), -1)
        for group in sorted(np.flatnonzero(self.clips_layers), key=lambda g: len(clipped[g])):
            for layer in clipped[group]:
                if (inner := outermost[layer]) < 0:
                    self._of_layer[layer], outermost[layer] = 2 * group, group
                elif inner != group:
                    homes[inner], outermost[outermost == inner] = 2 * group, group
            self.layers[group] = np.argmax(outermost == group)
        return homes

    def slots(self, rows: Any, layer: int) -> Any:
        """Where these entities' drawables on a layer go."""
        return self._inherit(self._claims[rows], rows, layer)

    def _inherit(self, slots: Any, rows: Any, layers: Any) -> Any:
        for nested, parents in ancestors(self.world, rows):
            slots[nested] = np.where(slots[nested] == LOOSE, self._claims[parents], slots[nested])
        return np.where(slots == LOOSE, self._of_layer[layers], slots)
