"""`TileGrid`: the squares of one layer as they are now, and what play has changed in them."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.tiles.numbering import Numbering
from engine.features.tiles.tiles import MAX_SIDE, NUMBER_BITS, tile_numbers
from engine.world.columns import distinct

_CHUNK = 64  # squares a side; changes are saved by chunk, so their cost ignores the map's size
_UNCHANGED = -1
# A chunk's first column and row, and its packed changes.
SavedChunk = tuple[int, int, bytes]


class TileGrid:
    """A layer's tile numbers, which are read and set like a NumPy array: `grid[row, column]`.

    Indices start from 0 at the layer's `first_square`. A tile can be set by number or by name.
    """

    def __init__(
        self,
        start: Any,
        numbering: Numbering,
        on_change: Callable[[Any, Any, Any], None],
        refresh: Callable[[], object],
    ) -> None:
        """`on_change` is given the rows and columns that were set, and their old numbers.
        `refresh` takes in any changes to the component's fields."""
        self.array = self._start = start  # shared and read-only, until the first change
        self.numbering, self._on_change, self._refresh = numbering, on_change, refresh
        self.version = 0
        self._chunks: dict[tuple[int, int], bytes | None] = {}  # None until it is packed

    def restart(self, start: Any, numbering: Numbering, keeps_changes: bool) -> None:
        """Takes new starting numbers. Changes can be kept only if the shape is the same."""
        if keeps_changes and self._chunks:
            self.array = np.where(self.array != self._start, self.array, start)
            self._chunks = dict.fromkeys(self._chunks)
        else:
            self.array, self._chunks = start, {}
        self._start, self.numbering, self.version = start, numbering, self.version + 1

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        self._refresh()
        return self.array.shape  # type: ignore[no-any-return]

    def number(self, tile: str) -> int:
        """The number for a tile as a legend has it, such as `wall` or `slope+flip_x`."""
        self._refresh()
        return self.numbering.number(tile)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self[:], dtype)

    def __getitem__(self, index: Any) -> Any:
        """A copy, so that it does not change later. Writing to it would be lost, and so raises."""
        self._refresh()
        if not isinstance(found := self.array[index], np.ndarray):
            return int(found)
        found = found.copy()
        found.flags.writeable = False
        return found

    def __setitem__(self, index: Any, tiles: Any) -> None:
        self._refresh()
        numbers = tile_numbers(self.number(tiles) if isinstance(tiles, str) else tiles)
        for number in distinct(numbers).tolist():
            if number and not self.numbering.find(number):
                raise Invalid(f"No tile set of this layer has the number {number & NUMBER_BITS}.")
        rows, columns = (
            np.broadcast_to(each, self.shape)[index] for each in np.indices(self.shape, sparse=True)
        )
        self.put(np.ravel(rows), np.ravel(columns), np.broadcast_to(numbers, rows.shape).ravel())

    def put(self, rows: Any, columns: Any, numbers: Any) -> None:
        """Sets squares without checking them. Each argument has an element for each square."""
        old = self.array[rows, columns]
        if not len(changed := (old != numbers).nonzero()[0]):
            return
        if self.array is self._start:
            self.array = self._start.copy()
        self.array[rows, columns] = numbers
        self.version += 1
        rows, columns = rows[changed], columns[changed]
        for key in distinct(rows // _CHUNK * MAX_SIDE + columns // _CHUNK).tolist():
            self._chunks[divmod(key, MAX_SIDE)] = None
        self._on_change(rows, columns, old[changed])

    def show(self, rows: Any, columns: Any, are_shown: Any) -> None:
        """Empties squares, or puts back what they started with. Some may be beyond the layer."""
        height, width = self.array.shape
        fits = (rows >= 0) & (columns >= 0) & (rows < height) & (columns < width)
        at = rows[fits], columns[fits]
        self.put(*at, self._start[at] * are_shown[fits])

    def saved_changes(self, first: tuple[int, int]) -> list[SavedChunk]:
        """The squares that differ from the start. `first` is the layer's first column and row."""
        for (j, i), packed in self._chunks.items():
            if packed is None:
                window = np.s_[j * _CHUNK : (j + 1) * _CHUNK, i * _CHUNK : (i + 1) * _CHUNK]
                now, changes = self.array[window], np.full((_CHUNK, _CHUNK), _UNCHANGED, "<i8")
                differs = (now != self._start[window]).nonzero()
                changes[differs] = now[differs]
                self._chunks[j, i] = zlib.compress(changes.data, 1) if len(differs[0]) else b""
        return [
            (first[0] + i * _CHUNK, first[1] + j * _CHUNK, packed)
            for (j, i), packed in sorted(self._chunks.items())
            if packed
        ]

    def restore_changes(
        self, chunks: list[SavedChunk], first: tuple[int, int], renumber: Callable[[Any], Any]
    ) -> None:
        """Leaves out any squares that the layer no longer has."""
        for column, row, packed in chunks:
            try:
                raw = zlib.decompressobj().decompress(packed, 8 * _CHUNK**2)
            except zlib.error as error:
                raise ValueError(error) from None
            changes = np.frombuffer(raw, "<i8").reshape(_CHUNK, _CHUNK)
            at = (changes != _UNCHANGED).nonzero()
            rows, columns = at[0] + (int(row) - first[1]), at[1] + (int(column) - first[0])
            height, width = self.array.shape
            fits = (rows >= 0) & (columns >= 0) & (rows < height) & (columns < width)
            self.put(rows[fits], columns[fits], renumber(changes[at][fits]))
