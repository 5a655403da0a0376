"""Updates live text, such as `Score: {game.score}`, when the values that it reads change."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.compiler.blueprints import Blueprint
from engine.compiler.codegen import COLLECTIONS, Expression, Traits
from engine.errors import GameError, MissingEntity
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import saved
from engine.schema.field_types import TranslatableText, non_optional
from engine.schema.messages import is_same_text
from engine.world.codec import Records
from engine.world.columns import Column
from engine.world.entities import Record
from engine.world.world import World, by_age


def _sources(world: World, traits: Traits, blueprint: Blueprint) -> list[Any] | None:
    """The columns and groups that a text depends on, whose versions show when it is stale.

    None if they cannot be listed, in which case the text is evaluated on every refresh.
    """
    if traits.reads_unlisted or traits.uses_whole_self or traits.reads_world_pose:
        return None
    layout, keys = world.layout, [blueprint.variables.get(n, n) for n in traits.self_names]
    for name in traits.other_names:  # a variable has a column for each type that it is given
        if name.partition(".")[0] in layout.components and name not in layout.fields:
            return None
        keys += [key for key in layout.variables if key.partition(":")[0] == name] or [name]
    if not all(key in world.columns for key in keys):
        return None
    sources: list[Any] = [world.columns[key] for key in keys]
    if any(non_optional(column.field_type).type in COLLECTIONS for column in sources):
        return None  # a plugin can change an entity's list in place, which no version shows
    if traits.reads_parent or traits.entity_names:  # which entity is meant can change too
        sources += world.parents, world.transform.group
    elif traits.reads_others and (
        traits.locals or traits.global_variables or any(each.holds_mutables for each in sources)
    ):
        sources.append(world.transform.group)  # a stored entity turns false when it is destroyed
    return sources + [world.groups[selector] for selector in traits.selectors]


class _TextBinding:
    """The entities that show one expression in one column."""

    def __init__(
        self, world: World, column: Column, expression: Expression, blueprint: Blueprint
    ) -> None:
        self.column = column
        self.expression = expression
        self.runs: dict[int, Run] = {}  # by row
        self.last_inputs: Any = None
        self._sources = _sources(world, expression.traits, blueprint)
        self._global_variables = [name.split(".") for name in expression.traits.global_variables]

    def is_stale(self, scene: SceneInstance) -> bool:
        if self._sources is None:
            return True
        world = scene.world
        # The ticks spent under overlays, so that the text is refreshed after one closes: it may
        # have read that overlay's entities, which are now gone.
        inputs: list[Any] = [scene.game.tick - world.tick]
        for source in self._sources:
            inputs.append(source.version)
        for owner, name in self._global_variables:
            variables = world.game_variables if owner == "game" else world.scene_variables
            inputs += variables.versions.get(name), variables.stored.get(name)
        before, self.last_inputs = self.last_inputs, inputs
        return bool(inputs != before)

    def try_refresh(self, row: int) -> bool:
        """A new entity's text may read one that is not made yet, and is then retried later."""
        with suppress(GameError):
            self.refresh(row)
            return True
        return False

    def refresh(self, row: int) -> None:
        run = self.runs[row]
        try:
            text = self.expression.scalar(run)
        except MissingEntity:
            return
        except Exception as error:
            raise run.located_error(error, self.expression.origin) from error
        shown = self.column.cells[row]
        if text != shown or not (type(text) is type(shown) is str or is_same_text(text, shown)):
            self.column.put(row, text)


@saved
class ShownLanguage:
    """The language in which a scene's text was last laid out. A `<load>` can bring back another."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.state = scene.world, ""
        self.previous = ""  # the one before the last change, for systems of the stage `language`

    def restore(self, state: str) -> None:
        self.state = str(state)

    @property
    def is_stale(self) -> bool:
        return self.state != self.world.translations.name


@saved
class LiveTextUpdater:
    """Re-evaluates a scene's live text.

    A field stops being live once anything else sets it, or its component is removed.
    """

    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.bindings: dict[tuple[str, Expression, Any], _TextBinding] = {}
        self._by_row: dict[str, dict[int, _TextBinding]] = {}
        self._written: dict[str, set[int]] = {}  # by column key: rows that other code has set
        self._language = scene.resource(ShownLanguage) if scene.program.translations else None
        self.on_language_change: Callable[[], None] = lambda: None

    def bind(
        self,
        blueprint: Blueprint,
        records: list[Record],
        keys: Any = None,
        refresh_now: bool = True,
    ) -> None:
        """Makes a blueprint's live fields, or only `keys`, follow their expressions."""
        for key in keys or blueprint.live:
            column, expression = self.scene.world.columns[key], blueprint.live[key]
            if key not in self._written:
                self._written[key], self._by_row[key] = set(), {}
                column.watchers.append(self._written[key])
            self._release_written()
            identity = key, expression, tuple(blueprint.variables.values())
            if identity not in self.bindings:
                self.bindings[identity] = _TextBinding(
                    self.scene.world, column, expression, blueprint
                )
            binding = self.bindings[identity]
            for record in records:
                binding.runs[record.row] = Run(
                    self.scene, record, local_values=record.captured_locals
                )
                self._by_row[key][record.row] = binding
                if not (refresh_now and binding.try_refresh(record.row)):
                    binding.last_inputs = None
            self._written[key].clear()

    @property
    def state(self) -> dict[str, Records]:
        """For each column key, the entities whose text is live."""
        records = self.scene.world.records
        live = {
            key: [records[row] for row in bindings.keys() - self._written[key]]
            for key, bindings in sorted(self._by_row.items())
        }
        return {key: Records(sorted(each, key=by_age)) for key, each in live.items() if each}

    def restore(self, state: dict[str, list[Record]]) -> None:
        for key, records in state.items():
            for record in records:
                assert isinstance(record.archetype, Blueprint)
                self.bind(record.archetype, [record], [key], refresh_now=False)

    def live_keys(self, record: Record) -> list[str]:
        """The columns in which an entity's text still follows its expression."""
        rows = self._by_row.items()
        return [k for k, live in rows if record.row in live and record.row not in self._written[k]]

    def refresh(self) -> None:
        if any(self._written.values()):
            self._release_written()
        if self._language and self._language.is_stale:
            self._change_language(self._language)
        for binding in self.bindings.values():
            if binding.runs and binding.is_stale(self.scene):
                written = self._written[binding.column.key]
                for row in binding.runs:
                    binding.refresh(row)
                    written.discard(row)

    def _change_language(self, language: ShownLanguage) -> None:
        """Text is translated as it is measured and drawn, so it only needs marking as changed."""
        language.previous, language.state = language.state, self.scene.world.translations.name
        for store in self.scene.world.used_stores:
            for column in store.columns:
                if isinstance(non_optional(column.field_type), TranslatableText):
                    column.changed(store.group.rows)
        for written in self._written.values():
            written.clear()
        self.on_language_change()

    def _release_written(self) -> None:
        """Unbinds the rows that something else has written to."""
        for key, written in self._written.items():
            for row in written:
                if binding := self._by_row[key].pop(row, None):
                    del binding.runs[row]
            written.clear()
