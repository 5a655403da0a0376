"""Lights, and the shadows of terrain and occluders."""

from engine.features.lighting.components import Ambience, Light, Occluder, Sun
from engine.features.lighting.level import light_at
from engine.features.lighting.lightmap import Lighting

__all__ = ["Ambience", "Light", "Lighting", "Occluder", "Sun", "light_at"]
