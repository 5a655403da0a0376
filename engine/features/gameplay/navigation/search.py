"""Path searches on a navmesh. Each is a generator, so that it can pause until the next tick."""

import cmath
import itertools
import math
from collections.abc import Callable, Generator, Iterator
from heapq import heappop, heappush
from typing import TypeVar

from engine.features.gameplay.navigation.navmesh import MissingTile, NavMesh
from engine.features.gameplay.navigation.tiles import Corner, MeshPoint, Tile

T = TypeVar("T")
Search = Generator[bool | None, None, T]  # yields True when it only built a tile, and took no step
Path = list[complex]  # waypoints, without the starting point

_UNSTICK_DISTANCE = 200  # px within which an agent inside an obstacle looks for free ground
_CORNERS_BEFORE_FLOOD = 60  # A* expands this many before checking that any path exists
_HEURISTIC_WEIGHT = 1.01  # paths may be 1% longer than the shortest, which saves many steps


def length_of(points: Path) -> float:
    return sum(abs(end - start) for start, end in itertools.pairwise(points))


def _across_tiles(mesh: NavMesh, query: Callable[..., T], *arguments: object) -> Search[T]:
    """Runs a query that may look across many unbuilt tiles, with a pause after building each.

    The query starts a step of its own, so that a restored search resumes exactly here.
    """
    if not mesh.is_large:
        return query(*arguments)
    yield None
    while True:
        mesh.builds_tiles = False
        try:
            return query(*arguments)
        except MissingTile as missing:
            (key,) = missing.args
        finally:
            mesh.builds_tiles = True
        mesh.tile(key)
        yield True


def _flood_fill(mesh: NavMesh, start: MeshPoint, end: MeshPoint) -> Iterator[bool]:
    """Visits connected regions of tiles, and yields whether each is the one that holds `end`."""
    first, last = ((p.tile, p.tile.regions[p.triangle]) for p in (start, end))
    order = itertools.count()
    heap: list[tuple[float, int, tuple[Tile, int]]] = [(0, 0, first)]
    seen = {first}
    while heap:
        tile, region = current = heappop(heap)[2]
        mesh.work += 2
        yield current == last
        for border in tile.borders[region]:
            if mesh.is_large:  # crossing may build a tile
                yield False
            if portal := mesh.cross(border, tile):
                next_tile, triangle = portal[5]
                if (neighbour := (next_tile, next_tile.regions[triangle])) not in seen:
                    seen.add(neighbour)
                    heappush(heap, (abs(border.midpoint - end.point), next(order), neighbour))


def _are_connected(mesh: NavMesh, start: MeshPoint, end: MeshPoint) -> Search[bool]:
    """Fills from both ends, so that it stops as soon as the smaller enclosure is full."""
    for found in zip(_flood_fill(mesh, start, end), _flood_fill(mesh, end, start), strict=False):
        if any(found):
            return True
        yield None
    return False


def _a_star(
    mesh: NavMesh,
    links: list[tuple[Corner, float]],
    came_from: dict[Corner, Corner | None],
    towards: complex | None,
) -> Iterator[tuple[float, float, Corner]]:
    """Yields (estimated total, cost so far, corner) in A* order; Dijkstra's without `towards`.

    `links` lead from the start to the corners that it sees.
    """
    best: dict[Corner, float] = {}
    heap: list[tuple[float, int, float, Corner]] = []
    current, cost, order = None, 0.0, itertools.count()
    while True:
        mesh.work += 1 + len(links) / 10
        for corner, length in links:
            new_cost = cost + length
            if corner not in best or new_cost < best[corner] - 1e-9:
                best[corner], came_from[corner] = new_cost, current
                heuristic = 0 if towards is None else abs(towards - corner.point)
                estimate = new_cost + heuristic * _HEURISTIC_WEIGHT
                heappush(heap, (estimate, next(order), new_cost, corner))
        while heap and heap[0][2] > best[heap[0][3]]:
            heappop(heap)
        if not heap:
            return
        estimate, _, cost, current = heappop(heap)
        yield estimate, cost, current
        links = mesh.links(current)


def _trace_back(
    mesh: NavMesh, corner: Corner | None, came_from: dict[Corner, Corner | None]
) -> Path:
    path = []
    while corner:
        path.append(mesh.turning_point(corner))
        corner = came_from[corner]
    return path[::-1]


