"""Everything solid in a game, colliders and terrain alike, and what can be asked of it."""

import cmath
import math
from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.features.graphics.materials import PLAIN
from engine.features.physics.colliders import Colliders, Proxy, interests, interior_point
from engine.features.physics.contacts import Contacts
from engine.features.physics.teleports import Teleports
from engine.features.physics.tracks import Track, cast, gap, separation
from engine.features.terrain import Ground
from engine.features.terrain.cells import Bounds, Slab
from engine.geometry.boxes import overlaps
from engine.geometry.convex import bounds, disc
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.geometry.sweep import GRAZE
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record, pose_of

_DOT = 1e-4  # a ray's radius: a true point would slip through an edge, which has no thickness


def around(track: Track, x: float, y: float, margin: float = 0) -> Bounds:
    left, top, right, bottom = bounds(track.pieces)
    return x + left - margin, y + top - margin, x + right + margin, y + bottom + margin


class Solids:
    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.colliders = Colliders(scene)
        self.ground = scene.resource(Ground)
        self.contacts = scene.resource(Contacts)
        self._nobody = Proxy(scene.owner, PLAIN, family=-1)
        self._of_slabs: WeakKeyDictionary[Slab, Proxy] = WeakKeyDictionary()
        self._interests = -1, 0, 0
        self._boxes: tuple[object, Any] | None = None
        self.teleports = Teleports(self.colliders)

    def boxes(self, rewind: float = 0) -> Any:
        """The colliders' boxes as they stand, or as they stood earlier in the tick."""
        colliders, world = self.colliders, self.world
        columns = (*world.pose_columns, *world.steps) if rewind else world.pose_columns
        version = rewind, colliders.version, *(column.version for column in columns)
        if self._boxes is None or self._boxes[0] != version:
            pose = colliders.poses(rewind)
            extents = colliders.extents_of(pose, slice(None)) if rewind else colliders.extents(pose)
            self._boxes = version, extents + np.array(pose[:2] * 2)
        return self._boxes[1]

    def boxes_of(self, positions: Any) -> Any:
        """Like `boxes`, for a few."""
        pose = Pose(*(part[positions] for part in self.colliders.poses()))
        return self.colliders.extents_of(pose, positions) + np.array(pose[:2] * 2)

    def terrain_interests(self) -> tuple[int, int]:
        """What all terrain is, and what its rules hear of."""
        group = self.ground.store.group
        if self._interests[0] != group.version:
            selectors = heard = 0
            for archetype in {slab.record.archetype for slab in self.ground.slabs.values()}:
                own = interests(archetype)
                selectors, heard = selectors | own[0], heard | own[1]
            self._interests = group.version, selectors, heard
        return self._interests[1:]

    def proxy_of(self, slab: Slab) -> Proxy:
        if slab not in self._of_slabs:
            self._of_slabs[slab] = Proxy(slab.record, slab.material, family=slab.record.serial)
        return self._of_slabs[slab]

    def terrain_in(self, box: Bounds) -> list[Track]:
        """For each piece of terrain, its edges that reach into the box."""
        found = defaultdict(list)
        for edge in self.ground.edges_over(box) if self.ground.cells else ():
            found[edge.slab].append(edge.piece)
        still = (0.0, 0.0, 0.0, 0.0, 0.0)
        return [Track(self.proxy_of(s), still, tuple(pieces), s.up) for s, pieces in found.items()]

    def standing(self, proxy: Proxy, rewind: float = 0) -> Track:
        return Track.still(proxy, pose_of(proxy.record, rewind))

    def colliders_in(self, box: Bounds, rewind: float = 0) -> list[Track]:
        inside = overlaps(np.reshape(box, (4, 1)), self.boxes(rewind))[1]
        return [self.standing(self.colliders.at(at), rewind) for at in inside.tolist()]

    def probe(self, x: float, y: float, radius: float = _DOT) -> Track:
        return Track(self._nobody, (0, x, y, 0, 0), (disc(radius),))

    def touching(self, track: Track, x: float, y: float, margin: float = -GRAZE) -> list[Track]:
        """All that it would be within `margin` of if it were at this place, sensors too."""
        far = max(margin, 0)
        box = around(track, x, y, far)
        found = [
            other
            for other in self.colliders_in(box) + self.terrain_in(box)
            if track.proxy.meets(other.proxy)
            and separation(track, other, x - other.legs[0][1], y - other.legs[0][2], 0, far)[0]
            < margin
        ]
        slab = self.slab_around(track, x, y, oneway=True)
        if slab and all(other.proxy.record is not slab.record for other in found):
            found.append(Track(self.proxy_of(slab), (0, 0, 0, 0, 0), (), slab.up))
        return found

    def slab_around(self, track: Track, x: float, y: float, oneway: bool = False) -> Slab | None:
        """The terrain that its middle would be in at this place."""
        if not (self.ground.cells and track.pieces):
            return None
        dx, dy = interior_point(track.pieces)
        return self.ground.slab_at(x + dx, y + dy, oneway)

    def still_touch(self, first: Record, second: Record, margin: float) -> bool:
        a, b = (self.colliders.by_row.get(record.row) for record in (first, second))
        if a and b:
            return gap(self.standing(a), self.standing(b), 0)[0] <= margin
        if (proxy := a or b) is None:
            return False
        track, terrain = self.standing(proxy), second if a else first
        _, x, y, _, _ = track.legs[0]
        near = [
            t for t in self.terrain_in(around(track, x, y, margin)) if t.proxy.record is terrain
        ]
        if near and separation(track, near[0], x, y)[0] <= margin:
            return True
        slab = self.slab_around(track, x, y)
        return slab is not None and slab.record is terrain

    def room(self, proxy: Proxy, point: Point, way: Point, most: float) -> float:
        """How far a point of this collider could go before it met a wall."""
        (x, y), probe = point, self.probe(*point)
        walls = self.walls_in(around(probe, x, y, most), proxy)
        hits = cast(probe, x, y, way[0] * most, way[1] * most, walls, 0)
        return most * hits[0].time if hits else most

    def walls_in(self, box: Bounds, proxy: Proxy, rewind: float = 0) -> list[Track]:
        near = self.colliders_in(box, rewind) + self.terrain_in(box)
        return [t for t in near if t.pushes and not t.proxy.sensor and t.proxy.meets(proxy)]

    def shift(self, record: Record, dx: float, dy: float) -> None:
        """A teleport by so much in the world."""
        for key, amount in zip("xy", pose_of(record.parent).undo(dx, dy), strict=True):
            column = self.world.columns[key]
            column.put(record.row, column.cells[record.row] + amount)

    def centre_of(self, record: Record, angle: float) -> complex:
        """From a body's origin to its centre of mass, at this angle. 0 for anything else."""
        proxy = self.colliders.by_row.get(record.row)
        return proxy.centre * cmath.rect(1, math.radians(angle)) if proxy and proxy.centre else 0
