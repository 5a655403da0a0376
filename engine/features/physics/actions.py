"""The `<impulse>`, `<force>` and `<shatter>` actions."""

import math
from typing import Annotated, Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.physics.colliders import Pieces, Proxy
from engine.features.physics.platformer import target_records
from engine.features.physics.world import PhysicsWorld
from engine.geometry.outline import polygons, rings
from engine.geometry.pose import Pose
from engine.runtime.factory import Factory
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action
from engine.schema.field_types import Amount, Pair, Reference, WholeNumber
from engine.world.entities import Record, pose_of

_SHARD_DEFAULTS = (("shape", "circle", "1"), ("collider", "circle", "1"), ("body", "mass", "1"))
_INHERITED_FIELDS = (
    ("shape", "fill"),
    ("shape", "opacity"),
    ("collider", "material"),
    ("collider", "group"),
)


def body_of(physics: PhysicsWorld, record: Record) -> Proxy:
    proxy = physics.colliders.by_row.get(record.row)
    if proxy is None or not proxy.is_body:
        raise Invalid(f"'{record.label}' has no <body>. For other things, change 'vx' and 'vy'.")
    return proxy


class _Push:
    x: float = 0
    """The part that acts to the right."""
    y: float = 0
    """The part that acts downwards."""
    at: Pair | None = None
    """The point of the world at which it acts. The centre of mass when absent."""
    target: Targets | None = None
    """The bodies. `self` when absent."""


@action(needs="body")
class Impulse(_Push):
    """A sudden blow: a body's speed changes by this much, divided by its mass."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        physics = scene.resource(PhysicsWorld).refresh()
        for record in target_records(self.target, context):
            proxy, pose, parent = body_of(physics, record), pose_of(record), pose_of(record.parent)
            assert physics.bodies
            mass, centre, moment = physics.bodies.mass_data(proxy)
            dx, dy = Pose(0, 0, pose.angle, 1, 1).apply(*centre)
            arm = (self.at[0] - pose.x - dx, self.at[1] - pose.y - dy) if self.at else (0, 0)
            spin = math.degrees((arm[0] * self.y - arm[1] * self.x) / moment) * parent.mirror
            changes = *parent.apply_inverse(self.x / mass, self.y / mass), spin
            for key, change in zip(("vx", "vy", "spin"), changes, strict=True):
                record.set(key, record.get(key) + change, scene.world.value_context)


@action(needs="body")
class Force(_Push):
    """A push that lasts one tick, so it belongs in a `tick` rule."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        physics = scene.resource(PhysicsWorld).refresh()
        for record in target_records(self.target, context):
            proxy = body_of(physics, record)
            assert physics.bodies
            physics.bodies.apply_force(proxy, (self.x, self.y), self.at)


@action
class Shatter:
    """Destroys an entity that has a collider, and leaves bodies that together have its outline."""

    pieces: Annotated[int, WholeNumber(2, 200)] = 8
    """Roughly how many pieces to make."""
    speed: Amount = 60
    """How fast they fly apart."""
    extends: Annotated[str, Reference("template")] | None = None
    """A template for the pieces, to give them rules, tags or another colour."""
    target: Targets | None = None
    """The entities. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        physics = scene.resource(PhysicsWorld).refresh()
        for record in target_records(self.target, context):
            if record.row not in physics.colliders.by_row:
                raise Invalid(f"'{record.label}' has no <collider> to take an outline from.")
            self._shatter(scene, physics, record)
            scene.world.destroy([record])

    def _shatter(self, scene: SceneInstance, physics: PhysicsWorld, record: Record) -> None:
        whole, pose, proxy = record.handle, pose_of(record), physics.colliders.by_row[record.row]
        area, factory = _area_of(proxy.pieces), scene.resource(Factory)
        mass = physics.bodies.mass_data(proxy)[0] if physics.bodies and proxy.is_body else 1
        vx, vy = pose_of(record.parent).apply(whole.vx, whole.vy)
        given = scene.program.catalog.templates[self.extends].components if self.extends else {}
        for shard in _shards(area, self.pieces, lambda: scene.world.random(record.row)):
            centre = shard.centroid.coords[0]
            dx, dy = pose.apply(*centre)
            outwards, spin = self.speed / (math.hypot(dx, dy) or 1), math.radians(whole.spin)
            place = {"x": pose.x + dx, "y": pose.y + dy, "angle": pose.angle, "scale": pose.scale}
            speeds = {"vx": vx + dx * outwards - dy * spin, "vy": vy + dy * outwards + dx * spin}
            copied = {name: getattr(whole, name) for name in ("spin", "z", "layer")}
            fields = place | speeds | copied | {"flip_x": pose.mirror < 0}
            piece = factory.spawn(self.extends or "", fields, None, _SHARD_DEFAULTS).handle
            path = " ".join(
                "M" + " ".join(f"{x:.4f},{y:.4f}" for x, y in ring - centre) + "Z"
                for ring in rings(shard)
            )
            for component, name in _INHERITED_FIELDS:
                source = getattr(whole, component)
                if source and not (component in given and name in given[component].values):
                    setattr(getattr(piece, component), name, getattr(source, name))
            piece.shape.path = piece.collider.path = path
            piece.body.mass = max(mass * shard.area / area.area, 1e-6)


def _area_of(pieces: Pieces) -> Any:
    import shapely

    hulls = [shapely.MultiPoint(piece.corners).convex_hull for piece in pieces]
    rounded = shapely.buffer(hulls, [piece.radius for piece in pieces], quad_segs=4)
    return shapely.unary_union(rounded, grid_size=1e-6)


def _shards(area: Any, count: int, random: Any) -> list[Any]:
    """Splits the area into about `count` Voronoi cells around random points."""
    import shapely

    if area.is_empty:
        return []
    left, top, right, bottom = area.bounds
    samples = np.array([[random(), random()] for _ in range(count * 20)])
    points = samples * (right - left, bottom - top) + (left, top)
    inside = shapely.contains_xy(area, *points.T)
    seeds = np.concatenate([points[inside], points[~inside]])[:count]
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.MultiPoint(seeds), extend_to=area))
    clipped = [polygons(area.intersection(cell), 0.01) for cell in cells]
    return [part for part in shapely.get_parts(clipped) if not part.is_empty]
