"""Changes of scene, `<reparent>`, `<quit>` and `<log>`: built-in actions that use `@action`."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.compiler.elements import SceneName, Targets
from engine.errors import Invalid
from engine.runtime.runs import Context
from engine.runtime.scene import SceneChange, SceneInstance, TransitionName
from engine.runtime.selecting import check_depth, only_parent
from engine.runtime.tweens import Tweens
from engine.schema.decorators import action, event
from engine.schema.field_types import Number
from engine.world.entities import pose_of, record


class WithTransition:
    transition: TransitionName | None = None
    """How the old picture gives way to the new. The new scene runs meanwhile."""
    seconds: Annotated[float, Number(0, 60)] = 0.5
    """How long the transition takes."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "seconds" in fields and "transition" not in fields:
            raise Invalid("'seconds' is the length of a 'transition'. To delay, use <wait>.")


@action
class Goto(WithTransition):
    """Switches to a fresh copy of a scene, even the current one, when the tick ends. The game's
    variables stay."""

    scene: SceneName
    """The scene. It replaces all that are on the stack."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.input.mark_used(context.event)
        scene.game.defer(SceneChange("goto", self.scene, self.transition, self.seconds))


@action
class Push(WithTransition):
    """Opens a scene as an overlay when the tick ends. The scene beneath is paused."""

    scene: SceneName
    """The overlay. Nothing happens if it is on the stack already."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.game.defer(SceneChange("push", self.scene, self.transition, self.seconds))


@action
class Pop(WithTransition):
    """Closes an overlay when the tick ends. With no scene beneath, nothing happens."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.input.mark_used(context.event)
        scene.game.defer(SceneChange("pop", "", self.transition, self.seconds))


@event
class Resume:
    """The overlay that covered the scene has closed."""

    scene: str
    """The overlay's name."""


@action
class Reparent:
    """Gives entities another parent. They keep their position, angle and size in the world."""

    parent: Targets | None = None
    """The new parent. Leave it out to take the entity from its parent."""
    target: Targets | None = None
    """The entities. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        parent = None if self.parent is None else only_parent(list(map(record, self.parent)))
        parent_pose = pose_of(parent)
        for entity in filter(None, context.subjects(self.target)):
            child = record(entity)
            if parent and child in parent.self_and_ancestors():
                raise Invalid(f"'{child.label}' cannot be a child of itself, or of its own child.")
            if child.parent is parent:
                continue
            if parent and child.children:  # breadth first, so the last is deepest
                subtree_depth = list(child.subtree()[-1].self_and_ancestors()).index(child) + 1
                check_depth(parent.depth() + subtree_depth)
            # These tweens are in the old parent's space.
            scene.resource(Tweens).stop(child, "x", "y", "angle", "scale")
            pose = pose_of(child)
            scene.world.reparent(child, parent)
            entity.x, entity.y = parent_pose.apply_inverse(
                pose.x - parent_pose.x, pose.y - parent_pose.y
            )
            entity.angle = (pose.angle - parent_pose.angle) * parent_pose.mirror
            entity.scale = pose.scale / parent_pose.scale if parent_pose.scale else entity.scale
            entity.flip_x = pose.mirror != parent_pose.mirror


@action
class Quit:
    """Ends the game when the tick ends."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.game.finished = True


@action(changes_entities=False)
class Log:
    """Prints a line on the terminal."""

    text: str
    """What to print, with its `{…}` parts filled in."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        print(self.text, flush=True)
