"""The entity tree. It is stored as spans of rows, and list items are made only when in view."""

import bisect
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.inspector.panel import DIM, ListItem
from engine.editor.inspector.selection import Selection
from engine.world.columns import Rows
from engine.world.entities import Archetype, Record
from engine.world.world import World

_MIN_GROUP_SIZE = 4
_FIXED_ITEMS = ("game", "scene")


class _RowSpan(NamedTuple):
    """Consecutive items of the tree: entities at one depth."""

    depth: int
    rows: Rows
    group: Hashable = None  # if set, the span is shown as a single item for all its rows


def _label(archetype: Archetype) -> str:
    """An entity with no name or template is labelled by its components."""
    if archetype.name or archetype.label != "entity":
        return archetype.name or archetype.label
    return " ".join(f"<{name}>" for name in archetype.components[1:3]) or archetype.label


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
        label_numbers = [labels.setdefault(_label(each), len(labels)) for each in self.archetypes]
        return np.array(label_numbers, int)[numbers]

    def matching(self, rows: Rows, query: str) -> Rows:
        if query.startswith("#") and query[1:].isdecimal():
            return rows[self.world.serials.array[rows] == float(query[1:])]  # type: ignore[no-any-return]
        numbers = self.archetype_numbers(rows)
        names = ((each.label, *each.selectors, *each.components[1:]) for each in self.archetypes)
        matches = np.array([any(query in name.lower() for name in each) for each in names], bool)
        return rows[matches[numbers]]  # type: ignore[no-any-return]


class EntityTree(Sequence[ListItem]):
    def __init__(self, game: WindowlessGame, selection: Selection) -> None:
        self.game, self.selection = game, selection
        self._index = _ArchetypeIndex(game.world)
        self._open: set[Hashable] = set()  # the unfolded entities' serials, and groups' keys
        self._spans: list[_RowSpan] = []
        self._starts = [len(_FIXED_ITEMS)]  # each span's first item, and then the total
        self._query = ""
        self._version: object = None

    def refresh(self, query: str) -> None:
        world, self._query = self.game.world, query.strip().lower()
        if self._index.world is not world:
            self._index = _ArchetypeIndex(world)
        changes = world.transform.group.version, world.parents.version
        if (version := (world, changes, self._query, frozenset(self._open))) != self._version:
            self._version, self._spans, self._starts = version, [], [len(_FIXED_ITEMS)]
            rows = world.transform.group.rows
            if self._query:
                self._add_siblings(self._index.matching(rows, self._query), 1, None)
            else:
                self._add_siblings(rows[world.parents.array[rows] < 0], 1, None)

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
            group = parent, _label(self.game.world.records[members[0]].archetype)
            self._add(_RowSpan(depth, members, group))
            if group in self._open:
                self._add_entities(members, depth + 1)

    def _add_entities(self, rows: Rows, depth: int) -> None:
        """Adds one span, split wherever an unfolded entity's children go."""
        world, start = self.game.world, 0
        opened = [each for each in self._open if isinstance(each, int)]
        for at in np.flatnonzero(np.isin(world.serials.array[rows], opened)) if opened else ():
            record = world.records[rows[at]]
            self._add(_RowSpan(depth, rows[start : at + 1]))
            children = [child.row for child in record.children or () if child.alive]
            self._add_siblings(np.array(children, np.intp), depth + 1, record.serial)
            start = int(at) + 1
        self._add(_RowSpan(depth, rows[start:]))

    def reveal(self, record: Record) -> int:
        """Unfolds an entity's ancestors, and returns the index of its item."""
        for each in record.self_and_ancestors():
            parent = each.parent.serial if each.parent else None
            self._open |= {parent, (parent, _label(each.archetype))}
        self.refresh(self._query)
        for span, start in zip(self._spans, self._starts, strict=False):
            if not span.group and len(found := np.flatnonzero(span.rows == record.row)):
                return start + int(found[0])
        return 0

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        selection = self.selection
        if at < len(_FIXED_ITEMS):
            owner = _FIXED_ITEMS[at]
            return ListItem(
                f"scene {self.game.scene}" if at else owner,
                detail=f"{self.game.world.transform.group.count:,} entities" if at else "",
                depth=1,
                is_selected=selection.selected == owner,
                click=partial(selection.select, owner),
            )
        number = bisect.bisect_right(self._starts, at) - 1
        depth, rows, group = self._spans[number]
        record = self.game.world.records[rows[at - self._starts[number]]]
        if group:
            return ListItem(
                f"{len(rows):,} × {_label(record.archetype)}",  # noqa: RUF001
                color=DIM,
                depth=depth,
                is_open=group in self._open,
                click=partial(self._toggle, group),
            )
        return ListItem(
            record.archetype.name or f"{_label(record.archetype)} #{record.serial}",
            detail=record.archetype.origin.brief if record.archetype.origin else "",
            depth=depth,
            is_open=record.serial in self._open if record.children else None,
            is_selected=record is selection.selected,
            click=partial(self._click, record),
        )

    def _toggle(self, key: Hashable) -> None:
        self._open ^= {key}

    def _click(self, record: Record) -> None:
        """The first click on an unfolded entity only selects it. The second folds it."""
        if record.children and (
            record is self.selection.selected or record.serial not in self._open
        ):
            self._toggle(record.serial)
        self.selection.select(record)
