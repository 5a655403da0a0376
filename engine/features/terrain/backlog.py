"""Spreads the meshing that follows a carve over three frames, so that none of them stutters."""

from engine.render.placement import Placement
from engine.world.world import World

# The part of the remaining jobs that each frame does. The tick that carves is busy already.
_SHARES = 0, 0.55, 1


class Backlog:
    """Says how much to do in each frame. Ticks count as frames, where they outnumber them."""

    def __init__(self, world: World) -> None:
        self._world, self._tick = world, world.tick
        self._age = 0  # frames since the oldest job came in
        self._is_behind = False

    def begin_frame(self, placement: Placement) -> None:
        ticks, self._tick = self._world.tick - self._tick, self._world.tick
        self._age = max(ticks, 1) + (self._age if self._is_behind else -1)
        self._is_behind = False
        if placement.is_still:  # a screenshot leaves nothing for later
            self._age = len(_SHARES)

    def due(self, jobs: int, few: int) -> int:
        """How many of the jobs to do in this frame. If they are `few` or fewer, that is all."""
        share = _SHARES[min(self._age, len(_SHARES) - 1)]
        count = jobs if jobs <= few else round(jobs * share)
        self._is_behind = count < jobs
        return count
