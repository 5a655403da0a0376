"""Aseprite's blend modes. They round in whole numbers as it does, to match what it exports.

Pixels are (n, 4) arrays of integers from 0 to 255, and are not premultiplied.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def times(a: Any, b: Any) -> Any:
    """The product of two bytes, where 255 stands for 1."""
    product = a * b + 128
    return (product + (product >> 8)) >> 8


def _divide(a: Any, b: Any) -> Any:
    return np.where(a == 0, 0, np.where(a >= b, 255, (a * 255 + b // 2) // np.maximum(b, 1)))


def _screen(back: Any, front: Any) -> Any:
    return back + front - times(back, front)


def _hard_light(back: Any, front: Any) -> Any:
    return np.where(front < 128, times(back, 2 * front), _screen(back, 2 * front - 255))


def _soft_light(back: Any, front: Any) -> Any:
    back, front = back / 255, front / 255
    lighter = np.where(back <= 0.25, ((16 * back - 12) * back + 4) * back, np.sqrt(back))
    reach = np.where(front <= 0.5, back * (1 - back), lighter - back)
    return (back + (2 * front - 1) * reach) * 255 + 0.5


def _luminosity(color: Any) -> Any:
    return 0.3 * color[:, :1] + 0.59 * color[:, 1:2] + 0.11 * color[:, 2:]


def _with_luminosity(color: Any, source: Any) -> Any:
    """Shifts a colour to the luminosity of another, and draws it towards grey until it fits."""
    grey = _luminosity(source)
    offsets = color - _luminosity(color)
    low, high = offsets.min(1, keepdims=True), offsets.max(1, keepdims=True)
    room = np.minimum(grey / np.maximum(-low, 1e-9), (255 - grey) / np.maximum(high, 1e-9))
    return grey + offsets * np.minimum(room, 1) + 1e-6  # so that 199.999… is not cut to 199


def _with_saturation(color: Any, source: Any) -> Any:
    spread, wanted = (np.ptp(each, axis=1, keepdims=True) for each in (color, source))
    return (color - color.min(1, keepdims=True)) * wanted / np.maximum(spread, 1)


# In the order of their numbers in a file. Each takes the backdrop's colour and the layer's.
BLEND_MODES: dict[str, Callable[[Any, Any], Any]] = {
    "normal": lambda back, front: front,
    "multiply": times,
    "screen": _screen,
    "overlay": lambda back, front: _hard_light(front, back),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color_dodge": lambda back, front: _divide(back, 255 - front),
    "color_burn": lambda back, front: 255 - _divide(255 - back, front),
    "hard_light": _hard_light,
    "soft_light": _soft_light,
    "difference": lambda back, front: abs(back - front),
    "exclusion": lambda back, front: back + front - 2 * times(back, front),
    "hue": lambda back, front: _with_luminosity(_with_saturation(front, back), back),
    "saturation": lambda back, front: _with_luminosity(_with_saturation(back, front), back),
    "color": lambda back, front: _with_luminosity(front, back),
    "luminosity": _with_luminosity,
    "addition": lambda back, front: np.minimum(back + front, 255),
    "subtract": lambda back, front: np.maximum(back - front, 0),
    "divide": _divide,
}


def blended(backdrop: Any, layer: Any, mode: str, opacity: int) -> Any:
    backdrop, layer = backdrop.astype(np.int32), layer.astype(np.int32)
    back, back_alpha = backdrop[:, :3], backdrop[:, 3:]
    front, front_alpha = layer[:, :3], times(layer[:, 3:], opacity)
    alpha = _screen(back_alpha, front_alpha)

    def over(color: Any) -> Any:
        return back + ((color - back) * front_alpha / np.maximum(alpha, 1)).astype(np.int32)

    color = over(front)
    if mode != "normal":  # A mode takes effect only as far as the backdrop is opaque.
        mixed = over(BLEND_MODES[mode](back, front).astype(np.int32))
        for share in (back_alpha, times(back_alpha, front_alpha)):
            color += times(mixed - color, share)
    return np.hstack([color, alpha]).astype(np.uint8)
