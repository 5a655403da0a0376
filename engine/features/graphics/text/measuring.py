"""Where a text's lines lie round its entity, and the functions that measure them."""

from bisect import bisect_right
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.assets.fonts.layout import Line, lay_out
from engine.assets.fonts.stack import FontStack, Icons, font_stack
from engine.assets.fonts.unicode import grapheme_bounds
from engine.errors import Invalid
from engine.features.graphics.text.icons import Icon
from engine.features.graphics.text.text import MAX_TEXT_LENGTH, Text
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function
from engine.schema.field_types import Whole
from engine.world.entities import Entity, Record, record

FONT_FIELDS = ("font", "weight", "italic", "size")
BLOCK_FIELDS = (
    *("value", "wrap", "lines", "page", "tracking", "line_height"),
    *("align", "valign", "span", "span_height", "anchor"),
)
_SIDES = {"left": 0, "start": 0, "top": 0, "center": 0.5, "right": 1, "end": 1, "bottom": 1}


class SceneFonts:
    def __init__(self, scene: SceneInstance) -> None:
        self._settings, self._declared = scene.program.settings, scene.program.declared[Icon]
        self._world, self._fonts_for = scene.world, cache(scene.program.fonts_for)

    @cached_property
    def _icons(self) -> Icons | None:
        faces = {name: i.face(self._settings.pixel_art) for name, i in self._declared.items()}
        return Icons(faces) if faces else None

    def stack_and_size(
        self, font: Any, weight: str, italic: bool, size: float, is_on_grid: bool
    ) -> tuple[FontStack, float]:
        """In pixel art, the size is rounded to one at which the font has whole pixels."""
        grid_size = size if is_on_grid else None
        of_game = self._fonts_for(self._world.translations.name)
        fonts = font_stack(font, of_game, weight, italic, self._icons, grid_size)
        return fonts, fonts.grid or size


class Block(NamedTuple):
    """A text's lines, placed round the entity. Lengths are in ems."""

    lines: list[Line]
    lefts: list[float]
    top: float
    line_height: float
    end: int  # the index in the text at which the next page starts

    def middle(self, number: int) -> float:
        return self.top + (number + 0.5) * self.line_height


