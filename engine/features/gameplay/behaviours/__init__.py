"""The small things that most games want entities to do by themselves."""

from engine.features.gameplay.behaviours.bounds import Bounding, Confine, Wrap, Wrapping
from engine.features.gameplay.behaviours.pursuit import Face, Facing, Follow, Following
from engine.features.gameplay.behaviours.routes import Route, Routes
from engine.features.gameplay.behaviours.timed import (
    Ageing,
    Lifetime,
    Oscillate,
    Oscillating,
    Swinging,
)

__all__ = [
    "Ageing",
    "Bounding",
    "Confine",
    "Face",
    "Facing",
    "Follow",
    "Following",
    "Lifetime",
    "Oscillate",
    "Oscillating",
    "Route",
    "Routes",
    "Swinging",
    "Wrap",
    "Wrapping",
]
