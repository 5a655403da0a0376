"""The `<text>` component."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from engine.assets.fonts.stack import Fonts, font_stack
from engine.errors import Invalid
from engine.render.painters import UprightDrawable
from engine.schema.field_types import Amount, Color, LiveText, Number, Pair, WholeNumber
from engine.world.components import component

MAX_TEXT_LENGTH = 100_000  # characters


@component
class Text(UprightDrawable):
    """Draws text, centred on the entity."""

    value: Annotated[str, LiveText()] = ""
    """The text, with any markup. Its `{…}` parts keep updating until a rule sets it. `&#10;` starts
    a new line."""
    size: Annotated[float, Number(0, 10_000)] = 24
    """The font's size, in pixels. In pixel art, the built-in font comes in multiples of 10."""
    fill: Color = "white"
    """Its colour."""
    stroke: Color = "none"
    """The colour of an outline round its letters."""
    stroke_width: Amount = 1
    """How far the outline reaches beyond the letters, up to half of `size`."""
    shadow: Color = "none"
    """The colour of its shadow."""
    shadow_offset: Pair = (1, 1)
    """How far right and down the shadow lies."""
    shown: Annotated[float, Number(-1)] = -1
    """How many characters are drawn, or -1 for all. The others keep their places."""
    align: Literal["left", "center", "right", "start", "end"] = "center"
    """Aligns each line to the entity's `x`, or with an `anchor`, within the text's box. `start` and
    `end` are `left` and `right`, but change sides for text that reads from right to left."""
    valign: Literal["top", "center", "bottom"] = "center"
    """Aligns the lines to the entity's `y`."""
    span: Amount = 0
    """Aligns the text within this width around the entity, not at its `x`. A `<rect>` sets it."""
    span_height: Amount = 0
    """The same for `valign`."""
    anchor: Pair | None = None
    """The point of its box that is on the entity, in fractions. `0.5 1` is the bottom centre."""
    wrap: Amount | None = None
    """The width at which lines break. When absent, they never do."""
    lines: Annotated[int, WholeNumber(0)] = 0
    """Cuts the text into pages of this many lines, and draws one. 0 draws it all."""
    page: Annotated[int, WholeNumber(0)] = 0
    """The page to draw, from 0, or else the last. `shown` still counts from the text's start."""
    line_height: Amount = 1.25
    """The distance from one line to the next, as a multiple of `size`."""
    tracking: Annotated[float, Number(-1, 10)] = 0
    """Extra space between letters, as a multiple of `size`."""
    weight: Literal["thin", "light", "regular", "medium", "bold", "black"] = "regular"
    """The weight of the built-in font, or of a family that `font` lists in several weights."""
    italic: bool = False
    """Chooses the italic of such a font."""
    font: Fonts | None = None
    """TrueType, OpenType or BMFont files, separated by commas. Each character comes from the first
    that has it, or else from the game's `font` or the built-in one."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        value, font = fields.get("value", ""), fields.get("font")
        # A field is `...` if its value is computed, and so unknown at load.
        if ... in (value, font) or value.isascii() or "game" not in components:
            return
        game_font = components["game"].get("font")
        if missing := font_stack(font, game_font).missing(value):
            subject = "Its fonts have" if font or game_font else "The built-in font has"
            raise Invalid(f"{subject} no '{missing[0]}'. Add a file that has to 'font'.")
