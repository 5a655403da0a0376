"""Draws the cells that are in view."""

import itertools
import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from engine.declare.kinds import pack_color
from engine.features.sprites.images import MAPS, Cutting, checked_region, paths_of
from engine.features.terrain.cells import SIDE, Bounds, Cell, Key, Slab, fused, on_border
from engine.features.terrain.ground import Ground
from engine.geometry.outline import polygons
from engine.logic.simulation import Simulation
from engine.render.atlas import Atlas
from engine.render.figures import ANY_PAGE, Figure, Pool, area_quads
from engine.render.painters import EMISSIVE, Items, Painter, painter
from engine.render.placement import Placement
from engine.world.columns import Rows

_UNDERLAP = 4  # px that a piece reaches under later ones, so that no background shows between them
_MESHES_AHEAD = 3  # in a frame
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
        self._coming: list[tuple[str, Bounds]] = []
        self._meshes: dict[Key, dict[str, list[tuple[Slab, Any]]]] = {}
        self._spans: dict[Key, dict[str, list[tuple[Slab, int, int]]]] = {}
        self._repaints = 0
        self._restyled = self.ground.store.watch("fill")
        game.world.transform["visible"].watchers.append(self._restyled)

    @property
    def version(self) -> Hashable:
        return self._repaints

    def forget(self) -> None:
        self._spans.clear()

    def look(self, placement: Placement) -> None:
        ground, view = self.ground, placement.view
        ground.place_pieces()
        for row in filter(ground.slabs.__contains__, self._restyled):
            ground.redrawn |= ground.slabs[row].keys
        self._restyled.clear()
        for key in ground.redrawn:
            self._meshes.pop(key, None)
            self._spans.pop(key, None)
        shown, self._coming = {}, []
        for layer in placement.layers if ground.cells else ():
            (x, y), zoom, angle = view.of_layer(layer, self.size)
            halves = [math.hypot(*self.size)] * 2 if angle or view.turn else self.size
            slack = min(math.hypot(*view.step) * abs(layer.parallax), 16 * SIDE) + 2 / zoom
            across, down = (half / 2 / zoom + slack for half in halves)
            box: Any = np.array([x - across, y - down, x + across, y + down])
            shown[layer.name] = ground.cells_over(tuple(box.tolist()))
            if any(view.step):
                ahead = box + np.tile(np.sign(view.step), 2) * SIDE
                self._coming.append((layer.name, tuple(ahead.tolist())))
        if shown != self._shown or ground.redrawn:
            self._shown, self._repaints = shown, self._repaints + 1
        ground.redrawn.clear()

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        for layer, cells in self._shown.items():
            for cell in cells:
                spans = self._spans.setdefault(cell.key, {})
                if layer not in spans:
                    spans[layer] = [
                        self._add(*mesh, pool, atlas) for mesh in self._mesh(cell, layer)
                    ]
                    self._repaints += 1
        # Meshes are made a few at a time ahead of the camera, and not a whole column at once.
        made = 0
        for layer, box in self._coming:
            for cell in self.ground.cells_over(box):
                if made < _MESHES_AHEAD and layer not in self._meshes.get(cell.key, ()):
                    made += len(self._mesh(cell, layer))

    def _mesh(self, cell: Cell, layer: str) -> list[tuple[Slab, Any]]:
        import shapely

        meshes = self._meshes.setdefault(cell.key, {})
        if layer in meshes:
            return meshes[layer]
        made, cover = [], shapely.Polygon()
        slabs = [slab for slab in reversed(cell.fragments) if slab.layer == layer]
        for _, group in itertools.groupby(slabs, self._look_of):
            alike = list(group)
            parts = [cell.fragments[slab] for slab in alike]
            fragment = fused(parts) if parts[1:] else parts[0]  # drawn as one, they have no seam
            area = _showing(fragment, cover) if cover.dwithin(fragment, 0.01) else fragment
            if self._color(alike[0]) >> 24 == 255:
                cover = cover.union(fragment)
            thickness = max(slab.thickness for slab in alike)
            quads = area_quads(area, is_seam=partial(on_border, cell.key), thickness=thickness)
            made.append((alike[0], quads.astype(np.float32)))
        meshes[layer] = made
        return made

    def _add(self, slab: Slab, quads: Any, pool: Pool, atlas: Atlas) -> tuple[Slab, int, int]:
        quads[:, 0, 3], page = self._texture(slab, pool, atlas)
        return slab, *pool.span(object(), "normal", partial(Figure, quads, page))

    def _look_of(self, slab: Slab) -> Hashable:
        place = (slab.record.get(name) for name in ("z", "visible", "parent"))
        material = slab.material
        is_special = material.texture or material.emissive
        return slab.batch, self._color(slab), is_special and material.name, *place

    def _texture(self, slab: Slab, pool: Pool, atlas: Atlas) -> tuple[int, int]:
        file, scale = slab.material.texture, slab.material.texture_scale
        if file is None:
            return -1, ANY_PAGE
        maps = paths_of(getattr(slab.material, name) for name in MAPS)
        cutting = Cutting(file.path, checked_region(file.path, None), maps, repeats=True)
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
            figures = [figure for cell in cells for figure in self._spans[cell.key][layer.name]]
            figures.sort(key=lambda figure: figure[0].record.serial)
            if figures:
                rows: Rows = np.array([slab.record.row for slab, _, _ in figures])
                entries = [
                    (self.origin + slab.material.emissive * EMISSIVE, first, self._color(slab), 0)
                    for slab, first, _ in figures
                ]
                counts: Any = np.array([count for _, _, count in figures], np.uint32)
                _, depths, visible = placement.order(rows)
                serials = self.world.serials.array[rows]
                found[number] = Items(
                    np.array(entries, np.uint32), counts * visible, depths, serials, rows
                )
        return found
