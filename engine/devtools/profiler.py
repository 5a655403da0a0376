"""Times a game from outside. It wraps methods on the instances, so that none need know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

from engine.app.game import Game
from engine.devtools.timings import Timings
from engine.errors import Invalid, Problem
from engine.language.rules import Rule
from engine.render import context
from engine.render.passes import Pass
from engine.render.renderer import Renderer
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.runs import SMALLEST_BATCH, Batch, Run
from engine.world.entities import Record

Call = Callable[..., Any]
_PASS_METHODS = [name for name in vars(Pass) if name.startswith(("arr", "prep", "before", "after"))]
_PAIRED = ("collide", "separate")
_BY_PAIRS = Problem("contacts come one pair at a time")


@dataclass(slots=True)
class Firing:
    """When a rule's actions last began, which they do only if its conditions hold."""

    tick: int
    since: int  # it has fired on every tick from this one
    record: Record
    count: int = 0  # of entities, in that tick


class Profiler:
    def __init__(self, game: Game, waits_for_gpu: bool = False, draws: bool = False) -> None:
        """With `draws`, it draws a frame after each tick, as nothing else would."""
        self.game, self.waits_for_gpu, self.timings = game, waits_for_gpu, Timings()
        self.fired: dict[Rule, Firing] = {}
        self._wrapped: dict[object, list[tuple[Any, str, Call | None]]] = {}  # by what they go with
        self._inner = 0.0  # seconds, in the passes within the one being timed
        self._is_ticking = self._is_in_group = self._is_timing_frame = False
        self._draws = draws and self._can_draw()
        self._wrap(game, game, "_tick", self._tick)
        self._wrap(game, game, "draw", self._draw)

    def _can_draw(self) -> bool:
        try:
            return bool(context.current())
        except Invalid:
            self.timings.remark = "Passes are left out, since there is no OpenGL to draw with."
            return False

    def close(self) -> None:
        self._keep_only([])

    def _wrap(self, whole: object, target: Any, name: str, wrapper: Call) -> None:
        self._wrapped.setdefault(whole, []).append((target, name, vars(target).get(name)))
        vars(target)[name] = partial(wrapper, getattr(target, name))

    def _keep_only(self, wholes: list[object]) -> None:
        for whole in self._wrapped.keys() - wholes:
            for target, name, before in reversed(self._wrapped.pop(whole)):
                del vars(target)[name]
                vars(target).update({name: before} if before else {})

    def _follow(self) -> None:
        """A live edit or a change of scene brings new rules, systems and passes."""
        game, arena = self.game, self.game.arena
        if game.program in self._wrapped and arena in self._wrapped:
            return
        self._keep_only([game, game.program, *game.stack.arenas])
        if game.program not in self._wrapped:
            self._wrapped[game.program], self.fired = [], {}
            for rule in game.program.rules.values():
                self._wrap(game.program, rule.actions, "run", partial(self._fire, rule))
                self._wrap(game.program, rule.actions, "run_all", partial(self._fire_all, rule))
                if rule.waits or rule.event in _PAIRED:
                    self._wrap(game.program, rule.body, "run", partial(self._alone, rule))
        if arena not in self._wrapped:
            self._wrap(arena, arena.dispatcher, "_run_all", self._on_columns)
            self._wrap(arena, arena.dispatcher, "_run_each", partial(self._each, arena.dispatcher))
            for system in arena.systems:
                self._wrap(arena, system, "process", partial(self._system, type(system).__name__))

    def _tick(self, tick: Call) -> None:
        self._follow()
        self._is_ticking, start = True, perf_counter()
        try:
            tick()
        finally:
            self._is_ticking = False
            self.timings.wholes.update(ticks=1, seconds=perf_counter() - start)
        if self._draws:
            self.game.draw()

    def _system(self, name: str, process: Call, game: Game) -> None:
        start = perf_counter()
        process(game)
        if self._is_ticking:
            self.timings.systems[name] += perf_counter() - start

    def _count(self, rule: Rule, start: float, entities: int, is_singly: bool) -> None:
        timings = self.timings
        timings.rules[rule] += perf_counter() - start
        timings.calls[rule] += 1
        timings.entities[rule] += entities
        timings.singly[rule] += entities * is_singly

    def _on_columns(self, run: Call, rule: Rule, index: Any, count: int, *event: Any) -> None:
        start = perf_counter()
        run(rule, index, count, *event)
        self._count(rule, start, count, is_singly=False)

    def _each(
        self, dispatcher: Dispatcher, run: Call, rule: Rule, records: list[Record], *event: Any
    ) -> None:
        if len(records) >= SMALLEST_BATCH and (obstacle := dispatcher.obstacle(rule, records)):
            self.timings.obstacles[rule] = obstacle
        self._is_in_group, start = True, perf_counter()
        try:
            run(rule, records, *event)
        finally:
            self._is_in_group = False
        if records:
            self._count(rule, start, len(records), is_singly=True)

    def _alone(self, rule: Rule, body: Call, run: Run) -> Any:
        """Contacts, and runs that have waited, do not come in groups."""
        if self._is_in_group:
            return body(run)
        start = perf_counter()
        waits = body(run)
        self._count(rule, start, 1, is_singly=True)
        if rule.event in _PAIRED:
            self.timings.obstacles[rule] = _BY_PAIRS
        return waits

    def _fire(self, rule: Rule, actions: Call, run: Run) -> Any:
        if not run.resume:
            self._note(rule, run.record, 1)
        return actions(run)

    def _fire_all(self, rule: Rule, actions: Call, batch: Batch) -> None:
        self._note(rule, batch.record, batch.count)
        actions(batch)

    def _note(self, rule: Rule, record: Record, count: int) -> None:
        now, last = self.game.elapsed, self.fired.get(rule)
        if last and last.tick == now:
            last.count += count
        else:
            since = last.since if last and last.tick == now - 1 else now
            self.fired[rule] = Firing(now, since, record, count)

    def _draw(self, draw: Call, *arguments: Any) -> None:
        """A renderer's first frame, which compiles its shaders, is not counted."""
        self._follow()
        renderer = self.game.renderer
        if "_draw_space" not in vars(renderer):
            draw(*arguments)
            self._wrap_passes(renderer)
            return
        if self.waits_for_gpu:
            renderer.context.finish()  # what others have drawn
        self._is_timing_frame = True
        try:
            self._pass("other", draw, *arguments)
        finally:
            self._is_timing_frame = False
        self.timings.wholes["frames"] += 1

    def _wrap_passes(self, renderer: Renderer) -> None:
        parts: list[tuple[str, Any, Any]] = [
            ("Layers", renderer, ["_draw_space"]),
            ("Placement", renderer.placement, ["update"]),
            *((type(each).__name__, each, ["look", "repaint"]) for each in renderer.painters),
        ]
        for each in renderer.passes:
            own = [n for n in _PASS_METHODS if getattr(type(each), n) is not getattr(Pass, n)]
            parts.append((type(each).__name__, each, own))
        for name, target, methods in parts:
            for method in methods:
                self._wrap(self.game.arena, target, method, partial(self._pass, name))

    def _pass(self, name: str, work: Call, *arguments: Any) -> Any:
        """Its own time, without that of the passes that it calls."""
        if not self._is_timing_frame:
            return work(*arguments)
        outer, self._inner, start = self._inner, 0.0, perf_counter()
        result = work(*arguments)
        done = perf_counter()
        self.timings.cpu[name] += done - start - self._inner
        if self.waits_for_gpu:
            context.current().finish()
            self.timings.gpu[name] += perf_counter() - done
        self._inner = outer + perf_counter() - start
        return result
