"""Particles. They are no entities: the simulation only notes where some are born."""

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
