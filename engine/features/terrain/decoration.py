"""Builds the quads of a material's stroke and strips (grass, snow) along terrain's exposed edges.

Shapes depend only on world position, so they line up between neighbouring cells. Points are complex
numbers, and multiplying by a number of length 1 rotates them.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.materials import Strip
from engine.features.terrain.cells import (
    Bounds,
    Key,
    TerrainCell,
    TerrainPiece,
    bounds_of,
    fused,
    on_border,
)
from engine.features.terrain.terrain_map import TerrainMap
from engine.geometry.caching import cache_by_geometry
from engine.geometry.outline import edges_of, polygons, rings
from engine.render.meshes import area_quads, mapped_quads

# Every strip is built as if it were on top: its side is rotated to face up, and then back.
_ROTATION_TO_TOP = {"top": 1, "bottom": -1, "left": 1j, "right": -1j}


class Decoration(NamedTuple):
    piece: TerrainPiece
    quads: Any
    color: str
    strip: Strip | None = None


class _StripShape(NamedTuple):
    """The fields of a strip that decide its geometry, as a cache key."""

    side: str
    max_slope: float
    shape: str
    height: float
    depth: float
    image_size: tuple[int, int] | None

    @staticmethod
    def of(strip: Strip) -> "_StripShape":
        image_size = read_image(strip.image.path).size if strip.image else None
        return _StripShape(
            strip.side, strip.max_slope, strip.shape, strip.height, strip.depth, image_size
        )


class _Fragment(NamedTuple):
    area: Any
    has_material: bool  # whether it is made of the material that is being decorated


def _noise(numbers: Any) -> Any:
    """A repeatable pseudo-random value from 0 to 1 for each number."""
    return np.sin(numbers * 12.9898 + 1) * 43758.5453 % 1


def _grass_profile(left: float, right: float, height: float) -> tuple[Any, Any]:
    half_width = max(height * 0.36, 1.5)
    indices = np.arange(left // half_width - 2, right // half_width + 3)
    is_tip = indices % 2
    lean = (_noise(indices + 0.5) - 0.4) * 1.5
    length = 0.45 + 0.55 * _noise(indices)
    return (indices + is_tip * lean) * half_width, np.where(is_tip, length, 0.05)


def _lump_profile(left: float, right: float, width: float, low: float) -> tuple[Any, Any]:
    indices = np.arange(left // width * 6, (right // width + 1) * 6 + 1) / 6
    bump_heights = 0.35 + 0.65 * _noise(indices // 1)
    return indices * width, low + (1 - low) * np.sin(indices % 1 * math.pi) * bump_heights


def _profiles(strip: _StripShape, left: float, right: float) -> list[tuple[Any, Any]]:
    """A strip's outer and inner edges, each as x values and fractions of its height or depth."""
    flat, width = (np.array([left, right]), np.ones(2)), max(strip.depth * 1.3, 6)
    if strip.shape == "grass":
        return [
            _grass_profile(left, right, strip.height) if strip.height else flat,
            _lump_profile(left, right, width, 0.6),
        ]
    if strip.shape == "lumps":
        return [
            _lump_profile(left, right, width * 2.7, 0.55),
            _lump_profile(left, right, width, 0.5),
        ]
    return [flat, flat]


def _band(x: Any, upper: Any, lower: Any) -> Any:
    """The area between two curves that share their x values."""
    import shapely

    return polygons(
        shapely.make_valid(shapely.Polygon(np.transpose([[*x, *x[::-1]], [*upper, *lower[::-1]]])))
    )


def _rotated(area: Any, rotation: complex) -> Any:
    import shapely

    return shapely.transform(
        area, lambda points: (points @ (1, 1j) * rotation)[:, None].view(float)
    )


def _polylines(starts: Any, ends: Any) -> list[Any]:
    """Joins consecutive edges into arrays of points."""
    breaks = np.flatnonzero(starts[1:] != ends[:-1]) + 1
    runs = np.split(np.arange(len(starts)), breaks)
    return [np.append(starts[run], ends[run[-1]]) for run in runs]


