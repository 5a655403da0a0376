"""Text art as a grid of characters, and how a new version goes back into the author's text."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from html import escape, unescape
from typing import NamedTuple

from engine.errors import Invalid

EMPTY = "."
Square = tuple[int, int]  # column and row
_MOST_SQUARES = 1_000_000  # to which painting may grow some art
_CHARACTER = re.compile(r"&[^;]+;|.", re.DOTALL)
_GAP = re.compile(r"((?:\s|&#0*(?:9|10|13|32);|&#x0*(?:9|[aAdD]|20);)+)")


class Growth(NamedTuple):
    """The columns and rows that were added at the left and at the top."""

    left: int = 0
    top: int = 0


@dataclass(frozen=True)
class TextArt:
    """Square 0, 0 is the first character."""

    rows: tuple[str, ...]

    @property
    def size(self) -> tuple[int, int]:
        return len(self.rows[0]) if self.rows else 0, len(self.rows)

    def has(self, square: Square) -> bool:
        width, height = self.size
        return 0 <= square[0] < width and 0 <= square[1] < height

    def __getitem__(self, square: Square) -> str:
        return self.rows[square[1]][square[0]] if self.has(square) else EMPTY

    def region(self, start: Square) -> set[Square]:
        """The squares that a fill reaches: those joined by their sides to one, and like it."""
        symbol, found, stack = self[start], set(), [start]
        while stack:
            column, row = square = stack.pop()
            if square not in found and self.has(square) and self.rows[row][column] == symbol:
                found.add(square)
                stack += [
                    (column - 1, row),
                    (column + 1, row),
                    (column, row - 1),
                    (column, row + 1),
                ]
        return found

    def painted(
        self, squares: Collection[Square], symbol: str, headroom: int
    ) -> tuple["TextArt", Growth]:
        """It grows to hold them all, and if that is upwards by `headroom` more rows."""
        (width, height), (columns, rows) = self.size, zip((0, 0), *squares, strict=True)
        growth = left, top = Growth(-min(columns), headroom - min(rows) if min(rows) else 0)
        right, bottom = max(max(columns) + 1 - width, 0), max(max(rows) + 1 - height, 0)
        across, down = left + width + right, top + height + bottom
        if across * down > max(_MOST_SQUARES, width * height):
            raise Invalid(f"That would make the art {across:,} by {down:,} squares.")
        lines = [EMPTY * left + row + EMPTY * right for row in self.rows]
        lines = [EMPTY * across] * top + lines + [EMPTY * across] * bottom
        changed = {row + top: list(lines[row + top]) for row in set(rows)}
        for column, row in squares:
            changed[row + top][column + left] = symbol
        lines = ["".join(changed[at]) if at in changed else row for at, row in enumerate(lines)]
        return TextArt(tuple(lines)), growth


def line_between(start: Square, end: Square) -> Iterator[Square]:
    across, down = end[0] - start[0], end[1] - start[1]
    steps = max(abs(across), abs(down), 1)
    for step in range(steps + 1):
        yield start[0] + round(across * step / steps), start[1] + round(down * step / steps)


def box_between(start: Square, end: Square) -> set[Square]:
    columns, rows = (range(min(ends), max(ends) + 1) for ends in zip(start, end, strict=True))
    if len(columns) * len(rows) > _MOST_SQUARES:
        raise Invalid(f"A box can have at most {_MOST_SQUARES:,} squares.")
    return {(column, row) for column in columns for row in rows}


def rewritten(source: str, art: TextArt, growth: Growth, line_break: str) -> str:
    """An attribute's source, with new art. Its white space stays, and so does the spelling of each
    character that is the same. New rows are spaced like the last, or else by `line_break`."""
    parts = _GAP.split(source)  # rows and gaps in turn; the first and last row may be empty
    before = "".join(parts[:2]) if not parts[0] else ""
    after = parts[-2] if parts[2:] and not parts[-1] else ""
    old, gaps = [row for row in parts[::2] if row], parts[1::2]
    if not old:
        return "".join(line_break + escape(row, quote=False) for row in art.rows)
    gaps = gaps[bool(before) : len(gaps) - bool(after)]
    gap = gaps[-1] if gaps else before if before.strip(" ") else " "
    gaps = [gap] * growth.top + gaps + [gap] * (len(art.rows) - growth.top - len(old))
    lines = []
    for at, row in enumerate(art.rows, -growth.top):
        written = old[at] if 0 <= at < len(old) else ""
        lines.append(written if written == row else _respelled(written, row, growth.left))
    return before + "".join(map(str.__add__, lines, [*gaps, after]))


def _respelled(written: str, row: str, left: int) -> str:
    spellings = dict(enumerate(_CHARACTER.findall(written), left))
    return "".join(
        old if unescape(old := spellings.get(at, "")) == new else escape(new, quote=False)
        for at, new in enumerate(row)
    )