def block_of(
    fonts: FontStack,
    size: float,
    value: str,
    wrap: float | None,
    page_lines: int,
    page: int,
    tracking: float,
    line_height: float,
    align: str,
    valign: str,
    span: float,
    span_height: float,
    anchor: tuple[float, float] | None,
) -> Block:
    if len(value) > MAX_TEXT_LENGTH:
        raise Invalid(f"A <text> shows at most {MAX_TEXT_LENGTH:,} characters.")
    limit = wrap / size if wrap is not None and size else None
    lines, size = lay_out(fonts, value, limit, tracking), size or 1
    end = len(value)
    if page_lines:
        first = min(page, (len(lines) - 1) // page_lines) * page_lines
        end = lines[first + page_lines].start if first + page_lines < len(lines) else end
        lines = lines[first : first + page_lines]
    side, width = _SIDES[align], span / size
    follows_direction = align in ("start", "end")
    if not span and (anchor or follows_direction):
        width = (follows_direction and limit) or max(line.width for line in lines)
    anchor_x, anchor_y = anchor or (0.5 if span else side, 0.5)
    lefts = [
        (width - line.width) * (1 - side if follows_direction and line.is_rtl else side)
        - anchor_x * width
        for line in lines
    ]
    line_height = fonts.snapped(line_height)
    height = len(lines) * line_height
    top = -anchor_y * height
    if span_height or not anchor:
        top += (_SIDES[valign] - 0.5) * (span_height / size - height)
    return Block(lines, lefts, top, line_height, end)


_cached_block = lru_cache(maxsize=1024)(block_of)


def _is_on_grid(scene: SceneInstance, row: int) -> bool:
    if not scene.program.settings.pixel_art:
        return False
    stacking = scene.resource(Stacking)
    return not stacking.layers[stacking.order(np.array([row]))[0][0]].sharp


def _fields(found: Record, names: tuple[str, ...]) -> list[Any]:
    store = found.world.store(Text)
    if not store.has(found.row):
        raise Invalid(f"'{found.label}' has no <text>.")
    translate = found.world.translations.translate  # which changes nothing but a message
    return [translate(store[name].cells[found.row]) for name in names]


def _block_and_size(scene: SceneInstance, found: Record) -> tuple[Block, float]:
    font, weight, italic, size = _fields(found, FONT_FIELDS)
    is_on_grid = _is_on_grid(scene, found.row)
    fonts, size = scene.resource(SceneFonts).stack_and_size(font, weight, italic, size, is_on_grid)
    return _cached_block(fonts, size, *_fields(found, BLOCK_FIELDS)), size


def text_size(scene: SceneInstance, found: Record) -> tuple[float, float]:
    """The width and height of an entity's text, before scaling."""
    (lines, _, _, line_height, _), size = _block_and_size(scene, found)
    return max(line.width for line in lines) * size, len(lines) * line_height * size


def text_box(scene: SceneInstance, found: Record) -> tuple[tuple[float, float], complex]:
    """The size of the box round all its lines, and that box's centre from the entity."""
    (lines, lefts, top, line_height, _), size = _block_and_size(scene, found)
    left, right = min(lefts), max(x + line.width for x, line in zip(lefts, lines, strict=True))
    height = len(lines) * line_height
    centre = complex((left + right) / 2, top + height / 2)
    return ((right - left) * size, height * size), centre * size


def index_at(scene: SceneInstance, found: Record, x: float) -> int:
    """The index, in a text of one line, of the place for a caret that is nearest to `x`."""
    block, size = _block_and_size(scene, found)
    carets, bounds = block.lines[0].carets(), grapheme_bounds(str(*_fields(found, ("value",))))
    places = (at for at in bounds if at < len(carets))
    return min(places, key=lambda at: abs((block.lefts[0] + carets[at]) * size - x))


@function
def text_width(scene: SceneInstance, entity: Entity) -> float:
    """The width of the longest line of an entity's text, before scaling."""
    return text_size(scene, record(entity))[0]


@function
def text_height(scene: SceneInstance, entity: Entity) -> float:
    """The height of all the lines of an entity's text, before scaling."""
    return text_size(scene, record(entity))[1]


@function
def text_length(scene: SceneInstance, entity: Entity) -> Whole:
    """How many characters an entity's text has, as `shown` counts them."""
    return float(len(grapheme_bounds(str(*_fields(record(entity), ("value",))))) - 1)


@function
def text_page_end(scene: SceneInstance, entity: Entity) -> Whole:
    """The `shown` at which the `page` of an entity's text is complete."""
    bounds = grapheme_bounds(str(*_fields(record(entity), ("value",))))
    return float(bisect_right(bounds, _block_and_size(scene, record(entity))[0].end) - 1)


@function
def text_character(scene: SceneInstance, entity: Entity, index: Whole) -> str:
    """One character of an entity's text, as `shown` counts them, from 0. Empty past either end."""
    value = str(*_fields(record(entity), ("value",)))
    bounds, at = grapheme_bounds(value), int(index)
    return value[bounds[at] : bounds[at + 1]] if 0 <= at < len(bounds) - 1 else ""


@function
def text_point(scene: SceneInstance, entity: Entity, index: Whole) -> list[float]:
    """Where a caret stands after `value[:index]`, as `[x, y]` from the entity, before scaling."""
    block, size = _block_and_size(scene, record(entity))
    number = max(bisect_right(block.lines, index, key=lambda line: line.start) - 1, 0)
    line = block.lines[number]
    x = line.carets()[int(min(max(index, line.start), line.end)) - line.start]
    return [(block.lefts[number] + x) * size, block.middle(number) * size]
