"""The built-in font of pixel art, which is drawn in built_in/pixel.txt."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.fonts.bitmap import BitmapFace, BitmapGlyph
from engine.assets.fonts.faces import Bitmap, white

BUILT_IN_SIZE = 10  # pixels per em. Its capitals are 7 high
_CAP_HEIGHT, _SPACE = 7, 3  # pixels
_ACCENTS = {
    "\N{COMBINING ACUTE ACCENT}": "..# .#.",
    "\N{COMBINING GRAVE ACCENT}": "#.. .#.",
    "\N{COMBINING CIRCUMFLEX ACCENT}": ".#. #.#",
    "\N{COMBINING CARON}": "#.# .#.",
    "\N{COMBINING TILDE}": ".#.# #.#.",
    "\N{COMBINING DIAERESIS}": "#..#",
    "\N{COMBINING DOT ABOVE}": "#",
}


def _bits(rows: list[str]) -> Any:
    return np.array([[mark == "#" for mark in row] for row in rows])


@cache
def _drawn_glyphs() -> dict[str, Any]:
    """Each block of the file has a line of characters, and under each one its rows from the top."""
    glyphs = {}
    for block in (Path(__file__).parent / "built_in/pixel.txt").read_text("utf-8").split("\n\n"):
        for character, *rows in zip(*map(str.split, block.splitlines()), strict=True):
            glyphs[character] = _bits(rows)
    return glyphs


def _drawn(character: str) -> tuple[Any, int] | None:
    """The bits of a character, or of a letter with an accent; and their top from the baseline."""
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
    return bits, top


def _emboldened(bits: Any) -> Any:
    """Widens each stroke to the right, except where that would close a gap."""
    padded = np.pad(bits, ((0, 0), (1, 2)))
    return padded[:, 1:-1] | padded[:, :-2] & ~padded[:, 2:]


def _slanted(bits: Any, top: int) -> Any:
    """Moves what is above the middle of a capital one pixel to the right."""
    bits, upper = np.pad(bits, ((0, 0), (0, 1))), max(-top - _CAP_HEIGHT // 2 - 1, 0)
    bits[:upper] = np.roll(bits[:upper], 1, axis=1)
    return bits


@cache
def pixel_face(is_bold: bool, is_italic: bool) -> BitmapFace:
    @lru_cache(maxsize=1024)
    def find(character: str) -> BitmapGlyph | None:
        if character in " \N{NO-BREAK SPACE}":
            return BitmapGlyph(Bitmap(np.zeros((0, 0, 4), np.uint8), 0, 0), _SPACE)
        if not (drawn := _drawn(character)):
            return None
        bits, top = drawn
        if is_bold and character in "MWmw":  # three stems leave no room for `_emboldened`
            bits = bits.repeat([2, 1, 1, 1, 2], axis=1)
        elif is_bold:
            bits = _emboldened(bits)
        alpha = (_slanted(bits, top) if is_italic else bits) * np.uint8(255)
        return BitmapGlyph(Bitmap(white(alpha), 0, top), bits.shape[1] + 1)

    return BitmapFace(find, BUILT_IN_SIZE, _CAP_HEIGHT)
