import sys
from pathlib import Path

import click

from engine.app.loading import compile_game
from engine.cli.games import GAME_HELP, many_games
from engine.errors import GameError


@click.command(epilog=GAME_HELP)
@many_games
def check(games: list[Path]) -> None:
    """Reports every mistake at once, without running, and what is left to translate."""
    mistakes = 0
    for game in games:
        try:
            program = compile_game(game)
            if program.translations:
                from engine.devtools.translating import check_glyphs, untranslated

                for note in untranslated(program):
                    print(note)
                check_glyphs(program)
        except GameError as error:
            mistakes += len(error.problems)
            print(error)
        else:
            print(f"{game}: no mistakes")
    if mistakes:
        print(f"{mistakes} mistake{'s' * (mistakes > 1)}")
        sys.exit(1)
