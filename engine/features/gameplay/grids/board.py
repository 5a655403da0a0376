"""Which square each entity is on. A square here is a complex number: column + row * 1j."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import esper
import numpy as np

from engine.errors import Invalid
from engine.runtime.scene import SceneInstance
from engine.runtime.tweens import Tweens
from engine.saving.validation import holders, rows_in
from engine.schema.decorators import saved, system
from engine.schema.field_types import Amount, ItemsType, Number, Pair, SomeItemsType, WholeNumber
from engine.schema.spec import KEPT
from engine.world.columns import Rows
from engine.world.components import component
from engine.world.entities import Entity, Record, record

Steps = Annotated[int, WholeNumber(-1_000_000, 1_000_000)]
Sides = Annotated[
    tuple[float, ...],
    SomeItemsType(Number(0.001), label="a side, or width and height", max_count=2),
]
Taken = dict[tuple[int, complex], list[int]]  # by grid and square: the rows of what is solid there
_QUARTERS = np.array([1, 1j, -1, -1j])
_PLACE = ("column", "row", "turn", "pivot")


@component
class Grid:
    """A board for children that have a `<cell>`. Its top left corner is at the entity."""

    size: (
        Annotated[tuple[int, int], ItemsType(WholeNumber(1, 4096), 2, "columns and rows")] | None
    ) = None
    """Nothing moves beyond it. Without one, the board has no edges."""
    cell: Sides = (32,)
    """The size of a square, in pixels."""
    glide: Amount = 0
    """Seconds in which what has moved slides to its new square."""


def _place_new_cells(records: list[Record]) -> None:
    """Places them at once, since `start` comes before the board next looks."""
    parent, world = records[0].parent, records[0].world
    grids, cells = world.store(Grid), world.store(Cell)
    is_part = parent is not None and cells.has(parent.row) and not grids.has(parent.row)
    grid = parent.parent if parent and is_part else parent
    if not (grid and grids.has(grid.row)):
        return
    for own in records:
        square = offset_in_piece(own) if is_part else own_square(own) + 0.5 + 0.5j
        at = in_pixels(square, grids["cell"].cells[grid.row])
        world.transform["x"].put(own.row, at.real)
        world.transform["y"].put(own.row, at.imag)


@component(parent_has=("grid", "cell"), on_create=_place_new_cells)
class Cell:
    """Puts a child of a `<grid>` on a square. If its own children have one, it is a piece."""

    column: Steps = 0
    """From 0 at the left. For a part of a piece, from the piece's own."""
    row: Steps = 0
    """From 0 at the top."""
    solid: bool = True
    """False lets others move onto it."""
    turn: Steps = 0
    """For a piece: quarter turns clockwise."""
    pivot: Annotated[tuple[float, float], ItemsType(Number(), 2, "column and row")] = (0, 0)
    """For a piece: what its parts turn about. `<lay>` makes it the middle of the art."""
    is_piece: Annotated[bool, KEPT] = False
    place: Annotated[Pair | None, KEPT] = None  # where `x` and `y` were last sent


def in_pixels(square: complex, sides: tuple[float, ...]) -> complex:
    return complex(square.real * sides[0], square.imag * sides[-1])


def _turned(offsets: Any, pivots: Any, turns: Any) -> Any:
    exact = (offsets - pivots) * _QUARTERS[turns % 4] + pivots
    return np.floor(exact.real) + 1j * np.floor(exact.imag)


def own_square(cell: Record) -> complex:
    own = cell.world.store(Cell).views[cell.row]
    return complex(own.column, own.row)


def offset_in_piece(part: Record) -> complex:
    """From its piece's square, as that is turned now."""
    assert part.parent
    piece = part.world.store(Cell).views[part.parent.row]
    return complex(_turned(own_square(part), complex(*piece.pivot), piece.turn))


