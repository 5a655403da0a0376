"""Draws the cells that are in view."""

import itertools
import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from engine.declare.kinds import pack_color
from engine.features.sprites.images import Cutting, checked_region
from engine.features.terrain.cells import SIDE, Cell, Key, Slab, fused, on_border
from engine.features.terrain.ground import Ground
from engine.geometry.outline import polygons
from engine.logic.simulation import Simulation
from engine.render.figures import ANY_PAGE, Figure, Pool, area_quads
from engine.render.painters import Items, Painter, painter
from engine.render.placement import Placement
from engine.render.textures import Atlas
from engine.world.columns import Rows

_UNDERLAP = 4  # px that a piece reaches under later ones, so that no background shows between them
_GREY, _WHITE = pack_color("grey"), pack_color("white")


def _showing(area: Any, cover: Any) -> Any:
    """What later pieces leave in sight, and a little under them.

    Any more would tint their edges, and any less would let the background through the join.
    """
    seen, hidden = polygons(area.difference(cover), 0.01), polygons(area.intersection(cover), 0.01)
    if hidden.is_empty:  # they only abut, so it must reach beyond itself
        hidden = cover
    return polygons(seen.union(polygons(seen.buffer(_UNDERLAP, quad_segs=1).intersection(hidden))))


@painter
class TerrainPainter(Painter):
    def __init__(self, game: Simulation) -> None:
        super().__init__(game)
        self.size = game.size
        self.origin = game.owner.row  # it never moves, and terrain is in world space
        self.ground = game.resource(Ground)
        self._shown: dict[str, list[Cell]] = {}  # by layer
        self._figures: dict[Key, dict[str, list[tuple[Slab, int, int]]]] = {}
        self._repaints = 0
        self._restyled = self.ground.store.watch("fill")
        game.world.transform["visible"].watchers.append(self._restyled)

    @property
    def version(self) -> Hashable:
        return self._repaints

    def forget(self) -> None:
        self._figures.clear()

    def look(self, placement: Placement) -> None:
        ground, view = self.ground, placement.view
        ground.place_pieces()
        for row in filter(ground.slabs.__contains__, self._restyled):
            ground.redrawn |= ground.slabs[row].keys
        self._restyled.clear()
        for key in ground.redrawn:
            self._figures.pop(key, None)
        shown = {}
        for layer in placement.layers if ground.cells else ():
            (x, y), zoom, angle = view.of_layer(layer, self.size)
            halves = [math.hypot(*self.size)] * 2 if angle or view.turn else self.size
            slack = min(math.hypot(*view.step) * abs(layer.parallax), 16 * SIDE) + 2 / zoom
            across, down = (half / 2 / zoom + slack for half in halves)
            shown[layer.name] = ground.cells_over((x - across, y - down, x + across, y + down))
        if shown != self._shown or ground.redrawn:
            self._shown, self._repaints = shown, self._repaints + 1
        ground.redrawn.clear()

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        for layer, cells in self._shown.items():
            for cell in cells:
                figures = self._figures.setdefault(cell.key, {})
                if layer not in figures:
                    figures[layer] = self._paint(cell, layer, pool, atlas)
                    self._repaints += 1

    def _paint(
        self, cell: Cell, layer: str, pool: Pool, atlas: Atlas
    ) -> list[tuple[Slab, int, int]]:
        import shapely

        painted = []
        cover = shapely.Polygon()
        slabs = [slab for slab in reversed(cell.fragments) if slab.layer == layer]
        for _, alike in itertools.groupby(slabs, self._look_of):
            slab, *earlier = alike
            fragment = cell.fragments[slab]
            if earlier:  # drawn as one, they can have no seam
                fragment = fused([fragment, *(cell.fragments[other] for other in earlier)])
            area = _showing(fragment, cover) if cover.dwithin(fragment, 0.01) else fragment
            if self._color(slab) >> 24 == 255:
                cover = cover.union(fragment)
            texture, page = self._texture(slab, pool, atlas)
            thickness = max(alike.thickness for alike in (slab, *earlier))
            quads = area_quads(area, False, texture, partial(on_border, cell.key), thickness)
            painted.append((slab, *pool.span(object(), "normal", partial(Figure, quads, page))))
        return painted

    def _look_of(self, slab: Slab) -> Hashable:
        place = (slab.record.get(name) for name in ("z", "visible", "parent"))
        return slab.batch, self._color(slab), slab.material.texture and slab.material.name, *place

    def _texture(self, slab: Slab, pool: Pool, atlas: Atlas) -> tuple[int, int]:
        file, scale = slab.material.texture, slab.material.texture_scale
        if file is None:
            return -1, ANY_PAGE
        cutting = Cutting(file.path, checked_region(file.path, None), repeats=True)
        size = cutting.region[2] * scale, cutting.region[3] * scale
        first, _ = pool.span((cutting, scale), "normal", partial(cutting.figure, atlas, *size))
        return first, int(pool.states[first, 0])

    def _color(self, slab: Slab) -> int:
        own, material = self.ground.store["fill"].cells[slab.record.row], slab.material
        if own is None and material.fill is None:
            return _WHITE if material.texture else _GREY
        return pack_color(str(material.fill)) if own is None else int(own)

    def items(self, placement: Placement) -> dict[int, Items]:
        found = {}
        for number, layer in enumerate(placement.layers):
            cells = self._shown.get(layer.name, ())
            figures = [figure for cell in cells for figure in self._figures[cell.key][layer.name]]
            figures.sort(key=lambda figure: figure[0].record.serial)
            if figures:
                rows: Rows = np.array([slab.record.row for slab, _, _ in figures])
                entries = [(self.origin, first, self._color(slab), 0) for slab, first, _ in figures]
                counts: Any = np.array([count for _, _, count in figures], np.uint32)
                _, depths, visible = placement.order(rows)
                serials = self.world.serials.array[rows]
                found[number] = Items(
                    np.array(entries, np.uint32), counts * visible, depths, serials
                )
        return found
