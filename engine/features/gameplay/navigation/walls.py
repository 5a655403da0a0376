"""The edges of obstacles near many points at once. Points here are complex numbers."""

from typing import Any, NamedTuple

from engine.features.gameplay.navigation.obstacles import Chart
from engine.features.gameplay.navigation.vectors import boxes_around
from engine.features.terrain.cells import cell_number
from engine.geometry.boxes import overlaps


class Walls(NamedTuple):
    """One item for each point and each edge that faces it."""

    point: Any  # its index
    normal: Any  # from the nearest place on the edge towards the point
    distance: Any


def walls_near(chart: Chart, places: Any, reaches: Any, masks: Any) -> Walls:
    """`masks` are the collision groups that each point meets."""
    boxes = boxes_around(places, reaches)
    keys = {
        (i, j, mask)
        for left, top, right, bottom, mask in set(
            zip(*cell_number(boxes).astype(int).tolist(), masks.tolist(), strict=True)
        )
        for i in range(left, right + 1)
        for j in range(top, bottom + 1)
    }
    edges = chart.edges(sorted(keys))
    point, edge = overlaps(boxes, edges[:4])
    x, y, to_x, to_y, mask = edges[4:, edge]
    start = x + 1j * y
    along = to_x + 1j * to_y - start
    relative = (places[point] - start) / along
    away = (relative - relative.real.clip(0, 1)) * along
    distance = abs(away)
    kept = (relative.imag < 0) & (distance < reaches[point]) & (mask == masks[point])
    return Walls(point[kept], away[kept] / distance[kept], distance[kept])
