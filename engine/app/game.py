"""`engine.load` and `engine.loads`, and the `Game` that they return."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from engine.app.loading import compile_game
from engine.app.session import Session
from engine.app.windowless import WindowlessGame
from engine.errors import Invalid
from engine.saving.folders import player_folder
from engine.world.collector import gc_paused

Plugins = Iterable[object] | ModuleType | str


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
    plugins: Plugins = (),
) -> Game:
    """Checks a game file and starts it, with no window. `variables` replace the game's own.

    With `keep`, persistent variables and slots go in the player's folder. Otherwise they stay in
    memory. `plugins` are modules, their names, or marked classes and functions.
    """
    program = compile_game(path, _as_list(plugins))
    return Game(program, seed, scene, variables, player_folder(program) if keep else None)


@gc_paused()
def loads(
    text: str,
    seed: int = 0,
    scene: str | None = None,
    variables: Mapping[str, Any] | None = None,
    keep: bool = False,
    plugins: Plugins = (),
    folder: str | PathLike[str] = ".",
) -> Game:
    """As `load`, from the XML itself. The files that it names are found from `folder`."""
    if not isinstance(text, str) or "<" not in text:
        raise Invalid("loads() takes a game's XML as a str. For a file, use engine.load().")
    program = compile_game(Path(folder, "<string>"), _as_list(plugins), text)
    return Game(program, seed, scene, variables, player_folder(program) if keep else None)


def _as_list(plugins: Plugins) -> list[object]:
    is_one = isinstance(plugins, str) or not isinstance(plugins, Iterable)
    return [plugins] if is_one else list(cast(Iterable[object], plugins))
