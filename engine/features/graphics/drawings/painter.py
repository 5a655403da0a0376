"""Draws drawings. As one plays, all that changes is which step its entity's row points at."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.features.graphics.animation.animation import Animation
from engine.features.graphics.animation.playing import Timelines
from engine.features.graphics.drawings.drawing import Drawing
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh, Mode, ShaderFeature, stand_ins
from engine.render.painters import EntityPainter, painter
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows

_FINEST = 5  # level of detail, which serves a zoom of 2,000
_FRAMES = 1 << 16  # more than any drawing has
_UNFILMED = _FRAMES - 1  # in place of a frame: the whole picture


class _Moves:
    """A file's moves in one manner, each put in the pool when it is first needed."""

    def __init__(self, pool: Pool, number: int, path: Path, manner: tuple[Any, ...]) -> None:
        self.pool, self.number, self.path, self.manner = pool, number, path, manner
        self._steps: dict[tuple[int, int], Any] = {}
        # What a figure must have to show any of them: quads, needs, and the corners of a box.
        self.room: tuple[int, ShaderFeature, tuple[float, ...]] = 0, ShaderFeature(0), (0, 0, 0, 0)
        self.known_room = self.room  # to the figures that show it

    def steps(self, start: int, end: int) -> Any:
        """A row for each: its first quad, its count, and whether it moves."""
        from engine.features.graphics.drawings.steps import (
            Manner,
            moving,
            still,
        )  # which wait for shapely

        if (start, end) not in self._steps:
            manner, frame = Manner(*self.manner), None if start == _UNFILMED else start
            made = (
                still(self.path, frame, manner)
                if start == end
                else moving(self.path, start, end, manner)
            )
            codes = np.array([*map(self.pool.paint, made.paints), -1])
            firsts = [
                self.pool.data(object(), partial(_painted, quads, codes)) for quads in made.quads
            ]
            steps = [
                (first, q.shape[1], len(q) - 1) for first, q in zip(firsts, made.quads, strict=True)
            ]
            self._steps[start, end], (count, needs, box) = np.array(steps), self.room
            points = np.reshape([box, made.box], (-1, 2))
            self.room = (
                max(count, *(step[1] for step in steps)),
                ShaderFeature(needs | ShaderFeature.GRADIENTS * bool(made.paints)),
                (*points.min(axis=0), *points.max(axis=0)),
            )
        return self._steps[start, end]


def _painted(quads: Any, codes: Any) -> Any:
    quads = quads.copy()
    quads[..., 0, 3] = codes[quads[..., 0, 3].astype(int)]
    return quads


