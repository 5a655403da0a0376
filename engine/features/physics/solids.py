"""Everything solid in a game, colliders and terrain alike, and what can be asked of it."""

import math
from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.features.materials import PLAIN
from engine.features.physics.colliders import Colliders, Proxy, interests
from engine.features.physics.contacts import Contacts
from engine.features.physics.tracks import Track, cast, separation
from engine.features.terrain import Ground
from engine.features.terrain.cells import Bounds, Slab
from engine.geometry.boxes import overlaps
from engine.geometry.convex import Piece, bounds
from engine.geometry.sweep import GRAZE
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.hierarchy import Pose, pose_of

if TYPE_CHECKING:
    from engine.features.physics.bodies import Bodies

_DOT = 1e-4  # a ray's radius: a true point would slip through an edge, which has no thickness
_FURTHEST_EXIT = 20_000
_EXITS = [
    (math.sin(a), -math.cos(a)) for a in np.radians(sorted(np.arange(-157.5, 181, 22.5), key=abs))
]


def around(track: Track, x: float, y: float, margin: float = 0) -> Bounds:
    left, top, right, bottom = bounds(track.pieces)
    return x + left - margin, y + top - margin, x + right + margin, y + bottom + margin


class Solids:
    def __init__(self, game: Simulation) -> None:
        self.world = game.world
        self.colliders = Colliders(game)
        self.ground = game.resource(Ground)
        self.contacts = game.resource(Contacts)
        self.bodies: Bodies | None = None
        self._nobody = Proxy(game.owner, PLAIN, family=-1)
        self._of_slabs: WeakKeyDictionary[Slab, Proxy] = WeakKeyDictionary()
        self._interests = -1, 0, 0
        self._now: tuple[object, Pose, Any] | None = None
        self._left_at: Any = np.zeros((2, 0))  # by row: where the last tick left each

    def refresh(self) -> "Solids":
        gone, come = self.colliders.refresh()
        self.ground.refresh()
        if come:
            self._left_at = np.pad(
                self._left_at,
                ((0, 0), (0, max(len(self.world.records) - self._left_at.shape[1], 0))),
            )
            self._left_at[:, [proxy.record.row for proxy in come]] = np.nan
        if self.bodies:
            self.bodies.change(gone, come)
        elif len(self.colliders.bodies):
            from engine.features.physics.bodies import Bodies

            self.bodies = Bodies(self)
        return self

    def now(self) -> tuple[Pose, Any]:
        """The colliders' poses and boxes as they stand."""
        version = self.colliders.version, *(column.version for column in self.world.pose_columns)
        if self._now is None or self._now[0] != version:
            pose = self.colliders.poses()
            self._now = version, pose, self.colliders.extents(pose) + np.array(pose[:2] * 2)
        return self._now[1:]

    def boxes_of(self, positions: Any) -> Any:
        """Like `now`, for a few."""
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

    def standing(self, proxy: Proxy) -> Track:
        x, y, angle, *form = pose_of(proxy.record)
        return Track.of(proxy, (0, x, y, 0, 0), angle * (proxy.response != "platformer"), *form)

    def colliders_in(self, box: Bounds) -> list[Track]:
        boxes = self.now()[1]
        inside = (
            (boxes[0] <= box[2])
            & (boxes[1] <= box[3])
            & (boxes[2] >= box[0])
            & (boxes[3] >= box[1])
        )
        return [self.standing(self.colliders.at(at)) for at in inside.nonzero()[0].tolist()]

    def probe(self, x: float, y: float, radius: float = _DOT) -> Track:
        return Track(self._nobody, (0, x, y, 0, 0), _disc(radius))

    def touching(self, track: Track, x: float, y: float, margin: float = -GRAZE) -> list[Track]:
        """All that it would be within `margin` of if it were at this place, sensors too."""
        box = around(track, x, y, max(margin, 0))
        found = [
            other
            for other in self.colliders_in(box) + self.terrain_in(box)
            if track.proxy.meets(other.proxy)
            and separation(track, other, x - other.legs[0][1], y - other.legs[0][2])[0] < margin
        ]
        slab = self.ground.slab_at(x, y) if self.ground.cells else None
        if slab and all(other.proxy.record is not slab.record for other in found):
            found.append(Track(self.proxy_of(slab), (0, 0, 0, 0, 0), ()))
        return found

    def still_touch(self, first: Record, second: Record, margin: float) -> bool:
        a, b = (self.colliders.by_row.get(record.row) for record in (first, second))
        if a and b:
            one, two = self.standing(a), self.standing(b)
            offset = one.legs[0][1] - two.legs[0][1], one.legs[0][2] - two.legs[0][2]
            return separation(one, two, *offset)[0] <= margin
        if (proxy := a or b) is None:
            return False
        track, terrain = self.standing(proxy), second if a else first
        _, x, y, _, _ = track.legs[0]
        near = [
            t for t in self.terrain_in(around(track, x, y, margin)) if t.proxy.record is terrain
        ]
        if near and separation(track, near[0], x, y)[0] <= margin:
            return True
        slab = self.ground.slab_at(x, y)
        return slab is not None and slab.record is terrain

    def unbury(self) -> None:
        """Moves out each mover and body that was placed in a solid, or had terrain put on it."""
        colliders, grown = self.colliders, self.ground.grown
        if len(colliders.driven):
            start = colliders.poses(rewind=1)
            was = self._left_at[:, colliders.index]
            doubtful = ~(abs(start.x - was[0]) + abs(start.y - was[1]) < 1e-6) & colliders.is_driven
            if grown or doubtful.any():
                self._unbury(colliders.hearts(start), start, doubtful)
        grown.clear()

    def _unbury(self, hearts: Any, start: Pose, doubtful: Any) -> None:
        colliders, spots = self.colliders, np.concatenate([hearts, hearts])
        doubtful[overlaps(spots, np.reshape(self.ground.grown, (-1, 4)).T)[0]] = True
        positions = np.flatnonzero(doubtful & colliders.is_driven)
        if not self.ground.cells:
            boxes = self.now()[1][:, colliders.pushers]
            positions = np.unique(positions[overlaps(spots[:, positions], boxes)[0]])
        for at in positions.tolist():
            proxy, (x, y) = colliders.at(at), hearts[:, at].tolist()
            probe = self.probe(x, y)
            probe.proxy = proxy
            if self._walls(probe, x, y):
                here = start.x.item(at), start.y.item(at)
                self._move_out(self.standing(proxy), *here)

    def _walls(self, track: Track, x: float, y: float) -> list[Track]:
        found = self.touching(track, x, y)
        return [other for other in found if other.pushes and not (other.proxy.sensor or other.up)]

    def _move_out(self, track: Track, x: float, y: float) -> None:
        """To the nearest place where it fits, upwards if that is as near as any."""
        distance = 1.0
        while distance < _FURTHEST_EXIT:
            for dx, dy in ((distance * ex, distance * ey) for ex, ey in _EXITS):
                if self.ground.slab_at(x + dx, y + dy) or self._walls(track, x + dx, y + dy):
                    continue
                box = around(track, x + dx, y + dy, distance)
                near = self.colliders_in(box) + self.terrain_in(box)
                walls = [
                    t
                    for t in near
                    if t.pushes and not t.proxy.sensor and t.proxy.meets(track.proxy)
                ]
                back = cast(track, x + dx, y + dy, -dx, -dy, walls, 0)
                share = 1 - back[0].time if back else 1
                self.shift(track.proxy.record, dx * share, dy * share)
                return
            distance += max(1.0, distance / 8)

    def shift(self, record: Record, dx: float, dy: float) -> None:
        """A teleport by so much in the world."""
        for key, amount in zip("xy", pose_of(record.parent).undo(dx, dy), strict=True):
            column = self.world.columns[key]
            column.put(record.row, column.cells[record.row] + amount)

    def remember_places(self) -> None:
        if len(self.colliders.driven):
            self._left_at[:, self.colliders.index] = self.colliders.poses()[:2]


@lru_cache(maxsize=256)
def _disc(radius: float) -> tuple[Piece, ...]:
    return (Piece(((0.0, 0.0),), radius),)
