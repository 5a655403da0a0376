import random
from pathlib import Path

import click
from click import option

from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.cli.games import GAME_HELP, PATH, one_game, scene_option, set_option
from engine.editor.session import AuthorSession
from engine.errors import Invalid


@click.command(epilog=GAME_HELP)
@one_game
@scene_option
@option("--seed", metavar="N", type=int, help="The random seed. Else 0 if headless, or a new one.")
@set_option
@option("--headless", is_flag=True, help="No window, and at full speed.")
@option("--fullscreen", is_flag=True, help="Fills the screen, as F11 does.")
@option("--ticks", metavar="N", type=click.IntRange(0), help="Stops after this many ticks.")
@option("--screenshot", metavar="FILE", type=PATH, help="Saves the last frame as a PNG file.")
@option("--quality", metavar="auto|low|medium|high", default="auto", help="How finely to draw.")
@option("--show", metavar="TARGET", help="Displays a render target, such as light.")
@option("--record", metavar="FILE", type=PATH, help="Records the run, for --replay.")
@option("--replay", metavar="FILE", type=PATH, help="Plays a recording in place of the player.")
@option("--video", metavar="FILE", type=PATH, help="Films --replay or --ticks, as .gif or .mp4.")
@option("--inspect", is_flag=True, help="Begins paused, with the inspector open.")
@option("--profile", is_flag=True, help="Prints the time of each system, pass and costly rule.")
def run(
    game: Path,
    scene: str | None,
    seed: int | None,
    variables: dict[str, str],
    headless: bool,
    fullscreen: bool,
    ticks: int | None,
    screenshot: Path | None,
    quality: str,
    show: str | None,
    record: Path | None,
    replay: Path | None,
    video: Path | None,
    inspect: bool,
    profile: bool,
) -> None:
    """Plays a game, and reloads its files whenever they are saved."""
    for output in filter(None, (screenshot, video)):
        if not output.absolute().parent.is_dir():
            raise Invalid(f"Cannot save {output}: there is no folder {output.parent}.")
    if screenshot and screenshot.suffix.lower() != ".png":
        raise Invalid(f"A screenshot is a PNG file, so its name ends in .png, unlike {screenshot}.")
    if replay and (record or scene or variables or seed is not None):
        raise Invalid(
            "--replay begins as the recording did: no --record, --scene, --seed or --set."
        )
    if video and not replay and ticks is None:
        raise Invalid(
            "--video needs --replay or --ticks. To film your own play, --record it first."
        )
    if inspect and (headless or video):
        raise Invalid("The inspector needs the window, so no --headless or --video.")
    has_window, program = not (headless or video), compile_game(game)
    if seed is None:
        seed = random.SystemRandom().getrandbits(32) if has_window else 0
    driver = (
        Replay(program, replay)
        if replay
        else start(program, seed, scene, variables, has_window, record)
    )
    is_picture_only = screenshot and not (has_window or replay) and ticks is None
    with AuthorSession(
        driver.game, ticks, driver, is_live=has_window and not (record or replay)
    ) as session:
        driver.game.quality, driver.game.show = quality, show  # type: ignore[assignment]
        if profile:
            session.profile(is_headless=not (has_window or video))
        if inspect:
            session.inspect(speed=0)
        if video:
            from engine.devtools.video import export_video

            export_video(session, video, getattr(driver, "length", 0) if ticks is None else ticks)
        elif has_window:
            from engine.app import window  # pyglet is slow to import

            window.play(session, fullscreen)
        while not (has_window or is_picture_only or session.is_over):
            session.step()
    if screenshot:
        try:
            driver.game.screenshot().save(screenshot, compress_level=3)
        except OSError as error:
            raise Invalid(f"Cannot save {screenshot}: {error.strerror}.") from None
    if isinstance(driver, Replay) and driver.divergence:
        raise Invalid(driver.divergence)
