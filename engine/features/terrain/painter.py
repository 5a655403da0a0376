"""Draws the terrain cells that are in view, and caches their meshes until they change.

After a carve, the old meshes stay on screen for up to two frames while the new ones are built. All
the carved cells then switch at once.
"""

import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.drawings import Drawing
from engine.features.graphics.height.faces import (
    WHITE,
    color_of,
    prism_mesh,
    side_color_of,
    texture_of,
)
from engine.features.graphics.sprites import Sprite
from engine.features.graphics.sprites.images import AtlasImage
from engine.features.terrain.backlog import Backlog
from engine.features.terrain.cells import CELL_SIZE, Bounds, Key, TerrainCell, TerrainPiece
from engine.features.terrain.decoration import Decoration, decorations
from engine.features.terrain.meshes import FlatGroup, RaisedGroup, flat_meshes, raised_meshes
from engine.features.terrain.terrain_map import TerrainMap
from engine.render.atlas import Atlas
from engine.render.meshes import ANY_PAGE, HeaderField, Mesh
from engine.render.painters import EMISSIVE, DrawItems, Painter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.view import HeightField
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.world.columns import Rows

_MESHES_AHEAD = 2  # a frame that has built this many builds no more for cells not yet in view
_FEW_JOBS = 4  # a carve with at most this many jobs (about two cells) is shown at once
_OUTWARDS = np.array([-1, -1, 1, 1])


class _Span(NamedTuple):
    """A run of quads in the GPU's pool, and how to draw it."""

    piece: TerrainPiece
    first: int
    length: int
    color: int
    side_color: int = 0
    decoration: int = 0  # 0 for the fill, 1 for the stroke, 2 and up for strips


@dataclass
class _CellSpans:
    """A cell's spans, by layer. None marks those that are still to be built."""

    cell: TerrainCell
    placings: int  # the cell's `placings` when this was made
    fills: dict[str, list[_Span] | None]
    decorations: dict[str, list[_Span] | None] = field(default_factory=dict)
    is_new: bool = True  # false if only a change in a neighbour has outdated its decorations


class _Job(NamedTuple):
    """One entry of a `_CellSpans` to build."""

    spans: _CellSpans
    layer: str
    is_fill: bool


def _add_to_pool(mesh: Mesh, pool: MeshPool) -> tuple[int, int]:
    """Returns the first quad and the count.

    The key is the content, since most cells near a carve rebuild to the same quads as before.
    """
    return pool.add_mesh((mesh.is_opaque, hash(mesh.quads.tobytes())), "normal", lambda: mesh)


def _union(lists: list[list[TerrainCell]]) -> list[TerrainCell]:
    if len(lists) == 1:
        return lists[0]
    return list({cell.key: cell for cells in lists for cell in cells}.values())


def _art_mesh(piece: TerrainPiece, quads: Any, pool: MeshPool, atlas: Atlas) -> Mesh:
    # Deferred, because only a level has art.
    from engine.assets.svg.coords import pose_matrix
    from engine.features.graphics.drawings.artwork_painter import art_mesh

    x, y, angle, scale, mirror = piece.pose
    to_entity = np.linalg.pinv(pose_matrix((x, y), angle, scale, mirror < 0))
    return art_mesh(piece.art, quads, to_entity, pool, atlas)


