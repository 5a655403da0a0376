"""Distances and ray casts between many points and many shapes at once, in NumPy.

This is the array form of `sweep.py`, for a point. Points and vectors are complex numbers.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from engine.geometry.boxes import run_indices
from engine.geometry.convex import Piece
from engine.geometry.sweep import TOUCH_DEPTH

EDGE = np.dtype(
    [
        ("start", complex),
        ("end", complex),  # the same as `start`, for a disc
        ("radius", float),  # by which its piece is rounded
        ("is_first", bool),  # of its piece
        ("has_inside", bool),  # its piece is a polygon
    ]
)


@lru_cache(maxsize=4096)
def edges_of(pieces: tuple[Piece, ...]) -> bytes:
    """Rows of `EDGE`, as bytes, which are far quicker to join than arrays."""
    rows = [
        (complex(*start), complex(*end), piece.radius, at == 0, len(piece.corners) > 2)
        for piece in pieces
        for at, (start, end) in enumerate(piece.edges or [piece.corners * 2])
    ]
    return np.array(rows, EDGE).tobytes()


class EdgeTable:
    """The edges of some shapes. A shape is a run of pieces, and a piece is a run of edges."""

    def __init__(self, parts: Sequence[bytes], counts: Any) -> None:
        """`counts` has the number of edges of each shape, which is at least 1."""
        edges = np.frombuffer(b"".join(parts), EDGE)
        self.start, self.end, self.radius, self.is_first, self.has_inside = (
            edges[name].copy() for name in EDGE.names or ()
        )
        self.counts, self.firsts = counts, np.cumsum(counts) - counts
        self.winding: Any = np.ones(len(edges))  # -1 where a mirror has reversed the corners

    def place(self, x: Any, y: Any, angle: Any, scale: Any, mirror: Any) -> None:
        """Moves the first `len(x)` shapes into world space. The rest are there already."""
        shape = np.repeat(np.arange(len(x)), self.counts[: len(x)])
        origin, turn = (x + 1j * y)[shape], (scale * np.exp(1j * np.radians(angle)))[shape]
        placed = slice(len(shape))
        for points in (self.start[placed], self.end[placed]):
            points[:] = origin + turn * (points.real * mirror[shape] + 1j * points.imag)
        self.radius[placed] *= scale[shape]
        self.winding[placed] = mirror[shape]


class EdgePairs:
    """Pairs of a point and a shape, with a row for each edge of each pair's shape."""

    def __init__(self, table: EdgeTable, points: Any, shapes: Any, margin: Any) -> None:
        """`margin` grows every shape, which makes the point a disc."""
        self.pair, within = run_indices(table.counts[shapes])
        edge, sides = table.firsts[shapes][self.pair] + within, table.end - table.start
        lengths = abs(sides)
        along = sides / np.where(lengths > 0, lengths, 1)
        self.length, self.along = lengths[edge], along[edge]
        self.normal = (along * -1j * table.winding)[edge]
        self.radius = table.radius[edge] + margin
        self.offset = points[self.pair] - table.start[edge]  # from the edge's start to the point
        # `height` is the point's signed distance from the edge's line, positive outside.
        self.height, self.distance_along = (
            _dot(self.offset, self.normal),
            _dot(self.offset, self.along),
        )
        self._pair_starts = np.flatnonzero(within == 0)
        self._is_first, self._has_inside = table.is_first[edge], table.has_inside[edge]
        self._measure()

    def _measure(self) -> None:
        """Sets `gap`, the signed distance to each edge's piece, and `_away`, from edge to point."""
        starts, self.piece = np.flatnonzero(self._is_first), np.cumsum(self._is_first) - 1
        is_inside = self._has_inside & (np.maximum.reduceat(self.height, starts) <= 0)[self.piece]
        away = self.offset - self.along * self.distance_along.clip(0, self.length)
        distance = np.where(is_inside, -self.height, abs(away))
        least = np.minimum.reduceat(distance, starts)[self.piece]
        self.is_nearest = distance == least  # of its piece's edges
        self.gap = np.where(is_inside, -least, least) - self.radius
        self._away, self._is_on_face = away, is_inside | (distance == 0)

    def gaps(self) -> Any:
        """For each pair, the distance between the point and the shape. Negative for an overlap."""
        return np.minimum.reduceat(self.gap, self._pair_starts)

    def ray_hits(self, directions: Any, is_surface: Any) -> tuple[Any, Any, Any]:
        """The pair, distance and normal of each place where a ray from a point enters a piece.

        `is_surface` marks the pairs whose shape is a one-sided segment. Its first edge faces out.
        """
        direction = directions[self.pair]
        closing, is_clear = -_dot(direction, self.normal), self.gap > TOUCH_DEPTH

        face = np.flatnonzero(is_clear & (self.height >= self.radius) & (closing > 1e-9))
        distance = (self.height[face] - self.radius[face]) / closing[face]
        along = self.distance_along[face] + distance * _dot(direction[face], self.along[face])
        is_hit = (along >= 0) & (along <= self.length[face])
        found = [(face[is_hit], distance[is_hit], self.normal[face[is_hit]])]

        is_missed = (
            np.bincount(self.piece[face[is_hit]], minlength=len(self.piece))[self.piece] == 0
        )
        # The edge's start: its real part is along the ray, and its imaginary part across it.
        in_ray_space = -self.offset * direction.conj()
        is_in_line = abs(in_ray_space.imag) < self.radius - TOUCH_DEPTH
        corner = np.flatnonzero(is_clear & is_missed & (in_ray_space.real > 0) & is_in_line)
        depth = np.sqrt(np.square(self.radius[corner]) - np.square(in_ray_space.imag[corner]))
        distance = np.maximum(in_ray_space.real[corner] - depth, 0)
        found.append((corner, distance, _unit(self.offset[corner] + direction[corner] * distance)))

        # A ray that starts in contact hits at distance 0.
        is_surface = is_surface[self.pair]
        touching = np.flatnonzero(~is_clear & (self.is_nearest | is_surface))
        touching = touching[np.unique(self.piece[touching], return_index=True)[1]]
        is_on_face = (self._is_on_face | is_surface)[touching]
        normal = np.where(is_on_face, self.normal[touching], _unit(self._away[touching]))
        is_hit = _dot(direction[touching], normal) < -1e-11  # a ray that leaves the surface misses
        found.append((touching[is_hit], np.zeros(is_hit.sum()), normal[is_hit]))

        edge, distance, normal = map(np.concatenate, zip(*found, strict=True))
        return self.pair[edge], distance, normal


def _dot(a: Any, b: Any) -> Any:
    return a.real * b.real + a.imag * b.imag


def _unit(vectors: Any) -> Any:
    return vectors / np.maximum(abs(vectors), 1e-300)
