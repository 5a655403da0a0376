"""Screen effects, and authors' own GLSL."""

from engine.features.graphics.effects.authored import Effect, Shader, Shading
from engine.features.graphics.effects.builtin import (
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
from engine.features.graphics.effects.chain import Effects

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
