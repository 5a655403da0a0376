"""The scenes in play. The top one runs, and those that it covers stand still."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from engine import file_cache
from engine.compiler.program import CompiledScene
from engine.errors import unknown
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.factory import Factory
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import Run
from engine.runtime.scheduler import Scheduler
from engine.runtime.systems import Systems
from engine.runtime.tweens import Tweens
from engine.schema.spec import Role
from engine.schema.values import unshared
from engine.world import random_streams
from engine.world.collector import collector_paused
from engine.world.entities import Archetype, Record
from engine.world.variables import Variables
from engine.world.world import Event, World

if TYPE_CHECKING:
    from engine.runtime.simulation import Simulation

TransitionName = Literal["fade", "dissolve", "wipe", "slide", "iris"]
OVERLAY_OWNER = Archetype("game")  # stands for the game in an overlay, where its rules do not run


class SceneChange(NamedTuple):
    """A change of scene, which waits for the end of a tick."""

    kind: Literal["goto", "push", "pop"]
    scene: str = ""
    transition: TransitionName | None = None
    seconds: float = 0.0

    def make(self, game: "Simulation") -> None:
        before = game.stack.top, game.world.scene_variables
        if self.kind == "pop":
            game.stack.pop()
        else:
            (game.stack.goto if self.kind == "goto" else game.stack.push)(self.scene)
        if before != (game.stack.top, game.world.scene_variables):
            begin_transition(game, self.transition, self.seconds)


def begin_transition(game: "Simulation", name: TransitionName | None, seconds: float) -> None:
    if name:
        end = game.elapsed + game.world.ticks_in(seconds)
        game.transition = Transition(name, game.elapsed, end)


def without_repeats(commands: list[Any]) -> list[Any]:
    """Of several `<goto>`s in a row the last counts, and so it is with `<pop>`s."""
    kinds = [each.kind if isinstance(each, SceneChange) else None for each in commands]
    return [
        command
        for command, kind, following in zip(commands, kinds, [*kinds[1:], None], strict=True)
        if kind != following or kind not in ("goto", "pop")
    ]


class Transition(NamedTuple):
    name: TransitionName
    start: int  # ticks
    end: int


class SceneInstance:
    """A world and all that works on it. `<goto>` fills the lowest anew; `<push>` adds one."""

    owner: Record  # of the game's rules and random numbers

    def __init__(self, game: "Simulation", seed: int) -> None:
        program = game.program
        self.world = game.world = World(
            program.registry[Role.COMPONENT].values(),
            program.variable_columns,
            program.catalog.place(None),
            seed,
            program.settings.rate,
        )
        self.world.game_variables, self.world.input = game.variables, game.input
        self.factory, self.dispatcher = Factory(game), Dispatcher(game)
        self.scheduler, self.live, self.tweens = (
            Scheduler(game),
            LiveTextUpdater(game),
            Tweens(game),
        )
        self.systems = Systems(game)
        self.resources: dict[type, Any] = {}
        self.scene = ""
        self.files: set[Path] = set()  # that it, or a scene beneath it, can come to use
        self.held: list[str] = []  # the controls that were down when it was covered


class Stack:
    def __init__(self, game: "Simulation") -> None:
        self.game = game
        self.arenas: list[SceneInstance] = []

    @property
    def top(self) -> SceneInstance:
        return self.arenas[-1]

    def add(self, seed: int) -> SceneInstance:
        """An empty one on top, which has no owner yet."""
        if self.arenas:
            self.top.world.is_covered = True
        self.arenas.append(SceneInstance(self.game, seed))
        self.game.enter(self.top)
        return self.top

    def begin(self, seed: int, scene: str, variables: Mapping[str, Any]) -> None:
        game, arena = self.game, self.add(seed)
        arena.owner = arena.world.allocate(game.program.game.blueprint, 1, None)[0]
        arena.systems.install()
        game.install_declarations()
        self._open(arena.owner, game.program.game, game.variables, variables)
        game.declared_variables()
        self._build(scene)

    def goto(self, scene: str) -> None:
        released = self.game.input.consume_used(or_fresh=bool(self.arenas[1:]))
        while self.arenas[1:]:
            self._drop()
            released = self._released_while_covered()
        top = self.top
        for control in released:  # the game's own rules go on, and they heard the press
            for rule in top.owner.archetype.rules.get("release", ()):
                if rule.control in (None, control):
                    top.dispatcher.run(rule, [top.owner], data={"control": control})
        top.world.clear(keeping=top.owner)
        top.scheduler.forget_the_dead()
        top.tweens.forget([top.world.scene_variables])
        self._build(scene)

    def push(self, scene: str) -> None:
        game = self.game
        if all(arena.scene != scene for arena in self.arenas):
            game.input.used.clear()
            self.top.held = list(filter(game.input.held, game.input.controls))
            arena = self.add(random_streams.stream(game.world.seed, game.tick))
            arena.owner = arena.world.allocate(OVERLAY_OWNER, 1, None)[0]
            arena.systems.install()
            self._build(scene)

    def pop(self) -> None:
        game, closed = self.game, self.top.scene
        if self.arenas[1:]:
            game.input.consume_used(or_fresh=True)
            self._drop()
            game.input.changes += [("release", name) for name in self._released_while_covered()]
            game.world.events.append(Event("resume", None, data={"scene": closed}))
            game.settle()

    def _released_while_covered(self) -> list[str]:
        held, self.top.held = self.top.held, []
        return [name for name in held if not self.game.input.held(name)]

    def _drop(self) -> None:
        self.top.world.clear(keeping=self.top.owner)  # so that handles on its entities refuse use
        self.arenas.pop()
        self.game.enter(self.top)

    def name_scene(self, scene: str) -> None:
        top, files = self.top, self.game.program.files_of(scene)
        top.scene, top.files = scene, files | self.arenas[-2].files if self.arenas[1:] else files
        self.keep_files()

    def keep_files(self) -> None:
        """What was read from files that no scene in play can come to use is freed."""
        file_cache.keep(self.game, self.top.files)

    @collector_paused()
    def _build(self, scene: str) -> None:
        game, world = self.game, self.top.world
        self.name_scene(scene)
        world.scene_start, world.time, world.is_restored = world.tick, 0.0, False
        world.scene_variables = Variables("scene")
        setting = game.program.scenes[scene]
        owner = world.allocate(setting.blueprint, 1, None)[0]
        self._open(owner, setting, world.scene_variables, self.defaults(self.top))
        game.factory.populate(setting.blueprint.children, Run(game, owner), None)
        game.settle()
        game.systems.run_stage("opening")

    def defaults(self, arena: SceneInstance) -> dict[str, str]:
        """Of its variables, where they differ for being an overlay."""
        written = self.game.program.catalog.scenes[arena.scene].values
        return {} if arena is self.arenas[0] or "background" in written else {"background": "none"}

    def _open(
        self, owner: Record, setting: CompiledScene, variables: Variables, given: Mapping[str, Any]
    ) -> None:
        game = self.game
        for name in given.keys() - setting.variables.keys():
            raise unknown("game variable", name, setting.variables)
        run = Run(game, owner)
        for name, (kind, expression) in setting.variables.items():
            if name in given:
                stored = game.requests.variable(name, kind, given[name])
            else:
                stored = run.evaluate(expression)
            variables.declare(name, kind, unshared(stored))
        game.world.join([owner])
        game.factory.begin(setting.blueprint, [owner])

    @contextmanager
    def visiting(self, arena: SceneInstance) -> Iterator[None]:
        """Makes a covered scene the current one, to look at it."""
        self.game.enter(arena)
        try:
            yield
        finally:
            arena.world.is_covered = True
            self.game.enter(self.top)
