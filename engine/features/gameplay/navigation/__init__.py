"""Shortest paths among the level's own polygons, and entities that follow them."""

from engine.features.gameplay.navigation.navigator import Arrived, Navigate, Navigator, Unreachable
from engine.features.gameplay.navigation.planner import Planner
from engine.features.gameplay.navigation.systems import Charting, Navigating, Reporting, path_length

__all__ = [
    "Arrived",
    "Charting",
    "Navigate",
    "Navigating",
    "Navigator",
    "Planner",
    "Reporting",
    "Unreachable",
    "path_length",
]
