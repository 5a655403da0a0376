"""Searches over a mesh. Each yields now and then, so that a long one can go on in the next tick."""

import cmath
import itertools
import math
from collections.abc import Generator, Iterator
from heapq import heappop, heappush
from typing import TypeVar

from engine.features.gameplay.navigation.mesh import NavMesh
from engine.features.gameplay.navigation.tiles import Corner, Spot, Tile

T = TypeVar("T")
Search = Generator[None, None, T]
Path = list[complex]  # from after its start

_STUCK = 200  # px from which an agent that is inside an obstacle finds its way out
_HOPEFUL = 60  # corners that a search tries before it checks that there is any way
_HASTE = 1.01  # a path may be this much longer than the shortest, which saves many steps


def length_of(points: Path) -> float:
    return sum(abs(end - start) for start, end in itertools.pairwise(points))


def _flood(mesh: NavMesh, start: Spot, end: Spot) -> Iterator[bool]:
    """For each part of a tile that it reaches: whether the end is there."""
    first, last = ((spot.tile, spot.tile.parts[spot.triangle]) for spot in (start, end))
    order = itertools.count()
    heap: list[tuple[float, int, tuple[Tile, int]]] = [(0, 0, first)]
    seen = {first}
    while heap:
        tile, part = here = heappop(heap)[2]
        mesh.work += 2
        yield here == last
        for border in tile.borders[part]:
            if (gate := mesh.cross(border, tile)) and (
                there := (gate[5][0], gate[5][0].parts[gate[5][1]])
            ) not in seen:
                seen.add(there)
                heappush(heap, (abs(border.middle - end.point), next(order), there))


def _are_joined(mesh: NavMesh, start: Spot, end: Spot) -> Search[bool]:
    """From both ends, so that it takes no longer than the smaller room does to fill."""
    for found in zip(_flood(mesh, start, end), _flood(mesh, end, start), strict=False):
        if any(found):
            return True
        yield
    return False


def _spread(
    mesh: NavMesh, start: Spot, came: dict[Corner, Corner | None], towards: complex | None
) -> Iterator[tuple[float, float, Corner]]:
    """A*: the corners in order of the least that a path by them can be, and the way so far."""
    best: dict[Corner, float] = {}
    heap: list[tuple[float, int, float, Corner]] = []
    here, gone, links, order = None, 0.0, mesh.sights(start), itertools.count()
    while True:
        mesh.work += 1 + len(links) / 10
        for corner, length in links:
            far = gone + length
            if corner not in best or far < best[corner] - 1e-9:
                best[corner], came[corner] = far, here
                least = far if towards is None else far + abs(towards - corner.point) * _HASTE
                heappush(heap, (least, next(order), far, corner))
        while heap and heap[0][2] > best[heap[0][3]]:
            heappop(heap)
        if not heap:
            return
        least, _, gone, here = heappop(heap)
        yield least, gone, here
        links = mesh.links(here)


def _traced(mesh: NavMesh, corner: Corner | None, came: dict[Corner, Corner | None]) -> Path:
    path = []
    while corner:
        path.append(mesh.turning_point(corner))
        corner = came[corner]
    return path[::-1]


def _way_out(mesh: NavMesh, point: complex) -> tuple[Spot | None, Path]:
    inside = mesh.within(point)
    spot = mesh.nearest(inside, mesh.radius + 2) or mesh.nearest(inside, _STUCK)
    return spot, [spot.point] if spot and abs(spot.point - point) > 0.5 else []


def shortest(mesh: NavMesh, origin: complex, goal: complex, slack: float) -> Search[Path | None]:
    """To the goal, or to the nearest place within `slack` of it at which the agent fits."""
    if mesh.span is None:
        return [goal]
    if mesh.within(origin) == origin and mesh.within(goal) == goal:
        return (yield from _inside(mesh, origin, goal, slack))
    if mesh.is_open(origin, goal):
        return [goal]
    if (path := (yield from _inside(mesh, origin, goal, slack))) is None:
        return None
    for _ in range(2):  # from each end, it leaves out the points that the span alone put there
        points = [origin, *path]
        while points[2:] and mesh.is_open(points[0], points[2]):
            del points[1]
        origin, *path = points[::-1]
    return path


def _inside(mesh: NavMesh, origin: complex, goal: complex, slack: float) -> Search[Path | None]:
    (start, lead), end = _way_out(mesh, origin), mesh.nearest(mesh.within(goal), slack)
    if not (start and end):
        return None
    tail = [mesh.off_the_wall(end.point, goal)] if abs(end.point - goal) > 1e-3 else []
    tail += [goal] if not tail or mesh.within(goal) != goal else []
    if mesh.is_clear(start, end):
        return [*lead, *tail]
    came: dict[Corner, Corner | None] = {}
    finishes, length, last = mesh.finishes(end), math.inf, None
    for count, (least, gone, corner) in enumerate(_spread(mesh, start, came, end.point)):
        if least >= length:
            break
        if count == _HOPEFUL and not last and not (yield from _are_joined(mesh, start, end)):
            return None
        if gone + finishes.get(corner, math.inf) < length:
            length, last = gone + finishes[corner], corner
        yield
    return [*lead, *_traced(mesh, last, came), *tail] if last else None


def escape(mesh: NavMesh, origin: complex, threat: complex, safety: float) -> Search[Path | None]:
    """To the place that is furthest from a threat for the walk, and not past it."""
    away = cmath.phase(origin - threat)
    if mesh.span is None or mesh.within(origin) != origin:
        return (
            yield from shortest(mesh, origin, threat + cmath.rect(safety + 1, away), safety / 2)
        )
    start, lead = _way_out(mesh, origin)
    if start is None:
        return None
    choices = []
    for turn in range(-5, 7):
        for part in (1, 0.5, 0.25, 0.1):
            spot = mesh.locate(start.point + cmath.rect(safety * part, away + turn * math.pi / 6))
            if spot and mesh.holds(spot.tile.key) and mesh.is_clear(start, spot):
                choices.append((safety * part, [spot.point]))
                break
        yield
    came: dict[Corner, Corner | None] = {}
    for _, gone, corner in _spread(mesh, start, came, None):
        if gone > 2 * safety:
            break
        choices.append((gone, _traced(mesh, corner, came)))
        yield

    def worth(choice: tuple[float, Path]) -> float:
        length, path = choice
        legs = itertools.pairwise([origin, *path])
        closest = min(
            abs(a + (b - a) * min(max(((threat - a) / (b - a or 1)).real, 0), 1) - threat)
            for a, b in legs
        )
        return min(abs(path[-1] - threat), safety * 1.2) + 2 * closest - 0.1 * length

    best = max(choices, key=worth, default=None)
    return (
        [*lead, *best[1]] if best and abs(best[1][-1] - threat) > abs(origin - threat) + 1 else None
    )
