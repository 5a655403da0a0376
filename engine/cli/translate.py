from pathlib import Path

import click

from engine.cli.games import GAME_HELP, many_games
from engine.devtools.translating import update_translations


@click.command(epilog=GAME_HELP)
@many_games
def translate(games: list[Path]) -> None:
    """Makes or updates the .po file of each <language>, from the game's text."""
    for game in games:
        for summary in update_translations(game):
            print(summary)
