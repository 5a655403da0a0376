"""Automatic edges: which tile of a block suits a square, given the neighbours that it joins.

A *pattern* has a bit for each of the eight neighbours. A *layout* is text art with 3 by 3
characters for each tile of a block, in which `#` marks the middle and each neighbour joined.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.schema.field_types import TextType, ValueContext

# Clockwise from the one above, so that sides have even bits and corners odd ones.
NEIGHBOURS = (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)
_LAYOUTS = {
    "3x3": """
        .........
        .#######.
        .#######.
        .#######.
        .#######.
        .#######.
        .#######.
        .#######.
        .........""",
    "4x4": """
        ............
        .#######..#.
        .#######..#.
        .#######..#.
        .#######..#.
        .#######..#.
        .#######..#.
        .#######..#.
        ............
        ............
        .#######..#.
        ............""",
    "12x4": """
        ............##........##....#.......
        .#..#######.############.##########.
        .#..#..#..#..#..####..#..##########.
        .#..#..#..#..#..####..#..##.##...##.
        .#..#######..##########..#####...###
        .#..#..#..#..##########..####....##.
        .#..#..#..#..##########..#######.##.
        .#..#######..##########.###########.
        .............#..####..#..#####.####.
        .............#..####..#..##########.
        .#..#######.############.##########.
        ............##........##.......#....""",
}


@lru_cache(maxsize=256)
def patterns_of(layout: str) -> dict[tuple[int, int], int]:
    """The pattern of each tile in a layout, by its column and row."""
    rows = _LAYOUTS.get(layout.strip(), layout).split()
    widths = set(map(len, rows))
    if len(widths) != 1 or len(rows) % 3 or min(widths) % 3 or set("".join(rows)) - set("#."):
        raise Invalid(
            f"Edges are one of {', '.join(_LAYOUTS)}, or text art of '#' and '.' with 3 by 3 "
            "characters for each tile."
        )
    patterns = {
        (x // 3, y // 3): sum(
            (rows[y + dy][x + dx] == "#") << bit for bit, (dx, dy) in enumerate(NEIGHBOURS)
        )
        for y in range(1, len(rows), 3)
        for x in range(1, len(rows[0]), 3)
        if rows[y][x] == "#"
    }
    if not patterns:
        raise Invalid("No tile of these edges has a '#' in its middle.")
    return patterns


class EdgesType(TextType):
    label = "3x3, 4x4, 12x4 or text art"

    def accept(self, value: Any, context: ValueContext) -> Any:
        patterns_of(super().accept(value, context))
        return value


def _bits(patterns: Any) -> Any:
    """A row of 8 for each pattern. A corner counts only if the sides beside it are joined."""
    bits = np.asarray(patterns)[:, None] >> np.arange(8) & 1
    bits[:, 1::2] &= bits[:, ::2] & np.roll(bits[:, ::2], -1, axis=1)
    return bits


@lru_cache(maxsize=256)
def best_tiles(layout: str) -> Any:
    """For each of the 256 patterns, the index of the layout's tile that is most like it."""
    differences = _bits(range(256))[:, None] != _bits(list(patterns_of(layout).values()))
    return (differences @ np.array([5, 1] * 4)).argmin(axis=1)  # a side outweighs all corners
