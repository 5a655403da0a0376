"""Where a layer's squares are, in its entity's coordinates, for each orientation.

Every square's bounding box starts at a whole number of *steps* across and down. Drawing works in
steps, so that neighbours share their corners exactly.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.features.terrain.cells import Bounds


@dataclass(frozen=True)
class Squares:
    """Methods that take columns and rows accept numbers or arrays."""

    width: float
    height: float
    orientation: str
    staggers_x: bool
    staggers_even: bool
    side_length: float  # 0 unless hexagonal
    first: tuple[int, int]  # the column and row of the array's first element
    shape: tuple[int, int]  # of the array: rows, columns

    @cached_property
    def is_staggered(self) -> bool:
        return self.orientation in ("staggered", "hexagonal")

    @cached_property
    def step(self) -> tuple[float, float]:
        width, height = self.width, self.height
        if self.orientation == "orthogonal":
            return width, height
        sides = (self.side_length, 0) if self.staggers_x else (0, self.side_length)
        return (width + sides[0]) / 2, (height + sides[1]) / 2

    def steps(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        if self.orientation == "isometric":
            return columns - rows + self.shape[0] - 1, columns + rows
        if not self.is_staggered:
            return columns, rows
        if self.staggers_x:
            return columns, 2 * rows + (columns + self.staggers_even) % 2
        return 2 * columns + (rows + self.staggers_even) % 2, rows

    def corners(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        """The top left of each square's bounding box."""
        across, down = self.steps(columns, rows)
        return across * self.step[0], down * self.step[1]

    def centres(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        x, y = self.corners(columns, rows)
        return x + self.width / 2, y + self.height / 2

    @cached_property
    def outline(self) -> Any:
        """One square as a polygon, from the top left of its bounding box."""
        import shapely

        width, height = self.width, self.height
        if self.orientation == "orthogonal":
            return shapely.box(0, 0, width, height)
        x, y = self.step
        across, down = [(0, y), (0, height - y), (width, y), (width, height - y)], [x, width - x]
        return shapely.MultiPoint(
            across + [(at, y) for at in down for y in (0, height)]
        ).convex_hull

    @cached_property
    def step_bounds(self) -> tuple[int, int, int, int]:
        """The least and greatest steps of any square."""
        (column, row), (rows, columns) = self.first, self.shape
        outer = np.ix_([column, column + columns - 1], [row, row + rows - 1])
        across, down = self.steps(*outer)
        zigzag = int(self.is_staggered)
        low, high = (across.min(), down.min()), (across.max(), down.max())
        return *(int(each) - zigzag for each in low), *(int(each) + zigzag for each in high)  # type: ignore[return-value]

    def bounds(self, margin: float) -> Bounds:
        (left, top, right, bottom), (x, y) = self.step_bounds, self.step
        right_edge, bottom_edge = right * x + self.width, bottom * y + self.height
        return left * x - margin, top * y - margin, right_edge + margin, bottom_edge + margin

    def bounds_over(self, left: int, top: int, right: int, bottom: int, margin: float) -> Bounds:
        """The box round a range of columns and rows, which includes `right` and `bottom`."""
        corners = [self.corners(column, row) for column in (left, right) for row in (top, bottom)]
        x, y = zip(*corners, strict=True)
        if self.is_staggered and (left, top) != (right, bottom):
            margin += max(self.step)
        right_edge, bottom_edge = max(x) + self.width, max(y) + self.height
        return min(x) - margin, min(y) - margin, right_edge + margin, bottom_edge + margin

    def range_over(self, box: Bounds) -> tuple[int, int, int, int]:
        """The first and last column and row whose squares may reach into a box."""
        x, y = self.step
        left, top = (
            math.floor((box[0] - self.width) / x) + 1,
            math.floor((box[1] - self.height) / y) + 1,
        )
        right, bottom = math.floor(box[2] / x), math.floor(box[3] / y)
        if self.orientation == "isometric":
            left, right = left - self.shape[0] + 1, right - self.shape[0] + 1
            return (
                (left + top) // 2,
                (top - right) // 2,
                (right + bottom) // 2,
                (bottom - left) // 2,
            )
        if not self.is_staggered:
            return left, top, right, bottom
        if self.staggers_x:
            return left, top // 2, right, bottom // 2
        return left // 2, top, right // 2, bottom

    def window(self, box: Bounds, multiple: int = 1) -> tuple[slice, slice]:
        """The part of the array that may reach into a box, widened to a multiple of squares."""
        left, top, right, bottom = self.range_over(box)
        rows, columns = (
            slice(
                *(
                    min(max(at // multiple * multiple, 0), size)
                    for at in (low - first, high - first + multiple)
                )
            )
            for low, high, first, size in zip(
                (top, left), (bottom, right), self.first[::-1], self.shape, strict=True
            )
        )
        return rows, columns

    def square_at(self, x: float, y: float) -> tuple[int, int]:
        """The column and row at a point, which may be beyond the array."""
        if self.orientation == "orthogonal":
            return math.floor(x / self.width), math.floor(y / self.height)
        left, top, right, bottom = self.range_over((x, y, x, y))
        near = [
            (column, row) for row in range(top, bottom + 1) for column in range(left, right + 1)
        ]
        return min(near, key=lambda square: self._distance(x, y, *square))

    def _distance(self, x: float, y: float, column: int, row: int) -> float:
        """How far out in a diamond or hexagon a point is: 0 at its centre, and 1 on its outline."""
        centre_x, centre_y = self.centres(column, row)
        across, down = 2 * abs(x - centre_x) / self.width, 2 * abs(y - centre_y) / self.height
        if self.staggers_x:
            return float(max(down, across + down * (1 - self.side_length / self.width)))
        return float(max(across, down + across * (1 - self.side_length / self.height)))
