"""Puts each layer's quads in drawing order. A layer in which nothing changed keeps its list."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from engine.render.figures import ANY_PAGE, BLENDS, Blend, Mode, Pool
from engine.render.painters import Items, Painter
from engine.render.placement import Placement
from engine.render.textures import Table


class Stretch(NamedTuple):
    """Neighbouring quads that one call can draw."""

    first: int
    length: int
    page: int
    blend: Blend
    has_shapes: bool


class LayerList:
    def __init__(self, context: Any) -> None:
        self.table = Table(context, np.uint32)
        self.stretches: list[Stretch] = []
        self.size = 0
        self._sources: list[Items] = []

    def update(self, sources: list[Items], pool: Pool) -> None:
        if sources == self._sources:
            return
        self._sources, self.stretches, self.size = sources, [], 0
        if not sources:
            return
        entries, counts, depths, serials = (
            np.concatenate([getattr(items, name) for items in sources])
            if sources[1:]
            else getattr(sources[0], name)
            for name in ("entries", "counts", "depths", "serials")
        )
        if sources[1:] or depths.min() < depths.max():
            order = np.lexsort((serials, depths))
            entries, counts = entries.take(order, axis=0), counts[order]
        if (counts != 1).any():
            counts = counts.astype(np.intp)
            entries = np.repeat(entries, counts, axis=0)
            within = np.arange(len(entries)) - np.repeat(np.cumsum(counts) - counts, counts)
            entries[:, 1] += within.astype(np.uint32)
        self.size = len(entries)
        if self.size:
            self.table.reserve(self.size)
            self.table.array[: self.size] = entries
            self.table.upload(0, self.size)
            self.stretches = _stretches(entries[:, 1], pool)


def _stretches(quads: Any, pool: Pool) -> list[Stretch]:
    states = pool.states[quads.min() : quads.max() + 1]
    has_shapes = bool(states[:, 2].max() >= Mode.BOX)
    pages, blends = states[:, 0], states[:, 1]
    page = int(pages.max())
    if blends.min() == blends.max() and ((pages == page) | (pages == ANY_PAGE)).all():
        return [Stretch(0, len(quads), page, BLENDS[blends[0]], has_shapes)]
    pages, blends = pool.states[quads, 0], pool.states[quads, 1]
    # A quad that needs no image goes with the page before it.
    pages = pages[np.maximum.accumulate(np.where(pages == ANY_PAGE, 0, np.arange(len(pages))))]
    starts = [0, *(np.flatnonzero(np.diff(pages) | np.diff(blends)) + 1).tolist()]
    return [
        Stretch(start, stop - start, int(pages[start]), BLENDS[blends[start]], has_shapes)
        for start, stop in zip(starts, [*starts[1:], len(quads)], strict=True)
    ]


class DrawList:
    def __init__(self, context: Any, placement: Placement) -> None:
        self.placement = placement
        self.layers = [LayerList(context) for _ in placement.layers]
        self._items: dict[Painter, tuple[Hashable, dict[int, Items]]] = {}

    def update(self, painters: list[Painter], pool: Pool) -> None:
        for painter in painters:
            version = painter.version, self.placement.order_version
            if painter not in self._items or self._items[painter][0] != version:
                self._items[painter] = version, painter.items(self.placement)
        for number, layer in enumerate(self.layers):
            found = (self._items[painter][1].get(number) for painter in painters)
            layer.update([items for items in found if items], pool)
