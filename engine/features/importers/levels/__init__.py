"""Levels drawn in Inkscape, or in any other editor that saves SVG."""

from engine.features.importers.levels.level import Level

__all__ = ["Level"]
