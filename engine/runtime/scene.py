"""The state of a running game, and of each scene on its stack."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from engine.compiler.program import Program
from engine.compiler.python_calls import PythonCalls
from engine.errors import OUT_OF_MEMORY, Invalid
from engine.runtime.observer import Observer
from engine.schema.spec import spec_of, takes_scene
from engine.schema.values import SceneBase
from engine.world.column_access import ColumnAccess, ColumnBlock
from engine.world.entities import Record
from engine.world.input import Input
from engine.world.variables import Variables
from engine.world.world import World

MAX_WORK = 5_000_000  # loop iterations and delivered events, in one tick
MAX_COMMANDS = 1000  # saves, loads and changes of scene, in one tick

T = TypeVar("T")
TransitionName = Literal["fade", "dissolve", "wipe", "slide", "iris"]


class Transition(NamedTuple):
    name: TransitionName
    start: int  # in the game's `elapsed` ticks
    end: int


class SceneChange(NamedTuple):
    kind: Literal["goto", "push", "pop", "forget", "new_game", "restart"]
    scene: str = ""
    transition: TransitionName | None = None
    seconds: float = 0.0
    travellers: tuple[Record, ...] = ()  # the entities that a "goto" takes along
    entrance: str | None = None  # a selector for where they arrive


# A scene change, save or load, which waits for the end of the tick.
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
        self.rooms: dict[str, SceneInstance] = {}  # by name: scenes kept for another visit
        self.given: Mapping[str, Any] = {}  # the first values that Python gave for variables
        self.resources: dict[type, Any] = {type(each): each for each in resources}
        self.variables, self.input = Variables("game"), Input()
        self.tick = 0
        self.elapsed = 0  # ticks run in this process; unlike `tick`, a restore does not rewind it
        self.finished = False
        self.is_preview = False  # it is never stepped, so what only play needs can be left out
        self.commands: list[DeferredCommand] = []
        self.transition: Transition | None = None
        self.is_busy = False  # inside a tick, or inside a call from Python
        self.work = 0  # done in this tick, out of MAX_WORK
        self._warnings: set[str] = set()

    def use_program(self, program: Program) -> None:
        self.program, self.python_calls = program, PythonCalls(program)
        self.size = program.settings.size
        self.dt = 1 / program.settings.rate

    @property
    def top(self) -> "SceneInstance":
        return self.scenes[-1]

    @property
    def instances(self) -> list["SceneInstance"]:
        """The stack, and then the kept rooms."""
        return [*self.scenes, *self.rooms.values()]

    def count_work(self, work: int) -> None:
        """Counts work towards the tick's limit, so that an endless loop ends in an error."""
        self.work += work
        if self.work > MAX_WORK:
            self.work = 0
            message = f"One tick can run at most {MAX_WORK:,} turns of loops and events."
            raise Invalid(f"{message} Spawns and long lists count too.")

    def defer(self, command: DeferredCommand) -> None:
        """Of several `<goto>`s in a row, only the last is kept. The same goes for `<pop>`s."""
        match self.commands[-1:], command:
            case [SceneChange(before)], SceneChange(kind) if before == kind in ("goto", "pop"):
                self.commands.pop()
        self.commands.append(command)
        if len(self.commands) > MAX_COMMANDS:
            self.commands.clear()
            limit = f"at most {MAX_COMMANDS:,} times"
            raise Invalid(f"One tick can save, load or change scene {limit}.")

    def begin_transition(self, name: TransitionName | None, seconds: float) -> None:
        if name:
            end = self.elapsed + self.top.world.ticks_in(seconds)
            self.transition = Transition(name, self.elapsed, end)

    def warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            print(message, file=sys.stderr)


class SceneInstance(SceneBase, ColumnAccess):
    """A world, with the systems and resources that work on it.

    `<push>` adds an instance to the stack. `<goto>` empties the bottom instance and fills it again,
    so that the game's own rules and timers keep running. With a kept room or travellers, it
    changes the instance instead: see travel.py.
    """

    owner: Record  # a record with no entity, which holds the game's rules and random numbers

    def __init__(self, game: GameState, seed: int) -> None:
        self.game, self.program = game, game.program
        self.input, self.size, self.dt = game.input, game.size, game.dt
        self.world = World(self.program.world_layout, seed, self.program.settings.rate)
        self.world.game_variables, self.world.input = game.variables, game.input
        self.world.all_translations = self.program.translations
        self.name = ""
        self.resources: dict[type, Any] = {}
        self.files: set[Path] = set()  # the files that this scene, or one beneath it, may use
        self.held_when_covered: list[str] = []  # the controls that were down when it was covered

    @property
    def time(self) -> float:
        return self.world.time

    def resource(self, cls: type[T]) -> T:
        """The scene's singleton of a class, made on first use. With `lasts = True`, the game's."""
        if cls in self.resources:
            return self.resources[cls]  # type: ignore[no-any-return]
        resources = self.game.resources if getattr(cls, "lasts", False) else self.resources
        if cls not in resources:
            name = _parameter_for_scene(cls.__init__)
            resources[cls] = cls(**{name: self.argument_for(cls.__init__)} if name else {})
        return resources[cls]  # type: ignore[no-any-return]

    def uses(self, component: type) -> bool:
        """Whether the game's files have a component anywhere, or Python has added it here."""
        spec = spec_of(component)
        is_written = spec is not None and spec.name in self.program.catalog.used
        return is_written or self.world.rows_with(component).count > 0

    def _open_columns(self, parts: Sequence[type | str]) -> ColumnBlock:
        return ColumnBlock(self.world, parts, self.game.is_busy)

    def argument_for(self, function: Callable[..., Any]) -> Any:
        """This scene if the function takes `scene`, and otherwise the `engine.Game`."""
        return self if takes_scene(function) else self.game.api

    def declared(self, declaration: type[T]) -> Mapping[str, T]:
        """The game's top-level elements of one kind, by name."""
        return self.program.declared[declaration]

    @contextmanager
    def uncovered(self) -> Iterator[None]:
        """Makes a covered scene's entities usable for a while, to draw, save or restore it."""
        top = self.game.top.world
        was_covered, was_top_covered = self.world.is_covered, top.is_covered
        top.is_covered |= self not in self.game.scenes  # a kept room must not see who has left it
        self.world.is_covered = False
        self.world.ecs.activate()
        try:
            yield
        finally:
            self.world.is_covered, top.is_covered = was_covered, was_top_covered
            self.game.top.world.ecs.activate()

    def located_error(self, error: Exception) -> Exception:
        """Locates an error at the `<scene>` element, when no one entity or rule caused it."""
        catalog = self.program.catalog
        found = Invalid(OUT_OF_MEMORY) if isinstance(error, MemoryError) else error
        origin = catalog.scenes.get(self.name, catalog.game).node.origin
        return found.at(origin) if isinstance(found, Invalid) else error


@lru_cache(256)
def _parameter_for_scene(constructor: Callable[..., Any]) -> str | None:
    if takes_scene(constructor):
        return "scene"
    if constructor is object.__init__:  # whose signature is slow to read
        return None
    return "game" if "game" in inspect.signature(constructor).parameters else None
