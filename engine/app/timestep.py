"""A fixed-timestep accumulator: turns the time between frames into whole ticks."""

_MAX_FRAME_SECONDS = 0.25  # time beyond this in a slow frame is dropped, not caught up


class FixedTimestep:
    def __init__(self) -> None:
        self.progress = 0.0  # 0 to 1 towards the next tick; frames interpolate by this

    def advance(self, seconds: float, rate: float) -> int:
        """Returns how many ticks are due, at `rate` ticks a second."""
        ticks, self.progress = divmod(self.progress + min(seconds, _MAX_FRAME_SECONDS) * rate, 1)
        return int(ticks)
