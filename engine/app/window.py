"""The window and its loop."""

import gc
import math
import sys
from time import perf_counter
from typing import Any

import pyglet

from engine.app.auto_quality import LEVELS, AutoQuality, FrameTime
from engine.app.devices import Clipboard, Gamepads, KeyboardAndMouse
from engine.app.session import Session
from engine.app.timestep import FixedTimestep
from engine.app.windowless import WindowlessGame
from engine.errors import Invalid
from engine.features.audio.speaker import Speaker
from engine.features.ui.interface.keys import KeyHandler
from engine.features.ui.interface.widgets import Field
from engine.render import context
from engine.render.passes import Detail
from engine.render.view import Letterbox, enlarged_size

# These must be set before pyglet's window, input or media modules are imported.
pyglet.options.shadow_window = False
pyglet.options.debug_gl = False
pyglet.options.dpi_scaling = "scaled"  # the window grows with the display's scale

_MIN_FRAME_SECONDS = 1 / 250  # caps the frame rate if the driver ignores vsync
_MAX_SCREEN_FRACTION = 0.9  # the share of the screen taken by a game that is too large to fit
_PIXEL_ART_SCREEN_FRACTION = 0.8  # the most of the screen that pixel art is enlarged to fill
_MIN_HEIGHT_WITH_TOOLS = 600  # points; any less, and the inspector shows too few lines


def play(session: Session, fullscreen: bool = False) -> None:
    """Opens the window, and returns when it has closed."""
    context.release()
    window = _open_window(session.game)
    loop = GameLoop(session, window)
    try:
        context.adopt_window()
        if fullscreen:
            session.send("set_fullscreen", True)
        gc.freeze()  # keeps loaded objects out of garbage collections, which would drop frames
        pyglet.clock.schedule_interval(loop.frame, _MIN_FRAME_SECONDS)
        loop.run()
    finally:
        gc.unfreeze()
        session.game.auto_detail = Detail()
        pyglet.clock.unschedule(loop.frame)
        loop.speaker.close()
        context.release()
        window.close()


def _caption(game: WindowlessGame) -> str:
    return game.program.settings.title or game.program.path.stem


def first_window_size(
    size: tuple[int, int], screen: tuple[int, int], density: float, pixel_art: bool
) -> tuple[int, int]:
    """In points, each of which is `density` of the screen's pixels."""
    fit = min(screen[0] / size[0], screen[1] / size[1])
    if pixel_art and fit >= 1:
        width, height = (int(side * _PIXEL_ART_SCREEN_FRACTION) for side in screen)
        width, height = enlarged_size(size, (width, height))
        return math.ceil(width / density), math.ceil(height / density)
    shrink = 1 if fit >= density else fit / density * _MAX_SCREEN_FRACTION
    return max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)


def default_screen(alternative: str) -> Any:
    """`alternative` is a command to suggest if there is no screen."""
    try:
        return pyglet.display.get_display().get_default_screen()
    except Exception as error:  # each platform raises its own exception types
        raise Invalid(
            f"There is no display to open a window on ({error}).\n"
            f"This works without one: {alternative}"
        ) from None


def density_of(screen: Any) -> float:
    """How many units of the screen's size make a point. macOS measures in points."""
    return 1 if sys.platform == "darwin" else float(screen.get_scale())


def open_window(size: tuple[int, int], caption: str, file_drops: bool = False) -> Any:
    try:
        config = pyglet.gl.Config(
            major_version=3, minor_version=3, forward_compatible=True, double_buffer=True
        )
        return pyglet.window.Window(
            *size, caption=caption, resizable=True, config=config, file_drops=file_drops
        )
    except Exception as error:
        raise context.no_opengl(error) from None


def _open_window(game: WindowlessGame) -> Any:
    path = game.program.path
    screen = default_screen(f"engine run {path} --headless --ticks 120 --screenshot frame.png")
    density = density_of(screen)
    size = first_window_size(
        game.size, (screen.width, screen.height), density, game.program.settings.pixel_art
    )
    return open_window(size, _caption(game))


class WindowLoop:
    """What the loops of the game and of the editor share."""

    def __init__(self, window: Any) -> None:
        self.window = window
        self.failure: BaseException | None = None
        # While the window is dragged, Windows calls `draw`, which would flip a stale buffer.
        window.draw = lambda _: None

    def run(self) -> None:
        """Returns when the window is to close, or raises what a frame raised."""
        pyglet.app.run(None)
        if self.failure:
            raise self.failure

    def frame(self, seconds: float) -> None:
        """Catches any exception, for `run` to raise. On some Macs, and on Windows while the window
        is dragged, the caller is C code that would discard it."""
        try:
            if self.failure is None:
                self._frame(seconds)
        except BaseException as failure:
            self.failure = failure
            pyglet.app.exit()

    def _frame(self, seconds: float) -> None:
        raise NotImplementedError

    def on_resize(self, width: int, height: int) -> bool:
        return True  # pyglet's own handler would move the viewport behind moderngl's back

    def on_close(self) -> bool:
        pyglet.app.exit()
        return True  # the context must outlive the loop


