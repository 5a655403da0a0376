"""A simulation that can also be drawn and played."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from engine.app.loading import compile_game
from engine.declare.kinds import NOWHERE, Number
from engine.declare.spec import Role, kind_of
from engine.errors import Invalid, unknown
from engine.logic.simulation import Simulation
from engine.render import context
from engine.render.compositor import Compositor
from engine.render.passes import Quality
from engine.render.renderer import Renderer

if TYPE_CHECKING:
    from PIL.Image import Image


class Game(Simulation):
    """Made by `engine.load`. It touches OpenGL only when first drawn."""

    _compositor: Compositor | None = None
    _quality: Quality = "medium"
    _show: str | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and "arena" in vars(self) and name in self.variables.kinds:
            raise Invalid(f"To set a variable of the game, write game.set('game.{name}', value).")
        super().__setattr__(name, value)

    @property
    def quality(self) -> Quality:
        """`low`, `medium` or `high`: how finely light and bloom are drawn."""
        return self._quality

    @quality.setter
    def quality(self, quality: Quality) -> None:
        self._quality = kind_of(Quality).accept(quality, NOWHERE)

    @property
    def show(self) -> str | None:
        """The name of a render target to display in place of the picture."""
        return self._show

    @show.setter
    def show(self, name: str | None) -> None:
        passes = self.program.registry[Role.PASS].values()
        known = [target for spec in passes for target in spec.target.targets(self)]
        if name is not None and name not in known:
            raise unknown("render target", str(name), known)
        self._show = name

    @property
    def compositor(self) -> Compositor:
        gl = context.current()
        if self._compositor is None or self._compositor.context is not gl:
            self._compositor = Compositor(gl, self)
        return self._compositor

    @property
    def renderer(self) -> Renderer:
        return self.compositor.renderer(self.arena)

    def prepare(self, pixels: tuple[int, int] | None = None, is_still: bool = False) -> None:
        """All of a frame but the draw calls."""
        self.renderer.show = self._show
        self.compositor.prepare(pixels or self.size, self._quality, is_still)

    def draw(self, progress: float = 1.0, pixels: tuple[int, int] | None = None) -> None:
        """Draws one frame, left on the GPU, with `progress` of the last tick's motion shown."""
        self.prepare(pixels)
        self.compositor.draw(Number(0, 1).accept(progress, NOWHERE))

    def screenshot(self, progress: float = 1.0, scale: float = 1.0) -> "Image":
        """One frame as an RGB image, of the game's size times `scale`."""
        scale = Number(1 / min(self.size), 16384 / max(self.size)).accept(scale, NOWHERE)
        self.prepare((round(self.size[0] * scale), round(self.size[1] * scale)), is_still=True)
        self.compositor.draw(Number(0, 1).accept(progress, NOWHERE))
        return self.renderer.image()

    def play(self, fullscreen: bool = False, ticks: int | None = None) -> None:
        """Opens a window and runs until it is closed, or for so many ticks."""
        from engine.app.window import play

        play(self, fullscreen, ticks)


def load(
    path: str | PathLike[str],
    seed: int = 0,
    scene: str | None = None,
    variables: Mapping[str, Any] | None = None,
) -> Game:
    """Checks a game file and starts it, with no window. `variables` replace the game's own."""
    return Game(compile_game(path), seed, scene, variables)
