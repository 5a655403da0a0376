"""Each collider's geometry and role, rebuilt only when its entity changes them."""

import zlib
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.materials import PLAIN, Material
from engine.features.graphics.silhouettes import silhouette, watch_lenders
from engine.features.physics.components import (
    DRIVERS,
    MOST_GROUPS,
    Body,
    Collider,
    Group,
    Mover,
)
from engine.geometry.convex import Piece, bounds, thickness
from engine.geometry.outline import Outline
from engine.geometry.pose import IDENTITY, Pose
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows, index_of
from engine.world.entities import Archetype, Record, own_pose
from engine.world.hierarchy import ancestors, poses
from engine.world.world import by_age

ALL = 2**31 - 1
Pieces = tuple[Piece, ...]


@dataclass(eq=False, slots=True)
class Proxy:
    """A collider, or a piece of terrain."""

    record: Record
    material: Material
    pieces: Pieces = ()
    sensor: bool = False
    oneway: bool = False
    response: str | None = None  # of a mover, or "platformer"
    is_body: bool = False
    family: int = 0  # colliders under one collider ignore each other
    group: int = 1  # a bit
    mask: int = ALL  # the groups that it meets
    centre: complex = 0  # a body's centre of mass, once pymunk has it

    @property
    def listens(self) -> bool:
        rules = self.record.archetype.rules
        return "collide" in rules or "separate" in rules

    @property
    def is_driven(self) -> bool:
        """Whether physics moves it."""
        return bool(self.response or self.is_body) and not self.sensor

    def meets(self, other: "Proxy") -> bool:
        return self.family != other.family and bool(self.mask & other.group)


@lru_cache(maxsize=4096)
def placed(pieces: Pieces, angle: float, scale: float, mirror: float) -> Pieces:
    return tuple(piece.placed(angle, scale, mirror) for piece in pieces) if scale else ()


@lru_cache(maxsize=4096)
def interior_point(pieces: Pieces) -> tuple[float, float]:
    """A point well inside, which a concave thing's centre of mass need not be."""
    x, y = max(pieces, key=lambda piece: piece.area).middle
    return round(x, 9), round(y, 9)


def reach(pieces: Pieces) -> float:
    """How far they go from the origin."""
    return max((piece.corner_reach + piece.radius for piece in pieces), default=0)


@lru_cache(maxsize=4096)
def _measures(pieces: Pieces) -> tuple[float, ...]:
    """Bounds; half the least thickness; the reach; that of the corners; a point well inside."""
    if not pieces:
        return (0,) * 9
    corners = max(piece.corner_reach for piece in pieces)
    return (
        *bounds(pieces),
        min(map(thickness, pieces)) / 2,
        reach(pieces),
        corners,
        *interior_point(pieces),
    )


def _bit(selector: str) -> int:
    return 1 << zlib.crc32(selector.encode()) % 31


def interests(archetype: Archetype) -> tuple[int, int]:
    """Bits for what it is and what its rules hear of. Unrelated selectors may share a bit."""
    heard = 0
    for rule in (*archetype.rules.get("collide", ()), *archetype.rules.get("separate", ())):
        heard |= _bit(rule.other.selector) if rule.other and rule.other.selector else -1
    return 1 << 31 | sum({_bit(selector) for selector in archetype.selectors}), heard


