"""The Rules, Time and View tabs."""

from collections import deque
from collections.abc import Callable
from functools import partial

from engine.app.windowless import WindowlessGame
from engine.compiler.rules import Rule
from engine.devtools.profiler import Firing, Profiler
from engine.devtools.timings import Timings, rule_title
from engine.editor.inspector.gizmos import GIZMOS
from engine.editor.inspector.panel import CHANGED, DIM, NORMAL, ListItem, heading
from engine.editor.inspector.selection import Selection

_STEADY_TICKS = 10  # a rule that has fired on this many ticks in a row is listed apart
_AVERAGED_REFRESHES = 10
_MAX_SHOWN = 7  # systems, and passes
_COSTLY = 0.1  # ms a tick, above which a rule that is off columns is highlighted


class Page:
    """A tab. `note` is the help text that is shown under its list."""

    note = ""

    def items(self, profiler: Profiler) -> list[ListItem]:
        raise NotImplementedError

    def note_setter(self, rule: Rule, more: str = "") -> Callable[[], None]:
        """A click handler that shows a rule's source line as the note."""
        return partial(setattr, self, "note", f"{more}{rule.origin.brief}  {rule.origin.quote()}")


class RulesPage(Page):
    note = "A rule fires when its conditions hold. Click one for its line and its entity."

    def __init__(self, game: WindowlessGame, selection: Selection) -> None:
        self.game, self.selection = game, selection

    def items(self, profiler: Profiler) -> list[ListItem]:
        now, recent, steady = self.game.elapsed, list[ListItem](), list[ListItem]()
        for rule, firing in sorted(profiler.last_fired.items(), key=lambda each: -each[1].tick):
            ticks_ago = now - firing.tick
            entity = firing.record.label if firing.record.id else firing.record.archetype.label
            entity += f" +{firing.count - 1:,}" * (firing.count > 1)
            is_steady = not ticks_ago and firing.tick - firing.since >= _STEADY_TICKS
            seconds_ago = ticks_ago * self.game.dt
            is_new = not (ticks_ago or is_steady)
            (steady if is_steady else recent).append(
                ListItem(
                    rule_title(rule),
                    entity,
                    rule.origin.brief,
                    CHANGED if is_new else NORMAL if seconds_ago < 1 else DIM,
                    progress=0 if is_steady else max(1 - seconds_ago, 0),
                    click=partial(self._click, rule, firing),
                )
            )
        limit = max(25 - len(steady), 14)
        return [
            heading("Just fired", "newest first"),
            *recent[:limit],
            heading("On every tick"),
            *steady,
        ]

    def _click(self, rule: Rule, firing: Firing) -> None:
        self.note_setter(rule, f"Fired on tick {firing.tick:,}.\n")()
        if firing.record.id:
            self.selection.select(firing.record)


class TimesPage(Page):
    note = (
        "Milliseconds, over the last second. Something keeps an amber rule off columns. Click it "
        "for the reason."
    )

    def __init__(self) -> None:
        self._profiler: Profiler | None = None
        self._history: deque[Timings] = deque(maxlen=_AVERAGED_REFRESHES)
        self._last_ticking = Timings()  # the last period that had ticks, to show while paused

    def items(self, profiler: Profiler) -> list[ListItem]:
        if self._profiler is not profiler:
            self._profiler, self._history = profiler, deque([Timings()], _AVERAGED_REFRESHES)
        recent = profiler.timings.since(self._history[0])
        if profiler.timings.overall["ticks"] > self._history[-1].overall["ticks"]:
            self._last_ticking = recent
        self._history.append(profiler.timings.since(Timings()))
        ticking, (cpu, gpu) = self._last_ticking, recent.frame_ms
        tick, frame = ticking.tick_ms or 1, cpu + gpu or 1
        items = [heading("Systems", f"{ticking.tick_ms:.2f} ms a tick")]
        for name, ms in ticking.system_times()[:_MAX_SHOWN]:
            items.append(ListItem(name, detail=f"{ms:.2f}", progress=ms / tick))
        items.append(heading("Passes", f"CPU {cpu:.2f} + GPU {gpu:.2f}"))
        for name, cpu_ms, gpu_ms in recent.pass_times()[:_MAX_SHOWN]:
            items.append(
                ListItem(
                    name, detail=f"{cpu_ms:.2f} + {gpu_ms:.2f}", progress=(cpu_ms + gpu_ms) / frame
                )
            )
        items.append(heading("Costliest rules", "ms a tick"))
        for cost in ticking.rule_costs():
            why = f"Runs {cost.mode}" + f", because {cost.reason}" * bool(cost.reason) + ".\n"
            per_call = cost.entities // cost.calls
            items.append(
                ListItem(
                    f"{cost.rule.origin.brief} {rule_title(cost.rule)}"
                    + f" × {per_call:,}" * (per_call > 1),  # noqa: RUF001
                    detail=f"{cost.ms:.2f}",
                    color=CHANGED if cost.reason and cost.ms >= _COSTLY else NORMAL,
                    progress=cost.ms / tick,
                    click=self.note_setter(cost.rule, why),
                )
            )
        return items


class ViewsPage(Page):
    note = "Click a line to switch it on. A render target is black if this scene does not use it."

    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self.gizmos: set[str] = set()

    def items(self, profiler: Profiler) -> list[ListItem]:
        items = [heading("Draw over the game")]
        for name, (_, color, legend) in GIZMOS.items():
            toggle = partial(self.gizmos.symmetric_difference_update, [name])
            items.append(
                ListItem(name, "", legend, color, 1, is_selected=name in self.gizmos, click=toggle)
            )
        items.append(heading("Render target"))
        for target in (None, *self.game.targets):
            show = partial(setattr, self.game, "show", target)
            is_shown = target == self.game.show
            items.append(
                ListItem(target or "the picture", depth=1, is_selected=is_shown, click=show)
            )
        return items
