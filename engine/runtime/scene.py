"""A game in play, and each scene on its stack. Nearly all of the engine is handed one of these."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from engine.compiler.program import Program
from engine.compiler.python_calls import PythonCalls
from engine.errors import OUT_OF_MEMORY, Invalid
from engine.runtime.observer import Observer
from engine.schema.spec import takes_scene
from engine.schema.values import SceneHandle
from engine.world.entities import Record
from engine.world.input import Input
from engine.world.variables import Variables
from engine.world.world import World

MOST_WORK = 5_000_000  # turns of loops and events delivered, in one tick
MOST_COMMANDS = 1000  # saves, loads and changes of scene, in one tick

T = TypeVar("T")
TransitionName = Literal["fade", "dissolve", "wipe", "slide", "iris"]


class Transition(NamedTuple):
    name: TransitionName
    start: int  # in the game's `elapsed` ticks
    end: int


class SceneChange(NamedTuple):
    kind: Literal["goto", "push", "pop"]
    scene: str = ""
    transition: TransitionName | None = None
    seconds: float = 0.0


# Something that waits for the end of the tick.
DeferredCommand: TypeAlias = SceneChange | Callable[[], None]


class GameState:
    """What the scenes of one game share."""

    def __init__(self, program: Program, resources: Iterable[object] = ()) -> None:
        self.api: Any = None  # the `engine.Game` that plugins are given
        self.observer: Observer | None = None
        self.snapshot_listeners: list[Callable[[], None]] = []
        self.input_listener: Callable[..., object] | None = None  # told of input from Python
        self.use_program(program)
        self.scenes: list[SceneInstance] = []  # the stack; only the last one runs
        self.resources: dict[type, Any] = {type(each): each for each in resources}
        self.variables, self.input = Variables("game"), Input()
        self.tick = 0
        self.elapsed = 0  # ticks run in this process, which no restore winds back
        self.finished = False
        self.commands: list[DeferredCommand] = []
        self.transition: Transition | None = None
        self.is_busy = False  # inside a tick, or inside a call from Python
        self.work = 0  # in this tick, towards MOST_WORK
        self._warnings: set[str] = set()

    def use_program(self, program: Program) -> None:
        self.program, self.python_calls = program, PythonCalls(program)
        self.size = program.settings.size
        self.dt = 1 / program.settings.rate

    @property
    def top(self) -> "SceneInstance":
        return self.scenes[-1]

    def spend(self, work: int) -> None:
        """Counts work, so that an endless loop ends in an error."""
        self.work += work
        if self.work > MOST_WORK:
            self.work = 0
            message = f"One tick can run at most {MOST_WORK:,} turns of loops and events."
            raise Invalid(f"{message} Spawns and long lists count too.")

    def defer(self, command: DeferredCommand) -> None:
        """Of several `<goto>`s in a row only the last counts, and so it is with `<pop>`s."""
        match self.commands[-1:], command:
            case [SceneChange(before)], SceneChange(kind) if before == kind != "push":
                self.commands.pop()
        self.commands.append(command)
        if len(self.commands) > MOST_COMMANDS:
            self.commands.clear()
            limit = f"at most {MOST_COMMANDS:,} times"
            raise Invalid(f"One tick can save, load or change scene {limit}.")

    def begin_transition(self, name: TransitionName | None, seconds: float) -> None:
        if name:
            end = self.elapsed + self.top.world.ticks_in(seconds)
            self.transition = Transition(name, self.elapsed, end)

    def warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            print(message, file=sys.stderr)


class SceneInstance(SceneHandle):
    """A world, with the systems and resources that work on it.

    `<push>` adds one to the stack. `<goto>` empties the lowest and fills it again, so that the
    game's own rules and timers go on.
    """

    owner: Record  # stands for the game: it holds the game's rules and random numbers

    def __init__(self, game: GameState, seed: int) -> None:
        self.game, self.program = game, game.program
        self.input, self.size, self.dt = game.input, game.size, game.dt
        self.world = World(self.program.world_layout, seed, self.program.settings.rate)
        self.world.game_variables, self.world.input = game.variables, game.input
        self.name = ""
        self.resources: dict[type, Any] = {}
        self.files: set[Path] = set()  # that it, or a scene beneath it, may come to use
        self.held: list[str] = []  # the controls that were down when it was covered

    @property
    def time(self) -> float:
        return self.world.time

    def resource(self, cls: type[T]) -> T:
        """This scene's one instance of a class, or the game's if the class says `lasts = True`."""
        if cls in self.resources:
            return self.resources[cls]  # type: ignore[no-any-return]
        held = self.game.resources if getattr(cls, "lasts", False) else self.resources
        if cls not in held:
            name = _parameter_for_scene(cls.__init__)
            held[cls] = cls(**{name: self.argument_for(cls.__init__)} if name else {})
        return held[cls]  # type: ignore[no-any-return]

    def argument_for(self, function: Callable[..., Any]) -> Any:
        """This scene if the function asks for one, and otherwise the `engine.Game`."""
        return self if takes_scene(function) else self.game.api

    def declared(self, declaration: type[T]) -> Mapping[str, T]:
        """The game's top-level elements of one kind, by name."""
        return self.program.declared[declaration]

    @contextmanager
    def uncovered(self) -> Iterator[None]:
        """Lets the entities of a covered scene be used, in order to draw, save or restore it."""
        was_covered, self.world.is_covered = self.world.is_covered, False
        self.world.ecs.activate()
        try:
            yield
        finally:
            self.world.is_covered = was_covered
            self.game.top.world.ecs.activate()

    def located(self, error: Exception) -> Exception:
        """Gives the scene's own line to an error that no one entity or rule caused."""
        catalog = self.program.catalog
        found = Invalid(OUT_OF_MEMORY) if isinstance(error, MemoryError) else error
        origin = catalog.scenes.get(self.name, catalog.game).thing.origin
        return found.at(origin) if isinstance(found, Invalid) else error


@lru_cache(256)
def _parameter_for_scene(constructor: Callable[..., Any]) -> str | None:
    if takes_scene(constructor):
        return "scene"
    return "game" if "game" in inspect.signature(constructor).parameters else None
