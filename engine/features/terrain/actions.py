"""The `<carve>` and `<fill>` actions, which change terrain during play, and `material_at`."""

from collections.abc import Mapping
from typing import Annotated, Any

import esper

from engine.errors import Invalid
from engine.features.graphics.materials import MaterialName
from engine.features.terrain.cells import check_extent
from engine.features.terrain.terrain_map import Terrain, TerrainMap, placed_area
from engine.geometry.pose import IDENTITY, Pose
from engine.render.outlines import (
    CHOOSE_ONE,
    OUTLINE_FIELDS,
    Outlined,
    given_outline,
    has_outline,
)
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, function
from engine.schema.field_types import Color, Reference
from engine.world.components import Transform
from engine.world.entities import pose_of, record


class _OutlineAction(Outlined):
    x: float | None = None
    """Where its outline is centred, in the world. At `self` when absent."""
    y: float | None = None
    """The y of that centre."""
    angle: float = 0
    """Degrees by which its outline is turned."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"This needs {CHOOSE_ONE}.")

    def pose(self, context: Context) -> Pose:
        entity_pose = IDENTITY if context.entity is None else pose_of(record(context.entity))
        x = entity_pose.x if self.x is None else self.x
        y = entity_pose.y if self.y is None else self.y
        return Pose(x, y, self.angle, 1.0, 1.0)


@action
class Carve(_OutlineAction):
    """Removes terrain, and each solid tile whose middle it covers. The time it takes depends on
    the size of the cut, not of the level."""

    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to cut, solid or not. All solid terrain when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        terrain_map = scene.resource(TerrainMap)
        terrain_map.place_pieces()
        if outline := given_outline(self):
            terrain_map.carve(area := placed_area(outline.area, self.pose(context)), self.layer)
            if terrain_map.generator and not area.is_empty:
                terrain_map.generator.carve(area, self.layer)


@action
class Fill(_OutlineAction):
    """Adds solid terrain, the opposite of `<carve>`. Colliders that it buries are pushed out."""

    material: MaterialName | None = None
    """What it is made of."""
    fill: Color | None = None
    """Its colour, in place of the material's."""
    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to draw it on."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        pose = self.pose(context)
        fields = {name: getattr(self, name) for name in (*OUTLINE_FIELDS, "material", "fill")}
        transform = Transform(x=pose.x, y=pose.y, angle=pose.angle, layer=self.layer)
        if outline := given_outline(self):
            check_extent(placed_area(outline.area, pose))  # so that the error names this line
        esper.create_entity(transform, Terrain(**fields))


@function
def material_at(scene: SceneInstance, x: float, y: float) -> str:
    """The name of the material of the solid terrain at a point, or empty text."""
    terrain_map = scene.resource(TerrainMap)
    terrain_map.place_pieces()
    piece = terrain_map.piece_at(x, y, oneway=True)
    return piece.material.name if piece else ""
