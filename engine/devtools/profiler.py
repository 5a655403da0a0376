"""Times a game's systems, rules and render passes, through the runtime's `Observer` hooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from weakref import WeakSet

from engine.app.windowless import WindowlessGame
from engine.compiler.rules import Rule
from engine.devtools.timings import Timings
from engine.errors import Invalid, Problem
from engine.render import context
from engine.runtime.observer import Observer
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record


@dataclass(slots=True)
class Firing:
    """The last time that a rule's conditions held and its actions began."""

    tick: int
    since: int  # the first tick of an unbroken run of firings
    record: Record
    count: int = 0  # of entities, in that tick


class Profiler(Observer):
    """Observes a game from construction until `close`."""

    def __init__(
        self, game: WindowlessGame, waits_for_gpu: bool = False, draws: bool = False
    ) -> None:
        """`draws` draws a frame after each tick, so that a headless run times its passes too."""
        self.game, self.waits_for_gpu, self.timings = game, waits_for_gpu, Timings()
        self.last_fired: dict[Rule, Firing] = {}
        self._program = game.program
        self._drawn: WeakSet[SceneInstance] = WeakSet()
        self._nested_seconds = 0.0  # spent in render steps inside the one being timed
        self._is_ticking = self._is_timing_frame = False
        self._draws = draws and self._can_draw()
        game.state.observer = self

    def _can_draw(self) -> bool:
        try:
            return bool(context.current())
        except Invalid:
            self.timings.footnote = "Passes are left out, since there is no OpenGL to draw with."
            return False

    def close(self) -> None:
        self.game.state.observer = None

    def _reset_if_reloaded(self) -> None:
        if self._program is not self.game.program:
            self._program, self.last_fired = self.game.program, {}

    @contextmanager
    def tick(self) -> Iterator[None]:
        self._reset_if_reloaded()
        self._is_ticking, start = True, perf_counter()
        try:
            yield
        finally:
            self._is_ticking = False
            self.timings.overall.update(ticks=1, seconds=perf_counter() - start)
        if self._draws:
            self.game.draw()

    @contextmanager
    def system(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        if self._is_ticking:
            self.timings.systems[name] += perf_counter() - start

    @contextmanager
    def rule(self, rule: Rule, entities: int) -> Iterator[None]:
        timings, start = self.timings, perf_counter()
        yield
        timings.rules[rule] += perf_counter() - start
        timings.calls[rule] += 1
        timings.entities[rule] += entities

    def unbatched(self, rule: Rule, entities: int, blocker: Problem | None) -> None:
        self.timings.unbatched[rule] += entities
        if blocker:
            self.timings.batch_blockers[rule] = blocker

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        """Notes that a rule has fired for a number of `entities`, of which `first` is one."""
        now, last = self.game.elapsed, self.last_fired.get(rule)
        if last and last.tick == now:
            last.count += entities
        else:
            since = last.since if last and last.tick == now - 1 else now
            self.last_fired[rule] = Firing(now, since, first, entities)

    @contextmanager
    def frame(self) -> Iterator[None]:
        """A scene's first frame, which compiles its shaders, is not counted."""
        self._reset_if_reloaded()
        if (scene := self.game.state.top) not in self._drawn:
            self._drawn.add(scene)
            yield
            return
        if self.waits_for_gpu:
            context.current().finish()  # so that earlier GPU work is not counted
        self._is_timing_frame = True
        try:
            with self.render_step("other"):
                yield
        finally:
            self._is_timing_frame = False
        self.timings.overall["frames"] += 1

    @contextmanager
    def render_step(self, name: str) -> Iterator[None]:
        """Records a step's exclusive time: without that of the steps inside it."""
        if not self._is_timing_frame:
            yield
            return
        outer, self._nested_seconds, start = self._nested_seconds, 0.0, perf_counter()
        yield
        done = perf_counter()
        self.timings.cpu[name] += done - start - self._nested_seconds
        if self.waits_for_gpu:
            context.current().finish()
            self.timings.gpu[name] += perf_counter() - done
        self._nested_seconds = outer + perf_counter() - start
