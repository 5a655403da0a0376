"""Keeps each painter's draw items from frame to frame, and works out how they have changed."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from engine.render.painters import (
    FEWEST_TO_PATCH,
    DrawItems,
    EntityPainter,
    ItemChange,
    Painter,
    is_few,
)
from engine.render.placement import Placement
from engine.world.change_log import ChangeLog
from engine.world.columns import Rows, distinct

_NOT_DRAWN = -1


class ItemCache:
    def __init__(self, painters: list[Painter], placement: Placement) -> None:
        self.painters, self.placement, world = painters, placement, placement.world
        self._caches: dict[Painter, _PainterItems] = {}
        self._order_log = ChangeLog([*placement.stacking.order_columns, world.serials])

    def by_layer(self) -> list[list[DrawItems]]:
        """Items that have not changed are the same objects as last time."""
        layers: list[list[DrawItems]] = [[] for _ in self.placement.layers]
        world, restacked = self.placement.world, self._order_log.take()
        if restacked and world.nested.count:  # children inherit their place in the order
            records = filter(None, [world.records[row] for row in restacked])
            restacked |= {each.row for top in records if top.children for each in top.subtree()}
        for painter in self.painters:
            if painter not in self._caches:
                self._caches[painter] = (
                    _EntityItems(painter, self.placement)
                    if isinstance(painter, EntityPainter)
                    else _PainterItems(painter, self.placement)
                )
            each = self._caches[painter]
            each.update(restacked)
            for number, items in each.items.items():
                layers[number].append(items)
        return layers


class _PainterItems:
    """Asks for all of a painter's items whenever it or the drawing order has changed."""

    def __init__(self, painter: Painter, placement: Placement) -> None:
        self.painter, self.placement = painter, placement
        self.items: dict[int, DrawItems] = {}  # by layer
        self._version: Hashable = ()

    def update(self, restacked: set[int] | None) -> None:
        """`restacked` are the rows whose layer, z or visibility has been set. None means any."""
        if (version := (self.painter.version, self.placement.stacking.version)) != self._version:
            self.items, self._version = self.painter.items(self.placement), version


class _EntityItems(_PainterItems):
    """Asks for the items of only those entities that have come, gone or changed, if few have."""

    painter: EntityPainter

    def __init__(self, painter: EntityPainter, placement: Placement) -> None:
        super().__init__(painter, placement)
        self._log = ChangeLog(painter.entry_columns)
        # By row: the layer, depth and serial of what is drawn. None until a change needs them.
        self._drawn: tuple[Any, Any, Any] | None = None

    def update(self, restacked: set[int] | None) -> None:
        painter, store, world = self.painter, self.painter.store, self.painter.world
        repainted, painter.repainted = painter.repainted, []
        version, before = painter.version, self._version
        if version == before and (version is None or restacked == set()):
            return
        written, self._version = self._log.take(), version
        if written is not None and restacked is not None and self.items:
            if version == before and not any(map(store.has, restacked)):
                return
            count = len(written) + len(restacked) + sum(map(len, repainted))
            # A destroyed entity has left its groups, but has its components until it is removed.
            can_apply = world.transform.group.count >= FEWEST_TO_PATCH and not world.destroyed
            if can_apply and is_few(count, store.group.count):
                if (written := written | restacked) or not repainted:
                    repainted.append(np.fromiter(written, np.intp, len(written)))
                rows = repainted[0] if len(repainted) == 1 else distinct(np.concatenate(repainted))
                if self._apply(rows):
                    return
        self.items, self._drawn = painter.items(self.placement), None

    def _apply(self, rows: Rows) -> bool:
        """Replaces these rows' items. Returns False if the painter's set of layers has changed."""
        painter, placement = self.painter, self.placement
        layers, depths, serials = self._drawn_by_row()
        present = rows[painter.store.has_each(rows)]
        added = painter.items_at(placement, present) if len(present) else {}
        if not added.keys() <= self.items.keys():
            return False
        old_layers, make_all = layers[rows], _AllItems(painter, placement)
        for number, before in self.items.items():
            gone = rows[old_layers == number]
            if len(gone) or number in added:
                change = ItemChange(before, depths[gone], serials[gone], added.get(number))
                make = partial(make_all.on_layer, number)
                if not before.make:  # its arrays were read, as when the layer is sorted by y
                    make = partial(_spliced, before, rows, change.added, len(layers))
                self.items[number] = DrawItems.deferred(make, change)
        layers[rows] = _NOT_DRAWN
        self._record_drawn(added)
        return all(
            (number in added and len(added[number].rows)) or (layers == number).any()
            for number in self.items
        )

    def _drawn_by_row(self) -> tuple[Any, Any, Any]:
        capacity = len(self.painter.world.serials.array)
        if self._drawn is None:
            layers = np.full(capacity, _NOT_DRAWN, np.int16)
            self._drawn = layers, np.zeros(capacity), np.zeros(capacity, np.int64)
            self._record_drawn(self.items)
        elif growth := capacity - len(self._drawn[0]):
            layers, depths, serials = (
                np.pad(array, (0, growth), constant_values=_NOT_DRAWN) for array in self._drawn
            )
            self._drawn = layers, depths, serials
        return self._drawn

    def _record_drawn(self, by_layer: dict[int, DrawItems]) -> None:
        assert self._drawn
        layers, depths, serials = self._drawn
        for number, items in by_layer.items():
            rows = items.rows
            layers[rows], depths[rows], serials[rows] = number, items.depths, items.serials


def _spliced(before: DrawItems, gone: Rows, added: DrawItems | None, capacity: int) -> DrawItems:
    """The items without those of the rows `gone`, and with `added`. Oldest first."""
    is_kept = np.ones(capacity, bool)
    is_kept[gone] = False
    kept = is_kept[before.rows].nonzero()[0]
    if added is None:
        return before.take(kept)
    both = DrawItems.joined([before, added])
    kept = np.concatenate([kept, np.arange(len(before.rows), len(both.rows))])
    return both.take(kept[both.serials[kept].argsort(kind="stable")])


class _AllItems:
    """A painter's items on every layer, made once, and only if a render pass reads some."""

    def __init__(self, painter: Painter, placement: Placement) -> None:
        self._painter, self._placement = painter, placement
        self._by_layer: dict[int, DrawItems] = {}

    def on_layer(self, number: int) -> DrawItems:
        self._by_layer = self._by_layer or self._painter.items(self._placement)
        return self._by_layer[number]
