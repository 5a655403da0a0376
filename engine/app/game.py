"""A simulation that can also be drawn and played."""

from collections.abc import Callable, Mapping, MutableMapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.app import handles
from engine.app.loading import compile_game
from engine.app.session import Session
from engine.compiler.program import Program
from engine.errors import Invalid, unknown
from engine.features.ui.interface.actions import click, saying
from engine.file_cache import contents
from engine.render import context
from engine.render.compositor import Compositor
from engine.render.passes import Quality
from engine.render.renderer import Renderer
from engine.runtime.simulation import Simulation
from engine.saving import container
from engine.saving.folders import Folder, players_folder
from engine.saving.slots import load_save
from engine.saving.snapshot import snapshot
from engine.saving.store import SaveStore, cause
from engine.schema.field_types import NO_CONTEXT, Number, TextType
from engine.schema.spec import Role, field_type_of
from engine.world.collector import collector_paused
from engine.world.entities import Entity, record

if TYPE_CHECKING:
    from PIL.Image import Image


class _Later(NamedTuple):
    work: Callable[[Any, Any], None]
    path: str | PathLike[str]

    def make(self, game: Simulation) -> None:
        self.work(game, self.path)


class Game(Simulation):
    """Made by `engine.load`. It touches OpenGL only when first drawn."""

    _compositor: Compositor | None = None
    _quality: Quality = "medium"
    _show: str | None = None

    def __init__(
        self,
        program: Program,
        seed: int = 0,
        scene: str | None = None,
        variables: Mapping[str, Any] | None = None,
        files: MutableMapping[str, bytes] | None = None,
    ) -> None:
        """`files` are the player's, which hold persistent variables and slots."""
        self.shelf = SaveStore(files)
        self._given = variables or {}
        if isinstance(variables or {}, Mapping):
            variables = self.shelf.recall(program) | dict(variables or {})
        super().__init__(program, seed, scene, variables, [self.shelf])

    def __del__(self) -> None:
        if vars(self).get("_inner", self) is not self:
            handles.drop(self)

    def declared_variables(self) -> None:
        self.shelf.begin(self.program, self.variables, self._given)

    def step(self, ticks: int = 1) -> None:
        second = self.elapsed // self.world.rate
        Simulation.step(self._inner, ticks)
        if self.elapsed // self.world.rate != second:
            self.keep()

    def keep(self) -> None:
        """Stores the persistent variables now. Playing does so every second, and when it ends."""
        self.shelf.keep(self.program, self.variables)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the whole game to a file: at once, or within a tick, when that ends."""
        if self._busy:
            return self.commands.append(_Later(Game._save, path))
        with self.acting():
            return self._save(path)

    def restore(self, path: str | PathLike[str]) -> None:
        """Goes back to what `save` wrote. If the file is refused, the game is unchanged."""
        if self._busy:
            return self.commands.append(_Later(Game._restore, path))
        with self.acting():
            return Game._restore(self._inner, path)

    def _save(self, path: str | PathLike[str]) -> None:
        try:
            container.write_atomically(Path(path), container.to_bytes("save", snapshot(self)))
        except OSError as error:
            raise Invalid(f"Cannot save {path}. {cause(error)}") from None

    def _restore(self, path: str | PathLike[str]) -> None:
        try:
            data = contents(Path(path))
            load_save(self, data, Folder(Path(path).parent), Path(path).name, self.shelf.is_players)
        except (OSError, Invalid) as error:
            raise Invalid(f"Cannot restore {path}. {cause(error)}") from error

    def __setattr__(self, name: str, value: Any) -> None:
        own = self.__dict__
        if name not in own and "arena" in own and name in self.variables.kinds:
            raise Invalid(f"To set a variable of the game, write game.set('game.{name}', value).")
        super().__setattr__(name, value)

    @property
    def quality(self) -> Quality:
        """`low`, `medium` or `high`: how finely light and bloom are drawn."""
        return self._quality

    @quality.setter
    def quality(self, quality: Quality) -> None:
        self._quality = field_type_of(Quality).accept(quality, NO_CONTEXT)

    @property
    def show(self) -> str | None:
        """The name of a render target to display in place of the picture."""
        return self._show

    @show.setter
    def show(self, name: str | None) -> None:
        if name is not None and name not in self.targets:
            raise unknown("render target", str(name), self.targets)
        self._show = name

    @property
    def targets(self) -> list[str]:
        """What `show` can name."""
        passes = self.program.registry[Role.PASS].values()
        return [target for spec in passes for target in spec.target.targets(self)]

    def click(self, target: Entity | str) -> None:
        """Does what `<click>` does, to an entity or to what shows this text."""
        with self.acting():
            click(
                self,
                saying(self, target) if isinstance(target, str) else record(target, self.world),
            )

    def type(self, text: str) -> None:
        """Types into the field that has the focus."""
        self.input.type(TextType().accept(text, NO_CONTEXT))

    @property
    def compositor(self) -> Compositor:
        gl = context.current()
        if self._compositor is None or self._compositor.context is not gl:
            self._compositor = Compositor(gl, self._inner)
        return self._compositor

    @property
    def renderer(self) -> Renderer:
        return self.compositor.renderer(self.arena)

    def prepare(self, pixels: tuple[int, int] | None = None, is_still: bool = False) -> None:
        """All of a frame but the draw calls."""
        self.renderer.show = self._show
        compositor = self.compositor
        try:
            compositor.prepare(pixels or self.size, self._quality, is_still)
        except (Invalid, MemoryError) as error:
            raise self.placed(error) from error

    def draw(self, progress: float = 1.0, pixels: tuple[int, int] | None = None) -> None:
        """Draws one frame, left on the GPU, with `progress` of the last tick's motion shown."""
        self.prepare(pixels)
        self.compositor.draw(Number(0, 1).accept(progress, NO_CONTEXT))

    def screenshot(self, progress: float = 1.0, scale: float = 1.0) -> "Image":
        """One frame as an RGB image, of the game's size times `scale`."""
        scale = Number(1 / min(self.size), 16384 / max(self.size)).accept(scale, NO_CONTEXT)
        self.prepare((round(self.size[0] * scale), round(self.size[1] * scale)), is_still=True)
        self.compositor.draw(Number(0, 1).accept(progress, NO_CONTEXT))
        return self.renderer.image()

    def play(self, fullscreen: bool = False, ticks: int | None = None) -> None:
        """Opens a window and runs until it is closed, or for so many ticks."""
        with Session(self, ticks) as session:
            session.play(fullscreen)


@collector_paused()
def load(
    path: str | PathLike[str],
    seed: int = 0,
    scene: str | None = None,
    variables: Mapping[str, Any] | None = None,
    keep: bool = False,
) -> Game:
    """Checks a game file and starts it, with no window. `variables` replace the game's own.

    With `keep`, persistent variables and slots are in the player's folder, and else in memory.
    """
    program = compile_game(path)
    game = Game(program, seed, scene, variables, players_folder(program) if keep else None)
    return handles.handle_on(game)
