"""Arithmetic on arrays of points and vectors, which are complex numbers."""

from typing import Any

import numpy as np


def dot(a: Any, b: Any) -> Any:
    return (a * b.conjugate()).real


def unit(vectors: Any) -> Any:
    """Zero stays zero."""
    return vectors / np.maximum(abs(vectors), 1e-12)


def limited(vectors: Any, most: Any) -> Any:
    return vectors * np.minimum(most / np.maximum(abs(vectors), 1e-12), 1)


def boxes_around(places: Any, reaches: Any) -> Any:
    x, y = places.real, places.imag
    return np.array([x - reaches, y - reaches, x + reaches, y + reaches])
