"""Changing terrain during play."""

from collections.abc import Mapping
from typing import Annotated, Any

import esper

from engine.errors import Invalid
from engine.features.graphics.materials import MaterialName
from engine.features.graphics.outlines import (
    CHOOSE_ONE,
    FORMS,
    Outlined,
    given_outline,
    has_outline,
)
from engine.features.terrain.cells import check_extent
from engine.features.terrain.ground import Ground, Terrain, placed_area
from engine.geometry.pose import IDENTITY, Pose
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, function
from engine.schema.field_types import Color, Reference
from engine.world.components import Transform
from engine.world.entities import pose_of, record


class _Placed(Outlined):
    x: float | None = None
    """Where its outline is centred, in the world. At `self` when absent."""
    y: float | None = None
    """The same, downwards."""
    angle: float = 0
    """How far its outline is turned."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"This needs {CHOOSE_ONE}.")

    def pose(self, context: Context) -> Pose:
        own = IDENTITY if context.entity is None else pose_of(record(context.entity))
        x, y = (own.x if self.x is None else self.x), (own.y if self.y is None else self.y)
        return Pose(x, y, self.angle, 1.0, 1.0)


@action
class Carve(_Placed):
    """Removes terrain, at a cost set by the size of the cut."""

    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to cut, solid or not. All solid terrain when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        ground = scene.resource(Ground)
        ground.place_pieces()
        if outline := given_outline(self):
            ground.carve(placed_area(outline.area, self.pose(context)), self.layer)


@action
class Fill(_Placed):
    """Adds solid terrain, the opposite of `<carve>`. What it buries is moved out."""

    material: MaterialName | None = None
    """What it is made of."""
    fill: Color | None = None
    """Its colour, in place of the material's."""
    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to draw it on."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        pose = self.pose(context)
        fields = {name: getattr(self, name) for name in (*FORMS, "material", "fill")}
        transform = Transform(x=pose.x, y=pose.y, angle=pose.angle, layer=self.layer)
        if outline := given_outline(self):
            check_extent(placed_area(outline.area, pose))  # here, where it has a line
        esper.create_entity(transform, Terrain(**fields))


@function
def material_at(scene: SceneInstance, x: float, y: float) -> str:
    """The name of the material of the solid terrain at a point, or empty text."""
    ground = scene.resource(Ground)
    ground.place_pieces()
    slab = ground.slab_at(x, y, oneway=True)
    return slab.material.name if slab else ""
