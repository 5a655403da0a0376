"""Shortest paths among the level's own polygons, and entities that follow them."""

from engine.features.navigation.navigator import Arrived, Navigate, Navigator, Unreachable
from engine.features.navigation.pilot import Charting, Navigating, path_length

__all__ = [
    "Arrived",
    "Charting",
    "Navigate",
    "Navigating",
    "Navigator",
    "Unreachable",
    "path_length",
]
