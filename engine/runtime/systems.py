"""One scene's systems, in the order of their stages."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.plain import MUTABLE, find_aliases, fingerprint, is_plain, restore_aliases
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import STAGES, TICK_STAGES, saved
from engine.schema.spec import spec_of, takes_scene
from engine.world.columns import RowGroup

_STAGE_SPACING = 1_000_000  # the gap between stages in esper's priority; a system's own is added


class _Scheduled(NamedTuple):
    system: Any
    required_rows: RowGroup | None  # rows with its `needs` component; skipped while empty
    takes_scene: bool
    clock: str = "scene"


@saved
class Systems:
    """Runs the systems. Its saved state is each attribute of a plugin's system that has changed."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._dispatcher = scene.resource(Dispatcher)
        self._live_text = scene.resource(LiveTextUpdater)
        self._live_text.on_language_change = lambda: self.run_stage("language")
        self._installed: dict[int, _Scheduled] = {}  # by the system's id
        self._outside_tick: dict[str, list[_Scheduled]] = {}  # by stage
        self._in_tick: list[_Scheduled] = []
        self._processors: list[Any] = []  # esper's list, as it was when `_in_tick` was made
        # For each plugin's system: a fingerprint of each attribute's initial value.
        self._initial_fingerprints: dict[Any, dict[str, object]] = {}
        self._install()

    def _install(self) -> None:
        in_tick: list[Any] = []
        outside_tick: dict[str, list[Any]] = {stage: [] for stage in STAGES}
        for spec in self.scene.program.registry.systems_in_order:
            stage, needs = spec.options["stage"], spec.options["needs"]
            try:
                system = spec.target()
                rows = self.world.rows_with(needs) if needs else None
            except Exception as error:
                raise self._located_error(error, spec.target) from error
            if stage in TICK_STAGES:
                stage_priority = (STAGES.index("update") - STAGES.index(stage)) * _STAGE_SPACING
                system.priority = stage_priority + getattr(system, "priority", 0)
                in_tick.append(system)
            else:
                outside_tick[stage].append(system)
            self._installed[id(system)] = _Scheduled(
                system, rows, takes_scene(spec.target.process), spec.options["clock"]
            )
            if not spec.is_built_in and stage != "frame":
                now = {name: fingerprint(value) for name, value in _attributes(system).items()}
                # Class attributes outlive a scene, so their baseline is taken only the first time.
                initial = spec.options.setdefault("first", now)
                self._initial_fingerprints[system] = initial | {
                    name: now[name] for name in vars(system)
                }
        for systems in (in_tick, *outside_tick.values()):  # `__init__` may set a priority
            systems.sort(key=lambda system: -getattr(system, "priority", 0))
        self.world.ecs.add_processors(in_tick)
        self._outside_tick = {stage: self._schedule(each) for stage, each in outside_tick.items()}

    def _schedule(self, systems: Iterable[Any]) -> list[_Scheduled]:
        """Each system's entry. One that a plugin added straight to esper gets a default entry."""
        return [self._installed.get(id(each)) or _Scheduled(each, None, False) for each in systems]

    def run_tick(self) -> None:
        if self._processors != self.world.ecs.processors:
            self._processors = list(self.world.ecs.processors)
            self._in_tick = self._schedule(self._processors)
        if (clock := self.world.clock) == "both":
            self._run(self._in_tick)
        else:
            self._run([each for each in self._in_tick if each.clock in (clock, "both")])

    def run_stage(self, stage: str) -> None:
        self._run(self._outside_tick[stage])

    def settle(self, with_text: bool = True) -> None:
        """Delivers queued events, updates live text, and removes destroyed entities."""
        world = self.world
        world.sync()
        self._dispatcher.flush()
        if with_text:
            self._live_text.refresh()
            self._run(self._outside_tick["settling"])
        if world.destroyed:
            self.run_stage("removal")
            self._live_text.refresh()
            world.remove_destroyed()

    def _run(self, systems: list[_Scheduled]) -> None:
        scene, world, dispatcher = self.scene, self.world, self._dispatcher
        observer = scene.game.observer
        for system, group, is_given_scene, _ in systems:
            if group is not None and not group.count:
                continue
            argument = scene if is_given_scene else scene.game.api
            try:
                if observer:
                    with observer.system(type(system).__name__):
                        system.process(argument)
                else:
                    system.process(argument)
                if world.unchecked_columns or not world.ecs.is_untouched():
                    world.ecs.activate()  # the system may have used another game
                    world.sync()
            except Exception as error:
                raise self._located_error(error, type(system)) from error
            if world.events or dispatcher.states.changed:
                dispatcher.flush()

    def _located_error(self, error: Exception, system: type) -> Exception:
        registry = self.scene.program.registry
        if located := registry.locate_in_plugin(error):
            return located
        if origin := registry.origin_of(system):
            return Invalid(str(error)).at(origin, f"In {system.__name__}: ")
        return self.scene.located_error(error)

    @property
    def state(self) -> dict[str, Any]:
        changed = self._changed()
        if not changed or self._why_unsaveable(changed):
            return {}
        aliases = [
            pair
            for pair in find_aliases(self._by_name())
            if any(name in changed.get(str(system), ()) for system, name, *_ in pair)
        ]
        return {"changed": changed, "aliases": aliases}

    def restore(self, state: dict[str, Any]) -> None:
        systems = self._by_name()
        for system, attributes in systems.items():
            for name, value in state["changed"].get(system, {}).items():
                if _can_overwrite(current := attributes.get(name), value):
                    current[...] = value  # type: ignore[index]  # keeps array views valid
                else:
                    attributes[name] = value
        restore_aliases(systems, state["aliases"])

    def _by_name(self) -> dict[str, dict[str, Any]]:
        """The `__dict__` of each plugin's system, by the system's class name."""
        return {type(system).__qualname__: vars(system) for system in self._initial_fingerprints}

    def warn_if_unsaveable(self) -> None:
        if cause := self._why_unsaveable(changed := self._changed()):
            names = ", ".join(f"{system}.{name}" for system in changed for name in changed[system])
            advice = "To keep them, put them in a class that is marked with @engine.saved."
            self.scene.game.warn_once(f"A restore will reset {names}, since {cause}. {advice}")

    def _changed(self) -> dict[str, dict[str, Any]]:
        """For each plugin's system, by name: the attributes that have changed since it was made."""
        changed = {
            type(system).__qualname__: {
                name: value
                for name, value in _attributes(system).items()
                if fingerprint(value) != first.get(name)
            }
            for system, first in self._initial_fingerprints.items()
        }
        return {system: attributes for system, attributes in changed.items() if attributes}

    def _why_unsaveable(self, changed: dict[str, dict[str, Any]]) -> str:
        """Why the systems' attributes cannot be saved. Empty if they can.

        It is all or nothing: a partly restored system could assume that a lost cache is filled.
        """
        for system, attributes in changed.items():
            for name, value in attributes.items():
                if not is_plain(value):
                    type_name = type(value).__name__
                    return f"{system}.{name} holds a {type_name}, which is not plain data"
        in_use = (*self.world.ecs.types_in_use, *self.scene.resources) if changed else ()
        for cls in in_use:
            if not (spec_of(cls) or cls.__module__.startswith("engine.")):
                return f"{cls.__name__} is not marked with @engine.component or @engine.saved"
        return ""


def _attributes(system: Any) -> dict[str, Any]:
    """A system's instance attributes, and the mutable containers on its class."""
    on_class = vars(type(system)).items()
    return {
        **{k: v for k, v in on_class if isinstance(v, MUTABLE) and k[:2] != "__"},
        **vars(system),
    }


def _can_overwrite(first: Any, second: Any) -> bool:
    """Whether both are arrays, and one can be written over the other."""
    are_arrays = type(first) is type(second) is np.ndarray and first.flags.writeable
    return are_arrays and (first.shape, first.dtype) == (second.shape, second.dtype)
