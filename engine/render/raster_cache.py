"""Keeps the parts of SVG rasters that are in view on the GPU, at the size that they are seen.

This is virtual texturing. At *level* n a raster has 2**n texels to a unit, and is cut into *tiles*,
which all share one texture. A *window* is a table of the tiles in view, which a polygon's paint
names. Tiles are drawn in the background; until they come, the table points into coarser ones.
Each view has its own copy of a window, so that cameras far apart want no tiles between them.
"""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.render.textures import DataTexture

if TYPE_CHECKING:
    from engine.assets.svg.rasters import Raster

_SLOT = 128  # texels on a side; gradient.frag relies on the border of one, for filtering
_TILE = _SLOT - 2
_SLOTS_ACROSS = 32
_MOST_TILES = 2048  # 134 MB
_FEWEST_KEPT = 256
_MOST_WANTED = 1400  # with more tiles in view, the largest windows drop to a coarser level
_BLOCK = 8  # tiles on a side, of the most that are drawn at once
_MARGIN = 1.5  # tiles beyond the view that are drawn ahead
_MOST_JOBS = 4
_MAX_LEVEL = 11
_MAX_FILTERED = 6_000_000  # texels in a raster that has a filter, which resvg works out whole
_MAX_REACH = 500  # texels, for a filter that can be cropped instead
_CLEAR = -1  # the slot of a tile that shows nothing

Tile = tuple[int, int, int]  # level, column and row


def levels_for(zooms: Any) -> Any:
    """A level may be enlarged by a tenth, which does not show."""
    return np.ceil(np.log2(np.maximum(zooms, 2**-10)) - 0.15).clip(max=_MAX_LEVEL).astype(int)


class _Block(NamedTuple):
    """A rectangle of tiles."""

    level: int
    columns: range
    rows: range

    def tiles(self) -> list[Tile]:
        return [(self.level, column, row) for row in self.rows for column in self.columns]

    @property
    def size(self) -> int:
        return len(self.columns) * len(self.rows)


class _Pyramid:
    """One raster's tiles, at all levels."""

    def __init__(self, raster: "Raster") -> None:
        self.raster, self.corner = raster, np.floor(raster.bounds[:2]).tolist()
        self.size = np.subtract(raster.bounds[2:], self.corner).clip(1e-3).tolist()
        self.top = math.floor(math.log2(_TILE / max(self.size)))  # the level with only one tile
        affordable = math.floor(math.log2(_MAX_FILTERED / math.prod(self.size)) / 2)
        self.finest = max(affordable, 0) if raster.has_filter else _MAX_LEVEL
        if raster.crop:  # then the cost depends only on how far the filter reaches
            affordable = math.floor(math.log2(_MAX_REACH / max(raster.crop.reach, 1)))
            self.finest = max(self.finest, affordable)
        self.slots: dict[Tile, int] = {}
        self.pending: set[Tile] = set()
        self.version = 0  # of `slots`

    def block(self, level: int, box: Any, margin: float) -> _Block:
        """The tiles over a box on the page, or those nearest to it."""
        level, spans = min(level, self.finest), []
        scale = 2.0**level / _TILE
        for low, high, start, side in zip(box[:2], box[2:], self.corner, self.size, strict=True):
            last = math.ceil(side * scale) - 1
            ends = (low - start) * scale - margin, (high - start) * scale + margin
            first, last = (int(min(max(end, 0), last)) for end in ends)
            spans.append(range(first, last + 1))
        return _Block(level, *spans)

    def missing(self, wanted: _Block) -> _Block | None:
        """A rectangle of the wanted tiles that are neither here nor on their way."""
        absent = set(wanted.tiles()) - self.slots.keys() - self.pending
        if not absent:
            return None
        level, left, top = min(absent)
        width = height = 1
        while height < _BLOCK and (level, left, top + height) in absent:
            height += 1
        rows = range(top, top + height)
        while width < _BLOCK and all((level, left + width, row) in absent for row in rows):
            width += 1
        if not self.raster.has_filter:
            return _Block(level, range(left, left + width), rows)
        # resvg cuts a filter's input off at twice the picture's size, which would show in a sliver.
        spans = []
        for start, side in zip((left, top), self.size, strict=True):
            stop = min(start + _BLOCK, math.ceil(side * 2.0**level / _TILE))
            spans.append(range(max(stop - _BLOCK, 0), stop))
        return _Block(level, *spans)

    def draw(self, block: _Block, in_background: bool) -> Future[Any]:
        self.pending.update(block.tiles())
        scale, spans = 2.0**block.level, (block.columns, block.rows)
        corner = np.add(self.corner, [(span.start * _TILE - 1) / scale for span in spans])
        return self.raster.draw(
            corner, scale, [len(span) * _TILE + 2 for span in spans], in_background
        )


