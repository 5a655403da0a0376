"""Easing curves from 0 to 1, for numbers or arrays."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from engine.schema.field_types import Choice

Curve = Callable[[Any], Any]


def _bounce(t: Any) -> Any:
    """Four hops of a ball, each twice as long and four times as high as the last."""
    hops = [(0.125, 0.125), (0.5, 0.25), (1.25, 0.5), (2.75, 1)]  # (centre, half length)
    return np.max([half**2 - (t * 2.75 - middle) ** 2 for middle, half in hops], axis=0)


_EASE_IN: dict[str, Curve] = {
    "": lambda t: t * t,
    "_cubic": lambda t: t * t * t,
    "_sine": lambda t: 1 - np.cos(t * (np.pi / 2)),
    "_expo": lambda t: (np.exp2(10 * t) - 1) / 1023,
    "_back": lambda t: t * t * (2.70158 * t - 1.70158),  # undershoots by a tenth
    "_elastic": lambda t: (np.exp2(10 * t) - 1) / 1023 * np.cos((1 - t) * (np.pi * 20 / 3)),
    "_bounce": _bounce,
}


def _variants(ease_in: Curve) -> dict[str, Curve]:
    """The `in`, `out` and `in_out` curves of one family."""

    def ease_in_out(t: Any) -> Any:
        off_middle = t - 0.5
        return 0.5 + np.sign(off_middle) * (0.5 - 0.5 * ease_in(1 - 2 * abs(off_middle)))

    return {"in": ease_in, "out": lambda t: 1 - ease_in(1 - t), "in_out": ease_in_out}


EASINGS: dict[str, Curve] = {"linear": lambda t: t} | {
    variant + family: curve
    for family, ease_in in _EASE_IN.items()
    for variant, curve in _variants(ease_in).items()
}
Easing = Annotated[str, Choice(*EASINGS, label="easing")]


def smoothstep(t: Any) -> Any:
    """As in GLSL, from 0 to 1."""
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)
