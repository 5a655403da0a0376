"""Plays a `<test>`. Its actions run between ticks."""

from engine.compiler.program import CompiledTest
from engine.errors import GameError, Problem
from engine.language.steps import BlockStep
from engine.runtime.runs import Run
from engine.runtime.scene import GameState
from engine.runtime.simulation import python_call

MAX_TEST_SECONDS = 3600  # of game time


class _TestRun(Run):
    """A run that stays with the top scene as scenes change, and times its waits across them."""

    @property
    def now(self) -> int:
        return self.game.elapsed

    def follow(self) -> None:
        top = self.game.top
        self.scene, self.record = top, top.owner
        self.world, self.columns = top.world, top.world.columns


def play_test(game: GameState, test: CompiledTest) -> None:
    """Raises GameError if the test fails."""
    run = _TestRun(game.top, game.top.owner)
    assert isinstance(test.rule.body, BlockStep)
    # Deliver events after each top-level action, so that the next sees what `start` rules did.
    for step in test.rule.body.steps:
        single = BlockStep(step.origin, [step])
        while True:
            with python_call(game.top):
                if not single.run(run):
                    break
            if run.wake_tick > MAX_TEST_SECONDS * run.world.rate:
                message = "The test is still waiting here after an hour of game time."
                raise GameError(Problem(message, step.origin))
            game.api.step(run.wake_tick - game.elapsed)
            run.follow()
