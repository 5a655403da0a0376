"""Paints entities' looks on render textures, with Pillow and NumPy and without OpenGL."""

from engine.features.graphics.painting.actions import Paint, Wipe

__all__ = ["Paint", "Wipe"]
