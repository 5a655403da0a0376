"""Line of sight and vision cones. Whatever casts a shadow also blocks sight."""

from engine.features.gameplay.sight.cones import ConePainter
from engine.features.gameplay.sight.detection import (
    DetectTargets,
    LoseDestroyedTargets,
    PreloadOccluders,
    can_see,
    clear_line,
)
from engine.features.gameplay.sight.vision import Lost, Seen, Vision

__all__ = [
    "ConePainter",
    "DetectTargets",
    "LoseDestroyedTargets",
    "Lost",
    "PreloadOccluders",
    "Seen",
    "Vision",
    "can_see",
    "clear_line",
]
