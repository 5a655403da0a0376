"""Turns the time between frames into whole ticks."""

_LONGEST_FRAME = 0.25  # seconds; after a longer pause the game slows and does not race to catch up


class FixedTimestep:
    def __init__(self) -> None:
        self.progress = 0.0  # towards the next tick, and so how much of the last one to show

    def advance(self, seconds: float, rate: float) -> int:
        ticks, self.progress = divmod(self.progress + min(seconds, _LONGEST_FRAME) * rate, 1)
        return int(ticks)
