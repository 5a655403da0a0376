"""Screen effects, and authors' own GLSL."""

from engine.features.graphics.effects.builtin import (
    Bloom,
    Blur,
    Fade,
    Grade,
    Heat,
    Shockwave,
    ShockwaveGrowth,
    Tonemap,
    Vignette,
)
from engine.features.graphics.effects.chain import Effects
from engine.features.graphics.effects.custom import CustomShaders, Effect, Shader

__all__ = [
    "Bloom",
    "Blur",
    "CustomShaders",
    "Effect",
    "Effects",
    "Fade",
    "Grade",
    "Heat",
    "Shader",
    "Shockwave",
    "ShockwaveGrowth",
    "Tonemap",
    "Vignette",
]
