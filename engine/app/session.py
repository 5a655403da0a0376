"""One run of a game: where its input comes from, and when it is over."""

from functools import partial
from types import SimpleNamespace
from typing import Any, Self

from engine.app.setting_values import prepare_set
from engine.app.windowless import WindowlessGame
from engine.errors import GameError
from engine.render.renderer import Renderer
from engine.render.view import Letterbox
from engine.runtime.scene import SceneChange

DEVICE_CALLS = (
    *("set_button", "set_stick", "set_axis", "point"),
    *("type", "set_fullscreen", "release_all"),
)


class GameDriver:
    """Passes input to a game and steps it. Subclasses record these calls, or replay them."""

    is_over = False

    def __init__(self, game: WindowlessGame) -> None:
        self.game = game

    def send(self, call: str, *arguments: Any) -> None:
        """`call` is a method of `Input`, or "restart", "snapshot" or "amend" (set a value)."""
        if call in DEVICE_CALLS:
            getattr(self.game.input, call)(*arguments)
        elif call == "restart":
            self.game.state.defer(SceneChange("restart"))
        elif call == "snapshot":
            self.game.snapshot()  # it rebuilds pymunk's space, so a replay must take it too
        elif call == "amend":
            with self.game.acting():
                prepare_set(self.game.state.top, *arguments)()
        else:
            raise ValueError(f"Unknown input call '{call}'")

    def step(self) -> None:
        self.game.step()

    def close(self, has_crashed: bool) -> None:
        pass


class Session:
    """A context manager. On exit it stores the persistent variables and closes the driver."""

    def __init__(
        self, game: WindowlessGame, ticks: int | None = None, driver: GameDriver | None = None
    ) -> None:
        self.game, self.driver = game, driver or GameDriver(game)
        self.last_tick = None if ticks is None else game.elapsed + ticks
        self.speed = 1.0  # game seconds per real second; 0 is paused
        self.crash: GameError | None = None  # raised only once the inspector is closed
        self.window: Any = None  # pyglet's, once it is open
        self.tools_width = 0  # points of the window that tools take, on the game's right

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: Any) -> None:
        self.game.save_persistent()
        has_failed = error_type is not None and issubclass(error_type, Exception)
        self.driver.close(has_crashed=has_failed and self.game.elapsed > 0)

    @property
    def is_over(self) -> bool:
        return self.game.finished or self.game.elapsed == self.last_tick or self.driver.is_over

    def letterbox(self, framebuffer: tuple[int, int]) -> Letterbox:
        """The part of a window in which the game is shown."""
        return Letterbox.fit(self.game.size, framebuffer, self.game.program.settings.pixel_art)

    @property
    def input_proxy(self) -> Any:
        """Has the methods of `Input` that devices call, and routes each through `send`."""
        return SimpleNamespace(**{call: partial(self.send, call) for call in DEVICE_CALLS})

    def send(self, call: str, *arguments: Any) -> None:
        self.driver.send(call, *arguments)

    def step(self) -> None:
        self.driver.step()

    def draw(self, progress: float, pixels: tuple[int, int]) -> Renderer:
        """Returns the renderer that holds the frame."""
        self.game.draw(progress, pixels)
        return self.game.renderer

    def draw_tools(self, seconds: float, framebuffer: Any, size: tuple[int, int]) -> None:
        """Draws over the window, once it has the game's frame."""
