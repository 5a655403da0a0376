"""Levels drawn in Inkscape or any other editor that saves SVG, and maps from Tiled and LDtk."""

from engine.features.importers.levels.level import Level

__all__ = ["Level"]
