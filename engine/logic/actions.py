"""The language's actions that need no more than a plugin's would."""

from engine.declare.marks import action
from engine.errors import Invalid
from engine.language.elements import SceneName, Targets
from engine.logic.runs import Context
from engine.logic.simulation import Simulation
from engine.logic.steps import only_parent
from engine.world.entities import record
from engine.world.hierarchy import pose_of


@action
class Goto:
    """Rebuilds a scene, even the current one, when the tick ends. Game variables stay."""

    scene: SceneName
    """The scene."""

    def run(self, game: Simulation, context: Context) -> None:
        game.goto(self.scene)


@action
class Reparent:
    """Gives entities another parent. They keep their place, angle and size in the world."""

    parent: Targets = None
    """The new parent. The scene when absent."""
    target: Targets = None
    """The entities. `self` when absent."""

    def run(self, game: Simulation, context: Context) -> None:
        parent = None if self.parent is None else only_parent(list(map(record, self.parent)))
        around = pose_of(parent)
        for entity in filter(None, context.subjects(self.target)):
            own = record(entity)
            if parent and own in parent.lineage():
                raise Invalid(f"'{own.label}' cannot be a child of itself, or of its own child.")
            pose = pose_of(own)
            game.world.reparent(own, parent)
            entity.x, entity.y = around.undo(pose.x - around.x, pose.y - around.y)
            entity.angle = (pose.angle - around.angle) * around.mirror
            entity.scale = pose.scale / around.scale if around.scale else entity.scale
            entity.flip_x = pose.mirror != around.mirror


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
