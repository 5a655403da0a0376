"""Physics functions for expressions: point, circle, overlap and ray queries, mass and sleep."""

import math

from engine.errors import Invalid
from engine.features.physics.actions import body_of
from engine.features.physics.swept_shapes import SweepHit, SweptShape, gap, shape_cast
from engine.features.physics.world import PhysicsWorld
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, query
from engine.schema.field_types import Amount, Selector
from engine.world.entities import Entity, record
from engine.world.world import by_age

_RAY_SECTION = 256  # px; a ray is cast a section at a time, so a near hit is cheap
_MOST_SECTIONS = 64
_SHAPES = "collider", "terrain", "landscape"  # the components that give something to hit


def _entities(shapes: list[SweptShape], selector: str | None) -> list[Entity]:
    records = sorted({shape.proxy.record for shape in shapes}, key=by_age)
    return [r.handle for r in records if selector is None or selector in r.archetype.selectors]


@query(*_SHAPES)
def solid(scene: SceneInstance, x: float, y: float) -> bool:
    """Whether a point is inside terrain or a solid collider."""
    physics = scene.resource(PhysicsWorld).refresh()
    found = physics.touching(physics.probe(x, y), x, y, 0)
    return any(not shape.proxy.sensor for shape in found)


@query(*_SHAPES)
def within(
    scene: SceneInstance, x: float, y: float, radius: Amount, selector: Selector | None = None
) -> list[Entity]:
    """The colliders and pieces of terrain that reach into a circle, oldest first."""
    physics = scene.resource(PhysicsWorld).refresh()
    return _entities(physics.touching(physics.probe(x, y, max(radius, 1e-4)), x, y, 0), selector)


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


def _cast_ray(
    scene: SceneInstance, x: float, y: float, angle: float, length: float, selector: str | None
) -> tuple[float, SweepHit | None]:
    physics = scene.resource(PhysicsWorld).refresh()
    probe = physics.probe(x, y)
    ux, uy = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    section, travelled = max(_RAY_SECTION, length / _MOST_SECTIONS), 0.0

    def can_hit(shape: SweptShape) -> bool:
        proxy = shape.proxy
        shape.up = shape.up if selector is None else None  # a selector ignores one-way
        selectors = proxy.record.archetype.selectors
        is_wanted = not proxy.sensor if selector is None else selector in selectors
        return is_wanted and not (proxy.pieces and gap(probe, shape, 0)[0] < -1e-3)

    while travelled < length:
        step = min(section, length - travelled)
        (ax, ay), (bx, by) = ((x + ux * far, y + uy * far) for far in (travelled, travelled + step))
        box = min(ax, bx) - 0.01, min(ay, by) - 0.01, max(ax, bx) + 0.01, max(ay, by) + 0.01
        near = filter(can_hit, physics.colliders_in(box) + physics.terrain_in(box))
        if hits := shape_cast(probe, ax, ay, bx - ax, by - ay, near, 0):
            return round(travelled + step * hits[0].time, 3), hits[0]
        travelled += step
    return length, None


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
    return _cast_ray(scene, x, y, angle, length, selector)[0]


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
    hit = _cast_ray(scene, x, y, angle, length, selector)[1]
    return hit.other.proxy.record.handle if hit else None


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
