import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from engine.app.game import Game
from engine.app.loading import compile_game
from engine.errors import GameError
from engine.logic.testing import play_test


def test(games: Annotated[list[Path], Argument(help="The games' XML files.")]) -> None:
    """Runs each <test>, with no window."""
    passed = failed = 0
    for game in games:
        try:
            program = compile_game(game)
        except GameError as error:
            failed += 1
            print(error)
            continue
        if not program.tests:
            print(f"{game} has no <test>")
        for case in program.tests:
            try:
                play_test(Game(program, scene=case.scene), case)
            except GameError as error:
                failed += 1
                print(f"FAIL {game}: {case.name}\n{textwrap.indent(str(error), '     ')}")
            else:
                passed += 1
                print(f"ok   {game}: {case.name}")
    print(f"{passed} passed, {failed} failed")
    if failed:
        raise Exit(1)
