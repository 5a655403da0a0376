"""Physics functions for expressions: point, circle, overlap and ray queries, mass and sleep."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.features.physics.actions import body_of
from engine.features.physics.collision_world import PROBE_RADIUS
from engine.features.physics.swept_shapes import SweepHit, SweptShape, earliest, gap, shape_cast
from engine.features.physics.world import PhysicsWorld
from engine.features.terrain.cells import Edge
from engine.geometry.boxes import OUTWARDS, overlaps
from engine.geometry.curves import Point
from engine.geometry.sweep import TOUCH_DEPTH, minkowski_difference
from engine.runtime.batches import Batch, is_array
from engine.runtime.scene import SceneInstance
from engine.runtime.transactions import Unbatchable
from engine.schema.decorators import function, query
from engine.schema.field_types import Amount, Selector
from engine.world.entities import Entity, Record, record
from engine.world.world import by_age

_RAY_SECTION = 256  # px; a ray is cast a section at a time, so a near hit is cheap
_SHAPES = "collider", "terrain", "tiles", "landscape"  # the components that can be hit
_FEWEST_FOR_ARRAYS = 50  # colliders; fewer are quicker to test one by one
MOST_SECTIONS = 64  # a very long ray gets longer sections, not more
INSIDE_DEPTH = 1e-3  # px; a ray that starts deeper than this in a collider ignores it


class RayHit(NamedTuple):
    """Where a ray stopped."""

    entity: Entity
    point: tuple[float, float]
    normal: tuple[float, float]
    """A unit vector out of the surface."""
    distance: float


def _entities(
    shapes: list[SweptShape], selector: str | None, more: Iterable[Record] = ()
) -> list[Entity]:
    records = sorted({shape.proxy.record for shape in shapes}.union(more), key=by_age)
    return [r.handle for r in records if selector is None or selector in r.archetype.selectors]


@query(*_SHAPES)
def solid(scene: SceneInstance, x: float, y: float) -> bool:
    """Whether a point is inside terrain or a solid collider."""
    physics = scene.resource(PhysicsWorld).refresh()
    found = physics.touching(physics.probe(x, y), x, y, 0)
    return any(not shape.proxy.sensor for shape in found)


def _within_on_batch(batch: Batch, x: Any, y: Any, radius: Any, selector: str | None = None) -> Any:
    """Compares bounding boxes on columns, and searches only the circles that are near something."""
    batch.query("within", _SHAPES)
    is_near: Any = True
    if any(map(is_array, (x, y, radius))):
        physics = batch.scene.resource(PhysicsWorld).refresh()
        wanted = batch.world.groups[selector].rows if selector else None
        sources = [each.row for each in physics.terrain_map.sources]
        terrain = np.append(physics.terrain_map.store.group.rows, sources)
        if len(terrain) and (wanted is None or np.isin(terrain, wanted).any()):
            raise Unbatchable("within() looks for terrain around each entity")
        boxes = physics.boxes()
        if wanted is not None:
            boxes = boxes[:, np.isin(physics.colliders.rows, wanted)]
        centres = np.array([np.broadcast_to(each, batch.count) for each in (x, y, x, y)], float)
        is_near = np.zeros(batch.count, bool)
        is_near[overlaps(centres + OUTWARDS * (radius + 1.0), boxes)[0]] = True

    def search(is_near: bool, x: float, y: float, radius: float) -> list[Entity]:
        return within(batch.scene, x, y, radius, selector) if is_near else []

    return batch.map(search, is_near, x, y, radius)


@query(on_batch=_within_on_batch)
def within(
    scene: SceneInstance, x: float, y: float, radius: Amount, selector: Selector | None = None
) -> list[Entity]:
    """The colliders and pieces of terrain that reach into a circle, oldest first."""
    physics, radius = scene.resource(PhysicsWorld).refresh(), max(radius, PROBE_RADIUS)
    inside, is_unsure = _discs_within(physics, x, y, radius)
    found = physics.touching(physics.probe(x, y, radius), x, y, 0, is_unsure)
    return _entities(found, selector, inside)


def _discs_within(physics: PhysicsWorld, x: float, y: float, radius: float) -> tuple[Any, Any]:
    """The round colliders that surely reach into a circle, and a mask of those left to test."""
    colliders = physics.colliders
    if len(colliders.rows) < _FEWEST_FOR_ARRAYS:
        return (), None
    pose = colliders.poses()
    radii = colliders.outer_radius * pose.scale
    gaps = np.sqrt(np.square(pose.x - x) + np.square(pose.y - y)) - radii - radius
    is_sure = colliders.is_disc & (radii > 0) & (abs(gaps) > INSIDE_DEPTH)
    rows = colliders.rows[is_sure & (gaps < 0)].tolist()
    return map(physics.world.records.__getitem__, rows), ~is_sure


@query(*_SHAPES)
def overlapping(
    scene: SceneInstance, entity: Entity, selector: Selector | None = None
) -> list[Entity]:
    """The colliders and pieces of terrain that touch or overlap an entity's collider."""
    physics, found = scene.resource(PhysicsWorld).refresh(), record(entity)
    if found.row not in physics.colliders.by_row:
        raise Invalid(f"'{found.label}' has no <collider>.")
    shape = physics.shape_of(physics.colliders.by_row[found.row])
    return _entities(physics.touching(shape, *shape.legs[0][1:3], 0.01), selector)


