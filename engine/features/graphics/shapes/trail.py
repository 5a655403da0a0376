"""The `<trail>` component, which draws where its entity has lately been."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any

import esper
import numpy as np

from engine.plugin import (
    INTERNAL,
    Amount,
    Canvas,
    Color,
    Drawable,
    Entity,
    Number,
    Pair,
    component,
    system,
    world_point,
)

# The columns of `Trail.samples`.
_POSITION = slice(0, 3)  # x, y and elevation in the world
_PREVIOUS = slice(3, 5)  # x and y a tick before, for frames between ticks
_JUMP = slice(5, 7)  # the part of the move that came from setting x and y
_AGE = 7  # from 0 to 1
_IS_JOINED = 8  # 1 if the ribbon runs on to the next older sample


def _channels(color: str) -> Any:
    return np.array(list(bytes.fromhex(color[1:].ljust(8, "f")))) / 255


@lru_cache(maxsize=256)
def _taper(ages: bytes, width: float, end_width: float, color: str, end_color: str | None) -> Any:
    """The widths and colours at these ages. Cached, since the ages rarely differ between ticks."""
    shares, start = np.minimum(np.frombuffer(ages), 1), _channels(color)
    end = start * (1, 1, 1, 0) if end_color is None else _channels(end_color)
    return width * (1 - shares) + end_width * shares, start + (end - start) * shares[:, None]


@component
class Trail(Drawable):
    """Draws a ribbon behind the entity as it moves, which tapers and fades."""

    life: Annotated[float, Number(0.001, 60)] = 0.4
    """Seconds for which each part of it lasts."""
    width: Amount = 8
    """Its width at the entity."""
    end_width: Amount = 0
    """Its width at the far end."""
    color: Color = "white"
    """Its colour at the entity."""
    end_color: Color | None = None
    """Its colour at the far end. When absent, it fades away."""
    offset: Pair = (0, 0)
    """The point of the entity that it comes from."""
    emitting: bool = True
    """False adds no more to it, and lets the rest fade."""
    teleport: Amount = 32
    """Setting `x` and `y` leaves a gap if the entity suddenly moves by more than this."""
    samples: Annotated[np.ndarray, INTERNAL] = np.zeros((0, 9))
    """A row for each tick, newest first."""

    def draw(self, canvas: Canvas) -> None:
        samples = self.samples
        if len(samples) < 2:
            return
        colors = str(self.color), self.end_color and str(self.end_color)
        widths, fades = _taper(samples[:, _AGE].tobytes(), self.width, self.end_width, *colors)
        joins = samples[:-1, _IS_JOINED].tolist()
        gaps = [] if all(joins) else [at for at, join in enumerate(joins, 1) if not join]
        for first, stop in pairwise([0, *gaps, len(samples)]):
            if len(run := samples[first:stop]) > 1:
                canvas.line(
                    run[:, _POSITION],
                    width=widths[first:stop],
                    color=fades[first:stop],
                    previous=run[:, _PREVIOUS],
                    world=True,
                )

    def extend(self, entity: Entity, dt: float) -> None:
        """Ages the samples by a tick, and adds one."""
        samples, now = self.samples, world_point(entity, self.offset)
        before, jump, is_joined = world_point(entity, self.offset, 1)[:2], [0.0, 0.0], False
        if len(samples):
            last = samples[0].tolist()
            if list(now) == last[_POSITION] and (samples[:, _POSITION] == now).all():
                if len(samples) > 1:  # it has come to rest, and now costs nothing to draw
                    self.samples = samples[:1] * (np.arange(9) < _JUMP.start)
                return
            jump = [before[0] - last[0], before[1] - last[1]]
            # A tween also sets x and y, but its jumps are alike, so they are no teleport.
            suddenness = min(math.hypot(*jump), math.dist(jump, last[_JUMP]))
            is_joined = self.emitting and suddenness <= self.teleport
        samples[:, _AGE] += dt / self.life
        newest = [*now, *(before if is_joined else now[:2]), *jump, 0, is_joined]
        kept = max(np.count_nonzero(samples[:, _AGE] < 1 + 1e-9), 1)
        self.samples = np.concatenate([[newest], samples[:kept]])


@system(stage="late", needs=Trail)
class ExtendTrails(esper.Processor):
    priority = -1  # after whatever else moves entities in this stage

    def process(self, game: Any) -> None:
        for number, trail in esper.get_component(Trail):
            trail.extend(game.entity(number), game.dt)
