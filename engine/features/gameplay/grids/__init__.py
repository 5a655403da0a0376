"""Board games: grids, the cells and pieces that move on them, and layouts written as text art."""

from engine.features.gameplay.grids.board import (
    Board,
    Cell,
    Grid,
    PlaceCells,
    PlaceCellsAtStart,
    PlaceCellsBeforeMotion,
)
from engine.features.gameplay.grids.moves import (
    Blocked,
    Collapse,
    Move,
    Moved,
    fits,
    full_rows,
    in_row,
    occupant,
    room,
)
from engine.features.gameplay.grids.text_art import Lay, Lay_, Stamp

__all__ = [
    "Blocked",
    "Board",
    "Cell",
    "Collapse",
    "Grid",
    "Lay",
    "Lay_",
    "Move",
    "Moved",
    "PlaceCells",
    "PlaceCellsAtStart",
    "PlaceCellsBeforeMotion",
    "Stamp",
    "fits",
    "full_rows",
    "in_row",
    "occupant",
    "room",
]
