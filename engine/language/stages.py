"""The language's own part of a tick, as systems."""

from typing import TYPE_CHECKING

import esper

from engine.schema.decorators import system

if TYPE_CHECKING:
    from engine.runtime.simulation import Simulation


@system(stage="input")
class InputEvents(esper.Processor):
    def process(self, game: "Simulation") -> None:
        for event, data in game.world.input.take_events():
            if event == "press" and game.dispatcher.hears(event, data["control"]):
                game.input.use(data)
            game.dispatcher.broadcast(event, data)


@system(stage="timers")
class TimersAndWaits(esper.Processor):
    def process(self, game: "Simulation") -> None:
        game.scheduler.run_due()


@system(stage="rules")
class TickRules(esper.Processor):
    def process(self, game: "Simulation") -> None:
        game.dispatcher.broadcast("tick")


@system(stage="motion")
class Tweening(esper.Processor):
    priority = 3  # before anything reads the speeds

    def process(self, game: "Simulation") -> None:
        game.tweens.advance()
