"""Marks on the ground, which show only where there is terrain."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.assets.images import ImageFile, read_image
from engine.errors import Invalid
from engine.features.graphics.outlines import (
    CHOOSE_ONE,
    FORMS,
    Outlined,
    has_outline,
    outline_of,
    rectangle,
)
from engine.features.graphics.sprites.images import Cutting
from engine.features.terrain.cells import Bounds, fused
from engine.features.terrain.ground import Ground, placed_area
from engine.geometry.boxes import overlaps
from engine.geometry.outline import polygons
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh, area_quads
from engine.render.painters import Drawn, EntityPainter, painter
from engine.render.placement import Placement
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import Color, Size
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import pose_of
from engine.world.hierarchy import poses


@component
class Decal(Drawn, Outlined):
    """Draws an outline or an image, clipped to the terrain of the entity's layer."""

    image: ImageFile | None = None
    """A picture, centred on the entity."""
    size: Size | None = None
    """The size to stretch it to. Its own when absent."""
    fill: Color = "white"
    """Its colour, or the tint of its image."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields) and "image" not in fields:
            raise Invalid(f"<decal> needs an 'image', or {CHOOSE_ONE}.")


@painter
class DecalPainter(EntityPainter):
    component = Decal
    figure_fields = (*FORMS, "image", "size")
    color_fields = ("fill",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.ground = scene.resource(Ground)
        self._scars: list[Bounds] = []
        self.ground.dirty_rects.append(self._scars)
        self._shown = scene.world.transform.watch("visible")
        self._places: Any = np.zeros((6, 0))  # by row: its pose and layer
        self._bounds: Any = np.zeros((4, 0))  # by row

    def look(self, placement: Placement) -> None:
        rows, self._layers = self.store.group.rows, placement.layers
        if len(rows):
            if (lack := self.store.capacity - self._places.shape[1]) > 0:
                self._places, self._bounds = (
                    np.pad(a, ((0, 0), (0, lack))) for a in (self._places, self._bounds)
                )
            places = np.array([*poses(self.world, rows), placement.order(rows)[0]])
            is_stale = (places != self._places[:, rows]).any(axis=0)
            self._scars += [slab.bounds for slab in self.ground.slabs_under(self._shown)]
            if self._scars:
                is_stale[overlaps(self._bounds[:, rows], np.transpose(self._scars))[0]] = True
            self._places[:, rows] = places
            self.stale.update(rows[is_stale].tolist())
        self._scars.clear()
        self._shown.clear()

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        keys = []
        for row, (*forms, image, size) in zip(rows.tolist(), super().keys(rows), strict=True):
            size = image and (size or read_image(image.path).size)
            outlines = filter(None, [outline_of(*forms), rectangle(size)])
            areas = [outline.area for outline in outlines]
            area = areas and self._on_the_ground(row, polygons(areas[0] & areas[-1]))
            keys.append((area or None, image and image.path, size))
        return keys

    def _on_the_ground(self, row: int, area: Any) -> Any:
        import shapely

        pose, layer = pose_of(self.world.records[row]), self._layers[int(self._places[5, row])]
        if (area := placed_area(area, pose)).is_empty:
            return None
        self._bounds[:, row] = area.bounds
        cells = self.ground.cells_over(area.bounds)
        under = [
            fragment
            for cell in cells
            for slab, fragment in cell.fragments.items()
            if slab.layer == layer.name and slab.is_visible
        ]
        shown = polygons(area & fused(under), 1e-3).simplify(1e-3)
        return shapely.transform(
            shown, lambda x, y: pose.undo(x - pose.x, y - pose.y), interleaved=False
        )

    def figure(self, atlas: Atlas, *key: Any) -> Mesh:
        area, path, size = key
        quads = area_quads(area) if area else np.empty((0, 5, 4))
        if not path:
            return Mesh(quads)
        scales = np.divide(size, read_image(path).size).tolist()
        quads[:, 0, 3], page = Cutting.whole(path).texture(self.pool, atlas, *scales)
        return Mesh(quads, page)
