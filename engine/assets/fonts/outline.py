"""TrueType and OpenType fonts. HarfBuzz shapes their text, and FreeType draws their glyphs."""

from ctypes import byref, string_at
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.fonts.faces import Bitmap, Face, RawShape, white
from engine.errors import Invalid
from engine.file_cache import contents

_MAX_GLYPH_SIZE = 16  # ems
_USUAL_CAP_HEIGHT = 0.71  # ems, for a font with no H
_EMBOLDENING = 0.04  # ems
_SLANT = 0.2
_ONE = 0x10000  # in FreeType's matrices. Its lengths are in 64ths of a pixel
# A ligature such as "fi" would appear all at once in a typewriter, and hide the caret.
_LATIN_FEATURES = {"liga": False, "clig": False}


class OutlineFace(Face):
    """`grid` is the pixels per em at which it is drawn with no grey, for pixel art."""

    def __init__(
        self,
        path: Path,
        data: bytes | None = None,
        thickens: bool = False,
        slants: bool = False,
        grid: int | None = None,
    ) -> None:
        import uharfbuzz

        super().__init__()
        # FreeType would map a file, and crash if it were saved over.
        self.path, self._data = path, contents(path) if data is None else data
        self._thickens, self._slants, self._grid = thickens, slants, grid
        self._harfbuzz, face = uharfbuzz, uharfbuzz.Face(self._data)
        self._font, self._em = uharfbuzz.Font(face), face.upem
        if not face.glyph_count:
            raise self._damaged()
        self._known: set[str] = set()  # characters that it has been found to have
        self._size: float | None = None  # FreeType's current pixels per em
        names = uharfbuzz.OTNameIdPredefined
        self.family = face.get_name(names.TYPOGRAPHIC_FAMILY) or face.get_name(names.FONT_FAMILY)
        self.weight = self._font.get_style_value(uharfbuzz.StyleTag.WEIGHT)
        self.is_italic = bool(self._font.get_style_value(uharfbuzz.StyleTag.ITALIC))
        capital = self._font.get_nominal_glyph(ord("H"))
        extents = capital and self._font.get_glyph_extents(capital)
        self.cap_height = extents.y_bearing / self._em if extents else _USUAL_CAP_HEIGHT
        if grid:
            self.cap_height = round(self.cap_height * grid) / grid
        # Cached, since each overlay scene has its own atlas and so asks for the same glyphs again.
        self._small_glyph = lru_cache(maxsize=1024)(self._rasterise)

    def _damaged(self) -> Invalid:
        """A font is read a glyph at a time, so damage can show at any point."""
        return Invalid(f"'{self.path.name}' is damaged, or is not a TrueType or OpenType font.")

    def covers(self, characters: str) -> bool:
        if not self._known.issuperset(characters):
            self._known.update(c for c in set(characters) if self._font.get_nominal_glyph(ord(c)))
        return self._known.issuperset(characters)

    def styled(self, is_bold: bool, is_italic: bool) -> Face:
        return OutlineFace(self.path, self._data, is_bold, is_italic, self._grid)

    def on_grid(self, pixels: int) -> Face:
        return OutlineFace(self.path, self._data, self._thickens, self._slants, pixels)

    def raw_shape(self, word: str, is_rtl: bool) -> RawShape:
        buffer, em = self._harfbuzz.Buffer(), self._em
        buffer.add_codepoints(list(map(ord, word)))
        buffer.direction = "rtl" if is_rtl else "ltr"
        buffer.language = "und"  # or it would be the machine's
        buffer.guess_segment_properties()
        self._harfbuzz.shape(
            self._font, buffer, _LATIN_FEATURES if buffer.script == "Latn" else None
        )
        glyphs, clusters, advances, xs, ys = [], [], [], [], []
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            glyphs.append(info.codepoint)
            clusters.append(info.cluster)
            advances.append(position.x_advance / em)
            xs.append(position.x_offset / em)
            ys.append(position.y_offset / -em)
        if self._grid:
            advances = list(map(self._whole_advance, glyphs, advances))
        if self._thickens:
            extra = self._thickening(self._grid) / self._grid if self._grid else _EMBOLDENING
            advances = [each and each + extra for each in advances]
        return glyphs, clusters, advances, xs, ys

    def _whole_advance(self, glyph: int, advance: float) -> float:
        """The hinted glyph's own advance, plus any kerning."""
        assert self._grid
        kerning = (advance - self._font.get_glyph_h_advance(glyph) / self._em) * self._grid
        hinted: int = self._load(glyph, self._grid).advance.x
        return advance and (round(hinted / 64) + int(kerning)) / self._grid

    def _thickening(self, ppem: float) -> float:
        return max(round(ppem * _EMBOLDENING), 1) if self._grid else ppem * _EMBOLDENING

    def phases(self, ppem: float) -> int:
        return 3 if ppem < 24 and not self._grid else 1  # with only one, small text looks uneven

    def picture(self, glyph: Any, ppem: float, phase: int = 0) -> Bitmap:
        return (self._small_glyph if ppem < 48 else self._rasterise)(glyph, ppem, phase, 0)

    def silhouette(self, glyph: Any, ppem: float, phase: int, radius: float) -> Bitmap:
        if self._grid or not radius:
            return super().silhouette(glyph, ppem, phase, radius)
        return (self._small_glyph if ppem < 48 else self._rasterise)(glyph, ppem, phase, radius)

    @cached_property
    def _freetype_face(self) -> Any:
        import freetype

        return freetype.Face(BytesIO(self._data))

    def _load(self, glyph: int, ppem: float, needs_outline: bool = False) -> Any:
        """Returns FreeType's glyph slot."""
        import freetype

        flags = freetype.FT_LOAD_TARGET_MONO if self._grid else freetype.FT_LOAD_DEFAULT
        if needs_outline or self._thickens or self._slants:
            flags |= freetype.FT_LOAD_NO_BITMAP
        try:
            face = self._freetype_face
            if self._size != ppem:
                face.set_char_size(0, int(ppem * 64))
                self._size = ppem
            face.load_glyph(glyph, flags)
        except freetype.FT_Exception:
            raise self._damaged() from None
        slot = face.glyph
        if max(slot.metrics.width, slot.metrics.height) > _MAX_GLYPH_SIZE * (ppem + 1) * 64:
            raise self._damaged()
        outline = byref(slot.outline._FT_Outline)
        if self._thickens:
            across = round(self._thickening(ppem) * 64)
            freetype.FT_Outline_EmboldenXY(outline, freetype.FT_Pos(across), freetype.FT_Pos(0))
        if self._slants:
            shear = freetype.Matrix(_ONE, round(_SLANT * _ONE), 0, _ONE)
            freetype.FT_Outline_Transform(outline, byref(shear))
        return slot

    def _rasterise(self, glyph: int, ppem: float, phase: int, radius: float) -> Bitmap:
        """A glyph with several phases is drawn that many times larger, and then reduced."""
        import freetype

        scale = self.phases(ppem)
        try:
            drawn = self._load(glyph, ppem * scale, bool(radius)).get_glyph()
            if radius:
                stroker = freetype.Stroker()
                ends = freetype.FT_STROKER_LINECAP_ROUND, freetype.FT_STROKER_LINEJOIN_ROUND
                stroker.set(round(radius * scale * 64), *ends, 0)
                freetype.FT_Glyph_StrokeBorder(byref(drawn._FT_Glyph), stroker._FT_Stroker, 0, 1)
            mode = freetype.FT_RENDER_MODE_MONO if self._grid else freetype.FT_RENDER_MODE_NORMAL
            rendered = drawn.to_bitmap(mode, freetype.Vector(0, 0), True)
        except freetype.FT_Exception:
            raise self._damaged() from None
        bitmap = rendered.bitmap._FT_Bitmap  # the wrapper would copy its bytes one at a time
        alpha = np.frombuffer(string_at(bitmap.buffer, bitmap.rows * bitmap.pitch), np.uint8)
        alpha = alpha.reshape(bitmap.rows, bitmap.pitch)
        if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_MONO:
            alpha = np.unpackbits(alpha, axis=1) * np.uint8(255)
        (left, x), (top, y) = divmod(rendered.left + phase, scale), divmod(-rendered.top, scale)
        return Bitmap(white(_reduced(alpha[:, : bitmap.width], x, y, scale)), left, top)


