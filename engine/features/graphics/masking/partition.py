"""Splits a frame's draw items between the layers and the slots of the mask atlases.

groups.py explains groups and slots.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.masking.groups import UNMASKED, Groups
from engine.features.graphics.sorting import YOrder
from engine.render.drawlist import DrawList
from engine.render.meshes import BLENDS, CORNERS, OPAQUE_BLEND, Mesh, QuadMode
from engine.render.painters import EMISSIVE, UPRIGHT, DrawItems, EntryField
from engine.render.placement import Placement
from engine.render.pool import MeshPool, StateField
from engine.world.columns import distinct

_GROUP_QUAD = np.vstack([(QuadMode.GROUP, 0, 0, 0), np.tile(CORNERS, 2)])[None]


class _SlottedItems(NamedTuple):
    """Items, with three more arrays of the same length."""

    items: DrawItems
    slots: Any
    layers: Any  # whose camera each is drawn with
    sort_layers: Any  # the same, or -1 to draw an item before the rest of its slot

    @staticmethod
    def on_layer(
        items: DrawItems, slots: Any, layer: int, is_first: bool = False
    ) -> "_SlottedItems":
        layers = np.full(len(slots), layer)
        return _SlottedItems(items, slots, layers, np.full(len(slots), -1) if is_first else layers)


class Partition:
    """`layers` ends up with the unmasked items, and one GROUP quad for each outermost group."""

    def __init__(
        self,
        groups: Groups,
        layers: list[list[DrawItems]],
        outlines: list[list[DrawItems]],
        faded: dict[DrawItems, list[int]],
        pool: MeshPool,
        placement: Placement,
        y_order: YOrder,
    ) -> None:
        self.groups, self.pool, self._placement, self._y_order = groups, pool, placement, y_order
        self.layers: list[list[DrawItems]] = [[] for _ in layers]
        self._group_quads = [  # by blend
            pool.add_mesh((QuadMode.GROUP, blend), blend, lambda: Mesh(_GROUP_QUAD))[0]
            for blend in BLENDS
        ]
        masked = []
        for layer, (sources, mask_outlines) in enumerate(zip(layers, outlines, strict=True)):
            for items in sources:
                slots = groups.slots(items.rows, layer)
                if items in faded:
                    items, drawings, drawing_slots = self._group_faded(items, faded[items], slots)
                    masked.append(_SlottedItems.on_layer(drawings, drawing_slots, layer))
                if (is_unmasked := slots == UNMASKED).any():
                    self.layers[layer].append(
                        items if is_unmasked.all() else items.take(np.flatnonzero(is_unmasked))
                    )
                if len(at := np.flatnonzero(slots >= 0)):
                    masked.append(_SlottedItems.on_layer(items.take(at), slots[at], layer))
            for items in mask_outlines:  # drawn first, so that a mask's entities can cut into it
                mask_slots = 2 * groups.group_of_row[items.rows] + 1
                masked.append(_SlottedItems.on_layer(items, mask_slots, layer, is_first=True))
        self._sort([*masked, self._mask_group_items()])

    def _group_faded(
        self, items: DrawItems, at: list[int], slots: Any
    ) -> tuple[DrawItems, DrawItems, Any]:
        """Makes a group of each translucent drawing, whose indices are `at`.

        Returns the items with a GROUP quad in each drawing's place, the drawings made opaque, and
        the drawings' slots.
        """
        items, drawings = items.take(np.arange(len(slots))), items.take(at)  # both are copies
        opacities = (drawings.entries[:, EntryField.FILL] >> 24) / 255
        new_groups = self.groups.add_translucent(drawings.rows, slots[at], opacities)
        drawings.entries[:, EntryField.FILL] |= 0xFF000000
        items.entries[at, EntryField.QUAD], items.counts[at] = self._group_quads[0], 1
        items.entries[at, EntryField.GROUP] = new_groups
        if items.shader_ids is not None:
            items.shader_ids[at] = 0
        return items, drawings, 2 * new_groups

    def _mask_group_items(self) -> _SlottedItems:
        """The item that shows each mask's finished group. `_sort` picks its quad, by blend."""
        groups, placement, count = self.groups, self._placement, self.groups.mask_count
        rows = groups.rows[:count]
        depths, serials = groups.depths, groups.world.serials.array[rows]
        entries = np.zeros((count, 4), np.uint32)
        entries[:, EntryField.ROW], entries[:, EntryField.GROUP] = rows + UPRIGHT, np.arange(count)
        has_height = np.take(
            list(map(placement.view.shows_height, placement.layers)), groups.layers
        )
        if has_height.any():  # a group is sorted as an upright sprite is
            serials = serials + has_height * placement.height_sort_keys(rows, True)
        by_y = (
            np.take([layer.sort == "y" for layer in placement.layers], groups.layers) & ~has_height
        )
        if by_y.any():
            by_y &= ~groups.clips_layers[:count]
            head_depths, ranks = self._y_order.keys(rows)
            depths, serials = np.where(by_y, head_depths, depths), np.where(by_y, ranks, serials)
        items = DrawItems(entries, np.ones(count, np.uint32), depths, serials, rows)
        return _SlottedItems(items, groups.parent_slots[:count], groups.layers, groups.layers)

    def _sort(self, parts: list[_SlottedItems]) -> None:
        """Orders the items by slot, and then as drawn. The last part is `_mask_group_items`."""
        groups, pool, count = self.groups, self.pool, self.groups.mask_count
        all_items, *arrays = zip(*parts, strict=True)
        items, (slots, layers, sort_layers) = (
            DrawItems.joined(all_items),
            map(np.concatenate, arrays),
        )
        quads = items.entries[:, EntryField.QUAD]
        is_group = np.arange(len(slots)) >= len(slots) - count
        is_mesh = (items.counts > 0) & ~is_group
        blends = np.zeros(len(slots), int)
        blends[is_mesh] = pool.states[quads[is_mesh], StateField.BLEND]

        # As in a browser, the blend of a masked entity's own drawable moves to its whole group.
        owners = np.maximum(slots, 0) // 2
        is_content = slots % 2 == 0
        is_masks_own = is_content & (items.rows == groups.rows[owners])
        is_masks_own &= ~groups.clips_layers[owners]
        moved = np.flatnonzero(is_masks_own & (blends > 0) & (blends != OPAQUE_BLEND))
        multiplying = moved[blends[moved] == BLENDS.index("multiply")]
        items.entries[multiplying, EntryField.ROW] |= EMISSIVE  # what multiplies is never lit
        blends[owners[moved] - count], blends[moved] = blends[moved], 0  # groups come last
        quads[is_group] = np.take(self._group_quads, blends[is_group])
        for layer in distinct(layers[slots == UNMASKED]):
            outermost = np.flatnonzero((slots == UNMASKED) & (layers == layer))
            self.layers[layer].append(items.take(outermost))

        order = np.lexsort((items.serials, items.depths, sort_layers, slots))
        order = order[(slots[order] >= 0) & (is_mesh | is_group)[order]]
        self._items, self._blends = items.take(order), blends[order]
        self._slots, self._layers = slots[order], layers[order]
        self.layers_used = set(self._layers.tolist()) or {0}
        # A masked layer is assumed to fill the frame, which saves measuring all that is on it.
        is_whole_layer = groups.clips_layers[self._slots // 2] & is_content[order]
        quads = quads[order]
        at = np.flatnonzero(~np.isin(quads, self._group_quads) & ~is_whole_layer)
        bounds = pool.bounds(quads[at], self._items.counts[at]) if len(at) else np.zeros((4, 0))
        # The items that decide the size of their slots, for `group_boxes`.
        self.measured = self._slots[at], self._layers[at], self._items.entries[at], bounds

    def fill(self, draw_list: DrawList, level: int) -> None:
        """Fills a draw list with the slots of the groups at one level of nesting."""
        at = np.flatnonzero(self.groups.levels[self._slots // 2] == level)
        items, slots, blends = self._items.take(at), self._slots[at], self._blends[at]
        pages = self.pool.states[items.entries[:, EntryField.QUAD], StateField.PAGE]
        shader_ids = np.zeros(len(at), int) if items.shader_ids is None else items.shader_ids
        # Slots do not overlap, so only the order within a slot matters. To share draw calls, every
        # slot's first run of items with equal state is drawn, then every slot's second, and so on.
        state_changes = np.cumsum(np.diff([pages, blends, shader_ids], prepend=0).any(axis=0))
        run_in_slot = state_changes - state_changes[np.searchsorted(slots, slots)]
        order = np.lexsort((pages, shader_ids, blends, run_in_slot))
        # In a mask atlas an entry has a second texel, for its slot and its layer.
        second = np.transpose([slots, self._layers[at], 0 * slots, 0 * slots]).astype(np.uint32)
        items.entries = np.hstack([items.entries, second])
        draw_list.fill(items.take(order), self.pool, blends[order])
