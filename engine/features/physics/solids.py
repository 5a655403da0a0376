"""Everything solid in a game, colliders and terrain alike, and what can be asked of it."""

import atexit
import gc
from collections import defaultdict
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from engine.features.graphics.materials import PLAIN
from engine.features.physics.colliders import Colliders, Pieces, Proxy, heart, interests
from engine.features.physics.components import DRIVERS
from engine.features.physics.contacts import Contacts
from engine.features.physics.teleports import Teleports
from engine.features.physics.tracks import Track, cast, gap, separation
from engine.features.terrain import Ground
from engine.features.terrain.cells import Bounds, Slab
from engine.geometry.boxes import overlaps
from engine.geometry.convex import Piece, bounds, disc
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.geometry.sweep import GRAZE
from engine.runtime.scene import SceneInstance
from engine.saving.validation import holders, numbers, rows_in
from engine.schema.decorators import saved
from engine.world.entities import Record, pose_of
from engine.world.world import by_age

if TYPE_CHECKING:
    from engine.features.physics.bodies import Bodies

_DOT = 1e-4  # a ray's radius: a true point would slip through an edge, which has no thickness


def around(track: Track, x: float, y: float, margin: float = 0) -> Bounds:
    left, top, right, bottom = bounds(track.pieces)
    return x + left - margin, y + top - margin, x + right + margin, y + bottom + margin


@saved
class Solids:
    """A save holds what touches what, and what pymunk knows that the columns do not."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.colliders = Colliders(scene)
        self.ground = scene.resource(Ground)
        self.contacts = scene.resource(Contacts)
        self.bodies: Bodies | None = None
        self._nobody = Proxy(scene.owner, PLAIN, family=-1)
        self._of_slabs: WeakKeyDictionary[Slab, Proxy] = WeakKeyDictionary()
        self._interests = -1, 0, 0
        self._boxes: tuple[object, Any] | None = None
        self.teleports = Teleports(self.colliders)
        # Of the movers and bodies that have been remade since physics ran. None for a new one.
        self.old_outlines: dict[Record, Pieces | None] = {}

    def refresh(self) -> "Solids":
        gone, come = self.colliders.refresh()
        self.ground.refresh()
        if come:
            old = {proxy.record: proxy for proxy in gone}
            for proxy in come:
                if proxy.is_driven:
                    self.old_outlines.setdefault(proxy.record, _outline(old.get(proxy.record)))
        if self.bodies:
            self.bodies.change(gone, come)
        elif len(self.colliders.bodies):
            from engine.features.physics.bodies import Bodies

            self.bodies = Bodies(self)
            _with_bodies.add(self)
        return self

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

    def remember_places(self) -> None:
        self.teleports.remember()
        self.old_outlines.clear()

    def _remade(self) -> dict[Record, Pieces | None]:
        """`old_outlines`, with those that the next `refresh` will add."""
        colliders, stores = self.colliders, [self.world.stores[name] for name in DRIVERS]
        found = {}
        for record in holders(colliders.store, colliders.changing, self.world.records):
            if any(store.has(record.row) for store in stores):
                old = colliders.by_row.get(record.row)
                found[record] = _outline(old if old and old.record is record else None)
        found |= self.old_outlines
        return {record: found[record] for record in sorted(found, key=by_age) if record.alive}

    @property
    def state(self) -> dict[str, Any] | None:
        """It must not `refresh`, which would change the order in which pymunk is given things."""
        if not (self.colliders.store.group.count or self.contacts.touching):
            return None
        remade = self._remade()
        new = [(record, None) for record, pieces in remade.items() if pieces is None]
        outlines = [
            (record, [(piece.corners, piece.radius) for piece in pieces])
            for record, pieces in remade.items()
            if pieces is not None
        ]
        turning = sorted(self.teleports.turning(), key=_by_serial)
        return {
            "touching": self.contacts.saved,
            "displaced": sorted([*new, *self.teleports.displaced()], key=_by_serial),
            "bodies": self.bodies.state if self.bodies else {},
        } | {name: part for name, part in (("outlines", outlines), ("turning", turning)) if part}

    def restore(self, state: dict[str, Any]) -> None:
        self.refresh().old_outlines.clear()
        displaced = [(record, place) for record, place in state["displaced"] if place is not None]
        self.teleports.restore(displaced, state.get("turning", []))
        new = [(record, None) for record, place in state["displaced"] if place is None]
        for record, pieces in [*state.get("outlines", ()), *new]:
            if rows_in(self.colliders.store, [record]):
                self.old_outlines[record] = pieces and tuple(_piece(*piece) for piece in pieces)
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


def _outline(proxy: Proxy | None) -> Pieces | None:
    return proxy.pieces if proxy and proxy.is_driven and proxy.pieces else None


def _piece(corners: Any, radius: Any) -> Piece:
    points = dict.fromkeys(map(tuple, numbers(corners, 2).tolist()))
    return Piece(tuple(points), numbers(radius, 1).item())


def _by_serial(entry: tuple[Any, ...]) -> int:
    return int(entry[0].serial)
