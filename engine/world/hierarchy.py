"""World positions and poses of many entities, from the local values that their columns hold."""

from functools import partial
from typing import Any

import numpy as np

from engine.geometry.pose import NO_SCALE, Pose
from engine.geometry.vectors import vectors
from engine.world.columns import Index, Rows, index_of
from engine.world.entities import pose_tuple
from engine.world.world import World

LOOP_LIMIT = 12  # up to this many entities, a Python loop is faster than NumPy
_MIRRORS = np.array([1.0, -1.0])  # by `flip_x`


def _local_poses(world: World, at: Index, rewind: float) -> Pose:
    x, y, angle, scale, flip = [column.array[at] for column in world.pose_columns]
    if rewind:
        deltas = [step.array[at] for step in world.pose_deltas]
        dx, dy, dangle = deltas if rewind == 1 else [step * rewind for step in deltas]
        x, y, angle = x - dx, y - dy, angle - dangle
    return Pose(x, y, angle, scale, _MIRRORS.take(flip))


def poses(world: World, rows: Index, rewind: float = 0) -> Pose:
    """`pose_of` for many rows. Do not write to the arrays: they may be views of the columns."""
    if world.nested.count and 0 < len(parents := world.parents.array[rows]) <= LOOP_LIMIT:
        if max(parents.tolist()) < 0:
            return _local_poses(world, rows, rewind)
        row_list = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        table = np.array([pose_tuple(world.records[row], rewind) for row in row_list])
        return Pose(table[:, 0], table[:, 1], table[:, 2], table[:, 3], table[:, 4])
    pose, levels = _local_poses(world, rows, rewind), ancestors(world, rows)
    if levels and isinstance(rows, slice):
        pose = Pose(*map(np.array, pose))
    for nested, parents in levels:
        _compose_into(pose, nested, _local_poses(world, parents, rewind))
    return pose


def _compose_into(pose: Pose, nested: Any, parents: Pose) -> None:
    """Takes the poses at the indices `nested` from their parents' space to the space above."""
    if np.count_nonzero(parents.angle) or np.count_nonzero(parents.scale * parents.mirror != 1):
        composed = parents.compose(Pose(*[array[nested] for array in pose]))
        for array, values in zip(pose, composed, strict=True):
            array[nested] = values
    else:  # the usual case: the parents only translate
        pose.x[nested] += parents.x
        pose.y[nested] += parents.y


class NestedPoses:
    """The world poses of all child entities, computed one level at a time from the top."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._version: object = None
        self._tree_rows: Index = slice(0)  # the rows that have a parent or a child
        self._nested = np.zeros(0, np.intp)  # the children, as indices into `_tree_rows`
        self._levels: list[tuple[Rows, Rows]] = []  # by depth: children and parents, as indices

    def poses(self, rewind: float = 0) -> Pose:
        world, rows = self.world, self.world.nested.rows
        if len(rows) <= LOOP_LIMIT:
            return poses(world, rows, rewind)
        if self._version != world.nested.version:  # which `reparent` changes too
            self._sort_by_depth(rows)
            self._version = world.nested.version
        tree = np.array(_local_poses(world, self._tree_rows, rewind))
        pose = Pose(*tree)
        for level, parents in self._levels:
            _compose_into(pose, level, Pose(*tree.take(parents, 1)))
        return Pose(*tree.take(self._nested, 1))

    def _sort_by_depth(self, rows: Rows) -> None:
        parents, depths = self.world.parents.array[rows], np.zeros(len(rows), int)
        for nested, _ in ancestors(self.world, rows):
            depths[nested] += 1
        in_tree = np.zeros(len(self.world.records), bool)
        in_tree[rows] = in_tree[parents] = True
        tree, positions = np.flatnonzero(in_tree), np.empty(len(in_tree), np.intp)
        positions[tree] = np.arange(len(tree))
        self._tree_rows, self._nested = index_of(tree), positions[rows]
        parent_positions = positions[parents]
        levels = (np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1))
        self._levels = [(self._nested[level], parent_positions[level]) for level in levels]


def ancestors(world: World, rows: Index) -> list[tuple[Rows, Rows]]:
    """For each generation upwards: which of `rows` have such an ancestor, and those ancestors."""
    if not world.nested.count:
        return []
    return world.ancestor_cache.get(
        rows, world.parents.version, partial(_climb, world.parents.array)
    )


def _climb(parent_of: Any, rows: Index) -> list[tuple[Rows, Rows]]:
    levels, parents = [], parent_of[rows]
    nested = np.arange(len(parents))
    while len(has_parent := (parents >= 0).nonzero()[0]):
        nested, parents = nested[has_parent], parents[has_parent]
        levels.append((nested, parents))
        parents = parent_of[parents]
    return levels


def complex_positions(world: World, rows: Index) -> Any:
    """World positions as `x + y * 1j`."""
    return vectors(*positions_of(world, rows))


def positions_of(world: World, rows: Index) -> tuple[Any, Any]:
    """World x and y. Do not write to the arrays: they may be views of the columns."""
    if world.nested.count and world.parents.array[rows].max(initial=-1) >= 0:
        return poses(world, rows)[:2]
    return world.pose_columns[0].array[rows], world.pose_columns[1].array[rows]


def indices_in(world: World, rows: Rows, wanted: Rows) -> Any:
    """The index in `rows` of each wanted row, or -1."""
    by_row = np.full(len(world.records) + 1, -1)  # the last is for a wanted row of -1
    by_row[rows] = np.arange(len(rows))
    return by_row[wanted]


def to_parent_space(world: World, rows: Rows, offsets: Any) -> Any:
    """Converts complex vectors from world space to the space of each row's parent."""
    parents = world.parents.array[rows]
    if len(nested := (parents >= 0).nonzero()[0]):
        pose, offsets = poses(world, parents[nested]), offsets.copy()
        local = offsets[nested] * np.exp(-1j * np.radians(pose.angle))
        scale = np.where(pose.scale > NO_SCALE, pose.scale, np.inf)
        offsets[nested] = (local.real * pose.mirror + 1j * local.imag) / scale
    return offsets
