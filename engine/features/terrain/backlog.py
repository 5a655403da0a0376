"""Spreads the meshing that follows a carve over three frames, so that none of them stutters."""

from typing import TypeVar

from engine.render.placement import Placement
from engine.world.world import World

T = TypeVar("T")

_LAST_FRAME = 2  # counted from 0, the frame of the carve


class Backlog:
    """Picks the meshing jobs for each frame. A frame that spans n ticks counts as n frames."""

    def __init__(self, world: World) -> None:
        self._world, self._tick = world, world.tick
        self._age = 0  # frames since the oldest job came in
        self._is_behind = False  # `due` has left jobs for a later frame

    def begin_frame(self, placement: Placement) -> None:
        ticks, self._tick = self._world.tick - self._tick, self._world.tick
        self._age = max(ticks, 1) + (self._age if self._is_behind else -1)
        self._is_behind = False
        if placement.is_still:  # a screenshot leaves nothing for later
            self._age = _LAST_FRAME

    def due(self, jobs: list[T], few: int = 0) -> list[T]:
        """The jobs to do in this frame. A list of at most `few` is done at once.

        Otherwise none is due in the carve's own frame, which is busy already. Half are due in the
        next frame, and the rest in the one after.
        """
        if len(jobs) <= few or self._age >= _LAST_FRAME:
            return jobs
        due = jobs[::2] if self._age else []
        self._is_behind = len(due) < len(jobs)
        return due
