"""Where entities are in the world, given that each is placed in its parent's terms."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.world.columns import Index, Rows, index_of

if TYPE_CHECKING:
    from engine.world.entities import Record
    from engine.world.world import World

_FEW = 12  # entities, up to which a loop is quicker than NumPy
_NO_SCALE = 1e-100  # one this small counts as 0, since dividing by it could overflow
_MIRRORS = np.array([1.0, -1.0])  # by `flip_x`


class Pose(NamedTuple):
    """Numbers for one entity, or arrays for many. `mirror` is -1 when flipped, and else 1."""

    x: Any
    y: Any
    angle: Any
    scale: Any
    mirror: Any

    def apply(self, x: Any, y: Any) -> tuple[Any, Any]:
        """A vector in this pose's terms, in the terms of what holds it."""
        cos, sin = self._turn()
        x, y = x * self.scale * self.mirror, y * self.scale
        return x * cos - y * sin, x * sin + y * cos

    def undo(self, x: float, y: float) -> tuple[float, float]:
        cos, sin = self._turn()
        scale = self.scale if self.scale > _NO_SCALE else math.inf
        return (x * cos + y * sin) * self.mirror / scale, (y * cos - x * sin) / scale

    def hold(self, child: "Pose") -> "Pose":
        x, y = self.apply(child.x, child.y)
        angle = self.angle + child.angle * self.mirror
        scale, mirror = self.scale * child.scale, self.mirror * child.mirror
        return Pose(self.x + x, self.y + y, angle, scale, mirror)

    def _turn(self) -> tuple[Any, Any]:
        library: Any = np if isinstance(self.angle, np.ndarray) else math
        radians = library.radians(self.angle)
        return library.cos(radians), library.sin(radians)


IDENTITY = Pose(0.0, 0.0, 0.0, 1.0, 1.0)


def _own_numbers(world: "World", row: int, rewind: float) -> tuple[Any, ...]:
    xs, ys, angles, scales, flips = world.pose_columns
    x, y, angle = xs.cells[row], ys.cells[row], angles.cells[row]
    if rewind:
        across, down, turn = world.steps
        x, y = x - across.cells[row] * rewind, y - down.cells[row] * rewind
        angle -= turn.cells[row] * rewind
    return x, y, angle, scales.cells[row], -1.0 if flips.cells[row] else 1.0


def _own(world: "World", at: Index, rewind: float) -> Pose:
    x, y, angle, scale, flip = [column.array[at] for column in world.pose_columns]
    if rewind:
        back = [step.array[at] for step in world.steps]
        across, down, turn = back if rewind == 1 else [step * rewind for step in back]
        x, y, angle = x - across, y - down, angle - turn
    return Pose(x, y, angle, scale, _MIRRORS.take(flip))


def own_pose(record: "Record") -> Pose:
    return Pose(*_own_numbers(record.world, record.row, 0))


def pose_of(record: "Record | None", rewind: float = 0) -> Pose:
    """The world pose, `rewind` of the way back through the last tick's motion."""
    return Pose(*_numbers_of(record, rewind))


def _numbers_of(record: "Record | None", rewind: float) -> tuple[Any, ...]:
    if record is None:
        return tuple(IDENTITY)
    world, row = record.world, record.row.__index__()
    pose = _own_numbers(world, row, rewind)
    while record := record.parent:
        x, y, angle, scale, mirror = outer = _own_numbers(world, record.row, rewind)
        if angle == 0 and scale == mirror == 1:  # as most parents are
            pose = x + pose[0], y + pose[1], *pose[2:]
        else:
            pose = tuple(Pose(*outer).hold(Pose(*pose)))
    return pose


def poses(world: "World", rows: Index, rewind: float = 0) -> Pose:
    """`pose_of` for many rows. The arrays may be the columns' own, so they are only for reading."""
    if world.nested.count and 0 < len(parents := world.parents.array[rows]) <= _FEW:
        if max(parents.tolist()) < 0:
            return _own(world, rows, rewind)
        listed = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        each = np.array([_numbers_of(world.records[row], rewind) for row in listed])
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

    def __init__(self, world: "World") -> None:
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


def ancestors(world: "World", rows: Index) -> list[tuple[Rows, Rows]]:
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


def places_of(world: "World", rows: Index) -> Any:
    """In the world, as complex numbers."""
    x, y = positions_of(world, rows)
    return x + 1j * y


def positions_of(world: "World", rows: Index) -> tuple[Any, Any]:
    """In the world. They may be the columns' own, so they are only for reading."""
    if world.nested.count and world.parents.array[rows].max(initial=-1) >= 0:
        return poses(world, rows)[:2]
    return world.pose_columns[0].array[rows], world.pose_columns[1].array[rows]


def in_parents_terms(world: "World", rows: Rows, vectors: Any) -> Any:
    """Complex vectors of the world, as each row's own `x` and `vx` would hold them."""
    parents = world.parents.array[rows]
    if len(nested := np.flatnonzero(parents >= 0)):
        pose, vectors = poses(world, parents[nested]), vectors.copy()
        own = vectors[nested] * np.exp(-1j * np.radians(pose.angle))
        scale = np.where(pose.scale > _NO_SCALE, pose.scale, np.inf)
        vectors[nested] = (own.real * pose.mirror + 1j * own.imag) / scale
    return vectors
