"""Half-planes that a step must stay within. Points here are complex numbers."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.vectors import dot
from engine.geometry.boxes import spread


class Limits(NamedTuple):
    """Each allows the steps for which `dot(step, normal) >= -room`. All allow standing still."""

    own: Any  # the index of the step that it limits
    normal: Any
    room: Any

    def joined(self, more: "Limits") -> "Limits":
        return Limits(*map(np.concatenate, zip(self, more, strict=True)))

    def excess(self, steps: Any) -> Any:
        """How far the steps go beyond each."""
        return -dot(steps[self.own], self.normal) - self.room

    def nearest_allowed(self, steps: Any) -> Any:
        """The answer lies on the edge of a limit that was broken, so each such edge is tried."""
        broken = (self.excess(steps) > 1e-9).nonzero()[0]
        if not len(broken):
            return steps
        own, normal, room = self.own[broken], self.normal[broken], self.room[broken]
        # Pair each edge with all the limits of its step, which leave a stretch of it.
        counts = np.bincount(self.own)
        edge, within = spread(counts[own])
        other = self.own.argsort(kind="stable")[(counts.cumsum() - counts)[own][edge] + within]
        turn, firsts = self.normal[other] / normal[edge], (within == 0).nonzero()[0]
        is_upper, slope = turn.imag <= -1e-12, np.maximum(abs(turn.imag), 1e-12)
        bound = (room[edge] * turn.real - self.room[other] - 1e-9) / slope
        low = np.maximum.reduceat(np.where(is_upper, -np.inf, bound), firsts)
        high = -np.maximum.reduceat(np.where(is_upper, bound, -np.inf), firsts)
        along = np.minimum(np.maximum((steps[own] / normal).imag, low), high)
        found = normal * (1j * along - room) * (low <= high)
        nearest_last = (-abs(found - steps[own])).argsort(kind="stable")
        allowed = steps.copy()
        allowed[own[nearest_last]] = found[nearest_last]
        return allowed
