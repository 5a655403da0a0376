"""The scene stack. Only the top scene runs; a scene that was pushed on another is an *overlay*."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from engine import file_cache
from engine.compiler.program import CompiledScene
from engine.compiler.scene_files import files_of
from engine.errors import unknown
from engine.runtime.clock import Clock
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.factory import Factory
from engine.runtime.runs import Run
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.systems import Systems
from engine.runtime.travel import Travel, Visitors
from engine.runtime.tweens import Tweens
from engine.schema.spec import Role, spec_of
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
    scene.world.tick = game.tick  # above 0 for a `<new_game>`
    scene.owner = scene.world.allocate(game.program.game.blueprint, 1, None)[0]
    scene.resource(Systems).run_stage("setup")
    _start_owner(scene, scene.owner, game.program.game, game.variables, variables)
    return scene


def change_scene(game: GameState, change: SceneChange) -> None:
    is_on_stack = any(scene.name == change.scene for scene in game.scenes)
    if change.kind == "goto":
        _goto(game, change)
    elif change.kind == "restart":
        bottom = game.scenes[0]
        travellers = bottom.resource(Visitors).send_back()
        _goto(game, change._replace(scene=bottom.name, travellers=travellers))
    elif change.kind == "forget":
        _forget(game, change.scene)
    elif change.kind == "new_game":
        _new_game(game, change.scene)
    elif change.kind == "push" and not is_on_stack:
        _push(game, change.scene)
    elif change.kind == "pop" and len(game.scenes) > 1:
        _pop(game)
    else:
        return
    game.begin_transition(change.transition, change.seconds)


def _goto(game: GameState, change: SceneChange) -> None:
    released = game.input.consume_used(or_polled=len(game.scenes) > 1)
    while len(game.scenes) > 1:
        released = _close_overlay(game)
    scene = game.top
    name, is_kept = change.scene, _is_kept(scene)
    travellers = [member for root in change.travellers for member in root.subtree()]
    # The game's rules and the travellers outlive the scene, and saw the press.
    _release(scene, released, [scene.owner, *travellers])
    if travellers or name in game.rooms or (is_kept and name != scene.name):
        _change_room(game, change, released)
        return
    scene.world.clear(keeping=scene.owner)
    scene.resource(Scheduler).forget_destroyed()
    scene.resource(Tweens).forget([scene.world.scene_variables])
    build(scene, name)


def _is_kept(scene: SceneInstance) -> bool:
    has_setting = "keep" in scene.program.catalog.core_settings
    return has_setting and scene.world.scene_variables.stored.get("keep", False)


def _release(scene: SceneInstance, controls: list[str], records: list[Record]) -> None:
    for control in controls:
        for record in records:
            for rule in record.archetype.rules.get("release", ()) if record.alive else ():
                is_in_state = rule.state in (0, scene.world.states.cells[record.row])
                if is_in_state and rule.control in (None, control):
                    scene.resource(Dispatcher).run(rule, [record], data={"control": control})


def _change_room(game: GameState, change: SceneChange, released: list[str]) -> None:
    """Replaces the bottom instance with a new or a kept one."""
    old, name = game.top, change.scene
    is_restart = change.kind == "restart"
    is_kept = _is_kept(old) and not is_restart
    travel = Travel(old, change.travellers, change.entrance, replaces_namesakes=not is_restart)
    if is_kept and name == old.name:
        travel.stay()
        return
    travel.leave(is_kept)
    old.world.is_covered = True
    if is_kept:
        old.held_when_covered = [*filter(game.input.held, game.input.controls), *released]
        game.rooms[old.name] = old
    game.scenes.clear()
    try:
        if name in game.rooms:
            _reopen(game, name, travel)
        else:
            scene = add_scene(game, random_streams.stream(old.world.seed, game.tick))
            scene.world.tick = game.tick  # which tells this visit's sounds from another's
            scene.owner = scene.world.allocate(game.program.game.blueprint, 1, None)[0]
            scene.world.register([scene.owner])
            travel.move_game_rules(scene)
            build(scene, name, travel)
    finally:
        with old.uncovered():
            old.world.remove_destroyed()
        if not is_kept:
            old.world.close()


def _reopen(game: GameState, name: str, travel: Travel) -> None:
    game.scenes.append(scene := game.rooms.pop(name))
    world = scene.world
    world.is_covered = False
    world.ecs.activate()
    world.drop_unused_watchers()  # those of the last visit's renderer
    name_top_scene(game, name)
    if scene.resource(Clock).scale != 1:  # what would have ended a hit-stop may have left
        scene.resource(Tweens).restore_time_scale(0)
    held, scene.held_when_covered = scene.held_when_covered, []
    released = [control for control in held if not game.input.held(control)]
    _release(scene, released, [each for each in world.records if each and each is not scene.owner])
    travel.move_game_rules(scene)
    travel.arrive(scene)
    world.events.append(Event("resume", None, data={"scene": travel.origin.name}))
    scene.resource(Systems).settle()


def _forget(game: GameState, name: str) -> None:
    """Drops one kept room, or with no name, all. One that is in play is dropped when it is left."""
    for each in [each for each in game.rooms if name in ("", each)]:
        game.rooms.pop(each).world.close()
    if name in ("", game.scenes[0].name) and _is_kept(game.scenes[0]):
        game.scenes[0].world.scene_variables.stored["keep"] = False


def _new_game(game: GameState, name: str) -> None:
    game.input.consume_used(or_polled=len(game.scenes) > 1)
    seed = random_streams.stream(game.scenes[0].world.seed, game.tick)
    kept = {each: game.variables.get(each) for each in game.program.persistent}
    for scene in game.instances:
        scene.world.close()
    game.scenes, game.rooms, game.variables = [], {}, Variables("game")
    game.resources = {
        cls: each for cls, each in game.resources.items() if not is_state(cls, settings_too=False)
    }
    bindings = tuple(map(dict, game.input.bindings))
    given = {k: v for k, v in game.given.items() if k in game.program.game.variables}
    scene = begin(game, seed, given | kept)
    game.input.bindings = bindings  # the player's keys, which `setup` has just reset
    build(scene, name)


def is_state(resource: type, settings_too: bool) -> bool:
    """Whether a resource is `@saved`. The player's settings count only with `settings_too`."""
    spec = spec_of(resource)
    is_saved = spec is not None and spec.role is Role.SAVED
    return is_saved and (settings_too or not getattr(resource, "is_setting", False))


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
def build(scene: SceneInstance, name: str, travel: Travel | None = None) -> None:
    """Fills the empty top scene with the entities that its XML declares."""
    world, compiled, systems = scene.world, scene.program.scenes[name], scene.resource(Systems)
    name_top_scene(scene.game, name)
    world.scene_start, world.time, world.is_restored = world.tick, 0.0, False
    world.scene_variables, scene.resource(Clock).skipped = Variables("scene"), 0
    owner = world.allocate(compiled.blueprint, 1, None)[0]
    _start_owner(scene, owner, compiled, world.scene_variables, overlay_defaults(scene))
    factory = scene.resource(Factory)
    with travel.arriving(scene) if travel else nullcontext():
        factory.make_children(compiled.blueprint.children, Run(scene, owner), None)
    factory.link()
    systems.settle()
    systems.run_stage("opening")


def overlay_defaults(scene: SceneInstance) -> dict[str, str]:
    """An overlay's background is transparent unless its XML sets one."""
    written = scene.program.catalog.scenes[scene.name].values
    is_transparent = scene in scene.game.scenes[1:] and "background" not in written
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
