"""What part of the world is shown, and where in the window."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from engine.language.elements import Layer

_MOST_COPIES = 32  # each way; each is a draw call


@dataclass
class View:
    """Set by a system of the `frame` stage. With no `centre`, it shows `0 0` to the game's size."""

    centre: tuple[float, float] | None = None
    step: tuple[float, float] = (0.0, 0.0)  # how far the centre moved in the last tick
    zoom: float = 1.0
    angle: float = 0.0
    turn: float = 0.0  # how far the angle moved in the last tick

    def of_layer(
        self, layer: Layer, size: tuple[int, int], rewind: float = 0
    ) -> tuple[tuple[float, float], float, float]:
        """The point of the layer that is in the middle, and its zoom and angle."""
        x, y = size[0] / 2, size[1] / 2
        if layer.space == "screen" or self.centre is None:
            return (x, y), 1.0, 0.0
        x += (self.centre[0] - self.step[0] * rewind - x) * layer.parallax
        y += (self.centre[1] - self.step[1] * rewind - y) * layer.parallax
        return (x, y), self.zoom, self.angle - self.turn * rewind


def copies(
    layer: Layer, view: tuple[float, ...], size: tuple[int, int], time: float
) -> Iterable[tuple[float, ...]]:
    """How far each copy of a layer is shifted. What is on it may stick out by half a repeat."""
    *centre, zoom, angle = view
    shifts = []
    for middle, side, period, drift in zip(centre, size, layer.repeat, layer.drift, strict=True):
        if not period:
            shifts.append([0.0])
            continue
        half = min((math.hypot(*size) if angle else side) / 2 / zoom, _MOST_COPIES / 2 * period)
        shift = drift * time % period
        first, last = ((middle - shift + reach) / period for reach in (-half, half))
        numbers = range(math.ceil(first - 1.5), math.floor(last + 0.5) + 1)
        shifts.append([shift + number * period for number in numbers])
    return itertools.product(*shifts)


class Letterbox(NamedTuple):
    """The largest area of the game's proportions, centred in a framebuffer. In its pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def fit(cls, size: tuple[int, int], framebuffer: tuple[int, int]) -> "Letterbox":
        scale = min(framebuffer[0] / size[0], framebuffer[1] / size[1])
        width, height = (max(round(side * scale), 1) for side in size)
        return cls((framebuffer[0] - width) // 2, (framebuffer[1] - height) // 2, width, height)

    def to_view(self, x: float, y: float, size: tuple[int, int]) -> tuple[float, float]:
        return (x - self.left) * size[0] / self.width, (y - self.top) * size[1] / self.height
