"""Which square each entity is on. A square here is a complex number: column + row * 1j."""

from typing import Annotated, Any

import esper
import numpy as np

from engine.declare.kinds import Amount, Number, Several, Whole
from engine.declare.marks import system
from engine.errors import Invalid
from engine.logic.simulation import Simulation
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import Entity, Record, record

Steps = Annotated[int, Whole(-1_000_000, 1_000_000)]
Side = Annotated[float, Number(0.001)]
_QUARTERS = np.array([1, 1j, -1, -1j])
_PLACE = ("column", "row", "turn", "pivot")


@component
class Grid:
    """A board for children that have a `<cell>`. Its top left corner is at the entity."""

    size: Annotated[tuple[int, int], Several(Whole(1, 4096), 2, "columns and rows")] | None = None
    """Nothing moves beyond it. Without one, the board has no edges."""
    cell: Side = 32
    """The side of a square, in pixels."""
    glide: Amount = 0
    """Seconds in which what has moved slides to its new square."""


@component
class Cell:
    """Puts a child of a `<grid>` on a square. If its own children have one, it is a piece."""

    column: Steps = 0
    """From 0 at the left. For a part of a piece, from the piece's own."""
    row: Steps = 0
    """From 0 at the top."""
    solid: bool = True
    """False lets others move onto it."""
    symbol: str = ""
    """The character that `<lay>` made it from."""
    turn: Steps = 0
    """For a piece: quarter turns clockwise."""
    pivot: Annotated[tuple[float, float], Several(Number(), 2, "column and row")] = (0, 0)
    """For a piece: what its parts turn about. `<lay>` makes it the middle of the art."""


def _turned(offsets: Any, pivots: Any, turns: Any) -> Any:
    exact = (offsets - pivots) * _QUARTERS[turns % 4] + pivots
    return np.floor(exact.real) + 1j * np.floor(exact.imag)


class Board:
    """Every cell of every grid, as arrays that run alongside `rows`."""

    def __init__(self, game: Simulation) -> None:
        self.game, self.world = game, game.world
        self.cells, self.grids = game.world.store(Cell), game.world.store(Grid)
        self._moved = self.cells.watch(*_PLACE)
        self.world.parents.watchers.append(self._moved)
        self._resized = self.grids.watch("cell")
        self._placed: dict[int, int] = {}  # by row: the serial of the last one there
        self._version: object = None

    def current(self) -> "Board":
        cells = self.cells
        version = (
            cells.group.version,
            [each.version for each in (self.world.parents, *cells.columns)],
        )
        if version != self._version:
            self._survey(cells.group.rows)
            self._version = version
        return self

    def _survey(self, rows: Rows) -> None:
        cells, parents = self.cells, self.world.parents.array
        self.rows, self.is_part = rows, np.isin(parents[rows], rows)
        self.wholes = np.where(self.is_part, parents[rows], rows)
        self.boards = parents[self.wholes]
        for row in rows[~np.isin(self.boards, self.grids.group.rows)][:1].tolist():
            problem = Invalid("A <cell> belongs to a child of a <grid>, or to a child of that.")
            raise self.world.records[row].failure(problem)
        self.is_piece = np.isin(rows, self.wholes[self.is_part])
        self.own = cells["column"].array[rows] + 1j * cells["row"].array[rows]
        self.origins = cells["column"].array[self.wholes] + 1j * cells["row"].array[self.wholes]
        self.squares = self.squares_of(np.arange(len(rows)))
        solid = cells["solid"].array
        self.is_solid = solid[rows] & solid[self.wholes] & ~self.is_piece

    def squares_of(self, at: Any, turn: int = 0) -> Any:
        """Where some would be, with their pieces turned further."""
        squares, is_part = self.origins[at], self.is_part[at]
        if len(pieces := self.wholes[at][is_part]):
            pivots = np.array([complex(*self.cells["pivot"].cells[row]) for row in pieces])
            turns = self.cells["turn"].array[pieces] + turn
            squares[is_part] += _turned(self.own[at][is_part], pivots, turns)
        return squares

    def grid(self, entity: Entity) -> Record:
        if not self.grids.has((found := record(entity)).row):
            raise Invalid(f"'{found.label}' has no <grid>.")
        return found

    def parts(self, entity: Entity) -> Any:
        """The positions in `rows` of what covers squares for a piece, or for a single cell."""
        found = record(entity)
        if not len(at := np.flatnonzero((self.wholes == found.row) & ~self.is_piece)):
            is_part = found.alive and self.cells.has(found.row)
            lack = "is a part of a piece. Use its parent" if is_part else "is on no grid"
            raise Invalid(f"'{found.label}' {lack}.")
        return at

    def place(self) -> None:
        """Brings `x` and `y` to where the squares are."""
        if not (self._moved or self._resized):
            return
        world, rows, moved = self.world, self.current().rows, list(self._moved)
        is_due = np.isin(rows, moved) | np.isin(self.wholes, moved)
        at = np.flatnonzero(is_due | np.isin(self.boards, list(self._resized)))
        self._moved.clear()
        self._resized.clear()
        squares = self.squares[at] - np.where(self.is_part[at], self.origins[at], -0.5 - 0.5j)
        places = squares * self.grids["cell"].array[self.boards[at]]
        glides = self.grids["glide"].array[self.boards[at]]
        for row, place, glide in zip(
            *(a.tolist() for a in (rows[at], places, glides)), strict=True
        ):
            own = world.records[row]
            ticks = world.ticks_in(glide) if glide and self._placed.get(row) == own.serial else 0
            self._placed[row] = own.serial
            for name, end in (("x", place.real), ("y", place.imag)):
                self.game.tweens.start(own, name, end, ticks, 1, "out", False)


@system(stage="late", needs=Cell)
class Placing(esper.Processor):
    priority = 1  # before the camera

    def process(self, game: Simulation) -> None:
        game.resource(Board).place()


@system(stage="opening", needs=Cell)
class PlacingAtFirst(Placing):
    pass
