from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from engine.app.loading import compile_game
from engine.errors import GameError


def check(games: Annotated[list[Path], Argument(help="The games' XML files.")]) -> None:
    """Reports every mistake at once, without running."""
    mistakes = 0
    for game in games:
        try:
            compile_game(game)
        except GameError as error:
            mistakes += len(error.problems)
            print(error)
        else:
            print(f"{game}: no mistakes")
    if mistakes:
        print(f"{mistakes} mistake{'s' * (mistakes > 1)}")
        raise Exit(1)
