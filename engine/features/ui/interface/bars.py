"""Eases the `level` of every bar towards its value, on columns."""

from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.ui.interface.layout import as_pairs
from engine.features.ui.interface.rects import Rect, try_get
from engine.features.ui.interface.widgets import Bar
from engine.runtime.scene import SceneInstance
from engine.schema.easing import EASINGS
from engine.world.columns import NO_ROWS, Rows
from engine.world.entities import record

_STEPS_PER_PIXEL = 2  # a moving level takes few sizes, so that bars share their meshes


class BarLevels:
    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.bars, self.rects = scene.world.store(Bar), scene.world.store(Rect)
        self._changed = self.bars.watch("value", "low", "high", "level")
        self._moving = set(self._changed)  # the rows whose levels may have to be set
        self._version: object = None
        self._level_rows = NO_ROWS  # by the bar's row, or -1

    def advance(self) -> None:
        """Moves time on by a tick."""
        if self.bars.group.count:
            rows, parts = self.bars.group.rows, self.bars["eased_part"]
            if len(rows := rows[parts.array[rows] < 1]):
                ticks = np.maximum(self.bars["seconds"].array[rows] * self.world.rate, 1)
                parts.write(rows, np.minimum((parts.array[rows] + 1 / ticks + 1e-12), 1))
                self._moving.update(rows.tolist())

    def update(self) -> None:
        if self._changed:
            self._aim(self._take(self._changed))
        if self._moving and len(rows := self._take(self._moving)):
            steps = np.maximum(self.rects["actual_width"].array[rows], 1) * _STEPS_PER_PIXEL
            shown, is_done = self._shown(rows), self.bars["eased_part"].array[rows] == 1
            shown = np.where(
                is_done, self.bars["eased_to"].array[rows], np.rint(shown * steps) / steps
            )
            covers, levels = self.rects["cover"], self._level_rows[rows]
            before = covers.array[levels]
            after = as_pairs(shown, np.array([height for _, height in before.tolist()]))
            if len(levels := levels[is_new := before != after]):
                covers.array[levels] = after[is_new]
                covers.changed(levels)

    def _take(self, changed: set[int]) -> Rows:
        """Empties a set of rows, and returns those that are bars with a level."""
        bars = self.bars
        if self._version != (
            now := (bars["level"].version, bars.group.version, self.rects.group.version)
        ):
            self._version, self._level_rows = now, np.full(len(self.world.records), -1)
            for row in bars.group.tolist():
                if level := bars["level"].cells[row]:
                    if not try_get(target := record(level), Rect):
                        error = Invalid(
                            f"A bar's 'level' needs a <rect>, and '{target.label}' has none."
                        )
                        raise self.world.records[row].located_error(error)
                    self._level_rows[row] = target.row
        rows = np.fromiter(changed, np.intp, len(changed))
        changed.clear()
        rows = rows[rows < len(self._level_rows)]
        return rows[self._level_rows[rows] >= 0]

    def _aim(self, rows: Rows) -> None:
        """Starts each level from where it stands towards its bar's new value."""
        bars = self.bars
        value, low, high, before = (
            bars[n].array[rows] for n in ("value", "low", "high", "eased_to")
        )
        goals = ((value - low) / np.where(high == low, np.inf, high - low)).clip(0, 1)
        self._moving.update(rows.tolist())
        is_new = goals != before
        rows, goals, before = rows[is_new], goals[is_new], before[is_new]
        is_instant = (before < 0) | (bars["seconds"].array[rows] == 0)
        bars["eased_from"].write(rows, np.where(is_instant, goals, self._shown(rows).clip(0, 1)))
        bars["eased_to"].write(rows, goals)
        bars["eased_part"].write(rows, is_instant * 1.0)

    def _shown(self, rows: Rows) -> Any:
        start, end, part = (self.bars[f"eased_{n}"].array[rows] for n in ("from", "to", "part"))
        return start + (end - start) * EASINGS["out"](part)
