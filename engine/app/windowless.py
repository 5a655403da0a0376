"""A game that can be stepped, saved and drawn, but has no window."""

import sys
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from engine.app import disposal
from engine.app.preloading import preload
from engine.app.queries import GameQueries
from engine.compiler.program import Program
from engine.errors import Invalid, unknown
from engine.features.ui.interface.actions import click_inputs, find_by_text
from engine.file_cache import contents
from engine.render import context
from engine.render.compositor import Compositor
from engine.render.on_demand import class_of
from engine.render.passes import Detail
from engine.render.renderer import Renderer
from engine.runtime import simulation, stack
from engine.runtime.observer import Observer
from engine.runtime.scene import GameState
from engine.runtime.snapshots import Data, Restorer, take_snapshot
from engine.saving import container
from engine.saving.folders import Folder
from engine.saving.slots import load_save
from engine.saving.store import SaveStore, error_reason
from engine.schema.field_types import NO_CONTEXT, Number, Reference, WholeNumber
from engine.schema.spec import Role, field_type_of
from engine.world.entities import Entity, record

if TYPE_CHECKING:
    from PIL.Image import Image

QualitySetting = Literal["auto", "low", "medium", "high"]


@dataclass(frozen=True)
class Snapshot:
    """A whole game at one moment, in memory. It never changes, so it can be restored many times."""

    program: Program
    data: Data = field(repr=False)
    finished: bool
    slots: dict[str, bytes] = field(repr=False)  # empty if slots are kept in the player's folder


