"""Whether lines are clear, for many at once. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.lighting.casters import Casters, cross
from engine.geometry.boxes import overlaps, spread
from engine.logic.simulation import Simulation

_BLOCK = 512  # px; terrain's edges are gathered, and kept, in squares of this side
_MOST_BLOCKS = 4096


def boxes_of(starts: Any, ends: Any) -> Any:
    x = np.array([starts.real, ends.real], np.float32)
    y = np.array([starts.imag, ends.imag], np.float32)
    return np.array([x.min(0) - 0.01, y.min(0) - 0.01, x.max(0) + 0.01, y.max(0) + 0.01])


def boxes_around(places: Any, reaches: Any) -> Any:
    return boxes_of(places - reaches * (1 + 1j), places + reaches * (1 + 1j))


class Walls:
    def __init__(self, game: Simulation) -> None:
        self.world, self.casters = game.world, game.resource(Casters)
        self._blocks: dict[tuple[int, int], Any] = {}
        self._version = -1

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
        bounds = *boxes[:2].min(axis=1).tolist(), *boxes[2:].max(axis=1).tolist()
        low, high = (np.floor((boxes[:2] - 1) / _BLOCK), np.floor(boxes[2:] / _BLOCK))
        across, down = high - low + 1
        if (across * down).max() > _MOST_BLOCKS:
            fixed = [self.casters.terrain_edges(bounds)]
        else:
            at, within = spread((across * down).astype(int))
            keys = np.unique(
                low[0, at] + within % across[at] + 1j * (low[1, at] + within // across[at])
            )
            fixed = [self._block(int(key.real), int(key.imag)) for key in keys.tolist()]
        (moving,), owners = self.casters.occluders(bounds, (0,))
        edges = np.concatenate([*fixed, moving.edges[:, 1:3]])
        return (
            edges[:, 0],
            edges[:, 1],
            np.pad(owners, (len(edges) - len(owners), 0), constant_values=-2),
        )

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
        is_kin = self.are_kin(owner, viewers[line]) | self.are_kin(owner, targets[line])
        return np.bincount(line[~is_kin], minlength=len(starts)) == 0
