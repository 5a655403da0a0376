"""The inspector's Rules, Time and Overlays panels, as the editor's View menu opens them."""

from functools import partial

from imgui_bundle import imgui

from engine.devtools.profiler import Profiler
from engine.editor.gui import theme
from engine.editor.gui.widgets import text
from engine.editor.menus import Command
from engine.editor.panels.overlays import OverlaysPanel
from engine.editor.panels.rules import RulesPanel
from engine.editor.panels.times import TimePanel
from engine.editor.state import Editor
from engine.world.entities import Record


class DebugPanels:
    side = "right"

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.profiler: Profiler | None = None
        self.rules, self.times, self.overlays = (
            RulesPanel(self._select),
            TimePanel(),
            OverlaysPanel(),
        )
        self.titles = self.rules.title, self.times.title, self.overlays.title
        self._open: set[str] = set()

    def commands(self) -> list[Command]:
        toggle = self._open.symmetric_difference_update
        return [
            Command(title, "", partial(toggle, [title]), True, title in self._open)
            for title in self.titles
        ]

    def _select(self, record: Record) -> None:
        if record in self.editor.index.keys:
            self.editor.select([record])

    def watch(self) -> None:
        """Call before a frame's ticks. Play is timed only while a panel that needs it is open."""
        is_wanted = self.editor.playing and self._open - {self.overlays.title}
        game = self.editor.game if is_wanted else None
        if self.profiler and self.profiler.game is not game:
            self.profiler.close()
            self.profiler = None
        if game and not self.profiler:
            self.profiler = Profiler(game)

    def update(self) -> None:
        if self.profiler:
            self.profiler.waits_for_gpu = False
        for title in [each for each in self.titles if each in self._open]:
            is_visible, stays_open = imgui.begin(title, True)
            if is_visible:
                self._show(title)
            imgui.end()
            if not stays_open:
                self._open.remove(title)

    def _show(self, title: str) -> None:
        if title == self.overlays.title:
            self.overlays.update(self.editor.game)
        elif not self.profiler:
            text("Press F5 to play, and this fills in.", theme.DIM, wraps=True)
        elif title == self.rules.title:
            self.rules.update(self.profiler)
        else:
            self.profiler.waits_for_gpu = True
            self.times.update(self.profiler)
