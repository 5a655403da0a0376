"""Draws the cells that are in view."""

import itertools
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.drawings import Drawing
from engine.features.graphics.height.faces import color_of, prism_figure, side_color_of, texture_of
from engine.features.graphics.sprites import Sprite
from engine.features.graphics.sprites.images import Cutting
from engine.features.terrain.cells import SIDE, Bounds, Cell, Key, Slab
from engine.features.terrain.dressing import Trim, trims
from engine.features.terrain.ground import Ground
from engine.features.terrain.meshes import Coat, Wall, flat_meshes, raised_meshes
from engine.render.atlas import Atlas
from engine.render.meshes import ANY_PAGE, Mesh
from engine.render.painters import EMISSIVE, Items, Painter, painter
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.render.view import Relief
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.world.columns import Rows

_MESHES_AHEAD = 3  # in a frame
_OUTWARDS = np.array([-1, -1, 1, 1])


class _Span(NamedTuple):
    slab: Slab
    first: int
    length: int
    color: int
    side_color: int = 0
    trim: int = 0  # 1 for a stroke, and more for each strip


def _held(figure: Mesh, pool: Pool) -> tuple[int, int]:
    """Most cells beside a carve come out as they were, and so take no more room."""
    return pool.span((figure.is_solid, hash(figure.quads.tobytes())), "normal", lambda: figure)


