"""Groups lamps into draw calls, and pairs each lamp with the edges that can cast its shadows.

Points are complex numbers. shaders/lamps.glsl describes the shadow map.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.features.graphics.lighting.casters import ShadowGeometry, cross
from engine.features.graphics.lighting.lamps import BEAM_CORE, Lamps
from engine.geometry.boxes import overlaps

_MOST_ROWS = 512  # of the shadow map, and so the most lamps with shadows in one batch
_SOFT_START, _SOFT_END, _WALL_CONTINUES = 1, 2, 4  # as in shadow_varyings.glsl
# The six pairs of floats in an edge's record for shadows.vert. That takes edges clockwise round
# their lamp, so its start is the end in `ShadowGeometry.edges`.
_START, _END, _START_MOVE, _END_MOVE, _LAMP_AND_FLAGS, _THICKNESS_AND_WRAP = range(6)


@dataclass
class LampBatch:
    """Lamps that one call can draw."""

    lamps: Lamps
    is_sun: bool = False
    shadow_edges: Any = None  # from `_shadow_edges`, or None if nothing casts a shadow

    @property
    def table(self) -> Any:
        """A row for each lamp, with the fields of the struct Lamp in lamps.glsl."""
        lamps = self.lamps
        unit = 1 if self.is_sun else lamps.radius  # a sun's height and softness are ratios already
        xy, move = lamps.position, lamps.last_move
        position = xy.real, xy.imag, move.real, move.imag
        shape = lamps.angle, lamps.turn, lamps.radius, lamps.mirror
        color = *lamps.color.T, unit / lamps.height
        cos_cone = np.where(lamps.half_cone < np.pi, np.cos(lamps.half_cone), -2)
        beam = lamps.half_cone, cos_cone, np.cos(lamps.half_cone * BEAM_CORE), lamps.softness / unit
        depth = np.maximum(lamps.depth, 1e-3) / lamps.radius, *np.zeros((3, len(lamps)))
        return np.array([*position, *shape, *color, *beam, *depth]).T


def boxes_around(lamps: Lamps, radii: Any) -> Any:
    """Left, top, right and bottom around a circle at each lamp, throughout the last tick."""
    x, y, extent = lamps.position.real, lamps.position.imag, radii + abs(lamps.last_move)
    return np.array([x - extent, y - extent, x + extent, y + extent])


def light_batches(
    lights: Lamps, geometry: list[ShadowGeometry], texel_size: float
) -> Iterator[LampBatch]:
    """Lights share a batch if they have the same image, and all or none have edges in range.

    `geometry` is that of now and of a tick ago. `texel_size` is the light map's, in the world.
    """
    ends = np.array([each.edges[:, at] for each in geometry for at in (1, 2)], np.complex64)
    x, y = ends.real.copy(), ends.imag.copy()
    edge_boxes = np.array([x.min(0), y.min(0), x.max(0), y.max(0)])
    casting = np.flatnonzero(lights.shadows)
    light_boxes = boxes_around(lights, lights.radius)
    # An element for each pair of a lamp and an edge that overlap.
    lamp, edge = overlaps(light_boxes[:, casting].astype(np.float32), edge_boxes)
    lamp = casting[lamp]
    has_edges = np.bincount(lamp, minlength=len(lights)) > 0
    images: dict[object, int] = {}
    image_ids = [images.setdefault(image and image.path, len(images)) for image in lights.image]
    keys = np.array(image_ids, int) * 2 + has_edges
    for key in sorted(set(keys.tolist())):
        members = np.flatnonzero(keys == key)
        if not has_edges[members[0]]:
            yield LampBatch(lights.take(members))
            continue
        for start in range(0, len(members), _MOST_ROWS):
            chosen, rows = members[start : start + _MOST_ROWS], np.full(len(lights), -1)
            rows[chosen] = np.arange(len(chosen))  # each light's row of the shadow map
            pairs = np.flatnonzero(rows[lamp] >= 0)
            batch = LampBatch(lights.take(chosen))
            batch.shadow_edges = _shadow_edges(
                batch, geometry, rows[lamp[pairs]], edge[pairs], texel_size
            )
            yield batch


def sun_batch(sun: Lamps, geometry: list[ShadowGeometry], texel_size: float) -> LampBatch:
    """The caller has centred the sun on the view, with a radius that covers all of it."""
    batch, edges = LampBatch(sun, is_sun=True), np.arange(len(geometry[0].edges))
    if sun.shadows[0] and len(edges):
        batch.shadow_edges = _shadow_edges(batch, geometry, np.zeros_like(edges), edges, texel_size)
    return batch


def _shadow_edges(
    batch: LampBatch, geometry: list[ShadowGeometry], lamp: Any, edge: Any, texel_size: float
) -> Any:
    """The records that shadows.vert draws: each edge that faces its lamp, in that lamp's radii.

    `lamp` and `edge` are indices, with an element for each pair to consider.
    """
    lamps, (now, before) = batch.lamps, geometry
    to_lamp = np.exp(-1j * lamps.angle * batch.is_sun) / lamps.radius  # a sun shines along +x

    def facing(start: Any, end: Any) -> Any:
        """Positive if the edge faces the lamp, and small if the light only grazes it."""
        return start.imag - end.imag if batch.is_sun else cross(end, start)

    def from_lamp(edges: Any, lamp_positions: Any, *columns: int) -> list[Any]:
        origins, scales = lamp_positions[lamp], to_lamp[lamp]
        return [(edges[:, column][edge] - origins) * scales for column in columns]

    start, end = from_lamp(now.edges, lamps.position, 1, 2)
    old_start, old_end = from_lamp(before.edges, lamps.position - lamps.last_move, 1, 2)
    is_kept = (facing(start, end) > 0) | (facing(old_start, old_end) > 0)
    if len(shared := np.flatnonzero(now.thickness[edge] < 0)):
        # An edge between two occluders matters only to a lamp that is squarely in front of it.
        along = (start[shared] / (start - end)[shared]).real
        is_kept[shared] &= (along > 0) & (along < 1) & (not batch.is_sun)
    kept = np.flatnonzero(is_kept)
    start, end, lamp, edge = start[kept], end[kept], lamp[kept], edge[kept]
    start_move, end_move = start - old_start[kept], end - old_end[kept]
    previous, following = from_lamp(now.edges, lamps.position, 0, 3)
    records = np.empty((len(kept), 6), np.complex64)
    records[:, _START], records[:, _START_MOVE] = end, end_move
    records[:, _END], records[:, _END_MOVE] = start, start_move

    # A shadow has a soft edge only at a corner where the outline turns away from the lamp.
    next_facing, previous_facing = facing(end, following), facing(previous, start)
    flags = _SOFT_START * (next_facing <= 0) + _SOFT_END * (previous_facing <= 0)
    # The wall continues if the edge beyond its far end faces the lamp too, and not much more so.
    is_end_far = end.real > start.real if batch.is_sun else abs(end) > abs(start)
    far_facing = np.where(
        is_end_far, next_facing / abs(following - end), previous_facing / abs(start - previous)
    )
    continues = (far_facing > 0) & (far_facing * abs(end - start) < 2 * facing(start, end))
    records[:, _LAMP_AND_FLAGS] = lamp + 1j * (flags + _WALL_CONTINUES * continues)
    records[:, _THICKNESS_AND_WRAP] = abs(now.thickness[edge]) / lamps.radius[lamp]
    if not batch.is_sun:
        travel = np.maximum(abs(start_move), abs(end_move))
        in_range = abs(start + end) - abs(start - end) < 2 + 2 * travel
        # A row of the shadow map starts and ends straight above its light. An edge that may cross
        # that line is drawn twice, once at each end of the row.
        margin = ((lamps.softness + 4 * texel_size) / lamps.radius)[lamp] + travel
        left, right = np.minimum(start.real, end.real), np.maximum(start.real, end.real)
        wraps = (left < margin) & (right > -margin) & (np.minimum(start.imag, end.imag) < margin)
        drawn = np.flatnonzero(in_range)
        records = records.take(np.concatenate([drawn, np.flatnonzero(in_range & wraps)]), axis=0)
        records[len(drawn) :, _THICKNESS_AND_WRAP] += 1j
    return records.view(np.float32)
