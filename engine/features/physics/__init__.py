"""Colliders, sensors, swept movers, Newtonian bodies, joints and characters."""

from engine.features.physics.actions import Force, Impulse, Shatter
from engine.features.physics.components import (
    Body,
    Collide,
    Collider,
    Gravity,
    Group,
    Mover,
    Separate,
)
from engine.features.physics.joints import Joint, Snap
from engine.features.physics.platformer import (
    Drop,
    Jump,
    Jumped,
    Ladder,
    Landed,
    Platformer,
)
from engine.features.physics.queries import mass, overlapping, ray, ray_hit, sleeping, solid, within
from engine.features.physics.steering import Steering
from engine.features.physics.system import (
    ContactEnd,
    Landscaping,
    Physics,
    Preparation,
    RebuildSpace,
    TerrainUpdate,
    WatchAfterTick,
    WatchBeforeRules,
)
from engine.features.physics.topdown import Topdown, Walking
from engine.features.physics.world import PhysicsWorld

__all__ = [
    "Body",
    "Collide",
    "Collider",
    "ContactEnd",
    "Drop",
    "Force",
    "Gravity",
    "Group",
    "Impulse",
    "Joint",
    "Jump",
    "Jumped",
    "Ladder",
    "Landed",
    "Landscaping",
    "Mover",
    "Physics",
    "PhysicsWorld",
    "Platformer",
    "Preparation",
    "RebuildSpace",
    "Separate",
    "Shatter",
    "Snap",
    "Steering",
    "TerrainUpdate",
    "Topdown",
    "Walking",
    "WatchAfterTick",
    "WatchBeforeRules",
    "mass",
    "overlapping",
    "ray",
    "ray_hit",
    "sleeping",
    "solid",
    "within",
]