@painter
class DrawingPainter(EntityPainter):
    component = Drawing
    figure_fields = ("file", "frame", "size", "anchor", "outline", "wobble_size", "wobble_speed")
    color_fields = ("tint", "silhouette")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.animations = scene, scene.world.store(Animation)
        self.animations["clips"].watchers.append(self.stale)
        # These are by row.
        self._zooms: Any = np.zeros((2, 0), int)  # its level of detail, and its room to wobble
        self._shows: Any = np.zeros((2, 0), int)  # the number of its moves, and its frame
        self._fits: Any = np.zeros((0, 4))  # its stretch and its shift
        self._moves: dict[Any, _Moves] = {}
        self._listed: list[_Moves] = []
        self._rehearsed: set[Any] = set()

    def forget(self) -> None:
        super().forget()
        self._moves, self._listed, self._rehearsed = {}, [], set()

    def look(self, placement: Placement) -> None:
        rows, capacity = self.store.group.rows, self.store.capacity
        if not len(rows):
            return
        if lack := capacity - len(self._fits):
            self._zooms, self._shows = (
                np.pad(a, ((0, 0), (0, lack))) for a in (self._zooms, self._shows)
            )
            self._fits = np.pad(self._fits, ((0, lack), (0, 0)))
        for row in filter(self.store.has, self.stale):
            self._fit(row)
        zooms = (
            placement.magnifications(rows)
            * placement.pixel_ratio
            * self._fits[rows, :2].max(axis=1)
        )
        wobbles = self.store["wobble"].array[rows]
        room = np.where(wobbles > 0, np.exp2(np.ceil(np.log2(np.maximum(wobbles, 8)))), 0)
        details = np.array(
            [np.minimum(np.log2(np.maximum(zooms, 1)) / 2 + 0.45, _FINEST), room], int
        )
        self.stale.update(rows[(details != self._zooms[:, rows]).any(axis=0)].tolist())
        self._zooms[:, rows] = details

    def _fit(self, row: int) -> None:
        from engine.features.graphics.drawings.art import page_size_of

        own = self.store.views[row]
        with self.world.records[row].blamed():
            page = page_size_of(own.file.path)
        size = own.size or page
        self._fits[row] = *np.divide(size, page), *np.subtract(0.5, own.anchor) * size

    def _choose(self, row: int, pool: Pool) -> None:
        own, (detail, room) = self.store.views[row], self._zooms[:, row].tolist()
        stretch = max(self._fits[row, :2].mean(), 1e-6)
        # In a few steps, since each manner is worked out anew.
        outline = own.outline and 2 ** (round(np.log2(own.outline / stretch) * 6) / 6)
        longest = room and 2 ** round(np.log2(own.wobble_size / 8 / stretch))
        key = own.file.path, (outline, longest, detail)
        if key not in self._moves:
            self._listed.append(self._moves.setdefault(key, _Moves(pool, len(self._listed), *key)))
        frame = _UNFILMED if own.frame is None else Drawing.film(own.file).number(own.frame)
        self._shows[:, row] = self._moves[key].number, frame
        programme = self.scene.resource(Timelines).programmes.get(row)
        if programme and programme not in self._rehearsed:  # so that none holds up play later
            self._rehearsed.add(programme)
            for pair in programme.moves():
                self._moves[key].steps(*pair)

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        return [
            (
                self._listed[self._shows[0, row]].room,
                *self._fits[row],
                self._zooms[1, row],
                *key[-2:],
            )
            for row, key in zip(rows.tolist(), super().keys(rows), strict=True)
        ]

    def figure(self, atlas: Atlas, *key: Any) -> Mesh:
        (count, needs, box), *fit, slack, wobble_size, wobble_speed = key
        headers = np.tile((Mode.MORPH, 0, wobble_size, wobble_speed), (count, 1))
        headers[:, 1] = range(count)
        corners = np.reshape(box, (2, 2)) * fit[:2] + fit[2:] + [[-slack], [slack]]
        return Mesh(stand_ins(headers, corners), needs=needs)

    def colors(self, rows: Any) -> list[Any]:
        """A silhouette's alpha is how much of it there is, so opacity leaves that alone."""
        return [super().colors(rows)[0], self.store["silhouette"].array[rows]]

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        if len(rows := self.store.group.rows):
            self.scene.resource(Timelines).refresh()
            for row in filter(self.store.has, self.stale):
                with self.world.records[row].blamed():
                    self._choose(row, pool)
            if not self.uniforms:
                self.uniforms["steps"] = DataTexture(pool.context, np.float32)
            self._point(rows, self.uniforms["steps"])
        super().repaint(pool, atlas)

    def _point(self, rows: Rows, table: DataTexture) -> None:
        numbers, frames = self._shows[:, rows]
        places = np.array([frames, frames, 0.0 * frames])  # a frame, the next, and the way to that
        if (is_animated := self.animations.having(rows)).any():
            places[:, is_animated] = self.scene.resource(Timelines).moves(rows[is_animated])
        start, end = places[:2].astype(int)
        codes, back = np.unique((numbers * _FRAMES + start) * _FRAMES + end, return_inverse=True)
        steps = []
        for number, pair in (divmod(code, _FRAMES**2) for code in codes.tolist()):
            moves = self._listed[number]
            steps.append(moves.steps(*divmod(pair, _FRAMES)))
            if moves.room != moves.known_room:
                moves.known_room = moves.room
                self.stale.update(rows[numbers == number].tolist())
        counts = np.array(list(map(len, steps)))
        reached, within = np.divmod(places[2] * counts[back], 1)
        first, count, is_moving = np.concatenate(steps)[
            (np.cumsum(counts) - counts)[back] + reached.astype(int)
        ].T
        table.reserve(2 * len(self.world.records))
        table.array[2 * rows] = np.transpose(
            [first, count, within * is_moving, self.store["wobble"].array[rows]]
        )
        table.array[2 * rows + 1] = self._fits[rows]
        table.upload(2 * rows.min(), 2 * rows.max() + 2)
