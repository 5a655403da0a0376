"""The navmesh for agents of one radius, and visibility queries on it.

Paths are not searched over the triangles. They are searched over a visibility graph whose nodes are
obstacles' corners, and the triangles serve to find which corners see each other. Points are complex
numbers, so `(a.conjugate() * b).imag` is the cross product of a and b.
"""

import cmath
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from engine.features.gameplay.navigation import tiles
from engine.features.gameplay.navigation.tiles import (
    Border,
    Box,
    Corner,
    Key,
    MeshPoint,
    Portal,
    Tile,
    TileGrid,
    Wedge,
)

_CLEARANCE = 0.1 + tiles.SQUEEZE  # px that a path keeps inside the mesh, where there is room
TILE_WORK = 300  # the cost of building a tile, in units of about five microseconds
MOST_PREBUILT = 600  # tiles, at load


class MissingTile(Exception):
    """A query has come to a tile that is not built. The argument is its key."""


@lru_cache(maxsize=16)
def _inner_bounds(grid: TileGrid, tile_range: tuple[Key, Key]) -> Box:
    return *grid.bounds_of(tile_range[0], -1)[:2], *grid.bounds_of(tile_range[1], -1)[2:]


class NavMesh:
    """Tiles and corners' links are built on demand. `work` counts the cost, for the planner."""

    def __init__(self, radius: float, obstacles: Callable[[tuple[float, ...]], list[Any]]) -> None:
        self.radius, self._obstacles = radius, obstacles
        self.tiles: dict[Key, Tile] = {}
        self.stale: dict[Key, None] = {}  # an ordered set of the tiles to rebuild
        # The top left and bottom right tiles. There are no obstacles outside them.
        self.tile_range: tuple[Key, Key] | None = None
        self.grid = TileGrid()
        self.obstacle_bounds: Box | None = None
        self.version = 0  # goes up at any change of obstacles or tiles
        self.rebuilds = 0  # goes up when tiles are replaced, which ends any search under way
        self.work = 0.0
        self.builds_tiles = True  # when false, `tile` raises `MissingTile` in place of building one
        self._border_portals: dict[Border, Portal] = {}  # a cache, cleared at each rebuild
        self._goal_links: tuple[Any, dict[Corner, float]] = None, {}

    def invalidate(self, bounds: Iterable[float], point_count: int, expands: bool = True) -> None:
        """Marks tiles stale where an obstacle has changed. `point_count` is for the whole level."""
        left, top, right, bottom = bounds
        margin = self.radius * 1.5 + 1
        box = left - margin, top - margin, right + margin, bottom + margin
        if expands:
            self._expand(box, point_count)
        (first_i, first_j), (last_i, last_j) = (
            self.grid.key_of(complex(*c)) for c in (box[:2], box[2:])
        )
        if (last_i - first_i) * (last_j - first_j) < len(self.tiles):
            touched = [key for key in self.grid.keys_over(*box) if key in self.tiles]
        else:
            touched = [
                (i, j) for i, j in self.tiles if first_i <= i <= last_i and first_j <= j <= last_j
            ]
        self.stale.update(dict.fromkeys(touched))
        self.version += 1

    def _expand(self, box: Box, point_count: int) -> None:
        """Grows the mesh to cover a box. Sparse levels get larger tiles, for quicker searches."""
        lefts, tops, rights, bottoms = zip(box, self.obstacle_bounds or box, strict=True)
        self.obstacle_bounds = min(lefts), min(tops), max(rights), max(bottoms)
        left, top, right, bottom = self.obstacle_bounds
        size, most_tiles = self.grid.tile_size, max(point_count / 8, 100)
        while ((right - left) / size + 3) * ((bottom - top) / size + 3) > most_tiles:
            size *= 2
        grid = TileGrid(size)
        (i, j), (last_i, last_j) = map(grid.key_of, (complex(left, top), complex(right, bottom)))
        tile_range = (i - 1, j - 1), (last_i + 1, last_j + 1)
        if (grid, tile_range) != (self.grid, self.tile_range):
            for tile in self.tiles.values():  # lines of sight may now reach further
                for corner in list(tile.watchers):
                    self._clear_links(corner)
            if grid != self.grid:
                self.tiles, self.stale = {}, {}
            self.grid, self.tile_range = grid, tile_range
            self.rebuilds += 1
            self._border_portals.clear()

    def rebuild_stale_tile(self) -> None:
        """Rebuilds one tile, and clears the links of only those corners that can see the change."""
        key = next(iter(self.stale))
        del self.stale[key]
        self._border_portals.clear()
        old = self.tiles.pop(key)
        new = self.tile(key, old.corners)
        circles = new.changes_from(old)
        new.watchers = old.watchers
        for corner, wedges in list(new.watchers.items()):
            directions = (
                ((middle - corner.viewpoint).conjugate(), radius) for middle, radius in circles
            )
            if any(
                (direction * low).imag < radius * abs(low)
                and (direction * high).imag > -radius * abs(high)
                for direction, radius in directions
                for low, high in wedges
            ):
                self._clear_links(corner)
        for corner in set(old.corners.values()).difference(new.corners.values()):
            self._clear_links(corner)
            corner.links = []
        self.work += len(new.watchers) / 2
        self.version += 1
        self.rebuilds += 1

    def _clear_links(self, corner: Corner) -> None:
        for key in corner.tiles_seen:
            del self.tiles[key].watchers[corner]
        corner.links, corner.tiles_seen = None, []

    @property
    def is_large(self) -> bool:
        """Whether it has too many tiles to build them at load."""
        (i, j), (last_i, last_j) = self.tile_range or ((0, 0), (0, 0))
        return (last_i - i + 1) * (last_j - j + 1) > MOST_PREBUILT

    def has_key(self, key: Key) -> bool:
        tile_range = self.tile_range
        return (
            tile_range is not None
            and tile_range[0][0] <= key[0] <= tile_range[1][0]
            and tile_range[0][1] <= key[1] <= tile_range[1][1]
        )

    def tile(self, key: Key, corners: dict[complex, Corner] | None = None) -> Tile:
        if key not in self.tiles:
            if not self.builds_tiles:
                raise MissingTile(key)
            areas = self._obstacles(self.grid.bounds_of(key, self.radius * 1.5 + 1))
            bounds = self.grid.bounds_of(key)
            free = tiles.free_area(tiles.inflate(areas, self.radius) if areas else [], bounds)
            self.tiles[key] = tile = Tile(key, bounds, free, corners or {})
            self.work += TILE_WORK * bool(areas) + 40 + 4 * len(tile.points)
        return self.tiles[key]

    def clamp(self, point: complex) -> complex:
        """The nearest point within the tiled area."""
        assert self.tile_range
        left, top, right, bottom = _inner_bounds(self.grid, self.tile_range)
        return complex(min(max(point.real, left), right), min(max(point.imag, top), bottom))

    def locate(self, point: complex) -> MeshPoint | None:
        self.work += 4
        return self.tile(self.grid.key_of(point)).locate(point)

    def nearest(self, point: complex, max_distance: float) -> MeshPoint | None:
        """The point itself if it is on the mesh, or else the nearest that is, within a distance."""
        if located := self.locate(tiles.jitter(point)):
            return located
        self.work += 20
        low, high = point - max_distance * (1 + 1j), point + max_distance * (1 + 1j)
        keys = self.grid.keys_over(low.real, low.imag, high.real, high.imag)
        candidates = [each for key in keys for each in self.tile(key).nearest(point)]
        for candidate in sorted(candidates, key=lambda candidate: abs(candidate - point)):
            if abs(candidate - point) <= max_distance and (located := self.locate(candidate)):
                return located
        return None

    def _is_free(self, point: complex) -> bool:
        """Whether a point is on the mesh. This builds no tile, and takes a missing one as free."""
        tile = self.tiles.get(self.grid.key_of(point))
        return tile is None or tile.locate(point) is not None

    def turning_point(self, corner: Corner) -> complex:
        """The waypoint for a corner: just clear of it, or in the middle of a very tight gap."""
        clear = corner.offset_point(_CLEARANCE)
        return clear if self._is_free(clear) else corner.offset_point(tiles.SQUEEZE)

    def clear_of_wall(self, on_wall: complex, buried: complex) -> complex:
        """Moves a point on a wall just clear of it, away from a point `buried` in the wall."""
        clear = on_wall + cmath.rect(_CLEARANCE, cmath.phase(on_wall - buried))
        return clear if self._is_free(clear) else on_wall

    def cross(self, border: Border, tile: Tile) -> Portal:
        """The portal into the neighbouring tile at a border, or None if that side is blocked."""
        if border not in self._border_portals:
            entrances = (
                self.tile(border.neighbour).entrances if self.has_key(border.neighbour) else {}
            )
            self._border_portals[border] = None
            for middle, portal in entrances.get(tile.key, ()):
                if abs(middle - border.midpoint) < 1e-3:
                    self._border_portals[border] = portal
                    break
        return self._border_portals[border]

    def raycast_clear(self, start: MeshPoint, end: MeshPoint) -> bool:
        """Whether a straight line stays on the mesh. It walks from triangle to triangle."""
        viewpoint, direction = start.point, (end.point - start.point).conjugate()
        triangle, portal = (start.tile, start.triangle), None
        for first, last, next_portal in start.tile.exits[start.triangle]:
            if (direction * (first - viewpoint)).imag <= 0 < (direction * (last - viewpoint)).imag:
                portal = next_portal
        while triangle != (end.tile, end.triangle):
            self.work += 0.2
            portal = self.cross(portal, triangle[0]) if type(portal) is Border else portal
            if portal is None:
                return False
            x, y, _, before, after, triangle = portal
            portal = before if (direction * (complex(x, y) - viewpoint)).imag > 0 else after
        return True

    def is_line_clear(self, start: complex, end: complex) -> bool:
        """Like `raycast_clear`, for points that may be outside the tiled area or on a wall."""
        assert self.tile_range
        first, last, direction = 0.0, 1.0, end - start + complex(1e-12, 1e-12)
        corners = self.clamp(complex(-1e18, -1e18)), self.clamp(complex(1e18, 1e18))
        # Clip the line to the tiled area, since everything outside that is open.
        for axis in (attrgetter("real"), attrgetter("imag")):
            low, high = sorted((axis(corner) - axis(start)) / axis(direction) for corner in corners)
            first, last = max(first, low), min(last, high)
        if first >= last:
            return True
        a, b = (self.nearest(start + direction * fraction, 0.1) for fraction in (first, last))
        return bool(a and b and self.raycast_clear(a, b))

    def visible_corners(
        self,
        located: MeshPoint,
        wedges: list[Wedge] | None = None,
        tiles_seen: dict[Key, list[Wedge]] | None = None,
    ) -> list[tuple[Corner, float]]:
        """The visible corners to which a line from a point is tangent, with their distances.

        This is triangular expansion: a wedge of view passes from triangle to triangle, and splits
        at each vertex inside it. `wedges` limits the directions, and `tiles_seen` collects the
        wedges that enter each tile.
        """
        viewpoint, seen, stack, steps = located.point, [], [], 0
        for first, last, portal in located.tile.exits[located.triangle]:
            seen.append(located.tile.corners.get(first))
            first, last = first - viewpoint, last - viewpoint
            # Start from the part of each wedge that passes through this side of the triangle.
            for start, end in wedges or [(first, last)]:
                low = start if (first.conjugate() * start).imag > 0 else first
                high = end if (end.conjugate() * last).imag > 0 else last
                if not portal or (low.conjugate() * high).imag < 0:
                    continue
                sides = (
                    (first, low),
                    (high, last),
                    (start, low),
                    (low, end),
                    (start, high),
                    (high, end),
                )
                if min([(a.conjugate() * b).imag for a, b in sides]) >= 0:
                    stack.append((portal, located.tile, low.real, low.imag, high.real, high.imag))
        eye_x, eye_y = viewpoint.real, viewpoint.imag
        while stack:
            portal, tile, low_x, low_y, high_x, high_y = stack.pop()
            while type(portal) is list:
                x, y, corner, before, after, _ = portal
                x, y, steps = x - eye_x, y - eye_y, steps + 1
                if low_x * y <= low_y * x:  # the vertex is anticlockwise of the wedge
                    portal = after
                elif x * high_y <= y * high_x:  # it is clockwise of the wedge
                    portal = before
                else:
                    seen.append(corner)
                    stack.append((after, tile, x, y, high_x, high_y))
                    portal, high_x, high_y = before, x, y
            if portal:  # a Border, so continue in the next tile
                key, portal = portal.neighbour, self.cross(portal, tile)
                tile, steps = self.tiles.get(key, tile), steps + 3
                stack.append((portal, tile, low_x, low_y, high_x, high_y))
                if tiles_seen is not None:
                    wedge = complex(low_x, low_y), complex(high_x, high_y)
                    tiles_seen.setdefault(tile.key, []).append(wedge)
        self.work += 4 + steps / 8 + len(seen) / 5
        return [
            (corner, abs(direction))
            for corner in dict.fromkeys(seen)
            if corner and corner.is_tangent(direction := corner.point - viewpoint)
        ]

    def goal_links(self, goal: MeshPoint) -> dict[Corner, float]:
        """The corners that see a goal. The last answer is cached, as agents often share a goal."""
        if self._goal_links[0] != (goal.point, self.version):
            self._goal_links = (goal.point, self.version), dict(self.visible_corners(goal))
        return self._goal_links[1]

    @property
    def last_goal(self) -> complex | None:
        """The goal that `goal_links` has cached."""
        goal, version = self._goal_links[0] or (None, -1)
        return goal if version == self.version else None

    @last_goal.setter
    def last_goal(self, goal: complex | None) -> None:
        self._goal_links = None, {}
        if goal is not None and (located := self.locate(goal)):
            self.goal_links(located)

    def links(self, corner: Corner) -> list[tuple[Corner, float]]:
        """A corner's edges in the visibility graph: lines that are tangent at both ends."""
        if corner.links is None:
            located, widening = self.locate(corner.viewpoint), cmath.rect(1, 0.025)
            wedges = [  # the two ranges of directions in which a line is tangent to the corner
                (corner.to_next / widening, -corner.to_previous * widening),
                (-corner.to_next / widening, corner.to_previous * widening),
            ]
            tiles_seen = {located.tile.key: wedges.copy()} if located else {}
            visible = self.visible_corners(located, wedges, tiles_seen) if located else []
            corner.links = [
                (other, abs(direction))
                for other, _ in visible
                if other is not corner
                and corner.is_tangent(direction := other.point - corner.point)
            ]
            # Sorted, so that the order does not depend on how the tiles happen to be triangulated.
            corner.links.sort(key=lambda link: (link[1], link[0].point.real, link[0].point.imag))
            corner.tiles_seen = list(tiles_seen)
            for key, seen in tiles_seen.items():
                self.tiles[key].watchers[corner] = seen
        return corner.links
