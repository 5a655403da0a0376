"""Lights, and the shadows of terrain and occluders."""

from engine.features.graphics.lighting.components import Ambience, Light, Occluder, Sun
from engine.features.graphics.lighting.light_level import light_at
from engine.features.graphics.lighting.lightmap import Lighting

__all__ = ["Ambience", "Light", "Lighting", "Occluder", "Sun", "light_at"]
