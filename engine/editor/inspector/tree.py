"""The entity tree. It is held as runs of rows, and a line is made only when it is in view."""

import bisect
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.inspector.panel import DIM, Line
from engine.editor.inspector.selection import Selection
from engine.world.columns import Rows
from engine.world.entities import Archetype, Record
from engine.world.world import World

_FEWEST_GROUPED = 4
_OWNERS = ("game", "scene")


class _Run(NamedTuple):
    depth: int
    rows: Rows
    group: Hashable = None  # if so, it is one line that stands for them all


def _label(archetype: Archetype) -> str:
    """What has no name or template goes by its components."""
    if archetype.name or archetype.label != "entity":
        return archetype.name or archetype.label
    return " ".join(f"<{name}>" for name in archetype.components[1:3]) or archetype.label


class _Census:
    """Each row's archetype as a number, looked up once for each entity."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.archetypes: dict[Archetype, int] = {}
        self._known: Any = np.zeros((2, 0), int)  # by row: serial and number

    def numbers(self, rows: Rows) -> Any:
        world, known = self.world, self.archetypes
        if lack := len(world.records) - self._known.shape[1]:
            self._known = np.pad(self._known, ((0, 0), (0, lack)), constant_values=-1)
        new = rows[self._known[0, rows] != world.serials.array[rows]]
        self._known[0, new] = world.serials.array[new]
        found = (world.records[row].archetype for row in new.tolist())
        self._known[1, new] = [known.setdefault(each, len(known)) for each in found]
        return self._known[1, rows]

    def likenesses(self, rows: Rows) -> Any:
        """Equal for those of one name or template."""
        numbers, labels = self.numbers(rows), dict[str, int]()
        likes = [labels.setdefault(_label(each), len(labels)) for each in self.archetypes]
        return np.array(likes, int)[numbers]

    def matching(self, rows: Rows, word: str) -> Rows:
        if word.startswith("#") and word[1:].isdecimal():
            return rows[self.world.serials.array[rows] == float(word[1:])]  # type: ignore[no-any-return]
        numbers = self.numbers(rows)
        names = ((each.label, *each.selectors, *each.components[1:]) for each in self.archetypes)
        matches = np.array([any(word in name.lower() for name in each) for each in names], bool)
        return rows[matches[numbers]]  # type: ignore[no-any-return]


class Tree(Sequence[Line]):
    def __init__(self, game: WindowlessGame, selection: Selection) -> None:
        self.game, self.selection = game, selection
        self._census = _Census(game.world)
        self._open: set[Hashable] = set()  # serials, and groups
        self._runs: list[_Run] = []
        self._starts = [len(_OWNERS)]  # each run's first line, and then the end
        self._word = ""
        self._version: object = None

    def refresh(self, word: str) -> None:
        world, self._word = self.game.world, word.strip().lower()
        if self._census.world is not world:
            self._census = _Census(world)
        changes = world.transform.group.version, world.parents.version
        if (version := (world, changes, self._word, frozenset(self._open))) != self._version:
            self._version, self._runs, self._starts = version, [], [len(_OWNERS)]
            rows = world.transform.group.rows
            if self._word:
                self._add_siblings(self._census.matching(rows, self._word), 1, None)
            else:
                self._add_siblings(rows[world.parents.array[rows] < 0], 1, None)

    def _add(self, run: _Run) -> None:
        self._runs.append(run)
        self._starts.append(self._starts[-1] + (1 if run.group else len(run.rows)))

    def _add_siblings(self, rows: Rows, depth: int, parent: int | None) -> None:
        if not len(rows):
            return
        likes = self._census.likenesses(rows)
        order = np.argsort(likes, kind="stable")
        alike = np.split(order, np.flatnonzero(np.diff(likes[order])) + 1)
        for members in (rows[each] for each in sorted(alike, key=lambda each: each[0])):
            if len(members) < _FEWEST_GROUPED:
                self._add_entities(members, depth)
                continue
            group = parent, _label(self.game.world.records[members[0]].archetype)
            self._add(_Run(depth, members, group))
            if group in self._open:
                self._add_entities(members, depth + 1)

    def _add_entities(self, rows: Rows, depth: int) -> None:
        world, start = self.game.world, 0
        opened = [each for each in self._open if isinstance(each, int)]
        for at in np.flatnonzero(np.isin(world.serials.array[rows], opened)) if opened else ():
            record = world.records[rows[at]]
            self._add(_Run(depth, rows[start : at + 1]))
            children = [child.row for child in record.children or () if child.alive]
            self._add_siblings(np.array(children, np.intp), depth + 1, record.serial)
            start = int(at) + 1
        self._add(_Run(depth, rows[start:]))

    def reveal(self, record: Record) -> int:
        """Opens all that it is in, and gives its line."""
        for each in record.lineage():
            parent = each.parent.serial if each.parent else None
            self._open |= {parent, (parent, _label(each.archetype))}
        self.refresh(self._word)
        for run, start in zip(self._runs, self._starts, strict=False):
            if not run.group and len(found := np.flatnonzero(run.rows == record.row)):
                return start + int(found[0])
        return 0

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        selection = self.selection
        if at < len(_OWNERS):
            owner = _OWNERS[at]
            return Line(
                f"scene {self.game.scene}" if at else owner,
                third=f"{self.game.world.transform.group.count:,} entities" if at else "",
                depth=1,
                is_chosen=selection.chosen == owner,
                click=partial(selection.choose, owner),
            )
        number = bisect.bisect_right(self._starts, at) - 1
        depth, rows, group = self._runs[number]
        record = self.game.world.records[rows[at - self._starts[number]]]
        if group:
            return Line(
                f"{len(rows):,} × {_label(record.archetype)}",  # noqa: RUF001
                ink=DIM,
                depth=depth,
                is_open=group in self._open,
                click=partial(self._toggle, group),
            )
        return Line(
            record.archetype.name or f"{_label(record.archetype)} #{record.serial}",
            third=record.archetype.origin.brief if record.archetype.origin else "",
            depth=depth,
            is_open=record.serial in self._open if record.children else None,
            is_chosen=record is selection.chosen,
            click=partial(self._click, record),
        )

    def _toggle(self, key: Hashable) -> None:
        self._open ^= {key}

    def _click(self, record: Record) -> None:
        """The first click on an open one only chooses it."""
        if record.children and (record is self.selection.chosen or record.serial not in self._open):
            self._toggle(record.serial)
        self.selection.choose(record)
