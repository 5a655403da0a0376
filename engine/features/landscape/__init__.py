"""Draws a `<landscape>`, and makes its sea and cliffs solid."""

from engine.features.landscape.barriers import Fencing, Unfencing
from engine.features.landscape.painter import LandscapePainter

__all__ = ["Fencing", "LandscapePainter", "Unfencing"]
