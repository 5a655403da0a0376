from typer import Exit

from engine.app.loading import compile_game
from engine.cli.games import Games, files_of
from engine.errors import GameError


def check(games: Games = None) -> None:
    """Reports every mistake at once, without running."""
    mistakes = 0
    for game in files_of(games):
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
