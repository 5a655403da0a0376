"""Half-plane constraints on many agents' steps, and their solver. Points are complex numbers."""

from typing import Any, NamedTuple

import numpy as np

from engine.geometry.vectors import dot

_ROUNDING = 1e-9


class HalfPlanes(NamedTuple):
    """Each allows steps with `dot(step, normal) >= -allowance`."""

    agent: Any  # the index of the agent whose step it limits
    normal: Any
    allowance: Any

    @classmethod
    def joined(cls, parts: list["HalfPlanes"]) -> "HalfPlanes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, indices: Any) -> "HalfPlanes":
        return HalfPlanes(self.agent[indices], self.normal[indices], self.allowance[indices])

    def excess(self, steps: Any) -> Any:
        """How far the steps go past each half-plane's boundary."""
        return -dot(steps[self.agent], self.normal) - self.allowance

    def nearest_allowed(self, steps: Any) -> Any:
        """The allowed step nearest to each given one: a small linear program for each agent.

        The answer lies on the boundary of the most violated half-plane, unless the others rule out
        all of that line. That half-plane is then redundant, and the next is tried. If no step is
        allowed (possible only with a negative allowance), the result has a positive `excess`.
        """
        allowed, planes, count = steps.copy(), self, len(steps)
        while len(planes.agent):
            agent, normal, allowance = planes
            excess, worst = planes.excess(steps), np.full(count, _ROUNDING)
            np.maximum.at(worst, agent, excess)
            if not len(candidates := (excess == worst[agent]).nonzero()[0]):
                break
            line_of = np.full(count, -1)
            line_of[agent[candidates]] = candidates
            limited = (line_of >= 0).nonzero()[0]
            lines = line_of[limited]
            # Slide along each line, as far as the agent's other half-planes allow. They leave the
            # interval low..high, which is measured from the line's nearest point to the origin.
            turned = normal * normal[line_of].conjugate()[agent]
            bound = allowance[line_of][agent] * turned.real - allowance - _ROUNDING
            bound /= np.maximum(abs(turned.imag), 1e-12)
            bounds = np.full(2 * count, -np.inf)
            np.maximum.at(bounds, agent + count * (turned.imag <= -1e-12), bound)
            low, high = bounds[limited], -bounds[limited + count]
            along = (steps[limited] * normal[lines].conjugate()).imag
            along = np.minimum(np.maximum(along, low), high)
            is_found = low <= high
            allowed[limited] = normal[lines] * (1j * along - allowance[lines]) * is_found
            if is_found.all():
                break
            is_pending = np.zeros(count, bool)
            is_pending[limited] = ~is_found
            is_left = is_pending[agent]
            is_left[lines] = False
            planes = planes.take(is_left.nonzero()[0])
        return allowed
