"""The part of `engine.Game` that reads and changes the simulation."""

import builtins
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar, cast

from engine.app.namespaces import ActionAccess, FunctionAccess, VariableAccess
from engine.compiler.program import Program
from engine.errors import Invalid, unknown
from engine.language.calls import call_action
from engine.runtime.factory import Factory
from engine.runtime.runs import Context, Run
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.simulation import python_call
from engine.schema.field_types import NO_CONTEXT, SELECTOR, Number, Reference, TextType
from engine.schema.spec import Role, spec_of
from engine.schema.values import checked_copy
from engine.world.column_access import ColumnAccess, ColumnBlock
from engine.world.entities import Entity, record
from engine.world.input import Input
from engine.world.world import Event, World

if TYPE_CHECKING:
    from engine.app.signatures import Actions, Functions

T = TypeVar("T")


def _text(value: object) -> str:
    return str(TextType().accept(value, NO_CONTEXT))


def _number(value: object) -> float:
    return float(Number().accept(value, NO_CONTEXT))


class GameController(ColumnAccess):
    state: GameState

    @property
    def scene_instance(self) -> SceneInstance:
        """The top scene, unless a covered one is being drawn, saved or restored."""
        scenes, rooms = self.state.scenes, self.state.rooms
        if not (rooms or scenes[1:]):
            return scenes[0]
        return next((s for s in (*rooms.values(), *scenes) if not s.world.is_covered), scenes[-1])

    @property
    def world(self) -> World:
        return self.scene_instance.world

    @property
    def program(self) -> Program:
        return self.state.program

    @property
    def input(self) -> Input:
        return self.state.input

    @property
    def scene(self) -> str:
        """The name of the scene that is running."""
        return self.scene_instance.name

    @property
    def size(self) -> tuple[int, int]:
        """The view's width and height."""
        return self.state.size

    @property
    def dt(self) -> float:
        """The length of a tick, in seconds."""
        return self.state.dt

    @property
    def time(self) -> float:
        """Seconds since the scene began."""
        return self.world.time

    @property
    def tick(self) -> int:
        """Ticks since the game began."""
        return self.state.tick

    @property
    def elapsed(self) -> int:
        """Ticks that have been run. Unlike `tick`, a restore does not wind this back."""
        return self.state.elapsed

    @property
    def finished(self) -> bool:
        """Whether `<quit>` has run."""
        return self.state.finished

    @finished.setter
    def finished(self, finished: bool) -> None:
        self.state.finished = finished

    def acting(self, before: bool = True, after: bool = True) -> AbstractContextManager[None]:
        """Wraps a call from Python, so that between ticks its effects happen at once.

        `before` first updates live text and the interface. `after` delivers the call's events.
        """
        return python_call(self.scene_instance, before, after)

    def _run(self, **local_values: Any) -> Run:
        scene = self.scene_instance
        return Run(scene, scene.owner, local_values=local_values)

    def _checked(self, category: str, name: str) -> str:
        return Reference(category).accept(name, self.world.value_context)

    def eval(self, expression: str) -> Any:
        """The value of any expression, as a rule of the game would see it."""
        with self.acting():
            return checked_copy(
                self._run().evaluate(self.state.python_calls.expression(_text(expression)))
            )

    def set(self, name: str, value: Any) -> None:
        """Does what `<set>` does: `game.set("game.score", 10)`."""
        with self.acting():
            self.state.python_calls.assignment(_text(name))(self._run(_=checked_copy(value)))

    @property
    def vars(self) -> VariableAccess:
        """The game's variables, as attributes: `game.vars.score += 1`."""
        return VariableAccess(self, "game")

    @property
    def scene_vars(self) -> VariableAccess:
        """The scene's variables and settings, as attributes: `game.scene_vars.gravity`."""
        return VariableAccess(self, "scene")

    @property
    def functions(self) -> "Functions":
        """Every function of expressions: `game.functions.nearest("coin", hero)`."""
        return cast("Functions", FunctionAccess(self))

    @property
    def actions(self) -> "Actions":
        """Every action. An entity before the keywords is its `self`: `actions.jump(hero)`."""
        return cast("Actions", ActionAccess(self))

    def run(self, action: object, *subject: Entity | Context) -> None:
        """Runs an instance of a plugin's action, which a type checker can check."""
        spec = spec_of(self.program.registry.resolve_class(type(action)))
        if spec is None or spec is not self.program.registry[Role.ACTION].get(spec.name):
            raise Invalid(f"Expected an instance of one of this game's actions, not {action!r}.")
        with self.acting():
            call_action(self.scene_instance, spec, *subject, **vars(action))

    def __getitem__(self, name: str) -> Entity:
        """The entity of this name."""
        with self.acting():
            found = self.world.find(_text(name))
        if found is None:
            known = self.program.catalog.by_name
            if name not in known:
                raise unknown("entity named", name, known)
            hint = (
                " That is an overlay, in which systems run too: test `name in game` first, "
                "or give the system `needs`."
            ) * (self.state.is_busy and self.scene_instance is not self.state.scenes[0])
            raise Invalid(f"There is no '{name}' in the scene '{self.scene}' now.{hint}")
        return found.handle

    def __contains__(self, name: str) -> bool:
        with self.acting():
            found = self.world.find(_text(name))
            return found is not None and found.alive

    def all(self, selector: str) -> list[Entity]:
        """The entities of a name, tag or template, oldest first."""
        with self.acting():
            return [found.handle for found in self.world.select(self._checked(SELECTOR, selector))]

    def entity(self, esper_id: int) -> Entity:
        """The entity that esper knows by this number."""
        with self.acting():
            if (found := self.world.by_id.get(esper_id)) is None:
                raise Invalid(f"There is no entity {esper_id} with a declared component.")
            return found.handle

    def spawn(self, extends: str = "", /, parent: Entity | None = None, **values: Any) -> Entity:
        """Creates an entity from templates, with its `name`, `tags`, attributes or variables."""
        with self.acting():
            parent_record = None if parent is None else record(parent, self.world)
            return (
                self.scene_instance.resource(Factory).spawn(extends, values, parent_record).handle
            )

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
            world, payload = self.world, self.state.python_calls.payload(_text(event), data)
            receivers = None if target is None else [record(target, world)]
            sender = None if other is None else record(other, world)
            world.events.append(Event(event, receivers, sender, payload, is_emitted=True))

    def goto(self, scene: str) -> None:
        """Changes scene when the current tick, or the next, ends."""
        self.state.defer(SceneChange("goto", self._checked("scene", scene)))

    def push(self, scene: str) -> None:
        """Covers the scene with another when the current tick, or the next, ends."""
        self.state.defer(SceneChange("push", self._checked("scene", scene)))

    def pop(self) -> None:
        """Returns to the covered scene when the current tick, or the next, ends."""
        self.state.defer(SceneChange("pop"))

    def send_input(self, call: str, *arguments: Any) -> None:
        """Calls a method of `Input`, as a device would. Between ticks, a recording notes it."""
        if self.state.input_listener and not self.state.is_busy:
            self.state.input_listener(call, *arguments)
        getattr(self.input, call)(*arguments)

    def press(self, control: str) -> None:
        """Holds a control down. Pressing what is held does nothing."""
        self.send_input("set_button", ("control", self._checked("control", control)), True)

    def release(self, control: str) -> None:
        """Lets go of a control held by `press`."""
        self.send_input("set_button", ("control", self._checked("control", control)), False)

    def set_axis(self, axis: str, value: float) -> None:
        """Holds an axis at a value from -1 to 1."""
        self.send_input(
            "set_axis", self._checked("axis", axis), Number(-1, 1).accept(value, NO_CONTEXT)
        )

    def point(self, x: float, y: float) -> None:
        """Moves the mouse pointer, in the view's pixels."""
        self.send_input("point", _number(x), _number(y))

    def type(self, text: str) -> None:
        """Types into the field that has the focus."""
        self.send_input("type", _text(text))

    def random(self, low: float = 0.0, high: float = 1.0) -> float:
        """A random number that follows from the seed, for plugins."""
        scene = self.scene_instance
        return _number(low) + (_number(high) - low) * scene.world.random(scene.owner.row)

    def _open_columns(self, parts: Sequence[builtins.type | str]) -> ColumnBlock:
        return ColumnBlock(self.world, parts, self.state.is_busy)

    def declared(self, declaration: builtins.type[T]) -> Mapping[str, T]:
        """The game's top-level elements of one kind, by name."""
        return self.program.declared[self.program.registry.resolve_class(declaration)]

    def resource(self, cls: builtins.type[T]) -> T:
        """The one instance of a class, made when first asked for.

        It is given the game if it has a parameter of that name. An overlay has its own, unless the
        class says `lasts = True`.
        """
        return self.scene_instance.resource(self.program.registry.resolve_class(cls))

    def state_hash(self) -> str:
        """Equal for two games that are in the same state."""
        from engine.runtime.hashing import state_hash

        with self.acting():
            return state_hash(self.state)