class UnkernedFace(OutlineFace):
    """A font in which no ASCII character affects its neighbour, so each is shaped only once."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._glyphs: dict[str, int] = {}
        self._advances: dict[str, float] = {}

    def raw_shape(self, word: str, is_rtl: bool) -> RawShape:
        if is_rtl or not word.isascii():
            return super().raw_shape(word, is_rtl)
        for character in word:
            if character not in self._glyphs:
                glyphs, _, advances, _, _ = super().raw_shape(character, False)
                self._glyphs[character], self._advances[character] = glyphs[0], advances[0]
        glyphs, advances = (
            [*map(self._glyphs.__getitem__, word)],
            [*map(self._advances.__getitem__, word)],
        )
        offsets = [0.0] * len(word)
        return glyphs, [*range(len(word))], advances, offsets, offsets


def _reduced(alpha: Any, x: int, y: int, scale: int) -> Any:
    """Moves a picture right and down by `x` and `y`, and averages squares of `scale` pixels."""
    if scale == 1 or not alpha.size:
        return alpha
    height, width = -((y + alpha.shape[0]) // -scale), -((x + alpha.shape[1]) // -scale)
    whole = np.zeros((height * scale, width * scale), np.uint16)
    whole[y : y + alpha.shape[0], x : x + alpha.shape[1]] = alpha
    sums = whole.reshape(height, scale, width, scale).sum(axis=(1, 3))
    return ((sums + scale * scale // 2) // (scale * scale)).astype(np.uint8)