@painter
class TerrainPainter(Painter):
    is_beneath = True

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.size = scene.size
        self.origin = scene.owner.row  # it never moves, and terrain is in world space
        self.ground = scene.resource(Ground)
        self._shown: dict[str, list[Cell]] = {}  # by layer
        self._coming: list[tuple[str, list[Cell]]] = []
        self._in_use: set[str] | None = None  # layers
        self._painted = -1  # the count of repaints when all that is shown had spans
        self._listed: tuple[int, dict[int, Items]] = -1, {}
        self._meshes: dict[Key, dict[str, list[tuple[Slab, Any]]]] = {}
        self._trims: dict[Key, dict[str, list[Trim]]] = {}
        self._spans: dict[Key, dict[str, list[_Span]]] = {}
        self._redrawn: set[Key] = set()
        self.ground.watchers.append(self._redrawn)
        self._scars: list[Bounds] = []
        self.ground.dirty_rects.append(self._scars)
        materials = self.ground.materials.values()
        self._reach = max((material.reach for material in materials), default=0)
        heights = (strip.height for material in materials for strip in material.strips)
        self._overhang = max(self._reach, *heights, 0) * _OUTWARDS
        self._repaints = 0
        self._relief: Relief | None = None
        self._restyled = self.ground.store.watch("fill")
        self._pictures = sprites, drawings = scene.world.store(Sprite), scene.world.store(Drawing)
        for column in (sprites["smooth"], drawings["file"]):  # which tell when one comes or goes
            column.watchers.append(self._restyled)
        self._order: object = None
        self._stacked: Any = np.zeros((2, 0))  # by row: the depth and visibility of its meshes

    @property
    def version(self) -> Hashable:
        return self._repaints

    def forget(self) -> None:
        self._spans.clear()
        self._repaints += 1

    def look(self, placement: Placement) -> None:
        self.ground.place_pieces()
        if placement.view.relief is not self._relief:
            self._relief = placement.view.relief
            self.forget()
        self._notice_stacking(placement)
        self._drop_the_changed()
        self._choose_cells(placement)
        self._redrawn.clear()

    def _notice_stacking(self, placement: Placement) -> None:
        """A mesh leaves out what is under other pieces, so it depends on their order."""
        store, group = self.ground.store, self.ground.store.group
        if group.count and (order := placement.order(group.index)) is not self._order:
            if lack := store.capacity - self._stacked.shape[1]:
                self._stacked = np.pad(self._stacked, ((0, 0), (0, lack)))
            self._order, now = order, np.array(order[1:])
            differs = (now != self._stacked[:, group.index]).any(axis=0)
            self._restyled.update(group.rows[differs].tolist())
            self._stacked[:, group.index] = now

    def _drop_the_changed(self) -> None:
        ground = self.ground
        for row in filter(ground.slabs.__contains__, self._restyled):
            self._redrawn.update(ground.slabs[row].dice)
            self._scars.append(ground.slabs[row].bounds)
        self._restyled.clear()
        for key in self._redrawn:
            self._meshes.pop(key, None)
            self._spans.pop(key, None)
            self._trims.pop(key, None)
        for box in self._scars if self._reach else ():
            for near in ground.cells_over(tuple(box + _OUTWARDS * self._reach)):
                if self._trims.pop(near.key, None):
                    self._spans.pop(near.key, None)
                    self._repaints += 1
        self._scars.clear()

    def _choose_cells(self, placement: Placement) -> None:
        ground, view = self.ground, placement.view
        if self._redrawn or self._in_use is None:
            self._in_use = {slab.layer for slab in ground.slabs.values()}
        shown, self._coming = {}, []
        tallest = ground.tallest + (view.relief.tallest if view.relief else 0)
        across, down = (SIDE * ((step > 0) - (step < 0)) for step in map(float, view.step))
        for layer in (layer for layer in placement.layers if layer.name in self._in_use):
            box = (view.reach(layer, self.size, tallest) + self._overhang).tolist()
            for axis, period in enumerate(layer.repeat):
                if period:
                    box[axis::2] = -period / 2, period * 1.5
            shown[layer.name] = ground.cells_over(box)
            if across or down:
                ahead = box[0] + across, box[1] + down, box[2] + across, box[3] + down
                self._coming.append((layer.name, ground.cells_over(ahead)))
        if shown != self._shown or self._redrawn:
            self._shown, self._repaints = shown, self._repaints + 1

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        for layer, cells in self._shown.items() if self._painted != self._repaints else ():
            for cell in cells:
                spans = self._spans.setdefault(cell.key, {})
                if layer not in spans:
                    spans[layer] = [
                        *(self._add(*mesh, pool, atlas) for mesh in self._mesh(cell, layer)),
                        *(self._add_trim(trim, pool, atlas) for trim in self._dress(cell, layer)),
                        *self._raise(cell, layer, pool, atlas),
                    ]
        self._painted = self._repaints
        # Meshes are made a few at a time ahead of the camera, and not a whole column at once.
        made = 0
        for layer, cells in self._coming:
            for cell in cells:
                if made < _MESHES_AHEAD and layer not in self._meshes.get(cell.key, ()):
                    made += len(self._mesh(cell, layer)) + len(self._dress(cell, layer))

    def _depth(self, slab: Slab) -> Any:
        return self._stacked.item(0, slab.record.row)

    def _is_on(self, slab: Slab, layer: str) -> bool:
        return slab.layer == layer and bool(self._stacked.item(1, slab.record.row))

    def _front_first(self, cell: Cell, layer: str) -> list[Slab]:
        slabs = (slab for slab in reversed(cell.fragments) if self._is_on(slab, layer))
        return sorted(slabs, key=self._depth, reverse=True)

    def _dress(self, cell: Cell, layer: str) -> list[Trim]:
        def is_shown(slab: Slab) -> bool:
            return self._is_on(slab, layer) and not slab.height and self._color(slab) >> 24 > 0

        if not self._reach:
            return []
        found = self._trims.setdefault(cell.key, {})
        if layer not in found:
            found[layer] = list(trims(self.ground, cell, is_shown))
        return found[layer]

    def _mesh(self, cell: Cell, layer: str) -> list[tuple[Slab, Any]]:
        meshes = self._meshes.setdefault(cell.key, {})
        if layer not in meshes:
            slabs = [slab for slab in self._front_first(cell, layer) if not slab.height]
            groups = [list(alike) for _, alike in itertools.groupby(slabs, self._look_of)]
            coats = (
                Coat(
                    tuple(cell.fragments[slab] for slab in alike),
                    self._color(alike[0]) >> 24 == 255,
                    max(slab.thickness for slab in alike),
                )
                for alike in groups
            )
            made = flat_meshes(cell.key, *coats)
            # Each takes the place of its oldest piece, so that it covers no piece's own sprite.
            meshes[layer] = [(alike[-1], quads) for alike, quads in zip(groups, made, strict=True)]
        return meshes[layer]

    def _add(self, slab: Slab, quads: Any, pool: Pool, atlas: Atlas) -> _Span:
        quads[:, 0, 3], page = texture_of(slab.material, pool, atlas)
        return _Span(slab, *_held(Mesh(quads, page), pool), self._color(slab))

    def _add_trim(self, trim: Trim, pool: Pool, atlas: Atlas) -> _Span:
        slab, quads, color, strip = trim
        page, rank = ANY_PAGE, slab.material.strips.index(strip) + 2 if strip else 1
        if strip and strip.image:
            scale = (strip.height + strip.depth) / read_image(strip.image.path).height
            quads[:, 0, 3], page = Cutting.whole(strip.image.path).texture(
                pool, atlas, scale, scale
            )
        return _Span(slab, *_held(Mesh(quads, page), pool), pack_color(str(color)), trim=rank)

    def _look_of(self, slab: Slab) -> Hashable:
        material, place = slab.material, (self._depth(slab), slab.record.parent)
        is_special = material.texture or material.emissive
        return slab.batch, self._color(slab), is_special and material.name, *place

    def _color(self, slab: Slab) -> int:
        material, row = slab.material, slab.record.row
        fill = self.ground.store["fill"].cells[row]
        is_bare = fill is None and not (material.fill or material.texture or slab.height)
        if is_bare and any(store.has(row) for store in self._pictures):
            return 0
        return color_of(material, fill)

    def _raise(self, cell: Cell, layer: str, pool: Pool, atlas: Atlas) -> Iterator[_Span]:
        slabs = [slab for slab in self._front_first(cell, layer) if slab.height]
        kinds = itertools.groupby(slabs, lambda s: (self._look_of(s), s.material, s.base, s.height))
        groups = [list(alike) for _, alike in kinds]
        walls = (
            Wall(
                tuple(cell.fragments[each] for each in (slab, *others)),
                *(slab.base, slab.height, slab.material.roughness),
            )
            for slab, *others in groups
        )
        made = raised_meshes(cell.key, self._relief, *walls) if groups else []
        for (slab, *_), faces in zip(groups, made, strict=True):
            color = self._color(slab)
            figure = prism_figure(faces, slab.material, color >> 24 == 255, pool, atlas)
            yield _Span(slab, *_held(figure, pool), color, side_color_of(slab.material, color))

    def items(self, placement: Placement) -> dict[int, Items]:
        if self._listed[0] != self._repaints:
            self._listed = self._repaints, self._list(placement)
        return self._listed[1]

    def _list(self, placement: Placement) -> dict[int, Items]:
        found = {}
        for number, layer in enumerate(placement.layers):
            cells = self._shown.get(layer.name, ())
            figures = [figure for cell in cells for figure in self._spans[cell.key][layer.name]]
            # A strip reaches into other cells, so it comes after all the pieces made with its own.
            newest = {
                f.slab.batch: f.slab for f in sorted(figures, key=lambda f: f.slab.record.serial)
            }
            over = [newest[f.slab.batch] if f.trim else f.slab for f in figures]
            serials = np.array([slab.record.serial for slab in over])
            order = np.lexsort((np.array([f.trim for f in figures]), serials))
            figures = [figures[at] for at in order]
            if figures:
                rows: Rows = np.array([figure.slab.record.row for figure in figures])
                entries = [
                    (self.origin + slab.material.emissive * EMISSIVE, first, *colors)
                    for slab, first, _, *colors, _ in figures
                ]
                counts: Any = np.array([figure.length for figure in figures], np.uint32)
                found[number] = Items(
                    np.array(entries, np.uint32),
                    counts,
                    self._stacked[0, rows],
                    serials[order],
                    rows,
                )
        return found
