"""Draws a `<vision>`'s visible area as a triangle fan, which is rebuilt for each frame."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.features.gameplay.sight.raycasts import SightBlockers, boxes_around
from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.lighting.casters import cross
from engine.render.atlas import Atlas
from engine.render.meshes import HeaderField, Mesh, PolygonHeader, QuadMode, ShaderFeature
from engine.render.painters import EntityPainter
from engine.render.paints.gradients import Gradient
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.runtime.scene import SceneInstance
from engine.schema.easing import smoothstep
from engine.world.columns import Rows
from engine.world.hierarchy import poses

_CORNER_ANGLE = 1e-5  # radians; a ray is cast this far to each side of every corner
_ARC_TOLERANCE = 0.3  # px by which the polygon may fall inside the true arc
_SLIVER = 0.5  # px; a beam narrower than this at its far end is not drawn
_MOST_PAIRS = 1_000_000  # of a ray and an edge, tested at once


def visibility_polygon(
    starts: Any, ends: Any, max_range: float, half_angle: float, depth: float
) -> Any:
    """The visibility polygon of a cone that looks along +x from the origin, as complex points.

    `starts` and `ends` are the blocking edges. Rays go on for `depth` into what they hit.
    """
    along = ends - starts
    # Keep only the edges that face the origin and come within range.
    closest = np.clip(-(starts * along.conj()).real / (abs(along) ** 2 + 1e-18), 0, 1)
    is_relevant = (cross(starts, ends) < 0) & (abs(starts + along * closest) < max_range)
    starts, ends, along = starts[is_relevant], ends[is_relevant], along[is_relevant]
    # Clip each edge to the circle of the range. Rays are cast past the ends that remain.
    middle = -(starts * along.conj()).real / abs(along) ** 2
    chord = np.sqrt(np.maximum(max_range**2 - abs(starts + along * middle) ** 2, 0)) / abs(along)
    corners = np.unique(
        np.angle(starts + along * np.clip([middle - chord, middle + chord], 0, 1)).round(7)
    )
    arc_rays = math.ceil(half_angle * math.sqrt(max_range / _ARC_TOLERANCE / 2)) + 2
    arc = np.linspace(-half_angle, half_angle, arc_rays)
    corner_rays = np.concatenate([corners - _CORNER_ANGLE, corners + _CORNER_ANGLE])
    angles = np.concatenate([arc, (corner_rays + math.pi) % math.tau - math.pi])
    angles = np.sort(angles[abs(angles) <= half_angle])
    rays, distances = np.exp(1j * angles), []
    for batch in np.array_split(rays[:, None], len(rays) * len(starts) // _MOST_PAIRS + 1):
        # Edges that share a corner get the same cross product for it, so no ray slips between.
        before, after = cross(batch, starts), cross(batch, ends)
        is_hit = (before > 0) & (after <= 0)
        hits = np.where(is_hit, cross(starts, ends) / np.where(is_hit, after - before, 1), np.inf)
        distances.append(hits.min(axis=1, initial=np.inf))
    lengths = np.minimum(np.concatenate(distances) + depth, max_range)
    return rays * _without_slivers(angles, lengths, half_angle)


def _without_slivers(angles: Any, lengths: Any, half_angle: float) -> Any:
    """Shortens rays that pass through a slit, which anti-aliasing would widen to a bright line."""
    spread = np.minimum(_SLIVER / np.maximum(lengths, 1e-9), half_angle / 2)
    period = math.tau if half_angle == math.pi else None
    either_side = [angles - spread, angles + spread]
    neighbours = np.interp(either_side, angles, lengths, 0, 0, period).max(axis=0)
    return np.where(lengths > neighbours + 2, neighbours, lengths)


def _fan(rim: Any, is_full_circle: bool) -> Any:
    """The quads of the fan's triangles, and then those of its anti-aliased fringe."""
    ring = rim if is_full_circle else np.append(rim, 0)
    following = np.roll(ring, -1)
    normals = -2j * (following - ring) / (abs(following - ring) + 1e-9)
    zeros = np.zeros(len(ring))
    inside = [(zeros, zeros), (ring, zeros), (following, zeros), (following, zeros)]
    fringe = [(ring, zeros), (following, zeros), (following, normals), (ring, normals)]
    corners = np.concatenate([np.transpose(each, (2, 0, 1)) for each in (inside, fringe)])
    return np.ascontiguousarray(corners).view(float)


