"""The language's actions that need no more than a plugin's would."""

from engine.declare.marks import action
from engine.language.elements import SceneName
from engine.logic.runs import Context
from engine.logic.simulation import Simulation


@action
class Goto:
    """Rebuilds a scene, even the current one, when the tick ends. Game variables stay."""

    scene: SceneName
    """The scene."""

    def run(self, game: Simulation, context: Context) -> None:
        game.goto(self.scene)


@action
class Quit:
    """Ends the game when the tick ends."""

    def run(self, game: Simulation, context: Context) -> None:
        game.finished = True


@action
class Log:
    """Prints a line on the terminal."""

    text: str
    """What to print, with its `{…}` parts filled in."""

    def run(self, game: Simulation, context: Context) -> None:
        print(self.text, flush=True)
