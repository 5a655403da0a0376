"""Puts quads in drawing order. A list in which nothing changed is kept."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.boxes import spread
from engine.render.figures import ANY_PAGE, BLENDS, Need, Pool
from engine.render.painters import Items, Painter
from engine.render.placement import Placement
from engine.render.textures import Table

# Quads with these needs get calls of their own, since all in a call pay for what any needs.
_COSTLY = Need.MORPHS | Need.PARTICLES | Need.FACES | Need.GRADIENTS
_MOST_KINDS = 12  # changes of kind in a list, beyond which the calls would cost more
_MIXED = -1


class Stretch(NamedTuple):
    """Neighbouring quads that one call can draw."""

    first: int
    length: int
    page: int
    blend: str
    style: int
    needs: int


class QuadList:
    def __init__(self, context: Any) -> None:
        self.table = Table(context, np.uint32)
        self.stretches: list[Stretch] = []
        self.size = 0
        self.needs = 0
        self._needs: dict[int, int] = {}  # by kind; they only grow, so few shaders are compiled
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
        pages, blends = states[:, 0], states[:, 1] if blends is None else blends
        kinds, page = self._kinds(states[:, 2]), int(pages.max())
        is_plain = styles is None and len(kinds) == 1 and blends.min() == blends.max()
        if is_plain and ((pages == page) | (pages == ANY_PAGE)).all():
            needs = self._needs[kinds[0]]
            self.stretches = [Stretch(0, len(quads), page, BLENDS[blends[0]], 0, needs)]
            return
        pages, blends, styles, kinds = (
            np.broadcast_to(each if len(each) == len(quads) else each[0], len(quads))
            for each in (pages, blends, np.zeros(1, int) if styles is None else styles, kinds)
        )
        # A quad that needs no image goes with the page before it, or with the first.
        imaged = np.where(pages == ANY_PAGE, np.argmax(pages != ANY_PAGE), np.arange(len(pages)))
        pages = pages[np.maximum.accumulate(imaged)]
        changes = np.diff(pages) | np.diff(blends) | np.diff(styles) | np.diff(kinds)
        starts = [0, *(np.flatnonzero(changes) + 1).tolist()]
        self.stretches = [
            Stretch(
                at,
                stop - at,
                int(pages[at]),
                BLENDS[blends[at]],
                styles[at],
                self._needs[kinds[at]],
            )
            for at, stop in zip(starts, [*starts[1:], len(quads)], strict=True)
        ]

    def _kinds(self, needs: Any) -> Any:
        """Of each quad; or only one, if that is the kind of them all."""
        every = int(np.bitwise_or.reduce(needs))
        self.needs |= every
        kinds, starts = np.zeros(1, int), np.zeros(1, int)
        if every & _COSTLY:
            kinds = needs & int(_COSTLY)
            starts = np.flatnonzero(np.diff(kinds, prepend=_MIXED))
        if len(starts) > _MOST_KINDS:
            kinds, starts = np.array([_MIXED]), starts[:1]
        found = np.bitwise_or.reduceat(needs, starts).tolist() if starts[1:].size else [every]
        for kind, own in zip(kinds[starts].tolist(), found, strict=True):
            self._needs[kind] = self._needs.get(kind, 0) | own
        return kinds if starts[1:].size else kinds[:1]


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
