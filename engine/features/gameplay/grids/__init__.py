"""Boards, the pieces that move on them, and text art."""

from engine.features.gameplay.grids.art import Lay, Lay_, Stamp
from engine.features.gameplay.grids.board import (
    Board,
    Cell,
    Grid,
    Placing,
    PlacingAtFirst,
    PlacingBeforeMotion,
)
from engine.features.gameplay.grids.play import (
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
    "Placing",
    "PlacingAtFirst",
    "PlacingBeforeMotion",
    "Stamp",
    "fits",
    "full_rows",
    "in_row",
    "occupant",
    "room",
]
