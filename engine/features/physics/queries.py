"""Functions that ask what is where."""

import math

from engine.errors import Invalid
from engine.features.physics.actions import body_of
from engine.features.physics.tracks import Hit, Track, cast, gap
from engine.features.physics.world import PhysicsWorld
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function
from engine.schema.field_types import Amount, Selector
from engine.world.entities import Entity, record
from engine.world.world import by_age

_STRIDE = 256  # a ray is searched a stretch at a time, so a near hit costs little
_MOST_STRIDES = 64


def _entities(tracks: list[Track], selector: str | None) -> list[Entity]:
    records = sorted({track.proxy.record for track in tracks}, key=by_age)
    return [
        found.handle
        for found in records
        if selector is None or selector in found.archetype.selectors
    ]


@function
def solid(scene: SceneInstance, x: float, y: float) -> bool:
    """Whether a point is inside terrain or a solid collider."""
    solids = scene.resource(PhysicsWorld).refresh()
    found = solids.touching(solids.probe(x, y), x, y, 0)
    return any(not track.proxy.sensor for track in found)


@function
def within(
    scene: SceneInstance, x: float, y: float, radius: Amount, selector: Selector | None = None
) -> list[Entity]:
    """The colliders and pieces of terrain that reach into a circle, oldest first."""
    solids = scene.resource(PhysicsWorld).refresh()
    return _entities(solids.touching(solids.probe(x, y, max(radius, 1e-4)), x, y, 0), selector)


@function
def overlapping(
    scene: SceneInstance, entity: Entity, selector: Selector | None = None
) -> list[Entity]:
    """The colliders and pieces of terrain that touch or overlap an entity's collider."""
    solids, found = scene.resource(PhysicsWorld).refresh(), record(entity)
    if found.row not in solids.colliders.by_row:
        raise Invalid(f"'{found.label}' has no <collider>.")
    track = solids.standing(solids.colliders.by_row[found.row])
    return _entities(solids.touching(track, *track.legs[0][1:3], 0.01), selector)


def _shoot(
    scene: SceneInstance, x: float, y: float, angle: float, length: float, selector: str | None
) -> tuple[float, Hit | None]:
    solids = scene.resource(PhysicsWorld).refresh()
    probe, ux, uy = solids.probe(x, y), math.cos(math.radians(angle)), math.sin(math.radians(angle))
    stride, gone = max(_STRIDE, length / _MOST_STRIDES), 0.0

    def counts(track: Track) -> bool:
        proxy = track.proxy
        track.up = track.up if selector is None else None  # what is asked for is hit from any side
        chosen = (
            not proxy.sensor if selector is None else selector in proxy.record.archetype.selectors
        )
        return chosen and not (proxy.pieces and gap(probe, track, 0)[0] < -1e-3)

    while gone < length:
        step = min(stride, length - gone)
        (ax, ay), (bx, by) = ((x + ux * far, y + uy * far) for far in (gone, gone + step))
        box = min(ax, bx) - 0.01, min(ay, by) - 0.01, max(ax, bx) + 0.01, max(ay, by) + 0.01
        near = filter(counts, solids.colliders_in(box) + solids.terrain_in(box))
        if hits := cast(probe, ax, ay, bx - ax, by - ay, near, 0):
            return round(gone + step * hits[0].time, 3), hits[0]
        gone += step
    return length, None


@function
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
    return _shoot(scene, x, y, angle, length, selector)[0]


@function
def ray_hit(
    scene: SceneInstance,
    x: float,
    y: float,
    angle: float,
    length: Amount,
    selector: Selector | None = None,
) -> Entity | None:
    """What the same ray hits, or none."""
    hit = _shoot(scene, x, y, angle, length, selector)[1]
    return hit.other.proxy.record.handle if hit else None


@function
def mass(scene: SceneInstance, entity: Entity) -> float:
    """A body's mass, however it was given."""
    solids = scene.resource(PhysicsWorld).refresh()
    proxy = body_of(solids, record(entity))
    assert solids.bodies
    return solids.bodies.mass_of(proxy)[0]


@function
def sleeping(scene: SceneInstance, entity: Entity) -> bool:
    """Whether a body has come to rest and is no longer simulated."""
    solids = scene.resource(PhysicsWorld).refresh()
    proxy = body_of(solids, record(entity))
    assert solids.bodies
    return solids.bodies.mirrors[proxy].is_sleeping
