"""Makes a text's mesh, with a quad for each glyph, and more for an outline and a shadow."""

import struct
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from engine.assets.fonts.faces import Face
from engine.assets.fonts.layout import PLAIN, styles_of
from engine.assets.fonts.stack import MAX_PPEM, FontStack
from engine.assets.fonts.unicode import grapheme_bounds
from engine.features.graphics.text.measuring import (
    Block,
    block_of,
)
from engine.render.atlas import Atlas
from engine.render.meshes import QUAD_TEXELS, Mesh, QuadMode, ShaderFeature
from engine.schema.colors import pack_color
from engine.schema.markup import Markup

Part = Literal["shadow", "outline", "letter"]
Look = tuple[Face, float, Part, float]  # with the pixels per em, and the radius of an outline
Header = tuple[float, float, float]  # the mode, colour and flags that glyph.vert reads

HAS_OUTLINE, HAS_COUNT = 1, 2  # the flags of a brush's `extras`
_MAX_GLYPH_AREA = 64_000_000  # pixels, for all of one text's glyphs; beyond it they are stretched
_MARGIN = 2  # clear pixels round a glyph in the atlas
# As glyph.vert reads them.
_TAKES_FILL, _TAKES_STROKE = 0, -1
_WAVE, _SHAKE, _PER_CHARACTER = 1, 2, 4
_PLAIN_HEADER = float(QuadMode.GLYPH), _TAKES_FILL, 0
_OPAQUE_WHITE = 0xFFFFFFFF
_FEATURES = {False: ShaderFeature(0), True: ShaderFeature.RICH_TEXT}
_QUAD = struct.Struct(f"{QUAD_TEXELS * 4}f")  # for a label, far quicker than NumPy


