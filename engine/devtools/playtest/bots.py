"""What plays during a playtest: random input, or the author's own bot."""

import importlib.util
import inspect
import random
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from engine.app.game import Game
from engine.compiler.folder_imports import open_package
from engine.errors import GameError, Invalid, Origin, Problem
from engine.features.input.controls import KEYS, Axis, Control
from engine.features.ui.interface import Widget
from engine.features.ui.interface.hits import visible

# A generator that gives input to the game, and yields how many ticks to let pass.
Bot: TypeAlias = Callable[[Game], Iterator[int | None]]

_MENU_KEYS = ("up", "down", "left", "right", "enter", "tab", "escape")
_MEAN_SECONDS_BETWEEN_INPUTS = 0.15


def play_randomly(game: Game, chance: random.Random) -> Iterator[int]:
    """Holds and releases the game's keys, clicks its buttons, and now and then tries any key."""
    game_keys = [key for control in game.declared(Control).values() for key in control.keys[:1]]
    game_keys = [key for key in game_keys if key != "escape"]  # or it would mostly be paused
    keyless = [name for name, control in game.declared(Control).items() if not control.keys]
    axes = list(game.declared(Axis))
    held: set[str] = set()
    while True:
        widgets = visible(game.scene_instance, game.world.store(Widget).group.rows).tolist()
        weights = {
            "key": 10 * len(game_keys),
            "control": 10 * len(keyless),
            "axis": 10 * len(axes),
            "widget": 10 * bool(widgets),
            "menu key": 5 if widgets else 0.1,
            "mouse": 4,
            "any key": 0.5,
        }
        match chance.choices(list(weights), list(weights.values()))[0]:
            case "key":
                held ^= {key := chance.choice(game_keys)}
                game.send_input("set_button", key, key in held)
            case "control":
                chance.choice([game.press, game.release])(chance.choice(keyless))
            case "axis":
                game.set_axis(chance.choice(axes), chance.choice([-1, 0, 1, chance.uniform(-1, 1)]))
            case "widget":
                with suppress(Invalid):  # it is covered, or out of sight
                    game.click(game.world.records[chance.choice(widgets)].handle)
                game.type(chance.choice(["", "", "a", "Zoë 7"]))
            case "menu key":
                yield from _tap(game, chance, chance.choice(_MENU_KEYS))
            case "mouse":
                game.point(*(chance.uniform(0, side) for side in game.size))
                yield from _tap(
                    game, chance, chance.choices(["mouse_left", "mouse_right"], [4, 1])[0]
                )
            case "any key":
                yield from _tap(game, chance, chance.choice(KEYS))
        yield 1 + int(chance.expovariate(game.dt / _MEAN_SECONDS_BETWEEN_INPUTS))


def _tap(game: Game, chance: random.Random, key: str) -> Iterator[int]:
    game.send_input("set_button", key, True)
    yield chance.randint(1, 6)
    game.send_input("set_button", key, False)


class BotError(GameError):
    """A mistake in the author's bot, and not in the game."""


def load_bot(path: Path, seed: int) -> Bot:
    """The file's `play(game)`: a generator, or a plain function to call before every tick.

    The file runs afresh for each playthrough, so that its globals cannot carry over. So do the
    files beside it that it imports, other than the game's plugins.
    """

    def bot(game: Game) -> Iterator[int | None]:
        try:
            package = open_package(path.resolve().parent, game.program.registry.plugin_paths)
            if not callable(play := _run_with_own_random(path, package, seed).get("play")):
                raise Invalid("A bot's file defines a function play(game).")
            while not inspect.isgenerator(turns := play(game)):
                yield 1
            for ticks in turns:
                if ticks is None or (isinstance(ticks, int) and ticks > 0):
                    yield ticks
                else:
                    turns.throw(Invalid(f"A bot yields a whole number of ticks, not {ticks!r}."))
        except Exception as error:
            raise _located(error, path) from error

    return bot


def _run_with_own_random(path: Path, package: ModuleType, seed: int) -> dict[str, Any]:
    """`import random` gives the bot a seeded copy, since Dask's threads draw from the real one."""
    assert random.__spec__ and random.__spec__.loader
    copy = importlib.util.module_from_spec(random.__spec__)
    random.__spec__.loader.exec_module(copy)
    copy.seed(seed)
    sys.modules["random"] = copy
    try:
        return runpy.run_path(
            str(path), {"__builtins__": package.__builtins__}, f"{package.__name__}.__bot__"
        )
    finally:
        sys.modules["random"] = random


def _located(error: Exception, path: Path) -> BotError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    cause = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
    line = (lines and lines[-1]) or 1
    return BotError(Problem(str(Problem(cause, Origin.in_file(path, line)))))