class WindowlessGame(GameQueries):
    """OpenGL is not touched until the first draw."""

    _compositor: Compositor | None = None
    _quality: QualitySetting = "auto"
    auto_detail = Detail()  # what `auto` means now. A window changes it as it times its frames.
    _show: str | None = None
    _is_preview = False  # see `GameState.is_preview`

    def __init__(
        self,
        program: Program,
        seed: int = 0,
        scene: str | None = None,
        variables: Mapping[str, Any] | None = None,
        files: MutableMapping[str, bytes] | None = None,
        observer: Observer | None = None,
    ) -> None:
        """`files` are the player's, which hold persistent variables and slots."""
        if not isinstance(variables or {}, Mapping):
            raise Invalid("A game's variables are a dict.")
        first = scene or program.settings.start or next(iter(program.scenes))
        self._start_scene = Reference("scene").accept(first, program.catalog.value_context(None))
        self._overrides, self._seed = dict(variables or {}), seed
        self._initial_files = files if isinstance(files, Folder) else dict(files or {})
        self._api = disposal.alias_of(self)  # what plugins are given; `disposal` says why
        preload(program)
        self._begin(program, seed, SaveStore(files), observer)

    def _begin(
        self, program: Program, seed: int, store: SaveStore, observer: Observer | None = None
    ) -> None:
        if not isinstance(seed, SupportsIndex):
            raise Invalid("A game's seed is a whole number.")
        self.store, self.state = store, GameState(program, [store])
        state = self.state
        state.api, state.observer, state.is_busy = self._api, observer, True
        state.given, state.is_preview = self._overrides, self._is_preview
        scene = stack.begin(state, int(seed), store.read_variables(program) | self._overrides)
        store.begin(program, state.variables, self._overrides)
        stack.build(scene, self._start_scene)
        state.is_busy = False

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """`is_exiting` is a default argument because module globals may be gone as Python exits."""
        if not is_exiting() and "state" in vars(self) and self is not self._api:
            disposal.dispose(self)

    def __setattr__(self, name: str, value: Any) -> None:
        """Catches `game.score = 1`, which would otherwise set a Python attribute silently."""
        attributes = self.__dict__
        is_known = name in attributes or hasattr(type(self), name)
        if not is_known and "state" in attributes and name in self.state.variables.field_types:
            raise Invalid(f"To set a variable of the game, write game.vars.{name} = value.")
        super().__setattr__(name, value)

    def step(self, ticks: int = 1) -> None:
        """Advances the simulation."""
        state = self.state
        self._refuse_within_tick("step")
        second = state.elapsed // state.top.world.rate
        simulation.step(state, WholeNumber(0).accept(ticks, NO_CONTEXT))
        if state.elapsed // state.top.world.rate != second:
            self.save_persistent()

    def _refuse_within_tick(self, method: str) -> None:
        if self.state.is_busy:
            raise Invalid(f"{method}() cannot be called from within a tick.")

    def save_persistent(self) -> None:
        """Stores the persistent variables now. Playing does so every second, and when it ends."""
        self.store.keep(self.program, self.state.variables)

    def reset(self, seed: int | None = None) -> None:
        """Starts again as `engine.load` would, with the same seed unless another is given."""
        self._refuse_within_tick("reset")
        self.save_persistent()
        old, files = self.state, self._initial_files
        store = SaveStore(files if isinstance(files, Folder) else dict(files))
        try:
            self._begin(old.program, self._seed if seed is None else seed, store)
        except Exception:
            self.state, self.store = old, old.resources[SaveStore]
            raise
        self._seed = self._seed if seed is None else seed
        for scene in old.instances:
            scene.world.close()

    def snapshot(self) -> Snapshot:
        """The whole game as a value in memory, for `restore`."""
        self._refuse_within_tick("snapshot")
        with self.acting(after=False):
            slots = {} if self.store.is_on_disk else dict(self.store.files)
            return Snapshot(self.program, take_snapshot(self.state), self.finished, slots)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the whole game to a file. During a tick, this waits until the tick ends."""
        self._now_or_after_tick(partial(self._api._save, path))

    def restore(self, source: Snapshot | str | PathLike[str]) -> None:
        """Goes back to a snapshot or a saved file. If that is refused, the game is unchanged."""
        if isinstance(source, Snapshot):
            self._now_or_after_tick(partial(self._api._restore_snapshot, source))
        else:
            self._now_or_after_tick(partial(self._api._load, source))

    def _now_or_after_tick(self, command: Callable[[], None]) -> None:
        if self.state.is_busy:
            self.state.defer(command)
        else:
            with self.acting(after=False):
                command()

    def _save(self, path: str | PathLike[str]) -> None:
        from engine.saving.writing import to_save

        saved = to_save(self.state, take_snapshot(self.state))
        try:
            container.write_atomically(Path(path), container.to_bytes("save", saved))
        except OSError as error:
            raise Invalid(f"Cannot save {path}. {error_reason(error)}") from None

    def _load(self, path: str | PathLike[str]) -> None:
        file = Path(path)
        try:
            load_save(
                self.state, contents(file), Folder(file.parent), file.name, self.store.is_on_disk
            )
        except (OSError, Invalid) as error:
            raise Invalid(f"Cannot restore {path}. {error_reason(error)}") from error

    def _restore_snapshot(self, snapshot: Snapshot) -> None:
        state, keeps_persistent = self.state, self.store.is_on_disk
        if snapshot.program is state.program:
            Restorer(state, snapshot.data, keeps_persistent).restore(state.program)
        else:  # from another load of the game, whose files may have changed since
            from engine.saving.restoring import restore_save
            from engine.saving.writing import to_save

            restore_save(
                state,
                to_save(WindowlessGame(snapshot.program).state, snapshot.data),
                keeps_persistent,
            )
            self.world.ecs.activate()
        state.finished = snapshot.finished
        if not keeps_persistent:
            self.store.files = dict(snapshot.slots)

    @property
    def quality(self) -> QualitySetting:
        """How finely to draw. Without a window, and in a screenshot, `auto` is `medium`."""
        return self._quality

    @quality.setter
    def quality(self, quality: QualitySetting) -> None:
        self._quality = field_type_of(QualitySetting).accept(quality, NO_CONTEXT)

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
        scene = self.scene_instance
        passes = map(class_of, self.program.registry[Role.PASS].values())
        return [name for cls in passes for name in cls.targets(scene.argument_for(cls.targets))]

    def click(self, target: Entity | str) -> None:
        """Does what `<click>` does, to an entity or to the entity that shows this text."""
        with self.acting():
            scene = self.scene_instance
            if isinstance(target, str):
                inputs = click_inputs(scene, find_by_text(scene, target))
            else:
                inputs = click_inputs(scene, record(target, scene.world))
        for call, *arguments in inputs:
            self.send_input(call, *arguments)

    @property
    def compositor(self) -> Compositor:
        gl = context.current()
        cached = self._compositor
        if cached is None or (cached.context, cached.game) != (gl, self.state):
            cached = self._compositor = Compositor(gl, self.state)
        return cached

    @property
    def renderer(self) -> Renderer:
        return self.compositor.renderer(self.scene_instance)

    def prepare(self, pixels: tuple[int, int] | None = None, is_still: bool = False) -> None:
        """Does the work of a frame, except for the draw calls."""
        self.renderer.show = self._show
        compositor = self.compositor
        detail = Detail() if is_still else self.auto_detail
        if self._quality != "auto":
            detail = Detail(self._quality)
        try:
            compositor.prepare(pixels or self.size, detail, is_still)
        except (Invalid, MemoryError) as error:
            raise self.state.top.located_error(error) from error

    def draw(self, progress: float = 1.0, pixels: tuple[int, int] | None = None) -> None:
        """Draws one frame, left on the GPU, with `progress` of the last tick's motion shown."""
        with self.state.observer.frame() if self.state.observer else nullcontext():
            self.prepare(pixels)
            self.compositor.draw(Number(0, 1).accept(progress, NO_CONTEXT))

    def screenshot(self, progress: float = 1.0, scale: float = 1.0) -> "Image":
        """One frame as an RGB image, of the game's size times `scale`."""
        scale = Number(1 / min(self.size), 16384 / max(self.size)).accept(scale, NO_CONTEXT)
        self.prepare((round(self.size[0] * scale), round(self.size[1] * scale)), is_still=True)
        self.compositor.draw(Number(0, 1).accept(progress, NO_CONTEXT))
        return self.renderer.image()
