"""Arithmetic on arrays of points and vectors, which are complex numbers."""

from typing import Any

import numpy as np


def vectors(x: Any, y: Any) -> Any:
    """`x + 1j * y`, at less cost."""
    result = np.empty(len(x), complex)
    result.real, result.imag = x, y
    return result


def lengths(vectors: Any) -> Any:
    """`abs`, at less cost."""
    return np.sqrt(dot(vectors, vectors))


def dot(a: Any, b: Any) -> Any:
    return (a * b.conjugate()).real


def unit(vectors: Any) -> Any:
    """Normalises vectors. A zero vector stays zero."""
    return vectors / np.maximum(abs(vectors), 1e-12)


def clamp_length(vectors: Any, most: Any) -> Any:
    return vectors * np.minimum(most / np.maximum(abs(vectors), 1e-12), 1)
