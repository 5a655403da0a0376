"""The totals that the profiler gathers, and the report that is made of them.

A rule runs either *on columns* (vectorised, for many entities at once) or one entity at a time.
"""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeAlias

from engine.compiler.rules import Rule
from engine.errors import Problem
from engine.runtime.runs import MIN_BATCH_SIZE

Totals: TypeAlias = Any  # a Counter of floats, which Counter's type hints do not allow
_MAX_RULES = 12
_MIN_MS = 0.005  # anything shorter is mostly the overhead of timing


def rule_title(rule: Rule) -> str:
    other = rule.other.selector if rule.other else None
    return " ".join(filter(None, [rule.event, rule.control, other]))


class RuleCost(NamedTuple):
    rule: Rule
    ms: float  # per tick
    calls: int
    entities: int
    unbatched: int  # how many of the entities ran one by one, and not on columns
    batch_blocker: Problem | None

    @property
    def mode(self) -> str:
        if not self.unbatched:
            return "on columns"
        mode = "one by one" if self.unbatched == self.entities else "partly one by one"
        return mode if self.batch_blocker else f"{mode}: fewer than {MIN_BATCH_SIZE} entities"

    @property
    def reason(self) -> str:
        """What kept the rule off columns, other than having too few entities."""
        if not (self.unbatched and self.batch_blocker):
            return ""
        message, origin = self.batch_blocker.message, self.batch_blocker.origin
        is_elsewhere = origin and str(origin) != str(self.rule.origin)
        return f"at {origin.brief}, {message}" if origin and is_elsewhere else message


@dataclass
class Timings:
    """Totals. Times are in seconds, by the name of a system or pass, or by rule."""

    overall: Totals = field(default_factory=Counter)  # "ticks", "frames", and the ticks' "seconds"
    systems: Totals = field(default_factory=Counter)
    cpu: Totals = field(default_factory=Counter)
    gpu: Totals = field(default_factory=Counter)
    rules: Totals = field(default_factory=Counter)
    calls: Totals = field(default_factory=Counter)
    entities: Totals = field(default_factory=Counter)
    unbatched: Totals = field(default_factory=Counter)
    batch_blockers: dict[Rule, Problem] = field(default_factory=dict)
    footnote: str = ""

    def since(self, earlier: "Timings") -> "Timings":
        """The totals gathered since `earlier`, as a new object."""
        counters = [each.name for each in fields(self) if each.default_factory is Counter]
        differences: dict[str, Any] = {n: getattr(self, n) - getattr(earlier, n) for n in counters}
        return Timings(**differences, batch_blockers=self.batch_blockers)

    def _ms_per(self, seconds: float, unit: str) -> float:
        return 1000 * seconds / max(self.overall[unit], 1)

    @property
    def tick_ms(self) -> float:
        return self._ms_per(self.overall["seconds"], "ticks")

    @property
    def frame_ms(self) -> tuple[float, float]:
        return self._ms_per(self.cpu.total(), "frames"), self._ms_per(self.gpu.total(), "frames")

    def system_times(self) -> list[tuple[str, float]]:
        """Milliseconds a tick, the costliest first."""
        times = self.systems + Counter(other=self.overall["seconds"] - self.systems.total())
        entries = [(name, self._ms_per(seconds, "ticks")) for name, seconds in times.most_common()]
        return [entry for entry in entries if entry[1] >= _MIN_MS]

    def pass_times(self) -> list[tuple[str, float, float]]:
        """Milliseconds a frame on the CPU, and then waiting for the GPU."""
        entries = [
            (name, self._ms_per(self.cpu[name], "frames"), self._ms_per(self.gpu[name], "frames"))
            for name, _ in (self.cpu + self.gpu).most_common()
        ]
        return [entry for entry in entries if sum(entry[1:]) >= _MIN_MS]

    def rule_costs(self) -> list[RuleCost]:
        return [
            RuleCost(
                rule,
                self._ms_per(seconds, "ticks"),
                self.calls[rule],
                self.entities[rule],
                self.unbatched[rule],
                self.batch_blockers.get(rule),
            )
            for rule, seconds in self.rules.most_common(_MAX_RULES)
        ]

    def report(self) -> str:
        ticks, frames, costs = self.overall["ticks"], self.overall["frames"], self.rule_costs()
        lines = [f"{f'Systems, over {ticks:,} ticks':44}{'ms a tick':>10}"]
        for name, ms in (*self.system_times(), ("all", self.tick_ms)):
            lines.append(f"  {name:42}{ms:10.3f}")
        if frames:
            lines.append(f"\n{f'Passes, over {frames:,} frames':44}{'CPU ms':>10}{'GPU ms':>10}")
            for name, cpu, gpu in (*self.pass_times(), ("all", *self.frame_ms)):
                lines.append(f"  {name:42}{cpu:10.3f}{gpu:10.3f}")
        if self.footnote:
            lines.append(f"\n{self.footnote}")
        if costs:
            headings = f"{'ms a tick':>10}{'calls':>10}{'entities':>14}  ran"
            lines.append(f"\n{'The costliest rules':44}{headings}")
        for cost in costs:
            numbers = f"{cost.ms:10.3f}{cost.calls:10,}{cost.entities:14,}  {cost.mode}"
            lines.append(f"  {f'{cost.rule.origin.brief} {rule_title(cost.rule)}':42}{numbers}")
            if cost.reason:
                lines.append(f"      because {cost.reason}")
        return "\n".join(lines)
