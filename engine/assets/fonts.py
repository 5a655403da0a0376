"""Measures, lays out and rasterises text, with no OpenGL."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from io import BytesIO
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.file_cache import contents, file_reader

_MAX_GLYPH_SIZE = 16  # ems
_MEASURING_SIZE = 1024  # px; too large for hinting to matter, so layout is the same at any size
_CACHE_BYTES_PER_FONT = 64_000_000  # each cached size holds a copy of the file
_LINE_END = re.compile(r"\r\n|[\r\n]")


def phases_at(pixels: float) -> int:
    """How many subpixel positions a glyph can start at. With only one, small text looks uneven."""
    return 3 if pixels < 24 else 1


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    """A font is read a glyph at a time, so damage can show at any point."""
    try:
        yield
    except (OSError, ValueError):
        raise Invalid(f"'{path.name}' is damaged, or is not a TrueType or OpenType font.") from None


def _load_font(path: Path, data: bytes, pixels: float) -> Any:
    from PIL import ImageFont

    with _reporting_damage(path):
        return ImageFont.truetype(BytesIO(data), pixels, layout_engine=ImageFont.Layout.BASIC)


class TextLine(NamedTuple):
    characters: str
    offsets: list[float]  # of each character, and then of the line's end


class TextLayout:
    """Arranges a font's characters in lines. Lengths are in ems."""

    cap_height: float
    # Given two characters and the tracking, the distance between them. Given one, its width.
    _advance: Callable[[str, float], float]

    def line(self, characters: str, tracking: float) -> TextLine:
        """Lays out one line. `tracking` is extra space between letters."""
        pairs = (characters[at : at + 2] for at in range(len(characters)))
        return TextLine(characters, [0.0, *accumulate(map(self._advance, pairs, repeat(tracking)))])

    def lay_out(self, text: str, width: float | None, tracking: float) -> list[TextLine]:
        """Breaks text into lines, and wraps them at `width` if there is one."""
        lines = []
        for paragraph in _LINE_END.split(unicodedata.normalize("NFC", text)):
            characters, offsets = self.line(paragraph.replace("\t", "    "), tracking)
            start = end = 0
            while width is not None and end < len(characters):
                fits = offsets[end + 1] - offsets[start] <= width or characters[end] == " "
                if not fits and end > start:
                    end = characters.rfind(" ", start, end) + 1 or end
                    lines.append(self.line(characters[start:end].rstrip(" "), tracking))
                    start = end
                end += 1
            lines.append(self.line(characters[start:], tracking))
        return lines


class FontFace(TextLayout):
    """One font file. Lengths are in ems, except in `glyph`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reporting_damage(path):
            data = contents(path)  # FreeType would map the file, and crash if it were saved over
        sizes = min(max(_CACHE_BYTES_PER_FONT // (len(data) + 1), 2), 32)
        self._font_at_size = lru_cache(maxsize=sizes)(partial(_load_font, path, data))
        self._font = self._font_at_size(_MEASURING_SIZE)
        with _reporting_damage(path):
            self.cap_height = -self._font.getbbox("H", anchor="ls")[1] / _MEASURING_SIZE
        # Cached, since each overlay scene has its own atlas and so asks for the same glyphs again.
        self.cached_glyph = lru_cache(maxsize=1024)(self.glyph)
        self._advance = lru_cache(maxsize=8192)(_reporting_damage(path)(self._measure_advance))

    def _measure_advance(self, pair: str, tracking: float) -> float:
        kerned = "" if " " in pair else pair[1:]  # kerned spaces can make words run together
        advance = self._font.getlength(pair[0] + kerned) - self._font.getlength(kerned)
        return float(advance / _MEASURING_SIZE + tracking * (len(pair) > 1))

    def lacks(self, character: str) -> bool:
        """Whether the font draws a character as its missing-glyph box."""
        if character.isspace() or character.isascii():
            return False
        glyph, missing_glyph = (self.glyph(c, 24)[0] for c in (character, "\U0010ffff"))
        return np.array_equal(glyph, missing_glyph)

    def glyph(
        self, character: str, pixels: float, shift: float = 0
    ) -> tuple[Any, tuple[int, int, int, int]]:
        """A white RGBA image with a clear margin, and its left, top, width and height from the pen.

        `shift` moves the glyph right by a fraction of a pixel. Pillow draws only on whole pixels,
        so the glyph is drawn larger and then reduced.
        """
        from PIL import Image, ImageDraw

        oversampling = phases_at(pixels)
        font = self._font_at_size(pixels * oversampling)
        with _reporting_damage(self.path):
            box = [side / oversampling for side in font.getbbox(character, anchor="ls")]
            left, top, right, bottom = *map(math.floor, box[:2]), *map(math.ceil, box[2:])
            size = right - left + 5, bottom - top + 4
            if max(size) > _MAX_GLYPH_SIZE * (pixels + 1):
                raise ValueError
            image = Image.new("L", (size[0] * oversampling, size[1] * oversampling))
            pen = round((2 - left + shift) * oversampling), (2 - top) * oversampling
            ImageDraw.Draw(image).text(pen, character, 255, font, "ls")
        white = np.repeat(np.asarray(image.reduce(oversampling))[..., None], 4, axis=2)
        return white, (left - 2, top - 2, *size)

    def bitmap(self, character: str, pixels: float) -> tuple[Any, int, int, int]:
        """A glyph with no grey: its booleans, their left and top from the pen, and its advance."""
        from PIL import Image, ImageDraw

        font = self._font_at_size(pixels)
        with _reporting_damage(self.path):
            left, top, right, bottom = font.getbbox(character, "1", anchor="ls")
            if max(right - left, bottom - top) > _MAX_GLYPH_SIZE * (pixels + 1):
                raise ValueError
            image = Image.new("1", (max(right - left, 1), max(bottom - top, 1)))
            ImageDraw.Draw(image).text((-left, -top), character, 1, font, "ls")
            return (
                np.asarray(image.convert("L")) > 0,
                left,
                top,
                round(font.getlength(character, "1")),
            )


face_at = file_reader(FontFace)


@lru_cache
def default_face(weight: str, italic: bool) -> FontFace:
    import font_roboto

    style = f"{weight.title()}Italic".removeprefix("Regular") if italic else weight.title()
    return FontFace(Path(font_roboto.font_directory) / f"Roboto-{style}.ttf")
