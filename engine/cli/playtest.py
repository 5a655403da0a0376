import sys
from pathlib import Path
from time import perf_counter

import click
from click import option

from engine.app.loading import compile_game
from engine.cli.games import GAME_HELP, PATH, one_game, scene_option, set_option
from engine.errors import Invalid


@click.command(epilog=GAME_HELP)
@one_game
@option("--runs", metavar="N", type=click.IntRange(1), default=100, help="How many times to play.")
@option(
    "--seconds",
    metavar="N",
    type=click.FloatRange(0.001, 1e6),
    default=60,
    help="The game's time in each run.",
)
@scene_option
@option("--seed", metavar="N", default=0, help="The first run's seed. The rest follow.")
@set_option
@option(
    "--bot",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Its play(game) gives the input.",
)
@option("--measure", metavar="EXPRESSION", multiple=True, help="Reports how its value is spread.")
@option("--track", metavar="SELECTOR", help="Draws a map of where these entities went.")
@option(
    "--to", metavar="FOLDER", type=PATH, default="playtest", help="Where recordings and maps go."
)
@option("--jobs", metavar="N", type=click.IntRange(1), help="Processes. Else one for each core.")
@option("--cluster", metavar="ADDRESS", help="Plays on this Dask scheduler's workers.")
@option("--include", metavar="PATTERN", multiple=True, help="More files to send to the cluster.")
def playtest(
    game: Path,
    runs: int,
    seconds: float,
    scene: str | None,
    seed: int,
    variables: dict[str, str],
    bot: Path | None,
    measure: tuple[str, ...],
    track: str | None,
    to: Path,
    jobs: int | None,
    cluster: str | None,
    include: tuple[str, ...],
) -> None:
    """Plays many times with random input or a bot, and reports errors and what never ran."""
    from engine.devtools.playtest import heat_map, report, workers
    from engine.devtools.playtest.playthrough import Plan, check_plan

    if to.exists() and not to.is_dir():
        raise Invalid(f"{to} is a file. Name a folder with --to.")
    program, start = compile_game(game), perf_counter()
    plan = Plan(game, seconds, scene, variables, bot, measure, track)
    check_plan(program, plan)
    seeds = range(seed, seed + runs)
    arriving = (
        workers.run_on_cluster(plan, seeds, cluster, include)
        if cluster
        else workers.run_locally(plan, seeds, jobs)
    )
    is_hidden = not sys.stderr.isatty()
    with click.progressbar(arriving, runs, show_pos=True, file=sys.stderr, hidden=is_hidden) as bar:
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
        sys.exit(1)
