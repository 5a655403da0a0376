"""Colliders, sensors, swept movers and Newtonian bodies."""

from engine.features.physics.components import (
    Body,
    Collide,
    Collider,
    Gravity,
    Material,
    Mover,
    Separate,
)
from engine.features.physics.system import Partings, Physics

__all__ = [
    "Body",
    "Collide",
    "Collider",
    "Gravity",
    "Material",
    "Mover",
    "Partings",
    "Physics",
    "Separate",
]
