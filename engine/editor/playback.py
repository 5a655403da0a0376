"""Runs the game that is played in the editor."""

from engine.app.timestep import FixedTimestep
from engine.editor.state import Editor
from engine.errors import GameError


class Playback:
    def __init__(self, editor: Editor) -> None:
        self.editor, self.timestep = editor, FixedTimestep()

    def advance(self, seconds: float) -> bool:
        """Returns false if the game has failed. It is left on show, to be looked into."""
        return self.step(self.timestep.advance(seconds, 1 / self.editor.game.dt))

    def step(self, ticks: int) -> bool:
        editor = self.editor
        try:
            editor.game.step(ticks)
        except GameError as error:
            editor.say(" ".join(str(error.problems[0]).splitlines()[:1]), is_error=True)
            return False
        finally:
            editor.forget_destroyed()
        if editor.game.finished:
            editor.stop()
        return True
