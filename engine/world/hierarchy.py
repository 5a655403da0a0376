"""Where entities are in the world, given that each is placed in its parent's terms."""

from functools import partial
from typing import Any

import numpy as np

from engine.geometry.pose import NO_SCALE, Pose
from engine.world.columns import Index, Rows, index_of
from engine.world.entities import pose_numbers
from engine.world.world import World

_FEW = 12  # entities, up to which a loop is quicker than NumPy
_MIRRORS = np.array([1.0, -1.0])  # by `flip_x`


def _own(world: World, at: Index, rewind: float) -> Pose:
    x, y, angle, scale, flip = [column.array[at] for column in world.pose_columns]
    if rewind:
        back = [step.array[at] for step in world.steps]
        across, down, turn = back if rewind == 1 else [step * rewind for step in back]
        x, y, angle = x - across, y - down, angle - turn
    return Pose(x, y, angle, scale, _MIRRORS.take(flip))


def poses(world: World, rows: Index, rewind: float = 0) -> Pose:
    """`pose_of` for many rows. The arrays may be the columns' own, so they are only for reading."""
    if world.nested.count and 0 < len(parents := world.parents.array[rows]) <= _FEW:
        if max(parents.tolist()) < 0:
            return _own(world, rows, rewind)
        listed = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        each = np.array([pose_numbers(world.records[row], rewind) for row in listed])
        return Pose(each[:, 0], each[:, 1], each[:, 2], each[:, 3], each[:, 4])
    pose, generations = _own(world, rows, rewind), ancestors(world, rows)
    if generations:
        pose = Pose(*map(np.array, pose))
    for nested, parents in generations:
        held = _own(world, parents, rewind).hold(Pose(*(part[nested] for part in pose)))
        for part, values in zip(pose, held, strict=True):
            part[nested] = values
    return pose


class NestedPoses:
    """The world poses of all nested entities, each from its parent's, so depth costs nothing."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._version: object = None
        self._kin: Index = slice(0)  # the rows that have a parent or a child
        self._nested = np.zeros(0, np.intp)  # by place among those, as are the generations
        self._generations: list[tuple[Rows, Rows]] = []  # each, and its parents

    def poses(self, rewind: float = 0) -> Pose:
        world, rows = self.world, self.world.nested.rows
        if len(rows) <= _FEW:
            return poses(world, rows, rewind)
        if self._version != (version := (world.nested.version, world.parents.version)):
            self._arrange(rows)
            self._version = version
        kin = np.array(_own(world, self._kin, rewind))
        for level, parents in self._generations:
            kin[:, level] = Pose(*kin.take(parents, 1)).hold(Pose(*kin.take(level, 1)))
        return Pose(*kin.take(self._nested, 1))

    def _arrange(self, rows: Rows) -> None:
        parents, depths = self.world.parents.array[rows], np.zeros(len(rows), int)
        for nested, _ in ancestors(self.world, rows):
            depths[nested] += 1
        is_kin = np.zeros(len(self.world.records), bool)
        is_kin[rows] = is_kin[parents] = True
        kin, places = np.flatnonzero(is_kin), np.empty(len(is_kin), np.intp)
        places[kin] = np.arange(len(kin))
        self._kin, self._nested, above = index_of(kin), places[rows], places[parents]
        levels = (np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1))
        self._generations = [(self._nested[level], above[level]) for level in levels]


def ancestors(world: World, rows: Index) -> list[tuple[Rows, Rows]]:
    """For each generation upwards: which of `rows` have such an ancestor, and its row."""
    if not world.nested.count:
        return []
    return world.ancestries.get(rows, world.parents.version, partial(_climb, world.parents.array))


def _climb(parent_of: Any, rows: Index) -> list[tuple[Rows, Rows]]:
    generations, parents = [], parent_of[rows]
    nested = np.arange(len(parents))
    while len(further := (parents >= 0).nonzero()[0]):
        nested, parents = nested[further], parents[further]
        generations.append((nested, parents))
        parents = parent_of[parents]
    return generations


def places_of(world: World, rows: Index) -> Any:
    """In the world, as complex numbers."""
    x, y = positions_of(world, rows)
    return x + 1j * y


def positions_of(world: World, rows: Index) -> tuple[Any, Any]:
    """In the world. They may be the columns' own, so they are only for reading."""
    if world.nested.count and world.parents.array[rows].max(initial=-1) >= 0:
        return poses(world, rows)[:2]
    return world.pose_columns[0].array[rows], world.pose_columns[1].array[rows]


def in_parents_terms(world: World, rows: Rows, vectors: Any) -> Any:
    """Complex vectors of the world, as each row's own `x` and `vx` would hold them."""
    parents = world.parents.array[rows]
    if len(nested := np.flatnonzero(parents >= 0)):
        pose, vectors = poses(world, parents[nested]), vectors.copy()
        own = vectors[nested] * np.exp(-1j * np.radians(pose.angle))
        scale = np.where(pose.scale > NO_SCALE, pose.scale, np.inf)
        vectors[nested] = (own.real * pose.mirror + 1j * own.imag) / scale
    return vectors
