"""Turns a pymunk constraint that Python has made into plain data, and back."""

from typing import Any

import numpy as np
import pymunk

from engine.errors import Invalid

# For each class, the attributes that its constructor takes after the two bodies.
_ARGUMENTS = {
    "PinJoint": ("anchor_a", "anchor_b"),
    "SlideJoint": ("anchor_a", "anchor_b", "min", "max"),
    "PivotJoint": ("anchor_a", "anchor_b"),
    "GrooveJoint": ("groove_a", "groove_b", "anchor_b"),
    "DampedSpring": ("anchor_a", "anchor_b", "rest_length", "stiffness", "damping"),
    "DampedRotarySpring": ("rest_angle", "stiffness", "damping"),
    "RotaryLimitJoint": ("min", "max"),
    "RatchetJoint": ("phase", "ratchet"),
    "GearJoint": ("phase", "ratio"),
    "SimpleMotor": ("rate",),
}
# Attributes that the constructor measures from the bodies' poses, so they are set again after it.
_MEASURED = {"PinJoint": ("distance",), "RatchetJoint": ("angle",)}
_LIMITS = ("max_force", "max_bias", "error_bias")  # pymunk aborts if one of these is negative


def _settings(kind: str) -> tuple[str, ...]:
    return *_MEASURED.get(kind, ()), *_LIMITS, "collide_bodies"


def describe(constraint: pymunk.Constraint) -> tuple[str, dict[str, Any]]:
    """Its class's name and its attributes. Callbacks are not data, and are left out."""
    kind = next(name for name in _ARGUMENTS if isinstance(constraint, getattr(pymunk, name)))
    values = {name: getattr(constraint, name) for name in (*_ARGUMENTS[kind], *_settings(kind))}
    return kind, {k: tuple(v) if isinstance(v, tuple) else v for k, v in values.items()}


def remake(kind: str, a: pymunk.Body, b: pymunk.Body, values: dict[str, Any]) -> pymunk.Constraint:
    """Builds a constraint between `a` and `b` from what `describe` returned."""
    is_number = not np.isnan(np.hstack(list(values.values())).astype(float)).any()
    if kind not in _ARGUMENTS or not is_number or min(values[name] for name in _LIMITS) < 0:
        raise Invalid("A constraint is damaged.")
    constraint = getattr(pymunk, kind)(a, b, *(values[name] for name in _ARGUMENTS[kind]))
    for name in _settings(kind):
        setattr(constraint, name, values[name])
    return constraint  # type: ignore[no-any-return]
