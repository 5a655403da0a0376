"""Spatial queries over a scene's colliders and terrain."""

import cmath
import math
from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.features.graphics.materials import DEFAULT_MATERIAL
from engine.features.physics.colliders import Colliders, Pieces, Proxy, contact_bits, interior_point
from engine.features.physics.contacts import Contacts
from engine.features.physics.swept_shapes import SweptShape, gap, separation, shape_cast
from engine.features.physics.teleports import TeleportDetector
from engine.features.terrain import TerrainMap
from engine.features.terrain.cells import Bounds, TerrainPiece
from engine.geometry.boxes import overlaps
from engine.geometry.convex import bounds, disc
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.geometry.sweep import TOUCH_DEPTH
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record, pose_of

PROBE_RADIUS = 1e-4  # a true point would slip through a terrain edge, which has no thickness
_AT_ORIGIN = 0.0, 0.0, 0.0, 0.0, 0.0  # the leg of terrain, whose pieces are in world space


def box_at(shape: SweptShape, x: float, y: float, margin: float = 0) -> Bounds:
    """The shape's bounding box if it were at (x, y), grown by `margin`."""
    left, top, right, bottom = bounds(shape.pieces)
    return x + left - margin, y + top - margin, x + right + margin, y + bottom + margin


class CollisionWorld:
    """A scene's colliders, terrain (`ground`) and contacts. Queries return `SweptShape`s."""

    def __init__(self, scene: SceneInstance) -> None:
        self.is_preview = scene.game.is_preview
        self.world = scene.world
        self.colliders = Colliders(scene)
        self.terrain_map = scene.resource(TerrainMap)
        self.contacts = scene.resource(Contacts)
        self._probe_proxy = Proxy(scene.owner, DEFAULT_MATERIAL, family=-1)
        self._slab_proxies: WeakKeyDictionary[TerrainPiece, Proxy] = WeakKeyDictionary()
        self._terrain_bits: tuple[object, int, int] = None, 0, 0
        self._boxes: tuple[object, Any] | None = None
        self.teleports = TeleportDetector(self.colliders)

    def boxes(self, rewind: float = 0) -> Any:
        """The colliders' bounding boxes, as a (4, n) array, now or `rewind` ticks ago."""
        colliders, world = self.colliders, self.world
        columns = (*world.pose_columns, *world.pose_deltas) if rewind else world.pose_columns
        version = rewind, colliders.version, *(column.version for column in columns)
        if self._boxes is None or self._boxes[0] != version:
            pose = colliders.poses(rewind)
            extents = colliders.extents_of(pose, slice(None)) if rewind else colliders.extents(pose)
            self._boxes = version, extents + np.array(pose[:2] * 2)
        return self._boxes[1]

    def boxes_of(self, indices: Any) -> Any:
        """The current bounding boxes of only these colliders."""
        pose = Pose(*[part[indices] for part in self.colliders.poses()])
        return self.colliders.extents_of(pose, indices) + np.array(pose[:2] * 2)

    def terrain_contact_bits(self) -> tuple[int, int]:
        """The `contact_bits` of all terrain, combined."""
        terrain_map = self.terrain_map
        version = terrain_map.store.group.version, *terrain_map.sources
        if self._terrain_bits[0] != version:
            selector_bits = rule_bits = 0
            records = [piece.record for piece in terrain_map.pieces.values()]
            for archetype in {record.archetype for record in (*records, *terrain_map.sources)}:
                bits = contact_bits(archetype)
                selector_bits, rule_bits = selector_bits | bits[0], rule_bits | bits[1]
            self._terrain_bits = version, selector_bits, rule_bits
        return self._terrain_bits[1:]

    def proxy_of(self, terrain: TerrainPiece) -> Proxy:
        if terrain not in self._slab_proxies:
            self._slab_proxies[terrain] = Proxy(
                terrain.record, terrain.material, family=terrain.record.serial
            )
        return self._slab_proxies[terrain]

    def terrain_shape(self, terrain: TerrainPiece, pieces: Pieces = ()) -> SweptShape:
        return SweptShape(self.proxy_of(terrain), _AT_ORIGIN, pieces, terrain.up)

    def terrain_in(self, box: Bounds) -> list[SweptShape]:
        """A shape for each piece of terrain, made of its edges that reach into the box."""
        found = defaultdict(list)
        for edge in self.terrain_map.edges_over(box) if self.terrain_map.has_terrain else ():
            found[edge.owner].append(edge.piece)
        return [self.terrain_shape(terrain, tuple(pieces)) for terrain, pieces in found.items()]

    def shape_of(self, proxy: Proxy, rewind: float = 0) -> SweptShape:
        """The collider at rest where it is now, or where it was `rewind` ticks ago."""
        return SweptShape.still(proxy, pose_of(proxy.record, rewind))

    def colliders_in(self, box: Bounds, rewind: float = 0, among: Any = None) -> list[SweptShape]:
        """`among` is a mask of the colliders to consider."""
        inside = overlaps(np.reshape(box, (4, 1)), self.boxes(rewind))[1]
        inside = inside if among is None else inside[among[inside]]
        return [self.shape_of(self.colliders.proxy_at(i), rewind) for i in inside.tolist()]

    def probe(self, x: float, y: float, radius: float = PROBE_RADIUS) -> SweptShape:
        """A disc that belongs to no entity, for point and ray queries."""
        return SweptShape(self._probe_proxy, (0, x, y, 0, 0), (disc(radius),))

    def touching(
        self, shape: SweptShape, x: float, y: float, margin: float = -TOUCH_DEPTH, among: Any = None
    ) -> list[SweptShape]:
        """Everything within `margin` of the shape if it were at (x, y), including sensors."""
        far = max(margin, 0)
        box = box_at(shape, x, y, far)
        found = [
            other
            for other in self.colliders_in(box, among=among) + self.terrain_in(box)
            if shape.proxy.collides_with(other.proxy)
            and separation(shape, other, x - other.legs[0][1], y - other.legs[0][2], 0, far)[0]
            < margin
        ]
        terrain = self.slab_containing(shape, x, y, oneway=True)
        if terrain and all(other.proxy.record is not terrain.record for other in found):
            found.append(self.terrain_shape(terrain))
        return found

    def slab_containing(
        self, shape: SweptShape, x: float, y: float, oneway: bool = False
    ) -> TerrainPiece | None:
        """The terrain that would contain the shape's interior point if it were at (x, y)."""
        if not (self.terrain_map.has_terrain and shape.pieces):
            return None
        dx, dy = interior_point(shape.pieces)
        return self.terrain_map.piece_at(x + dx, y + dy, oneway)

    def are_touching(self, first: Record, second: Record, margin: float) -> bool:
        a, b = (self.colliders.by_row.get(record.row) for record in (first, second))
        if a and b:
            return gap(self.shape_of(a), self.shape_of(b), 0)[0] <= margin
        if (proxy := a or b) is None:
            return False
        shape, terrain = self.shape_of(proxy), second if a else first
        _, x, y, _, _ = shape.legs[0]
        box = box_at(shape, x, y, margin)
        near = [other for other in self.terrain_in(box) if other.proxy.record is terrain]
        if any(separation(shape, other, x, y)[0] <= margin for other in near):
            return True
        terrain_piece = self.slab_containing(shape, x, y)
        return terrain_piece is not None and terrain_piece.record is terrain

    def free_distance(self, proxy: Proxy, point: Point, direction: Point, limit: float) -> float:
        """How far a point of this collider could move in `direction` before it hit a wall."""
        (x, y), probe = point, self.probe(*point)
        walls = self.walls_in(box_at(probe, x, y, limit), proxy)
        hits = shape_cast(probe, x, y, direction[0] * limit, direction[1] * limit, walls, 0)
        return limit * hits[0].time if hits else limit

    def walls_in(self, box: Bounds, proxy: Proxy, rewind: float = 0) -> list[SweptShape]:
        """The terrain and kinematic solids in the box that `proxy` collides with."""
        walls = self.colliders_in(box, rewind, self.colliders.is_kinematic) + self.terrain_in(box)
        return [wall for wall in walls if wall.proxy.collides_with(proxy)]

    def translate(self, record: Record, dx: float, dy: float) -> None:
        """Teleports an entity by a world-space offset."""
        for key, amount in zip("xy", pose_of(record.parent).apply_inverse(dx, dy), strict=True):
            column = self.world.columns[key]
            column.put(record.row, column.cells[record.row] + amount)

    def centre_of_mass(self, record: Record, angle: float) -> complex:
        """The offset from a body's origin to its centre of mass at this angle. 0 for a non-body."""
        proxy = self.colliders.by_row.get(record.row)
        centre = proxy.centre_of_mass if proxy else 0
        return centre * cmath.rect(1, math.radians(angle)) if centre else 0