def _start_on_mesh(mesh: NavMesh, point: complex) -> tuple[MeshPoint | None, Path]:
    """The nearest point on the mesh, and a waypoint to get there if the agent is off the mesh."""
    inside = mesh.clamp(point)
    located = mesh.nearest(inside, mesh.radius + 2) or mesh.nearest(inside, _UNSTICK_DISTANCE)
    return located, [located.point] if located and abs(located.point - point) > 0.5 else []


def find_path(
    mesh: NavMesh, origin: complex, goal: complex, tolerance: float
) -> Search[Path | None]:
    """A path to the goal, or to the nearest point within `tolerance` at which the agent fits."""
    if mesh.tile_range is None:
        return [goal]
    if mesh.clamp(origin) == origin and mesh.clamp(goal) == goal:
        return (yield from _find_path_on_mesh(mesh, origin, goal, tolerance))
    if mesh.is_line_clear(origin, goal):
        return [goal]
    if (path := (yield from _find_path_on_mesh(mesh, origin, goal, tolerance))) is None:
        return None
    # From each end, drop waypoints that are there only because the ends were clamped to the mesh.
    for _ in range(2):
        points = [origin, *path]
        while points[2:] and mesh.is_line_clear(points[0], points[2]):
            del points[1]
        origin, *path = points[::-1]
    return path


def _find_path_on_mesh(
    mesh: NavMesh, origin: complex, goal: complex, tolerance: float
) -> Search[Path | None]:
    (start, head), end = _start_on_mesh(mesh, origin), mesh.nearest(mesh.clamp(goal), tolerance)
    if not (start and end):
        return None
    tail = [mesh.clear_of_wall(end.point, goal)] if abs(end.point - goal) > 1e-3 else []
    tail += [goal] if not tail or mesh.clamp(goal) != goal else []
    if (yield from _across_tiles(mesh, mesh.raycast_clear, start, end)):
        return [*head, *tail]
    came_from: dict[Corner, Corner | None] = {}
    goal_links = yield from _across_tiles(mesh, mesh.goal_links, end)
    links = yield from _across_tiles(mesh, mesh.visible_corners, start)
    length, last = math.inf, None
    for count, (estimate, cost, corner) in enumerate(_a_star(mesh, links, came_from, end.point)):
        if estimate >= length:
            break
        is_doubtful = count == _CORNERS_BEFORE_FLOOD and not last
        if is_doubtful and not (yield from _are_connected(mesh, start, end)):
            return None
        if cost + goal_links.get(corner, math.inf) < length:
            length, last = cost + goal_links[corner], corner
        yield None
        yield from _across_tiles(mesh, mesh.links, corner)
    return [*head, *_trace_back(mesh, last, came_from), *tail] if last else None


def find_escape(
    mesh: NavMesh, origin: complex, threat: complex, safety: float
) -> Search[Path | None]:
    """A path that gains distance from a threat without passing close to it, or None.

    The candidates are straight runs in twelve directions, and paths to nearby corners.
    """
    away = cmath.phase(origin - threat)
    if mesh.tile_range is None or mesh.clamp(origin) != origin:
        goal = threat + cmath.rect(safety + 1, away)
        return (yield from find_path(mesh, origin, goal, safety / 2))
    start, head = _start_on_mesh(mesh, origin)
    if start is None:
        return None
    candidates = []
    for turn in range(-5, 7):
        for fraction in (1, 0.5, 0.25, 0.1):
            offset = cmath.rect(safety * fraction, away + turn * math.pi / 6)
            located = mesh.locate(start.point + offset)
            if located and mesh.has_key(located.tile.key) and mesh.raycast_clear(start, located):
                candidates.append((safety * fraction, [located.point]))
                break
        yield None
    came_from: dict[Corner, Corner | None] = {}
    links = yield from _across_tiles(mesh, mesh.visible_corners, start)
    for _, cost, corner in _a_star(mesh, links, came_from, None):
        if cost > 2 * safety:
            break
        candidates.append((cost, _trace_back(mesh, corner, came_from)))
        yield None
        yield from _across_tiles(mesh, mesh.links, corner)

    def score(candidate: tuple[float, Path]) -> float:
        length, path = candidate
        segments = itertools.pairwise([origin, *path])
        closest = min(
            abs(a + (b - a) * min(max(((threat - a) / (b - a or 1)).real, 0), 1) - threat)
            for a, b in segments
        )
        return min(abs(path[-1] - threat), safety * 1.2) + 2 * closest - 0.1 * length

    best = max(candidates, key=score, default=None)
    return (
        [*head, *best[1]] if best and abs(best[1][-1] - threat) > abs(origin - threat) + 1 else None
    )
