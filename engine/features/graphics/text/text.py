"""The `<text>` component, the functions that measure text, and its painter."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import Annotated, Any, Literal

import numpy as np

from engine.assets.fonts import FontFace, TextLayout, TextLine, default_face, face_at, phases_at
from engine.assets.pixel_fonts import BUILT_IN_SIZE, PixelFace, pixel_face
from engine.errors import Invalid
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, ImageHeader, Mesh, QuadMode
from engine.render.painters import EntityPainter, UprightDrawable, painter
from engine.render.placement import Placement
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function
from engine.schema.field_types import (
    Amount,
    Color,
    File,
    FileName,
    FileType,
    LiveText,
    Number,
    Pair,
)
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import Entity, Record, record

MAX_TEXT_LENGTH = 100_000  # characters
_MAX_GLYPH_AREA = 64_000_000  # pixels, for all of one text's glyphs; beyond it they are stretched
_MAX_GLYPH_SIZE = 768  # pixels per em; larger text is stretched
_ON_GRID = -1.0  # as a raster scale
_ALIGNMENTS = {"left": 0, "center": 0.5, "right": 1}


@component
class Text(UprightDrawable):
    """Draws text, centred on the entity."""

    value: Annotated[str, LiveText()] = ""
    """The text. Its `{…}` parts keep updating until a rule sets it. `&#10;` starts a new line."""
    size: Annotated[float, Number(0, 10_000)] = 24
    """The font's size, in pixels. In pixel art, the built-in font comes in multiples of 10."""
    fill: Color = "white"
    """Its colour."""
    align: Literal["left", "center", "right"] = "center"
    """Aligns each line to the entity's `x`, or with an `anchor`, within the text's box."""
    span: Amount = 0
    """Aligns the text within this width around the entity, not at its `x`. A `<rect>` sets it."""
    anchor: Pair | None = None
    """The point of its box that is on the entity, in fractions. `0.5 1` is the bottom centre."""
    wrap: Amount | None = None
    """The width at which lines break. When absent, they never do."""
    line_height: Amount = 1.25
    """The distance from one line to the next, as a multiple of `size`."""
    tracking: Annotated[float, Number(-1, 10)] = 0
    """Extra space between letters, as a multiple of `size`."""
    weight: Literal["thin", "light", "regular", "medium", "bold", "black"] = "regular"
    """The weight of the built-in font."""
    italic: bool = False
    """Slants the built-in font."""
    font: Annotated[FileName, FileType("font file", face_at)] | None = None
    """A TrueType or OpenType file. The built-in font has Latin, Greek and Cyrillic."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        value, font = fields.get("value", ""), fields.get("font")
        # A field is `...` if its value is computed, and so unknown at load.
        if ... in (value, font) or value.isascii():
            return
        face = _face(font, "regular", False)
        if missing := next(filter(face.lacks, unicodedata.normalize("NFC", value)), None):
            subject = f"'{font}'" if font else "The built-in font"
            raise Invalid(f"{subject} has no '{missing}'. Set 'font' to a font file that has.")


def _face(font: File | None, weight: str, italic: bool) -> FontFace:
    return face_at(font.path) if font else default_face(weight, italic)


def _face_and_size(
    font: File | None, weight: str, italic: bool, size: float, is_on_grid: bool
) -> tuple[TextLayout, float]:
    """On the grid of pixel art, the size is rounded to one at which the font has whole pixels."""
    if not (is_on_grid and size):
        return _face(font, weight, italic), size
    if font:
        size = max(round(size), 1)
        return pixel_face(face_at(font.path), min(size, _MAX_GLYPH_SIZE), False, False), size
    face = pixel_face(None, BUILT_IN_SIZE, weight in ("bold", "black"), italic)
    return face, max(int(size / BUILT_IN_SIZE + 0.5), 1) * BUILT_IN_SIZE


def _is_on_grid(scene: SceneInstance, row: int) -> bool:
    if not scene.program.settings.pixel_art:
        return False
    stacking = scene.resource(Stacking)
    return not stacking.layers[stacking.order(np.array([row]))[0][0]].sharp


def _lines(
    face: TextLayout, value: str, size: float, wrap: float | None, tracking: float
) -> list[TextLine]:
    if len(value) > MAX_TEXT_LENGTH:
        raise Invalid(f"A <text> shows at most {MAX_TEXT_LENGTH:,} characters.")
    return face.lay_out(value, wrap / size if wrap is not None and size else None, tracking)


@lru_cache(maxsize=1024)
def _width_and_line_count(
    face: TextLayout, value: str, size: float, wrap: float | None, tracking: float
) -> tuple[float, int]:
    lines = _lines(face, value, size, wrap, tracking)
    return max(line.offsets[-1] for line in lines) * size, len(lines)


def _line_height(face: TextLayout, ems: float) -> float:
    """On the grid it is a whole number of pixels, so that lines are evenly spaced."""
    return round(ems * face.pixels) / face.pixels if isinstance(face, PixelFace) else ems


def text_size(scene: SceneInstance, found: Record) -> tuple[float, float]:
    """The width and height of an entity's text, before scaling."""
    store = found.world.store(Text)
    if not store.has(found.row):
        raise Invalid(f"'{found.label}' has no <text>.")
    text: Text = store.views[found.row]
    is_on_grid = _is_on_grid(scene, found.row)
    face, size = _face_and_size(text.font, text.weight, text.italic, text.size, is_on_grid)
    width, count = _width_and_line_count(face, text.value, size, text.wrap, text.tracking)
    return width, count * _line_height(face, text.line_height) * size


@function
def text_width(scene: SceneInstance, entity: Entity) -> float:
    """The width of the longest line of an entity's text, before scaling."""
    return text_size(scene, record(entity))[0]


