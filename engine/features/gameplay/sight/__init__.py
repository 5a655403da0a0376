"""Line of sight and vision cones. Whatever casts a shadow also blocks sight."""

from engine.features.gameplay.sight.detection import (
    DetectTargets,
    LoseDestroyedTargets,
    PreloadOccluders,
    can_see,
    clear_line,
)
from engine.features.gameplay.sight.vision import Lost, Seen, Vision
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = [
    "DetectTargets",
    "LoseDestroyedTargets",
    "Lost",
    "PreloadOccluders",
    "Seen",
    "Vision",
    "can_see",
    "clear_line",
    "load_cone_painter",
]


@on_demand(Role.DRAWABLE, Vision)
def load_cone_painter() -> type:
    from engine.features.gameplay.sight.cones import ConePainter

    return ConePainter
