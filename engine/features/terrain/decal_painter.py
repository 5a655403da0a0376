"""Draws decals, each clipped to the terrain under it."""

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.sprites.images import AtlasImage
from engine.features.terrain.backlog import Backlog
from engine.features.terrain.cells import Bounds, union_of
from engine.features.terrain.decals import Decal
from engine.features.terrain.terrain_map import TerrainMap, local_area, placed_area
from engine.geometry.boxes import overlaps
from engine.geometry.caching import cache_by_geometry
from engine.geometry.outline import polygons
from engine.render.atlas import Atlas
from engine.render.meshes import HeaderField, Mesh, area_quads
from engine.render.outlines import (
    OUTLINE_FIELDS,
    outline_of,
    rectangle,
)
from engine.render.painters import EntityPainter
from engine.render.placement import Placement
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows
from engine.world.entities import pose_of
from engine.world.hierarchy import poses


@cache_by_geometry
def _overlap(terrain: Any, area: bytes) -> Any:
    """The part of `area` on the terrain. `area` is WKB, so that it is cached by value.

    When a decal is clipped again, most of its cells are unchanged and hit the cache.
    """
    import shapely

    return polygons(terrain & shapely.from_wkb(area))


class DecalPainter(EntityPainter):
    component = Decal
    mesh_fields = (*OUTLINE_FIELDS, "image", "size")
    color_fields = ("fill",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.terrain_map = scene.resource(TerrainMap)
        self._dirty_rects: list[Bounds] = []
        self.terrain_map.dirty_rects.append(self._dirty_rects)
        self._visibility_changes = scene.world.transform.watch("visible")
        self._placements: Any = np.zeros((6, 0))  # by row: a pose, then a layer index
        self._bounds: Any = np.zeros((4, 0))  # by row, in world space
        self._outdated: dict[int, None] = {}  # the rows under which terrain has changed
        self._unmeshed: set[int] = set()  # those of them that have no mesh yet
        self._backlog, self._placings, self._newest_serial = Backlog(scene.world), 0, -1

    def update_view(self, placement: Placement) -> None:
        """Marks a decal for rebuilding if it has moved, or the terrain under it has changed."""
        rows, self._layers = self.store.group.rows, placement.layers
        self._backlog.begin_frame(placement)
        if len(rows):
            if (missing := self.store.capacity - self._placements.shape[1]) > 0:
                self._placements, self._bounds = (
                    np.pad(a, ((0, 0), (0, missing))) for a in (self._placements, self._bounds)
                )
            placements = np.array([*poses(self.world, rows), placement.order(rows)[0]])
            is_stale = (placements != self._placements[:, rows]).any(axis=0)
            serials = self.world.serials.array[rows]
            toggled = self.terrain_map.pieces_under(self._visibility_changes)
            self._dirty_rects += [piece.bounds for piece in toggled]
            if self._dirty_rects:
                over = overlaps(self._bounds[:, rows], np.transpose(self._dirty_rects))[0]
                self._outdated |= dict.fromkeys(rows[over].tolist())
                # A new decal has no bounds yet. It usually comes with a crater, so it waits too.
                self._unmeshed.update(rows[serials > self._newest_serial].tolist())
                self._outdated |= dict.fromkeys(sorted(self._unmeshed))
            self._newest_serial = serials.max()
            self._placements[:, rows] = placements
            self.stale.update(rows[is_stale].tolist())
        self._take_due()
        self._dirty_rects.clear()
        self._visibility_changes.clear()

    def _take_due(self) -> None:
        """Marks outdated decals stale: with the crater after a carve, at once if terrain moved."""
        rows, placings = list(self._outdated), self.terrain_map.placings
        for row in self._backlog.due(rows) if placings == self._placings else rows:
            self.stale.add(row)
            self._unmeshed.discard(row)
            del self._outdated[row]
        self._placings = placings

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        keys = []
        for row, (*fields, image, size) in zip(rows.tolist(), super().mesh_keys(rows), strict=True):
            size = image and (size or read_image(image.path).size)
            outlines = filter(None, [outline_of(*fields), rectangle(size)])
            areas = [outline.area for outline in outlines if row not in self._unmeshed]
            area = areas and self._clip_to_terrain(row, polygons(reduce(and_, areas)))
            keys.append((area or None, image and image.path, size))
        return keys

    def _clip_to_terrain(self, row: int, area: Any) -> Any:
        """The part of an area that covers visible terrain. Both are in the entity's local space."""
        import shapely

        pose, layer = pose_of(self.world.records[row]), self._layers[int(self._placements[5, row])]
        if (area := placed_area(area, pose)).is_empty:
            return None
        self._bounds[:, row] = area.bounds
        parts, wkb = [], area.wkb
        for cell in self.terrain_map.placed_cells_over(area.bounds):
            pieces = [
                each
                for each in cell.fragments
                if each.layer == layer.name and each.is_visible and not each.is_overlay
            ]
            if pieces:
                parts.append(_overlap(union_of(*map(cell.fragments.get, pieces)), wkb))
        clipped = polygons(shapely.union_all(parts), 1e-3).simplify(1e-3)
        return local_area(clipped, pose)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        area, path, size = key
        quads = area_quads(area) if area else np.empty((0, 5, 4))
        if not path:
            return Mesh(quads)
        scales = np.divide(size, read_image(path).size).tolist()
        quads[:, 0, HeaderField.TEXTURE], page = AtlasImage.whole(path).texture(
            self.pool, atlas, *scales
        )
        return Mesh(quads, page)