class ConePainter(EntityPainter):
    component = Vision
    mesh_fields = ("range", "fade")
    color_fields = ("fill",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.size, self.scene = scene.size, scene
        self._fans: dict[int, Any] = {}  # by row, for those in view
        self._capacities: dict[int, int] = {}  # by row: quads reserved in the pool

    def update_view(self, placement: Placement) -> None:
        store, was_shown, self._fans = self.store, set(self._fans), {}
        rows = store.group.rows
        if len(rows := rows[store["fill"].array[rows] > 0] if len(rows) else rows):
            layers, _, visible = placement.order(rows)
            pose = poses(self.world, rows)
            positions, ranges = pose.x + 1j * pose.y, store["range"].array[rows] * pose.scale
            boxes = boxes_around(positions, ranges)
            is_in_view = np.zeros(len(rows), bool)
            for number in set(layers.tolist()):
                for view in placement.views_showing(layer := placement.layers[number]):
                    seen = view.visible_bounds(layer, self.size, 0)[:, None]
                    overlaps = ((boxes[:2] < seen[2:]) & (boxes[2:] > seen[:2])).all(0)
                    is_in_view |= overlaps & (layers == number)
            shown = visible & (ranges > 0) & is_in_view
            if shown.any():
                starts, ends, owners = self.scene.resource(SightBlockers).edges_near(
                    boxes[:, shown]
                )
            for index in np.flatnonzero(shown).tolist():
                vision = store.views[rows[index]]
                to_local = np.exp(-1j * math.radians(pose.angle[index])) / pose.scale[index]
                is_blocker = ~self.scene.resource(SightBlockers).are_related(owners, rows[index])
                a, b = ((p[is_blocker] - positions[index]) * to_local for p in (starts, ends))
                if pose.mirror[index] <= 0:  # mirroring also reverses each edge
                    a, b = -b.conj(), -a.conj()
                half_angle = math.radians(vision.cone) / 2
                rim = visibility_polygon(a, b, vision.range, half_angle, vision.depth)
                self._fans[int(rows[index])] = _fan(rim, vision.cone == 360)
        self.stale |= was_shown ^ self._fans.keys()
        for row, fan in self._fans.items():
            if len(fan) >= self._capacities.get(row, 0):
                self._capacities[row] = 1 << len(fan).bit_length()
                self.stale.add(row)

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        pairs = zip(rows.tolist(), super().mesh_keys(rows), strict=True)
        return [
            (row, self._capacities[row], *key) if row in self._fans else () for row, key in pairs
        ]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        if not key:
            return Mesh(np.empty((0, 5, 4)))
        _, capacity, max_range, fade = key
        quads, needs = np.zeros((capacity, 5, 4)), ShaderFeature(0)
        quads[:, 0] = PolygonHeader(QuadMode.SOLID, thickness=1e9)
        # The first quad has no area. It only gives masks the cone's bounds.
        quads[0, 1:, :2] = np.array([[-1], [-1], [1], [1]]) * max_range
        if fade:
            stops = np.linspace(0, 1, 9)
            colors = np.tile(1 - smoothstep(stops), (4, 1)).T
            paint = Gradient(1 - fade + fade * stops, colors, np.eye(3) / max_range, 0).paint()
            quads[:, 0, HeaderField.TEXTURE], needs = self.pool.add_paint(paint), paint.features
        return Mesh(quads, features=needs)

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        super().repaint(pool, atlas)
        for row, fan in self._fans.items():
            first, capacity = self.spans[row].tolist()
            quads = np.zeros((capacity - 1, 5, 4), np.float32)
            quads[:, 0], quads[: len(fan), 1:] = pool.table.array[first * 5], fan
            quads[len(fan) // 2 :, 0, HeaderField.MODE] = QuadMode.FRINGE
            pool.rewrite(first + 1, quads)
