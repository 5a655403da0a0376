"""Turns texts into meshes, with a quad for each glyph, and more for an outline and a shadow."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from engine.assets.fonts.faces import Face
from engine.assets.fonts.layout import Style, styles_of
from engine.assets.fonts.stack import MAX_PPEM, FontStack
from engine.assets.fonts.unicode import grapheme_bounds
from engine.features.graphics.text.measuring import (
    BLOCK_FIELDS,
    FONT_FIELDS,
    Block,
    SceneFonts,
    block_of,
)
from engine.features.graphics.text.text import Text
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, HeaderField, Mesh, QuadMode, ShaderFeature
from engine.render.painters import EntityPainter, painter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.schema.markup import Markup
from engine.world.columns import Rows

Part = Literal["shadow", "outline", "letter"]
# A glyph's face, id and phase; its pen, in pixels; and the index of its character.
PlacedGlyph = tuple[Face, Any, int, complex, int]

_MAX_GLYPH_AREA = 64_000_000  # pixels, for all of one text's glyphs; beyond it they are stretched
_ON_GRID = -1.0  # as a raster size
_MARGIN = 2  # clear pixels round a glyph in the atlas
# As glyph.vert reads them.
_TAKES_FILL, _TAKES_STROKE = 0, -1
_WAVE, _SHAKE, _PER_CHARACTER = 1, 2, 4
_OPAQUE_WHITE = 0xFFFFFFFF


def _rasterise(
    face: Face, glyph: Any, ppem: float, phase: int, part: Part, radius: float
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


def _glyph_quad(atlas: Atlas, *key: Any) -> tuple[bytes, int] | None:
    """A glyph's quad, in pixels from the pen, and its atlas page. None if it is blank."""
    placed, (x, y, *extent) = atlas.get(key, partial(_rasterise, *key))
    if min(extent) == 2 * _MARGIN:
        return None
    corners = 1 + CORNERS * np.subtract(extent, 2)  # trims half of the transparent margin
    quad = np.zeros((5, 4))
    quad[0, HeaderField.MODE] = QuadMode.GLYPH
    quad[1:, :2] = np.add(corners, (x, y))
    quad[1:, 2:] = np.add(corners, (placed.x, placed.y))
    return quad.tobytes(), placed.page


def _placed_glyphs(fonts: FontStack, block: Block, ppem: float) -> list[PlacedGlyph]:
    glyphs = []
    for number, line in enumerate(block.lines):
        left, baseline = block.lefts[number], block.middle(number) + fonts.first.cap_height / 2
        if fonts.grid:  # the small addition keeps halves from rounding up and down by turns
            left, baseline = fonts.snapped(left), fonts.snapped(baseline + 1e-4)
        # Each line starts on a whole pixel, so that a pixel font stays crisp.
        start, pen_y = round(left * ppem), round(baseline * ppem)
        for first, _, run_x, face, (ids, clusters, _, positions, _, _), _ in line.runs:
            phases = face.phases(ppem)
            for glyph, cluster, position in zip(ids, clusters, positions, strict=True):
                x, phase = divmod(round((start + (run_x + position.real) * ppem) * phases), phases)
                y = pen_y + round(position.imag * ppem) if position.imag else pen_y
                glyphs.append((face, glyph, phase, complex(x, y), first + cluster))
    return glyphs


def _own_color(packed: int) -> tuple[float, float]:
    """A header's mode and colour. The mode's fraction is half of the colour's transparency."""
    return QuadMode.GLYPH + (255 - (packed >> 24)) / 510, 1 + (~packed & 0xFFFFFF)


def _rich_header(part: Part, style: Style, number: int, shadow: int) -> tuple[float, ...]:
    """`number` is the character's place in the count that `shown` goes by."""
    if part == "shadow":
        mode, color = _own_color(shadow)
    elif part == "letter" and (style.icon or style.color):
        mode, color = _own_color(_OPAQUE_WHITE if style.icon else pack_color(style.color))
    else:
        mode, color = QuadMode.GLYPH, _TAKES_FILL if part == "letter" else _TAKES_STROKE
    return mode, 0, color, (number + 1) * _PER_CHARACTER + _WAVE * style.wave + _SHAKE * style.shake


