"""Takes what is masked out of the layers, and lists it for the sheets."""

from typing import Any

import numpy as np

from engine.features.graphics.masking.groups import LOOSE, Groups
from engine.render.drawlist import QuadList
from engine.render.meshes import BLENDS, CORNERS, SOLID_BLEND, Mesh, Mode
from engine.render.painters import EMISSIVE, UPRIGHT, Items
from engine.render.placement import Placement
from engine.render.pool import Pool

_GROUP = np.vstack([(Mode.GROUP, 0, 0, 0), np.tile(CORNERS, 2)])[None]


class Sorting:
    """`layers` is what stays on them, with one quad for each outermost group."""

    def __init__(
        self,
        groups: Groups,
        layers: list[list[Items]],
        outlines: list[list[Items]],
        faded: dict[Items, list[int]],
        pool: Pool,
        placement: Placement,
    ) -> None:
        self.groups, self.pool, self._placement = groups, pool, placement
        self.layers: list[list[Items]] = [[] for _ in layers]
        self._firsts = [pool.span((Mode.GROUP, b), b, lambda: Mesh(_GROUP))[0] for b in BLENDS]
        taken = []
        for layer, (sources, own) in enumerate(zip(layers, outlines, strict=True)):
            for items in sources:
                slots = groups.slots(items.rows, layer)
                if items in faded:
                    items, inside, own_slots = self._fade(items, faded[items], slots)
                    numbers = np.full(len(own_slots), layer)
                    taken.append((inside, own_slots, numbers, numbers))
                if (is_loose := slots == LOOSE).any():
                    self.layers[layer].append(
                        items if is_loose.all() else items.part(np.flatnonzero(is_loose))
                    )
                if len(at := np.flatnonzero(slots >= 0)):
                    numbers = np.full(len(at), layer)
                    taken.append((items.part(at), slots[at], numbers, numbers))
            for items in own:  # ranked below every layer, so that the rest of a mask goes over it
                ranks = np.full(len(items.rows), -1)
                taken.append((items, 2 * groups.numbers[items.rows] + 1, ranks + 1 + layer, ranks))
        self._list(taken)

    def _fade(self, items: Items, at: list[int], slots: Any) -> tuple[Items, Items, Any]:
        """The items with a group in place of each of these; those, made opaque; and their slots."""
        items, inside = items.part(np.arange(len(slots))), items.part(at)
        numbers = self.groups.add_faded(inside.rows, slots[at], (inside.entries[:, 2] >> 24) / 255)
        inside.entries[:, 2] |= 0xFF000000
        items.entries[at, 1], items.entries[at, 2], items.counts[at] = self._firsts[0], numbers, 1
        if items.styles is not None:
            items.styles[at] = 0
        return items, inside, 2 * numbers

    def _list(self, taken: list[tuple[Items, Any, Any, Any]]) -> None:
        groups, pool = self.groups, self.pool
        count = groups.mask_count
        rows = groups.rows[:count]
        serials = groups.world.serials.array[rows]
        entries = np.zeros((count, 4), np.uint32)
        entries[:, 0], entries[:, 2] = rows + UPRIGHT, np.arange(count)
        is_spatial = np.take(
            [self._placement.view.is_spatial(e) for e in self._placement.layers], groups.layers
        )
        if is_spatial.any():  # each is sorted as something that stands
            serials = serials + is_spatial * self._placement.ranks(rows, True)
        placed = Items(entries, np.ones(count, np.uint32), groups.depths, serials, rows)
        taken.append((placed, groups.homes[:count], groups.layers, groups.layers))
        parts, *columns = zip(*taken, strict=True)
        items, (slots, layers, ranks) = Items.joined(parts), map(np.concatenate, columns)
        is_group = np.arange(len(slots)) >= len(slots) - count
        is_drawn = (items.counts > 0) & ~is_group
        blends = np.zeros(len(slots), int)
        blends[is_drawn] = pool.states[items.entries[is_drawn, 1], 1]
        # As in a browser, an entity's blend is that of all that its mask clips.
        owners = np.maximum(slots, 0) // 2
        is_own = (
            (slots % 2 == 0) & (items.rows == groups.rows[owners]) & ~groups.clips_layers[owners]
        )
        promoted = np.flatnonzero(is_own & (blends > 0) & (blends != SOLID_BLEND))
        items.entries[promoted[blends[promoted] == BLENDS.index("multiply")], 0] |= EMISSIVE
        blends[owners[promoted] - count], blends[promoted] = blends[promoted], 0
        items.entries[is_group, 1] = np.take(self._firsts, blends[is_group])
        for layer in np.unique(layers[slots == LOOSE]):
            self.layers[layer].append(
                items.part(np.flatnonzero((slots == LOOSE) & (layers == layer)))
            )

        order = np.lexsort((items.serials, items.depths, ranks, slots))
        order = order[(slots[order] >= 0) & (is_drawn | is_group)[order]]
        self._items, self._blends = items.part(order), blends[order]
        self._slots, self._layers = slots[order], layers[order]
        self.layers_used = set(self._layers.tolist()) or {0}
        # A whole layer is taken to fill the frame, which saves measuring all that is on it.
        is_whole_layer = groups.clips_layers[self._slots // 2] & (self._slots % 2 == 0)
        at = np.flatnonzero(~np.isin(self._items.entries[:, 1], self._firsts) & ~is_whole_layer)
        entries = self._items.entries[at]
        self.measured = self._slots[at], self._layers[at], entries
        self.bounds = (
            pool.bounds(entries[:, 1], self._items.counts[at]) if len(at) else np.zeros((4, 0))
        )

    def fill(self, quads: QuadList, level: int) -> None:
        """With the slots of one level of groups. Slots are apart, so their quads can take turns."""
        at = np.flatnonzero(self.groups.levels[self._slots // 2] == level)
        items, slots, blends = self._items.part(at), self._slots[at], self._blends[at]
        pages = self.pool.states[items.entries[:, 1], 0]
        styles = np.zeros(len(at), int) if items.styles is None else items.styles
        changes = np.cumsum(np.diff([pages, blends, styles], prepend=0).any(axis=0))
        turns = changes - changes[np.searchsorted(slots, slots)]
        order = np.lexsort((pages, styles, blends, turns))
        homes = np.transpose([slots, self._layers[at], 0 * slots, 0 * slots]).astype(np.uint32)
        items.entries = np.hstack([items.entries, homes])
        quads.fill(items.part(order), self.pool, blends[order])
