"""`engine.load`, and the `Game` that it returns."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from engine.app.loading import compile_game
from engine.app.session import Session
from engine.app.windowless import WindowlessGame
from engine.saving.folders import player_folder
from engine.world.collector import gc_paused


class Game(WindowlessGame):
    """Made by `engine.load`, and given to plugins."""

    def play(self, fullscreen: bool = False, ticks: int | None = None) -> None:
        """Opens a window and runs until it is closed, or for `ticks` ticks."""
        from engine.app import window  # pyglet is slow to import

        with Session(self, ticks) as session:
            window.play(session, fullscreen)


@gc_paused()
def load(
    path: str | PathLike[str],
    seed: int = 0,
    scene: str | None = None,
    variables: Mapping[str, Any] | None = None,
    keep: bool = False,
) -> Game:
    """Checks a game file and starts it, with no window. `variables` replace the game's own.

    With `keep`, persistent variables and slots go in the player's folder. Otherwise they stay in
    memory.
    """
    program = compile_game(path)
    return Game(program, seed, scene, variables, player_folder(program) if keep else None)
