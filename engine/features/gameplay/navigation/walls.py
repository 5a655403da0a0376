"""Finds the obstacle edges near many points at once. Points are complex numbers."""

from typing import Any, NamedTuple

from engine.features.gameplay.navigation.obstacles import ObstacleMap
from engine.features.terrain.cells import cell_index
from engine.geometry.boxes import overlaps
from engine.geometry.neighbours import boxes_around


class NearbyWalls(NamedTuple):
    """Parallel arrays, with one item for each pair of a point and an edge that faces it."""

    point: Any  # the point's index
    normal: Any  # unit vector from the edge's nearest point to the point
    distance: Any


def walls_near(obstacles: ObstacleMap, positions: Any, ranges: Any, masks: Any) -> NearbyWalls:
    """`ranges` is how far to look from each point, and `masks` the groups that it collides with."""
    boxes = boxes_around(positions, ranges)
    keys = {
        (i, j, mask)
        for left, top, right, bottom, mask in set(
            zip(*cell_index(boxes).astype(int).tolist(), masks.tolist(), strict=True)
        )
        for i in range(left, right + 1)
        for j in range(top, bottom + 1)
    }
    edges = obstacles.edges(sorted(keys))
    point, edge = overlaps(boxes, edges[:4])
    x, y, to_x, to_y, mask = edges[4:, edge]
    start = x + 1j * y
    along = to_x + 1j * to_y - start
    relative = (positions[point] - start) / along
    away = (relative - relative.real.clip(0, 1)) * along
    distance = abs(away)
    keep = (relative.imag < 0) & (distance < ranges[point]) & (mask == masks[point])
    return NearbyWalls(point[keep], away[keep] / distance[keep], distance[keep])