@function
def text_height(scene: SceneInstance, entity: Entity) -> float:
    """The height of all the lines of an entity's text, before scaling."""
    return text_size(scene, record(entity))[1]


def _rasterise(
    face: FontFace | PixelFace, character: str, ppem: float, shift: float
) -> tuple[dict[str, Any], Any]:
    """A glyph's image for the atlas, and its box relative to the pen. `ppem` is pixels per em."""
    if isinstance(face, PixelFace):
        image, box = face.glyph(character)
    else:
        image, box = (face.cached_glyph if ppem < 48 else face.glyph)(character, ppem, shift)
    return {"colors": image}, box


def _glyph_quad(
    atlas: Atlas, face: FontFace | PixelFace, character: str, ppem: float, shift: float, size: float
) -> tuple[bytes, int]:
    """A glyph's quad, with the pen at the origin, and its atlas page."""
    glyph = character, ppem, shift
    placed, (x, y, *extent) = atlas.get((face, *glyph), partial(_rasterise, face, *glyph))
    corners = 1 + CORNERS * np.subtract(extent, 2)  # trims half of the transparent margin
    quad = np.empty((5, 4))
    quad[0] = ImageHeader(QuadMode.GLYPH, ppem / size)
    quad[1:, :2] = np.add(corners, (x, y)) * size / ppem
    quad[1:, 2:] = np.add(corners, (placed.x, placed.y))
    return quad.tobytes(), placed.page


@painter
class TextPainter(EntityPainter):
    component = Text
    mesh_fields = (
        *("font", "weight", "italic", "size", "value", "wrap", "tracking", "align", "line_height"),
        *("span", "anchor"),
    )
    color_fields = ("fill",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.screen_scales: Any = np.zeros(0)  # by row: screen pixels per unit of the text
        self.raster_scales: Any = np.zeros(0)  # by row: the scale that its glyphs are made for
        self._glyph_quad = cache(_glyph_quad)

    def invalidate(self) -> None:
        super().invalidate()
        self._glyph_quad.cache_clear()

    def update_view(self, placement: Placement) -> None:
        rows, capacity = self.store.group.rows, self.store.capacity
        if not len(rows):
            return
        if len(self.screen_scales) < capacity:
            self.screen_scales, self.raster_scales = np.zeros(capacity), np.zeros(capacity)
        scales = placement.magnifications(rows) * placement.pixel_ratios(rows)
        before, self.screen_scales[rows] = self.screen_scales[rows], scales
        # While the scale keeps changing, round it up to a quarter of an octave, so that glyphs are
        # not rasterised again in every frame.
        stepped = np.exp2(np.ceil(np.log2(np.maximum(scales, 1e-3)) * 4) / 4)
        is_steady = (before == scales) | (before == 0) | placement.is_still
        raster_scales = np.where(is_steady, scales, stepped)
        if placement.is_pixel_art:  # glyphs on the grid do not depend on the scale
            raster_scales[~placement.is_sharp[placement.order(rows)[0]]] = _ON_GRID
        self.stale.update(rows[raster_scales != self.raster_scales[rows]].tolist())
        self.raster_scales[rows] = raster_scales

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        raster_scales = np.resize(self.raster_scales, self.store.capacity)[rows].tolist()
        return [
            (*_face_and_size(font, weight, italic, size, scale == _ON_GRID), *rest, scale)
            for (font, weight, italic, size, *rest), scale in zip(
                super().mesh_keys(rows), raster_scales, strict=True
            )
        ]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        face, size, value, wrap, tracking, align, line_height, span, anchor, raster_scale = key
        max_ppem = (_MAX_GLYPH_AREA / (len(set(value)) or 1)) ** 0.5 // 1
        ppem = min(max(size * raster_scale, 1), _MAX_GLYPH_SIZE, max_ppem)  # pixels per em
        phases = phases_at(ppem)  # each glyph is rasterised at one of this many offsets in x
        if isinstance(face, PixelFace):
            ppem, phases, line_height = face.pixels, 1, _line_height(face, line_height)
        lines = _lines(face, value, size, wrap, tracking) if size and raster_scale else []
        first_baseline = (face.cap_height - (len(lines) - 1) * line_height) / 2
        width, (anchor_x, anchor_y) = span / (size or 1), anchor or (0.5, 0.5)
        if anchor and not span:
            width = max((line.offsets[-1] for line in lines), default=0)
        shift = (_ALIGNMENTS[align] - anchor_x) * width
        first_baseline += (0.5 - anchor_y) * len(lines) * line_height
        quads, pens, pages = [], [], []
        tie_break = 0.01 * isinstance(face, PixelFace)  # or halves would round up and down by turns
        for number, (characters, offsets) in enumerate(lines):
            pen_y = round((first_baseline + number * line_height) * ppem + tie_break)
            # Each line starts on a whole pixel, so that a pixel font stays crisp.
            start = round((shift - offsets[-1] * _ALIGNMENTS[align]) * ppem)
            for character, offset in zip(characters, offsets, strict=False):
                if not character.isspace():
                    pen_x, phase = divmod(round((start + offset * ppem) * phases), phases)
                    quad, page = self._glyph_quad(
                        atlas, face, character, ppem, phase / phases, size
                    )
                    quads.append(quad)
                    pens.append(complex(pen_x, pen_y) * (size / ppem))
                    pages.append(page)
        # Viewed as complex numbers, each corner is a position and a texture coordinate.
        placed = np.frombuffer(bytearray().join(quads), complex).reshape(-1, 5, 2)
        placed[:, 1:, 0] += np.array(pens)[:, None]
        return Mesh(placed.view(float), pages)
