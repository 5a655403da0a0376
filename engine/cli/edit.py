from pathlib import Path

import click

from engine.cli.games import GAME_HELP, one_game, scene_option
from engine.errors import Invalid


@click.command(epilog=GAME_HELP)
@one_game
@scene_option
def edit(game: Path, scene: str | None) -> None:
    """Opens a game in the level editor."""
    if not game.is_file():
        raise Invalid(f"There is no file {game}. To start a game, type: engine new NAME")
    from engine.editor.window import open_editor  # imgui and pyglet are slow to import

    open_editor(game, scene)
