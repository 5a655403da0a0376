"""The game that is open in the editor, its selection and its history. There is no GUI here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from engine import file_cache
from engine.app.game import Game
from engine.app.loading import compile_game
from engine.compiler.inheritance import Definition
from engine.compiler.program import Program
from engine.devtools.live_editing import LiveEditor
from engine.devtools.watching import FileWatcher
from engine.editor import writing
from engine.editor.edits import Address, Edit
from engine.editor.history import Changes, Step
from engine.editor.keys import EntityIndex, EntityKey, definition_of
from engine.errors import GameError, Invalid, Problem
from engine.world.collector import gc_paused
from engine.world.entities import Record


class Message(NamedTuple):
    text: str
    is_error: bool = False


class _Preview(Game):
    _is_preview = True


class Editor:
    """Every change is checked, and then saved at once. One that would break the game is refused.

    `preview` is the scene as it starts, which is never stepped. While the files have mistakes,
    it stays as it last was, and there is none if they have had them from the beginning.
    """

    def __init__(self, path: Path, scene: str | None = None) -> None:
        self.path = file_cache.full_path(path)
        self.scene_name = scene
        self.preview: Game | None = None
        self.playing: LiveEditor | None = None  # holds the game that is being played
        self.problems: tuple[Problem, ...] = ()
        self.message = Message("")
        self.selection: list[Record] = []
        self.inspected: str = "scene"  # shown with no selection: "scene", "game" or a template
        # These three are not part of the game, so no file has them.
        self.hidden: set[Record] = set()
        self.locked: set[Record] = set()
        self.expanded: set[Record] = set()  # in the tree
        self.undo_steps: list[Step] = []
        self.redo_steps: list[Step] = []
        self.version = 0  # goes up whenever the picture may have changed
        self._watcher = FileWatcher()
        self._index_stamp: object = None
        self._is_previewing = False
        self._pending: list[Callable[[], object]] = []
        file_cache.pin(True)
        self.reload([])

    def close(self) -> None:
        file_cache.pin(False)

    @property
    def game(self) -> Game:
        """The one that is on show."""
        game = self.playing.game if self.playing else self.preview
        assert isinstance(game, Game)
        return game

    @property
    def index(self) -> EntityIndex:
        world = self.game.world
        if self._index_stamp != (stamp := (world, world.transform.group.version)):
            self._index, self._index_stamp = EntityIndex(world), stamp
        return self._index

    @property
    def scene(self) -> Definition:
        return self.game.program.catalog.scenes[self.game.scene]

    @property
    def targets(self) -> list[Definition]:
        """What the fields on show belong to."""
        if self.selection:
            return list(dict.fromkeys(filter(None, map(definition_of, self.selection))))
        catalog = self.game.program.catalog
        if self.inspected == "game":
            return [catalog.game]
        return [catalog.templates.get(self.inspected.removeprefix("template ")) or self.scene]

    def select(self, records: Iterable[Record]) -> None:
        self.selection, self.inspected = list(dict.fromkeys(records)), "scene"

    def later(self, change: Callable[[], object]) -> None:
        """For a panel: a change replaces every entity, so it waits until the panel is drawn."""
        self._pending.append(change)

    def run_pending(self) -> None:
        while self._pending:
            self._pending.pop(0)()

    def say(self, text: str, is_error: bool = False) -> None:
        self.message = Message(text, is_error)

    @contextmanager
    def editing(self, label: str) -> Iterator[Edit]:
        """What the block does to the `Edit` becomes one step of undo, or is refused as a whole."""
        edit = Edit()
        with self.refusing():
            yield edit
            if self.problems:
                raise Invalid("The game has mistakes. Mend those first.")
            self.commit(label, edit.changes, edit.inserted)

    def commit(self, label: str, changes: Changes, inserted: Iterable[Address] = ()) -> None:
        if not changes:
            return self.discard_preview()
        step = Step(label, changes)
        try:
            self._apply(changes)
        except writing.NotSaved as error:
            self.redo_steps = [step]
            raise Invalid(f"{error} When that is mended, Redo makes the change.") from None
        self.undo_steps.append(step)
        self.redo_steps.clear()
        if added := list(filter(None, (self.index.records.get(EntityKey(a, 0)) for a in inserted))):
            self.select(added)
        return self.say(label)

    def undo(self) -> None:
        self._replay(self.undo_steps, self.redo_steps, is_undo=True)

    def redo(self) -> None:
        self._replay(self.redo_steps, self.undo_steps, is_undo=False)

    def _replay(self, source: list[Step], target: list[Step], is_undo: bool) -> None:
        if source:
            with self.refusing():
                # It is not checked first, since undoing a repair has to break the game again.
                writing.save(changes := source[-1].changes(is_undo))
                self.reload(changes)
                target.append(source.pop())
                self.say(f"{'Undid' if is_undo else 'Redid'}: {target[-1].label}")

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """A mistake within the block becomes the message, and ends any preview."""
        try:
            yield
        except GameError as error:
            self.discard_preview()
            problem, more = error.problems[0], len(error.problems) - 1
            where = f"Refused, since at {problem.origin.brief}: " if problem.origin else ""
            self.say(where + problem.message + f" And {more} more." * bool(more), is_error=True)

    @gc_paused()
    def _apply(self, changes: Changes) -> None:
        if self.problems:  # a broken game takes any change, since it may take several to mend
            writing.save(changes)
            return self.reload(changes)
        with file_cache.substituting({path: new for path, (_, new) in changes.items()}):
            preview = self._start(compile_game(self.path))
            writing.save(changes)
        return self._show(preview)

    def _start(self, program: Program, kind: type[Game] = _Preview) -> Game:
        return kind(program, scene=self.scene_name if self.scene_name in program.scenes else None)

    def _show(self, preview: Game) -> None:
        def switch() -> None:
            self.preview, self.scene_name, self.problems = preview, preview.scene, ()
            if self.playing and not self.playing.switch_to(preview.program):
                self.say(str(self.playing.error), is_error=True)

        self._keeping_selection(switch)

    def _keeping_selection(self, change: Callable[[], None]) -> None:
        """Runs a function that replaces the entities on show, and finds the marked ones again."""
        marked = [self.selection, self.hidden, self.locked, self.expanded]
        old = self.index if any(marked) else None
        change()
        if old:
            found = [filter(None, (self.index.successor(old, r) for r in each)) for each in marked]
            self.selection = list(found[0])
            self.hidden, self.locked, self.expanded = map(set, found[1:])
        for record in () if self.playing else self.hidden:
            record.world.columns["visible"].put(record.row, False)
        self.game.world.ecs.activate()
        self._is_previewing = False
        self.version += 1

    def preview_change(self) -> None:
        """Call after changing the entities on show in memory, as a drag does until it ends."""
        self._is_previewing = True
        self.version += 1

    def discard_preview(self) -> None:
        if self.preview and not self.playing and self._is_previewing:
            self.open_scene(self.preview.scene)

    def open_scene(self, name: str) -> None:
        assert self.preview
        self.stop()
        if name != self.scene_name:
            self.select([])
        previous, problems, self.scene_name = self.scene_name, self.problems, name
        try:
            self._show(self._start(self.preview.program))
        except GameError as error:
            self.scene_name = previous
            self.say(f"The scene '{name}' cannot start by itself. {error}", is_error=True)
        self.problems = problems

    def set_hidden(self, records: Iterable[Record], is_hidden: bool) -> None:
        self.hidden = self.hidden.union(records) if is_hidden else self.hidden.difference(records)
        self.open_scene(self.game.scene)

    def poll(self) -> bool:
        """Takes in what other programs have saved. Returns whether there was anything."""
        if changed := self._watcher.changed():
            self.reload(changed)
            self.say(f"Reloaded {', '.join(sorted(path.name for path in changed))}")
        return bool(changed)

    @gc_paused()
    def reload(self, changed: Iterable[Path]) -> None:
        file_cache.invalidate(list(changed))
        try:
            self._show(self._start(program := compile_game(self.path)))
        except GameError as error:
            self.problems = error.problems
            paths = {each.origin.source.path for each in error.problems if each.origin}
        else:
            paths = set(program.registry.plugin_paths)
        for path in paths:
            file_cache.track(path)

    def play(self, prepare: Callable[[Game], None] | None = None) -> None:
        """Starts the scene. Saves and persistent variables stay in memory."""
        assert self.preview
        try:
            game = self._start(self.preview.program, Game)
            if prepare:
                prepare(game)
        except GameError as error:
            return self.say(str(error), is_error=True)
        self._keeping_selection(lambda: setattr(self, "playing", LiveEditor(game)))
        return self.say("Playing. What you change now is saved; what the game changes is not.")

    def stop(self) -> None:
        if self.playing:
            self._keeping_selection(lambda: setattr(self, "playing", None))
            self.say("Stopped")

    def forget_destroyed(self) -> None:
        """Call after ticks of play."""
        world = self.game.world
        self.selection = [each for each in self.selection if each.alive and each.world is world]
