"""The tile numbers of one layer: which tile of which set each stands for, and how it is placed."""

import cmath
import math
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid, suggest, unknown
from engine.features.gameplay.grids.text_art import parse_legend
from engine.features.tiles.edges import NEIGHBOURS, best_tiles
from engine.features.tiles.squares import Squares
from engine.features.tiles.tiles import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    NUMBER_BITS,
    TURN_120,
    check_art,
    check_size,
)
from engine.features.tiles.tileset import PLAIN_TILE, Tile, Tileset

FLIPS = {"flip_x": FLIP_X, "flip_y": FLIP_Y, "flip_diagonal": FLIP_DIAGONAL}


class TileInSet(NamedTuple):
    tileset: Tileset
    id: int
    tile: Tile


class TilePlacement(NamedTuple):
    """How a picture lies in its square. A point goes to `centre + matrix @ (scale * point)`, where
    the point is measured from the picture's centre."""

    scale: Any
    matrix: Any
    centre: Any  # from the top left of the square's bounding box


def place_picture(tileset: Tileset, size: Any, number: int, squares: Squares) -> TilePlacement:
    """As in Tiled: the diagonal flip comes first, and a picture stands on its bottom left."""
    cell, scale = np.array([squares.width, squares.height]), np.ones(2)
    if tileset.fit != "none":
        scale = cell / size if tileset.fit == "stretch" else scale * min(cell / size)
    box = scale * size if tileset.fit == "none" else cell
    matrix = np.diag([-1.0 if number & bit else 1.0 for bit in (FLIP_X, FLIP_Y)])
    if squares.orientation == "hexagonal":
        sixths = bool(number & FLIP_DIAGONAL) + 2 * bool(number & TURN_120)
        turn = cmath.rect(1, sixths * math.pi / 3)
        matrix = np.round([[turn.real, -turn.imag], [turn.imag, turn.real]], 12) @ matrix
    elif number & FLIP_DIAGONAL:
        matrix, box = matrix[:, ::-1], box[::-1]
    centre = (box[0] / 2, cell[1] - box[1] / 2) + scale * tileset.offset
    return TilePlacement(scale, matrix, centre)


class Numbering:
    def __init__(self, tilesets: Sequence[Tileset], first_ids: Sequence[int]) -> None:
        if first_ids and len(first_ids) != len(tilesets):
            raise Invalid(f"There are {len(tilesets)} tile sets, and {len(first_ids)} 'first_ids'.")
        firsts = first_ids or accumulate((each.count for each in tilesets[:-1]), initial=1)
        self.sets = list(zip(firsts, tilesets, strict=True))  # in the order written
        self._ascending = sorted(self.sets, key=lambda each: each[0])
        self._firsts = [first for first, _ in self._ascending]
        self.from_art = lru_cache(maxsize=16)(self._from_art)

    def find(self, number: int) -> TileInSet | None:
        """None for an empty square, and for a number that no set has."""
        if not (at := bisect_right(self._firsts, number & NUMBER_BITS)):
            return None
        first, tileset = self._ascending[at - 1]
        tile_id = (number & NUMBER_BITS) - first
        if not tileset.has(tile_id):
            return None
        return TileInSet(tileset, tile_id, tileset.by_id.get(tile_id, PLAIN_TILE))

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """The numbers of the tiles with each name, both alone and as `set:name`."""
        named: dict[str, list[int]] = {}
        for first, tileset in self.sets:
            for tile in tileset.tiles:
                for name in (tile.name, f"{tileset.name}:{tile.name}") if tile.name else ():
                    named.setdefault(name, []).extend(first + each for each in tile.id)
        return named

    def named(self, name: str) -> list[int]:
        """The numbers for a name, an id of the first set, or either after `set:`."""
        if name in self.by_name:
            return self.by_name[name]
        set_name, _, tile_id = name.rpartition(":")
        sets = {tileset.name: (first, tileset) for first, tileset in self.sets}
        if not (tile_id.isascii() and tile_id.isdigit() and len(tile_id) < 10):
            names = [each for each in self.by_name if (":" in each) == (":" in name)]
            raise Invalid(f"This layer has no tile called '{name}'.{suggest(name, names)}")
        if set_name and set_name not in sets:
            raise unknown("tile set of this layer", set_name, sets)
        first, tileset = sets.get(set_name, self.sets[0])
        if not tileset.has(int(tile_id)):
            tileset.picture(int(tile_id))  # raises, and says which it has
        return [first + int(tile_id)]

    def number(self, text: str) -> int:
        """From a tile as a legend has it, such as `slope+flip_x`. Empty text or `none` is 0."""
        if text in self.by_name:
            return self.by_name[text][0]
        name, *flips = (word.strip() for word in text.split("+"))
        for flip in set(flips) - FLIPS.keys():
            raise Invalid(f"'{flip}' is not a way to flip a tile.{suggest(flip, FLIPS)}")
        if name in ("", "none"):
            return 0
        return self.named(name)[0] + sum(map(FLIPS.__getitem__, set(flips)))

    def _from_art(self, art: str, legend: str) -> Any:
        """The numbers for some text art. The array is cached, and so is read-only."""
        check_art(art, legend)
        rows, symbols = art.split(), parse_legend(legend)
        shape = len(rows), len(rows[0]) if rows else 0
        check_size(*shape[::-1])
        by_code = np.zeros(max(map(ord, [".", *symbols])) + 1, np.uint32)
        for symbol, words in symbols.items():
            by_code[ord(symbol)] = self.number("+".join(words))
        codes = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), "<u4")
        numbers = by_code[codes].reshape(shape)
        numbers.flags.writeable = False
        return numbers

    @cached_property
    def _edges(self) -> dict[int, tuple[list[int], Any]]:
        """For each number with edges: the numbers that it joins, and what each pattern shows."""
        found = {}
        for first, tileset in self.sets:
            for tile in (tile for tile in tileset.tiles if tile.edges):
                joined = [first + each for each in tile.id] + self.by_name.get(tile.name, [])
                for name in tile.joins:
                    joined += self.by_name.get(name, [])  # it may be in a set that is not used here
                for each in tile.id:
                    choices = first + np.array(tileset.edge_ids(each))
                    found[first + each] = joined, choices[best_tiles(tile.edges)]
        return found

    def shown(self, array: Any, rows: slice, columns: slice) -> Any:
        """The numbers to draw in part of an array, with automatic edges applied.

        Beyond the array, its outer squares continue, so that ground shows no edge at the border.
        """
        shown = array[rows, columns]
        if not (self._edges and shown.size):
            return shown
        shown, (height, width) = shown.copy(), shown.shape
        wider = (
            np.arange(part.start - 1, part.stop + 1).clip(0, size - 1)
            for part, size in zip((rows, columns), array.shape, strict=True)
        )
        around = array[np.ix_(*wider)] & NUMBER_BITS
        for number, (joined, by_pattern) in self._edges.items():
            if (is_it := around[1:-1, 1:-1] == number).any():
                joins = np.isin(around, joined).view(np.uint8)
                patterns = np.zeros((height, width), np.uint8)
                for bit, (dx, dy) in enumerate(NEIGHBOURS):
                    patterns |= joins[1 + dy :, 1 + dx :][:height, :width] << bit
                shown[is_it] = by_pattern[patterns[is_it]]
        return shown

    @cached_property
    def checksum(self) -> int:
        """Changes when the author edits the sets."""
        return zlib.crc32(repr(self.sets).encode(errors="replace"))
