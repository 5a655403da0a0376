"""Shares input between the panel and the game, and carries out what is asked for."""

import time
from typing import TYPE_CHECKING, Any

from engine.app.pacing import Pacer
from engine.features.interface.rects import update
from engine.render.renderer import Renderer
from engine.workshop.inspector import marks
from engine.workshop.inspector.browser import Browser
from engine.workshop.inspector.pages import Page, Rules, Times, Views
from engine.workshop.inspector.panel import BAD, DIM, Panel
from engine.workshop.inspector.screen import Screen
from engine.workshop.inspector.selection import Selection
from engine.workshop.profile import place
from engine.workshop.profiling import Profiler

if TYPE_CHECKING:
    from engine.workshop.session import Workshop

SHORTCUTS = {"f6": "pause", "f7": "step", "f8": "slow"}
_SLOWNESSES = (1, 2, 4, 10)
_REFRESH_SECONDS = 0.1
_MOST_TICKS = 2  # of the panel in a frame, so that it does not slow a slow game further
_WHEEL = {"wheel_up": -1, "wheel_down": 1}


class Inspector:
    profiler: Profiler

    def __init__(self, session: "Workshop") -> None:
        game = self.game = session.game
        self.session, self.panel, self.selection = session, Panel(game.size), Selection(game)
        self.browser, self.views = Browser(session, self.selection), Views(game)
        self.pages: dict[str, Page] = {
            "rules": Rules(game, self.selection),
            "times": Times(),
            "views": self.views,
        }
        self.tab, self.slowness = "entities", 1
        self._pacer, self._drawn, self._refreshed = Pacer(), 0.0, 0.0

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
        self.game._show = self._show  # which an edit may have taken away since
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
                return panel.is_pointed_at
            case "release_all", _:
                panel.input.release_all()
            case "type", (text,) if panel.is_typing:
                panel.write(text)
                self._work()
                return True
            case "set_button", (str(button), down):
                return self._take_button(button, down) and down
        return False

    def _take_button(self, button: str, down: bool) -> bool:
        panel = self.panel
        if button in _WHEEL:
            if down and panel.is_pointed_at:
                panel.scroll(_WHEEL[button])
                self.refresh()
            return panel.is_pointed_at
        if not (button.startswith("mouse_") or panel.is_typing or panel.input.is_down(button)):
            return False
        if (button, down) == ("mouse_left", True) and not panel.is_pointed_at:
            pixel = complex(*panel.input.pointer) * self.game.size[1] / panel.size[1]
            self.selection.pick(Screen(self.game.renderer), pixel)
            self.browser.reveal(panel)
            self.tab = "entities" if self.tab == "rules" else self.tab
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
            case "flip":
                panel.flip()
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
            panel.light(**{tab: tab == self.tab for tab in ("entities", *self.pages)})
            update(panel["browser"], visible=not page)
            update(panel["page"], visible=bool(page))
            if page:
                panel.sheets["page"].show(page.lines(self.profiler))
            note, ink = (page.note, DIM) if page else self.browser.show(panel)
            if session.crash:
                problem = session.crash.problems[0]
                where = f"{place(problem.origin)}: " if problem.origin else ""
                note, ink = where + problem.message, BAD
            panel.say(note, ink)

    def draw_over(self, frame: Renderer) -> Renderer:
        now, screen = time.monotonic(), Screen(frame)
        if self.panel.over != self.game.size:
            self.panel, self._refreshed = Panel(self.game.size), 0
        panel, seconds, self._drawn = self.panel, now - self._drawn, now
        panel.step(min(self._pacer.advance(seconds, 1 / panel.dt), _MOST_TICKS))
        if now - self._refreshed >= _REFRESH_SECONDS or panel.input.is_down("mouse_left"):
            self.refresh()
        for name, (mark, *_) in marks.MARKS.items():
            if name in self.views.marks:
                mark(screen)
        if record := self.selection.record:
            marks.chosen(screen, record)
        frame = panel.draw_over(frame)
        screen.draw(frame, panel.span)
        return frame
