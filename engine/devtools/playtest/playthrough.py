"""One seeded run of a playtest, and what it found."""

import io
import random
import re
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.app.game import Game
from engine.app.recording import first_entry, initial_state, input_entry, to_line
from engine.compiler.program import Program
from engine.compiler.python_calls import PythonCalls
from engine.compiler.rules import Rule
from engine.devtools.playtest.bots import Bot, BotError, load_bot, play_randomly
from engine.errors import GameError, Invalid, unknown
from engine.runtime.observer import Observer
from engine.schema.field_types import SELECTOR, Reference
from engine.world.entities import Record
from engine.world.hierarchy import poses

MAP_CELL = 4  # pixels; visits are counted in squares of this size
_TICKS_PER_SAMPLE = 3  # of measures and positions


@dataclass(frozen=True)
class Plan:
    """What all the runs of a playtest share."""

    game: Path
    seconds: float
    scene: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    bot: Path | None = None
    measures: tuple[str, ...] = ()  # expressions
    track: str | None = None  # a selector


@dataclass
class Failure:
    key: str  # equal for two failures that have one cause
    message: str
    ticks: int = 0  # until it happened
    recording: str = ""


@dataclass
class Outcome:
    seed: int
    ticks: int = 0
    failure: Failure | None = None
    rules: set[int] = field(default_factory=set)  # the `order` of each rule whose actions ran
    scenes: set[str] = field(default_factory=set)
    last_values: dict[str, Any] = field(default_factory=dict)  # by measure
    highest_values: dict[str, float] = field(default_factory=dict)
    visits: Counter[tuple[str, int, int]] = field(default_factory=Counter)  # scene, column, row


def check_plan(program: Program, plan: Plan) -> None:
    """Refuses a misspelt option now, or every run would report it as an error of the game."""
    calls, context = PythonCalls(program), program.catalog.value_context(None)
    if plan.scene:
        Reference("scene").accept(plan.scene, context)
    if plan.track:
        Reference(SELECTOR).accept(plan.track, context)
    for name, text in plan.variables.items():
        if name not in program.game.variables:
            raise unknown("game variable", name, program.game.variables)
        calls.variable(name, program.game.variables[name][0], text)
    for measure in plan.measures:
        if calls.expression(measure).traits.random:
            raise Invalid(f"Measuring '{measure}' would draw random numbers, and change the play.")


def play(program: Program, plan: Plan, seed: int) -> Outcome:
    """Random input that quits the game starts it again, until the run's time is up."""
    chance = random.Random(seed)
    np.random.seed(seed % 2**32)  # for bots
    outcome, total_ticks = Outcome(seed), round(plan.seconds * program.settings.rate)
    bot = load_bot(plan.bot, seed) if plan.bot else partial(play_randomly, chance=chance)
    while True:
        _Playthrough(plan, outcome).run(program, seed, bot, total_ticks)
        if plan.bot or outcome.failure or outcome.ticks >= total_ticks:
            return outcome
        seed = chance.getrandbits(32)


class _Playthrough(Observer):
    def __init__(self, plan: Plan, outcome: Outcome) -> None:
        self.plan, self.outcome = plan, outcome
        self.recording = io.StringIO()

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        self.outcome.rules.add(rule.order)

    def run(self, program: Program, seed: int, bot: Bot, total_ticks: int) -> None:
        plan, outcome, write = self.plan, self.outcome, self.recording.write
        write(to_line(first_entry(initial_state(seed, plan.scene, plan.variables, {}))))
        first_tick = outcome.ticks
        try:
            game = Game(program, seed, plan.scene, plan.variables, observer=self)
            game.state.input_listener = lambda *call: write(to_line(input_entry(*call)))
            self._sample(game)
            for _ in _each_tick(bot(game)):
                outcome.ticks += 1
                game.step()
                write(to_line(""))
                outcome.scenes.update(scene.name for scene in game.state.scenes)
                if game.finished or outcome.ticks >= total_ticks:
                    break
                if outcome.ticks % _TICKS_PER_SAMPLE == 0:
                    self._sample(game)
            self._sample(game)
        except BotError:
            raise
        except Exception as error:
            ticks = outcome.ticks - first_tick
            outcome.failure = Failure(*_describe(error), ticks, self.recording.getvalue())

    def _sample(self, game: Game) -> None:
        outcome, world = self.outcome, game.world
        outcome.scenes.add(game.scene)
        for measure in self.plan.measures:
            with suppress(GameError):  # its scene or entity is not there now
                value = game.eval(measure)
                if isinstance(value, float):
                    highest = outcome.highest_values.get(measure, value)
                    outcome.highest_values[measure] = max(highest, value)
                elif not isinstance(value, bool | str):
                    value = game.eval(f"text({measure})")
                outcome.last_values[measure] = value
        if self.plan.track and len(rows := world.groups[self.plan.track].rows):
            pose = poses(world, rows)
            cells = np.floor_divide([pose.x, pose.y], MAP_CELL).astype(int).T.tolist()
            outcome.visits.update((game.scene, column, row) for column, row in cells)


def _each_tick(waits: Iterator[int | None]) -> Iterator[int]:
    for ticks in waits:
        yield from range(ticks or 1)


def _describe(error: Exception) -> tuple[str, str]:
    """Its key and its message. Numbers and quoted values differ between runs, so no key has any."""
    if isinstance(error, GameError):
        problem = error.problems[0]
        cause = re.sub(r"'[^']*'|\[.*\]|-?\d[\d.e+-]*", "", problem.message)
        return f"{problem.origin}: {cause}", str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    key = f"{Path(frame.filename).name}:{frame.lineno}: {type(error).__name__}"
    return key, "A fault in the engine:\n" + "".join(traceback.format_exception(error)).rstrip()