def _solid_strip_area(strip: _StripShape, starts: Any, ends: Any, material_area: Any) -> Any:
    parts = []
    for line in _polylines(starts, ends):
        profiles = _profiles(strip, line[0].real, line[-1].real)
        x = np.unique(np.concatenate([line.real, *(places for places, _ in profiles)]))
        x = x[(x >= line[0].real) & (x <= line[-1].real)]
        y = np.interp(x, line.real, line.imag)
        outwards, inwards = (np.interp(x, *profile) for profile in profiles)
        if strip.depth:
            parts.append(polygons(_band(x, y - 0.01, y + inwards * strip.depth) & material_area))
        if strip.height:
            parts.append(_band(x, y - outwards * strip.height, y + 0.01))
    return fused(parts).simplify(0.01)


def _image_strip_quads(
    strip: _StripShape, starts: Any, ends: Any, material_area: Any, rotation: complex
) -> Any:
    """The image is sheared along each edge, so that it stays upright and corners need no mitres."""
    assert strip.image_size
    image_width, image_height = strip.image_size
    strip_height, quads = (strip.height + strip.depth) * 1.001, []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        x, y = np.array([[start.real, end.real], [start.imag, end.imag]])
        inner = _band(x, y - 0.01, y + strip.depth) & material_area
        area = polygons(inner | _band(x, y - strip.height, y + 0.01))
        slope = (y[1] - y[0]) / (x[1] - x[0])
        top = y[0] - slope * x[0] - strip.height - strip_height * 0.0005
        to_uv = np.array([[image_height / image_width * 1.001, 0, 0], [-slope, 1, -top]])
        quads.append(mapped_quads(area, to_uv / strip_height))
    joined = np.concatenate(quads)
    joined[:, 1:, :2] = (joined[:, 1:, :2] @ (1, 1j) / rotation)[..., None].view(float)
    return joined


def _strip_quads(strip: _StripShape, key: Key, starts: Any, ends: Any, material_area: Any) -> Any:
    rotation = _ROTATION_TO_TOP[strip.side]
    along = (ends - starts) * rotation
    is_gentle = along.real >= abs(along) * (math.cos(math.radians(strip.max_slope)) - 1e-6)
    if not is_gentle.any():
        return None
    starts, ends = starts[is_gentle], ends[is_gentle]
    rotated = starts * rotation, ends * rotation, _rotated(material_area, rotation)
    if strip.image_size:
        return _image_strip_quads(strip, *rotated, rotation)
    points = np.concatenate([starts, ends])
    seams = (points[on_border(key, *[points[:, None].view(float)] * 2)] * rotation).real

    def is_seam(*corners: Any) -> Any:
        """Where the strip continues into the next cell, it must not be anti-aliased."""
        near = [abs((each @ (1, 1j) * rotation).real[:, None] - seams) < 2e-3 for each in corners]
        return (near[0] & near[1]).any(axis=1)

    area = _rotated(_solid_strip_area(strip, *rotated), 1 / rotation)
    return area_quads(area, is_seam=is_seam, thickness=(strip.height + strip.depth) / 2)


