"""Colliders, sensors, swept movers, rigid bodies, joints and characters.

`systems.Physics` shows the order of a tick. pymunk simulates bodies (`bodies.py`). Movers,
platformers and sensors use the engine's own shape casts (`mover_step.py`). Where many movers
slide, they are moved together as a crowd (`crowd_step.py`).

A *driven* collider is one that physics moves: a mover, character or body. Other solids are
*kinematic*. `rewind=1` asks for a pose as it was at the start of the tick.
"""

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
from engine.features.physics.platformer import Drop, Jump, Jumped, Ladder, Landed, Platformer
from engine.features.physics.platformer_control import BufferJumps, PlatformerControl
from engine.features.physics.queries import mass, overlapping, ray, ray_hit, sleeping, solid, within
from engine.features.physics.systems import (
    BreakJointsToTravellers,
    BuildTerrain,
    ContactEnd,
    DropRepeatedConstraints,
    EnterRoom,
    NoteRestoredConstraints,
    Physics,
    PreparePhysics,
    RebuildSpace,
    TakePymunkChanges,
    TakePymunkChangesAfterTick,
    TerrainUpdate,
    TrackCollidersAfterTick,
    TrackCollidersBeforeRules,
)
from engine.features.physics.topdown import Topdown, TopdownControl
from engine.features.physics.world import PhysicsWorld

__all__ = [
    "Body",
    "BreakJointsToTravellers",
    "BufferJumps",
    "BuildTerrain",
    "Collide",
    "Collider",
    "ContactEnd",
    "Drop",
    "DropRepeatedConstraints",
    "EnterRoom",
    "Force",
    "Gravity",
    "Group",
    "Impulse",
    "Joint",
    "Jump",
    "Jumped",
    "Ladder",
    "Landed",
    "Mover",
    "NoteRestoredConstraints",
    "Physics",
    "PhysicsWorld",
    "Platformer",
    "PlatformerControl",
    "PreparePhysics",
    "RebuildSpace",
    "Separate",
    "Shatter",
    "Snap",
    "TakePymunkChanges",
    "TakePymunkChangesAfterTick",
    "TerrainUpdate",
    "Topdown",
    "TopdownControl",
    "TrackCollidersAfterTick",
    "TrackCollidersBeforeRules",
    "mass",
    "overlapping",
    "ray",
    "ray_hit",
    "sleeping",
    "solid",
    "within",
]
