"""Some text art in the scene. `<tiles>` and `<lay>` each have a subclass."""

from collections.abc import Collection
from html import escape
from itertools import chain
from string import ascii_letters, digits
from typing import Any, NamedTuple

from engine.editor.edits import Edit
from engine.editor.painting.text import EMPTY, Growth, Square, TextArt, rewritten
from engine.editor.pictures import Picture, Pictures
from engine.editor.state import Editor
from engine.editor.viewport import Viewport
from engine.errors import Origin
from engine.features.gameplay.grids.text_art import parse_legend
from engine.world.entities import Record, pose_of

_SYMBOLS = "#*@%+~^!?$:;|/" + ascii_letters + digits  # none means anything in XML or a legend
_LETTERS_BEYOND_ASCII = range(0x100, 0x2B0), range(0x4E00, 0xA000)


class Ink(NamedTuple):
    """What a brush paints."""

    meaning: str = ""  # as a legend has it, such as `slope+flip_x`; empty to erase
    symbol: str = ""  # which to use, if the legend has several characters for it


class Stroke(NamedTuple):
    """The outcome of painting."""

    squares: Collection[Square]  # those that change, counted as in the old art
    ink: Ink
    text: TextArt
    growth: Growth
    entry: str  # to add to the legend, or empty


class Art:
    """It is made afresh after each edit. Squares count from the first character of its text."""

    label: str
    origin: Origin  # the element that has the `art`
    legend_origin: Origin
    record: Record | None  # the entity in whose space it lies
    why_locked = ""
    can_grow = True
    can_flip = False
    is_in_scene = True  # false if a rule makes its entities
    is_shown = True  # false if that rule has not run as the scene starts
    text = TextArt(())
    legend_text = ""

    @property
    def legend(self) -> dict[str, str]:
        return {symbol: "+".join(words) for symbol, words in parse_legend(self.legend_text).items()}

    def makes(self, record: Record) -> bool:
        """Whether selecting this entity should choose this art."""
        raise NotImplementedError

    def identity(self, meaning: str) -> object:
        """Equal for two ways of writing one thing. Raises if this art cannot have it."""
        raise NotImplementedError

    def pictures(self, pictures: Pictures, meaning: str) -> list[Picture]:
        """From the back."""
        raise NotImplementedError

    def headroom(self, meaning: str) -> int:
        """How many empty rows to leave above this, when it makes the art grow upwards."""
        return 0

    def local_square(self, point: complex) -> Square:
        raise NotImplementedError

    def local_outline(self, square: Square) -> Any:
        raise NotImplementedError

    def preview(self, editor: Editor, stroke: Stroke) -> None:
        """Shows a stroke in the scene, in place of any earlier one."""
        raise NotImplementedError

    def hold_still(self, edit: Edit, stroke: Stroke) -> None:
        """Keeps the old squares where they are, when the art has grown."""
        raise NotImplementedError

    def square_at(self, viewport: Viewport, pixel: complex) -> Square:
        pose, point = pose_of(self.record), viewport.to_world(pixel, self.record)
        x, y = pose.apply_inverse(point.real - pose.x, point.imag - pose.y)
        return self.local_square(complex(x, y))

    def to_pixels(self, viewport: Viewport, points: Any) -> Any:
        pose = pose_of(self.record)
        x, y = pose.apply(points.real, points.imag)
        return viewport.to_pixels(pose.x + x + 1j * (pose.y + y), self.record)

    def ink_at(self, square: Square) -> Ink:
        return Ink(self.legend.get(self.text[square], ""), self.text[square])

    def symbol_for(self, ink: Ink) -> str:
        """The legend's character for it, or else one that is free: its initial, if possible."""
        if not ink.meaning:
            return EMPTY
        legend, wanted = self.legend, self.identity(ink.meaning)
        if fitting := [each for each in legend if self.identity(legend[each]) == wanted]:
            return ink.symbol if ink.symbol in fitting else fitting[0]
        initial = ink.meaning[0] if ink.meaning[0] in ascii_letters else ""
        symbols = chain(
            initial, initial.swapcase(), _SYMBOLS, map(chr, chain(*_LETTERS_BEYOND_ASCII))
        )
        return next(each for each in symbols if each not in legend)

    def stroke(self, squares: Collection[Square], ink: Ink) -> Stroke:
        symbol, text = self.symbol_for(ink), self.text
        grows = self.can_grow and bool(ink.meaning)
        changed = [s for s in squares if (text[s] != symbol if text.has(s) else grows)]
        if not changed:
            return Stroke((), ink, text, Growth(), "")
        entry = f"{symbol}={ink.meaning}" if ink.meaning and symbol not in self.legend else ""
        painted = text.painted(changed, symbol, self.headroom(ink.meaning))
        return Stroke(changed, Ink(ink.meaning, symbol), *painted, entry)

    def save(self, edit: Edit, stroke: Stroke) -> None:
        if not stroke.squares:
            return
        if stroke.entry:
            document, element = edit.find(self.legend_origin)
            if "legend" in element.attributes:
                source = document.attribute_source(element, "legend")
                end = len(source.rstrip())
                entry = " " * bool(end) + escape(stroke.entry, quote=False)
                document.set_attribute_source(
                    element, "legend", source[:end] + entry + source[end:]
                )
            else:
                edit.set(self.legend_origin, "legend", stroke.entry)
        self.hold_still(edit, stroke)
        if "art" not in edit.find(self.origin)[1].attributes:
            edit.set(self.origin, "size", None)
            edit.set(self.origin, "art", "")
        document, element = edit.find(self.origin)
        source, line_break = (
            document.attribute_source(element, "art"),
            document.line_break_in(element),
        )
        source = rewritten(source, stroke.text, stroke.growth, line_break)
        document.set_attribute_source(element, "art", source)
