"""Guesses the surface of a flat picture, and works out its normals, occlusion and shadows.

Each array has a number for each pixel, in rows from the top. Heights are in pixels.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

_BUMP_RADII = (0.7, 2, 5)  # px; the sizes of the details that brightness raises
_SOLVER_ROUNDS = 12
_OCCLUSION_REACH = 12  # px
_PENUMBRA = math.radians(12)  # the angle over which the sun goes behind a ridge


@dataclass(frozen=True)
class Surface:
    """One frame. With no transparent pixel it is a texture, whose opposite edges join."""

    heights: Any
    inside: Any  # true where the picture is not transparent

    @classmethod
    def from_picture(
        cls, brightness: Any, inside: Any, roundness: float, bumps: float
    ) -> "Surface":
        """The outline is blown up like a balloon, and bright parts stand above dark ones."""
        detail = (brightness - brightness[inside].mean()) * inside
        heights = bumps * sum(radius * _blurred(detail, radius) for radius in _BUMP_RADII)
        return cls(heights + (0 if inside.all() else roundness * _inflated(inside)), inside)

    def normals(self) -> Any:
        """The x and y of each pixel's unit normal, with y up."""
        slopes = []
        for dx, dy in ((1, 0), (0, -1)):
            (ahead, has_ahead), (behind, has_behind) = self._rise(dx, dy), self._rise(-dx, -dy)
            slopes.append((ahead - behind) / np.maximum(1.0 * has_ahead + has_behind, 1))
        return -np.dstack(slopes) / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)[..., None]

    def occlusion(self) -> Any:
        """The share of the sky that each pixel sees: 1 on a plane or a dome, less in a crease."""
        hidden = 0
        for angle in (0, 45, 90, 135):
            # On a plain slope the two horizons cancel.
            both = sum(self._horizon(angle + turn, _OCCLUSION_REACH) for turn in (0, 180))
            hidden += np.sin(np.clip(both, 0, math.pi / 2)) / 4
        return np.where(self.inside, 1 - 0.8 * hidden, 1)

    def sunlight(self, angle: float, tilt: float) -> Any:
        """How much of a `<sun>` with this `angle` and `tilt`, in degrees, reaches each pixel."""
        elevation = math.radians(tilt)
        longest_shadow = np.ptp(self.heights) / math.tan(elevation)
        horizon = self._horizon(angle + 180, min(longest_shadow, max(self.heights.shape)) + 1)
        light = np.clip(1 - (horizon - elevation) / _PENUMBRA, 0, 1)
        return np.where(self.inside, light, 1)

    def _rise(self, dx: int, dy: int) -> tuple[Any, Any]:
        """How much higher the pixel that far from each is, and whether both are in the picture."""
        found = self.inside & _shifted(self.inside, dx, dy, wraps=self.inside.all())
        return (_shifted(self.heights, dx, dy, wraps=True) - self.heights) * found, found

    def _horizon(self, angle: float, reach: float) -> Any:
        """The angle in radians up to the skyline, from each pixel in one direction."""
        steepest = np.full(self.heights.shape, -np.inf, np.float32)
        is_unbroken = self.inside
        for dx, dy in _steps(angle, reach):
            rise, found = self._rise(dx, dy)
            is_unbroken = is_unbroken & found  # so that a sheet's frames do not shade each other
            np.maximum(steepest, rise / math.hypot(dx, dy), out=steepest, where=is_unbroken)
        return np.arctan(steepest)


def _steps(angle: float, reach: float) -> Iterator[tuple[int, int]]:
    """Whole-pixel offsets along a ray, further apart as it goes."""
    x, y, distance = math.cos(math.radians(angle)), math.sin(math.radians(angle)), 1.0
    while distance <= reach:
        yield round(x * distance), round(y * distance)
        distance = max(distance + 1, distance * 1.25)


def _shifted(values: Any, dx: int, dy: int, wraps: bool) -> Any:
    """For each pixel, the value that far from it. Past an edge that is 0, unless it wraps."""
    result = np.roll(values, (-dy, -dx), (0, 1))
    if not wraps:
        result[slice(-dy, None) if dy > 0 else slice(-dy)] = 0
        result[:, slice(-dx, None) if dx > 0 else slice(-dx)] = 0
    return result


def _blurred(values: Any, radius: float) -> Any:
    """A Gaussian blur that wraps round the edges."""
    down, across = np.fft.fftfreq(len(values))[:, None], np.fft.rfftfreq(values.shape[1])
    kernel = np.exp(-2 * (math.pi * radius) ** 2 * (down**2 + across**2))
    return np.fft.irfft2(np.fft.rfft2(values) * kernel, values.shape).astype(np.float32)


def _inflated(inside: Any) -> Any:
    """Heights that make a hemisphere of a disc, and a smooth cushion of any other outline.

    They are the root of the solution of Poisson's equation. Distance from the edge is simpler,
    but leaves a crease down the middle of every limb.
    """
    solution, direction = np.zeros((2, *inside.shape), np.float32)
    residual, last_error = np.float32(4) * inside, 1.0
    for _ in range(_SOLVER_ROUNDS):  # conjugate gradients, with multigrid as the preconditioner
        guess = _solve_roughly(residual, inside)
        if (error := (residual * guess).sum()) < 1e-6:
            break
        direction, last_error = guess + direction * (error / last_error), error
        change = _laplacian(direction, inside)
        step = error / (direction * change).sum()
        solution, residual = solution + step * direction, residual - step * change
    return np.sqrt(np.maximum(solution, 0))


def _laplacian(values: Any, inside: Any) -> Any:
    """Four times how much each value exceeds the mean of its neighbours."""
    padded = np.pad(values, 1)
    neighbours = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return (4 * values - neighbours) * inside


def _solve_roughly(load: Any, inside: Any) -> Any:
    """One multigrid cycle: relaxing mends the fine errors, and a grid of half the size the rest."""

    def relaxed(values: Any) -> Any:
        return (values + 0.2 * (load - _laplacian(values, inside))) * inside

    values = relaxed(0.2 * load * inside)
    if inside.any():
        residual = _blocks(load - _laplacian(values, inside)).sum((1, 3))
        coarse = _solve_roughly(residual, _blocks(inside).all((1, 3)))
        values += coarse.repeat(2, 0).repeat(2, 1)[: len(load), : load.shape[1]]
    return relaxed(relaxed(values))


def _blocks(values: Any) -> Any:
    """Blocks of two by two, along axes 1 and 3."""
    even = np.pad(values, [(0, side % 2) for side in values.shape])
    return even.reshape(len(even) // 2, 2, -1, 2)
