"""The arguments by which commands name a game."""

from pathlib import Path
from typing import Annotated

from typer import Argument

DEFAULT_GAME = Path("game.xml")


def file_of(game: Path) -> Path:
    return game / DEFAULT_GAME if game.is_dir() else game


def files_of(games: list[Path] | None) -> list[Path]:
    return [file_of(game) for game in games or [DEFAULT_GAME]]


OneGame = Annotated[
    Path, Argument(callback=file_of, help="The game's XML file, or the folder of its game.xml.")
]
Games = Annotated[
    list[Path] | None,
    Argument(help="The games' XML files, or the folders of their game.xml. Else this folder's."),
]
