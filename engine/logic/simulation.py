"""A game being played: a function of its files, its seed and its inputs."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import esper

from engine.declare import assets
from engine.declare.kinds import NOWHERE, Number, Reference, Several, Text, Whole
from engine.declare.marks import STAGES
from engine.declare.spec import Role
from engine.declare.values import copied
from engine.errors import Invalid, unknown
from engine.language.catalog import SELECTOR
from engine.logic.agenda import Agenda
from engine.logic.digest import state_hash
from engine.logic.dispatcher import Dispatcher
from engine.logic.factory import Factory
from engine.logic.live import LiveText
from engine.logic.program import Program, Setting
from engine.logic.requests import Fields, Requests
from engine.logic.runs import Run
from engine.logic.tweens import Tweens
from engine.world.entities import Entity, Record, record
from engine.world.table import open_columns
from engine.world.variables import Variables
from engine.world.world import Event, World

MOST_WORK = 5_000_000  # turns of loops and events delivered, in one tick
_OCCASIONAL = ("opening", "removal", "frame")  # the stages that are not part of every tick
_STAGE_SPACING = 1_000_000  # in esper's priorities; a system's own priority moves it within

T = TypeVar("T")


def _text(value: object) -> str:
    return str(Text().accept(value, NOWHERE))


def _number(value: object) -> float:
    return float(Number().accept(value, NOWHERE))


class Simulation:
    def __init__(
        self,
        program: Program,
        seed: int = 0,
        scene: str | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        if not hasattr(seed, "__index__") or not isinstance(variables or {}, Mapping):
            raise Invalid("A game's seed is a whole number, and its variables are a dict.")
        self.program = program
        self.size = program.settings.size
        """The view's width and height."""
        components = program.registry[Role.COMPONENT].values()
        place, rate = program.catalog.place(None), program.settings.rate
        world = World(components, program.variable_kinds, place, int(seed), rate)
        self.world = world
        self.dt = world.dt
        """The length of a tick, in seconds."""
        self.scene = ""
        """The current scene's name."""
        self.finished = False
        """Whether `<quit>` has run."""
        self.factory, self.dispatcher = Factory(self), Dispatcher(self)
        self.agenda, self.live = Agenda(self), LiveText(self)
        self.tweens = Tweens(self)
        self._requests = Requests(program)
        self.resources: dict[type, Any] = {}
        self.next_scene: str | None = None
        self._work = 0
        self._busy = False
        self._needs: dict[esper.Processor, Any] = {}
        self._occasional: dict[str, list[esper.Processor]] = {stage: [] for stage in _OCCASIONAL}

        first = scene or program.settings.start or next(iter(program.scenes))
        self.goto(first)
        self.owner = world.allocate(program.game.blueprint, 1, None)[0]
        with self.acting():
            self._add_systems()
            for declarations in program.declared.values():
                for declaration in declarations.values():
                    if hasattr(declaration, "install"):
                        declaration.install(self)
            self._open(self.owner, program.game, world.game_variables, variables or {})
            self._change_scene()

    @property
    def tick(self) -> int:
        """Ticks since the game began."""
        return self.world.tick

    @property
    def time(self) -> float:
        """Seconds since the scene began."""
        return self.world.time

    def step(self, ticks: int = 1) -> None:
        """Runs the simulation on."""
        if self._busy:
            raise Invalid("step() cannot be called from within a tick.")
        with self.acting(before=False, after=False):  # each tick ends by settling
            for _ in range(Whole(0).accept(ticks, self.world.place)):
                self._tick()

    def eval(self, expression: str) -> Any:
        """The value of any expression, as a rule of the game would see it."""
        with self.acting():
            return copied(
                Run(self, self.owner).evaluate(self._requests.expression(_text(expression)))
            )

    def set(self, name: str, value: Any) -> None:
        """Does what `<set>` does: `game.set("game.score", 10)`."""
        with self.acting():
            self._requests.assignment(_text(name))(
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
                Several(Text()).accept(words, NOWHERE)
                for words in (extends, values.pop("tags", ""))
            )
            blueprint = self._requests.blueprint(
                templates, _text(values.pop("name", "")), tags, fields
            )
            overrides = self._requests.overrides(blueprint, values, self.world.columns)
            run = Run(self, self.owner)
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
            payload = self._requests.payload(_text(event), data)
            receivers = None if target is None else [record(target, self.world)]
            sender = None if other is None else record(other, self.world)
            self.world.events.append(Event(event, receivers, sender, payload))

    def goto(self, scene: str) -> None:
        """Changes scene when the current tick, or the next, ends."""
        self.next_scene = Reference("scene").accept(scene, self.world.place)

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
        self.world.input.pointer = _number(x), _number(y)

    def random(self, low: float = 0.0, high: float = 1.0) -> float:
        """A random number that follows from the seed, for plugins."""
        return _number(low) + (_number(high) - low) * self.world.roll(self.owner.row)

    def columns(self, *components: type) -> AbstractContextManager[Any]:
        """Arrays over the entities that have all these components, for a `with` block."""
        return open_columns(self.world, components)

    def declared(self, declaration: type[T]) -> Mapping[str, T]:
        """The game's top-level elements of one kind, by name."""
        return self.program.declared[declaration]

    def resource(self, cls: type[T]) -> T:
        """This game's one instance of a class, made when first asked for.

        It is given the game if it has a parameter of that name. A `state` on it joins the hash.
        """
        if cls not in self.resources:
            wants_game = "game" in getattr(
                getattr(cls.__init__, "__code__", None), "co_varnames", ()
            )
            self.resources[cls] = cls(**{"game": self} if wants_game else {})
        return self.resources[cls]  # type: ignore[no-any-return]

    def state_hash(self) -> str:
        """Equal for two games that are in the same state."""
        with self.acting():
            return state_hash(self)

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            self._work = 0
            raise Invalid(f"One tick can run at most {MOST_WORK:,} turns of loops and events.")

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
            self._settle(with_text=before)
            yield
            if after:
                self._settle()
        finally:
            self._busy = False

    def _settle(self, with_text: bool = True) -> None:
        self.world.sync()
        self.dispatcher.flush()
        if self.world.dying:
            self._run_systems(self._occasional["removal"])
        if with_text or self.world.dying:
            self.live.refresh()
        self.world.sweep()

    def _tick(self) -> None:
        world = self.world
        world.tick += 1
        world.time = (world.tick - world.scene_start) / world.rate
        self._work = 0
        self._run_systems(tuple(world.ecs.processors))
        self.tweens.finish()
        world.input.end_tick()
        self._settle()
        if self.next_scene:
            self._change_scene()

    def prepare_frame(self) -> None:
        with self.acting(after=False):
            self._run_systems(self._occasional["frame"])

    def _run_systems(self, systems: Any) -> None:
        world = self.world
        for processor in systems:
            group = self._needs.get(processor)
            if group is not None and not group.count:
                continue
            try:
                processor.process(self)
                world.ecs.activate()  # it may have used another game
                world.sync()
            except Exception as error:
                raise self._blamed(error, type(processor)) from error
            if world.events or self.dispatcher.states.changed:
                self.dispatcher.flush()

    def _blamed(self, error: Exception, system: type) -> Exception:
        registry = self.program.registry
        if blamed := registry.blame(error):
            return blamed
        if origin := registry.origin_of(system):
            return Invalid(str(error)).at(origin, f"In {system.__name__}: ")
        return error

    def _add_systems(self) -> None:
        for spec in self.program.registry[Role.SYSTEM].values():
            stage, needs = spec.options["stage"], spec.options["needs"]
            try:
                processor = spec.target()
                if needs:
                    self._needs[processor] = self.world.store(needs).group
            except Exception as error:
                raise self._blamed(error, spec.target) from error
            if stage in self._occasional:
                self._occasional[stage].append(processor)
            else:
                earliness = (STAGES.index("update") - STAGES.index(stage)) * _STAGE_SPACING
                esper.add_processor(processor, earliness + getattr(processor, "priority", 0))

    def _change_scene(self) -> None:
        world = self.world
        self.scene, self.next_scene = str(self.next_scene), None
        if world.tick:
            world.clear(keeping=self.owner)
            self.agenda.forget_the_dead()
        self.tweens.forget([world.scene_variables])
        self.files = self.program.files_of(self.scene)
        """Those that the scene can come to use. What was read from any others is freed."""
        assets.keep(self, self.files)
        world.scene_start, world.time = world.tick, 0.0
        world.scene_variables = Variables("scene")
        setting = self.program.scenes[self.scene]
        owner = world.allocate(setting.blueprint, 1, None)[0]
        self._open(owner, setting, world.scene_variables, {})
        self.factory.populate(setting.blueprint.children, Run(self, owner), None)
        self._settle()
        self._run_systems(self._occasional["opening"])

    def _open(
        self, owner: Record, setting: Setting, variables: Variables, given: Mapping[str, Any]
    ) -> None:
        for name in given.keys() - setting.variables.keys():
            raise unknown("game variable", name, setting.variables)
        run = Run(self, owner)
        for name, (kind, expression) in setting.variables.items():
            if name in given:
                stored = self._requests.variable(name, kind, given[name])
            else:
                stored = run.evaluate(expression)
            variables.declare(name, kind, copied(stored) if isinstance(stored, list) else stored)
        self.world.join([owner])
        self.factory.begin(setting.blueprint, [owner])
