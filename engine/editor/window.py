"""The editor's window and its loop, which sleeps while nothing happens."""

import gc
from pathlib import Path
from time import perf_counter
from types import SimpleNamespace
from typing import Any, cast

import pyglet
from imgui_bundle import imgui

from engine.app.devices import Gamepads, KeyboardAndMouse
from engine.app.session import DEVICE_CALLS
from engine.app.window import WindowLoop, default_screen, density_of, open_window
from engine.editor.gui.events import GuiEvents
from engine.editor.state import Editor
from engine.editor.workbench import Workbench
from engine.features.audio.speaker import Speaker
from engine.render import context
from engine.world.input import Input

_FRAME_SECONDS, _POLL_SECONDS = 1 / 120, 0.1
# After an event: ImGui takes a few frames to settle, and a tooltip appears after a delay.
_AWAKE_FRAMES, _AWAKE_SECONDS = 4, 0.7
_LARGEST_SIZE = 1600, 1000  # points


def open_editor(path: Path, scene: str | None) -> None:
    """Returns when the window has closed."""
    context.release()
    screen = default_screen(f"engine check {path}")
    density = density_of(screen)
    sides = zip((screen.width, screen.height), _LARGEST_SIZE, strict=True)
    width, height = (min(round(side * 0.92 / density), most) for side, most in sides)
    window = open_window((width, height), f"{path.name} - Foldlight editor", file_drops=True)
    context.adopt_window()
    editor = Editor(path, scene)
    loop = EditorLoop(Workbench(editor, window.scale), window)
    try:
        gc.freeze()
        pyglet.clock.schedule_interval(loop.poll, _POLL_SECONDS)
        loop.wake()
        loop.run()
    finally:
        loop.close()
        editor.close()
        context.release()
        window.close()


class EditorLoop(WindowLoop):
    def __init__(self, workbench: Workbench, window: Any) -> None:
        super().__init__(window)
        self.workbench, self.editor = workbench, workbench.editor
        self._speaker: Speaker | None = None
        self._heard: object = None  # the game that the speaker plays
        self._pads: Gamepads | None = None
        self._frames_left, self._woken_at, self._collected_for = 0, 0.0, 0
        senders = {call: self._sender(call) for call in DEVICE_CALLS}
        self._input = cast(Input, SimpleNamespace(**senders))
        # pyglet holds its handlers weakly. The last is the first to hear an event.
        self._handlers = KeyboardAndMouse(self._input, self._to_game), GuiEvents(window, self.wake)
        for handler in (*self._handlers, self):
            window.push_handlers(handler)

    def _sender(self, call: str) -> Any:
        """Passes input to the game in play, unless it is meant for a panel. A release always is."""

        def send(*arguments: Any) -> None:
            if not self.editor.playing:
                return
            is_release = call == "release_all" or (call == "set_button" and not arguments[1])
            is_mouse = call == "set_button" and str(arguments[0]).startswith(("mouse_", "wheel_"))
            is_for_panel = imgui.get_io().want_text_input
            if is_mouse:
                is_for_panel = not self.workbench.view.context.is_hovered
            if is_release or (self.workbench.is_running and not is_for_panel):
                getattr(self.editor.game.input, call)(*arguments)

        return send

    def _to_game(self, x: float, y: float) -> tuple[float, float]:
        if not self.editor.playing:
            return 0, 0
        y = self.window.get_framebuffer_size()[1] - 1 - y
        return self.workbench.view.viewport.area.to_view(x, y, self.editor.game.size)

    def wake(self) -> None:
        if not self._frames_left:
            pyglet.clock.schedule_interval(self.frame, _FRAME_SECONDS)
        self._frames_left, self._woken_at = _AWAKE_FRAMES, perf_counter()

    def poll(self, _: float) -> None:
        if self.editor.poll():
            self.wake()

    def _frame(self, seconds: float) -> None:
        workbench, size = self.workbench, self.window.get_framebuffer_size()
        self.window.switch_to()
        if min(size) > 0:
            workbench.frame(seconds, context.current().screen, size)
            self.window.flip()
        self._play_sound(seconds)
        if workbench.wants_to_quit:
            pyglet.app.exit()
        gui = imgui.get_current_context()
        has_events = gui and gui.input_events_queue.size()  # it takes one change of a key a frame
        is_busy = workbench.is_running or workbench.palette.pictures.is_busy
        if is_busy or has_events or imgui.is_any_mouse_down():
            self.wake()
        elif self._frames_left > 1 or perf_counter() - self._woken_at > _AWAKE_SECONDS:
            self._frames_left -= 1
            if not self._frames_left:
                self._sleep()

    def _sleep(self) -> None:
        pyglet.clock.unschedule(self.frame)
        if self._collected_for != (preview := id(self.editor.preview)):
            self._collected_for = preview
            gc.collect()  # each edit leaves a whole game behind

    def _play_sound(self, seconds: float) -> None:
        game = self.editor.game if self.workbench.is_running else None
        if game is not self._heard:
            if self._speaker:
                self._speaker.close()
            self._heard, self._speaker = game, Speaker(game.state) if game else None
        if self._speaker:
            self._speaker.update(seconds)
            if self._pads is None:  # they are slow to start, so they wait for the first play
                self._pads = Gamepads(self._input)
                self._pads.watch()

    def close(self) -> None:
        pyglet.clock.unschedule(self.frame)
        pyglet.clock.unschedule(self.poll)
        if self._speaker:
            self._speaker.close()
        self.workbench.close()

    def on_file_drop(self, x: float, y: float, paths: list[str]) -> None:
        pixel = complex(x, self.window.get_framebuffer_size()[1] - 1 - y)
        self.workbench.adding.drop(list(map(Path, paths)), pixel)
        self.wake()

    def on_resize(self, width: int, height: int) -> bool:
        self.wake()
        return super().on_resize(width, height)
