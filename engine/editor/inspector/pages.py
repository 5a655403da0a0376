"""The pages of rules that have fired, of times, and of things to see."""

from collections import deque
from collections.abc import Callable
from functools import partial

from engine.app.windowless import WindowlessGame
from engine.compiler.rules import Rule
from engine.devtools.profiler import Firing, Profiler
from engine.devtools.timings import Timings, title
from engine.editor.inspector.marks import MARKS
from engine.editor.inspector.panel import CHANGED, DIM, INK, Line, heading
from engine.editor.inspector.selection import Selection

_STEADY = 10  # ticks in a row, after which a rule is no news
_AVERAGED = 10  # refreshes
_MOST_SHOWN = 7  # systems, and passes
_COSTLY = 0.1  # ms a tick


class Page:
    note = ""

    def lines(self, profiler: Profiler) -> list[Line]:
        raise NotImplementedError

    def explaining(self, rule: Rule, more: str = "") -> Callable[[], None]:
        return partial(setattr, self, "note", f"{more}{rule.origin.brief}  {rule.origin.quote()}")


class Rules(Page):
    note = "A rule fires when its conditions hold. Click one for its line and its entity."

    def __init__(self, game: WindowlessGame, selection: Selection) -> None:
        self.game, self.selection = game, selection

    def lines(self, profiler: Profiler) -> list[Line]:
        now, recent, steady = self.game.elapsed, list[Line](), list[Line]()
        for rule, firing in sorted(profiler.last_fired.items(), key=lambda each: -each[1].tick):
            ago = now - firing.tick
            who = firing.record.label if firing.record.id else firing.record.archetype.label
            who += f" +{firing.count - 1:,}" * (firing.count > 1)
            is_steady = not ago and firing.tick - firing.since >= _STEADY
            (steady if is_steady else recent).append(
                Line(
                    title(rule),
                    who,
                    rule.origin.brief,
                    CHANGED if not (ago or is_steady) else INK if ago * self.game.dt < 1 else DIM,
                    gauge=0 if is_steady else max(1 - ago * self.game.dt, 0),
                    click=partial(self._click, rule, firing),
                )
            )
        room = max(25 - len(steady), 14)
        return [
            heading("Just fired", "newest first"),
            *recent[:room],
            heading("On every tick"),
            *steady,
        ]

    def _click(self, rule: Rule, firing: Firing) -> None:
        self.explaining(rule, f"Fired on tick {firing.tick:,}.\n")()
        if firing.record.id:
            self.selection.choose(firing.record)


class Times(Page):
    note = (
        "Milliseconds, over the last second. Something keeps an amber rule off columns. Click it "
        "for the reason."
    )

    def __init__(self) -> None:
        self._of: Profiler | None = None
        self._history: deque[Timings] = deque(maxlen=_AVERAGED)
        self._ticking = Timings()  # the last in which there were ticks, for when it is paused

    def lines(self, profiler: Profiler) -> list[Line]:
        if self._of is not profiler:
            self._of, self._history = profiler, deque([Timings()], _AVERAGED)
        drawing = profiler.timings.since(self._history[0])
        if profiler.timings.wholes["ticks"] > self._history[-1].wholes["ticks"]:
            self._ticking = drawing
        self._history.append(profiler.timings.since(Timings()))
        ticking, (cpu, gpu) = self._ticking, drawing.frame_ms
        tick, frame = ticking.tick_ms or 1, cpu + gpu or 1
        lines = [heading("Systems", f"{ticking.tick_ms:.2f} ms a tick")]
        for name, ms in ticking.system_times()[:_MOST_SHOWN]:
            lines.append(Line(name, third=f"{ms:.2f}", gauge=ms / tick))
        lines.append(heading("Passes", f"CPU {cpu:.2f} + GPU {gpu:.2f}"))
        for name, own, wait in drawing.pass_times()[:_MOST_SHOWN]:
            lines.append(Line(name, third=f"{own:.2f} + {wait:.2f}", gauge=(own + wait) / frame))
        lines.append(heading("Costliest rules", "ms a tick"))
        for cost in ticking.rule_costs():
            why = f"Runs {cost.manner}" + f", because {cost.reason}" * bool(cost.reason) + ".\n"
            crowd = cost.entities // cost.calls
            lines.append(
                Line(
                    f"{cost.rule.origin.brief} {title(cost.rule)}" + f" × {crowd:,}" * (crowd > 1),  # noqa: RUF001
                    third=f"{cost.ms:.2f}",
                    ink=CHANGED if cost.reason and cost.ms >= _COSTLY else INK,
                    gauge=cost.ms / tick,
                    click=self.explaining(cost.rule, why),
                )
            )
        return lines


class Views(Page):
    note = "Click a line to switch it on. A render target is black if this scene does not use it."

    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self.marks: set[str] = set()

    def lines(self, profiler: Profiler) -> list[Line]:
        lines = [heading("Draw over the game")]
        for name, (_, ink, legend) in MARKS.items():
            toggle = partial(self.marks.symmetric_difference_update, [name])
            lines.append(Line(name, "", legend, ink, 1, is_chosen=name in self.marks, click=toggle))
        lines.append(heading("Render target"))
        for target in (None, *self.game.targets):
            show = partial(setattr, self.game, "show", target)
            is_shown = target == self.game.show
            lines.append(Line(target or "the picture", depth=1, is_chosen=is_shown, click=show))
        return lines
