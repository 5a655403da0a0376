"""Debug drawing over the game. Gizmos only read components, so they never disturb physics."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely

from engine.editor.gui.canvas import GizmoCanvas
from engine.errors import Invalid
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.sight.cones import visibility_polygon
from engine.features.gameplay.sight.raycasts import SightBlockers, boxes_around
from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.shapes import Shape
from engine.features.graphics.silhouettes import silhouette
from engine.features.physics.components import Collider
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain import Terrain, TerrainMap
from engine.geometry.boxes import run_indices
from engine.geometry.outline import Outline, rings
from engine.geometry.pose import Pose
from engine.render.view import LEVEL_LAYER
from engine.world.columns import Rows
from engine.world.components import ComponentStore
from engine.world.entities import Record

SOLID, SENSOR, GROUND, CONTACT = "#4dff9a", "#ffd84d", "#4de1ff", "#ff3d6e"
PATH, SIGHT, SELECTED = "#ff7af5", "#ffa23d", "#ffffff"
_MAX_COLLIDERS, _MAX_AGENTS = 1000, 100  # only this many, nearest the view's centre, are drawn
_CONTACT_DISTANCE = 0.6  # px
_SEGMENT_LENGTH = 16  # px; lines on the ground are split to this length to follow hills


class Edges(NamedTuple):
    """Segments in world coordinates, as complex numbers. Edge i belongs to `rows[owners[i]]`."""

    rows: Rows
    owners: Any
    starts: Any
    ends: Any

    def stroke(
        self, canvas: GizmoCanvas, color: str, mask: Any = slice(None), width: float = 1.5
    ) -> None:
        ends = (canvas.project(self.rows, self.owners[mask], each[mask]) for each in self[2:])
        canvas.stroke(next(ends), next(ends), color, width)


@lru_cache(maxsize=4096)
def _outline_edges(outline: Outline) -> Any:
    """An array of two rows: the starts and the ends of the outline's edges."""
    loops = [ring @ (1, 1j) for ring in rings(outline.area.simplify(0.03))]
    return np.concatenate(
        [np.zeros((2, 0)), *([loop, np.roll(loop, -1)] for loop in loops)], axis=1
    )


def _world_edges(canvas: GizmoCanvas, store: ComponentStore, rows: Rows) -> Edges:
    world, found = canvas.world, [np.zeros((2, 0))] * len(rows)
    for at, row in enumerate(rows.tolist()):
        with suppress(Invalid):  # the entity has no outline
            found[at] = _outline_edges(silhouette(world, store, row))
    owners = np.repeat(np.arange(len(rows)), [edges.shape[1] for edges in found])
    points, pose = np.concatenate([np.zeros((2, 0)), *found], axis=1), canvas.poses(rows)
    if store is world.store(Collider):  # a platformer's collider does not rotate
        pose = pose._replace(angle=pose.angle * ~world.stores["platformer"].has_each(rows))
    pose = Pose(*(array[owners] for array in pose))
    x, y = pose.apply(points.real, points.imag)
    return Edges(rows, owners, *(pose.x + x + 1j * (pose.y + y)))


def _collider_edges(canvas: GizmoCanvas) -> Edges:
    store = canvas.world.store(Collider)
    return _world_edges(canvas, store, canvas.nearest(store.group.rows, _MAX_COLLIDERS))


def _terrain_edges(canvas: GizmoCanvas) -> Any:
    """The starts and ends of the terrain's solid edges that are in view."""
    view, terrain_map = canvas.view, canvas.scene.resource(TerrainMap)
    box = view.visible_bounds(
        LEVEL_LAYER, canvas.scene.size, view.height_field.tallest if view.height_field else 0
    )
    edges = [(e.start, e.end) for e in terrain_map.edges_over(tuple(box.tolist()))]
    return (np.reshape(edges, (-1, 2, 2)) @ (1, 1j)).T


