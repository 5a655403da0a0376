"""Continuous collision for many compact, fast bodies at once, such as debris or gravel.

An exact sweep costs as much as pymunk's step of a hundred bodies. So when many need one, each is
swept as the circle inside it. It stops where that circle first hits something hard, pymunk resolves
the contact, and the body gives up the rest of that tick's move.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.swept_shapes import BODY_SLOP, CONTACT_DEPTH, SweptShape, gap, impacts
from engine.geometry.boxes import overlaps, overlaps_among
from engine.geometry.convex import disc
from engine.geometry.pose import Pose

FEWEST_DEBRIS = 16  # fewer fast bodies than this are all swept exactly
_MOST_ELONGATED = 2.5  # outer radius over core radius; a box of 2 by 1 has 2.24


class DebrisSweep:
    """Arrays are parallel to those of `Colliders`. `boxes` are the swept bounds."""

    def __init__(
        self, physics: CollisionWorld, start: Pose, moves: Any, boxes: Any, safe_distance: Any
    ) -> None:
        self.physics, self.colliders, self.start, self.boxes = (
            physics,
            physics.colliders,
            start,
            boxes,
        )
        self.positions, self.moves = start.x + 1j * start.y, moves[0] + 1j * moves[1]
        radii = self.colliders.core_radius * start.scale
        self.radii = np.maximum(radii - CONTACT_DEPTH, radii / 2)  # so that pymunk finds a contact
        self.hard_hit = safe_distance / 2  # px a tick along the normal; pymunk handles slower hits
        self.fractions = np.ones(len(radii))  # how much of its move each body makes

    def solve(self, bodies: Any, is_special: Any) -> Any:
        """Fills in `fractions`. Returns the bodies that need an exact sweep after all.

        Those are the long ones, those marked `is_special`, those near a solid that is so marked,
        and any that may hit one of these.
        """
        colliders = self.colliders
        is_long = colliders.outer_radius > _MOST_ELONGATED * colliders.core_radius
        is_exact = is_special | is_long | colliders.is_oneway
        walls = self._walls_near(bodies[~is_exact[bodies]], is_special, is_exact)
        first, second = self._near_pairs(bodies)
        while (is_mixed := is_exact[first] != is_exact[second]).any():
            is_exact[first[is_mixed]] = is_exact[second[is_mixed]] = True
        for i, near in walls.items():
            if not is_exact[i]:
                self._stop_at_walls(i, near)
        self._stop_at_each_other(first[~is_exact[first]], second[~is_exact[first]])
        return bodies[is_exact[bodies]]

    def _near_pairs(self, bodies: Any) -> tuple[Any, Any]:
        """Each pair of bodies that can collide and whose paths come near, once."""
        boxes = self.boxes.take(bodies, axis=1)
        first, second = overlaps(boxes, boxes)
        is_wanted = (first < second) & self.colliders.collide(bodies[first], bodies[second])
        return bodies[first[is_wanted]], bodies[second[is_wanted]]

    def _walls_near(
        self, bodies: Any, is_special: Any, is_exact: Any
    ) -> dict[int, list[SweptShape]]:
        """By body. Marks in `is_exact` each body that is near anything but a plain, still wall."""
        colliders, walls = self.colliders, defaultdict(list)
        solids = np.flatnonzero(~(colliders.is_body | colliders.is_sensor))
        first, second = overlaps_among(self.boxes, bodies, solids)
        is_plain = colliders.is_kinematic & ~(is_special | colliders.is_oneway) & (self.moves == 0)
        is_exact[first[~is_plain[second]]] = True
        shapes = {
            j: SweptShape.still(colliders.proxy_at(j), (part[j] for part in self.start))
            for j in set(second.tolist())
        }
        for i, j in zip(first.tolist(), second.tolist(), strict=True):
            if colliders.proxy_at(i).collides_with(shapes[j].proxy):
                walls[i].append(shapes[j])
        for i in bodies.tolist() if self.physics.terrain_map.has_terrain else ():
            if terrain := self.physics.terrain_in(self.boxes[:, i].tolist()):
                walls[i] += terrain
                is_exact[i] |= any(shape.up for shape in terrain)
        return walls

    def _stop_at_walls(self, index: int, walls: list[SweptShape]) -> None:
        start, move = self.positions.item(index), self.moves.item(index)
        x, y, dx, dy = start.real, start.imag, move.real, move.imag
        pieces = (disc(self.radii.item(index)),)
        core = SweptShape(self.colliders.proxy_at(index), (0, x, y, dx, dy), pieces)
        for wall in walls:  # a body that has sunk into its floor would snag on the next seam
            distance, nx, ny = gap(core, wall, 0)
            if distance < 0:
                x, y = x - nx * distance, y - ny * distance
                core.legs[0] = 0, x, y, dx, dy
        for hit in impacts(core, walls, 0, 1):
            if hit.speed > self.hard_hit.item(index) and hit.time < self.fractions.item(index):
                self.fractions[index] = hit.time

    def _stop_at_each_other(self, first: Any, second: Any) -> None:
        """A body that stops is in the way of those behind, so its pairs are tested again."""
        fractions = self.fractions
        # Bodies that are already deep in others, as when many are spawned at one point, have no
        # order to keep. Stopping them at each other would only clog the flow.
        distances = abs(self.positions[first] - self.positions[second])
        is_deep = distances < self.radii[first] + self.radii[second] - BODY_SLOP
        is_jammed = np.zeros(len(fractions), bool)
        is_jammed[first[is_deep]] = is_jammed[second[is_deep]] = True
        is_kept = ~(is_jammed[first] & is_jammed[second])
        a, b = first, second = first[is_kept], second[is_kept]
        while len(a):
            times = self._impact_times(a, b)
            hits = np.flatnonzero(times < np.inf)
            has_stopped = np.zeros(len(fractions), bool)
            for time, i, j in sorted(zip(*(v[hits].tolist() for v in (times, a, b)), strict=True)):
                if not (has_stopped[i] or has_stopped[j]):
                    for each in (i, j):
                        if time < fractions[each]:
                            fractions[each], has_stopped[each] = time, True
            is_affected = has_stopped[first] | has_stopped[second]
            a, b = first[is_affected], second[is_affected]

    def _impact_times(self, first: Any, second: Any) -> Any:
        """For each pair, the fraction of the tick at which it hits hard, or infinity."""
        ends, moves = self.fractions[[first, second]], self.moves[[first, second]]
        # Two rows: while both move, and then while one does.
        until = np.sort(ends, axis=0)
        since = until[0] * [[0], [1]]
        both = moves[0] - moves[1]
        move = np.array([both, np.where(ends[0] > ends[1], moves[0], -moves[1])])
        offset = self.positions[first] - self.positions[second] + both * since
        reach = self.radii[first] + self.radii[second]
        # Solves |offset + move * t| = reach. A pair that touches already hits at once.
        a, b = abs(move) ** 2, -(offset * move.conjugate()).real
        root = np.sqrt(np.maximum(b * b - a * np.maximum(abs(offset) ** 2 - reach**2, 0), 0))
        hard_hit = np.minimum(self.hard_hit[first], self.hard_hit[second])
        is_hard = (b > 0) & (root > hard_hit * reach)  # `root / reach` is the closing speed
        times = since + (b - root) / np.where(is_hard, a, 1)
        return np.where(is_hard & (times < until), times, np.inf).min(axis=0)
