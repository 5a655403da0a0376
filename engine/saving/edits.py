"""Brings restored entities in line with what the author has changed since they were saved."""

import itertools
import math
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from engine.compiler.blueprints import Blueprint
from engine.geometry.pose import Pose
from engine.runtime.factory import Factory, pack_turns, unpack_turns
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.saving.descriptions import (
    COMPUTED,
    Child,
    children_of,
    counted,
    describer_of,
    sources_of,
)
from engine.saving.matching import Match
from engine.saving.new_locals import add_captured
from engine.schema.spec import REQUIRED
from engine.schema.values import copied
from engine.world.columns import Column, Rows
from engine.world.entities import Record, own_pose, pose_of


class Regrouping(NamedTuple):
    """Of an entity that the author has put into another, or taken out of one."""

    root: Record | None  # the spawned entity that it is a part of
    around: Pose  # its old parent's, in the world


class EditApplier:
    def __init__(
        self,
        scene: SceneInstance,
        matches: dict[Record, Match],
        edits_win: bool,
        edited_variables: set[str],
    ) -> None:
        self.scene, self.world, self.matches = scene, scene.world, matches
        self.edits_win, self.edited_variables = edits_win, edited_variables
        self.describer = describer_of(scene.game)
        self._scene_blueprint = scene.program.scenes[scene.name].blueprint
        self._due: dict[Record, set[str]] = defaultdict(set)  # columns that take declared values
        self._children: Any = cache(lambda holder: {c.blueprint: c for c in children_of(holder)})

    def declare(self, column: Column, rows: Rows, default: Any) -> None:
        """For cells to which the save gives no value."""
        for record in map(self.world.records.__getitem__, rows.tolist()):
            stored = record.archetype.constants.get(column.key, default)
            if stored is None and column.key in record.archetype.variables.values():
                stored = column.kind.type.blank
            blank = 0 if stored is None and column.array.dtype != object else stored
            column.fill(slice(record.row, record.row + 1), blank)
            self._due[record].add(column.key)

    def apply(
        self, live: dict[str, set[int]], moves: dict[Record, Regrouping], moved: set[Blueprint]
    ) -> None:
        """`live` has the rows whose text was live, by column."""
        places = {r: self._place_in_play(r, move) for r, move in moves.items()}
        is_edited = self.edits_win and self.edited_variables
        for record, match in self.matches.items():
            if isinstance(blueprint := record.archetype, Blueprint) and record.id:
                is_outdated = record.captured is None or match.edited or match.rewritten
                if blueprint.captures and is_outdated:
                    add_captured(run := self._run(record), blueprint)
                    record.captured = run.locals
                if match.edited or record in self._due or (is_edited and blueprint.initial):
                    self._take_edits(record, blueprint, match, live)
        # A new group must not bring a second copy of them.
        self.scene.resource(Factory).skipped = moved
        self._recount_all(are_new=True)
        for record, move in moves.items():
            self._move(record, move.root, places[record])
        self.scene.resource(Factory).skipped = set()
        self._recount_all(are_new=False)
        for record in self.matches:
            for key in getattr(record.archetype, "live", ()) if record.alive else ():
                is_due = key in self._due.get(record, ())
                if (is_due or record.row in live.get(key, ())) and self._has(record, key):
                    blueprint = record.archetype
                    assert isinstance(blueprint, Blueprint)
                    self.scene.resource(LiveTextUpdater).bind(blueprint, [record], [key], is_due)
        if any(match.is_reordered for match in set(self.matches.values())):
            self.world.renumber(sorted(filter(None, self.world.records), key=self._rank))

    def _place_in_play(self, record: Record, move: Regrouping) -> tuple[float, float] | None:
        """None if it is still where it was written, and so goes where it is written now."""
        values = self.matches[record].values
        if all(self._is_as_it_was(key, record.row, values.get(key)) for key in ("x", "y")):
            return None
        return move.around.hold(own_pose(record))[:2]

    def _move(self, record: Record, root: Record | None, place: tuple[float, float] | None) -> None:
        """If play has destroyed the entity that it is now written in, it has no parent."""
        parent = self._instance(getattr(record.archetype, "holder", None), root)
        self.world.reparent(record, parent)
        if place:
            around = pose_of(parent)
            x, y = around.undo(place[0] - around.x, place[1] - around.y)
            self.world.columns["x"].put(record.row, x)
            self.world.columns["y"].put(record.row, y)

    def _instance(self, blueprint: Blueprint | None, root: Record | None) -> Record | None:
        candidates = root.family() if root else filter(None, self.world.records)
        return next((r for r in candidates if r.archetype is blueprint and r.id and r.alive), None)

    def _recount_all(self, are_new: bool) -> None:
        for record, match in self.matches.items():
            for child, counts in match.recounted if record.alive else ():
                if (counts is None) == are_new:
                    self._recount(record, child, counts)

    def _has(self, record: Record, key: str) -> bool:
        if ":" in key:
            return key in record.archetype.variables.values()
        component = key.partition(".")[0] if "." in key else "transform"
        return key in self.world.columns and self.world.stores[component].has(record.row)

    def _take_edits(
        self, record: Record, blueprint: Blueprint, match: Match, live: dict[str, set[int]]
    ) -> None:
        columns, due, row = self.world.columns, self._due[record], record.row
        for key in sorted(match.edited):
            was = match.values.get(key)
            if key in due or not self._has(record, key):
                continue
            is_untouched = self._is_at_start(record, key) or self._is_as_it_was(key, row, was)
            if self.edits_win or row in live.get(key, ()) or is_untouched:
                due.add(key)
                if key not in blueprint.initial | blueprint.final | blueprint.live:
                    columns[key].fill(slice(row, row + 1), blueprint.constants.get(key))
                    columns[key].store(row, columns[key].cells[row])  # which clears its rivals
        sources, run = sources_of(blueprint), self._run(record)
        for key, expression in (blueprint.initial | blueprint.final).items():
            needs = {blueprint.variables.get(name, name) for name in expression.traits.needs}
            follows = needs & due or expression.traits.shared & self.edited_variables
            if (key in due or (self.edits_win and follows)) and self._has(record, key):
                traits = expression.traits
                # What a spawn worked out from its rule, which has ended, has to stand.
                is_lost = key in sources and sources[key].scope.spawning
                if not (is_lost and (traits.spawner_needs or traits.reads_others or traits.locals)):
                    due.add(key)
                    self._work_out(run, key, expression, is_lost)

    def _work_out(self, run: Run, key: str, expression: Any, may_fail: bool) -> None:
        try:
            self.world.columns[key].store(run.record.row, run.evaluate(expression))
        except Exception:
            if not may_fail:
                raise

    def _is_at_start(self, record: Record, key: str) -> bool:
        """Whether a copy still has the x or y that its `<repeat>` gave it."""
        starts = self.matches[record].starts
        if key not in ("x", "y") or not starts:
            return False
        start = starts.get(
            unpack_turns(self.world.turns.cells[record.row], len(next(iter(starts))))
        )
        cell = self.world.columns[key].cells[record.row]
        return start is not None and math.isclose(start[key == "y"], cell, abs_tol=1e-9)

    def _is_as_it_was(self, key: str, row: int, was: str | None) -> bool:
        column = self.world.columns[key]
        if was is None:
            component, _, name = key.rpartition(".")
            field = self.world.stores[component or "transform"].spec.fields.get(name)
            if field is None or field.default is REQUIRED:
                return True
            was = self.describer.value(column.kind, field.default)
        return was == self.describer.value(column.kind, column.cells[row])

    def _child(self, record: Record) -> Child | None:
        """As its holder declares it, unless it was spawned or has been given another parent."""
        holder = getattr(record.archetype, "holder", None)
        is_at_home = holder is (record.parent.archetype if record.parent else self._scene_blueprint)
        child: Child | None = self._children(holder)[record.archetype] if is_at_home else None
        return child

    def _turns(self, record: Record, child: Child) -> tuple[int, ...]:
        return unpack_turns(self.world.turns.cells[record.row], len(child.loops))

    def _locals(self, record: Record) -> dict[str, Any]:
        """The counts of the `<repeat>`s around it, and what it has kept of a rule's locals."""
        found = {name: copied(value) for name, value in (record.captured or {}).items()}
        if child := self._child(record):
            found = (self._locals(record.parent) if record.parent else {}) | found
            found |= counted(child, self._turns(record, child))
        return found

    def _run(self, record: Record) -> Run:
        return Run(self.scene, record, local_values=self._locals(record), spawner=record)

    def _recount(self, holder: Record, child: Child, counts: list[Any] | None) -> None:
        """Makes the copies that are new, and removes those that are no longer declared."""
        parent, run = holder if holder.id else None, self._run(holder)
        siblings = parent.children or () if parent else self.matches
        copies = [each for each in siblings if each.archetype is child.blueprint]
        present = {self._turns(each, child): each for each in reversed(copies)}
        wanted: list[tuple[int, ...]] = [()]
        for loop in child.loops:
            wanted = [
                (*turns, at)
                for turns in wanted
                for at in range(run.about(holder, **counted(child, turns)).evaluate(loop.count))
            ]
            self.scene.game.spend(len(wanted))
        kept = set(map(present.get, wanted))
        self.world.discard([each for each in copies if each not in kept])
        reached = [max((t[at] for t in present), default=-1) for at in range(len(child.loops))]
        for turns in wanted:
            was_made = counts is not None and len(counts) == len(turns)
            for at, count, highest in zip(turns, counts or (), reached, strict=False):
                was_made &= at <= highest if str(count).startswith(COMPUTED) else at < count
            if turns not in present and not was_made:
                around = run.about(holder, **counted(child, turns))
                self.scene.resource(Factory).make(
                    child.blueprint, around, parent, indices=pack_turns(turns)
                )

    def _rank(self, record: Record) -> tuple[int, ...]:
        """Sorts entities as a new scene would create them, and the spawned after those."""
        if (child := self._child(record)) is None:
            return 2 if record.id else 0, record.serial
        steps = itertools.zip_longest(child.place, self._turns(record, child), fillvalue=0)
        return (*(self._rank(record.parent) if record.parent else (1,)), *itertools.chain(*steps))