_Job = tuple[_Pyramid, _Block, Future[Any]]


@dataclass(eq=False)
class Window:
    """The part of a raster that is in view, at one level."""

    number: int
    pyramid: _Pyramid
    camera: int | None = None  # see `View.camera`
    level: int = 0
    box: Any = None  # what is in view, on the page
    wanted: _Block = _Block(0, range(0), range(0))  # noqa: RUF009 (a tuple)
    is_complete: bool = False  # it has all that it wants
    has_holes: bool = True  # some of that has not even a stand-in
    state: object = None  # what `table` was made for
    table: Any = None  # two texels of header, and one for each cell; see gradient.vert
    used: set[Tile] = field(default_factory=set)

    @property
    def is_seen(self) -> bool:
        left, top, right, bottom = self.pyramid.raster.bounds
        box = self.box
        return bool(box[0] < right and box[2] > left and box[1] < bottom and box[3] > top)

    def update_table(self) -> bool:
        """Points each cell at the best tile that there is. False if nothing has changed."""
        pyramid, (level, columns, rows) = self.pyramid, self.wanted
        if self.state == (state := (self.wanted, pyramid.version)):
            return False
        self.state, slots, tiles = state, pyramid.slots, self.wanted.tiles()
        self.is_complete, self.has_holes = all(tile in slots for tile in tiles), False
        self.used = {(pyramid.top, 0, 0), *tiles}
        choices = [level]
        if not self.is_complete and level < pyramid.top:  # one tile, so any small one can stand in
            level = next((n for n in range(level, pyramid.top) if (n, 0, 0) in slots), pyramid.top)
            choices = [level]
        elif (
            not self.is_complete
        ):  # half-size cells, since after zooming out the finer level is best
            choices += [level + 1, *range(level - 1, pyramid.top - 1, -1)]
            level, (columns, rows) = (
                level + 1,
                (range(2 * r.start, 2 * r.stop) for r in (columns, rows)),
            )
        cells = []
        for row, column in itertools.product(rows, columns):
            cell = 0.0, 0.0, 0.0, 0.0
            for choice in choices:
                shift = level - choice
                if (slot := slots.get(tile := (choice, column >> shift, row >> shift))) is not None:
                    self.used.add(tile)
                    if slot != _CLEAR:
                        (y, x), side = divmod(slot, _SLOTS_ACROSS), _TILE / 2**shift
                        left, top = column % 2**shift * side, row % 2**shift * side
                        cell = x * _SLOT + 1 + left, y * _SLOT + 1 + top, side, 0.0
                    break
            else:
                self.has_holes = True
            cells.append(cell)
        scale = 2.0**level / _TILE
        x, y = pyramid.corner[0] + columns.start / scale, pyramid.corner[1] + rows.start / scale
        self.table = np.array([(0, len(columns), len(rows), 0), (x, y, scale, 0), *cells])
        return True


