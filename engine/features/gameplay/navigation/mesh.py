"""The tiles for agents of one size, and what can be seen from a point among them."""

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
    Gate,
    Grid,
    Key,
    Spot,
    Tile,
    Wedge,
)

_CLEARANCE = 0.1 + tiles.SQUEEZE  # px by which a path keeps inside the room, where it can
TILE_WORK = 300  # what building one costs, in units of about five microseconds


@lru_cache(maxsize=16)
def _inner_bounds(grid: Grid, span: tuple[Key, Key]) -> Box:
    return *grid.bounds_of(span[0], -1)[:2], *grid.bounds_of(span[1], -1)[2:]


class NavMesh:
    """Tiles, and each corner's links, are made when first needed. `work` counts what that takes."""

    def __init__(self, radius: float, obstacles: Callable[[tuple[float, ...]], list[Any]]) -> None:
        self.radius, self._obstacles = radius, obstacles
        self.tiles: dict[Key, Tile] = {}
        self.stale: dict[Key, None] = {}
        self.span: tuple[Key, Key] | None = None  # the first and last tiles; all beyond is open
        self.grid = Grid()
        self.hull: Box | None = None  # around every obstacle
        self.version = 0
        self.mendings = 0  # no search can go on across one
        self.work = 0.0
        self._gates: dict[Border, Gate] = {}  # across borders, until the next mending
        self._finishes: tuple[Any, dict[Corner, float]] = None, {}

    def touch(self, bounds: Iterable[float], detail: int, widens: bool = True) -> None:
        """An obstacle has come or gone within a box. `detail` is the level's count of points."""
        left, top, right, bottom = bounds
        margin = self.radius * 1.5 + 1
        box = left - margin, top - margin, right + margin, bottom + margin
        if widens:
            self._widen(box, detail)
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

    def _widen(self, box: Box, detail: int) -> None:
        """A level that is mostly open gets larger tiles, so that looking across it is cheap."""
        lefts, tops, rights, bottoms = zip(box, self.hull or box, strict=True)
        left, top, right, bottom = self.hull = min(lefts), min(tops), max(rights), max(bottoms)
        grid = self.grid
        while ((right - left) / grid.side + 3) * ((bottom - top) / grid.side + 3) > max(
            detail / 8, 100
        ):
            grid = Grid(grid.side * 2)
        (i, j), (last_i, last_j) = map(grid.key_of, (complex(left, top), complex(right, bottom)))
        if (grid, span := ((i - 1, j - 1), (last_i + 1, last_j + 1))) != (self.grid, self.span):
            for tile in self.tiles.values():  # lines of sight now go further
                for corner in list(tile.watchers):
                    self._forget(corner)
            if grid != self.grid:
                self.tiles, self.stale = {}, {}
            self.grid, self.span = grid, span
            self.mendings += 1
            self._gates.clear()

    def mend_one(self) -> None:
        """What lies, and looks, clear of the change is kept, and is as a new mesh would have it."""
        key = next(iter(self.stale))
        del self.stale[key]
        self._gates.clear()
        old = self.tiles.pop(key)
        new = self.tile(key, old.corners)
        circles = new.changes_from(old)
        new.watchers = old.watchers
        for corner, wedges in list(new.watchers.items()):
            ways = (((middle - corner.eye).conjugate(), reach) for middle, reach in circles)
            if any(
                (way * low).imag < reach * abs(low) and (way * high).imag > -reach * abs(high)
                for way, reach in ways
                for low, high in wedges
            ):
                self._forget(corner)
        for corner in set(old.corners.values()).difference(new.corners.values()):
            self._forget(corner)
            corner.links = []
        self.work += len(new.watchers) / 2
        self.version += 1
        self.mendings += 1

    def _forget(self, corner: Corner) -> None:
        for key in corner.crossed:
            del self.tiles[key].watchers[corner]
        corner.links, corner.crossed = None, []

    def holds(self, key: Key) -> bool:
        span = self.span
        return (
            span is not None
            and span[0][0] <= key[0] <= span[1][0]
            and span[0][1] <= key[1] <= span[1][1]
        )

    def tile(self, key: Key, corners: dict[complex, Corner] | None = None) -> Tile:
        if key not in self.tiles:
            areas = self._obstacles(self.grid.bounds_of(key, self.radius * 1.5 + 1))
            bounds = self.grid.bounds_of(key)
            room = tiles.room_among(tiles.grown(areas, self.radius) if areas else [], bounds)
            self.tiles[key] = tile = Tile(key, bounds, room, corners or {})
            self.work += TILE_WORK * bool(areas) + 40 + 4 * len(tile.points)
        return self.tiles[key]

    def within(self, point: complex) -> complex:
        """The nearest point of its span."""
        assert self.span
        left, top, right, bottom = _inner_bounds(self.grid, self.span)
        return complex(min(max(point.real, left), right), min(max(point.imag, top), bottom))

    def locate(self, point: complex) -> Spot | None:
        self.work += 4
        return self.tile(self.grid.key_of(point)).locate(point)

    def nearest(self, point: complex, reach: float) -> Spot | None:
        """The point itself if it is free, or else the nearest that is, within `reach`."""
        if spot := self.locate(tiles.off_lines(point)):
            return spot
        self.work += 20
        box = point.real - reach, point.imag - reach, point.real + reach, point.imag + reach
        places = [
            place for key in self.grid.keys_over(*box) for place in self.tile(key).nearest(point)
        ]
        for place in sorted(places, key=lambda place: abs(place - point)):
            if abs(place - point) <= reach and (spot := self.locate(place)):
                return spot
        return None

    def _is_free(self, point: complex) -> bool:
        """It builds no tile, and counts no work."""
        tile = self.tiles.get(self.grid.key_of(point))
        return tile is None or tile.locate(point) is not None

    def turning_point(self, corner: Corner) -> complex:
        """Just clear of a corner, or in the middle of a gap that has no room to spare."""
        clear = corner.moved_out(_CLEARANCE)
        return clear if self._is_free(clear) else corner.moved_out(tiles.SQUEEZE)

    def off_the_wall(self, place: complex, buried: complex) -> complex:
        """Just clear of a wall, given the place at it that is nearest to a point inside it."""
        clear = place + cmath.rect(_CLEARANCE, cmath.phase(place - buried))
        return clear if self._is_free(clear) else place

    def cross(self, border: Border, tile: Tile) -> Gate:
        """The gate on its other side."""
        if border not in self._gates:
            self._gates[border] = None
            if self.holds(border.beyond):
                for middle, gate in self.tile(border.beyond).entrances.get(tile.key, ()):
                    if abs(middle - border.middle) < 1e-3:
                        self._gates[border] = gate
                        break
        return self._gates[border]

    def is_clear(self, start: Spot, end: Spot) -> bool:
        eye, way = start.point, (end.point - start.point).conjugate()
        triangle, gate = (start.tile, start.triangle), None
        for first, last, beyond in start.tile.exits[start.triangle]:
            if (way * (first - eye)).imag <= 0 < (way * (last - eye)).imag:
                gate = beyond
        while triangle != (end.tile, end.triangle):
            self.work += 0.2
            gate = self.cross(gate, triangle[0]) if type(gate) is Border else gate
            if gate is None:
                return False
            x, y, _, before, after, triangle = gate
            gate = before if (way * (complex(x, y) - eye)).imag > 0 else after
        return True

    def is_open(self, start: complex, end: complex) -> bool:
        """The same for points that may be outside its span, or on a wall."""
        assert self.span
        first, last, way = 0.0, 1.0, end - start + complex(1e-12, 1e-12)
        corners = self.within(complex(-1e18, -1e18)), self.within(complex(1e18, 1e18))
        for part in (attrgetter("real"), attrgetter("imag")):
            low, high = sorted((part(corner) - part(start)) / part(way) for corner in corners)
            first, last = max(first, low), min(last, high)
        if first >= last:
            return True
        inner, outer = (self.nearest(start + way * share, 0.1) for share in (first, last))
        return bool(inner and outer and self.is_clear(inner, outer))

    def sights(
        self,
        spot: Spot,
        wedges: list[Wedge] | None = None,
        crossed: dict[Key, list[Wedge]] | None = None,
    ) -> list[tuple[Corner, float]]:
        """The corners that a line from here can graze, and how far off they are.

        A wedge of sight passes from triangle to triangle, and splits at each corner within it.
        """
        eye, seen, stack, steps = spot.point, [], [], 0
        for first, last, gate in spot.tile.exits[spot.triangle]:
            seen.append(spot.tile.corners.get(first))
            first, last = first - eye, last - eye
            for start, end in wedges or [(first, last)]:
                low = start if (first.conjugate() * start).imag > 0 else first
                high = end if (end.conjugate() * last).imag > 0 else last
                if not gate or (low.conjugate() * high).imag < 0:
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
                    stack.append((gate, spot.tile, low.real, low.imag, high.real, high.imag))
        eye_x, eye_y = eye.real, eye.imag
        while stack:
            gate, tile, low_x, low_y, high_x, high_y = stack.pop()
            while type(gate) is list:
                x, y, corner, before, after, _ = gate
                x, y, steps = x - eye_x, y - eye_y, steps + 1
                if low_x * y <= low_y * x:
                    gate = after
                elif x * high_y <= y * high_x:
                    gate = before
                else:
                    seen.append(corner)
                    stack.append((after, tile, x, y, high_x, high_y))
                    gate, high_x, high_y = before, x, y
            if gate:  # a border
                key, gate = gate.beyond, self.cross(gate, tile)
                tile, steps = self.tiles.get(key, tile), steps + 3
                stack.append((gate, tile, low_x, low_y, high_x, high_y))
                if crossed is not None:
                    wedge = complex(low_x, low_y), complex(high_x, high_y)
                    crossed.setdefault(tile.key, []).append(wedge)
        self.work += 4 + steps / 8 + len(seen) / 5
        return [
            (corner, abs(way))
            for corner in dict.fromkeys(seen)
            if corner and corner.is_grazed_by(way := corner.point - eye)
        ]

    def finishes(self, goal: Spot) -> dict[Corner, float]:
        """Those who chase one thing ask for the same, one after another."""
        if self._finishes[0] != (goal.point, self.version):
            self._finishes = (goal.point, self.version), dict(self.sights(goal))
        return self._finishes[1]

    @property
    def last_goal(self) -> complex | None:
        """The one whose `finishes` are known."""
        goal, version = self._finishes[0] or (None, -1)
        return goal if version == self.version else None

    @last_goal.setter
    def last_goal(self, goal: complex | None) -> None:
        self._finishes = None, {}
        if goal is not None and (spot := self.locate(goal)):
            self.finishes(spot)

    def links(self, corner: Corner) -> list[tuple[Corner, float]]:
        if corner.links is None:
            spot, wider = self.locate(corner.eye), cmath.rect(1, 0.025)
            wedges = [
                (corner.on / wider, -corner.back * wider),
                (-corner.on / wider, corner.back * wider),
            ]
            crossed = {spot.tile.key: wedges.copy()} if spot else {}
            sights = self.sights(spot, wedges, crossed) if spot else []
            corner.links = [
                (other, abs(way))
                for other, _ in sights
                if other is not corner and corner.is_grazed_by(way := other.point - corner.point)
            ]
            # The order in which they are seen depends on triangles that may since have changed.
            corner.links.sort(key=lambda link: (link[1], link[0].point.real, link[0].point.imag))
            corner.crossed = list(crossed)
            for key, seen in crossed.items():
                self.tiles[key].watchers[corner] = seen
        return corner.links
