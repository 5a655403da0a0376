"""Caches each collider's geometry and role, and rebuilds them only when its entity changes."""

import zlib
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.materials import DEFAULT_MATERIAL, Material
from engine.features.graphics.silhouettes import silhouette, watch_drawable_outlines
from engine.features.physics.components import DRIVERS, MOST_GROUPS, Body, Collider, Group, Mover
from engine.geometry.convex import Piece, bounds, disc, thickness
from engine.geometry.outline import Outline
from engine.geometry.pose import IDENTITY, Pose
from engine.geometry.rounded_boxes import RoundedBoxes, is_rounded_box
from engine.geometry.sweep import minkowski_difference
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows, index_of
from engine.world.entities import Archetype, Record, local_pose
from engine.world.hierarchy import ancestors, poses
from engine.world.world import by_age

ALL_GROUPS = 2**31 - 1  # the mask that collides with every group
Pieces = tuple[Piece, ...]


@dataclass(eq=False, slots=True)
class Proxy:
    """What physics knows of one collider or one piece of terrain."""

    record: Record
    material: Material
    pieces: Pieces = ()  # in local space; empty for terrain
    sensor: bool = False
    oneway: bool = False
    response: str | None = None  # a `<mover>`'s response, or "platformer"; None if neither
    is_body: bool = False
    family: int = 0  # serial of its topmost ancestor with a collider; a family never collides
    group: int = 1  # its collision group, as a bit
    mask: int = ALL_GROUPS  # the groups that it collides with
    centre_of_mass: complex = 0  # of a body, once pymunk has it

    @property
    def has_contact_rules(self) -> bool:
        rules = self.record.archetype.rules
        return "collide" in rules or "separate" in rules

    @property
    def is_driven(self) -> bool:
        """Whether physics moves it: a solid mover, character or body."""
        return bool(self.response or self.is_body) and not self.sensor

    def collides_with(self, other: "Proxy") -> bool:
        return self.family != other.family and bool(self.mask & other.group)


@lru_cache(maxsize=4096)
def transformed(pieces: Pieces, angle: float, scale: float, mirror: float) -> Pieces:
    return tuple(piece.transformed(angle, scale, mirror) for piece in pieces) if scale else ()


@lru_cache(maxsize=4096)
def interior_point(pieces: Pieces) -> tuple[float, float]:
    """A point well inside the pieces. A concave shape's centre of mass may be outside it."""
    x, y = max(pieces, key=lambda piece: piece.area).centre
    return round(x, 9), round(y, 9)


def bounding_radius(pieces: Pieces) -> float:
    """The radius of the circle about the origin that contains the pieces."""
    return max((piece.corner_distance + piece.radius for piece in pieces), default=0)


@lru_cache(maxsize=4096)
def _measurements(pieces: Pieces) -> tuple[float, ...]:
    """Bounds (4), inner radius, outer radius, corner distance and interior point (2).

    Then the radius of the corners if the pieces are a box or a circle, and whether they are.
    """
    if not pieces:
        return (0,) * 11
    corners = max(piece.corner_distance for piece in pieces)
    inner_radius = min(map(thickness, pieces)) / 2
    radii, is_box = (inner_radius, bounding_radius(pieces), corners), is_rounded_box(pieces)
    return *bounds(pieces), *radii, *interior_point(pieces), is_box * pieces[0].radius, is_box


@lru_cache(maxsize=4096)
def inscribed_radius(pieces: Pieces) -> float:
    """The radius of the largest circle about the origin that fits in one of the pieces."""
    depths = (-minkowski_difference(disc(0), piece).separation(0, 0)[0] for piece in pieces)
    return max((0, *depths))


def _bit(selector: str) -> int:
    return 1 << zlib.crc32(selector.encode()) % 31