class RasterCache:
    """In each frame, painters `show` what is in or near the view, and then `update` runs."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._texture: Any = None
        self._free: list[int] = []
        self._tables: dict[int | None, DataTexture] = {}  # by camera
        self._copies: dict[tuple[Window, int], Window] = {}  # those of subviews
        self._pyramids: dict[Raster, _Pyramid] = {}
        self._windows: dict[tuple[Raster, Hashable], Window] = {}
        self._shown: dict[Window, None] = {}
        self._listed: object = None  # what `_tables` hold
        self._ages: dict[tuple[_Pyramid, Tile], None] = {}  # oldest first
        self._jobs: list[_Job] = []
        self._grow()

    def window(self, raster: "Raster", variant: Hashable = None) -> Window:
        """A raster needs a window for each level at which it is seen at once."""
        if (window := self._windows.get((raster, variant))) is None:
            pyramid = self._pyramids.setdefault(raster, _Pyramid(raster))
            window = self._windows[raster, variant] = Window(len(self._windows), pyramid)
        return window

    def show(self, window: Window, level: int, box: Any, camera: int | None) -> None:
        if camera is not None:
            if (window, camera) not in self._copies:
                self._copies[window, camera] = Window(window.number, window.pyramid, camera)
            window = self._copies[window, camera]
        if window in self._shown:
            level = max(level, window.level)
            box = [*map(min, box[:2], window.box[:2]), *map(max, box[2:], window.box[2:])]
        window.level, window.box, self._shown[window] = level, box, None

    def uniforms(self, camera: int | None) -> dict[str, Any]:
        return {"raster_tiles": self._texture, "raster_windows": self._tables[camera]}

    def update(self, is_still: bool, cameras: Sequence[int | None]) -> None:
        """Waits only for a screenshot, or for what has nothing to show."""
        shown, self._shown = list(self._shown), {}
        if self._jobs and self._jobs[0][2].done():  # only one, since uploading takes time too
            self._finish(self._jobs.pop(0), shown)
        has_changed = False
        while True:
            self._choose_tiles(shown)
            has_changed |= sum(window.update_table() for window in shown) > 0
            lacking = [window for window in shown if not window.is_complete]
            urgent = [w for w in lacking if (is_still or w.has_holes) and w.is_seen]
            if not urgent:
                break
            for window in urgent:  # whatever is queued for the background may be a long way off
                window.pyramid.pending.clear()
            for job in self._start_jobs(urgent, with_top=not is_still, in_background=False):
                if not self._finish(job, shown):
                    break
        lacking.sort(key=lambda window: not window.is_seen)
        self._jobs += itertools.islice(
            self._start_jobs(lacking), max(_MOST_JOBS - len(self._jobs), 0)
        )
        if has_changed or self._listed != (len(self._windows), shown, cameras):
            self._listed, tables = (len(self._windows), shown, cameras), self._tables
            self._tables = {
                c: tables.get(c) or DataTexture(self._context, np.float32) for c in cameras
            }
            self._copies = {key: each for key, each in self._copies.items() if key[1] in cameras}
            for camera, table in self._tables.items():
                self._write_table(table, [each for each in shown if each.camera == camera])

    @staticmethod
    def _choose_tiles(windows: list[Window]) -> None:
        for window in windows:
            window.wanted = window.pyramid.block(window.level, window.box, _MARGIN)
        total = sum(window.wanted.size for window in windows)
        while total > _MOST_WANTED:
            window = max(windows, key=lambda each: each.wanted.size)
            if (before := window.wanted).size == 1:
                return
            window.wanted = window.pyramid.block(before.level - 1, window.box, _MARGIN)
            total += window.wanted.size - before.size

    @staticmethod
    def _start_jobs(
        windows: list[Window], with_top: bool = True, in_background: bool = True
    ) -> Iterator[_Job]:
        """Starts jobs as they are taken. A raster's top tile comes first, to stand in for any."""
        for window in windows:
            pyramid, top = window.pyramid, _Block(window.pyramid.top, range(1), range(1))
            for wanted in [top] * with_top + [window.wanted]:
                while block := pyramid.missing(wanted):
                    yield pyramid, block, pyramid.draw(block, in_background)

    def _finish(self, job: _Job, shown: list[Window]) -> bool:
        """Waits for a job and stores its tiles. False if it gave none."""
        pyramid, block, future = job
        pyramid.pending.difference_update(block.tiles())
        if future.cancelled():
            return False
        try:
            pixels = future.result()
        except Invalid as error:
            for other, _, queued in self._jobs:
                if other is pyramid:
                    queued.cancel()
            if block.level <= 0:
                raise error.at(pyramid.raster.origin) from None
            # Only the enlargement was too much, so it is shown less sharply.
            pyramid.finest = min(pyramid.finest, block.level // 2)
            pyramid.top = min(pyramid.top, pyramid.finest)
            return False
        # Keep about as many tiles again as are wanted, for when the view comes back.
        kept = max(2 * sum(window.wanted.size for window in shown), _FEWEST_KEPT)
        if len(self._free) < block.size and len(self._ages) + block.size > min(kept, _MOST_TILES):
            self._evict(shown)
        for tile in set(block.tiles()) - pyramid.slots.keys():
            x, y = (tile[1] - block.columns.start) * _TILE, (tile[2] - block.rows.start) * _TILE
            texels, slot = pixels[y : y + _SLOT, x : x + _SLOT].tobytes(), _CLEAR
            if texels.strip(b"\0"):
                if not self._free:
                    self._grow()
                row, column = divmod(slot := self._free.pop(), _SLOTS_ACROSS)
                self._texture.write(texels, (column * _SLOT, row * _SLOT, _SLOT, _SLOT))
            pyramid.slots[tile], self._ages[pyramid, tile] = slot, None
        pyramid.version += 1
        return True

    def _evict(self, shown: list[Window]) -> None:
        """Frees the oldest tiles that are not wanted, and then stand-ins if that is not enough."""
        wanted = {(w.pyramid, t) for w in shown for t in (*w.wanted.tiles(), (w.pyramid.top, 0, 0))}
        used = {(window.pyramid, tile) for window in shown for tile in window.used}
        spare = sorted((each for each in self._ages if each not in wanted), key=used.__contains__)
        for pyramid, tile in spare[: 2 * _BLOCK**2]:
            del self._ages[pyramid, tile]
            pyramid.version += 1
            if (slot := pyramid.slots.pop(tile)) != _CLEAR:
                self._free.append(slot)

    def _grow(self) -> None:
        old = self._texture
        rows = old.height // _SLOT if old else 0
        size = _SLOTS_ACROSS * _SLOT, max(2 * rows, 2) * _SLOT
        if max(size) > self._context.info["GL_MAX_TEXTURE_SIZE"]:
            raise Invalid("Too many SVG filters, patterns and texts are in view. Group some.")
        self._texture = self._context.texture(size, 4)
        if old:
            target, source = map(self._context.framebuffer, (self._texture, old))
            target.use()  # or the window's scissor would clip the copy
            self._context.copy_framebuffer(target, source)
        self._free += reversed(range(rows * _SLOTS_ACROSS, size[1] // _SLOT * _SLOTS_ACROSS))

    def _write_table(self, table: DataTexture, shown: list[Window]) -> None:
        """Two texels for each window, and then the cells. One not shown has a clear cell."""
        headers = np.zeros((len(self._windows), 2, 4))
        headers[:, 0], address = (2 * len(headers), 1, 1, 0), 2 * len(headers) + 1
        for window in shown:
            headers[window.number] = window.table[:2]
            headers[window.number, 0, 0], address = address, address + len(window.table) - 2
        cells = (window.table[2:] for window in shown)
        table.write(np.vstack([headers.reshape(-1, 4), np.zeros(4), *cells]))
