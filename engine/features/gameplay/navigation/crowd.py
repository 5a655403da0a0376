"""The agents' positions and sizes in one tick, and their neighbours. Points are complex numbers."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.agents import Agents
from engine.geometry.boxes import BoxIndex, run_indices
from engine.geometry.neighbours import boxes_around
from engine.geometry.vectors import unit
from engine.world.columns import Rows

# Extra gap, as a fraction of spacing, left in front of an agent so that the next can back up.
HEADWAY = 0.15
_MOST_FOR_SWEEP = 200  # up to this many agents, sweep and prune is the quickest search
_DECISION_RATE = 20  # times a second, at least, that right of way is decided
_BRAKING_SECONDS = 0.05  # an agent takes at least this long to close the gap to another


class Neighbours(NamedTuple):
    """Parallel arrays of pairs of nearby agents. Every pair appears twice, once each way round."""

    agent: Any
    other: Any
    normal: Any  # unit vector from `other` to `agent`
    distance: Any
    spacing: Any  # the distance that the two try to keep
    contact: Any  # the distance at which their colliders would meet, or 0


_NO_NEIGHBOURS = Neighbours(*(np.zeros(0, t) for t in (int, int, complex, float, float, float)))


def _close_pairs(positions: Any, ranges: Any) -> tuple[Any, Any]:
    """The indices of circles that overlap, each pair both ways round."""
    if len(positions) > _MOST_FOR_SWEEP:
        first, second = BoxIndex(boxes_around(positions, ranges)).pairs()
    else:  # sweep and prune, from left to right
        order = (positions.real - ranges).argsort(kind="stable")
        lefts, rights = (positions.real - ranges)[order], (positions.real + ranges)[order]
        first, later = run_indices(
            lefts.searchsorted(rights, "right") - np.arange(1, len(order) + 1)
        )
        first, second = order[first], order[first + later + 1]
    overlap = abs(positions[first] - positions[second]) < ranges[first] + ranges[second]
    first, second = first[overlap], second[overlap]
    return np.concatenate([first, second]), np.concatenate([second, first])


class Crowd:
    """Arrays follow `rows`. `state` is a copy of the traffic table, which `steer` writes back."""

    def __init__(self, agents: Agents, rows: Rows, positions: Any) -> None:
        self.agents, self.rows, self.positions, self.dt = agents, rows, positions, agents.world.dt
        ticks = max(int(agents.world.rate // _DECISION_RATE), 1)
        self.is_deciding, self.decision_seconds = agents.world.tick % ticks == 0, ticks * self.dt
        self.index = index = agents.store.group.index
        self.state: Any = agents.traffic.take(rows)
        self.serials = agents.world.serials.array[index]
        self.max_steps = agents.store["speed"].array[index] * self.dt
        self.radii = agents.table["radius"][index]
        self._collider_radii = agents.table["collider_radius"][index]
        half_spacings = agents.store["spacing"].array[index].astype(float) / 2
        self._half_spacings = np.where(np.isnan(half_spacings), self.radii, half_spacings)
        self.spacings = 2 * np.maximum(self._half_spacings, self._collider_radii)
        # The fraction of a gap that an agent may close in a tick. Its neighbour may close as much.
        self.braking = min(self.dt / _BRAKING_SECONDS, 0.5)
        # The gap below which an agent starts to brake.
        self.margins = self.max_steps / self.braking + 0.05 * self.spacings
        self.neighbours = self._find_neighbours()

    def field(self, name: str) -> Any:
        """One field of the agents' table, in the order of `rows`. Do not write to it."""
        return self.agents.table[name][self.index]

    def _find_neighbours(self) -> Neighbours:
        positions = self.positions
        half_spacings = self._half_spacings
        collider_radii = self._collider_radii
        indices = self.spacings.nonzero()[0]
        ranges = self.spacings * (1 + HEADWAY) / 2 + self.margins
        agent, other = (indices[each] for each in _close_pairs(positions[indices], ranges[indices]))
        if not len(agent):
            return _NO_NEIGHBOURS
        away = positions[agent] - positions[other]
        if not away.all():  # give agents at the same point a direction in which to separate
            away += 1e-6 * (np.exp(1j * agent) - np.exp(1j * other))
        distance = abs(away)
        normal, contact = away / distance, np.zeros(len(agent))
        spacing = half_spacings[agent] + half_spacings[other]
        spacing *= half_spacings[agent] * half_spacings[other] > 0  # a spacing of 0 opts out
        if collider_radii.any():
            collide = self.field("group")[agent] & ~self.field("ignores")[other] != 0
            indices = (collide & (collider_radii[agent] * collider_radii[other] > 0)).nonzero()[0]
            contact[indices] = collider_radii[agent[indices]] + collider_radii[other[indices]]
            if self.field("is_box").any():
                normal[indices], gaps = self._box_gaps(agent[indices], other[indices])
                contact[indices] = np.maximum(distance[indices] - gaps, 1e-6)
        # A chaser and its target keep no spacing. Their colliders still count if the chaser stops
        # short, or it could trap the target.
        target_serials = self.field("target_serial")
        distances = self.agents.store["distance"].array[self.index]
        for chaser, chased in ((agent, other), (other, agent)):
            indices = (target_serials[chaser] == self.serials[chased]).nonzero()[0]
            spacing[indices] = 0
            contact[indices] *= distances[chaser[indices]] > contact[indices]
        pairs = Neighbours(agent, other, normal, distance, np.maximum(spacing, contact), contact)
        return pairs if spacing.all() else Neighbours(*(each[pairs.spacing > 0] for each in pairs))

    def _box_gaps(self, agent: Any, other: Any) -> tuple[Any, Any]:
        """Normals and gaps between colliders, each treated as a circle or an axis-aligned box."""
        solids, is_box = self.agents.obstacles.solids.refresh(), self.field("is_box")
        boxes = np.zeros((4, len(self.agents.table)))
        boxes[:, solids.colliders.rows] = solids.boxes()
        points = boxes_around(self.positions, 0)
        left, top, right, bottom = np.where(is_box, boxes[:, self.rows], points)
        x = np.maximum(left[agent] - right[other], left[other] - right[agent])
        y = np.maximum(top[agent] - bottom[other], top[other] - bottom[agent])
        is_diagonal, away = (x > 0) & (y > 0), self.positions[agent] - self.positions[other]
        normal_x, normal_y = np.where(is_diagonal, x, x > y), np.where(is_diagonal, y, x <= y)
        normals = unit(np.copysign(normal_x, away.real) + 1j * np.copysign(normal_y, away.imag))
        gaps = np.where(is_diagonal, np.hypot(x, y), np.maximum(x, y))
        radii = self._collider_radii * ~is_box
        return normals, gaps - radii[agent] - radii[other]
