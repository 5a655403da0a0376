"""Plays a `<test>`. Its actions run between ticks."""

from engine.compiler.program import CompiledTest
from engine.errors import GameError, Problem
from engine.language.steps import Block
from engine.runtime.runs import Run
from engine.runtime.scene import GameState
from engine.runtime.simulation import acting

MAX_TEST_SECONDS = 3600  # seconds of game time


class _TestRun(Run):
    """It goes with the game from one scene of the stack to another."""

    @property
    def now(self) -> int:
        return self.game.elapsed

    def follow(self) -> None:
        top = self.game.top
        self.scene, self.world, self.columns, self.record = (
            top,
            top.world,
            top.world.columns,
            top.owner,
        )


def play_test(game: GameState, test: CompiledTest) -> None:
    """Raises GameError if the test fails."""
    run = _TestRun(game.top, game.top.owner)
    assert isinstance(test.rule.body, Block)
    # Each outermost action is settled before the next, so that it sees what a spawn's start did.
    for step in test.rule.body.steps:
        single = Block(step.origin, [step])
        while True:
            with acting(game.top):
                if not single.run(run):
                    break
            if run.wake_tick > MAX_TEST_SECONDS * run.world.rate:
                message = "The test is still waiting here after an hour of game time."
                raise GameError(Problem(message, step.origin))
            game.api.step(run.wake_tick - game.elapsed)
            run.follow()
