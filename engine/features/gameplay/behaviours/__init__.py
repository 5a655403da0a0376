"""Simple behaviours: wrapping, confining, following, facing, routes, lifetimes and oscillation."""

from engine.features.gameplay.behaviours.bounds import Confine, ConfineToBounds, Wrap, WrapAround
from engine.features.gameplay.behaviours.pursuit import Face, FaceTargets, Follow, FollowTargets
from engine.features.gameplay.behaviours.routes import FollowRoutes, Route
from engine.features.gameplay.behaviours.timed import (
    ApplyOscillation,
    ExpireLifetimes,
    Lifetime,
    Oscillate,
    RegisterOscillation,
)

__all__ = [
    "ApplyOscillation",
    "Confine",
    "ConfineToBounds",
    "ExpireLifetimes",
    "Face",
    "FaceTargets",
    "Follow",
    "FollowRoutes",
    "FollowTargets",
    "Lifetime",
    "Oscillate",
    "RegisterOscillation",
    "Route",
    "Wrap",
    "WrapAround",
]
