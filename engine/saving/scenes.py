"""Builds one scene of the stack from its part of a snapshot."""

import itertools
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.language.rules import Rule
from engine.runtime.runs import Run
from engine.runtime.simulation import Simulation
from engine.runtime.states import STATE
from engine.saving import new_locals, wait_paths
from engine.saving.codec import Unpacker
from engine.saving.edits import EditApplier, Regrouping
from engine.saving.matching import Match, Matcher
from engine.schema.field_types import LARGEST, NO_CONTEXT, Number, WholeNumber
from engine.schema.spec import REQUIRED
from engine.schema.values import copied
from engine.world.columns import Column, Rows
from engine.world.components import GONE
from engine.world.entities import Record, variable_holders
from engine.world.hierarchy import IDENTITY, Pose
from engine.world.world import MOST_ENTITIES, PLAIN, nearest_tick

_COUNT = WholeNumber(0)


def _remainder(ticks: Any) -> float:
    return float(Number(-1, 1).accept(ticks, NO_CONTEXT))


class SceneReader:
    def __init__(
        self, game: Simulation, data: dict[str, Any], unpacker: Unpacker, matcher: Matcher
    ) -> None:
        self.game, self.data, self.unpacker, self.matcher = game, data, unpacker, matcher
        self.arena = game.stack.add(int(data["seed"]))
        self.world = world = self.arena.world
        # Until the real one is back, so that constant expressions can be evaluated.
        self.arena.owner = Record(world, game.program.game.blueprint, 0, 0, None)
        gone = Record(world, PLAIN, GONE, -1, None)
        gone.alive, unpacker.destroyed = False, gone.handle
        self.arena.systems.install()
        game.stack.name_scene(data["scene"])
        self.arena.held = [
            name for name in data["held"] if name in game.program.catalog.names["control"]
        ]
        world.tick, world.next_serial, world.ecs.next_id = (
            _COUNT.accept(data[name], NO_CONTEXT) for name in ("tick", "next_serial", "next_id")
        )
        # New ticks to an old one, in case the game's rate has been edited.
        self.pace: float = world.rate / Number(1).accept(
            matcher.saved["rate"] or world.rate, NO_CONTEXT
        )
        world.scene_start = round(
            self._paced(WholeNumber().accept(data["scene_start"], NO_CONTEXT))
        )
        world.time, world.is_restored = (world.tick - world.scene_start) / world.rate, True
        self.holders = {name: unpacker.value(rows) for name, rows in data["holders"].items()}
        self.matches: dict[Record, Match] = {}  # oldest first
        self.moves: dict[Record, Regrouping] = {}

    def _paced(self, tick: float) -> float:
        """The tick that is as many seconds from now as this one was."""
        return self.world.tick + (tick - self.world.tick) * self.pace

    def _due(self, tick: float, remainder: float = 0) -> tuple[int, float]:
        if self.pace == 1:
            return int(tick), remainder
        ticks, remainder = nearest_tick(self._paced(tick + remainder) - self.world.tick)
        return self.world.tick + ticks, remainder

    def make_records(self, level: int) -> None:
        """One whose definition has gone is left out, with its descendants."""
        world, unpack, data = self.world, self.unpacker.value, self.data
        rows, free = unpack(data["rows"]), unpack(data["free_rows"])
        own = {key: unpack(packed) for key, packed in data["own"].items()}
        size = len(rows) + len(free)
        is_whole = np.array_equal(np.sort(np.concatenate([rows, free])), np.arange(size))
        if size > MOST_ENTITIES or not is_whole or (np.diff(own["serial"]) <= 0).any():
            raise ValueError("the entities do not add up")
        holders = (self.holders.get(holder, 0) for holder, _ in data["columns"].values())
        if any(np.ndim(held) != 1 for held in holders):
            raise ValueError("a column has no rows")
        numbers = unpack(data["forms"])
        matches = [self.matcher.matches[number] for number in numbers.tolist()]
        parents = np.full(size, -1)
        parents[rows] = own["parent"]
        moves = self._take_out_moved(rows, numbers, parents)
        own["parent"] = parents[rows]
        is_kept = self._kept(rows, parents, matches)
        for label, count in Counter(map(self.matcher.label, numbers[~is_kept].tolist())).items():
            self.matcher.note(f"Dropped {count} of '{label}', which the game no longer has.")
        world.lay_out(size, [*free.tolist(), *rows[~is_kept].tolist()])
        for column in (world.serials, world.parents, world.streams, world.turns, *world.steps):
            if column in world.steps:  # under a tiny parent, play itself can make one this long
                own[column.key] = np.nan_to_num(own[column.key]).clip(-LARGEST, LARGEST)
            column.array[rows[is_kept]] = own[column.key][is_kept]

        names = [name for name in world.stores if name in self.holders]
        had = np.zeros((size, len(names)), bool)
        for at, name in enumerate(names):
            had[self.holders[name], at] = True
        entries = zip(
            matches,
            map(bytes, had[rows]),
            own["parent"].tolist(),
            rows.tolist(),
            unpack(data["ids"]).tolist(),
            strict=True,
        )
        batches = []
        for (match, has, _), alike in itertools.groupby(
            itertools.compress(entries, is_kept), key=lambda entry: entry[:3]
        ):
            assert match
            *_, own_rows, ids = zip(*alike, strict=True)
            components = _components(match, list(itertools.compress(names, has)))
            records = world.reinstate(match.archetype, components, own_rows, ids)
            self.matches.update(dict.fromkeys(records, match))
            batches.append((records, components))
        for row in np.flatnonzero(parents >= 0).tolist():
            if record := world.records[row]:
                record.parent = world.records[parents[row]]
        for records, components in batches:
            world.join(records, components)
        self.arena.owner = next(iter(self.matches))
        self.moves = {
            record: Regrouping(self._record(root) if root >= 0 else None, around)
            for row, (root, around) in moves.items()
            if (record := self._record(row))
        }
        self.unpacker.records |= {(level, record.serial): record for record in self.matches}

    def _take_out_moved(
        self, rows: Rows, numbers: Any, parents: Any
    ) -> dict[int, tuple[int, Pose]]:
        """Takes away the parent of each entity that is now written inside another.

        One to which play has given another parent keeps that.
        By row, it gives the spawned entity that it is a part of, or -1, and its old parent's pose.
        """
        matcher, moves = self.matcher, {}
        number_of = dict(zip(rows.tolist(), numbers.tolist(), strict=True)) if matcher.moved else {}
        for row, number in number_of.items():
            if (match := matcher.matches[number]) and match.archetype in matcher.moved:
                form, above, pose = matcher.forms[number], row, IDENTITY
                while "in" in form and number_of.get(parents[above]) == form["in"][0]:
                    form, above = matcher.forms[form["in"][0]], parents[above]
                    pose = self._saved_pose(above).hold(pose)
                if "in" not in form:
                    moves[row] = above, pose
                elif parents[above] < 0 and "scene" in matcher.forms[form["in"][0]]:
                    moves[row] = -1, pose
        parents[list(moves)] = -1
        return moves

    def _saved_pose(self, row: int) -> Pose:
        at = np.flatnonzero(self.holders["transform"] == row)[0]
        packed = (self.data["columns"][column.key][1] for column in self.world.pose_columns)
        values = (self.unpacker.value(each["numbers"]) for each in packed)
        x, y, angle, scale, flip = (float(each[at % len(each)]) for each in values)
        return Pose(x, y, angle, scale, -1.0 if flip else 1.0)

    def _kept(self, rows: Rows, parents: Any, matches: list[Match | None]) -> Any:
        is_kept = np.zeros(len(parents) + 1, bool)  # by row; the last is for no parent
        is_kept[rows], is_kept[-1] = [match is not None for match in matches], True
        above = np.append(parents, -1)
        for _ in range(32):  # each time looks twice as far up
            is_kept, above = is_kept & is_kept[above], above[above]
            if (above < 0).all():
                return is_kept[rows]
        raise ValueError("an entity is its own ancestor")

    def fill(self, edits_win: bool, edited_variables: set[str]) -> None:
        world, data = self.world, self.data
        for record, captured in self._of_rows(data["captured"]):
            record.captured = dict(self.unpacker.value(captured))
        for record, silenced in self._of_rows(data["silenced"]):
            record.silenced = tuple(map(str, silenced))
        editor = EditApplier(self.game, self.matches, edits_win, edited_variables)
        for store in (store for store in world.stores.values() if store.group.count):
            for field, column in zip(store.spec.fields.values(), store.columns, strict=True):
                default = None if field.default is REQUIRED else field.default
                editor.declare(column, self._column(column, store.group.rows), default)
        for key, rows in variable_holders(list(self.matches)).items():
            editor.declare(world.columns[key], self._column(world.columns[key], rows), None)
        self._note_lost_columns()
        live = {key: set(rows) for key, rows in data["live"].items()}
        editor.apply(live, self.moves, self.matcher.moved)
        self._states()
        self._timers(edits_win)
        self._waits()
        self.arena.tweens.restore(self.unpacker.value(data["tweens"]), self.pace)

    def _note_lost_columns(self) -> None:
        """Variables, and the fields of plugins' components."""
        world, kept = self.world, variable_holders(list(self.matches))
        for key, (holder, _) in self.data["columns"].items():
            if holder == key:
                lost = np.setdiff1d(self.holders[key], kept.get(key, ())).tolist()
                labels = {record.archetype.label for record in map(self._record, lost) if record}
                for label in sorted(labels):
                    self.matcher.note(f"Dropped the variable '{key.split(':')[0]}' of '{label}'.")
            elif key not in world.columns:
                self.matcher.note(f"Dropped '{key}', which the game no longer has.")

    def _of_rows(self, entries: list[list[Any]]) -> list[tuple[Record, Any]]:
        return [(record, rest) for row, rest in entries if (record := self._record(row))]

    def _record(self, row: int) -> Record | None:
        record = self.world.records[row]
        return record if record in self.matches else None

    def _column(self, column: Column, wanted: Rows) -> Rows:
        """Gives the rows for which the save has no value that the column takes."""
        if column.key not in self.data["columns"]:
            return wanted
        holder, packed = self.data["columns"][column.key]
        rows, kind = self.holders[holder], column.kind
        is_wanted = np.zeros(len(self.world.records), bool)
        is_wanted[wanted] = True
        if "numbers" in packed:
            values = self.unpacker.value(packed["numbers"])
            if values.dtype != column.array.dtype:
                return wanted
            if isinstance(kind, Number):
                if not np.isfinite(values).all():
                    raise ValueError("a number is not finite")
                values = values.clip(kind.low, kind.high)
            is_taken = is_wanted[rows]
        else:
            palette, is_sound = np.empty(len(packed["palette"]), object), []
            for at, each in enumerate(packed["palette"]):
                with suppress(Invalid):
                    palette[at] = self.unpacker.stored(kind, each)
                    is_sound.append(at)
            picks = np.broadcast_to(self.unpacker.value(packed["picks"]), len(rows))
            values, is_taken = palette[picks], is_wanted[rows] & np.isin(picks, is_sound)
            if len(palette) < len(rows) and any(isinstance(v, list | dict) for v in palette):
                for at, value in enumerate(values):
                    values[at] = copied(value) if isinstance(value, list | dict) else value
        column.array[rows[is_taken]] = np.broadcast_to(values, len(rows))[is_taken]
        column.changed(rows[is_taken])
        is_wanted[rows[is_taken]] = False
        return np.flatnonzero(is_wanted)

    def _states(self) -> None:
        """One that has gone, or that the entity did not have before, is entered afresh."""
        world, numbers = self.world, self.game.program.catalog.states
        had = set(self.holders[STATE].tolist()) if STATE in self.holders else set()
        for record in (each for each in self.matches if each.archetype.states and each.alive):
            state = world.columns[STATE].cells[record.row]
            if state not in record.archetype.states:
                self.matcher.note(f"'{record.archetype.label}' has left '{state}', which has gone.")
                world.columns[STATE].put(record.row, next(iter(record.archetype.states)))
            elif record.row in had:
                world.states.cells[record.row] = numbers[state]

    def _owners(self, number: int, rows: list[int]) -> list[tuple[Record, Rule]]:
        """Those that still have a saved rule, each with that rule as it is now."""
        return [
            (record, self.matches[record].rules[number])
            for record in filter(None, map(self._record, rows))
            if record.alive and number in self.matches[record].rules
        ]

    def _timers(self, edits_win: bool) -> None:
        scheduler, pending = self.arena.scheduler, set()
        for tick, number, rows, remainders in self.data["timers"]:
            remainder_of = dict(zip(rows, map(_remainder, remainders), strict=True))
            for record, rule in self._owners(number, rows):
                if rule in self.matches[record].retimed:
                    pending.add((record, rule))
                else:
                    due, remainder = self._due(tick, remainder_of[record.row])
                    scheduler.timers[due][rule][record] = remainder
        for record, match in self.matches.items():
            for rule in match.retimed if record.alive else ():
                is_over = rule in match.rules.values() and (record, rule) not in pending
                is_on = rule.state in (0, self.world.states.cells[record.row])
                if is_on and (edits_win or rule.every or not is_over):
                    scheduler.start_timers(rule, [record])

    def _waits(self) -> None:
        scheduler = self.arena.scheduler
        for tick, number, row, held, remainder in self.data["waits"]:
            if not ((record := self._record(row)) and record.alive):
                continue
            other, event, local_values, (kinds, which, kept) = self.unpacker.value(held)
            rule = self.matches[record].rules.get(number)
            which = self.matcher.which_wait(number, rule, kinds, which) if rule else None
            if not (rule and (resume := wait_paths.resume_of(rule, kinds, which, kept))):
                text = f"A rule of '{record.archetype.label}' has ended, since its <wait> has gone."
                self.matcher.note(text, rule.origin if rule else None)
                continue
            run = Run(self.game, record, other, dict(event), dict(local_values))
            run.resume, (run.wake, run.remainder) = resume, self._due(tick, _remainder(remainder))
            if kinds[-1] != "tween" and resume[0] is not None:  # its deadline
                resume[0] = self._due(resume[0], remainder)[0]
            if rule in self.matches[record].rewritten:
                new_locals.add_to_waiting(run, rule)
            scheduler.suspend(rule, run)
        for number, rows in self.data["met"]:
            for record, rule in self._owners(number, rows):
                scheduler.met_by(rule.key)[record.row] = record.serial


def _components(match: Match, had: list[str]) -> list[str]:
    """Those that it is declared with now, with what it gained or lost in play."""
    if not had:  # the game or a scene
        return []
    declared = match.archetype.components
    kept = [name for name in declared if name in had or name not in match.components]
    return kept + [name for name in had if name not in declared and name not in match.components]
