"""Draws what is in a `<vision>`'s line of sight, as a fan that is made again for each frame."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.features.gameplay.sight.lines import Walls, boxes_around
from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.lighting.casters import cross
from engine.features.graphics.paints.gradients import Gradient
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh, Mode, ShaderFeature
from engine.render.painters import EntityPainter, painter
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.runtime.scene import SceneInstance
from engine.schema.easing import smoothstep
from engine.world.columns import Rows
from engine.world.hierarchy import poses

_NUDGE = 1e-5  # radians to each side of a corner
_STRAY = 0.3  # px by which its rim may be inside the true arc
_SLIVER = 0.5  # px; a beam that is no wider at its far end is not drawn
_MOST_PAIRS = 1_000_000


def outline_of_sight(starts: Any, ends: Any, reach: float, half: float, depth: float) -> Any:
    """Complex points round a cone that looks along +x from the origin, given the edges near it."""
    along = ends - starts
    closest = np.clip(-(starts * along.conj()).real / (abs(along) ** 2 + 1e-18), 0, 1)
    kept = (cross(starts, ends) < 0) & (abs(starts + along * closest) < reach)
    starts, ends, along = starts[kept], ends[kept], along[kept]
    middle = -(starts * along.conj()).real / abs(along) ** 2
    chord = np.sqrt(np.maximum(reach**2 - abs(starts + along * middle) ** 2, 0)) / abs(along)
    corners = np.unique(
        np.angle(starts + along * np.clip([middle - chord, middle + chord], 0, 1)).round(7)
    )
    arc = np.linspace(-half, half, math.ceil(half * math.sqrt(reach / _STRAY / 2)) + 2)
    nudged = np.concatenate([corners - _NUDGE, corners + _NUDGE])
    angles = np.concatenate([arc, (nudged + math.pi) % math.tau - math.pi])
    angles = np.sort(angles[abs(angles) <= half])
    ways, found = np.exp(1j * angles), []
    for part in np.array_split(ways[:, None], len(ways) * len(starts) // _MOST_PAIRS + 1):
        # Edges that share a corner get the same product for it, so no ray slips between them.
        before, after = cross(part, starts), cross(part, ends)
        is_hit = (before > 0) & (after <= 0)
        far = np.where(is_hit, cross(starts, ends) / np.where(is_hit, after - before, 1), np.inf)
        found.append(far.min(axis=1, initial=np.inf))
    return ways * _without_slivers(angles, np.minimum(np.concatenate(found) + depth, reach), half)


def _without_slivers(angles: Any, lengths: Any, half: float) -> Any:
    """Cuts back rays that get through a slit, which their fringe would widen to a bright line."""
    turn = np.minimum(_SLIVER / np.maximum(lengths, 1e-9), half / 2)
    period = math.tau if half == math.pi else None
    sides = np.interp([angles - turn, angles + turn], angles, lengths, 0, 0, period).max(axis=0)
    return np.where(lengths > sides + 2, sides, lengths)


def _fan(rim: Any, is_round: bool) -> Any:
    """The corners of its triangles, and then of a fringe that fades outwards."""
    ring = rim if is_round else np.append(rim, 0)
    following = np.roll(ring, -1)
    normals = -2j * (following - ring) / (abs(following - ring) + 1e-9)
    none = np.zeros(len(ring))
    inside = [(none, none), (ring, none), (following, none), (following, none)]
    fringe = [(ring, none), (following, none), (following, normals), (ring, normals)]
    corners = np.concatenate([np.transpose(each, (2, 0, 1)) for each in (inside, fringe)])
    return np.ascontiguousarray(corners).view(float)


@painter
class ConePainter(EntityPainter):
    component = Vision
    figure_fields = ("range", "fade")
    color_fields = ("fill",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.size, self.scene = scene.size, scene
        self._fans: dict[int, Any] = {}  # by row, for those in view
        self._rooms: dict[int, int] = {}  # by row: quads

    def look(self, placement: Placement) -> None:
        store, view, was_shown, self._fans = self.store, placement.view, set(self._fans), {}
        rows = store.group.rows
        if len(rows := rows[store["fill"].array[rows] > 0] if len(rows) else rows):
            layers, _, visible = placement.order(rows)
            pose = poses(self.world, rows)
            places, reaches = pose.x + 1j * pose.y, store["range"].array[rows] * pose.scale
            boxes = boxes_around(places, reaches)
            views = np.transpose([view.reach(layer, self.size, 0) for layer in placement.layers])[
                :, layers
            ]
            shown = (
                visible & (reaches > 0) & ((boxes[:2] < views[2:]) & (boxes[2:] > views[:2])).all(0)
            )
            if shown.any():
                starts, ends, owners = self.scene.resource(Walls).around(boxes[:, shown])
            for at in np.flatnonzero(shown).tolist():
                own = store.views[rows[at]]
                turn = np.exp(-1j * math.radians(pose.angle[at])) / pose.scale[at]
                others = ~self.scene.resource(Walls).are_kin(owners, rows[at])
                edges = [(points[others] - places[at]) * turn for points in (starts, ends)]
                edges = edges if pose.mirror[at] > 0 else [-points.conj() for points in edges[::-1]]
                rim = outline_of_sight(
                    edges[0], edges[1], own.range, math.radians(own.cone) / 2, own.depth
                )
                self._fans[int(rows[at])] = _fan(rim, own.cone == 360)
        self.stale |= was_shown ^ self._fans.keys()
        for row, fan in self._fans.items():
            if len(fan) >= self._rooms.get(row, 0):
                self._rooms[row] = 1 << len(fan).bit_length()
                self.stale.add(row)

    def keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        pairs = zip(rows.tolist(), super().keys(rows), strict=True)
        return [(row, self._rooms[row], *key) if row in self._fans else () for row, key in pairs]

    def figure(self, atlas: Atlas, *key: Any) -> Mesh:
        if not key:
            return Mesh(np.empty((0, 5, 4)))
        _, room, reach, fade = key
        quads, needs = np.zeros((room, 5, 4)), ShaderFeature(0)
        quads[:, 0] = Mode.SOLID, 0, 1e9, -1
        quads[0, 1:, :2] = np.array([[-1], [-1], [1], [1]]) * reach  # it is flat, and tells masks
        if fade:
            parts = np.linspace(0, 1, 9)
            colors = np.tile(1 - smoothstep(parts), (4, 1)).T
            paint = Gradient(1 - fade + fade * parts, colors, np.eye(3) / reach, 0).paint()
            quads[:, 0, 3], needs = self.pool.paint(paint), paint.needs
        return Mesh(quads, needs=needs)

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        super().repaint(pool, atlas)
        for row, fan in self._fans.items():
            first, room = self.spans[row].tolist()
            quads = np.zeros((room - 1, 5, 4), np.float32)
            quads[:, 0], quads[: len(fan), 1:] = pool.table.array[first * 5], fan
            quads[len(fan) // 2 :, 0, 0] = Mode.FRINGE
            pool.rewrite(first + 1, quads)
