"""Finds bodies that pymunk's solver has squeezed through a wall, so they can be put back."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.sweeps import Vector
from engine.features.terrain.cells import cell_index
from engine.geometry.boxes import overlaps


class WallCrossing(NamedTuple):
    body_number: int  # a position in `Colliders.bodies`
    wall: Proxy | None  # None for terrain
    correction: Vector  # from where the body ended, to where it crossed
    normal: Vector


def _boxes(starts: Any, ends: Any) -> Any:
    return np.concatenate([np.minimum(starts, ends), np.maximum(starts, ends)])


class WallCrossings:
    """Tests the move of each body's interior point against the edges of motionless solids."""

    def __init__(self, physics: CollisionWorld) -> None:
        self.physics = physics
        self.cached_edges: tuple[Any, list[Proxy]] | None = None  # cleared when a solid changes

    def find(self, before: Any, after: Any, still: Any) -> list[WallCrossing]:
        """Crossings, earliest first. `before` and `after` are (2, n); `still` lists the walls."""
        if self.cached_edges is None:
            self.cached_edges = self._edges_of(still)
        edges, owners = self.cached_edges
        terrain_map = self.physics.terrain_map
        if terrain_map.has_terrain:
            first, last = cell_index(before), cell_index(after)
            keys = np.unique(first[0] + 1j * first[1]).tolist()
            cells = dict.fromkeys(terrain_map.cell((int(key.real), int(key.imag))) for key in keys)
            for ends in np.stack([before, after]).T[(first != last).any(axis=0)]:
                cells |= dict.fromkeys(
                    terrain_map.cells_over((*ends.min(axis=1), *ends.max(axis=1)))
                )
            edges = np.concatenate([edges, *(cell.walls for cell in cells if cell)], axis=1)
        moves, walls = _boxes(before, after), _boxes(edges[:2], edges[2:])
        all_moves = np.concatenate([moves[:2].min(axis=1), moves[2:].max(axis=1)])
        near = overlaps(all_moves[:, None], walls)[1]
        body, edge = overlaps(moves, walls[:, near])
        edge = near[edge]
        if not len(body):
            return []
        start, along = edges[:2, edge], edges[2:, edge] - edges[:2, edge]
        length = np.hypot(*along)
        normal = along[::-1] * [[1], [-1]] / length
        height_before = ((before[:, body] - start) * normal).sum(axis=0)
        height_after = ((after[:, body] - start) * normal).sum(axis=0)
        crossed = (height_before >= 0) & (height_after < 0)
        fraction = height_before / np.where(crossed, height_before - height_after, 1)
        points = before[:, body] + (after - before)[:, body] * fraction
        distance_along = ((points - start) * along).sum(axis=0) / length
        is_on_edge = (distance_along >= -1e-6) & (distance_along <= length + 1e-6)
        hits = np.flatnonzero(crossed & is_on_edge)
        corrections = (before - after)[:, body] * (1 - fraction)
        return [
            WallCrossing(
                body.item(h),
                owners[edge[h]] if edge[h] < len(owners) else None,
                (corrections.item(0, h), corrections.item(1, h)),
                (normal.item(0, h), normal.item(1, h)),
            )
            for h in hits[np.argsort(fraction[hits], kind="stable")]
        ]

    def _edges_of(self, still: Any) -> tuple[Any, list[Proxy]]:
        edges, owners = [], []
        for i in still.tolist():
            shape = self.physics.shape_of(self.physics.colliders.proxy_at(i))
            _, x, y, _, _ = shape.legs[0]
            for (ax, ay), (bx, by) in (edge for piece in shape.pieces for edge in piece.edges):
                edges.append((ax + x, ay + y, bx + x, by + y))
                owners.append(shape.proxy)
        return np.reshape(edges, (-1, 4)).T, owners