def _stroke_on_ground(canvas: GizmoCanvas, starts: Any, ends: Any, color: str) -> None:
    if canvas.view.height_field and len(starts):
        counts = np.clip(abs(ends - starts) // _SEGMENT_LENGTH + 1, 1, 200).astype(int)
        lines, indices = run_indices(counts)
        steps = ((ends - starts) / counts)[lines]
        starts = starts[lines] + steps * indices
        ends = starts + steps
    canvas.stroke(canvas.on_ground(starts), canvas.on_ground(ends), color)


def draw_colliders(canvas: GizmoCanvas) -> None:
    _stroke_on_ground(canvas, *_terrain_edges(canvas), GROUND)  # type: ignore[call-arg]
    edges = _collider_edges(canvas)
    is_sensor = canvas.world.store(Collider)["sensor"].array[edges.rows][edges.owners]
    edges.stroke(canvas, SOLID, ~is_sensor)
    edges.stroke(canvas, SENSOR, is_sensor)


def draw_contacts(canvas: GizmoCanvas) -> None:
    """A dot wherever two colliders, or a collider and the terrain, are touching."""
    physics = canvas.scene.resources.get(PhysicsWorld)
    if not physics:
        return
    # Contacts are found at the end of a tick, so turn off interpolation between ticks.
    rewind, canvas.rewind = canvas.rewind, 0
    edges, ground = _collider_edges(canvas), _terrain_edges(canvas)
    canvas.rewind = rewind
    ends = np.concatenate([[edges.starts, edges.ends], ground], axis=1).T
    lines = shapely.linestrings(np.stack([ends.real, ends.imag], axis=-1))
    # The terrain's edges all have one extra owner, after the colliders.
    owners = np.pad(edges.owners, (0, ground.shape[1]), constant_values=len(edges.rows))
    proxies = [physics.colliders.by_row.get(row) for row in edges.rows.tolist()]
    is_active = np.array(
        [bool(p and (p.response or p.is_body or p.has_contact_rules)) for p in proxies] + [False]
    )
    active_edges = np.flatnonzero(is_active[owners])
    first, second = shapely.STRtree(lines).query(lines[active_edges], "dwithin", _CONTACT_DISTANCE)
    # Of the edges that touch, keep only the nearest two for each pair of owners.
    order = np.argsort(shapely.distance(lines[active_edges[first]], lines[second]))
    first, second = active_edges[first][order], second[order]
    pairs = owners[first] * len(is_active) + owners[second]
    touching: Any = np.unique(pairs, return_index=True)[1]
    touching = [  # only pairs that can collide, and each pair once
        at
        for at, a, b in zip(
            touching, owners[first[touching]], owners[second[touching]], strict=True
        )
        if b == len(proxies)
        or (proxies[b] and proxies[a].collides_with(proxies[b]) and (a < b or not is_active[b]))
    ]
    gaps = shapely.shortest_line(lines[first[touching]], lines[second[touching]])
    points = shapely.get_coordinates(gaps)[::2] @ (1, 1j)
    pixels = canvas.project(edges.rows, owners[first[touching]], points)
    canvas.stroke(pixels, pixels, "white", 9)
    canvas.stroke(pixels, pixels, CONTACT, 7)


def draw_paths(canvas: GizmoCanvas) -> None:
    store = canvas.world.store(Navigator)
    rows = canvas.nearest(store.group.rows, _MAX_AGENTS)
    pose = canvas.poses(rows)
    for row, x, y in zip(rows.tolist(), pose.x, pose.y, strict=True):
        points = np.array([(x, y), *store["path"].cells[row]]) @ (1, 1j)
        _stroke_on_ground(canvas, points[:-1], points[1:], PATH)
        corners = canvas.on_ground(points[1:])
        canvas.stroke(corners, corners, PATH, 6)


def draw_sight(canvas: GizmoCanvas) -> None:
    """Each vision cone, clipped by walls, and a line to each entity that it sees."""
    store, walls = canvas.world.store(Vision), canvas.scene.resource(SightBlockers)
    rows = canvas.nearest(store.group.rows, _MAX_AGENTS)
    if not len(rows):
        return
    pose, eyes = canvas.poses(rows), canvas.origins(rows)
    positions, facings = pose.x + 1j * pose.y, np.exp(1j * np.radians(pose.angle)) * pose.mirror
    ranges, nears = (store[name].array[rows] * pose.scale for name in ("range", "near"))
    starts, ends, owners = walls.edges_near(boxes_around(positions, np.maximum(ranges, nears)))
    for at, row in enumerate(rows.tolist()):
        vision, others = store.views[row], ~walls.are_related(owners, row)
        first, last = ((points[others] - positions[at]) / facings[at] for points in (starts, ends))
        for reach, cone in ((ranges[at], vision.cone), (nears[at], 360)):
            if reach:
                rim = visibility_polygon(first, last, reach, math.radians(cone) / 2, 0)
                rim = np.append(rim, [0] * (cone < 360)) * facings[at] + positions[at]
                _stroke_on_ground(canvas, rim, np.roll(rim, -1), SIGHT)
        if seen := [each._record.row for each in vision.sees if each]:
            canvas.stroke(np.full(len(seen), eyes[at]), canvas.origins(np.array(seen)), CONTACT, 2)


def draw_selection(canvas: GizmoCanvas, record: Record) -> None:
    """The entity's outline, if it has one, and a cross at its origin."""
    world, rows = canvas.world, np.array([record.row])
    stores = (world.store(component) for component in (Terrain, Collider, Shape))
    store = next((each for each in stores if each.has(record.row)), None)
    (origin,), arms = canvas.origins(rows), np.array([1, 1j]) * canvas.scene.size[1] / 100
    edges = _world_edges(canvas, store, rows) if store else None
    for color, width in (("black", 3.5), (SELECTED, 1.5)):
        if edges:
            edges.stroke(canvas, color, width=width)
        canvas.stroke(origin - arms, origin + arms, color, width)


GIZMOS: dict[str, tuple[Callable[[GizmoCanvas], None], str, str]] = {  # function, colour, legend
    "Colliders": (draw_colliders, SOLID, "sensors are yellow"),
    "Contacts": (draw_contacts, CONTACT, "as the tick ends"),
    "Paths": (draw_paths, PATH, "of navigators"),
    "Sight": (draw_sight, SIGHT, "red to what is seen"),
}
