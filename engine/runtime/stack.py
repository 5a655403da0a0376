"""The scene stack. Only the top scene runs; a scene that was pushed on another is an *overlay*."""

from collections.abc import Mapping
from typing import Any

from engine import file_cache
from engine.compiler.program import CompiledScene
from engine.compiler.scene_files import files_of
from engine.errors import unknown
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.factory import Factory
from engine.runtime.runs import Run
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.systems import Systems
from engine.runtime.tweens import Tweens
from engine.schema.values import copy_if_mutable
from engine.world import random_streams
from engine.world.collector import gc_paused
from engine.world.entities import Archetype, Record
from engine.world.variables import Variables, read_only
from engine.world.world import Event

OVERLAY_OWNER = Archetype("game")  # an overlay's `owner`; the game's rules do not run there


def add_scene(game: GameState, seed: int) -> SceneInstance:
    """Pushes an empty scene instance. The caller sets its `owner`."""
    if game.scenes:
        game.top.world.is_covered = True
    game.scenes.append(scene := SceneInstance(game, seed))
    scene.resource(Systems)
    return scene


def begin(game: GameState, seed: int, variables: Mapping[str, Any]) -> SceneInstance:
    """Starts a game: sets its variables and starts its rules. The caller builds the first scene."""
    scene = add_scene(game, seed)
    scene.owner = scene.world.allocate(game.program.game.blueprint, 1, None)[0]
    scene.resource(Systems).run_stage("setup")
    _start_owner(scene, scene.owner, game.program.game, game.variables, variables)
    return scene


def change_scene(game: GameState, change: SceneChange) -> None:
    is_on_stack = any(scene.name == change.scene for scene in game.scenes)
    if change.kind == "goto":
        _goto(game, change.scene)
    elif change.kind == "push" and not is_on_stack:
        _push(game, change.scene)
    elif change.kind == "pop" and len(game.scenes) > 1:
        _pop(game)
    else:
        return
    game.begin_transition(change.transition, change.seconds)


def _goto(game: GameState, name: str) -> None:
    released = game.input.consume_used(or_polled=len(game.scenes) > 1)
    while len(game.scenes) > 1:
        released = _close_overlay(game)
    scene = game.top
    for control in released:  # the game's rules outlive the scene, and saw the press
        for rule in scene.owner.archetype.rules.get("release", ()):
            if rule.control in (None, control):
                scene.resource(Dispatcher).run(rule, [scene.owner], data={"control": control})
    scene.world.clear(keeping=scene.owner)
    scene.resource(Scheduler).forget_destroyed()
    scene.resource(Tweens).forget([scene.world.scene_variables])
    build(scene, name)


def _push(game: GameState, name: str) -> None:
    game.input.forget_used()
    game.top.held_when_covered = list(filter(game.input.held, game.input.controls))
    overlay = add_scene(game, random_streams.stream(game.top.world.seed, game.tick))
    overlay.owner = overlay.world.allocate(OVERLAY_OWNER, 1, None)[0]
    build(overlay, name)


def _pop(game: GameState) -> None:
    closed = game.top.name
    game.input.consume_used(or_polled=True)
    game.input.control_events += [("release", name) for name in _close_overlay(game)]
    game.top.world.events.append(Event("resume", None, data={"scene": closed}))
    game.top.resource(Systems).settle()


def _close_overlay(game: GameState) -> list[str]:
    """Returns the controls that were released while the scene beneath was covered."""
    overlay = game.scenes.pop()
    overlay.world.clear(keeping=overlay.owner)  # invalidates the handles of its entities
    game.top.world.is_covered = False
    game.top.world.ecs.activate()
    held, game.top.held_when_covered = game.top.held_when_covered, []
    return [name for name in held if not game.input.held(name)]


def name_top_scene(game: GameState, name: str) -> None:
    """Also evicts the cached files that no scene on the stack can use."""
    files = files_of(game.program, name)
    game.top.name = name
    game.top.files = files | game.scenes[-2].files if len(game.scenes) > 1 else files
    file_cache.retain_only(game, game.top.files)


@gc_paused()
def build(scene: SceneInstance, name: str) -> None:
    """Fills the empty top scene with the entities that its XML declares."""
    world, compiled, systems = scene.world, scene.program.scenes[name], scene.resource(Systems)
    name_top_scene(scene.game, name)
    world.scene_start, world.time, world.is_restored = world.tick, 0.0, False
    world.scene_variables = Variables("scene")
    owner = world.allocate(compiled.blueprint, 1, None)[0]
    _start_owner(scene, owner, compiled, world.scene_variables, overlay_defaults(scene))
    scene.resource(Factory).make_children(compiled.blueprint.children, Run(scene, owner), None)
    systems.settle()
    systems.run_stage("opening")


def overlay_defaults(scene: SceneInstance) -> dict[str, str]:
    """An overlay's background is transparent unless its XML sets one."""
    written = scene.program.catalog.scenes[scene.name].values
    is_transparent = scene is not scene.game.scenes[0] and "background" not in written
    return {"background": "none"} if is_transparent else {}


def _start_owner(
    scene: SceneInstance,
    owner: Record,
    compiled: CompiledScene,
    variables: Variables,
    given: Mapping[str, Any],
) -> None:
    """Sets the variables of the game or a scene, and starts its rules."""
    for name in given.keys() - compiled.variables.keys():
        if name in compiled.data:
            raise read_only(name)
        raise unknown("game variable", name, compiled.variables)
    variables.data = compiled.data
    run = Run(scene, owner)
    for name, (field_type, expression) in compiled.variables.items():
        if name in given:
            stored = scene.game.python_calls.variable(name, field_type, given[name])
        else:
            stored = run.evaluate(expression)
        variables.declare(name, field_type, copy_if_mutable(stored))
    scene.world.register([owner])
    scene.resource(Factory).start_rules(compiled.blueprint, [owner])
