"""`<landscape>`: the ground's height at each point. It affects drawing and picking, not physics."""

import zlib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from engine.assets.images import ImageFile, read_image
from engine.errors import Invalid
from engine.file_cache import file_reader
from engine.geometry.noise import fractal_noise
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function
from engine.schema.easing import smoothstep
from engine.schema.field_types import (
    Amount,
    Color,
    Fraction,
    ItemsType,
    Number,
    Reference,
    WholeNumber,
)
from engine.schema.spec import INTERNAL
from engine.world.components import component
from engine.world.entities import Entity, pose_of
from engine.world.world import World

_MOST_CELLS = 1_000_000
_MaterialName = Annotated[str, Reference("material")]
_Size = Annotated[tuple[float, float], ItemsType(Number(1, 100_000), 2, "width and height")]


@component
class Landscape:
    """Hilly ground, centred on the entity, on which everything stands. Only the newest is used."""

    size: _Size = (2000, 2000)
    """Its width and length."""
    height: Annotated[float, Number(0, 2000)] = 120
    """The height of its highest point above its lowest."""
    seed: Annotated[int, WholeNumber(0)] = 0
    """Each seed gives different hills."""
    hill_size: Annotated[float, Number(1)] = 400
    """About how far it is from a hill to a valley."""
    bumpiness: Fraction = 0.4
    """How strong the smaller bumps on the hills are."""
    height_map: ImageFile | None = None
    """An image to stretch over it in place of a seed: black is lowest, and white highest."""
    island: Fraction = 0
    """The outer fraction of its radius, over which it sinks to its lowest."""
    cell: Annotated[float, Number(2, 1000)] = 24
    """The side of the squares that it is made of."""
    material: _MaterialName | None = None
    """The colour and texture of level ground."""
    steep: _MaterialName | None = None
    """The material of slopes."""
    steep_angle: Annotated[float, Number(0, 90)] = 25
    """The slope, in degrees, at which `steep` and `material` are mixed equally."""
    low: _MaterialName | None = None
    """The material of low ground, such as a beach."""
    low_height: Amount = 30
    """The height up to which `low` is used."""
    sea: Amount = 0
    """The height of the water. Ground under water is solid, so nothing walks there."""
    sea_fill: Color = "#1f6f9f"
    """The colour of the water where it is deep."""
    cliff_angle: Annotated[float, Number(1, 90)] = 90
    """Ground that is steeper than this is solid too."""
    barrier: Annotated[Entity | None, INTERNAL] = None  # invisible terrain over sea and cliffs
    fenced: Annotated[int | None, INTERNAL] = None  # the checksum of the hills that `barrier` fits


class _HeightMap:
    """Each version of the file gets a new instance, so that an edit makes the hills again."""

    def __init__(self, path: Path) -> None:
        self.grey = read_image(path).convert("RGBA").convert("F")


_height_map_at = file_reader(_HeightMap)


class LandscapeShape(NamedTuple):
    """The fields of a `Landscape` that decide its shape."""

    size: tuple[float, float]
    height: float
    seed: int
    hill_size: float
    bumpiness: float
    height_map: Any
    island: float
    cell: float
    sea: float
    cliff_angle: float


class Hills:
    """Heights at the corners of a grid, whose squares are split from top left to bottom right."""

    def __init__(self, shape: LandscapeShape, middle: complex) -> None:
        self.shape, self.corner = shape, middle - complex(*shape.size) / 2
        self.counts = np.ceil(np.divide(shape.size, shape.cell)).astype(int)
        if self.counts.prod() > _MOST_CELLS:
            raise Invalid(f"A landscape has at most {_MOST_CELLS:,} squares. Make 'cell' larger.")
        self.cell_size = np.divide(shape.size, self.counts)
        j, i = np.mgrid[: self.counts[1] + 1, : self.counts[0] + 1]
        x, y = i * self.cell_size[0], j * self.cell_size[1]
        self.points = self.corner + x + 1j * y
        self.heights = self._unit_heights(x, y) * shape.height
        down, across = np.gradient(self.heights, *self.cell_size[::-1])
        self.gradients = across + 1j * down
        self.slopes = np.degrees(np.arctan(abs(self.gradients)))
        self.tallest = float(max(self.heights.max(), shape.sea))
        # Positive where the ground is neither under water nor a cliff.
        dry = self.heights - shape.sea if shape.sea else np.ones_like(x)
        self.walkability = np.minimum(dry, shape.cliff_angle - self.slopes)

    def _unit_heights(self, x: Any, y: Any) -> Any:
        """The heights at these points, from 0 to 1."""
        from PIL import Image

        shape = self.shape
        if shape.height_map:
            grey = shape.height_map.grey.resize(x.shape[::-1], Image.Resampling.BILINEAR)
            heights = np.asarray(grey, float) / 255
        else:
            bumps = fractal_noise(np.array([x, y]) / shape.hill_size, shape.seed, shape.bumpiness)
            heights = (bumps - bumps.min()) / (np.ptp(bumps) or 1)
        if shape.island:
            from_centre = np.hypot(2 * x / shape.size[0] - 1, 2 * y / shape.size[1] - 1)
            heights *= smoothstep((1 - from_centre) / max(shape.island, 1e-9))
        return heights

    @cached_property
    def checksum(self) -> int:
        """Changes whenever the walkable area does."""
        ends = self.points.flat[[0, -1]]
        return zlib.crc32(self.walkability.round(6).tobytes() + ends.tobytes())

    def sample(self, values: Any, points: Any) -> Any:
        """Interpolates a grid such as `heights` at complex points, clamped to its edges."""
        offset = points - self.corner
        (i, u), (j, v) = (
            np.divmod(np.clip(part / step, 0, count - 1e-9), 1)
            for part, step, count in zip(
                (offset.real, offset.imag), self.cell_size, self.counts, strict=True
            )
        )
        i, j = i.astype(int), j.astype(int)
        # Interpolates on the triangle that the point is in, exactly as the ground is drawn.
        first, last = values[j, i], values[j + 1, i + 1]
        between = values[j + (v > u), i + (u >= v)]
        return first + (between - first) * np.maximum(u, v) + (last - between) * np.minimum(u, v)

    def surface(self, points: Any) -> Any:
        """The height of the ground, or of the water over it."""
        return np.maximum(self.sample(self.heights, points), self.shape.sea)


_cached_hills = lru_cache(maxsize=4)(Hills)


def hills_of(world: World) -> Hills | None:
    """The hills of the newest `<landscape>`, if there is one."""
    store = world.store(Landscape)
    if not store.group.count:
        return None
    record = world.records[store.group.rows[-1]]
    shape = LandscapeShape(*(store[name].cells[record.row] for name in LandscapeShape._fields))
    try:
        shape = shape._replace(
            height_map=shape.height_map and _height_map_at(shape.height_map.path)
        )
        return _cached_hills(shape, complex(*pose_of(record)[:2]))
    except Invalid as error:
        raise record.located_error(error) from None


@function
def height_at(scene: SceneInstance, x: float, y: float) -> float:
    """The height of the `<landscape>` at a point, or 0 if there is none."""
    hills = hills_of(scene.world)
    return float(hills.sample(hills.heights, np.complex128(x, y))) if hills else 0.0


@function
def slope_at(scene: SceneInstance, x: float, y: float) -> float:
    """The slope of the `<landscape>` at a point in degrees, or 0 if there is none."""
    hills = hills_of(scene.world)
    return float(hills.sample(hills.slopes, np.complex128(x, y))) if hills else 0.0
