"""How a command is told which game, and with which variables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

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
Settings = Annotated[
    list[str] | None, Option("--set", metavar="VAR=VALUE", help="Sets a game variable.")
]


def variables_of(settings: list[str] | None) -> dict[str, str]:
    variables = {}
    for text in settings or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise BadParameter(f"write VAR=VALUE, not '{text}'", param_hint="--set")
        variables[name.strip().removeprefix("game.")] = value
    return variables