class Colliders:
    """`rows` and the public arrays are in step with each other, oldest entity first."""

    def __init__(self, scene: SceneInstance) -> None:
        self._interests = cache(interests)  # a shared cache would keep every edited program alive
        world = self.world = scene.world
        self.materials = scene.declared(Material)
        self.store, self.platformers = world.store(Collider), world.stores["platformer"]
        self._own = self.store.watch(*self.store.spec.fields)
        world.parents.watchers.append(self._own)
        self._borrowed = [
            world.store(Mover).watch("response"),
            world.store(Body).watch(*world.store(Body).spec.fields),
            *watch_lenders(world),
            self.platformers.watch("move"),
            world.stores["topdown"].watch("across"),
        ]
        groups = scene.declared(Group)
        if len(groups) > MOST_GROUPS:
            raise Invalid(f"A game can have at most {MOST_GROUPS} collision groups.")
        self._bits = {name: 2 << number for number, name in enumerate(groups)}
        self._masks = dict.fromkeys(groups, ALL)
        for name, ignored in ((name, i) for name, group in groups.items() for i in group.ignores):
            self._masks[name] &= ~self._bits[ignored]
            self._masks[ignored] &= ~self._bits[name]
        self.by_row: dict[int, Proxy] = {}
        self._limbs: dict[int, tuple[Record, Pose]] = {}  # by row: its body, and its place in that
        self._traits: Any = np.zeros((0, 16))  # by row
        self._poses: dict[float, tuple[object, Pose]] = {}
        self._placing = (*world.pose_columns, *world.steps)
        self.version = 0
        self._arrange()

    def refresh(self) -> tuple[list[Proxy], list[Proxy]]:
        """The proxies that have gone and come."""
        changed, records = self._own, self.world.records
        for rows in self._borrowed:
            if rows:
                changed.update(self.by_row.keys() & rows)
                rows.clear()
        for row, (body, place) in list(self._limbs.items()):
            if row in changed or body.row in changed or self._place_in(body, records[row]) != place:
                changed.update([row] if body.removed else [row, body.row])
                del self._limbs[row]
        changed = set(self.world.take_changes(changed)) if changed else changed
        if not changed:
            return [], []
        present = [records[row] for row in changed if self.store.has(row) and records[row].alive]
        present += filter(None, map(self.body_above, present))
        changed.update(record.row for record in present)
        gone = [self.by_row.pop(row) for row in sorted(changed) if row in self.by_row]
        come = [self._proxy(record) for record in sorted(set(present), key=by_age)]
        if len(self._traits) < self.store.capacity:
            self._traits = np.resize(self._traits, (self.store.capacity, 16))
        for proxy in come:
            self.by_row[proxy.record.row] = proxy
            roles = proxy.response is not None, proxy.response == "platformer", proxy.is_body
            flags = *roles, proxy.sensor, proxy.oneway, *self._interests(proxy.record.archetype)
            self._traits[proxy.record.row] = *_measures(proxy.pieces), *flags
        self._arrange()
        return gone, come

    @property
    def changing(self) -> set[int]:
        """The rows that the next `refresh` will make again."""
        return self._own.union(*self._borrowed)

    def _arrange(self) -> None:
        self.version += 1
        self.rows = self.store.group.rows if self.by_row else np.empty(0, np.intp)
        self.index = index_of(self.rows)
        traits = np.ascontiguousarray(self._traits[self.rows].T)
        self._bounds, self.inner, self.outer, self._hearts = traits[:4], *traits[4:6], traits[7:9]
        self._is_off_centre = self._hearts.any()
        self.is_mover, self.is_walker, self.is_body, self.is_sensor, self.is_oneway = (
            traits[9:14] != 0
        )
        self.selectors, self.heard = traits[14:].astype(np.int64)
        self.corner_reach = traits[6] * ~self.is_walker  # 0 if its own turning changes nothing
        self.is_pusher = ~(self.is_mover | self.is_body | self.is_sensor)
        self.is_driven = (self.is_mover | self.is_body) & ~self.is_sensor
        self.bodies, self.movers, self.walkers, self.pushers, self.driven = map(
            np.flatnonzero,
            (self.is_body, self.is_mover, self.is_walker, self.is_pusher, self.is_driven),
        )
        self.body_index = index_of(self.bodies)
        self.turnable_bodies = self.bodies[self.corner_reach[self.bodies] > 0]
        # pymunk reports what solid bodies touch, except for sensors.
        reports = (self.heard != 0) & ~(self.is_body & ~self.is_sensor.any())
        self.seekers = np.flatnonzero(self.is_mover | reports)
        is_heard = self.selectors & np.bitwise_or.reduce(self.heard[reports]) != 0
        self.sought = np.flatnonzero(is_heard | (~self.is_sensor & self.is_mover.any()))
        self._form_version: object = None
        self.generations = ancestors(self.world, self.index)
        self.carriers = self._carriers() if self.generations and len(self.driven) else None

    def _carriers(self) -> Any:
        """The position of the nearest mover or body above each, or -1. None if all are -1."""
        carriers, positions = np.full(len(self.rows), -1), np.full(len(self.world.records), -1)
        positions[self.rows[self.driven]] = self.driven
        for nested, parents in reversed(self.generations):
            above = positions[parents]
            carriers[nested[above >= 0]] = above[above >= 0]
        return carriers if carriers.max() >= 0 else None

    def at(self, position: int) -> Proxy:
        return self.by_row[self.rows.item(position)]

    def under(self, rows: Rows) -> Any:
        """Which have one of these rows, or an ancestor that has."""
        is_listed = np.zeros(len(self.world.records), bool)
        is_listed[rows] = True
        found = is_listed[self.rows]
        for nested, parents in self.generations:
            found[nested] |= is_listed[parents]
        return found

    def position_of(self, record: Record) -> int:
        serials = self.world.serials.cells
        return bisect_left(self.rows, record.serial, key=serials.__getitem__)

    def poses(self, rewind: float = 0) -> Pose:
        """A character's collider stays upright."""
        version = self.version, [column.version for column in self._placing]
        if rewind not in self._poses or self._poses[rewind][0] != version:
            pose = poses(self.world, self.index, rewind)
            if len(self.walkers):
                pose = pose._replace(angle=pose.angle * ~self.is_walker)
            self._poses[rewind] = version, pose
        return self._poses[rewind][1]

    def starts(self) -> Any:
        """The x and y of `poses(rewind=1)`, at less cost."""
        if self.generations:
            return np.array(self.poses(rewind=1)[:2])
        (x, y, *_), (dx, dy, _), at = self.world.pose_columns, self.world.steps, self.index
        return np.array([x.array[at] - dx.array[at], y.array[at] - dy.array[at]])

    def extents(self, pose: Pose) -> Any:
        """Left, top, right and bottom of each, from its position. `pose` is the current one."""
        version = [column.version for column in self.world.pose_columns[2:]]
        if version != self._form_version:
            self._extents, self._form_version = self.extents_of(pose, slice(None)), version
        return self._extents

    def extents_of(self, pose: Pose, positions: Any) -> Any:
        if not np.count_nonzero(pose.angle) and pose.mirror.min(initial=1) > 0:
            return self._bounds[:, positions] * pose.scale
        left, top, right, bottom = self._bounds[:, positions]
        x, y = pose.apply(
            np.array([left + right, right - left, 0 * left]) / 2,
            np.array([top + bottom, 0 * top, bottom - top]) / 2,
        )
        centre, half = np.array([x[0], y[0]]), np.abs([x[1:], y[1:]]).sum(axis=1)
        reach = self.outer[positions] * pose.scale  # tighter for what is round
        return np.concatenate([np.maximum(centre - half, -reach), np.minimum(centre + half, reach)])

    def interior_points(self, pose: Pose) -> Any:
        """For each, a point that is well inside it."""
        places = np.array(pose[:2])
        return places + pose.apply(*self._hearts) if self._is_off_centre else places

    def _proxy(self, record: Record) -> Proxy:
        world, row = self.world, record.row
        collider, movers = self.store.views[row], world.store(Mover)
        sensor, group = collider.sensor, collider.group
        proxy = Proxy(record, self.materials.get(collider.material, PLAIN), self._pieces(record))
        proxy.sensor = sensor or self.body_above(record) is not None  # its body is the solid one
        proxy.oneway, proxy.is_body = collider.oneway, world.store(Body).has(row)
        proxy.family = [r.serial for r in record.lineage() if self.store.has(r.row)][-1]
        proxy.group, proxy.mask = self._bits.get(group, 1), self.mask_of(row)
        if proxy.is_body:
            proxy.pieces += self._limb_pieces(record)
        elif self.platformers.has(row):
            proxy.response, proxy.sensor = "platformer", False
        elif world.stores["topdown"].has(row):
            proxy.response, proxy.sensor = "slide", False
        elif movers.has(row) and not sensor:
            proxy.response = movers.views[row].response
        return proxy

    def mask_of(self, row: int) -> int:
        return self._masks.get(self.store["group"].cells[row], ALL)

    def body_above(self, record: Record) -> Record | None:
        """The body that this collider is a part of."""
        drivers = [self.world.stores[name] for name in DRIVERS]
        if record.parent is None or self.store["sensor"].cells[record.row]:
            return None
        driven = next((r for r in record.lineage() if any(d.has(r.row) for d in drivers)), record)
        is_whole = (
            driven is not record
            and self.world.store(Body).has(driven.row)
            and self.store.has(driven.row)
        )
        return driven if is_whole else None

    def _place_in(self, body: Record, limb: Record) -> Pose:
        place = IDENTITY
        for record in limb.lineage():
            if record is body:
                break
            place = own_pose(record).hold(place)
        return place

    def _limb_pieces(self, body: Record) -> Pieces:
        pieces: list[Piece] = []
        for record in body.family()[1:]:
            if record.alive and self.store.has(record.row) and self.body_above(record) is body:
                place = self._place_in(body, record)
                self._limbs[record.row] = body, place
                own = placed(self._pieces(record), *place[2:])
                pieces += [piece.moved(place.x, place.y) for piece in own]
        return tuple(pieces)

    def _pieces(self, record: Record) -> Pieces:
        try:
            return self.outline(record.row).pieces
        except Invalid as error:
            raise record.failure(error) from None

    def outline(self, row: int) -> Outline:
        return silhouette(self.world, self.store, row)
