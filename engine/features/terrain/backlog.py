"""Spreads the meshing that follows a carve over three frames, so that none of them stutters."""

from typing import TypeVar

from engine.render.placement import Placement
from engine.world.world import World

T = TypeVar("T")

_LAST_FRAME = 2  # counted from 0, the frame of the carve


class Backlog:
    """Says what to do in each frame. Ticks count as frames, where they outnumber them."""

    def __init__(self, world: World) -> None:
        self._world, self._tick = world, world.tick
        self._age = 0  # frames since the oldest job came in
        self._is_behind = False

    def begin_frame(self, placement: Placement) -> None:
        ticks, self._tick = self._world.tick - self._tick, self._world.tick
        self._age = max(ticks, 1) + (self._age if self._is_behind else -1)
        self._is_behind = False
        if placement.is_still:  # a screenshot leaves nothing for later
            self._age = _LAST_FRAME

    def due(self, jobs: list[T], few: int = 0) -> list[T]:
        """None in the carve's own frame, which is busy already; then every other; then the rest.

        If there are only `few`, they are all due at once.
        """
        if len(jobs) <= few or self._age >= _LAST_FRAME:
            return jobs
        due = jobs[::2] if self._age else []
        self._is_behind = len(due) < len(jobs)
        return due
