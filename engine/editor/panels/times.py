"""The costliest systems, passes and rules of the last second."""

from collections import deque

from imgui_bundle import imgui

from engine.devtools.profiler import Profiler
from engine.devtools.timings import Timings, rule_title
from engine.editor.gui import theme
from engine.editor.gui.widgets import above_note, bar_row, heading

_SAMPLE_SECONDS, _SAMPLES = 0.1, 10
_MOST_SHOWN = 7  # systems, and passes
_COSTLY = 0.1  # ms a tick, above which a rule that is off columns is highlighted


class TimePanel:
    title = "Time"

    def __init__(self) -> None:
        self.note = (
            "Milliseconds, over the last second. Something keeps an amber rule off columns. "
            "Click it for the reason."
        )
        self._profiler: Profiler | None = None
        self._history: deque[Timings] = deque(maxlen=_SAMPLES)
        self._sampled_at = 0.0
        self._recent = Timings()
        self._ticking = Timings()  # the last period that had ticks, to show while paused

    def _sample(self, profiler: Profiler) -> None:
        if self._profiler is not profiler:
            self._profiler, self._history = profiler, deque([Timings()], _SAMPLES)
        elif 0 <= imgui.get_time() - self._sampled_at < _SAMPLE_SECONDS:
            return
        self._sampled_at, self._recent = imgui.get_time(), profiler.timings.since(self._history[0])
        if profiler.timings.overall["ticks"] > self._history[-1].overall["ticks"]:
            self._ticking = self._recent
        self._history.append(profiler.timings.since(Timings()))

    def update(self, profiler: Profiler) -> None:
        self._sample(profiler)
        ticking, (cpu, gpu) = self._ticking, self._recent.frame_ms
        tick, frame = ticking.tick_ms or 1, cpu + gpu or 1
        with above_note(self.note):
            heading("Systems", f"{ticking.tick_ms:.2f} ms a tick")
            for name, ms in ticking.system_times()[:_MOST_SHOWN]:
                bar_row(f"system {name}", name, f"{ms:.2f}", ms / tick)
            heading("Passes", f"CPU {cpu:.2f} + GPU {gpu:.2f}")
            for name, cpu_ms, gpu_ms in self._recent.pass_times()[:_MOST_SHOWN]:
                figures = f"{cpu_ms:.2f} + {gpu_ms:.2f}"
                bar_row(f"pass {name}", name, figures, (cpu_ms + gpu_ms) / frame)
            heading("Costliest rules", "ms a tick")
            for cost in ticking.rule_costs():
                origin, per_call = cost.rule.origin, cost.entities // cost.calls
                label = f"{origin.brief} {rule_title(cost.rule)}"
                label += f" × {per_call:,}" * (per_call > 1)  # noqa: RUF001
                color = theme.ACCENT if cost.reason and cost.ms >= _COSTLY else theme.INK
                if bar_row(str(id(cost.rule)), label, f"{cost.ms:.2f}", cost.ms / tick, color):
                    why = f", because {cost.reason}" * bool(cost.reason)
                    self.note = f"Runs {cost.mode}{why}.\n{origin.brief}  {origin.quote()}"
