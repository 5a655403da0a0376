"""`light_at`: the light at one point, computed without OpenGL, by the shaders' formulas."""

import cmath
import math
from typing import Any

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.lighting.casters import Beam, ShadowCasters, ShadowGeometry, crossings
from engine.features.graphics.lighting.components import Light, Sun
from engine.features.graphics.lighting.lamps import (
    BEAM_CORE,
    IMAGE_HALF_DIAGONAL,
    Lamps,
    lamps_of,
    linear_colors,
    to_linear,
    to_srgb,
)
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_BLOCK_SIZE = 256  # pixels; calls within one square of this size share their shadow geometry


class _LightCache:
    """Caches the lamps and the shadow geometry between calls, until they may have changed."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, world = scene, scene.world
        self.stacking = scene.resource(Stacking)
        self._stores = [world.store(Light), world.store(Sun)]
        self._columns = [*world.pose_columns, *(c for s in self._stores for c in s.columns)]
        self._version: object = None
        self._geometry: dict[object, ShadowGeometry] = {}
        self._casters_version: object = None

    def lamps(self) -> tuple[Lamps, Lamps]:
        """The lights on layers that move with the world, and the suns."""
        versions = [c.version for c in self._columns] + [s.group.version for s in self._stores]
        if (version := (versions, self.stacking.version)) != self._version:
            lights, self._suns = lamps_of(self.scene, Light), lamps_of(self.scene, Sun)
            self._lights, self._version = lights.take(self.stacking.is_level[lights.layer]), version
        return self._lights, self._suns

    def geometry_around(self, points: list[complex]) -> ShadowGeometry:
        """The geometry in a box around the points, and between the first point and each sun."""
        casters, in_blocks = self.scene.resource(ShadowCasters), np.array(points) / _BLOCK_SIZE
        if casters.version != self._casters_version or len(self._geometry) > 1000:
            self._geometry, self._casters_version = {}, casters.version
        x, y = in_blocks.real, in_blocks.imag
        corners = np.hstack([np.floor([x.min(), y.min()]), np.ceil([x.max(), y.max()])])
        bounds: Any = tuple((corners * _BLOCK_SIZE).tolist())
        centre, suns = complex(x[0] // 1 + 0.5, y[0] // 1 + 0.5) * _BLOCK_SIZE, self._suns
        # For each sun, the strip that can shade this block. 0.71 is half the block's diagonal.
        beams = [
            Beam(centre, _BLOCK_SIZE * 0.71, suns.angle[index], suns.radius[index])
            for index in np.flatnonzero(suns.shadows)
        ]
        if (key := (bounds, *beams)) not in self._geometry:
            self._geometry[key] = casters.geometry_in(bounds, beams=beams)[0]
        return self._geometry[key]


def _strength(lights: Lamps, index: int, point: complex) -> Any:
    """The fraction of light number `index` that would reach a point if there were no shadows."""
    offset = (point - lights.position[index]) / lights.radius[index]
    offset *= cmath.exp(-1j * lights.angle[index])  # so the beam points along +x
    beam = 1.0
    if (half_cone := lights.half_cone[index]) < math.pi and offset:
        cos_cone, cos_core = math.cos(half_cone), math.cos(half_cone * BEAM_CORE)
        cos = offset.real / abs(offset)
        beam = min(max((cos - cos_cone) / max(cos_core - cos_cone, 1e-9), 0), 1)
    beam *= beam * (3 - 2 * beam)  # smoothstep
    if lights.image[index] is None:
        distance = abs(offset)
        return beam * (1 - distance**2) * (1 - distance) ** 2 * (1 + 2 * distance)
    image = read_image(lights.image[index].path)
    x, y = (
        0.5 + part * IMAGE_HALF_DIAGONAL / 2
        for part in (offset.real, offset.imag * lights.mirror[index])
    )
    if not (0 <= x < 1 and 0 <= y < 1):
        return 0.0
    color: Any = image.getpixel((int(x * image.width), int(y * image.height)))
    return beam * to_linear(np.array(color[:3]) / 255)


def _visibility(geometry: ShadowGeometry, source: complex, point: complex, depth: float) -> float:
    """The fraction of light that gets to a point: all, none, or some just inside a wall."""
    fractions, enters = crossings(geometry.edges, source, point - source)
    crossed = np.flatnonzero(fractions < 1)
    fractions, enters = fractions[crossed], enters[crossed]
    if not enters.any():
        return 1.0
    first = np.where(enters, fractions, 1).argmin()
    depth = min(depth, abs(geometry.thickness[crossed[first]]))
    has_left = (~enters & (fractions >= fractions[first])).any()
    penetration = (1 - fractions[first]) * abs(point - source)
    return 0.0 if has_left or penetration >= depth else float(1 - penetration / depth) ** 2


def light_level(scene: SceneInstance, point: complex) -> float:
    cache = scene.resource(_LightCache)
    lights, suns = cache.lamps()
    # For each lamp: its position, its unshadowed colour at the point, its Lamps and its index.
    rays = [
        (lights.position[at], lights.color[at] * _strength(lights, at, point), lights, at)
        for at in np.flatnonzero(abs(lights.position - point) < lights.radius).tolist()
    ]
    points = [point, *(ray[0] for ray in rays)]
    rays += [(None, suns.color[index], suns, index) for index in range(len(suns))]
    total, geometry = linear_colors(scene.world.scene_variables.stored["ambient"]), None
    for source, color, lamps, index in rays:
        if lamps.shadows[index] and color.any():
            geometry = geometry or cache.geometry_around(points)
            if source is None:  # a sun shines from beyond all the geometry
                distance = abs(geometry.edges - point).max(initial=0) + 1
                source = point - cmath.rect(distance, lamps.angle[index])
            color = color * _visibility(geometry, source, point, lamps.depth[index])
        total = total + color
    return round(float(to_srgb(total @ _LUMINANCE)), 9)
