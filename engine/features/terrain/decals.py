"""The `<decal>` component: stains, cracks and pictures that show only where there is terrain."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.assets.images import ImageFile, read_image
from engine.errors import Invalid
from engine.features.graphics.sprites.images import AtlasImage
from engine.features.terrain.cells import Bounds, fused
from engine.features.terrain.terrain_map import TerrainMap, local_area, placed_area
from engine.geometry.boxes import overlaps
from engine.geometry.outline import polygons
from engine.render.atlas import Atlas
from engine.render.meshes import HeaderField, Mesh, area_quads
from engine.render.outlines import (
    CHOOSE_ONE,
    OUTLINE_FIELDS,
    Outlined,
    has_outline,
    outline_of,
    rectangle,
)
from engine.render.painters import Drawable, EntityPainter, painter
from engine.render.placement import Placement
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import Color, Size
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import pose_of
from engine.world.hierarchy import poses


@component
class Decal(Drawable, Outlined):
    """Draws an outline or an image, clipped to the terrain of the entity's layer."""

    image: ImageFile | None = None
    """A picture, centred on the entity."""
    size: Size | None = None
    """The size to stretch the image to. The image's own size when absent."""
    fill: Color = "white"
    """Its colour, or the tint of its image."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields) and "image" not in fields:
            raise Invalid(f"<decal> needs an 'image', or {CHOOSE_ONE}.")


@painter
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

    def update_view(self, placement: Placement) -> None:
        """Marks a decal for rebuilding if it has moved, or the terrain under it has changed."""
        rows, self._layers = self.store.group.rows, placement.layers
        if len(rows):
            if (missing := self.store.capacity - self._placements.shape[1]) > 0:
                self._placements, self._bounds = (
                    np.pad(a, ((0, 0), (0, missing))) for a in (self._placements, self._bounds)
                )
            placements = np.array([*poses(self.world, rows), placement.order(rows)[0]])
            is_stale = (placements != self._placements[:, rows]).any(axis=0)
            toggled = self.terrain_map.pieces_under(self._visibility_changes)
            self._dirty_rects += [piece.bounds for piece in toggled]
            if self._dirty_rects:
                is_stale[overlaps(self._bounds[:, rows], np.transpose(self._dirty_rects))[0]] = True
            self._placements[:, rows] = placements
            self.stale.update(rows[is_stale].tolist())
        self._dirty_rects.clear()
        self._visibility_changes.clear()

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        keys = []
        for row, (*fields, image, size) in zip(rows.tolist(), super().mesh_keys(rows), strict=True):
            size = image and (size or read_image(image.path).size)
            outlines = filter(None, [outline_of(*fields), rectangle(size)])
            areas = [outline.area for outline in outlines]
            area = areas and self._clip_to_terrain(row, polygons(areas[0] & areas[-1]))
            keys.append((area or None, image and image.path, size))
        return keys

    def _clip_to_terrain(self, row: int, area: Any) -> Any:
        """The part of an area that covers visible terrain. Both are in the entity's local space."""

        pose, layer = pose_of(self.world.records[row]), self._layers[int(self._placements[5, row])]
        if (area := placed_area(area, pose)).is_empty:
            return None
        self._bounds[:, row] = area.bounds
        cells = self.terrain_map.cells_over(area.bounds)
        fragments = [
            fragment
            for cell in cells
            for piece, fragment in cell.fragments.items()
            if piece.layer == layer.name and piece.is_visible
        ]
        clipped = polygons(area & fused(fragments), 1e-3).simplify(1e-3)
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
