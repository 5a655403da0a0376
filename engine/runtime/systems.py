"""One world's systems, in the order of their stages."""

from bisect import insort
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import esper

from engine.errors import Invalid
from engine.runtime.plain import fingerprint, is_plain
from engine.schema.decorators import STAGES
from engine.schema.spec import Role, spec_of

if TYPE_CHECKING:
    from engine.runtime.simulation import Simulation

_OCCASIONAL = ("opening", "settling", "removal", "frame")  # not among a tick's own stages
_STAGE_SPACING = 1_000_000  # in esper's priorities; a system's own priority moves it within


def _priority(processor: esper.Processor) -> int:
    return getattr(processor, "priority", 0)


class Systems:
    def __init__(self, game: "Simulation") -> None:
        self.game, self.world = game, game.world
        self._needs: dict[esper.Processor, Any] = {}
        self._occasional: dict[str, list[esper.Processor]] = {stage: [] for stage in _OCCASIONAL}
        # For each plugin's system: a fingerprint of each attribute that it was made with.
        self._first: dict[esper.Processor, dict[str, object]] = {}

    def install(self) -> None:
        for spec in self.game.program.registry[Role.SYSTEM].values():
            stage, needs = spec.options["stage"], spec.options["needs"]
            try:
                processor = spec.target()
                if needs:
                    self._needs[processor] = self.world.store(needs).group
            except Exception as error:
                raise self._blamed(error, spec.target) from error
            if stage in self._occasional:
                insort(self._occasional[stage], processor, key=lambda each: -_priority(each))
            else:
                earliness = (STAGES.index("update") - STAGES.index(stage)) * _STAGE_SPACING
                esper.add_processor(processor, earliness + _priority(processor))
            if not spec.is_built_in and stage != "frame":
                self._first[processor] = {k: fingerprint(v) for k, v in vars(processor).items()}

    def _changed(self) -> dict[str, dict[str, Any]]:
        """By the name of each plugin's system: the attributes that have changed in play."""
        changed = {
            type(processor).__qualname__: {
                name: value
                for name, value in vars(processor).items()
                if fingerprint(value) != first.get(name)
            }
            for processor, first in self._first.items()
        }
        return {system: attributes for system, attributes in changed.items() if attributes}

    @property
    def state(self) -> dict[str, dict[str, Any]]:
        return {system: held for system, held in self._changed().items() if is_plain(held)}

    def restore(self, state: dict[str, dict[str, Any]]) -> None:
        for processor in self._first:
            vars(processor).update(state.get(type(processor).__qualname__, {}))

    def unsaveable(self, resources: Iterable[type]) -> str:
        """Why the systems must start afresh after a restore, if they must.

        One that kept only a part of its state could take a cache that is gone to be filled.
        """
        if not (changed := self._changed()):
            return ""
        causes = [
            f"{system}.{name} holds a {type(value).__name__}, which is not plain data"
            for system, attributes in changed.items()
            for name, value in attributes.items()
            if not is_plain(value)
        ]
        unmarked = [*self.world.ecs.types_in_use, *resources]
        causes += [
            f"{cls.__name__} is not marked with @engine.component or @engine.saved"
            for cls in unmarked
            if not (spec_of(cls) or cls.__module__.startswith("engine."))
        ]
        names = ", ".join(f"{system}.{name}" for system in changed for name in changed[system])
        advice = "To keep them, put them in a class that is marked with @engine.saved."
        return f"A restore will reset {names}, since {causes[0]}. {advice}" if causes else ""

    def __iter__(self) -> Iterator[esper.Processor]:
        yield from self.world.ecs.processors
        for systems in self._occasional.values():
            yield from systems

    def run_tick(self) -> None:
        self._run(tuple(self.world.ecs.processors))

    def run_stage(self, stage: str) -> None:
        self._run(self._occasional[stage])

    def _run(self, systems: Iterable[Any]) -> None:
        game, world, dispatcher = self.game, self.world, self.game.dispatcher
        for processor in systems:
            group = self._needs.get(processor)
            if group is not None and not group.count:
                continue
            try:
                processor.process(game)
                world.ecs.activate()  # it may have used another game
                world.sync()
            except Exception as error:
                raise self._blamed(error, type(processor)) from error
            if world.events or dispatcher.states.changed:
                dispatcher.flush()

    def _blamed(self, error: Exception, system: type) -> Exception:
        registry = self.game.program.registry
        if blamed := registry.blame(error):
            return blamed
        if origin := registry.origin_of(system):
            return Invalid(str(error)).at(origin, f"In {system.__name__}: ")
        return self.game.placed(error)
