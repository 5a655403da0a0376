"""Combines the scenes on the stack into one frame, and draws transitions between scenes."""

from itertools import pairwise
from time import perf_counter
from typing import Any, get_args

from engine.render.passes import Detail
from engine.render.programs import glsl
from engine.render.renderer import Renderer
from engine.render.textures import Target
from engine.runtime.scene import GameState, SceneInstance, Transition, TransitionName
from engine.runtime.simulation import prepare_frame


class Compositor:
    def __init__(self, context: Any, game: GameState) -> None:
        self.context, self.game = context, game
        self.backdrop: Target | None = None  # another game's frame, beneath all of this one's
        self._renderers: dict[SceneInstance, Renderer] = {}
        # A covered scene is drawn once, and again only if the settings stored here change.
        self._covered_settings: dict[SceneInstance, object] = {}
        self.draw_started = 0.0  # by `perf_counter`: when the last draw calls began
        self._last_drawn: Renderer | None = None
        self._outgoing: tuple[Transition, Target] | None = None

    def renderer(self, scene: SceneInstance) -> Renderer:
        if scene not in self._renderers:
            self._renderers[scene] = Renderer(self.context, scene)
        return self._renderers[scene]

    def close(self) -> None:
        self._last_drawn = None
        while self._renderers:
            self._renderers.popitem()[1].close()

    def prepare(self, pixels: tuple[int, int], detail: Detail, is_still: bool) -> None:
        """Does a frame's CPU work. `is_still` is for a screenshot, where quality beats speed."""
        game, beneath = self.game, self.backdrop
        self._keep_last_frame()
        *covered, top = scenes = game.scenes
        for ended in self._renderers.keys() - scenes:
            self._renderers.pop(ended).close()
        self._covered_settings = {
            scene: settings
            for scene, settings in self._covered_settings.items()
            if scene in covered
        }
        # A different scene on top means that this scene has been resumed meanwhile, and has
        # changed.
        for scene, above in pairwise(scenes):
            if self._covered_settings.get(scene) != (settings := (pixels, detail, above)):
                with scene.uncovered():
                    self._prepare(scene, beneath, pixels, detail, is_still=True).draw(1)
                self._covered_settings[scene] = settings
            beneath = self._renderers[scene].finished_frame()
        self._prepare(top, beneath, pixels, detail, is_still)

    def _prepare(
        self,
        scene: SceneInstance,
        beneath: Target | None,
        pixels: tuple[int, int],
        detail: Detail,
        is_still: bool,
    ) -> Renderer:
        prepare_frame(scene)
        renderer = self.renderer(scene)
        renderer.beneath = beneath
        renderer.prepare(pixels, detail, is_still)
        return renderer

    def _keep_last_frame(self) -> None:
        """Copies the outgoing scene's frame when a transition starts: black, if never drawn."""
        transition = self.game.transition
        if transition is None:
            self._outgoing = None
        elif self._outgoing is None or self._outgoing[0] != transition:
            last = self._last_drawn and self._last_drawn.finished_frame()
            copy = Target(self.context, last.size if last else (1, 1))
            copy.begin(0, 0, 0, 1)
            if last:
                self.context.copy_framebuffer(copy.framebuffer, last.framebuffer)
            self._outgoing = transition, copy

    def draw(self, progress: float) -> None:
        """`progress` is how much of the last tick's motion to show, from 0 to 1."""
        self.draw_started = perf_counter()
        renderer = self.renderer(self.game.top)
        renderer.draw(progress)
        if self._outgoing:
            (name, start, end), before = self._outgoing
            mixed = renderer.target("transition", depth="plain")
            renderer.cover(
                mixed,
                glsl("transition.frag"),
                before=before,
                after=renderer.finished_frame(),
                style=get_args(TransitionName).index(name),
                progress=min(max((self.game.elapsed - 1 + progress - start) / (end - start), 0), 1),
                size=renderer.size if renderer.grid else renderer.screen.size,
                is_pixel_art=bool(renderer.grid),
            )
            renderer.copy(mixed)
        self._last_drawn = renderer
