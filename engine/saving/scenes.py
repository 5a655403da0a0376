"""Migrates one scene's saved entities and values to the current version of the game."""

import itertools
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from engine.compiler.catalog import STATE
from engine.errors import Invalid
from engine.geometry.pose import IDENTITY, Pose
from engine.runtime.plain import MUTABLE
from engine.runtime.scene import SceneInstance
from engine.runtime.snapshots import Data
from engine.saving.edits import EditApplier, Reparenting
from engine.saving.matching import Match, Matcher
from engine.saving.schedules import ScheduleMigrator
from engine.schema.field_types import MAX_NUMBER, NO_CONTEXT, Number, WholeNumber
from engine.schema.spec import REQUIRED
from engine.schema.values import copy_if_mutable
from engine.world.codec import Unpacker
from engine.world.columns import Column, Rows
from engine.world.entities import Record, rows_by_variable
from engine.world.world import MAX_ENTITIES


class SceneMigrator:
    """Works in two steps: `entities` says which to create, and `fill` then gives them values."""

    def __init__(
        self, scene: SceneInstance, data: Data, unpacker: Unpacker, matcher: Matcher
    ) -> None:
        self.scene, self.world, self.data = scene, scene.world, data
        self.unpacker, self.matcher = unpacker, matcher
        # By component, or by variable's column: the rows that had it in the save.
        self.rows_with = {name: unpacker.value(rows) for name, rows in data["holders"].items()}
        rate = self.world.rate
        self.tick_ratio = rate / Number(1).accept(matcher.saved["rate"] or rate, NO_CONTEXT)
        self.matches: dict[Record, Match] = {}  # oldest first
        self._row_matches: dict[int, Match] = {}
        self._reparented: dict[int, tuple[int, Pose]] = {}

    def entities(self) -> Data:
        """The world's state without its columns, or the entities that the game no longer has."""
        unpack, data = self.unpacker.value, self.data
        rows, free, schemas = (unpack(data[name]) for name in ("rows", "free_rows", "forms"))
        # "own" has the columns that the world keeps for every entity, such as serial and parent.
        core = {key: unpack(packed) for key, packed in data["own"].items()}
        size = len(rows) + len(free)
        has_every_row = np.array_equal(np.sort(np.concatenate([rows, free])), np.arange(size))
        if size > MAX_ENTITIES or not has_every_row or (np.diff(core["serial"]) <= 0).any():
            raise ValueError("the entities do not add up")
        if any(np.ndim(self.rows_with.get(_component_of(key), 0)) != 1 for key in data["columns"]):
            raise ValueError("a column has no rows")
        matches = [self.matcher.matches[number] for number in schemas.tolist()]
        parents = np.full(size, -1)
        parents[rows] = core["parent"]
        self._reparented = self._detach_moved(rows, schemas, parents)
        core["parent"], core["state"] = parents[rows], np.zeros(len(rows), int)
        for (
            step
        ) in self.world.pose_deltas:  # under a parent of tiny scale, a tick's motion can overflow
            core[step.key] = np.nan_to_num(core[step.key]).clip(-MAX_NUMBER, MAX_NUMBER)
        is_kept = self._survivors(rows, parents, matches)
        for label, count in Counter(map(self.matcher.label, schemas[~is_kept].tolist())).items():
            self.matcher.warn(f"Dropped {count} of '{label}', which the game no longer has.")
        kept = filter(None, itertools.compress(matches, is_kept))
        self._row_matches = dict(zip(rows[is_kept].tolist(), kept, strict=True))

        tick, next_serial, next_id = (
            WholeNumber(0).accept(data[name], NO_CONTEXT)
            for name in ("tick", "next_serial", "next_id")
        )
        age = tick - WholeNumber().accept(data["scene_start"], NO_CONTEXT)
        return {
            "tick": tick,
            "scene_start": tick - round(age * self.tick_ratio),
            "next_serial": next_serial,
            "next_id": next_id,
            "rows": rows[is_kept],
            "free_rows": np.concatenate([free, rows[~is_kept]]),
            "archetypes": [match.archetype for match in self._row_matches.values()],
            "ids": unpack(data["ids"])[is_kept],
            "own": {key: values[is_kept] for key, values in core.items()},
            "captured": [entry for entry in data["captured"] if entry[0] in self._row_matches],
            "silenced": [
                [row, [self._row_matches[row].rule_ids.get(each, str(each)) for each in ids]]
                for row, ids in data["silenced"]
                if row in self._row_matches
            ],
            "holders": self._merged_component_rows(size),
            "columns": {},
        }

    def _merged_component_rows(self, size: int) -> dict[str, Rows]:
        """By component, the rows that are to have it. Rows that are alike are merged only once."""
        names = [name for name in self.rows_with if name in self.world.stores]
        had = np.zeros((size, len(names)), bool)
        for at, name in enumerate(names):
            had[self.rows_with[name], at] = True
        groups = defaultdict(list)
        rows_of: dict[str, list[int]] = defaultdict(list)
        for (row, match), has in zip(
            self._row_matches.items(), had[list(self._row_matches)], strict=True
        ):
            groups[match, has.tobytes()].append(row)
        for (match, has), rows in groups.items():
            for name in _merged_components(match, list(itertools.compress(names, has))):
                rows_of[name] += rows
        return {name: np.array(rows) for name, rows in rows_of.items()}

    def _detach_moved(self, rows: Rows, schemas: Any, parents: Any) -> dict[int, tuple[int, Pose]]:
        """Clears the parent of each entity that the XML now declares under another parent.

        An entity that was reparented in play is left alone. Returns, by row, the row of the spawned
        entity that it belongs to (or -1), and its old parent's world pose.
        """
        matcher, moves = self.matcher, {}
        schema_number_of = (
            dict(zip(rows.tolist(), schemas.tolist(), strict=True)) if matcher.moved else {}
        )
        for row, number in schema_number_of.items():
            if (match := matcher.matches[number]) and match.archetype in matcher.moved:
                schema, ancestor, pose = matcher.schemas[number], row, IDENTITY
                while "in" in schema and schema_number_of.get(parents[ancestor]) == schema["in"][0]:
                    schema, ancestor = matcher.schemas[schema["in"][0]], parents[ancestor]
                    pose = self._saved_pose(ancestor).compose(pose)
                if "in" not in schema:
                    moves[row] = ancestor, pose
                elif parents[ancestor] < 0 and "scene" in matcher.schemas[schema["in"][0]]:
                    moves[row] = -1, pose
        parents[list(moves)] = -1
        return moves

    def _saved_pose(self, row: int) -> Pose:
        """An entity's pose in its parent's space, read from the save."""
        at = np.flatnonzero(self.rows_with["transform"] == row)[0]
        packed = (self.data["columns"][column.key] for column in self.world.pose_columns)
        values = (self.unpacker.value(each["numbers"]) for each in packed)
        x, y, angle, scale, flip = (float(each[at % len(each)]) for each in values)
        return Pose(x, y, angle, scale, -1.0 if flip else 1.0)

    def _survivors(self, rows: Rows, parents: Any, matches: list[Match | None]) -> Any:
        """A mask over `rows`: the entities that have a match, and whose ancestors all have one."""
        is_kept = np.zeros(len(parents) + 1, bool)  # by row; index -1 stands for no parent
        is_kept[rows], is_kept[-1] = [match is not None for match in matches], True
        ancestor = np.append(parents, -1)
        for _ in range(32):  # pointer jumping: each pass looks twice as far up the hierarchy
            is_kept, ancestor = is_kept & is_kept[ancestor], ancestor[ancestor]
            if (ancestor < 0).all():
                return is_kept[rows]
        raise ValueError("an entity is its own ancestor")

    def fill(self, states: Data, force_edits: bool, edited_variables: set[str]) -> None:
        """Restores values, applies the edits, and updates the resources' `states` in place."""
        world = self.world
        self.matches = {world.records[row]: match for row, match in self._row_matches.items()}
        applier = EditApplier(self.scene, self.matches, force_edits, edited_variables)
        for store in (store for store in world.used_stores if store.group.count):
            for field, column in zip(store.spec.fields.values(), store.columns, strict=True):
                default = None if field.default is REQUIRED else field.default
                applier.reset_to_declared(
                    column, self._restore_column(column, store.group.rows), default
                )
        for key, rows in rows_by_variable(list(self.matches)).items():
            applier.reset_to_declared(
                world.columns[key], self._restore_column(world.columns[key], rows), None
            )
        self._warn_of_lost_columns()
        live = states.pop("engine.live_text_updater", {})
        moves = {
            record: Reparenting(self._record(root) if root >= 0 else None, parent_pose)
            for row, (root, parent_pose) in self._reparented.items()
            if (record := self._record(row))
        }
        applier.apply(
            {key: {r.row for r in live[key] if r} for key in live}, moves, self.matcher.moved
        )
        self._restore_states()
        migrator = ScheduleMigrator(self.scene, self.matcher, self.matches, self.tick_ratio)
        saved = states.get("engine.scheduler", {})
        states["engine.scheduler"] = migrator.scheduler_state(saved, force_edits)
        states["engine.tweens"] = migrator.tweens_state(states.get("engine.tweens", []))

    def _warn_of_lost_columns(self) -> None:
        """Warns of entity variables and plugin components' fields that no longer exist."""
        world, kept = self.world, rows_by_variable(list(self.matches))
        for key in self.data["columns"]:
            if _component_of(key) == key:
                lost = np.setdiff1d(self.rows_with[key], kept.get(key, ())).tolist()
                labels = {record.archetype.label for record in map(self._record, lost) if record}
                for label in sorted(labels):
                    self.matcher.warn(f"Dropped the variable '{key.split(':')[0]}' of '{label}'.")
            elif key not in world.columns:
                self.matcher.warn(f"Dropped '{key}', which the game no longer has.")

    def _record(self, row: int) -> Record | None:
        record = self.world.records[row]
        return record if record in self.matches else None

    def _restore_column(self, column: Column, wanted: Rows) -> Rows:
        """Fills a column from the save. Returns the `wanted` rows that got no valid value."""
        if column.key not in self.data["columns"]:
            return wanted
        packed = self.data["columns"][column.key]
        rows, field_type = self.rows_with[_component_of(column.key)], column.field_type
        is_wanted = np.zeros(len(self.world.records), bool)
        is_wanted[wanted] = True
        if "numbers" in packed:
            values = self.unpacker.value(packed["numbers"])
            if values.dtype != column.array.dtype:
                return wanted
            if isinstance(field_type, Number):
                if not np.isfinite(values).all():
                    raise ValueError("a number is not finite")
                values = values.clip(field_type.low, field_type.high)
            is_restored = is_wanted[rows]
        else:  # objects are saved as a palette of distinct values, and an index for each row
            palette, valid = np.empty(len(packed["palette"]), object), []
            for at, each in enumerate(packed["palette"]):
                with suppress(Invalid):
                    palette[at] = self.unpacker.stored(field_type, each)
                    valid.append(at)
            picks = np.broadcast_to(self.unpacker.value(packed["picks"]), len(rows))
            values, is_restored = palette[picks], is_wanted[rows] & np.isin(picks, valid)
            if len(palette) < len(rows) and any(isinstance(v, MUTABLE) for v in palette):
                for at, value in enumerate(values):
                    values[at] = copy_if_mutable(value)
        column.array[rows[is_restored]] = np.broadcast_to(values, len(rows))[is_restored]
        column.changed(rows[is_restored])
        is_wanted[rows[is_restored]] = False
        return np.flatnonzero(is_wanted)

    def _restore_states(self) -> None:
        """An entity whose state was removed, or that had no states before, enters its first."""
        world, state_numbers = self.world, self.scene.program.catalog.states
        had_state = set(self.rows_with[STATE].tolist()) if STATE in self.rows_with else set()
        for record in (each for each in self.matches if each.archetype.states and each.alive):
            state = world.columns[STATE].cells[record.row]
            if state not in record.archetype.states:
                self.matcher.warn(f"'{record.archetype.label}' has left '{state}', which has gone.")
                world.columns[STATE].put(record.row, next(iter(record.archetype.states)))
            elif record.row in had_state:
                world.states.cells[record.row] = state_numbers[state]


def _component_of(key: str) -> str:
    """The component that a column belongs to. For a variable's column, the key itself."""
    return key if ":" in key else key.rpartition(".")[0] or "transform"


def _merged_components(match: Match, had: list[str]) -> list[str]:
    """The components declared now, plus any added in play, minus any removed in play."""
    if not had:  # the game or a scene
        return []
    declared = match.archetype.components
    kept = [name for name in declared if name in had or name not in match.components]
    return kept + [name for name in had if name not in declared and name not in match.components]
