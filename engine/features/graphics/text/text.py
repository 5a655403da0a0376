"""The `<text>` component, the functions that measure text, and its painter."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import Annotated, Any, Literal

import numpy as np

from engine.assets.fonts import FontFace, TextLine, default_face, face_at, phases_at
from engine.errors import Invalid
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, ImageHeader, Mesh, QuadMode
from engine.render.painters import EntityPainter, UprightDrawable, painter
from engine.render.placement import Placement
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
_ALIGNMENTS = {"left": 0, "center": 0.5, "right": 1}


@component
class Text(UprightDrawable):
    """Draws text, centred on the entity."""

    value: Annotated[str, LiveText()] = ""
    """The text. Its `{…}` parts keep updating until a rule sets it. `&#10;` starts a new line."""
    size: Annotated[float, Number(0, 10_000)] = 24
    """The font's size, in pixels."""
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


def _lines(
    face: FontFace, value: str, size: float, wrap: float | None, tracking: float
) -> list[TextLine]:
    if len(value) > MAX_TEXT_LENGTH:
        raise Invalid(f"A <text> shows at most {MAX_TEXT_LENGTH:,} characters.")
    return face.lay_out(value, wrap / size if wrap is not None and size else None, tracking)


@lru_cache(maxsize=1024)
def _width_and_line_count(
    face: FontFace, value: str, size: float, wrap: float | None, tracking: float
) -> tuple[float, int]:
    lines = _lines(face, value, size, wrap, tracking)
    return max(line.offsets[-1] for line in lines) * size, len(lines)


def text_size(found: Record) -> tuple[float, float]:
    """The width and height of an entity's text, before scaling."""
    store = found.world.store(Text)
    if not store.has(found.row):
        raise Invalid(f"'{found.label}' has no <text>.")
    text: Text = store.views[found.row]
    face = _face(text.font, text.weight, text.italic)
    width, count = _width_and_line_count(face, text.value, text.size, text.wrap, text.tracking)
    return width, count * text.line_height * text.size


@function
def text_width(entity: Entity) -> float:
    """The width of the longest line of an entity's text, before scaling."""
    return text_size(record(entity))[0]


@function
def text_height(entity: Entity) -> float:
    """The height of all the lines of an entity's text, before scaling."""
    return text_size(record(entity))[1]


def _rasterise(
    face: FontFace, character: str, ppem: float, shift: float
) -> tuple[dict[str, Any], Any]:
    """A glyph's image for the atlas, and its box relative to the pen. `ppem` is pixels per em."""
    image, box = (face.cached_glyph if ppem < 48 else face.glyph)(character, ppem, shift)
    return {"colors": image}, box


def _glyph_quad(
    atlas: Atlas, face: FontFace, character: str, ppem: float, shift: float, size: float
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
        *("font", "weight", "italic", "value", "size", "wrap", "tracking", "align", "line_height"),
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
        self.stale.update(rows[raster_scales != self.raster_scales[rows]].tolist())
        self.raster_scales[rows] = raster_scales

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        raster_scales = np.resize(self.raster_scales, self.store.capacity)[rows].tolist()
        return [
            (_face(*key[:3]), *key[3:], raster_scale)
            for key, raster_scale in zip(super().mesh_keys(rows), raster_scales, strict=True)
        ]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        face, value, size, wrap, tracking, align, line_height, span, anchor, raster_scale = key
        max_ppem = (_MAX_GLYPH_AREA / (len(set(value)) or 1)) ** 0.5 // 1
        ppem = min(max(size * raster_scale, 1), _MAX_GLYPH_SIZE, max_ppem)  # pixels per em
        lines = _lines(face, value, size, wrap, tracking) if size and raster_scale else []
        first_baseline = (face.cap_height - (len(lines) - 1) * line_height) / 2
        # Each glyph is rasterised at one of this many subpixel offsets in x.
        phases = phases_at(ppem)
        width, (anchor_x, anchor_y) = span / (size or 1), anchor or (0.5, 0.5)
        if anchor and not span:
            width = max((line.offsets[-1] for line in lines), default=0)
        shift = (_ALIGNMENTS[align] - anchor_x) * width
        first_baseline += (0.5 - anchor_y) * len(lines) * line_height
        quads, pens, pages = [], [], []
        for number, (characters, offsets) in enumerate(lines):
            pen_y = round((first_baseline + number * line_height) * ppem)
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
