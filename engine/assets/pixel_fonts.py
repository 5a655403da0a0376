"""Fonts for pixel art: every pixel of a glyph is on or off, and every advance is whole."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.fonts import FontFace, TextLayout, default_face

BUILT_IN_SIZE = 10  # pixels per em. Its capitals are 7 high
_CAP_HEIGHT, _SPACE = 7, 3  # pixels
_MARGIN = 2  # clear pixels around a glyph's image, as in `FontFace.glyph`
_ACCENTS = {
    "\N{COMBINING ACUTE ACCENT}": "..# .#.",
    "\N{COMBINING GRAVE ACCENT}": "#.. .#.",
    "\N{COMBINING CIRCUMFLEX ACCENT}": ".#. #.#",
    "\N{COMBINING CARON}": "#.# .#.",
    "\N{COMBINING TILDE}": ".#.# #.#.",
    "\N{COMBINING DIAERESIS}": "#..#",
    "\N{COMBINING DOT ABOVE}": "#",
}
Bitmap = tuple[
    Any, int, int, int
]  # an array of booleans; its left and top from the pen; the advance


def _bits(rows: list[str]) -> Any:
    return np.array([[mark == "#" for mark in row] for row in rows])


@cache
def _drawn_glyphs() -> dict[str, Any]:
    """Each block of the file has a line of characters, and under each one its rows from the top."""
    glyphs = {}
    for block in Path(__file__).with_name("pixel_font.txt").read_text("utf-8").split("\n\n"):
        for character, *rows in zip(*map(str.split, block.splitlines()), strict=True):
            glyphs[character] = _bits(rows)
    return glyphs


def _drawn_bitmap(character: str) -> Bitmap | None:
    """A character of the built-in font, or one of its letters with an accent on top."""
    decomposed = unicodedata.normalize("NFD", character)
    letter, accents = decomposed[0], decomposed[1:]
    letter = "\N{LATIN SMALL LETTER DOTLESS I}" if accents and letter == "i" else letter
    bits = _drawn_glyphs().get(letter)
    if bits is None or accents not in ("", *_ACCENTS):
        return None
    top = -_CAP_HEIGHT
    if accents:
        blank_rows = int(bits.any(axis=1).argmax())
        parts = _bits(_ACCENTS[accents].split()), np.zeros((1, 1), bool), bits[blank_rows:]
        width = max(part.shape[1] for part in parts)
        spares = (width - part.shape[1] for part in parts)
        padded = (
            np.pad(p, ((0, 0), (n // 2, n - n // 2))) for p, n in zip(parts, spares, strict=True)
        )
        bits, top = np.vstack(list(padded)), top + blank_rows - len(parts[0]) - 1
    return bits, 0, top, bits.shape[1] + 1


def _emboldened(bits: Any) -> Any:
    """Widens each stroke to the right, except where that would close a gap."""
    padded = np.pad(bits, ((0, 0), (1, 2)))
    return padded[:, 1:-1] | padded[:, :-2] & ~padded[:, 2:]


def _slanted(bits: Any, top: int) -> Any:
    """Moves what is above the middle of a capital one pixel to the right."""
    bits, upper = np.pad(bits, ((0, 0), (0, 1))), max(-top - _CAP_HEIGHT // 2 - 1, 0)
    bits[:upper] = np.roll(bits[:upper], 1, axis=1)
    return bits


class PixelFace(TextLayout):
    """A font at one size, which is `pixels` per em. With no `face`, it is the built-in one."""

    def __init__(self, face: FontFace | None, pixels: float, is_bold: bool, italic: bool) -> None:
        self._face, self.pixels, self._is_bold, self._italic = face, pixels, is_bold, italic
        self._bitmap = lru_cache(maxsize=1024)(self._make_bitmap)
        self._advance = self._whole_advance
        self.cap_height = -self._bitmap("H")[2] / pixels

    def _make_bitmap(self, character: str) -> Bitmap:
        if self._face:
            return self._face.bitmap(character, self.pixels)
        if character.isspace():
            return np.zeros((0, 0), bool), 0, 0, _SPACE
        bitmap = _drawn_bitmap(character)
        bits, left, top, advance = bitmap or default_face("regular", False).bitmap(
            character, self.pixels
        )
        if self._is_bold and character in "MWmw":  # three stems leave no room for `_emboldened`
            bits, advance = bits.repeat([2, 1, 1, 1, 2], axis=1), advance + 2
        elif self._is_bold:
            bits, advance = _emboldened(bits), advance + 1
        return _slanted(bits, top) if self._italic else bits, left, top, advance

    def _whole_advance(self, pair: str, tracking: float) -> float:
        spacing = round(tracking * self.pixels) * (len(pair) > 1)
        return (self._bitmap(pair[0])[3] + spacing) / self.pixels

    def glyph(self, character: str) -> tuple[Any, tuple[int, int, int, int]]:
        """As `FontFace.glyph`."""
        bits, left, top, _ = self._bitmap(character)
        white = np.repeat(np.pad(bits, _MARGIN)[..., None], 4, axis=2) * np.uint8(255)
        return white, (left - _MARGIN, top - _MARGIN, white.shape[1], white.shape[0])


pixel_face = lru_cache(maxsize=64)(PixelFace)
