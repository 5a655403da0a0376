"""The GPU's table of lines and meshes, which can be rewritten for every frame."""

from collections import defaultdict
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from engine.render.textures import TABLE_WIDTH, DataTexture


class Allocation(NamedTuple):
    first: int  # texel
    size: int  # a power of two, so that a freed one is likely to fit again


class VertexTable:
    def __init__(self, context: Any) -> None:
        self.table = DataTexture(context, np.float32)
        self.size = 0
        self._free: dict[int, list[Allocation]] = defaultdict(list)  # by size
        self._changed_rows: set[int] = set()  # of the texture

    def write(self, old: Allocation | None, pieces: list[Any]) -> Allocation:
        """Stores flat arrays end to end. Reuses `old` if its size suits, and otherwise frees it."""
        texels = sum(map(len, pieces)) // 4
        place = old if old and old.size // 8 < texels <= old.size else self._allocate(texels)
        if old and old is not place:
            self.free(old)
        floats, start = self.table.array.reshape(-1), place.first * 4
        for piece in pieces:
            floats[start : start + len(piece)] = piece
            start += len(piece)
        last = place.first + texels - 1
        self._changed_rows.update(range(place.first // TABLE_WIDTH, last // TABLE_WIDTH + 1))
        return place

    def _allocate(self, texels: int) -> Allocation:
        size = 1 << (texels - 1).bit_length()
        if self._free[size]:
            return self._free[size].pop()
        self.size += size
        self.table.reserve(self.size)
        return Allocation(self.size - size, size)

    def free(self, place: Allocation) -> None:
        self._free[place.size].append(place)

    def upload(self) -> None:
        """Uploads each run of changed rows."""
        if self._changed_rows:
            for _, run in groupby(enumerate(sorted(self._changed_rows)), lambda at: at[1] - at[0]):
                rows = [row for _, row in run]
                self.table.upload(rows[0] * TABLE_WIDTH, (rows[-1] + 1) * TABLE_WIDTH)
            self._changed_rows.clear()
