"""Lays out the panel beside the game, and decides which of the two gets each input."""

from collections.abc import Callable
from typing import Any

from imgui_bundle import imgui

from engine.app.session import Session
from engine.devtools.profiler import Profiler
from engine.editor.gui import theme
from engine.editor.gui.context import create_context
from engine.editor.gui.events import GuiEvents
from engine.editor.gui.renderer import GuiRenderer
from engine.editor.gui.widgets import above_note, em, icon_button, text, tooltip
from engine.editor.inspector.fields import LiveFields, SetValue
from engine.editor.inspector.selection import Selection
from engine.editor.inspector.tree import LiveTree
from engine.editor.panels.overlays import OverlaysPanel
from engine.editor.panels.rules import RulesPanel
from engine.editor.panels.times import TimePanel
from engine.render import context
from engine.render.view import Letterbox

_MOST_OF_WINDOW = 0.6
_SLOWDOWNS = (1, 2, 4, 10)
_Flags = imgui.WindowFlags_
_WINDOW = _Flags.no_decoration | _Flags.no_move | _Flags.no_scroll_with_mouse


class Inspector:
    """It keeps its selection and settings while it is closed. ImGui runs only while it is open."""

    width = 380  # points
    profiler: Profiler

    def __init__(self, session: Session, set_value: SetValue) -> None:
        game = self.game = session.game
        self.session, self.selection = session, Selection(game)
        self.tree = LiveTree(game, self.selection)
        self.fields = LiveFields(game, self.selection, set_value)
        self.rules, self.times = RulesPanel(self.tree.reveal), TimePanel()
        self.overlays = OverlaysPanel()
        self.tab, self.slowdown = "Entities", 1
        self.is_picking = True  # clicks on the game select entities, and do not reach the game
        self._wanted_tab: str | None = None
        self._context: imgui.internal.Context | None = None
        self._events: GuiEvents | None = None
        self._pointer = complex(*game.input.pointer)  # in the game's pixels
        self._panel_left = float(game.size[0])  # in the game's pixels too
        self._is_typing = self._is_dragging = False

    def open(self, profiler: Profiler | None) -> None:
        """`profiler` is that of --profile. With None, the inspector makes its own."""
        self.profiler, self._owns_profiler = profiler or Profiler(self.game), not profiler
        self.slowdown, self._show_before, self._wanted_tab = 1, self.game.show, self.tab

    def close(self) -> None:
        if self._events:
            self._events.window.remove_handlers(self._events)
        if self._context:
            imgui.destroy_context(self._context)
        self._context = self._events = None
        self._is_typing = self._is_dragging = False
        self.game.show = self._show_before if self._show_before in self.game.targets else None
        if self._owns_profiler:
            self.profiler.close()

    @property
    def _density(self) -> float:
        return self.session.window.scale if self.session.window else 1

    def room_for_game(self, size: tuple[int, int]) -> tuple[int, int]:
        """What the panel leaves of a window, in pixels."""
        return size[0] - int(min(self.width * self._density, size[0] * _MOST_OF_WINDOW)), size[1]

    def send(self, tool_key: Any, call: str, *arguments: Any) -> bool:
        """Returns whether the game must not get this input. It gets every release.

        The panel itself hears the window's events directly.
        """
        if shortcut := {"f6": self._pause, "f7": self._step, "f8": self._slow}.get(tool_key):
            shortcut()
            return True
        match call, arguments:
            case "point", (x, y):
                self._pointer = complex(x, y)
                return self.is_picking or self._is_hovered
            case "set_button", (str(button), True) if button.startswith(("mouse_", "wheel_")):
                if button == "mouse_left" and self.is_picking and not self._is_hovered:
                    self._pick()
                return self.is_picking or self._is_hovered
            case ("set_button", (str(), True)) | ("type", _):
                return self._is_typing
        return False

    @property
    def _is_hovered(self) -> bool:
        """ImGui would know only a frame later."""
        return self._pointer.real >= self._panel_left or self._is_dragging

    def _pick(self) -> None:
        if record := self.selection.pick(self._pointer):
            self.tree.reveal(record)
            self._wanted_tab = "Entities"

    def _pause(self) -> None:
        self.session.speed = 0 if self.session.speed else 1 / self.slowdown

    def _step(self) -> None:
        self.session.speed = 0
        if not self.session.is_over:
            self.session.step()

    def _slow(self) -> None:
        self.slowdown = _SLOWDOWNS[(_SLOWDOWNS.index(self.slowdown) + 1) % len(_SLOWDOWNS)]
        self.session.speed = self.session.speed and 1 / self.slowdown

    def _start_gui(self) -> None:
        """This waits for the first frame, since --inspect comes before there is a window."""
        self._context = create_context(self._density)
        self._gui = GuiRenderer(context.current())
        if window := self.session.window:
            self._events = GuiEvents(window, wake=lambda: None)
            window.push_handlers(self._events)

    def draw(
        self, seconds: float, framebuffer: Any, size: tuple[int, int], area: Letterbox
    ) -> None:
        """Draws over a window that has the game's picture in `area`."""
        if not self._context:
            self._start_gui()
        self.overlays.draw(self.game.renderer, framebuffer, size, area, self.selection.record)
        imgui.set_current_context(self._context)
        io, left = imgui.get_io(), self.room_for_game(size)[0]
        io.display_size, io.delta_time = imgui.ImVec2(*size), max(seconds, 1e-4)
        imgui.new_frame()
        imgui.set_next_window_pos((left, 0))
        imgui.set_next_window_size((size[0] - left, size[1]))
        imgui.begin("Inspector", None, _WINDOW)
        self._toolbar()
        self._tabs()
        imgui.end()
        has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        self._is_dragging = has_popup or (imgui.is_any_item_active() and imgui.is_mouse_down(0))
        self._is_typing, self._panel_left = (
            io.want_text_input,
            area.to_view(left, 0, self.game.size)[0],
        )
        if not (has_popup or imgui.is_any_item_active()):
            imgui.internal.focus_window(None)  # or the game's Tab key would open a text box
        imgui.render()
        self._gui.draw(framebuffer, size)

    def _toolbar(self) -> None:
        session = self.session
        if icon_button("pause", "Pause", not session.speed, "F6"):
            self._pause()
        imgui.same_line(0, em(0.2))
        if icon_button("forward_step", "Step", shortcut="F7"):
            self._step()
        imgui.same_line(0, em(0.2))
        speed = f"1/{self.slowdown}" if self.slowdown > 1 else "1"
        if imgui.button(f"{speed}×###slow", (em(3.4), 0)):  # noqa: RUF001
            self._slow()
        tooltip("Slow motion", "F8")
        imgui.same_line(0, em(0.8))
        status = "crashed at" if session.crash else "ended at" if session.driver.is_over else "tick"
        text(f"{status} {self.game.elapsed:,}", theme.DIM)
        imgui.same_line(imgui.get_window_width() - em(2.4))
        hint = "Turn it off to play with the mouse"
        if icon_button("arrow_pointer", "Select with a click", self.is_picking, hint):
            self.is_picking = not self.is_picking
        if session.crash:
            problem = session.crash.problems[0]
            where = f"{problem.origin.brief}: " if problem.origin else ""
            text(where + problem.message[:600], theme.ERROR, wraps=True)

    def _tabs(self) -> None:
        pages: dict[str, Callable[[], None]] = {
            "Entities": self._entities,
            self.rules.title: lambda: self.rules.update(self.profiler),
            self.times.title: lambda: self.times.update(self.profiler),
            self.overlays.title: lambda: self.overlays.update(self.game),
        }
        wanted, self._wanted_tab = self._wanted_tab, None
        imgui.begin_tab_bar("pages", imgui.TabBarFlags_.draw_selected_overline)
        for title, page in pages.items():
            if imgui.begin_tab_item(
                title, None, imgui.TabItemFlags_.set_selected * (title == wanted)
            )[0]:
                self.tab = title
                page()
                imgui.end_tab_item()
        imgui.end_tab_bar()
        self.profiler.waits_for_gpu = self.tab == self.times.title or not self._owns_profiler

    def _entities(self) -> None:
        imgui.begin_child("tree", (0, imgui.get_content_region_avail().y * 0.38))
        self.tree.update()
        imgui.end_child()
        imgui.separator()
        with above_note(self.fields.error, theme.ERROR):
            self.fields.update()
