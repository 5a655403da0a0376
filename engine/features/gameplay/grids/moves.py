"""Actions that move cells on a grid, and functions that query it. A square is column + row * 1j."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.gameplay.grids.board import INDEXED_FIELDS, Board, Steps
from engine.runtime.batches import Batch
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, event, function, query
from engine.schema.field_types import ListType, Selector, Whole
from engine.schema.values import wrong_type
from engine.world.entities import Entity, record
from engine.world.operations import whole_number
from engine.world.world import Event

_EDGE = -1
_MOST_STEPS = 4096  # that `room` counts


def _obstacle_finder(board: Board, piece: Entity, turn: int) -> Callable[[complex], int | None]:
    """A function that tests a move by an offset. It gives the blocker's row, `_EDGE` or None."""
    squares, piece_row = board.squares_of(board.parts(piece), turn).tolist(), record(piece).row
    grid = board.world.parents.cells[piece_row]
    size, occupancy = board.grids["size"].cells[grid], board.occupancy

    def obstacle_at(offset: complex) -> int | None:
        for square in (each + offset for each in squares):
            if others := [row for row in occupancy.get((grid, square), ()) if row != piece_row]:
                return min(others, key=board.world.serials.cells.__getitem__)
            if size and not (0 <= square.real < size[0] and 0 <= square.imag < size[1]):
                return _EDGE
        return None

    return obstacle_at


@event(needs="cell")
class Moved:
    """A `<move>` has moved or turned the entity."""


@event(has_other=True, needs="cell")
class Blocked:
    """A `<move>` did not fit. `other` is what was in the way, or none for the edge."""


@action(needs="cell")
class Move:
    """Moves and turns a `<cell>` or a piece, if it then fits on its grid."""

    columns: Steps = 0
    """To the right."""
    rows: Steps = 0
    """Downwards."""
    turn: Steps = 0
    """Quarter turns clockwise."""
    nudges: Annotated[list[Any], ListType()] | None = None
    """Extra `[columns, rows]` offsets to try, in order, if the move does not fit (wall kicks)."""
    target: Targets | None = None
    """What to move. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        if any(not isinstance(each, list) or len(each) != 2 for each in self.nudges or ()):
            raise wrong_type("a list of pairs, such as [[1, 0], [-1, 0]]", self.nudges)
        nudges = [0, *(complex(*map(whole_number, each)) for each in self.nudges or ())]
        offsets = [complex(self.columns, self.rows) + nudge for nudge in nudges]
        for piece in context.subjects(self.target):
            obstacle_at = _obstacle_finder(scene.resource(Board).refresh(), piece, self.turn)
            moved = record(piece)
            offset = next((s for s in offsets if obstacle_at(s) is None), None)
            if offset is None:
                row = obstacle_at(offsets[0])
                other = None if row in (None, _EDGE) else scene.world.records[row or 0]
                scene.world.events.append(Event("blocked", [moved], other))
                continue
            scene.resource(Board).move(moved.row, offset, self.turn)
            scene.world.events.append(Event("moved", [moved]))


@function
def fits(
    scene: SceneInstance, piece: Entity, columns: Steps = 0, rows: Steps = 0, turn: Steps = 0
) -> bool:
    """Whether a `<cell>` or a piece could make this `<move>`."""
    obstacle_at = _obstacle_finder(scene.resource(Board).refresh(), piece, turn)
    return obstacle_at(complex(columns, rows)) is None


@function
def room(scene: SceneInstance, piece: Entity, columns: Steps, rows: Steps) -> Whole:
    """How many times in succession a piece could make this `<move>`, up to 4,096."""
    obstacle_at = _obstacle_finder(scene.resource(Board).refresh(), piece, 0)
    step = complex(columns, rows)
    blocked = (n for n in range(_MOST_STEPS) if obstacle_at(step * (n + 1)) is not None)
    return float(next(blocked, _MOST_STEPS))


def _occupant_on_batch(batch: Batch, grid: Any, column: Any, row: Any, selector: str) -> Any:
    grid = batch.same_for_all(batch.entities(batch.index) if grid is batch else grid, "the grid")
    for name in INDEXED_FIELDS:
        batch.transaction.see(f"cell.{name}", slice(None))
    batch.require_unwritten("occupant")
    board = batch.scene.resource(Board).refresh()
    batch.transaction.see_group(board.cells.group)
    squares = (np.asarray(each, np.int64).reshape(-1) for each in (column, row))
    return batch.entities(board.occupants(board.grid(grid).row, selector, *squares))


@query(on_batch=_occupant_on_batch)
def occupant(
    scene: SceneInstance, grid: Entity, column: Steps, row: Steps, selector: Selector
) -> Entity | None:
    """The oldest of a selector that is on a square of a grid, or has a part there; or none."""
    board = scene.resource(Board).refresh()
    found = board.occupants(board.grid(grid).row, selector, column, row)
    return scene.world.records[found].handle if found >= 0 else None


def _is_single_solid(board: Board, grid: Entity) -> Any:
    """A mask of the grid's solid cells that are not part of a piece."""
    return (board.grid_rows == board.grid(grid).row) & board.is_solid & ~board.is_part


@function
def in_row(scene: SceneInstance, grid: Entity, row: Steps) -> list[Entity]:
    """The solid cells in a row of a grid, apart from pieces, from left to right."""
    board = scene.resource(Board).refresh()
    indices = np.flatnonzero(_is_single_solid(board, grid) & (board.squares.imag == row))
    indices = indices[np.argsort(board.squares.real[indices], kind="stable")]
    return [scene.world.records[each].handle for each in board.rows[indices]]


@function
def full_rows(scene: SceneInstance, grid: Entity) -> list[float]:
    """The numbers of the rows with a solid cell on every square, apart from pieces."""
    board = scene.resource(Board).refresh()
    squares = np.unique(board.squares[_is_single_solid(board, grid)])
    if (size := board.grids["size"].cells[record(grid).row]) is None:
        raise Invalid("A row can be full only in a <grid> that has a 'size'.")
    inside = (squares.real >= 0) & (squares.real < size[0])
    rows, counts = np.unique(squares.imag[inside], return_counts=True)
    return list(rows[counts == size[0]].tolist())


@action(needs="grid")
class Collapse:
    """Destroys the solid cells in some rows of a grid, apart from pieces, and drops those above."""

    rows: Annotated[list[Any], ListType()]
    """The rows' numbers, such as `{full_rows(self)}`."""
    target: Targets | None = None
    """The grid. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for grid in context.subjects(self.target):
            board = scene.resource(Board).refresh()
            rows, column = board.rows[_is_single_solid(board, grid)], board.cells["row"]
            cell_rows = column.array[rows]
            removed = np.array(sorted(set(map(whole_number, self.rows))), int)
            size = board.grids["size"].cells[record(grid).row]
            if size and len(removed) and removed[-1] >= size[1]:
                raise Invalid(f"There is no row {removed[-1]}: the last is {size[1] - 1}.")
            is_removed = np.isin(cell_rows, removed)
            drops = len(removed) - np.searchsorted(removed, cell_rows)
            falls = ~is_removed & (drops > 0)
            column.write(rows[falls], (cell_rows + drops)[falls])
            scene.world.destroy([scene.world.records[row] for row in rows[is_removed]])