def _edges_touching(physics: PhysicsWorld, probe: SweptShape, x: float, y: float) -> list[Edge]:
    box, [point] = (x - 0.01, y - 0.01, x + 0.01, y + 0.01), probe.pieces
    return [
        edge
        for edge in (physics.terrain_map.edges_over(box) if physics.terrain_map.has_terrain else ())
        if minkowski_difference(point, edge.piece).separation(x, y)[0] <= TOUCH_DEPTH
    ]


def _leave_surface(
    probe: SweptShape, surface: list[Edge], move: Point, near: list[SweptShape]
) -> list[SweepHit]:
    """The first hits of a ray that starts on edges of terrain. It hits those that it heads into.

    A cast cannot tell, since an edge has no thickness and the ray is on neither side of it.
    """
    hits, (_, x, y, _, _) = [], probe.legs[0]
    for shape in near:
        for edge in (edge for edge in surface if edge.piece in shape.pieces):
            shape.pieces = tuple(piece for piece in shape.pieces if piece is not edge.piece)
            speed = -(move[0] * edge.normal[0] + move[1] * edge.normal[1])
            if speed > TOUCH_DEPTH * 1e-3 and shape.blocks_towards(*edge.normal):
                hits.append(SweepHit(0, *edge.normal, speed, shape))
    return earliest(shape_cast(probe, x, y, *move, near, 0) + hits)


def _rank(hit: SweepHit, ux: float, uy: float) -> tuple[float, ...]:
    """Orders hits at one distance: most head-on, then colliders before terrain, then oldest."""
    proxy = hit.other.proxy
    return round(hit.nx * ux + hit.ny * uy, 6), not proxy.pieces, proxy.record.serial, hit.ny


def cast_ray(
    scene: SceneInstance,
    origin: Point,
    angle: float,
    length: float,
    selector: str | None,
    ignored: Record | None = None,
) -> RayHit | None:
    """The ray passes through `ignored` and its descendants."""
    (x, y), physics = origin, scene.resource(PhysicsWorld).refresh()
    probe = physics.probe(x, y)
    ux, uy = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    section, travelled = max(_RAY_SECTION, length / MOST_SECTIONS), 0.0

    def can_hit(shape: SweptShape) -> bool:
        proxy = shape.proxy
        shape.up = shape.up if selector is None else None  # with a selector, one-way is two-way
        selectors = proxy.record.archetype.selectors
        is_wanted = not proxy.sensor if selector is None else selector in selectors
        if not is_wanted or (ignored and ignored in proxy.record.self_and_ancestors()):
            return False
        return not (proxy.pieces and gap(probe, shape, 0)[0] < -INSIDE_DEPTH)

    surface = _edges_touching(physics, probe, x, y)
    while travelled < length:
        step = min(section, length - travelled)
        (ax, ay), (bx, by) = ((x + ux * far, y + uy * far) for far in (travelled, travelled + step))
        box = min(ax, bx) - 0.01, min(ay, by) - 0.01, max(ax, bx) + 0.01, max(ay, by) + 0.01
        near = filter(can_hit, physics.colliders_in(box) + physics.terrain_in(box))
        if surface:
            hits = _leave_surface(probe, surface, (bx - ax, by - ay), list(near))
        else:
            hits = shape_cast(probe, ax, ay, bx - ax, by - ay, near, 0)
        if hits:
            time, nx, ny, _, other = min(hits, key=lambda hit: _rank(hit, ux, uy))[:5]
            far = round(travelled + step * time, 3)
            point = round(x + ux * far, 6) + 0.0, round(y + uy * far, 6) + 0.0
            return RayHit(other.proxy.record.handle, point, (nx + 0.0, ny + 0.0), far)
        travelled, surface = travelled + step, []
    return None


@query(*_SHAPES)
def ray(
    scene: SceneInstance,
    x: float,
    y: float,
    angle: float,
    length: Amount,
    selector: Selector | None = None,
) -> float:
    """How far a ray goes before it hits something solid, or one of a selector; else `length`.

    It ignores a collider that it starts inside, so it can start at the entity that casts it.
    """
    hit = cast_ray(scene, (x, y), angle, length, selector)
    return hit.distance if hit else length


@query(*_SHAPES)
def ray_hit(
    scene: SceneInstance,
    x: float,
    y: float,
    angle: float,
    length: Amount,
    selector: Selector | None = None,
) -> Entity | None:
    """The entity that `ray` would hit with the same arguments, or none."""
    hit = cast_ray(scene, (x, y), angle, length, selector)
    return hit.entity if hit else None


@function
def mass(scene: SceneInstance, entity: Entity) -> float:
    """A body's mass, whether it is set directly or comes from its density."""
    physics = scene.resource(PhysicsWorld).refresh()
    proxy = body_of(physics, record(entity))
    assert physics.bodies
    return physics.bodies.mass_data(proxy)[0]


@function
def sleeping(scene: SceneInstance, entity: Entity) -> bool:
    """Whether a body has come to rest and is no longer simulated."""
    physics = scene.resource(PhysicsWorld).refresh()
    proxy = body_of(physics, record(entity))
    assert physics.bodies
    return physics.bodies.pymunk_bodies[proxy].is_sleeping