class GameLoop(WindowLoop):
    def __init__(self, session: Session, window: Any) -> None:
        super().__init__(window)
        self.session, self.game = session, session.game
        session.window = window
        self.timestep, self.speaker = FixedTimestep(), Speaker(self.game.state)
        self.input_proxy = session.input_proxy
        self.keyboard = KeyboardAndMouse(self.input_proxy, self._to_view)
        self.clipboard = Clipboard(self.input_proxy, window, self._is_typing)
        self._qualities: dict[str, AutoQuality] = {}  # by scene
        self.pads: Gamepads | None = None
        self._windowed_size: dict[str, int] = {}  # in points; used on macOS to leave full screen
        self._size_without_tools: tuple[int, int] | None = None  # set while tools are open
        window.push_handlers(self.keyboard)
        window.push_handlers(self.clipboard)
        window.push_handlers(self)

    def _is_typing(self) -> bool:
        scene = self.game.state.top
        return scene.uses(Field) and scene.resource(KeyHandler).editor() is not None

    def _frame(self, seconds: float) -> None:
        game, session, started = self.game, self.session, perf_counter()
        # The first frame, before `pads` is set, runs no ticks: its time was spent on starting up.
        for _ in range(self.timestep.advance(seconds if self.pads else 0, session.speed / game.dt)):
            if not session.is_over:
                session.step()
                self.clipboard.update(game.input)
        if self.window.fullscreen != game.input.is_fullscreen:
            self._toggle_fullscreen()
        if self.window.caption != (caption := _caption(game)):
            self.window.set_caption(caption)
        if not self.window.fullscreen:
            self._resize_for_tools()
        self.window.switch_to()
        size = self.window.get_framebuffer_size()
        if min(size) > 0:
            box = session.letterbox(size)
            progress = self.timestep.progress if session.speed else 1
            quality, gl = self._auto_quality(), context.current()
            game.auto_detail, quality.pixel_ratio = quality.detail, box.width / game.size[0]
            session.draw(progress, (box.width, box.height)).present(gl.screen, size, box)
            if game.quality == "auto":
                if quality.needs_timing(seconds):
                    gl.finish()
                now = perf_counter()
                quality.add(FrameTime(seconds, now - started, now - game.compositor.draw_started))
            session.draw_tools(seconds, gl.screen, size)
            self.window.flip()
        self.speaker.update(seconds)
        if self.pads is None:  # gamepads are slow to start, so they wait for the first frame
            self.pads = Gamepads(self.input_proxy)
            self.pads.watch()
        if session.is_over:
            pyglet.app.exit()

    def _auto_quality(self) -> AutoQuality:
        """Each scene has its own, so a cheap menu does not raise the quality of a costly scene."""
        name, known = self.game.scene, self._qualities
        if name not in known:
            if known and len(self.game.state.scenes) == 1:  # not an overlay: keep the last quality
                known[name] = AutoQuality(LEVELS.index(self.game.auto_detail))
            else:
                known[name] = AutoQuality.for_hardware(context.current().info["GL_RENDERER"])
        return known[name]

    def _toggle_fullscreen(self) -> None:
        """On macOS pyglet would restore the size in pixels as points, doubling the window."""
        window = self.window
        self.keyboard.on_deactivate()
        if window.fullscreen:
            window.set_fullscreen(False, **self._windowed_size)
            return
        if sys.platform == "darwin":
            width, height = (round(side / window.scale) for side in window.get_framebuffer_size())
            self._windowed_size = {"width": width, "height": height}
        window.set_fullscreen(True)

    def _resize_for_tools(self) -> None:
        """The window widens for tools as far as the screen allows, and narrows when they close."""
        window = self.window
        tools = round(self.session.tools_width * window.scale)
        if bool(tools) == bool(self._size_without_tools):
            return
        density = window.scale if sys.platform == "darwin" else 1  # macOS measures in points
        wanted, self._size_without_tools = self._size_without_tools, None
        if wanted is None:
            width, height = self._size_without_tools = window.get_framebuffer_size()
            screen = round(window.screen.width * density), round(window.screen.height * density)
            height = min(max(height, round(_MIN_HEIGHT_WITH_TOOLS * window.scale)), screen[1])
            room = max(screen[0] - tools, 1), height
            box = Letterbox.fit(self.game.size, room, self.game.program.settings.pixel_art)
            wanted = min(max(box.width, width) + tools, max(screen[0], width)), height
        window.set_size(*(round(side / density) for side in wanted))

    def _to_view(self, x: float, y: float) -> tuple[float, float]:
        pixels = self.window.get_framebuffer_size()  # pyglet's mouse is in these pixels, with y up
        return self.session.letterbox(pixels).to_view(x, pixels[1] - 1 - y, self.game.size)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        key = pyglet.window.key
        if symbol in (key.LCOMMAND, key.RCOMMAND):  # Cmd+Q kills the process at once
            self.game.save_persistent()
        toggles = symbol == key.F11 or (symbol == key.ENTER and bool(modifiers & key.MOD_ALT))
        if toggles:
            self.input_proxy.set_fullscreen(not self.window.fullscreen)
        return toggles
