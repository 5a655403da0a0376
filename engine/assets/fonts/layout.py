"""Lays text out in lines. Lengths are in ems.

A paragraph is cut into *runs*: words, or parts of words, with one font, script and direction. Each
is shaped on its own, so a word that was seen before costs little.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from engine.assets.fonts import unicode
from engine.assets.fonts.faces import Face, Shaped
from engine.assets.fonts.stack import FontStack
from engine.assets.fonts.unicode import SOFT_HYPHEN
from engine.schema.markup import Markup

_LINE_END = re.compile("(\r\n|[\r\n\u2028\u2029])")
_WORD = re.compile(r"[^ \t]+ *| +|\t")
_TOLERANCE = 1e-9  # so that text fits in its own measured width


class Style(NamedTuple):
    """What the tags round a character say. Each field is named for its tag."""

    b: bool = False
    i: bool = False
    icon: str = ""
    color: str = ""
    wave: bool = False
    shake: bool = False


PLAIN = Style()


class Run(NamedTuple):
    start: int  # indices into the whole text
    end: int
    x: float  # from the line's left end
    face: Face
    shaped: Shaped
    is_rtl: bool


def _widths(shaped: Shaped, count: int) -> list[float]:
    """Of each character. Of several that make one glyph, the first has all the width."""
    if shaped.clusters == list(range(count)):
        return shaped.advances
    widths = [0.0] * count
    for cluster, advance in zip(shaped.clusters, shaped.advances, strict=True):
        widths[cluster] += advance
    return widths


class Line(NamedTuple):
    start: int
    end: int
    runs: list[Run]  # from left to right
    width: float
    is_rtl: bool  # its paragraph is

    def carets(self) -> list[float]:
        """Where a caret stands before each character, and then after the last."""
        carets = [0.0]
        for run in sorted(self.runs):
            width = run.shaped.width
            along = accumulate(_widths(run.shaped, run.end - run.start), initial=0.0)
            carets[-1:] = [run.x + (width - each if run.is_rtl else each) for each in along]
        return carets


@lru_cache(maxsize=256)
def styles_of(text: Markup) -> list[Style]:
    """One for each character."""
    styles: list[Style] = []
    opened: list[tuple[str, str]] = []

    def current() -> Style:
        return Style._make({**PLAIN._asdict(), **{k: v or True for k, v in opened}}.values())

    for at, name, value in text.tags:
        styles += [current()] * (min(at, len(text)) - len(styles))
        if name == "icon":
            styles.append(current()._replace(icon=value))
        elif not name.startswith("/"):
            opened.append((name, value))
        elif matching := [n for n, tag in enumerate(opened) if tag[0] == name[1:]]:
            del opened[matching[-1]]
    return styles + [current()] * (len(text) - len(styles))


def _pieces(
    fonts: FontStack, text: str, styles: Sequence[Style] | None, levels: Sequence[int] | None
) -> list[tuple[str, Face, int]]:
    """Cuts a line into the texts of its runs, each with its face and embedding level."""
    if not styles and not levels and text.isascii() and fonts.first.covers(text):
        return [(word, fonts.first, 0) for word in _WORD.findall(text)]
    script, graphemes = None, []
    for start, end in pairwise(unicode.grapheme_bounds(text)):
        grapheme, style = text[start:end], styles[start] if styles else PLAIN
        script = unicode.script_of(grapheme[0]) or script
        face = fonts.face_for(grapheme, style.b, style.i, style.icon)
        graphemes.append((grapheme, (face, levels[start] if levels else 0, script)))
    return [
        (word, face, level)
        for (face, level, _), alike in groupby(graphemes, key=lambda each: each[1])
        for word in _WORD.findall("".join(grapheme for grapheme, _ in alike))
    ]


class _Paragraph:
    def __init__(
        self, fonts: FontStack, text: str, first: int, styles: list[Style] | None, tracking: float
    ) -> None:
        """`first` is its index in the whole text, all of which `styles` covers."""
        self.fonts, self.text, self.first, self.tracking = fonts, text, first, tracking
        self.styles = styles and styles[first : first + len(text)]
        self.levels = None if text.isascii() else unicode.embedding_levels(text)

    def line(self, start: int, end: int, is_wrapped: bool = False) -> Line:
        text, first, styles, levels = self.text[start:end], self.first, self.styles, self.levels
        if is_wrapped:
            text = text.rstrip(" ")
            text = text[:-1] + "-" if text.endswith(SOFT_HYPHEN) else text
        pieces = _pieces(
            self.fonts, text, styles and styles[start:end], levels and levels[start:end]
        )
        runs, at, x = [], first + start, 0.0
        for word, face, level in pieces:
            shaped = face.shape(word, level & 1 == 1, self.tracking)
            runs.append(Run(at, at := at + len(word), x, face, shaped, level & 1 == 1))
            x += shaped.width
        if levels:
            runs = [runs[n] for n in unicode.visual_order([piece[2] for piece in pieces])]
            lefts = accumulate((run.shaped.width for run in runs), initial=0.0)
            runs = [run._replace(x=left) for run, left in zip(runs, lefts, strict=False)]
        width = x - runs[-1].shaped.tracking if runs else 0.0
        return Line(first + start, at, runs, width, bool(levels) and unicode.is_rtl(self.text))

    def wrapped(self, width: float | None) -> list[Line]:
        text = self.text
        if width is None or not text:
            return [self.line(0, len(text))]
        widths = []
        for word, face, level in _pieces(self.fonts, text, self.styles, self.levels):
            shaped = face.shape(word, level & 1 == 1, self.tracking)
            widths += _widths(shaped, len(word))
        widths[-1] = max(widths[-1] - shaped.tracking, 0)
        offsets = [0.0, *accumulate(widths)]
        lines, start = [], 0
        while (end := self._break(offsets, start, offsets[start] + width + _TOLERANCE)) < len(text):
            lines.append(self.line(start, end, is_wrapped=True))
            start = end
        return [*lines, self.line(start, len(text))]

    def _break(self, offsets: list[float], start: int, limit: float) -> int:
        """Where the next line starts. Spaces may hang past the limit."""
        text = self.text
        end = self._past_spaces(max(bisect_right(offsets, limit) - 1, start))
        if end == len(text):
            return end
        at = unicode.last_line_break(text, start, end)
        while at and text[at - 1] == SOFT_HYPHEN and offsets[at] + self._hyphen_width(at) > limit:
            at = unicode.last_line_break(text, start, at - 1)
        if at:
            return at
        # A word that is longer than the line is cut, after one character at the least.
        fitting = unicode.grapheme_beside(text, end + 1, -1)
        return self._past_spaces(max(fitting, unicode.grapheme_beside(text, start, 1)))

    def _past_spaces(self, at: int) -> int:
        while self.text.startswith(" ", at):
            at += 1
        return at

    def _hyphen_width(self, end: int) -> float:
        return self.line(end - 1, end, is_wrapped=True).width


def lay_out(fonts: FontStack, text: str, width: float | None, tracking: float) -> list[Line]:
    """Breaks text into lines, and wraps them at `width` if there is one."""
    styles = styles_of(text) if type(text) is Markup else None
    lines, first, tracking = [], 0, tracking and fonts.snapped(tracking)
    for number, part in enumerate(_LINE_END.split(str(text))):
        if not number % 2:
            lines += _Paragraph(fonts, part, first, styles, tracking).wrapped(width)
        first += len(part)
    return lines
