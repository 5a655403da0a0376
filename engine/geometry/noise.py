"""Value noise: smooth randomness that depends only on position and seed."""

import itertools
from typing import Any

import numpy as np

_PRIMES = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9


def _hashed(cells: Any, seed: int) -> Any:
    """A pseudo-random number from -1 to 1 for each lattice point."""
    bits = np.full(cells[0].shape, seed * 0xD1342543DE82EF95 % 2**64, np.uint64)
    for cell, prime in zip(cells, _PRIMES, strict=False):
        bits = (bits ^ cell.astype(np.uint64)) * np.uint64(prime)
        bits ^= bits >> np.uint64(31)
    return (bits * np.uint64(_PRIMES[0]) >> np.uint64(11)) * 2.0**-52 - 1


def noise(points: Any, seed: int) -> Any:
    """From -1 to 1, with features about one unit wide. `points` has a row per axis, up to three."""
    cells = np.floor(points).astype(np.int64)
    fractions = points - cells
    fractions = fractions**3 * (fractions * (fractions * 6 - 15) + 10)
    is_far = np.array(list(itertools.product((0, 1), repeat=len(points)))).T
    # axis, corner, then the points' axes
    is_far = is_far.reshape(*is_far.shape, *[1] * (cells.ndim - 1))
    weights = np.where(is_far, fractions[:, None], 1 - fractions[:, None]).prod(axis=0)
    return sum(weights * _hashed(cells[:, None] + is_far, seed))


def fractal_noise(points: Any, seed: int, roughness: float) -> Any:
    """Four octaves of noise, each `roughness` times as strong as the last."""
    strengths = roughness ** np.arange(4)
    layers = [noise(points * 2.03**n + n * 0.37, seed + n) for n in range(len(strengths))]
    return np.tensordot(strengths, layers, 1) / np.hypot.reduce(strengths)
