"""Puts quads in drawing order. A list in which nothing changed is kept."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.boxes import spread
from engine.render.figures import ANY_PAGE, BLENDS, Pool
from engine.render.painters import Items, Painter
from engine.render.placement import Placement
from engine.render.textures import Table


class Stretch(NamedTuple):
    """Neighbouring quads that one call can draw."""

    first: int
    length: int
    page: int
    blend: str
    style: int


class QuadList:
    def __init__(self, context: Any) -> None:
        self.table = Table(context, np.uint32)
        self.stretches: list[Stretch] = []
        self.size = 0
        self.needs = 0  # it only grows, so that shaders are not compiled over and over
        self._sources: Sequence[Items] = []

    def update(self, sources: Sequence[Items], pool: Pool) -> None:
        if sources != self._sources:
            self._sources, self.stretches, self.size = sources, [], 0
            if sources:
                self.fill(Items.merged(sources), pool)

    def fill(self, items: Items, pool: Pool, blends: Any = None) -> None:
        """`blends` replace those of the items' figures."""
        entries, styles = items.entries, items.styles
        if (items.counts != 1).any():
            owners, within = spread(items.counts.astype(np.intp))
            entries = entries.take(owners, axis=0)
            entries[:, 1] += within.astype(np.uint32)
            styles, blends = (None if each is None else each[owners] for each in (styles, blends))
        self.size, self.stretches = len(entries), []
        if self.size:
            self.table.hold(entries)
            self._divide(entries[:, 1], pool, styles, blends)

    def _divide(self, quads: Any, pool: Pool, styles: Any, blends: Any) -> None:
        states = pool.states[quads.min() : quads.max() + 1]
        if len(states) > 16 or (states != states[0]).any():
            states = pool.states.take(quads, axis=0)
        self.needs |= int(np.bitwise_or.reduce(states[:, 2]))
        pages, blends = states[:, 0], states[:, 1] if blends is None else blends
        page = int(pages.max())
        is_one_page = ((pages == page) | (pages == ANY_PAGE)).all()
        if is_one_page and styles is None and blends.min() == blends.max():
            self.stretches = [Stretch(0, len(quads), page, BLENDS[blends[0]], 0)]
            return
        pages, blends, styles = (
            np.broadcast_to(each if len(each) == len(quads) else each[0], len(quads))
            for each in (pages, blends, np.zeros(1, int) if styles is None else styles)
        )
        # A quad that needs no image goes with the page before it, or with the first.
        imaged = np.where(pages == ANY_PAGE, np.argmax(pages != ANY_PAGE), np.arange(len(pages)))
        pages = pages[np.maximum.accumulate(imaged)]
        changes = np.diff(pages) | np.diff(blends) | np.diff(styles)
        starts = [0, *(np.flatnonzero(changes) + 1).tolist()]
        self.stretches = [
            Stretch(start, stop - start, int(pages[start]), BLENDS[blends[start]], styles[start])
            for start, stop in zip(starts, [*starts[1:], len(quads)], strict=True)
        ]


class Gathering:
    """Every painter's items, asked for again only when they may have changed."""

    def __init__(self, painters: list[Painter], placement: Placement) -> None:
        self.painters, self.placement = painters, placement
        self._items: dict[Painter, tuple[Hashable, dict[int, Items]]] = {}

    def by_layer(self) -> list[list[Items]]:
        layers: list[list[Items]] = [[] for _ in self.placement.layers]
        order_version = self.placement.stacking.version
        for painter in self.painters:
            version = painter.version, order_version
            if painter not in self._items or self._items[painter][0] != version:
                self._items[painter] = version, painter.items(self.placement)
            for number, items in self._items[painter][1].items():
                layers[number].append(items)
        return layers