@painter
class TextPainter(EntityPainter):
    component = Text
    mesh_fields = (*FONT_FIELDS, "stroke_width", "shadow", "shadow_offset", *BLOCK_FIELDS)
    color_fields = ("fill", "stroke")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self._fonts = scene.resource(SceneFonts)
        # By row: the em's size on screen; the size that its glyphs are made for; and whether it has
        # an outline (1) and a count of characters (2). A change of colour or count needs no mesh.
        self.screen_sizes: Any = np.zeros(0)
        self.raster_sizes: Any = np.zeros(0)
        self._extras: Any = np.zeros(0, int)
        self._glyph_quad = cache(_glyph_quad)
        self._has_rich_text = False
        self._table_version: object = None

    def invalidate(self) -> None:
        super().invalidate()
        self._glyph_quad.cache_clear()

    def update_view(self, placement: Placement) -> None:
        store, rows = self.store, self.store.group.rows
        if not len(rows):
            return
        if len(self.screen_sizes) < store.capacity:
            self.screen_sizes, self.raster_sizes = np.zeros((2, store.capacity))
            self._extras = np.full(store.capacity, -1)
        scales = placement.magnifications(rows) * placement.pixel_ratios(rows)
        sizes = scales * store["size"].array[rows]
        before, self.screen_sizes[rows] = self.screen_sizes[rows], sizes
        # While the size keeps changing, round it up to a quarter of an octave, so that glyphs are
        # not rasterised again in every frame.
        is_steady = (before == sizes) | (before == 0) | placement.is_still
        if not is_steady.all():
            stepped = np.exp2(np.ceil(np.log2(np.maximum(sizes, 1e-3)) * 4) / 4)
            sizes = np.where(is_steady, sizes, stepped)
        if placement.is_pixel_art:  # glyphs on the grid do not depend on the scale
            sizes[~placement.is_sharp[placement.order(rows)[0]]] = _ON_GRID
        extras = (store["stroke"].array[rows] > 0xFFFFFF) + 2 * (store["shown"].array[rows] >= 0)
        has_changed = (sizes != self.raster_sizes[rows]) | (extras != self._extras[rows])
        self.stale.update(rows[has_changed].tolist())
        self.raster_sizes[rows], self._extras[rows] = sizes, extras

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        """Also uploads each row's count of characters and size, for glyph.vert."""
        super().repaint(pool, atlas)
        shown, size = self.store["shown"], self.store["size"]
        version = shown.version, self._repaint_count
        if self._has_rich_text and version != self._table_version:
            if not self.uniforms:
                self.uniforms["texts"] = DataTexture(pool.context, np.float32)
            table, rows, self._table_version = (
                self.uniforms["texts"],
                self.store.group.rows,
                version,
            )
            table.reserve(len(self.world.records))
            if len(rows):
                table.array[rows, 0], table.array[rows, 1] = shown.array[rows], size.array[rows]
                table.upload(int(rows.min()), int(rows.max()) + 1)

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        raster_sizes, extras = (
            np.resize(by_row, self.store.capacity)[rows].tolist()
            for by_row in (self.raster_sizes, self._extras)
        )
        found: dict[object, tuple[FontStack, float]] = {}
        translate = self.world.translations.translate
        for key, raster_size, extra in zip(
            super().mesh_keys(rows), raster_sizes, extras, strict=True
        ):
            is_on_grid = raster_size == _ON_GRID
            # By identity, since files in two folders can have one name.
            identity = id(key[0]), key[1:4], is_on_grid
            if identity not in found:
                found[identity] = self._fonts.stack_and_size(*key[:4], is_on_grid)  # type: ignore[call-arg]
            yield *found[identity], raster_size, extra, *key[4:7], translate(key[7]), *key[8:]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        fonts, size, raster_size, extras, stroke_width, shadow, shadow_offset, *fields = key
        value = fields[0]
        max_ppem = (_MAX_GLYPH_AREA / (len(set(value)) or 1)) ** 0.5 // 1
        ppem = min(max(fonts.grid or raster_size, 1), MAX_PPEM, max_ppem)  # pixels per em
        if not (size and raster_size):
            return Mesh(np.zeros((0, 5, 4)))
        glyphs = _placed_glyphs(fonts, block_of(fonts, size, *fields), ppem)
        density = ppem / size  # pixels to a unit
        radius = round(min(stroke_width * density, ppem / 2) * 4) / 4 if extras & 1 else 0
        # All shadows lie under all outlines, and those under all letters.
        parts: list[tuple[Part, float, complex]] = [("letter", 0, 0j)]
        if radius:
            parts.insert(0, ("outline", radius, 0j))
        if shadow >> 24:
            parts.insert(
                0, ("shadow", radius, complex(*(round(n * density) for n in shadow_offset)))
            )
        quads, pages, pens, drawn = [], [], [], []
        for part, reach, shift in parts:
            for face, glyph, phase, pen, at in glyphs:
                if quad := self._glyph_quad(atlas, face, glyph, ppem, phase, part, reach):
                    quads.append(quad[0])
                    pages.append(quad[1])
                    pens.append(pen + shift)
                    drawn.append((part, at))
        # Viewed as complex numbers, each corner is a position and a texture coordinate.
        placed = np.frombuffer(bytearray().join(quads), complex).reshape(-1, 5, 2)
        placed[:, 1:, 0] = (placed[:, 1:, 0] + np.array(pens)[:, None]) / density
        mesh = Mesh(placed.view(float), pages)
        if drawn and (extras or len(parts) > 1 or type(value) is Markup):
            styles = styles_of(value) if type(value) is Markup else [Style()] * len(value)
            bounds = grapheme_bounds(str(value))
            mesh.quads[:, 0] = [
                _rich_header(part, styles[at], bisect_right(bounds, at) - 1, shadow)
                for part, at in drawn
            ]
            mesh, self._has_rich_text = mesh._replace(features=ShaderFeature.RICH_TEXT), True
        mesh.quads[:, 0, HeaderField.TEXELS_PER_UNIT] = density
        return mesh
