"""What entities can see. Whatever casts a shadow is in the way."""

from engine.features.gameplay.sight.cones import ConePainter
from engine.features.gameplay.sight.looking import (
    Forgetting,
    Looking,
    Scouting,
    can_see,
    clear_line,
)
from engine.features.gameplay.sight.vision import Lost, Seen, Vision

__all__ = [
    "ConePainter",
    "Forgetting",
    "Looking",
    "Lost",
    "Scouting",
    "Seen",
    "Vision",
    "can_see",
    "clear_line",
]
