"""Distance and time of impact between two convex pieces.

Both use the pieces' Minkowski difference: the positions of the first piece, relative to the second,
at which they overlap. That reduces two shapes to a point and one shape. Normals point from the
second piece towards the first.
"""

import math
from functools import lru_cache

from engine.geometry.convex import Piece

TOUCH_DEPTH = 1e-6  # px; an overlap no deeper than this is only a touch, so seams do not snag
SLIDE_SLOP = 2e-3  # px; a sliding shape passes over a step this low, such as rounding leaves

ValueAndNormal = tuple[float, float, float]  # a distance or a time, then nx and ny


class MinkowskiDifference:
    """A convex polygon, rounded by `radius`. Its methods take a point relative to `second`."""

    __slots__ = ("corners", "faces", "radius")

    def __init__(self, first: Piece, second: Piece) -> None:
        mirrored = Piece(tuple((-x, -y) for x, y in first.corners), 0)
        starts = [min((y, x) for x, y in piece.corners) for piece in (mirrored, second)]
        y, x = starts[0][0] + starts[1][0], starts[0][1] + starts[1][1]
        sides = [(bx - ax, by - ay) for (ax, ay), (bx, by) in mirrored.edges + second.edges]
        self.radius = first.radius + second.radius
        self.faces: list[tuple[float, float, float, float, float]] = []  # start, normal, length
        for dx, dy in sorted(sides, key=lambda side: math.atan2(side[1], side[0]) % math.tau):
            length = math.hypot(dx, dy)
            self.faces.append((x, y, dy / length, -dx / length, length))
            x, y = x + dx, y + dy
        self.corners = [face[:2] for face in self.faces] or [(x, y)]

    def separation(self, px: float, py: float) -> ValueAndNormal:
        """The gap, which is negative for an overlap."""
        deepest: ValueAndNormal = (-math.inf, 0.0, -1.0)
        for x, y, nx, ny, length in self.faces:
            height = (px - x) * nx + (py - y) * ny
            if height > 0 and 0 <= (py - y) * nx - (px - x) * ny <= length:
                return height - self.radius, nx, ny
            if height > deepest[0]:
                deepest = height, nx, ny
        if deepest[0] > 0 or len(self.faces) < 3:
            distance, x, y = min((math.hypot(px - x, py - y), x, y) for x, y in self.corners)
            if distance > 0 and not (deepest[0] == 0 and self._is_between_ends(px, py)):
                return distance - self.radius, (px - x) / distance, (py - y) / distance
            return -self.radius, deepest[1], deepest[2]
        return deepest[0] - self.radius, deepest[1], deepest[2]

    def _is_between_ends(self, px: float, py: float) -> bool:
        x, y, nx, ny, length = self.faces[0]
        return 0 <= (py - y) * nx - (px - x) * ny <= length

    def impact(
        self, px: float, py: float, vx: float, vy: float, limit: float
    ) -> ValueAndNormal | None:
        """The time up to `limit` at which the moving point enters, and the normal. Grazes miss."""
        gap, nx, ny = self.separation(px, py)
        closing = -(vx * nx + vy * ny) * limit
        if gap < -TOUCH_DEPTH or (self.radius and gap <= TOUCH_DEPTH):
            return (0.0, nx, ny) if closing > TOUCH_DEPTH * 1e-3 else None
        if closing < gap:  # the point never reaches the separating plane
            return None
        hit = self._enter_rounded(px, py, vx, vy) if self.radius else self._enter(px, py, vx, vy)
        return hit if hit and hit[0] <= limit else None

    def _enter(self, px: float, py: float, vx: float, vy: float) -> ValueAndNormal | None:
        """Clips the ray to the polygon, shrunk so that a graze misses."""
        hit, enters, leaves = None, -math.inf, math.inf
        for x, y, nx, ny, _ in self.faces:
            height, closing = (px - x) * nx + (py - y) * ny, -(vx * nx + vy * ny)
            if closing == 0:
                if height >= -SLIDE_SLOP:
                    return None
            elif closing < 0:
                leaves = min(leaves, (height + SLIDE_SLOP) / closing)
            elif (height + SLIDE_SLOP) / closing > enters:
                enters = (height + SLIDE_SLOP) / closing
                if closing < TOUCH_DEPTH:  # parallel to this face, within rounding error
                    if height >= -SLIDE_SLOP:
                        return None
                else:
                    hit = max(height / closing, 0.0), nx, ny
        return hit if enters < leaves and leaves > 0 else None

    def _enter_rounded(self, px: float, py: float, vx: float, vy: float) -> ValueAndNormal | None:
        """Casts the ray against the faces moved out by `radius`, then the rounded corners."""
        radius = self.radius
        for x, y, nx, ny, length in self.faces:
            height, closing = (px - x) * nx + (py - y) * ny - radius, -(vx * nx + vy * ny)
            if height >= 0 and closing > TOUCH_DEPTH:
                time = height / closing
                if 0 <= (py + vy * time - y) * nx - (px + vx * time - x) * ny <= length:
                    return time, nx, ny
        first, speed = None, math.hypot(vx, vy)
        for x, y in self.corners:
            ahead = ((x - px) * vx + (y - py) * vy) / speed
            aside = abs((x - px) * vy - (y - py) * vx) / speed
            if ahead > 0 and aside < radius - TOUCH_DEPTH:
                time = max(ahead - math.sqrt(radius * radius - aside * aside), 0.0) / speed
                if first is None or time < first[0]:
                    dx, dy = px + vx * time - x, py + vy * time - y
                    first = time, dx / math.hypot(dx, dy), dy / math.hypot(dx, dy)
        return first


minkowski_difference = lru_cache(maxsize=4096)(MinkowskiDifference)
