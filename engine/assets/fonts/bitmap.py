"""Fonts whose glyphs are pictures: BMFont's files, the built-in pixel font, and icons."""

import unicodedata
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine.assets.fonts.faces import Bitmap, Face, RawShape
from engine.assets.fonts.unicode import grapheme_bounds

_SLANT = 0.2
_MAX_SIDE = 8192  # pixels, of an enlarged glyph


class BitmapGlyph(NamedTuple):
    """Lengths are in the font's own pixels."""

    bitmap: Bitmap
    advance: float


class BitmapFace(Face):
    """`find` gives a character's glyph, or None. `em` is the font's own pixels to the em."""

    def __init__(
        self,
        find: Callable[[str], BitmapGlyph | None],
        em: float,
        cap_height: float,
        is_smooth: bool = False,
        kerning: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__()
        self.find, self.em, self.cap_height = find, em, cap_height / em
        self._is_smooth, self._kerning = is_smooth, kerning or {}

    def covers(self, characters: str) -> bool:
        return all(map(self.find, characters))

    def _copy(self, find: Callable[[str], BitmapGlyph | None], em: float) -> Face:
        return BitmapFace(find, em, self.cap_height * self.em, self._is_smooth, self._kerning)

    def styled(self, is_bold: bool, is_italic: bool) -> Face:
        def find(character: str) -> BitmapGlyph | None:
            if not (glyph := self.find(character)):
                return None
            (pixels, left, top), advance = glyph
            if is_bold:
                pixels = np.pad(pixels, ((0, 0), (0, 1), (0, 0)))
                pixels, advance = np.maximum(pixels, np.roll(pixels, 1, axis=1)), advance + 1
            if is_italic and pixels.size:
                shifts = np.floor(-(top + np.arange(len(pixels)) + 0.5) * _SLANT).astype(int)
                left, shifts = left + int(shifts[-1]), shifts - shifts[-1]
                rows = np.pad(pixels, ((0, 0), (0, shifts[0]), (0, 0)))
                pixels = np.array(
                    [np.roll(r, n, axis=0) for r, n in zip(rows, shifts, strict=True)]
                )
            return BitmapGlyph(Bitmap(pixels, left, top), advance)

        return self._copy(find, self.em)

    def on_grid(self, pixels: int) -> Face:
        return self._copy(self.find, pixels / max(int(pixels / self.em + 0.5), 1))

    def raw_shape(self, word: str, is_rtl: bool) -> RawShape:
        shown = [
            (character, start)
            for start, end in pairwise(grapheme_bounds(word))
            for character in unicodedata.normalize("NFC", word[start:end])
            if unicodedata.category(character) != "Cf" and self.find(character)
        ][:: -1 if is_rtl else 1]
        glyphs = [character for character, _ in shown]
        advances = [
            (self._glyph(glyph).advance + self._kerning.get(glyph + following, 0)) / self.em
            for glyph, following in pairwise([*glyphs, ""])
        ]
        offsets = [0.0] * len(glyphs)
        return glyphs, [start for _, start in shown], advances, offsets, offsets

    def _glyph(self, character: str) -> BitmapGlyph:
        glyph = self.find(character)
        assert glyph
        return glyph

    def picture(self, glyph: Any, ppem: float, phase: int = 0) -> Bitmap:
        from PIL import Image

        pixels, left, top = bitmap = self._glyph(glyph).bitmap
        if (scale := ppem / self.em) == 1 or not pixels.size:
            return bitmap
        size = pixels.shape[1], pixels.shape[0]
        width, height = (min(max(round(side * scale), 1), _MAX_SIDE) for side in size)
        is_smooth = self._is_smooth or scale < 0.999  # shrinking would lose whole strokes
        method = Image.Resampling.BILINEAR if is_smooth else Image.Resampling.NEAREST
        image = Image.frombytes("RGBa", size, pixels.tobytes()).resize((width, height), method)
        return Bitmap(np.asarray(image), round(left * scale), round(top * scale))
