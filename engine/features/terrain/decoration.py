"""Builds the quads of a material's stroke and strips (grass, snow) along terrain's exposed edges.

Shapes depend only on world position, so they line up between neighbouring cells. Points are complex
numbers, and multiplying by a number of length 1 rotates them.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.materials import Strip
from engine.features.terrain.cells import (
    CELL_SIZE,
    Key,
    TerrainCell,
    TerrainPiece,
    bounds_of,
    fused,
    on_border,
    outline_in,
    union_of,
)
from engine.features.terrain.terrain_map import TerrainMap
from engine.geometry.caching import cache_by_geometry
from engine.geometry.outline import polygons
from engine.render.meshes import area_quads, mapped_quads

# Every strip is built as if it were on top: its side is rotated to face up, and then back.
_ROTATION_TO_TOP = {"top": 1, "bottom": -1, "left": 1j, "right": -1j}
_OVERLAP = 0.01  # px by which areas overlap, so that rounding leaves no crack between them
_SLIVER = 1e-3  # square pixels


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


_FragmentsIn = Callable[[TerrainCell], list[_Fragment]]  # oldest first


def _noise(numbers: Any) -> Any:
    """A repeatable pseudo-random value from 0 to 1 for each number."""
    return np.sin(numbers * 12.9898 + 1) * 43758.5453 % 1


def _grass_profile(left: float, right: float, height: float) -> tuple[Any, Any]:
    """A zigzag of blades, as x values and fractions of the strip's height."""
    half_width = max(height * 0.36, 1.5)
    indices = np.arange(left // half_width - 2, right // half_width + 3)
    is_tip = indices % 2
    lean = (_noise(indices + 0.5) - 0.4) * 1.5
    length = 0.45 + 0.55 * _noise(indices)
    return (indices + is_tip * lean) * half_width, np.where(is_tip, length, 0.05)


def _lump_profile(left: float, right: float, width: float, low: float) -> tuple[Any, Any]:
    """Round bumps `width` px wide, as x values and fractions from `low` to 1."""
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


def _band(x: Any, upper: Any, lower: Any, rotation: complex = 1) -> Any:
    """The area between two curves that share their x values and never meet."""
    import shapely

    points = np.concatenate([x + 1j * upper, (x + 1j * lower)[::-1]]) * rotation
    return shapely.polygons(points[:, None].view(float))


def _rotated(area: Any, rotation: complex) -> Any:
    import shapely

    return shapely.transform(
        area, lambda points: (points @ (1, 1j) * rotation)[:, None].view(float)
    )


def _polylines(starts: Any, ends: Any) -> list[Any]:
    """Joins consecutive edges into arrays of points."""
    breaks = [0, *((starts[1:] != ends[:-1]).nonzero()[0] + 1).tolist(), len(starts)]
    lines = [np.append(starts[a:b], ends[b - 1]) for a, b in itertools.pairwise(breaks)]
    if lines[1:] and starts[0] == ends[-1]:  # the ring happened to start within a line
        lines[0] = np.append(lines.pop()[:-1], lines[0])
    return lines


def _solid_strip_area(
    strip: _StripShape, line: Any, regions: tuple[Any, ...], back: complex
) -> Any:
    """The area of a strip with no image. `line` is rotated to face up; `back` undoes that."""
    profiles = _profiles(strip, line[0].real, line[-1].real)
    x = np.unique(np.concatenate([line.real, *(places for places, _ in profiles)]))
    x = x[(x >= line[0].real) & (x <= line[-1].real)]
    y = np.interp(x, line.real, line.imag)
    outwards, inwards = (np.interp(x, *profile) for profile in profiles)
    lower = y + np.maximum(inwards * strip.depth, _OVERLAP)
    area = _band(x, y - outwards * strip.height, lower, back)
    if strip.depth:  # cut away whatever reaches through the material
        outside = _band(x, y + _OVERLAP, lower + _OVERLAP, back)
        for region in regions:
            outside = outside - region
        if outside.area > _SLIVER:
            area = polygons(area - polygons(outside), _SLIVER)
    return area


def _image_strip_quads(
    strip: _StripShape, starts: Any, ends: Any, material_area: Any, rotation: complex
) -> Any:
    """The image is sheared along each edge, so that it stays upright and corners need no mitres."""
    assert strip.image_size
    image_width, image_height = strip.image_size
    strip_height, quads = (strip.height + strip.depth) * 1.001, []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        x, y = np.array([[start.real, end.real], [start.imag, end.imag]])
        inner = _band(x, y - _OVERLAP, y + strip.depth) & material_area
        area = polygons(inner | _band(x, y - strip.height, y + _OVERLAP))
        slope = (y[1] - y[0]) / (x[1] - x[0])
        top = y[0] - slope * x[0] - strip.height - strip_height * 0.0005
        to_uv = np.array([[image_height / image_width * 1.001, 0, 0], [-slope, 1, -top]])
        quads.append(mapped_quads(area, to_uv / strip_height))
    joined = np.concatenate(quads)
    joined[:, 1:, :2] = (joined[:, 1:, :2] @ (1, 1j) / rotation)[..., None].view(float)
    return joined


@cache_by_geometry
def _strip_quads(strip: _StripShape, key: Key, edges: bytes, *regions: Any) -> Any:
    """One cell's quads for a strip.

    `edges` are the bytes of a `_strip_edges` result. `regions` has the `_region` of each cell that
    the strip reaches into.
    """
    rotation, points = _ROTATION_TO_TOP[strip.side], np.frombuffer(edges, complex)
    starts, ends = points.reshape(2, -1) * rotation
    if strip.image_size:
        material_area = _rotated(union_of(*regions), rotation)
        return _image_strip_quads(strip, starts, ends, material_area, rotation)
    seams = (points[on_border(key, *[points[:, None].view(float)] * 2)] * rotation).real

    def is_seam(*corners: Any) -> Any:
        """Where the strip continues into the next cell, it must not be anti-aliased."""
        near = [abs((each.view(complex) * rotation).real - seams) < 2e-3 for each in corners]
        return (near[0] & near[1]).any(axis=1)

    lines = _polylines(starts, ends)
    parts = [_solid_strip_area(strip, line, regions, 1 / rotation) for line in lines]
    area = (parts[0] if len(parts) == 1 else fused(parts)).simplify(0.01)
    return area_quads(area, is_seam=is_seam, thickness=(strip.height + strip.depth) / 2)


@cache_by_geometry
def _stroke_quads(key: Key, width: float, edges: bytes, region: Any) -> Any:
    """Covers the part of a region that is within `width` of the edges."""
    import shapely

    segments = shapely.multilinestrings(np.frombuffer(edges).reshape(-1, 2, 2))
    band = polygons(region & shapely.line_merge(segments).buffer(width, 4), _SLIVER)
    return area_quads(band, False, partial(on_border, key), width)


@cache_by_geometry
def _region(*fragments: _Fragment) -> Any:
    """Where the decorated material is not covered by a newer piece of another material."""
    region = None
    for has_material, group in itertools.groupby(fragments, lambda each: each.has_material):
        if has_material or region:
            area = union_of(*(each.area for each in group))
            if has_material:
                region = polygons(region | area) if region else area
            elif area.intersects(region):
                region = polygons(region - area)
    return region


@cache_by_geometry
def _strip_edges(key: Key, side: str, max_slope: float, *fragments: _Fragment) -> Any:
    """The starts and the ends of the material's exposed edges that face a side."""
    (starts, ends, *_), is_exposed, owners = outline_in(key, *(each.area for each in fragments))
    edges = np.array([starts, ends]).view(complex)[..., 0]
    along = (edges[1] - edges[0]) * _ROTATION_TO_TOP[side]
    is_gentle = along.real >= abs(along) * (math.cos(math.radians(max_slope)) - 1e-6)
    has_material = np.array([each.has_material for each in fragments])[owners]
    return edges[:, is_exposed & is_gentle & has_material]


def _stroke(
    terrain_map: TerrainMap, cell: TerrainCell, width: float, fragments_in: _FragmentsIn
) -> Any:
    if not (region := _region(*fragments_in(cell))):
        return None
    box, found = np.reshape(region.bounds, (2, 2)) + np.array([[-width], [width]]), []
    for near in terrain_map.placed_cells_over(box.ravel().tolist()):
        if areas := [each.area for each in fragments_in(near)]:
            (starts, ends, *_), is_exposed, _ = outline_in(near.key, *areas)
            found.append(np.concatenate([starts, ends], axis=1)[is_exposed])
    edges = np.concatenate(found).reshape(-1, 2, 2)
    edges = edges[((edges.max(axis=1) >= box[0]) & (edges.min(axis=1) <= box[1])).all(axis=1)]
    return _stroke_quads(cell.key, width, edges.tobytes(), region) if len(edges) else None


def _strip(
    terrain_map: TerrainMap, cell: TerrainCell, strip: Strip, fragments_in: _FragmentsIn
) -> Any:
    edges = _strip_edges(cell.key, strip.side, strip.max_slope, *fragments_in(cell))
    if not edges.size:
        return None
    # A strip reaches straight inwards, so only the cells in that direction matter.
    rotation = _ROTATION_TO_TOP[strip.side]
    centre = complex(*bounds_of(cell.key)[:2]) + CELL_SIZE * (0.5 + 0.5j)
    reach = ((edges - centre) * rotation).imag.max() + strip.depth + 2 * _OVERLAP
    end = centre + max(reach.item(), 0) * 1j / rotation
    (left, right), (top, bottom) = sorted([centre.real, end.real]), sorted([centre.imag, end.imag])
    reached = terrain_map.placed_cells_over((left, top, right, bottom))
    regions = filter(None, (_region(*fragments_in(each)) for each in reached))
    return _strip_quads(_StripShape.of(strip), cell.key, edges.tobytes(), *regions)


def decorations(
    terrain_map: TerrainMap, cell: TerrainCell, is_shown: Callable[[TerrainPiece], bool]
) -> Iterator[Decoration]:
    """The strokes and strips of one cell.

    Solid and non-solid pieces are handled apart, so that a backdrop hides no solid edges. Each step
    is cached by the fragments of as few cells as it needs, so that a carve redoes little.
    """

    @cache
    def fragments_in(like: TerrainPiece, near: TerrainCell) -> list[_Fragment]:
        return [
            _Fragment(area, piece.material is like.material)
            for piece, area in near.fragments.items()
            if piece.solid == like.solid and is_shown(piece)
        ]

    decorated = {
        (s.solid, s.material): s for s in cell.fragments if s.material.edge_depth and is_shown(s)
    }
    for (_, material), piece in decorated.items():
        fragments = partial(fragments_in, piece)
        if material.stroke and material.stroke_width:
            quads = _stroke(terrain_map, cell, material.stroke_width, fragments)
            if quads is not None:
                yield Decoration(piece, quads, material.stroke)
        for strip in material.strips:
            if (quads := _strip(terrain_map, cell, strip, fragments)) is not None:
                yield Decoration(piece, quads, strip.fill, strip)
