"""Steps a game. The result depends only on its files, its seed and its inputs."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.runtime.live_text import ShownLanguage
from engine.runtime.scene import GameState, SceneChange, SceneInstance
from engine.runtime.stack import change_scene
from engine.runtime.systems import Systems
from engine.runtime.tweens import Tweens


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
    world, systems, tweens = scene.world, scene.resource(Systems), scene.resource(Tweens)
    game.tick += 1
    game.elapsed += 1
    game.work = 0
    world.tick += 1
    world.time = (world.tick - world.scene_start) / world.rate
    tweens.is_due = True
    systems.run_tick()
    tweens.finish()
    game.input.end_tick()
    systems.settle()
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
