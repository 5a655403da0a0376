"""Updates live text: fields such as `Score: {game.score}`, which follow what they show."""

from contextlib import suppress
from typing import Any

from engine.compiler.blueprints import Blueprint
from engine.compiler.codegen import Expression
from engine.errors import GameError, MissingEntity
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import saved
from engine.world.codec import Records
from engine.world.columns import Column
from engine.world.entities import Record
from engine.world.world import by_age


class _TextBinding:
    """The entities that show one expression in one column."""

    def __init__(self, column: Column, expression: Expression, blueprint: Blueprint) -> None:
        self.column = column
        self.expression = expression
        self.runs: dict[int, Run] = {}  # by row
        self.last_inputs: Any = None
        traits = expression.traits
        reads_others = traits.reads_others or traits.queries_world or traits.entity_names
        self._is_always_stale = bool(reads_others or traits.reads_time or traits.uses_whole_self)
        self._keys = [blueprint.variables.get(name, name) for name in traits.self_names]
        self._global_variables = [name.split(".") for name in traits.global_variables]

    def is_stale(self, scene: SceneInstance) -> bool:
        """Text that reads only its own entity and variables is stale only when those change."""
        world = scene.world
        if self._is_always_stale or not all(key in world.columns for key in self._keys):
            return True
        owners = world.variables_by_owner
        before = self.last_inputs
        self.last_inputs = [world.columns[key].version for key in self._keys]
        self.last_inputs += [
            owners[owner].stored.get(name) for owner, name in self._global_variables
        ]
        return bool(self.last_inputs != before)

    def refresh(self, row: int) -> None:
        run = self.runs[row]
        try:
            text = self.expression.scalar(run)
        except MissingEntity:
            return
        except Exception as error:
            raise run.located_error(error, self.expression.origin) from error
        if text != self.column.cells[row]:
            self.column.put(row, text)


@saved
class LiveTextUpdater:
    """A field stops being live once anything else sets it, or its component is removed."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.bindings: dict[tuple[str, Expression, Any], _TextBinding] = {}
        self._by_row: dict[str, dict[int, _TextBinding]] = {}
        self._written: dict[str, set[int]] = {}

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
                self.bindings[identity] = _TextBinding(column, expression, blueprint)
            binding = self.bindings[identity]
            binding.last_inputs = None
            for record in records:
                binding.runs[record.row] = Run(
                    self.scene, record, local_values=record.captured_locals
                )
                self._by_row[key][record.row] = binding
                # It may read an entity that is not made yet; retried later.
                with suppress(GameError):
                    if refresh_now:
                        binding.refresh(record.row)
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

    def refresh(self) -> None:
        self._release_written()
        for binding in self.bindings.values():
            if binding.runs and binding.is_stale(self.scene):
                for row in binding.runs:
                    binding.refresh(row)
                    self._written[binding.column.key].discard(row)

    def _release_written(self) -> None:
        """Unbinds the rows that something else has written to."""
        for key, written in self._written.items():
            for row in written:
                if binding := self._by_row[key].pop(row, None):
                    del binding.runs[row]
            written.clear()
