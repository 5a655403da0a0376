"""The painter of `<text>`."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from engine.features.graphics.text.measuring import (
    BLOCK_FIELDS,
    FONT_FIELDS,
    SceneFonts,
)
from engine.features.graphics.text.meshes import HAS_COUNT, HAS_OUTLINE, Brush, glyph_quad
from engine.features.graphics.text.text import Text
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh, ShaderFeature
from engine.render.painters import EntityPainter, painter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows

_ON_GRID = -1.0  # as a raster size
_LOOK_FIELDS = ("stroke_width", "shadow", "shadow_offset")


@painter
class TextPainter(EntityPainter):
    component = Text
    mesh_fields = (*FONT_FIELDS, *_LOOK_FIELDS, *BLOCK_FIELDS)
    color_fields = ("fill", "stroke")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self._fonts = scene.resource(SceneFonts)
        # By row: the em's size on screen; the size that its glyphs are made for; and its brush's
        # `extras`. Beyond those, a change of colour or count needs no mesh.
        self.screen_sizes: Any = np.zeros(0)
        self.raster_sizes: Any = np.zeros(0)
        self._extras: Any = np.zeros(0, int)
        # A label that changes mostly shows glyphs where it, or one like it, has shown them before.
        self._glyph_quad = lru_cache(maxsize=8192)(glyph_quad)
        self._brush = lru_cache(maxsize=1024)(Brush)
        self._has_rich_text = False
        self._table_version: object = None

    def invalidate(self) -> None:
        super().invalidate()
        self._glyph_quad.cache_clear()

    def update_view(self, placement: Placement) -> None:
        store, rows = self.store, self.store.group.rows
        if not len(rows):
            return
        if len(self.screen_sizes) < store.capacity:
            self.screen_sizes, self.raster_sizes = np.zeros((2, store.capacity))
            self._extras = np.full(store.capacity, -1)
        is_on_grid = placement.is_pixel_art and not placement.is_sharp.any()
        sizes = _ON_GRID if is_on_grid else self._raster_sizes(placement, rows)
        extras = HAS_OUTLINE * (store["stroke"].array[rows] > 0xFFFFFF)
        extras |= HAS_COUNT * (store["shown"].array[rows] >= 0)
        has_changed = (sizes != self.raster_sizes[rows]) | (extras != self._extras[rows])
        self.stale.update(rows[has_changed].tolist())
        self.raster_sizes[rows], self._extras[rows] = sizes, extras

    def _raster_sizes(self, placement: Placement, rows: Rows) -> Any:
        scales = placement.magnifications(rows) * placement.pixel_ratios(rows)
        sizes = scales * self.store["size"].array[rows]
        before, self.screen_sizes[rows] = self.screen_sizes[rows], sizes
        # While the size keeps changing, round it up to a quarter of an octave, so that glyphs are
        # not rasterised again in every frame.
        is_steady = (before == sizes) | (before == 0) | placement.is_still
        if not is_steady.all():
            stepped = np.exp2(np.ceil(np.log2(np.maximum(sizes, 1e-3)) * 4) / 4)
            sizes = np.where(is_steady, sizes, stepped)
        if placement.is_pixel_art:  # glyphs on the grid do not depend on the scale
            sizes[~placement.is_sharp[placement.order(rows)[0]]] = _ON_GRID
        return sizes

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        """Also uploads each row's count of characters and size, for glyph.vert."""
        super().repaint(pool, atlas)
        shown, size = self.store["shown"], self.store["size"]
        version = shown.version, self._repaint_count
        if self._has_rich_text and version != self._table_version:
            if not self.uniforms:
                self.uniforms["texts"] = DataTexture(pool.context, np.float32)
            table, rows, self._table_version = (
                self.uniforms["texts"],
                self.store.group.rows,
                version,
            )
            table.reserve(len(self.world.records))
            if len(rows):
                table.array[rows, 0], table.array[rows, 1] = shown.array[rows], size.array[rows]
                table.upload(int(rows.min()), int(rows.max()) + 1)

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        store = self.store
        raster_sizes, extras = (
            np.resize(by_row, store.capacity)[rows] for by_row in (self.raster_sizes, self._extras)
        )
        files, *settings = (store[name].array[rows].tolist() for name in FONT_FIELDS)
        settings.append((raster_sizes == _ON_GRID).tolist())
        # By identity, since files in two folders can have one name.
        wanted = list(zip(map(id, files), *settings, strict=True))
        found = {
            key: self._fonts.stack_and_size(file, *key[1:])
            for key, file in dict(zip(wanted, files, strict=True)).items()
        }
        rest = (store[name].array[rows].tolist() for name in _LOOK_FIELDS + BLOCK_FIELDS[1:])
        stacks = map(found.__getitem__, wanted)
        brushes = map(self._brush, stacks, raster_sizes.tolist(), extras.tolist(), *rest)
        texts = map(self.world.translations.translate, store["value"].array[rows].tolist())
        return zip(brushes, texts, strict=True)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        brush, text = key
        mesh: Mesh = brush.mesh(atlas, self._glyph_quad, text)
        self._has_rich_text |= mesh.features is ShaderFeature.RICH_TEXT
        return mesh
