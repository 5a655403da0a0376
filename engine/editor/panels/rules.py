"""The rules that have fired."""

from collections.abc import Callable

from engine.compiler.rules import Rule
from engine.devtools.profiler import Firing, Profiler
from engine.devtools.timings import rule_title
from engine.editor.gui import theme
from engine.editor.gui.widgets import above_note, bar_row, heading
from engine.world.entities import Record

_STEADY_TICKS = 10  # a rule that has fired on this many ticks in a row is listed apart
_MOST_RECENT = 18


class RulesPanel:
    title = "Rules"

    def __init__(self, select: Callable[[Record], None]) -> None:
        self.select = select
        self.note = "A rule fires when its conditions hold. Click one for its line and its entity."

    def update(self, profiler: Profiler) -> None:
        now, dt = profiler.game.elapsed, profiler.game.dt
        fired = dict(sorted(profiler.last_fired.items(), key=lambda each: -each[1].tick))
        steady = {
            rule: firing
            for rule, firing in profiler.last_fired.items()
            if firing.tick == now and now - firing.since >= _STEADY_TICKS
        }
        with above_note(self.note):
            heading("Just fired", "newest first")
            for rule in [each for each in fired if each not in steady][:_MOST_RECENT]:
                age = (now - fired[rule].tick) * dt
                color = theme.DIM if age >= 1 else theme.INK if age else theme.ACCENT
                self._row(rule, fired[rule], 1 - age, color)
            heading("On every tick")
            for rule, firing in steady.items():
                self._row(rule, firing, 0, theme.INK)

    def _row(self, rule: Rule, firing: Firing, share: float, color: str) -> None:
        record, origin = firing.record, rule.origin
        entity = record.label if record.id else record.archetype.label
        entity += f" +{firing.count - 1:,}" * (firing.count > 1)
        if bar_row(str(id(rule)), f"{rule_title(rule)}  ·  {entity}", origin.brief, share, color):
            self.note = f"Fired on tick {firing.tick:,}.\n{origin.brief}  {origin.quote()}"
            if record.id:
                self.select(record)
