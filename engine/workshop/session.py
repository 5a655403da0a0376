"""A session with the author's tools."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.app.game import Game
from engine.app.recording import BlackBox, beginning, black_box
from engine.app.session import Session, Tape
from engine.declare import assets
from engine.errors import GameError
from engine.render.renderer import Renderer
from engine.workshop.editing import Editing
from engine.workshop.overlay import Overlay
from engine.workshop.watching import Watcher

RESTART = "f5"
_MOST_SHOWN = 4  # mistakes; the terminal has them all


class Workshop(Session):
    def __init__(
        self, game: Game, ticks: int | None = None, tape: Tape | None = None, is_live: bool = True
    ) -> None:
        super().__init__(game, ticks, tape)
        self.editing, self.watcher = Editing(game), Watcher() if is_live else None
        self._notice: Overlay | None = None
        assets.pin(is_live)

    def __exit__(self, kind: type | None, *_: Any) -> None:
        assets.pin(False)
        super().__exit__(kind)

    def take(self, call: str, *arguments: Any) -> None:
        if self._is_for_tools(RESTART, call, *arguments):
            super().take("restart")
        super().take(call, *arguments)

    def _is_for_tools(self, key: str, call: str, *arguments: Any) -> bool:
        """A key that the game uses is the game's."""
        is_pressed = (call, *arguments) == ("set_button", key, True)
        return is_pressed and not any(key in keys for keys in self.game.input.controls.values())

    def step(self) -> None:
        with self._forgiving():
            super().step()

    def draw(self, progress: float, pixels: tuple[int, int]) -> Renderer:
        if self.watcher and (changed := self.watcher.changed()):
            self._report(self.editing.take(changed))
        frame = None
        with self._forgiving():
            frame = super().draw(progress, pixels)
        frame = frame or self._draw_undone(progress, pixels)
        return self._notice.draw_over(frame) if self._notice else frame

    def _draw_undone(self, progress: float, pixels: tuple[int, int]) -> Renderer:
        """A broken file that the last good game had not read yet fails with that too."""
        try:
            return super().draw(progress, pixels)
        except GameError:
            return self.game.renderer

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except GameError as error:
            if self.editing.error is None:
                self.editing.undo(error)
                self._report(has_switched=True)

    def _report(self, has_switched: bool) -> None:
        if has_switched and isinstance(self.tape, BlackBox):  # old input does not fit new files
            self.tape.close(has_crashed=False)
            begins = beginning(0, None, {}, self.game.shelf.files)
            self.tape = black_box(self.game, begins | {"from": self.editing.saved})
        self._notice = None
        if error := self.editing.error:
            print(error, file=sys.stderr)
            shown, more = error.problems[:_MOST_SHOWN], error.problems[_MOST_SHOWN:]
            lines = [*map(str, shown), *[f"… and {len(more)} more."] * bool(more)]
            self._notice = Overlay(Path(__file__).with_name("notice.xml"), self.game.size)
            self._notice.set("game.message", "\n".join(lines))
            self._notice.step()
