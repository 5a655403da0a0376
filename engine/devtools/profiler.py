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
    """When a rule's actions last began, which they do only if its conditions hold."""

    tick: int
    since: int  # it has fired on every tick from this one
    record: Record
    count: int = 0  # of entities, in that tick


class Profiler(Observer):
    """It watches the game from when it is made until it is closed."""

    def __init__(
        self, game: WindowlessGame, waits_for_gpu: bool = False, draws: bool = False
    ) -> None:
        """With `draws`, it draws a frame after each tick, as nothing else would."""
        self.game, self.waits_for_gpu, self.timings = game, waits_for_gpu, Timings()
        self.last_fired: dict[Rule, Firing] = {}
        self._program = game.program
        self._drawn: WeakSet[SceneInstance] = WeakSet()
        self._inner = 0.0  # seconds, in the render steps within the one being timed
        self._is_ticking = self._is_timing_frame = False
        self._draws = draws and self._can_draw()
        game.state.observer = self

    def _can_draw(self) -> bool:
        try:
            return bool(context.current())
        except Invalid:
            self.timings.remark = "Passes are left out, since there is no OpenGL to draw with."
            return False

    def close(self) -> None:
        self.game.state.observer = None

    def _notice_live_edit(self) -> None:
        if self._program is not self.game.program:
            self._program, self.last_fired = self.game.program, {}

    @contextmanager
    def tick(self) -> Iterator[None]:
        self._notice_live_edit()
        self._is_ticking, start = True, perf_counter()
        try:
            yield
        finally:
            self._is_ticking = False
            self.timings.wholes.update(ticks=1, seconds=perf_counter() - start)
        if self._draws:
            self.game.draw()

    @contextmanager
    def system(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        if self._is_ticking:
            self.timings.systems[name] += perf_counter() - start

    @contextmanager
    def rule(
        self, rule: Rule, entities: int, on_columns: bool = False, obstacle: Problem | None = None
    ) -> Iterator[None]:
        timings, start = self.timings, perf_counter()
        yield
        timings.rules[rule] += perf_counter() - start
        timings.calls[rule] += 1
        timings.entities[rule] += entities
        timings.singly[rule] += entities * (not on_columns)
        if obstacle:
            timings.obstacles[rule] = obstacle

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        now, last = self.game.elapsed, self.last_fired.get(rule)
        if last and last.tick == now:
            last.count += entities
        else:
            since = last.since if last and last.tick == now - 1 else now
            self.last_fired[rule] = Firing(now, since, first, entities)

    @contextmanager
    def frame(self) -> Iterator[None]:
        """A scene's first frame, which compiles its shaders, is not counted."""
        self._notice_live_edit()
        if (scene := self.game.state.top) not in self._drawn:
            self._drawn.add(scene)
            yield
            return
        if self.waits_for_gpu:
            context.current().finish()  # what others have drawn
        self._is_timing_frame = True
        try:
            with self.render_step("other"):
                yield
        finally:
            self._is_timing_frame = False
        self.timings.wholes["frames"] += 1

    @contextmanager
    def render_step(self, name: str) -> Iterator[None]:
        """Its own time, without that of the steps inside it."""
        if not self._is_timing_frame:
            yield
            return
        outer, self._inner, start = self._inner, 0.0, perf_counter()
        yield
        done = perf_counter()
        self.timings.cpu[name] += done - start - self._inner
        if self.waits_for_gpu:
            context.current().finish()
            self.timings.gpu[name] += perf_counter() - done
        self._inner = outer + perf_counter() - start
