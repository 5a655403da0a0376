"""Half-plane constraints on agents' steps, and their solver. Points are complex numbers."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.gameplay.navigation.vectors import dot
from engine.geometry.boxes import run_indices


class HalfPlanes(NamedTuple):
    """Each allows steps with `dot(step, normal) >= -allowance`. A zero step is always allowed."""

    agent: Any  # the index of the agent whose step it limits
    normal: Any
    allowance: Any

    def concatenate(self, more: "HalfPlanes") -> "HalfPlanes":
        return HalfPlanes(*map(np.concatenate, zip(self, more, strict=True)))

    def excess(self, steps: Any) -> Any:
        """How far the steps go past each half-plane's boundary."""
        return -dot(steps[self.agent], self.normal) - self.allowance

    def nearest_allowed(self, steps: Any) -> Any:
        """The allowed step nearest to each given one: a small linear program for each agent.

        The answer lies on the boundary of a violated half-plane, so each such line is tried.
        """
        violated = (self.excess(steps) > 1e-9).nonzero()[0]
        if not len(violated):
            return steps
        agent = self.agent[violated]
        normal = self.normal[violated]
        allowance = self.allowance[violated]
        # Clip each line by all of its agent's half-planes, which leaves the interval low..high.
        counts = np.bincount(self.agent)
        edge, within = run_indices(counts[agent])
        other = self.agent.argsort(kind="stable")[(counts.cumsum() - counts)[agent][edge] + within]
        relative_normal, firsts = self.normal[other] / normal[edge], (within == 0).nonzero()[0]
        is_upper = relative_normal.imag <= -1e-12
        slope = np.maximum(abs(relative_normal.imag), 1e-12)
        bound = (allowance[edge] * relative_normal.real - self.allowance[other] - 1e-9) / slope
        low = np.maximum.reduceat(np.where(is_upper, -np.inf, bound), firsts)
        high = -np.maximum.reduceat(np.where(is_upper, bound, -np.inf), firsts)
        along = np.minimum(np.maximum((steps[agent] / normal).imag, low), high)
        candidates = normal * (1j * along - allowance) * (low <= high)
        nearest_last = (-abs(candidates - steps[agent])).argsort(kind="stable")
        allowed = steps.copy()
        allowed[agent[nearest_last]] = candidates[nearest_last]  # an agent's last write wins
        return allowed
