"""`--quality auto`: picks how finely to draw, from the hardware and from how long frames take."""

import re
from statistics import median
from typing import NamedTuple

from engine.render.passes import Detail

# Best first. A *level* is an index into this, so dropping the quality raises the index.
LEVELS = (
    *(Detail(quality) for quality in ("high", "medium", "low")),
    *(Detail("low", resolution) for resolution in (0.75, 0.6, 0.5, 0.4, 1 / 3, 0.25)),
)
_LOWEST_AT_FULL_RESOLUTION = 2
_SOFTWARE = re.compile("llvmpipe|softpipe|swiftshader|software|basic render", re.IGNORECASE)
# The longest acceptable frames, in seconds. Light and bloom give way to keep 60 frames a second,
# and resolution only to keep 30.
_SMOOTH, _PLAYABLE = 1 / 55, 1 / 32
_COST_OF_HIGHER_QUALITY = 1.6  # a guess at how much longer drawing takes
_SAMPLE_SECONDS, _MIN_FRAMES = 0.3, 5  # each decision takes the median of at least this much
_MIN_PIXEL_RATIO = 0.39  # with fewer pixels to one of the game's, text in the world is unreadable
_FIRST_WAIT = 3.0  # seconds of fast frames before first trying a better level


class FrameTime(NamedTuple):
    """In seconds."""

    interval: float  # since the last frame, with any wait for the display
    work: float  # ticks and drawing
    drawing: float  # the part that a lower level can shorten


class AutoQuality:
    """Drops a level soon after frames become slow, and is slow to rise, so it does not flicker."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.pixel_ratio = 1.0  # the window's pixels to one of the game's
        self._frames: list[FrameTime] = []
        self._spare_seconds, self._wait, self._has_risen = 0.0, _FIRST_WAIT, False

    @classmethod
    def for_hardware(cls, gl_renderer: str) -> "AutoQuality":
        return cls(_LOWEST_AT_FULL_RESOLUTION if _SOFTWARE.search(gl_renderer) else 0)

    @property
    def detail(self) -> Detail:
        return LEVELS[self.level]

    def needs_timing(self, interval: float) -> bool:
        """Whether to wait for the GPU to time a frame. Not while the best level keeps up."""
        return self.level > 0 or interval > _SMOOTH

    def add(self, frame: FrameTime) -> None:
        self._frames.append(frame)
        seconds = sum(each.interval for each in self._frames)
        if seconds < _SAMPLE_SECONDS or len(self._frames) < _MIN_FRAMES:
            return
        typical = FrameTime(*map(median, zip(*self._frames, strict=True)))
        self._frames = []
        self._spare_seconds = self._spare_seconds + seconds if self._can_rise(typical) else 0
        if self._must_drop(typical):
            self._wait *= 4 if self._has_risen else 1  # the last rise was a mistake
            self.level, self._has_risen, self._spare_seconds = self.level + 1, False, 0
        elif self._spare_seconds >= self._wait:
            self.level, self._has_risen, self._spare_seconds = self.level - 1, True, 0

    def _must_drop(self, frame: FrameTime) -> bool:
        """Whether frames are slow, and drawing takes enough of them for a drop to help."""
        is_slow = frame.interval > _budget(self.level) and frame.drawing > frame.interval / 4
        if not is_slow or self.level + 1 == len(LEVELS):
            return False
        resolution = LEVELS[self.level + 1].resolution
        return resolution == 1 or resolution * self.pixel_ratio >= _MIN_PIXEL_RATIO

    def _can_rise(self, frame: FrameTime) -> bool:
        if self.level == 0:
            return False
        more_pixels = (LEVELS[self.level - 1].resolution / self.detail.resolution) ** 2
        growth = more_pixels if more_pixels > 1 else _COST_OF_HIGHER_QUALITY
        return frame.work + frame.drawing * (growth - 1) < 0.8 * _budget(self.level - 1)


def _budget(level: int) -> float:
    return _SMOOTH if level < _LOWEST_AT_FULL_RESOLUTION else _PLAYABLE
