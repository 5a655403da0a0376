"""The built-in systems that run input events, timers, `tick` rules and tweens."""

import esper

from engine.compiler.rules import Rule
from engine.errors import Invalid
from engine.runtime.clock import Clock
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.tweens import Tweens
from engine.schema.decorators import system
from engine.world.entities import Record
from engine.world.world import by_age


@system(stage="input", clock="real")
class InputEvents(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if not (events := scene.input.take_events()):
            return
        dispatcher, consumed = scene.resource(Dispatcher), scene.input.consumed_controls
        for event, data in events:
            if event == "press":
                dispatcher.offer_press(data)
        for event, data in events:
            if data["control"] in consumed:
                continue
            if event == "press" and dispatcher.has_rule_for(event, data["control"]):
                scene.input.mark_used(data)
            dispatcher.broadcast(event, data)
        consumed.clear()


@system(stage="timers", clock="both")
class TimersAndWaits(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        now, scheduler = scene.world.tick, scene.resource(Scheduler)
        scheduler.wait_remainders.clear()
        if now not in scheduler.timers and now not in scheduler.waits:
            return
        # Entries stay in the scheduler while they run, for `cancel` and `postpone_overdue` to find.
        timers, waits = scheduler.timers[now], scheduler.waits[now]
        dispatcher = scene.resource(Dispatcher)
        for rule in sorted({*timers, *waits}, key=lambda rule: rule.order):
            runs = waits[rule] = sorted(waits[rule], key=lambda run: run.record.serial)[::-1]
            while runs:
                run = runs.pop()
                scheduler.waiting.discard((rule, run.record))
                if run.record.alive:
                    dispatcher.run_one(rule, run)
            while timers[rule]:
                self._fire(scene, rule, timers)
            dispatcher.flush()
        del scheduler.timers[now], scheduler.waits[now]

    def _fire(self, scene: SceneInstance, rule: Rule, due: dict[Rule, dict[Record, float]]) -> None:
        owners = sorted([record for record in due[rule] if record.alive], key=by_age)
        try:
            scene.game.count_work(len(owners))
        except Invalid as error:
            raise error.at(rule.origin) from None
        scene.resource(Dispatcher).run(rule, owners)
        fired, scheduler = due.pop(rule), scene.resource(Scheduler)
        if rule.every:
            scheduler.repeat_timers(rule, rule.every, fired)
        # A state that is entered now inherits the timer's rounding error.
        scheduler.timer_remainders = fired
        scene.resource(Dispatcher).flush()
        scheduler.timer_remainders = {}


@system(stage="rules", clock="both")
class TickRules(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        dispatcher, world = scene.resource(Dispatcher), scene.world
        if world.clock == "both":
            dispatcher.broadcast("tick")
            return
        clock = scene.resource(Clock)
        for rule in dispatcher.listeners.get("tick", ()):
            rows = world.groups[rule].rows
            if not len(rows):
                continue
            if not rule.scales_time:
                rows = rows[clock.runs_now(rows)]
            elif world.clock != "real":
                continue
            if rule.state:
                rows = rows[world.states.array[rows] == rule.state]
            dispatcher.run(rule, [world.records[row] for row in rows.tolist()])
            dispatcher.flush()


@system(stage="motion", clock="both")
class AdvanceTweens(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Tweens).advance()
