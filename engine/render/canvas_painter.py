"""The painter of every component that has a `draw` method.

A shape is a mesh in the pool, like a sprite. A line or a mesh is data in the vertex table, drawn
through proxy quads that every such part shares. Rewriting the data leaves the draw lists alone.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import repeat, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.render.atlas import Atlas
from engine.render.canvas import draw_component
from engine.render.canvas_inputs import Pixels
from engine.render.canvas_parts import LinePart, MeshPart, Part, ShapePart, VertexField
from engine.render.draw_globals import DrawGlobals
from engine.render.meshes import ANY_PAGE, Blend, Mesh, QuadMode, ShaderFeature, proxy_quads
from engine.render.painters import (
    FEWEST_TO_GROUP,
    DrawItems,
    EntityPainter,
    EntryField,
    with_opacity,
)
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.vertex_table import Allocation
from engine.runtime.plain import fingerprint
from engine.runtime.scene import SceneInstance
from engine.world.columns import Column, Index, Rows, copy_at, distinct_rows, is_unbounded, rows_of
from engine.world.entities import Entity

_WHITE = 0xFFFFFFFF
_APPLIED_FIELDS = ("opacity", "blend", "emissive", "upright")  # by the engine, and not by `draw`
_EVERYWHERE = 1 << 24  # the reach of a part that is placed in the world, and not on its entity
_MOST_SHARED = 16_384  # keys in `CanvasPainter._shared`, beyond which it is cleared
_MITER_LIMIT = 4  # as in quads/line.vert


@dataclass
class _Slot:
    """What the GPU holds for one part of a picture. It is reused when the part is drawn again."""

    entry: tuple[int, int, int, int] = (0, 0, 0, 0)  # first quad, quad count, fill and stroke
    data: Allocation | None = None  # None for a shape
    pixels: Pixels | None = None
    page: int = ANY_PAGE
    reach: int = 1  # px; see `_reach`. It bounds masks, and only grows, so `entry` seldom changes


class CanvasPainter(EntityPainter):
    """Calls `draw` for the entities whose picture may have changed.

    Entities whose fields are equal, and whose picture is one untinted shape, share one call and
    use `spans`. Any other has a list of slots.
    """

    def __init__(self, scene: SceneInstance, component: Any) -> None:
        self.component, self.color_fields, self.scene = component, component.tints, scene
        columns = scene.world.store(component).by_name
        drawn = {
            name: column
            for name, column in columns.items()
            if name not in (*_APPLIED_FIELDS, *self.color_fields)
        }
        self.mesh_fields = (
            *(name for name, column in drawn.items() if not is_unbounded(column.field_type)),
            *self.color_fields[1:],  # a stroke with no colour is left out of the mesh
        )
        super().__init__(scene)
        self._columns = list(drawn.values())
        # Watchers see neither writes to unbounded numbers, nor changes inside lists and arrays.
        self._numbers: dict[Column, tuple[int, Any]] = {
            column: (-1, np.zeros(0)) for column in self._columns if is_unbounded(column.field_type)
        }
        self._mutables = [column for column in self._columns if column.holds_mutables]
        self._contents: dict[int, object] = {}  # by row: a fingerprint of its lists and arrays
        key_fields = "blend", *self.color_fields[1:]
        self.key_columns = [*(self.store[name] for name in key_fields), *self._columns]
        self._globals = DrawGlobals(component)
        self._globals_seen: list[object] = []
        self._redrawn_each_frame: set[int] = set()  # rows whose `draw` reads the game
        self._slots: dict[int, list[_Slot]] = {}  # by row
        self._shared: dict[Hashable, tuple[int, int]] = {}  # spans, by `mesh_keys`

    @property
    def name(self) -> str:
        return f"{self.component.__name__}Painter"

    def invalidate(self) -> None:
        super().invalidate()
        self._repaint_count += 1
        self._shared.clear()
        for row in list(self._slots):
            self._forget(row)

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        self.pool, self._atlas, store = pool, atlas, self.store
        if store.group.count:
            self._find_unwatched_changes()
        if not self.stale:
            return
        stale = self._stale_rows()
        self.stale.clear()
        is_present = store.has_each(stale)
        if self._slots:
            for row in stale[~is_present].tolist():
                self._forget(row)
        try:
            self._add_meshes(stale[is_present], pool, atlas)
        except Exception:
            self.stale.update(stale.tolist())
            raise
        self._globals_seen = self._globals.fingerprints()  # afterwards, as `draw` may fill a cache

    def _find_unwatched_changes(self) -> None:
        self.stale |= self._redrawn_each_frame
        if self._globals.reads_esper or self._globals.fingerprints() != self._globals_seen:
            self._shared.clear()
            self.stale.update(self.store.group.tolist())
        for row, contents in self._contents.items():
            if row not in self.stale and contents != self._fingerprint(row):
                self.stale.add(row)
        for column, (version, before) in self._numbers.items():
            if column.unchecked or version != column.version:
                self.stale.update(np.flatnonzero(column.array[: len(before)] != before).tolist())
                self._numbers[column] = column.version, column.array.copy()

    def _fingerprint(self, row: int) -> object:
        values = (column.cells[row] for column in self._mutables)
        return [v.tobytes() if type(v) is np.ndarray else fingerprint(v) for v in values]

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        """The blend, whether the stroke has a colour, and whatever decides what `draw` does."""
        store = self.store
        strokes = [(store[name].array[rows] > 0).tolist() for name in self.color_fields[1:]]
        values = (column.array[rows].tolist() for column in self._columns)
        blends = store["blend"].array[rows].tolist()
        return zip(blends, *(strokes or [repeat(True)]), *values, strict=False)

    def _add_meshes(self, rows: Rows, pool: MeshPool, atlas: Atlas) -> None:
        if len(self._shared) > _MOST_SHARED:
            self._shared.clear()
        shared, can_share, spans = self._shared, not self._mutables, []
        if can_share and len(rows) >= FEWEST_TO_GROUP and not self._slots:
            samples, alike = distinct_rows(self.key_columns, rows)
            if all(known := list(map(shared.get, self.mesh_keys(samples)))):
                self._set_spans(rows, np.array(known, np.uint32).take(alike, axis=0))
                return
        for row, key in zip(rows.tolist(), self.mesh_keys(rows), strict=True):
            span = shared.get(key) if can_share else None
            if span is None and (span := self._draw(row, key[0], key[1], can_share)):
                shared[key] = span
            if span and self._slots:
                self._forget(row)
            spans.append(span or (0, 0))
        if spans:
            self._set_spans(rows, np.array(spans[:1] if len(set(spans)) == 1 else spans, np.uint32))

    def _set_spans(self, rows: Rows, spans: Any) -> None:
        if np.count_nonzero(self.spans.take(rows, axis=0) != spans):
            self.spans[rows] = spans
            self._repaint_count += 1

    def _draw(
        self, row: int, blend: Blend, has_stroke: bool, can_share: bool
    ) -> tuple[int, int] | None:
        """Draws one entity. Returns a span if others can share it, or else fills its slots."""
        canvas = draw_component(self.scene, self.store, row)
        parts = canvas.parts
        if not has_stroke:
            parts = [p._replace(stroke_width=0) if isinstance(p, ShapePart) else p for p in parts]
        try:
            if can_share and not canvas.reads_game and (shape := _lone_white_shape(parts)):
                return self._add_shape(shape, blend)
            self._store_parts(row, parts, blend)
        except Invalid as error:
            raise self.world.records[row].located_error(error) from None
        values = [column.cells[row] for column in self._mutables]
        self._redrawn_each_frame.discard(row)
        self._contents.pop(row, None)
        if canvas.reads_game or _has_entity(values):
            self._redrawn_each_frame.add(row)
        elif any(isinstance(value, list | dict | np.ndarray) for value in values):
            self._contents[row] = self._fingerprint(row)
        return None

    def _add_shape(self, part: ShapePart, blend: Blend) -> tuple[int, int]:
        return self.pool.add_mesh(
            (ShapePart, blend, part[:-2]), blend, lambda: part.mesh(self.pool)
        )

    def _store_parts(self, row: int, parts: list[Part], blend: Blend) -> None:
        slots = self._slots.setdefault(row, [])
        before = [slot.entry for slot in slots]
        slots += [_Slot() for _ in parts[len(slots) :]]
        for slot, part in zip_longest(slots, parts):
            if isinstance(part, LinePart | MeshPart):
                self._store_vertices(slot, part, blend)
            else:
                self._release(slot)
                if part:
                    slot.entry = *self._add_shape(part, blend), part.fill, part.stroke
        del slots[len(parts) :]
        self._repaint_count += before != [slot.entry for slot in slots]

    def _store_vertices(self, slot: _Slot, part: LinePart | MeshPart, blend: Blend) -> None:
        # Spare quads draw nothing, and save the draw list from being rebuilt for each new count.
        count, needed = slot.entry[1] if slot.data else 0, part.quad_count
        if not count // 4 < needed <= count:
            count = _power_of_two(needed) if count else needed
        slot.data = self.pool.vertices.write(slot.data, part.data())
        self._set_pixels(slot, part.pixels)
        slot.reach = max(slot.reach, _EVERYWHERE if part.is_in_world else _reach(part))
        key = part.mode, _power_of_two(count), slot.reach, slot.page
        first, _ = self.pool.add_mesh((*key, blend), blend, partial(_proxies, *key))
        slot.entry = first, count, _WHITE, slot.data.first

    def _set_pixels(self, slot: _Slot, pixels: Pixels | None) -> None:
        if pixels == slot.pixels:
            return
        owns_page = slot.pixels and not isinstance(slot.pixels.source, Path)
        if pixels and not isinstance(pixels.source, Path):
            slot.page = self._atlas.write_page(pixels, slot.page if owns_page else None)
        else:
            if owns_page:
                self._atlas.free_page(slot.page)
            slot.page = self._atlas.file_page(pixels) if pixels else ANY_PAGE
        slot.pixels = pixels

    def _release(self, slot: _Slot) -> None:
        if slot.data:
            self.pool.vertices.free(slot.data)
            slot.data = None
        self._set_pixels(slot, None)

    def _forget(self, row: int) -> None:
        if (slots := self._slots.pop(row, None)) is not None:
            self._redrawn_each_frame.discard(row)
            self._contents.pop(row, None)
            self._repaint_count += 1
            for slot in slots:
                self._release(slot)

    def colors(self, rows: Any) -> list[Any]:
        tints = [copy_at(self.store[name].array, rows) for name in self.color_fields]
        tints = tints or [np.full(len(rows_of(rows)), _WHITE, np.uint32)]
        return with_opacity([tints[0], tints[-1]], copy_at(self.store["opacity"].array, rows))

    def items_at(self, placement: Placement, index: Index) -> dict[int, DrawItems]:
        by_layer = super().items_at(placement, index)
        return {n: self._by_part(i) for n, i in by_layer.items()} if self._slots else by_layer

    def _by_part(self, items: DrawItems) -> DrawItems:
        """Replaces the item of each entity that has slots with an item for each slot."""
        pictures = list(map(self._slots.get, items.rows.tolist()))
        sizes = [1 if slots is None else len(slots) for slots in pictures]
        items = items.take(np.arange(len(sizes)).repeat(sizes))
        at = np.repeat([slots is not None for slots in pictures], sizes)
        rows = [(*slot.entry, bool(slot.data)) for slots in pictures for slot in slots or ()]
        firsts, counts, fills, strokes, has_data = np.array(rows, np.uint32).reshape(-1, 5).T
        tints = items.entries[at]
        items.counts[at], items.entries[at, EntryField.QUAD] = counts, firsts
        items.entries[at, EntryField.FILL] = _multiplied(fills, tints[:, EntryField.FILL])
        # A line or a mesh has no stroke, and its entry holds the address of its data there.
        tinted_strokes = _multiplied(strokes, tints[:, EntryField.STROKE])
        items.entries[at, EntryField.STROKE] = np.where(has_data, strokes, tinted_strokes)
        return items


def _lone_white_shape(parts: list[Part]) -> ShapePart | None:
    """The only part, if it is a white shape. The entity's tints then give all of its colour."""
    match parts:
        case [ShapePart() as part] if part.fill == _WHITE:
            return part if part.stroke == _WHITE or not part.stroke_width else None
    return None


