"""The components `<mask>` and `<matte>`, and the painter of a mask's own outline."""

from typing import Annotated, Any

import numpy as np

from engine.render.atlas import Atlas
from engine.render.canvas_parts import outline_mesh
from engine.render.meshes import Mesh
from engine.render.outlines import SHAPE_OUTLINE_FIELDS, Outlined, outline_of
from engine.render.painters import EntityPainter
from engine.schema.field_types import Amount, Fraction, ItemsType, Reference
from engine.world.components import component


@component(holds="matte")
class Mask(Outlined):
    """Shows the entity and its children only through its outline and the entities that it holds."""

    corner: Amount = 0
    """The radius of a box's corners."""
    opacity: Fraction = 1
    """How much shows through the mask's own outline, from 0 to 1."""
    invert: bool = False
    """Keeps the outside instead."""
    layers: Annotated[tuple[str, ...], ItemsType(Reference("layer"), label="layers")] = ()
    """Whole layers to clip, in place of the entity and its children."""


@component
class Matte:
    """Makes the entity part of its parent's mask. Entities written inside a `<mask>` get one."""


class MaskOutlines(EntityPainter):
    """Not registered with `@painter`: the masking pass draws its items, and only into masks."""

    component = Mask
    mesh_fields = SHAPE_OUTLINE_FIELDS
    color_fields = ()

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        outline = outline_of(*key)
        return outline_mesh(outline, 0) if outline else Mesh(np.empty((0, 5, 4)))

    def colors(self, rows: Any) -> list[Any]:
        """Only the alpha of a mask matters."""
        return [(self.store["opacity"].array[rows] * 255 + 0.5).astype(np.uint32) << 24]
