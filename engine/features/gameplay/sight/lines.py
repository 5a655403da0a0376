"""Whether lines are clear, for many at once. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.graphics.lighting.casters import Casters, cross
from engine.geometry.boxes import overlaps
from engine.runtime.scene import SceneInstance

_BLOCK = 512  # px; terrain's edges are gathered, and kept, in squares of this side
_MOST_BLOCKS = 4096


def boxes_of(starts: Any, ends: Any) -> Any:
    first, last = (np.array([each.real, each.imag], np.float32) for each in (starts, ends))
    return np.concatenate([np.minimum(first, last) - 0.01, np.maximum(first, last) + 0.01])


def boxes_around(places: Any, reaches: Any) -> Any:
    x, y, reaches = places.real, places.imag, reaches + 0.01
    return np.array([x - reaches, y - reaches, x + reaches, y + reaches], np.float32)


class Walls:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.casters = scene.world, scene.resource(Casters)
        self._blocks: dict[tuple[int, int], Any] = {}
        self._version = -1
        self._last: tuple[object, list[Any]] = None, []  # some blocks' keys, and their edges

    def _block(self, i: int, j: int) -> Any:
        if (i, j) not in self._blocks:  # cells lie a little off whole pixels, and so must this
            self._blocks[i, j] = self.casters.terrain_edges(
                tuple(np.add((i, j) * 2, (0.1, 0.1, 0.9, 0.9)) * _BLOCK)
            )
        return self._blocks[i, j]

    def around(self, boxes: Any) -> tuple[Any, Any, Any]:
        """The starts and ends of all edges that may reach into some boxes, and whose they are."""
        if self.casters.terrain_version != self._version:
            self._blocks, self._version = {}, self.casters.terrain_version
            self._last = None, []
        bounds = *boxes[:2].min(axis=1).tolist(), *boxes[2:].max(axis=1).tolist()
        low, high = (np.floor((boxes[:2] - 1) / _BLOCK), np.floor(boxes[2:] / _BLOCK))
        across, down = high - low + 1
        if (across * down).max() > _MOST_BLOCKS:
            fixed = [self.casters.terrain_edges(bounds)]
        else:
            spans = set(zip(*np.concatenate([low, high]).astype(int).tolist(), strict=True))
            keys = {
                (i, j)
                for left, top, right, bottom in spans
                for i in range(left, right + 1)
                for j in range(top, bottom + 1)
            }
            if keys != self._last[0]:  # viewers seldom leave their blocks
                self._last = keys, [np.concatenate([self._block(*key) for key in sorted(keys)])]
            fixed = self._last[1]
        (moving,), owners = self.casters.occluders(bounds, (0,))
        edges = np.concatenate([*fixed, moving.edges[:, 1:3]])
        owners = np.concatenate([np.full(len(edges) - len(owners), -2), owners])
        return edges[:, 0], edges[:, 1], owners

    def are_kin(self, owners: Any, rows: Any) -> Any:
        """An occluder is not in the way of its own entity, or of that one's parent or child."""
        parents = self.world.parents.array
        are_near = (owners == rows) | (parents[owners] == rows) | (owners == parents[rows])
        return (owners >= 0) & (rows >= 0) & are_near

    def are_clear(self, starts: Any, ends: Any, viewers: Any, targets: Any) -> Any:
        """`viewers` and `targets` are rows, or -1. An edge blocks only from outside."""
        boxes = boxes_of(starts, ends)
        firsts, lasts, owners = self.around(boxes)
        line, edge = overlaps(boxes, boxes_of(firsts, lasts))
        origin = starts[line]
        way, first, last = ends[line] - origin, firsts[edge] - origin, lasts[edge] - origin
        before, after, facing = cross(way, first), cross(way, last), cross(first, last)
        hit = np.flatnonzero(
            (before > 0) & (after <= 0) & (facing <= 0) & (facing > after - before)
        )
        line, owner = line[hit], owners[edge[hit]]
        if np.count_nonzero(owner >= 0):
            line = line[~(self.are_kin(owner, viewers[line]) | self.are_kin(owner, targets[line]))]
        return np.bincount(line, minlength=len(starts)) == 0