def decorations(
    terrain_map: TerrainMap, cell: TerrainCell, is_shown: Callable[[TerrainPiece], bool]
) -> Iterator[Decoration]:
    """Solid and non-solid pieces are handled apart, so that a backdrop hides no solid edges."""
    decorated = {
        (s.solid, s.material): s for s in cell.fragments if s.material.edge_depth and is_shown(s)
    }
    for (solid, material), piece in decorated.items():
        margin = material.edge_depth + 2
        surroundings = tuple(
            np.add(bounds_of(cell.key), (-margin, -margin, margin, margin)).tolist()
        )
        near = [
            (other, clipped)
            for neighbour in terrain_map.cells_over(surroundings)
            for other, fragment in neighbour.fragments.items()
            if other.solid == solid and is_shown(other)
            if (clipped := fragment if neighbour is cell else _clipped(fragment, surroundings))
        ]
        near.sort(key=lambda pair: pair[0].record.serial)
        fragments = tuple(_Fragment(area, other.material is material) for other, area in near)
        stroke_width = material.stroke_width if material.stroke else 0
        shapes = map(_StripShape.of, material.strips)
        stroke, strips = _decoration_quads(cell.key, margin, fragments, stroke_width, *shapes)
        if material.stroke and stroke is not None:
            yield Decoration(piece, stroke, material.stroke)
        for strip, quads in zip(material.strips, strips, strict=False):
            if quads is not None:
                yield Decoration(piece, quads, strip.fill, strip)


@cache_by_geometry
def _clipped(fragment: Any, bounds: Bounds) -> Any:
    import shapely

    return polygons(fragment & shapely.box(*bounds))


@cache_by_geometry
def _decoration_quads(
    key: Key,
    margin: float,
    fragments: tuple[_Fragment, ...],
    stroke_width: float,
    *shapes: _StripShape,
) -> tuple[Any, list[Any]]:
    """The quads of the stroke, and of each strip. The fragments are given oldest first."""
    import shapely

    box = shapely.box(*bounds_of(key))
    surroundings = box.buffer(margin, join_style="mitre")
    all_terrain = _union(fragments)
    # The cell is buried, to within rounding, so it has no exposed edges.
    if all_terrain.area >= surroundings.area - surroundings.length * 1e-3:
        return None, []
    material_area, stroke = _material_area(fragments, all_terrain), None
    if stroke_width:
        band = polygons(polygons(material_area & box) - all_terrain.buffer(-stroke_width, 4), 1e-3)
        stroke = area_quads(band, False, partial(on_border, key), stroke_width)
    if not (loops := list(rings(polygons(all_terrain & box))) if shapes else []):
        return stroke, []
    clip_area = None if material_area is all_terrain else material_area
    starts, ends = _exposed_edges(key, loops, clip_area)
    return stroke, [_strip_quads(shape, key, starts, ends, material_area) for shape in shapes]


def _union(fragments: Iterable[_Fragment]) -> Any:
    """Turns off the rounding that `fused` sets, with which a thin buffer would vanish."""
    import shapely

    return shapely.set_precision(fused([each.area for each in fragments]), 0)


def _material_area(fragments: tuple[_Fragment, ...], all_terrain: Any) -> Any:
    """Where the decorated material is not covered by a newer piece of another material."""
    if all(each.has_material for each in fragments):
        return all_terrain
    material_area = None
    for has_material, group in itertools.groupby(fragments, lambda each: each.has_material):
        if has_material or material_area:
            area = _union(group)
            if material_area is None:
                material_area = area
            else:
                material_area = material_area | area if has_material else material_area - area
    return polygons(material_area & all_terrain)


def _exposed_edges(key: Key, loops: list[Any], clip_area: Any) -> tuple[Any, Any]:
    """Start and end points. `clip_area` trims an edge that runs on into another material."""
    import shapely

    starts, ends = edges_of(loops)
    is_exposed = ~on_border(key, starts, ends)
    starts, ends = starts[is_exposed] @ (1, 1j), ends[is_exposed] @ (1, 1j)
    if clip_area is not None:
        lines = shapely.multilinestrings(np.stack([starts, ends], axis=1)[..., None].view(float))
        kept = shapely.get_parts(
            shapely.intersection(shapely.get_parts(lines), clip_area.buffer(0.01, 1))
        )
        kept = kept[shapely.length(kept) > 0.05]
        starts, ends = (
            shapely.get_coordinates(shapely.get_point(kept, n)) @ (1, 1j) for n in (0, -1)
        )
    return starts, ends
