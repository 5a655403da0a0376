"""Names an entity so that it can be found again when its scene has been rebuilt."""

import operator
from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from engine.compiler.inheritance import Definition
from engine.document import XmlFile
from engine.editor.edits import Address, address_of
from engine.errors import Source
from engine.world.entities import Record
from engine.world.world import World


class EntityKey(NamedTuple):
    address: Address  # of its element
    copy: int  # one element can make many entities, in a <repeat> or a template


def definition_of(record: Record) -> Definition | None:
    """None for an entity that a plugin made with esper."""
    return getattr(record.archetype, "definition", None)


class EntityIndex:
    """The entities of a world that an element made, and their keys."""

    def __init__(self, world: World) -> None:
        self.keys: dict[Record, EntityKey] = {}
        self.sources: dict[Path, Source] = {}
        paths: dict[Source, Path] = {}
        self.counts = counts = Counter[Address]()  # the entities that each element has made
        for record in map(world.records.__getitem__, world.transform.group.tolist()):
            if definition := definition_of(record):
                origin = definition.node.origin
                if origin.source not in paths:
                    paths[origin.source] = address_of(origin)[0]
                    self.sources[paths[origin.source]] = origin.source
                address = paths[origin.source], origin.index
                self.keys[record] = EntityKey(address, counts[address])
                counts[address] += 1
        self.records = {key: record for record, key in self.keys.items()}
        self._shifts: dict[Source, tuple[int, int, int]] = {}

    def successor(self, old_index: "EntityIndex", old: Record) -> Record | None:
        """The entity here that stands for one of an earlier version of the game."""
        if old not in old_index.keys:
            return None
        (path, index), copy = old_index.keys[old]
        if path not in self.sources:
            return None
        source = old_index.sources[path]
        if source not in self._shifts:
            self._shifts[source] = _changed_elements(source, self.sources[path])
        first, stop, added = self._shifts[source]
        if not first <= index < stop or not added:
            return self.records.get(EntityKey((path, index + added * (index >= stop)), copy))
        name = old.archetype.name
        return next((each for each in self.keys if name and each.archetype.name == name), None)


def _changed_elements(old: Source, new: Source) -> tuple[int, int, int]:
    """The range of elements from the first change to the last, and how many have been added."""
    if not (isinstance(old, XmlFile) and isinstance(new, XmlFile)) or old.text == new.text:
        return 0, 0, 0
    if not (added := len(new.spans) - len(old.spans)):
        return 0, 0, 0
    old_tags, new_tags = (
        [file.text[span.start : span.content_start].rstrip("/>") for span in file.spans]
        for file in (old, new)
    )
    first = _equal_count(old_tags, new_tags)
    same_end = _equal_count(old_tags[first:][::-1], new_tags[first:][::-1])
    return first, len(old_tags) - same_end, added


def _equal_count(one: list[str], other: list[str]) -> int:
    """How many items are equal, from the start."""
    return sum(takewhile(bool, map(operator.eq, one, other)))
