"""Tests many lines of sight at once against terrain and occluders. Points are complex numbers."""

from typing import Any

import numpy as np

from engine.features.graphics.lighting.casters import ShadowCasters, cross
from engine.geometry.boxes import overlaps
from engine.runtime.scene import SceneInstance

_BLOCK_SIZE = 512  # px; terrain's edges are cached in squares of this size
_MOST_BLOCKS = 4096


def segment_boxes(starts: Any, ends: Any) -> Any:
    first, last = (np.array([each.real, each.imag], np.float32) for each in (starts, ends))
    return np.concatenate([np.minimum(first, last) - 0.01, np.maximum(first, last) + 0.01])


def boxes_around(positions: Any, ranges: Any) -> Any:
    x, y, ranges = positions.real, positions.imag, ranges + 0.01
    return np.array([x - ranges, y - ranges, x + ranges, y + ranges], np.float32)


class SightBlockers:
    """The edges that block sight."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.casters = scene.world, scene.resource(ShadowCasters)
        self._blocks: dict[tuple[int, int], Any] = {}
        self._version = -1
        self._last_query: tuple[object, list[Any]] = None, []  # block keys, and their edges

    def _block(self, i: int, j: int) -> Any:
        if (i, j) not in self._blocks:
            # Terrain's cells are shifted off whole pixels. The inset picks only this block's own.
            box = tuple(np.add((i, j) * 2, (0.1, 0.1, 0.9, 0.9)) * _BLOCK_SIZE)
            self._blocks[i, j] = self.casters.terrain_edges(box)
        return self._blocks[i, j]

    def edges_near(self, boxes: Any) -> tuple[Any, Any, Any]:
        """Edges that may overlap the boxes: their starts, ends and entity rows (-2 for terrain)."""
        if self.casters.terrain_version != self._version:
            self._blocks, self._version = {}, self.casters.terrain_version
            self._last_query = None, []
        bounds = *boxes[:2].min(axis=1).tolist(), *boxes[2:].max(axis=1).tolist()
        low, high = (np.floor((boxes[:2] - 1) / _BLOCK_SIZE), np.floor(boxes[2:] / _BLOCK_SIZE))
        columns, rows = high - low + 1
        if (columns * rows).max() > _MOST_BLOCKS:
            terrain = [self.casters.terrain_edges(bounds)]
        else:
            spans = set(zip(*np.concatenate([low, high]).astype(int).tolist(), strict=True))
            keys = {
                (i, j)
                for left, top, right, bottom in spans
                for i in range(left, right + 1)
                for j in range(top, bottom + 1)
            }
            if keys != self._last_query[0]:  # viewers seldom leave their blocks
                blocks = [self._block(*key) for key in sorted(keys)]
                self._last_query = keys, [np.concatenate(blocks)]
            terrain = self._last_query[1]
        (occluders,), owners = self.casters.occluders(bounds, (0,))
        edges = np.concatenate([*terrain, occluders.edges[:, 1:3]])
        owners = np.concatenate([np.full(len(edges) - len(owners), -2), owners])
        return edges[:, 0], edges[:, 1], owners

    def are_related(self, owners: Any, rows: Any) -> Any:
        """An occluder does not block its own entity, nor that entity's parent or children."""
        parents = self.world.parents.array
        is_family = (owners == rows) | (parents[owners] == rows) | (owners == parents[rows])
        return (owners >= 0) & (rows >= 0) & is_family

    def are_clear(self, starts: Any, ends: Any, viewers: Any, targets: Any) -> Any:
        """`viewers` and `targets` are entity rows, or -1. An edge blocks only from its outside."""
        boxes = segment_boxes(starts, ends)
        edge_starts, edge_ends, owners = self.edges_near(boxes)
        line, edge = overlaps(boxes, segment_boxes(edge_starts, edge_ends))
        origin = starts[line]
        ray, first, last = ends[line] - origin, edge_starts[edge] - origin, edge_ends[edge] - origin
        before, after, facing = cross(ray, first), cross(ray, last), cross(first, last)
        # A hit: the edge's ends are on opposite sides of the ray, and it is short of the target.
        hit = np.flatnonzero(
            (before > 0) & (after <= 0) & (facing <= 0) & (facing > after - before)
        )
        line, owner = line[hit], owners[edge[hit]]
        if np.count_nonzero(owner >= 0):
            line = line[
                ~(self.are_related(owner, viewers[line]) | self.are_related(owner, targets[line]))
            ]
        return np.bincount(line, minlength=len(starts)) == 0
