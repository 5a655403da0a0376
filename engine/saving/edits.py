"""Updates restored entities to match what the author has edited since they were saved."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from engine.compiler.blueprints import Blueprint
from engine.geometry.pose import Pose
from engine.runtime.factory import Factory, pack_repeat_indices, unpack_repeat_indices
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.saving.descriptions import (
    COMPUTED,
    Child,
    children_of,
    describer_of,
    loop_locals,
    value_nodes,
)
from engine.saving.matching import Match
from engine.saving.new_locals import add_captured
from engine.schema.spec import REQUIRED
from engine.schema.values import checked_copy
from engine.world.columns import Column, Rows
from engine.world.entities import Record, local_pose, pose_of


class Reparenting(NamedTuple):
    """An entity that the author has moved to another parent in the XML."""

    root: Record | None  # the spawned entity that it belongs to, or None for a scene's entity
    old_parent_pose: Pose  # in world coordinates


class EditApplier:
    """Applies edits to one scene, after its saved entities and values have been restored.

    A value takes its new declaration only if play has not changed it, unless `force_edits` is set.
    """

    def __init__(
        self,
        scene: SceneInstance,
        matches: dict[Record, Match],
        force_edits: bool,
        edited_variables: set[str],
    ) -> None:
        self.scene, self.world, self.matches = scene, scene.world, matches
        self.force_edits, self.edited_variables = force_edits, edited_variables
        self.describer = describer_of(scene.game)
        self._scene_blueprint = scene.program.scenes[scene.name].blueprint
        self._to_reset: dict[Record, set[str]] = defaultdict(set)  # keys of columns
        self._children: Callable[[Any], dict[Any, Child]] = cache(
            lambda parent: {c.blueprint: c for c in children_of(parent)}
        )

    def reset_to_declared(self, column: Column, rows: Rows, default: Any) -> None:
        """Fills cells that have no saved value with their declared constant. Declared expressions
        are evaluated later, by `apply`."""
        for record in map(self.world.records.__getitem__, rows.tolist()):
            stored = record.archetype.constants.get(column.key, default)
            if stored is None and column.key in record.archetype.variables.values():
                stored = column.field_type.type.default
            blank = 0 if stored is None and column.array.dtype != object else stored
            column.fill(slice(record.row, record.row + 1), blank)
            self._to_reset[record].add(column.key)

    def apply(
        self,
        live_rows: dict[str, set[int]],
        reparentings: dict[Record, Reparenting],
        moved: set[Blueprint],
    ) -> None:
        """`live_rows` has, by column key, the rows whose text is bound to an expression. `moved`
        are the blueprints that are now declared under another parent."""
        positions = {r: self._position_to_keep(r, move) for r, move in reparentings.items()}
        variables_changed = self.force_edits and self.edited_variables
        self._discard_surplus_copies()
        for record, match in self.matches.items():
            if isinstance(blueprint := record.archetype, Blueprint) and record.id and record.alive:
                is_outdated = record.captured_locals is None or match.edited or match.rewritten
                if blueprint.captures and is_outdated:
                    add_captured(run := self._run_for(record), blueprint)
                    record.captured_locals = run.locals
                if (
                    match.edited
                    or record in self._to_reset
                    or (variables_changed and blueprint.initial)
                ):
                    self._apply_value_edits(record, blueprint, match, live_rows)
        # A moved entity exists already, so a newly declared parent must not create it again.
        self.scene.resource(Factory).skipped = moved
        self._update_all_copies(new_children=True)
        for record, move in reparentings.items():
            self._reparent(record, move.root, positions[record])
        self.scene.resource(Factory).skipped = set()
        self._update_all_copies(new_children=False)
        self.scene.resource(Factory).link()
        # Bind text to its expression again, unless play has replaced the text.
        for record in self.matches:
            for key in getattr(record.archetype, "live", ()) if record.alive else ():
                is_reset = key in self._to_reset.get(record, ())
                if (is_reset or record.row in live_rows.get(key, ())) and self._has_column(
                    record, key
                ):
                    blueprint = record.archetype
                    assert isinstance(blueprint, Blueprint)
                    self.scene.resource(LiveTextUpdater).bind(blueprint, [record], [key], is_reset)
        if any(match.is_reordered for match in set(self.matches.values())):
            self.world.renumber(sorted(filter(None, self.world.records), key=self._creation_order))

    def _position_to_keep(self, record: Record, move: Reparenting) -> tuple[float, float] | None:
        """The world position, if play has moved the entity. None takes the declared position."""
        values = self.matches[record].values
        if all(self._is_unchanged(key, record.row, values.get(key)) for key in ("x", "y")):
            return None
        return move.old_parent_pose.compose(local_pose(record))[:2]

    def _reparent(
        self, record: Record, root: Record | None, position: tuple[float, float] | None
    ) -> None:
        """If the new parent has been destroyed in play, the entity is left with no parent."""
        parent = self._find_instance(getattr(record.archetype, "parent", None), root)
        self.world.reparent(record, parent)
        if position:
            parent_pose = pose_of(parent)
            x, y = parent_pose.apply_inverse(
                position[0] - parent_pose.x, position[1] - parent_pose.y
            )
            self.world.columns["x"].put(record.row, x)
            self.world.columns["y"].put(record.row, y)

    def _find_instance(self, blueprint: Blueprint | None, root: Record | None) -> Record | None:
        """The entity made from a blueprint, under `root` or else anywhere in the scene."""
        candidates = root.subtree() if root else filter(None, self.world.records)
        return next((r for r in candidates if r.archetype is blueprint and r.id and r.alive), None)

    def _discard_surplus_copies(self) -> None:
        """First, or their values would be computed again from rows that a table no longer has."""
        for owner, match in self.matches.items():
            for child in (child for child, counts in match.new_counts if counts):
                counts = self.describer.repeat_counts(child)
                for copy in self._copies(owner, child):
                    pairs = zip(self._loop_indices(copy, child), counts, strict=True)
                    if any(not isinstance(count, str) and at >= count for at, count in pairs):
                        self.world.discard([copy])

    def _copies(self, owner: Record, child: Child) -> list[Record]:
        siblings = owner.children or () if owner.id else self.matches
        return [each for each in siblings if each.archetype is child.blueprint and each.alive]

    def _update_all_copies(self, new_children: bool) -> None:
        """Handles either the newly declared children, or those whose `<repeat>` count changed."""
        for record, match in self.matches.items():
            for child, counts in match.new_counts if record.alive else ():
                if (counts is None) == new_children:
                    self._update_copies(record, child, counts)

    def _has_column(self, record: Record, key: str) -> bool:
        """A key with a colon is a variable. Others are `component.field`, or a transform field."""
        if ":" in key:
            return key in record.archetype.variables.values()
        component = key.partition(".")[0] if "." in key else "transform"
        return key in self.world.columns and self.world.stores[component].has(record.row)

    def _apply_value_edits(
        self, record: Record, blueprint: Blueprint, match: Match, live_rows: dict[str, set[int]]
    ) -> None:
        """Resets the entity's edited values, and then those that are computed from them."""
        columns, to_reset, row = self.world.columns, self._to_reset[record], record.row
        for key in sorted(match.edited):
            fingerprint = match.values.get(key)
            if key in to_reset or not self._has_column(record, key):
                continue
            is_untouched = self._is_at_start(record, key) or self._is_unchanged(
                key, row, fingerprint
            )
            if self.force_edits or row in live_rows.get(key, ()) or is_untouched:
                to_reset.add(key)
                if key not in blueprint.initial | blueprint.final | blueprint.live:
                    columns[key].fill(slice(row, row + 1), blueprint.constants.get(key))
                    columns[key].put_exclusive(
                        row, columns[key].cells[row]
                    )  # clears exclusive fields
        sources, run = value_nodes(blueprint), self._run_for(record)
        for key, expression in (blueprint.initial | blueprint.final).items():
            needs = {blueprint.variables.get(name, name) for name in expression.traits.self_names}
            reads_edited = (
                needs & to_reset or expression.traits.global_variables & self.edited_variables
            )
            if (key in to_reset or (self.force_edits and reads_edited)) and self._has_column(
                record, key
            ):
                traits = expression.traits
                # The rule that spawned the entity has ended, so values that read from it stay.
                is_from_spawn = key in sources and sources[key].scope.spawning
                if not (
                    is_from_spawn and (traits.spawner_names or traits.reads_others or traits.locals)
                ):
                    to_reset.add(key)
                    self._recompute(run, key, expression, is_from_spawn)
                    if key in blueprint.references:  # it may name an entity that this edit adds
                        self.scene.resource(Factory).unlinked.append((run, key, expression))

    def _recompute(self, run: Run, key: str, expression: Any, may_fail: bool) -> None:
        try:
            self.world.columns[key].put_exclusive(run.record.row, run.evaluate(expression))
        except Exception:
            if not may_fail:
                raise

    def _is_at_start(self, record: Record, key: str) -> bool:
        """Whether a repeated entity still has the x or y that its `<repeat>` gave it."""
        positions = self.matches[record].start_positions
        if key not in ("x", "y") or not positions:
            return False
        start = positions.get(
            unpack_repeat_indices(
                self.world.repeat_indices.cells[record.row], len(next(iter(positions)))
            )
        )
        cell = self.world.columns[key].cells[record.row]
        return start is not None and math.isclose(start[key == "y"], cell, abs_tol=1e-9)

    def _is_unchanged(self, key: str, row: int, fingerprint: str | None) -> bool:
        """Whether a cell still holds the value that was declared when the game was saved."""
        column = self.world.columns[key]
        if fingerprint is None:
            component, _, name = key.rpartition(".")
            field = self.world.stores[component or "transform"].spec.fields.get(name)
            if field is None or field.default is REQUIRED:
                return True
            fingerprint = self.describer.value_fingerprint(column.field_type, field.default)
        return fingerprint == self.describer.value_fingerprint(column.field_type, column.cells[row])

    def _declared_child(self, record: Record) -> Child | None:
        """The entity's entry in its parent's blueprint. None if it was spawned or reparented."""
        parent_blueprint = getattr(record.archetype, "parent", None)
        has_declared_parent = parent_blueprint is (
            record.parent.archetype if record.parent else self._scene_blueprint
        )
        return self._children(parent_blueprint)[record.archetype] if has_declared_parent else None

    def _loop_indices(self, record: Record, child: Child) -> tuple[int, ...]:
        return unpack_repeat_indices(self.world.repeat_indices.cells[record.row], len(child.loops))

    def _locals(self, record: Record) -> dict[str, Any]:
        """The indices of the `<repeat>`s around an entity, and the locals captured at its spawn."""
        found = {
            name: checked_copy(value) for name, value in (record.captured_locals or {}).items()
        }
        if child := self._declared_child(record):
            found = (self._locals(record.parent) if record.parent else {}) | found
            found |= loop_locals(child, self._loop_indices(record, child))
        return found

    def _run_for(self, record: Record) -> Run:
        """A context in which to evaluate the entity's declared expressions."""
        return Run(self.scene, record, local_values=self._locals(record), spawner=record)

    def _update_copies(self, owner: Record, child: Child, counts: list[Any] | None) -> None:
        """Creates the copies of a child that are newly declared, and removes those that no longer
        are. `counts` are the saved `<repeat>` counts, or None for a new child."""
        parent, run = owner if owner.id else None, self._run_for(owner)
        copies = self._copies(owner, child)
        existing = {self._loop_indices(each, child): each for each in reversed(copies)}
        declared: list[tuple[int, ...]] = [()]
        for loop in child.loops:
            declared = [
                (*indices, at)
                for indices in declared
                for at in range(
                    run.for_entity(owner, **loop_locals(child, indices)).evaluate(loop.count)
                )
            ]
            self.scene.game.count_work(len(declared))
        kept = set(map(existing.get, declared))
        self.world.discard([each for each in copies if each not in kept])
        max_indices = [max((t[at] for t in existing), default=-1) for at in range(len(child.loops))]
        for indices in declared:
            # A copy that existed before and is missing now was destroyed in play, and stays so.
            existed_before = counts is not None and len(counts) == len(indices)
            for at, count, highest in zip(indices, counts or (), max_indices, strict=False):
                existed_before &= at <= highest if str(count).startswith(COMPUTED) else at < count
            if indices not in existing and not existed_before:
                copy_run = run.for_entity(owner, **loop_locals(child, indices))
                self.scene.resource(Factory).make(
                    child.blueprint, copy_run, parent, indices=pack_repeat_indices(indices)
                )

    def _creation_order(self, record: Record) -> tuple[int, ...]:
        """A sort key: declared entities in the order that a new scene has, then spawned ones."""
        if (child := self._declared_child(record)) is None:
            return 2 if record.id else 0, record.serial
        steps = itertools.zip_longest(child.path, self._loop_indices(record, child), fillvalue=0)
        return (
            *(self._creation_order(record.parent) if record.parent else (1,)),
            *itertools.chain(*steps),
        )