def _has_entity(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_entity, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Entity)


def _power_of_two(number: float) -> int:
    """The smallest power of two that is at least `int(number)`."""
    return 1 << max(int(number) - 1, 0).bit_length()


def _reach(part: LinePart | MeshPart) -> int:
    """Half the side of a square around the entity that holds the part throughout the last tick."""
    by_field = np.abs(part.vertices.reshape(-1, VertexField.COUNT).T[:6], order="C")
    largest = by_field.max(axis=1).tolist()
    reach = max(largest[VertexField.POSITION]) + max(largest[VertexField.LAST_MOVE])
    edge = largest[VertexField.WIDTH] / 2 * _MITER_LIMIT
    return _power_of_two(reach + edge + largest[VertexField.HEIGHT] + 1)


def _proxies(mode: QuadMode, count: int, reach: int, page: int) -> Mesh:
    """Quads that each hold the index of a segment or a triangle."""
    headers = np.zeros((count, 4))
    headers[:, 0], headers[:, 1] = mode, range(count)
    features = ShaderFeature(0) if page == ANY_PAGE else ShaderFeature.IMAGES
    return Mesh(proxy_quads(headers, np.array([-reach, reach]).repeat(2)), page, features=features)


def _multiplied(first: Any, second: Any) -> Any:
    """The products of two arrays of packed colours."""
    a, b = (np.ascontiguousarray(each).view(np.uint8).astype(np.uint32) for each in (first, second))
    return ((a * b + 127) // 255).astype(np.uint8).view(np.uint32)
