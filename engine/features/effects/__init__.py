"""Screen effects, and authors' own GLSL."""

from engine.features.effects.authored import Effect, Shader, Shading
from engine.features.effects.builtin import (
    Bloom,
    Blur,
    Fade,
    Grade,
    Heat,
    Ripples,
    Shockwave,
    Tonemap,
    Vignette,
)
from engine.features.effects.chain import Effects

__all__ = [
    "Bloom",
    "Blur",
    "Effect",
    "Effects",
    "Fade",
    "Grade",
    "Heat",
    "Ripples",
    "Shader",
    "Shading",
    "Shockwave",
    "Tonemap",
    "Vignette",
]
