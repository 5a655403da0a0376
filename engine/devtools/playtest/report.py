"""Adds up a playtest's runs, as text."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine.app.recording import Replay
from engine.compiler.libraries import library_of
from engine.compiler.program import Program
from engine.devtools.files import for_shell, reporting_write_errors
from engine.devtools.playtest.playthrough import Failure, Outcome, Plan

_PERCENTILES = {"least": 0, "25%": 25, "median": 50, "75%": 75, "most": 100}
_COMMONEST_SHOWN = 6  # values of a measure that is not a number


def summary(program: Program, outcomes: list[Outcome], seconds: float) -> str:
    minutes = sum(outcome.ticks for outcome in outcomes) / program.settings.rate / 60
    failed = sum(outcome.failure is not None for outcome in outcomes)
    played = f"{minutes:.1f} minutes of play in {seconds:.0f} s"
    return f"{len(outcomes) - failed} runs passed, {failed} failed: {played}"


def errors(program: Program, outcomes: list[Outcome], folder: Path) -> Iterator[str]:
    """Each distinct error, commonest first. Its shortest recording is written to `folder`."""
    by_cause: dict[str, list[tuple[Failure, int]]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.failure:
            by_cause[outcome.failure.key].append((outcome.failure, outcome.seed))
    for number, found in enumerate(sorted(by_cause.values(), key=len, reverse=True), 1):
        failure, seed = min(found, key=lambda each: each[0].ticks)
        yield f"Error {number}, in {len(found)} of {len(outcomes)} runs (seed {seed}):"
        yield textwrap.indent(failure.message, "  ")
        if failure.recording:
            path = folder / f"{program.path.stem}-error-{number}.recording"
            with reporting_write_errors(path):
                folder.mkdir(parents=True, exist_ok=True)
                path.write_text(failure.recording, "utf-8")
            command = f"engine run {for_shell(program.path)} --replay {for_shell(path)}"
            yield f"  To see it, after {failure.ticks / program.settings.rate:.1f} s: {command}"
            if not _fails_again(program, path):
                yield "  The replay does not fail. Something besides input changed the game: a bot"
                yield "  that sets values, or a plugin that reads the clock or Python's `random`."
        yield ""


def _fails_again(program: Program, recording: Path) -> bool:
    try:
        replay = Replay(program, recording)
        while not replay.is_over:
            replay.step()
    except Exception:
        return True
    return False


def coverage(program: Program, outcomes: list[Outcome]) -> Iterator[str]:
    """The built-in libraries' rules and scenes are left out."""
    reached = set[str]().union(*(outcome.scenes for outcome in outcomes))
    scenes = program.catalog.scenes
    extended = {ancestor for scene in scenes.values() for ancestor in scene.scenes[:-1]}
    own_scenes = [name for name, scene in scenes.items() if not library_of(scene.node.origin)]
    if unreached := [name for name in own_scenes if name not in reached | extended]:
        yield f"Scenes never reached: {', '.join(unreached)}\n"
    ran = set[int]().union(*(outcome.rules for outcome in outcomes))
    rules = [rule for rule in program.rules.values() if not library_of(rule.origin)]
    # A rule inside a routine is compiled once for each call.
    written = {rule.origin: None for rule in rules}
    ran_at = {rule.origin for rule in rules if rule.order in ran}
    if never_ran := [origin for origin in written if origin not in ran_at]:
        yield f"Rules that never ran, {len(never_ran)} of {len(written)}:"
        yield from (f"  {origin}: {origin.quote()}" for origin in never_ran)
        yield ""


def spreads(plan: Plan, outcomes: list[Outcome]) -> Iterator[str]:
    for measure in plan.measures:
        last = [each.last_values[measure] for each in outcomes if measure in each.last_values]
        yield f"{measure}: had a value in {len(last)} of {len(outcomes)} runs"
        if last and all(isinstance(value, float) for value in last):
            highest = [o.highest_values[measure] for o in outcomes if measure in o.highest_values]
            yield " " * 12 + "".join(f"{heading:>10}" for heading in (*_PERCENTILES, "mean"))
            for label, values in (("at the end", last), ("highest", highest)):
                figures = [*np.percentile(values, list(_PERCENTILES.values())), np.mean(values)]
                yield f"  {label:10}" + "".join(f" {round(figure, 2):9.8g}" for figure in figures)
        elif last:
            texts = Counter(str(v).lower() if isinstance(v, bool) else str(v) for v in last)
            shares = (
                f"{text} {n / len(last):.0%}" for text, n in texts.most_common(_COMMONEST_SHOWN)
            )
            yield f"  at the end: {', '.join(shares)}"
        yield ""
