"""Shares input between the panel and the game, and carries out what is asked for."""

import time
from typing import Any

from engine.app.pacing import Pacer
from engine.app.session import Session
from engine.devtools.profiler import Profiler
from engine.editor.inspector import marks
from engine.editor.inspector.browser import Amend, Browser
from engine.editor.inspector.pages import Page, Rules, Times, Views
from engine.editor.inspector.panel import BAD, DIM, Panel, with_panel
from engine.editor.inspector.screen import Screen
from engine.editor.inspector.selection import Selection
from engine.features.ui.interface.rects import update
from engine.render.renderer import Renderer

SHORTCUTS = {"f6": "pause", "f7": "step", "f8": "slow"}
_SLOWNESSES = (1, 2, 4, 10)
_REFRESH_SECONDS = 0.1
_MOST_TICKS = 2  # of the panel in a frame, so that it does not slow a slow game further
_WHEEL = {"wheel_up": -1, "wheel_down": 1}


class Inspector:
    profiler: Profiler

    def __init__(self, session: Session, amend: Amend) -> None:
        game = self.game = session.game
        self.session, self.panel, self.selection = session, Panel(self.size), Selection(game)
        self.browser, self.views = Browser(game, self.selection, amend), Views(game)
        self.pages: dict[str, Page] = {
            "rules": Rules(game, self.selection),
            "times": Times(),
            "views": self.views,
        }
        self.tab, self.slowness = "entities", 1
        self.is_picking = True  # if so, the mouse over the game is the inspector's too
        self._pacer, self._drawn, self._refreshed = Pacer(), 0.0, 0.0

    @property
    def size(self) -> tuple[int, int]:
        return with_panel(self.game.size)

    def open(self, profiler: Profiler | None) -> None:
        """It makes a profiler of its own, unless the whole run has one."""
        self.profiler, self._owns_profiler = profiler or Profiler(self.game), not profiler
        self.slowness, self._show = 1, self.game.show
        self.take(None, "point", *self.game.input.pointer)
        self.refresh()

    def close(self) -> None:
        self.panel.input.release_all()
        self.panel.focus(None)
        self.panel.step()
        self.game.show = self._show if self._show in self.game.targets else None
        if self._owns_profiler:
            self.profiler.close()

    def take(self, free_key: Any, call: str, *arguments: Any) -> bool:
        """Whether the game goes without this input. It hears of every release, so none sticks."""
        panel = self.panel
        if free_key in SHORTCUTS:
            self._obey(SHORTCUTS[free_key])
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
                self._work()
                return True
            case "set_button", (str(button), down):
                return self._take_button(button, down) and down
        return False

    @property
    def _has_mouse(self) -> bool:
        return self.is_picking or self.panel.is_pointed_at

    def _take_button(self, button: str, down: bool) -> bool:
        panel = self.panel
        if button in _WHEEL:
            if down and panel.is_pointed_at:
                panel.scroll(_WHEEL[button])
                self.refresh()
            return self._has_mouse
        is_ours = self._has_mouse if button.startswith("mouse_") else panel.is_typing
        if down and button == "mouse_left" and not panel.is_pointed_at:
            panel.focus(None)
        if not (is_ours or panel.input.is_down(button)):
            return False
        if (button, down) == ("mouse_left", True) and not panel.is_pointed_at:
            pixel = complex(*panel.input.pointer) * self.game.size[1] / panel.size[1]
            self.selection.pick(Screen(self.game.renderer), pixel)
            self.browser.reveal(panel)
            self.tab = "entities"
        panel.press_button(button, down)
        self._work()
        return True

    def _work(self) -> None:
        """At once, since the next input goes where this one leaves the focus."""
        self.panel.step()
        for order, *details in self.panel.take_orders():
            self._obey(order, *details)
        self.refresh()

    def _obey(self, order: str, *details: Any) -> None:
        session, panel = self.session, self.panel
        match order:
            case "pause":
                session.speed = 0 if session.speed else 1 / self.slowness
            case "step":
                session.speed = 0
                if not session.is_over:
                    session.step()
            case "slow":
                self.slowness = _SLOWNESSES[
                    (_SLOWNESSES.index(self.slowness) + 1) % len(_SLOWNESSES)
                ]
                session.speed = session.speed and 1 / self.slowness
            case "pick":
                self.is_picking = not self.is_picking
            case "line":
                panel.sheets[details[0]].click(int(details[1]))
            case "submit":
                self.browser.submit(panel)
            case _:
                self.tab = order
                panel.sheets["page"].scroll_to(0)

    def refresh(self) -> None:
        session, panel, page = self.session, self.panel, self.pages.get(self.tab)
        self._refreshed = time.monotonic()
        self.profiler.waits_for_gpu = self.tab == "times" or not self._owns_profiler
        status = "crashed at" if session.crash else "ended at" if session.tape.is_over else "tick"
        with panel.acting():
            panel.show_clock(f"{status} {self.game.elapsed:,}", not session.speed, self.slowness)
            panel.light(pick=self.is_picking)
            panel.light(**{tab: tab == self.tab for tab in ("entities", *self.pages)})
            update(panel["browser"], visible=not page)
            update(panel["page"], visible=bool(page))
            if page:
                panel.sheets["page"].show(page.lines(self.profiler))
            note, ink = (page.note, DIM) if page else self.browser.show(panel)
            if session.crash:
                problem = session.crash.problems[0]
                where = f"{problem.origin.brief}: " if problem.origin else ""
                note, ink = where + problem.message, BAD
            panel.say(note, ink)

    def draw_beside(self, frame: Renderer, pixels: tuple[int, int]) -> Renderer:
        """Gives a wider frame: this one with marks over it, and then the panel."""
        now, screen = time.monotonic(), Screen(self.game.renderer)
        if self.panel.over != self.size:
            self.panel, self._refreshed = Panel(self.size), 0
        panel, seconds, self._drawn = self.panel, now - self._drawn, now
        panel.step(min(self._pacer.advance(seconds, 1 / panel.dt), _MOST_TICKS))
        if now - self._refreshed >= _REFRESH_SECONDS or panel.input.is_down("mouse_left"):
            self.refresh()
        for name, (mark, *_) in marks.MARKS.items():
            if name in self.views.marks:
                mark(screen)
        if record := self.selection.record:
            marks.chosen(screen, record)
        panel.draw(pixels=pixels)
        whole = panel.renderer.screen.framebuffer
        frame.present(whole, frame.screen.size)  # which leaves the viewport on the game's part
        screen.draw(panel.renderer, frame.screen.size)
        whole.scissor, whole.viewport = None, (0, 0, *pixels)
        return panel.renderer
