"""Routes input to the panel or the game, and carries out the panel's commands."""

import time
from collections.abc import Iterator
from typing import Any

from engine.app.session import Session
from engine.app.timestep import FixedTimestep
from engine.devtools.profiler import Profiler
from engine.editor.inspector import gizmos
from engine.editor.inspector.browser import EntityBrowser, SetValue
from engine.editor.inspector.canvas import GizmoCanvas
from engine.editor.inspector.pages import Page, RulesPage, TimesPage, ViewsPage
from engine.editor.inspector.panel import DIM, ERROR, Panel, with_panel
from engine.editor.inspector.selection import Selection
from engine.features.graphics.screen import view_at
from engine.features.ui.interface.rects import update
from engine.render.renderer import Renderer

SHORTCUTS = {"f6": "pause", "f7": "step", "f8": "slow"}
_SLOWDOWNS = (1, 2, 4, 10)
_REFRESH_SECONDS = 0.1
_MAX_TICKS = 2  # of the panel per frame, so that it does not slow a slow game further
_WHEEL = {"wheel_up": -1, "wheel_down": 1}


class Inspector:
    profiler: Profiler

    def __init__(self, session: Session, set_value: SetValue) -> None:
        game = self.game = session.game
        self.session, self.panel, self.selection = session, Panel(self.size), Selection(game)
        self.browser, self.views = EntityBrowser(game, self.selection, set_value), ViewsPage(game)
        self.pages: dict[str, Page] = {
            "rules": RulesPage(game, self.selection),
            "times": TimesPage(),
            "views": self.views,
        }
        self.tab, self.slowdown = "entities", 1
        self.is_picking = True  # clicks on the game select entities, and do not reach the game
        self._timestep, self._drawn_at, self._refreshed_at = FixedTimestep(), 0.0, 0.0

    @property
    def size(self) -> tuple[int, int]:
        return with_panel(self.game.size)

    def open(self, profiler: Profiler | None) -> None:
        """`profiler` is that of --profile. With None, the inspector makes its own."""
        self.profiler, self._owns_profiler = profiler or Profiler(self.game), not profiler
        self.slowdown, self._show_before = 1, self.game.show
        self.send(None, "point", *self.game.input.pointer)
        self.refresh()

    def close(self) -> None:
        self.panel.input.release_all()
        self.panel.focus(None)
        self.panel.step()
        self.game.show = self._show_before if self._show_before in self.game.targets else None
        if self._owns_profiler:
            self.profiler.close()

    def send(self, tool_key: Any, call: str, *arguments: Any) -> bool:
        """Returns whether the input was consumed. Releases never are, so that no key sticks."""
        panel = self.panel
        if tool_key in SHORTCUTS:
            self._run_command(SHORTCUTS[tool_key])
            self.refresh()
            return True
        match call, arguments:
            case "point", (x, y):
                scale = panel.size[1] / self.game.size[1]
                panel.point(x * scale, y * scale)
                return self._has_mouse
            case "release_all", _:
                panel.input.release_all()
            case "type", (text,) if panel.is_typing:
                panel.write(text)
                self._step_panel()
                return True
            case "set_button", (str(button), down):
                return self._handle_button(button, down) and down
        return False

    @property
    def _has_mouse(self) -> bool:
        return self.is_picking or self.panel.is_hovered

    def _handle_button(self, button: str, down: bool) -> bool:
        panel = self.panel
        if button in _WHEEL:
            if down and panel.is_hovered:
                panel.scroll(_WHEEL[button])
                self.refresh()
            return self._has_mouse
        is_for_panel = self._has_mouse if button.startswith("mouse_") else panel.is_typing
        if down and button == "mouse_left" and not panel.is_hovered:
            panel.focus(None)
        if not (is_for_panel or panel.input.is_down(button)):
            return False
        if (button, down) == ("mouse_left", True) and not panel.is_hovered:
            pixel = complex(*panel.input.pointer) * self.game.size[1] / panel.size[1]
            view = view_at(self.game.scene_instance, pixel)
            self.selection.pick(GizmoCanvas(self.game.renderer, view), pixel)
            self.browser.reveal(panel)
            self.tab = "entities"
        panel.press_button(button, down)
        self._step_panel()
        return True

    def _step_panel(self) -> None:
        """Runs a tick of the panel at once, since an input may move the focus for the next."""
        self.panel.step()
        for command, *arguments in self.panel.take_commands():
            self._run_command(command, *arguments)
        self.refresh()

    def _run_command(self, command: str, *arguments: Any) -> None:
        session, panel = self.session, self.panel
        match command:
            case "pause":
                session.speed = 0 if session.speed else 1 / self.slowdown
            case "step":
                session.speed = 0
                if not session.is_over:
                    session.step()
            case "slow":
                self.slowdown = _SLOWDOWNS[(_SLOWDOWNS.index(self.slowdown) + 1) % len(_SLOWDOWNS)]
                session.speed = session.speed and 1 / self.slowdown
            case "pick":
                self.is_picking = not self.is_picking
            case "line":
                panel.lists[arguments[0]].click(int(arguments[1]))
            case "submit":
                self.browser.submit(panel)
            case _:
                self.tab = command
                panel.lists["page"].scroll_to(0)

    def refresh(self) -> None:
        session, panel, page = self.session, self.panel, self.pages.get(self.tab)
        self._refreshed_at = time.monotonic()
        self.profiler.waits_for_gpu = self.tab == "times" or not self._owns_profiler
        status = "crashed at" if session.crash else "ended at" if session.driver.is_over else "tick"
        with panel.acting():
            panel.show_clock(f"{status} {self.game.elapsed:,}", not session.speed, self.slowdown)
            panel.highlight(pick=self.is_picking)
            panel.highlight(**{tab: tab == self.tab for tab in ("entities", *self.pages)})
            update(panel["browser"], visible=not page)
            update(panel["page"], visible=bool(page))
            if page:
                panel.lists["page"].show(page.items(self.profiler))
            note, color = (page.note, DIM) if page else self.browser.show(panel)
            if session.crash:
                problem = session.crash.problems[0]
                where = f"{problem.origin.brief}: " if problem.origin else ""
                note, color = where + problem.message, ERROR
            panel.show_note(note, color)

    def _gizmos(self) -> Iterator[GizmoCanvas]:
        """The lines to draw over each view that is on the screen."""
        renderer = self.game.renderer
        for view in renderer.placement.screen_views():
            canvas = GizmoCanvas(renderer, view)
            for name, (draw_gizmo, *_) in gizmos.GIZMOS.items():
                if name in self.views.gizmos:
                    draw_gizmo(canvas)
            if record := self.selection.record:
                gizmos.draw_selection(canvas, record)
            yield canvas

    def draw_beside(self, frame: Renderer, pixels: tuple[int, int]) -> Renderer:
        """Returns a wider frame: the game's with gizmos over it, and the panel on its right."""
        now = time.monotonic()
        if self.panel.base_size != self.size:
            self.panel, self._refreshed_at = Panel(self.size), 0
        panel, seconds, self._drawn_at = self.panel, now - self._drawn_at, now
        panel.step(min(self._timestep.advance(seconds, 1 / panel.dt), _MAX_TICKS))
        if now - self._refreshed_at >= _REFRESH_SECONDS or panel.input.is_down("mouse_left"):
            self.refresh()
        panel.draw(pixels=pixels)
        framebuffer = panel.renderer.screen.framebuffer
        frame.present(framebuffer, frame.screen.size)  # leaves the viewport over the game's area
        for canvas in self._gizmos():
            canvas.draw(panel.renderer, frame.screen.size)
        framebuffer.scissor, framebuffer.viewport = None, (0, 0, *pixels)
        return panel.renderer
