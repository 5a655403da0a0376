"""Lamps in the form that the shaders take, with the edges that shade each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.features.graphics.lighting.casters import Solids, cross
from engine.features.graphics.lighting.lamps import BEAM_CORE, Lamps
from engine.geometry.boxes import overlaps

_MOST_ROWS = 512  # of the shadow map, and so of lamps drawn in one go


@dataclass
class Batch:
    lamps: Lamps
    is_sun: bool = False
    pairs: Any = None  # (n, 3, 4), as shadows.vert takes them

    @property
    def table(self) -> Any:
        """As lamps.glsl takes it."""
        lamps = self.lamps
        size = 1 if self.is_sun else lamps.radius
        place = lamps.place.real, lamps.place.imag, lamps.step.real, lamps.step.imag
        form = lamps.angle, lamps.turn, lamps.radius, lamps.mirror
        cone = np.where(lamps.half_cone < np.pi, np.cos(lamps.half_cone), -2)
        beam = lamps.half_cone, cone, np.cos(lamps.half_cone * BEAM_CORE), lamps.softness / size
        reach = np.maximum(lamps.depth, 1e-3) / lamps.radius, *np.zeros((3, len(lamps)))
        return np.array([*place, *form, *lamps.power.T, size / lamps.height, *beam, *reach]).T


def boxes_around(places: Any, steps: Any, reach: Any) -> Any:
    reach = reach + abs(steps)
    return np.array(
        [places.real - reach, places.imag - reach, places.real + reach, places.imag + reach]
    )


def light_batches(lights: Lamps, solids: list[Solids], texel: float) -> Iterator[Batch]:
    """`solids` are those of now and a tick ago. `texel` is the light map's, in the world."""
    ends = np.array([each.edges[:, at] for each in solids for at in (1, 2)], np.complex64)
    x, y = ends.real.copy(), ends.imag.copy()
    edge_boxes = np.array([x.min(0), y.min(0), x.max(0), y.max(0)])
    casting = np.flatnonzero(lights.shadows)
    reaches = boxes_around(lights.place, lights.step, lights.radius)
    lamp, edge = overlaps(reaches[:, casting].astype(np.float32), edge_boxes)
    lamp = casting[lamp]
    is_shaded = np.bincount(lamp, minlength=len(lights)) > 0
    images: dict[object, int] = {}
    kinds = [images.setdefault(image and image.path, len(images)) for image in lights.image]
    keys = np.array(kinds, int) * 2 + is_shaded
    for key in sorted(set(keys.tolist())):
        members = np.flatnonzero(keys == key)
        if not key % 2:
            yield Batch(lights.part(members))
            continue
        for start in range(0, len(members), _MOST_ROWS):
            chosen, rows = members[start : start + _MOST_ROWS], np.full(len(lights), -1)
            rows[chosen] = np.arange(len(chosen))
            own = np.flatnonzero(rows[lamp] >= 0)
            batch = Batch(lights.part(chosen))
            batch.pairs = _pairs(batch, solids, rows[lamp[own]], edge[own], texel)
            yield batch


def sun_batch(sun: Lamps, solids: list[Solids], texel: float) -> Batch:
    """The sun has been placed over the view, with a radius that takes it all in."""
    batch, count = Batch(sun, is_sun=True), len(solids[0].edges)
    if sun.shadows[0] and count:
        batch.pairs = _pairs(batch, solids, np.zeros(count, int), np.arange(count), texel)
    return batch


def _pairs(batch: Batch, solids: list[Solids], lamp: Any, edge: Any, texel: float) -> Any:
    """Each edge that faces its lamp, from that lamp and in its radii."""
    lamps, (now, before) = batch.lamps, solids
    scale = np.exp(-1j * lamps.angle * batch.is_sun) / lamps.radius  # a sun shines along +x

    def lean(start: Any, end: Any) -> Any:
        """Positive if the edge faces the lamp, and small if the light only grazes it."""
        return start.imag - end.imag if batch.is_sun else cross(end, start)

    def seen(points: Any, origins: Any, *which: int) -> list[Any]:
        origin, scales = origins[lamp], scale[lamp]
        return [(points[:, at][edge] - origin) * scales for at in which]

    start, end = seen(now.edges, lamps.place, 1, 2)
    earlier = seen(before.edges, lamps.place - lamps.step, 1, 2)
    is_kept = (lean(start, end) > 0) | (lean(*earlier) > 0)
    if len(shared := np.flatnonzero(now.thickness[edge] < 0)):
        # An edge between two occluders matters only to a lamp that is squarely in front of it.
        along = (start[shared] / (start - end)[shared]).real
        is_kept[shared] &= (along > 0) & (along < 1) & (not batch.is_sun)
    kept = np.flatnonzero(is_kept)
    start, end, lamp, edge = start[kept], end[kept], lamp[kept], edge[kept]
    steps = start - earlier[0][kept], end - earlier[1][kept]
    travel = np.maximum(abs(steps[0]), abs(steps[1]))
    previous, following = seen(now.edges, lamps.place, 0, 3)
    pairs = np.empty((len(kept), 6), np.complex64)
    pairs[:, 0], pairs[:, 1], pairs[:, 2], pairs[:, 3] = end, start, steps[1], steps[0]
    # Only where the outline turns away from the lamp does a shadow have a soft edge.
    after, ahead = lean(end, following), lean(previous, start)
    flags = (after <= 0) + 2 * (ahead <= 0)
    is_end_far = end.real > start.real if batch.is_sun else abs(end) > abs(start)
    beyond = np.where(is_end_far, after / abs(following - end), ahead / abs(start - previous))
    goes_on = (beyond > 0) & (beyond * abs(end - start) < 2 * lean(start, end))
    pairs[:, 4] = lamp + 1j * (flags + 4 * goes_on)
    pairs[:, 5] = abs(now.thickness[edge]) / lamps.radius[lamp]
    if not batch.is_sun:
        margin = ((lamps.softness + 4 * texel) / lamps.radius)[lamp] + travel
        is_near = abs(start + end) - abs(start - end) < 2 + 2 * travel
        left, right = np.minimum(start.real, end.real), np.maximum(start.real, end.real)
        # An edge that may cross the seam of the shadow map is drawn at both ends of its row.
        crosses = (left < margin) & (right > -margin) & (np.minimum(start.imag, end.imag) < margin)
        near = np.flatnonzero(is_near)
        pairs = pairs.take(np.concatenate([near, np.flatnonzero(is_near & crosses)]), axis=0)
        pairs[len(near) :, 5] += 1j
    return pairs.view(np.float32)
