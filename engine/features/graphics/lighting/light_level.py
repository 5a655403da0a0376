"""`light_at`: the light at one point, computed without OpenGL, by the shaders' formulas."""

import cmath
import math
from typing import Any

import numpy as np

from engine.features.graphics.lighting.casters import Beam, Casters, Solids, crossings
from engine.features.graphics.lighting.components import Light, Sun
from engine.features.graphics.lighting.lamps import (
    BEAM_CORE,
    IMAGE_CORNER,
    Lamps,
    lamps_of,
    light_of,
    to_linear,
    to_srgb,
)
from engine.features.graphics.sprites.images import read_image
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_BLOCK = 256  # pixels; calls within one square of this size share their shadow geometry


class _Shining:
    """Caches the lamps and the shadow geometry between calls, until they may have changed."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene, world = scene, scene.world
        self.stacking = scene.resource(Stacking)
        self._stores = [world.store(Light), world.store(Sun)]
        self._columns = [*world.pose_columns, *(c for s in self._stores for c in s.columns)]
        self._version: object = None
        self._solids: dict[object, Solids] = {}
        self._casters_version: object = None

    def now(self) -> tuple[Lamps, Lamps]:
        """The lights that are in the level, and the suns."""
        versions = [c.version for c in self._columns] + [s.group.version for s in self._stores]
        if (version := (versions, self.stacking.version)) != self._version:
            lights, self._suns = lamps_of(self.scene, Light), lamps_of(self.scene, Sun)
            self._lights, self._version = lights.part(self.stacking.is_level[lights.layer]), version
        return self._lights, self._suns

    def solids_around(self, points: list[complex]) -> Solids:
        """The geometry in a box around the points, and between the first point and each sun."""
        casters, ends = self.scene.resource(Casters), np.array(points) / _BLOCK
        if casters.version != self._casters_version or len(self._solids) > 1000:
            self._solids, self._casters_version = {}, casters.version
        low, high = np.floor([ends.real.min(), ends.imag.min()]), [ends.real.max(), ends.imag.max()]
        bounds: Any = tuple((np.hstack([low, np.ceil(high)]) * _BLOCK).tolist())
        block, suns = complex(ends[0].real // 1 + 0.5, ends[0].imag // 1 + 0.5) * _BLOCK, self._suns
        beams = [
            Beam(block, _BLOCK * 0.71, suns.angle[at], suns.radius[at])
            for at in np.flatnonzero(suns.shadows)
        ]
        if (key := (bounds, *beams)) not in self._solids:
            self._solids[key] = casters.over(bounds, beams=beams)[0]
        return self._solids[key]


def _strength(lights: Lamps, at: int, point: complex) -> Any:
    """The fraction of light number `index` that would reach a point if there were no shadows."""
    offset = (point - lights.place[at]) / lights.radius[at] * cmath.exp(-1j * lights.angle[at])
    beam = 1.0
    if (half := lights.half_cone[at]) < math.pi and offset:
        edge, core = math.cos(half), math.cos(half * BEAM_CORE)
        beam = min(max((offset.real / abs(offset) - edge) / max(core - edge, 1e-9), 0), 1)
    beam *= beam * (3 - 2 * beam)  # smoothstep
    if lights.image[at] is None:
        far = abs(offset)
        return beam * (1 - far**2) * (1 - far) ** 2 * (1 + 2 * far)
    image = read_image(lights.image[at].path)
    x, y = (
        0.5 + part * IMAGE_CORNER / 2 for part in (offset.real, offset.imag * lights.mirror[at])
    )
    if not (0 <= x < 1 and 0 <= y < 1):
        return 0.0
    color: Any = image.getpixel((int(x * image.width), int(y * image.height)))
    return beam * to_linear(np.array(color[:3]) / 255)


def _reaching(solids: Solids, source: complex, point: complex, depth: float) -> float:
    """The fraction of light that gets to a point: all, none, or some just inside a wall."""
    shares, enters = crossings(solids.edges, source, point - source)
    crossed = np.flatnonzero(shares < 1)
    shares, enters = shares[crossed], enters[crossed]
    if not enters.any():
        return 1.0
    first = np.where(enters, shares, 1).argmin()
    depth = min(depth, abs(solids.thickness[crossed[first]]))
    has_left = (~enters & (shares >= shares[first])).any()
    sunk = (1 - shares[first]) * abs(point - source)
    return 0.0 if has_left or sunk >= depth else float(1 - sunk / depth) ** 2


@function
def light_at(scene: SceneInstance, x: float, y: float) -> float:
    """How bright white would look at a point: 0 is black, 1 is full light, and it can be more."""
    point, shining = complex(x, y), scene.resource(_Shining)
    lights, suns = shining.now()
    # For each lamp: its position, its unshadowed colour at the point, its Lamps and its index.
    rays = [
        (lights.place[at], lights.power[at] * _strength(lights, at, point), lights, at)
        for at in np.flatnonzero(abs(lights.place - point) < lights.radius).tolist()
    ]
    ends = [point, *(ray[0] for ray in rays)]
    rays += [(None, suns.power[at], suns, at) for at in range(len(suns))]
    total, solids = light_of(scene.world.scene_variables.stored["ambient"]), None
    for source, power, lamps, at in rays:
        if lamps.shadows[at] and power.any():
            solids = solids or shining.solids_around(ends)
            if source is None:  # a sun shines from beyond all the geometry
                source = point - cmath.rect(
                    abs(solids.edges - point).max(initial=0) + 1, lamps.angle[at]
                )
            power = power * _reaching(solids, source, point, lamps.depth[at])
        total = total + power
    return round(float(to_srgb(total @ _LUMINANCE)), 9)
