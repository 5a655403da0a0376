"""The lines of a running game's tree. They are stored as spans, and made only when in view."""

import bisect
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.panels.tree_parts import archetype_title, matches
from engine.world.columns import Rows
from engine.world.entities import Archetype, Record
from engine.world.world import World

_MIN_GROUP_SIZE = 4


class TreeRow(NamedTuple):
    title: str
    depth: int
    record: Record | None  # None for the line that stands for a group of siblings
    key: Hashable  # in `TreeRows.unfolded`. None if it has nothing to unfold.


class _RowSpan(NamedTuple):
    """Consecutive items of the tree: entities at one depth."""

    depth: int
    rows: Rows
    group: Hashable = None  # if set, the span is shown as a single item for all its rows


class _ArchetypeIndex:
    """Numbers the archetypes and caches each row's number, so that NumPy can group and filter."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.archetypes: dict[Archetype, int] = {}
        self._cache: Any = np.zeros((2, 0), int)  # by row: serial and number

    def archetype_numbers(self, rows: Rows) -> Any:
        world, known = self.world, self.archetypes
        if missing := len(world.records) - self._cache.shape[1]:
            self._cache = np.pad(self._cache, ((0, 0), (0, missing)), constant_values=-1)
        new = rows[self._cache[0, rows] != world.serials.array[rows]]
        self._cache[0, new] = world.serials.array[new]
        found = (world.records[row].archetype for row in new.tolist())
        self._cache[1, new] = [known.setdefault(each, len(known)) for each in found]
        return self._cache[1, rows]

    def label_numbers(self, rows: Rows) -> Any:
        """A number for each row, equal for rows that have the same label."""
        numbers, labels = self.archetype_numbers(rows), dict[str, int]()
        label_numbers = [
            labels.setdefault(archetype_title(each), len(labels)) for each in self.archetypes
        ]
        return np.array(label_numbers, int)[numbers]

    def matching(self, rows: Rows, query: str) -> Rows:
        if query.startswith("#") and query[1:].isdecimal():
            return rows[self.world.serials.array[rows] == float(query[1:])]  # type: ignore[no-any-return]
        numbers = self.archetype_numbers(rows)
        is_match = np.array([matches(each, query.split()) for each in self.archetypes], bool)
        return rows[is_match[numbers]]  # type: ignore[no-any-return]


class TreeRows:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self._index = _ArchetypeIndex(game.world)
        self.unfolded: set[Hashable] = set()  # the unfolded entities' serials, and groups' keys
        self._spans: list[_RowSpan] = []
        self._starts = [0]  # each span's first item, and then the total
        self._query = ""
        self._version: object = None

    def refresh(self, query: str) -> None:
        world, self._query = self.game.world, query.strip().lower()
        if self._index.world is not world:
            self._index = _ArchetypeIndex(world)
        changes = world.transform.group.version, world.parents.version
        if (version := (world, changes, self._query, frozenset(self.unfolded))) != self._version:
            self._version, self._spans, self._starts = version, [], [0]
            rows = world.transform.group.rows
            if self._query:
                self._add_siblings(self._index.matching(rows, self._query), 0, None)
            else:
                self._add_siblings(rows[world.parents.array[rows] < 0], 0, None)

    def _add(self, span: _RowSpan) -> None:
        self._spans.append(span)
        self._starts.append(self._starts[-1] + (1 if span.group else len(span.rows)))

    def _add_siblings(self, rows: Rows, depth: int, parent: int | None) -> None:
        """Adds the spans for some siblings. Many that have the same label fold into a group."""
        if not len(rows):
            return
        label_numbers = self._index.label_numbers(rows)
        order = np.argsort(label_numbers, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(label_numbers[order])) + 1)
        for members in (rows[each] for each in sorted(groups, key=lambda each: each[0])):
            if len(members) < _MIN_GROUP_SIZE:
                self._add_entities(members, depth)
                continue
            group = parent, archetype_title(self.game.world.records[members[0]].archetype)
            self._add(_RowSpan(depth, members, group))
            if group in self.unfolded:
                self._add_entities(members, depth + 1)

    def _add_entities(self, rows: Rows, depth: int) -> None:
        """Adds one span, split wherever an unfolded entity's children go."""
        world, start = self.game.world, 0
        opened = [each for each in self.unfolded if isinstance(each, int)]
        for at in np.flatnonzero(np.isin(world.serials.array[rows], opened)) if opened else ():
            record = world.records[rows[at]]
            self._add(_RowSpan(depth, rows[start : at + 1]))
            children = [child.row for child in record.children or () if child.alive]
            self._add_siblings(np.array(children, np.intp), depth + 1, record.serial)
            start = int(at) + 1
        self._add(_RowSpan(depth, rows[start:]))

    def reveal(self, record: Record) -> int:
        """Unfolds an entity's ancestors, and returns the index of its line."""
        for each in record.self_and_ancestors():
            parent = each.parent.serial if each.parent else None
            self.unfolded |= {parent, (parent, archetype_title(each.archetype))}
        self.refresh(self._query)
        for span, start in zip(self._spans, self._starts, strict=False):
            if not span.group and len(found := np.flatnonzero(span.rows == record.row)):
                return start + int(found[0])
        return 0

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: int) -> TreeRow:
        number = bisect.bisect_right(self._starts, at) - 1
        depth, rows, group = self._spans[number]
        record = self.game.world.records[rows[at - self._starts[number]]]
        title = archetype_title(record.archetype)
        if group:
            return TreeRow(f"{len(rows):,} × {title}", depth, None, group)  # noqa: RUF001
        title = record.archetype.name or f"{title} #{record.serial}"
        return TreeRow(title, depth, record, record.serial if record.children else None)
