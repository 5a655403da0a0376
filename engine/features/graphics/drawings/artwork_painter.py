"""The painter of `<artwork>`. It also asks for the rasters that terrain shows."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.assets.svg.artwork import PaintedArt
from engine.features.graphics.drawings.artwork import Artwork, art_of
from engine.features.graphics.drawings.views import is_near, seen_boxes, transform_boxes
from engine.render.atlas import Atlas
from engine.render.meshes import HeaderField, Mesh, RasterPaint, area_quads
from engine.render.painters import EntityPainter
from engine.render.paints.gradients import Gradient
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.raster_cache import levels_for
from engine.render.view import View
from engine.runtime.scene import SceneInstance


def art_mesh(art: PaintedArt, quads: Any, to_entity: Any, pool: MeshPool, atlas: Atlas) -> Mesh:
    """Paints a polygon's quads. `to_entity` is the matrix from their coordinates."""
    to_page = art.to_page @ to_entity
    if art.raster:
        paint: Any = RasterPaint(atlas.rasters.window(art.raster).number, to_page[:2])
    elif art.gradient:
        gradient = Gradient(*art.gradient)
        paint = replace(gradient, matrix=gradient.matrix @ to_page).paint()
    else:
        return Mesh(quads[:0])
    code, quads = pool.add_paint(paint), quads.copy()
    quads[:, 0, HeaderField.TEXTURE] = code
    quads[:, 0, HeaderField.MODE] += (1 - art.opacity) / 2
    return Mesh(quads, features=paint.features)


class ArtworkPainter(EntityPainter):
    component = Artwork
    mesh_fields = ("key",)
    color_fields = ("tint",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self._size = scene.size
        self._rasters: list[Any] = []
        self._listed_version: object = None

    def update_view(self, placement: Placement) -> None:
        self._placement = placement

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        if (art := getattr(key[0], "art", None)) is None or art.area is None:
            return Mesh(np.empty((0, 5, 4)))
        return art_mesh(art, area_quads(art.area), np.eye(3), self.pool, atlas)

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        super().repaint(pool, atlas)
        if self._listed_version != (version := (self.store.group.version, self._repaint_count)):
            self._listed_version = version
            found = ((row, art_of(self.world, row)) for row in self.store.group.tolist())
            arts = {row: art for row, art in found if art and art.raster}
            self._rows, self._rasters = (
                np.array(list(arts), np.intp),
                [a.raster for a in arts.values()],
            )
            self._to_page = np.array([art.to_page for art in arts.values()])
            self._bounds = np.array([raster.bounds for raster in self._rasters])
        for view in self._placement.views if self._rasters else ():
            self._show_rasters(atlas, view)

    def _show_rasters(self, atlas: Atlas, view: View) -> None:
        placement, rows = self._placement, self._rows
        boxes = transform_boxes(seen_boxes(placement, view, rows, self._size), self._to_page)
        is_shown, shares = placement.shown_in(view, rows)
        zooms = placement.magnifications(rows) * placement.pixel_ratios(rows) * shares
        levels = levels_for(zooms / np.hypot(*self._to_page[:, :2, 0].T))
        for at in np.flatnonzero(is_near(boxes, self._bounds) & is_shown).tolist():
            window = atlas.rasters.window(self._rasters[at])
            atlas.rasters.show(window, int(levels[at]), boxes[at].tolist(), view.camera)
