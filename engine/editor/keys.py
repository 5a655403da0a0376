"""Names an entity so that it can be found again when its scene has been rebuilt."""

import operator
from collections import Counter
from difflib import SequenceMatcher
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
        self._moves: dict[Source, list[int] | None] = {}

    def successor(self, old_index: "EntityIndex", old: Record) -> Record | None:
        """The entity here that stands for one of an earlier version of the game."""
        if old not in old_index.keys:
            return None
        (path, index), copy = old_index.keys[old]
        if path not in self.sources:
            return None
        source = old_index.sources[path]
        if source not in self._moves:
            self._moves[source] = _element_moves(source, self.sources[path])
        moves = self._moves[source]
        return self.records.get(EntityKey((path, index if moves is None else moves[index]), copy))


def _element_moves(old: Source, new: Source) -> list[int] | None:
    """For each element of a file, its index in a new version, or -1. None if all are the same."""
    if not (isinstance(old, XmlFile) and isinstance(new, XmlFile)) or old.text == new.text:
        return None
    old_tags, new_tags = (
        [file.text[span.start : span.content_start].rstrip("/>") for span in file.spans]
        for file in (old, new)
    )
    # Most edits are in one place, and comparing only that is far quicker.
    first = _equal_count(old_tags, new_tags)
    same_end = _equal_count(old_tags[first:][::-1], new_tags[first:][::-1])
    before, after = (tags[first : len(tags) - same_end] for tags in (old_tags, new_tags))
    moves = list(range(first))
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        kept = range(first + new_start, first + new_end)[: end - start]
        moves += [*kept, *[-1] * (end - start - len(kept))]
    return [*moves, *range(len(new_tags) - same_end, len(new_tags))]


def _equal_count(one: list[str], other: list[str]) -> int:
    """How many items are equal, from the start."""
    return sum(takewhile(bool, map(operator.eq, one, other)))
