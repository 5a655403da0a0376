"""An object of an SVG level can be several entities, such as a fill and a stroke.

The first of them stands for the object, and the rest are its *pieces*.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from engine.editor.keys import definition_of
from engine.editor.sources.svg.source import SvgSource, placement_of
from engine.features.importers.levels.placement import Placement
from engine.world.entities import Record, pose_of
from engine.world.world import World


class SvgObjects:
    def __init__(self, world: World) -> None:
        self.sources: dict[Record, SvgSource] = {}
        self.owners: dict[Record, Record] = {}  # by piece
        self.pieces: dict[Record, list[Record]] = {}  # less the children, which move with it
        rows = world.transform.group.tolist()
        # By row, in the entity's own space. Plain terrain has its origin at the level's.
        self.pivots: Any = np.zeros(max(rows, default=0) + 1, complex)
        firsts: dict[Placement, Record] = {}
        for record in map(world.records.__getitem__, rows):
            if (definition := definition_of(record)) is None:
                continue
            if placement := placement_of(definition):
                source = self.sources[record] = SvgSource(definition, placement)
                self.pivots[record.row] = source.pivot
                if (first := firsts.setdefault(placement, record)) is not record:
                    self.owners[record] = first
                    self.pieces.setdefault(first, []).append(record)
            elif record.parent and definition.node.origin.source.path.suffix.lower() == ".svg":
                self.owners[record] = self.owners.get(record.parent, record.parent)


@lru_cache(maxsize=1)
def _objects(world: World, version: int) -> SvgObjects:
    return SvgObjects(world)


def objects_in(world: World) -> SvgObjects:
    return _objects(world, world.transform.group.version)


def whole_of(record: Record) -> Record:
    return objects_in(record.world).owners.get(record, record)


def with_pieces(record: Record) -> list[Record]:
    return [record, *objects_in(record.world).pieces.get(record, ())]


def local_pivot(record: Record) -> complex:
    """The point about which an entity turns and scales, in its own space."""
    return complex(objects_in(record.world).pivots[record.row])


def world_pivot(record: Record) -> complex:
    pose, pivot = pose_of(record), local_pivot(record)
    return complex(pose.x, pose.y) + complex(*pose.apply(pivot.real, pivot.imag))


def show_value(record: Record, name: str, value: Any) -> None:
    """Sets a column in memory. The pieces follow, and a turn or a scaling keeps the pivot still."""
    if (column := record.column(name)) is None:
        return
    if name in ("x", "y"):
        for each in with_pieces(record)[1:]:
            column.put(each.row, column.cells[each.row] + value - column.cells[record.row])
    elif name in ("angle", "scale") and local_pivot(record):
        columns, centre = record.world.columns, world_pivot(record)
        for each in filter(local_pivot, with_pieces(record)):
            column.put(each.row, value)
            shift = centre - world_pivot(each)
            for axis, by in (("x", shift.real), ("y", shift.imag)):
                columns[axis].put(each.row, columns[axis].cells[each.row] + by)
    column.put(record.row, value)