class TerrainPainter(Painter):
    draws_first = True

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.size = scene.size
        self.origin = scene.owner.row  # an entity that never moves, as terrain is in world space
        self.terrain_map = scene.resource(TerrainMap)
        self._visible_cells: dict[str, list[TerrainCell]] = {}  # by layer
        self._upcoming_cells: dict[str, list[TerrainCell]] = {}
        self._built_ahead: dict[str, list[TerrainCell]] = {}  # `_upcoming_cells`, once all built
        self._used_layers: set[str] | None = None
        self._painted_version = -1  # `_version` at the last `repaint`
        self._cached_items: tuple[int, dict[int, DrawItems]] = -1, {}
        self._layer_items: dict[int, tuple[list[_Span], DrawItems]] = {}
        self._spans: dict[Key, _CellSpans] = {}
        self._outdated: dict[Key, _CellSpans] = {}  # shown until all the carved cells are ready
        self._backlog = Backlog(scene.world)
        self._dirty_cells: set[Key] = set()
        self.terrain_map.watchers.append(self._dirty_cells)
        self._dirty_rects: list[Bounds] = []
        self.terrain_map.dirty_rects.append(self._dirty_rects)
        materials = self.terrain_map.materials.values()
        self._decoration_reach = max((material.edge_depth for material in materials), default=0)
        heights = (strip.height for material in materials for strip in material.strips)
        self._overhang = max(self._decoration_reach, *heights, 0) * _OUTWARDS
        self._version = 0
        self._height_field: HeightField | None = None
        self._restyled_rows = self.terrain_map.store.watch("fill")
        sprites, drawings = scene.world.store(Sprite), scene.world.store(Drawing)
        self._picture_stores = sprites, drawings
        # Any one column reports when its component is added or removed.
        for column in (sprites["smooth"], drawings["file"]):
            column.watchers.append(self._restyled_rows)
        self._order: object = None
        self._depths: Any = np.zeros((2, 0))  # by row: the depth and visibility when last drawn

    @property
    def version(self) -> Hashable:
        return self._version

    def invalidate(self) -> None:
        self._spans, self._outdated, self._built_ahead = {}, {}, {}
        self._version += 1

    def update_view(self, placement: Placement) -> None:
        self.terrain_map.place_pieces()
        self._backlog.begin_frame(placement)
        if placement.view.height_field is not self._height_field:
            self._height_field = placement.view.height_field
            self.invalidate()
        self._check_draw_order(placement)
        self._invalidate_changes()
        self._find_visible_cells(placement)
        self._dirty_cells.clear()

    def _check_draw_order(self, placement: Placement) -> None:
        """A mesh leaves out what other pieces cover, so it is rebuilt when their order changes."""
        store, group = self.terrain_map.store, self.terrain_map.store.group
        if group.count and (order := placement.order(group.index)) is not self._order:
            if missing := store.capacity - self._depths.shape[1]:
                self._depths = np.pad(self._depths, ((0, 0), (0, missing)))
            self._order, now = order, np.array(order[1:])
            differs = (now != self._depths[:, group.index]).any(axis=0)
            self._restyled_rows.update(group.rows[differs].tolist())
            self._depths[:, group.index] = now

    def _invalidate_changes(self) -> None:
        terrain_map, restyled = self.terrain_map, set[Key]()
        for row in filter(terrain_map.pieces.__contains__, self._restyled_rows):
            restyled.update(terrain_map.pieces[row].fragments)
            self._dirty_rects.append(terrain_map.pieces[row].bounds)
            self._layer_items.clear()
        self._restyled_rows.clear()
        self._dirty_cells |= restyled
        carved = set()
        for key in self._dirty_cells:
            shown = self._outdated.pop(key, None) or self._spans.get(key)
            self._spans.pop(key, None)
            if shown and key not in restyled and self._is_only_carved(shown):
                self._outdated[key] = shown
                carved.add(key)
            else:
                self._version += 1
        for box in self._dirty_rects if self._decoration_reach else ():
            near = terrain_map.placed_cells_over(tuple(box + _OUTWARDS * self._decoration_reach))
            can_wait = any(cell.key in carved for cell in near)
            for key in (cell.key for cell in near):
                if (spans := self._spans.get(key)) and spans.decorations:
                    unbuilt = dict.fromkeys(spans.decorations)
                    self._spans[key] = replace(spans, decorations=unbuilt, is_new=False)
                    if can_wait:
                        self._outdated.setdefault(key, spans)
                    else:
                        self._version += 1
        self._dirty_rects.clear()

    def _is_only_carved(self, spans: _CellSpans) -> bool:
        """Whether the cell has changed only by carving, so that its new meshes can wait.

        Other changes cannot: terrain that moves must keep up with what stands on it.
        """
        cell = self.terrain_map.cells.get(spans.cell.key, spans.cell)
        return cell is spans.cell and cell.placings == spans.placings

    def _find_visible_cells(self, placement: Placement) -> None:
        terrain_map, hills = self.terrain_map, placement.view.height_field
        if self._dirty_cells or self._used_layers is None:
            self._used_layers = {piece.layer for piece in terrain_map.pieces.values()}
        visible, self._upcoming_cells = {}, {}
        emptied = [
            each.cell for key, each in self._outdated.items() if key not in terrain_map.cells
        ]
        tallest = terrain_map.tallest + (hills.tallest if hills else 0)
        for layer in (layer for layer in placement.layers if layer.name in self._used_layers):
            seen, upcoming = [], []
            for view in placement.views_showing(layer):
                box = (view.visible_bounds(layer, self.size, tallest) + self._overhang).tolist()
                for axis, period in enumerate(layer.repeat):
                    if period:
                        box[axis::2] = -period / 2, period * 1.5
                seen.append(terrain_map.placed_cells_over(box))
                dx, dy = (
                    CELL_SIZE * ((step > 0) - (step < 0)) for step in map(float, view.last_move)
                )
                if dx or dy:
                    ahead = box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy
                    upcoming.append(terrain_map.placed_cells_over(ahead))
            visible[layer.name] = _union(seen) + emptied
            if upcoming:
                self._upcoming_cells[layer.name] = _union(upcoming)
        if visible != self._visible_cells:
            self._visible_cells, self._version = visible, self._version + 1

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        built, is_changing = 0, bool(self._outdated)
        if is_changing or self._painted_version != self._version:
            later = []
            for job in self._jobs(self._visible_cells):
                if self._has_stand_in(job):
                    later.append(job)
                else:
                    built += self._build(job, pool, atlas)
            later.sort(key=self._cost_rank)
            due = self._backlog.due(later, _FEW_JOBS)
            built += sum(self._build(job, pool, atlas) for job in due)
            if is_changing and len(due) == len(later):
                for key in self._outdated.keys() - self.terrain_map.cells.keys():
                    self._spans.pop(key, None)
                self._outdated.clear()
                self._version += 1
        self._painted_version = self._version
        # Build a few meshes ahead of the camera, so that a new column of cells causes no stutter.
        if not is_changing and self._upcoming_cells != self._built_ahead:
            for job in self._jobs(self._upcoming_cells):
                if built >= _MESHES_AHEAD:
                    return
                built += self._build(job, pool, atlas)
            self._built_ahead = self._upcoming_cells

    def _jobs(self, cells_by_layer: dict[str, list[TerrainCell]]) -> Iterator[_Job]:
        """What is still to be built, to show these cells."""
        for layer, cells in cells_by_layer.items():
            for cell in cells:
                if (spans := self._spans.get(cell.key)) is None:
                    spans = self._spans[cell.key] = _CellSpans(cell, cell.placings, {})
                    for piece in cell.fragments:
                        spans.fills[piece.layer] = None
                        if piece.material.edge_depth:
                            spans.decorations[piece.layer] = None
                if spans.fills.get(layer, ()) is None:
                    yield _Job(spans, layer, is_fill=True)
                if spans.decorations.get(layer, ()) is None:
                    yield _Job(spans, layer, is_fill=False)

    def _has_stand_in(self, job: _Job) -> bool:
        """Whether what was there before a carve can be shown for now."""
        old = self._outdated.get(job.spans.cell.key)
        return bool(
            old and (old.fills if job.is_fill else old.decorations).get(job.layer) is not None
        )

    @staticmethod
    def _cost_rank(job: _Job) -> tuple[bool, bool]:
        """Sorts jobs by likely cost, so that the alternate ones `Backlog` picks are half of it."""
        return job.is_fill, not job.spans.is_new

    def _build(self, job: _Job, pool: MeshPool, atlas: Atlas) -> int:
        """Does a job, and returns the number of meshes that it built."""
        cell, layer = job.spans.cell, job.layer
        if job.is_fill:
            spans = job.spans.fills[layer] = [
                *self._flat_spans(cell, layer, pool, atlas),
                *self._raised_spans(cell, layer, pool, atlas),
            ]
        else:
            found = decorations(self.terrain_map, cell, partial(self._is_decorated, layer))
            spans = [self._decoration_span(each, pool, atlas) for each in found]
            job.spans.decorations[layer] = spans
        return len(spans)

    def _shown_spans(self, key: Key, layer: str) -> list[_Span]:
        spans, old = self._spans.get(key), self._outdated.get(key)
        if spans is None:
            return []
        fills, strips = spans.fills.get(layer), spans.decorations.get(layer)
        if old:
            fills, strips = old.fills.get(layer) or fills, old.decorations.get(layer) or strips
        return (fills or []) + (strips or [])

    def _depth(self, piece: TerrainPiece) -> Any:
        return self._depths.item(0, piece.record.row)

    def _is_visible_on(self, piece: TerrainPiece, layer: str) -> bool:
        return piece.layer == layer and bool(self._depths.item(1, piece.record.row))

    def _front_first(self, cell: TerrainCell, layer: str) -> list[TerrainPiece]:
        pieces = (piece for piece in reversed(cell.fragments) if self._is_visible_on(piece, layer))
        return sorted(pieces, key=self._depth, reverse=True)

    def _is_decorated(self, layer: str, piece: TerrainPiece) -> bool:
        is_flat_and_visible = self._is_visible_on(piece, layer) and not piece.height
        return is_flat_and_visible and not piece.is_overlay and self._color(piece) >> 24 > 0

    def _flat_spans(
        self, cell: TerrainCell, layer: str, pool: MeshPool, atlas: Atlas
    ) -> Iterator[_Span]:
        pieces = [piece for piece in self._front_first(cell, layer) if not piece.height]
        groups = [list(group) for _, group in itertools.groupby(pieces, self._merge_key)]
        flat_groups = (
            FlatGroup(
                tuple(cell.fragments[piece] for piece in reversed(group)),
                self._is_opaque(group[0]),
                max(piece.thickness for piece in group),
            )
            for group in groups
        )
        # A group takes its oldest piece's place in the draw order, so it covers no piece's sprite.
        for (*_, piece), quads in zip(groups, flat_meshes(cell.key, *flat_groups), strict=True):
            if self._shows_art(piece):
                yield _Span(piece, *_add_to_pool(_art_mesh(piece, quads, pool, atlas), pool), WHITE)
                continue
            quads[:, 0, HeaderField.TEXTURE], page = texture_of(piece.material, pool, atlas)
            yield _Span(piece, *_add_to_pool(Mesh(quads, page), pool), self._color(piece))

    def _shows_art(self, piece: TerrainPiece) -> bool:
        """A level's gradient or raster shows until the piece is given another fill."""
        return bool(piece.art) and self._color(piece) == pack_color(piece.art.color)

    def _is_opaque(self, piece: TerrainPiece) -> bool:
        is_solid_paint = not self._shows_art(piece) or bool(piece.art.gradient)
        return is_solid_paint and self._color(piece) >> 24 == 255

    def _decoration_span(self, decoration: Decoration, pool: MeshPool, atlas: Atlas) -> _Span:
        piece, quads, color, strip = decoration
        page, rank = ANY_PAGE, piece.material.strips.index(strip) + 2 if strip else 1
        if strip and strip.image:
            scale = (strip.height + strip.depth) / read_image(strip.image.path).height
            quads[:, 0, HeaderField.TEXTURE], page = AtlasImage.whole(strip.image.path).texture(
                pool, atlas, scale, scale
            )
        first, length = _add_to_pool(Mesh(quads, page), pool)
        return _Span(piece, first, length, pack_color(str(color)), decoration=rank)

    def _merge_key(self, piece: TerrainPiece) -> Hashable:
        """Pieces with equal keys can be drawn as one mesh."""
        material, draw_order = piece.material, (self._depth(piece), piece.record.parent)
        is_special = material.texture or material.emissive
        return piece.batch, self._color(piece), is_special and material.name, piece.art, *draw_order

    def _color(self, piece: TerrainPiece) -> int:
        """The packed fill colour, with alpha in its top byte."""
        material, row = piece.material, piece.record.row
        fill = self.terrain_map.store["fill"].cells[row]
        has_no_color = fill is None and not (material.fill or material.texture or piece.height)
        if has_no_color and any(store.has(row) for store in self._picture_stores):
            return 0  # transparent: the entity's sprite or drawing shows instead
        return color_of(material, fill)

    def _raised_spans(
        self, cell: TerrainCell, layer: str, pool: MeshPool, atlas: Atlas
    ) -> Iterator[_Span]:
        pieces = [piece for piece in self._front_first(cell, layer) if piece.height]
        grouped = itertools.groupby(
            pieces, lambda s: (self._merge_key(s), s.material, s.base, s.height)
        )
        groups = [list(group) for _, group in grouped]
        raised_groups = (
            RaisedGroup(
                tuple(cell.fragments[each] for each in (piece, *others)),
                *(piece.base, piece.height, piece.material.roughness),
            )
            for piece, *others in groups
        )
        built = raised_meshes(cell.key, self._height_field, *raised_groups) if groups else []
        for (piece, *_), faces in zip(groups, built, strict=True):
            color = self._color(piece)
            mesh = prism_mesh(faces, piece.material, color >> 24 == 255, pool, atlas)
            side_color = side_color_of(piece.material, color)
            yield _Span(piece, *_add_to_pool(mesh, pool), color, side_color)

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        if self._cached_items[0] != self._version:
            self._cached_items = self._version, self._build_items(placement)
        return self._cached_items[1]

    def _build_items(self, placement: Placement) -> dict[int, DrawItems]:
        """An unchanged layer keeps the same `DrawItems`, so its draw list is not rebuilt."""
        before, self._layer_items = self._layer_items, {}
        for number, layer in enumerate(placement.layers):
            cells = self._visible_cells.get(layer.name, ())
            spans = [span for cell in cells for span in self._shown_spans(cell.key, layer.name)]
            if spans:
                is_same = number in before and before[number][0] == spans
                self._layer_items[number] = (
                    before[number] if is_same else (spans, self._items_of(spans))
                )
        return {number: items for number, (_, items) in self._layer_items.items()}

    def _items_of(self, spans: list[_Span]) -> DrawItems:
        # Strips overhang other cells, so they are drawn after every piece of their batch.
        by_age = sorted({span.piece for span in spans}, key=lambda piece: piece.record.serial)
        newest = {piece.batch: piece for piece in by_age}
        anchors = [newest[span.piece.batch] if span.decoration else span.piece for span in spans]
        serials = np.array([piece.record.serial for piece in anchors])
        order = np.lexsort((np.array([span.decoration for span in spans]), serials))
        spans = [spans[index] for index in order.tolist()]
        rows: Rows = np.array([span.piece.record.row for span in spans])
        entries = [
            (self.origin + piece.material.emissive * EMISSIVE, first, fill, side)
            for piece, first, _, fill, side, _ in spans
        ]
        counts: Any = np.array([span.length for span in spans], np.uint32)
        depths = self._depths[0, rows]
        return DrawItems(np.array(entries, np.uint32), counts, depths, serials[order], rows)
