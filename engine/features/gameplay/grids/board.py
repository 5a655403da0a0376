"""`<grid>` and `<cell>`, and the index of which square each entity is on.

A square is a complex number: column + row * 1j. A *piece* is a cell whose children, its *parts*,
are cells too, such as a Tetris shape. Beware that `rows` are entities' rows in the world's columns,
and not rows of a grid.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import esper
import numpy as np

from engine.errors import Invalid
from engine.runtime.scene import SceneInstance
from engine.runtime.tweens import Tweens
from engine.saving.validation import entities_with, rows_in
from engine.schema.decorators import saved, system
from engine.schema.field_types import Amount, BoundedItemsType, ItemsType, Number, Pair, WholeNumber
from engine.schema.spec import INTERNAL
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import Entity, Record, record

Steps = Annotated[int, WholeNumber(-1_000_000, 1_000_000)]
CellSize = Annotated[
    tuple[float, ...],
    BoundedItemsType(Number(0.001), label="a side, or width and height", max_count=2),
]
# The entity rows of the solid occupants, by the grid's entity row and the square.
Occupancy = dict[tuple[int, complex], list[int]]
_QUARTER_TURNS = np.array([1, 1j, -1, -1j])
_POSITION_FIELDS = ("column", "row", "turn", "pivot")
INDEXED_FIELDS = (*_POSITION_FIELDS, "solid", "is_piece")  # those of `<cell>` that `Board` reads
_SQUARES_PER_ROW = 2**26  # more than a part's column can span, so that each square has its own key


@component
class Grid:
    """A board for children that have a `<cell>`. Its top left corner is at the entity."""

    size: (
        Annotated[tuple[int, int], ItemsType(WholeNumber(1, 4096), 2, "columns and rows")] | None
    ) = None
    """Columns and rows. Nothing moves beyond them. When absent, the board has no edges."""
    cell: CellSize = (32,)
    """The size of a square, in pixels."""
    glide: Amount = 0
    """Seconds that a moved cell takes to slide to its new square."""


def _place_new_cells(records: list[Record]) -> None:
    """Positions cells as they are created, since their `start` rules run before `PlaceCells`."""
    parent, world = records[0].parent, records[0].world
    grids, cells = world.store(Grid), world.store(Cell)
    is_part = parent is not None and cells.has(parent.row) and not grids.has(parent.row)
    grid = parent.parent if parent and is_part else parent
    if not (grid and grids.has(grid.row)):
        return
    for cell in records:
        square = offset_in_piece(cell) if is_part else local_square(cell) + 0.5 + 0.5j
        position = in_pixels(square, grids["cell"].cells[grid.row])
        world.transform["x"].put(cell.row, position.real)
        world.transform["y"].put(cell.row, position.imag)


@component(parent_has=("grid", "cell"), on_create=_place_new_cells)
class Cell:
    """Puts a child of a `<grid>` on a square. If its own children have one, it is a piece."""

    column: Steps = 0
    """From 0 at the left. For a part of a piece, it is relative to the piece."""
    row: Steps = 0
    """From 0 at the top."""
    solid: bool = True
    """False lets others move onto it."""
    turn: Steps = 0
    """For a piece: quarter turns clockwise."""
    pivot: Annotated[tuple[float, float], ItemsType(Number(), 2, "column and row")] = (0, 0)
    """For a piece: the point that its parts turn about. `<lay>` sets it to the art's middle."""
    is_piece: Annotated[bool, INTERNAL] = False
    place: Annotated[Pair | None, INTERNAL] = None  # the `x` and `y` that it was last moved towards


def in_pixels(square: complex, cell_size: tuple[float, ...]) -> complex:
    return complex(square.real * cell_size[0], square.imag * cell_size[-1])


def _rotated(offsets: Any, pivots: Any, turns: Any) -> Any:
    exact = (offsets - pivots) * _QUARTER_TURNS[turns % 4] + pivots
    return np.floor(exact.real) + 1j * np.floor(exact.imag)


def local_square(cell: Record) -> complex:
    fields = cell.world.store(Cell).views[cell.row]
    return complex(fields.column, fields.row)


def offset_in_piece(part: Record) -> complex:
    """A part's offset from its piece's square, after the piece's rotation."""
    assert part.parent
    piece = part.world.store(Cell).views[part.parent.row]
    return complex(_rotated(local_square(part), complex(*piece.pivot), piece.turn))


