"""A game being played: a function of its files, its seed and its inputs."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from engine.compiler.program import Program
from engine.compiler.python_calls import Fields, PythonCalls
from engine.errors import OUT_OF_MEMORY, Invalid, unknown
from engine.runtime.hashing import state_hash
from engine.runtime.runs import Run
from engine.runtime.stack import SceneChange, SceneInstance, Stack, Transition, without_repeats
from engine.schema.field_types import (
    NO_CONTEXT,
    SELECTOR,
    ItemsType,
    Number,
    Reference,
    TextType,
    WholeNumber,
)
from engine.schema.values import copied
from engine.world.column_access import open_columns
from engine.world.entities import Entity, Record, record
from engine.world.input import Input
from engine.world.variables import Variables
from engine.world.world import Event, World

MOST_WORK = 5_000_000  # turns of loops and events delivered, in one tick
MOST_COMMANDS = 1000  # saves, loads and changes of scene, in one tick

T = TypeVar("T")


def _text(value: object) -> str:
    return str(TextType().accept(value, NO_CONTEXT))


def _number(value: object) -> float:
    return float(Number().accept(value, NO_CONTEXT))


class DeferredCommand(Protocol):
    """Something to be done when a tick ends, such as a change of scene."""

    def make(self, game: "Simulation") -> None: ...


class Simulation:
    world: World

    def __init__(
        self,
        program: Program,
        seed: int = 0,
        scene: str | None = None,
        variables: Mapping[str, Any] | None = None,
        resources: Iterable[object] = (),
    ) -> None:
        if not hasattr(seed, "__index__") or not isinstance(variables or {}, Mapping):
            raise Invalid("A game's seed is a whole number, and its variables are a dict.")
        self._inner: Any = self  # for its parts to keep, in place of the handle that `load` gives
        self.lasting: dict[type, Any] = {type(each): each for each in resources}
        self.adopt(program)
        self.elapsed = 0  # ticks run in this process, which no save winds back
        self.tick = 0
        """Ticks since the game began."""
        self.finished = False
        """Whether `<quit>` has run."""
        self.variables, self.input = Variables("game"), Input()
        self.commands: list[DeferredCommand] = []
        self.transition: Transition | None = None
        self.stack = Stack(self)
        self._work = 0
        self._busy = True
        first = scene or program.settings.start or next(iter(program.scenes))
        first = Reference("scene").accept(first, program.catalog.place(None))
        self.stack.begin(int(seed), first, variables or {})
        self._busy = False

    def declared_variables(self) -> None:
        """Called when the game's variables have their first values, before any rule has run."""

    def adopt(self, program: Program) -> None:
        self.program, self.requests = program, PythonCalls(program)
        self.size = program.settings.size
        """The view's width and height."""
        self.dt = 1 / program.settings.rate
        """The length of a tick, in seconds."""

    def enter(self, arena: SceneInstance) -> None:
        """Makes one scene of the stack the current one."""
        self.arena, self.world, self.systems = arena, arena.world, arena.systems
        self.factory, self.dispatcher = arena.factory, arena.dispatcher
        self.scheduler, self.live, self.tweens = arena.scheduler, arena.live, arena.tweens
        self.world.is_covered = False
        self.world.ecs.activate()

    def install_declarations(self) -> None:
        for declarations in self.program.declared.values():
            for declaration in declarations.values():
                if hasattr(declaration, "install"):
                    declaration.install(self)

    @property
    def scene(self) -> str:
        """The name of the scene that is running."""
        return self.arena.scene

    @property
    def owner(self) -> Record:
        return self.arena.owner

    @property
    def files(self) -> set[Path]:
        return self.arena.files

    @property
    def time(self) -> float:
        """Seconds since the scene began."""
        return self.world.time

    def step(self, ticks: int = 1) -> None:
        """Runs the simulation on."""
        if self._busy:
            raise Invalid("step() cannot be called from within a tick.")
        with self.acting(before=False, after=False):  # each tick ends by settling
            for _ in range(WholeNumber(0).accept(ticks, self.world.place)):
                self._tick()

    def eval(self, expression: str) -> Any:
        """The value of any expression, as a rule of the game would see it."""
        with self.acting():
            return copied(
                Run(self, self.owner).evaluate(self.requests.expression(_text(expression)))
            )

    def set(self, name: str, value: Any) -> None:
        """Does what `<set>` does: `game.set("game.score", 10)`."""
        with self.acting():
            self.requests.assignment(_text(name))(
                Run(self, self.owner, local_values={"_": copied(value)})
            )

    def __getitem__(self, name: str) -> Entity:
        """The entity of this name."""
        with self.acting():
            found = self.world.find(_text(name))
        if found is None:
            known = self.program.catalog.named
            if name not in known:
                raise unknown("entity named", name, known)
            raise Invalid(f"There is no '{name}' in the scene '{self.scene}' now.")
        return found.handle

    def __contains__(self, name: str) -> bool:
        with self.acting():
            found = self.world.find(_text(name))
            return found is not None and found.alive

    def all(self, selector: str) -> list[Entity]:
        """The entities of a name, tag or template, oldest first."""
        with self.acting():
            known = Reference(SELECTOR).accept(selector, self.world.place)
            return [found.handle for found in self.world.select(known)]

    def entity(self, esper_id: int) -> Entity:
        """The entity that esper knows by this number."""
        with self.acting():
            if esper_id not in self.world.by_id:
                raise Invalid(f"There is no entity {esper_id} with a declared component.")
            return self.world.by_id[esper_id].handle

    def spawn(self, extends: str = "", /, parent: Entity | None = None, **values: Any) -> Entity:
        """Creates an entity from templates, with its `name`, `tags`, attributes or variables."""
        return self.spawn_having((), extends, values, parent)

    def spawn_having(
        self, fields: Fields, extends: str, values: dict[str, Any], parent: Entity | None = None
    ) -> Entity:
        """`spawn`, with components that its templates need not have."""
        with self.acting():
            holder = None if parent is None else record(parent, self.world)
            if holder and not holder.alive:
                raise Invalid(f"The parent '{holder.label}' has been destroyed.")
            templates, tags = (
                ItemsType(TextType()).accept(words, NO_CONTEXT)
                for words in (extends, values.pop("tags", ""))
            )
            blueprint = self.requests.blueprint(
                templates, _text(values.pop("name", "")), tags, fields
            )
            overrides = self.requests.overrides(blueprint, values, self.world.columns)
            run = Run(self._inner, self.owner)
            return self.factory.make(blueprint, run, holder, overrides=overrides)[0].handle

    def destroy(self, entity: Entity) -> None:
        """Destroys an entity and its children, unless that has happened already."""
        with self.acting():
            if entity != None:  # noqa: E711 (a destroyed entity equals None)
                self.world.destroy([record(entity, self.world)])

    def emit(
        self, event: str, /, target: Entity | None = None, other: Entity | None = None, **data: Any
    ) -> None:
        """Sends an event to `target`, or to every listener."""
        with self.acting():
            payload = self.requests.payload(_text(event), data)
            receivers = None if target is None else [record(target, self.world)]
            sender = None if other is None else record(other, self.world)
            self.world.events.append(Event(event, receivers, sender, payload))

    def goto(self, scene: str) -> None:
        """Changes scene when the current tick, or the next, ends."""
        self.commands.append(
            SceneChange("goto", Reference("scene").accept(scene, self.world.place))
        )

    def push(self, scene: str) -> None:
        """Covers the scene with another when the current tick, or the next, ends."""
        self.commands.append(
            SceneChange("push", Reference("scene").accept(scene, self.world.place))
        )

    def pop(self) -> None:
        """Returns to the covered scene when the current tick, or the next, ends."""
        self.commands.append(SceneChange("pop"))

    def press(self, control: str) -> None:
        """Holds a control down. Pressing what is held does nothing."""
        name = Reference("control").accept(control, self.world.place)
        self.world.input.set_button(("control", name), True)

    def release(self, control: str) -> None:
        """Lets go of a control held by `press`."""
        name = Reference("control").accept(control, self.world.place)
        self.world.input.set_button(("control", name), False)

    def set_axis(self, axis: str, value: float) -> None:
        """Holds an axis at a value from -1 to 1."""
        place = self.world.place
        name = Reference("axis").accept(axis, place)
        self.world.input.set_axis(name, Number(-1, 1).accept(value, place))

    def point(self, x: float, y: float) -> None:
        """Moves the mouse pointer, in the view's pixels."""
        self.world.input.point(_number(x), _number(y))

    def random(self, low: float = 0.0, high: float = 1.0) -> float:
        """A random number that follows from the seed, for plugins."""
        return _number(low) + (_number(high) - low) * self.world.roll(self.owner.row)

    def columns(self, *components: type) -> AbstractContextManager[Any]:
        """Arrays over the entities that have all these components, for a `with` block."""
        return open_columns(self.world, list(map(self.program.registry.own_class, components)))

    def declared(self, declaration: type[T]) -> Mapping[str, T]:
        """The game's top-level elements of one kind, by name."""
        return self.program.declared[self.program.registry.own_class(declaration)]

    def resource(self, cls: type[T]) -> T:
        """The one instance of a class, made when first asked for.

        It is given the game if it has a parameter of that name. An overlay has its own, unless the
        class says `lasts = True`.
        """
        if cls in self.arena.resources:
            return self.arena.resources[cls]  # type: ignore[no-any-return]
        cls = self.program.registry.own_class(cls)
        held = self.lasting if getattr(cls, "lasts", False) else self.arena.resources
        if cls not in held:
            wants_game = "game" in inspect.signature(cls.__init__).parameters
            held[cls] = cls(**{"game": self._inner} if wants_game else {})
        return held[cls]  # type: ignore[no-any-return]

    def state_hash(self) -> str:
        """Equal for two games that are in the same state."""
        with self.acting():
            return state_hash(self)

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            self._work = 0
            message = f"One tick can run at most {MOST_WORK:,} turns of loops and events."
            raise Invalid(f"{message} Spawns and long lists count too.")

    def defer(self, command: DeferredCommand) -> None:
        self.commands.append(command)
        if len(self.commands) > MOST_COMMANDS:
            self.commands = without_repeats(self.commands)
            if self.commands[MOST_COMMANDS:]:
                self.commands.clear()
                limit = f"at most {MOST_COMMANDS:,} times"
                raise Invalid(f"One tick can save, load or change scene {limit}.")

    def placed(self, error: Exception) -> Exception:
        """Trouble that no one entity or rule caused is the scene's."""
        scene = self.program.catalog.scenes.get(self.scene, self.program.catalog.game)
        found = Invalid(OUT_OF_MEMORY) if isinstance(error, MemoryError) else error
        return found.at(scene.thing.origin) if isinstance(found, Invalid) else error

    @contextmanager
    def acting(self, before: bool = True, after: bool = True) -> Iterator[None]:
        """Surrounds every way in from Python. Between ticks, what was done is settled at once."""
        self.world.ecs.activate()
        if self._busy:
            self.world.sync()
            yield
            return
        self._busy, self._work = True, 0
        try:
            self.settle(with_text=before)
            yield
            if after:
                self.settle()
        finally:
            self._busy = False

    def settle(self, with_text: bool = True) -> None:
        self.world.sync()
        self.dispatcher.flush()
        if with_text:
            self.live.refresh()
            self.systems.run_stage("settling")
        if self.world.dying:
            self.systems.run_stage("removal")
            self.live.refresh()
        self.world.sweep()

    def _tick(self) -> None:
        world = self.world
        self.tick += 1
        self.elapsed += 1
        world.tick += 1
        world.time = (world.tick - world.scene_start) / world.rate
        self._work = 0
        self.systems.run_tick()
        self.tweens.finish()
        world.input.end_tick()
        self.settle()
        if self.transition and self.elapsed > self.transition.end:
            self.transition = None
        if self.commands:
            commands, self.commands = self.commands, []
            for command in without_repeats(commands):
                command.make(self)
        if self.input.used and not self.stack.arenas[1:]:  # or a held key would stop at each door
            self.input.used.clear()

    def prepare_frame(self) -> None:
        """Settling would wake a covered scene, and a game would then depend on being drawn."""
        with self.acting(before=self.arena is self.stack.top, after=False):
            self.systems.run_stage("frame")
