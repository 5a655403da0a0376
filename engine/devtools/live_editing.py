"""Hot reload: saves the running game, and restores it into the edited files."""

import gc
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine import file_cache
from engine.app.loading import compile_game
from engine.app.windowless import WindowlessGame
from engine.compiler.program import Program
from engine.errors import GameError
from engine.runtime.scene import DeferredCommand, SceneChange
from engine.runtime.scheduler import Scheduler
from engine.runtime.snapshots import capture
from engine.runtime.stack import change_scene
from engine.world.collector import gc_paused

_UNDO_SECONDS = 5  # an error this soon after an edit undoes it; later, too much play would be lost


def _merge_commands(
    restored: list[DeferredCommand], before: list[DeferredCommand]
) -> list[DeferredCommand]:
    """The deferred commands from before a reload, in order, and then any that it has added."""
    kept = [each for each in before if not isinstance(each, SceneChange) or each in restored]
    return kept + [each for each in restored if each not in before]


def _as_save(game: WindowlessGame) -> dict[str, Any]:
    from engine.saving.writing import to_save

    return to_save(game.state, capture(game.state))


def _watch_python_files(paths: Iterable[Path]) -> None:
    """Python imports plugins' modules itself, so the file cache has to be told of them."""
    for path in paths:
        if path.suffix == ".py":
            file_cache.track(path)


def _finish_failed_tick(game: WindowlessGame) -> None:
    """Clears what a failed tick left queued, which would fail again and block the fixing edit."""
    game.world.events.clear()
    game.resource(Scheduler).postpone_overdue()
    with suppress(GameError), game.acting(before=False, after=False):
        pass  # entering `acting` settles what is pending
    game.world.remove_destroyed()


class LiveEditor:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self.error: GameError | None = None  # the mistake in the files as they are now, if any
        self.saved: dict[str, Any] = {}  # the save from which the game last continued
        self._reloaded_at = 0  # `game.elapsed` at the last reload
        self._pending: set[Path] = set()  # files changed since the last successful reload
        # For `undo`: the program before the last reload, the files changed since that program, and
        # a function that puts the file cache back.
        self._last_good: tuple[Program, set[Path], Callable[[], None]] | None = None
        _watch_python_files(game.program.registry.plugin_paths)

    def reload(self, changed: Collection[Path]) -> bool:
        """Returns whether the game now runs the new files. If not, `error` says why."""
        with gc_paused():
            is_running = self._reload(changed)
            gc.collect(1)  # or the new game would be scanned twice, once in each young generation
        return is_running

    def switch_to(self, program: Program) -> bool:
        """As `reload`, for files that have been compiled already."""
        return self._reload((), program)

    def _reload(self, changed: Collection[Path], program: Program | None = None) -> bool:
        from engine.saving.restoring import switch_program

        game, pending = self.game, self._pending | set(changed)
        restore_cache = file_cache.invalidate(pending)
        try:
            program, before = program or compile_game(game.program.path), game.program
            _finish_failed_tick(game)
            game.save_persistent()
            with game.acting(before=False):
                saved, commands = _as_save(game), game.state.commands
                switch_program(game.state, program, saved)
                # A save keeps only pending changes of scene, so restore others, such as a <save>.
                game.state.commands[:] = _merge_commands(game.state.commands, commands)
        except GameError as error:
            restore_cache()
            _watch_python_files(each.origin.source.path for each in error.problems if each.origin)
            self.error, self._pending = error, pending
            return False
        _watch_python_files(program.registry.plugin_paths)
        self.error, self._pending, self.saved = None, set(), saved
        self._last_good, self._reloaded_at = (before, pending, restore_cache), game.elapsed
        return True

    def restart(self) -> None:
        """Restarts the scene at the bottom of the stack, after a tick has failed."""
        game = self.game
        _finish_failed_tick(game)
        with game.acting(before=False):
            game.state.commands.clear()
            change_scene(game.state, SceneChange("restart"))
        self.saved, self._last_good = _as_save(game), None

    @property
    def can_undo(self) -> bool:
        seconds = (self.game.elapsed - self._reloaded_at) * self.game.dt
        return self._last_good is not None and self.error is None and seconds <= _UNDO_SECONDS

    def undo(self, error: GameError) -> None:
        """Goes back to just before the last edit, which has caused an error in play."""
        from engine.saving.restoring import switch_program

        assert self._last_good
        game, (program, self._pending, restore_cache) = self.game, self._last_good
        self.error, self._last_good = error, None
        game.save_persistent()
        # persistent variables keep their latest values
        for name, packed in game.store.written.items():
            if name in self.saved["variables"]:
                self.saved["variables"][name][0] = packed
        restore_cache()
        switch_program(game.state, program, self.saved)