def _rasterise(
    face: Face, ppem: float, part: Part, radius: float, glyph: Any, phase: int
) -> tuple[dict[str, Any], tuple[int, int, int, int]]:
    """A glyph's image for the atlas, and its left, top, width and height from the pen."""
    letter = face.picture(glyph, ppem, phase)
    is_letter = part == "letter" or not letter.pixels.size
    pixels, left, top = letter if is_letter else face.silhouette(glyph, ppem, phase, radius)
    height, width = pixels.shape[:2]
    image = np.zeros((height + 2 * _MARGIN, width + 2 * _MARGIN, 4), np.uint8)
    image[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = pixels
    left, top = left - _MARGIN, top - _MARGIN
    if part == "outline":  # hollow, so that it does not show through a fading letter
        ys, xs = np.nonzero(letter.pixels[..., 3] == 255)
        ys, xs = ys + letter.top - top, xs + letter.left - left
        image[ys.clip(0, len(image) - 1), xs.clip(0, image.shape[1] - 1)] = 0
    return {"colors": image}, (left, top, image.shape[1], image.shape[0])


def glyph_quad(
    atlas: Atlas, look: Look, density: float, glyph: Any, x: int, y: int, header: Header
) -> tuple[bytes, int]:
    """A glyph's quad and its atlas page, or no bytes if it is blank. The pen's `x` counts phases,
    and its `y` pixels. `density` is pixels to a unit."""
    x, phase = divmod(x, look[0].phases(look[1]))
    key = *look, glyph, phase
    (page, u, v), (left, top, width, height) = atlas.get(key, partial(_rasterise, *key))
    if min(width, height) == 2 * _MARGIN:
        return b"", page
    mode, color, flags = header
    numbers = [mode, density, color, flags]
    # Half of the clear margin is trimmed.
    for dx, dy in (1, 1), (width - 1, 1), (width - 1, height - 1), (1, height - 1):
        numbers += (x + left + dx) / density, (y + top + dy) / density, u + dx, v + dy
    return _QUAD.pack(*numbers), page


def _own_color(packed: int) -> tuple[float, float]:
    """A header's mode and colour. The mode's fraction is half of the colour's transparency."""
    return QuadMode.GLYPH + (255 - (packed >> 24)) / 510, 1 + (~packed & 0xFFFFFF)


def _rich_headers(text: str, part: Part, shadow: int) -> list[Header]:
    """One for each character."""
    styles = styles_of(text) if type(text) is Markup else [PLAIN] * len(text)
    usual = QuadMode.GLYPH, _TAKES_FILL if part == "letter" else _TAKES_STROKE
    headers: list[Header] = []
    for number, (start, end) in enumerate(pairwise(grapheme_bounds(str(text))), 1):
        style = styles[start]
        mode, color = _own_color(shadow) if part == "shadow" else usual
        if part == "letter" and (style.icon or style.color):
            mode, color = _own_color(_OPAQUE_WHITE if style.icon else pack_color(style.color))
        flags = number * _PER_CHARACTER + _WAVE * style.wave + _SHAKE * style.shake
        headers += [(mode, color, flags)] * (end - start)
    return headers


class Brush:
    """All that decides a text's mesh but its characters. Texts that look alike share one."""

    def __init__(
        self,
        fonts_and_size: tuple[FontStack, float],
        raster_size: float,
        extras: int,
        stroke_width: float,
        shadow: int,
        shadow_offset: tuple[float, float],
        *block_fields: Any,
    ) -> None:
        self.fonts, self.size = fonts_and_size
        self.ppem = min(max(self.fonts.grid or raster_size, 1), MAX_PPEM)  # pixels per em
        self.is_blank, self.is_rich = not (self.size and raster_size), bool(extras or shadow >> 24)
        self.shadow, self.block_fields = shadow, block_fields
        # Each part with its outline's width and its offset. All shadows lie under all outlines, and
        # those under all letters.
        self.parts: list[tuple[Part, float, float, float]] = [("letter", 0, 0, 0)]
        if width := min(stroke_width, self.size / 2) if extras & HAS_OUTLINE else 0:
            self.parts.insert(0, ("outline", width, 0, 0))
        if shadow >> 24:
            self.parts.insert(0, ("shadow", width, *shadow_offset))

    def mesh(self, atlas: Atlas, quad_of: Callable[..., tuple[bytes, int]], text: str) -> Mesh:
        """`quad_of` is `glyph_quad`, behind a cache."""
        if self.is_blank:
            return Mesh(np.zeros((0, QUAD_TEXELS, 4)))
        fonts, ppem, is_rich = self.fonts, self.ppem, self.is_rich or type(text) is Markup
        if len(text) * ppem * ppem > _MAX_GLYPH_AREA:
            ppem = min(ppem, (_MAX_GLYPH_AREA / len(set(text))) ** 0.5 // 1)
        block, density = block_of(fonts, self.size, text, *self.block_fields), ppem / self.size
        quads, pages = [], []
        for part, width, across, down in self.parts:
            radius = width and round(width * density * 4) / 4
            headers = _rich_headers(text, part, self.shadow) if is_rich else None
            for number, line in enumerate(block.lines):
                start, baseline = self._line_start(block, number, ppem)
                if across or down:
                    start, baseline = (
                        start + round(across * density),
                        baseline + round(down * density),
                    )
                for first, _, run_x, face, (glyphs, clusters, _, xs, ys, _, _), _ in line.runs:
                    look, phases = (face, ppem, part, radius), face.phases(ppem)
                    left = start + run_x * ppem
                    for at, glyph in enumerate(glyphs):
                        x = round((left + xs[at] * ppem) * phases)
                        y = baseline + round(ys[at] * ppem) if ys[at] else baseline
                        header = headers[first + clusters[at]] if headers else _PLAIN_HEADER
                        quad, page = quad_of(atlas, look, density, glyph, x, y, header)
                        if quad:
                            quads.append(quad)
                            pages.append(page)
        array = np.ndarray((len(quads), QUAD_TEXELS, 4), np.float32, b"".join(quads))
        return Mesh(array, pages[0] if len(set(pages)) == 1 else pages, None, _FEATURES[is_rich])

    def _line_start(self, block: Block, number: int, ppem: float) -> tuple[int, int]:
        """Each line starts on a whole pixel, so that a pixel font stays crisp."""
        fonts = self.fonts
        left, baseline = block.lefts[number], block.middle(number) + fonts.first.cap_height / 2
        if fonts.grid:  # the small addition keeps halves from rounding up and down by turns
            left, baseline = fonts.snapped(left), fonts.snapped(baseline + 1e-4)
        return round(left * ppem), round(baseline * ppem)
