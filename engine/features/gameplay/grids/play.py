"""Moves on a board, and questions about it. A square here is column + row * 1j."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.gameplay.grids.board import Board, Steps
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, event, function
from engine.schema.field_types import ListType, Selector
from engine.schema.values import wrong_type
from engine.world.entities import Entity, record
from engine.world.operations import whole
from engine.world.world import Event, by_age

_EDGE = -1
_FURTHEST = 4096  # steps that room() counts


def _obstacles(board: Board, piece: Entity, turn: int) -> Callable[[complex], int | None]:
    """For any shift: the row of something in the way, or the edge, or None."""
    squares, own = board.squares_of(board.parts(piece), turn).tolist(), record(piece).row
    grid = board.world.parents.cells[own]
    size, taken = board.grids["size"].cells[grid], board.taken

    def obstacle(shift: complex) -> int | None:
        for square in (each + shift for each in squares):
            if others := [row for row in taken.get((grid, square), ()) if row != own]:
                return min(others, key=board.world.serials.cells.__getitem__)
            if size and not (0 <= square.real < size[0] and 0 <= square.imag < size[1]):
                return _EDGE
        return None

    return obstacle


@event(needs="cell")
class Moved:
    """A `<move>` has moved or turned it."""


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
    """Further `[columns, rows]` to try adding, in order, if it does not fit."""
    target: Targets = None
    """What to move. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        if any(not isinstance(each, list) or len(each) != 2 for each in self.nudges or ()):
            raise wrong_type("a list of pairs, such as [[1, 0], [-1, 0]]", self.nudges)
        nudges = [0, *(complex(*map(whole, each)) for each in self.nudges or ())]
        shifts = [complex(self.columns, self.rows) + nudge for nudge in nudges]
        for piece in context.subjects(self.target):
            obstacle = _obstacles(scene.resource(Board).current(), piece, self.turn)
            own, shift = record(piece), next((s for s in shifts if obstacle(s) is None), None)
            if shift is None:
                row = obstacle(shifts[0])
                other = None if row in (None, _EDGE) else scene.world.records[row or 0]
                scene.world.events.append(Event("blocked", [own], other))
                continue
            scene.resource(Board).shift(own.row, shift, self.turn)
            scene.world.events.append(Event("moved", [own]))


@function
def fits(
    scene: SceneInstance, piece: Entity, columns: Steps = 0, rows: Steps = 0, turn: Steps = 0
) -> bool:
    """Whether a `<cell>` or a piece could make this `<move>`."""
    return _obstacles(scene.resource(Board).current(), piece, turn)(complex(columns, rows)) is None


@function
def room(scene: SceneInstance, piece: Entity, columns: Steps, rows: Steps) -> float:
    """How many times in a row it could make this `<move>`, up to 4,096."""
    obstacle, step = _obstacles(scene.resource(Board).current(), piece, 0), complex(columns, rows)
    blocked = (n for n in range(_FURTHEST) if obstacle(step * (n + 1)) is not None)
    return float(next(blocked, _FURTHEST))


@function
def occupant(
    scene: SceneInstance, grid: Entity, column: Steps, row: Steps, selector: Selector
) -> Entity | None:
    """The oldest of a selector that is on a square of a grid, or has a part there; or none."""
    board, records = scene.resource(Board).current(), scene.world.records
    here = (board.boards == board.grid(grid).row) & (board.squares == complex(column, row))
    here &= ~board.is_piece
    found = sorted((records[each] for each in (*board.rows[here], *board.wholes[here])), key=by_age)
    return next((each.handle for each in found if selector in each.archetype.selectors), None)


def _settled(board: Board, grid: Entity) -> Any:
    return (board.boards == board.grid(grid).row) & board.is_solid & ~board.is_part


@function
def in_row(scene: SceneInstance, grid: Entity, row: Steps) -> list[Entity]:
    """The solid cells in a row of a grid, apart from pieces, from left to right."""
    board = scene.resource(Board).current()
    at = np.flatnonzero(_settled(board, grid) & (board.squares.imag == row))
    at = at[np.argsort(board.squares.real[at], kind="stable")]
    return [scene.world.records[each].handle for each in board.rows[at]]


@function
def full_rows(scene: SceneInstance, grid: Entity) -> list[float]:
    """The numbers of the rows with a solid cell on every square, apart from pieces."""
    board = scene.resource(Board).current()
    squares = np.unique(board.squares[_settled(board, grid)])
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
    target: Targets = None
    """The grid. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for grid in context.subjects(self.target):
            board = scene.resource(Board).current()
            rows, column = board.rows[_settled(board, grid)], board.cells["row"]
            levels, gone = column.array[rows], np.array(sorted(set(map(whole, self.rows))), int)
            size = board.grids["size"].cells[record(grid).row]
            if size and len(gone) and gone[-1] >= size[1]:
                raise Invalid(f"There is no row {gone[-1]}: the last is {size[1] - 1}.")
            is_gone, drops = np.isin(levels, gone), len(gone) - np.searchsorted(gone, levels)
            falls = ~is_gone & (drops > 0)
            column.write(rows[falls], (levels + drops)[falls])
            scene.world.destroy([scene.world.records[row] for row in rows[is_gone]])
