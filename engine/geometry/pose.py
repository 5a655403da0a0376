"""A 2D transform: position, angle in degrees, uniform scale and horizontal mirroring."""

import math
from typing import Any, NamedTuple

import numpy as np

NO_SCALE = 1e-100  # a scale this small counts as 0, since dividing by it could overflow


class Pose(NamedTuple):
    """Numbers for one entity, or arrays for many. `mirror` is -1 when flipped, and else 1."""

    x: Any
    y: Any
    angle: Any
    scale: Any
    mirror: Any

    def apply(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Mirrors, scales and rotates a local vector into the parent's space. No translation."""
        cos, sin = self._cos_sin()
        x, y = x * self.scale * self.mirror, y * self.scale
        return x * cos - y * sin, x * sin + y * cos

    def apply_inverse(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `apply`."""
        cos, sin = self._cos_sin()
        scale = self.scale if self.scale > NO_SCALE else math.inf
        return (x * cos + y * sin) * self.mirror / scale, (y * cos - x * sin) / scale

    def compose(self, child: "Pose") -> "Pose":
        """The pose of `child`, given relative to this one, in this pose's parent space."""
        x, y = self.apply(child.x, child.y)
        angle = self.angle + child.angle * self.mirror
        scale, mirror = self.scale * child.scale, self.mirror * child.mirror
        return Pose(self.x + x, self.y + y, angle, scale, mirror)

    def _cos_sin(self) -> tuple[Any, Any]:
        library: Any = np if isinstance(self.angle, np.ndarray) else math
        radians = library.radians(self.angle)
        return library.cos(radians), library.sin(radians)


IDENTITY = Pose(0.0, 0.0, 0.0, 1.0, 1.0)
