"""Draws drawings. As one plays, all that changes is which step its entity's row points at."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from engine.features.animation.animation import Animation
from engine.features.animation.playing import Timelines
from engine.features.drawings.drawing import Drawing
from engine.logic.simulation import Simulation
from engine.render.atlas import Atlas
from engine.render.figures import Figure, Mode, Need, Pool, stand_ins
from engine.render.painters import EntityPainter, painter
from engine.render.placement import Placement
from engine.render.textures import Table
from engine.world.columns import Rows

_FINEST = 5  # level of detail, which serves a zoom of 2,000
_FRAMES = 1 << 16  # more than any drawing has


@dataclass
class _Moves:
    """Those of one figure. Each has a row for each step: first quad, count, and does it move."""

    number: int
    steps: dict[tuple[int, int], Any] = field(default_factory=dict)


@painter
class DrawingPainter(EntityPainter):
    component = Drawing
    figure_fields = ("file", "frame", "size", "anchor", "outline", "wobble_size", "wobble_speed")
    color_fields = ("tint", "silhouette")

    def __init__(self, game: Simulation) -> None:
        super().__init__(game)
        self.game, self.animations = game, game.world.store(Animation)
        self.animations["clips"].watchers.append(self.stale)
        self._details: Any = np.zeros((2, 0), int)  # by row: its level, and its room to wobble
        self._numbers: Any = np.zeros(0, int)  # by row: those of its moves
        self._moves: dict[Any, _Moves] = {}

    def forget(self) -> None:
        super().forget()
        self._moves.clear()

    def look(self, placement: Placement) -> None:
        rows, capacity = self.store.group.rows, len(self.store.views)
        if not len(rows):
            return
        if len(self._numbers) < capacity:
            self._numbers = np.resize(self._numbers, capacity)
            self._details = np.pad(self._details, ((0, 0), (0, capacity - self._details.shape[1])))
        zooms = np.maximum(placement.magnifications(rows) * placement.pixel_ratio, 1)
        wobbles = self.store["wobble"].array[rows]
        room = np.where(wobbles > 0, np.exp2(np.ceil(np.log2(np.maximum(wobbles, 8)))), 0)
        details = np.array([np.minimum(np.log2(zooms) / 2 + 0.45, _FINEST), room], int)
        self.stale.update(rows[(details != self._details[:, rows]).any(axis=0)].tolist())
        self._details[:, rows] = details

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        timelines, keys = self.game.resource(Timelines), []
        timelines.refresh()
        for row, (file, *fields) in zip(rows.tolist(), super().keys(rows), strict=True):
            key = file.path, timelines.programmes.get(row), *fields, *self._details[:, row].tolist()
            self._numbers[row] = self._moves.setdefault(key, _Moves(len(self._moves))).number
            keys.append(key)
        return keys

    def figure(self, atlas: Atlas, *key: Any) -> Figure:
        from engine.features.drawings.art import film_of  # which waits for shapely
        from engine.features.drawings.steps import Manner, moving, still

        path, programme, frame, size, anchor, outline, wobble_size, wobble_speed, detail, room = key
        manner = Manner(size, anchor, outline, wobble_size / 8 if room else 0, detail)
        if programme:
            pairs = programme.moves()
            made = {
                (a, b): still(path, a, manner) if a == b else moving(path, a, b, manner)
                for a, b in pairs
            }
        else:
            made = {
                (0, 0): still(path, None if frame is None else film_of(path).number(frame), manner)
            }
        for pair, steps in made.items():
            self._moves[key].steps[pair] = self._hold(
                (path, programme and pair, frame, manner), steps
            )
        every = [quads for steps in made.values() for quads in steps.quads]
        points = np.concatenate(
            [quads[:, :, 1:, :2].reshape(-1, 2) for quads in every] + [[(0, 0)]]
        )
        count = max(quads.shape[1] for quads in every)
        headers = np.tile((Mode.MORPH, 0, wobble_size, wobble_speed), (count, 1))
        headers[:, 1] = range(count)
        needs = Need.GRADIENTS if any(steps.paints for steps in made.values()) else Need(0)
        return Figure(stand_ins(headers, np.array([points - room, points + room])), needs=needs)

    def _hold(self, key: Any, steps: Any) -> Any:
        codes = np.array([*map(self.pool.paint, steps.paints), -1])

        def with_paints(quads: Any) -> Any:
            quads = quads.copy()
            quads[..., 0, 3] = codes[quads[..., 0, 3].astype(int)]
            return quads

        return np.array(
            [
                (
                    self.pool.data((key, at), partial(with_paints, quads)),
                    quads.shape[1],
                    len(quads) - 1,
                )
                for at, quads in enumerate(steps.quads)
            ]
        )

    def colors(self, rows: Any) -> list[Any]:
        """A silhouette's alpha is how much of it there is, so opacity leaves that alone."""
        return [super().colors(rows)[0], self.store["silhouette"].array[rows]]

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        super().repaint(pool, atlas)
        rows = self.store.group.rows
        if not len(rows):
            return
        if not self.uniforms:
            self.uniforms["steps"] = Table(pool.context, np.float32)
        places = np.zeros((3, len(rows)))  # each one's frame, its next, and how far it has got
        if (is_animated := self.animations.having(rows)).any():
            places[:, is_animated] = self.game.resource(Timelines).moves(rows[is_animated])
        start, end = places[:2].astype(int)
        codes, back = np.unique(
            (self._numbers[rows] * _FRAMES + start) * _FRAMES + end, return_inverse=True
        )
        moves = list(self._moves.values())
        steps = [
            moves[code // _FRAMES**2].steps[divmod(code % _FRAMES**2, _FRAMES)]
            for code in codes.tolist()
        ]
        counts = np.array(list(map(len, steps)))
        reached, within = np.divmod(places[2] * counts[back], 1)
        chosen = np.concatenate(steps)[(np.cumsum(counts) - counts)[back] + reached.astype(int)]
        table = self.uniforms["steps"]
        table.reserve(len(self.world.records))
        wobbles = self.store["wobble"].array[rows]
        table.array[rows] = np.transpose([*chosen.T[:2], within * chosen[:, 2], wobbles])
        table.upload(rows.min(), rows.max() + 1)
