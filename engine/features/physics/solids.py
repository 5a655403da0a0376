"""Everything solid in a game, colliders and terrain alike, and what can be asked of it."""

import atexit
import gc
import math
from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from engine.declare.marks import saved
from engine.features.materials import PLAIN
from engine.features.physics.colliders import Colliders, Proxy, heart, interests
from engine.features.physics.components import DRIVERS
from engine.features.physics.contacts import Contacts
from engine.features.physics.tracks import Track, cast, gap, separation
from engine.features.restoring import numbers, rows_in
from engine.features.terrain import Ground
from engine.features.terrain.cells import Bounds, Slab
from engine.geometry.boxes import overlaps
from engine.geometry.convex import Piece, bounds
from engine.geometry.curves import Point
from engine.geometry.sweep import GRAZE
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.hierarchy import Pose, pose_of, poses

if TYPE_CHECKING:
    from engine.features.physics.bodies import Bodies

_DOT = 1e-4  # a ray's radius: a true point would slip through an edge, which has no thickness
_BURIED = 1.0  # px of overlap with terrain, whose edges alone cannot tell the way out
_FURTHEST_EXIT = 20_000
_EXITS = [
    (math.sin(a), -math.cos(a)) for a in np.radians(sorted(np.arange(-157.5, 181, 22.5), key=abs))
]


def around(track: Track, x: float, y: float, margin: float = 0) -> Bounds:
    left, top, right, bottom = bounds(track.pieces)
    return x + left - margin, y + top - margin, x + right + margin, y + bottom + margin