def contact_bits(archetype: Archetype) -> tuple[int, int]:
    """Bit masks of the selectors that match an archetype, and of those its contact rules name.

    They are a quick filter only, since two selectors may hash to the same bit.
    """
    rule_bits = 0
    for rule in (*archetype.rules.get("collide", ()), *archetype.rules.get("separate", ())):
        selectors = rule.other_selectors
        rule_bits |= -1 if selectors is None else sum(set(map(_bit, selectors)))
    return 1 << 31 | sum({_bit(selector) for selector in archetype.selectors}), rule_bits


class Colliders:
    """All of a scene's colliders, as parallel arrays, oldest entity first.

    An `index` is a position in these arrays, and `rows[index]` is that entity's row in the world.
    Each `is_...` array is a mask, and `bodies`, `movers` and the like list the matching indices.
    *Kinematic* means a plain solid, moving or not: it pushes, and nothing pushes it.
    """

    def __init__(self, scene: SceneInstance) -> None:
        self._contact_bits = cache(contact_bits)  # a global cache would keep old programs alive
        world = self.world = scene.world
        self.materials = scene.declared(Material)
        self.store, self.platformer_store = world.store(Collider), world.stores["platformer"]
        self._changed_rows = self.store.watch(*self.store.spec.fields)
        world.parents.watchers.append(self._changed_rows)
        self._related_changes = [
            world.store(Mover).watch("response"),
            world.store(Body).watch(*world.store(Body).spec.fields),
            *watch_drawable_outlines(world),
            self.platformer_store.watch("move"),
            world.stores["topdown"].watch("across"),
        ]
        groups = scene.declared(Group)
        if len(groups) > MOST_GROUPS:
            raise Invalid(f"A game can have at most {MOST_GROUPS} collision groups.")
        self._bits = {name: 2 << number for number, name in enumerate(groups)}
        self._masks = dict.fromkeys(groups, ALL_GROUPS)
        for name, ignored in ((name, i) for name, group in groups.items() for i in group.ignores):
            self._masks[name] &= ~self._bits[ignored]
            self._masks[ignored] &= ~self._bits[name]
        self.by_row: dict[int, Proxy] = {}
        # By row, for colliders that are part of an ancestor's body: that body, and the pose in it.
        self._child_colliders: dict[int, tuple[Record, Pose]] = {}
        # A column for each row: its `_measurements`, its flags, and its bits and family.
        self._tables = [np.zeros((10, 0)), np.zeros((8, 0), bool), np.zeros((5, 0), np.int64)]
        self._core_radii: Any = np.zeros(0)  # by row, for bodies
        self._poses: dict[float, tuple[object, Pose]] = {}
        self._pose_columns = (*world.pose_columns, *world.pose_deltas)
        self.version = 0
        self._rebuild_arrays()

    def refresh(self) -> tuple[list[Proxy], list[Proxy]]:
        """Rebuilds the proxies of changed entities. Returns those removed and those added."""
        changed, records = self._changed_rows, self.world.records
        if not (changed or self._child_colliders or any(self._related_changes)):
            return [], []
        for rows in self._related_changes:
            if rows:
                changed.update([row for row in self.by_row.keys() & rows if self._is_stale(row)])
                rows.clear()
        for row, (body, pose) in list(self._child_colliders.items()):
            is_changed = row in changed or body.row in changed
            if is_changed or self._pose_in_body(body, records[row]) != pose:
                changed.update([row] if body.removed else [row, body.row])
                del self._child_colliders[row]
        changed = set(self.world.take_changes(changed)) if changed else changed
        if not changed:
            return [], []
        live = [records[row] for row in changed if self.store.has(row) and records[row].alive]
        live += filter(None, map(self.owning_body, live))
        changed.update(record.row for record in live)
        removed = [self.by_row.pop(row) for row in sorted(changed) if row in self.by_row]
        added = [self._make_proxy(record) for record in sorted(set(live), key=by_age)]
        if (growth := self.store.capacity - len(self._core_radii)) > 0:
            self._tables = [np.pad(table, ((0, 0), (0, growth))) for table in self._tables]
            self._core_radii = np.resize(self._core_radii, self.store.capacity)
        for proxy in added:
            self._core_radii[proxy.record.row] = proxy.is_body and inscribed_radius(proxy.pieces)
            self.by_row[proxy.record.row] = proxy
            roles = proxy.response is not None, proxy.response == "platformer", proxy.is_body
            responses = proxy.response == "slide", proxy.response == "stop"
            filters = proxy.family, proxy.group, proxy.mask
            row, (sizes, flags, bits) = proxy.record.row, self._tables
            *sizes[:, row], is_box = _measurements(proxy.pieces)
            flags[:, row] = is_box, *roles, proxy.sensor, proxy.oneway, *responses
            bits[:, row] = *self._contact_bits(proxy.record.archetype), *filters
        if removed or added:  # what changed may have no collider
            self._rebuild_arrays()
        return removed, added

    def _is_stale(self, row: int) -> bool:
        """Whether to rebuild a proxy. Not a plain solid's, if its outline is still the same."""
        proxy = self.by_row[row]
        if row in self._changed_rows or proxy.response or proxy.is_body or proxy.sensor:
            return True
        has_driver = any(self.world.stores[name].has(row) for name in DRIVERS)
        return has_driver or self._pieces(proxy.record) != proxy.pieces

    @property
    def dirty_rows(self) -> set[int]:
        """The rows whose proxies the next `refresh` will rebuild."""
        return self._changed_rows.union(*self._related_changes)

    @property
    def core_radius(self) -> Any:
        return self._core_radii[self.rows]

    def _rebuild_arrays(self) -> None:
        self.version += 1
        self.rows = self.store.group.rows if self.by_row else np.empty(0, np.intp)
        self.row_index = index_of(self.rows)
        table, flags, bits = [each.take(self.rows, axis=1) for each in self._tables]
        self._bounds, self._interior_points, self._corner_radius = table[:4], table[7:9], table[9]
        self.inner_radius, self.outer_radius = table[4:6]
        self._is_off_centre = self._interior_points.any()
        self.is_box, self.is_mover, self.is_platformer, self.is_body = flags[:4]
        self.is_sensor, self.is_oneway, self.is_sliding, self.is_stopping = flags[4:]
        self.selector_bits, self.rule_bits, self._family, self._group, self._mask = bits
        self.is_disc = table[6] == 0  # a circle about the origin, which no flip or turn changes
        self.corner_distance = table[6] * ~self.is_platformer  # 0 if its own rotation has no effect
        self.is_kinematic = ~(self.is_mover | self.is_body | self.is_sensor)
        self.is_driven = (self.is_mover | self.is_body) & ~self.is_sensor
        self.bodies, self.movers, self.platformers, self.kinematics, self.driven = [
            mask.nonzero()[0]
            for mask in (self.is_body, *flags[1:3], self.is_kinematic, self.is_driven)
        ]
        self.body_index = index_of(self.bodies)
        self.turnable_bodies = self.bodies[self.corner_distance[self.bodies] > 0]
        # The broad phase pairs `searchers` (movers, and colliders with contact rules) with
        # `targets` (what those can hit or listen for). A body searches only when there are
        # sensors, because pymunk reports its other contacts.
        reports = (self.rule_bits != 0) & ~(self.is_body & ~self.is_sensor.any())
        self.searchers = (self.is_mover | reports).nonzero()[0]
        is_listened_for = self.selector_bits & np.bitwise_or.reduce(self.rule_bits[reports]) != 0
        self.targets = (is_listened_for | (~self.is_sensor & bool(len(self.movers)))).nonzero()[0]
        self._extents_version: object = None
        self.ancestor_levels = ancestors(self.world, self.row_index)
        # Whether `collide` can be false for two different colliders.
        self.has_filters = bool(self.ancestor_levels) or bool((self._mask != ALL_GROUPS).any())
        self.carriers = self._find_carriers() if self.ancestor_levels and len(self.driven) else None

    def _find_carriers(self) -> Any:
        """The index of each collider's nearest driven ancestor, or -1. None if all are -1."""
        carriers, index_by_row = np.full(len(self.rows), -1), np.full(len(self.world.records), -1)
        index_by_row[self.rows[self.driven]] = self.driven
        for nested, parents in reversed(self.ancestor_levels):
            above = index_by_row[parents]
            carriers[nested[above >= 0]] = above[above >= 0]
        return carriers if carriers.max() >= 0 else None

    def proxy_at(self, index: int) -> Proxy:
        return self.by_row[self.rows.item(index)]

    def collide(self, first: Any, second: Any) -> Any:
        """`Proxy.collides_with`, for arrays of indices."""
        is_allowed = self._mask[first] & self._group[second] != 0
        return is_allowed & (self._family[first] != self._family[second])

    def may_report(self, first: Any, second: Any) -> Any:
        """A mask of the pairs of indices for which there may be a `collide` or `separate` rule."""
        rules, selectors = self.rule_bits, self.selector_bits
        return rules[first] & selectors[second] | rules[second] & selectors[first] != 0

    def reporting(self, some: Any, others: Any) -> tuple[Any, Any]:
        """Filters both arrays of indices to those that may have a contact rule with the other."""
        rules, selectors, found = self.rule_bits, self.selector_bits, []
        for ours, theirs in ((some, others), (others, some)):
            their_rules, their_selectors = (
                np.bitwise_or.reduce(b[theirs]) for b in (rules, selectors)
            )
            found.append(ours[rules[ours] & their_selectors | selectors[ours] & their_rules != 0])
        return found[0], found[1]

    def rounded_boxes(self, indices: Any) -> RoundedBoxes:
        """In local space. A collider that is no box or circle gives its bounding box."""
        return RoundedBoxes.around(self._bounds[:, indices], self._corner_radius[indices])

    def may_meet(self, searchers: Any, targets: Any) -> Any:
        """A mask of the pairs of indices in which one may be blocked, or have a contact rule."""
        return self.may_report(searchers, targets) | self.is_mover[searchers]

    def is_under(self, rows: Rows) -> Any:
        """A mask of the colliders that are at these rows, or descend from an entity that is."""
        if not len(rows):
            return np.zeros(len(self.rows), bool)
        is_listed = np.zeros(len(self.world.records), bool)
        is_listed[rows] = True
        found = is_listed[self.rows]
        for nested, parents in self.ancestor_levels:
            found[nested] |= is_listed[parents]
        return found

    def find_index(self, record: Record) -> int:
        serials = self.world.serials.cells
        return bisect_left(self.rows, record.serial, key=serials.__getitem__)

    def poses(self, rewind: float = 0) -> Pose:
        """World poses, `rewind` ticks ago. A platformer's collider stays upright."""
        version = self.version, [column.version for column in self._pose_columns]
        if rewind not in self._poses or self._poses[rewind][0] != version:
            pose = poses(self.world, self.row_index, rewind)
            if len(self.platformers):
                pose = pose._replace(angle=pose.angle * ~self.is_platformer)
            self._poses[rewind] = version, pose
        return self._poses[rewind][1]

    def start_positions(self) -> Any:
        """The x and y of `poses(rewind=1)`, at less cost."""
        if self.ancestor_levels:
            return np.array(self.poses(rewind=1)[:2])
        (x, y, *_), (dx, dy, _), rows = (
            self.world.pose_columns,
            self.world.pose_deltas,
            self.row_index,
        )
        return np.array([x.array[rows] - dx.array[rows], y.array[rows] - dy.array[rows]])

    def extents(self, pose: Pose) -> Any:
        """Each collider's left, top, right and bottom, from its origin. `pose` must be current."""
        version = [column.version for column in self.world.pose_columns[2:]]
        if version != self._extents_version:
            self._extents, self._extents_version = self.extents_of(pose, slice(None)), version
        return self._extents

    def extents_of(self, pose: Pose, indices: Any) -> Any:
        is_turned = (pose.angle != 0) | (pose.mirror < 0)
        if not np.count_nonzero(is_turned & ~self.is_disc[indices]):
            return self._bounds[:, indices] * pose.scale
        left, top, right, bottom = self._bounds[:, indices]
        x, y = pose.apply(
            np.array([left + right, right - left, 0 * left]) / 2,
            np.array([top + bottom, 0 * top, bottom - top]) / 2,
        )
        centre, half = np.array([x[0], y[0]]), np.abs([x[1:], y[1:]]).sum(axis=1)
        reach = self.outer_radius[indices] * pose.scale  # a tighter bound for round shapes
        return np.concatenate([np.maximum(centre - half, -reach), np.minimum(centre + half, reach)])

    def interior_points(self, pose: Pose) -> Any:
        """A world-space point well inside each collider."""
        origins = np.array(pose[:2])
        return origins + pose.apply(*self._interior_points) if self._is_off_centre else origins

    def _make_proxy(self, record: Record) -> Proxy:
        world, row = self.world, record.row
        collider, movers = self.store.views[row], world.store(Mover)
        sensor, group = collider.sensor, collider.group
        proxy = Proxy(
            record, self.materials.get(collider.material, DEFAULT_MATERIAL), self._pieces(record)
        )
        # A part of an ancestor's body is a sensor here, since that body has the solid copy.
        proxy.sensor = sensor or self.owning_body(record) is not None
        proxy.oneway, proxy.is_body = collider.oneway, world.store(Body).has(row)
        proxy.family = [r.serial for r in record.self_and_ancestors() if self.store.has(r.row)][-1]
        proxy.group, proxy.mask = self._bits.get(group, 1), self.mask_of(row)
        if proxy.is_body:
            proxy.pieces += self._child_pieces(record)
        elif self.platformer_store.has(row):
            proxy.response, proxy.sensor = "platformer", False
        elif world.stores["topdown"].has(row):
            proxy.response, proxy.sensor = "slide", False
        elif movers.has(row) and not sensor:
            proxy.response = movers.views[row].response
        return proxy

    def mask_of(self, row: int) -> int:
        return self._masks.get(self.store["group"].cells[row], ALL_GROUPS)

    def owning_body(self, record: Record) -> Record | None:
        """The ancestor whose body this collider is a part of, if any."""
        if record.parent is None or self.store["sensor"].cells[record.row]:
            return None
        drivers = [self.world.stores[name] for name in DRIVERS]
        driven = next(
            (r for r in record.self_and_ancestors() if any(d.has(r.row) for d in drivers)), record
        )
        is_body = self.world.store(Body).has(driven.row) and self.store.has(driven.row)
        is_compound = is_body and driven is not record
        return driven if is_compound else None

    def _pose_in_body(self, body: Record, child: Record) -> Pose:
        pose = IDENTITY
        for record in child.self_and_ancestors():
            if record is body:
                break
            pose = local_pose(record).compose(pose)
        return pose

    def _child_pieces(self, body: Record) -> Pieces:
        pieces: list[Piece] = []
        for record in body.subtree()[1:]:
            if record.alive and self.store.has(record.row) and self.owning_body(record) is body:
                pose = self._pose_in_body(body, record)
                self._child_colliders[record.row] = body, pose
                child_pieces = transformed(self._pieces(record), *pose[2:])
                pieces += [piece.translated(pose.x, pose.y) for piece in child_pieces]
        return tuple(pieces)

    def _pieces(self, record: Record) -> Pieces:
        try:
            return self.outline(record.row).pieces
        except Invalid as error:
            raise record.located_error(error) from None

    def outline(self, row: int) -> Outline:
        return silhouette(self.world, self.store, row)
