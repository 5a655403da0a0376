"""What the inspector draws over the game. It reads components, and never disturbs physics."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely

from engine.editor.inspector.screen import Screen
from engine.errors import Invalid
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.sight.cones import outline_of_sight
from engine.features.gameplay.sight.lines import Walls, boxes_around
from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.shapes import Shape
from engine.features.graphics.silhouettes import silhouette
from engine.features.physics.components import Collider
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain import Ground, Terrain
from engine.geometry.boxes import spread
from engine.geometry.outline import Outline, rings
from engine.geometry.pose import Pose
from engine.render.view import LEVEL
from engine.world.columns import Rows
from engine.world.components import Store
from engine.world.entities import Record

SOLID, SENSOR, GROUND, CONTACT = "#4dff9a", "#ffd84d", "#4de1ff", "#ff3d6e"
PATH, SIGHT, CHOSEN = "#ff7af5", "#ffa23d", "#ffffff"
_MOST_COLLIDERS, _MOST_AGENTS = 1000, 100  # the nearest to the middle of the view
_TOUCHING = 0.6  # px
_STRIDE = 16  # px; a longer line would not follow the hills


class Edges(NamedTuple):
    """In the world. Each belongs to the entity `rows[owner]`."""

    rows: Rows
    owners: Any
    starts: Any
    ends: Any

    def stroke(
        self, screen: Screen, color: str, chosen: Any = slice(None), width: float = 1.5
    ) -> None:
        ends = (screen.beside(self.rows, self.owners[chosen], each[chosen]) for each in self[2:])
        screen.stroke(next(ends), next(ends), color, width)


@lru_cache(maxsize=4096)
def _edges(outline: Outline) -> Any:
    loops = [ring @ (1, 1j) for ring in rings(outline.area.simplify(0.03))]
    return np.concatenate(
        [np.zeros((2, 0)), *([loop, np.roll(loop, -1)] for loop in loops)], axis=1
    )


def _outlines(screen: Screen, store: Store, rows: Rows) -> Edges:
    world, found = screen.world, [np.zeros((2, 0))] * len(rows)
    for at, row in enumerate(rows.tolist()):
        with suppress(Invalid):  # it has no outline
            found[at] = _edges(silhouette(world, store, row))
    owners = np.repeat(np.arange(len(rows)), [edges.shape[1] for edges in found])
    points, pose = np.concatenate([np.zeros((2, 0)), *found], axis=1), screen.poses(rows)
    if store is world.store(Collider):  # a character's stays upright
        pose = pose._replace(angle=pose.angle * ~world.stores["platformer"].having(rows))
    pose = Pose(*(part[owners] for part in pose))
    x, y = pose.apply(points.real, points.imag)
    return Edges(rows, owners, *(pose.x + x + 1j * (pose.y + y)))


def _colliders(screen: Screen) -> Edges:
    store = screen.world.store(Collider)
    return _outlines(screen, store, screen.nearest(store.group.rows, _MOST_COLLIDERS))


def _terrain(screen: Screen) -> Any:
    """The starts and ends of its solid edges in view."""
    view, ground = screen.view, screen.scene.resource(Ground)
    box = view.reach(LEVEL, screen.scene.size, view.relief.tallest if view.relief else 0)
    edges = [(e.start, e.end) for e in ground.edges_over(tuple(box.tolist()))]
    return (np.reshape(edges, (-1, 2, 2)) @ (1, 1j)).T


def _on_ground(screen: Screen, starts: Any, ends: Any, color: str) -> None:
    if screen.view.relief and len(starts):
        counts = np.clip(abs(ends - starts) // _STRIDE + 1, 1, 200).astype(int)
        lines, turns = spread(counts)
        steps = ((ends - starts) / counts)[lines]
        starts = starts[lines] + steps * turns
        ends = starts + steps
    screen.stroke(screen.on_ground(starts), screen.on_ground(ends), color)


def colliders(screen: Screen) -> None:
    _on_ground(screen, *_terrain(screen), GROUND)  # type: ignore[call-arg]
    edges = _colliders(screen)
    is_sensor = screen.world.store(Collider)["sensor"].array[edges.rows][edges.owners]
    edges.stroke(screen, SOLID, ~is_sensor)
    edges.stroke(screen, SENSOR, is_sensor)


def contacts(screen: Screen) -> None:
    """Where the outlines of things that can meet are touching."""
    solids = screen.scene.resources.get(PhysicsWorld)
    if not solids:
        return
    rewind, screen.rewind = screen.rewind, 0  # they touch as the tick ends
    own, ground = _colliders(screen), _terrain(screen)
    screen.rewind = rewind
    ends = np.concatenate([[own.starts, own.ends], ground], axis=1).T
    lines = shapely.linestrings(np.stack([ends.real, ends.imag], axis=-1))
    owners = np.pad(own.owners, (0, ground.shape[1]), constant_values=len(own.rows))
    proxies = [solids.colliders.by_row.get(row) for row in own.rows.tolist()]
    is_active = np.array(
        [bool(p and (p.response or p.is_body or p.listens)) for p in proxies] + [False]
    )
    seekers = np.flatnonzero(is_active[owners])
    first, second = shapely.STRtree(lines).query(lines[seekers], "dwithin", _TOUCHING)
    order = np.argsort(shapely.distance(lines[seekers[first]], lines[second]))
    first, second = seekers[first][order], second[order]  # so each pair's nearest edges count
    pairs = owners[first] * len(is_active) + owners[second]
    chosen: Any = np.unique(pairs, return_index=True)[1]
    chosen = [
        at
        for at, a, b in zip(chosen, owners[first[chosen]], owners[second[chosen]], strict=True)
        if b == len(proxies)
        or (proxies[b] and proxies[a].meets(proxies[b]) and (a < b or not is_active[b]))
    ]
    gaps = shapely.shortest_line(lines[first[chosen]], lines[second[chosen]])
    points = shapely.get_coordinates(gaps)[::2] @ (1, 1j)
    pixels = screen.beside(own.rows, owners[first[chosen]], points)
    screen.stroke(pixels, pixels, "white", 9)
    screen.stroke(pixels, pixels, CONTACT, 7)


def paths(screen: Screen) -> None:
    store = screen.world.store(Navigator)
    rows = screen.nearest(store.group.rows, _MOST_AGENTS)
    pose = screen.poses(rows)
    for row, x, y in zip(rows.tolist(), pose.x, pose.y, strict=True):
        points = np.array([(x, y), *store["path"].cells[row]]) @ (1, 1j)
        _on_ground(screen, points[:-1], points[1:], PATH)
        corners = screen.on_ground(points[1:])
        screen.stroke(corners, corners, PATH, 6)


def sight(screen: Screen) -> None:
    """Each cone as walls cut it, and a line to what it sees."""
    store, walls = screen.world.store(Vision), screen.scene.resource(Walls)
    rows = screen.nearest(store.group.rows, _MOST_AGENTS)
    if not len(rows):
        return
    pose, eyes = screen.poses(rows), screen.places(rows)
    places, ways = pose.x + 1j * pose.y, np.exp(1j * np.radians(pose.angle)) * pose.mirror
    ranges, nears = (store[name].array[rows] * pose.scale for name in ("range", "near"))
    starts, ends, owners = walls.around(boxes_around(places, np.maximum(ranges, nears)))
    for at, row in enumerate(rows.tolist()):
        own, others = store.views[row], ~walls.are_kin(owners, row)
        first, last = ((points[others] - places[at]) / ways[at] for points in (starts, ends))
        for reach, cone in ((ranges[at], own.cone), (nears[at], 360)):
            if reach:
                rim = outline_of_sight(first, last, reach, math.radians(cone) / 2, 0)
                rim = np.append(rim, [0] * (cone < 360)) * ways[at] + places[at]
                _on_ground(screen, rim, np.roll(rim, -1), SIGHT)
        if seen := [each._record.row for each in own.sees if each]:
            screen.stroke(np.full(len(seen), eyes[at]), screen.places(np.array(seen)), CONTACT, 2)


def chosen(screen: Screen, record: Record) -> None:
    """Its outline, if it has one, and a cross at its origin."""
    world, rows = screen.world, np.array([record.row])
    stores = (world.store(kind) for kind in (Terrain, Collider, Shape))
    store = next((each for each in stores if each.has(record.row)), None)
    (place,), arms = screen.places(rows), np.array([1, 1j]) * screen.scene.size[1] / 100
    edges = _outlines(screen, store, rows) if store else None
    for color, width in (("black", 3.5), (CHOSEN, 1.5)):
        if edges:
            edges.stroke(screen, color, width=width)
        screen.stroke(place - arms, place + arms, color, width)


MARKS: dict[str, tuple[Callable[[Screen], None], str, str]] = {  # with a colour and a legend
    "Colliders": (colliders, SOLID, "sensors are yellow"),
    "Contacts": (contacts, CONTACT, "as the tick ends"),
    "Paths": (paths, PATH, "of navigators"),
    "Sight": (sight, SIGHT, "red to what is seen"),
}
