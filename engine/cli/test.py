import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import click
from click import option

from engine.app.game import Game
from engine.app.loading import compile_game
from engine.cli.games import GAME_HELP, PATH, many_games
from engine.devtools.results import FailureScreenshots, Result, check_report_path, write_junit
from engine.errors import GameError, Invalid
from engine.language.testing import play_test


@click.command(epilog=GAME_HELP)
@many_games
@option("--only", "-k", metavar="TEXT", default="", help="Runs the tests whose names hold this.")
@option("--junit", metavar="FILE", type=PATH, help="Writes the results as JUnit XML.")
@option(
    "--screenshots",
    metavar="FOLDER",
    type=PATH,
    default="test-failures",
    help="Where a picture of each failure goes.",
)
def test(games: list[Path], only: str, junit: Path | None, screenshots: Path) -> None:
    """Runs each <test>, with no window."""
    if junit:
        check_report_path(junit)
    shots = FailureScreenshots(screenshots)
    results = [result for game in games for result in _results_of(game, only, shots)]
    if only and not results:
        raise Invalid(f"No test has '{only}' in its name.")
    failed = sum(result.error is not None for result in results)
    print(f"{len(results) - failed} passed, {failed} failed")
    if junit:
        write_junit(results, junit)
    if failed:
        sys.exit(1)


def _results_of(path: Path, only: str, shots: FailureScreenshots) -> Iterator[Result]:
    start = perf_counter()
    try:
        program = compile_game(path)
    except GameError as error:
        print(error)
        yield Result(path, None, perf_counter() - start, error)
        return
    if not program.tests:
        print(f"{path} has no <test>")
    for case in program.tests:
        if only.casefold() not in case.name.casefold():
            continue
        start, game = perf_counter(), None
        try:
            game = Game(program, scene=case.scene)
            play_test(game.state, case)
        except GameError as error:
            print(f"FAIL {path}: {case.name}\n{textwrap.indent(str(error), '     ')}")
            seconds = perf_counter() - start
            yield Result(
                path, case.name, seconds, error, _take_screenshot(game, case.name, error, shots)
            )
        else:
            print(f"ok   {path}: {case.name}")
            yield Result(path, case.name, perf_counter() - start)


def _take_screenshot(
    game: Game | None, name: str, failure: GameError, shots: FailureScreenshots
) -> Path | None:
    if game is None:
        return None
    try:
        screenshot = shots.add(game, name)
    except Exception as error:  # a game that broke in mid-tick may be in no state to be drawn
        is_same = str(error) == str(failure)
        why = "the same mistake stops it being drawn." if is_same else str(error)
        print("     No screenshot:", why.partition("\n")[0])
        return None
    print(f"     Screenshot: {screenshot}")
    return screenshot
