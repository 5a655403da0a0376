"""The arguments and options that commands share: the game's file, its scene and its variables."""

from pathlib import Path
from typing import Any

import click

DEFAULT_GAME = Path("game.xml")
PATH = click.Path(path_type=Path, readable=False)
GAME_HELP = "GAME is an XML file, or the folder of a game.xml. It defaults to this folder's."


def file_of(game: Path) -> Path:
    return game / DEFAULT_GAME if game.is_dir() else game


def _variables(_: Any, __: Any, settings: tuple[str, ...]) -> dict[str, str]:
    variables = {}
    for text in settings:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"write VAR=VALUE, not '{text}'")
        variables[name.strip().removeprefix("game.")] = value
    return variables


one_game = click.argument(
    "game", type=PATH, default=DEFAULT_GAME, callback=lambda _, __, game: file_of(game)
)
many_games = click.argument(
    "games",
    metavar="[GAME]...",
    type=PATH,
    nargs=-1,
    callback=lambda _, __, games: list(map(file_of, games or [DEFAULT_GAME])),
)
scene_option = click.option("--scene", metavar="NAME", help="The scene to start in.")
set_option = click.option(
    "--set",
    "variables",
    metavar="VAR=VALUE",
    multiple=True,
    callback=_variables,
    help="Sets a game variable.",
)
