"""Particles. They are not entities: the simulation logs their births, and a shader moves them."""

from engine.features.graphics.particles.births import (
    Births,
    Burst,
    EmitParticles,
    Emitters,
    PrewarmEmitters,
)
from engine.features.graphics.particles.elements import Emitter, Particles
from engine.features.graphics.particles.painter import ParticlePainter

__all__ = [
    "Births",
    "Burst",
    "EmitParticles",
    "Emitter",
    "Emitters",
    "ParticlePainter",
    "Particles",
    "PrewarmEmitters",
]
