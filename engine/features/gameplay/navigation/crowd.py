"""All navigators as they stand in one tick, and who is near whom. Points are complex numbers."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.agents import Agents
from engine.features.gameplay.navigation.vectors import boxes_around, unit
from engine.geometry.boxes import overlaps, spread
from engine.world.columns import Rows

HEADWAY = 0.15  # of their spacing, that one keeps extra behind another, so the other can back up
_FEW = 500  # navigators, among which it is quickest to sort along one axis
_DECISIONS = 20  # a second, at least, about who gives way
_BRAKING_SECONDS = 0.05  # in which one would close the gap to another


class Neighbours(NamedTuple):
    """One item for each navigator and each other that is near it, so every pair comes twice."""

    own: Any
    other: Any
    normal: Any  # from the other towards it
    distance: Any
    spacing: Any  # the distance that the two keep
    contact: Any  # the distance at which their colliders would meet, or 0


_NOBODY = Neighbours(*(np.zeros(0, kind) for kind in (int, int, complex, float, float, float)))


def _close_pairs(places: Any, reaches: Any) -> tuple[Any, Any]:
    """The indices of circles that overlap, each pair both ways round."""
    if len(places) > _FEW:
        boxes = boxes_around(places, reaches).astype(np.float32)
        first, second = overlaps(boxes, boxes)
        first, second = first[first < second], second[first < second]
    else:  # one sweep from left to right
        order = (places.real - reaches).argsort(kind="stable")
        lefts, rights = (places.real - reaches)[order], (places.real + reaches)[order]
        first, later = spread(lefts.searchsorted(rights, "right") - np.arange(1, len(order) + 1))
        first, second = order[first], order[first + later + 1]
    meet = abs(places[first] - places[second]) < reaches[first] + reaches[second]
    first, second = first[meet], second[meet]
    return np.concatenate([first, second]), np.concatenate([second, first])


class Crowd:
    """Its arrays are in the order of `rows`. `state` is a copy, which steering writes back."""

    def __init__(self, agents: Agents, rows: Rows, here: Any) -> None:
        self.agents, self.rows, self.here, self.dt = agents, rows, here, agents.world.dt
        ticks = max(int(agents.world.rate // _DECISIONS), 1)
        self.is_deciding, self.decision_seconds = agents.world.tick % ticks == 0, ticks * self.dt
        self.index = index = agents.store.group.index
        self.state: Any = agents.traffic.take(rows)
        self.serials = agents.world.serials.array[index]
        self.strides = agents.store["speed"].array[index] * self.dt
        self.radii, self._sizes = agents.table["radius"][index], agents.table["size"][index]
        halves = agents.store["spacing"].array[index].astype(float) / 2
        self._halves = np.where(np.isnan(halves), self.radii, halves)
        self.spacings = 2 * np.maximum(self._halves, self._sizes)
        # The share of a gap that one may close in a tick. The other may close as much.
        self.braking = min(self.dt / _BRAKING_SECONDS, 0.5)
        self.margins = self.strides / self.braking + 0.05 * self.spacings  # where that slows it
        self.near = self._neighbours()

    def field(self, name: str) -> Any:
        """One of the agents' fields, only for reading."""
        return self.agents.table[name][self.index]

    def _neighbours(self) -> Neighbours:
        here, halves, sizes = self.here, self._halves, self._sizes
        at = self.spacings.nonzero()[0]
        reaches = self.spacings * (1 + HEADWAY) / 2 + self.margins
        own, other = (at[each] for each in _close_pairs(here[at], reaches[at]))
        if not len(own):
            return _NOBODY
        away = here[own] - here[other]
        if not away.all():  # two on one spot part in a direction of their own
            away += 1e-6 * (np.exp(1j * own) - np.exp(1j * other))
        distance = abs(away)
        normal, contact = away / distance, np.zeros(len(own))
        spacing = (halves[own] + halves[other]) * (halves[own] * halves[other] > 0)
        if sizes.any():
            meet = self.field("group")[own] & ~self.field("ignores")[other] != 0
            at = (meet & (sizes[own] * sizes[other] > 0)).nonzero()[0]
            contact[at] = sizes[own[at]] + sizes[other[at]]
            if self.field("is_boxy").any():
                normal[at], gaps = self._box_gaps(own[at], other[at])
                contact[at] = np.maximum(distance[at] - gaps, 1e-6)
        # A chaser and its prey do not keep apart, but one that keeps its distance must not trap it.
        preys, distances = self.field("prey"), self.agents.store["distance"].array[self.index]
        for chaser, prey in ((own, other), (other, own)):
            at = (preys[chaser] == self.serials[prey]).nonzero()[0]
            spacing[at] = 0
            contact[at] *= distances[chaser[at]] > contact[at]
        near = Neighbours(own, other, normal, distance, np.maximum(spacing, contact), contact)
        return near if spacing.all() else Neighbours(*(each[near.spacing > 0] for each in near))

    def _box_gaps(self, own: Any, other: Any) -> tuple[Any, Any]:
        """Normals and gaps between colliders, each taken as a circle or as its upright box."""
        solids, is_boxy = self.agents.chart.solids.refresh(), self.field("is_boxy")
        boxes = np.zeros((4, len(self.agents.table)))
        boxes[:, solids.colliders.rows] = solids.boxes()
        points = boxes_around(self.here, 0)
        left, top, right, bottom = np.where(is_boxy, boxes[:, self.rows], points)
        x = np.maximum(left[own] - right[other], left[other] - right[own])
        y = np.maximum(top[own] - bottom[other], top[other] - bottom[own])
        is_diagonal, away = (x > 0) & (y > 0), self.here[own] - self.here[other]
        across, down = np.where(is_diagonal, x, x > y), np.where(is_diagonal, y, x <= y)
        normals = unit(np.copysign(across, away.real) + 1j * np.copysign(down, away.imag))
        gaps, radii = (
            np.where(is_diagonal, np.hypot(x, y), np.maximum(x, y)),
            self._sizes * ~is_boxy,
        )
        return normals, gaps - radii[own] - radii[other]
