"""What every kind of font does: it shapes text into glyphs, and gives each glyph's picture."""

import math
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np

from engine.assets.fonts.unicode import JOINED_SCRIPT

# Glyphs from left to right; the index of the character that each stands for; their advances; and
# their offsets from the pen, across and down. Lengths are in ems.
RawShape = tuple[list[Any], list[int], list[float], list[float], list[float]]


class Shaped(NamedTuple):
    """A word's glyphs, as in `RawShape`, but with their positions from the word's left end."""

    glyphs: list[Any]
    clusters: list[int]
    advances: list[float]
    xs: list[float]
    ys: list[float]
    width: float
    tracking: float  # how much of `width` is the extra space after the last letter


class Bitmap(NamedTuple):
    pixels: Any  # (height, width, 4) bytes, premultiplied
    left: int  # from the pen
    top: int


def white(alpha: Any) -> Any:
    return np.repeat(alpha[..., None], 4, axis=2)


class Face:
    """One font, in one style."""

    cap_height: float  # ems
    family: object = None  # faces of one family stand in for each other's bold and italic
    weight = 400  # as in CSS
    is_italic = False

    def __init__(self) -> None:
        self.shape = lru_cache(maxsize=512)(self._shape_and_space)

    def covers(self, characters: str) -> bool:
        raise NotImplementedError

    def styled(self, is_bold: bool, is_italic: bool) -> "Face":
        """A thickened or slanted copy, for a font that comes with no such style."""
        raise NotImplementedError

    def on_grid(self, pixels: int) -> "Face":
        """A copy for pixel art with this many pixels to the em, whose advances are all whole."""
        raise NotImplementedError

    def phases(self, ppem: float) -> int:
        """At how many positions within a pixel a glyph can start. `ppem` is pixels per em."""
        return 1

    def picture(self, glyph: Any, ppem: float, phase: int = 0) -> Bitmap:
        raise NotImplementedError

    def silhouette(self, glyph: Any, ppem: float, phase: int, radius: float) -> Bitmap:
        """The glyph in white, grown all round by `radius` pixels."""
        pixels, left, top = self.picture(glyph, ppem, phase)
        reach = max(round(radius), 1) if radius else 0
        row = np.pad(pixels[..., 3], reach)
        grown, half_width = np.zeros_like(row), 0
        for dy in range(reach, -1, -1):  # a disc, from its narrowest rows to its widest
            while half_width < math.isqrt(reach * (reach + 1) - dy * dy):
                row = np.maximum.reduce([row, np.roll(row, 1, 1), np.roll(row, -1, 1)])
                half_width += 1
            grown = np.maximum.reduce([grown, np.roll(row, dy, 0), np.roll(row, -dy, 0)])
        return Bitmap(white(grown), left - reach, top - reach)

    def raw_shape(self, word: str, is_rtl: bool) -> RawShape:
        raise NotImplementedError

    def _shape_and_space(self, word: str, is_rtl: bool, tracking: float) -> Shaped:
        if word == "\t":
            width = self.shape("    ", False, tracking).width
            return Shaped(self.shape(" ", False, 0).glyphs, [0], [width], [0], [0], width, tracking)
        glyphs, clusters, advances, xs, ys = self.raw_shape(word, is_rtl)
        if tracking and JOINED_SCRIPT.search(word):
            tracking = 0
        if tracking:
            ends = (cluster != following for cluster, following in pairwise([*clusters, -1]))
            advances = [
                each + tracking * is_end for each, is_end in zip(advances, ends, strict=True)
            ]
        pens = [0.0, *accumulate(advances)]
        return Shaped(glyphs, clusters, advances, list(map(add, pens, xs)), ys, pens[-1], tracking)
