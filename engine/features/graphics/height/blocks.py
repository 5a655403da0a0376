"""Things with height that are not terrain: doors, crates and bridges."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.height.faces import color_of, prism, prism_mesh, side_color_of
from engine.features.graphics.materials import DEFAULT_MATERIAL, Height, Material, MaterialName
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh
from engine.render.outlines import (
    CHOOSE_ONE,
    OUTLINE_FIELDS,
    Outlined,
    has_outline,
    outline_of,
)
from engine.render.painters import Drawable, EntityPainter, painter, with_opacity
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import Color
from engine.world.columns import Rows
from engine.world.components import component


@component
class Block(Drawable, Outlined):
    """Draws an outline with a top and sides. For it to stop things, add a `<collider>`."""

    height: Height = 32
    """How far it rises from the entity's `elevation`."""
    material: MaterialName | None = None
    """Its colours, textures and roughness."""
    fill: Color | None = None
    """Its colour, in place of the material's."""
    side_fill: Color | None = None
    """A different colour for its sides."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"<block> needs {CHOOSE_ONE}.")


@painter
class BlockPainter(EntityPainter):
    component = Block
    mesh_fields = (*OUTLINE_FIELDS, "height", "material", "opacity", "fill", "side_fill")
    color_fields = ("fill", "side_fill")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.materials = scene.declared(Material)
        self._colors: Any = np.zeros((0, 2), np.uint32)  # by row

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        """Also works out each block's colours, since they depend on its material."""
        self._colors, keys = np.resize(self._colors, (self.store.capacity, 2)), []
        for row, (*key, name, opacity, fill, side) in zip(
            rows, super().mesh_keys(rows), strict=True
        ):
            top = color_of(material := self.materials.get(name, DEFAULT_MATERIAL), fill)
            self._colors[row] = top, side_color_of(material, top, side)
            keys.append((*key, material, opacity == 1 and top >> 24 == 255))
        return keys

    def colors(self, rows: Any) -> list[Any]:
        return with_opacity(list(self._colors[rows].T), self.store["opacity"].array[rows])

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        *outline_fields, height, material, is_opaque = key
        if (outline := outline_of(*outline_fields)) is None:
            raise Invalid(f"<block> needs {CHOOSE_ONE}.")
        faces = prism(outline.area, 0, height, material.roughness)
        return prism_mesh(faces, material, is_opaque, self.pool, atlas)