@saved
class Board:
    """Every cell of every grid, as parallel arrays with one item for each of `rows`."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.cells, self.grids = scene.world.store(Cell), scene.world.store(Grid)
        self._moved = self.cells.watch(*_POSITION_FIELDS)
        self.world.parents.watchers.append(self._moved)
        self._resized = self.grids.watch("cell")
        # The rows in `_moved` and `_resized` when the game was saved.
        self._saved_changes: tuple[list[int], list[int]] = [], []
        self._sources: list[Any] = [self.cells.group, self.grids.group, self.world.parents]
        self._sources += [self.cells[name] for name in INDEXED_FIELDS]
        self._version: object = None

    def _versions(self) -> object:
        return [source.version for source in self._sources]

    def refresh(self) -> "Board":
        if self._versions() != self._version:
            self._rebuild(self.cells.group.rows)
            self._version = self._versions()
        return self

    def _rebuild(self, rows: Rows) -> None:
        cells, parents, grids = self.cells, self.world.parents.array, self.grids.group.rows
        self.rows = rows
        self.is_part = self._is_among(parents[rows], rows) & ~self._is_among(parents[rows], grids)
        self.owners = np.where(self.is_part, parents[rows], rows)  # a part's piece, or else itself
        self.grid_rows = parents[self.owners]
        for row in rows[~self._is_among(self.grid_rows, grids)][:1].tolist():
            problem = Invalid("A <cell> belongs to a child of a <grid>, or to a child of that.")
            raise self.world.records[row].located_error(problem)
        self.is_piece = (
            self._is_among(rows, self.owners[self.is_part]) | cells["is_piece"].array[rows]
        )
        self.local_squares = cells["column"].array[rows] + 1j * cells["row"].array[rows]
        # The square of each cell's owner.
        self.origins = cells["column"].array[self.owners] + 1j * cells["row"].array[self.owners]
        self.squares = self.squares_of(np.arange(len(rows)))
        solid = cells["solid"].array
        self.is_solid = solid[rows] & solid[self.owners] & ~self.is_piece
        self._occupancy: Occupancy | None = None
        self._occupants: dict[tuple[int, str], tuple[Any, Rows]] = {}  # by grid and selector

    def _is_among(self, rows: Rows, members: Any) -> Any:
        """A faster `np.isin`, for rows. -1, which is no parent, is among nothing."""
        is_member = np.zeros(len(self.world.records) + 1, bool)
        is_member[members] = True
        return is_member[rows]

    def _occupied(self, indices: Any) -> Iterator[tuple[int, complex, int]]:
        indices = indices[self.is_solid[indices]]
        return zip(
            *(a[indices].tolist() for a in (self.grid_rows, self.squares, self.owners)), strict=True
        )

    @property
    def occupancy(self) -> Occupancy:
        if self._occupancy is None:
            self._occupancy = defaultdict(list)
            for grid, square, owner in self._occupied(np.arange(len(self.rows))):
                self._occupancy[grid, square].append(owner)
        return self._occupancy

    def occupants(self, grid: int, selector: str, column: Any, row: Any) -> Any:
        """The entity row of the selector's oldest entity on a square, or -1. Takes arrays too."""
        if (grid, selector) not in self._occupants:
            self._occupants[grid, selector] = self._sorted_by_square(grid, selector)
        keys, rows = self._occupants[grid, selector]
        key = row * _SQUARES_PER_ROW + column
        at = keys.searchsorted(key)
        if isinstance(key, int):
            return rows.item(at) if keys.item(at) == key else -1
        return np.where(keys[at] == key, rows[at], -1)

    def _sorted_by_square(self, grid: int, selector: str) -> tuple[Any, Rows]:
        """Sorted square keys and their entity rows, oldest first, and a sentinel at the end."""
        indices = np.flatnonzero((self.grid_rows == grid) & ~self.is_piece)
        parts = indices[self.is_part[indices]]
        rows = np.concatenate([self.rows[indices], self.owners[parts]])
        matches = self._is_among(rows, self.world.groups[selector].rows)
        rows, squares = rows[matches], self.squares[np.concatenate([indices, parts])[matches]]
        keys = (squares.imag * _SQUARES_PER_ROW + squares.real).astype(np.int64)
        order = np.lexsort((self.world.serials.array[rows], keys))
        return np.append(keys[order], np.iinfo(np.int64).max), np.append(rows[order], -1)

    def move(self, owner: int, offset: complex, turn: int) -> None:
        """Moves and turns a piece or a cell, updating the arrays in place to avoid a rebuild."""
        indices, cells, occupancy = np.flatnonzero(self.owners == owner), self.cells, self.occupancy
        for grid, square, _ in self._occupied(indices):
            occupancy[grid, square].remove(owner)
        self.origins[indices] += offset
        cells["column"].set(owner, self.origins[indices[0]].real)
        cells["row"].set(owner, self.origins[indices[0]].imag)
        cells["turn"].put(owner, (cells["turn"].cells[owner] + turn) % 4)
        self.squares[indices] = self.squares_of(indices)
        for grid, square, _ in self._occupied(indices):
            occupancy[grid, square].append(owner)
        rows = self.rows[indices].tolist() if offset or turn else []
        moved = [self.world.records[row].archetype for row in rows]
        selectors = frozenset().union(*(each.selectors for each in moved))
        self._occupants = {k: v for k, v in self._occupants.items() if k[1] not in selectors}
        self._version = self._versions()

    def squares_of(self, indices: Any, turn: int = 0) -> Any:
        """The squares of some cells, if their pieces made `turn` more quarter turns."""
        squares, is_part = self.origins[indices], self.is_part[indices]
        if len(pieces := self.owners[indices][is_part]):
            pivots = np.array([complex(*self.cells["pivot"].cells[row]) for row in pieces])
            turns = self.cells["turn"].array[pieces] + turn
            squares[is_part] += _rotated(self.local_squares[indices][is_part], pivots, turns)
        return squares

    def grid(self, entity: Entity) -> Record:
        if not self.grids.has((found := record(entity)).row):
            raise Invalid(f"'{found.label}' has no <grid>.")
        return found

    def parts(self, entity: Entity) -> Any:
        """The indices in `rows` of a piece's parts, or of a single cell."""
        found = record(entity)
        is_owned = self.owners == found.row
        if not is_owned.any():
            if not found.alive:
                raise found.missing_error()
            is_part = found.row in self.rows
            problem = "is a part of a piece. Use its parent" if is_part else "is on no grid yet"
            raise Invalid(f"'{found.label}' {problem}.")
        return np.flatnonzero(is_owned & ~self.is_piece)

    def place(self) -> None:
        """Sets or tweens the `x` and `y` of the cells whose squares have changed."""
        if not (self._moved or self._resized):
            return
        world, rows, last_positions = self.world, self.refresh().rows, self.cells["place"]
        # A piece remains a piece after losing all its parts.
        self.cells["is_piece"].array[rows] = self.is_piece
        indices = np.flatnonzero(self._needs_placing())
        self._moved.clear()
        self._resized.clear()
        glides = self.grids["glide"].array[self.grid_rows[indices]].tolist()
        positions = self._positions(indices)
        for row, position, glide in zip(rows[indices].tolist(), positions, glides, strict=True):
            ticks = world.ticks_in(glide) if glide and last_positions.cells[row] else 0
            last_positions.put(row, position)
            for name, end in zip("xy", position, strict=True):
                self.scene.resource(Tweens).start(
                    world.records[row], name, end, ticks, 1, "out", False
                )

    def _needs_placing(self) -> Any:
        moved = list(self._moved)
        is_moved = self._is_among(self.rows, moved) | self._is_among(self.owners, moved)
        return is_moved | self._is_among(self.grid_rows, list(self._resized))

    def _positions(self, indices: Any) -> list[tuple[float, float]]:
        # A part is positioned relative to its piece; anything else at the middle of its square.
        origins = np.where(self.is_part[indices], self.origins[indices], -0.5 - 0.5j)
        squares = (self.squares[indices] - origins).tolist()
        sizes = self.grids["cell"].array[self.grid_rows[indices]].tolist()
        return [(point.real, point.imag) for point in map(in_pixels, squares, sizes)]

    @property
    def state(self) -> dict[str, list[Record]] | None:
        """The cells and grids that have changed since the last `place`."""
        records, last_positions = self.world.records, self.cells["place"].cells
        moved = entities_with(self.cells, self._moved, records)
        moved = [each for each in moved if last_positions[each.row]]
        resized = entities_with(self.grids, self._resized, records)
        return {"moved": moved, "resized": resized} if moved or resized else None

    def restore(self, state: dict[str, list[Record]]) -> None:
        moved = rows_in(self.cells, state["moved"])
        self._saved_changes = moved, rows_in(self.grids, state["resized"])

    def resume(self) -> None:
        """After a restore, marks only the cells that were waiting to be placed or were edited."""
        for changed, rows in zip((self._moved, self._resized), self._saved_changes, strict=True):
            changed.clear()
            changed.update(rows)
        indices = np.flatnonzero(~self.refresh()._needs_placing())
        last_positions = self.cells["place"].cells
        positions = zip(self.rows[indices].tolist(), self._positions(indices), strict=True)
        self._moved.update(row for row, position in positions if last_positions[row] != position)


@system(stage="late", needs=Cell)
class PlaceCells(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Board).place()


@system(stage="update", needs=Cell)
class PlaceCellsBeforeMotion(PlaceCells):
    pass


@system(stage="opening", needs=Cell)
class PlaceCellsAtStart(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        board = scene.resource(Board)
        (board.resume if scene.world.is_restored else board.place)()
