"""One world's systems, in the order of their stages."""

from bisect import insort
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import esper

from engine.declare.marks import STAGES
from engine.declare.spec import Role
from engine.errors import Invalid

if TYPE_CHECKING:
    from engine.logic.simulation import Simulation

_OCCASIONAL = ("opening", "settling", "removal", "frame")  # not among a tick's own stages
_STAGE_SPACING = 1_000_000  # in esper's priorities; a system's own priority moves it within


def _priority(processor: esper.Processor) -> int:
    return getattr(processor, "priority", 0)


class Systems:
    def __init__(self, game: "Simulation") -> None:
        self.game, self.world = game, game.world
        self._needs: dict[esper.Processor, Any] = {}
        self._occasional: dict[str, list[esper.Processor]] = {stage: [] for stage in _OCCASIONAL}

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
