import secrets
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from engine.app.game import Game, load
from engine.errors import Invalid


def run(
    game: Annotated[Path, Argument(help="The game's XML file.")],
    scene: Annotated[str | None, Option(help="The scene to start in.")] = None,
    seed: Annotated[
        int | None, Option(help="Fixes the random numbers. Else 0 headless, and new in a window.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="VAR=VALUE", help="Sets a game variable.")
    ] = None,
    headless: Annotated[bool, Option("--headless", help="No window, and at full speed.")] = False,
    fullscreen: Annotated[
        bool, Option("--fullscreen", help="Fills the screen, as F11 does.")
    ] = False,
    ticks: Annotated[int | None, Option(min=0, help="Stops after this many ticks.")] = None,
    screenshot: Annotated[Path | None, Option(help="Saves the last frame as a PNG file.")] = None,
    quality: Annotated[
        str, Option(metavar="low|medium|high", help="How finely light and bloom are drawn.")
    ] = "medium",
    show: Annotated[
        str | None, Option(metavar="TARGET", help="Displays a render target, such as light.")
    ] = None,
) -> None:
    """Plays a game."""
    if seed is None:
        seed = 0 if headless else secrets.randbits(32)
    if screenshot and not screenshot.absolute().parent.is_dir():
        raise Invalid(f"Cannot save {screenshot}: there is no folder {screenshot.parent}.")
    if screenshot and screenshot.suffix.lower() != ".png":
        raise Invalid(f"A screenshot is a PNG file, so its name ends in .png, unlike {screenshot}.")
    loaded = load(game, seed, scene, dict(map(_setting, settings or [])), keep=not headless)
    loaded.quality, loaded.show = quality, show  # type: ignore[assignment]
    if headless:
        _run_headless(loaded, ticks, screenshot is not None)
    else:
        loaded.play(fullscreen, ticks)
    if screenshot:
        try:
            loaded.screenshot().save(screenshot)
        except OSError as error:
            raise Invalid(f"Cannot save {screenshot}: {error.strerror}.") from None


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadParameter(f"write VAR=VALUE, not '{text}'", param_hint="--set")
    return name.strip().removeprefix("game."), value


def _run_headless(game: Game, ticks: int | None, for_screenshot: bool) -> None:
    """With no limit it runs until `<quit>`, unless all that is wanted is a picture."""
    if ticks is None and for_screenshot:
        return
    while game.elapsed != ticks and not game.finished:
        game.step()