@saved
class Board:
    """Every cell of every grid, as arrays that run alongside `rows`."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self.cells, self.grids = scene.world.store(Cell), scene.world.store(Grid)
        self._moved = self.cells.watch(*_PLACE)
        self.world.parents.watchers.append(self._moved)
        self._resized = self.grids.watch("cell")
        self._waiting: tuple[list[int], list[int]] = [], []  # those two sets, as a save had them
        self._version: object = None

    def _versions(self) -> object:
        columns = self.world.parents, *(self.cells[name] for name in (*_PLACE, "solid", "is_piece"))
        return self.cells.group.version, self.grids.group.version, [c.version for c in columns]

    def current(self) -> "Board":
        if self._versions() != self._version:
            self._survey(self.cells.group.rows)
            self._version = self._versions()
        return self

    def _survey(self, rows: Rows) -> None:
        cells, parents, grids = self.cells, self.world.parents.array, self.grids.group.rows
        self.rows = rows
        self.is_part = np.isin(parents[rows], rows) & ~np.isin(parents[rows], grids)
        self.wholes = np.where(self.is_part, parents[rows], rows)
        self.boards = parents[self.wholes]
        for row in rows[~np.isin(self.boards, grids)][:1].tolist():
            problem = Invalid("A <cell> belongs to a child of a <grid>, or to a child of that.")
            raise self.world.records[row].failure(problem)
        self.is_piece = np.isin(rows, self.wholes[self.is_part]) | cells["is_piece"].array[rows]
        self.own = cells["column"].array[rows] + 1j * cells["row"].array[rows]
        self.origins = cells["column"].array[self.wholes] + 1j * cells["row"].array[self.wholes]
        self.squares = self.squares_of(np.arange(len(rows)))
        solid = cells["solid"].array
        self.is_solid = solid[rows] & solid[self.wholes] & ~self.is_piece
        self._taken: Taken | None = None

    def _claims(self, at: Any) -> Iterator[tuple[int, complex, int]]:
        at = at[self.is_solid[at]]
        return zip(*(a[at].tolist() for a in (self.boards, self.squares, self.wholes)), strict=True)

    @property
    def taken(self) -> Taken:
        if self._taken is None:
            self._taken = defaultdict(list)
            for grid, square, whole in self._claims(np.arange(len(self.rows))):
                self._taken[grid, square].append(whole)
        return self._taken

    def shift(self, whole: int, by: complex, turn: int) -> None:
        """Makes a move, at far less cost than another survey."""
        at, cells, taken = np.flatnonzero(self.wholes == whole), self.cells, self.taken
        for grid, square, _ in self._claims(at):
            taken[grid, square].remove(whole)
        self.origins[at] += by
        cells["column"].set(whole, self.origins[at[0]].real)
        cells["row"].set(whole, self.origins[at[0]].imag)
        cells["turn"].put(whole, (cells["turn"].cells[whole] + turn) % 4)
        self.squares[at] = self.squares_of(at)
        for grid, square, _ in self._claims(at):
            taken[grid, square].append(whole)
        self._version = self._versions()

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
        is_own = self.wholes == found.row
        if not is_own.any():
            if not found.alive:
                raise found.absence()
            is_part = found.row in self.rows
            lack = "is a part of a piece. Use its parent" if is_part else "is on no grid yet"
            raise Invalid(f"'{found.label}' {lack}.")
        return np.flatnonzero(is_own & ~self.is_piece)

    def place(self) -> None:
        """Brings `x` and `y` to where the squares are."""
        if not (self._moved or self._resized):
            return
        world, rows, last = self.world, self.current().rows, self.cells["place"]
        self.cells["is_piece"].array[rows] = self.is_piece  # even once it has lost its parts
        at = np.flatnonzero(self._are_due())
        self._moved.clear()
        self._resized.clear()
        glides = self.grids["glide"].array[self.boards[at]].tolist()
        for row, place, glide in zip(rows[at].tolist(), self._places(at), glides, strict=True):
            ticks = world.ticks_in(glide) if glide and last.cells[row] else 0
            last.put(row, place)
            for name, end in zip("xy", place, strict=True):
                self.scene.resource(Tweens).start(
                    world.records[row], name, end, ticks, 1, "out", False
                )

    def _are_due(self) -> Any:
        moved = list(self._moved)
        is_moved = np.isin(self.rows, moved) | np.isin(self.wholes, moved)
        return is_moved | np.isin(self.boards, list(self._resized))

    def _places(self, at: Any) -> list[tuple[float, float]]:
        squares = self.squares[at] - np.where(self.is_part[at], self.origins[at], -0.5 - 0.5j)
        sides = self.grids["cell"].array[self.boards[at]].tolist()
        return [(place.real, place.imag) for place in map(in_pixels, squares.tolist(), sides)]

    @property
    def state(self) -> dict[str, list[Record]] | None:
        """What has been changed since it was placed."""
        records, last = self.world.records, self.cells["place"].cells
        moved = [each for each in holders(self.cells, self._moved, records) if last[each.row]]
        resized = holders(self.grids, self._resized, records)
        return {"moved": moved, "resized": resized} if moved or resized else None

    def restore(self, state: dict[str, list[Record]]) -> None:
        self._waiting = rows_in(self.cells, state["moved"]), rows_in(self.grids, state["resized"])

    def resume(self) -> None:
        """After a restore, only what was waiting to be placed, or has been edited, is due."""
        for changed, rows in zip((self._moved, self._resized), self._waiting, strict=True):
            changed.clear()
            changed.update(rows)
        at = np.flatnonzero(~self.current()._are_due())
        last = self.cells["place"].cells
        places = zip(self.rows[at].tolist(), self._places(at), strict=True)
        self._moved.update(row for row, place in places if last[row] != place)


@system(stage="late", needs=Cell)
class Placing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Board).place()


@system(stage="update", needs=Cell)
class PlacingBeforeMotion(Placing):
    pass


@system(stage="opening", needs=Cell)
class PlacingAtFirst(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        board = scene.resource(Board)
        (board.resume if scene.world.is_restored else board.place)()