@saved
class Solids:
    """A save holds what touches what, and what pymunk knows that the columns do not."""

    def __init__(self, game: Simulation) -> None:
        self.world = game.world
        self.colliders = Colliders(game)
        self.ground = game.resource(Ground)
        self.contacts = game.resource(Contacts)
        self.bodies: Bodies | None = None
        self._nobody = Proxy(game.owner, PLAIN, family=-1)
        self._of_slabs: WeakKeyDictionary[Slab, Proxy] = WeakKeyDictionary()
        self._interests = -1, 0, 0
        self._boxes: tuple[object, Any] | None = None
        self._left_at: Any = np.zeros((4, 0))  # by row: x, y, scale and mirror after the last tick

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
            _with_bodies.add(self)
        return self

    def boxes(self) -> Any:
        """The colliders' boxes as they stand."""
        version = self.colliders.version, *(column.version for column in self.world.pose_columns)
        if self._boxes is None or self._boxes[0] != version:
            pose = self.colliders.poses()
            self._boxes = version, self.colliders.extents(pose) + np.array(pose[:2] * 2)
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

    def standing(self, proxy: Proxy) -> Track:
        return Track.still(proxy, pose_of(proxy.record))

    def colliders_in(self, box: Bounds) -> list[Track]:
        inside = overlaps(np.reshape(box, (4, 1)), self.boxes())[1]
        return [self.standing(self.colliders.at(at)) for at in inside.tolist()]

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
        slab = self._slab_around(track, x, y, oneway=True)
        if slab and all(other.proxy.record is not slab.record for other in found):
            found.append(Track(self.proxy_of(slab), (0, 0, 0, 0, 0), (), slab.up))
        return found

    def _slab_around(self, track: Track, x: float, y: float, oneway: bool = False) -> Slab | None:
        """The terrain that its middle would be in at this place."""
        if not (self.ground.cells and track.pieces):
            return None
        dx, dy = heart(track.pieces)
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
        slab = self._slab_around(track, x, y)
        return slab is not None and slab.record is terrain

    def unbury(self) -> None:
        """Moves out each mover and body that was placed in a solid, or had terrain put on it."""
        colliders, grown = self.colliders, self.ground.grown
        if len(colliders.driven):
            start = colliders.poses(rewind=1)
            shifts = np.add.reduce(abs(_places(start) - self._left_at[:, colliders.index]))
            doubtful = colliders.is_driven > (shifts < 1e-6)  # a new one's shift is NaN
            if grown or np.count_nonzero(doubtful):
                self._unbury(start, doubtful)
        grown.clear()

    def _unbury(self, start: Pose, doubtful: Any) -> None:
        colliders, hearts = self.colliders, self.colliders.hearts(start)
        for at in np.flatnonzero(doubtful & colliders.is_walker).tolist():
            colliders.platformers["ground"].put(colliders.rows.item(at), None)  # it has left that
        boxes = self.boxes()
        doubtful[overlaps(boxes, np.reshape(self.ground.grown, (-1, 4)).T)[0]] = True
        positions = np.flatnonzero(doubtful & colliders.is_driven)
        if not self.ground.cells:
            spots = np.tile(hearts[:, positions], (2, 1))
            positions = np.unique(positions[overlaps(spots, boxes[:, colliders.pushers])[0]])
        for at in positions.tolist():
            proxy, middle = colliders.at(at), (hearts.item(0, at), hearts.item(1, at))
            track, probe = self.standing(proxy), self.probe(*middle)
            x, y, probe.proxy = start.x.item(at), start.y.item(at), proxy
            if self._walls(probe, *middle):
                self._move_out(track, x, y, _FURTHEST_EXIT)
            elif any(not wall.proxy.pieces for wall in self._walls(track, x, y, -_BURIED)):
                self._move_out(
                    track, x, y, 4 * colliders.outer.item(at) * start.scale.item(at), middle
                )

    def _walls(self, track: Track, x: float, y: float, margin: float = -GRAZE) -> list[Track]:
        found = self.touching(track, x, y, margin)
        return [other for other in found if other.pushes and not (other.proxy.sensor or other.up)]

    def _move_out(
        self, track: Track, x: float, y: float, furthest: float, middle: Point | None = None
    ) -> None:
        """To the nearest place where it fits, upwards if that is as near as any.

        If its `middle` is still outside, it does not go through a wall to get there.
        """
        distance = 1.0
        ways = {
            way: self.room(track.proxy, middle, way, furthest) if middle else furthest
            for way in _EXITS
        }
        while distance < furthest:
            for dx, dy in (
                (distance * ex, distance * ey) for (ex, ey), room in ways.items() if distance < room
            ):
                if self._slab_around(track, x + dx, y + dy) or self._walls(track, x + dx, y + dy):
                    continue
                walls = self.walls_in(around(track, x + dx, y + dy, distance), track.proxy)
                back = cast(track, x + dx, y + dy, -dx, -dy, walls, 0)
                share = 1 - back[0].time if back else 1
                self.shift(track.proxy.record, dx * share, dy * share)
                return
            distance += max(1.0, distance / 8)

    def room(self, proxy: Proxy, point: Point, way: Point, most: float) -> float:
        """How far a point of this collider could go before it met a wall."""
        (x, y), probe = point, self.probe(*point)
        walls = self.walls_in(around(probe, x, y, most), proxy)
        hits = cast(probe, x, y, way[0] * most, way[1] * most, walls, 0)
        return most * hits[0].time if hits else most

    def walls_in(self, box: Bounds, proxy: Proxy) -> list[Track]:
        near = self.colliders_in(box) + self.terrain_in(box)
        return [t for t in near if t.pushes and not t.proxy.sensor and t.proxy.meets(proxy)]

    def shift(self, record: Record, dx: float, dy: float) -> None:
        """A teleport by so much in the world."""
        for key, amount in zip("xy", pose_of(record.parent).undo(dx, dy), strict=True):
            column = self.world.columns[key]
            column.put(record.row, column.cells[record.row] + amount)

    def remember_places(self) -> None:
        if len(self.colliders.driven):
            self._left_at[:, self.colliders.index] = _places(self.colliders.poses())

    def _displaced(self) -> list[tuple[Record, list[float] | None]]:
        """Those that are not where physics left them, with that place unless they are new to it."""
        world, rows = self.world, self.colliders.store.group.rows
        rows = rows[np.any([world.stores[name].having(rows) for name in DRIVERS], axis=0)]
        left_at = np.full((4, len(world.records)), np.nan)
        left_at[:, : self._left_at.shape[1]] = self._left_at
        left_at[:, list(self.colliders.changing)] = np.nan
        rows = rows[(left_at[:, rows] != _places(poses(world, rows))).any(axis=0)]
        return [
            (world.records[row], None if math.isnan(place[0]) else place)
            for row, place in zip(rows.tolist(), left_at[:, rows].T.tolist(), strict=True)
        ]

    @property
    def state(self) -> dict[str, Any] | None:
        """It must not `refresh`, which would change the order in which pymunk is given things."""
        if not (self.colliders.store.group.count or self.contacts.touching):
            return None
        return {
            "touching": self.contacts.saved,
            "displaced": self._displaced(),
            "bodies": self.bodies.state if self.bodies else {},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.refresh().remember_places()
        for record, place in state["displaced"]:
            for row in rows_in(self.colliders.store, [record]):
                self._left_at[:, row] = np.nan if place is None else numbers(place, 4)[0]
        if self.bodies:
            self.bodies.restore(state["bodies"])
        self.contacts.restore(state["touching"])


_with_bodies: WeakSet[Solids] = WeakSet()


@atexit.register
def _free_bodies() -> None:
    """Freeing a space calls back into Python, and crashes if that is half gone."""
    if _with_bodies:
        for solids in _with_bodies:
            solids.bodies = None
        gc.collect()


def _places(pose: Pose) -> Any:
    return np.array([pose.x, pose.y, pose.scale, pose.mirror])


@lru_cache(maxsize=256)
def _disc(radius: float) -> tuple[Piece, ...]:
    return (Piece(((0.0, 0.0),), radius),)
