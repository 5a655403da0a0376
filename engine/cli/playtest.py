import sys
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Exit, Option, progressbar

from engine.app.loading import compile_game
from engine.cli.games import DEFAULT_GAME, OneGame, Settings, variables_of
from engine.errors import Invalid


def playtest(
    game: OneGame = DEFAULT_GAME,
    runs: Annotated[int, Option(metavar="N", min=1, help="How many times to play.")] = 100,
    seconds: Annotated[
        float, Option(metavar="N", min=0.001, max=1e6, help="The game's time in each run.")
    ] = 60,
    scene: Annotated[str | None, Option(metavar="NAME", help="The scene to start in.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The first run's seed. The rest follow.")] = 0,
    settings: Settings = None,
    bot: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="Its play(game) gives the input."),
    ] = None,
    measure: Annotated[
        list[str] | None, Option(metavar="EXPRESSION", help="Reports how its value is spread.")
    ] = None,
    track: Annotated[
        str | None, Option(metavar="SELECTOR", help="Draws a map of where these entities went.")
    ] = None,
    to: Annotated[Path, Option(metavar="FOLDER", help="Where recordings and maps go.")] = Path(
        "playtest"
    ),
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Processes to use. Else one for each core.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Plays on this Dask scheduler's workers.")
    ] = None,
    include: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="More files to send to the cluster.")
    ] = None,
) -> None:
    """Plays many times with random input or a bot, and reports errors and what never ran."""
    from engine.devtools.playtest import heat_map, report, workers
    from engine.devtools.playtest.playthrough import Plan, check_plan

    if to.exists() and not to.is_dir():
        raise Invalid(f"{to} is a file. Name a folder with --to.")
    program, start = compile_game(game), perf_counter()
    plan = Plan(game, seconds, scene, variables_of(settings), bot, tuple(measure or ()), track)
    check_plan(program, plan)
    seeds = range(seed, seed + runs)
    arriving = (
        workers.run_on_cluster(plan, seeds, cluster, include or ())
        if cluster
        else workers.run_locally(plan, seeds, jobs)
    )
    is_hidden = not sys.stderr.isatty()
    with progressbar(arriving, runs, show_pos=True, file=sys.stderr, hidden=is_hidden) as bar:
        outcomes = sorted(bar, key=lambda outcome: outcome.seed)
    for section in (
        report.coverage(program, outcomes),
        report.spreads(plan, outcomes),
        report.errors(program, outcomes, to),
        heat_map.write_maps(program, plan, outcomes, to) if track else (),
    ):
        for line in section:
            print(line)
    print(report.summary(program, outcomes, perf_counter() - start))
    if any(outcome.failure for outcome in outcomes):
        raise Exit(1)
