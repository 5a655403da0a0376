"""Pathfinding on navmeshes built from the level's polygons, and crowds that follow the paths.

In each tick, `planner` finds paths, `traffic` decides who gives way, `steering` picks each agent's
desired step, and `avoidance` corrects it for walls and neighbours. An *agent* is an entity with a
`<navigator>`, and a *step* is its movement in one tick.
"""

from engine.features.gameplay.navigation.navigator import Arrived, Navigate, Navigator, Unreachable
from engine.features.gameplay.navigation.systems import (
    MoveNavigators,
    Navigation,
    PrebuildNavMeshes,
    RaiseNavigationEvents,
    path_length,
)

__all__ = [
    "Arrived",
    "MoveNavigators",
    "Navigate",
    "Navigation",
    "Navigator",
    "PrebuildNavMeshes",
    "RaiseNavigationEvents",
    "Unreachable",
    "path_length",
]
