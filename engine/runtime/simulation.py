"""Steps a game. The result depends only on its files, its seed and its inputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from engine.runtime.clock import Clock
from engine.runtime.live_text import ShownLanguage
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.stack import change_scene
from engine.runtime.systems import Systems
from engine.runtime.tweens import Tweens
from engine.world.world import World

_SMALL_CHANGE = 32  # pixels or degrees in a step; more is a teleport


def step(game: GameState, ticks: int) -> None:
    """Not to be called within a tick."""
    scene = game.top
    scene.world.ecs.activate()
    game.is_busy, game.work = True, 0
    try:
        scene.resource(Systems).settle(with_text=False)
        for _ in range(ticks):
            if game.observer:
                with game.observer.tick():
                    _tick(game)
            else:
                _tick(game)
    finally:
        game.is_busy = False


def _tick(game: GameState) -> None:
    scene = game.top
    game.tick += 1
    game.elapsed += 1
    game.work = 0
    clock = scene.resource(Clock)
    if clock.scale == clock.pace == 1 and not clock.lead:
        _run_systems(scene)
    else:
        _run_scaled(scene, clock)
    game.input.allowed = None
    if game.transition and game.elapsed > game.transition.end:
        game.transition = None
    commands, game.commands = game.commands, []
    for command in commands:
        if isinstance(command, SceneChange):
            change_scene(game, command)
        else:
            command()
    if game.program.translations:
        _follow_language(game)
    # Only an overlay remembers used keys. Otherwise a held key would stop working at each `<goto>`.
    if game.input.used and len(game.scenes) == 1:
        game.input.used.clear()


def _run_systems(scene: SceneInstance) -> None:
    world, systems, tweens = scene.world, scene.resource(Systems), scene.resource(Tweens)
    game_input, is_step = scene.input, world.clock != "real"
    if is_step:
        world.tick += 1
        world.time = (world.tick - world.scene_start) / world.rate
        if game_input.missed:
            game_input.replay_missed()
    tweens.is_due = True
    systems.run_tick()
    tweens.finish()
    game_input.end_tick(is_step, is_tick=world.clock != "scene")
    systems.settle()


def _run_scaled(scene: SceneInstance, clock: Clock) -> None:
    """A tick in which the scene takes any number of steps."""
    game, world, scale = scene.game, scene.world, clock.scale
    steps = clock.advance()
    before = _poses(world) if steps and 0 < scale < 1 else None
    try:
        if not steps:
            _run_one_clock(scene, "real")
        else:
            _run_systems(scene)
        for _ in range(steps - 1):
            if game.commands or game.finished or clock.scale < scale:  # a hit-stop starts at once
                clock.lead = 0.0
                break
            game.work = 0
            _run_one_clock(scene, "scene")
    finally:
        world.clock = "both"
    if before:
        _interpolate_set_poses(world, *before)
    if 0 < scale < 1:
        scene.resource(Tweens).run_ahead(1 - clock.lead)
    if scale != 1:  # what keeps real time must not be drawn at the scene's pace
        rows = np.flatnonzero(clock.find_real_rows())
        for delta in world.pose_deltas:
            if delta.array[rows].any():
                delta.fill(rows, 0.0)


def _run_one_clock(scene: SceneInstance, clock: str) -> None:
    scene.world.clock, shift = clock, -1 if clock == "real" else 1
    scene.resource(Clock).find_real_rows()
    scene.resource(Clock).skipped -= shift
    scene.resource(Scheduler).shift_real_time(shift)
    scene.resource(Tweens).shift_real_time(shift)
    _run_systems(scene)


def _poses(world: World) -> tuple[Any, list[Any]]:
    count = len(world.records)
    return world.serials.array[:count].copy(), [
        c.array[:count].copy() for c in world.pose_columns[:3]
    ]


def _interpolate_set_poses(world: World, serials: Any, poses: list[Any]) -> None:
    """Counts the small changes that rules made in a step as motion, or they would be jerky."""
    count = len(serials)
    is_same_entity = world.serials.array[:count] == serials
    for before, column, delta in zip(poses, world.pose_columns, world.pose_deltas, strict=False):
        change = column.array[:count] - before
        unseen = abs(change - delta.array[:count])
        rows = np.flatnonzero(is_same_entity & (unseen > 1e-6) & (unseen < _SMALL_CHANGE))
        if len(rows):
            delta.write(rows, change[rows])


def _follow_language(game: GameState) -> None:
    """Updates the text and layout of covered scenes, which otherwise stand still."""
    for scene in game.scenes:
        if scene.resource(ShownLanguage).is_stale:
            with scene.uncovered():
                scene.resource(Systems).settle()


@contextmanager
def python_call(scene: SceneInstance, before: bool = True, after: bool = True) -> Iterator[None]:
    """Wraps each call from Python into the game.

    Between ticks, `before` first updates live text and the interface, and `after` delivers the
    events that the call caused. Inside a tick, this only picks up changes made through esper.
    """
    game = scene.game
    scene.world.ecs.activate()
    if game.is_busy:
        scene.world.sync()
        yield
        return
    game.is_busy, game.work = True, 0
    try:
        scene.resource(Systems).settle(with_text=before)
        yield
        if after:
            game.top.resource(Systems).settle()  # a restore may have replaced `scene`
        if game.program.translations:
            _follow_language(game)
    finally:
        game.is_busy = False


def prepare_frame(scene: SceneInstance) -> None:
    """A covered scene's text is not updated, or drawing would change the game's state."""
    with python_call(scene, before=scene is scene.game.top, after=False):
        scene.resource(Systems).run_stage("frame")
