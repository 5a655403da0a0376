"""Changes of scene, `<reparent>`, `<quit>` and `<log>`: built-in actions that use `@action`."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.compiler.elements import SceneName, Targets
from engine.errors import Invalid, suggest
from engine.runtime.runs import Context
from engine.runtime.scene import SceneChange, SceneInstance, TransitionName
from engine.runtime.selecting import check_depth, only_parent
from engine.runtime.tweens import Tweens
from engine.schema.decorators import action, event
from engine.schema.field_types import Number, Selector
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
    """Switches scene when the tick ends. It is built afresh, unless it was left with `keep` on.
    The game's variables stay."""

    scene: SceneName
    """The scene. It replaces all that are on the stack."""
    with_: Targets | None = None
    """Entities that go along, with their children. Each replaces any of its name there."""
    at: Selector | None = None
    """The entity in that scene at which they arrive."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        WithTransition.check(fields, components)
        if "at" in fields and "with" not in fields:
            raise Invalid("'at' is where the entities in 'with' arrive. Add with=\"hero\", say.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        if self.with_ is not None and scene is not scene.game.scenes[0]:
            raise Invalid(
                "Nothing can travel from an overlay. <pop/> it, and <goto> in a 'resume' rule."
            )
        if self.at:
            self._check_entrance(scene, self.at)
        travellers = tuple(record(each) for each in self.with_ or () if each)
        scene.input.mark_used(context.event)
        scene.game.defer(
            SceneChange("goto", self.scene, self.transition, self.seconds, travellers, self.at)
        )

    def _check_entrance(self, scene: SceneInstance, at: str) -> None:
        room = scene if scene.name == self.scene else scene.game.rooms.get(self.scene)
        declared = scene.program.catalog.scenes[self.scene].subtree()
        known = {selector for each in declared for selector in each.selectors}
        if at not in known and not (room and room.world.groups[at].count):
            raise Invalid(
                f"The scene '{self.scene}' has no '{at}' to arrive at.{suggest(at, known)}"
            )


@action
class Forget:
    """Drops what a scene with `keep` remembers, so that the next visit builds it afresh."""

    scene: SceneName | None = None
    """The scene. All of them when absent. One that is in play is forgotten when it is left."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.game.defer(SceneChange("forget", self.scene or ""))


@action
class NewGame(WithTransition):
    """Starts the game again when the tick ends. Persistent variables, settings and saves stay."""

    scene: SceneName | None = None
    """The scene to begin in. The game's first when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        program = scene.program
        first = self.scene or program.settings.start or next(iter(program.scenes))
        scene.input.mark_used(context.event)
        scene.game.defer(SceneChange("new_game", first, self.transition, self.seconds))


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
    """The scene goes on from where it was: its overlay has closed, or it was kept and is back."""

    scene: str
    """The name of the overlay, or of the scene that was left."""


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
