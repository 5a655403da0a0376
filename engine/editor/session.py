"""A session with the author's tools: live editing, the inspector and the profiler."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from engine import file_cache
from engine.app.recording import CrashRecorder, Replay, crash_recorder, initial_state
from engine.app.session import GameDriver, Session
from engine.app.setting_values import prepare_set
from engine.app.windowless import WindowlessGame
from engine.devtools.live_editing import LiveEditor
from engine.devtools.notice import ErrorNotice
from engine.devtools.watching import FileWatcher
from engine.errors import GameError, Invalid
from engine.render.renderer import Renderer
from engine.render.view import Letterbox

if TYPE_CHECKING:  # these are imported only when they are asked for
    from engine.devtools.profiler import Profiler
    from engine.editor.inspector import Inspector

RESTART_KEY = "f5"
INSPECT_KEYS = "f12", "f9"


class AuthorSession(Session):
    def __init__(
        self,
        game: WindowlessGame,
        ticks: int | None = None,
        driver: GameDriver | None = None,
        is_live: bool = True,
    ) -> None:
        super().__init__(game, ticks, driver)
        self.editor, self.watcher = LiveEditor(game), FileWatcher() if is_live else None
        self._notice: ErrorNotice | None = None
        self.inspector: Inspector | None = None  # while it is open
        self.halted_by: GameError | None = None  # play is paused until an edit or a restart
        self._profiler: Profiler | None = None  # for --profile
        self._closed_inspector: Inspector | None = None
        file_cache.pin(is_live)

    def __exit__(self, error_type: type | None, *_: Any) -> None:
        file_cache.pin(False)
        if self.inspector:
            self._stop_inspecting(self.inspector)
        if self._profiler:
            print(self._profiler.timings.report())
        super().__exit__(GameError if self.crash else error_type)
        if self.crash and not error_type:
            raise self.crash

    def profile(self, is_headless: bool) -> None:
        """Times all that follows, and prints the times at the end."""
        from engine.devtools.profiler import Profiler

        self._profiler = Profiler(self.game, waits_for_gpu=True, draws=is_headless)

    def inspect(self, speed: float = 1) -> None:
        """Opens the inspector."""
        from engine.editor.inspector import Inspector

        self.inspector = self._closed_inspector or Inspector(self, self.set_value)
        self.speed, self.tools_width = speed, self.inspector.width
        self.inspector.open(self._profiler)

    def _stop_inspecting(self, inspector: "Inspector") -> None:
        inspector.close()
        self.inspector, self._closed_inspector, self.speed = None, inspector, 1
        self.tools_width = 0

    def letterbox(self, framebuffer: tuple[int, int]) -> Letterbox:
        inspector = self.inspector
        return super().letterbox(inspector.room_for_game(framebuffer) if inspector else framebuffer)

    @property
    def is_over(self) -> bool:
        """While the inspector is open, a crash or the end of a replay does not end the session."""
        if self.inspector:
            return self.game.finished or self.game.elapsed == self.last_tick
        return super().is_over or self.crash is not None

    def send(self, call: str, *arguments: Any) -> None:
        key = self._unbound_key(call, *arguments)
        if key in INSPECT_KEYS:
            return self._stop_inspecting(self.inspector) if self.inspector else self.inspect()
        if key == RESTART_KEY:
            super().send("restart")
            self._restart_halted()
        if not (self.inspector and self.inspector.send(key, call, *arguments)):
            super().send(call, *arguments)
        return None

    def _restart_halted(self) -> None:
        """Restarts at once. A normal restart waits for a tick, which would only fail again."""
        if self.halted_by:
            with self._handling_errors():
                self.editor.restart()
                self._after_reload(has_reloaded=True)

    def _unbound_key(self, call: str, *arguments: Any) -> Any:
        """The key that this input presses, unless the game has bound that key itself."""
        if call != "set_button" or not arguments[1]:
            return None
        inputs = self.game.input
        on_axes = (keys for axis in inputs.axes.values() for keys in (axis.negative, axis.positive))
        is_bound = any(arguments[0] in keys for keys in (*inputs.controls.values(), *on_axes))
        return None if is_bound else arguments[0]

    def set_value(self, owner: int | str, name: str, text: str) -> None:
        """Sets a field. A value that is refused is not recorded."""
        if isinstance(self.driver, Replay):
            raise Invalid("A replay cannot be changed.")
        if self.crash:
            raise Invalid("The game has stopped, and cannot be changed.")
        prepare_set(self.game.state.top, owner, name, text)
        with self._handling_errors():
            super().send("amend", owner, name, text)

    def step(self) -> None:
        if not (self.crash or self.halted_by or self.driver.is_over):
            with self._handling_errors():
                super().step()

    def draw(self, progress: float, pixels: tuple[int, int]) -> Renderer:
        if self.watcher and (changed := self.watcher.changed()):
            self._after_reload(self.editor.reload(changed))
        frame = None
        with self._handling_errors():
            frame = super().draw(progress, pixels)
        frame = frame or self._draw_after_error(progress, pixels)
        return self._notice.draw_over(frame) if self._notice else frame

    def draw_tools(self, seconds: float, framebuffer: Any, size: tuple[int, int]) -> None:
        if self.inspector:
            self.inspector.draw(seconds, framebuffer, size, self.letterbox(size))

    def _draw_after_error(self, progress: float, pixels: tuple[int, int]) -> Renderer:
        """Tries again, since the edit may have been undone. If that fails, keeps the old frame."""
        try:
            return super().draw(progress, pixels)
        except GameError:
            return self.game.renderer

    @contextmanager
    def _handling_errors(self) -> Iterator[None]:
        """On an error: undoes a recent edit, or pauses for a fix, or stops in the inspector."""
        try:
            yield
        except GameError as error:
            if self.editor.can_undo:
                self.editor.undo(error)
                self._after_reload(has_reloaded=True)
            elif self.editor.saved or self.editor.error:  # the author is editing, and can fix it
                self._halt(error)
            elif self.inspector:
                self.crash, self.speed = self.crash or error, 0
            else:
                raise

    def _halt(self, error: GameError) -> None:
        if not self.halted_by:
            self.halted_by = error
            self._show_error(error)

    def _show_error(self, error: GameError) -> None:
        print(error, file=sys.stderr)
        self._notice = ErrorNotice(error, self.game.size, is_halted=self.halted_by is not None)

    def _after_reload(self, has_reloaded: bool) -> None:
        """Shows any error. A successful reload also starts a new crash recording from here."""
        if has_reloaded and isinstance(self.driver, CrashRecorder):
            self.driver.close(has_crashed=False)
            header = initial_state(0, None, {}, self.game.store.files)
            self.driver = crash_recorder(self.game, header | {"from": self.editor.saved})
        if has_reloaded:
            self._notice = self.crash = self.halted_by = None
        if error := self.editor.error:
            self._show_error(error)
