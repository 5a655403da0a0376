"""Draws a `<landscape>`, and makes its sea and cliffs solid."""

from engine.features.graphics.height.hills.barriers import BarrierRemoval, BarrierUpdate
from engine.features.graphics.height.hills.painter import LandscapePainter

__all__ = ["BarrierRemoval", "BarrierUpdate", "LandscapePainter"]
