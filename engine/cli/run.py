import secrets
from pathlib import Path
from typing import Annotated

from typer import Option

from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.cli.games import DEFAULT_GAME, OneGame, Settings, variables_of
from engine.devtools.video import export_video
from engine.editor.session import AuthorSession
from engine.errors import Invalid


def run(
    game: OneGame = DEFAULT_GAME,
    scene: Annotated[str | None, Option(metavar="NAME", help="The scene to start in.")] = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="The random seed. Default: 0 if headless, or else a random one."),
    ] = None,
    settings: Settings = None,
    headless: Annotated[bool, Option("--headless", help="No window, and at full speed.")] = False,
    fullscreen: Annotated[
        bool, Option("--fullscreen", help="Fills the screen, as F11 does.")
    ] = False,
    ticks: Annotated[
        int | None, Option(metavar="N", min=0, help="Stops after this many ticks.")
    ] = None,
    screenshot: Annotated[
        Path | None, Option(metavar="FILE", help="Saves the last frame as a PNG file.")
    ] = None,
    quality: Annotated[
        str, Option(metavar="low|medium|high", help="How finely light and bloom are drawn.")
    ] = "medium",
    show: Annotated[
        str | None, Option(metavar="TARGET", help="Displays a render target, such as light.")
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Records the run, for --replay.")
    ] = None,
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="Plays a recording in place of the player.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Films --replay or --ticks, as .gif or .mp4.")
    ] = None,
    inspect: Annotated[
        bool, Option("--inspect", help="Begins paused, with the inspector open.")
    ] = False,
    profile: Annotated[
        bool, Option("--profile", help="Prints the time of each system, pass and costly rule.")
    ] = False,
) -> None:
    """Plays a game, and reloads its files whenever they are saved."""
    for output in filter(None, (screenshot, video)):
        if not output.absolute().parent.is_dir():
            raise Invalid(f"Cannot save {output}: there is no folder {output.parent}.")
    if screenshot and screenshot.suffix.lower() != ".png":
        raise Invalid(f"A screenshot is a PNG file, so its name ends in .png, unlike {screenshot}.")
    if replay and (record or scene or settings or seed is not None):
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
        seed = secrets.randbits(32) if has_window else 0
    variables = variables_of(settings)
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
            export_video(session, video, getattr(driver, "length", 0) if ticks is None else ticks)
        elif has_window:
            from engine.app import window  # pyglet is slow to import

            window.play(session, fullscreen)
        while not (has_window or is_picture_only or session.is_over):
            session.step()
    if screenshot:
        try:
            driver.game.screenshot().save(screenshot)
        except OSError as error:
            raise Invalid(f"Cannot save {screenshot}: {error.strerror}.") from None
    if isinstance(driver, Replay) and driver.divergence:
        raise Invalid(driver.divergence)
